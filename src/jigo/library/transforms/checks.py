"""Whether one vector or matrix is of a constrained type. `name` is the message parts that name it."""

from __future__ import annotations

from jigo.compiler.dsl import Integer, Part, Scalar, Status, check, kernel, loop, minimum, phrase, stop_gradient, total
from jigo.library.linear_algebra import cholesky, column
from jigo.library.tensor import Tensor
from jigo.library.transforms.scalars import Name
from jigo.messages import library as say

TOLERANCE = 1e-8  # Stan's
REJECTED = Status.REJECTED


def _near(value: Scalar, wanted: Scalar) -> Scalar:
    return abs(value - wanted) <= TOLERANCE


def _cell(x: Tensor, i: Integer, j: Integer) -> Part:
    return phrase(say.CELL, row=i + 1, column=j + 1, value=x[i, j])


def _line(wording: str, index: Integer, name: Name) -> Name:
    """The name of a matrix's row or column."""
    return [phrase(wording, index=index + 1, name=name)]


@kernel
def check_ordered(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    for k in range(1, x.shape[0]):
        fault = phrase(say.NOT_INCREASING, name=name, before=k, previous=x[k - 1], index=k + 1, value=x[k])
        check(x[k] > x[k - 1], fault, status=status)


@kernel
def check_positive_ordered(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    if x.shape[0] > 0:
        check(x[0] >= 0, say.NOT_POSITIVE, name=name, value=x[0], status=status)
    check_ordered(x, name, status)


def check_simplex(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(
        x.shape[0], lambda k: check(x[k] >= 0, say.SIMPLEX_NEGATIVE, name=name, index=k + 1, value=x[k], status=status)
    )
    whole = total(x.shape[0], x.element)
    check(_near(whole, 1), say.SIMPLEX_SUM, name=name, sum=whole, status=status)


def check_unit(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    square = total(x.shape[0], lambda k: x[k] * x[k])
    check(_near(square, 1), say.NOT_UNIT, name=name, sum=square, status=status)


def check_sum_to_zero(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    whole = total(x.shape[0], x.element)
    check(_near(whole, 0), say.SUM_NOT_ZERO, name=name, sum=whole, status=status)


def check_sum_to_zero_matrix(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[0], lambda i: check_sum_to_zero(x[i], _line(say.ROW_OF, i, name), status))
    loop(x.shape[1], lambda j: check_sum_to_zero(column(x, j), _line(say.COLUMN_OF, j, name), status))


def check_stochastic_rows(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[0], lambda i: check_simplex(x[i], _line(say.OPENING_ROW_OF, i, name), status))


def check_stochastic_columns(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[1], lambda j: check_simplex(column(x, j), _line(say.OPENING_COLUMN_OF, j, name), status))


def check_square(x: Tensor, name: Name) -> None:
    rows, columns = x.shape[-2:]
    check(rows == columns, say.NOT_SQUARE, name=name, rows=rows, columns=columns, status=Status.FAULT)


@kernel
def check_symmetric(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    """Large elements get a relative tolerance, since rounding alone parts them by more than Stan's absolute one."""
    check_square(x, name)
    for j in range(x.shape[1]):
        for i in range(j + 1, x.shape[0]):
            close = abs(x[i, j] - x[j, i]) <= TOLERANCE + 1e-13 * abs(x[i, j])
            check(close, say.NOT_SYMMETRIC, name=name, cell=_cell(x, i, j), opposite=_cell(x, j, i), status=status)


@kernel
def check_lower_triangular(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    for j in range(x.shape[1]):
        for i in range(minimum(j, x.shape[0])):
            check(x[i, j] == 0, say.NOT_LOWER_TRIANGULAR, name=name, cell=_cell(x, i, j), status=status)


def check_cholesky_factor(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    rows, columns = x.shape
    check(rows >= columns, say.WIDE_FACTOR, name=name, columns=columns, rows=rows, status=status)
    check_lower_triangular(x, name, status)
    loop(columns, lambda j: check(x[j, j] > 0, say.FACTOR_DIAGONAL, name=name, cell=_cell(x, j, j), status=status))


def check_cholesky_correlation(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    check_square(x, name)
    check_cholesky_factor(x, name, status)
    loop(x.shape[0], lambda i: check_unit(x[i], _line(say.OPENING_ROW_OF, i, name), status))


def check_covariance(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    check_symmetric(x, name, status)
    cholesky(x.map(stop_gradient), *name, status=status)


def check_correlation(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    def check_diagonal(j: Integer) -> None:
        check(_near(x[j, j], 1), say.CORRELATION_DIAGONAL, name=name, cell=_cell(x, j, j), status=status)

    check_square(x, name)
    loop(x.shape[0], check_diagonal)
    check_covariance(x, name, status)
