"""Continuous distributions on the whole real line."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import Scalar, exp, known, log, log1p, maximum, random_uniform, real, select, sqrt
from jigo.library.distributions.domains import FINITE, NUMBER, POSITIVE, POSITIVE_FINITE, PROBABILITY
from jigo.library.distributions.family import FREEDOM, LOCATION, REAL_LINE, SCALE, Argument, Family, standardise
from jigo.library.special.gamma import LOG_ROOT_TWO_PI, log_rising
from jigo.library.special.incomplete import beta_tails
from jigo.library.special.integrals import log_wedge
from jigo.library.special.logistic import (
    LOG_TWO,
    Tails,
    complete,
    from_smaller,
    log1m,
    log1m_exp,
    log1m_inv_logit,
    log_diff_exp,
    log_inv_cloglog,
    log_inv_logit,
    log_logit_trials,
    log_sum_exp,
    logit,
)
from jigo.library.special.normal import log_Phi, log_scaled_Phi, log_scaled_Phi_slope
from jigo.library.special.random import draw_exponential, draw_log_gamma, draw_normal, draw_uniform
from jigo.library.special.standard import atan2, hypot, tan
from jigo.messages import distributions as say

_LOG_PI = math.log(math.pi)


def _symmetric(z: Scalar, log_beyond: Callable[[Scalar], Scalar]) -> Tails:
    """The tails of a symmetric distribution, from the log probability of exceeding a distance."""
    return complete(z < 0, log_beyond(select(z < 0, -z, z)))


def standard_normal(z: Scalar) -> Scalar:
    return -0.5 * z * z - LOG_ROOT_TWO_PI


def normal(y: Scalar, mu: Scalar, sigma: Scalar) -> Scalar:
    z = standardise(y, mu, sigma)
    return -0.5 * z * z - (log(sigma) + LOG_ROOT_TWO_PI)


def normal_tails(z: Scalar) -> Tails:
    return Tails(log_Phi(z), log_Phi(-z))


def _student_peak(nu: Scalar) -> Scalar:
    return log_rising(0.5 * nu, 0.5) - 0.5 * (log(nu) + _LOG_PI)


def student_t(y: Scalar, nu: Scalar, mu: Scalar, sigma: Scalar) -> Scalar:
    z = standardise(y, mu, sigma)
    return -0.5 * (nu + 1) * log1p(z * z * (1 / nu)) + (_student_peak(nu) - log(sigma))


def student_t_tails(y: Scalar, nu: Scalar, mu: Scalar, sigma: Scalar) -> Tails:
    if known(y - mu) == 0:  # a half-t prior's normaliser needs no continued fraction
        return Tails(-LOG_TWO, -LOG_TWO)

    def log_beyond(t: Scalar) -> Scalar:
        whole = nu + t * t
        both = beta_tails(0.5 * nu, 0.5, nu / whole, t * t / whole).lower
        # At the centre t² has no slope, so the tangent stands in.
        return select(t < 1e-100, -2 * exp(_student_peak(nu)) * t, both) - LOG_TWO

    return _symmetric(standardise(y, mu, sigma), log_beyond)


def _draw_student_t(nu: Scalar, mu: Scalar, sigma: Scalar) -> Scalar:
    return mu + sigma * draw_normal() * sqrt(0.5 * nu) * exp(-0.5 * draw_log_gamma(0.5 * nu))


def _cauchy(y: Scalar, mu: Scalar, sigma: Scalar) -> Scalar:
    z = standardise(y, mu, sigma)
    return -log1p(z * z) - (log(sigma) + _LOG_PI)


def logistic_tails(z: Scalar) -> Tails:
    return Tails(log_inv_logit(z), log1m_inv_logit(z))


def _gumbel(y: Scalar, mu: Scalar, beta: Scalar) -> Scalar:
    z = standardise(y, mu, beta)
    return -z - exp(-z) - log(beta)


def extreme_tails(log_hazard: Scalar) -> Tails:
    """The tails of a distribution whose cumulative hazard has this log."""
    return Tails(log_inv_cloglog(log_hazard), -exp(log_hazard))


def _skew_normal(y: Scalar, xi: Scalar, omega: Scalar, alpha: Scalar) -> Scalar:
    return normal(y, xi, omega) + log_Phi(alpha * standardise(y, xi, omega)) + LOG_TWO


def _skew_normal_tails(y: Scalar, xi: Scalar, omega: Scalar, alpha: Scalar) -> Tails:
    """Against the slant the tail is a wedge of the bivariate normal; along it, two normal tails less that wedge."""
    z = standardise(y, xi, omega)
    distance = select(z < 0, -z, z)
    wedge = log_wedge(distance, select(alpha < 0, -alpha, alpha))
    along = log_diff_exp(LOG_TWO + log_Phi(-distance), wedge)
    return complete(z < 0, select((z < 0) ^ (alpha < 0), wedge, along))


def _draw_skew_normal(xi: Scalar, omega: Scalar, alpha: Scalar) -> Scalar:
    return xi + omega * (alpha * abs(draw_normal()) + draw_normal()) / hypot(alpha, 1.0)


def _log_delayed(z: Scalar, k: Scalar) -> Scalar:
    """k²/2 - kz + log Φ(z - k), without the cancellation between its parts when k is large."""
    return select(z < k, log_scaled_Phi(z - k) - 0.5 * z * z, k * (0.5 * k - z) + log_Phi(z - k))


def _exp_mod_normal_tails(y: Scalar, mu: Scalar, sigma: Scalar, rate: Scalar) -> Tails:
    z, k = standardise(y, mu, sigma), rate * sigma
    delayed, normal_lower = _log_delayed(z, k), log_Phi(z)
    share = select(z < 0, log_scaled_Phi(z - k) - log_scaled_Phi(z), delayed - normal_lower)
    # That difference cancels over a short step, where the midpoint rule is the better.
    share = select(k < 3e-5 * maximum(-z, 1.0), -k * log_scaled_Phi_slope(z - 0.5 * k), share)
    return from_smaller(normal_lower + log1m_exp(share), log_sum_exp(log_Phi(-z), delayed))


def _pinball(z: Scalar, tau: Scalar) -> Scalar:
    return 2 * z * select(z < 0, tau - 1, tau)


def _skew_double_exponential(y: Scalar, mu: Scalar, sigma: Scalar, tau: Scalar) -> Scalar:
    return (LOG_TWO + log(tau) + log1m(tau) - log(sigma)) - _pinball(standardise(y, mu, sigma), tau)


def _skew_double_exponential_tails(y: Scalar, mu: Scalar, sigma: Scalar, tau: Scalar) -> Tails:
    z = standardise(y, mu, sigma)
    return complete(z < 0, select(z < 0, log(tau), log1m(tau)) - _pinball(z, tau))


def _draw_skew_double_exponential(mu: Scalar, sigma: Scalar, tau: Scalar) -> Scalar:
    return mu + sigma * draw_exponential() / (2 * real(select(random_uniform() < tau, tau - 1, tau)))


_ANY = Argument("y", NUMBER)
_FINITE = Argument("y", FINITE)

FAMILIES = (
    Family(
        "normal",
        _ANY,
        (LOCATION, Argument("sigma", POSITIVE, say.SCALE)),
        REAL_LINE,
        normal,
        lambda y, mu, sigma: normal_tails(standardise(y, mu, sigma)),
        lambda mu, sigma: mu + sigma * draw_normal(),
    ),
    Family("std_normal", _ANY, (), REAL_LINE, standard_normal, normal_tails, draw_normal),
    Family("student_t", _ANY, (FREEDOM, LOCATION, SCALE), REAL_LINE, student_t, student_t_tails, _draw_student_t),
    Family(
        "cauchy",
        _ANY,
        (LOCATION, SCALE),
        REAL_LINE,
        _cauchy,
        lambda y, mu, sigma: _symmetric(standardise(y, mu, sigma), lambda t: log(atan2(1.0, t)) - _LOG_PI),
        lambda mu, sigma: mu + sigma * tan(math.pi * (draw_uniform() - 0.5)),
    ),
    Family(
        "double_exponential",
        _FINITE,
        (LOCATION, SCALE),
        REAL_LINE,
        lambda y, mu, sigma: -abs(y - mu) * (1 / sigma) - (log(sigma) + LOG_TWO),
        lambda y, mu, sigma: _symmetric(standardise(y, mu, sigma), lambda t: -t - LOG_TWO),
        lambda mu, sigma: _draw_skew_double_exponential(mu, sigma, 0.5),
    ),
    Family(
        "logistic",
        _FINITE,
        (LOCATION, SCALE),
        REAL_LINE,
        lambda y, mu, sigma: log_logit_trials(1.0, 1.0, standardise(y, mu, sigma)) - log(sigma),
        lambda y, mu, sigma: logistic_tails(standardise(y, mu, sigma)),
        lambda mu, sigma: mu + sigma * logit(draw_uniform()),
    ),
    Family(
        "gumbel",
        _FINITE,
        (LOCATION, Argument("beta", POSITIVE, say.SCALE)),
        REAL_LINE,
        _gumbel,
        lambda y, mu, beta: extreme_tails(-standardise(y, mu, beta)).swapped(),
        lambda mu, beta: mu - beta * log(draw_exponential()),
    ),
    Family(
        "skew_normal",
        _ANY,
        (
            Argument("xi", FINITE, say.LOCATION),
            Argument("omega", POSITIVE, say.SCALE),
            Argument("alpha", FINITE, say.SLANT),
        ),
        REAL_LINE,
        _skew_normal,
        _skew_normal_tails,
        _draw_skew_normal,
    ),
    Family(
        "exp_mod_normal",
        _ANY,
        (LOCATION, SCALE, Argument("lambda", POSITIVE_FINITE, say.RATE)),
        REAL_LINE,
        lambda y, mu, sigma, rate: _log_delayed(standardise(y, mu, sigma), rate * sigma) + log(rate),
        _exp_mod_normal_tails,
        lambda mu, sigma, rate: mu + sigma * draw_normal() + draw_exponential() / rate,
    ),
    Family(
        "skew_double_exponential",
        _ANY,
        (LOCATION, SCALE, Argument("tau", PROBABILITY, say.SKEWNESS)),
        REAL_LINE,
        _skew_double_exponential,
        _skew_double_exponential_tails,
        _draw_skew_double_exponential,
    ),
)
