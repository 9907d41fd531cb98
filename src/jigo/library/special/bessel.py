"""Bessel functions. The log of I is our own; the rest are SciPy's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import cast

from jigo.compiler.dsl import INF, Primitive, Scalar, branch, log, polynomial, select
from jigo.library.special.dual import Dual, differentiated, log_series
from jigo.library.special.gamma import LOG_ROOT_TWO_PI, lgamma

# From this value of √(v² + z²), the first omitted term of Debye's expansion is below 2e-16.
_DEBYE_FROM = 60.0
_DEBYE_TERMS = 10


@cache
def _debye_polynomials() -> list[list[float]]:
    """u_k(p) / p^k in powers of p², from u_{k+1} = p² (1 - p²) u_k' / 2 + ∫ (1 - 5 p²) u_k / 8."""
    rows = [[1.0]]
    for k in range(_DEBYE_TERMS - 1):
        row = [0.0] * (k + 2)
        for j, coefficient in enumerate(rows[-1]):
            n = k + 2 * j
            row[j] += coefficient * (n / 2 + 1 / (8 * (n + 1)))
            row[j + 1] -= coefficient * (n / 2 + 5 / (8 * (n + 3)))
        rows.append(row)
    return rows


def _power_series(v: Dual, z: Dual) -> Dual:
    quarter = z * z * 0.25
    series = log_series(INF, lambda k: quarter / ((k + 1) * (v + (k + 1))))
    return v.times_log(z * 0.5) - (v + 1).apply(lgamma) + series - z


# Estrin's scheme only adds and multiplies, so it serves for Duals too.
_polynomial = cast("Callable[[Dual, Sequence[Dual | float]], Dual]", polynomial)


def _debye(v: Dual, z: Dual) -> Dual:
    order = v * Dual(select(v.value < 0, -1.0, 1.0))  # I_v - I_-v is smaller by exp(-2z)
    radius = (order * order + z * z).sqrt()
    inverse = radius.inverse()
    square = order * inverse * (order * inverse)
    correction = _polynomial(inverse, [_polynomial(square, row) for row in _debye_polynomials()])
    exponent = order * order / (radius + z) + order.times_log(z / (order + radius))
    return exponent - 0.5 * radius.apply(log) - LOG_ROOT_TWO_PI + correction.apply(log)


def _log_scaled_bessel_i(v: Dual, z: Dual) -> Dual:
    """log I_v(z) - z, for v > -1 and z >= 0."""
    return branch(v.value**2 + z.value**2 < _DEBYE_FROM**2, lambda: _power_series(v, z), lambda: _debye(v, z))


log_scaled_bessel_i = differentiated(_log_scaled_bessel_i)


def _from_scipy(name: str, below: float, above: float) -> Primitive:
    """A function of a whole order, whose slope is a combination of its two neighbours."""

    def partials(result: Scalar, order: Scalar, x: Scalar) -> list[Scalar]:
        return [0.0, below * bessel(order - 1, x) + above * bessel(order + 1, x)]

    bessel: Primitive = Primitive(name, partials, symbol=f"special.{name}")
    return bessel


bessel_j = _from_scipy("jv", 0.5, -0.5)
bessel_y = _from_scipy("yv", 0.5, -0.5)
bessel_i = _from_scipy("iv", 0.5, 0.5)
bessel_k = _from_scipy("kv", -0.5, -0.5)
