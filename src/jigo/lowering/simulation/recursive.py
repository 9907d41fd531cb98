"""Simulation where a cell's distribution depends on other cells, in whatever order the program computes them.

GARCH fills all its volatilities before any outcome has a distribution, and a state's statement may come before that of
the states that it follows. So the statements are run again and again, and a cell is drawn anew whenever its
distribution has changed. If no cell depends on itself this comes to rest, and each cell's last draw is from its
distribution given the final values of its parents: that is ancestral sampling, with the order found by running.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

from jigo.compiler.dsl import (
    INF,
    INT,
    NAN,
    Buffer,
    Cell,
    Flow,
    Scalar,
    Status,
    branch,
    check,
    loop,
    maximum,
    minimum,
    negate,
    poll,
    real,
    select,
)
from jigo.graph import Term
from jigo.library.tensor import VECTOR, Packed, Tensor, filled, packed
from jigo.lowering import storage
from jigo.lowering.points import read_rows
from jigo.lowering.simulation.cells import Drawn, in_memory, selected_variable, watched
from jigo.lowering.simulation.links import peel
from jigo.lowering.simulation.mixtures import Mixture
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.replicate import Replicate, draw, is_wanted, last_cell, write_drawn
from jigo.lowering.simulation.terms import ByElement, Element
from jigo.lowering.slots import assemble, slots
from jigo.messages import simulation as say
from jigo.syntax.tree import Declaration, Statement

_ROUNDING = 1e-12  # relative: a residual's mean is found as y - (y - mean), which moves a little with y


class Redrawn(Drawn):
    """A variable whose cells may be read at any time, and drawn once in each pass."""

    def __init__(self, name: str, values: Packed, given: Buffer) -> None:
        super().__init__(name, values, given)
        self.fingerprints = filled(VECTOR, (values.size,), NAN)
        self.last_pass = filled(VECTOR, (values.size,), -1, INT)

    def read(self, cell: Scalar) -> None:
        pass

    def write(self, cell: Scalar, value: Scalar) -> None:
        self.is_drawn[cell], self.values.buffer[cell] = 1, value


def fingerprint(element: Element) -> Scalar:
    """One number that changes with any of the element's arguments. The weights are irrational, so none cancel."""
    found = Cell(0.0)
    recovery = [element.recovery(0.0)] if element.recovery else []
    ends = [select(abs(end) < INF, end, 0.0) for end in element.truncation]
    for position, value in enumerate([*element.arguments, *recovery, *ends]):
        weight = math.sqrt(position + math.pi)
        if isinstance(value, Tensor):
            value.each(lambda *index, x=value, w=weight: found.add(w * real(x[index]) * (math.e + sum(index))))
        else:
            found.add(weight * real(value))
    return found.get()


