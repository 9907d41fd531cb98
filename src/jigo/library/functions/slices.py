"""The sizes of containers, their parts, and their conversions. Nearly all results are views."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import INT, Integer, Scalar, in_range, minimum, select
from jigo.library import effects
from jigo.library.arguments import argument, argument_text, extent_text, require, valid_size
from jigo.library.linear_algebra import as_matrix, column
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, ROW_VECTOR, SCALAR, VECTOR, Packed, Record, Shape, Tensor, empty, packed
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_SEQUENCE = "vectors | array[+] any"


def _shape(x: Tensor | Record) -> Shape:
    return x.shape if isinstance(x, (Tensor, Record)) else ()


function("rows", "vectors | matrix -> int", effect=effects.MEASURES)(lambda x: as_matrix(x).shape[0])
function("cols", "vectors | matrix -> int", effect=effects.MEASURES)(lambda x: as_matrix(x).shape[1])
function("num_elements", "vectors | matrix | array[+] any -> int", effect=effects.MEASURES)(
    lambda x: math.prod(x.shape)
)


@function("size", "int | real | vectors | matrix | array[+] any -> int", effect=effects.MEASURES)
def size(x: Tensor | Record) -> Integer:
    """An array's first dimension; otherwise the number of scalars."""
    return math.prod(_shape(x) if isinstance(x, Tensor) and not x.array_rank else _shape(x)[:1])


@function("dims", "any -> array[] int", effect=effects.MEASURES)
def dims(x: Tensor | Record) -> Tensor:
    """As in Stan, a vector or row vector has both its rows and its columns."""
    shape = _shape(x)
    if isinstance(x, Tensor) and x.kind in (VECTOR, ROW_VECTOR):
        shape = (*shape, 1) if x.kind == VECTOR else (*shape[:-1], 1, shape[-1])
    result = empty(SCALAR, (len(shape),), INT)
    for axis, extent in enumerate(shape):
        result[axis] = extent
    return result


def _run(x: Tensor | Record, axis: int, first: Integer, count: Integer) -> Integer:
    """The 0-based start of `count` places from the 1-based `first`, which must lie within an axis."""
    extent, what = x.shape[axis], extent_text(x, axis, argument_text(0))
    require(count >= 0, say.MUST_BE, name=say.THE_COUNT_TO_TAKE, value=count, domain=domain_wording.AT_LEAST(low=0))
    inside = (count == 0) | ((first >= 1) & (count <= extent - (first - 1)))
    require(inside, say.BAD_RANGE, first=first, last=first + count - 1, extent=what, size=extent)
    return first - 1


def _place(x: Tensor, axis: int, index: Integer) -> Integer:
    what = extent_text(x, axis, argument_text(0))
    require(in_range(index - 1, x.shape[axis]), say.BAD_INDEX, index=index, extent=what, size=x.shape[axis])
    return index - 1


def _pick(x: Tensor | Record, count: Integer, source: Callable[[Integer], Integer]) -> Tensor | Record:
    """The sequence whose element i is the element `source(i)` of `x`."""
    if isinstance(x, Record):
        return Record(tuple(_pick(field, count, source) for field in x.fields), (count, *x.shape[1:]))
    return x.view(x.kind, (count, *x.shape[1:]), lambda i, *rest: (source(i), *rest))


@function("segment", f"{_SEQUENCE}, int, int -> $1", effect=effects.REARRANGES)
def segment(x: Tensor | Record, first: Integer, count: Integer) -> Tensor | Record:
    start = _run(x, 0, first, count)
    if isinstance(x, Packed):
        return Packed(x.kind, (count, *x.shape[1:]), x.buffer.view(x.position(start)))
    return _pick(x, count, lambda i: start + i)


