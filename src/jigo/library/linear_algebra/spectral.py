"""Eigenvalues, singular values and the pseudoinverse of finite matrices, from LAPACK."""

from __future__ import annotations

import sys

from jigo.compiler.dsl import INT, Buffer, Integer, Scalar, allocate, check, maximum, minimum, routine, scale, select
from jigo.library.linear_algebra.lapack import fortran_of_size
from jigo.library.linear_algebra.products import accumulate, multiply
from jigo.library.linear_algebra.views import transpose
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, copy, empty, packed
from jigo.messages import library as say


def decompose_symmetric(a: Tensor) -> tuple[Packed, Packed]:
    """The eigenvectors, and the eigenvalues from the least."""
    vectors, values = empty(MATRIX, a.shape), empty(VECTOR, a.shape[:1])
    _decompose_symmetric(vectors, values, packed(a))
    return vectors, values


def decompose_singular(a: Tensor) -> tuple[Packed, Packed, Packed]:
    """The thin U, s and V with A = U diag(s) V', the values from the largest."""
    (m, n), k = a.shape, minimum(*a.shape)
    u, s, v = empty(MATRIX, (m, k)), empty(VECTOR, (k,)), empty(MATRIX, (n, k))
    _decompose_singular(u, s, v, packed(a))
    return u, s, v


def pseudoinverse(a: Tensor) -> Packed:
    result = empty(MATRIX, a.shape[::-1])
    _pseudoinverse(result, packed(a))
    return result


def _status() -> Buffer:
    slot = allocate(1, INT)
    slot[0] = 0
    return slot


def _product(first: Tensor, *rest: Tensor) -> Tensor:
    return multiply(first, _product(*rest)) if rest else first


def _difference(a: Tensor, b: Tensor) -> Tensor:
    return Tensor(MATRIX, a.shape, lambda i, j: a[i, j] - b[i, j])


def _outside(basis: Tensor, dual: Tensor, x: Tensor) -> Tensor:
    """(I - basis * dual) X."""
    return _difference(x, _product(basis, dual, x))


def _symmetric_adjoint(
    arguments: tuple[Packed, Packed, Packed], adjoints: tuple[Packed, Packed, Packed | None]
) -> None:
    # Ā = V (diag(w̄) + F ∘ (T - T') / 2) V', where T = V' V̄ and F[i, j] = 1 / (w[j] - w[i]). The symmetric part
    # of T has no effect on a symmetric A, but at close eigenvalues its rounding error would swamp the rest.
    (v, w, _), (v_bar, w_bar, a_bar) = arguments, adjoints
    turn = multiply(transpose(v), v_bar)

    def middle(i: Integer, j: Integer) -> Scalar:
        return select(i == j, w_bar[j], scale(turn[i, j] - turn[j, i], 0.5 / (w[j] - w[i])))

    accumulate(a_bar, _product(v, Tensor(MATRIX, v.shape, middle), transpose(v)))


@routine(adjoint=_symmetric_adjoint)
def _decompose_symmetric(vectors: Packed, values: Packed, a: Packed) -> None:
    n = a.shape[0]
    if n > 0:
        vectors.assign(a)
        reals, integers, status = 2 * n * n + 64 * n, 5 * n + 3, _status()
        work = (allocate(reals), reals, allocate(integers, INT), integers, status)
        fortran_of_size(
            n, "lapack.dsyevd", "V", "L", n, vectors.buffer, n, values.buffer, *work, writes=[3, 5, 6, 8, 10]
        )
        check(status[0] == 0, say.EIGENVALUES_FAILED)


def _singular_adjoint(
    arguments: tuple[Packed, Packed, Packed, Packed], adjoints: tuple[Packed, Packed, Packed, Packed | None]
) -> None:
    # Townsend (2016), "Differentiating the singular value decomposition".
    (u, s, v, _), (u_bar, s_bar, v_bar, a_bar) = arguments, adjoints
    left, right = multiply(transpose(u), u_bar), multiply(transpose(v), v_bar)

    def middle(i: Integer, j: Integer) -> Scalar:
        turn = (left[i, j] - left[j, i]) * s[j] + s[i] * (right[i, j] - right[j, i])
        return select(i == j, s_bar[j], scale(turn, 1 / ((s[j] - s[i]) * (s[j] + s[i]))))

    def outside(basis: Packed, adjoint: Packed) -> Tensor:
        part = _outside(basis, transpose(basis), adjoint)
        return Tensor(MATRIX, part.shape, lambda i, j: scale(part[i, j], 1 / s[j]))

    accumulate(a_bar, _product(u, Tensor(MATRIX, left.shape, middle), transpose(v)))
    accumulate(a_bar, multiply(outside(u, u_bar), transpose(v)))
    accumulate(a_bar, multiply(u, transpose(outside(v, v_bar))))


@routine(adjoint=_singular_adjoint)
def _decompose_singular(u: Packed, s: Packed, v: Packed, a: Packed) -> None:
    (m, n), k = a.shape, s.shape[0]
    if k > 0:
        rows, reals, status = empty(MATRIX, (k, n)), 4 * k * k + 64 * k + m + n, _status()
        results = (s.buffer, u.buffer, m, rows.buffer, k, allocate(reals), reals, allocate(8 * k, INT), status)
        fortran_of_size(
            maximum(m, n), "lapack.dgesdd", "S", m, n, copy(a).buffer, m, *results, writes=[3, 5, 6, 8, 10, 12, 13]
        )
        check(status[0] == 0, say.SINGULAR_VALUES_FAILED)
        v.assign(transpose(rows))


def _pseudoinverse_adjoint(arguments: tuple[Packed, Packed], adjoints: tuple[Packed, Packed | None]) -> None:
    # At a constant rank, Ā = -X' X̄ X' + (I - A X) X̄' X X' + ((I - X A) X̄ X' X)' (Golub and Pereyra, 1973).
    (x, a), (x_bar, a_bar) = arguments, adjoints
    x_transposed = copy(transpose(x))
    columns = _outside(a, x, multiply(multiply(transpose(x_bar), x), x_transposed))
    accumulate(a_bar, _difference(columns, _product(x_transposed, x_bar, x_transposed)))
    accumulate(a_bar, transpose(_outside(x, a, _product(x_bar, x_transposed, x))))


@routine(adjoint=_pseudoinverse_adjoint)
def _pseudoinverse(result: Packed, a: Packed) -> None:
    u, s, v = decompose_singular(a)
    # Singular values at the level of the largest one's rounding error count as zero.
    tolerance = sys.float_info.epsilon * maximum(*a.shape)
    scaled = Tensor(MATRIX, v.shape, lambda i, j: select(s[j] > tolerance * s[0], v[i, j] / s[j], 0.0))
    result.assign(multiply(scaled, transpose(u)))
