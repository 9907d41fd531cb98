"""The two real branches of Lambert's W, the inverse of w exp w."""

from __future__ import annotations

import math

from jigo.compiler.dsl import INF, Scalar, exp, kernel, log, log1p, maximum, polynomial, primitive, select, sqrt

# 1/e in two parts, so that the distance from the branch point is exact.
_BRANCH_HIGH, _BRANCH_LOW = 0.36787944117144233, -1.2428753672788363e-17
_BRANCH_SERIES = (-1.0, 1.0, -1 / 3, 11 / 72, -43 / 540, 769 / 17280, -221 / 8505)


@kernel
def _solve(x: Scalar, side: float, far: Scalar) -> Scalar:
    """Newton's method on w + log(w / x) = 0, from the series about the branch point or from `far`."""
    p = side * sqrt(maximum(2 * math.e * ((x + _BRANCH_HIGH) + _BRANCH_LOW), 0.0))
    near = polynomial(p, _BRANCH_SERIES)
    w = select(x < -0.2, near, far)
    for _ in range(5):
        w = w - w * (w - (log(x / w) if side > 0 else log(-x) - log(-w))) / (1 + w)
    return select(abs(p) < 0.01, near, w)


def _slope(w: Scalar, x: Scalar) -> list[Scalar]:
    return [exp(-w) / (1 + w)]


@primitive(_slope)
def lambert_w0(x: Scalar) -> Scalar:
    rough = log1p(x)
    return select((x == 0) | (x == INF), x, _solve(x, 1.0, rough * (1 - log1p(rough) / (2 + rough))))


@primitive(_slope)
def lambert_wm1(x: Scalar) -> Scalar:
    rough = log(-x)
    return select(x == 0, -INF, _solve(x, -1.0, rough - log(-rough) * (1 - 1 / rough)))
