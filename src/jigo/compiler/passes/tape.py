"""The tape: how a later computation gets the values of an earlier one.

The reverse pass of differentiation needs the forward pass's values, and a staged run needs those of its preparation.
The later code repeats the earlier loops and branches. A cheap value is recomputed there. Any other is recorded as the
earlier code goes by: in a table with a slot for each iteration of a `for`, or in a linked list for a `while`.
This is the store-or-recompute choice of Griewank and Walther (2008), "Evaluating Derivatives", chapter 12.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import Layout, Scope
from jigo.compiler.ir.nodes import BOOL, INT, LEAVES, POINTER, PURE, VOID, ZERO, Function, Op, Region, const

COSTLY = frozenset({"apply", "div", "sqrt", "quotient", "remainder"})  # slower to recompute than to load


class Tape(Builder):
    """Appends to the later code. `finish` puts the recording operations into the earlier code, in place.

    Append a loop or branch only once its body is built: what the body fetches must come before it.
    """

    def __init__(self, function: Function, layout: Layout) -> None:
        super().__init__([])
        self.function = function
        self.layout = layout
        self.later: dict[Scope, Region] = {}  # the later code of each earlier scope
        self.values: dict[Op, Op] = {}  # each earlier value that has been fetched, as the later code has it
        # What `finish` adds to the earlier code: at the start and the end of a scope, and around an operation.
        self.heads: dict[Scope, Region] = defaultdict(list)
        self.tails: dict[Scope, Region] = defaultdict(list)
        self.before: dict[Op, Region] = defaultdict(list)
        self.after: dict[Op, Region] = defaultdict(list)
        self.records: dict[Op, Op] = {}  # for each `while`, the allocation that holds one iteration's values

    def is_base(self, scope: Scope) -> bool:
        """Whether the later code of this scope runs once for each run of the earlier, straight after it."""
        raise NotImplementedError

    def recall_from_base(self, op: Op, base: Scope) -> Op:
        """Fetch a value that no loop separates from a base scope."""
        raise NotImplementedError

    def recomputes(self, op: Op) -> bool:
        """Whether to compute the value again rather than record it."""
        raise NotImplementedError

    def repeats(self, op: Op) -> bool:
        """Whether running the operation again later gives the same value."""
        return op.kind in PURE or (op.kind == "load" and op in self.layout.position and self.is_final(op))

    def is_final(self, load: Op) -> bool:
        return self.layout.is_final(load.args[0], load)

    def fetch(self, op: Op) -> Op:
        """An earlier value, in the later code."""
        pending = [op]
        while pending:
            last = pending[-1]
            if last in self.values:
                pending.pop()
            elif last.kind in LEAVES and last.kind != "param":
                self.values[last] = last
            elif not self.recomputes(last):
                with self.inside(self.later[self.layout.scope_of(last)]):
                    self.values[last] = self.recall(last)
            elif missing := [arg for arg in last.args if arg not in self.values]:
                pending += missing
            else:
                with self.inside(self.later[self.layout.scope_of(last)]):
                    args = [self.values[arg] for arg in last.args]
                    self.values[last] = self.emit(last.kind, last.type, *args, attr=last.attr)
        return self.values[op]

    @contextmanager
    def earlier(self, region: Region, scope: Scope) -> Iterator[None]:
        """Build into a region that `finish` adds to the earlier code of `scope`."""
        start = len(region)
        with self.inside(region):
            yield
        for op in region[start:]:
            self.layout.home.setdefault(op, scope)

    def recall(self, op: Op) -> Op:
        """Record a value in the earlier code, and read it back in the later."""
        scope = self.layout.scope_of(op)
        holder = next(outer for outer in scope.outward() if outer.is_loop or self.is_base(outer))
        if self.is_base(holder):
            return self.recall_from_base(op, holder)
        assert holder.owner is not None
        if holder.owner.kind == "for":
            return self.through(op, *self.table(holder, scope))
        record = self.records[holder.owner]
        slot = record.args[0]
        record.args = (const(slot.attr + 1, INT),)
        return self.through(op, record, slot)

    def through(self, op: Op, table: Op, index: Op) -> Op:
        """Pass a value through a slot of memory."""
        self.record(op, table, index)
        return self.recorded(op.type, self.fetch(table), self.fetch(index))

    def record(self, op: Op, table: Op, index: Op, scope: Scope | None = None) -> None:
        with self.inside(self.tails[scope or self.layout.scope_of(op)]):
            self.emit("store", VOID, table, index, self.pure("widen", INT, op) if op.type == BOOL else op)

    def recorded(self, type: str, table: Op, index: Op) -> Op:
        value = self.emit("load", INT if type == BOOL else type, table, index)
        return self.pure("ne", BOOL, value, ZERO) if type == BOOL else value

    def table(self, innermost: Scope, scope: Scope) -> tuple[Op, Op]:
        """A table with a slot for each iteration of a rectangular nest of loops, and the present slot."""
        nest = [innermost]
        while (outer := nest[0].parent) and outer.owner and outer.owner.kind == "for" and not self.is_base(outer):
            counts = [body.owner.args[0] for body in nest if body.owner]
            if any(self.layout.scope_of(count).depth >= outer.depth for count in counts):
                break
            nest.insert(0, outer)
        loops = [body.owner for body in nest if body.owner]
        size, index = const(1, INT), ZERO
        assert nest[0].parent is not None
        with self.earlier(self.before[loops[0]], nest[0].parent):
            for loop in loops:
                size = self.pure("mul", INT, size, self.at_least_zero(loop.args[0]))
            table = self.emit("alloc", POINTER, size)
        with self.earlier(self.tails[scope], scope):
            for loop in loops:
                index = self.pure("add", INT, self.pure("mul", INT, index, loop.args[0]), loop)
        return table, index

    def at_least_zero(self, count: Op) -> Op:
        return self.pure("select", INT, self.pure("lt", BOOL, count, ZERO), ZERO, count)

    def later_code(self, scope: Scope) -> Region:
        return self.later.setdefault(scope, [])

    def finish(self, dropped: set[Op] | None = None) -> None:
        for scope in self.layout.scopes:
            region = list(self.heads.get(scope, ()))
            for op in scope.region:
                region += self.before.get(op, ())
                if not dropped or op not in dropped:
                    region.append(op)
                region += self.after.get(op, ())
            scope.region[:] = region + self.tails.get(scope, [])
