"""One chain's memory, and the calls into the compiled sampler."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

import numpy as np

from jigo.compiler.dsl import INT, INTS, REAL, REALS, Buffer, Scalar, Status, kernel, trace
from jigo.compiler.ir.nodes import Op
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.native import Native
from jigo.inference.nuts.constants import TARGET_ACCEPTANCE
from jigo.inference.nuts.integrator import start_at_origin
from jigo.inference.nuts.layout import HISTORY, Header, Statistic, Table, Task, Value, Workspace, padded
from jigo.inference.nuts.lbfgs import optimise
from jigo.inference.nuts.metric import Metric, aligned
from jigo.inference.nuts.skew import Skews
from jigo.inference.nuts.transform import Transform
from jigo.inference.nuts.tree import run
from jigo.inference.nuts.vectors import clear, copy


@kernel
def _evaluate(
    space: Workspace, table: Buffer, totals: Buffer, arrays: tuple[Buffer, ...], counts: tuple[Scalar, ...]
) -> None:
    """For each path of `length` points, the log densities as far as the first below its value in `values`."""
    points, gradients, values = arrays
    paths, length, keep_gradients = counts
    row = 0
    while row < paths * length and space.header[Header.FAILURE] == 0:
        copy(space.origin.view(0, space.dim), points.view(row * space.dim))
        start_at_origin(space, table, totals)
        if space.header[Header.FAILURE] == int(Status.FAULT):  # a program may fail where no chain would ever go
            space.header[Header.FAILURE] = 0
        least, values[row] = values[row], space.state(0).values[Value.LOG_DENSITY]
        if keep_gradients != 0:
            copy(gradients.view(row * space.dim, space.dim), space.state(0).gradient)
        is_low = values[row] < least
        row += 1
        while is_low and row % length != 0:
            values[row] = -np.inf
            row += 1


@kernel
def _entry(
    memory: Buffer,
    table: Buffer,
    totals: Buffer,
    task: Scalar,
    first: Buffer,
    second: Buffer,
    third: Buffer,
    count: Scalar,
    length: Scalar,
    keep_gradients: Scalar,
) -> None:
    """One compiled function does every task, so that they share the leapfrog's code."""
    space = Workspace(memory, table[Table.DIM])
    clear(space.extra)
    if task == int(Task.SAMPLE):
        run(space, table, totals, (first, second, third), (count, length, keep_gradients))
    elif task == int(Task.OPTIMISE):
        optimise(space, table, totals, first, second, third, count)
    else:
        _evaluate(space, table, totals, (first, second, third), (count, length, keep_gradients))


@once
def compiled_sampler() -> Native:
    return compile_cached("nuts", lambda: trace("nuts", _entry, [REALS, INTS, REALS, INT, *[REALS] * 3, *[INT] * 3]))


class Tails(NamedTuple):
    """Where radial moves are made. `centre` is in warped coordinates, and the `directions` are whitened unit rows."""

    centre: np.ndarray
    directions: np.ndarray
    reaches: np.ndarray  # for each, how far moves may go forwards and backwards, and their largest factor


@dataclass(frozen=True, eq=False)
class Geometry:
    """The maps from whitened coordinates to Stan's: first the metric, then the warps, then the transform."""

    transform: Transform
    metric: Metric
    skews: Skews | None = None
    tails: Tails | None = None

    def unwarp(self, points: np.ndarray) -> np.ndarray:
        """Rows of the transform's coordinates in those that the metric gives."""
        return self.skews.invert(points) if self.skews else points

    @cached_property
    def table(self) -> tuple[int, list[np.ndarray]]:
        """The address of the kernels' `Table`, and the arrays that must outlive its use."""
        target, metric = self.transform.native, self.metric
        arrays = dict(zip((Table.SCALE, Table.INNER, Table.OUTER), metric.packed(), strict=True))
        table = [0] * Table.SIZE
        table[: Table.SCALE] = target.address, target.state, target.weights.ctypes.data, self.transform.dim
        table[Table.RANK], table[Table.DENSE] = len(arrays[Table.INNER]) if metric.rank else 0, metric.is_dense
        if self.skews:
            table[Table.WARPS] = len(self.skews.positions)
            arrays |= {Table.WARP_POSITIONS: self.skews.positions, Table.WARP_NUMBERS: self.skews.numbers}
        if self.tails:
            table[Table.TAILS], dim = self.tails.directions.shape
            rows = aligned(table[Table.TAILS], padded(dim))
            rows[:, :dim] = self.tails.directions
            arrays |= {Table.TAIL_DIRECTIONS: rows, Table.TAIL_REACHES: self.tails.reaches}
        for slot, array in arrays.items():
            table[slot] = array.ctypes.data
        numbers = np.array(table, np.int64)
        return numbers.ctypes.data, [numbers, *arrays.values()]


