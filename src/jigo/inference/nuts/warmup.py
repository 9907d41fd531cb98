"""The warm-up: a climb, then growing windows whose draws the chains pool, for as long as the posterior needs."""

from __future__ import annotations

import math

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.approach import Approach
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import Chain, Draws, Geometry, Tuning
from jigo.inference.nuts.layout import LONGEST_STEP, Header, Statistic
from jigo.inference.nuts.metric import Metric, diagonal_metric, estimate_metric
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.stragglers import Review, margin_for, review
from jigo.inference.nuts.trajectories import K, depth_for, repeats_for, shaped, slowest_correlation
from jigo.inference.starts import RADIUS
from jigo.model.centring import find_latents
from jigo.model.density import Density

_FIRST_WINDOW, _TRIAL = 10, 24  # iterations of each of four chains
_MOST_ITERATIONS = 700  # no window starts after these
_FIRST_RANK, _FULL_RANK = 16, 64
_HALVINGS = 5
_CLIMBS, _MOST_SCOUTED = 8, 100
_WINDOW_TARGET, _CAREFUL_TARGET = 0.8, 0.95
_SLOW = 0.6  # an autocorrelation that calls for more warm-up and longer trajectories
TRACE = None


class Warmup:
    """The chains, and all that they have learnt. The settings depend on draws alone, never on the clock."""

    def __init__(self, density: Density, chains: Chains, starts: list[np.ndarray], options: Options) -> None:
        self.density, self.chains, self.options = density, chains, options
        self.latents = find_latents(density, starts[0]) if options.iter_warmup != 0 else []
        centring = Centring(self.latents, density.dim) if self.latents else None
        self.first = self.geometry = self._geometry(diagonal_metric(np.ones(density.dim)), centring)
        self.members = [
            Chain(context, start, self.geometry, options.max_treedepth)
            for context, start in zip(chains.contexts, starts, strict=True)
        ]
        self.approach = Approach(density, self.latents, centring)
        self.steps = np.full(chains.count, min(options.step_size or 0.5, LONGEST_STEP))
        self.target = options.adapt_delta or K["target"]
        self.iterations = self.windows = self.steady_windows = 0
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
        self.chains.each(self._climb)
        if scout:
            self._scout()
        trial = self._run_until_settled() if budget is None else self._run_for(budget)
        return self._tunings(trial, transitions)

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
            trial = self._try(round(_TRIAL * self._lengthen))
            if trial.statistics[..., Statistic.DIVERGENT].any() and self.options.adapt_delta is None:
                self.target = _CAREFUL_TARGET
                trial = self._try(round(_TRIAL * self._lengthen))
            if spent or self.stretch > 2 or slowest_correlation(trial.points) < _SLOW:
                return trial
            self.stretch *= 2

    def _run_for(self, budget: int) -> Draws:
        last = max(budget // 8, min(budget, _TRIAL))
        while (left := budget - last - self.iterations) >= _FIRST_WINDOW:
            self._adapt(round(self._length) if left > 2.5 * self._length else left)
        return self._try(budget - self.iterations)

    def _geometry(self, metric: Metric, centring: Centring | None) -> Geometry:
        return Geometry(self.density.native, self.density.dim, metric, centring)

    def _climb(self, index: int) -> None:
        chain = self.members[index]
        chain.geometry = self.first
        chain.geometry = self._geometry(diagonal_metric(self.approach.climb(chain)), self.first.centring)

    def _scout(self) -> None:
        """Climb from further starts, lest all chains agree on a minor mode. A far higher one takes the lowest chain."""
        margin, dim = margin_for(self.density.dim), self.density.dim
        ends = [(chain.height, chain.point.copy(), chain.geometry) for chain in self.members]
        heights = [height for height, *_ in ends]

        def explore(k: int) -> tuple[float, np.ndarray, Geometry]:
            chain = self.members[k]
            chain.point[:] = self.chains.generators[k].uniform(-RADIUS, RADIUS, dim)
            self._climb(k)
            return chain.height, chain.point.copy(), chain.geometry

        while dim <= _MOST_SCOUTED and len(heights) < _CLIMBS * (2 if max(heights) - min(heights) > margin else 1):
            for end in self.chains.each(explore):
                heights.append(end[0])
                if end[0] > max(height for height, *_ in ends) + margin:
                    ends[min(range(len(ends)), key=lambda k: ends[k][0])] = end
        for chain, (_, point, geometry) in zip(self.members, ends, strict=True):
            chain.point[:], chain.geometry = point, geometry

    def _step(self) -> float:
        return math.exp(sum(map(math.log, self.steps)) / len(self.steps))

    def _depth(self) -> int:
        depth = depth_for(self._step(), self.geometry.metric.slowest * self.stretch)
        return min(depth, self.options.max_treedepth)

    def _sample(self, length: int, tuning: Tuning) -> Draws:
        draws = Draws.empty(len(self.members), length, self.density.dim)
        self.iterations += length
        self.chains.each(lambda k: self.members[k].sample(tuning._replace(step_size=self.steps[k]), draws.of(k)))
        steps = draws.statistics[:, length // 3 :, Statistic.STEP_SIZE]
        self.steps = np.exp(np.log(steps + 1e-100).sum(1) / steps.shape[1])
        return draws

    def _adapt(self, length: int) -> None:
        """One window, and a new geometry from it. Shallow trees and short windows make a poor geometry cheap to mend."""
        depth = min(max(self._depth(), 1 if self.steady_windows else 3), 3 + self.windows, self.options.max_treedepth)
        gain = 2.5 if self.steady_windows < 2 else 1.0
        draws = self._sample(length, Tuning(0, _WINDOW_TARGET, gain, least_depth=min(depth, 4), usual_depth=depth))
        self.windows += 1
        verdict = review(draws)
        if not verdict.steady:
            pooled = draws.of((verdict.sound, slice(length // 3, None)))
        elif self._earlier:
            pooled = Draws(*(np.concatenate(pair, 1) for pair in zip(self._earlier, draws, strict=True)))
        else:
            pooled = draws
        self._learn(pooled)
        self._regroup(verdict, draws)
        self.steady_windows = self.steady_windows + 1 if verdict.steady else 0
        self._earlier = draws if verdict.steady and self.windows > 1 and self.geometry.metric.misfit < 0.4 else None
        self._length *= 1.7 if verdict.steady else 1.25
        self.steady = verdict.steady
        if TRACE:
            TRACE(self, draws, verdict.sound)

    def _learn(self, draws: Draws) -> None:
        shape, dim = draws.points.shape, self.density.dim
        points, gradients = draws.points.reshape(-1, dim), draws.gradients.reshape(-1, dim)
        centring = Centring(self.latents, dim, points, gradients) if self.latents else None
        if centring:
            points, gradients = centring.standardise(points, gradients)
        # Taking out each chain's own mean keeps the distance between two modes out of the metric.
        x, g = (
            (rows - rows.sum(1, keepdims=True) / shape[1]).reshape(-1, dim)
            for rows in (points.reshape(shape), gradients.reshape(shape))
        )
        choices = {"diag_e": (0, 0.0), "dense_e": (dim, 1e30)}
        automatic = (dim if dim <= _FULL_RANK else self.most_rank, self.cost)
        metric = estimate_metric(x, g, *choices.get(self.options.metric or "", automatic))
        if metric.rank > 0.75 * self.most_rank:
            self.most_rank *= 2
        self.geometry = self._geometry(metric, centring)

    def _regroup(self, verdict: Review, draws: Draws) -> None:
        """A chain that is behind climbs again. If that has not helped, it restarts from a sound chain's past."""
        stalled = verdict.stalled if self.windows > 1 else []
        for turn, k in enumerate(stalled):
            leader = verdict.sound[turn % len(verdict.sound)]
            self.members[k].point[:] = draws.points[leader, draws.points.shape[1] // 2]
            self.moved.add(k)
        typical = math.exp(sum(math.log(self.steps[k]) for k in verdict.sound) / len(verdict.sound))
        for k, chain in enumerate(self.members):
            if k in verdict.sound or k in stalled:
                chain.geometry, self.steps[k] = self.geometry, max(self.steps[k], min(typical, 0.5))
            else:
                self._climb(k)

    def _shape(self, tuning: Tuning) -> Tuning:
        """Only a warm-up that has settled is trusted to fix the depth."""
        depth = self.options.max_treedepth
        tuning = tuning._replace(usual_depth=depth, most_depth=depth, halvings=_HALVINGS)
        return shaped(tuning, self._depth()) if self.steady_windows > 1 else tuning

    def _try(self, length: int) -> Draws:
        """Sample as the fit will, and tune the step size alone."""
        draws = self._sample(length, self._shape(Tuning(0, self.target, gain=1.0))._replace(explore=0))
        if TRACE:
            TRACE(self, draws, [])
        return draws

    def _tunings(self, trial: Draws, transitions: int) -> tuple[list[Tuning], int]:
        step, tuning = self._step(), self._shape(Tuning(0))
        # One shared step size is better estimated, but a chain that needs a far smaller one is somewhere else.
        steps = [own if own < step / 2 else min(step, 2 * own) for own in self.steps]
        repeats = 1
        if tuning.explore and self.options.max_treedepth > tuning.usual_depth and K["repeats"]:
            if tuning.usual_depth == 1:
                rejection = 1 - trial.statistics[..., Statistic.ACCEPTANCE].mean()
                correlation = 0.05 + 1.5 * rejection + (1 - step * step / 2)
            else:
                correlation = max(slowest_correlation(trial.points), 0.0)
            once = transitions * len(steps) * (2**tuning.usual_depth - 1) * self.cost
            repeats = repeats_for(min(correlation, 0.9), once, self.gradients() * self.cost)
        return [tuning._replace(step_size=own) for own in steps], repeats


def _gradient_nanoseconds(density: Density) -> float:
    """A rough guess from sizes, which is all that the choices need."""
    return 100 + 5 * density.dim + 0.3 * sum(np.size(value) for value in density.data.values())
