"""Functions that stay functions: entry points, and routines that are compiled once and called."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jigo.compiler.ir.builder import Builder, current
from jigo.compiler.ir.nodes import CALLS, INT, POINTER, REAL, VOID, Function, Op, walk, written
from jigo.compiler.kernels.flow import Composite, loop
from jigo.compiler.kernels.memory import Buffer, allocate
from jigo.compiler.kernels.reader import kernel
from jigo.compiler.kernels.values import Scalar, Value, is_scalar, lift, to_int, type_of, wrap
from jigo.compiler.runtime.forking import COMPILING

# Parameter types of an entry point, besides INT and REAL.
INTS, REALS = "ints", "reals"
_ELEMENTS = {INTS: INT, REALS: REAL}


def trace(name: str, body: Callable[..., Any], types: Sequence[str]) -> Function:
    """The function that `body` builds from parameters of these types."""
    params = tuple(Op("param", POINTER if type in _ELEMENTS else type, (), k) for k, type in enumerate(types))
    staged = [
        Buffer(param, _ELEMENTS[type]) if type in _ELEMENTS else Value(param)
        for param, type in zip(params, types, strict=True)
    ]
    return define(Function(name, params), lambda: body(*staged))


def define(function: Function, body: Callable[[], Any]) -> Function:
    """Fill in a function's body, and what follows from it."""
    with Builder(function.body).active():
        result = body()
        if isinstance(result, Buffer):
            function.result = _with_length(result)
        elif result is not None:
            function.result = lift(result, None if function.returns == VOID else function.returns)
    function.returns = function.result.type if function.result else function.returns
    describe_effects(function)
    return function


def describe_effects(function: Function) -> None:
    ops = list(walk(function.body))
    function.writes = frozenset(target.attr for op in ops for target in written(op) if target.kind == "param")
    function.repeatable = all(op.attr.repeatable for op in ops if op.kind in CALLS)


def _with_length(result: Buffer) -> Op:
    """A returned buffer is a copy with its length in front, so that the caller can size its adjoint."""
    block = allocate(result.size + 1)
    block[0] = result.size
    loop(result.size, lambda index: block.__setitem__(index + 1, result[index]))
    return block.pointer


def _flatten(value: Any, ops: list[Op]) -> Any:
    """Append the run-time parts of an argument to `ops`, and give a hashable plan for rebuilding it."""
    if is_scalar(value) and not isinstance(value, bool):
        ops.append(lift(value))
        return ("scalar", type_of(value))
    if isinstance(value, Buffer):
        ops += [value.first(), lift(value.size if value.has_size else -1, INT)]
        return ("buffer", value.type)
    if isinstance(value, (tuple, list)):
        return ("sequence", type(value), tuple(_flatten(item, ops) for item in value))
    if isinstance(value, Composite) and not isinstance(value, type):
        fixed, parts = value.parts()
        return ("composite", type(value), fixed, _flatten(parts, ops))
    return ("fixed", value)


def _rebuild(plan: Any, ops: Iterator[Op | None]) -> Any:
    """The argument that `plan` describes, from `ops`. Anything that holds a missing buffer is None."""
    match plan:
        case ("scalar", _):
            op = next(ops)
            return op and wrap(op)
        case ("buffer", element):
            pointer, size = next(ops), next(ops)
            return pointer and size and Buffer(pointer, element, wrap(size))
        case ("sequence", kind, plans):
            items = [_rebuild(inner, ops) for inner in plans]
            return kind(*items) if hasattr(kind, "_fields") else kind(items)
        case ("composite", kind, fixed, inner):
            parts = _rebuild(inner, ops)
            return None if any(part is None for part in parts) else kind.from_parts(fixed, parts)
    return plan[1]


