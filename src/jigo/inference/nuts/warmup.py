"""The warm-up: a climb, then growing windows whose draws the chains pool, for as long as the posterior needs."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import LONGEST_STEP, Chain, Draws, Geometry, Tuning
from jigo.inference.nuts.layout import Header, Statistic
from jigo.inference.nuts.metric import Metric, diagonal_metric, estimate_metric, fisher_scale
from jigo.inference.nuts.options import Options
from jigo.model.centring import Latents, find_latents
from jigo.model.density import Density

_MOST_MOVES = 300
_FIRST_WINDOW, _GROWTH = 8, 1.7
_FIRST_RANK = 16
TRACE = None


class Warmup:
    """The chains, and all that they have learnt."""

    def __init__(self, density: Density, chains: Chains, starts: list[np.ndarray], options: Options) -> None:
        self.density, self.chains, self.options = density, chains, options
        self.geometry = self._geometry(diagonal_metric(np.ones(density.dim)))
        self.members = [
            Chain(context, start, self.geometry, options.max_treedepth)
            for context, start in zip(chains.contexts, starts, strict=True)
        ]
        self.steps = np.full(chains.count, options.step_size or 0.5)
        self.latents: list[Latents] | None = None
        self.iterations = 0
        self.moved: set[int] = set()
        self.most_rank = _FIRST_RANK
        self.target = options.adapt_delta or 0.85
        # A stand-in for a gradient's time in nanoseconds; the clock would make seeds unrepeatable.
        self.cost = 100 + 5 * density.dim + 0.3 * sum(np.size(value) for value in density.data.values())

    def _geometry(self, metric: Metric, centring: Centring | None = None) -> Geometry:
        return Geometry(self.density.native, self.density.dim, metric, centring)

    def run(self) -> list[Tuning]:
        self.chains.each(self._climb)
        earlier = None
        for index, length in enumerate(self._windows()):
            depth = min(self._depth(), 3 + index)
            draws = self._window(length, Tuning(0, target=0.8, gain=2.5 if index < 3 else 1.0, usual_depth=depth))
            sound = self._sound_chains(draws)
            pooled = (
                draws
                if earlier is None
                else Draws(*(np.concatenate(pair, 1) for pair in zip(earlier, draws, strict=True)))
            )
            self._learn(pooled.of(sound), sound)
            earlier = draws if index > 1 and len(sound) == len(self.members) else None
            if TRACE:
                TRACE(self, draws, sound)
        return self._final()

    def _climb(self, index: int) -> None:
        chain = self.members[index]
        scale = fisher_scale(*chain.climb(_MOST_MOVES))
        chain.geometry = self._geometry(diagonal_metric(scale))

    def _windows(self) -> Iterator[int]:
        length = _FIRST_WINDOW * max(1.0, 4 / len(self.members))
        count = 0
        while True:
            yield round(length)
            count += 1
            length *= _GROWTH
            metric = self.geometry.metric
            need = 2 if metric.misfit < 0.02 else 3 if metric.misfit < 0.05 else 2 + self._depth()
            if (count >= min(need, 7) and len({chain.geometry for chain in self.members}) == 1) or count >= 8:
                return

    def _depth(self) -> int:
        step = math.exp(np.log(self.steps).mean())
        turns = self.geometry.metric.slowest * (math.pi / 2) / (2 * math.asin(min(step, LONGEST_STEP) / 2))
        return min(max(math.ceil(math.log2(turns) + 0.7), 2), self.options.max_treedepth)

    def _window(self, length: int, tuning: Tuning) -> Draws:
        draws = Draws.empty(len(self.members), length, self.density.dim)
        self.chains.each(lambda k: self.members[k].sample(tuning._replace(step_size=self.steps[k]), draws.of(k)))
        self.steps = np.exp(np.log(draws.statistics[:, length // 2 :, Statistic.STEP_SIZE]).mean(1))
        self.iterations += length
        return draws

    def _sound_chains(self, draws: Draws) -> list[int]:
        """The chains whose draws may be pooled. One that has stalled where there is no mass joins a sound one."""
        lp = draws.statistics[..., Statistic.LP]
        half = lp.shape[1] // 2
        late, margin = lp[:, half:].mean(1), 15 + self.density.dim / 2
        if late.max() - late.min() < margin:
            return list(range(len(lp)))
        # A narrow mode or a funnel's neck is high without being heavy, so compare height times volume as well.
        scales = [fisher_scale(*(rows - rows.mean(0) for rows in draws.of(k)[:2])) for k in range(len(lp))]
        mass = late + np.log(scales).sum(1)
        best = int(mass.argmax())
        behind = (mass < mass[best] - margin) & (late < late[best] - margin)
        sound = np.flatnonzero(~behind).tolist()
        for turn, k in enumerate(np.flatnonzero(behind).tolist()):
            chain, rise = self.members[k], late[k] - lp[k, :half].mean()
            if self.iterations > 2 * _FIRST_WINDOW and rise < 0.1 * (late[best] - late[k]):
                leader = sound[turn % len(sound)]
                chain.point[:], self.steps[k] = draws.points[leader, half], self.steps[leader]
                chain.geometry = self.geometry
                self.moved.add(k)
            else:
                chain.geometry = self._geometry(diagonal_metric(scales[k]))
                chain.climb(_MOST_MOVES)
        return sound

    def _learn(self, draws: Draws, sound: list[int]) -> None:
        shape = draws.points.shape
        points, gradients = draws.points.reshape(-1, shape[2]), draws.gradients.reshape(-1, shape[2])
        if self.latents is None:
            self.latents = find_latents(self.density, points[-1])
        centring = Centring(self.latents, points, gradients) if self.latents else None
        if centring:
            points, gradients = centring.standardise(points, gradients)
        # Centring each chain on its own mean keeps the distance between two modes out of the metric.
        x, g = (
            (rows - rows.mean(1, keepdims=True)).reshape(-1, shape[2])
            for rows in (points.reshape(shape), gradients.reshape(shape))
        )
        rank = shape[2] if shape[2] <= 64 else self.most_rank
        metric = estimate_metric(x, g, rank, self.cost)
        if metric.rank > 0.75 * self.most_rank:
            self.most_rank *= 2
        old, self.geometry = self.geometry, self._geometry(metric, centring)
        for k, chain in enumerate(self.members):
            if k in sound or chain.geometry is old:
                chain.geometry = self.geometry
        self.steps = np.maximum(self.steps, min(math.exp(np.log(self.steps[sound]).mean()), 0.5))

    def _final(self) -> list[Tuning]:
        depth = self._depth()
        draws = self._window(30, Tuning(0, target=self.target, gain=1.0, usual_depth=depth))
        if TRACE:
            TRACE(self, draws, [])
        step, depth = math.exp(np.log(self.steps).mean()), self._depth()
        return [Tuning(step, usual_depth=depth, most_depth=self.options.max_treedepth) for _ in self.members]

    def gradients(self) -> int:
        return int(sum(chain.header[Header.GRADIENTS] for chain in self.members))
