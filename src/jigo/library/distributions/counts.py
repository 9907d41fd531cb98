"""Discrete distributions with no upper bound."""

from __future__ import annotations

from jigo.compiler.dsl import INF, Scalar, Status, ceil, exp, kernel, log, log1p, maximum, real, scale, stop_gradient
from jigo.library.arguments import require
from jigo.library.distributions.domains import (
    BELOW_INFINITY,
    COUNT,
    FINITE,
    NONNEGATIVE_FINITE,
    POSITIVE_COUNT,
    POSITIVE_FINITE,
)
from jigo.library.distributions.family import BETA_SHAPES, HALF_LINE, RATE, SHAPE, Argument, Family
from jigo.library.distributions.trials import SLOW_TOLERANCE
from jigo.library.special.dual import Dual, differentiated, log_series
from jigo.library.special.gamma import inline_log_rising, lbeta, lgamma, log_rising
from jigo.library.special.incomplete import beta_tails, gamma_tails
from jigo.library.special.logistic import Tails, complete, log1m_exp, log_logit_trials, log_sum_exp, multiply_log
from jigo.library.special.random import draw_gamma, draw_log_gamma, draw_poisson
from jigo.messages import distributions as say

# Reals hold every whole number up to 2^53, a little above this.
_LARGEST_MEAN = 9e15


def _draw_count(mean: Scalar) -> Scalar:
    require(mean < _LARGEST_MEAN, say.COUNT_TOO_LARGE, mean=mean, limit=_LARGEST_MEAN, status=Status.REJECTED)
    return draw_poisson(mean)


def _log_arrangements(n: Scalar, shape: Scalar) -> Scalar:
    """log C(n + shape - 1, n)."""
    return inline_log_rising(shape, n) - lgamma(real(n) + 1)


def _neg_binomial(n: Scalar, alpha: Scalar, beta: Scalar) -> Scalar:
    return _log_arrangements(n, alpha) - alpha * log1p(1 / beta) - n * log1p(beta)


def _neg_binomial_2_log(n: Scalar, eta: Scalar, phi: Scalar) -> Scalar:
    return log_logit_trials(real(n), phi, eta - log(phi)) + _log_arrangements(n, phi)


def _neg_binomial_tails(n: Scalar, shape: Scalar, stop: Scalar, go: Scalar) -> Tails:
    """`stop` and `go` are the odds that a trial brings the count nearer to its end, and that it adds to it."""
    return beta_tails(shape, real(n) + 1, stop / (stop + go), go / (stop + go))


def _draw_neg_binomial_2(mu: Scalar, phi: Scalar) -> Scalar:
    return _draw_count(draw_gamma(phi) / phi * mu)


def _beta_neg_binomial(n: Scalar, r: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return _log_arrangements(n, r) + log_rising(a, r) + log_rising(b, n) - log_rising(a + b, r + n)


def _masses(first: Dual, count: Dual, r: Dual, a: Dual, b: Dual) -> Dual:
    """The log of the sum of `count` beta negative binomial probabilities from `first` on, over the first of them."""

    def ratio(step: Dual) -> Dual:
        k = first + step
        return (r + k) / (k + 1) * ((b + k) / (r + a + b + k))

    return log_series(count.value, ratio, SLOW_TOLERANCE)


def _remainder(first: Dual, r: Dual, a: Dual, b: Dual) -> Dual:
    """The same sum to infinity, a 3F2 at 1, after Thomae's transformation; `first` must be past r, b and r b / a."""
    series = log_series(INF, lambda k: (k + 1 - r) / (first + k + 1) * ((k + 1 - b) / (a + k + 1)))
    return series + ((r + a + b + first - 1) / a).apply(log)


_log_masses = differentiated(_masses, lambda *args: {0: 0.0, 1: 0.0})
_log_remainder = differentiated(_remainder, lambda *args: {0: 0.0})


@kernel
def _beta_neg_binomial_tails(n: Scalar, r: Scalar, a: Scalar, b: Scalar) -> Tails:
    first = real(n) + 1
    tail = _beta_neg_binomial(0, r, a, b) + _log_masses(0.0, first, r, a, b)
    is_lower = tail < -0.01
    if not is_lower:
        far = stop_gradient(ceil(maximum(maximum(maximum(maximum(first + 1, 40.0), r), b), r * b / (a + 1))))
        tail = _beta_neg_binomial(first, r, a, b) + _log_masses(first, far - first, r, a, b)
        at_far = _beta_neg_binomial(far, r, a, b)
        if at_far > tail - 80:
            tail = log_sum_exp(tail, at_far + _log_remainder(far, r, a, b))
    return complete(is_lower, tail)


def _draw_beta_neg_binomial(r: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return _draw_count(exp(draw_log_gamma(r) + draw_log_gamma(b) - draw_log_gamma(a)))


def _yule_simon_tails(n: Scalar, alpha: Scalar) -> Tails:
    upper = log(n) + lbeta(n, alpha + 1)
    return Tails(log1m_exp(upper), upper)


_COUNT = Argument("n", COUNT)
_PRECISION = Argument("phi", POSITIVE_FINITE, say.PRECISION)

FAMILIES = (
    Family(
        "poisson",
        _COUNT,
        (Argument("lambda", NONNEGATIVE_FINITE, say.RATE),),
        HALF_LINE,
        lambda n, rate: multiply_log(n, rate) - rate - lgamma(real(n) + 1),
        lambda n, rate: gamma_tails(real(n) + 1, rate).swapped(),
        _draw_count,
    ),
    Family(
        "poisson_log",
        _COUNT,
        (Argument("alpha", BELOW_INFINITY, say.LOG_RATE),),
        HALF_LINE,
        lambda n, alpha: scale(n, alpha) - exp(alpha) - lgamma(real(n) + 1),
        draw=lambda alpha: _draw_count(exp(alpha)),
    ),
    Family(
        "neg_binomial",
        _COUNT,
        (SHAPE, RATE),
        HALF_LINE,
        _neg_binomial,
        lambda n, alpha, beta: _neg_binomial_tails(n, alpha, beta, 1.0),
        lambda alpha, beta: _draw_count(draw_gamma(alpha) / beta),
    ),
    Family(
        "neg_binomial_2",
        _COUNT,
        (Argument("mu", POSITIVE_FINITE, say.MEAN), _PRECISION),
        HALF_LINE,
        lambda n, mu, phi: _neg_binomial_2_log(n, log(mu), phi),
        lambda n, mu, phi: _neg_binomial_tails(n, phi, phi, mu),
        _draw_neg_binomial_2,
    ),
    Family(
        "neg_binomial_2_log",
        _COUNT,
        (Argument("eta", FINITE, say.LOG_MEAN), _PRECISION),
        HALF_LINE,
        _neg_binomial_2_log,
        draw=lambda eta, phi: _draw_neg_binomial_2(exp(eta), phi),
    ),
    Family(
        "beta_neg_binomial",
        _COUNT,
        (Argument("r", POSITIVE_FINITE, say.NUMBER_OF_SUCCESSES), *BETA_SHAPES),
        HALF_LINE,
        _beta_neg_binomial,
        _beta_neg_binomial_tails,
        _draw_beta_neg_binomial,
    ),
    Family(
        "yule_simon",
        Argument("n", POSITIVE_COUNT),
        (SHAPE,),
        (1, INF),
        lambda n, alpha: log(alpha) + lbeta(n, alpha + 1),
        _yule_simon_tails,
        lambda alpha: 1 + _draw_beta_neg_binomial(real(1.0), alpha, real(1.0)),
    ),
)
