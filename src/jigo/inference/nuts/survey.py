"""The search for modes, for a method that has none of its own."""

from __future__ import annotations

from typing import NamedTuple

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


class Survey(NamedTuple):
    points: np.ndarray  # one of typical density for each chain, dealt out among the modes
    modes: int  # that may matter
    ruggedness: list[Text]  # a warning, if a heavier mode may well be unseen


def survey(density: Density, chains: int, radius: float, seed: int) -> Survey:
    team = Chains(max(chains, WARMUP_CHAINS), seed, cores=1)
    ensemble = Ensemble(density, team, chains, Options())

    @np.errstate(all="ignore")
    def work() -> Survey:
        found = search(ensemble, Identity(density), np.array(initial_points(density, radius, team.generators)), radius)
        modes = [start.for_chains(chains).points for start in found.starts]
        if len(modes) > 1:
            modes = [state.points for state in weigh(ensemble, explore(ensemble, found.starts).states).states]
        points = np.array([modes[k % len(modes)][k] for k in range(chains)])
        warning = say.RUGGED(optima=found.optima, tried=found.tried, hits=found.best_hits)
        return Survey(points, len(modes), [warning] if found.is_rugged else [])

    return team.supervise(work, None, lambda: (0, 0))
