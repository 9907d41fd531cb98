"""Sums over a container, and the softmax, which both the built-in functions and the distributions need."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import (
    INF,
    NAN,
    Cell,
    Scalar,
    exp,
    is_finite,
    is_nan,
    known,
    log,
    maximum,
    real,
    select,
    stop_gradient,
)
from jigo.library import special
from jigo.library.tensor import SCALAR, Packed, Tensor, dense, each_index, empty


def _each_value(x: Tensor, body: Callable[[Scalar], object]) -> None:
    flat = Packed(SCALAR, (x.size,), x.buffer) if isinstance(x, Packed) else x
    flat.each(lambda *index: body(flat[index]))


def fold(x: Tensor, start: Scalar, combine: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    """`combine(so far, element)` over the elements in storage order."""
    result = Cell(start, x.type)
    _each_value(x, lambda value: result.set(combine(result.get(), value)))
    return result.get()


def sum_of(x: Tensor) -> Scalar:
    result = Cell(0, x.type)
    _each_value(x, result.add)
    return result.get()


def _largest(x: Tensor) -> Scalar:
    """The shift that keeps exponentials in range. It cancels, so it needs no derivative."""
    return fold(x.map(stop_gradient), -INF, maximum)


def log_sum_exp(x: Tensor) -> Scalar:
    """log Σ exp(x_i), as m + log Σ exp(x_i - m) with m the largest x_i."""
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


def softmax(x: Tensor) -> Tensor:
    """exp(x_i) / Σ exp(x_j), for a vector or for each of an array of them."""
    if len(x.shape) > 1:
        return _for_each_vector(softmax, x)
    x = dense(x)
    largest = _largest(x)
    weights = dense(x.map(lambda value: exp(value - largest)))
    inverse = 1 / real(sum_of(weights))
    return weights.map(lambda weight: weight * inverse)


def log_softmax(x: Tensor) -> Tensor:
    if len(x.shape) > 1:
        return _for_each_vector(log_softmax, x)
    x = dense(x)
    largest = _largest(x)
    excess = log(sum_of(x.map(lambda value: exp(value - largest))))
    return x.map(lambda value: (value - largest) - excess)
