"""Continuous distributions on an interval or on the circle."""

from __future__ import annotations

import math

from jigo.compiler.dsl import Scalar, floor, log, minimum, real
from jigo.library.distributions.domains import (
    FINITE,
    INNER_PROBABILITY,
    NONNEGATIVE_FINITE,
    NUMBER,
    POSITIVE_FINITE,
    PROBABILITY,
)
from jigo.library.distributions.family import BETA_SHAPES, LOCATION, Argument, Family, Rule
from jigo.library.special.bessel import log_scaled_bessel_i
from jigo.library.special.gamma import log_beta_density
from jigo.library.special.incomplete import beta_tails
from jigo.library.special.integrals import log_arc, versine
from jigo.library.special.logistic import Tails, from_smaller
from jigo.library.special.random import draw_angle, draw_beta, draw_uniform
from jigo.messages import distributions as say

_TURN = 2 * math.pi


def _uniform_tails(y: Scalar, low: Scalar, high: Scalar) -> Tails:
    return from_smaller(log((y - low) / (high - low)), log((high - y) / (high - low)))


def _log_circle(kappa: Scalar) -> Scalar:
    """The log integral of exp(-kappa * versine) over a turn."""
    return log_scaled_bessel_i(0.0, kappa) + math.log(_TURN)


def _von_mises_tails(y: Scalar, mu: Scalar, kappa: Scalar) -> Tails:
    """As in Stan, the distribution function starts at -π wherever the location is."""
    lower, upper = log_arc(-math.pi - mu, y - mu, kappa), log_arc(y - mu, math.pi - mu, kappa)
    return from_smaller(lower - _log_circle(kappa), upper - _log_circle(kappa))


def _draw_von_mises(mu: Scalar, kappa: Scalar) -> Scalar:
    """As in Stan, within π of the location reduced to [0, 2π)."""
    return mu - _TURN * floor(mu / _TURN) + draw_angle(kappa)


def _inside(y: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return ((y > 0) | (a == 1)) & ((y < 1) | (b == 1))


_PROPORTION = Argument("theta", PROBABILITY)

FAMILIES = (
    Family(
        "uniform",
        Argument("y", NUMBER),
        (Argument("alpha", FINITE, say.LOWER_BOUND), Argument("beta", FINITE, say.UPPER_BOUND)),
        ("alpha", "beta"),
        lambda y, low, high: -log(high - low),
        _uniform_tails,
        lambda low, high: minimum(low + (high - low) * draw_uniform(), high),
        (
            Rule(2, lambda y, low, high: high > low, say.ABOVE(low="{1}")),
            Rule(0, lambda y, low, high: (y >= low) & (y <= high), say.BETWEEN(low="{1}", high="{2}"), fatal=False),
        ),
    ),
    Family(
        "beta",
        _PROPORTION,
        BETA_SHAPES,
        (0, 1),
        lambda y, a, b, typical=None: log_beta_density(a, b, y, 1 - y, a + b, typical),
        lambda y, a, b: beta_tails(a, b, y, 1 - y),
        draw_beta,
        observed=(Rule(0, _inside, INNER_PROBABILITY.wording),),
        averaged=real,
    ),
    Family(
        "beta_proportion",
        _PROPORTION,
        (Argument("mu", INNER_PROBABILITY, say.MEAN), Argument("kappa", POSITIVE_FINITE, say.PRECISION)),
        (0, 1),
        lambda y, mu, kappa, typical=None: log_beta_density(mu * kappa, (1 - mu) * kappa, y, 1 - y, kappa, typical),
        lambda y, mu, kappa: beta_tails(mu * kappa, (1 - mu) * kappa, y, 1 - y),
        lambda mu, kappa: draw_beta(mu * kappa, (1 - mu) * kappa),
        without=("cdf",),
        observed=(Rule(0, lambda y, mu, kappa: _inside(y, mu * kappa, (1 - mu) * kappa), INNER_PROBABILITY.wording),),
        averaged=real,
    ),
    Family(
        "von_mises",
        Argument("y", FINITE),
        (LOCATION, Argument("kappa", NONNEGATIVE_FINITE, say.CONCENTRATION)),
        (-math.pi, math.pi),
        lambda y, mu, kappa: -kappa * versine(y - mu) - _log_circle(kappa),
        _von_mises_tails,
        _draw_von_mises,
    ),
)
