"""Buffers in vector code. One that is made inside the loop has a whole vector for each of its slots."""

from __future__ import annotations

from collections.abc import Iterator

from jigo.compiler.ir.nodes import BOOL, INT, POINTER, REAL, VOID, Op
from jigo.compiler.ir.polynomials import split_stride
from jigo.compiler.llvm.lanes import Lanes
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.text import literal, suffix, wide

_MOST_ON_STACK = 16


def is_small(buffer: Op) -> bool:
    return buffer.args[0].kind == "const" and 0 <= buffer.args[0].attr <= _MOST_ON_STACK


class VectorMemory(Lanes):
    def __init__(self, writer: Writer, loop: Op, width: int) -> None:
        super().__init__(writer, loop, width)
        self.register = min(width, writer.module.width)  # lanes in one of the machine's vectors
        # For each `x[start + j] += ...` in an inner loop over j: that loop, lane-wise partial sums, and the start.
        self.rows: dict[Op, tuple[Op, str, str]] = {}

    def alloc_(self, op: Op) -> str:
        self.declared[op] = self.mask
        if is_small(op):
            return self.code.slot(f"[{max(op.args[0].attr, 1)} x {self.type(REAL)}]")
        return self.allocate(self.largest(op.args[0]), self.width)

    def allocate(self, count: str, width: int) -> str:
        count = self.code.call("@llvm.smax.i64", INT, (INT, count), (INT, "1"))
        return self.writer.allocate(self.code.value(f"mul i64 {count}, {width}"))

    def slot_of(self, pointer: str, index: str, width: int) -> str:
        return self.code.element(pointer, self.code.value(f"mul i64 {index}, {width}"))

    def locate(self, op: Op) -> tuple[str, str, int | None]:
        """An access's pointer, and its index and step: a scalar if the step is 1 or -1, and otherwise a vector."""
        buffer, index = op.args[:2]
        step = self.steps.get(index, 0)
        if buffer not in self.declared:
            return self.writer.name(buffer), self.writer.name(index) if step in (1, -1) else self.vector(index), step
        if step == 0:
            return self.vectors[buffer], self.code.value(f"mul i64 {self.writer.name(index)}, {self.width}"), 1
        first = self.code.value(f"mul {self.type(INT)} {self.vector(index)}, {literal(self.width, INT, self.width)}")
        return self.vectors[buffer], self.rising(first, 1), None

    def load_(self, op: Op) -> str:
        pointer, index, step = self.locate(op)
        if step in (1, -1):
            return self.run(op, op.type, pointer, index, step)
        if op.args[0] in self.declared or step is not None:
            return self.gather(op.type, pointer, self.masked(INT, index))
        result = self.code.slot(self.type(op.type))
        for pattern, at in self.patterns(index):
            if pattern == "same":
                value = self.broadcast(op.type, self.code.load(op.type, self.code.element(pointer, at)))
            else:
                value = self.run(op, op.type, pointer, at) if pattern == "run" else self.gather(op.type, pointer, at)
            self.code.store(self.type(op.type), value, result)
        return self.read(op.type, result)

    def store_(self, op: Op, value: str | None = None) -> None:
        type, value = op.args[2].type, value or self.vector(op.args[2])
        pointer, index, step = self.locate(op)
        if step in (1, -1):
            self.run(op, type, pointer, index, step, value)
            return
        addresses = self.code.value(f"getelementptr i64, ptr {pointer}, {self.type(INT)} {index}")
        name = f"@llvm.masked.scatter.{suffix(type, self.width)}.{suffix(POINTER, self.width)}"
        where = self.type(POINTER), addresses
        self.code.call(name, VOID, (self.type(type), value), where, ("i32", "8"), (self.type(BOOL), self.mask))

    def add_at_(self, op: Op) -> None:
        code, type, amount = self.code, op.args[2].type, self.vector(op.args[2])
        if op in self.rows:
            self.add_to_row(op, type, self.masked(type, amount))
            return
        pointer, index, step = self.locate(op)
        if step in (1, -1):
            total = code.add(type, self.run(op, type, pointer, index, step), amount, self.width)
            self.run(op, type, pointer, index, step, total)
            return
        amount = self.masked(type, amount)
        for pattern, at in [("same", self.writer.name(op.args[1]))] if step == 0 else self.patterns(index):
            if pattern == "same":
                code.increase(type, code.element(pointer, at), self.total(type, amount))
            elif pattern == "run":
                total = code.add(type, self.run(op, type, pointer, at), amount, self.width)
                self.run(op, type, pointer, at, 1, total)
            else:  # lanes may name one slot, so they add in turn
                for own, value in zip(self.spill(INT, at), self.spill(type, amount), strict=True):
                    code.increase(type, code.element(pointer, own), value)

    def patterns(self, indices: str) -> Iterator[tuple[str, str]]:
        """Branch on what the indices turn out to be, since real data is often sorted.

        All the "same" and a rising "run" come with lane 0's index. "mixed" comes with a valid index in every lane.
        """
        code = self.code
        lane = self.first(self.mask)
        leader = self.lane(INT, indices, lane)
        start, same = code.value(f"sub i64 {leader}, {lane}"), self.broadcast(INT, leader)
        after = code.label()
        for pattern, at, expected in ("same", leader, same), ("run", start, self.rising(self.broadcast(INT, start), 1)):
            differs, matched, otherwise = self.within(self.compare("ne", indices, expected)), code.label(), code.label()
            code.do(f"br i1 {self.any(differs)}, label %{otherwise}, label %{matched}\n{matched}:")
            yield pattern, at
            code.do(f"br label %{after}\n{otherwise}:")
        yield "mixed", self.masked(INT, indices, same)
        code.do(f"br label %{after}\n{after}:")

    def spill(self, type: str, vector: str) -> Iterator[str]:
        """Each lane. Volatile, since reading lanes back from memory is quicker than taking them out of a register."""
        slot = self.code.slot(self.type(type))
        self.code.do(f"store volatile {self.type(type)} {vector}, ptr {slot}")
        for lane in range(self.width):
            yield self.code.value(f"load volatile {type}, ptr {self.code.element(slot, lane)}")

    def gather(self, type: str, pointer: str, indices: str) -> str:
        """With plain loads, which most processors do faster than their gather instruction."""
        result = "poison"
        for lane, index in enumerate(self.spill(INT, indices)):
            result = self.with_lane(type, result, lane, self.code.load(type, self.code.element(pointer, index)))
        return result

    def run(self, op: Op, type: str, pointer: str, index: str, step: int | None = 1, value: str | None = None) -> str:
        """Load consecutive slots, or store `value` in them."""
        code, own, mask = self.code, self.type(type), self.mask
        address = code.element(pointer, index)
        if op.args[0] in self.declared and self.steps.get(op.args[1], 0) == 0:  # every lane's slot exists
            if value and self.declared[op.args[0]] is not mask:
                value = self.masked(type, value, code.value(f"load {own}, ptr {address}, align 8"))
            mask = self.all
        backward = list(reversed(range(self.width)))
        if step == -1:
            address, value = code.element(address, 1 - self.width), value and self.shuffle(type, value, backward)
            mask = mask if mask is self.all else self.shuffle(BOOL, mask, backward)
        kind, rest = f"{suffix(type, self.width)}.p0", ((POINTER, address), ("i32", "8"), (self.type(BOOL), mask))
        if value:
            if mask is self.all:
                code.do(f"store {own} {value}, ptr {address}, align 8")
            else:
                code.call(f"@llvm.masked.store.{kind}", VOID, (own, value), *rest)
            return value
        if mask is self.all:
            loaded = code.value(f"load {own}, ptr {address}, align 8")
        else:
            loaded = code.call(f"@llvm.masked.load.{kind}", own, *rest, (own, "zeroinitializer"))
            # LLVM 22 merges a masked load into a later select on its mask, even past a store (llvm-project #215453).
            loaded = code.value(f"freeze {own} {loaded}")
        return self.shuffle(type, loaded, backward) if step == -1 else loaded

    # Sums over the lanes for each index of an inner loop, as in the adjoint of a matrix times a vector

    def row_sums(self) -> Iterator[tuple[Op, Op]]:
        for inner in self.loop.regions[0]:
            for op in inner.regions[0] if inner.kind == "for" and self.is_fixed(inner.args[0]) else ():
                if op.kind == "add_at" and self.is_fixed(op.args[0]):
                    stride, rest = split_stride(op.args[1], inner)
                    if stride == {(): 1} and all(self.is_fixed(factor) for term in rest for factor in term):
                        yield op, inner

    def is_fixed(self, op: Op) -> bool:
        return op not in self.inside and op is not self.loop

    def start_row(self, addition: Op, inner: Op) -> None:
        code, count = self.code, self.writer.name(inner.args[0])
        partials, start = self.allocate(count, self.register), code.slot(INT)
        code.store(INT, "0", start)
        with code.counting(count) as index:
            slot = self.slot_of(partials, index, self.register)
            code.store(wide(addition.args[2].type, self.register), "zeroinitializer", slot)
        self.rows[addition] = inner, partials, start

    def add_to_row(self, addition: Op, type: str, amount: str) -> None:
        code, name, size = self.code, self.writer.name, self.register
        inner, partials, start = self.rows[addition]
        code.store(INT, code.value(f"sub i64 {name(addition.args[1])}, {name(inner)}"), start)
        slot = self.slot_of(partials, name(inner), size)
        total = code.load(wide(type, size), slot)
        for first in range(0, self.width, size):
            total = code.add(type, total, self.shuffle(type, amount, range(first, first + size)), size)
        code.store(wide(type, size), total, slot)

    def finish_row(self, addition: Op) -> None:
        code, type, name = self.code, addition.args[2].type, self.writer.name
        inner, partials, start = self.rows[addition]
        first = code.element(name(addition.args[0]), code.load(INT, start))
        with code.counting(name(inner.args[0])) as index:
            partial = code.load(wide(type, self.register), self.slot_of(partials, index, self.register))
            code.increase(type, code.element(first, index), self.total(type, partial, self.register))
