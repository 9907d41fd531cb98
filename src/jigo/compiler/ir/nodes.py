"""The intermediate representation: scalar operations in structured regions.

An operation is also the value that it produces, visible to the end of its region. Mutable state
lives in cells (one scalar) and buffers (8-byte slots). The kinds, with their arguments:

    const, param, context, string      leaves; they stand in no region
    add, lt, select, sqrt, ...         pure (see PURE); `apply` calls the Primitive in `attr`
    cell()                             a variable of type `attr`, zero at first
    objective(weight)                  a real cell that is only added to; `weight` is its adjoint
    get(cell), set(cell, v), add_to(cell, v)
    alloc(size), load(p, i), store(p, i, v), add_at(p, i, v)
    check(condition, *values)          leaves the function with the Failure in `attr`
    poll()                             leaves the function if the host asked it to stop
    for(count) {body}                  its value is the index, 0 <= index < count
    while(cell) {body}, if(condition) {then} {else}
    call(*args), foreign(*args)        `attr` is a Function or a Foreign
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol
from weakref import WeakValueDictionary

BOOL, INT, REAL, POINTER, VOID = "i1", "i64", "double", "ptr", "void"

LEAVES = frozenset({"const", "param", "context", "string"})
COMPARISONS = frozenset({"lt", "le", "eq", "ne", "below"})
ROUNDINGS = frozenset({"floor", "ceil", "trunc", "round"})
CONVERSIONS = frozenset({"to_real", "to_int", "widen", "bits", "from_bits", "to_pointer", "to_address"})
PURE = (
    COMPARISONS
    | ROUNDINGS
    | CONVERSIONS
    | {"add", "sub", "mul", "div", "neg", "quotient", "remainder", "and", "or", "xor", "not", "shl", "shr"}
    | {"select", "sqrt", "abs", "copysign", "scale", "stop", "offset", "apply"}
)
CELLS = frozenset({"cell", "objective"})
WRITES = frozenset({"set", "add_to", "store", "add_at"})
CALLS = frozenset({"call", "foreign"})
LOOPS = frozenset({"for", "while"})
MOST_FAILURE_VALUES = 16  # that one check can show


class Status(IntEnum):
    """What a compiled function returns."""

    OK = 0
    REJECTED = 1  # this point is invalid; another may be fine
    FAULT = 2  # the program is wrong wherever it runs
    LIMIT = 3
    INTERRUPTED = 4


class Op:
    """One operation, and the value that it produces."""

    __slots__ = ("__weakref__", "args", "attr", "kind", "regions", "site", "type")

    def __init__(
        self, kind: str, type: str, args: tuple[Op, ...] = (), attr: Any = None, site: Site | None = None
    ) -> None:
        self.kind = kind
        self.type = type
        self.args = args
        self.attr = attr
        self.site = site
        self.regions: tuple[Region, ...] = ()

    def __repr__(self) -> str:
        return repr(self.attr) if self.kind == "const" else f"<{self.kind} {self.type}>"


Region = list[Op]


@dataclass(frozen=True)
class Failure:
    """What a failed check reports."""

    status: Status
    reason: str | None  # the wording that the message was made from, which tells one kind of failure from another
    message: str  # a Text whose fields {0}, {1}, ... stand for the check's values


class Site(Protocol):
    """The place in a source program that an operation came from."""

    @property
    def line(self) -> int: ...

    def describe(self) -> str:
        """The Text that follows the message of a failure there."""


@dataclass(frozen=True)
class Foreign:
    """A call out of compiled code. With no symbol, the first argument is the function's address."""

    symbol: str | None
    writes: frozenset[int] = frozenset()
    repeatable: bool = False  # whether its only effect is to write those arguments
    status: bool = False  # whether it returns a Status to pass on


@dataclass(eq=False)
class Function:
    """A compiled function. Distinct pointer parameters never overlap where one is written."""

    name: str
    params: tuple[Op, ...]
    body: Region = field(default_factory=list)
    result: Op | None = None
    returns: str = VOID
    writes: frozenset[int] = frozenset()
    repeatable: bool = True
    recursive: bool = False
    adjoint: Callable[..., None] | None = None
    workload: list[tuple[int, int]] = field(default_factory=list)  # of a preparation's run; see shard.py
    derived: dict[object, Function] = field(default_factory=dict)

    def with_body(self, body: Region, result: Op | None) -> Function:
        """This function's interface around another body."""
        return Function(
            self.name, self.params, body, result, self.returns, self.writes, self.repeatable, self.recursive
        )

    def __str__(self) -> str:
        names = {param: f"p{param.attr}" for param in self.params}
        lines = [f"function {self.name}({', '.join(names.values())})", *_show(self.body, names, "  ")]
        if self.result is not None:
            lines.append(f"  return {names.get(self.result, self.result)}")
        return "\n".join(lines)


_CONSTANTS: WeakValueDictionary[tuple[str, object], Op] = WeakValueDictionary()
CONTEXT = Op("context", POINTER)


def const(value: Any, type: str) -> Op:
    """The one operation for this constant."""
    value = float(value) if type == REAL else bool(value) if type == BOOL else (int(value) + 2**63) % 2**64 - 2**63
    key = (type, value.hex() if type == REAL else value)
    return _CONSTANTS.get(key) or _CONSTANTS.setdefault(key, Op("const", type, (), value))


ZERO, ONE = const(0, INT), const(1, INT)
TRUE, FALSE = const(True, BOOL), const(False, BOOL)


def walk(region: Region) -> Iterator[Op]:
    """Every operation of a region and of those inside it, in program order."""
    pending = [iter(region)]
    while pending:
        for op in pending[-1]:
            yield op
            if op.regions:
                pending.extend(map(iter, reversed(op.regions)))
                break
        else:
            pending.pop()


def root(pointer: Op) -> Op:
    """The cell or buffer that a reference is part of."""
    while pointer.kind == "offset":
        pointer = pointer.args[0]
    return pointer


def written(op: Op) -> list[Op]:
    """The cells and buffers that this one operation may change."""
    if op.kind in WRITES:
        return [root(op.args[0])]
    if op.kind in CALLS:
        return [root(op.args[position]) for position in op.attr.writes]
    return []


def read(op: Op) -> list[Op]:
    """The cells and buffers whose contents this one operation may observe."""
    if op.kind in ("get", "load", "while"):
        return [root(op.args[0])]
    if op.kind in CALLS:
        return [root(arg) for arg in op.args if arg.type == POINTER]
    return []


def _show(region: Region, names: dict[Op, str], indent: str) -> Iterator[str]:
    for op in region:
        label = op.attr.name if op.kind in ("apply", "call") else op.attr.symbol if op.kind == "foreign" else op.kind
        text = f"{label}({', '.join(names.get(arg) or repr(arg) for arg in op.args)})"
        if op.type != VOID or op.kind in CELLS:
            names[op] = f"v{len(names)}"
            text = f"{names[op]} = {text}"
        yield indent + text
        for position, inner in enumerate(op.regions):
            if position and inner:
                yield indent + "else"
            yield from _show(inner, names, indent + "  ")