class Recursive(Replicate):
    """As Replicate, for outcomes that are read before they are drawn, or whose residuals have the distribution."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        variables = self.watch_outcomes(inputs, q, options[0], Redrawn)
        self.settle(variables, self.outcomes.statements, self.outcomes.has_residuals)
        write_drawn(out, variables)

    def settle(self, variables: Sequence[Drawn], statements: Sequence[Statement], has_residuals: bool = False) -> None:
        first_residual = self.count_residuals(variables[0], statements) if has_residuals else 0
        self.passes, self.position, self.first_change = Cell(0), Cell(0), Cell(-1)
        most, names = sum(variable.values.size for variable in variables), ", ".join(x.name for x in variables)
        self.has_changed = Cell(True)
        # Counts can come to rest by chance though they depend on themselves, so there each pass must settle more cells.
        must_advance = any(variable.values.type == INT for variable in variables)

        def run_pass() -> None:
            poll()
            previous = self.first_change.get()
            self.has_changed.set(False)
            self.position.set(0)
            self.first_change.set(2**62)
            self.next_residual.set(first_residual)
            self.run(statements)
            is_sound = (self.passes.get() <= most) & ((self.first_change.get() > previous) | (not must_advance))
            check(is_sound, say.SELF_DEPENDENT, names=names, status=Status.FAULT)
            self.passes.add(1)

        Flow().while_(self.has_changed.get, run_pass)

    def mix(self, mixture: Mixture, weights: Tensor) -> None:
        ByElement.mix(self, mixture, weights)

    def emit(self, element: Element) -> None:
        self.position.add(1)
        branch(is_wanted(element), lambda: self._update(element))

    def _update(self, element: Element) -> None:
        variable, cell = element.variable, last_cell(element)
        assert isinstance(variable, Redrawn)
        is_first = variable.last_pass[cell] < self.passes.get()
        check(is_first, say.DRAWN_TWICE, name=variable.name, status=Status.FAULT)
        variable.last_pass[cell] = self.passes.get()
        now = fingerprint(element) + self.term.index
        check(now == now, say.NAN_ARGUMENT)
        slack = _ROUNDING * (abs(now) + abs(real(variable.values.buffer[cell]))) if self.residuals else 0.0

        def redraw() -> None:
            variable.fingerprints[cell] = now
            self.has_changed.set(True)
            self.first_change.set(minimum(self.first_change.get(), self.position.get()))
            draw(element)

        before = variable.fingerprints[cell]
        branch(negate((now == before) | (abs(now - before) <= slack)), redraw)


def drawn_variable(term: Term) -> Declaration | None:
    """The variable to some of whose cells the term gives a built-in distribution."""
    root = selected_variable(peel(term.variate)[0]) if term.family and term.variate else None
    return root.declaration if root else None


class DrawLatents(Recursive):
    """Completes a point: the cells of some parameters are drawn from their own terms, given all the other cells.

    The options are the Outcomes and the names of those parameters. `q` holds every parameter's values in row-major
    order, with any valid ones in the cells to be drawn. The inputs are as for Replicate; `out` gets the point.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        outcomes, *names = options
        assert isinstance(outcomes, Outcomes)
        variables: dict[Declaration, Drawn] = {}
        for parameter in self.program.parameters:
            parts = []
            for slot in slots(parameter):
                value, q = read_rows(q, slot, self.shape(slot))
                parts.append(value)
            self.variables[parameter] = assemble(parameter.type, parts)
            if parameter.name in names:
                values = in_memory(self.variables[parameter], slots(parameter)[0].type)
                variables[parameter] = Redrawn(parameter.name, values, inputs)
                self.variables[parameter], inputs = watched(values, variables[parameter]), inputs.view(values.size)
        self.latents = {variable: parameter for parameter, variable in variables.items()}
        self.start(outcomes, [term for term in outcomes.others if drawn_variable(term) in variables])
        self.settle(list(variables.values()), outcomes.needed_by(self.active))
        for parameter, variable in variables.items():
            loop(variable.values.size, lambda cell: _require_value(variable, cell))
            self.variables[parameter] = storage.load(variable.values)
        start: Scalar = 0
        for slot, value in self.slot_values(self.program.parameters):
            type = self.declared(slot)
            type.check(value, slot.name)
            type.unconstrain(value, out.view(start))
            start = start + type.free_size

    def emit(self, element: Element) -> None:
        """The declared bounds truncate the distribution."""
        if not isinstance(element.cells, Tensor) and not element.recovery:
            (slot,), (low, high) = slots(self.latents[element.variable]), element.truncation
            for role, node in slot.bounds.items():
                bound = self.evaluate(node)
                end = packed(bound).buffer[element.cells] if isinstance(bound, Tensor) else real(bound)
                low, high = (maximum(low, end), high) if role == "lower" else (low, minimum(high, end))
            element.truncation = low, high
        super().emit(element)


def _require_value(variable: Drawn, cell: Scalar) -> None:
    has_value = (variable.is_drawn[cell] == 1) | (variable.is_open(cell) == 0)
    check(has_value, say.NO_DISTRIBUTION, name=variable.name, status=Status.FAULT)
