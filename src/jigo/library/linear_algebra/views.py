"""Matrices that need no memory of their own."""

from __future__ import annotations

from typing import Any

from jigo.compiler.dsl import Integer, maximum, minimum, select
from jigo.library.tensor import MATRIX, ROW_VECTOR, VECTOR, Packed, Tensor, dense

# Up to this constant size, factorisations and solves become straight-line code.
_LARGEST_INLINED = 4


class Diagonal(Tensor):
    """A diagonal matrix, by which a product only scales rows or columns."""

    def __init__(self, values: Tensor) -> None:
        self.values = dense(values)
        super().__init__(MATRIX, values.shape * 2, lambda i, j: select(i == j, self.values[j], 0.0))


def is_tiny(size: Integer) -> bool:
    return isinstance(size, int) and size <= _LARGEST_INLINED


def transpose(x: Tensor) -> Any:
    if x.kind == MATRIX:
        return x.view(MATRIX, x.shape[::-1], lambda i, j: (j, i))
    kind = ROW_VECTOR if x.kind == VECTOR else VECTOR
    return Packed(kind, x.shape, x.buffer) if isinstance(x, Packed) else x.view(kind, x.shape, lambda i: (i,))


def column(a: Tensor, j: Integer) -> Any:
    if isinstance(a, Packed):
        return Packed(VECTOR, a.shape[:1], a.buffer.view(a.position(0, j)))
    return a.view(VECTOR, a.shape[:1], lambda i: (i, j))


def as_matrix(x: Tensor) -> Any:
    """A matrix as it is, or a vector as one column, or a row vector as one row."""
    if x.kind == MATRIX:
        return x
    shape, axis = ((1, *x.shape), 1) if x.kind == ROW_VECTOR else ((*x.shape, 1), 0)
    return (
        Packed(MATRIX, shape, x.buffer)
        if isinstance(x, Packed)
        else x.view(MATRIX, shape, lambda *index: (index[axis],))
    )


def identity(size: Integer) -> Tensor:
    return Tensor(MATRIX, (size, size), lambda i, j: select(i == j, 1.0, 0.0))


def lower_triangle(a: Tensor) -> Tensor:
    """`a` with zeros above the diagonal."""
    return Tensor(MATRIX, a.shape, lambda i, j: select(i >= j, a[i, j], 0.0))


def mirror_lower(a: Tensor) -> Tensor:
    """The symmetric matrix with the lower triangle of `a`."""
    return a.view(MATRIX, a.shape, lambda i, j: (maximum(i, j), minimum(i, j)))
