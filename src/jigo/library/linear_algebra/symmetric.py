"""The Cholesky factor of a positive definite matrix, and what follows from it."""

from __future__ import annotations

from jigo.compiler.dsl import (
    INF,
    INT,
    NAN,
    Integer,
    Part,
    Scalar,
    Status,
    allocate,
    check,
    kernel,
    log,
    loop,
    minimum,
    routine,
    select,
    sqrt,
    total,
)
from jigo.library.linear_algebra.blocks import (
    LARGE,
    PANEL,
    WIDE_PANEL,
    Block,
    block,
    scale_column,
    update,
    update_column,
    update_large,
)
from jigo.library.linear_algebra.lapack import fortran
from jigo.library.linear_algebra.products import accumulate, add_product, outer_gram
from jigo.library.linear_algebra.triangular import (
    divide_rows,
    invert_lower,
    solve_lower,
    solve_lower_transposed,
    substitute_backward,
    substitute_large,
)
from jigo.library.linear_algebra.views import is_tiny, lower_triangle, transpose
from jigo.library.tensor import MATRIX, Packed, Stored, Tensor, copy, empty, filled, packed
from jigo.messages import library as say

_ROUNDING = 2.0**-52


def cholesky(a: Tensor, *name: Part, status: Status = Status.REJECTED, may_be_singular: bool = False) -> Packed:
    """The L with L L' = A, from the lower triangle of A. `name` names A if it is not positive definite.

    With `may_be_singular`, a factorisation that fails is tried again with a margin for rounding.
    """
    size = a.shape[0]
    factor = empty(MATRIX, (size, size))
    if is_tiny(size):
        _factorise_inline(factor, a)
    else:
        (_factorise_with_retry if may_be_singular else _factorise)(factor, packed(a))

    def check_pivot(j: Integer) -> None:
        is_positive = (factor[j, j] > 0) & (factor[j, j] < INF)
        check(is_positive, say.NOT_POSITIVE_DEFINITE, name=name or say.THE_MATRIX, index=j + 1, status=status)

    loop(size, check_pivot)
    return factor


def _with_rounding_margin(a: Tensor) -> Tensor:
    """A with its diagonal raised by the share n ε, the bound on the error of L L' (Higham 2002, theorem 10.3)."""
    share = _ROUNDING * a.shape[0]
    return Tensor(MATRIX, a.shape, lambda i, j: a[i, j] * select(i == j, 1 + share, 1.0))


def solve_cholesky(factor: Tensor, b: Tensor) -> Stored:
    """(L L')⁻¹ B, for a vector or a matrix B."""
    factor = packed(factor)
    return solve_lower_transposed(factor, solve_lower(factor, b))


def invert_cholesky(factor: Tensor) -> Stored:
    """(L L')⁻¹."""
    if is_tiny(factor.shape[0]):
        return outer_gram(transpose(invert_lower(factor)))
    inverse = empty(MATRIX, factor.shape)
    _invert(inverse, packed(factor))
    return inverse


def log_diagonal(factor: Tensor) -> Scalar:
    """Σ log L[i, i], which is half the log determinant of L L'."""
    return total(factor.shape[0], lambda i: log(factor[i, i]))


def _factorise_inline(factor: Packed, a: Tensor) -> None:
    found: dict[tuple[int, int], Scalar] = {}
    for j in range(factor.shape[0]):
        for i in range(j, factor.shape[0]):
            rest = a[i, j] - sum(found[i, k] * found[j, k] for k in range(j))
            factor[i, j] = found[i, j] = sqrt(rest) if i == j else rest * (1 / found[j, j])
            if i > j:
                factor[j, i] = 0.0


@routine
def solve_symmetric(g: Packed, factor: Packed) -> None:
    """Overwrite the lower triangle T of `g` with the whole symmetric G for which G L has the lower triangle T."""
    if g.shape[0] < LARGE:
        _solve_by_panels(block(g), block(factor), g.shape[0], False)
    else:
        _solve_by_panels(block(g), block(factor), g.shape[0], True)


