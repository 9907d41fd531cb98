"""Distributions of categories, of their counts, and of their probabilities."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jigo.compiler.dsl import (
    INF,
    INT,
    Integer,
    Scalar,
    branch,
    check,
    choose,
    in_range,
    kernel,
    log,
    loop,
    maximum,
    minimum,
    phrase,
    real,
    scale,
    select,
    total,
)
from jigo.library.arguments import same_extent
from jigo.library.distributions.domains import BELOW_INFINITY, COUNT, FINITE, POSITIVE_FINITE, require
from jigo.library.distributions.multivariate import checked, each_member, member, member_count, named
from jigo.library.registry import function
from jigo.library.special import (
    draw_binomial,
    draw_log_gamma,
    draw_normal,
    draw_uniform,
    lbeta,
    lgamma,
    log1m_exp,
    log_diff_exp,
    log_gamma_density,
    log_inv_logit,
    log_Phi,
    logit,
)
from jigo.library.sums import log_softmax, softmax, sum_of
from jigo.library.tensor import SCALAR, VECTOR, Packed, Tensor, copy, dense, empty, filled
from jigo.library.transforms.checks import check_ordered, check_simplex
from jigo.messages import distributions as say
from jigo.messages.library import FULL_STOP, IS_EMPTY, MUST_BE


def category(y: Scalar | Tensor, n: Integer, size: Integer) -> Scalar:
    """Outcome n of the variate, counted from 0, once it is known to be one of `size` categories."""
    value, index = (y[n], (n,)) if isinstance(y, Tensor) else (y, ())
    domain = phrase(say.BETWEEN, low=1, high=size)
    check(in_range(value - 1, size), phrase(MUST_BE, name=named(0, *index), value=value, domain=domain), FULL_STOP)
    return value - 1


def _simplex(theta: Tensor, position: int) -> Tensor:
    theta = dense(theta)
    check_simplex(theta, named(position))
    return theta


def _logits(logits: Tensor, position: int) -> Tensor:
    """Minus infinity rules a category out, so long as one is left."""
    logits, size = checked(BELOW_INFINITY, logits, position), logits.shape[0]
    possible = total(size, lambda k: logits[k] > -INF, 0)
    check(possible > 0, say.NO_FINITE_ELEMENT, name=named(position))
    return logits


def _categorical(y: Scalar | Tensor, logs: Tensor) -> Scalar:
    size = logs.shape[0]
    if not isinstance(y, Tensor):
        return logs[category(y, 0, size)]
    counts = filled(VECTOR, (size,))

    def tally(n: Integer) -> None:
        counts[category(y, n, size)] += 1.0

    loop(y.shape[0], tally)
    return total(size, lambda k: scale(counts[k], logs[k]))


def _multinomial(y: Tensor, logs: Tensor) -> Scalar:
    size, y = same_extent(y, 0, logs, 0), checked(COUNT, y, 0)
    ways = lgamma(sum_of(y) + 1) - total(size, lambda k: lgamma(y[k] + 1))
    return ways + total(size, lambda k: scale(y[k], logs[k]))


@kernel
def draw_category(weights: Tensor) -> Scalar:
    """An index from 0, in proportion to the weights. One whose weight is zero is never drawn."""
    threshold = draw_uniform() * sum_of(weights)
    chosen: Integer = 0
    below = 0.0
    for k in range(weights.shape[0]):
        chosen = select((below <= threshold) & (weights[k] > 0), k, chosen)
        below += weights[k]
    return chosen


@kernel
def _draw_counts(weights: Tensor, trials: Scalar) -> Packed:
    """Each count is binomial given those before it."""
    weights, size = dense(weights), weights.shape[0]
    left = checked(COUNT, trials, 1)
    counts, remaining = empty(SCALAR, (size,), INT), empty(VECTOR, (size,))
    running = 0.0
    for k in range(size - 1, -1, -1):
        running += weights[k]
        remaining[k] = running
    for k in range(size):
        counts[k] = draw_binomial(left, weights[k] / remaining[k]) if left > 0 and weights[k] > 0 else 0
        left -= counts[k]
    return counts


def _register_scale(suffix: str, logs: Callable[..., Tensor], weights: Callable[..., Tensor]) -> None:
    function(f"categorical{suffix}_lpmf", "ints, vector -> real")(lambda y, x: _categorical(y, logs(x, 1)))
    function(f"multinomial{suffix}_lpmf", "array[] int, vector -> real")(lambda y, x: _multinomial(y, logs(x, 1)))
    function(f"categorical{suffix}_rng", "vector -> int")(lambda x: draw_category(weights(x, 0)) + 1)
    function(f"multinomial{suffix}_rng", "vector, int -> array[] int")(lambda x, n: _draw_counts(weights(x, 0), n))


_register_scale("", lambda theta, position: _simplex(theta, position).map(log), _simplex)
_register_scale("_logit", lambda *x: log_softmax(_logits(*x)), lambda *x: softmax(_logits(*x)))


@function("dirichlet_lpdf", "array[?] vectors, array[?] vectors -> real")
def dirichlet(theta: Tensor, alpha: Tensor) -> Scalar:
    """The density of gamma variables given their sum, in which huge concentrations do not cancel."""
    count = member_count(theta, alpha, (0, 1))
    branch(count > 0, lambda: same_extent(theta, len(theta.shape) - 1, alpha, len(alpha.shape) - 1))
    theta, alpha, size = dense(theta), checked(POSITIVE_FINITE, alpha, 1), theta.shape[-1]
    each_member(theta, 0, check_simplex)

    def of_outcome(n: Integer) -> Scalar:
        x, shapes = member(theta, n), member(alpha, n)
        whole = sum_of(shapes)
        parts = total(size, lambda k: log_gamma_density(shapes[k], x[k], whole))
        return parts + ((size - 1) * log(whole) - log_gamma_density(whole, whole))

    return total(count, of_outcome)


@function("dirichlet_rng", "vector -> vector")
def dirichlet_draw(alpha: Tensor) -> Tensor:
    check(alpha.shape[0] > 0, phrase(IS_EMPTY, name=named(0)), FULL_STOP)
    return copy(softmax(copy(checked(POSITIVE_FINITE, alpha, 0).map(draw_log_gamma))))


@function("dirichlet_multinomial_lpmf", "array[] int, vector -> real")
def dirichlet_multinomial(y: Tensor, alpha: Tensor) -> Scalar:
    size, y, alpha = same_extent(y, 0, alpha, 0), checked(COUNT, y, 0), checked(POSITIVE_FINITE, alpha, 1)

    def ways(shape: Scalar, count: Scalar) -> Scalar:
        """log(Γ(shape + count) / (Γ(shape) count!))"""
        some = real(maximum(count, 1))
        return select(count > 0, -log(some) - lbeta(shape, some), 0.0)

    return total(size, lambda k: ways(alpha[k], y[k])) - ways(sum_of(alpha), sum_of(y))


@function("dirichlet_multinomial_rng", "vector, int -> array[] int")
def dirichlet_multinomial_draw(alpha: Tensor, trials: Scalar) -> Packed:
    return _draw_counts(dirichlet_draw(alpha), trials)


def _logistic_interval(location: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """log(inv_logit(high - location) - inv_logit(low - location)), but for `_logistic_gap`."""
    return log_inv_logit(location - low) + log_inv_logit(high - location)


def _logistic_gap(low: Scalar, high: Scalar) -> Scalar:
    """It comes from the cutpoints alone, so a distant location cannot round it away."""
    return log1m_exp(low - high)


def _normal_interval(location: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """log(Φ(high - location) - Φ(low - location)), reflected so that it is a difference of lower tails."""
    reflect = location - low < high - location
    near, far = select(reflect, location - low, high - location), select(reflect, location - high, low - location)
    bounded = far > -INF
    return log_diff_exp(log_Phi(minimum(near, 40.0)), select(bounded, log_Phi(select(bounded, far, 0.0)), -INF))


def _cutpoints(cuts: Tensor, position: int) -> Tensor:
    cuts = checked(FINITE, cuts, position)
    each_member(cuts, position, check_ordered)
    return cuts


def _ordered(
    interval: Callable[..., Scalar],
    gap: Callable[..., Scalar] | None,
    y: Scalar | Tensor,
    location: Scalar | Tensor,
    cuts: Tensor,
) -> Scalar:
    arrays = [(x, k) for k, x in enumerate((y, location, cuts)) if isinstance(x, Tensor) and len(x.shape) > (k == 2)]
    count = arrays[0][0].shape[0] if arrays else 1
    for other, position in arrays[1:]:
        same_extent(arrays[0][0], 0, other, 0, (arrays[0][1], position))
    cuts, size = _cutpoints(cuts, 2), cuts.shape[-1]

    def edge(*index: Integer) -> Scalar:
        *outer, k = index
        return choose((k > 0) & (k <= size), lambda: cuts[(*outer, k - 1)], lambda: select(k == 0, -INF, INF))

    edges = copy(Tensor(VECTOR, (*cuts.shape[:-1], size + 2), edge))

    def of_outcome(n: Integer) -> Scalar:
        centre, index = (location[n], (n,)) if isinstance(location, Tensor) else (location, ())
        require(FINITE, centre, 1, *index)
        k, own = category(y, n, size + 1), member(edges, n)
        return interval(centre, own[k], own[k + 1]) + (gap(own[k], own[k + 1]) if gap and not tallied else 0.0)

    tallied = isinstance(y, Tensor) and not cuts.array_rank
    if gap and tallied:
        return total(count, of_outcome) + _categorical(
            y, Tensor(VECTOR, (size + 1,), lambda k: gap(edges[k], edges[k + 1]))
        )
    return total(count, of_outcome)


def _ordered_draw(noise: Callable[[], Scalar], location: Scalar, cuts: Tensor) -> Scalar:
    cuts, latent = _cutpoints(cuts, 1), checked(FINITE, location, 0) + noise()
    return total(cuts.shape[0], lambda k: latent > cuts[k], 1)


_ORDERED = "ints, real | vector, array[?] vector -> real"
function("ordered_logistic_lpmf", _ORDERED)(partial(_ordered, _logistic_interval, _logistic_gap))
function("ordered_probit_lpmf", _ORDERED)(partial(_ordered, _normal_interval, None))
function("ordered_logistic_rng", "real, vector -> int")(partial(_ordered_draw, lambda: logit(draw_uniform())))
function("ordered_probit_rng", "real, vector -> int")(partial(_ordered_draw, draw_normal))
