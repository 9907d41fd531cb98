"""Bounds that a prior implies and the declaration lacks, as in `real p;` with `p ~ uniform(0, 1)`.

A trajectory that runs into such a wall diverges. The sampler then moves z, where

    q = z + log(1 + exp(lower - z)) - log(1 + exp(z - upper)),

which keeps Stan's coordinate q between the walls, and is z itself far from them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import INTS, REALS, Buffer, Scalar, allocate, exp, log1p, maximum, minimum
from jigo.graph import Inexpressible
from jigo.graph.factors import Factor
from jigo.graph.numbers import Grid
from jigo.inference.hierarchy.native import Fields, Ints, Reals, call_entry, compiled, copy, table_of
from jigo.inference.nuts.transform import Transform
from jigo.inference.quadrature.coordinates import Coordinate
from jigo.library.distributions.table import FAMILIES
from jigo.library.special import inv_logit, log1p_exp
from jigo.model.density import Density, Native
from jigo.model.outputs import Output
from jigo.syntax import tree


class _Walls(NamedTuple):
    density: int  # the address of the inner transform's entry point
    state: int
    dim: int
    wall_count: int
    positions: Ints
    lower: Reals  # on the unconstrained scale; one of the two may be infinite
    upper: Reals


@compiled(INTS, REALS, REALS, REALS, REALS)
def _log_density(table: Buffer, weights: Buffer, z: Buffer, gradient: Buffer, out: Buffer) -> None:
    walls = Fields(table, _Walls._fields)
    positions, lower, upper = walls.integers("positions"), walls.reals("lower"), walls.reals("upper")
    q = allocate(walls.number("dim"))
    copy(q, z, walls.number("dim"))
    for k in range(walls.number("wall_count")):
        own = z[positions[k]]
        rounding = log1p(exp(-abs(own - lower[k]))) - log1p(exp(-abs(own - upper[k])))
        q[positions[k]] = minimum(maximum(own, lower[k]), upper[k]) + rounding
    call_entry(walls.number("density"), walls.number("state"), weights, q, gradient, out, writes=(3, 4))
    total: Scalar = out[0]
    for k in range(walls.number("wall_count")):
        below, above = lower[k] - z[positions[k]], z[positions[k]] - upper[k]
        log_slope = -log1p_exp(below) - log1p_exp(above)
        slope = exp(log_slope) * (1 - exp(lower[k] - upper[k]))
        gradient[positions[k]] = gradient[positions[k]] * slope + inv_logit(below) - inv_logit(above)
        total += log_slope
    out[0] = total


class Walled:
    """Another transform, with walls on some of the coordinates that it leaves alone. The Jacobian omits a constant."""

    def __init__(self, inner: Transform, at: Ints, lower: Reals, upper: Reals) -> None:
        self._inner, native = inner, inner.native
        self._walls = _Walls(native.address, native.state, inner.dim, len(at), at, lower, upper)
        self._table = table_of(self._walls)
        self.native = Native(_log_density.code().address, self._table.ctypes.data, native.weights, self)
        self.out_size, self.dim, self.nanoseconds = inner.out_size, inner.dim, inner.nanoseconds
        self.names, self.integrated, self.standard = inner.names, inner.integrated, inner.standard
        self.source = inner.source.copy()
        self.source[at] = -1

    def from_unconstrained(self, points: np.ndarray) -> np.ndarray:
        """A random start that lies beyond a wall is reflected in it."""
        *_, at, lower, upper = self._walls
        z = self._inner.from_unconstrained(points).copy()
        q = z[:, at]
        z[:, at] = q.clip(lower, upper) + np.log(np.expm1(-abs(q - lower)) / np.expm1(-abs(upper - q)))
        return z

    def to_unconstrained(
        self, points: np.ndarray, generator: np.random.Generator, check: bool = True
    ) -> tuple[np.ndarray, np.ndarray | None]:
        *_, at, lower, upper = self._walls
        q, excess = self._inner.to_unconstrained(self._within(points), generator, check)
        log_slopes = -np.logaddexp(0, lower - points[:, at]) - np.logaddexp(0, points[:, at] - upper)
        return q, None if excess is None else excess + log_slopes.sum(1)

    def refitted(self, points: np.ndarray) -> Transform:
        *_, at, lower, upper = self._walls
        inner = self._inner.refitted(self._within(points))
        return self if inner is self._inner else Walled(inner, at, lower, upper)

    def simpler(self) -> Transform | None:
        return self._inner.simpler()

    def _within(self, points: np.ndarray) -> np.ndarray:
        *_, at, lower, upper = self._walls
        z, q = points[:, at], points.copy()
        q[:, at] = z.clip(lower, upper) + np.log1p(np.exp(-abs(z - lower))) - np.log1p(np.exp(-abs(z - upper)))
        return q


def within_walls(density: Density, inner: Transform, draws: Reals) -> Walled | None:
    """For the walls that these rows of Stan's coordinates come within an sd of, if the transform has none there."""
    lower, upper = np.full(density.dim, -np.inf), np.full(density.dim, np.inf)
    for output in density.parameters:
        declared = output.declaration.declared
        if not (declared and declared.name in tree.PLAIN_TYPES) or declared.offset or declared.multiplier:
            continue
        # A bound that depends on a parameter is infinite in `output`.
        is_bounded = (np.isfinite(output.lower).all(), np.isfinite(output.upper).all())
        if np.ndim(output.lower) or np.ndim(output.upper) or is_bounded != (bool(declared.lower), bool(declared.upper)):
            continue
        coordinate = Coordinate(output.name, None, float(output.lower), float(output.upper))
        for places, *ends in _supports(density, output):
            free = [coordinate.free(np.clip(end, output.lower, output.upper)) for end in ends]
            np.maximum.at(lower, places, np.minimum(*free))
            np.minimum.at(upper, places, np.maximum(*free))
    walled = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
    gaps = np.minimum(draws[:, walled] - lower[walled], upper[walled] - draws[:, walled]).min(0)
    at = np.flatnonzero(np.isin(inner.source, walled[gaps <= draws[:, walled].std(0)]))
    return Walled(inner, at, lower[inner.source[at]], upper[inner.source[at]]) if len(at) else None


