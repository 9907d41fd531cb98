"""Functions of all the elements of a container: sums, moments, extremes, norms and softmax."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from jigo.compiler.dsl import (
    INF,
    INT,
    NAN,
    Cell,
    Scalar,
    exp,
    is_finite,
    is_nan,
    kernel,
    known,
    log,
    maximum,
    minimum,
    real,
    select,
    sqrt,
    stop_gradient,
)
from jigo.library import effects, special
from jigo.library.arguments import argument, require, same_shape
from jigo.library.effects import Action, Effect
from jigo.library.registry import function
from jigo.library.tensor import SCALAR, Packed, Tensor, dense, each_index, empty
from jigo.messages import library as say

_REALS = "vectors | matrix | array[] real -> real"
_INTEGERS = "array[] int -> int"


def _each_value(x: Tensor, body: Callable[[Scalar], object]) -> None:
    flat = Packed(SCALAR, (x.size,), x.buffer) if isinstance(x, Packed) else x
    flat.each(lambda *index: body(flat[index]))


def fold(x: Tensor, start: Scalar, combine: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    """`combine(so far, element)` over the elements in storage order."""
    result = Cell(start, x.type)
    _each_value(x, lambda value: result.set(combine(result.get(), value)))
    return result.get()


def require_elements(x: Tensor) -> None:
    require(x.size > 0, say.IS_EMPTY, name=argument(0))


def root(square: Scalar) -> Scalar:
    """A square root whose derivative is 0 at 0, as suits a length."""
    return select(square == 0, 0.0, sqrt(square))


@function("sum", _INTEGERS, _REALS, effect=effects.SUMS)
def sum_of(x: Tensor) -> Scalar:
    result = Cell(0, x.type)
    _each_value(x, result.add)
    return result.get()


@function("dot_self", "vectors -> real", effect=effects.SQUARES)
def sum_of_squares(x: Tensor) -> Scalar:
    return sum_of(x.map(lambda value: value * value))


function("prod", _INTEGERS, _REALS)(lambda x: fold(x, 1, operator.mul))
function("norm1", "vectors | array[] real -> real")(lambda x: sum_of(x.map(abs)))
function("norm2", "vectors | array[] real -> real")(lambda x: root(sum_of_squares(x)))


@function("squared_distance", "vectors, vectors -> real", "real, real -> real")
def squared_distance(x: Any, y: Any) -> Scalar:
    if not isinstance(x, Tensor):
        return (x - y) * (x - y)
    return sum_of_squares(Tensor(x.kind, same_shape(x, y), lambda i: x[i] - y[i]))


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


def _largest(x: Tensor) -> Scalar:
    """The shift that keeps exponentials in range. It cancels, so it needs no derivative."""
    return fold(x.map(stop_gradient), -INF, maximum)


@function("log_sum_exp", _REALS)
def log_sum_exp(x: Tensor) -> Scalar:
    if len(x.shape) == 1 and known(x.size) == 2:
        return special.log_sum_exp(x[0], x[1])  # one exponential is enough
    x = dense(x)
    largest = _largest(x)
    shift = select(is_finite(largest), largest, 0.0)
    whole = sum_of(x.map(lambda value: exp(value - shift)))
    return select(is_finite(largest), largest + log(whole), select(is_nan(whole), NAN, largest))


def _for_each_vector(apply: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    result = empty(x.kind, x.shape)
    each_index(SCALAR, x.shape[:-1], lambda *index: result.__setitem__(index, apply(x[index])))
    return result


@function("softmax", "array[*] vectors -> $1", effect=effects.SAME_SHAPE)
def softmax(x: Tensor) -> Tensor:
    if len(x.shape) > 1:
        return _for_each_vector(softmax, x)
    x = dense(x)
    largest = _largest(x)
    weights = dense(x.map(lambda value: exp(value - largest)))
    inverse = 1 / real(sum_of(weights))
    return weights.map(lambda weight: weight * inverse)


@function("log_softmax", "array[*] vectors -> $1", effect=effects.SAME_SHAPE)
def log_softmax(x: Tensor) -> Tensor:
    if len(x.shape) > 1:
        return _for_each_vector(log_softmax, x)
    x = dense(x)
    largest = _largest(x)
    excess = log(sum_of(x.map(lambda value: exp(value - largest))))
    return x.map(lambda value: (value - largest) - excess)