class Routine:
    """A staged function that is compiled once for each shape of arguments, and may call itself.

    Arguments are scalars, sized Buffers, Composites and tuples of them. Anything else, Python's bools
    included, is fixed and must be hashable. The result is nothing, a scalar, or a Buffer of reals.
    A recursive routine states `returns` (INT, REAL or POINTER).

    To be differentiated, a routine writes only fresh buffers, which it does not read first. Its reverse
    pass runs it again, unless it has an `adjoint(arguments, adjoints)`: two tuples of the same form, in
    which the second holds each buffer's adjoint, or None where that is not needed. The adjoint adds to
    those of the inputs, and may overwrite those of the outputs. It serves routines with no result whose
    real inputs are all in buffers.
    """

    def __init__(self, body: Callable[..., Any], adjoint: Callable[..., None] | None = None, returns: str = VOID):
        self.body = body
        self.adjoint = adjoint
        self.returns = returns
        self.name = getattr(body, "__name__", "routine")
        self.instances: dict[Any, Function] = {}
        self.unfinished: list[Function] = []

    def __call__(self, *args: Any) -> Any:
        ops: list[Op] = []
        plan = _flatten(args, ops)
        with COMPILING:
            function = self.instances.get(plan) or self._instantiate(plan, ops)
            function.recursive |= function in self.unfinished
        call = current().emit("call", function.returns, *ops, attr=function)
        if call.type == POINTER:
            return Buffer(call, REAL, to_int(Buffer(call, REAL)[0]), 1)
        return None if call.type == VOID else Value(call)

    def _instantiate(self, plan: Any, ops: list[Op]) -> Function:
        params = tuple(Op("param", op.type, (), k) for k, op in enumerate(ops))
        function = self.instances[plan] = Function(self.name, params, returns=self.returns)
        if adjoint := self.adjoint:
            function.adjoint = lambda args, adjoints: adjoint(
                _rebuild(plan, iter(args)), _rebuild(plan, iter(adjoints))
            )
        self.unfinished.append(function)
        try:
            return define(function, lambda: self.body(*_rebuild(plan, iter(params))))
        except BaseException:
            del self.instances[plan]
            raise
        finally:
            self.unfinished.pop()


def routine(
    body: Callable[..., Any] | None = None, *, adjoint: Callable[..., None] | None = None, returns: str = VOID
) -> Any:
    """Mark a kernel that is called rather than inlined; see Routine."""
    if body is None:
        return functools.partial(routine, adjoint=adjoint, returns=returns)
    return Routine(kernel(body), adjoint, returns)


class Primitive:
    """A pure function of reals with known partial derivatives; the optimiser treats it as one operation.

    `partials(result, *args)` gives a tuple, of which only the needed entries are computed. The machine
    code is the C function `symbol`, or else the kernel `body`, which has no checks and ends for any
    input. With `vector`, loops use the body on all lanes at once, so it should hardly branch.
    """

    def __init__(
        self,
        name: str,
        partials: Callable[..., Sequence[Scalar]],
        *,
        body: Callable[..., Scalar] | None = None,
        symbol: str | None = None,
        vector: bool = False,
        evaluate: Callable[..., float] | None = None,
        undoes: Primitive | None = None,
    ) -> None:
        self.name = name
        self.partials = partials
        self.body = body
        self.symbol = symbol
        self.vector = vector
        self.evaluate = evaluate
        self.undoes = undoes
        self._function: Function | None = None

    def __call__(self, *args: Scalar) -> Scalar:
        return Value(current().pure("apply", REAL, *[lift(arg, REAL) for arg in args], attr=self))

    def function(self, arity: int) -> Function:
        if self._function is None:
            body = self.body
            assert body is not None
            self._function = trace(self.name, lambda *args: Value(lift(body(*args), REAL)), [REAL] * arity)
        return self._function


def primitive(partials: Callable[..., Sequence[Scalar]], **options: Any) -> Callable[[Callable[..., Any]], Primitive]:
    """Mark a kernel as the body of a Primitive."""
    return lambda body: Primitive(body.__name__, partials, body=kernel(body), **options)
