"""The values that an argument may take, and the check that names one that it may not."""

from __future__ import annotations

import math
from typing import NamedTuple

from jigo.compiler.dsl import INF, Scalar, check, negate
from jigo.library.arguments import argument, function_name


class Domain(NamedTuple):
    """An interval; `ends` says which of its ends belong to it. With `nan` its upper end does, and NaN passes too."""

    wording: str
    low: float = -INF
    high: float = INF
    ends: str = "[]"
    integer: bool = False
    nan: bool = False

    def holds(self, x: Scalar) -> Scalar:
        if self.integer:
            return (self.low == -INF or x >= int(self.low)) & (self.high == INF or x <= int(self.high))
        if self.nan:
            too_low = self.low > -INF and (x < self.low if self.ends[0] == "[" else x <= self.low)
            return negate(too_low | (self.high < INF and x > self.high))
        if self.low == -self.high and self.ends in ("[]", "()"):
            return abs(x) <= self.high if self.ends == "[]" else abs(x) < self.high
        above = (self.low == -INF or x >= self.low) if self.ends[0] == "[" else x > self.low
        below = (self.high == INF or x <= self.high) if self.ends[1] == "]" else x < self.high
        return above & below


NUMBER = Domain("a number")
FINITE = Domain("finite", ends="()")
BELOW_INFINITY = Domain("a number below infinity", ends="[)")
POSITIVE = Domain("positive", 0, ends="(]")
POSITIVE_FINITE = Domain("positive and finite", 0, ends="()")
NONNEGATIVE = Domain("0 or more", 0)
NONNEGATIVE_FINITE = Domain("finite and 0 or more", 0, ends="[)")
PROBABILITY = Domain("from 0 to 1", 0, 1)
INNER_PROBABILITY = Domain("strictly between 0 and 1", 0, 1, "()")
ANGLE = Domain("from -pi to pi", -math.pi, math.pi)
INTEGER = Domain("an integer", integer=True)
COUNT = Domain("0 or more", 0, integer=True)
POSITIVE_COUNT = Domain("1 or more", 1, integer=True)
BINARY = Domain("0 or 1", 0, 1, integer=True)


def require(domain: Domain, value: Scalar, position: int, *index: Scalar, role: str = "it") -> None:
    """Reject unless the argument at `position`, or its element at `index`, is in the domain."""
    name = argument(position, *index)
    check(domain.holds(value), f"{function_name()}: ", *name, " is ", value, f", but {role} must be {domain.wording}.")
