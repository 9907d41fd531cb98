"""Stan's special scalar functions: probability, combinatorics, Bessel and Lambert."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import (
    INF,
    INT,
    Integer,
    Primitive,
    Scalar,
    Status,
    exp,
    is_finite,
    kernel,
    log,
    minimum,
    negate,
    quotient,
    real,
    remainder,
    select,
    stop_gradient,
    total,
)
from jigo.library import effects
from jigo.library.arguments import require
from jigo.library.distributions.domains import (
    COUNT,
    FINITE,
    NONNEGATIVE,
    NUMBER,
    POSITIVE,
    POSITIVE_FINITE,
    PROBABILITY,
    Domain,
)
from jigo.library.distributions.real_line import student_t, student_t_tails
from jigo.library.functions.scalar_elementwise import BINARY, UNARY, elementwise
from jigo.library.special import bessel
from jigo.library.special.gamma import digamma, lbeta, lchoose, lgamma, log_beta_density, log_rising, trigamma
from jigo.library.special.incomplete import beta_tails, gamma_tails
from jigo.library.special.integrals import owens_t
from jigo.library.special.lambert import lambert_w0, lambert_wm1
from jigo.library.special.logistic import Tails, inv_logit, log1m
from jigo.library.special.normal import Phi, inv_log_Phi, inv_Phi
from jigo.library.special.primitives import no_partials
from jigo.library.special.standard import tgamma
from jigo.library.tensor import VECTOR
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_OF_ORDER = "integers, numeric -> elementwise"
_POSITIVE = POSITIVE._replace(nan=True)
_NONNEGATIVE = NONNEGATIVE._replace(nan=True)
_LAMBERT_LEAST = -math.exp(-1)

_inv_erfc = Primitive("inv_erfc", lambda y, x: [-0.5 * math.sqrt(math.pi) * exp(y * y)], symbol="special.erfcinv")
_beta_quantile = Primitive("beta_quantile", no_partials, symbol="special.betaincinv")
_student_quantile = Primitive("student_quantile", no_partials, symbol="special.stdtrit")


def _refined(start: Scalar, p: Scalar, tails: Tails, log_density: Scalar) -> Scalar:
    """One Newton step from a quantile that has no derivative, which gives it those of the implicit function."""
    miss = select(p < 0.5, tails.lower - log(p), log1m(p) - tails.upper)
    run = stop_gradient(exp(select(p < 0.5, tails.lower, tails.upper) - log_density))
    return start - select(is_finite(miss * run), miss * run, 0.0)


def _inv_inc_beta(a: Scalar, b: Scalar, p: Scalar) -> Scalar:
    x = _beta_quantile(*map(stop_gradient, (a, b, p)))
    return _refined(x, p, beta_tails(a, b, x, 1 - x), log_beta_density(a, b, x, 1 - x, a + b))


def _student_t_qf(p: Scalar, nu: Scalar, mu: Scalar, sigma: Scalar) -> Scalar:
    t = select(p == 0, -INF, select(p == 1, INF, _student_quantile(stop_gradient(nu), stop_gradient(p))))
    standard = (t, nu, real(0.0), real(1.0))
    return mu + sigma * _refined(t, p, student_t_tails(*standard), student_t(*standard))


def _lchoose(n: Scalar, k: Scalar) -> Scalar:
    outside = (k < -1) | (k > n + 1) | (n < -1)
    require(negate(outside), say.BAD_CHOICE, n=n, k=k, status=Status.REJECTED)
    return lchoose(n, k)


def _within_integers(size: Scalar) -> None:
    require(abs(size) < 2.0**63, say.INTEGER_OVERFLOW, size=size, status=Status.REJECTED)


@kernel
def _choose(n: Integer, k: Integer) -> Scalar:
    _within_integers(select(k > n, 0.0, exp(lchoose(n, k))))
    fewer = minimum(k, n - k)
    result: Integer = 1
    for i in range(1, fewer + 1):
        factor = n - fewer + i  # result * factor / i is whole, but the product alone may overflow
        result = quotient(result, i) * factor + quotient(remainder(result, i) * factor, i)
    return select(k > n, 0, result)


@kernel
def _product(x: Scalar, n: Integer, step: int, result: Scalar) -> Scalar:
    for i in range(n):
        result = result * (x + step * i)
    return result


def _factorial(name: str, step: int) -> None:
    def whole(x: Scalar, n: Integer) -> Scalar:
        _within_integers(_product(x, n, step, 1.0))
        return _product(x, n, step, 1)

    elementwise(name, "integers, integers -> elementwise int", whole, None, COUNT, type=INT)
    elementwise(name, "numeric, integers -> elementwise", lambda x, n: _product(x, n, step, 1.0), NUMBER, COUNT)


def _log_rising(x: Scalar, n: Scalar) -> Scalar:
    """For any x and n, where `log_rising` needs both ends positive."""
    return select((x > 0) & (x + n > 0), log_rising(x, n), lgamma(x + n) - lgamma(x))


def _lmgamma(k: Scalar, x: Scalar) -> Scalar:
    return total(k, lambda j: lgamma(x - 0.5 * j)) + k * (k - 1) * (0.25 * math.log(math.pi))


def _gamma_share(side: int) -> Callable[[Scalar, Scalar], Scalar]:
    return lambda a, x: exp(gamma_tails(a, x)[side])


elementwise("Phi", UNARY, Phi, NUMBER, effect=effects.MONOTONE)
elementwise("Phi_approx", UNARY, lambda x: inv_logit(x * (0.07056 * x * x + 1.5976)), effect=effects.MONOTONE)
elementwise("inv_Phi", UNARY, inv_Phi, PROBABILITY, effect=effects.MONOTONE)
elementwise("std_normal_qf", UNARY, inv_Phi, PROBABILITY, effect=effects.MONOTONE)
elementwise(
    "std_normal_log_qf", UNARY, inv_log_Phi, Domain(domain_wording.AT_MOST(high=0), high=0), effect=effects.MONOTONE
)
elementwise(
    "inv_erfc", UNARY, _inv_erfc, Domain(domain_wording.BETWEEN(low=0, high=2), 0, 2, nan=True), effect=effects.MONOTONE
)
elementwise("owens_t", BINARY, owens_t)
for _signature in ("real, real, real, real -> real", "reals, reals, reals, reals -> vector"):
    _domains = (PROBABILITY, POSITIVE_FINITE, FINITE, POSITIVE_FINITE)
    elementwise("student_t_qf", _signature, _student_t_qf, *_domains, kind=VECTOR)

elementwise("tgamma", UNARY, tgamma)
elementwise("lgamma", UNARY, lgamma)
elementwise("digamma", UNARY, digamma)
elementwise("trigamma", UNARY, trigamma)
elementwise("lmgamma", _OF_ORDER, _lmgamma)
elementwise("gamma_p", BINARY, _gamma_share(0), _POSITIVE, _NONNEGATIVE)
elementwise("gamma_q", BINARY, _gamma_share(1), _POSITIVE, _NONNEGATIVE)
elementwise("beta", BINARY, lambda a, b: exp(lgamma(a) - _log_rising(b, a)))
elementwise("lbeta", BINARY, lbeta, _NONNEGATIVE, _NONNEGATIVE)
elementwise(
    "inc_beta",
    "real, real, real -> real",
    lambda a, b, x: exp(beta_tails(a, b, x, 1 - x).lower),
    *(POSITIVE_FINITE, POSITIVE_FINITE, PROBABILITY),
)
elementwise("inv_inc_beta", "real, real, real -> real", _inv_inc_beta, POSITIVE_FINITE, POSITIVE_FINITE, PROBABILITY)

elementwise("choose", "integers, integers -> elementwise int", _choose, COUNT, COUNT, type=INT)
elementwise("lchoose", BINARY, _lchoose)
_factorial("falling_factorial", -1)
_factorial("rising_factorial", 1)
elementwise("log_falling_factorial", BINARY, lambda x, n: _log_rising(x - n + 1, n), _POSITIVE)
elementwise("log_rising_factorial", BINARY, _log_rising, _POSITIVE)

elementwise("bessel_first_kind", _OF_ORDER, bessel.bessel_j, None, NUMBER)
elementwise("bessel_second_kind", _OF_ORDER, bessel.bessel_y, None, _POSITIVE)
elementwise("modified_bessel_first_kind", _OF_ORDER, bessel.bessel_i, None, NUMBER)
elementwise("modified_bessel_second_kind", _OF_ORDER, bessel.bessel_k, None, _POSITIVE)
elementwise(
    "log_modified_bessel_first_kind",
    BINARY,
    lambda v, z: select(z == INF, INF, bessel.log_scaled_bessel_i(select(v == -1, 1.0, v), z) + z),
    *(Domain(domain_wording.FINITE_AT_LEAST(low=-1), -1, ends="[)"), NONNEGATIVE),
)
elementwise("lambert_w0", UNARY, lambert_w0, Domain(domain_wording.AT_LEAST(low="-1/e"), _LAMBERT_LEAST, nan=True))
elementwise(
    "lambert_wm1", UNARY, lambert_wm1, Domain(domain_wording.BETWEEN(low="-1/e", high=0), _LAMBERT_LEAST, 0, nan=True)
)
