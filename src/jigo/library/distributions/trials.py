"""Discrete distributions with an upper bound."""

from __future__ import annotations

from jigo.compiler.dsl import (
    Scalar,
    Status,
    floor,
    log,
    maximum,
    minimum,
    random_uniform,
    real,
    scale,
    select,
    to_int,
)
from jigo.library.arguments import require
from jigo.library.distributions.domains import BINARY, COUNT, FINITE, INTEGER, NUMBER, PROBABILITY
from jigo.library.distributions.family import BETA_SHAPES, Argument, Family, Rule
from jigo.library.special.dual import Dual, differentiated, log_series
from jigo.library.special.gamma import lchoose, log_rising
from jigo.library.special.incomplete import beta_tails
from jigo.library.special.logistic import (
    Tails,
    from_smaller,
    inv_logit,
    log1m,
    log_inv_logit,
    log_logit_trials,
    multiply_log,
)
from jigo.library.special.random import draw_below, draw_beta, draw_binomial, draw_log_concave, log_binomial_mass
from jigo.messages import distributions as say

# Terms that fall only as a power of their index must be this small before the rest of them are negligible.
SLOW_TOLERANCE = 1e-30


def _draw_bernoulli(theta: Scalar) -> Scalar:
    return to_int(random_uniform() < theta)


def _binomial(n: Scalar, trials: Scalar, theta: Scalar) -> Scalar:
    return multiply_log(n, theta) + scale(trials - n, log1m(theta)) + lchoose(trials, n)


