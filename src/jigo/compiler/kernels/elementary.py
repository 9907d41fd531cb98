"""The elementary functions. Single values use the C library; loops use branch-free versions on all lanes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jigo.compiler.ir.nodes import REAL
from jigo.compiler.kernels.routines import Primitive
from jigo.compiler.kernels.values import Integer, Scalar, bits, build, from_bits, maximum, minimum, real, select

INF, NAN = math.inf, math.nan
# log 2 in two parts; the first has 32 significant bits, so that its product with an exponent is exact.
_LOG2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
_LOG2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
# Adding 1.5 * 2^52 rounds to an integer, which then stands in the low bits.
ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = 0x4338000000000000
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


def sqrt(x: Scalar) -> Scalar:
    return build("sqrt", REAL, x)


def floor(x: Scalar) -> Scalar:
    return build("floor", REAL, x)


def ceil(x: Scalar) -> Scalar:
    return build("ceil", REAL, x)


def trunc(x: Scalar) -> Scalar:
    return build("trunc", REAL, x)


def round_away(x: Scalar) -> Scalar:
    """The nearest whole number, with halves away from zero."""
    return build("round", REAL, x)


def copysign(magnitude: Scalar, sign: Scalar) -> Scalar:
    return build("copysign", REAL, magnitude, sign)


def is_nan(x: Scalar) -> Integer:
    return x != x


def is_finite(x: Scalar) -> Integer:
    return abs(real(x)) < INF


def polynomial(x: Scalar, coefficients: Sequence[Scalar]) -> Scalar:
    """The sum of coefficients[k] * x^k, by Estrin's scheme, whose chains are short."""
    terms: list[Scalar] = list(coefficients)
    while len(terms) > 1:
        terms = [terms[k] + terms[k + 1] * x if k + 1 < len(terms) else terms[k] for k in range(0, len(terms), 2)]
        x = x * x
    return terms[0]


def _reduce(x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """exp(x) as (1 + p) * a * b, where a and b are powers of two: two of them, so that neither overflows."""
    x = minimum(maximum(x, -746.0), 710.0)
    shifted = x * math.log2(math.e) + ROUNDER
    k = shifted - ROUNDER
    r = (x - k * _LOG2_HIGH) - k * _LOG2_LOW
    # |r| <= 0.347, so the first omitted term of the series is below 5e-18.
    p = r + r * r * polynomial(r, [1 / math.factorial(n) for n in range(2, 14)])
    biased = bits(shifted) + (2046 - _ROUNDER_BITS)
    half = biased >> 1
    return p, from_bits(half << 52), from_bits((biased - half) << 52)


def _exp(x: Scalar) -> Scalar:
    p, a, b = _reduce(x)
    return (p * a + a) * b


def _expm1(x: Scalar) -> Scalar:
    p, a, b = _reduce(x)
    power = a * b
    return select(x > 40, (p * a + a) * b, p * power + (power - 1))


def _log_of_normal(x: Scalar, exponent: Scalar, correction: Scalar) -> Scalar:
    """log(x * 2^exponent) + correction. With x = 2^k * m and s = (m - 1) / (m + 1), log m = 2 atanh s."""
    biased = (bits(x) + ((1023 << 52) - _ROOT_HALF_BITS)) >> 52
    f = from_bits(bits(x) - (biased << 52) + (1023 << 52)) - 1
    k = (from_bits(biased + _ROUNDER_BITS) - (ROUNDER + 1023)) + exponent
    s = f / (2 + f)
    z = s * s  # at most 0.0295, so the first omitted term is below 1e-18
    tail = z * polynomial(z, [2 / (2 * n + 1) for n in range(1, 11)])
    return k * _LOG2_HIGH + (f - (s * (f - tail) - (k * _LOG2_LOW + correction)))


def _log_edges(x: Scalar, ordinary: Scalar) -> Scalar:
    return select(x > 0, select(x < INF, ordinary, x), select(x == 0, -INF, NAN))


def _log(x: Scalar) -> Scalar:
    tiny = x < 2.0**-1022
    return _log_edges(x, _log_of_normal(select(tiny, x * 2.0**54, x), select(tiny, -54.0, 0.0), 0.0))


def _log1p(x: Scalar) -> Scalar:
    u = 1 + x
    # What rounding took from 1 + x, over u; near 1, where it matters, 2 - u is a close enough 1 / u.
    lost = (x - (u - 1)) * select(u < 2, 2 - u, 0.0)
    return _log_edges(u, _log_of_normal(u, 0.0, lost))


def _power_partials(result: Scalar, base: Scalar, exponent: Scalar) -> tuple[Scalar, Scalar]:
    at_zero = select(exponent == 1, 1.0, select((exponent > 1) | (exponent == 0), 0.0, exponent * INF))
    return select(base == 0, at_zero, exponent * result / base), select(result == 0, 0.0, result * log(base))


exp: Primitive = Primitive("exp", lambda y, x: [y], body=_exp, symbol="c.exp", vector=True, evaluate=math.exp)
expm1: Primitive = Primitive(
    "expm1", lambda y, x: [exp(x)], body=_expm1, symbol="c.expm1", vector=True, evaluate=math.expm1
)
log: Primitive = Primitive(
    "log", lambda y, x: [1 / x], body=_log, symbol="c.log", vector=True, evaluate=math.log, undoes=exp
)
log1p: Primitive = Primitive(
    "log1p", lambda y, x: [1 / (1 + x)], body=_log1p, symbol="c.log1p", vector=True, evaluate=math.log1p
)
power = Primitive("pow", _power_partials, symbol="c.pow", evaluate=math.pow)
