"""Where each operation of a function stands, and which memory it may touch."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable

from jigo.compiler.ir.nodes import CELLS, LOOPS, POINTER, Function, Op, Region, root, walk, written

_SHARED, _HOST = "shared", "host"


def escaped(ops: Iterable[Op], result: Op | None = None) -> set[Op]:
    """The buffers whose address is kept somewhere, so that they can be reached under another name."""
    found = {root(result)} if result is not None and result.type == POINTER else set()
    for op in ops:
        if op.kind in ("set", "store", "to_address", "select") and op.args[-1].type == POINTER:
            found.update(map(root, op.args[1:] if op.kind == "select" else op.args[-1:]))
    return found


def place_of(reference: Op, escapes: set[Op]) -> Hashable:
    """A name that two references have in common if they may overlap. It is an Op only if nothing else has it."""
    origin = root(reference)
    if origin.kind in CELLS or origin.kind in ("param", "context"):
        return origin
    if origin.kind == "alloc":
        return _SHARED if origin in escapes else origin
    holder = origin
    while holder.kind in ("load", "to_pointer"):
        holder = root(holder.args[0])
    if holder.kind == "param":
        return (holder,)
    return _HOST if origin.kind == "to_pointer" else _SHARED


class Scope:
    """A region, with the operation that owns it."""

    __slots__ = ("depth", "end", "owner", "parent", "region")

    def __init__(self, region: Region, owner: Op | None, parent: Scope | None) -> None:
        self.region = region
        self.owner = owner
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.end = 0

    @property
    def is_loop(self) -> bool:
        return self.owner is not None and self.owner.kind in LOOPS

    def outward(self) -> Iterable[Scope]:
        """This scope and those around it."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


class Layout:
    """The scope and position of every operation. As a value, a `for` lives in the scope of its body."""

    def __init__(self, function: Function) -> None:
        self.top = Scope(function.body, None, None)
        self.scopes = [self.top]
        self.home: dict[Op, Scope] = {}
        self.inner: dict[Op, list[Scope]] = {}
        self.position: dict[Op, int] = {}
        self._visit(self.top)
        self.ops = list(self.position)
        self.escapes = escaped(self.ops, function.result)

    def _visit(self, scope: Scope) -> None:
        for op in scope.region:
            self.home[op] = scope
            self.position[op] = len(self.position)
            if op.regions:
                inner = self.inner[op] = [Scope(region, op, scope) for region in op.regions]
                self.scopes += inner
                for body in inner:
                    self._visit(body)
                if op.kind == "for":
                    self.home[op] = inner[0]
        scope.end = len(self.position)

    def reach(self, op: Op, place: Hashable) -> int:
        """The last position that may run before the operation does, while the place exists."""
        declared = self.scope_of(place) if isinstance(place, Op) else self.top
        position = self.position[op]
        for scope in (self.inner[op][0] if op.kind == "while" else self.home[op]).outward():
            if scope is declared:
                break
            if scope.is_loop:
                position = scope.end
        return position

    @functools.cached_property
    def _last_write(self) -> dict[Hashable, int]:
        found: dict[Hashable, int] = {}
        for op in self.ops:
            for place in map(self.place, written(op)):
                found[place] = max(self.reach(op, place), found.get(place, 0))
        return found

    def around(self, op: Op) -> Scope:
        """The scope in whose region the operation stands."""
        scope = self.home[op]
        return scope.parent if scope.owner is op and scope.parent else scope

    def scope_of(self, op: Op) -> Scope:
        return self.home.get(op, self.top)

    def place(self, reference: Op) -> Hashable:
        return place_of(reference, self.escapes)

    def is_final(self, reference: Op, at: Op) -> bool:
        """Whether nothing writes to the memory once `at` has run."""
        return self._last_write.get(self.place(reference), -1) <= self.position[at]


def contents(op: Op) -> list[Op]:
    """Every operation inside a loop or a branch."""
    return [inner for region in op.regions for inner in walk(region)]
