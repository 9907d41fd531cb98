"""What a built-in knows of its call: how to name the argument at fault, and where a log Jacobian goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from jigo.compiler.dsl import Scalar, Status, check
from jigo.library.tensor import MATRIX, Record, Shape, Tensor, shared_size

_CALL: ContextVar[tuple[str, Sequence[str]]] = ContextVar("call", default=("", ()))
_JACOBIAN: ContextVar[Callable[[Scalar], object]] = ContextVar("jacobian")


class Written(str):
    """An argument's source text. For one element, as in `y[n]`, `parts` show the indices by their values."""

    parts: Sequence[Scalar | str]

    def __new__(cls, text: str, parts: Sequence[Scalar | str] = ()) -> Written:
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
    return texts[position] if position < len(texts) else f"argument {position + 1}"


def argument(position: int, *index: Scalar) -> list[Scalar | str]:
    """Message parts that name an argument, or its element at a 0-based index, as the user wrote it."""
    text = argument_text(position)
    if not index:
        return list(getattr(text, "parts", None) or [text])
    return element_name(text, index) if text.isidentifier() else ["element ", *_numbers(index), f" of {text}"]


def element_name(name: str, index: Sequence[Scalar]) -> list[Scalar | str]:
    """Message parts for the variable `name` at a 0-based index."""
    return [f"{name}[", *_numbers(index), "]"] if index else [name]


def _numbers(index: Sequence[Scalar]) -> list[Scalar | str]:
    return [part for i in index for part in (",", i + 1)][1:]


def same_size(a: Scalar, b: Scalar, first: str, second: str) -> None:
    """Fail unless two sizes agree; `first` and `second` say what each is, such as "the size of y"."""
    check(a == b, f"{function_name()}: {first} is ", a, f", but {second} is ", b, ".", status=Status.FAULT)


def require(condition: Scalar, *message: Scalar | str, status: Status = Status.FAULT) -> None:
    """Fail, in the name of the function being called, unless `condition` holds."""
    check(condition, f"{function_name()}: ", *message, ".", status=status)


def extent_text(x: Tensor | Record, axis: int, name: str) -> str:
    """What to call one of the sizes of `x`."""
    if isinstance(x, Tensor) and x.kind == MATRIX and axis >= x.array_rank:
        return f"the number of {'rows' if axis == x.array_rank else 'columns'} of {name}"
    return f"the size of {name}" if len(x.shape) == 1 else f"dimension {axis + 1} of {name}"


def same_extent(x: Tensor, x_axis: int, y: Tensor, y_axis: int, positions: tuple[int, int] = (0, 1)) -> Scalar:
    """The size that an axis of each of two arguments must share; a constant if either is."""
    a, b = x.shape[x_axis], y.shape[y_axis]
    first, second = map(argument_text, positions)
    same_size(a, b, extent_text(x, x_axis, first), extent_text(y, y_axis, second))
    return shared_size(a, b)


def same_shape(x: Tensor, y: Tensor, positions: tuple[int, int] = (0, 1)) -> Shape:
    """The shape that two arguments must share."""
    return tuple(same_extent(x, axis, y, axis, positions) for axis in range(len(x.shape)))


def square_size(x: Tensor, position: int = 0) -> Scalar:
    """The size of a matrix argument that must be square."""
    rows, columns = x.shape[-2:]
    require(rows == columns, *argument(position), " is ", rows, " by ", columns, ", but must be square")
    return rows


def valid_size(size: Scalar, position: int, least: int = 0) -> Scalar:
    """An argument that gives a size."""
    require(size >= least, f"the size in argument {position + 1} is ", size, f", but must be at least {least}")
    return size
