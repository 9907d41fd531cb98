"""Splitting a function in two: a preparation that runs once on its first parameter, and a run that does the rest."""

from __future__ import annotations

import math
from collections import defaultdict

from jigo.compiler.binding_time import dynamic_operations, holders
from jigo.compiler.builder import Builder
from jigo.compiler.compress import Columns, find_columns
from jigo.compiler.flow import loop
from jigo.compiler.foreign import call_host
from jigo.compiler.ir import INT, LEAVES, POINTER, REAL, VOID, ZERO, Function, Op, Status, const
from jigo.compiler.layout import Layout, Scope
from jigo.compiler.memory import Buffer, allocate
from jigo.compiler.mirror import COSTLY, Mirror
from jigo.compiler.polynomials import split_stride
from jigo.compiler.routines import describe_effects
from jigo.compiler.rows import Role, compress_rows
from jigo.compiler.sums import Summand, add_up, summands
from jigo.compiler.values import lift, wrap


def stage(function: Function, compress: bool = True) -> tuple[Function, Function]:
    """The preparation, which returns the address of its state, and the run, which takes that in place of parameter 0.

    Memory reached from parameter 0 must never change. `function` is used up.
    """
    layout = Layout(function)
    _separate_sums(layout, dynamic_operations(function, layout))
    return _Stager(function, compress).split()


def _separate_sums(layout: Layout, dynamic: set[Op]) -> None:
    """Take out of loops what they add to an objective from the data alone, or alike in every iteration."""
    top: list[Op] = []
    pending: dict[Op, list[tuple[Scope, Op]]] = defaultdict(list)
    for op in layout.ops:
        if op.kind == "add_to" and op.args[0].kind == "objective":
            around = [scope for scope in layout.home[op].outward() if scope.owner]
            if any(scope.is_loop for scope in around) and not any(scope.owner in dynamic for scope in around):
                pending[around[-1].owner].append((around[0], op))  # type: ignore[index]
    for statement in layout.top.region:
        after = Builder([])
        for scope, op in pending.get(statement, ()):
            _separate_sum(op, scope, layout, dynamic, Builder(top), after)
        top += [statement, *after.region]
    layout.top.region[:] = top


def _separate_sum(op: Op, scope: Scope, layout: Layout, dynamic: set[Op], before: Builder, after: Builder) -> None:
    objective, inside = op.args[0], Builder([])
    groups: dict[str, list[Summand]] = defaultdict(list)
    for factor, part in summands(op.args[1], lambda part: part in dynamic and layout.scope_of(part).depth > 0):
        kind = "static" if part not in dynamic else "varying" if layout.scope_of(part).depth else "alike"
        groups[kind].append((factor, part))
    if set(groups) == {"varying"}:
        return
    for kind in ("static", "alike"):
        if kind in groups:
            cell = before.emit("cell", VOID, attr=REAL)
            inside.emit("add_to", VOID, cell, add_up(inside, groups[kind]) if kind == "static" else const(1, REAL))
            total = after.emit("get", REAL, cell)
            total = total if kind == "static" else after.pure("scale", REAL, total, add_up(after, groups[kind]))
            after.emit("add_to", VOID, objective, total)
    if "varying" in groups:
        inside.emit("add_to", VOID, objective, add_up(inside, groups["varying"]))
    at = scope.region.index(op)
    scope.region[at : at + 1] = inside.region


