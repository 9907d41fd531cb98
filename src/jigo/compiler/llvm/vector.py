"""A loop as vector code: whole vectors first, several at a time, and then the rest under a mask."""

from __future__ import annotations

from jigo.compiler.ir.nodes import BOOL, CALLS, CELLS, INT, VOID, Function, Op, Region, walk
from jigo.compiler.llvm.module import Module
from jigo.compiler.llvm.plan import choose_loops, in_lanes, interleaving, lane_steps
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.vector_memory import VectorMemory, is_small

_FEWEST_IN_LANES = 5  # a shorter loop loses more to masks and sums across lanes than it gains


class VectorisingWriter(Writer):
    """Writes a function whose loops are vector code wherever the cost model says that this is quicker."""

    def __init__(self, module: Module, function: Function) -> None:
        super().__init__(module, function)
        self.vector_loops = choose_loops(function.body, module.width)

    def for_(self, op: Op, count: str) -> None:
        code = self.code
        if op not in self.vector_loops:
            super().for_(op, count)
        elif op.args[0].kind == "const" or not self.repeated:
            self.vector_loop(op, count)
        else:
            is_short = code.value(f"icmp slt i64 {count}, {_FEWEST_IN_LANES}")
            with code.when(is_short):
                super().for_(op, count)
            with code.when(code.value(f"xor i1 {is_short}, true")):
                self.vector_loop(op, count)

    def vector_loop(self, loop: Op, count: str) -> None:
        code, width, start = self.code, self.module.width, "0"
        if vectors := interleaving(loop, width):
            iterations = code.call("@llvm.smax.i64", INT, (INT, count), (INT, "0"))
            start = code.value(f"and i64 {iterations}, {-vectors * width}")  # rounded down to a whole number of steps
            _VectorLoop(self, loop, vectors * width).write("0", start, masked=False)
        _VectorLoop(self, loop, width).write(start, count, masked=True)


class _VectorLoop(VectorMemory):
    def write(self, start: str, end: str, masked: bool) -> None:
        code, rows = self.code, list(self.row_sums())
        with code.when(code.value(f"icmp slt i64 {start}, {end}")), self.writer.freeing(bool(rows)):
            sums = dict.fromkeys(op.args[0] for op in self.ops if op.kind == "add_to" and self.is_fixed(op.args[0]))
            self.vectors.update({cell: self.variable(cell.attr) for cell in sums})
            for addition, inner in rows:
                self.start_row(addition, inner)
            with code.counting(end, self.width, start) as self.writer.names[self.loop]:
                if masked:
                    self.mask = self.compare("slt", self.vector(self.loop), self.broadcast(INT, end))
                self.iteration(self.loop)
            for cell in sums:
                total = self.total(cell.attr, self.read(cell.attr, self.vectors[cell]))
                code.increase(cell.attr, self.writer.name(cell), total)
            for addition in self.rows:
                self.finish_row(addition)

    def iteration(self, loop: Op) -> None:
        with self.writer.freeing(any(op.kind == "alloc" and not is_small(op) for op in walk(loop.regions[0]))):
            self.region(loop.regions[0])

    def region(self, region: Region) -> None:
        for op in region:
            varies = self.steps.get(op, 0) is None
            if op.regions or op.kind in ("store", "add_at", "set", "add_to"):
                getattr(self, op.kind + "_")(op)
            elif op.kind in CALLS or (varies and op.kind == "apply" and not op.attr.vector):
                self.lane_by_lane([op])
            elif op.kind == "check" and self.steps.get(op, 0) != 0:
                self.check_(op)
            elif not varies:
                self.writer.region([op])
            elif op.kind in ("cell", "alloc", "get", "load", "apply"):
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

    def add_to_(self, op: Op) -> None:
        cell, slot = op.args[0], self.vectors[op.args[0]]
        total = self.code.add(cell.attr, self.read(cell.attr, slot), self.vector(op.args[1]), self.width)
        self.assign(cell, cell.attr, slot, total)

    def check_(self, op: Op) -> None:
        failing = self.within(self.vector(op.args[0]), holds=False)
        with self.writer.leaving(self.any(failing)):
            lane = self.first(failing)
            values = [(arg.type, self.lane(arg.type, self.vector(arg), lane)) for arg in op.args[1:]]
            self.writer.describe(op.attr, op.site, values)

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
        """Lanes with fewer iterations wait for the others."""
        with self.code.counting(self.largest(op.args[0])) as self.writer.names[op]:
            ragged = self.steps.get(op.args[0], 0) != 0
            mask = self.within(self.compare("slt", self.vector(op), self.vector(op.args[0]))) if ragged else self.mask
            with self.under(mask):
                self.iteration(op)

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

        def put(type: str, slot: str, value: str) -> None:
            code.store(self.type(type), self.with_lane(type, self.read(type, slot), lane, value), slot)

        with code.counting(str(self.width)) as lane, code.when(self.lane(BOOL, self.mask, lane)):
            writer.names.update({arg: self.lane(arg.type, vector, lane) for arg, vector in given.items()})
            for cell in cells:
                writer.names[cell] = code.slot(cell.attr)
                value = self.lane(cell.attr, self.read(cell.attr, self.vectors[cell]), lane)
                code.store(cell.attr, value, writer.names[cell])
            writer.iteration(region)
            for cell in cells:
                put(cell.attr, self.vectors[cell], code.load(cell.attr, writer.names[cell]))
            if result:
                put(last.type, result, writer.names[last])
        writer.names.update(outer)
        if result:
            self.vectors[last] = self.read(last.type, result)
