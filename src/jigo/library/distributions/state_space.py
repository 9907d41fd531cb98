"""Hidden Markov models and the Gaussian dynamic linear model, by forward filtering."""

from __future__ import annotations

from jigo.compiler.dsl import (
    INF,
    INT,
    Integer,
    Scalar,
    check,
    exp,
    kernel,
    log,
    loop,
    phrase,
    select,
    stop_gradient,
    total,
)
from jigo.library.arguments import same_extent, square_size
from jigo.library.distributions.categories import draw_category
from jigo.library.distributions.domains import BELOW_INFINITY, FINITE, NONNEGATIVE_FINITE
from jigo.library.distributions.multivariate import checked, named
from jigo.library.linear_algebra import (
    cholesky,
    column,
    dot,
    log_diagonal,
    mirror_lower,
    multiply,
    solve_lower,
    transpose,
)
from jigo.library.registry import function
from jigo.library.special import LOG_ROOT_TWO_PI
from jigo.library.tensor import MATRIX, SCALAR, VECTOR, Packed, Tensor, copy, dense, empty
from jigo.library.transforms.checks import check_simplex, check_symmetric
from jigo.messages import distributions as say

_HMM = "matrix, matrix, vector"


@kernel
def _filter(log_emissions: Tensor, transitions: Tensor, initial: Tensor) -> tuple[Scalar, Packed, Packed]:
    """The log likelihood, and each step's state probabilities before and after its observation."""
    size, steps = same_extent(log_emissions, 0, initial, 0, (0, 2)), log_emissions.shape[1]
    same_extent(log_emissions, 0, transitions, 0)
    square_size(transitions, 1)
    log_emissions, initial = checked(BELOW_INFINITY, log_emissions, 0), dense(initial)
    check_simplex(initial, named(2))
    loop(size, lambda i: check_simplex(transitions[i], named(1, i)))
    predicted, filtered = empty(MATRIX, (size, steps + 1)), empty(MATRIX, (size, steps))
    column(predicted, 0).assign(initial)
    result: Scalar = 0.0
    for n in range(steps):
        # Scale by the likeliest state that can be reached, lest an unreachable one make the others underflow.
        peak: Scalar = -INF
        for i in range(size):
            value = stop_gradient(log_emissions[i, n])
            peak = select((predicted[i, n] > 0) & (value > peak), value, peak)
        peak = select(peak > -INF, peak, 0.0)
        joint = empty(VECTOR, (size,))
        for i in range(size):
            joint[i] = predicted[i, n] * exp(min(log_emissions[i, n] - peak, 700.0))
        evidence = total(size, joint.element)
        result += log(evidence) + peak
        reciprocal = 1 / select(evidence > 0, evidence, 1.0)
        for i in range(size):
            filtered[i, n] = joint[i] * reciprocal
        for j in range(size):
            predicted[j, n + 1] = total(size, lambda i: joint[i] * transitions[i, j]) * reciprocal
    return result, predicted, filtered


@function("hmm_marginal", f"{_HMM} -> real")
def hmm_marginal(log_emissions: Tensor, transitions: Tensor, initial: Tensor) -> Scalar:
    return _filter(log_emissions, dense(transitions), initial)[0]


def _filter_possible(log_emissions: Tensor, transitions: Tensor, initial: Tensor) -> tuple[Packed, Packed]:
    log_likelihood, predicted, filtered = _filter(log_emissions, transitions, initial)
    check(log_likelihood > -INF, say.NO_POSSIBLE_STATES, name=named(0))
    return predicted, filtered


@function("hmm_hidden_state_prob", f"{_HMM} -> matrix")
@kernel
def hmm_hidden_state_prob(log_emissions: Tensor, transitions: Tensor, initial: Tensor) -> Packed:
    transitions = dense(transitions)
    predicted, filtered = _filter_possible(log_emissions, transitions, initial)
    size, steps = filtered.shape
    smoothed = copy(filtered)
    for n in range(steps - 2, -1, -1):
        gains = empty(VECTOR, (size,))
        for j in range(size):
            gains[j] = smoothed[j, n + 1] / select(predicted[j, n + 1] > 0, predicted[j, n + 1], 1.0)
        for i in range(size):
            smoothed[i, n] = filtered[i, n] * dot(transitions[i], gains)
    return smoothed


