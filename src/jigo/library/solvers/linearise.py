"""Jacobians and their inverses, as constants that steer a solver and carry no gradient."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import INF, Integer, Scalar, is_nan, kernel, maximum, select, stop_gradient
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, copy, empty

# A little above the root of the rounding unit, which balances rounding against curvature.
_DIFFERENCE = 1e-7


def vector(size: Integer, element: Callable[[Integer], Scalar]) -> Packed:
    return copy(Tensor(VECTOR, (size,), element))


@kernel
def largest(size: Integer, element: Callable[[Integer], Scalar]) -> Scalar:
    """The greatest absolute value, with NaN counted as infinity."""
    result: Scalar = 0.0
    for i in range(size):
        magnitude = abs(stop_gradient(element(i)))
        result = maximum(result, select(is_nan(magnitude), INF, magnitude))
    return result


@kernel
def jacobian(function: Callable[[Tensor], Tensor], size: Integer, point: Tensor, least_scale: Scalar) -> Packed:
    """Differences of a function with `size` values. They step upward, since many systems need states from 0 up."""
    result = empty(MATRIX, (size, point.shape[0]))
    centre = empty(VECTOR, (size,))
    for column in range(-1, point.shape[0]):
        moved = copy(point.map(stop_gradient))
        step = _DIFFERENCE * (abs(moved[max(column, 0)]) + least_scale)
        if column >= 0:
            moved[column] += step
        value = function(moved).map(stop_gradient)
        if column < 0:
            centre.assign(value)
        else:
            for i in range(size):
                result[i, column] = stop_gradient((value[i] - centre[i]) / step)
    return result


@kernel
def invert(matrix: Tensor) -> Packed:
    """Gauss-Jordan elimination by columns. A singular matrix gives infinities, from which a solver can retreat."""
    size = matrix.shape[0]
    both = copy(Tensor(MATRIX, (2 * size, size), lambda i, j: select(i == j + size, 1.0, 0.0)))
    matrix.each(lambda i, j: both.__setitem__((i, j), stop_gradient(matrix[i, j])))
    for k in range(size):
        best: Integer = k
        for j in range(k + 1, size):
            best = select(abs(both[k, j]) > abs(both[k, best]), j, best)
        reciprocal = 1 / both[k, best]
        pivot = empty(VECTOR, (2 * size,))
        for i in range(2 * size):
            pivot[i] = both[i, best] * reciprocal
            both[i, best] = both[i, k]
            both[i, k] = pivot[i]
        for j in range(size):
            factor = both[k, j]
            if j != k and factor != 0:
                for i in range(2 * size):
                    both[i, j] -= factor * pivot[i]
    return copy(both.view(MATRIX, (size, size), lambda i, j: (i + size, j)))
