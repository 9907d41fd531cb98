"""Drawing integer outcomes from any formula for their probability, such as a zero-inflated one, by counting upwards."""

from __future__ import annotations

from typing import Any

from jigo.compiler.dsl import (
    INT,
    NAN,
    Buffer,
    Cell,
    Flow,
    Scalar,
    Status,
    branch,
    check,
    exp,
    loop,
    poll,
    real,
    select,
    to_int,
)
from jigo.graph import Term
from jigo.library.special import draw_uniform
from jigo.library.tensor import VECTOR, Tensor, copy, filled
from jigo.lowering import storage
from jigo.lowering.points import write_rows
from jigo.lowering.simulation.cells import in_memory
from jigo.lowering.simulation.units import ByUnit
from jigo.messages import simulation as say

_SLACK = 1e-7  # by which the probabilities may miss a sum of 1


class Counted(ByUnit):
    """All units try their next value together, and each stops where its probabilities pass its uniform number.

    The inputs are the number of units, the least value, the most steps, a flag that makes the uniform numbers 1, and
    the unit of each cell or -1. `out` is as for Replicate.
    """

    checks_arguments = True

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        self.start(options[0])
        (source,), owners = self.partition.watched, inputs.view(4)
        self.skipped = tuple(term.index for term in self.partition.outcomes.others)
        self.constrain(q)
        values, self.scores = in_memory(self.variables[source], INT), filled(VECTOR, (to_int(inputs[0]),))
        wanted = copy(Tensor(VECTOR, (values.size,), lambda _: select(inputs[3] > 0, 1 - _SLACK, draw_uniform())))
        reached, steps, waiting = filled(VECTOR, (values.size,)), Cell(0), Cell(1)

        def each_waiting(body: Any) -> None:
            loop(values.size, lambda k: branch((owners[k] >= 0) & (reached[k] < wanted[k]), lambda: body(k)))

        def gather(cell: Scalar) -> None:
            reached[cell] += exp(self.scores[to_int(owners[cell])])
            check(reached[cell] < 1 + _SLACK, say.BAD_PROBABILITIES, status=Status.FAULT)
            waiting.add(reached[cell] < wanted[cell])

        def step() -> None:
            poll()
            check(steps.get() < inputs[2], "The outcome is too large to reach by counting.")
            each_waiting(lambda cell: values.buffer.__setitem__(cell, to_int(inputs[1]) + steps.get()))
            self.variables[source] = storage.load(values)
            self.scores.assign(0.0)
            self.count.set(0)
            self.run_blocks("transformed parameters", "model")
            waiting.set(0)
            each_waiting(gather)
            steps.add(1)

        Flow().while_(lambda: waiting.get() > 0, step)
        drawn = Tensor(
            values.kind,
            values.shape,
            lambda *at: select(owners[values.position(*at)] >= 0, real(values.element(*at)), NAN),
        )
        write_rows(out, storage.load(drawn))

    def reserve(self, count: Scalar) -> Scalar:
        first = super().reserve(count)
        check(first + count <= self.scores.size, say.UNEVEN_COUNT, status=Status.FAULT)
        return first

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        self.scores[unit] += value
