"""The multivariate normal and Student t distributions, and normal distributions of matrices."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from jigo.compiler.dsl import NAN, Integer, Scalar, branch, is_nan, log, log1p, loop, select, sqrt, total
from jigo.library.arguments import same_extent
from jigo.library.distributions.domains import FINITE, NUMBER, POSITIVE_FINITE
from jigo.library.distributions.multivariate import (
    checked,
    factor_of,
    given_factor,
    matrix_sum,
    member,
    member_count,
)
from jigo.library.linear_algebra import (
    dot,
    invert_cholesky,
    log_diagonal,
    multiply,
    outer_gram,
    solve_lower,
    solve_lower_transposed,
    transpose,
)
from jigo.library.registry import function
from jigo.library.special import LOG_ROOT_TWO_PI, draw_gamma, draw_normal, log_rising
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, copy, dense, empty

Factoriser = Callable[[Tensor, int], Tensor]
_VECTORS = "array[?] vectors"
_LEAST_SHARE = 1e-5  # of its diagonal products, that a quadratic form must have to keep eleven digits


def _pairs(y: Tensor, mean: Tensor, matrix: Tensor, position: int) -> tuple[Tensor, Tensor, Integer, Integer]:
    """The checked variate and mean, their number, and their length. The mean is at `position`, before the matrix."""
    count, last = member_count(y, mean, (0, position)), len(mean.shape) - 1

    def same_lengths() -> None:
        same_extent(y, len(y.shape) - 1, mean, last, (0, position))
        same_extent(mean, last, matrix, 0, (position, position + 1))

    branch(count > 0, same_lengths)
    return checked(NUMBER, y, 0), checked(FINITE, mean, position), count, matrix.shape[0]


def _residuals(y: Tensor, mean: Tensor, count: Integer, size: Integer) -> Tensor:
    """One column for each pair, or a vector if there is only one."""
    if not (y.array_rank or mean.array_rank):
        return Tensor(VECTOR, (size,), lambda i: y[i] - mean[i])
    return Tensor(MATRIX, (size, count), lambda i, n: member(y, n)[i] - member(mean, n)[i])


def _squares(x: Tensor) -> Scalar:
    return matrix_sum(x.shape[0], x.shape[1], lambda i, j: x[i, j] ** 2) if x.kind == MATRIX else dot(x, x)


def _quadratic_form(
    y: Tensor,
    mean: Tensor,
    count: Integer,
    size: Integer,
    whiten: Callable[[Tensor], Tensor],
    precision: Callable[[], Tensor],
) -> Scalar:
    """Σ (y - μ)' P (y - μ), where `whiten` multiplies by a root of P."""

    def directly() -> Scalar:
        return _squares(dense(whiten(_residuals(y, mean, count, size))))

    def from_scatter() -> Scalar:
        # The centre and the scatter matrix depend on y alone, so for data they are computed only once.
        centre = copy(Tensor(VECTOR, (size,), lambda i: total(count, lambda n: y[n, i]) / count))
        scatter, weights = outer_gram(_residuals(y, centre, count, size)), precision()
        shift = copy(_residuals(centre, mean, 1, size))

        def product(i: Integer, j: Integer) -> Scalar:
            return weights[i, j] * (scatter[i, j] + count * shift[i] * shift[j])

        # Near a correlation of 1 the products cancel, and only the residuals themselves give an accurate sum.
        form = matrix_sum(size, size, product)
        return select(form > _LEAST_SHARE * total(size, lambda i: product(i, i)), form, NAN)

    if y.array_rank and not mean.array_rank:
        # An infinite y has no scatter matrix.
        finite = total(count, lambda n: total(size, lambda i: is_nan(y[n, i] - y[n, i]), 0), 0) == 0
        form = branch((count > size) & finite, from_scatter, lambda: NAN)
        return branch(is_nan(form), directly, lambda: form)
    return directly()


def _multi_normal(factorise: Factoriser, y: Tensor, mean: Tensor, matrix: Tensor) -> Scalar:
    y, mean, count, size = _pairs(y, mean, matrix, 1)
    factor = factorise(matrix, 2)
    form = _quadratic_form(y, mean, count, size, partial(solve_lower, factor), partial(invert_cholesky, factor))
    return -0.5 * form - count * (log_diagonal(factor) + size * LOG_ROOT_TWO_PI)


@function("multi_normal_prec_lpdf", f"{_VECTORS}, {_VECTORS}, matrix -> real")
def multi_normal_prec(y: Tensor, mean: Tensor, precision: Tensor) -> Scalar:
    precision = dense(precision)
    y, mean, count, size = _pairs(y, mean, precision, 1)
    factor = factor_of(precision, 2)
    form = _quadratic_form(y, mean, count, size, partial(multiply, transpose(factor)), lambda: precision)
    return -0.5 * form + count * (log_diagonal(factor) - size * LOG_ROOT_TWO_PI)


