"""The log-gamma function, its derivatives, and differences of it that do not cancel.

Each moves a small argument up by `_SHIFT` through Γ(x + 1) = x Γ(x), and then uses Stirling's series.
"""

from __future__ import annotations

import math

from jigo.compiler.dsl import (
    INF,
    NAN,
    Scalar,
    floor,
    log,
    log1p,
    maximum,
    minimum,
    polynomial,
    real,
    scale,
    select,
)
from jigo.library.special.logistic import log_below_tangent
from jigo.library.special.primitives import vector_primitive

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_SHIFT = 8.0
# B(2), B(4), ...; from 8 upwards, the first omitted term of each series is about 1e-16.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
_NUMBERED = [(2 * k + 2, number) for k, number in enumerate(_BERNOULLI)]
_STIRLING = [number / (n * (n - 1)) for n, number in _NUMBERED]
_STIRLING_SLOPE = [-number / n for n, number in _NUMBERED]
_SINE = [(-1) ** k * math.pi ** (2 * k) / math.factorial(2 * k + 1) for k in range(11)]
_COSINE = [(-1) ** k * math.pi ** (2 * k) / math.factorial(2 * k) for k in range(12)]


def _stirling_slope(z: Scalar) -> Scalar:
    inverse = 1 / z
    square = inverse * inverse
    return square * polynomial(square, _STIRLING_SLOPE)


@vector_primitive(lambda result, z: [_stirling_slope(z)])
def _stirling(z: Scalar) -> Scalar:
    """lgamma z - ((z - 1/2) log z - z + log √(2π)), for z >= _SHIFT."""
    inverse = 1 / z
    return inverse * polynomial(inverse * inverse, _STIRLING)


def _shift(x: Scalar) -> Scalar:
    return select(x < _SHIFT, _SHIFT, 0.0)


def _log_steps_slope(x: Scalar) -> Scalar:
    u = x * (x + 7)
    slope = (2 * x + 7) * (((4 * u + 84) * u + 504) * u + 720)
    return select(x < _SHIFT, slope / (u * (u + 6) * (u + 10) * (u + 12)), 0.0)


@vector_primitive(lambda result, x: [_log_steps_slope(x)])
def _log_steps(x: Scalar) -> Scalar:
    """lgamma(x + shift) - lgamma x: the log of x (x + 1) ... (x + 7), multiplied in pairs from the two ends."""
    u = x * (x + 7)
    return log(select(x < _SHIFT, u * (u + 6) * (u + 10) * (u + 12), 1.0))


def _sine_and_cosine(x: Scalar) -> tuple[Scalar, Scalar]:
    """sin(πx) / π and cos(πx), up to a common sign."""
    r = x - floor(x + 0.5)
    return r * polynomial(r * r, _SINE), polynomial(r * r, _COSINE)


@vector_primitive()
def _tetragamma(x: Scalar) -> Scalar:
    positive = select(x < 0, 1 - x, x)
    r = 1 / (positive + 2 * _SHIFT)
    steps = sum(2 / (positive + k) ** 3 for k in range(2 * int(_SHIFT)))
    value = -steps - r * r * (1 + r * (1 + r * polynomial(r * r, [(n + 1) * number for n, number in _NUMBERED])))
    sine, cosine = _sine_and_cosine(x)
    return select(x < 0, value - 2 * cosine / sine**3, value)


@vector_primitive(lambda result, x: [_tetragamma(x)])
def trigamma(x: Scalar) -> Scalar:
    positive = select(x < 0, 1 - x, x)
    r = 1 / (positive + 2 * _SHIFT)
    steps = sum(1 / (positive + k) ** 2 for k in range(2 * int(_SHIFT)))
    value = steps + r * (1 + r * (0.5 + r * polynomial(r * r, _BERNOULLI)))
    return select(x < 0, select(x == floor(x), INF, 1 / _sine_and_cosine(x)[0] ** 2 - value), value)


@vector_primitive(lambda result, x: [trigamma(x)])
def digamma(x: Scalar) -> Scalar:
    positive = select(x < 0, 1 - x, x)
    z = positive + _shift(positive)
    value = log(z) - 0.5 * (1 / z) + _stirling_slope(z) - _log_steps_slope(positive)
    if x <= 0:
        sine, cosine = _sine_and_cosine(x)
        value = select(x == floor(x), NAN, value - cosine / sine)
    return value


@vector_primitive(lambda result, x: [digamma(x)], symbol="c.lgamma")
def lgamma(x: Scalar) -> Scalar:
    """log |Γ(x)|."""
    positive = select(x < 0, 1 - x, x)
    z = positive + _shift(positive)
    value = (z - 0.5) * (log(z) - 1) + (LOG_ROOT_TWO_PI - 0.5) + _stirling(z) - _log_steps(positive)
    if x < 0:
        value = select(x == floor(x), INF, -value - log(abs(_sine_and_cosine(x)[0])))
    return select((x == 1) | (x == 2), 0.0, value)


