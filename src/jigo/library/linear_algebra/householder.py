"""The QR decomposition, by Householder reflections. The compiler differentiates it."""

from __future__ import annotations

from jigo.compiler.dsl import Integer, Scalar, kernel, minimum, routine, select, sqrt
from jigo.library.linear_algebra.views import column
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, copy, empty, packed


def decompose_qr(a: Tensor, thin: bool) -> tuple[Packed, Packed]:
    """Q and R, with no negative number on the diagonal of R. A thin Q has at most as many columns as A."""
    rows, columns = a.shape
    width = minimum(rows, columns) if thin else rows
    q, r = empty(MATRIX, (rows, width)), empty(MATRIX, (width, columns))
    _decompose(q, r, packed(a))
    return q, r


@kernel
def _reflect(a: Packed, normal: Packed, weight: Scalar, first_row: Integer, first_column: Integer) -> None:
    """Multiply the corner of A from that row and column by I - weight * normal * normal'."""
    for j in range(first_column, a.shape[1]):
        along = 0.0
        for i in range(first_row, a.shape[0]):
            along += normal[i] * a[i, j]
        for i in range(first_row, a.shape[0]):
            a[i, j] -= weight * along * normal[i]


@routine
def _decompose(q: Packed, r: Packed, a: Packed) -> None:
    rows, steps = a.shape[0], minimum(*a.shape)
    work, normals = copy(a), empty(MATRIX, (rows, steps))
    weights, signs = empty(VECTOR, (steps,)), empty(VECTOR, (steps,))
    for k in range(steps):
        square = 0.0
        for i in range(k, rows):
            normals[i, k] = work[i, k]
            square += work[i, k] * work[i, k]
        # The column goes to the side opposite its first element, so that nothing cancels.
        first, length = work[k, k], select(square == 0, 0.0, sqrt(square))
        side = select(first >= 0, 1.0, -1.0)
        normals[k, k] = first + side * length
        weights[k] = select(square == 0, 0.0, 1 / (length * (length + side * first)))
        signs[k] = select(square == 0, 1.0, -side)
        _reflect(work, column(normals, k), weights[k], k, k)
    for j in range(r.shape[1]):
        for i in range(r.shape[0]):
            r[i, j] = signs[i] * work[i, j] if i <= j else 0.0
    for j in range(q.shape[1]):
        diagonal = signs[j] if j < steps else 1.0
        for i in range(rows):
            q[i, j] = select(i == j, diagonal, 0.0)
    for k in range(steps - 1, -1, -1):
        _reflect(q, column(normals, k), weights[k], k, k)
