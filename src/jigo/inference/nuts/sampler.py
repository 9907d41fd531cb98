"""A whole fit by NUTS: the starts, the warm-up, the draws and their record."""

from __future__ import annotations

from typing import Any

import numpy as np

from jigo.inference.chains import Chains, Progress
from jigo.inference.nuts.chain import Draws, compiled_sampler
from jigo.inference.nuts.layout import Header, Statistic
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.warmup import Warmup
from jigo.inference.outputs import posterior_from
from jigo.inference.starts import initial_points
from jigo.model.density import Density
from jigo.posterior import Posterior, SamplerStats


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
    """`draws` draws from each chain, one for every `thin` transitions; docs/sampler.md explains the options."""
    options = Options(iter_warmup, adapt_delta, max_treedepth, thin, metric, step_size)
    team = Chains(chains, seed, cores)
    out = Draws.empty(chains, draws, density.dim, gradients=False)
    compiled_sampler()
    warmup = Warmup(density, team, initial_points(density, inits, team.generators), options)

    def work() -> None:
        with np.errstate(all="ignore"):
            tunings = warmup.run()
        team.each(lambda k: warmup.members[k].sample(tunings[k], out.of(k), thin))

    team.supervise(
        work, progress, lambda: (int(sum(chain.header[Header.DONE] for chain in warmup.members)), chains * draws)
    )
    settings = {
        "iter_warmup": warmup.iterations,
        "adapt_delta": warmup.target,
        "max_treedepth": max_treedepth,
        "thin": thin,
    }
    details = {"gradients": warmup.gradients()}
    return posterior_from(
        density, "nuts", out.points, seed=seed, stats=_stats(out.statistics), settings=settings, details=details
    )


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
