"""The coordinates of q, and the scalars that they stand for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.data.declared import element_name
from jigo.graph.usage import usage
from jigo.marginals.axis import Axis
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree


class Coordinate(NamedTuple):
    """x = axis.value(slope · u) for a coordinate u of q, or offset + slope · u between no bounds.

    `element` names x if it is an element of a parameter, as it is not where that depends on both coordinates.
    """

    name: str
    element: str | None
    lower: float = -np.inf
    upper: float = np.inf
    slope: float = 1.0
    offset: float = 0.0

    @property
    def is_free(self) -> bool:
        return bool(np.isinf(self.lower) and np.isinf(self.upper))

    def free(self, x: np.ndarray) -> np.ndarray:
        if self.is_free:
            return (x - self.offset) / self.slope
        below, above = (np.log(gap) if np.isfinite(end) else 0 for end, gap in self._gaps(x))
        return np.divide(below - above if np.isfinite(self.lower) else above, self.slope)

    @property
    def is_reversed(self) -> bool:
        """Whether x falls as u rises."""
        return bool(np.isinf(self.lower) and np.isfinite(self.upper))

    def inside(self, x: np.ndarray) -> np.ndarray:
        """As `free`, but a value that has rounded onto a bound moves just inside it."""
        u = self.free(x.clip(self.lower, self.upper))
        return np.where(np.isinf(u), u.clip(*self.limits), u)

    def _gaps(self, x: np.ndarray) -> tuple[tuple[float, np.ndarray], ...]:
        return (self.lower, x - self.lower), (self.upper, self.upper - x)

    def value(self, u: np.ndarray) -> np.ndarray:
        if self.is_free:
            return self.offset + self.slope * u
        if np.isinf(self.lower) or np.isinf(self.upper):
            return self.lower + np.exp(u) if np.isinf(self.upper) else self.upper - np.exp(u)
        return Axis(self.lower, self.upper, self.lower / 2 + self.upper / 2).value(self.slope * u)

    def log_slope(self, x: np.ndarray) -> np.ndarray:
        """log |dx/du|."""
        width = self.upper - self.lower
        logs = sum(np.log(gap) for end, gap in self._gaps(x) if np.isfinite(end))
        return logs + np.log(self.slope / width if np.isfinite(width) else self.slope)

    @property
    def limits(self) -> tuple[float, float]:
        """How far u can go before floats lose its distance from a bound, or overflow when it is squared."""
        if self.is_free:
            return -1e150, 1e150
        width = self.upper - self.lower
        near = [np.log(max(1e-11 * abs(end), 1e-130) / (width if np.isfinite(width) else 1)) for end in self[2:4]]
        if np.isfinite(width):
            return near[0] / self.slope, -near[1] / self.slope
        return min(near), 300.0


def coordinates(density: Density) -> list[Coordinate]:
    found = {}
    for output in density.parameters:
        for count, place in enumerate(np.arange(density.dim)[output.free]):
            found[place] = _coordinate(density, output, count)
    return [found[place] for place in range(density.dim)]


def _coordinate(density: Density, output: Output, count: int) -> Coordinate:
    """With at most two elements, every storage order is the same."""
    index, declared = tuple(map(int, np.unravel_index(count, output.shape))), output.declaration.declared
    element, kind = element_name(output.name, index), output.constraint
    assert declared is not None
    lower, upper = (float(np.broadcast_to(bound, output.shape)[index]) for bound in (output.lower, output.upper))
    fixed = all(node.origin != "parameters" for node in usage(declared).reads) and declared.name != "tuple"
    if fixed and (declared.offset or declared.multiplier):
        ends = density.constrain(np.arange(2.0)[:, None].repeat(density.dim, axis=1), transformed=False)[output.name]
        offset, further = (float(end[index]) for end in ends)
        return Coordinate(element, element, slope=further - offset, offset=offset)
    if (fixed and kind in tree.PLAIN_TYPES) or (kind.endswith("ordered") and index[-1] == 0):
        return Coordinate(element, element, lower, upper)
    if kind == "simplex" and output.shape == (2,):
        return Coordinate(element, element, 0.0, 1.0, np.sqrt(2))
    if kind in ("corr_matrix", "cholesky_factor_corr") and output.shape == (2, 2):
        return Coordinate(output.name, element_name(output.name, (1, 0)), -1.0, 1.0, 2.0)
    return Coordinate(element if kind in tree.PLAIN_TYPES else output.name, None)
