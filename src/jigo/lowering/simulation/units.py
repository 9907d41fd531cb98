"""The entry points that take the likelihood unit by unit, in the order in which the units run."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import cast

from jigo.compiler.dsl import (
    INF,
    INT,
    REAL,
    Buffer,
    Cell,
    Integer,
    Scalar,
    Status,
    branch,
    check,
    loop,
    real,
    select,
    to_int,
)
from jigo.graph import Term
from jigo.graph.usage import usage
from jigo.library.distributions.table import FAMILIES
from jigo.library.tensor import VECTOR, Packed, Tensor, filled
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.points import Gradient
from jigo.lowering.simulation.cells import in_memory, watched
from jigo.lowering.simulation.elements import Elements, typed
from jigo.lowering.simulation.limits import evaluate_limits, written_limits
from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.variates import Range
from jigo.lowering.usage import leaves_loop
from jigo.messages import simulation as say
from jigo.syntax import tree


class ByUnit(Entry):
    """A unit is a pass of one of the partition's loops, an element of a vectorised term, or else a whole term."""

    checks_arguments = False
    returned: tree.Call | None = None  # the vectorised density that the user's density being run returns

    def start(self, partition: Hashable) -> None:
        assert isinstance(partition, Partition)
        self.partition, self.count = partition, Cell(0)
        self.unit: Scalar | None = None  # the one whose statements are being built

    def enter(self, unit: Scalar) -> None:
        """Hook: what follows belongs to this unit, or with -1 to none."""

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        """Hook: a term adds to a unit's log likelihood."""
        raise NotImplementedError

    def is_needed(self, unit: Scalar) -> Scalar:
        """Hook: whether a loop's pass must be run for this unit. One with other effects is run in any case."""
        return True

    def reserve(self, count: Integer) -> Scalar:
        """The number of the first of some new units."""
        first = self.count.get()
        self.count.add(count)
        return first

    def _begin(self) -> None:
        self.unit = self.reserve(1)
        self.enter(self.unit)

    def _end(self) -> None:
        self.unit = None
        self.enter(-1)

    def _loop(self, node: tree.For | tree.ForEach, count: Integer, item: Callable[[Integer], Scalar | Tensor]) -> None:
        if node not in self.partition.loops or self.unit is not None:
            super()._loop(node, count, item)
            return
        first = self.reserve(select(count > 0, count, 0))

        declared = {inner for inner in tree.walk(node.body) if isinstance(inner, tree.Declaration)}
        may_skip = usage(node.body).writes <= declared and not leaves_loop(node.body)

        def run_pass(index: Integer) -> None:
            self.unit = first + index
            self.enter(self.unit)
            self.variables[node.variable] = item(index)
            self.flow.if_(self.is_needed(self.unit) if may_skip else True, lambda: self.run([node.body]), lambda: None)

        self.flow.for_(count, run_pass, leaves_loop(node.body))
        self._end()

    def visit_term(self, term: Term, statement: tree.Statement) -> None:
        if term not in self.partition.likelihood or self.unit is not None:
            super().visit_term(term, statement)
        elif self.partition.is_split(term):
            self._split(term)
        else:
            self._begin()
            self.execute(statement)
            self._end()

    def increment(self, term: Term | None, value: Scalar) -> None:
        if term and term in self.partition.likelihood:
            self.score(term, cast(Scalar, self.unit), value)
        else:
            super().increment(term, value)

    def _split(self, term: Term) -> None:
        if (call := self.partition.outcomes.call_of(term)) is None:
            values = cast(Tensor, self.evaluate(term.statement.value))  # type: ignore[union-attr]
            self._each(term, values.shape[0], lambda index: real(values[index]))
        elif term.density and term.density is not call:
            self.returned = call
            self.evaluate(term.density)
            self.returned = None
        else:
            self._split_call(term, call)

    def evaluate(self, node: tree.Expression) -> Scalar | Tensor:
        if node is not self.returned or self.returned is None:
            return super().evaluate(node)
        self._split_call(self.term, self.returned)
        return real(0.0)

    def _split_call(self, term: Term, call: tree.Call) -> None:
        elements = Elements(call, [self.evaluate(argument) for argument in call.arguments])
        cut = term.truncation
        low, high = evaluate_limits(self, call, written_limits(term))

        def log_density(index: Scalar) -> Scalar:
            values = elements.at(index)
            value = elements.log_density(values, self.checks_arguments)
            if cut:
                value -= Range(FAMILIES[elements.family], typed(elements.family, values[1:]), low, high).log_mass
                value = select((values[0] < low) | (values[0] > high), -INF, value)
            return value

        self._each(term, cast(Integer, elements.count), log_density)

    def _each(self, term: Term, count: Integer, value: Callable[[Scalar], Scalar]) -> None:
        first = self.reserve(count)

        def element(index: Scalar) -> None:
            self.enter(first + index)
            self.score(term, first + index, value(index))

        loop(count, element)
        self.enter(-1)