@function("hmm_latent_rng", f"{_HMM} -> array[] int")
@kernel
def hmm_latent_draw(log_emissions: Tensor, transitions: Tensor, initial: Tensor) -> Packed:
    transitions = dense(transitions)
    filtered = _filter_possible(log_emissions, transitions, initial)[1]
    size, steps = filtered.shape
    states = empty(SCALAR, (steps,), INT)
    later: Scalar = 0
    for n in range(steps - 1, -1, -1):
        weights = empty(VECTOR, (size,))
        for i in range(size):
            weights[i] = filtered[i, n] * select(n == steps - 1, 1.0, transitions[i, later])
        later = draw_category(weights)
        states[n] = later + 1
    return states


def _semidefinite(matrix: Tensor, position: int) -> Tensor:
    matrix = checked(FINITE, matrix, position)
    check_symmetric(matrix, named(position))

    def raised(i: Integer, j: Integer) -> Scalar:
        value = stop_gradient(matrix[i, j])
        return select(i == j, value * (1 + 1e-8) + 1e-100, value)

    cholesky(Tensor(MATRIX, matrix.shape, raised), *named(position))
    return matrix


def _plus(a: Tensor, b: Tensor, sign: float = 1.0) -> Packed:
    return copy(Tensor(a.kind, b.shape, lambda *index: a[index] + sign * b[index]))


@function("gaussian_dlm_obs_lpdf", "matrix, matrix, matrix, vector | matrix, matrix, vector, matrix -> real")
@kernel
def gaussian_dlm_obs(
    y: Tensor, design: Tensor, transition: Tensor, noise: Tensor, drift: Tensor, mean: Tensor, covariance: Tensor
) -> Scalar:
    """Kalman's filter for y[t] ~ N(F' θ[t], V) and θ[t] ~ N(G θ[t - 1], W), from θ[0] ~ N(m, C)."""
    outputs = same_extent(y, 0, design, 1)
    same_extent(y, 0, noise, 0, (0, 3))
    square_size(transition, 2)
    for position, other in ((2, transition), (4, drift), (5, mean), (6, covariance)):
        same_extent(design, 0, other, 0, (1, position))
    y, design, transition = checked(FINITE, y, 0), checked(FINITE, design, 1), checked(FINITE, transition, 2)
    if noise.kind == MATRIX:
        noise = _semidefinite(noise, 3)
    else:
        variances = checked(NONNEGATIVE_FINITE, noise, 3)
        noise = Tensor(MATRIX, (outputs, outputs), lambda i, j: select(i == j, variances[i], 0.0))
    drift, mean, covariance = (
        _semidefinite(drift, 4),
        copy(checked(FINITE, mean, 5)),
        copy(_semidefinite(covariance, 6)),
    )
    result = -LOG_ROOT_TWO_PI * outputs * y.shape[1]
    for t in range(y.shape[1]):
        ahead = copy(multiply(transition, mean))
        spread = _plus(mirror_lower(multiply(multiply(transition, covariance), transpose(transition))), drift)
        cross = copy(multiply(transpose(design), spread))
        factor = cholesky(
            _plus(multiply(cross, design), noise), phrase(say.PREDICTED_COVARIANCE, name=named(0), time=t + 1)
        )
        surprise = solve_lower(factor, _plus(column(y, t), multiply(transpose(design), ahead), -1.0))
        gain = solve_lower(factor, cross)
        result -= log_diagonal(factor) + 0.5 * dot(surprise, surprise)
        mean.assign(_plus(ahead, multiply(transpose(gain), surprise)))
        covariance.assign(_plus(spread, multiply(transpose(gain), gain), -1.0))
    return result
