"""One chain: its memory, and the calls into the compiled sampler."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from jigo.compiler.dsl import INT, INTS, REALS, Buffer, Scalar, kernel, trace
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.climb import climb
from jigo.inference.nuts.integrator import leapfrog
from jigo.inference.nuts.layout import HISTORY, Header, Offsets, Statistic, Table, Value, Workspace, padded
from jigo.inference.nuts.metric import Metric, aligned
from jigo.inference.nuts.tree import run
from jigo.inference.nuts.vectors import clear, copy
from jigo.model.density import Native


@kernel
def _advance(
    memory: Buffer,
    table: Buffer,
    totals: Buffer,
    points: Buffer,
    gradients: Buffer,
    statistics: Buffer,
    count: Scalar,
    thin: Scalar,
    keep_gradients: Scalar,
) -> None:
    """Start at the origin, sample (or climb, if `thin` is 0), and leave the last point there in Stan's coordinates."""
    space = Workspace(memory, table[Table.DIM])
    clear(memory.view(space.state(1).position.start, 3 * space.width))
    clear(space.extra)
    leapfrog(memory, table, totals, 1, 0, 0.0, 0.0)
    if thin == 0:
        last = climb(space, table, totals, points, gradients, count)
    else:
        last = run(space, table, totals, (points, gradients, statistics), (count, thin, keep_gradients))
    copy(space.origin, space.state(last).point)
    space.header[Header.HEIGHT] = space.state(last).values[Value.LOG_DENSITY]


@once
def compiled_sampler() -> Any:
    return compile_cached("nuts", lambda: trace("nuts", _advance, [REALS, INTS, *[REALS] * 4, INT, INT, INT]))


class Geometry:
    """A target with a metric and a centring, as the table that the kernels read."""

    def __init__(self, target: Native, dim: int, metric: Metric, centring: Centring | None = None) -> None:
        self.target, self.metric, self.centring = target, metric, centring
        entries = {
            Table.DENSITY: target.address,
            Table.STATE: target.state,
            Table.WEIGHTS: target.weights.ctypes.data,
            Table.DIM: dim,
            Table.SCALE: metric.scale.ctypes.data,
            Table.RANK: len(metric.inner) if metric.rank else 0,
            Table.DENSE: metric.dense,
            Table.INNER: metric.inner.ctypes.data,
            Table.OUTER: metric.outer.ctypes.data,
            Table.SCRATCH: padded(len(target.weights) + 1),
        }
        rest = centring.entries() if centring else [0] * (Table.SIZE - Table.ORDER)
        self.totals_size = entries[Table.SCRATCH] + (
            centring.series.scratch_size if centring and centring.series else 0
        )
        self.table = np.array([*entries.values(), *rest], np.int64)
        self.address = self.table.ctypes.data

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Rows of Stan's coordinates in the sampler's."""
        return self.centring.standardise(points)[0] if self.centring else points


class Tuning(NamedTuple):
    """The settings of a run, in the order of `Header`."""

    step_size: float
    target: float = 0.8
    gain: float = 0.0
    curvature: float = 1.0
    jitter: float = 0.1
    least_depth: int = 1
    usual_depth: int = 10
    most_depth: int = 10
    explore: float = 0.0
    halvings: int = 0


class Draws(NamedTuple):
    """What chains wrote: arrays of shape (chains, draws, ...), or one chain's part of them."""

    points: np.ndarray
    gradients: np.ndarray
    statistics: np.ndarray

    @staticmethod
    def empty(chains: int, count: int, dim: int, gradients: bool = True) -> Draws:
        shapes = (count, dim), (count if gradients else 0, dim), (count, int(Statistic.SIZE))
        return Draws(*(np.empty((chains, *shape)) for shape in shapes))

    def of(self, chains: Any) -> Draws:
        return Draws(self.points[chains], self.gradients[chains], self.statistics[chains])


class Chain:
    """`point` is the chain's place in Stan's coordinates between runs."""

    def __init__(self, context: Context, start: np.ndarray, geometry: Geometry, most_depth: int) -> None:
        self.context, self.geometry, self.dim = context, geometry, len(start)
        layout = Workspace(Offsets(), self.dim)
        self.memory = aligned(layout.end + layout.stride * max(3 * most_depth + 7, HISTORY + 3))
        self.header, self.point = self.memory[layout.header], self.memory[layout.origin][: self.dim]
        self.floor, self.ceiling = (self.memory[part][: self.dim] for part in (layout.floor, layout.ceiling))
        self.ceiling[:] = np.inf
        self.point[:] = start
        self._memory_address, self.totals = self.memory.ctypes.data, np.zeros(0)

    @property
    def height(self) -> float:
        return float(self.header[Header.HEIGHT])

    def climb(self, floor: np.ndarray, most_moves: int, standard: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Move towards a mode. Gives the last moves and the gradient's falls, in the sampler's coordinates.

        The last `standard` coordinates are known to be standard normal, and start at their mode: the gain from
        bringing them in would pay for any leap in the others.
        """
        self.floor[:], self.point[:] = floor, self.geometry.locate(self.point[None])[0]
        self.point[self.dim - standard :], self.header[Header.CLIMBING] = 0, self.dim - standard
        moves, falls = np.zeros((2, HISTORY, self.dim))
        self._call(moves, falls, 0, most_moves, 0, 0)
        return moves, falls

    def sample(self, origin: np.ndarray, tuning: Tuning, out: Draws, thin: int) -> None:
        """Fill `out`, starting from `origin`, which is in the sampler's coordinates."""
        self.header[: len(tuning)], self.point[:] = tuning, origin
        self._call(*out, len(out.points), thin, len(out.gradients))

    def _call(self, *arguments: Any) -> None:
        if len(self.totals) < self.geometry.totals_size:
            self.totals = aligned(self.geometry.totals_size)
            self._totals_address = self.totals.ctypes.data
        compiled_sampler()(self.context, self._memory_address, self.geometry.address, self._totals_address, *arguments)
        if status := int(self.header[Header.FAILURE]):
            raise self.context.failure(status)
