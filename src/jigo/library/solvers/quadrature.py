"""One-dimensional integrals by the double exponential rules of Takahasi and Mori (1974)."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import INF, NAN, Scalar, check, exp, is_finite, kernel, maximum, poll, select, stop_gradient
from jigo.messages import solvers as say

# At t = 5 a node is 1e-101 of the interval from its end, which still leaves room for the integrand's derivative.
_REACH = 5
_TAIL = 3  # beyond it, nodes are within 1e-13 of an end or past 1e6, where overflow is no sign of a real fault
_FIRST_LEVEL, _LEVEL_FOR_ZERO, _LAST_LEVEL = 3, 10, 15
_ROUNDING = 2.0**-53


@kernel
def _node(t: Scalar, low: Scalar, high: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The point, its signed distance to the nearer end, and dx/dt. At most one end is infinite."""
    growth = exp(t)
    sinh, cosh = 0.5 * (growth - 1 / growth), 0.5 * (growth + 1 / growth)
    bounded = is_finite(low) & is_finite(high)
    if bounded:
        share = 1 / (1 + exp(math.pi * abs(sinh)))
        distance = (high - low) * share
        weight = math.pi * cosh * (1 - share) * distance
        from_low = t < 0
    else:
        distance = exp(0.5 * math.pi * sinh)
        weight = 0.5 * math.pi * cosh * distance
        from_low = is_finite(low)
    end, inward = select(from_low, low, high), select(from_low, 1.0, -1.0)
    # Rounding must not put the point on the end, where the integrand may be infinite.
    point = end + inward * maximum(distance, 1.5 * _ROUNDING * abs(end))
    return point, select(bounded, -inward * distance, NAN), weight


@kernel
def integrate(
    name: str,
    integrand: Callable[[Scalar, Scalar], Scalar],
    low: Scalar,
    high: Scalar,
    tolerance: Scalar,
    floor: Scalar,
) -> Scalar:
    """Halve the spacing until two sums agree within `tolerance` of the integral of the absolute value, or `floor`."""
    split = low < 0 and high > 0  # as in Stan, since kinks and poles are most often at zero
    result: Scalar = 0.0
    for piece in range(select(low < high, select(split, 2, 1), 0)):
        left, right = select(piece == 1, 0.0, low), select(split & (piece == 0), 0.0, high)
        value: Scalar = 0.0
        magnitude: Scalar = 0.0
        previous: Scalar = INF
        level = _FIRST_LEVEL - 1
        while True:
            poll()
            spacing, first = 1 / (1 << level), level < _FIRST_LEVEL
            stride = select(first, 1, 2)
            for k in range(_REACH * (1 << level) * (3 - stride) + select(first, 1, 0)):
                t = (stride * k + stride - 1) * spacing - _REACH
                point, distance, weight = _node(t, left, right)
                term = weight * integrand(point, distance)
                check(is_finite(term) | (abs(t) > _TAIL), say.INTEGRAND_NOT_FINITE, function=name, point=point)
                kept = select(is_finite(term), term, 0.0)
                value += kept
                magnitude += abs(stop_gradient(kept))
            estimate = stop_gradient(value) * spacing
            error = abs(estimate - previous)
            # A sum of nothing but zeros may have missed a narrow peak.
            if error <= maximum(tolerance * magnitude * spacing, floor) and (magnitude > 0 or level >= _LEVEL_FOR_ZERO):
                break
            check(
                level < _LAST_LEVEL,
                say.INTEGRAL_UNSETTLED,
                function=name,
                low=left,
                high=right,
                estimate=estimate,
                error=error,
            )
            previous = estimate
            level += 1
        result += value / (1 << level)
    return result
