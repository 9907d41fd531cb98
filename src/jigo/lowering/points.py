"""The standard entry points: the log density, the outputs, and the inverse of the constraints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jigo.compiler.dsl import Buffer, Integer, Objective, Scalar, branch, scale, to_int
from jigo.graph.term import Term
from jigo.graph.usage import usage
from jigo.library import transforms
from jigo.library.tensor import SCALAR, VECTOR, Packed, Tensor
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.slots import Slot, assemble, slots


class LogDensity(Entry):
    """The inputs are a weight for each term and one for the Jacobian; `out` gets the weighted sum, then each total."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *skipped: int) -> None:
        self.skipped = skipped
        self.weights = [inputs[k] for k in range(len(self.terms) + 1)]
        self.sums = [Objective(weight) for weight in self.weights]
        self.constrain(q)
        self.run_blocks("transformed parameters", "model")
        totals = [term_sum.total() for term_sum in self.sums]
        out[0] = sum(map(scale, self.weights, totals))
        for k, total in enumerate(totals):
            out[1 + k] = total

    def increment(self, term: Term | None, value: Scalar) -> None:
        position = -1 if term is None else term.index
        if position not in self.skipped:
            self.sums[position].add(value)
            if self.running:
                self.running.add(scale(self.weights[position], value))


class Gradient(LogDensity):
    differentiated = True


class Outputs(Entry):
    """`out` gets the parameters and the variables of the blocks that are named, each in row-major order."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *blocks: str) -> None:
        self.constrain(q)
        self.run_blocks(*blocks, kept=True)
        for _, value in self.slot_values(self.program.declarations("parameters", *blocks)):
            out = write_rows(out, value)


class Unconstrain(Entry):
    """`out` gets q, sorted by slot, with some parameters replaced. The inputs hold for each slot a flag and a value."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        def parameter(slot: Slot, type: transforms.Declared, start: Scalar) -> Any:
            nonlocal inputs
            flag, (value, inputs) = inputs[0], read_rows(inputs.view(1), slot, type.shape)

            def replace() -> None:
                type.check(value, slot.name)
                type.unconstrain(value, out.view(start))

            branch(flag, replace)
            # Only the bounds of later parameters read this.
            return type.constrain(out.view(start), lambda _: None) if slot.declaration in bounding else value

        bounding = usage(*self.program.parameters).reads
        Packed(VECTOR, (self.dim,), out).assign(Packed(VECTOR, (self.dim,), q))
        self.each_parameter(parameter)


class Evaluate(Entry):
    """An expression on draws. `q` holds the variables that it reads; `out` gets its shape, then its elements.

    The input is the room that `out` has for elements, so a first call with none finds the shape.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        (question,) = options
        for declaration in question.variables:
            parts = []
            for slot in slots(declaration):
                value, q = read_rows(q, slot, self.shape(slot))
                parts.append(value)
            self.variables[declaration] = assemble(declaration.type, parts)
        result = self.evaluate(question.expression)
        shape = result.shape if isinstance(result, Tensor) else ()
        for axis, size in enumerate(shape):
            out[axis] = size
        branch((result.size if shape else 1) <= inputs[0], lambda: write_rows(out.view(len(shape)), result) and None)


def write_rows(out: Buffer, value: Any) -> Buffer:
    """Write a value as reals in row-major order, and give the rest of the buffer."""
    rows = Packed(SCALAR, value.shape if isinstance(value, Tensor) else (), out)
    rows.assign(value)
    return out.view(rows.size)


def read_rows(source: Buffer, slot: Slot, shape: Sequence[Integer]) -> tuple[Any, Buffer]:
    """The inverse of `write_rows`."""
    rows = Packed(SCALAR, shape, source)
    value: Tensor = rows.view(slot.kind, shape, lambda *index: index)
    return storage.load(value.map(to_int, slot.type) if slot.integer else value), source.view(rows.size)
