"""Containers made by repeating, joining or counting."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jigo.compiler.dsl import (
    INT,
    REAL,
    Integer,
    Scalar,
    branch,
    in_range,
    is_finite,
    maximum,
    quotient,
    real,
    select,
    type_of,
)
from jigo.library import effects
from jigo.library.arguments import argument_text, extent_text, require, same_extent, same_size, valid_size
from jigo.library.linear_algebra import Diagonal, as_matrix, identity
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, ROW_VECTOR, SCALAR, VECTOR, Record, Shape, Tensor, dense, empty
from jigo.messages import library as say

# The ending of a function's name: the kind of container, its elements and its Stan type.
_ENDINGS = {
    "array": (SCALAR, REAL, "array[] real"),
    "int_array": (SCALAR, INT, "array[] int"),
    "vector": (VECTOR, REAL, "vector"),
    "row_vector": (ROW_VECTOR, REAL, "row_vector"),
}


def _sizes(sizes: Shape) -> Shape:
    return tuple(valid_size(size, position) for position, size in enumerate(sizes, 1))


def _repeat(kind: str, x: Any, sizes: Shape) -> Any:
    if isinstance(x, Record):
        return Record(tuple(_repeat(kind, field, sizes) for field in x.fields), (*sizes, *x.shape))
    if isinstance(x, Tensor):
        return dense(x).view(x.kind, (*sizes, *x.shape), lambda *index: index[len(sizes) :])
    return Tensor(kind, sizes, lambda *index: x, REAL if type_of(x) == REAL else INT)


def _repeater(kind: str) -> Callable[..., Any]:
    return lambda x, *sizes: _repeat(kind, x, _sizes(sizes))


function(
    "rep_array",
    "T, int -> array[] T",
    "T, int, int -> array[,] T",
    "T, int, int, int -> array[,,] T",
    effect=effects.REARRANGES,
)(_repeater(SCALAR))
function("rep_vector", "real, int -> vector", effect=effects.REARRANGES)(_repeater(VECTOR))
function("rep_row_vector", "real, int -> row_vector", effect=effects.REARRANGES)(_repeater(ROW_VECTOR))
function("rep_matrix", "real, int, int -> matrix", effect=effects.REARRANGES)(_repeater(MATRIX))


@function("rep_matrix", "vectors, int -> matrix")
def repeat_vector(x: Tensor, count: Integer) -> Tensor:
    if x.kind == VECTOR:
        return dense(x).view(MATRIX, (*x.shape, valid_size(count, 1)), lambda i, j: (i,))
    return dense(x).view(MATRIX, (valid_size(count, 1), *x.shape), lambda i, j: (j,))


def _join(x: Tensor, y: Tensor, axis: int, shape: Shape) -> Tensor:
    """`x` and then `y` along an axis; `shape` gives the other sizes."""
    result = empty(x.kind, (*shape[:axis], x.shape[axis] + y.shape[axis], *shape[axis + 1 :]), x.type)
    result.view(x.kind, x.shape, lambda *index: index).assign(x)
    rest = result.view(x.kind, y.shape, lambda *index: (*index[:axis], index[axis] + x.shape[axis], *index[axis + 1 :]))
    rest.assign(y)
    return result


@function("append_row", "real, vector -> vector", "vector, real | vector -> vector", effect=effects.JOINS)
@function(
    "append_col", "real, row_vector -> row_vector", "row_vector, real | row_vector -> row_vector", effect=effects.JOINS
)
def append_vectors(x: Any, y: Any) -> Tensor:
    kind = (x if isinstance(x, Tensor) else y).kind
    x, y = (part if isinstance(part, Tensor) else _repeat(kind, part, (1,)) for part in (x, y))
    return _join(x, y, 0, x.shape)


def _append_matrices(axis: int, x: Tensor, y: Tensor) -> Tensor:
    x, y = as_matrix(x), as_matrix(y)
    shared = same_extent(x, 1 - axis, y, 1 - axis)
    return _join(x, y, axis, (shared, shared))


function("append_row", "row_vector | matrix, row_vector | matrix -> matrix")(partial(_append_matrices, 0))
function("append_col", "vector | matrix, vector | matrix -> matrix")(partial(_append_matrices, 1))


@function("append_array", "array[] T, array[] T -> array[] T", effect=effects.JOINS)
def append_array(x: Any, y: Any) -> Any:
    """An empty array fits beside any other."""
    both = (x.shape[0] > 0) & (y.shape[0] > 0)
    shape = tuple(select(x.shape[0] > 0, a, b) for a, b in zip(x.shape, y.shape, strict=True))
    if isinstance(x, Record):
        return Record(tuple(map(append_array, x.fields, y.fields)), (x.shape[0] + y.shape[0], *shape[1:]))
    for axis in range(1, len(shape)):
        texts = extent_text(x, axis, argument_text(0)), extent_text(y, axis, argument_text(1))
        branch(both, partial(same_size, x.shape[axis], y.shape[axis], *texts))
    return _join(x, y, 0, shape)


def _constant(kind: str, value: Scalar, size: Integer) -> Tensor:
    return _repeat(kind, value, (valid_size(size, 0),))


def _one_hot(kind: str, type: str, size: Integer, place: Integer) -> Tensor:
    require(in_range(place - 1, valid_size(size, 0)), say.BAD_INDEX, index=place, extent=say.THE_SIZE, size=size)
    one, zero = (1, 0) if type == INT else (1.0, 0.0)
    return Tensor(kind, (size,), lambda i: select(i == place - 1, one, zero), type)


def _linspaced(kind: str, type: str, size: Integer, low: Scalar, high: Scalar) -> Tensor:
    """A single element is `high`. Integers keep an equal step, or repeat equally often, so may stop short of it."""
    valid_size(size, 0)
    ordered = is_finite(low) & is_finite(high) & (low <= high)
    require(ordered, say.BAD_ENDS, low=low, high=high)
    span, steps = high - low, maximum(size - 1, 1)
    if type == REAL:
        return Tensor(kind, (size,), lambda i: select(i == size - 1, high, low + i * (real(span) / steps)))
    step, repeats = maximum(quotient(span, steps), 1), maximum(quotient(size + span, span + 1), 1)
    return Tensor(kind, (size,), lambda i: select(size == 1, high, low + quotient(i, repeats) * step), INT)


for _ending, (_kind, _type, _result) in _ENDINGS.items():
    _number = int if _type == INT else float
    _end = "int" if _type == INT else "real"
    function(f"zeros_{_ending}", f"int -> {_result}")(partial(_constant, _kind, _number(0)))
    function(f"ones_{_ending}", f"int -> {_result}")(partial(_constant, _kind, _number(1)))
    function(f"one_hot_{_ending}", f"int, int -> {_result}")(partial(_one_hot, _kind, _type))
    function(f"linspaced_{_ending}", f"int, {_end}, {_end} -> {_result}")(partial(_linspaced, _kind, _type))

function("identity_matrix", "int -> matrix")(lambda size: identity(valid_size(size, 0)))
function("uniform_simplex", "int -> vector")(lambda size: _constant(VECTOR, 1 / real(valid_size(size, 0, 1)), size))
function("diag_matrix", "vector -> matrix", effect=effects.REARRANGES)(Diagonal)
