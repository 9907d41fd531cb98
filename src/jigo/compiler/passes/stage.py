"""Staging: a function becomes a preparation that runs once on its first parameter, and a run that does the rest.

The first parameter is the data, so whatever depends on the data alone leaves the log density, checks included. This is
data specialisation, as in Knoblock and Ruf (1996): the preparation records values for the run, and not new code.
"""

from __future__ import annotations

from collections import defaultdict

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import Layout, Scope
from jigo.compiler.ir.nodes import BOOL, INT, LEAVES, POINTER, REAL, VOID, ZERO, Function, Op, Status, const, walk
from jigo.compiler.ir.polynomials import split_stride
from jigo.compiler.kernels.routines import describe_effects
from jigo.compiler.passes.binding_time import dynamic_operations, holders
from jigo.compiler.passes.compress import Columns, find_columns
from jigo.compiler.passes.row_table import RowTable
from jigo.compiler.passes.sums import Summand, add_up, summands
from jigo.compiler.passes.tape import COSTLY, Tape

_COST_OF_RECORDING = 2  # in loads: a recorded value takes one, and as much again in memory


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


class _Stager(Tape):
    def __init__(self, function: Function, compress: bool) -> None:
        super().__init__(function, Layout(function))
        self.compress = compress
        self.dynamic = dynamic_operations(function, self.layout)
        self.holders = holders(self.layout, self.dynamic)
        self.state = Op("alloc", POINTER, (ZERO,))
        self.costs: dict[Op, float] = {}
        self.table_in_use: RowTable | None = None
        self.values.update({param: param for param in function.params[1:]})

    def split(self) -> tuple[Function, Function]:
        function, top = self.function, self.layout.top
        self.heads[top].append(self.state)
        with self.active(), self.inside(self.later_code(top)):
            self.copy(top)
            result = function.result and self.fetch(function.result)
        self.finish(self.dynamic)
        address = Op("to_address", INT, (self.state,))
        prepare = Function("prepare", function.params[:1], [*function.body, address], address, INT)
        describe_effects(prepare)
        return prepare, function.with_body(self.later[top], result)

    def is_base(self, scope: Scope) -> bool:
        return scope is self.layout.top

    def recall_from_base(self, op: Op, base: Scope) -> Op:
        slot = self.state.args[0]
        self.state.args = (const(slot.attr + 1, INT),)
        self.record(op, self.state, slot)
        with self.inside(self.later[base]):
            return self.recorded(op.type, self.function.params[0], slot)

    def recomputes(self, op: Op) -> bool:
        scope = self.layout.scope_of(op)
        if self.table_in_use and any(outer.owner is self.table_in_use.columns.nest[0] for outer in scope.outward()):
            return True  # what differs between rows is in the table, and the rows are no longer the loop's own
        return op.kind != "for" and scope.depth > 0 and self.cost(op) < _COST_OF_RECORDING

    def cost(self, op: Op, reach: int = 30) -> float:
        """What it takes to compute a value again, in loads from a table."""
        if op.kind == "for" or op.kind in LEAVES or not self.layout.scope_of(op).depth:
            return 0
        if op not in self.costs:
            if not reach or op.kind in COSTLY or not self.repeats(op) or self.is_scattered(op):
                self.costs[op] = _COST_OF_RECORDING
            else:
                inputs = sum(cost if (cost := self.cost(arg, reach - 1)) < _COST_OF_RECORDING else 1 for arg in op.args)
                step = 1 if op.kind == "load" else 0.2 if inputs else 0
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
        if op.kind == "add_to" and self.table_in_use and op.args[0] in self.table_in_use.columns.sums:
            args[1] = self.pure("mul", REAL, args[1], self.table_in_use.weight)
        self.values[op] = self.emit(op.kind, op.type, *args, attr=op.attr)
        if op.kind == "check" and op.args[0] not in self.dynamic and op.attr.status != Status.REJECTED:
            # The preparation may rely on this check too, though it cannot show every value.
            shown = [
                const("nan" if arg.type == REAL else 0, arg.type) if arg in self.dynamic else arg for arg in op.args
            ]
            self.before[op].append(Op("check", VOID, tuple(shown), op.attr, op.site))

    def copy_structure(self, op: Op, scope: Scope) -> None:
        if self.table_in_use and op in self.table_in_use.columns.nest:
            self.later[self.layout.inner[op][0]] = self.region
            self.copy(self.layout.inner[op][0])
            return
        argument = self.fetch(op.args[0])
        outermost = op.kind == "for" and not any(outer.is_loop for outer in scope.outward())
        if self.compress and outermost and (columns := find_columns(op, self.layout, self.dynamic, self.holders)):
            # Both versions of the loop are there, and the one that is not wanted has no iterations.
            kept = self.copy_compressed(op, columns)
            with self.earlier(self.after[op], scope):
                count = self.pure("select", INT, self.pure("eq", BOOL, kept, ZERO), op.args[0], ZERO)
            argument = self.fetch(count)
        repeated = self.values[op] = Op(op.kind, op.type, (argument,), op.attr, op.site)
        self.copy_regions(op, repeated)

    def copy_regions(self, op: Op, repeated: Op) -> None:
        inner = self.layout.inner[op]
        repeated.regions = tuple(map(self.later_code, inner))
        for scope in inner:
            with self.inside(self.later[scope]):
                self.copy(scope)
        self.region.append(repeated)

    def copy_compressed(self, op: Op, columns: Columns) -> Op:
        """The loop over the shortened table. Gives its number of rows, which is 0 if the host declined."""
        table = self.table_in_use = RowTable(self, columns)
        self.copy_regions(op, table.loop)
        self.table_in_use = None
        for inner in walk([op]):
            self.values.pop(inner, None)
            for scope in self.layout.inner.get(inner, ()):
                self.later.pop(scope, None)
        return table.kept

    def fetch(self, op: Op) -> Op:
        if self.table_in_use and op in self.table_in_use.columns.roles and op not in self.values:
            self.values[op] = self.table_in_use.read(op)
        return super().fetch(op)
