"""Calls from compiled code to C functions, to Python, and to NumPy's random bits."""

from __future__ import annotations

from collections.abc import Callable, Collection

from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import CONTEXT, INT, REAL, VOID, Foreign, Op
from jigo.compiler.kernels.memory import Buffer
from jigo.compiler.kernels.values import Integer, Scalar, Value, lift
from jigo.compiler.runtime.context import Slot


def _operands(args: tuple[Scalar | Buffer, ...]) -> list[Op]:
    return [arg.first() if isinstance(arg, Buffer) else lift(arg) for arg in args]


def context() -> Buffer:
    """The running Context, as an argument for `call_address`."""
    return Buffer(CONTEXT, INT)


def call_symbol(symbol: str, *args: Scalar | Buffer, returns: str = VOID, writes: Collection[int] = ()) -> Integer:
    """Call a C function (see symbols.py) whose only effect is to write the buffers at positions `writes`."""
    target = Foreign(symbol, frozenset(writes), repeatable=True)
    return Value(current().emit("foreign", returns, *_operands(args), attr=target))


def call_address(address: Scalar, *args: Scalar | Buffer, returns: str = VOID, writes: Collection[int] = ()) -> Integer:
    """Call the C function at an integer address. Entry points take `context()` first and return a Status."""
    target = Foreign(None, frozenset(position + 1 for position in writes))
    return Value(current().emit("foreign", returns, lift(address, INT), *_operands(args), attr=target))


def call_host(
    function: Callable[..., None], *args: Scalar | Buffer, writes: Collection[int] = (), repeatable: bool = False
) -> None:
    """Call a module-level Python `function(context, *args)`; buffers arrive as addresses.

    An exception ends the compiled function, and is raised again from the Python call that started it.
    """
    operands = _operands(args)
    letters = "".join("d" if op.type == REAL else "i" for op in operands)
    symbol = f"host.{function.__module__}.{function.__name__}._{letters}"
    target = Foreign(symbol, frozenset(position + 1 for position in writes), repeatable, status=True)
    current().emit("foreign", VOID, CONTEXT, *operands, attr=target)


def random_uniform() -> Scalar:
    """A real in [0, 1) from the Context's generator."""
    return call_address(context()[Slot.NEXT_DOUBLE], context()[Slot.GENERATOR], returns=REAL)


def random_bits() -> Integer:
    """64 bits from the Context's generator."""
    return call_address(context()[Slot.NEXT_INTEGER], context()[Slot.GENERATOR], returns=INT)
