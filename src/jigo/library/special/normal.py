"""The standard normal distribution function, accurate with its derivative to the end of both tails."""

from __future__ import annotations

import math

from jigo.compiler.dsl import Primitive, Scalar, exp, log, polynomial, real, select, stop_gradient
from jigo.library.special.gamma import LOG_ROOT_TWO_PI
from jigo.library.special.primitives import vector_primitive

_PEAK = 1 / math.sqrt(2 * math.pi)
# (x + 5) Φ(-x) exp(x²/2) in powers of (x - 5) / (x + 5): the Chebyshev interpolant for x >= 0, within 2e-17.
_SCALED_TAIL = (
    0.769193049750063, -0.6653825028900568, 0.49530561596998063, -0.31353315667128584, 0.16502036617018967,
    -0.06911863870695671, 0.02079506680331947, -0.002993376760347635, -0.0007978694284287862, 0.0005448989774454366,
    -5.9375585163440916e-05, -4.976236467507681e-05, 1.6680843519640492e-05, 3.979457180792049e-06,
    -2.768861633372941e-06, -3.337060350835977e-07, 4.334561019475754e-07, 3.87533092243584e-08,
    -6.740161179772032e-08, -7.068045653980906e-09, 9.268659037027118e-09, 1.322102962781694e-09,
    -7.842796363635921e-10, -1.4191921893580604e-10,
)  # fmt: skip


def _scaled_tail_slope(tail: Scalar, x: Scalar) -> Scalar:
    """x * tail - φ(0), which cancels far out; there the asymptotic series takes over."""
    r = 1 / (x * x)
    return select(x > 100, -_PEAK * r * polynomial(r, [1.0, -3.0, 15.0, -105.0]), x * tail - _PEAK)


@vector_primitive(lambda tail, x: [_scaled_tail_slope(tail, x)])
def scaled_tail(x: Scalar) -> Scalar:
    """Φ(-x) exp(x²/2), for x >= 0."""
    r = 1 / (x + 5)
    return select(x == 0, 0.5, r * polynomial(1 - 10 * r, _SCALED_TAIL))


def normal_density(z: Scalar) -> Scalar:
    return _PEAK * exp(-0.5 * z * z)


@vector_primitive(lambda result, z: [normal_density(z)])
def Phi(z: Scalar) -> Scalar:
    tail = scaled_tail(abs(z)) * exp(-0.5 * z * z)
    return select(z < 0, tail, 1 - tail)


def log_Phi(z: Scalar) -> Scalar:
    """log Φ(z), inlined so that the value and the derivative share one exp and one log."""
    z = real(z)
    left = z < 0
    scaled, exponent = scaled_tail(select(left, -z, z)), -0.5 * z * z
    tail = scaled * exp(exponent)
    rest = 1 - tail
    rounded_away = stop_gradient((1 - rest) - tail)
    return log(select(left, scaled, rest)) + select(left, exponent, rounded_away)


def log_scaled_Phi(z: Scalar) -> Scalar:
    """log Φ(z) + z²/2."""
    return select(z < 0, log(scaled_tail(-z)), log_Phi(z) + 0.5 * z * z)


def log_scaled_Phi_slope(z: Scalar) -> Scalar:
    tail = scaled_tail(-z)
    return select(z < 0, -_scaled_tail_slope(tail, -z) / tail, z + normal_density(z) / Phi(z))


inv_Phi = Primitive("inv_Phi", lambda z, p: [1 / normal_density(z)], symbol="special.ndtri")
inv_log_Phi = Primitive(
    "inv_log_Phi", lambda z, log_p: [exp(log_scaled_Phi(z) + LOG_ROOT_TWO_PI)], symbol="special.ndtri_exp"
)
