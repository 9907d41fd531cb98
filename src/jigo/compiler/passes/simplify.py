"""The general clean-up, made in one copying walk over a function.

It folds constants, shares common subexpressions (by value numbering), moves loop-invariant operations out of loops,
forwards stored values to later loads, drops stores that are overwritten unread, and unrolls tiny loops.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.fold import split_constant
from jigo.compiler.ir.layout import escaped, place_of
from jigo.compiler.ir.nodes import (
    BOOL,
    CALLS,
    CELLS,
    FALSE,
    INT,
    POINTER,
    PURE,
    TRUE,
    VOID,
    ZERO,
    Function,
    Op,
    Region,
    const,
    read,
    walk,
    written,
)
from jigo.compiler.passes.dead_code import eliminate_dead_code

_MOST_UNROLLED = 6  # iterations; longer loops are better left to the vector unit
# Operations that unrolling may make from one loop, and in one function. LLVM's time grows with them.
_MOST_UNROLLED_OPS = 700
_UNROLLING_BUDGET = 12_000
_MOST_SCALARISED = 64  # slots of a buffer that becomes cells; enough for any matrix whose loops are unrolled


def simplify(function: Function, *, unroll: bool = True, optimise: bool = True) -> Function:
    """A simpler copy of the function, which shares no operation with it."""
    return eliminate_dead_code(_Simplifier(function, unroll and optimise, optimise).run())


def small_buffers(function: Function) -> dict[Op, str]:
    """The allocations that are only indexed by constants, with their element type. Simplifying makes them cells."""
    found: dict[Op, str] = {}
    for op in walk(function.body):
        if op.kind == "alloc":
            if op.args[0].kind == "const" and 0 <= op.args[0].attr <= _MOST_SCALARISED:
                found[op] = ""
            continue
        for position, arg in enumerate(op.args):
            if arg in found:
                type = op.type if op.kind == "load" else op.args[-1].type
                direct = position == 0 and op.kind in ("load", "store", "add_at") and op.args[1].kind == "const"
                if direct and 0 <= op.args[1].attr < arg.args[0].attr and found[arg] in ("", type):
                    found[arg] = type
                else:
                    del found[arg]
    return {op: type for op, type in found.items() if type and op is not function.result}


class _Scope:
    __slots__ = ("changes", "depth", "guarded", "loop", "open", "region")

    def __init__(self, depth: int, loop: Op | None = None, changes: set[Hashable] | None = None) -> None:
        self.region: Region = []
        self.depth = depth
        self.loop = loop
        self.changes = changes or set()
        self.open = True
        self.guarded = False  # by a check that had to stay, and that later loads may rely on


class _Simplifier(Builder):
    """Copies a function. `table` maps what an operation computes to its value, and the scope where that holds."""

    def __init__(self, function: Function, unroll: bool, optimise: bool) -> None:
        self.function = function
        self.optimise = optimise
        self.budget = _UNROLLING_BUDGET if unroll else 0
        self.stack = [_Scope(0)]
        super().__init__(self.stack[0].region)
        self.escapes = escaped(walk(function.body), function.result)
        self.small = small_buffers(function) if optimise else {}
        self.new: dict[Op, Op] = {}
        self.cells: dict[Op, list[Op]] = {}
        self.depth: dict[Op, int] = {}
        self.table: dict[Hashable, tuple[Op, _Scope]] = {}
        # Every write to a place moves its version; a write to a known slot leaves the epoch, and so the other slots.
        self.clock = itertools.count(1)
        self.version: dict[Hashable, int] = {}
        self.epoch: dict[Hashable, int] = {}
        self.unread: dict[Hashable, dict[Hashable, tuple[Op, _Scope]]] = {}
        self.observed: set[Op] = set()  # values that came from memory, plus increments
        self.summaries: dict[Op, tuple[set[Hashable], int]] = {}

    def run(self) -> Function:
        self.copy(self.function.body)
        result = self.function.result
        return self.function.with_body(self.region, result and self.new.get(result, result))

    def copy(self, region: Region) -> None:
        new = self.new
        for op in region:
            self.site = op.site
            args = [new.get(arg, arg) for arg in op.args]
            if op.kind in PURE:
                new[op] = self.pure(op.kind, op.type, *args, attr=op.attr)
            else:
                getattr(self, "copy_" + op.kind, self.copy_plainly)(op, *args)

    def emit(self, kind: str, type: str, *args: Op, attr: object = None) -> Op:
        return self.put(self.stack[-1], kind, type, args, attr)

    def put(self, scope: _Scope, kind: str, type: str, args: tuple[Op, ...], attr: object = None) -> Op:
        op = Op(kind, type, args, attr, self.site)
        scope.region.append(op)
        self.depth[op] = scope.depth
        return op

    def known(self, key: Hashable) -> Op | None:
        entry = self.table.get(key)
        return entry[0] if entry and entry[1].open and self.optimise else None

    def level(self, args: tuple[Op, ...]) -> int:
        depth = self.depth
        return max([depth.get(arg, 0) for arg in args])

    def place(self, kind: str, type: str, args: tuple[Op, ...], attr: object) -> Op:
        key = (kind, args, attr)
        if found := self.known(key):
            return found
        if kind == "below" and _always_below(*args):
            return TRUE
        target = self.stack[-1]
        if target.depth and self.optimise:
            outermost = next((scope for scope in self.stack[self.level(args) + 1 :] if scope.loop), None)
            target = self.stack[outermost.depth - 1] if outermost else target
        op = self.put(target, kind, type, args, attr)
        self.table[key] = (op, target)
        return op

    def outermost_safe_scope(self, args: tuple[Op, ...], place: Hashable = None) -> tuple[_Scope, Op]:
        """The outermost scope to which an unsafe operation can move, and whether it would have run from there."""
        scope, level, runs = self.stack[-1], self.level(args), TRUE
        while self.optimise and scope.loop and scope.loop.kind == "for" and not scope.guarded:
            count = scope.loop.args[0]
            if place in scope.changes or max(level, self.depth.get(runs, 0)) >= scope.depth:
                break
            runs = self.pure("and", BOOL, runs, self.pure("lt", BOOL, ZERO, count))
            scope = self.stack[scope.depth - 1]
        return scope, runs

    def copy_plainly(self, op: Op, *args: Op) -> None:
        if op.kind in CALLS:
            for source in read(op):
                self.unread.pop(place_of(source, self.escapes), None)
            for target in written(op):
                self.forget(place_of(target, self.escapes))
        self.new[op] = self.emit(op.kind, op.type, *args, attr=op.attr)

    def copy_check(self, op: Op, condition: Op, *values: Op) -> None:
        if condition is TRUE or self.known(("check", condition)):
            return
        here = self.stack[-1]
        scope, runs = self.outermost_safe_scope((condition, *values))
        test = self.pure("or", BOOL, condition, self.pure("not", BOOL, runs))
        if not self.known(("check", test)):
            self.table["check", test] = (self.put(scope, "check", VOID, (test, *values), op.attr), scope)
        self.table["check", condition] = (TRUE, here)
        if self.level((condition,)) < scope.depth:
            scope.guarded = True

    # Memory

    def copy_cell(self, op: Op) -> None:
        self.new[op] = self.declare(op, op.attr)

    def declare(self, place: Op, type: str) -> Op:
        cell = self.emit("cell", VOID, attr=type)
        if type != POINTER:
            self.table[cell, None, self.epoch.get(place)] = (const(0, type), self.stack[-1])
        return cell

    def copy_alloc(self, op: Op, size: Op) -> None:
        if op in self.small:
            self.cells[op] = [self.declare(op, self.small[op]) for _ in range(size.attr)]
        else:
            self.copy_plainly(op, size)

    def locate(self, op: Op, target: Op, index: Op | None) -> tuple[Hashable, tuple[Op, ...], bool]:
        """The place that an access touches, its new address, and whether that is a known slot."""
        place = place_of(op.args[0], self.escapes)
        if index is None:
            return place, (target,), True
        if op.args[0] in self.small:
            return place, (self.cells[op.args[0]][index.attr],), True
        return place, (target, index), index.kind == "const" and op.args[0] is place

    def key(self, place: Hashable, address: tuple[Op, ...], fixed: bool) -> Hashable:
        return address[0], address[1] if address[1:] else None, (self.epoch if fixed else self.version).get(place)

    def forget(self, place: Hashable) -> None:
        self.version[place] = self.epoch[place] = next(self.clock)

    def copy_load(self, op: Op, target: Op, index: Op | None = None) -> None:
        place, address, fixed = self.locate(op, target, index)
        key = self.key(place, address, fixed)
        value = self.known(key)
        if value is None or value.type != op.type:
            self.unread.pop(place, None)
            value = self.hoisted_read(op.type, place, address, fixed)
            self.observed.add(value)
            self.table[key] = (value, self.stack[-1])
        self.new[op] = value

    copy_get = copy_load

    def hoisted_read(self, type: str, place: Hashable, address: tuple[Op, ...], fixed: bool) -> Op:
        scope, runs = self.outermost_safe_scope(address, place)
        if len(address) == 2 and runs is not TRUE and not (type == POINTER and fixed):
            if type == POINTER:
                scope = self.stack[-1]
            else:  # the index may be invalid if the loop is empty, but slot 0 is always there
                address = (address[0], self.pure("select", INT, runs, address[1], ZERO))
        key = self.key(place, address, fixed and address[-1].kind != "select")
        value = self.known(key)
        if value is None or value.type != type:
            value = self.put(scope, "get" if len(address) == 1 else "load", type, address)
            self.table[key] = (value, scope)
        return value

    def copy_store(self, op: Op, target: Op, *rest: Op) -> None:
        place, address, fixed = self.locate(op, target, rest[0] if rest[1:] else None)
        value, adds, here = rest[-1], op.kind in ("add_to", "add_at"), self.stack[-1]
        key = self.key(place, address, fixed)
        old = self.known(key)
        # Sums stay sums, so that loops and branches around them stay independent.
        relative = old is not None and (old in self.observed or self.table[key][1] is not here)
        if adds and old and not relative:
            value, adds = self.pure("add", value.type, old, value), False
        if value is (const(0, value.type) if adds else old):
            return
        increment = value if adds else self.difference(value, old) if old and relative else None
        if increment:
            self.unread.pop(place, None)
            self.emit("add_to" if len(address) == 1 else "add_at", VOID, *address, increment)
        else:
            self.overwrite(place, address, value)
        self.version[place] = next(self.clock)
        if not fixed:
            self.forget(place)
        key = self.key(place, address, fixed)
        if adds or (value.type == POINTER and len(address) == 2):
            self.table.pop(key, None)
        else:
            self.table[key] = (value, here)
            if increment:
                self.observed.add(value)

    copy_set = copy_add_to = copy_add_at = copy_store

    def overwrite(self, place: Hashable, address: tuple[Op, ...], value: Op) -> None:
        here = self.stack[-1]
        store = self.emit("set" if len(address) == 1 else "store", VOID, *address, value)
        if self.optimise and isinstance(place, Op) and (place.kind == "alloc" or place.kind in CELLS):
            unread = self.unread.setdefault(place, {})
            if address in unread and unread[address][1] is here:
                dead = unread[address][0]
                dead.kind, dead.args = "dead", ()
            unread[address] = (store, here)

    def difference(self, value: Op, old: Op, reach: int = 6) -> Op | None:
        """value - old, if `value` is written as `old` plus something."""
        if value.kind not in ("add", "sub") or not reach:
            return None
        left, right = value.args
        if value.kind == "add" and (left is old or right is old):
            return right if left is old else left
        inner = const(0, value.type) if left is old else self.difference(left, old, reach - 1)
        return inner and self.pure(value.kind, value.type, inner, right)

    # Control

    def summary(self, op: Op) -> tuple[set[Hashable], int]:
        """The places that a loop or branch changes, and its size once tiny loops are unrolled."""
        if op not in self.summaries:
            changes, size = set(), 0
            for inner in itertools.chain(*op.regions):
                if inner.regions:
                    more, inner_size = self.summary(inner)
                    changes |= more
                    count = inner.args[0].attr if inner.args[0].kind == "const" else _MOST_UNROLLED + 1
                    size += inner_size * (1 if inner.kind == "if" else count if count <= _MOST_UNROLLED else 3)
                else:
                    changes.update(place_of(target, self.escapes) for target in written(inner))
                    size += 1
            self.summaries[op] = changes, size
        return self.summaries[op]

    def enter(self, scope: _Scope, region: Region) -> Region:
        for place in scope.changes:
            self.forget(place)
        self.stack.append(scope)
        self.copy(region)
        self.stack.pop().open = False
        return scope.region

    def copy_for(self, op: Op, count: Op) -> None:
        changes, size = self.summary(op)
        if count.kind == "const":
            growth = size * count.attr
            if count.attr <= 1 or (count.attr <= _MOST_UNROLLED and growth <= min(_MOST_UNROLLED_OPS, self.budget)):
                self.budget -= growth if count.attr > 1 else 0
                for index in range(count.attr):
                    self.new[op] = const(index, INT)
                    self.copy(op.regions[0])
                return
        loop = self.new[op] = Op("for", INT, (count,), op.attr, op.site)
        self.depth[loop] = len(self.stack)
        loop.regions = (self.enter(_Scope(len(self.stack), loop, changes), op.regions[0]),)
        self.stack[-1].region.append(loop)

    def copy_while(self, op: Op, cell: Op) -> None:
        self.unread.pop(op.args[0], None)
        loop = Op("while", VOID, (cell,), None, op.site)
        loop.regions = (self.enter(_Scope(len(self.stack), loop, self.summary(op)[0]), op.regions[0]),)
        self.stack[-1].region.append(loop)

    def copy_if(self, op: Op, condition: Op) -> None:
        if condition is TRUE or condition is FALSE:
            self.copy(op.regions[condition is FALSE])
            return
        regions = tuple(self.enter(_Scope(len(self.stack)), region) for region in op.regions)
        self.emit("if", VOID, condition).regions = regions
        if (
            any(inner.kind == "check" for region in regions for inner in region)
            and self.level((condition,)) < len(self.stack) - 1
        ):
            self.stack[-1].guarded = True


def _always_below(index: Op, size: Op) -> bool:
    """Whether a loop's index, plus a constant, is known to lie in [0, size)."""
    loop, shift = split_constant(index)
    if loop.kind != "for" or shift < 0:
        return False
    (count, extra), (bound, room) = split_constant(loop.args[0]), split_constant(size)
    return count is bound and extra + shift <= room