def _beta_binomial(n: Scalar, trials: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return log_rising(a, n) + log_rising(b, trials - n) - log_rising(a + b, trials) + lchoose(trials, n)


def _beta_binomial_sum(n: Dual, trials: Dual, a: Dual, b: Dual) -> Dual:
    """log P(at most n) - log P(0)."""
    return log_series(
        n.value + 1, lambda k: (trials - k) * (a + k) / ((k + 1) * (b + (trials - k - 1))), SLOW_TOLERANCE
    )


_log_beta_binomial_sum = differentiated(_beta_binomial_sum, lambda *args: {0: 0.0, 1: 0.0})


def _beta_binomial_tails(n: Scalar, trials: Scalar, a: Scalar, b: Scalar) -> Tails:
    def at_most(count: Scalar, a: Scalar, b: Scalar) -> Scalar:
        return _beta_binomial(0, trials, a, b) + _log_beta_binomial_sum(count, trials, a, b)

    return from_smaller(at_most(n, a, b), at_most(trials - n - 1, b, a))


def _hypergeometric(n: Scalar, drawn: Scalar, a: Scalar, b: Scalar) -> Scalar:
    """Two binomial counts given their sum, at the chance that makes that sum typical, so that nothing cancels."""
    n, drawn, a, b = real(n), real(drawn), real(a), real(b)
    chance = drawn / maximum(a + b, 1.0)
    both = log_binomial_mass(n, a, chance) + log_binomial_mass(drawn - n, b, chance)
    return both - log_binomial_mass(drawn, a + b, chance)


def _draw_hypergeometric(drawn: Scalar, a: Scalar, b: Scalar) -> Scalar:
    low, high = real(maximum(drawn - b, 0)), real(minimum(drawn, a))
    mode = minimum(maximum(floor((real(drawn) + 1) * (real(a) + 1) / (real(a) + b + 2)), low), high)
    return draw_log_concave(mode, low, high, lambda n: _hypergeometric(n, drawn, a, b))


def _range_size(low: Scalar, high: Scalar) -> Scalar:
    return real(high) - low + 1


def _range_tails(y: Scalar, low: Scalar, high: Scalar) -> Tails:
    size = _range_size(low, high)
    return from_smaller(log(_range_size(low, y) / size), log((real(high) - y) / size))


def _draw_from_range(low: Scalar, high: Scalar) -> Scalar:
    size = high - low + 1
    require(size > 0, say.RANGE_TOO_WIDE, low=low, high=high, status=Status.REJECTED)
    return low + draw_below(size)


_TRIALS = Argument("N", COUNT, say.NUMBER_OF_TRIALS)
_CHANCE = Argument("theta", PROBABILITY, say.PROBABILITY)
_WITHIN_TRIALS = Rule(0, lambda n, trials, *rest: n <= trials, say.AT_MOST(high="{1}"))

FAMILIES = (
    Family(
        "bernoulli",
        Argument("n", BINARY),
        (_CHANCE,),
        (0, 1),
        lambda n, theta: log(select(n == 1, theta, 1 - theta)),
        lambda n, theta: Tails(log1m(theta), log(theta)),
        _draw_bernoulli,
    ),
    Family(
        "bernoulli_logit",
        Argument("n", BINARY),
        (Argument("alpha", NUMBER, say.LOG_ODDS),),
        (0, 1),
        lambda n, alpha: log_inv_logit((2 * real(n) - 1) * alpha),
        draw=lambda alpha: _draw_bernoulli(inv_logit(alpha)),
    ),
    Family(
        "binomial",
        Argument("n", COUNT),
        (_TRIALS, _CHANCE),
        (0, "N"),
        _binomial,
        lambda n, trials, theta: beta_tails(n + 1, maximum(trials - n, 1), theta, 1 - theta).swapped(),
        draw_binomial,
        (_WITHIN_TRIALS,),
    ),
    Family(
        "binomial_logit",
        Argument("n", COUNT),
        (_TRIALS, Argument("alpha", FINITE, say.LOG_ODDS)),
        (0, "N"),
        lambda n, trials, alpha: log_logit_trials(real(n), real(trials - n), alpha) + lchoose(trials, n),
        draw=lambda trials, alpha: draw_binomial(trials, inv_logit(alpha)),
        rules=(_WITHIN_TRIALS,),
        without=("rng",),
    ),
    Family(
        "beta_binomial",
        Argument("n", INTEGER),
        (_TRIALS, *BETA_SHAPES),
        (0, "N"),
        _beta_binomial,
        _beta_binomial_tails,
        lambda trials, a, b: draw_binomial(trials, draw_beta(a, b)),
        (Rule(0, lambda n, trials, a, b: (n >= 0) & (n <= trials), say.BETWEEN(low=0, high="{1}"), fatal=False),),
    ),
    Family(
        "hypergeometric",
        Argument("n", COUNT),
        (
            Argument("N", COUNT, say.NUMBER_DRAWN),
            Argument("a", COUNT, say.NUMBER_OF_SUCCESSES),
            Argument("b", COUNT, say.NUMBER_OF_FAILURES),
        ),
        (0, "N"),
        _hypergeometric,
        draw=_draw_hypergeometric,
        rules=(
            Rule(1, lambda n, drawn, a, b: drawn - a <= b, say.AT_MOST_SUCCESSES_AND_FAILURES),
            _WITHIN_TRIALS,
            Rule(0, lambda n, drawn, a, b: n <= a, say.AT_MOST(high="{2}")),
            Rule(0, lambda n, drawn, a, b: n >= drawn - b, say.AT_LEAST_DRAWN_LESS_FAILURES),
        ),
    ),
    Family(
        "discrete_range",
        Argument("y", INTEGER),
        (Argument("l", INTEGER, say.LOWER_BOUND), Argument("u", INTEGER, say.UPPER_BOUND)),
        ("l", "u"),
        lambda y, low, high: -log(_range_size(low, high)),
        _range_tails,
        _draw_from_range,
        (
            Rule(2, lambda y, low, high: high >= low, say.AT_LEAST(low="{1}")),
            Rule(0, lambda y, low, high: (y >= low) & (y <= high), say.BETWEEN(low="{1}", high="{2}"), fatal=False),
        ),
    ),
)
