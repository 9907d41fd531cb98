"""Continuous distributions with a lower bound."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import INF, Scalar, exp, expm1, log, log1p, real, scale, select, sqrt
from jigo.library.distributions.domains import (
    FINITE,
    NONNEGATIVE,
    NONNEGATIVE_FINITE,
    NUMBER,
    POSITIVE,
    POSITIVE_FINITE,
)
from jigo.library.distributions.family import (
    FREEDOM,
    HALF_LINE,
    LOCATION,
    RATE,
    SCALE,
    SHAPE,
    Argument,
    Family,
    Rule,
    standardise,
)
from jigo.library.distributions.real_line import extreme_tails, logistic_tails, normal, normal_tails
from jigo.library.special.gamma import log_gamma_density
from jigo.library.special.incomplete import gamma_tails
from jigo.library.special.logistic import LOG_TWO, Tails, log1m_exp, log_logit_trials, logit
from jigo.library.special.random import draw_exponential, draw_gamma, draw_normal, draw_uniform
from jigo.messages import distributions as say

_POSITIVE_OUTCOME = Rule(0, lambda y, *parameters: y > 0, say.POSITIVE, fatal=False)


def _from_hazard(hazard: Scalar) -> Tails:
    return Tails(log1m_exp(-hazard), -hazard)


def _gamma_kind(name: str, variate: Argument, parameters: tuple[Argument, ...], convert: Callable) -> Family:
    """A gamma distribution whose shape and rate are `convert(*parameters)`."""

    def log_density(y: Scalar, *given: Scalar, typical: Scalar | None = None) -> Scalar:
        shape, rate = convert(*given)
        return log_gamma_density(shape, y, rate, typical) + log(rate)

    def tails(y: Scalar, *given: Scalar) -> Tails:
        shape, rate = convert(*given)
        return gamma_tails(shape, rate * y)

    def draw(*given: Scalar) -> Scalar:
        shape, rate = convert(*given)
        return draw_gamma(shape) / rate

    observed = (Rule(0, lambda y, *given: (y > 0) | (convert(*given)[0] == 1), say.POSITIVE),)
    return Family(name, variate, parameters, HALF_LINE, log_density, tails, draw, observed=observed, averaged=real)


def _inverse_gamma_kind(name: str, parameters: tuple[Argument, ...], convert: Callable) -> Family:
    """The reciprocal of a gamma variable whose shape and rate are `convert(*parameters)`."""

    def log_density(y: Scalar, *given: Scalar, typical: Scalar | None = None) -> Scalar:
        shape, rate = convert(*given)
        # Two more in the shape absorb the Jacobian, 1 / y², and save its log.
        return log_gamma_density(shape + 2, 1 / y, rate, typical) + (log(shape * (shape + 1)) - log(rate))

    def tails(y: Scalar, *given: Scalar) -> Tails:
        shape, rate = convert(*given)
        return gamma_tails(shape, rate / y).swapped()

    def draw(*given: Scalar) -> Scalar:
        shape, rate = convert(*given)
        return rate / draw_gamma(shape)

    variate, rules = Argument("y", NUMBER), (_POSITIVE_OUTCOME,)
    return Family(name, variate, parameters, HALF_LINE, log_density, tails, draw, rules, averaged=lambda y: 1 / y)


def _weibull(y: Scalar, alpha: Scalar, sigma: Scalar) -> Scalar:
    log_ratio = log(y) - log(sigma)
    return scale(alpha - 1, log_ratio) - exp(alpha * log_ratio) + (log(alpha) - log(sigma))


def _frechet(y: Scalar, alpha: Scalar, sigma: Scalar) -> Scalar:
    log_ratio = log(sigma) - log(y)
    return (alpha + 1) * log_ratio - exp(alpha * log_ratio) + (log(alpha) - log(sigma))


def _rayleigh(y: Scalar, sigma: Scalar) -> Scalar:
    z = y * (1 / sigma)
    return select(y == INF, -INF, log(y)) - 0.5 * z * z - 2 * log(sigma)


def _loglogistic(y: Scalar, alpha: Scalar, beta: Scalar) -> Scalar:
    return log_logit_trials(1.0, 1.0, beta * (log(y) - log(alpha))) + log(beta) - log(y)


def _log_excess(y: Scalar, start: Scalar, width: Scalar) -> Scalar:
    """log(1 + (y - start) / width), which keeps its digits just above the start."""
    return log1p(standardise(y, start, width))


def _lomax(y: Scalar, mu: Scalar, width: Scalar, alpha: Scalar) -> Scalar:
    return (log(alpha) - log(width)) - (alpha + 1) * _log_excess(y, mu, width)


def _draw_lomax(mu: Scalar, width: Scalar, alpha: Scalar) -> Scalar:
    return mu + width * expm1(draw_exponential() / alpha)


_POSITIVE_FINITE = Argument("y", POSITIVE_FINITE)

FAMILIES = (
    Family(
        "exponential",
        Argument("y", NONNEGATIVE),
        (RATE,),
        HALF_LINE,
        lambda y, beta: log(beta) - beta * y,
        lambda y, beta: _from_hazard(beta * y),
        lambda beta: draw_exponential() / beta,
    ),
    Family(
        "lognormal",
        Argument("y", NONNEGATIVE),
        (LOCATION, SCALE),
        HALF_LINE,
        lambda y, mu, sigma: normal(log(y), mu, sigma) - log(y),
        lambda y, mu, sigma: normal_tails(standardise(log(y), mu, sigma)),
        lambda mu, sigma: exp(mu + sigma * draw_normal()),
        (_POSITIVE_OUTCOME,),
    ),
    _gamma_kind("gamma", _POSITIVE_FINITE, (SHAPE, RATE), lambda alpha, beta: (alpha, beta)),
    _gamma_kind("chi_square", Argument("y", NONNEGATIVE_FINITE), (FREEDOM,), lambda nu: (0.5 * nu, 0.5)),
    _inverse_gamma_kind("inv_gamma", (SHAPE, RATE._replace(role="scale")), lambda alpha, beta: (alpha, beta)),
    _inverse_gamma_kind("inv_chi_square", (FREEDOM,), lambda nu: (0.5 * nu, 0.5)),
    _inverse_gamma_kind(
        "scaled_inv_chi_square", (FREEDOM, SCALE._replace(name="s")), lambda nu, s: (0.5 * nu, 0.5 * nu * s * s)
    ),
    Family(
        "weibull",
        Argument("y", FINITE),
        (SHAPE, SCALE),
        HALF_LINE,
        _weibull,
        lambda y, alpha, sigma: extreme_tails(alpha * (log(y) - log(sigma))),
        lambda alpha, sigma: sigma * exp(log(draw_exponential()) / alpha),
        (Rule(0, lambda y, alpha, sigma: y >= 0, say.NONNEGATIVE, fatal=False),),
        observed=(Rule(0, lambda y, alpha, sigma: (y > 0) | (alpha == 1), say.POSITIVE),),
    ),
    Family(
        "frechet",
        Argument("y", POSITIVE),
        (SHAPE, SCALE),
        HALF_LINE,
        _frechet,
        lambda y, alpha, sigma: extreme_tails(alpha * (log(sigma) - log(y))).swapped(),
        lambda alpha, sigma: sigma * exp(-log(draw_exponential()) / alpha),
    ),
    Family(
        "rayleigh",
        Argument("y", POSITIVE),
        (Argument("sigma", POSITIVE, say.SCALE),),
        HALF_LINE,
        _rayleigh,
        lambda y, sigma: extreme_tails(2 * (log(y) - log(sigma)) - LOG_TWO),
        lambda sigma: sigma * sqrt(2 * draw_exponential()),
    ),
    Family(
        "loglogistic",
        _POSITIVE_FINITE,
        (SCALE._replace(name="alpha"), SHAPE._replace(name="beta")),
        HALF_LINE,
        _loglogistic,
        lambda y, alpha, beta: logistic_tails(beta * (log(y) - log(alpha))),
        lambda alpha, beta: alpha * exp(logit(draw_uniform()) / beta),
        without=("lcdf", "lccdf"),
    ),
    Family(
        "pareto",
        Argument("y", NUMBER),
        (Argument("y_min", POSITIVE_FINITE, say.MINIMUM), SHAPE),
        ("y_min", INF),
        lambda y, low, alpha: _lomax(y, low, low, alpha),
        lambda y, low, alpha: _from_hazard(alpha * _log_excess(y, low, low)),
        lambda low, alpha: _draw_lomax(low, low, alpha),
        (Rule(0, lambda y, low, alpha: y >= low, say.AT_LEAST(low="{1}"), fatal=False),),
    ),
    Family(
        "pareto_type_2",
        Argument("y", NUMBER),
        (LOCATION, SCALE._replace(name="lambda"), SHAPE),
        ("mu", INF),
        _lomax,
        lambda y, mu, width, alpha: _from_hazard(alpha * _log_excess(y, mu, width)),
        _draw_lomax,
        (Rule(0, lambda y, mu, width, alpha: y >= mu, say.AT_LEAST(low="{1}")),),
    ),
)
