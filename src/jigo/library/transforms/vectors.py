"""Constrained vectors, and matrices made of them. Each function reads its first argument and fills its second."""

from __future__ import annotations

from jigo.compiler.dsl import (
    INF,
    Integer,
    Scalar,
    check,
    exp,
    kernel,
    log,
    loop,
    maximum,
    real,
    select,
    sqrt,
    stop_gradient,
    total,
)
from jigo.library.linear_algebra import column, dot, transpose
from jigo.library.tensor import MATRIX, VECTOR, Stored, Tensor, dense, empty
from jigo.library.transforms.scalars import Add
from jigo.messages import library as say


@kernel
def constrain_ordered(y: Tensor, x: Stored, add: Add) -> None:
    if x.shape[0] > 0:
        level = real(y[0])
        x[0] = level
        for k in range(1, x.shape[0]):
            add(y[k])
            level = level + exp(y[k])
            x[k] = level


@kernel
def unconstrain_ordered(x: Tensor, y: Stored) -> None:
    for k in range(x.shape[0]):
        y[k] = log(x[k] - x[k - 1]) if k > 0 else x[k]


@kernel
def constrain_positive_ordered(y: Tensor, x: Stored, add: Add) -> None:
    level: Scalar = 0.0
    for k in range(x.shape[0]):
        add(y[k])
        level = level + exp(y[k])
        x[k] = level


@kernel
def unconstrain_positive_ordered(x: Tensor, y: Stored) -> None:
    for k in range(x.shape[0]):
        y[k] = log(x[k] - (x[k - 1] if k > 0 else 0.0))


def constrain_unit(y: Tensor, x: Stored, add: Add) -> None:
    square = dot(y, y)
    check((square > 0) & (square < INF), say.NO_DIRECTION, length=sqrt(square))
    add(-0.5 * square)
    inverse_length = 1 / sqrt(square)
    x.assign(y.map(lambda value: value * inverse_length))


def unconstrain_unit(x: Tensor, y: Stored) -> None:
    y.assign(x)


def _helmert(k: Integer) -> Scalar:
    """What gives length 1 to the contrast (1, ..., 1, -k), with k ones."""
    return 1 / sqrt(real(k) * (real(k) + 1))


@kernel
def _from_contrasts(y: Tensor, x: Stored) -> None:
    """x = the sum of y[k] times Helmert's k-th contrast."""
    tail = 0.0
    for k in range(y.shape[0], 0, -1):
        weight = y[k - 1] * _helmert(k)
        x[k] = tail - k * weight
        tail = tail + weight
    if x.shape[0] > 0:
        x[0] = tail


def constrain_sum_to_zero(y: Tensor, x: Stored, add: Add) -> None:
    _from_contrasts(y, x)


@kernel
def unconstrain_sum_to_zero(x: Tensor, y: Stored) -> None:
    head = 0.0
    for k in range(1, x.shape[0]):
        head = head + x[k - 1]
        y[k - 1] = (head - k * x[k]) * _helmert(k)


@kernel
def constrain_simplex(y: Tensor, x: Stored, add: Add) -> None:
    """x = softmax(z), where z sums to zero; so log|J| = Σ log x + ½ log K needs only the normaliser."""
    size = x.shape[0]
    z = empty(VECTOR, (size,))
    _from_contrasts(y, z)
    largest: Scalar = 0.0
    for k in range(size):
        largest = maximum(largest, stop_gradient(z[k]))
    weights = dense(z.map(lambda value: exp(value - largest)))
    normaliser = total(size, weights.element)
    add(0.5 * log(size) - size * (largest + log(normaliser)))
    inverse = 1 / normaliser
    x.assign(weights.map(lambda value: value * inverse))


def unconstrain_simplex(x: Tensor, y: Stored) -> None:
    unconstrain_sum_to_zero(dense(x.map(log)), y)


def constrain_stochastic_columns(y: Tensor, x: Stored, add: Add) -> None:
    loop(x.shape[1], lambda j: constrain_simplex(column(y, j), column(x, j), add))


def unconstrain_stochastic_columns(x: Tensor, y: Stored) -> None:
    loop(x.shape[1], lambda j: unconstrain_simplex(column(x, j), column(y, j)))


def constrain_stochastic_rows(y: Tensor, x: Stored, add: Add) -> None:
    constrain_stochastic_columns(transpose(y), transpose(x), add)


def unconstrain_stochastic_rows(x: Tensor, y: Stored) -> None:
    unconstrain_stochastic_columns(transpose(x), transpose(y))


def _rotated(x: Tensor) -> Tensor:
    """A view with the last row and column first: Stan orders the contrasts of a matrix that way."""
    return x.view(
        MATRIX, x.shape, lambda *index: tuple(select(i == 0, n, i) - 1 for i, n in zip(index, x.shape, strict=True))
    )


def constrain_sum_to_zero_matrix(y: Tensor, x: Stored, add: Add) -> None:
    half, whole = empty(MATRIX, (x.shape[0], y.shape[1])), _rotated(x)
    loop(y.shape[1], lambda j: _from_contrasts(column(y, j), column(half, j)))
    loop(x.shape[0], lambda i: _from_contrasts(half[i], whole[i]))


def unconstrain_sum_to_zero_matrix(x: Tensor, y: Stored) -> None:
    half, whole = empty(MATRIX, (x.shape[0], y.shape[1])), _rotated(x)
    loop(x.shape[0], lambda i: unconstrain_sum_to_zero(whole[i], half[i]))
    loop(y.shape[1], lambda j: unconstrain_sum_to_zero(column(half, j), column(y, j)))