function("head", f"{_SEQUENCE}, int -> $1", effect=effects.REARRANGES)(lambda x, count: segment(x, 1, count))
function("tail", f"{_SEQUENCE}, int -> $1", effect=effects.REARRANGES)(
    lambda x, count: segment(x, x.shape[0] - count + 1, count)
)
function("reverse", f"{_SEQUENCE} -> $1", effect=effects.REARRANGES)(
    lambda x: _pick(x, x.shape[0], lambda i: x.shape[0] - 1 - i)
)
function("row", "matrix, int -> row_vector", effect=effects.REARRANGES)(lambda a, i: a[_place(a, 0, i)])
function("col", "matrix, int -> vector", effect=effects.REARRANGES)(lambda a, j: column(a, _place(a, 1, j)))


@function("diagonal", "matrix -> vector", effect=effects.REARRANGES)
def diagonal(a: Tensor) -> Tensor:
    return a.view(VECTOR, (minimum(*a.shape),), lambda i: (i, i))


@function("block", "matrix, int, int, int, int -> matrix", effect=effects.REARRANGES)
def block(a: Tensor, first_row: Integer, first_column: Integer, rows: Integer, columns: Integer) -> Tensor:
    top, left = _run(a, 0, first_row, rows), _run(a, 1, first_column, columns)
    return a.view(MATRIX, (rows, columns), lambda i, j: (top + i, left + j))


@function("sub_col", "matrix, int, int, int -> vector", effect=effects.REARRANGES)
def sub_col(a: Tensor, first_row: Integer, j: Integer, rows: Integer) -> Tensor:
    return column(block(a, first_row, j, rows, 1), 0)


@function("sub_row", "matrix, int, int, int -> row_vector", effect=effects.REARRANGES)
def sub_row(a: Tensor, i: Integer, first_column: Integer, columns: Integer) -> Tensor:
    return block(a, i, first_column, 1, columns)[0]


def _flatten(kind: str) -> Callable[[Tensor], Tensor]:
    def convert(x: Tensor) -> Tensor:
        if len(x.shape) == 1 and not isinstance(x, Packed):
            return x.view(kind, x.shape, lambda i: (i,))
        return Packed(kind, (x.size,), packed(x).buffer)

    return convert


function("to_vector", "vectors | matrix | array[] real -> vector", effect=effects.REARRANGES)(_flatten(VECTOR))
function("to_row_vector", "vectors | matrix | array[] real -> row_vector", effect=effects.REARRANGES)(
    _flatten(ROW_VECTOR)
)
function(
    "to_array_1d",
    "array[+] int -> array[] int",
    "vectors | matrix | array[+] real -> array[] real",
    effect=effects.REARRANGES,
)(_flatten(SCALAR))
function("to_array_2d", "matrix -> array[,] real", effect=effects.REARRANGES)(
    lambda a: a.view(SCALAR, a.shape, lambda i, j: (i, j))
)
function("to_matrix", "vectors | matrix -> matrix", effect=effects.REARRANGES)(as_matrix)
function("to_matrix", "array[,] real | array[] row_vector -> matrix")(
    lambda x: x.view(MATRIX, x.shape, lambda i, j: (i, j))
)


@function(
    "to_matrix",
    "vectors | matrix | array[] real, int, int -> matrix",
    "vectors | matrix | array[] real, int, int, int -> matrix",
)
def reshape(x: Tensor, rows: Integer, columns: Integer, by_column: Scalar = 1) -> Tensor:
    shape, flat = (valid_size(rows, 1), valid_size(columns, 2)), _flatten(VECTOR)(x)
    # The second product is in reals, since the first may wrap round.
    fits = (rows * columns == x.size) & (1.0 * rows * columns < 2.0**62)
    require(fits, say.DOES_NOT_FILL, name=argument(0), size=x.size, rows=rows, columns=columns)
    if isinstance(flat, Packed) and (by_column != 0) is True:
        return Packed(MATRIX, shape, flat.buffer)
    return flat.view(MATRIX, shape, lambda i, j: (select(by_column != 0, i + j * rows, i * columns + j),))
