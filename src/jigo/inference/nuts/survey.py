"""The search for modes, for a sampler that has none of its own."""

from __future__ import annotations

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.constants import WARMUP_CHAINS
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.jumps import weigh
from jigo.inference.nuts.modes import explore
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.search import search
from jigo.inference.nuts.transform import Identity
from jigo.inference.starts import initial_points
from jigo.messages import sampler as say
from jigo.messages.text import Text
from jigo.model.density import Density


def typical_points(density: Density, chains: int, radius: float, seed: int) -> tuple[np.ndarray, list[Text]]:
    """A point of typical density for each chain, dealt out among the modes that matter; and a warning if need be."""
    team = Chains(max(chains, WARMUP_CHAINS), seed, cores=1)
    ensemble = Ensemble(density, team, chains, Options())

    def work() -> tuple[np.ndarray, list[Text]]:
        found = search(ensemble, Identity(density), np.array(initial_points(density, radius, team.generators)), radius)
        modes = [start.for_chains(chains).points for start in found.starts]
        if len(modes) > 1:
            modes = [state.points for state in weigh(ensemble, explore(ensemble, found.starts).states).states]
        warnings = [say.SEVERAL_MODES(count=len(modes))] if len(modes) > 1 else []
        if found.is_rugged:
            warnings.append(say.RUGGED(optima=found.optima, tried=found.tried, hits=found.best_hits))
        return np.array([modes[k % len(modes)][k] for k in range(chains)]), warnings

    return team.supervise(np.errstate(all="ignore")(work), None, lambda: (0, 0))
