"""Both tails of the gamma and beta distributions, on the log scale.

The tail that lies away from the centre is a power over a continued fraction, and the other is its complement. The beta
fraction is the even part of the classical one (DiDonato and Morris 1992), which takes x and 1 - x separately and so
does not cancel when one shape is huge; the lower gamma fraction is its limit as the second shape grows.

For a tiny shape a that outer tail is nearly the whole, and the power and the fraction would cancel to leave its log.
There a series whose every term has the factor a gives the log directly.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import INF, Scalar, branch, exp, log, log1p, real, select
from jigo.library.special.dual import Dual, continued_fraction, differentiated, log_series
from jigo.library.special.gamma import digamma, log_beta_density, log_gamma_density
from jigo.library.special.logistic import Tails, complete

_TINY = 1e-3
_GAUSS_NODES = (0.5 - 0.5 / math.sqrt(3), 0.5 + 0.5 / math.sqrt(3))


def _log_rising_slightly(x: Dual, a: Dual) -> Dual:
    """lgamma(x + a) - lgamma x for x >= 1 and tiny a, to relative accuracy."""
    first, second = ((x + a * node).apply(digamma) for node in _GAUSS_NODES)
    return 0.5 * a * (first + second)


def _log_tail_of_tiny_shape(a: Dual, x: Dual, factor: Callable[[Dual], Dual]) -> Dual:
    """The log of x^a / Γ(a + 1) * (1 + a Σ factor(1) ... factor(n) / (n! (a + n)))."""
    rest = log_series(INF, lambda k: factor(k + 2) * (a + (k + 1)) / ((k + 2) * (a + (k + 2)))).apply(exp)
    series = a * factor(Dual(1.0)) / (a + 1) * rest
    return a * x.apply(log) - _log_rising_slightly(Dual(1.0), a) + series.apply(log1p)


def _log_gamma_power(a: Scalar, x: Scalar) -> Scalar:
    """log(x^a exp(-x) / Γ(a))."""
    return log_gamma_density(a + 1, x) + log(a)


def _gamma_fraction(a: Dual, x: Dual) -> Dual:
    """The log of the power, or of 1 for the lower tail of a tiny shape, over the outer tail."""

    def lower_terms(m: Dual) -> tuple[Dual, Dual]:
        share = x / (a + (2 * m - 1))
        return (a + (m - 1)) * share * share * m, m + m * share + (a + m) / (a + (2 * m + 1)) * (a - x + (2 * m + 1))

    def lower() -> Dual:
        return branch(
            a.value < _TINY,
            lambda: -_log_tail_of_tiny_shape(a, x, lambda n: -x),
            lambda: continued_fraction(a / (a + 1) * (a - x + 1), lower_terms).apply(log),
        )

    def upper() -> Dual:
        return continued_fraction(x - a + 1, lambda m: (m * (a - m), x - a + (2 * m + 1))).apply(log)

    return branch(x.value < a.value + 1, lower, upper)


def _gamma_closed_forms(result: Scalar, a: Scalar, x: Scalar) -> dict[int, Scalar]:
    lower = x < a + 1
    direct = lower & (a < _TINY)
    hazard = exp(result + select(direct, _log_gamma_power(a, x), 0.0))
    return {1: (select(direct, 0.0, a - x) - select(lower, hazard, -hazard)) / x}


def _log_beta_power(a: Scalar, b: Scalar, x: Scalar, rest: Scalar) -> Scalar:
    """log(x^a rest^b / B(a, b))."""
    total = a + b
    return log_beta_density(a + 1, b + 1, x, rest, total + 2) + log(a / total * (b / (total + 1)))


def _beta_fraction(a: Dual, b: Dual, x: Dual, rest: Dual) -> Dual:
    """The log of the power, or of 1 for a tiny a, over the lower tail; x is below (a + 1) / (a + b + 2)."""
    distance = a * rest - b * x + 1

    def terms(m: Dual) -> tuple[Dual, Dual]:
        share = x / (a + (2 * m - 1))
        cross = m * (b - m) * share
        numerator = (a + (m - 1)) * share * cross * (a + b + (m - 1))
        return numerator, m + cross + (a + m) / (a + (2 * m + 1)) * (distance + m * (rest + 1))

    def tiny() -> Dual:
        log_rising = _log_rising_slightly(b + 1, a) - (a / b).apply(log1p)
        return -log_rising - _log_tail_of_tiny_shape(a, x, lambda n: (n - b) * x)

    return branch(a.value < _TINY, tiny, lambda: continued_fraction(a / (a + 1) * distance, terms).apply(log))


def _beta_closed_forms(result: Scalar, a: Scalar, b: Scalar, x: Scalar, rest: Scalar) -> dict[int, Scalar]:
    """x + rest is 1, so the whole slope goes to the smaller, whose own derivatives are the more accurate."""
    direct = a < _TINY
    hazard = exp(result + select(direct, _log_beta_power(a, b, x, rest), 0.0))
    slope = (select(direct, 0.0, a * rest - b * x) - hazard) / (x * rest)
    return {2: select(x < rest, slope, 0.0), 3: select(x < rest, 0.0, -slope)}


_log_gamma_fraction = differentiated(_gamma_fraction, _gamma_closed_forms)
_log_beta_fraction = differentiated(_beta_fraction, _beta_closed_forms)


def gamma_tails(shape: Scalar, x: Scalar) -> Tails:
    """The logs of the regularised incomplete gamma functions P and Q, for 0 <= x <= ∞."""
    lower = x < shape + 1
    power = select(lower & (shape < _TINY), 0.0, _log_gamma_power(shape, x))
    return complete(lower, select(x == INF, -INF, power - _log_gamma_fraction(shape, x)))


def beta_tails(a: Scalar, b: Scalar, x: Scalar, rest: Scalar) -> Tails:
    """The logs of the regularised incomplete beta function at x = 1 - rest, and of its complement."""
    a, b = real(a), real(b)
    lower = x * (b + 1) < rest * (a + 1)
    oriented = [select(lower, first, other) for first, other in ((a, b), (b, a), (x, rest), (rest, x))]
    power = select(oriented[0] < _TINY, 0.0, _log_beta_power(*oriented))
    return complete(lower, power - _log_beta_fraction(*oriented))
