"""Gibbs steps for the integers that cannot be summed out, between NUTS transitions for the reals (Neal 2011, 5.4.3)."""

from __future__ import annotations

from functools import partial

import numpy as np

from jigo.inference import gibbs
from jigo.inference.chains import Chains, Progress
from jigo.inference.gibbs.chain import Chain
from jigo.inference.gibbs.sampler import repeats_for
from jigo.inference.gibbs.schedule import integer_steps, places_of
from jigo.inference.integer_starts import initial_points_with_integers
from jigo.inference.integers.trajectories import Trajectories
from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Draws, Tuning
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric, estimate_metric
from jigo.inference.nuts.options import Options
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.starts import Inits
from jigo.model.cost import gradient_nanoseconds
from jigo.model.density import Density
from jigo.model.improper import refuse_runaway
from jigo.posterior import Posterior, SamplerStats

_WARMUP = 600
# Shares of the warm-up. Each window but the last gives a new metric, and the last also shows how slowly chains mix.
_WINDOWS = (0.0, 0.025, 0.06, 0.12, 0.25, 0.5, 1.0)
_GAIN = 0.5  # of the step size's adaptation; its average over a window is then used
# The curvature changes with the integers, as when a coefficient enters the likelihood, so steps are on the short side.
_TARGET = 0.9
_MOST_RANK = 64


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
    max_treedepth: int | None = None,
    thin: int = 1,
    inits: Inits = None,
    metric: str | None = None,
    step_size: float | None = None,
    extra_gradients: int | None = None,
) -> Posterior:
    """The options are those of NUTS. With `extra_gradients` at 0, a draw is one sweep however slowly the chains mix."""
    options = Options(iter_warmup, adapt_delta, max_treedepth, thin, metric, step_size, extra_gradients)
    reals = [output.name for output in density.parameters if output.free_size and not output.integer]
    if not reals:
        run = partial(gibbs.sample, chains=chains, draws=draws, seed=seed, cores=cores, progress=progress)
        return run(density, iter_warmup=iter_warmup, thin=thin, inits=inits)
    warmup = _WARMUP if iter_warmup is None else int(iter_warmup)
    require_room(chains, max(draws, warmup), 3 * density.dim)
    density.prepare_outputs()
    team = Chains(chains, seed, cores)
    sweeps = _Sweeps(density, team, places_of(density, reals), options, inits)

    def work() -> tuple[np.ndarray, np.ndarray]:
        sweeps.warm_up(warmup, chains * draws * thin)
        points, transitions = sweeps.run(draws, thin * sweeps.repeats, gain=0.0)
        return points, transitions.statistics

    def done() -> tuple[int, int]:
        return sum(chain.sweeps_done for chain in sweeps.members), chains * (warmup + draws * thin * sweeps.repeats)

    points, statistics = team.supervise(work, progress, done)
    refuse_runaway(density, points[:, -1])
    stats = SamplerStats(
        lp=statistics[..., Statistic.LP],
        divergent=statistics[..., Statistic.DIVERGENT] != 0,
        tree_depth=statistics[..., Statistic.DEPTH].astype(np.int64),
        steps=statistics[..., Statistic.STEPS].astype(np.int64),
        step_size=sweeps.steps,
        acceptance=statistics[..., Statistic.ACCEPTANCE],
    )
    settings = {"iter_warmup": warmup, "adapt_delta": sweeps.target, "max_treedepth": options.depth, "thin": int(thin)}
    blocks = [*sweeps.blocks, {"parameters": reals, "family": None, "update": "nuts"}]
    details = {"blocks": blocks, "repeats": sweeps.repeats}
    return posterior_from(density, "nuts", points, seed=seed, stats=stats, settings=settings, details=details)


class _Sweeps:
    """The chains, with the metric that they share and the step size of each."""

    def __init__(self, density: Density, team: Chains, reals: np.ndarray, options: Options, inits: Inits) -> None:
        self.density, self.team, self.options = density, team, options
        steps, self.blocks = integer_steps(density)
        starts = initial_points_with_integers(density, inits, team.generators)
        self.nuts = [Trajectories(context, density, reals, options.depth) for context in team.contexts]
        # The reals move first, or else a far start would choose the integers.
        self.members = [
            Chain(density, [nuts.step, *steps], np.arange(density.dim), start, nuts.context)
            for nuts, start in zip(self.nuts, starts, strict=True)
        ]
        self.metric, self.steps = Metric(np.ones(len(reals))), options.step_sizes(team.count, 0.1)
        self.target, self.repeats = options.adapt_delta or _TARGET, 1

    def run(self, count: int, thin: int, gain: float) -> tuple[np.ndarray, Draws]:
        """Whole points, and the record of the transitions."""
        points = np.empty((self.team.count, count, self.density.dim))
        transitions, depth = Draws.empty(self.team.count, count, len(self.metric.scale)), self.options.depth

        def advance(chain: int) -> None:
            tuning = Tuning(self.steps[chain], self.target, gain, 0.0, usual_depth=depth, most_depth=depth)
            tuning = tuning._replace(halvings=0 if gain else constants.HALVINGS)
            self.nuts[chain].prepare(self.metric, tuning, transitions.of(chain), thin)
            self.members[chain].run(points[chain], thin)

        self.team.each(advance)
        return points, transitions

    @np.errstate(all="ignore")
    def warm_up(self, iterations: int, sweeps: int) -> None:
        lengths = [length for length in np.diff(np.multiply(_WINDOWS, iterations).astype(int)) if length > 3]
        for window, length in enumerate(lengths, 1):
            points, transitions = self.run(length, 1, _GAIN)
            late = transitions.of((slice(None), slice(length // 3, None)))
            self.steps = np.exp(np.log(late.statistics[..., Statistic.STEP_SIZE]).mean(axis=1))
            if window < len(lengths) and self.options.metric != "unit_e":
                rows = [(part - part.mean(axis=1, keepdims=True)).reshape(-1, part.shape[2]) for part in late[:2]]
                rank = 0 if self.options.metric == "diag_e" else _MOST_RANK
                self.metric = estimate_metric(rows[0], rows[1], rank, gradient_nanoseconds(self.density))
                self.steps = np.maximum(self.steps, 0.3)
            elif window == len(lengths) and self.options.extra_gradients != 0:
                self.repeats = repeats_for(self.density, points, sweeps, late.statistics[..., Statistic.STEPS].mean())
