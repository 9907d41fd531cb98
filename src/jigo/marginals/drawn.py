"""A density drawn by hand: straight lines through a table of points and heights."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.arguments import numbers
from jigo.marginals.base import Marginal, Plain
from jigo.marginals.closed import check_variable, stan_number
from jigo.marginals.numeric import Numeric
from jigo.marginals.stack import Stack
from jigo.marginals.types import Ends, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import LimitError, UsageError

MOST_POINTS = 1000


class Drawn(Numeric):
    """Zero outside the points. Only the ratios of the heights matter."""

    kind = "grid"

    def __init__(self, points: ArrayLike, heights: ArrayLike) -> None:
        points, heights = numbers(points, say.POINTS), numbers(heights, say.HEIGHTS)
        if points.ndim != 1 or points.shape != heights.shape or len(points) < 2:
            raise UsageError(say.FEW_POINTS)
        if len(points) > MOST_POINTS:
            raise LimitError(say.MANY_POINTS(most=MOST_POINTS, count=len(points)))
        order = np.argsort(points)
        self.points, heights = points[order], heights[order]
        if not np.isfinite(points).all() or not (np.diff(self.points) > 0).all():
            raise UsageError(say.BAD_POINTS)
        if not (heights.min() >= 0 and 0 < heights.max() < np.inf):
            raise UsageError(say.BAD_HEIGHTS)
        self.heights = heights / np.trapezoid(heights, self.points)

    def _support(self) -> Ends:
        return self.points[0], self.points[-1]

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return np.log(np.interp(x, self.points, self.heights, left=0, right=0))

    def _hints(self) -> np.ndarray:
        return np.r_[self.points, (self.points[1:] + self.points[:-1]) / 2]

    def _select(self, index: Subscript) -> Marginal:
        return Stack([self], ())._select(index)

    def to_plain(self) -> Plain:
        return "drawn", {"points": self.points, "heights": self.heights}

    def stan(self, variable: str) -> str:
        """A Stan statement that adds this log density of `variable` to the target."""
        x, points = check_variable(variable), [stan_number(point, 15) for point in self.points]
        slopes = np.diff(self.heights) / np.diff(self.points)

        def height(first: int, last: int) -> str:
            """Halving the range keeps the nesting shallow, however many points there are."""
            if last - first == 1:
                return f"fmax(0, {self.heights[first]:.12g} + {float(slopes[first])!r} * ({x} - {points[first]}))"
            middle = (first + last) // 2
            return f"({x} <= {points[middle]} ? {height(first, middle)}\n  : {height(middle, last)})"

        return f"target += log({x} < {points[0]} || {x} > {points[-1]} ? 0\n  : {height(0, len(slopes))});"
