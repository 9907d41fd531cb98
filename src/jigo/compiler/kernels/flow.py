"""Staged control flow: branches and loops, with `break`, `continue` and `return` turned into structure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, overload, runtime_checkable

from jigo.compiler.ir.builder import current, declare_cell
from jigo.compiler.ir.nodes import BOOL, FALSE, INT, POINTER, TRUE, VOID, Op, Region
from jigo.compiler.kernels.memory import Buffer, Cell, allocate
from jigo.compiler.kernels.values import Integer, Scalar, Value, common_type, is_scalar, known, lift, negate, truth


@runtime_checkable
class Composite(Protocol):
    """A staged object made of scalars and sized buffers, which can cross a branch or a call."""

    def parts(self) -> tuple[object, tuple[Any, ...]]:
        """A hashable description of all that is fixed, and the run-time parts."""

    @classmethod
    def from_parts(cls, fixed: Any, parts: tuple[Any, ...]) -> Any: ...


def loop(count: Scalar, body: Callable[[Integer], object]) -> None:
    """Run `body(index)` for 0 <= index < count."""
    builder = current()
    op = Op("for", INT, (lift(count, INT),), None, builder.site)
    op.regions = ([],)
    with builder.inside(op.regions[0]):
        body(Value(op))
    builder.region.append(op)


@overload
def total(count: Scalar, term: Callable[[Integer], Integer], start: Integer) -> Integer: ...
@overload
def total(count: Scalar, term: Callable[[Integer], Scalar], start: Scalar = 0.0) -> Scalar: ...
def total(count: Scalar, term: Callable[[Integer], Scalar], start: Scalar = 0.0) -> Scalar:
    """start + the sum of `term(index)`, in any order."""
    accumulator = Cell(start)
    loop(count, lambda index: accumulator.add(term(index)))
    return accumulator.get()


def branch(condition: Scalar, then: Callable[[], Any], otherwise: Callable[[], Any] = lambda: None) -> Any:
    """Run one of two functions, and give its result."""
    condition = truth(condition)
    if known(condition) is not None:
        return then() if condition else otherwise()
    builder = current()
    regions: tuple[Region, Region] = ([], [])
    outcomes = []
    for region, body in zip(regions, (then, otherwise), strict=True):
        with builder.inside(region):
            outcomes.append((region, body()))
    builder.structure("if", lift(condition), *regions)
    return merge(outcomes)


def merge(outcomes: Sequence[tuple[Region, Any]]) -> Any:
    """The value from whichever of the finished regions ran. Merged buffers are copies, to be read only."""
    builder = current()
    values = [value for _, value in outcomes]
    first = values[0]
    if any(value is None for value in values):
        return None
    if all(map(is_scalar, values)):
        if not any(isinstance(value, Value) for value in values) and len(set(map(repr, values))) == 1:
            return first
        return Value(_through_cell(outcomes, common_type(*values), lift))
    if isinstance(first, (tuple, list)):
        fields = [merge([(region, value[k]) for region, value in outcomes]) for k in range(len(first))]
        return type(first)(*fields) if hasattr(first, "_fields") else type(first)(fields)
    if isinstance(first, Buffer):
        size = merge([(region, value.size) for region, value in outcomes])
        return Buffer(_through_cell(outcomes, POINTER, lambda value, _: copy(value).pointer), first.type, size)
    if isinstance(first, Composite):
        parts = []
        for region, value in outcomes:
            with builder.inside(region):
                fixed, own = value.parts()
            parts.append((region, own))
        return type(first).from_parts(fixed, merge(parts))
    if all(value == first for value in values):
        return first
    raise TypeError(f"A run-time branch cannot choose among {values!r}.")


def copy(source: Buffer) -> Buffer:
    result = allocate(source.size, source.type)
    loop(source.size, lambda index: result.__setitem__(index, source[index]))
    return result


def _through_cell(outcomes: Sequence[tuple[Region, Any]], type: str, convert: Callable[[Any, str], Op]) -> Op:
    builder = current()
    cell = declare_cell(builder.region, type)
    for region, value in outcomes:
        with builder.inside(region):
            builder.emit("set", VOID, cell, convert(value, type))
    return builder.emit("get", type, cell)


@dataclass
class _Scope:
    """A function body or a loop body."""

    region: Region
    running: Op | None = None
    left: Op | None = None
    jumps: int = 0


class Flow:
    """The control flow of one inlined function call.

    After a statement that may have jumped, the builder stays inside a region that runs only if it did
    not. So the caller just builds statements in order, and skips the rest of a block once `stopped`.
    """

    def __init__(self) -> None:
        self.builder = current()
        self.scopes = [_Scope(self.builder.region)]
        self.results: list[tuple[Region, Any]] = []
        self.stopped = False

    def finish(self) -> Any:
        """End the call, and give what it returned."""
        home = self.builder.region = self.scopes[0].region
        if len(self.results) == 1 and self.results[0][0] is home:
            return self.results[0][1]
        return merge(self.results) if self.results else None

    def return_(self, value: Any = None) -> None:
        self.results.append((self.builder.region, value))
        if self.builder.region is self.scopes[0].region:
            self.stopped = True
        else:
            self._jump(self.scopes, ends_loop=True)

    def break_(self) -> None:
        self._jump(self.scopes[-1:], ends_loop=True)

    def continue_(self) -> None:
        self._jump(self.scopes[-1:], ends_loop=False)

    def if_(
        self,
        condition: Scalar,
        then: Callable[[], Any],
        otherwise: Callable[[], Any],
        join: Callable[[list[tuple[Region, Any]]], None] = lambda outcomes: None,
    ) -> None:
        """A branch. At run-time branches `join` gets the last region and result of each side that goes on."""
        condition = truth(condition)
        if known(condition) is not None:
            (then if condition else otherwise)()
            return
        builder, scope = self.builder, self.scopes[-1]
        regions: tuple[Region, Region] = ([], [])
        before, going = scope.jumps, []
        for region, body in zip(regions, (then, otherwise), strict=True):
            with builder.inside(region):
                outcome = body()
                if not self.stopped:
                    going.append((builder.region, outcome))
            self.stopped = False
        builder.structure("if", lift(condition), *regions)
        if not going:
            self.stopped = True
            return
        if len(going) == 1:
            builder.region = going[0][0]
        join(going)
        if len(going) == 2 and scope.jumps != before:
            self._guard()

    def for_(self, count: Scalar, body: Callable[[Integer], object], leaves: bool) -> None:
        """A counted loop; `leaves` says whether its body holds a `break` or a `return`."""
        if not leaves:

            def iteration(index: Integer) -> None:
                with self._scope(None):
                    body(index)

            loop(count, iteration)
            return
        counter = Cell(0)

        def step() -> None:
            index = counter.get()
            counter.set(index + 1)
            body(index)

        self.while_(lambda: counter.get() < count, step)

    def while_(self, condition: Callable[[], Scalar], body: Callable[[], object]) -> None:
        outer, running = self.scopes[-1], Cell(True).op
        before = outer.jumps
        region: Region = []
        with self.builder.inside(region), self._scope(running):
            self.if_(condition(), lambda: None, self.break_)
            if not self.stopped:
                body()
        self.builder.structure("while", running, region)
        if outer.jumps != before:
            self._guard()

    @contextmanager
    def _scope(self, running: Op | None) -> Iterator[None]:
        self.scopes.append(_Scope(self.builder.region, running))
        yield
        self.scopes.pop()
        self.stopped = False

    def _jump(self, scopes: list[_Scope], ends_loop: bool) -> None:
        for scope in scopes:
            scope.left = scope.left or declare_cell(scope.region, BOOL)
            scope.jumps += 1
            self.builder.emit("set", VOID, scope.left, TRUE)
            if ends_loop and scope.running:
                self.builder.emit("set", VOID, scope.running, FALSE)
        self.stopped = True

    def _guard(self) -> None:
        left = self.scopes[-1].left
        assert left is not None
        rest: Region = []
        self.builder.structure("if", lift(negate(Value(self.builder.emit("get", BOOL, left)))), rest, [])
        self.builder.region = rest
