"""Integer outcomes from any formula for their probability, by summing it over the values in turn."""

from __future__ import annotations

from collections.abc import Callable, Hashable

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
    quotient,
    remainder,
    select,
    to_int,
)
from jigo.library.special import draw_uniform
from jigo.library.tensor import VECTOR, Packed, Tensor, copy, filled
from jigo.lowering import storage
from jigo.lowering.points import write_rows
from jigo.lowering.simulation.cells import in_memory
from jigo.lowering.simulation.units import Rescored
from jigo.messages import simulation as say

DRAW, MEAN = 0, 1
_SLACK = 1e-7  # by which the probabilities may miss a sum of 1
_NEGLIGIBLE = 1e-12  # of the probability, that a mean may leave out


class Counted(Rescored):
    """All units try their next value together, and each stops where its probabilities pass its uniform number.

    The inputs are the number of units, DRAW or MEAN, the least value, the number of values that a cell can take, and
    the most steps; then for each cell its unit or -1; then for each cell its place value, since a unit of several
    cells counts through their patterns as through the digits of a number; then the order in which to try the values.
    `out` is as for Replicate. A MEAN needs all the probabilities, so it also shows that they sum to 1.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        source = self.start_scoring(options[0], q, to_int(inputs[0]))
        values, is_mean = in_memory(self.variables[source], INT), inputs[1] == MEAN
        least, base, owners = to_int(inputs[2]), to_int(inputs[3]), inputs.view(5)
        places, results = owners.view(values.size), filled(VECTOR, (values.size,))
        wanted = copy(Tensor(VECTOR, self.scores.shape, lambda _: select(is_mean, 1 - _NEGLIGIBLE, draw_uniform())))
        reached, steps, waiting = filled(VECTOR, self.scores.shape), Cell(0), Cell(1)
        self.is_open = is_open = filled(VECTOR, self.scores.shape, 0, INT)
        order = places.view(values.size)

        def each_open_cell(body: Callable[[Scalar, Scalar], object]) -> None:
            def visit(cell: Scalar) -> None:
                unit = to_int(owners[cell])
                branch(unit >= 0, lambda: branch(is_open[unit] == 1, lambda: body(cell, unit)))

            loop(values.size, visit)

        def try_value(cell: Scalar, unit: Scalar) -> None:
            values.buffer[cell] = least + to_int(order[remainder(quotient(steps.get(), to_int(places[cell])), base)])

        def record(cell: Scalar, unit: Scalar) -> None:
            value = values.buffer[cell]
            results[cell] = select(is_mean, results[cell] + value * exp(self.scores[unit]), value)

        def gather(unit: Scalar) -> None:
            chance = exp(self.scores[unit])
            reached[unit] += chance
            check(reached[unit] < 1 + _SLACK, say.BAD_PROBABILITIES, status=Status.FAULT)
            is_spent = (reached[unit] > 1 - _SLACK) & ((chance < _NEGLIGIBLE) | (steps.get() + 1 >= inputs[4]))
            is_open[unit] = to_int((reached[unit] < wanted[unit]) & (is_spent == 0))
            waiting.add(is_open[unit])

        def step() -> None:
            poll()
            check(steps.get() < inputs[4], say.BAD_PROBABILITIES)
            each_open_cell(try_value)
            self.rescore(source, values)
            each_open_cell(record)
            waiting.set(0)
            loop(self.scores.size, lambda unit: branch(is_open[unit] == 1, lambda: gather(unit)))
            steps.add(1)

        loop(values.size, lambda cell: branch(owners[cell] >= 0, lambda: is_open.__setitem__(to_int(owners[cell]), 1)))
        Flow().while_(lambda: waiting.get() > 0, step)
        write_owned(out, values, owners, results)

    def is_needed(self, unit: Scalar) -> Scalar:
        return self.is_open[unit] == 1


def write_owned(out: Buffer, values: Packed, owners: Buffer, results: Packed) -> None:
    """Write the results in the outcome's shape, with NaN for the cells that belong to no unit."""

    def element(*index: Scalar) -> Scalar:
        cell = values.position(*index)
        return select(owners[cell] >= 0, results[cell], NAN)

    write_rows(out, storage.load(Tensor(values.kind, values.shape, element)))
