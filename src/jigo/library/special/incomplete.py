"""Both tails of the gamma and beta distributions, on the log scale.

The tail that lies away from the centre is a power times a continued fraction, and the other is its complement. The beta
fraction is the even part of the classical one (DiDonato and Morris 1992), which takes x and 1 - x separately and so
does not cancel when one shape is huge; the lower gamma fraction is its limit as the second shape grows.
"""

from __future__ import annotations

from jigo.compiler.dsl import INF, Scalar, exp, kernel, log, real, select
from jigo.library.special.dual import Dual, continued_fraction, differentiated
from jigo.library.special.gamma import log_beta_density, log_gamma_density
from jigo.library.special.logistic import Tails, complete


@kernel
def _gamma_fraction(a: Dual, x: Dual) -> Dual:
    """The log of x^a exp(-x) / Γ(a) over the outer tail."""

    def lower(m: Dual) -> tuple[Dual, Dual]:
        share = x / (a + (2 * m - 1))
        return (a + (m - 1)) * share * share * m, m + m * share + (a + m) / (a + (2 * m + 1)) * (a - x + (2 * m + 1))

    if x.value < a.value + 1:
        return continued_fraction(a / (a + 1) * (a - x + 1), lower).apply(log)
    return continued_fraction(x - a + 1, lambda m: (m * (a - m), x - a + (2 * m + 1))).apply(log)


def _gamma_closed_forms(result: Scalar, a: Scalar, x: Scalar) -> dict[int, Scalar]:
    return {1: ((a - x) - select(x < a + 1, 1.0, -1.0) * exp(result)) / x}


def _beta_fraction(a: Dual, b: Dual, x: Dual, rest: Dual) -> Dual:
    """The log of x^a rest^b / B(a, b) over the lower tail, for x below (a + 1) / (a + b + 2)."""
    distance = a * rest - b * x + 1

    def terms(m: Dual) -> tuple[Dual, Dual]:
        share = x / (a + (2 * m - 1))
        cross = m * (b - m) * share
        numerator = (a + (m - 1)) * share * cross * (a + b + (m - 1))
        return numerator, m + cross + (a + m) / (a + (2 * m + 1)) * (distance + m * (rest + 1))

    return continued_fraction(a / (a + 1) * distance, terms).apply(log)


def _beta_closed_forms(result: Scalar, a: Scalar, b: Scalar, x: Scalar, rest: Scalar) -> dict[int, Scalar]:
    """x + rest is 1, so the whole slope goes to the smaller, whose own derivatives are the more accurate."""
    slope = (a * rest - b * x - exp(result)) / (x * rest)
    return {2: select(x < rest, slope, 0.0), 3: select(x < rest, 0.0, -slope)}


_log_gamma_fraction = differentiated(_gamma_fraction, _gamma_closed_forms)
_log_beta_fraction = differentiated(_beta_fraction, _beta_closed_forms)


def gamma_tails(shape: Scalar, x: Scalar) -> Tails:
    """The logs of the regularised incomplete gamma functions P and Q, for 0 <= x <= ∞."""
    outer = log_gamma_density(shape + 1, x) + log(shape) - _log_gamma_fraction(shape, x)
    return complete(x < shape + 1, select(x == INF, -INF, outer))


def beta_tails(a: Scalar, b: Scalar, x: Scalar, rest: Scalar) -> Tails:
    """The logs of the regularised incomplete beta function at x = 1 - rest, and of its complement."""
    a, b = real(a), real(b)
    total = a + b
    power = log_beta_density(a + 1, b + 1, x, rest, total + 2) + log(a / total * (b / (total + 1)))
    lower = x * (b + 1) < rest * (a + 1)
    oriented = [select(lower, one, other) for one, other in ((a, b), (b, a), (x, rest), (rest, x))]
    return complete(lower, power - _log_beta_fraction(*oriented))
