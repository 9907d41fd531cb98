"""The warm-up: a climb, then growing windows whose draws the chains pool, for as long as the posterior needs."""

from __future__ import annotations

import math
import re

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.approach import Approach
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import Chain, Draws, Geometry, Tuning
from jigo.inference.nuts.layout import LONGEST_STEP, Header, Statistic
from jigo.inference.nuts.metric import Metric, diagonal_metric, estimate_metric
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.stragglers import Review, review
from jigo.inference.nuts.trajectories import depth_for, repeats_for, shaped, slowest_correlation
from jigo.lowering.points import Gradient
from jigo.model.centring import Hierarchy
from jigo.model.density import Density
from jigo.model.improper import refuse_runaway

_FIRST_WINDOW, _TRIAL = 10, 24  # iterations of each of four chains
_MOST_ITERATIONS = 700  # no window starts after these
_FIRST_RANK, _FULL_RANK = 16, 64
_HALVINGS = 5
_TARGET, _CAREFUL_TARGET = 0.8, 0.95
_SLOW = 0.6  # an autocorrelation that calls for more warm-up and longer trajectories
_SOLVERS = re.compile(
    r"\b(ode_|integrate_|algebra_solver|solve_|dae)\w*\s*\("
)  # no count of operations sees into these
_MOST_KEPT = 2**22  # numbers in a window's draws; beyond these it is thinned


