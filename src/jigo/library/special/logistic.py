"""Arithmetic on the log and logit scales."""

from __future__ import annotations

import math
from typing import NamedTuple

from jigo.compiler.dsl import (
    INF,
    Scalar,
    exp,
    expm1,
    is_finite,
    log,
    log1p,
    polynomial,
    real,
    scale,
    select,
)
from jigo.library.special.primitives import vector_primitive

LOG_TWO = math.log(2)
# log1p(x) / x in powers of x - 1/2: the Chebyshev interpolant on [0, 1], within 1e-17.
_LOG1P_RATIO = (
    0.8109302162163288, -0.2885270990993239, 0.13260975375420375, -0.06768864331096429, 0.036611854523044426,
    -0.020548811919120714, 0.011833792115498273, -0.006945394974985513, 0.004136178969492579, -0.0024918411947988627,
    0.0015153851053375097, -0.0009288574279277324, 0.0005730446084677868, -0.00035482048783102383,
    0.00022119170895766566, -0.0001421000228999903, 8.933303406819272e-05, -4.4828443252232565e-05,
    2.8278083585626545e-05, -3.8362374451601246e-05, 2.4437973948580947e-05,
)  # fmt: skip


@vector_primitive(lambda result, x: [1 / (1 + x)])
def log1p_unit(x: Scalar) -> Scalar:
    """log(1 + x) for 0 <= x <= 1, with no division."""
    return x * polynomial(x - 0.5, _LOG1P_RATIO)


@vector_primitive(lambda result, x: [(1 - x) / x])
def log_below_tangent(x: Scalar) -> Scalar:
    """log x - (x - 1). It and its derivative vanish at 1, so a huge multiple of it stays accurate there."""
    return log(x) - (x - 1)


@vector_primitive(lambda result, x: [-1 / expm1(-x)])
def log1m_exp(x: Scalar) -> Scalar:
    """log(1 - exp x), for x <= 0."""
    return select(x > -LOG_TWO, log(-expm1(x)), log1p(-exp(x)))


def log1m(x: Scalar) -> Scalar:
    return log1p(-x)


def multiply_log(factor: Scalar, x: Scalar) -> Scalar:
    """factor * log x, which is 0, with a zero derivative in x, when the factor is."""
    return scale(factor, log(x))


def exp_of_minus_abs(x: Scalar) -> Scalar:
    """exp(-|x|), whose derivative at 0 is that of the side x <= 0."""
    return exp(select(x > 0, -x, x))


def log1p_exp(x: Scalar) -> Scalar:
    return select(x > 0, x, 0.0) + log1p_unit(exp_of_minus_abs(x))


def log_inv_logit(x: Scalar) -> Scalar:
    return select(x > 0, 0.0, x) - log1p_unit(exp_of_minus_abs(x))


def log1m_inv_logit(x: Scalar) -> Scalar:
    return -log1p_exp(x)


@vector_primitive(lambda p, x: [p * (1 - p)])
def inv_logit(x: Scalar) -> Scalar:
    """The slope comes from the rounded result, so that the rounding cancels in that of log(1 - p)."""
    odds = exp_of_minus_abs(x)
    smaller = odds * (1 / (1 + odds))
    return select(x > 0, 1 - smaller, smaller)


def logit(p: Scalar) -> Scalar:
    return log(real(p) / (1 - p))


def log_sum_exp(a: Scalar, b: Scalar) -> Scalar:
    first = a > b
    larger, smaller = select(first, a, b), select(first, b, a)
    gap = select(abs(real(select(a == b, a, 0.0))) == INF, -INF, smaller - larger)
    return larger + log1p_unit(exp(gap))


def log_diff_exp(a: Scalar, b: Scalar) -> Scalar:
    """log(exp a - exp b), for a >= b."""
    return a + log1m_exp(select(b == -INF, -INF, b - a))


def log_inv_logit_diff(a: Scalar, b: Scalar) -> Scalar:
    """log(inv_logit a - inv_logit b), for a >= b; either may be infinite."""
    return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a)


def log_mix(weight: Scalar, a: Scalar, b: Scalar) -> Scalar:
    """log(weight * exp a + (1 - weight) * exp b), about the larger of the terms whose weight is not 0."""
    first = ((a > b) & (weight > 0)) | (weight == 1)
    lead, other = select(first, a, b), select(first, b, a)
    rest = 1 - weight
    ratio = exp(select(is_finite(lead) | (lead != other), other - lead, 0.0))
    return lead + log(select(first, weight, rest) + scale(select(first, rest, weight), ratio))


def log_inv_cloglog(x: Scalar) -> Scalar:
    """log(1 - exp(-exp x)), which is x to rounding long before exp x underflows."""
    return select(x < -40, x, log1m_exp(-exp(x)))


def log_logit_trials(successes: Scalar, failures: Scalar, x: Scalar) -> Scalar:
    """successes * log inv_logit x + failures * log inv_logit(-x), for finite x, with one exp and one log1p."""
    return x * select(x > 0, -failures, successes) - (successes + failures) * log1p_unit(exp_of_minus_abs(x))


class Tails(NamedTuple):
    """The log probabilities of being at or below a point, and of being above it."""

    lower: Scalar
    upper: Scalar

    def swapped(self) -> Tails:
        return Tails(self.upper, self.lower)


def complete(is_lower: Scalar, tail: Scalar) -> Tails:
    """Both tails from one, which should not be close to the whole."""
    rest = log1m_exp(tail)
    return Tails(select(is_lower, tail, rest), select(is_lower, rest, tail))


def from_smaller(lower: Scalar, upper: Scalar) -> Tails:
    """Both tails from whichever of two separately computed ones is the more accurate."""
    return complete(lower < upper, select(lower < upper, lower, upper))
