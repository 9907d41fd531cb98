"""Ways to make a special function one operation of the compiler."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from jigo.compiler.dsl import Primitive, Scalar, kernel, known, real
from jigo.compiler.ir.builder import Builder

Partials = Callable[..., Sequence[Scalar]]


def no_partials(result: Scalar, *args: Scalar) -> Sequence[Scalar]:
    """For a function that only ever appears inside a derivative."""
    raise NotImplementedError("The library's special functions have first derivatives only.")


def vector_primitive(
    partials: Partials = no_partials, symbol: str | None = None
) -> Callable[[Callable[..., Scalar]], Primitive]:
    """Mark a kernel with no loop as a Primitive that runs on all lanes at once, and folds on constants."""

    def make(function: Callable[..., Scalar]) -> Primitive:
        body = kernel(function)

        def evaluate(*args: float) -> float:
            with Builder([]).active():
                value = known(body(*map(real, args)))
            if value is None:
                raise ValueError("The machine computes what does not fold.")
            return value

        name = function.__name__.lstrip("_")
        return Primitive(name, partials, body=body, symbol=symbol, vector=True, evaluate=evaluate)

    return make