def _multi_student_t(factorise: Factoriser, y: Tensor, freedom: Scalar, mean: Tensor, matrix: Tensor) -> Scalar:
    checked(POSITIVE_FINITE, freedom, 1)
    y, mean, count, size = _pairs(y, mean, matrix, 2)
    factor = factorise(matrix, 3)
    z, inverse = solve_lower(factor, _residuals(y, mean, count, size)), 1 / freedom
    if z.kind == MATRIX:
        tails = total(count, lambda n: log1p(inverse * total(size, lambda i: z[i, n] ** 2)))
    else:
        tails = log1p(inverse * dot(z, z))
    constant = log_rising(0.5 * freedom, 0.5 * size) - 0.5 * size * log(math.pi * freedom)
    return count * (constant - log_diagonal(factor)) - 0.5 * (freedom + size) * tails


def _draws(mean: Tensor, matrix: Tensor, position: int, colour: Callable[[Tensor], Tensor]) -> Packed:
    """The mean at `position` plus `colour` of standard normal noise, for each mean."""
    size = same_extent(mean, len(mean.shape) - 1, matrix, 0, (position, position + 1))
    mean = checked(FINITE, mean, position)
    result = empty(VECTOR, mean.shape)

    def draw(n: Integer) -> None:
        noise = colour(copy(Tensor(VECTOR, (size,), lambda i: draw_normal())))
        target = result[n] if mean.array_rank else result
        target.assign(Tensor(VECTOR, (size,), lambda i: member(mean, n)[i] + noise[i]))

    loop(mean.shape[0] if mean.array_rank else 1, draw)
    return result


def _multi_normal_draws(factorise: Factoriser, mean: Tensor, matrix: Tensor) -> Packed:
    return _draws(mean, matrix, 0, partial(multiply, factorise(matrix, 1)))


@function("multi_normal_prec_rng", "vectors, matrix -> vector", "array[] vectors, matrix -> array[] vector")
def multi_normal_prec_draws(mean: Tensor, precision: Tensor) -> Packed:
    return _draws(mean, precision, 0, partial(solve_lower_transposed, factor_of(precision, 1)))


def _multi_student_t_draws(factorise: Factoriser, freedom: Scalar, mean: Tensor, matrix: Tensor) -> Packed:
    checked(POSITIVE_FINITE, freedom, 0)
    factor = factorise(matrix, 2)

    def colour(noise: Tensor) -> Tensor:
        spread = sqrt(0.5 * freedom / draw_gamma(0.5 * freedom))
        return multiply(factor, noise).map(lambda x: spread * x)

    return _draws(mean, matrix, 1, colour)


def _multi_gp(factorise: Factoriser, y: Tensor, matrix: Tensor, weights: Tensor) -> Scalar:
    """Row k of y is normal about zero, with the covariance over weights[k]."""
    count, size = same_extent(y, 0, weights, 0, (0, 2)), same_extent(y, 1, matrix, 0)
    y, weights, factor = checked(FINITE, y, 0), checked(POSITIVE_FINITE, weights, 2), factorise(matrix, 1)
    z = solve_lower(factor, transpose(y))
    rows = total(count, lambda k: size * log(weights[k]) - weights[k] * total(size, lambda i: z[i, k] ** 2))
    return 0.5 * rows - count * (log_diagonal(factor) + size * LOG_ROOT_TWO_PI)


@function("matrix_normal_prec_lpdf", "matrix, matrix, matrix, matrix -> real")
def matrix_normal_prec(y: Tensor, mean: Tensor, row_precision: Tensor, column_precision: Tensor) -> Scalar:
    rows, columns = same_extent(y, 0, mean, 0), same_extent(y, 1, mean, 1)
    same_extent(y, 0, row_precision, 0, (0, 2))
    same_extent(y, 1, column_precision, 0, (0, 3))
    y, mean = checked(FINITE, y, 0), checked(FINITE, mean, 1)
    left, right = factor_of(row_precision, 2), factor_of(column_precision, 3)
    z = multiply(multiply(transpose(left), Tensor(MATRIX, y.shape, lambda i, j: y[i, j] - mean[i, j])), right)
    volume = columns * log_diagonal(left) + rows * log_diagonal(right)
    return volume - 0.5 * _squares(dense(z)) - rows * columns * LOG_ROOT_TWO_PI


for _form, _factorise in (("", factor_of), ("_cholesky", given_factor)):
    _DRAWS = ("vectors, matrix -> vector", "array[] vectors, matrix -> array[] vector")
    for _name, _signatures, _implementation in (
        (f"multi_normal{_form}_lpdf", [f"{_VECTORS}, {_VECTORS}, matrix -> real"], _multi_normal),
        (f"multi_normal{_form}_rng", _DRAWS, _multi_normal_draws),
        (f"multi_student_t{_form}_lpdf", [f"{_VECTORS}, real, {_VECTORS}, matrix -> real"], _multi_student_t),
        (f"multi_student_t{_form}_rng", [f"real, {signature}" for signature in _DRAWS], _multi_student_t_draws),
        (f"multi_gp{_form}_lpdf", ["matrix, matrix, vector -> real"], _multi_gp),
    ):
        function(_name, *_signatures)(partial(_implementation, _factorise))
