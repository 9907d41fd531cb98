"""C functions that are common in likelihoods, with versions that loops run on all lanes at once.

Single values, and the lanes that the quick formulas do not suit, still go to the C library.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler import dsl
from jigo.compiler.dsl import Primitive, Scalar, bits, copysign, exp, expm1, floor, kernel, log, polynomial, select
from jigo.compiler.kernels.elementary import ROUNDER
from jigo.library.special.normal import scaled_tail
from jigo.library.special.primitives import Partials, no_partials

# π/2 in three parts; the first two have 33 bits, so that their products with a count below 2^20 are exact.
_QUARTER_TURN = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
_MOST_REDUCED = 1e6  # the largest argument whose count of quarter turns is below 2^20
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 9)]
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(1, 9)]
_ERF_SLOPE = 2 / math.sqrt(math.pi)
_ERF = [_ERF_SLOPE * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(13)]
# exp(y log x) is off by up to |y log x| roundings.
_MOST_EXPONENT = 32.0

_c_sin = Primitive("c_sin", no_partials, symbol="c.sin")
_c_pow = Primitive("c_pow", no_partials, symbol="c.pow")
_c_cos = Primitive("c_cos", no_partials, symbol="c.cos")


def _lanewise(name: str, body: Callable[..., Scalar], partials: Partials) -> Primitive:
    return Primitive(name, partials, body=body, symbol=f"c.{name}", vector=True, evaluate=getattr(math, name))


@kernel
def _sine(x: Scalar, quarter_turns: int, exact: Primitive) -> Scalar:
    """sin(x + quarter_turns * π/2)."""
    shifted = x * (2 / math.pi) + ROUNDER
    count, quadrant = shifted - ROUNDER, bits(shifted) + quarter_turns
    r = ((x - count * _QUARTER_TURN[0]) - count * _QUARTER_TURN[1]) - count * _QUARTER_TURN[2]
    square = r * r
    sine, cosine = r + r * square * polynomial(square, _SINE), 1 + square * polynomial(square, _COSINE)
    value = select(quadrant & 1, cosine, sine)
    value = select(quadrant & 2, -value, value)
    if abs(x) > _MOST_REDUCED:
        value = exact(x)
    return value


def _tanh(x: Scalar) -> Scalar:
    drop = expm1(-2 * abs(x))
    return copysign(drop / (2 + drop), x)


def _tanh_slope(x: Scalar) -> Scalar:
    """1 - tanh² x, which keeps its digits where tanh x rounds to 1."""
    decay = exp(-2 * abs(x))
    return 4 * decay / (1 + decay) ** 2


def _erfc(x: Scalar) -> Scalar:
    tail = 2 * scaled_tail(math.sqrt(2) * abs(x)) * exp(-x * x)
    return select(x < 0, 2 - tail, tail)


def _erf(x: Scalar) -> Scalar:
    return select(abs(x) < 0.5, x * polynomial(x * x, _ERF), copysign(1 - _erfc(abs(x)), x))


@kernel
def _power(base: Scalar, exponent: Scalar) -> Scalar:
    """Whole and half powers go to C, since programs rely on 10^2 being exactly 100."""
    log_result = exponent * log(base)
    result = exp(log_result)
    if (2 * exponent == floor(2 * exponent)) | dsl.negate(abs(log_result) < _MOST_EXPONENT):
        result = _c_pow(base, exponent)
    return result


def _power_partials(result: Scalar, base: Scalar, exponent: Scalar) -> list[Scalar]:
    """A root's slope at 0 counts as 0, not ∞: the base is then nearly always a product with a datum of 0."""
    by_base, by_exponent = dsl.power.partials(result, base, exponent)
    return [select((base == 0) & (exponent != 1), 0.0, by_base), by_exponent]


sin: Primitive = _lanewise("sin", lambda x: _sine(x, 0, _c_sin), lambda y, x: [cos(x)])
cos: Primitive = _lanewise("cos", lambda x: _sine(x, 1, _c_cos), lambda y, x: [-sin(x)])
tanh = _lanewise("tanh", _tanh, lambda y, x: [_tanh_slope(x)])
erf = _lanewise("erf", _erf, lambda y, x: [_ERF_SLOPE * exp(-x * x)])
erfc = _lanewise("erfc", _erfc, lambda y, x: [-_ERF_SLOPE * exp(-x * x)])
power = _lanewise("pow", _power, _power_partials)
