"""Functions of all the elements of a container: sums, moments, extremes, norms and softmax."""

from __future__ import annotations

import operator
from collections.abc import Callable

from jigo.compiler.dsl import (
    INF,
    INT,
    Scalar,
    is_nan,
    kernel,
    maximum,
    minimum,
    select,
    sqrt,
    stop_gradient,
)
from jigo.library import effects
from jigo.library.arguments import argument, require, same_shape
from jigo.library.effects import Action, Effect
from jigo.library.registry import function
from jigo.library.sums import fold, log_softmax, log_sum_exp, softmax, sum_of
from jigo.library.tensor import Tensor, dense, empty
from jigo.messages import library as say

_REALS = "vectors | matrix | array[] real -> real"
_INTEGERS = "array[] int -> int"


def require_elements(x: Tensor) -> None:
    require(x.size > 0, say.IS_EMPTY, name=argument(0))


def root(square: Scalar) -> Scalar:
    """A square root whose derivative is 0 at 0, as suits a length."""
    return select(square == 0, 0.0, sqrt(square))


function("sum", _INTEGERS, _REALS, effect=effects.SUMS)(sum_of)


@function("dot_self", "vectors -> real", effect=effects.SQUARES)
def sum_of_squares(x: Tensor) -> Scalar:
    return sum_of(x.map(lambda value: value * value))


function("prod", _INTEGERS, _REALS)(lambda x: fold(x, 1, operator.mul))
function("norm1", "vectors | array[] real -> real")(lambda x: sum_of(x.map(abs)))
function("norm2", "vectors | array[] real -> real")(lambda x: root(sum_of_squares(x)))


@function("squared_distance", "vectors, vectors -> real", "real, real -> real")
def squared_distance(x: Scalar | Tensor, y: Scalar | Tensor) -> Scalar:
    if isinstance(x, Tensor) and isinstance(y, Tensor):
        return sum_of_squares(Tensor(x.kind, same_shape(x, y), lambda i: x[i] - y[i]))
    assert not isinstance(x, Tensor) and not isinstance(y, Tensor)
    return (x - y) * (x - y)


function("distance", "vectors, vectors -> real")(lambda x, y: root(squared_distance(x, y)))


@function("mean", _REALS, effect=effects.SUMS)
def mean(x: Tensor) -> Scalar:
    require_elements(x)
    return sum_of(x) / x.size


@function("variance", _REALS)
def variance(x: Tensor) -> Scalar:
    """With the divisor n - 1, and 0 for one element."""
    x = dense(x)
    centre = stop_gradient(mean(x))  # the sum of squares is stationary in it
    return sum_of_squares(x.map(lambda value: value - centre)) / maximum(x.size - 1, 1)


function("sd", _REALS)(lambda x: root(variance(x)))


def _extreme(sign: int, beats: Callable[[Scalar, Scalar], Scalar]) -> Callable[[Tensor], Scalar]:
    def find(x: Tensor) -> Scalar:
        if x.type == INT:
            require_elements(x)
        start = -sign * (2**63 - 1 if x.type == INT else INF)
        return fold(x, start, lambda best, value: select(beats(value, best) | is_nan(value), value, best))

    return find


function("max", "int, int -> int")(maximum)
function("min", "int, int -> int")(minimum)
function("max", _INTEGERS, _REALS)(_extreme(1, operator.gt))
function("min", _INTEGERS, _REALS)(_extreme(-1, operator.lt))


@function(
    "cumulative_sum",
    "vectors | array[] int -> $1",
    "array[] real -> $1",
    effect=Effect(Action.SUMS, (0,), keeps_shape=True),
)
@kernel
def cumulative_sum(x: Tensor) -> Tensor:
    result = empty(x.kind, x.shape, x.type)
    running = 0 if x.type == INT else 0.0
    for k in range(x.shape[0]):
        running = running + x[k]
        result[k] = running
    return result


function("log_sum_exp", _REALS)(log_sum_exp)
function("softmax", "array[*] vectors -> $1", effect=effects.SAME_SHAPE)(softmax)
function("log_softmax", "array[*] vectors -> $1", effect=effects.SAME_SHAPE)(log_softmax)
