"""The values that an argument may take, and the check that names one that it may not."""

from __future__ import annotations

import math
from typing import NamedTuple

from jigo.compiler.dsl import INF, Integer, Scalar, Status, negate
from jigo.library import arguments
from jigo.messages import distributions as say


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


NUMBER = Domain(say.A_NUMBER)
FINITE = Domain(say.FINITE, ends="()")
BELOW_INFINITY = Domain(say.BELOW_INFINITY, ends="[)")
POSITIVE = Domain(say.POSITIVE, 0, ends="(]")
POSITIVE_FINITE = Domain(say.POSITIVE_FINITE, 0, ends="()")
NONNEGATIVE = Domain(say.NONNEGATIVE, 0)
NONNEGATIVE_FINITE = Domain(say.NONNEGATIVE_FINITE, 0, ends="[)")
PROBABILITY = Domain(say.BETWEEN(low=0, high=1), 0, 1)
INNER_PROBABILITY = Domain(say.STRICTLY_BETWEEN(low=0, high=1), 0, 1, "()")
ANGLE = Domain(say.BETWEEN(low="-pi", high="pi"), -math.pi, math.pi)
INTEGER = Domain(say.AN_INTEGER, integer=True)
COUNT = Domain(say.NONNEGATIVE, 0, integer=True)
POSITIVE_COUNT = Domain(say.ONE_OR_MORE, 1, integer=True)
BINARY = Domain(say.BINARY, 0, 1, integer=True)


def require(domain: Domain, value: Scalar, position: int, *index: Integer, role: str = say.IT) -> None:
    """Reject unless the argument at `position`, or its element at `index`, is in the domain."""
    arguments.require(
        domain.holds(value),
        say.OUTSIDE_DOMAIN,
        name=arguments.argument(position, *index),
        value=value,
        role=role,
        domain=domain.wording,
        status=Status.REJECTED,
    )
