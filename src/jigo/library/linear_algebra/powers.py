"""The matrix exponential and whole powers, both by repeated squaring."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jigo.compiler.dsl import (
    INF,
    Integer,
    Scalar,
    ceil,
    kernel,
    log,
    maximum,
    power,
    routine,
    select,
    stop_gradient,
    to_int,
)
from jigo.library.linear_algebra.general import solve
from jigo.library.linear_algebra.products import multiply
from jigo.library.linear_algebra.views import identity, is_tiny
from jigo.library.tensor import MATRIX, Packed, Tensor, copy, dense, empty, packed

# Up to this 1-norm the [13/13] Padé approximant is exact to rounding (Higham, 2005).
_LARGEST_NORM = 5.37
_PADE = [math.comb(13, k) / math.perm(26, k) for k in range(14)]


def exponential(a: Tensor) -> Packed:
    result = empty(MATRIX, a.shape)
    (_exponential.body if is_tiny(a.shape[0]) else _exponential)(result, packed(a))
    return result


def integer_power(a: Tensor, exponent: Integer) -> Packed:
    result = empty(MATRIX, a.shape)
    _integer_power(result, packed(a), exponent)
    return result


def _combine(weights: Sequence[float], terms: Sequence[Tensor]) -> Tensor:
    pairs = list(zip(weights, terms, strict=True))
    return Tensor(MATRIX, terms[0].shape, lambda i, j: sum(weight * term[i, j] for weight, term in pairs))


def _pade(a: Packed) -> Packed:
    """p(-A)⁻¹ p(A), with p split into its even and odd powers."""
    second = dense(multiply(a, a))
    fourth = dense(multiply(second, second))
    evens = [identity(a.shape[0]), second, fourth, dense(multiply(fourth, second))]

    def in_squares(weights: Sequence[float]) -> Packed:
        return copy(_combine([*weights[:4], 1.0], [*evens, multiply(evens[3], _combine(weights[4:], evens[1:]))]))

    even, odd = in_squares(_PADE[::2]), dense(multiply(a, in_squares(_PADE[1::2])))
    return solve(_combine([1.0, -1.0], [even, odd]), _combine([1.0, 1.0], [even, odd]))


@kernel
def _one_norm(a: Packed) -> Scalar:
    largest: Scalar = 0.0
    for j in range(a.shape[1]):
        length: Scalar = 0.0
        for i in range(a.shape[0]):
            length += abs(stop_gradient(a[i, j]))
        largest = maximum(largest, length)
    return largest


@routine
def _exponential(result: Packed, a: Packed) -> None:
    """Scaling and squaring: exp A = exp(A / 2^s)^(2^s), with s just large enough for the Padé approximant."""
    norm = _one_norm(a)
    halvings = to_int(select((norm > _LARGEST_NORM) & (norm < INF), ceil(log(norm / _LARGEST_NORM) / math.log(2)), 0.0))
    factor = power(0.5, halvings)
    squares = empty(MATRIX, (halvings + 1, *a.shape))
    squares[0] = _pade(copy(a.map(lambda value: factor * value)))
    for k in range(halvings):
        squares[k + 1] = multiply(squares[k], squares[k])
    result.assign(squares[halvings])


@routine
def _integer_power(result: Packed, a: Packed, exponent: Integer) -> None:
    """A to the exponent, by its binary digits from the left. Every partial power is kept, for the reverse pass."""
    digits = 0
    while exponent >> digits > 0:
        digits = digits + 1
    powers = empty(MATRIX, (digits + 1, *a.shape))
    powers[0] = identity(a.shape[0])
    for k in range(digits):
        square = multiply(powers[k], powers[k])
        if (exponent >> (digits - 1 - k)) & 1:
            powers[k + 1] = multiply(square, a)
        else:
            powers[k + 1] = square
    result.assign(powers[digits])