class Tuning(NamedTuple):
    """The settings of a run, in the order of `Header`."""

    step_size: float
    target: float = TARGET_ACCEPTANCE  # the acceptance rate that the step size adapts to
    gain: float = 0.0  # of that adaptation; 0 fixes the step size
    curvature: float = 1.0  # that of the Gaussian for which the integrator is exact; 0 gives the leapfrog
    jitter: float = 0.1  # the step size's relative range, which avoids resonance
    least_depth: int = 1  # trees up to this depth are not tested for a U-turn
    usual_depth: int = 10
    most_depth: int = 10
    explore: float = 0.0  # the share of trajectories that take half steps, and may go past the usual depth
    halvings: int = 0  # how often a step that does not conserve the energy may be halved
    radial_moves: int = 0  # before each trajectory


class Draws(NamedTuple):
    """Arrays of shape (chains, draws, ...) in a transform's coordinates, or one chain's part of them."""

    points: np.ndarray
    gradients: np.ndarray
    statistics: np.ndarray  # indexed by `Statistic`

    @staticmethod
    def empty(chains: int, count: int, dim: int, gradients: bool = True) -> Draws:
        return Draws(
            np.empty((chains, count, dim)),
            np.empty((chains, count if gradients else 0, dim)),
            np.empty((chains, count, int(Statistic.SIZE))),
        )

    def of(self, index: int | list[int] | slice | tuple[list[int] | slice, slice]) -> Draws:
        return Draws(self.points[index], self.gradients[index], self.statistics[index])

    def followed_by(self, later: Draws) -> Draws:
        return Draws(*(np.concatenate(pair, 1) for pair in zip(self, later, strict=True)))


class Stopping(NamedTuple):
    """When L-BFGS stops, in the order of `Header`."""

    least_gain: float
    patience: int
    moving: int


@lru_cache(maxsize=8)
def _layout(dim: int) -> Workspace:
    return Workspace(Buffer(cast(Op, None), REAL), dim)


class Chain:
    """Working memory and a random stream. It keeps no position from one call to the next."""

    def __init__(self, context: Context, dim: int, most_depth: int) -> None:
        self.context, layout = context, _layout(dim)
        self.memory = aligned(cast(int, layout.end + layout.stride * max(3 * most_depth + 7, HISTORY + 3)))
        self.header = self.memory[: Header.SIZE]
        self.origin, self._offset, self._floor, self._ceiling = (
            self.memory[part.start : part.start + dim]
            for part in (layout.origin, layout.offset, layout.floor, layout.ceiling)
        )
        self._address, self._out, self._out_address = self.memory.ctypes.data, np.zeros(0), 0

    def sample(self, geometry: Geometry, origin: np.ndarray, tuning: Tuning, out: Draws, thin: int) -> None:
        """Fill `out`, starting from `origin`, which is in the coordinates that `geometry.unwarp` gives."""
        self.header[: len(tuning)], self.origin[:] = tuning, origin
        if geometry.tails:
            self._offset[:] = geometry.metric.whiten(origin - geometry.tails.centre)
        self._call(geometry, Task.SAMPLE, out, len(out.points), thin, len(out.gradients))

    def optimise(self, geometry: Geometry, limits: np.ndarray, stopping: Stopping, out: tuple[np.ndarray, ...]) -> None:
        """`out` holds the arguments of `lbfgs.optimise`, and `limits` the floor and the ceiling."""
        self._floor[:], self._ceiling[:] = limits
        self.header[Header.LEAST_GAIN : Header.MOVING + 1] = stopping
        self._call(geometry, Task.OPTIMISE, out, len(out[0]), 0, 0)

    def along(self, geometry: Geometry, paths: np.ndarray, least: float | np.ndarray) -> np.ndarray:
        """The log density on (paths, points, dim). After a path's first value below `least`, it is given as -inf."""
        values = np.empty(paths.shape[:2])
        values[:] = np.reshape(least, (-1, 1))
        self._call(geometry, Task.EVALUATE, (np.ascontiguousarray(paths), values, values), *values.shape, 0)
        return values

    def evaluate(self, geometry: Geometry, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density at each row, and its gradient for the whitened coordinates."""
        values, gradients = np.full(len(points), -np.inf), np.empty(points.shape)
        self._call(geometry, Task.EVALUATE, (np.ascontiguousarray(points), gradients, values), len(points), 1, 1)
        return values, gradients

    def _call(self, geometry: Geometry, task: Task, arrays: tuple[np.ndarray, ...], *counts: int) -> None:
        if len(self._out) != geometry.transform.out_size:
            self._out = aligned(geometry.transform.out_size)
            self._out_address = self._out.ctypes.data
        compiled_sampler()(self.context, self._address, geometry.table[0], self._out_address, task, *arrays, *counts)
        if status := int(self.header[Header.FAILURE]):
            raise self.context.failure(status)
