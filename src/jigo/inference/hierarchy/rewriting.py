"""Rewriting IR that computes reals into IR that appends each operation on a parameter to a tape.

A real that depends on a parameter is then a reference to a node, and travels through cells, buffers and calls as any
other real does. A choice between two reals becomes a node too; a branch is recorded only as it was taken.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from jigo.compiler.dsl import (
    INF,
    INT,
    REAL,
    Buffer,
    Integer,
    Primitive,
    Scalar,
    Status,
    Value,
    bits,
    branch,
    check,
    exp,
    from_bits,
    is_finite,
    kernel,
    log,
    real,
    routine,
    select,
    to_int,
)
from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import POINTER, PURE, VOID, Function, Op, Region, root, walk
from jigo.compiler.kernels.routines import define
from jigo.compiler.kernels.values import lift
from jigo.compiler.options import Options
from jigo.inference.hierarchy import matrices
from jigo.inference.hierarchy.tape import (
    OPERANDS,
    WIDTH,
    Operation,
    is_reference,
    node_of,
    reference,
    value_of,
)
from jigo.messages import hierarchy as say

# While it is recorded, a tape is one buffer of reals: this header, the nodes, then their values.
COUNT, CAPACITY, HEADER = 0, 1, 2
_ARITHMETIC = {
    "add": Operation.ADD,
    "sub": Operation.SUBTRACT,
    "mul": Operation.MULTIPLY,
    "scale": Operation.MULTIPLY,
    "div": Operation.DIVIDE,
}
_ORDERINGS, _EQUALITIES = frozenset({"lt", "le"}), frozenset({"eq", "ne"})
_CONNECTIVES = frozenset({"and", "or", "not"})
_FUNCTIONS = frozenset({"apply", "sqrt", "abs", "copysign"})
_ON_EVERY_TAPE = {
    exp: Operation.EXP,
    log: Operation.LOG,
    matrices.ARGUMENT: Operation.ARGUMENT,
    matrices.WHOLE_MATRIX: Operation.MATRIX,
    matrices.ELEMENT: Operation.ELEMENT,
}
_Function = tuple[str, Primitive | None, int]  # an operation's kind, its primitive, and its number of arguments


def _values(tape: Buffer) -> Buffer:
    return tape.view(HEADER + WIDTH * to_int(tape[CAPACITY]))


@routine(returns=REAL)
def _plain(tape: Buffer, x: Scalar) -> Scalar:
    """The number that a real stands for."""
    return value_of(bits(x), _values(tape))


@routine(returns=REAL)
def _append(tape: Buffer, value: Scalar, operation: Integer, a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    count = to_int(tape[COUNT])
    check(tape[COUNT] < tape[CAPACITY], say.TOO_LARGE, status=Status.LIMIT)
    node = tape.view(HEADER + WIDTH * count)
    node[0], node[1], node[2], node[3] = from_bits(operation), a, b, c
    _values(tape)[count], tape[COUNT] = value, tape[COUNT] + 1
    return from_bits(reference(count))


@kernel
def record_inputs(tape: Buffer, q: Buffer, dim: Integer) -> Buffer:
    references = Buffer(current().emit("alloc", POINTER, lift(dim, INT)), REAL)
    for k in range(dim):
        references[k] = _append(tape, q[k], int(Operation.INPUT), from_bits(k), 0.0, 0.0)
    return references


@routine(returns=REAL)
def _arithmetic(tape: Buffer, operation: Integer, a: Scalar, b: Scalar) -> Scalar:
    """Zeros in the data make no node, so that a design matrix of indicators is as sparse as an array of indices."""
    is_product, is_sum = operation == int(Operation.MULTIPLY), operation == int(Operation.ADD)
    is_additive = is_sum | (operation == int(Operation.SUBTRACT))
    x, y = value_of(bits(a), _values(tape)), value_of(bits(b), _values(tape))
    value = select(is_additive, select(is_sum, x + y, x - y), select(is_product, x * y, x / y))
    if not (is_reference(bits(a)) | is_reference(bits(b))):
        return value
    if is_additive & ((abs(a) == INF) | (abs(b) == INF)):  # as beyond the last cutpoint of an ordered outcome
        return value
    if b == select(is_additive, 0.0, 1.0):
        return a
    if (is_sum & (a == 0)) | (is_product & (a == 1)):
        return b
    if (operation == int(Operation.SUBTRACT)) & (a == 0):
        return _append(tape, value, int(Operation.MULTIPLY), b, -1.0, 0.0)
    if (is_product & (b == 0)) or (a == 0 and not is_additive):
        return 0.0
    return _append(tape, value, operation, a, b, 0.0)


@routine(returns=REAL)
def _function(tape: Buffer, value: Scalar, operation: Integer, a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    if operation == int(Operation.ARGUMENT):  # its own number keeps it from being taken for another matrix's
        return _append(tape, value, operation, a, b, tape[COUNT])
    if not (is_reference(bits(a)) | is_reference(bits(b)) | is_reference(bits(c))):
        return value
    if operation == int(Operation.LOG):
        inner = tape.view(HEADER + WIDTH * node_of(bits(a)))
        if bits(inner[0]) == int(Operation.EXP):
            return inner[1]  # so a lognormal latent is normal in its unconstrained coordinate
    return _append(tape, value, operation, a, b, c)


@routine(returns=REAL)
def _choice(tape: Buffer, margin: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
    taken = select(_plain(tape, margin) > 0, then, otherwise)
    if not is_reference(bits(margin)):
        return taken
    return _append(tape, _plain(tape, taken), int(Operation.CHOOSE), margin, then, otherwise)


@routine(returns=REAL)
def _difference(tape: Buffer, low: Scalar, high: Scalar, settled: Scalar) -> Scalar:
    """high - low. A test for infinity is `settled` instead, since no valid point fails it."""
    if not (is_finite(_plain(tape, low)) & is_finite(_plain(tape, high))):
        return settled
    difference = _arithmetic(tape, int(Operation.SUBTRACT), high, low)
    return select(is_reference(bits(difference)), difference, settled)


def _comparisons(condition: Op) -> list[Op]:
    """The comparisons from which a condition is built by and, or and not."""
    if condition.kind in _CONNECTIVES:
        return [found for part in condition.args for found in _comparisons(part)]
    return [condition] if condition.kind in _ORDERINGS | _EQUALITIES else []


def _applied(function: _Function, arguments: Sequence[Scalar]) -> Scalar:
    kind, primitive, count = function
    return Value(current().pure(kind, REAL, *(lift(x, REAL) for x in arguments[:count]), attr=primitive))


def _evaluate_function(functions: Sequence[_Function], inputs: Buffer, out: Buffer) -> None:
    from jigo.compiler.autodiff.derivatives import PARTIALS  # a cache hit does not need the compiler

    def answer(function: _Function) -> None:
        kind, primitive, count = function
        arguments = [inputs[k] for k in OPERANDS[:count]]
        out[0] = value = _applied(function, arguments)
        for k, partial in enumerate((primitive.partials if primitive else PARTIALS[kind])(value, *arguments), 1):
            out[k] = real(partial)

    for number, function in enumerate(functions, Operation.FUNCTION):
        branch(inputs[0] == number, functools.partial(answer, function))


class Rewriter:
    """Turns IR that computes reals into IR that records them."""

    def __init__(self) -> None:
        self.functions: list[_Function] = []
        self.routines: dict[Function, Function] = {}
        self.has_matrices = False

    def evaluate(self, inputs: Buffer, out: Buffer) -> None:
        """Answer a tape's call for any function that has been recorded."""
        _evaluate_function(self.functions, inputs, out)
        if self.has_matrices:
            branch(inputs[0] == int(Operation.MATRIX), lambda: matrices.answer_request(inputs, out))

    def optimised(self, function: Function) -> Function:
        """A copy with invariants out of their loops. The point is known to be valid, so nothing need reject it."""
        from jigo.compiler import stages  # a cache hit does not need the compiler

        options = Options.from_environment()
        function = stages.improve(function, options)
        for region in [function.body, *(region for op in walk(function.body) for region in op.regions)]:
            region[:] = [op for op in region if not (op.kind == "check" and op.attr.status == Status.REJECTED)]
        return stages.improve(function, options)

    def rewrite(self, function: Function, sources: Sequence[Op], tape: Buffer, replaced: dict[Op, Op]) -> None:
        """Append the function's body, rewritten, to the present region. `replaced` receives the new results."""
        from jigo.compiler.autodiff.derivatives import activity

        ops = list(walk(function.body))
        choices = [op for op in ops if op.kind == "select" and op.type == REAL]
        compared = {op: [arg for test in _comparisons(op.args[0]) for arg in test.args] for op in choices}
        active = activity(ops, sources)
        # A choice between two constants has no derivative, yet depends on the parameters that it compares.
        while steered := [op for op in choices if op not in active and not active.isdisjoint(compared[op])]:
            active = activity(ops, [*active, *steered])
        _Body(self, tape, active, replaced).emit(function.body)

    def routine(self, function: Function) -> Function:
        """The recording form of a routine, which takes the tape as one more argument."""
        if function not in self.routines:
            tape = Op("param", POINTER, (), len(function.params))
            new = Function(f"{function.name}_recorded", (*function.params, tape), returns=function.returns)
            new.writes, new.recursive = function.writes | {tape.attr}, function.recursive
            self.routines[function] = new
            plain, replaced = self.optimised(function), dict[Op, Op]()
            sources = [param for param in plain.params if param.type in (REAL, POINTER)]
            define(new, lambda: self.rewrite(plain, sources, Buffer(tape, REAL), replaced))
            new.result = plain.result and replaced.get(plain.result, plain.result)
        return self.routines[function]

    def number(self, function: _Function) -> int:
        self.has_matrices |= function[1] is matrices.WHOLE_MATRIX
        if function[1] in _ON_EVERY_TAPE:
            return int(_ON_EVERY_TAPE[function[1]])
        if function not in self.functions:
            self.functions.append(function)
        return Operation.FUNCTION + self.functions.index(function)


