"""Distributions of correlation and covariance matrices, and of their Cholesky factors."""

from __future__ import annotations

import math
from functools import partial

from jigo.compiler.dsl import INF, Integer, Scalar, check, kernel, log, phrase, sqrt, total
from jigo.library.arguments import same_extent, square_size, valid_size
from jigo.library.distributions.domains import FINITE, POSITIVE_FINITE
from jigo.library.distributions.multivariate import checked, factor_of, given_factor, named
from jigo.library.distributions.table import family
from jigo.library.linear_algebra import invert_lower, log_diagonal, multiply, outer_gram, solve_lower
from jigo.library.registry import function
from jigo.library.special import (
    LOG_TWO,
    draw_gamma,
    draw_normal,
    log_gamma_density,
    log_rising,
    multiply_log,
)
from jigo.library.tensor import MATRIX, Packed, Tensor, copy, dense, filled
from jigo.library.transforms.checks import check_correlation, check_lower_triangular
from jigo.messages import distributions as say
from jigo.messages.library import FULL_STOP, MUST_BE


def _lkj_constant(size: Integer, shape: Scalar) -> Scalar:
    """Lewandowski, Kurowicka and Joe (2009), equation 16, as ratios of gamma functions."""
    return total(size - 1, lambda k: log_rising(shape + 0.5 * (size - 2 - k), 0.5 * (k + 1))) - (
        0.25 * math.log(math.pi) * size * (size - 1)
    )


@function("lkj_corr_lpdf", "matrix, real -> real")
def lkj_corr(y: Tensor, shape: Scalar) -> Scalar:
    y = dense(y)
    check_correlation(y, named(0))
    return _lkj_constant(y.shape[0], checked(POSITIVE_FINITE, shape, 1)) + 2 * (shape - 1) * log_diagonal(
        factor_of(y, 0)
    )


@function("lkj_corr_cholesky_lpdf", "matrix, real -> real")
def lkj_corr_cholesky(factor: Tensor, shape: Scalar) -> Scalar:
    factor, size = dense(factor), square_size(factor)
    check_lower_triangular(factor, named(0))
    constant = _lkj_constant(size, checked(POSITIVE_FINITE, shape, 1))
    return constant + total(size - 1, lambda k: multiply_log(size - k - 4 + 2 * shape, factor[k + 1, k + 1]))


@function("lkj_cov_lpdf", "matrix, vector, vector, real -> real")
def lkj_cov(y: Tensor, locations: Tensor, scales: Tensor, shape: Scalar) -> Scalar:
    """Lognormal standard deviations and an LKJ correlation matrix; as in Stan, there is no Jacobian."""
    y, size = dense(y), same_extent(y, 0, locations, 0)
    same_extent(y, 0, scales, 0, (0, 2))
    locations, scales = checked(FINITE, locations, 1), checked(POSITIVE_FINITE, scales, 2)
    log_determinant = 2 * log_diagonal(factor_of(y, 0)) - total(size, lambda k: log(y[k, k]))
    spreads = total(size, lambda k: family("lognormal").log_density(sqrt(y[k, k]), locations[k], scales[k]))
    return spreads + _lkj_constant(size, checked(POSITIVE_FINITE, shape, 3)) + (shape - 1) * log_determinant


@kernel
def _bartlett_factor(size: Integer, freedom: Scalar) -> Packed:
    """The Cholesky factor of a Wishart draw whose scale is the identity."""
    factor = filled(MATRIX, (size, size))
    for j in range(size):
        factor[j, j] = sqrt(2 * draw_gamma(0.5 * (freedom - j)))
        for i in range(j + 1, size):
            factor[i, j] = draw_normal()
    return factor


@function("lkj_corr_cholesky_rng", "int, real -> matrix")
@kernel
def lkj_corr_cholesky_draw(size: Integer, shape: Scalar) -> Packed:
    """The correlation matrix of a Wishart draw with 2η + K - 1 degrees of freedom is LKJ(η)."""
    factor = _bartlett_factor(valid_size(size, 0, 1), 2 * checked(POSITIVE_FINITE, shape, 1) + size - 1)
    factor[0, 0] = 1.0
    for i in range(1, size):
        length = sqrt(total(i + 1, lambda j: factor[i, j] ** 2))
        for j in range(i + 1):
            factor[i, j] /= length
    return factor


@function("lkj_corr_rng", "int, real -> matrix")
@kernel
def lkj_corr_draw(size: Integer, shape: Scalar) -> Tensor:
    result = outer_gram(lkj_corr_cholesky_draw(size, shape))
    for k in range(size):
        result[k, k] = 1.0
    return result


def _check_freedom(freedom: Scalar, size: Integer, position: int) -> None:
    fault = phrase(MUST_BE, name=named(position), value=freedom, domain=phrase(say.FINITE_ABOVE, low=size - 1))
    check((freedom > size - 1) & (freedom < INF), fault, FULL_STOP)


@kernel
def _wishart(inverse: bool, factored: bool, y: Tensor, freedom: Scalar, scale: Tensor) -> Scalar:
    """By Bartlett's decomposition, the ratio of the two Cholesky factors holds chi and normal variables."""
    size = same_extent(y, 0, scale, 0, (0, 2))
    _check_freedom(freedom, size, 1)
    factorise = given_factor if factored else factor_of
    y, scale = factorise(y, 0), factorise(scale, 2)
    ratio = solve_lower(y, scale) if inverse else solve_lower(scale, y)
    result = -0.25 * math.log(math.pi) * size * (size - 1)
    for j in range(size):
        half_square = 0.5 * ratio[j, j] ** 2
        result += log_gamma_density(0.5 * (freedom - j), half_square) + (1 + 0.5 * j) * log(half_square)
        result -= 0.5 * total(size - j - 1, lambda i: ratio[i + j + 1, j] ** 2)
        result += LOG_TWO - (j + 1) * log(y[j, j]) if factored else -(size + 1) * log(y[j, j])
    return result


def _wishart_draw(inverse: bool, factored: bool, freedom: Scalar, scale: Tensor) -> Tensor:
    factor = (given_factor if factored else factor_of)(scale, 1)
    size = factor.shape[0]
    _check_freedom(freedom, size, 0)
    root: Tensor = _bartlett_factor(size, freedom)
    if inverse:
        # Reversing rows and columns keeps the distribution, and makes the inverse's root lower triangular.
        root = invert_lower(root.view(MATRIX, root.shape, lambda i, j: (size - 1 - j, size - 1 - i)))
    result = copy(multiply(factor, root))
    return result if factored else outer_gram(result)


for _inverse in (False, True):
    for _factored in (False, True):
        _name = "inv_" * _inverse + "wishart" + "_cholesky" * _factored
        function(f"{_name}_lpdf", "matrix, real, matrix -> real")(partial(_wishart, _inverse, _factored))
        function(f"{_name}_rng", "real, matrix -> matrix")(partial(_wishart_draw, _inverse, _factored))