@routine
def _solve_by_panels(work: Block, factor: Block, n: Integer, wide: bool) -> None:
    # Column j of the equation involves only the columns of G from j on, so they are found from the last.
    g, lower = Block(work.buffer, 1, work.across), Block(factor.buffer, 1, factor.across)
    step, subtract, divide = (WIDE_PANEL, update_large, _divide_large) if wide else (PANEL, update, substitute_backward)
    for end in range(n, 0, -step):
        start = max(end - step, 0)
        width, below = end - start, n - end
        if below > 0:
            subtract(g.at(end, start), g.at(end, end), lower.at(end, start), below, width, below, -1.0)
            divide(g.at(end, start), lower.at(start, start), below, width)
            for i in range(end, n):
                for j in range(start, end):
                    g[j, i] = g[i, j]
            subtract(g.at(start, start), g.at(start, end), lower.at(end, start), width, width, below, -1.0)
        if wide:
            _solve_by_panels(g.at(start, start), lower.at(start, start), width, False)
        else:
            _solve_corner(g.at(start, start), lower.at(start, start), width)


def _divide_large(x: Block, lower: Block, m: Integer, n: Integer) -> None:
    substitute_large(x, lower, m, n, "N")


@kernel
def _solve_corner(g: Block, lower: Block, n: Integer) -> None:
    for j in range(n - 1, -1, -1):
        inverse = 1 / lower[j, j]
        for i in range(n - 1, j - 1, -1):
            rest = g[i, j]
            for k in range(j + 1, n):
                rest = rest - g[i, k] * lower[k, j]
            g[i, j] = g[j, i] = rest * inverse


def _factorise_adjoint(arguments: tuple[Packed, Packed], adjoints: tuple[Packed, Packed | None]) -> None:
    cholesky_adjoint(arguments[0], *adjoints)


def cholesky_adjoint(factor: Packed, g: Packed, a_bar: Packed | None) -> None:
    """Add to the adjoint of A. On entry `g` is that of L, and it is overwritten.

    A = L L' gives L̄ = the lower triangle of G L, where G is Ā below the diagonal and 2 Ā on it.
    """
    solve_symmetric(g, factor)
    accumulate(a_bar, Tensor(MATRIX, g.shape, lambda i, j: select(i > j, g[i, j], select(i == j, 0.5 * g[i, j], 0.0))))


@kernel
def _factorise_panels(factor: Packed) -> None:
    n, work = factor.shape[0], block(factor)
    for start in range(0, n, PANEL):
        width = minimum(PANEL, n - start)
        if start > 0:
            done = work.at(start, 0)
            update(work.at(start, start), done, done.transposed(), n - start, width, start, -1.0)
        for j in range(start, start + width):
            if j > start:
                update_column(work.at(j, j), work.at(j, start), work.at(j, start).transposed(), n - j, j - start, -1.0)
            pivot = sqrt(factor[j, j])
            factor[j, j] = pivot
            scale_column(work.at(j + 1, j), n - j - 1, 1 / pivot)


@routine(adjoint=_factorise_adjoint)
def _factorise(factor: Packed, a: Packed) -> None:
    """A failure leaves a pivot that is not positive."""
    n = a.shape[0]
    for index in range(a.size):
        factor.buffer[index] = a.buffer[index]
    if n < LARGE:
        _factorise_panels(factor)
    else:
        failed = allocate(1, INT)
        failed[0] = 0
        fortran("lapack.dpotrf", "L", n, factor.buffer, n, failed, writes=[2, 4])
        if failed[0] > 0:
            factor[failed[0] - 1, failed[0] - 1] = NAN
    for j in range(n):
        for i in range(j):
            factor[i, j] = 0.0


@routine(adjoint=_factorise_adjoint)
def _factorise_with_retry(factor: Packed, a: Packed) -> None:
    _factorise(factor, a)
    if total(a.shape[0], lambda j: select(factor[j, j] > 0, 0.0, 1.0)) > 0:
        _factorise(factor, copy(_with_rounding_margin(a)))


def _invert_adjoint(arguments: tuple[Packed, Packed], adjoints: tuple[Packed, Packed | None]) -> None:
    # X = (L L')⁻¹ gives L̄ = -X (X̄ + X̄') L'⁻¹.
    (inverse, factor), (inverse_bar, factor_bar) = arguments, adjoints
    both = copy(Tensor(MATRIX, inverse.shape, lambda i, j: inverse_bar[i, j] + inverse_bar[j, i]))
    divide_rows(both, factor, False)
    product = filled(MATRIX, inverse.shape)
    add_product(product, inverse, block(both), -1.0)
    accumulate(factor_bar, lower_triangle(product))


@routine(adjoint=_invert_adjoint)
def _invert(inverse: Packed, factor: Packed) -> None:
    # (L L')⁻¹ L = L'⁻¹, whose lower triangle is its diagonal.
    for index in range(inverse.size):
        inverse.buffer[index] = 0.0
    for j in range(inverse.shape[0]):
        inverse[j, j] = 1 / factor[j, j]
    solve_symmetric(inverse, factor)
