"""Solves with a lower triangular matrix, whose upper part is never read."""

from __future__ import annotations

from jigo.compiler.dsl import Integer, Scalar, kernel, loop, minimum, real, routine
from jigo.library.linear_algebra.blocks import LARGE, PANEL, Block, block, scale_column, update, update_column
from jigo.library.linear_algebra.lapack import fortran
from jigo.library.linear_algebra.products import accumulate, add_product
from jigo.library.linear_algebra.views import column, identity, is_tiny, lower_triangle, transpose
from jigo.library.tensor import MATRIX, Packed, Stored, Tensor, copy, dense, empty, filled, packed, shared_size


def solve_lower(factor: Tensor, b: Tensor) -> Stored:
    """L⁻¹ B, for a vector or a matrix B."""
    return _solve(factor, b, False)


def solve_lower_transposed(factor: Tensor, b: Tensor) -> Stored:
    """L'⁻¹ B, for a vector or a matrix B."""
    return _solve(factor, b, True)


def invert_lower(factor: Tensor) -> Stored:
    return solve_lower(factor, identity(factor.shape[0]))


def _solve(factor: Tensor, b: Tensor, transposed: bool) -> Stored:
    size = shared_size(factor.shape[0], b.shape[0])
    if is_tiny(size):
        factor, x = dense(factor), empty(b.kind, (size, *b.shape[1:]))
        if b.kind == MATRIX:
            loop(b.shape[1], lambda j: _solve_inline(factor, column(b, j), column(x, j), transposed))
        else:
            _solve_inline(factor, b, x, transposed)
        return x
    if b.kind != MATRIX:
        x = empty(b.kind, b.shape)
        _solve_vector(x, packed(factor), packed(b), transposed)
        return x
    # With one right-hand side in each row, every step works on whole columns.
    x = empty(MATRIX, b.shape[::-1])
    _solve_rows(x, packed(factor), packed(transpose(b)), transposed)
    return transpose(x)


def _solve_inline(factor: Tensor, b: Tensor, x: Stored, transposed: bool) -> None:
    found: dict[int, Scalar] = {}
    matrix = transpose(factor) if transposed else factor
    for i in range(x.shape[0])[:: -1 if transposed else 1]:
        x[i] = found[i] = (b[i] - sum(matrix[i, k] * value for k, value in found.items())) * (1 / real(matrix[i, i]))


def _vector_adjoint(
    arguments: tuple[Packed, Packed, Packed, bool], adjoints: tuple[Packed, Packed | None, Packed | None, bool]
) -> None:
    """x = L⁻¹ b gives b̄ = L'⁻¹ x̄, and L̄ = the lower triangle of -b̄ x'. For x = L'⁻¹ b it is that of -x b̄'."""
    (x, factor, _, transposed), (x_bar, factor_bar, b_bar, _) = arguments, adjoints
    w = empty(x.kind, x.shape)
    _solve_vector(w, factor, x_bar, not transposed)
    accumulate(b_bar, w)
    if factor_bar is not None:
        _subtract_lower_outer(factor_bar, *((x, w) if transposed else (w, x)))


@kernel
def _subtract_lower_outer(a: Packed, left: Packed, right: Packed) -> None:
    for j in range(a.shape[0]):
        for i in range(j, a.shape[0]):
            a[i, j] -= left[i] * right[j]


@routine(adjoint=_vector_adjoint)
def _solve_vector(x: Packed, factor: Packed, b: Packed, transposed: bool) -> None:
    size = x.shape[0]
    if transposed:
        for j in range(size - 1, -1, -1):
            rest = b[j]
            for i in range(j + 1, size):
                rest -= factor[i, j] * x[i]
            x[j] = rest * (1 / factor[j, j])
    else:
        x.assign(b)
        for j in range(size):
            value = x[j] * (1 / factor[j, j])
            x[j] = value
            for i in range(j + 1, size):
                x[i] -= factor[i, j] * value


@routine
def substitute(x: Block, upper: Block, m: Integer, n: Integer) -> None:
    """Overwrite X, of m by n with contiguous columns, with X U⁻¹ for an upper triangular U."""
    x = Block(x.buffer, 1, x.across)
    for start in range(0, n, PANEL):
        width = minimum(PANEL, n - start)
        if start > 0:
            update(x.at(0, start), x, upper.at(0, start), m, width, start, -1.0)
        for j in range(start, start + width):
            if j > start:
                update_column(x.at(0, j), x.at(0, start), upper.at(start, j), m, j - start, -1.0)
            scale_column(x.at(0, j), m, 1 / upper[j, j])


def substitute_backward(x: Block, lower: Block, m: Integer, n: Integer) -> None:
    """Overwrite X with X L⁻¹. Taken from its last row and column, L is upper triangular."""
    last = Block(lower.at(n - 1, n - 1).buffer, -lower.down, -lower.across)
    substitute(Block(x.at(0, n - 1).buffer, 1, -x.across), last, m, n)


def substitute_large(x: Block, lower: Block, m: Integer, n: Integer, letter: str) -> None:
    """Overwrite X with X L⁻¹ ("N") or X L'⁻¹ ("T"), by BLAS."""
    operands = (lower.buffer, lower.across, x.buffer, x.across)
    fortran("blas.dtrsm", "R", "L", letter, "N", m, n, 1.0, *operands, writes=[9])


@routine
def divide_rows(x: Packed, factor: Packed, transposed: bool) -> None:
    """Overwrite each row of X with L⁻¹, or L'⁻¹, times it."""
    m, n = x.shape
    if n >= LARGE and m >= 16:
        substitute_large(block(x), block(factor), m, n, "N" if transposed else "T")
    elif transposed:
        substitute_backward(block(x), block(factor), m, n)
    else:
        substitute(block(x), block(factor).transposed(), m, n)


def _rows_adjoint(
    arguments: tuple[Packed, Packed, Packed, bool], adjoints: tuple[Packed, Packed | None, Packed | None, bool]
) -> None:
    """As `_vector_adjoint`, summed over the rows."""
    (x, factor, _, transposed), (w, factor_bar, b_bar, _) = arguments, adjoints
    divide_rows(w, factor, not transposed)
    accumulate(b_bar, w)
    if factor_bar is not None:
        left, right = (x, w) if transposed else (w, x)
        product = filled(MATRIX, factor.shape)
        add_product(product, copy(transpose(left)), block(right), -1.0)
        accumulate(factor_bar, lower_triangle(product))


@routine(adjoint=_rows_adjoint)
def _solve_rows(x: Packed, factor: Packed, b: Packed, transposed: bool) -> None:
    x.assign(b)
    divide_rows(x, factor, transposed)