def _supports(density: Density, output: Output) -> Iterator[list[np.ndarray]]:
    """For each density of this parameter's elements: their places in q, and the two ends of its support."""
    graph = density.model.graph
    for factor in graph.factors:
        variate, is_weighed = factor.variate, density.weights[factor.term.index] > 0
        if not (variate and factor.family in FAMILIES and is_weighed and (factor.weight.number or 0) > 0):
            continue
        indices = variate.args[1:] if variate.op == "element" else ()
        if variate.variable is output.declaration and len(indices) == len(output.shape):
            with contextlib.suppress(Inexpressible):
                if (grid := graph.grid(factor, density.values)) is not None:
                    at = [graph.evaluate(index, density.values, grid).astype(int) - 1 for index in indices]
                    places = output.places[tuple(at)]
                    yield list(np.broadcast_arrays(places, *_ends(density, factor, grid)))


def _ends(density: Density, factor: Factor, grid: Grid) -> list[np.ndarray]:
    """An end that depends on a parameter counts as infinite."""
    family, graph = FAMILIES[factor.family or ""], density.model.graph
    arguments = {parameter.name: node for parameter, node in zip(family.parameters, factor.arguments, strict=True)}
    ends = []
    for end, cut, sign in zip(family.support, factor.truncation or (None, None), (-1, 1), strict=True):
        outermost = np.array(np.inf if isinstance(end, str) else sign * end)
        for node in (cut, arguments[end] if isinstance(end, str) else None):
            with contextlib.suppress(Inexpressible):
                if node is not None:
                    outermost = np.minimum(outermost, sign * graph.evaluate(node, density.values, grid))
        ends.append(sign * outermost)
    return ends
