"""Solves, inverses and determinants of any square matrix, by LU with row pivoting. A singular one gives no error."""

from __future__ import annotations

import math

from jigo.compiler.dsl import INT, Buffer, Integer, Scalar, allocate, log, loop, real, routine, scale, select
from jigo.library.linear_algebra.blocks import LARGE, block
from jigo.library.linear_algebra.lapack import fortran
from jigo.library.linear_algebra.products import accumulate, add_product
from jigo.library.linear_algebra.triangular import divide_rows
from jigo.library.linear_algebra.views import as_matrix, identity, is_tiny, transpose
from jigo.library.tensor import MATRIX, Packed, Tensor, copy, empty, filled, packed


def solve(a: Tensor, b: Tensor) -> Packed:
    """A⁻¹ B, for a vector or a matrix B."""
    x = empty(b.kind, b.shape)
    if is_tiny(a.shape[0]):
        _solve_inline(as_matrix(x), a, as_matrix(b))
    else:
        _solve(as_matrix(x), packed(a), packed(as_matrix(b)))
    return x


def invert(a: Tensor) -> Packed:
    if is_tiny(a.shape[0]):
        return solve(a, identity(a.shape[0]))
    inverse = empty(MATRIX, a.shape)
    _invert(inverse, packed(a))
    return inverse


def determinants(a: Tensor) -> tuple[Scalar, Scalar]:
    """The determinant, and the logarithm of its absolute value."""
    if is_tiny(a.shape[0]):
        rows, sign = _eliminate(_entries(a))
        pivots = [row[j] for j, row in enumerate(rows)]
        return math.prod(pivots, start=sign), sum((log(abs(pivot)) for pivot in pivots), 0.0)
    results = allocate(2)
    _determinants(results, packed(a))
    return results[0], results[1]


def _entries(a: Tensor) -> list[list[Scalar]]:
    return [[real(a[i, j]) for j in range(a.shape[0])] for i in range(a.shape[0])]


def _eliminate(rows: list[list[Scalar]]) -> tuple[list[list[Scalar]], Scalar]:
    """Straight-line elimination below the diagonal, whose stale entries stay; and the sign of its row swaps."""
    sign: Scalar
    rows, sign = list(rows), 1.0
    for j in range(len(rows)):
        for i in range(j + 1, len(rows)):
            swap, pairs = abs(rows[i][j]) > abs(rows[j][j]), list(zip(rows[j], rows[i], strict=True))
            rows[j], rows[i] = [select(swap, y, x) for x, y in pairs], [select(swap, x, y) for x, y in pairs]
            sign = select(swap, -sign, sign)
        inverse = 1 / select(rows[j][j] == 0, 1.0, rows[j][j])
        for i in range(j + 1, len(rows)):
            multiplier = rows[i][j] * inverse
            rows[i] = [value - multiplier * top for value, top in zip(rows[i], rows[j], strict=True)]
    return rows, sign


def _solve_inline(x: Packed, a: Tensor, b: Tensor) -> None:
    entries, size = _entries(a), a.shape[0]

    def solve_column(k: Integer) -> None:
        # The work on A does not depend on k, so the compiler does it once.
        rows, _ = _eliminate([[*row, b[i, k]] for i, row in enumerate(entries)])
        found: dict[int, Scalar] = {}
        for i in reversed(range(size)):
            rest = rows[i][size] - sum(rows[i][j] * value for j, value in found.items())
            x[i, k] = found[i] = rest * (1 / rows[i][i])

    loop(b.shape[1], solve_column)


@routine
def _decompose(a: Packed, swaps: Buffer) -> None:
    """Overwrite A with L, less its unit diagonal, and U. Step j swapped row j with row swaps[j]."""
    n = a.shape[0]
    if n >= LARGE:
        pivots = allocate(n, INT)
        pivots[n - 1] = 0
        fortran("lapack.dgetrf", n, n, a.buffer, n, pivots, allocate(1, INT), writes=[2, 4, 5])
        # The last pivot is n. It stands in the last slot only if LAPACK's integers are as wide as the slots.
        for j in range(n):
            swaps[j] = select(pivots[n - 1] == n, pivots[j], (pivots[j // 2] >> (j % 2 * 32)) & 0xFFFFFFFF) - 1
        return
    for j in range(n):
        best: Integer = j
        for i in range(j + 1, n):
            best = select(abs(a[i, j]) > abs(a[best, j]), i, best)
        swaps[j] = best
        for k in range(n):
            a[j, k], a[best, k] = a[best, k], a[j, k]
        multipliers = allocate(n)
        pivot = select(a[j, j] == 0, 1.0, a[j, j])
        for i in range(j + 1, n):
            multipliers[i] = a[i, j] = a[i, j] / pivot
        for k in range(j + 1, n):
            top = a[j, k]
            for i in range(j + 1, n):
                a[i, k] -= multipliers[i] * top


def _solve_adjoint(
    arguments: tuple[Packed, Packed, Packed], adjoints: tuple[Packed, Packed | None, Packed | None]
) -> None:
    """X = A⁻¹ B gives B̄ = A'⁻¹ X̄ and Ā = -B̄ X'."""
    (x, a, _), (x_bar, a_bar, b_bar) = arguments, adjoints
    w = solve(transpose(a), x_bar)
    accumulate(b_bar, w)
    if a_bar is not None:
        add_product(a_bar, w, block(x).transposed(), -1.0)


@routine(adjoint=_solve_adjoint)
def _solve(x: Packed, a: Packed, b: Packed) -> None:
    n, count = b.shape
    lower, swaps, rows = copy(a), allocate(n, INT), copy(transpose(b))
    _decompose(lower, swaps)
    upper = copy(transpose(lower))
    for j in range(n):
        lower[j, j] = 1.0
        other = swaps[j]
        for i in range(count):
            rows[i, j], rows[i, other] = rows[i, other], rows[i, j]
    divide_rows(rows, lower, False)
    divide_rows(rows, upper, True)
    x.assign(transpose(rows))


def _invert_adjoint(arguments: tuple[Packed, Packed], adjoints: tuple[Packed, Packed | None]) -> None:
    # X = A⁻¹ gives Ā = -X' X̄ X'.
    (inverse, _), (inverse_bar, a_bar) = arguments, adjoints
    if a_bar is not None:
        half = filled(MATRIX, inverse.shape)
        add_product(half, inverse_bar, block(inverse).transposed(), 1.0)
        add_product(a_bar, copy(transpose(inverse)), block(half), -1.0)


@routine(adjoint=_invert_adjoint)
def _invert(inverse: Packed, a: Packed) -> None:
    _solve(inverse, a, copy(identity(a.shape[0])))


def _determinants_adjoint(arguments: tuple[Packed, Packed], adjoints: tuple[Packed, Packed | None]) -> None:
    """d log|det A| / dA = A'⁻¹, and d det A / dA is det A times that."""
    (results, a), (results_bar, a_bar) = arguments, adjoints
    weight = scale(results_bar[0], results[0]) + results_bar[1]
    accumulate(a_bar, transpose(invert(a)).map(lambda value: scale(weight, value)))


@routine(adjoint=_determinants_adjoint)
def _determinants(results: Buffer, a: Packed) -> None:
    factors, swaps = copy(a), allocate(a.shape[0], INT)
    _decompose(factors, swaps)
    product = 1.0
    logarithm: Scalar = 0.0
    for j in range(a.shape[0]):
        product *= select(swaps[j] == j, factors[j, j], -factors[j, j])
        logarithm += log(abs(factors[j, j]))
    results[0], results[1] = product, logarithm
