"""Cholesky factors, covariances and correlations. Each function reads its first argument and fills its second."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import Integer, Scalar, exp, kernel, log, log1p, minimum, quotient, select, sqrt
from jigo.library.linear_algebra import cholesky, outer_gram
from jigo.library.tensor import MATRIX, VECTOR, Stored, Tensor, empty
from jigo.library.transforms.scalars import Add
from jigo.messages import library as say

Position = Callable[[Integer, Integer], Integer]


def triangle(n: Integer) -> Integer:
    """1 + 2 + ... + n."""
    return quotient(n * (n + 1), 2)


def trapezium(rows: Integer, columns: Integer) -> Integer:
    """The number of cells on and below the diagonal."""
    side = minimum(rows, columns)
    return triangle(side) + (rows - side) * columns


@kernel
def _fill_factor(y: Tensor, x: Stored, add: Add, power: Callable[[Scalar], Scalar]) -> None:
    """The rows in turn, with a logarithm on the diagonal; |J| is the product of x[i, i] ** power(i)."""
    rows, columns = x.shape
    for i in range(rows):
        start = trapezium(i, columns)
        for j in range(minimum(i, columns)):
            x[i, j] = y[start + j]
    for j in range(columns):
        logarithm = y[triangle(j) + j]
        add(power(j) * logarithm)
        x[j, j] = exp(logarithm)
        for i in range(j):
            x[i, j] = 0.0


def constrain_cholesky_factor(y: Tensor, x: Stored, add: Add) -> None:
    _fill_factor(y, x, add, lambda i: 1.0)


@kernel
def unconstrain_cholesky_factor(x: Tensor, y: Stored) -> None:
    rows, columns = x.shape
    for i in range(rows):
        for j in range(minimum(i + 1, columns)):
            y[trapezium(i, columns) + j] = log(x[i, j]) if i == j else x[i, j]


def constrain_covariance(y: Tensor, x: Stored, add: Add) -> None:
    size, factor = x.shape[0], empty(MATRIX, x.shape)
    _fill_factor(y, factor, add, lambda i: size - i + 1)
    add(size * math.log(2))
    x.assign(outer_gram(factor))


def unconstrain_covariance(x: Tensor, y: Stored) -> None:
    unconstrain_cholesky_factor(cholesky(x, say.THE_COVARIANCE_MATRIX), y)


def _by_row(i: Integer, j: Integer) -> Integer:
    return triangle(i - 1) + j


def _by_column(size: Integer) -> Position:
    return lambda i, j: j * size - triangle(j + 1) + i


@kernel
def _fill_correlation_factor(y: Tensor, x: Stored, add: Add, position: Position, power: Position) -> None:
    """Each cell takes the share tanh y of what is left of its row's length, which leaves the share sech y.

    |J| is the product of (sech y) ** power(i, j). Nothing is subtracted, so the diagonal stays positive.
    """
    tanh, sech, log_sech = (empty(VECTOR, y.shape) for _ in range(3))
    for k in range(y.shape[0]):
        exponent = select(y[k] > 0, -y[k], y[k])
        small = exp(exponent)
        inverse = 1 / (1 + small * small)
        tanh[k] = select(y[k] > 0, 1.0, -1.0) * (1 - small * small) * inverse
        sech[k] = 2 * small * inverse
        log_sech[k] = exponent + log(2 * inverse)
    for i in range(x.shape[0]):
        left = 1.0
        for j in range(i):
            cell = position(i, j)
            x[i, j], x[j, i] = left * tanh[cell], 0.0
            left = left * sech[cell]
            add(power(i, j) * log_sech[cell])
        x[i, i] = left


@kernel
def _read_correlation_factor(x: Tensor, y: Stored, position: Position) -> None:
    for i in range(x.shape[0]):
        rest = x[i, i] * x[i, i]
        for j in range(i - 1, -1, -1):
            # y = asinh(x / the length of the rest of the row)
            ratio = x[i, j] / sqrt(rest)
            sign = select(ratio < 0, -1.0, 1.0)
            y[position(i, j)] = sign * log1p(sign * ratio + ratio * ratio / (1 + sqrt(1 + ratio * ratio)))
            rest = rest + x[i, j] * x[i, j]


def constrain_cholesky_correlation(y: Tensor, x: Stored, add: Add) -> None:
    _fill_correlation_factor(y, x, add, _by_row, lambda i, j: i - j + 1)


def unconstrain_cholesky_correlation(x: Tensor, y: Stored) -> None:
    _read_correlation_factor(x, y, _by_row)


def constrain_correlation(y: Tensor, x: Stored, add: Add) -> None:
    size, factor = x.shape[0], empty(MATRIX, x.shape)
    _fill_correlation_factor(y, factor, add, _by_column(size), lambda i, j: size - j)
    product = outer_gram(factor)
    x.assign(Tensor(MATRIX, x.shape, lambda i, j: select(i == j, 1.0, product[i, j])))


def unconstrain_correlation(x: Tensor, y: Stored) -> None:
    _read_correlation_factor(cholesky(x, say.THE_CORRELATION_MATRIX), y, _by_column(x.shape[0]))
