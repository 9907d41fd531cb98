"""Sorting, ranks and quantiles."""

from __future__ import annotations

from functools import partial

from jigo.compiler.dsl import (
    INT,
    Buffer,
    Integer,
    Scalar,
    Status,
    allocate,
    in_range,
    loop,
    minimum,
    phrase,
    routine,
    select,
    stop_gradient,
    to_int,
    total,
)
from jigo.library.arguments import argument, require
from jigo.library.functions.reductions import require_elements
from jigo.library.registry import function
from jigo.library.tensor import SCALAR, Packed, Tensor, copy, dense, empty
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_SEQUENCE = "vectors | array[] int | array[] real"


@routine
def _merge_sort(order: Buffer, keys: Buffer, size: Integer) -> None:
    """The places of the keys from the least; equal keys keep their order."""
    runs = allocate(size, INT)
    for k in range(size):
        order[k] = k
    width = 1
    while width < size:
        for k in range(size):
            runs[k] = order[k]
        for start in range(0, size, 2 * width):
            middle, end = minimum(start + width, size), minimum(start + 2 * width, size)
            left: Integer = start
            right = middle
            for k in range(start, end):
                from_left = right == end or (left < middle and not keys[runs[right]] < keys[runs[left]])
                order[k] = runs[select(from_left, left, right)]
                left, right = left + from_left, right + 1 - from_left
        width = 2 * width


def _order(sign: int, x: Tensor) -> Packed:
    loop(x.shape[0], lambda k: require(x[k] == x[k], say.IS_NAN, name=argument(0, k), status=Status.REJECTED))
    order, keys = empty(SCALAR, x.shape, INT), copy(x.map(lambda value: sign * stop_gradient(value), x.type))
    _merge_sort(order.buffer, keys.buffer, x.shape[0])
    return order


def _sort(sign: int, x: Tensor) -> Tensor:
    x = dense(x)
    order = _order(sign, x)
    return Tensor(x.kind, x.shape, lambda k: x[order[k]], x.type)


def _sort_indices(sign: int, x: Tensor) -> Tensor:
    return _order(sign, dense(x)).map(lambda place: place + 1, INT)


for _direction, _sign in (("asc", 1), ("desc", -1)):
    function(f"sort_{_direction}", f"{_SEQUENCE} -> $1")(partial(_sort, _sign))
    function(f"sort_indices_{_direction}", f"{_SEQUENCE} -> array[] int")(partial(_sort_indices, _sign))


@function("rank", f"{_SEQUENCE}, int -> int")
def rank(x: Tensor, place: Integer) -> Scalar:
    """How many elements are less than the one at `place`."""
    size = x.shape[0]
    require(
        in_range(place - 1, size), say.BAD_INDEX, index=place, extent=phrase(say.SIZE_OF, name=argument(0)), size=size
    )
    value = x[place - 1]
    return total(size, lambda k: x[k] < value, 0)


@function("quantile", "vectors | array[] real, array[?] real -> $2")
def quantile(x: Tensor, probabilities: Scalar | Tensor) -> Scalar | Tensor:
    """Linear interpolation between order statistics, as in R's default."""
    require_elements(x)
    ordered, last = _sort(1, x), x.shape[0] - 1

    def at(p: Scalar) -> Scalar:
        require(
            (p >= 0) & (p <= 1),
            say.MUST_BE,
            name=say.THE_PROBABILITY,
            value=p,
            domain=domain_wording.BETWEEN(low=0, high=1),
            status=Status.REJECTED,
        )
        below = to_int(p * last)
        share, low, high = p * last - below, ordered[below], ordered[minimum(below + 1, last)]
        return select(share == 0, low, (1 - share) * low + share * high)

    return dense(probabilities.map(at)) if isinstance(probabilities, Tensor) else at(probabilities)