def inline_log_rising(x: Scalar, n: Scalar) -> Scalar:
    """`log_rising`, spelled out so that the half of it that depends on x alone can leave a loop over n."""
    x, n = real(x), real(n)
    end = x + n
    low, gap = x + _shift(x), n + (_shift(end) - _shift(x))
    high = end + _shift(end)
    main = (high - 0.5) * log1p(gap * (1 / low)) + gap * (log(low) - 1)
    return main + (_stirling(high) - _stirling(low)) - (_log_steps(end) - _log_steps(x))


@vector_primitive()
def _digamma_difference(x: Scalar, n: Scalar) -> Scalar:
    """digamma(x + n) - digamma x."""
    end = x + n
    low, gap = x + _shift(x), n + (_shift(end) - _shift(x))
    high = end + _shift(end)
    ratio = gap * (1 / low)
    main = log1p(ratio) + 0.5 * ratio * (1 / high)
    return main + (_stirling_slope(high) - _stirling_slope(low)) - (_log_steps_slope(end) - _log_steps_slope(x))


@vector_primitive(lambda result, x, n: [_digamma_difference(x, n), digamma(x + n)])
def log_rising(x: Scalar, n: Scalar) -> Scalar:
    """lgamma(x + n) - lgamma x for positive x and x + n, accurate however large x is."""
    return inline_log_rising(x, n)


@vector_primitive(lambda result, a, b: [-_digamma_difference(a, b), -_digamma_difference(b, a)])
def lbeta(a: Scalar, b: Scalar) -> Scalar:
    smaller, larger = minimum(a, b), maximum(b, a)
    value = lgamma(smaller) - log_rising(larger, smaller)
    return select(smaller == 0, INF, select(larger == INF, -INF, value))


@vector_primitive(lambda result, n, k: [_digamma_difference(n - k + 1, k), _digamma_difference(k + 1, n - 2 * k)])
def lchoose(n: Scalar, k: Scalar) -> Scalar:
    """The log binomial coefficient, for -1 <= k <= n + 1."""
    fewer = minimum(k, n - k)
    return select((k == 0) | (k == n), 0.0, log_rising(n - fewer + 1, fewer) - lgamma(fewer + 1))


@vector_primitive()
def _gamma_constant_slope(shape: Scalar) -> Scalar:
    z = shape + _shift(shape)
    half = 0.5 * (1 / z)
    return select(shape < _SHIFT, _log_steps_slope(shape) + half - log(z), -half) - _stirling_slope(z)


@vector_primitive(lambda result, shape: [_gamma_constant_slope(shape)])
def _gamma_constant(shape: Scalar) -> Scalar:
    """The log density of the standard gamma distribution at 1 if the shape is small, and else at the shape."""
    z = shape + _shift(shape)
    log_z = log(z)
    small = _log_steps(shape) - 0.5 - (z - 0.5) * (log_z - 1)
    return select(shape < _SHIFT, small, -0.5 * log_z) - LOG_ROOT_TWO_PI - _stirling(z)


def log_gamma_density(shape: Scalar, x: Scalar, rate: Scalar = 1.0, typical: Scalar | None = None) -> Scalar:
    """(shape - 1) log(rate x) - rate x - lgamma shape, expanded about the mean so that huge shapes do not cancel.

    Given a `typical` value of x, it is linear in two functions of x / typical, so a sum over data needs only theirs.
    """
    small = shape < _SHIFT
    factor = rate / real(select(small, 1.0, shape))
    if typical is None:
        curve, excess = log_below_tangent(x * factor), x * factor - 1
    else:
        own, common = x * (1 / typical), typical * factor
        curve = log_below_tangent(own) + log_below_tangent(common) - (own - 1) * (common - 1)
        excess = (own - 1) * common + (common - 1)
    return scale(shape - 1, curve) + select(small, shape - 2, -1.0) * excess + _gamma_constant(shape)


def log_beta_density(
    a: Scalar, b: Scalar, x: Scalar, rest: Scalar, total: Scalar, typical: Scalar | None = None
) -> Scalar:
    """The beta log density at x = 1 - rest, where total = a + b: that of two gamma variables given their sum."""
    typical_rest = None if typical is None else maximum(1 - typical, 1e-16)
    parts = log_gamma_density(a, x, total, typical) + log_gamma_density(b, rest, total, typical_rest)
    return parts + (log(total) - log_gamma_density(total, total))
