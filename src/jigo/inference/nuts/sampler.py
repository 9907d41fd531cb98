"""A whole fit by NUTS: the starts, the warm-up, the draws and their record."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jigo.inference.chains import Chains, Progress, available_cores
from jigo.inference.nuts.chain import Draws, compiled_sampler
from jigo.inference.nuts.layout import Header, Statistic
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.warmup import Warmup
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.starts import initial_points
from jigo.model.density import Density
from jigo.model.improper import RunawayError
from jigo.posterior import Posterior, SamplerStats

_ATTEMPTS = 4  # chains may run away from a minor mode only, where a mixture has an empty component


def sample(
    density: Density,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    cores: int | None = None,
    progress: Progress | None = None,
    iter_warmup: int | None = None,
    adapt_delta: float | None = None,
    max_treedepth: int = 10,
    thin: int = 1,
    inits: Any = None,
    metric: str | None = None,
    step_size: float | None = None,
) -> Posterior:
    """`draws` draws from each chain, after thinning; docs/sampler.md explains the options."""
    options = Options(iter_warmup, adapt_delta, max_treedepth, thin, metric, step_size)
    require_room(chains, draws, density.dim + Statistic.SIZE)
    density.prepare_outputs()
    if not density.dim:
        return posterior_from(density, "nuts", np.empty((chains, draws, 0)), seed=seed)
    compiled_sampler()
    team, out = Chains(chains, seed, cores), Draws.empty(chains, draws, density.dim, gradients=False)
    shared = density.shared(cores or available_cores(), chains)
    run = _Run(lambda: Warmup(shared, team, initial_points(density, inits, team.generators), options), out)
    team.supervise(lambda: run.complete(scout=inits is None), progress, run.done)

    warmup, metric_used = run.warmup, run.warmup.geometry.metric
    settings = {
        "iter_warmup": int(warmup.iterations),
        "adapt_delta": float(warmup.target),
        "max_treedepth": int(max_treedepth),
        "thin": int(thin),
    }
    details = {
        "gradients": warmup.gradients(),
        "metric": "dense" if metric_used.dense else "low-rank" if metric_used.rank else "diagonal",
        "repeats": run.repeats,
        "standardised": warmup.hierarchy.names,
        "moved_chains": [chain + 1 for chain in sorted(warmup.moved)],
    }
    stats = _stats(out.statistics)
    return posterior_from(density, "nuts", out.points, seed=seed, stats=stats, settings=settings, details=details)


class _Run:
    """The work that leaves the calling thread, and how far it has come."""

    def __init__(self, start: Callable[[], Warmup], out: Draws) -> None:
        self.start, self.warmup, self.out = start, start(), out
        self.repeats = 0

    def complete(self, scout: bool, attempts: int = _ATTEMPTS) -> None:
        warmup, thin = self.warmup, int(self.warmup.options.thin)
        try:
            with np.errstate(all="ignore"):
                tunings, repeats = warmup.run(self.out.points.shape[1] * thin, scout)
        except RunawayError:
            if not scout or attempts == 1:
                raise
            self.warmup = self.start()
            return self.complete(scout, attempts - 1)
        self.repeats = repeats
        warmup.advance(tunings, self.out, thin * repeats)

    def done(self) -> tuple[int, int]:
        """Iterations done and in all. The warm-up's length is not known until it ends, so the total may grow."""
        warmup, (chains, draws, _) = self.warmup, self.out.points.shape
        done = int(sum(chain.header[Header.DONE] for chain in warmup.members))
        return done, chains * ((warmup.options.iter_warmup or warmup.iterations) + draws)


def _stats(statistics: np.ndarray) -> SamplerStats:
    return SamplerStats(
        lp=statistics[..., Statistic.LP],
        divergent=statistics[..., Statistic.DIVERGENT] != 0,
        energy=statistics[..., Statistic.ENERGY],
        tree_depth=statistics[..., Statistic.DEPTH].astype(np.int64),
        steps=statistics[..., Statistic.STEPS].astype(np.int64),
        step_size=statistics[:, -1, Statistic.STEP_SIZE],
        acceptance=statistics[..., Statistic.ACCEPTANCE],
    )