class _Body:
    """The rewriting of one function. `active` has the operations whose reals may be references."""

    def __init__(self, rewriter: Rewriter, tape: Buffer, active: set[Op], replaced: dict[Op, Op]) -> None:
        self.rewriter, self.tape, self.active, self.replaced = rewriter, tape, active, replaced
        self.compared: dict[Op, tuple[Op, ...]] = {}

    def emit(self, region: Region) -> None:
        for op in region:
            is_active = any(root(arg) in self.active and arg.type in (REAL, POINTER) for arg in op.args)
            is_active |= op.kind == "select" and op in self.active
            op.args = tuple(self.replaced.get(arg, arg) for arg in op.args)
            if not is_active:
                self._keep(op)
            elif (result := self._recorded(op)) is not None:
                self.replaced[op] = lift(result, REAL)

    def _keep(self, op: Op) -> None:
        builder = current()
        if op.kind == "for":
            op.attr = None  # its iterations now share the tape
        if op.kind == "foreign" and op.type == VOID and not (op.attr.repeatable or op.attr.writes):
            return  # a print statement
        builder.region.append(op)
        bodies, op.regions = op.regions, tuple([] for _ in op.regions)
        for old, new in zip(bodies, op.regions, strict=True):
            with builder.inside(new):
                self.emit(old)

    def _plain(self, op: Op) -> Op:
        return lift(_plain(self.tape, Value(op)), REAL) if op.type == REAL and op.kind != "const" else op

    def _margin(self, condition: Op) -> Scalar:
        """A real that is positive where the condition holds."""
        settled = select(Value(condition), 1.0, -1.0)
        if condition in self.compared and condition.kind in _EQUALITIES:
            # Two different expressions are equal only by accident, as when one has underflowed at this very point.
            a, b = (bits(Value(arg)) for arg in self.compared[condition])
            generic = select(a == b if condition.kind == "eq" else a != b, 1.0, -1.0)
            return select(is_reference(a) | is_reference(b), generic, settled)
        if condition in self.compared:
            return _difference(self.tape, *map(Value, self.compared[condition]), settled)
        if condition.kind not in _CONNECTIVES:
            return settled
        first, *rest = map(self._margin, condition.args)
        if not rest:
            return _arithmetic(self.tape, int(Operation.MULTIPLY), first, -1.0)
        return _choice(self.tape, first, *((rest[0], -1.0) if condition.kind == "and" else (1.0, rest[0])))

    def _recorded(self, op: Op) -> Scalar | None:
        tape, builder, arguments = self.tape, current(), [Value(arg) for arg in op.args]
        if op.type == REAL and op.kind in _ARITHMETIC:
            return _arithmetic(tape, int(_ARITHMETIC[op.kind]), *arguments)
        if op.kind == "neg":
            return _arithmetic(tape, int(Operation.MULTIPLY), arguments[0], -1.0)
        if op.kind in ("add_to", "add_at") and op.args[-1].type == REAL:
            read, write = ("get", "set") if op.kind == "add_to" else ("load", "store")
            before = Value(builder.emit(read, REAL, *op.args[:-1]))
            builder.emit(write, VOID, *op.args[:-1], lift(_arithmetic(tape, int(Operation.ADD), before, arguments[-1])))
            return None
        if op.kind in _FUNCTIONS and len(op.args) <= len(OPERANDS):
            function = op.kind, op.attr, len(op.args)
            value = _applied(function, [Value(self._plain(arg)) for arg in op.args])
            padding = [0.0] * (len(OPERANDS) - len(arguments))
            return _function(tape, value, self.rewriter.number(function), *arguments, *padding)
        if op.kind == "select" and op.type == REAL and not self.compared.keys().isdisjoint(_comparisons(op.args[0])):
            return _choice(tape, self._margin(op.args[0]), *arguments[1:])
        if op.kind == "call":
            op.args, op.attr = (*op.args, tape.pointer), self.rewriter.routine(op.attr)
        elif op.kind == "foreign" and op.attr.writes:
            check(False, say.NOT_RECORDABLE, status=Status.FAULT)
        elif op.kind in PURE and op.kind != "select":
            if op.kind in _ORDERINGS | _EQUALITIES:
                self.compared[op] = op.args
            op.args = tuple(map(self._plain, op.args))
        self._keep(op)
        return None