class _Stager(Mirror):
    def __init__(self, function: Function, compress: bool) -> None:
        super().__init__(function, Layout(function))
        self.compress = compress
        self.dynamic = dynamic_operations(function, self.layout)
        self.holders = holders(self.layout, self.dynamic)
        self.state = Op("alloc", POINTER, (ZERO,))
        self.costs: dict[Op, float] = {}
        self.weight: tuple[Op, Columns] | None = None
        self.tabulated: dict[Op, tuple[Op, Op, Op, Op, Op | None]] = {}
        self.values.update({param: param for param in function.params[1:]})

    def split(self) -> tuple[Function, Function]:
        function, top = self.function, self.layout.top
        self.heads[top].append(self.state)
        with self.active(), self.inside(self.mirrored(top)):
            self.copy(top)
            result = function.result and self.fetch(function.result)
        self.finish(self.dynamic)
        address = Op("to_address", INT, (self.state,))
        prepare = Function("prepare", function.params[:1], [*function.body, address], address, INT)
        describe_effects(prepare)
        return prepare, function.with_body(self.later[top], result)

    def is_base(self, scope: Scope) -> bool:
        return scope is self.layout.top

    def carry(self, op: Op, base: Scope) -> Op:
        slot = self.state.args[0]
        self.state.args = (const(slot.attr + 1, INT),)
        self.record(op, self.state, slot)
        with self.inside(self.later[base]):
            return self.recorded(op.type, self.function.params[0], slot)

    def recomputes(self, op: Op) -> bool:
        scope = self.layout.scope_of(op)
        if self.weight and any(one.owner is self.weight[1].nest[0] for one in scope.outward()):
            return True  # what differs between rows is in the table, and the rows are no longer the loop's own
        return op.kind != "for" and scope.depth > 0 and self.cost(op) < 2

    def cost(self, op: Op, reach: int = 30) -> float:
        """What it takes to compute a value again, in loads from a table."""
        if op.kind == "for" or op.kind in LEAVES or not self.layout.scope_of(op).depth:
            return 0
        if op not in self.costs:
            if not reach or op.kind in COSTLY or not self.repeats(op) or self.is_scattered(op):
                self.costs[op] = 2
            else:
                inputs = sum(min(self.cost(arg, reach - 1), 1.4) for arg in op.args)
                step = 1 if op.kind == "load" or (op.kind == "to_real" and inputs) else 0.25 if inputs else 0
                self.costs[op] = inputs + (step if op.type == REAL or op.kind == "load" else 0)
        return self.costs[op]

    def is_scattered(self, op: Op) -> bool:
        """Whether a load skips through memory, so that a copy would be quicker to read."""
        owner = self.layout.scope_of(op).owner
        return op.kind == "load" and owner is not None and split_stride(op.args[1], owner)[0].get((), 1) != 1

    def copy(self, scope: Scope) -> None:
        for op in scope.region:
            self.site = op.site
            if op.regions:
                if op in self.holders or op in self.dynamic:
                    self.copy_structure(op, scope)
            elif op in self.dynamic:
                self.copy_operation(op, scope)

    def copy_operation(self, op: Op, scope: Scope) -> None:
        args = [self.fetch(arg) for arg in op.args]
        if op.kind == "add_to" and self.weight and op.args[0] in self.weight[1].sums:
            args[1] = self.pure("mul", REAL, args[1], self.weight[0])
        self.values[op] = self.emit(op.kind, op.type, *args, attr=op.attr)
        if op.kind == "check" and op.args[0] not in self.dynamic and op.attr.status != Status.REJECTED:
            # The preparation may rely on this check too, though it cannot show every value.
            shown = [
                const("nan" if arg.type == REAL else 0, arg.type) if arg in self.dynamic else arg for arg in op.args
            ]
            self.before[op].append(Op("check", VOID, tuple(shown), op.attr, op.site))

    def copy_structure(self, op: Op, scope: Scope) -> None:
        inner = self.layout.inner[op]
        if self.weight and op in self.weight[1].nest:
            self.later[inner[0]] = self.region
            self.copy(inner[0])
            return
        mirror = self.values[op] = Op(op.kind, op.type, (self.fetch(op.args[0]),), op.attr, op.site)
        mirror.regions = tuple(map(self.mirrored, inner))
        outermost = op.kind == "for" and not any(one.is_loop for one in scope.outward())
        columns = self.compress and outermost and find_columns(op, self.layout, self.dynamic, self.holders)
        if columns:
            del self.values[op]
            self.tabulate(op, mirror, scope, columns)
        for one in inner:
            with self.inside(self.later[one]):
                self.copy(one)
        self.weight = None if columns else self.weight
        self.region.append(mirror)

    def tabulate(self, op: Op, mirror: Op, scope: Scope, columns: Columns) -> None:
        """Record all that the loop takes from its data as a table, which the host shortens; see rows.py."""
        with self.earlier(self.before[op], scope):
            rows = math.prod(wrap(self.at_least_zero(one.args[0])) for one in columns.nest)
            starts, width = {}, 1
            for leaf in columns.roles:
                inner = columns.spread.get(leaf)
                starts[leaf], width = width, width + (wrap(self.at_least_zero(inner.args[0])) if inner else 1)
            table, roles = allocate(rows * width, INT), allocate(width + 1, INT)
            loop(rows * width, lambda index: table.__setitem__(index, 0))
            for (leaf, role), end in zip(columns.roles.items(), [*list(starts.values())[1:], width], strict=True):
                _fill(roles.view(starts[leaf], end - starts[leaf]), role)
        with self.earlier(self.after[op], scope):
            call_host(compress_rows, table, rows, roles, width, writes=(0, 2), repeatable=True)
            kept, stride = lift(roles[0]), lift(roles[width])
        mirror.args = (self.fetch(kept),)
        address, step = self.fetch(table.pointer), self.fetch(stride)
        for leaf in columns.roles:
            home, inner = self.layout.scope_of(leaf), columns.spread.get(leaf)
            home = max(home, self.layout.home[columns.nest[-1]], key=lambda scope: scope.depth)
            start = lift(starts[leaf], INT)
            with self.inside(self.tails[home]):
                index = self.pure("add", INT, start, inner or ZERO)
                for one in columns.nest:
                    index = self.pure("add", INT, self.pure("mul", INT, index, one.args[0]), one)
            self.record(leaf, table.pointer, index, home)
            self.tabulated[leaf] = (address, step, self.fetch(start), mirror, inner)
        with self.inside(mirror.regions[0]):
            self.weight = self.emit("load", REAL, address, mirror), columns

    def fetch(self, op: Op) -> Op:
        if op in self.tabulated and op not in self.values:
            address, step, start, row, inner = self.tabulated[op]
            with self.inside(self.later[self.layout.scope_of(op)]):
                column = self.pure("add", INT, start, self.values[inner] if inner else ZERO)
                index = self.pure("add", INT, self.pure("mul", INT, column, step), row)
                self.values[op] = self.recorded(op.type, address, index)
        return super().fetch(op)


def _fill(buffer: Buffer, role: Role) -> None:
    loop(buffer.size, lambda index: buffer.__setitem__(index, int(role)))
