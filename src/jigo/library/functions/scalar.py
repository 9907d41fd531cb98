"""Stan's constants and elementary scalar functions."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial

from jigo.compiler import dsl
from jigo.compiler.dsl import INF, INT, NAN, Scalar, is_nan, known, real, select, sqrt, to_int
from jigo.library import effects
from jigo.library.distributions.domains import PROBABILITY, Domain
from jigo.library.effects import Action, Effect
from jigo.library.functions.reductions import root
from jigo.library.functions.scalar_elementwise import BINARY, UNARY, elementwise
from jigo.library.special import lanewise, logistic, standard
from jigo.messages import distributions as domain_wording

_CONSTANTS = {
    "pi": math.pi,
    "e": math.e,
    "sqrt2": math.sqrt(2),
    "log2": math.log(2),
    "log10": math.log(10),
    "not_a_number": NAN,
    "positive_infinity": INF,
    "negative_infinity": -INF,
    "machine_precision": sys.float_info.epsilon,
}
# Powers that need no call, and so run on all lanes at once.
_SIMPLE_POWERS: dict[float, Callable[[Scalar], Scalar]] = {
    0: lambda x: 1.0,
    1: lambda x: x,
    2: lambda x: x**2,
    3: lambda x: x**3,
    4: lambda x: x**4,
    0.5: root,
    1.5: lambda x: x * sqrt(x),
    -0.5: lambda x: 1 / sqrt(x),
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / x**2,
}


def _power(base: Scalar, exponent: Scalar) -> Scalar:
    simple = _SIMPLE_POWERS.get(known(exponent))  # type: ignore[arg-type]
    return simple(base) if simple else lanewise.power(base, exponent)


def _ldexp(x: Scalar, n: Scalar) -> Scalar:
    """In three factors, since 2^n alone may overflow or underflow where the product does not."""
    n = dsl.minimum(dsl.maximum(n, -2200), 2200)
    third = dsl.quotient(n, 3)
    for exponent in (n - 2 * third, third, third):
        x = x * dsl.from_bits((exponent + 1023) << 52)
    return x


def _binary_log_loss(y: Scalar, p: Scalar) -> Scalar:
    return -select(y != 0, dsl.log(p), logistic.log1m(p))


_UNARY: dict[str, Callable[[Scalar], Scalar]] = {
    "abs": abs,
    "floor": dsl.floor,
    "ceil": dsl.ceil,
    "round": dsl.round_away,
    "trunc": dsl.trunc,
    "square": lambda x: x * x,
    "inv": lambda x: 1 / x,
    "inv_square": lambda x: 1 / (x * x),
    **{name: getattr(lanewise, name) for name in ("sin", "cos")},
    **{name: getattr(standard, name) for name in ("tan", "cosh")},
}
_MONOTONE: dict[str, Callable[[Scalar], Scalar]] = {
    "sqrt": root,
    "inv_sqrt": lambda x: 1 / sqrt(x),
    "exp": dsl.exp,
    "expm1": dsl.expm1,
    "log": dsl.log,
    "logit": logistic.logit,
    "inv_logit": logistic.inv_logit,
    "inv_cloglog": lambda x: -dsl.expm1(-dsl.exp(x)),
    "log1p_exp": logistic.log1p_exp,
    "log1m_exp": logistic.log1m_exp,
    "log_inv_logit": logistic.log_inv_logit,
    "log1m_inv_logit": logistic.log1m_inv_logit,
    **{name: getattr(lanewise, name) for name in ("tanh", "erf", "erfc")},
    **{name: getattr(standard, name) for name in ("asin", "acos", "atan", "sinh", "asinh")},
    **{name: getattr(standard, name) for name in ("cbrt", "exp2", "log2", "log10")},
}
_BINARY: dict[str, Callable[[Scalar, Scalar], Scalar]] = {
    "pow": _power,
    "elt_pow": _power,
    "fdim": lambda x, y: select(x <= y, 0.0, x - y),
    "fmin": lambda x, y: select((x < y) | is_nan(y), x, y),
    "fmax": lambda x, y: select((x > y) | is_nan(y), x, y),
    "fmod": standard.fmod,
    "hypot": standard.hypot,
    "atan2": standard.atan2,
    "lmultiply": lambda x, y: select(y >= 0, logistic.multiply_log(x, y), NAN),
    "log_sum_exp": logistic.log_sum_exp,
    "log_diff_exp": logistic.log_diff_exp,
    "log_inv_logit_diff": logistic.log_inv_logit_diff,
}

for _name, _value in _CONSTANTS.items():
    elementwise(_name, "-> real", partial(real, _value))
elementwise("abs", "integers -> $1", abs, type=INT)
for _name, _unary in _UNARY.items():
    elementwise(_name, UNARY, _unary)
for _name, _unary in _MONOTONE.items():
    elementwise(_name, UNARY, _unary, effect=effects.MONOTONE)
for _name, _binary in _BINARY.items():
    elementwise(_name, BINARY, _binary)

elementwise("log1p", UNARY, dsl.log1p, Domain(domain_wording.AT_LEAST(low=-1), -1, nan=True), effect=effects.MONOTONE)
elementwise(
    "log1m", UNARY, logistic.log1m, Domain(domain_wording.AT_MOST(high=1), high=1, nan=True), effect=effects.MONOTONE
)
elementwise(
    "acosh", UNARY, standard.acosh, Domain(domain_wording.AT_LEAST(low=1), 1, nan=True), effect=effects.MONOTONE
)
elementwise(
    "atanh",
    UNARY,
    standard.atanh,
    Domain(domain_wording.BETWEEN(low=-1, high=1), -1, 1, nan=True),
    effect=effects.MONOTONE,
)
elementwise(
    "fma",
    "numeric, numeric, numeric -> elementwise",
    lambda x, y, z: x * y + z,
    effect=Effect(Action.MULTIPLIES, (0, 1), added=(2,), is_elementwise=True),
)
elementwise("ldexp", "numeric, integers -> elementwise", _ldexp)
elementwise("binary_log_loss", "integers, numeric -> elementwise", _binary_log_loss)
elementwise("log_mix", "real, real, real -> real", logistic.log_mix, PROBABILITY)
elementwise("step", "real -> real", lambda x: select(x < 0, 0.0, 1.0))
elementwise("int_step", "int | real -> int", lambda x: to_int(x > 0), type=INT)
elementwise("is_inf", "real -> int", lambda x: to_int(abs(x) == INF), type=INT)
elementwise("is_nan", "real -> int", lambda x: to_int(is_nan(x)), type=INT)
elementwise("to_int", "integers -> $1", to_int, type=INT)
elementwise(
    "to_int",
    "data array[*] real -> elementwise int",
    to_int,
    Domain(domain_wording.WITHIN_INTEGERS, -(2.0**63), 2.0**63, "()"),
    type=INT,
)
