"""Dot products, quadratic forms, traces, and products with diagonal matrices."""

from __future__ import annotations

from jigo.compiler.dsl import Scalar, minimum, select
from jigo.library import effects
from jigo.library.arguments import argument, argument_text, same_extent, same_shape, same_size, square_size
from jigo.library.effects import Action, Effect
from jigo.library.functions.reductions import sum_of, sum_of_squares
from jigo.library.functions.slices import diagonal
from jigo.library.linear_algebra import (
    Diagonal,
    as_matrix,
    column,
    dot,
    lower_triangle,
    mirror_lower,
    multiply,
    outer_gram,
    transpose,
)
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, ROW_VECTOR, VECTOR, Tensor, dense
from jigo.library.transforms.checks import check_symmetric
from jigo.messages import library as say

_ALIKE = ("vector, vector", "row_vector, row_vector", "matrix, matrix")
_FORMS = ("matrix, vector -> real", "matrix, matrix -> matrix")


@function("dot_product", "vectors, vectors -> real", "array[] real, array[] real -> real", effect=effects.CONTRACTS)
def dot_product(x: Tensor, y: Tensor) -> Scalar:
    same_shape(x, y)
    return dot(x, y)


@function("rows_dot_product", *[f"{pair} -> vector" for pair in _ALIKE], effect=effects.CONTRACTS)
def rows_dot_product(x: Tensor, y: Tensor) -> Tensor:
    a, b = as_matrix(x), as_matrix(y)
    return Tensor(VECTOR, same_shape(a, b)[:1], lambda i: dot(a[i], b[i]))


@function("columns_dot_product", *[f"{pair} -> row_vector" for pair in _ALIKE], effect=effects.CONTRACTS)
def columns_dot_product(x: Tensor, y: Tensor) -> Tensor:
    a, b = as_matrix(x), as_matrix(y)
    return Tensor(ROW_VECTOR, same_shape(a, b)[1:], lambda j: dot(column(a, j), column(b, j)))


@function("rows_dot_self", "vectors | matrix -> vector", effect=effects.SQUARES)
def rows_dot_self(x: Tensor) -> Tensor:
    a = as_matrix(x)
    return Tensor(VECTOR, a.shape[:1], lambda i: sum_of_squares(a[i]))


@function("columns_dot_self", "vectors | matrix -> row_vector", effect=effects.SQUARES)
def columns_dot_self(x: Tensor) -> Tensor:
    a = as_matrix(x)
    return Tensor(ROW_VECTOR, a.shape[1:], lambda j: sum_of_squares(column(a, j)))


function("tcrossprod", "matrix -> matrix", effect=effects.SQUARES)(outer_gram)
function("crossprod", "matrix -> matrix", effect=effects.SQUARES)(lambda a: outer_gram(transpose(a)))
function("multiply_lower_tri_self_transpose", "matrix -> matrix", effect=effects.SQUARES)(
    lambda a: outer_gram(lower_triangle(a))
)


@function("symmetrize_from_lower_tri", "matrix -> matrix", effect=effects.REARRANGES)
def symmetrize_from_lower_tri(a: Tensor) -> Tensor:
    square_size(a)
    return mirror_lower(dense(a))


@function("diag_pre_multiply", "vectors, matrix -> matrix", effect=effects.MULTIPLIES)
def diag_pre_multiply(x: Tensor, a: Tensor) -> Tensor:
    same_extent(x, 0, a, 0)
    return multiply(Diagonal(x), a)


@function("diag_post_multiply", "matrix, vectors -> matrix", effect=effects.MULTIPLIES)
def diag_post_multiply(a: Tensor, x: Tensor) -> Tensor:
    same_extent(a, 1, x, 0)
    return multiply(a, Diagonal(x))


@function("quad_form_diag", "matrix, vectors -> matrix", effect=Effect(Action.MULTIPLIES, (0, 1, 1)))
def quad_form_diag(a: Tensor, x: Tensor) -> Tensor:
    square_size(a)
    size, x = same_extent(a, 0, x, 0), dense(x)
    return Tensor(MATRIX, (size, size), lambda i, j: a[i, j] * (x[i] * x[j]))


@function("add_diag", "matrix, real | vectors -> matrix", effect=Effect(Action.ADDS, (0, 1), keeps_shape=True))
def add_diag(a: Tensor, x: Scalar | Tensor) -> Tensor:
    if not isinstance(x, Tensor):
        return Tensor(MATRIX, a.shape, lambda i, j: a[i, j] + select(i == j, x, 0.0))
    size, added = minimum(*a.shape), dense(x)
    same_size(size, added.shape[0], say.DIAGONAL_OF(name=argument_text(0)), say.SIZE_OF(name=argument_text(1)))
    return Tensor(MATRIX, a.shape, lambda i, j: a[i, j] + select(i == j, added[minimum(j, size - 1)], 0.0))


def _half_form(a: Tensor, b: Tensor, position: int = 0) -> tuple[Tensor, Tensor]:
    """B and A B, for the form B' A B of the arguments at `position` and after it."""
    square_size(a, position)
    same_extent(a, 1, b, 0, (position, position + 1))
    b = dense(b)
    return b, multiply(a, b)


def _sum_of_products(a: Tensor, b: Tensor) -> Scalar:
    return sum_of(Tensor(a.kind, a.shape, lambda *index: a[index] * b[index]))


@function("quad_form", *_FORMS, effect=effects.QUADRATIC_FORM)
def quad_form(a: Tensor, b: Tensor) -> Scalar | Tensor:
    b, product = _half_form(a, b)
    return multiply(transpose(b), product) if b.kind == MATRIX else dot(b, product)


@function("quad_form_sym", *_FORMS, effect=effects.QUADRATIC_FORM)
def quad_form_sym(a: Tensor, b: Tensor) -> Scalar | Tensor:
    a = dense(a)
    check_symmetric(a, argument(0))
    form = dense(quad_form(a, b))
    return Tensor(MATRIX, form.shape, lambda i, j: 0.5 * (form[i, j] + form[j, i])) if b.kind == MATRIX else form


function("trace", "matrix -> real", effect=effects.SUMS)(lambda a: sum_of(diagonal(a)))
function("trace_quad_form", "matrix, vector | matrix -> real", effect=effects.QUADRATIC_FORM)(
    lambda a, b: _sum_of_products(*_half_form(a, b))
)


@function("trace_dot", "matrix, matrix -> real", effect=effects.CONTRACTS)
def trace_dot(a: Tensor, b: Tensor) -> Scalar:
    """The trace of A B."""
    same_extent(a, 1, b, 0)
    same_extent(a, 0, b, 1)
    return _sum_of_products(a, transpose(b))


@function("trace_gen_quad_form", "matrix, matrix, matrix -> real", effect=Effect(Action.CONTRACTS, (0, 1, 2, 2)))
def trace_gen_quad_form(d: Tensor, a: Tensor, b: Tensor) -> Scalar:
    """The trace of D B' A B."""
    square_size(d)
    same_extent(d, 1, b, 1, (0, 2))
    b, product = _half_form(a, b, 1)
    return _sum_of_products(multiply(b, transpose(d)), product)
