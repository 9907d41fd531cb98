"""Stan's operators, apart from powers and matrix division."""

from __future__ import annotations

import operator
from collections.abc import Callable

from jigo.compiler.dsl import Scalar, check, divide, negate, quotient, remainder, to_int, truth
from jigo.library import effects, linear_algebra
from jigo.library.arguments import same_extent, same_shape
from jigo.library.effects import Action, Effect
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, ROW_VECTOR, Tensor, dense
from jigo.messages import library as say

_INTEGERS = "int, int -> int"
_SCALARS = (_INTEGERS, "real, real -> real")
_WITH_SCALAR = ("real, vectors | matrix -> $2", "vectors | matrix, real -> $1")
_ALIKE = ("vector, vector -> $1", "row_vector, row_vector -> $1", "matrix, matrix -> $1")


def _elementwise(
    operation: Callable[[Scalar, Scalar], Scalar],
) -> Callable[[Scalar | Tensor, Scalar | Tensor], Scalar | Tensor]:
    def apply(x: Scalar | Tensor, y: Scalar | Tensor) -> Scalar | Tensor:
        if not isinstance(x, Tensor):
            return y.map(lambda value: operation(x, value)) if isinstance(y, Tensor) else operation(x, y)
        if not isinstance(y, Tensor):
            return x.map(lambda value: operation(value, y))
        return Tensor(x.kind, same_shape(x, y), lambda *index: operation(x[index], y[index]))

    return apply


def _divisor(y: Scalar) -> Scalar:
    check(y != 0, say.DIVISION_BY_ZERO)
    return y


@function("divide", _INTEGERS)
@function("elt_divide", _INTEGERS)
@function("int_divide", _INTEGERS)
def int_divide(x: Scalar, y: Scalar) -> Scalar:
    return quotient(x, _divisor(y))


@function("modulus", _INTEGERS)
def modulus(x: Scalar, y: Scalar) -> Scalar:
    return remainder(x, _divisor(y))


function("add", *_SCALARS, *_WITH_SCALAR, *_ALIKE, effect=effects.ADDS)(_elementwise(operator.add))
function("subtract", *_SCALARS, *_WITH_SCALAR, *_ALIKE, effect=effects.ADDS)(_elementwise(operator.sub))
function("multiply", *_SCALARS, *_WITH_SCALAR, effect=effects.CONTRACTS)(_elementwise(operator.mul))
function(
    "elt_multiply", *_SCALARS, *_WITH_SCALAR, *_ALIKE, effect=Effect(Action.MULTIPLIES, (0, 1), is_elementwise=True)
)(_elementwise(operator.mul))
function("divide", "real, real -> real", *_WITH_SCALAR, effect=effects.DIVIDES)(_elementwise(divide))
function(
    "elt_divide",
    "real, real -> real",
    *_WITH_SCALAR,
    *_ALIKE,
    effect=Effect(Action.DIVIDES, (0, 1), is_elementwise=True),
)(_elementwise(divide))
function("plus", "int | real | vectors | matrix -> $1", effect=effects.REARRANGES)(lambda x: x)
function("transpose", "vector -> row_vector", "row_vector -> vector", "matrix -> matrix", effect=effects.REARRANGES)(
    linear_algebra.transpose
)


@function("minus", "integers -> $1", "numeric -> $1", effect=Effect(Action.ADDS, (0,), is_elementwise=True))
def minus(x: Scalar | Tensor) -> Scalar | Tensor:
    return x.map(operator.neg, x.type) if isinstance(x, Tensor) else -x


@function("multiply", "matrix, vector -> vector", "matrix, matrix -> matrix")
def multiply_matrix(a: Tensor, b: Tensor) -> Tensor:
    same_extent(a, 1, b, 0)
    return linear_algebra.multiply(a, b)


@function("multiply", "row_vector, vector -> real")
def multiply_inner(x: Tensor, y: Tensor) -> Scalar:
    same_shape(x, y)
    return linear_algebra.dot(x, y)


@function("multiply", "row_vector, matrix -> row_vector")
def multiply_row(x: Tensor, a: Tensor) -> Tensor:
    same_extent(x, 0, a, 0)
    product = linear_algebra.multiply(linear_algebra.transpose(a), x)
    return Tensor(ROW_VECTOR, product.shape, product.element)


@function("multiply", "vector, row_vector -> matrix")
def multiply_outer(x: Tensor, y: Tensor) -> Tensor:
    x, y = dense(x), dense(y)
    return Tensor(MATRIX, (*x.shape, *y.shape), lambda i, j: x[i] * y[j])


def _logical(name: str, test: Callable[[Scalar, Scalar], Scalar]) -> None:
    function(f"logical_{name}", _INTEGERS, "real, real -> int")(lambda x, y: to_int(test(x, y)))


_logical("eq", operator.eq)
_logical("neq", operator.ne)
_logical("lt", operator.lt)
_logical("lte", operator.le)
_logical("gt", operator.gt)
_logical("gte", operator.ge)
_logical("and", lambda x, y: truth(x) & truth(y))
_logical("or", lambda x, y: truth(x) | truth(y))
function("logical_negation", "int | real -> int")(lambda x: to_int(negate(truth(x))))
