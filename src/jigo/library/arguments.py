"""How a failed check names the argument at fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from jigo.compiler.dsl import Scalar, Status, check

_CALL: ContextVar[tuple[str, Sequence[str]]] = ContextVar("call", default=("", ()))


@contextmanager
def calling(function: str, arguments: Sequence[str]) -> Iterator[None]:
    """Inside, library code is building a call of `function` whose arguments have these source texts."""
    token = _CALL.set((function, arguments))
    try:
        yield
    finally:
        _CALL.reset(token)


def function_name() -> str:
    """The function being called. Read it, like `argument`, outside any lazy element."""
    return _CALL.get()[0]


def argument(position: int, *index: Scalar) -> list[Scalar | str]:
    """Message parts that name an argument, or its element at a 0-based index, as the user wrote it."""
    texts = _CALL.get()[1]
    text = texts[position] if position < len(texts) else f"argument {position + 1}"
    if not index:
        return [text]
    numbers = [part for i in index for part in (",", i + 1)][1:]
    return [f"{text}[", *numbers, "]"] if text.isidentifier() else ["element ", *numbers, f" of {text}"]


def same_size(a: Scalar, b: Scalar, first: str, second: str) -> None:
    """Fail unless two sizes agree; `first` and `second` say what each is, such as "the size of y"."""
    check(a == b, f"{function_name()}: {first} is ", a, f", but {second} is ", b, ".", status=Status.FAULT)
