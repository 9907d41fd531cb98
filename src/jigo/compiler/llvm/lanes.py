"""Values and masks in vector code, where each lane runs one iteration of a loop.

A value that the lanes agree on, or that rises by a fixed step, is kept as the scalar of lane 0.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from jigo.compiler.ir.layout import contents
from jigo.compiler.ir.nodes import BOOL, INT, REAL, Op
from jigo.compiler.llvm.plan import lane_steps
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.text import literal, suffix, wide


class Lanes:
    def __init__(self, writer: Writer, loop: Op, width: int) -> None:
        self.writer, self.code, self.loop, self.width = writer, writer.code, loop, width
        self.ops = contents(loop)
        self.inside = set(self.ops)
        self.steps = lane_steps(loop.regions[0], {loop: 1})
        self.vectors: dict[Op, str] = {}
        self.all = self.mask = literal(True, BOOL, width)  # `mask` holds the lanes that take part, never none
        self.declared: dict[Op, str] = {}  # the mask under which each cell or buffer was made

    def type(self, type: str) -> str:
        return wide(type, self.width)

    def broadcast(self, type: str, scalar: str) -> str:
        first = self.code.value(f"insertelement {self.type(type)} poison, {type} {scalar}, i64 0")
        return self.shuffle(type, first, [0] * self.width)

    def shuffle(self, type: str, vector: str, lanes: Iterable[int]) -> str:
        own, order = self.type(type), [f"i32 {lane}" for lane in lanes]
        return self.code.value(f"shufflevector {own} {vector}, {own} poison, <{len(order)} x i32> <{', '.join(order)}>")

    def vector(self, op: Op) -> str:
        step = self.steps.get(op, 0)
        if step is None:
            return self.vectors[op]
        if op.kind == "const":
            return literal(op.attr, op.type, self.width)
        same = self.broadcast(op.type, self.writer.name(op))
        return self.rising(same, step) if step else same

    def rising(self, vector: str, step: int) -> str:
        ramp = ", ".join(f"i64 {lane * step}" for lane in range(self.width))
        return self.code.add(INT, vector, f"<{ramp}>", self.width)

    def lane(self, type: str, vector: str, lane: str | int) -> str:
        return self.code.value(f"extractelement {self.type(type)} {vector}, i64 {lane}")

    def with_lane(self, type: str, vector: str, lane: str | int, value: str) -> str:
        return self.code.value(f"insertelement {self.type(type)} {vector}, {type} {value}, i64 {lane}")

    def total(self, type: str, vector: str, width: int = 0) -> str:
        width = width or self.width
        own = wide(type, width)
        if type == INT:
            return self.code.call(f"@llvm.vector.reduce.add.{suffix(INT, width)}", INT, (own, vector))
        name = f"@llvm.vector.reduce.fadd.{suffix(REAL, width)}"
        self.code.globals.declarations[name] = f"declare double {name}(double, {own})"
        return self.code.value(f"call reassoc double {name}(double -0.0, {own} {vector})")

    def largest(self, op: Op) -> str:
        """An integer's largest value in the lanes that take part."""
        if self.steps.get(op, 0) == 0:
            return self.writer.name(op)
        name = f"@llvm.vector.reduce.smax.{suffix(INT, self.width)}"
        return self.code.call(name, INT, (self.type(INT), self.masked(INT, self.vector(op))))

    # Variables

    def variable(self, type: str) -> str:
        slot = self.code.slot(self.type(type))
        self.code.store(self.type(type), "zeroinitializer", slot)
        return slot

    def read(self, type: str, slot: str) -> str:
        return self.code.load(self.type(type), slot)

    def assign(self, owner: Op, type: str, slot: str, value: str) -> None:
        """Change the lanes that take part. The others matter only if the owner was made under a wider mask."""
        if self.declared.get(owner) is not self.mask:
            value = self.masked(type, value, self.read(type, slot))
        self.code.store(self.type(type), value, slot)

    # Masks

    def masked(self, type: str, value: str, otherwise: str = "zeroinitializer") -> str:
        return value if self.mask is self.all else self.code.select(self.mask, type, value, otherwise, self.width)

    def within(self, condition: str, holds: bool = True) -> str:
        own = self.type(BOOL)
        condition = condition if holds else self.code.value(f"xor {own} {condition}, {self.all}")
        return self.code.value(f"and {own} {self.mask}, {condition}")

    def compare(self, relation: str, a: str, b: str) -> str:
        return self.code.value(f"icmp {relation} {self.type(INT)} {a}, {b}")

    def bits(self, mask: str) -> str:
        return self.code.value(f"bitcast {self.type(BOOL)} {mask} to i{self.width}")

    def any(self, mask: str) -> str:
        return self.code.value(f"icmp ne i{self.width} {self.bits(mask)}, 0")

    def first(self, mask: str) -> str:
        if mask is self.all:
            return "0"
        bits = self.code.value(f"zext i{self.width} {self.bits(mask)} to i64")
        return self.code.call("@llvm.cttz.i64", INT, (INT, bits), (BOOL, "true"))

    @contextmanager
    def under(self, mask: str) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer
