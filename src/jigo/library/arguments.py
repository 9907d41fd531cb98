"""What a built-in knows of its call: how to name the argument at fault, and where a log Jacobian goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from jigo.compiler.dsl import Integer, Part, Scalar, Status, check, phrase
from jigo.library.tensor import MATRIX, Record, Shape, Tensor, shared_size
from jigo.messages import library as say

_CALL: ContextVar[tuple[str, Sequence[str]]] = ContextVar("call", default=("", ()))
_JACOBIAN: ContextVar[Callable[[Scalar], object]] = ContextVar("jacobian")


class Written(str):
    """An argument's source text. For one element, as in `y[n]`, `parts` show the indices by their values."""

    parts: Sequence[Part]

    def __new__(cls, text: str, parts: Sequence[Part] = ()) -> Written:
        written = super().__new__(cls, text)
        written.parts = parts
        return written


@contextmanager
def calling(function: str, arguments: Sequence[str]) -> Iterator[None]:
    """Inside, library code is building a call of `function` whose arguments have these source texts."""
    token = _CALL.set((function, arguments))
    try:
        yield
    finally:
        _CALL.reset(token)


@contextmanager
def jacobian_into(add: Callable[[Scalar], object]) -> Iterator[None]:
    """Inside, the `*_jacobian` functions pass each piece of their log Jacobian to `add`."""
    token = _JACOBIAN.set(add)
    try:
        yield
    finally:
        _JACOBIAN.reset(token)


def add_jacobian(term: Scalar) -> None:
    _JACOBIAN.get()(term)


def function_name() -> str:
    """The function being called. Read it, like `argument`, outside any lazy element."""
    return _CALL.get()[0]


def argument_text(position: int) -> str:
    """An argument as the user wrote it."""
    texts = _CALL.get()[1]
    return texts[position] if position < len(texts) else say.ARGUMENT(number=position + 1)


def argument(position: int, *index: Integer) -> list[Part]:
    """Message parts that name an argument, or its element at a 0-based index, as the user wrote it."""
    text = argument_text(position)
    if not index:
        return list(getattr(text, "parts", None) or [text])
    if text.isidentifier():
        return element_name(text, index)
    return [phrase(say.ELEMENT_OF, index=_numbers(index), name=text)]


def element_name(name: str, index: Sequence[Integer]) -> list[Part]:
    """Message parts for the variable `name` at a 0-based index."""
    return [f"{name}[", *_numbers(index), "]"] if index else [name]


def _numbers(index: Sequence[Integer]) -> list[Part]:
    parts: list[Part] = [part for i in index for part in (",", i + 1)]
    return parts[1:]


def same_size(a: Scalar, b: Scalar, first: str, second: str) -> None:
    """Fail unless two sizes agree; `first` and `second` say what each is, such as "the size of y"."""
    require(a == b, say.SIZES_DIFFER, first=first, a=a, second=second, b=b)


def require(condition: Scalar, /, *clause: Part, status: Status = Status.FAULT, **fields: Part) -> None:
    """As `check`, for a clause that follows the name of the function being called and has no full stop."""
    if fields:
        (wording,) = clause
        assert isinstance(wording, str)
        clause = (phrase(wording, **fields),)
    check(condition, function_name(), ": ", *clause, say.FULL_STOP, status=status)


def extent_text(x: Tensor | Record, axis: int, name: str) -> str:
    """What to call one of the sizes of `x`."""
    if isinstance(x, Tensor) and x.kind == MATRIX and axis >= x.array_rank:
        return say.ROWS_OF(name=name) if axis == x.array_rank else say.COLUMNS_OF(name=name)
    return say.SIZE_OF(name=name) if len(x.shape) == 1 else say.DIMENSION_OF(axis=axis + 1, name=name)


def same_extent(x: Tensor, x_axis: int, y: Tensor, y_axis: int, positions: tuple[int, int] = (0, 1)) -> Integer:
    """The size that an axis of each of two arguments must share; a constant if either is."""
    a, b = x.shape[x_axis], y.shape[y_axis]
    first, second = map(argument_text, positions)
    same_size(a, b, extent_text(x, x_axis, first), extent_text(y, y_axis, second))
    return shared_size(a, b)


def same_shape(x: Tensor, y: Tensor, positions: tuple[int, int] = (0, 1)) -> Shape:
    """The shape that two arguments must share."""
    return tuple(same_extent(x, axis, y, axis, positions) for axis in range(len(x.shape)))


def square_size(x: Tensor, position: int = 0) -> Integer:
    """The size of a matrix argument that must be square."""
    rows, columns = x.shape[-2:]
    require(rows == columns, say.MUST_BE_SQUARE, name=argument(position), rows=rows, columns=columns)
    return rows


def valid_size(size: Integer, position: int, least: int = 0) -> Integer:
    """An argument that gives a size."""
    require(size >= least, say.SIZE_TOO_SMALL, number=position + 1, size=size, least=least)
    return size
