"""Transforms of one number at a time: bounds, and an offset with a multiplier."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from jigo.compiler.dsl import INF, Part, Scalar, Status, check, exp, is_finite, known, log, log1p, real, select
from jigo.messages import library as say

# Receives each piece of a log Jacobian.
Add: TypeAlias = Callable[[Scalar], object]
# The parts of a message that name a value.
Name: TypeAlias = list[Part]


class Bounds:
    """Limits that may be infinite, which means absent. Constant ones fold away the cases that do not apply."""

    def __init__(self, lower: Scalar = -INF, upper: Scalar = INF) -> None:
        self.lower, self.upper = lower, upper
        self.has_lower, self.has_upper = lower != -INF, upper != INF
        self.has_both = self.has_lower & self.has_upper

    def validate(self, name: Name) -> None:
        if known(self.has_both) is not False:
            check(self.lower < self.upper, say.BOUNDS_CROSS, name=name, lower=self.lower, upper=self.upper)

    def constrain(self, y: Scalar, add: Add) -> Scalar:
        lower, upper = real(self.lower), real(self.upper)
        if known(self.has_both) is False:
            add(select(self.has_lower | self.has_upper, y, 0.0))
            return self._one_sided(y, exp(y))
        # Measuring from the nearer bound keeps the distance to it accurate, and the exponential from overflowing.
        exponent = select(self.has_both & (y > 0), -y, y)
        odds, width = exp(exponent), upper - lower
        distance = width * (odds / (1 + odds))
        log_slope = log(width) + exponent - 2 * log1p(odds)
        add(select(self.has_both, log_slope, select(self.has_lower | self.has_upper, y, 0.0)))
        return select(self.has_both, select(y > 0, upper - distance, lower + distance), self._one_sided(y, odds))

    def _one_sided(self, y: Scalar, distance: Scalar) -> Scalar:
        return select(self.has_lower, self.lower + distance, select(self.has_upper, self.upper - distance, y))

    def unconstrain(self, x: Scalar) -> Scalar:
        above, below = log(x - self.lower), log(self.upper - x)
        return select(self.has_both, above - below, select(self.has_lower, above, select(self.has_upper, below, x)))

    def check(self, x: Scalar, name: Name, status: Status) -> None:
        if known(self.has_lower) is not False:
            check(x >= self.lower, say.BELOW_BOUND, name=name, value=x, bound=self.lower, status=status)
        if known(self.has_upper) is not False:
            check(x <= self.upper, say.ABOVE_BOUND, name=name, value=x, bound=self.upper, status=status)


class Affine:
    """x = offset + multiplier * y."""

    def __init__(self, offset: Scalar = 0.0, multiplier: Scalar = 1.0) -> None:
        self.offset, self.multiplier = real(offset), real(multiplier)

    def validate(self, name: Name) -> None:
        check(is_finite(self.offset), say.BAD_OFFSET, name=name, value=self.offset)
        valid = (self.multiplier > 0) & (self.multiplier < INF)
        check(valid, say.BAD_MULTIPLIER, name=name, value=self.multiplier)

    def constrain(self, y: Scalar, add: Add) -> Scalar:
        add(log(self.multiplier))
        return self.offset + self.multiplier * y

    def unconstrain(self, x: Scalar) -> Scalar:
        return (x - self.offset) / self.multiplier

    def check(self, x: Scalar, name: Name, status: Status) -> None:
        """Every value is valid."""
