"""A loop as vector code: each lane runs one iteration, under a mask of the lanes that take part.

A value that the lanes agree on, or that rises by a fixed step, is kept as the scalar of lane 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jigo.compiler.ir import BOOL, CALLS, CELLS, INT, POINTER, REAL, VOID, Op, Region, walk
from jigo.compiler.layout import contents
from jigo.compiler.llvm.plan import in_lanes, lane_steps
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.text import literal, suffix, wide
from jigo.compiler.polynomials import split_stride

_MOST_ON_STACK = 32
_MOST_COPIED = 24  # a body this small gets a second copy, with no mask, for the full vectors


class Lanes:
    def __init__(self, writer: Writer, loop: Op, width: int) -> None:
        self.writer, self.code, self.loop, self.width = writer, writer.code, loop, width
        self.ops = contents(loop)
        self.inside = set(self.ops)
        self.steps = lane_steps(loop.regions[0], {loop: 1})
        self.vectors: dict[Op, str] = {}
        self.all = self.mask = literal(True, BOOL, width)
        self.declared: dict[Op, str] = {}  # the mask under which each cell was made, outside which it is never read
        self.sums: dict[Op, str] = {}  # lane-wise partial sums for each outer cell
        self.rows: dict[Op, tuple[Op, str, str]] = {}  # and for each `x[j] += ...` in an inner loop over j

    def type(self, type: str) -> str:
        return wide(type, self.width)

    def write(self, count: str) -> None:
        code, width = self.code, self.width
        for op in self.ops:
            if op.kind == "add_to" and op.args[0] not in self.inside and op.args[0] not in self.sums:
                self.sums[op.args[0]] = self.variable(op.args[1].type)
        rows = list(self.row_sums())
        with self.writer.freeing(bool(rows)):
            for addition, inner in rows:
                self.start_row(addition, inner)
            start = "0"
            if width < 8 or len(self.ops) <= _MOST_COPIED:
                start = code.value(f"and i64 {code.call('@llvm.smax.i64', INT, (INT, count), (INT, '0'))}, {-width}")
                with code.counting(start, width) as self.writer.names[self.loop]:
                    self.iteration(self.loop)
            with code.counting(count, width, start) as self.writer.names[self.loop]:
                limit = self.broadcast(INT, count)
                self.mask = code.value(f"icmp slt {self.type(INT)} {self.vector(self.loop)}, {limit}")
                self.iteration(self.loop)
            for cell, partial in self.sums.items():
                code.increase(cell.attr, self.writer.name(cell), self.total(cell.attr, self.read(cell.attr, partial)))
            for addition in self.rows:
                self.finish_row(addition)

    # Values

    def broadcast(self, type: str, scalar: str) -> str:
        own = self.type(type)
        first = self.code.value(f"insertelement {own} poison, {type} {scalar}, i64 0")
        return self.code.value(f"shufflevector {own} {first}, {own} poison, {self.type('i32')} zeroinitializer")

    def vector(self, op: Op) -> str:
        step = self.steps.get(op, 0)
        if step is None:
            return self.vectors[op]
        if op.kind == "const":
            return literal(op.attr, op.type, self.width)
        same = self.broadcast(op.type, self.writer.name(op))
        return self.code.add(INT, same, self.ramp(step), self.width) if step else same

    def ramp(self, step: int) -> str:
        return "<" + ", ".join(f"i64 {lane * step}" for lane in range(self.width)) + ">"

    def lane(self, type: str, vector: str, lane: str | int) -> str:
        return self.code.value(f"extractelement {self.type(type)} {vector}, i64 {lane}")

    def with_lane(self, type: str, slot: str, lane: str, value: str) -> None:
        own = self.type(type)
        changed = self.code.value(f"insertelement {own} {self.read(type, slot)}, {type} {value}, i64 {lane}")
        self.code.store(own, changed, slot)

    def reverse(self, type: str, vector: str) -> str:
        own, order = self.type(type), ", ".join(f"i32 {lane}" for lane in reversed(range(self.width)))
        return self.code.value(f"shufflevector {own} {vector}, {own} poison, {self.type('i32')} <{order}>")

    def total(self, type: str, vector: str) -> str:
        if type == INT:
            return self.code.call(f"@llvm.vector.reduce.add.{suffix(INT, self.width)}", INT, (self.type(INT), vector))
        name = f"@llvm.vector.reduce.fadd.{suffix(REAL, self.width)}"
        self.code.globals.declarations[name] = f"declare double {name}(double, {self.type(REAL)})"
        return self.code.value(f"call reassoc double {name}(double -0.0, {self.type(REAL)} {vector})")

    def variable(self, type: str) -> str:
        slot = self.code.slot(self.type(type))
        self.code.store(self.type(type), "zeroinitializer", slot)
        return slot

    def read(self, type: str, slot: str) -> str:
        return self.code.load(self.type(type), slot)

    def masked(self, type: str, value: str, otherwise: str = "zeroinitializer") -> str:
        return value if self.mask is self.all else self.code.select(self.mask, type, value, otherwise, self.width)

    def accumulate(self, type: str, slot: str, amount: str, masked: bool = True) -> None:
        old = self.read(type, slot)
        new = self.code.add(type, old, amount, self.width)
        self.code.store(self.type(type), self.masked(type, new, old) if masked else new, slot)

    # Masks

    def within(self, condition: str, holds: bool = True) -> str:
        own = self.type(BOOL)
        condition = condition if holds else self.code.value(f"xor {own} {condition}, {self.all}")
        return self.code.value(f"and {own} {self.mask}, {condition}")

    def bits(self, mask: str) -> str:
        return self.code.value(f"bitcast {self.type(BOOL)} {mask} to i{self.width}")

    def any(self, mask: str) -> str:
        return self.code.value(f"icmp ne i{self.width} {self.bits(mask)}, 0")

    def first(self, mask: str) -> str:
        bits = self.code.value(f"zext i{self.width} {self.bits(mask)} to i64")
        return self.code.call("@llvm.cttz.i64", INT, (INT, bits), (BOOL, "true"))

    @contextmanager
    def under(self, mask: str) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer

    # Statements

    def region(self, region: Region) -> None:
        for op in region:
            varies = self.steps.get(op, 0) is None
            if op.regions or op.kind in ("store", "add_at", "set", "add_to"):
                getattr(self, op.kind + "_")(op)
            elif op.kind in CALLS or (varies and op.kind == "apply" and not op.attr.vector):
                self.lane_by_lane([op])
            elif not varies:
                self.writer.region([op])
            elif op.kind in ("cell", "alloc", "get", "load", "check", "apply"):
                self.vectors[op] = getattr(self, op.kind + "_")(op)
            else:
                self.vectors[op] = self.code.compute(op, [self.vector(arg) for arg in op.args], self.width)

    def cell_(self, op: Op) -> str:
        self.declared[op] = self.mask
        return self.variable(op.attr)

    def get_(self, op: Op) -> str:
        return self.read(op.type, self.vectors[op.args[0]])

    def set_(self, op: Op) -> None:
        self.assign(op.args[0], op.args[1].type, self.vectors[op.args[0]], self.vector(op.args[1]))

    def assign(self, owner: Op, type: str, slot: str, value: str) -> str:
        if self.declared[owner] is not self.mask:
            value = self.masked(type, value, self.read(type, slot))
        self.code.store(self.type(type), value, slot)
        return ""

    def add_to_(self, op: Op) -> None:
        cell = op.args[0]
        slot = self.sums.get(cell) or self.vectors[cell]
        self.accumulate(cell.attr, slot, self.vector(op.args[1]), self.declared.get(cell) is not self.mask)

    def check_(self, op: Op) -> str:
        failing = self.within(self.vector(op.args[0]), holds=False)
        with self.writer.leaving(self.any(failing)):
            lane = self.first(failing)
            values = [(arg.type, self.lane(arg.type, self.vector(arg), lane)) for arg in op.args[1:]]
            self.writer.describe(op.attr, op.site, values)
        return ""

    def apply_(self, op: Op) -> str:
        body = self.writer.module.improve(op.attr.function(len(op.args)))
        given = [self.vector(arg) for arg in op.args]
        self.steps.update(lane_steps(body.body, dict.fromkeys(body.params)))
        self.vectors.update(zip(body.params, given, strict=True))
        assert body.result is not None
        if not all(in_lanes(inner, self.steps) for inner in body.body):
            self.lane_by_lane([op])
            return self.vectors[op]
        self.region(body.body)
        return self.vector(body.result)

    def for_(self, op: Op) -> None:
        with self.code.counting(self.writer.name(op.args[0])) as self.writer.names[op]:
            self.iteration(op)

    def iteration(self, loop: Op) -> None:
        with self.writer.freeing(any(op.kind == "alloc" and not _is_small(op) for op in walk(loop.regions[0]))):
            self.region(loop.regions[0])

    def if_(self, op: Op) -> None:
        if self.steps.get(op.args[0], 0) == 0:
            self.writer.either(self.writer.name(op.args[0]), op, self.side)
            return
        for region, holds in zip(op.regions, (True, False), strict=True):
            if region:
                mask = self.within(self.vector(op.args[0]), holds)
                with self.code.when(self.any(mask)), self.under(mask):
                    self.side(region)

    def side(self, region: Region) -> None:
        (self.region if all(in_lanes(op, self.steps) for op in region) else self.lane_by_lane)(region)

    def lane_by_lane(self, region: Region) -> None:
        """Scalar code for each lane that takes part. A lone operation's value becomes a vector."""
        code, writer = self.code, self.writer
        ops = list(walk(region))
        own = set(ops)
        inputs = dict.fromkeys(arg for op in ops for arg in op.args if arg not in own and self.steps.get(arg, 0) != 0)
        cells = [arg for arg in inputs if arg.kind in CELLS]
        given = {arg: self.vector(arg) for arg in inputs if arg.kind not in CELLS}
        last = region[-1]
        result = len(region) == 1 and not last.regions and last.type != VOID and self.variable(last.type)
        outer = {arg: writer.names[arg] for arg in inputs if arg in writer.names}
        with code.counting(str(self.width)) as lane, code.when(self.lane(BOOL, self.mask, lane)):
            writer.names.update({arg: self.lane(arg.type, vector, lane) for arg, vector in given.items()})
            for cell in cells:
                writer.names[cell] = code.slot(cell.attr)
                value = self.lane(cell.attr, self.read(cell.attr, self.vectors[cell]), lane)
                code.store(cell.attr, value, writer.names[cell])
            writer.iteration(region)
            for cell in cells:
                self.with_lane(cell.attr, self.vectors[cell], lane, code.load(cell.attr, writer.names[cell]))
            if result:
                self.with_lane(last.type, result, lane, writer.names[last])
        writer.names.update(outer)
        if result:
            self.vectors[last] = self.read(last.type, result)

    # Buffers

    def alloc_(self, op: Op) -> str:
        self.declared[op] = self.mask
        if _is_small(op):
            return self.code.slot(f"[{max(op.args[0].attr, 1)} x {self.type(REAL)}]")
        size = self.code.call("@llvm.smax.i64", INT, (INT, self.writer.name(op.args[0])), (INT, "1"))
        return self.writer.allocate(self.code.value(f"mul i64 {size}, {self.width}"))

    def addresses(self, op: Op) -> str:
        index = self.vector(op.args[1])
        if op.args[0] in self.declared:
            first = self.code.value(f"mul {self.type(INT)} {index}, {literal(self.width, INT, self.width)}")
            pointer, index = self.vectors[op.args[0]], self.code.add(INT, first, self.ramp(1), self.width)
        else:
            pointer = self.writer.name(op.args[0])
        return self.code.value(f"getelementptr i64, ptr {pointer}, {self.type(INT)} {index}")

    def transfer(self, op: Op, type: str, value: str | None = None) -> str:
        """Load from the addresses in the operation's first two arguments, or store `value` there."""
        code, own, step = self.code, self.type(type), self.steps.get(op.args[1], 0)
        mask = self.mask
        if op.args[0] in self.declared:
            if step == 0:
                slot = self.row_slot(type, self.vectors[op.args[0]], self.writer.name(op.args[1]))
                return self.assign(op.args[0], type, slot, value) if value else self.read(type, slot)
            step = None
        if step in (1, -1):
            address = code.element(self.writer.name(op.args[0]), self.writer.name(op.args[1]))
            if step == -1:
                address, value = code.element(address, 1 - self.width), value and self.reverse(type, value)
                mask = mask if mask is self.all else self.reverse(BOOL, mask)
            where, how = (POINTER, address), ("store" if value else "load") + f".{suffix(type, self.width)}.p0"
        else:
            where = (self.type(POINTER), self.addresses(op))
            how = ("scatter" if value else "gather") + f".{suffix(type, self.width)}.{suffix(POINTER, self.width)}"
        if step in (1, -1) and mask is self.all:
            if value:
                code.do(f"store {own} {value}, ptr {address}, align 8")
                return ""
            loaded = code.value(f"load {own}, ptr {address}, align 8")
        elif value:
            return code.call(f"@llvm.masked.{how}", VOID, (own, value), where, ("i32", "8"), (self.type(BOOL), mask))
        else:
            rest = ("i32", "8"), (self.type(BOOL), mask), (own, "zeroinitializer")
            loaded = code.call(f"@llvm.masked.{how}", own, where, *rest)
        return self.reverse(type, loaded) if step == -1 else loaded

    def load_(self, op: Op) -> str:
        return self.transfer(op, op.type)

    def store_(self, op: Op) -> None:
        self.transfer(op, op.args[2].type, self.vector(op.args[2]))

    def add_at_(self, op: Op) -> None:
        code, name = self.code, self.writer.name
        type, amount, step = op.args[2].type, self.vector(op.args[2]), self.steps.get(op.args[1], 0)
        if op in self.rows:
            inner, partials, start = self.rows[op]
            code.store(INT, code.value(f"sub i64 {name(op.args[1])}, {name(inner)}"), start)
            self.accumulate(type, self.row_slot(type, partials, name(inner)), amount)
        elif step in (1, -1) or op.args[0] in self.declared:
            self.transfer(op, type, code.add(type, self.transfer(op, type), amount, self.width))
        elif step == 0:
            code.increase(
                type, code.element(name(op.args[0]), name(op.args[1])), self.total(type, self.masked(type, amount))
            )
        else:
            self.scatter_add(op, type, self.masked(type, amount))

    def scatter_add(self, op: Op, type: str, amount: str) -> None:
        """Lanes may name one slot, so they add in turn; or all at once, as when rows are sorted by group."""
        code, pointer, indices = self.code, self.writer.name(op.args[0]), self.vector(op.args[1])
        spilled = code.slot(self.type(INT)), code.slot(self.type(type))
        # Volatile, since reading lanes back from memory is quicker than taking them out of a register.
        code.do(f"store volatile {self.type(INT)} {indices}, ptr {spilled[0]}")
        leader = code.load(INT, code.element(spilled[0], "0" if self.mask is self.all else self.first(self.mask)))
        same = self.broadcast(INT, leader)
        indices = self.masked(INT, indices, same)
        mixed = self.any(code.value(f"icmp ne {self.type(INT)} {indices}, {same}"))
        with code.when(code.value(f"xor i1 {mixed}, true")):
            code.increase(type, code.element(pointer, leader), self.total(type, amount))
        with code.when(mixed):
            code.do(f"store volatile {self.type(INT)} {indices}, ptr {spilled[0]}")
            code.do(f"store volatile {self.type(type)} {amount}, ptr {spilled[1]}")
            for lane in range(self.width):
                index = code.value(f"load volatile i64, ptr {code.element(spilled[0], lane)}")
                value = code.value(f"load volatile {type}, ptr {code.element(spilled[1], lane)}")
                code.increase(type, code.element(pointer, index), value)

    def row_sums(self) -> Iterator[tuple[Op, Op]]:
        """Each `x[start + j] += ...` that every lane runs in an inner loop over j, with that loop."""
        for inner in self.loop.regions[0]:
            for op in inner.regions[0] if inner.kind == "for" and inner.args[0] not in self.inside else ():
                if op.kind == "add_at" and op.args[0] not in self.inside:
                    stride, rest = split_stride(op.args[1], inner)
                    if stride == {(): 1} and not any(a in self.inside or a is self.loop for t in rest for a in t):
                        yield op, inner

    def row_slot(self, type: str, partials: str, index: str) -> str:
        return self.code.value(f"getelementptr {self.type(type)}, ptr {partials}, i64 {index}")

    def start_row(self, addition: Op, inner: Op) -> None:
        code, type = self.code, addition.args[2].type
        count = code.call("@llvm.smax.i64", INT, (INT, self.writer.name(inner.args[0])), (INT, "0"))
        partials, start = self.writer.allocate(code.value(f"mul i64 {count}, {self.width}")), code.slot(INT)
        code.store(INT, "0", start)
        with code.counting(count) as index:
            code.store(self.type(type), "zeroinitializer", self.row_slot(type, partials, index))
        self.rows[addition] = inner, partials, start

    def finish_row(self, addition: Op) -> None:
        code, type, name = self.code, addition.args[2].type, self.writer.name
        inner, partials, start = self.rows[addition]
        with code.when(code.value(f"icmp sgt i64 {name(self.loop.args[0])}, 0")):
            first = code.element(name(addition.args[0]), code.load(INT, start))
            with code.counting(name(inner.args[0])) as index:
                total = self.total(type, self.read(type, self.row_slot(type, partials, index)))
                code.increase(type, code.element(first, index), total)


def _is_small(buffer: Op) -> bool:
    return buffer.args[0].kind == "const" and 0 <= buffer.args[0].attr <= _MOST_ON_STACK