class Warmup:
    """The chains, and all that they have learnt. The settings depend on draws alone, never on the clock."""

    def __init__(self, density: Density, chains: Chains, starts: list[np.ndarray], options: Options) -> None:
        self.density, self.chains, self.options = density, chains, options
        self.geometry = Geometry(density.native, density.dim, diagonal_metric(np.ones(density.dim)))
        self.members = [
            Chain(context, start, self.geometry, options.max_treedepth)
            for context, start in zip(chains.contexts, starts, strict=True)
        ]
        self.hierarchy = Hierarchy()
        self.steps = np.full(chains.count, min(options.step_size or 0.5, LONGEST_STEP))
        self.target = options.adapt_delta or _TARGET
        self.iterations = self.windows = self.steady_windows = 0
        self.skewed = False
        self.moved: set[int] = set()
        self.most_rank, self.stretch = _FIRST_RANK, 1.0
        self.cost = _gradient_nanoseconds(density)
        self._lengthen = max(1.0, 4 / chains.count)
        self._length = _FIRST_WINDOW * self._lengthen
        self._earlier: Draws | None = None

    def run(self, transitions: int, scout: bool) -> tuple[list[Tuning], int]:
        """Each chain's tuning, and the transitions to make for each of the `transitions` that the user asked for."""
        budget, depth = self.options.iter_warmup, self.options.max_treedepth
        if budget == 0:
            plain = Tuning(self.options.step_size or 0.1, curvature=0, usual_depth=depth, halvings=_HALVINGS)
            return [plain] * len(self.members), 1
        approach = Approach(self.density, self.chains, self.members)
        approach.run(scout)
        self.hierarchy, self.skewed = approach.hierarchy, approach.hierarchy.series is not None
        self.cost += approach.centring.series.nanoseconds if approach.centring.series else 0
        trial = self._run_until_settled() if budget is None else self._run_for(budget)
        return self._tunings(trial, transitions)

    def advance(self, tunings: list[Tuning], out: Draws, thin: int) -> None:
        """Fill `out` from all chains, which always share one centring."""
        origins = self.members[0].geometry.locate(np.array([chain.point for chain in self.members]))
        self.chains.each(lambda k: self.members[k].sample(origins[k], tunings[k], out.of(k), thin))

    def gradients(self) -> int:
        return int(sum(chain.header[Header.GRADIENTS] for chain in self.members))

    def _run_until_settled(self) -> Draws:
        while True:
            self._adapt(round(self._length))
            spent = self.iterations > _MOST_ITERATIONS
            # Each doubling of the trees says that the posterior is further from a Gaussian, and harder to learn.
            needed = min(self._lengthen * 25 * 2 ** (self._depth() - 1), 400)
            if not spent and (self.steady_windows < 2 or self.iterations < needed):
                continue
            length = max(round(_TRIAL * self._lengthen), self.iterations // 8)
            trial = self._try(length)
            if trial.statistics[..., Statistic.DIVERGENT].any() and self.options.adapt_delta is None:
                self.target = _CAREFUL_TARGET
                trial = self._try(length)
            if spent or self.stretch > 2 or slowest_correlation(trial.points) < _SLOW:
                return trial
            self.stretch *= 2

    def _run_for(self, budget: int) -> Draws:
        last = max(budget // 8, min(budget, _TRIAL))
        while (left := budget - last - self.iterations) >= _FIRST_WINDOW:
            self._adapt(round(self._length) if left > 2.5 * self._length else left)
        return self._try(budget - self.iterations)

    def _step(self) -> float:
        return math.exp(sum(map(math.log, self.steps)) / len(self.steps))

    def _depth(self) -> int:
        depth = depth_for(self._step(), self.geometry.metric.slowest * self.stretch)
        return min(depth, self.options.max_treedepth)

    def _sample(self, length: int, tuning: Tuning, thin: int = 1) -> Draws:
        draws = Draws.empty(len(self.members), length, self.density.dim)
        self.iterations += length * thin
        self.advance([tuning._replace(step_size=step) for step in self.steps], draws, thin)
        steps = draws.statistics[:, length // 3 :, Statistic.STEP_SIZE]
        self.steps = np.exp(np.log(steps + 1e-100).sum(1) / steps.shape[1])
        return draws

    def _adapt(self, length: int) -> None:
        """One window, and a new geometry from it. Shallow trees make a poor geometry cheap to mend."""
        depth = min(max(self._depth(), 1 if self.steady_windows else 3), 3 + self.windows, self.options.max_treedepth)
        gain = 2.5 if self.steady_windows < 2 else 1.0
        thin = max(1, min(length * len(self.members) * self.density.dim // _MOST_KEPT, length // _FIRST_WINDOW))
        length //= thin
        draws = self._sample(length, Tuning(0, _TARGET, gain, least_depth=min(depth, 4), usual_depth=depth), thin)
        self.windows += 1
        verdict = review(draws)
        refuse_runaway(self.density, draws.points[verdict.sound, -1])
        if not verdict.steady:
            pooled = draws.of((verdict.sound, slice(length // 3, None)))
        elif self._earlier:
            pooled = Draws(*(np.concatenate(pair, 1) for pair in zip(self._earlier, draws, strict=True)))
        else:
            pooled = draws
        self.skewed |= self.windows > 1 and self.geometry.metric.slowest > 1.02
        self._learn(pooled, skew=verdict.steady and self.skewed)
        self._regroup(verdict, draws)
        self.steady_windows = self.steady_windows + 1 if verdict.steady else 0
        self._earlier = draws if verdict.steady and self.windows > 1 and self.geometry.metric.misfit < 0.4 else None
        self._length *= 1.7 if verdict.steady else 1.25

    def _learn(self, draws: Draws, skew: bool) -> None:
        shape, dim = draws.points.shape, self.density.dim
        choices = {"diag_e": (0, 0.0), "dense_e": (dim, 1e30)}
        limits = choices.get(self.options.metric or "", (dim if dim <= _FULL_RANK else self.most_rank, self.cost))

        def metric_of(rows: tuple[np.ndarray, np.ndarray]) -> Metric:
            # Taking out each chain's own mean keeps the distance between two modes out of the metric.
            by_chain = (one.reshape(shape) for one in rows)
            x, g = ((one - one.sum(1, keepdims=True) / shape[1]).reshape(-1, dim) for one in by_chain)
            return estimate_metric(x, g, *limits)

        centring = Centring(self.hierarchy, dim)
        rows = centring.fit(draws.points.reshape(-1, dim), draws.gradients.reshape(-1, dim))
        metric = metric_of(centring.straighten(*rows) if skew else rows)
        # Bending correlated coordinates one by one can curve the ridge that they share.
        may_curve = centring.skews and metric.rank and dim <= _FULL_RANK and not centring.series
        if may_curve and (plain := metric_of(rows)).misfit < metric.misfit:
            centring.skews, metric = None, plain
        if metric.rank > 0.75 * self.most_rank:
            self.most_rank *= 2
        self.geometry = Geometry(self.density.native, dim, metric, centring)

    def _regroup(self, verdict: Review, draws: Draws) -> None:
        """Share the new geometry. A chain that has stalled even so restarts from a point of a sound chain's past."""
        for turn, k in enumerate(verdict.stalled if self.windows > 1 else ()):
            leader = verdict.sound[turn % len(verdict.sound)]
            self.members[k].point[:] = draws.points[leader, draws.points.shape[1] // 2]
            self.moved.add(k)
        typical = math.exp(sum(math.log(self.steps[k]) for k in verdict.sound) / len(verdict.sound))
        least = min(typical, 0.5)
        if verdict.steady and self.steady_windows == 0:
            # The step sizes were tuned to a far worse metric. Errors grow with the total misfit, and with its noise.
            chains, length, dim = draws.points.shape
            least = max(
                least,
                min(0.9 * (dim * (self.geometry.metric.misfit + (dim / (chains * length)) ** 2 / 8)) ** -0.2, 1.3),
            )
        self.steps = np.maximum(self.steps, least)
        for chain in self.members:
            chain.geometry = self.geometry

    def _shape(self, tuning: Tuning) -> Tuning:
        """Only a warm-up that has settled is trusted to fix the depth."""
        depth = self.options.max_treedepth
        tuning = tuning._replace(usual_depth=depth, most_depth=depth, halvings=_HALVINGS)
        return shaped(tuning, self._depth()) if self.steady_windows > 1 else tuning

    def _try(self, length: int) -> Draws:
        """Sample as the fit will, and tune the step size alone."""
        return self._sample(length, self._shape(Tuning(0, self.target, gain=1.0))._replace(explore=0))

    def _tunings(self, trial: Draws, transitions: int) -> tuple[list[Tuning], int]:
        step, tuning = self._step(), self._shape(Tuning(0))
        # One shared step size is better estimated, but a chain that needs a far smaller one is somewhere else.
        steps = [own if own < step / 2 else min(step, 2 * own) for own in self.steps]
        tunings = [tuning._replace(step_size=own) for own in steps]
        if tuning.usual_depth == tuning.most_depth:
            return tunings, 1
        if tuning.usual_depth == 1:
            # A rejection repeats the draw, more often in the tails; a step short of a quarter orbit leaves its cosine.
            rejection = 1 - trial.statistics[..., Statistic.ACCEPTANCE].mean()
            correlation = 0.05 + 1.5 * rejection + (1 - step * step / 2)
        else:
            # So short a trial misses the slow excursions into the tails that a poorly whitened coordinate makes.
            correlation = max(slowest_correlation(trial.points), 1 - self.geometry.metric.slowest**-2)
            if correlation < _SLOW / 2:
                return tunings, 1  # deeper trees tend to cross the mode, which a second one would undo
        once = transitions * len(steps) * (2**tuning.usual_depth - 1) * self.cost
        return tunings, repeats_for(min(correlation, 0.9), once, self.gradients() * self.cost)


def _gradient_nanoseconds(density: Density) -> float:
    """A rough guess from the operations in the program's data loops, which is all that the choices need."""
    if any(_SOLVERS.search(source.text) for source in density.model.program.sources):
        return 2e4
    return 150 + 5 * density.dim + density.prepare(Gradient, *density.skipped).divisible / 20