class Pointwise(ByUnit):
    """`out` gets each unit's log likelihood. The input is their number."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        self.start(options[0])
        self.skipped = tuple(term.index for term in self.partition.outcomes.others)
        self.out, self.room = out, inputs[0]
        self.constrain(q)
        self.run_blocks("transformed parameters", "model")
        check(self.count.get() == self.room, say.UNEVEN_COUNT, status=Status.FAULT)

    def reserve(self, count: Integer) -> Scalar:
        first = super().reserve(count)
        check(first + count <= self.room, say.UNEVEN_COUNT, status=Status.FAULT)
        Packed(VECTOR, (count,), self.out.view(first)).assign(0.0)
        return first

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        self.out[unit] += value


class Rescored(ByUnit):
    """Scores the units again and again, for other values of the likelihood's one outcome."""

    checks_arguments = True

    def start_scoring(self, partition: Hashable, q: Buffer, count: Integer) -> tree.Declaration:
        """Bind the parameters, make room for so many scores, and give the outcome."""
        self.start(partition)
        self.skipped = tuple(term.index for term in self.partition.outcomes.others)
        self.constrain(q)
        self.scores = filled(VECTOR, (count,))
        return self.partition.watched[0]

    def rescore(self, source: tree.Declaration, values: Packed) -> None:
        self.variables[source] = storage.load(values)
        self.scores.assign(0.0)
        self.count.set(0)
        if self.partition.rows:
            self.run(self.partition.outcomes.derivations, [*self.partition.rows] * 2)
        self.run_blocks("transformed parameters", "model")

    def reserve(self, count: Integer) -> Scalar:
        first = super().reserve(count)
        check(first + count <= self.scores.size, say.UNEVEN_COUNT, status=Status.FAULT)
        return first

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        self.scores[unit] += value


class Profile(Rescored):
    """`out` gets one unit's log likelihood when one cell of the outcome has another value.

    The inputs are the number of units, the unit and the cell. The value follows the point in `q`.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        source = self.start_scoring(options[0], q, to_int(inputs[0]))
        values = in_memory(self.variables[source], INT if source.type.base == "int" else REAL)
        values.buffer[to_int(inputs[2])] = to_int(q[self.dim]) if values.type == INT else q[self.dim]
        self.rescore(source, values)
        out[0] = self.scores[to_int(inputs[1])]


class Survey(ByUnit):
    """`out` gets the number of units, the unit that reads each cell of the outcomes or -1, and which units are scored.

    The input is the room for the last. It fails if two units read one cell, or if a cell is read outside any unit.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        self.start(options[0])
        self.skipped = tuple(term.index for term in self.partition.outcomes.others)
        self.constrain(q)
        self.current, self.room, rest, readers = Cell(-1), inputs[0], out.view(1), {}
        values = {
            source: in_memory(self.variables[source], INT if source.type.base == "int" else REAL)
            for source in (*self.partition.watched, *self.partition.rows)
        }
        for source in self.partition.watched:
            readers[source] = _Readers(
                source.name, Packed(values[source].kind, values[source].shape, rest), self.current
            )
            self.variables[source], rest = watched(values[source], readers[source]), rest.view(values[source].size)
        for summary, source in self.partition.rows.items():
            self.variables[summary] = watched(values[summary], _RowReaders(readers[source]))
        self.scored = rest
        Packed(VECTOR, (to_int(self.room),), rest).assign(0.0)
        self.run_blocks("transformed parameters", "model")
        out[0] = self.count.get()

    def enter(self, unit: Scalar) -> None:
        self.current.set(unit)

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        branch(unit < self.room, lambda: self.scored.__setitem__(unit, 1.0))


class _Readers:
    def __init__(self, name: str, units: Packed, current: Cell) -> None:
        self.name, self.units, self.current = name, units, current
        units.assign(-1.0)

    def read(self, cell: Scalar) -> None:
        unit, earlier = self.current.get(), self.units.buffer[cell]
        is_own = (unit >= 0) & ((earlier < 0) | (earlier == unit))
        check(is_own, say.SHARED_CELL, name=self.name, status=Status.FAULT)
        self.units.buffer[cell] = unit


class _RowReaders:
    """To read a summary of a row is to read the whole row."""

    def __init__(self, source: _Readers) -> None:
        self.source = source

    def read(self, row: Scalar) -> None:
        units = self.source.units
        check(row < units.shape[0], say.SHARED_CELL, name=self.source.name, status=Status.FAULT)
        cells = Tensor(units.kind, units.shape, units.position, INT)[row]
        cells.each(lambda *index: self.source.read(cells[index])) if isinstance(cells, Tensor) else self.source.read(
            cells
        )


class LeftOut(ByUnit, Gradient):
    """The gradient without some units. After the weights come the number of units, and 1 for each to omit."""

    checks_arguments = True

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        self.start(options[0])
        self.room, self.omitted = inputs[len(self.terms) + 1], inputs.view(len(self.terms) + 2)
        super().build(inputs, q, out, *cast(tuple[int, ...], options[1:]))

    def reserve(self, count: Integer) -> Scalar:
        first = super().reserve(count)
        check(first + count <= self.room, say.UNEVEN_COUNT, status=Status.FAULT)
        return first

    def score(self, term: Term, unit: Scalar, value: Scalar) -> None:
        Gradient.increment(self, term, select(self.omitted[unit] == 1, 0.0, value))
