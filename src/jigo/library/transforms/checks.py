"""Whether one vector or matrix is of a constrained type. `name` is the message parts that name it."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import Scalar, Status, check, kernel, loop, stop_gradient, total
from jigo.library.linear_algebra import cholesky, column
from jigo.library.tensor import Tensor
from jigo.library.transforms.scalars import Name

TOLERANCE = 1e-8  # Stan's
REJECTED = Status.REJECTED


def _must_be(what: str, name: Name, status: Status) -> Callable[..., None]:
    return lambda condition, *reason: check(condition, *name, f" is not {what}: ", *reason, ".", status=status)


def _near(value: Scalar, wanted: Scalar) -> Scalar:
    return abs(value - wanted) <= TOLERANCE


def _cell(x: Tensor, i: Scalar, j: Scalar) -> Name:
    return ["element [", i + 1, ",", j + 1, "] is ", x[i, j]]


def _line(kind: str, index: Scalar, name: Name) -> Name:
    return [f"{kind} ", index + 1, " of ", *name]


@kernel
def check_ordered(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    need = _must_be("in increasing order", name, status)
    for k in range(1, x.shape[0]):
        need(x[k] > x[k - 1], "element ", k, " is ", x[k - 1], " and element ", k + 1, " is ", x[k])


@kernel
def check_positive_ordered(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    if x.shape[0] > 0:
        _must_be("positive", name, status)(x[0] >= 0, "element 1 is ", x[0])
    check_ordered(x, name, status)


def check_simplex(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    need = _must_be("a simplex", name, status)
    loop(x.shape[0], lambda k: need(x[k] >= 0, "element ", k + 1, " is ", x[k], ", but must be at least 0"))
    whole = total(x.shape[0], x.element)
    need(_near(whole, 1), "its sum is ", whole, ", but must be 1")


def check_unit(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    square = total(x.shape[0], lambda k: x[k] * x[k])
    _must_be("a unit vector", name, status)(_near(square, 1), "its sum of squares is ", square, ", but must be 1")


def check_sum_to_zero(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    whole = total(x.shape[0], x.element)
    check(_near(whole, 0), "The sum of ", *name, " is ", whole, ", but must be 0.", status=status)


def check_sum_to_zero_matrix(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[0], lambda i: check_sum_to_zero(x[i], _line("row", i, name), status))
    loop(x.shape[1], lambda j: check_sum_to_zero(column(x, j), _line("column", j, name), status))


def check_stochastic_rows(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[0], lambda i: check_simplex(x[i], _line("Row", i, name), status))


def check_stochastic_columns(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    loop(x.shape[1], lambda j: check_simplex(column(x, j), _line("Column", j, name), status))


def check_square(x: Tensor, name: Name) -> None:
    rows, columns = x.shape[-2:]
    _must_be("square", name, Status.FAULT)(rows == columns, "it is ", rows, " by ", columns)


@kernel
def check_symmetric(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    """Large elements get a relative tolerance, since rounding alone parts them by more than Stan's absolute one."""
    check_square(x, name)
    need = _must_be("symmetric", name, status)
    for j in range(x.shape[1]):
        for i in range(j + 1, x.shape[0]):
            close = abs(x[i, j] - x[j, i]) <= TOLERANCE + 1e-13 * abs(x[i, j])
            need(close, *_cell(x, i, j), " and ", *_cell(x, j, i))


@kernel
def check_lower_triangular(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    need = _must_be("lower triangular", name, status)
    for j in range(x.shape[1]):
        for i in range(min(j, x.shape[0])):
            need(x[i, j] == 0, *_cell(x, i, j))


def check_cholesky_factor(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    rows, columns = x.shape
    need = _must_be("a Cholesky factor", name, status)
    need(rows >= columns, "it has ", columns, " columns, but only ", rows, " rows")
    check_lower_triangular(x, name, status)
    loop(columns, lambda j: need(x[j, j] > 0, *_cell(x, j, j), ", but must be positive"))


def check_cholesky_correlation(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    check_square(x, name)
    check_cholesky_factor(x, name, status)
    loop(x.shape[0], lambda i: check_unit(x[i], _line("Row", i, name), status))


def check_covariance(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    check_symmetric(x, name, status)
    cholesky(x.map(stop_gradient), *name, status=status)


def check_correlation(x: Tensor, name: Name, status: Status = REJECTED) -> None:
    check_square(x, name)
    need = _must_be("a correlation matrix", name, status)
    loop(x.shape[0], lambda j: need(_near(x[j, j], 1), *_cell(x, j, j), ", but must be 1"))
    check_covariance(x, name, status)
