"""Dot products and matrix products."""

from __future__ import annotations

from jigo.compiler.dsl import Scalar, minimum, real, routine, total
from jigo.library.linear_algebra.blocks import LARGE, Block, block, update, update_large
from jigo.library.linear_algebra.views import Diagonal, is_tiny, mirror_lower, transpose
from jigo.library.tensor import MATRIX, VECTOR, Packed, Stored, Tensor, copy, dense, empty, packed, shared_size

# Each panel of a product reads A again, so A is taken in square tiles that stay in the cache.
_TILE = 256


def dot(x: Tensor, y: Tensor) -> Scalar:
    return total(shared_size(x.shape[0], y.shape[0]), lambda k: x[k] * y[k])


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """A matrix times a vector or a matrix. Where each element is one cheap dot product, the result is lazy."""
    if isinstance(a, Diagonal):
        return Tensor(b.kind, b.shape, lambda i, *rest: a.values[i] * b.element(i, *rest))
    if isinstance(b, Diagonal):
        return Tensor(MATRIX, a.shape, lambda i, j: a[i, j] * b.values[j])
    return _multiply_dense(a, b)


def _multiply_dense(a: Tensor, b: Tensor) -> Tensor:
    inner = shared_size(a.shape[1], b.shape[0])
    if b.kind != MATRIX:
        b = dense(b)
        return Tensor(VECTOR, a.shape[:1], lambda i: total(inner, lambda k: a[i, k] * b[k]))
    shape = (a.shape[0], b.shape[1])
    if is_tiny(inner):
        a, b = dense(a), dense(b)
        return Tensor(MATRIX, shape, lambda i, j: total(inner, lambda k: a[i, k] * b[k, j]))
    result = empty(MATRIX, shape)
    _product(result, packed(a), packed(b))
    return result


def outer_gram(a: Tensor) -> Stored:
    """A A', exactly symmetric."""
    a = dense(a)
    return copy(mirror_lower(multiply(a, transpose(a))))


def accumulate(target: Stored | None, source: Tensor) -> None:
    """target += source, for an adjoint that may not be needed."""
    if target is not None:
        target.each(lambda *index: target.__setitem__(index, target[index] + source[index]))


@routine
def add_product(c: Packed, a: Packed, b: Block, factor: Scalar) -> None:
    """C += factor * A B, where B is a packed matrix or the transpose of one."""
    (m, n), k = c.shape, a.shape[1]
    if real(m) * n * k < LARGE**3 / 4 or minimum(minimum(m, n), k) < 16:
        for p in range(0, k, _TILE):
            for i in range(0, m, _TILE):
                rows, inner = minimum(_TILE, m - i), minimum(_TILE, k - p)
                update(block(c).at(i, 0), block(a).at(i, p), b.at(p, 0), rows, n, inner, factor)
    else:
        update_large(block(c), block(a), b, m, n, k, factor)


def _product_adjoint(
    arguments: tuple[Packed, Packed, Packed], adjoints: tuple[Packed, Packed | None, Packed | None]
) -> None:
    """C = A B gives Ā = C̄ B' and B̄ = A' C̄."""
    (_, a, b), (c_bar, a_bar, b_bar) = arguments, adjoints
    if a_bar is not None:
        add_product(a_bar, c_bar, block(b).transposed(), 1.0)
    if b_bar is not None:
        add_product(b_bar, copy(transpose(a)), block(c_bar), 1.0)


@routine(adjoint=_product_adjoint)
def _product(c: Packed, a: Packed, b: Packed) -> None:
    for index in range(c.size):
        c.buffer[index] = 0.0
    add_product(c, a, block(b), 1.0)
