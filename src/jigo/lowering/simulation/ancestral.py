"""The entry point that draws the parameters one after another, each from its own terms, with an importance weight.

The prior is whatever the terms other than the likelihood add up to, over the declared support. Bounds, ordering and
any further terms make it differ from what is drawn, and the weight is the ratio. So its mean is the prior's mass.
"""

from __future__ import annotations

import graphlib
import math
from collections.abc import Hashable
from typing import cast

from jigo.compiler.dsl import (
    INF,
    INT,
    Buffer,
    Cell,
    Integer,
    Scalar,
    Status,
    at_site,
    branch,
    check,
    floor,
    log,
    loop,
    maximum,
    minimum,
    real,
    select,
    to_int,
)
from jigo.graph import Term
from jigo.graph.slices import needed_for, site_of
from jigo.library.distributions.table import FAMILIES
from jigo.library.functions.reductions import sum_of
from jigo.library.registry import overloads
from jigo.library.special import LOG_ROOT_TWO_PI, draw_exponential, draw_normal, draw_uniform, lgamma
from jigo.library.tensor import SCALAR, VECTOR, Packed, Stored, Tensor, copy, each_index, filled, packed
from jigo.library.transforms.scalars import Bounds
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.expressions import Site
from jigo.lowering.simulation.cells import Drawn, in_memory, locate, selected_variable, watched
from jigo.lowering.simulation.elements import Elements
from jigo.lowering.simulation.limits import evaluate_limits, written_limits
from jigo.lowering.simulation.outcomes import Outcomes, reads
from jigo.lowering.simulation.variates import can_draw, draw_element
from jigo.lowering.slots import KINDS, slots
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration

_MOST_GUESSES = 6  # cells that are drawn blindly, beyond which the weights are too uneven to tell anything
_ORDERED = ("ordered", "positive_ordered")
# The declared type on whose measure each of these families is a density. The rest are densities of free numbers.
_HOMES = {
    "dirichlet": "simplex",
    "lkj_corr": "corr_matrix",
    "lkj_corr_cholesky": "cholesky_factor_corr",
    **dict.fromkeys(("wishart", "inv_wishart"), "cov_matrix"),
    **dict.fromkeys(("wishart_cholesky", "inv_wishart_cholesky"), "cholesky_factor_cov"),
}


def _type_name(variable: Declaration) -> str:
    assert variable.declared is not None
    return variable.declared.name


def _suits(term: Term, variable: Declaration) -> bool:
    """Whether the term is a density of some of the variable's cells, on the measure that its type has."""
    variate, family, name = term.variate, term.family, _type_name(variable)
    root = selected_variable(variate) if variate else None
    if not (variate and root and root.declaration is variable and family and can_draw(family)):
        return False
    if family in _HOMES:
        rank = 1 if name == "simplex" else 2
        indices = [index for node in tree.walk(variate) if isinstance(node, tree.Index) for index in node.indices]
        is_member = tree.root_variable(variate) is root and len(indices) <= variable.type.ndim - rank
        return _HOMES[family] == name and is_member
    if name == "sum_to_zero_vector":
        return family in ("normal", "std_normal") and _is_whole(term) and term.truncation is None
    return name in (*KINDS, *_ORDERED)


def _is_whole(term: Term) -> bool:
    """Whether it always runs once, on all of a variable."""
    return isinstance(term.variate, tree.Variable) and not term.loops and not any(term.control)


def own_terms(outcomes: Outcomes, variable: Declaration) -> list[Term]:
    """The terms from which a parameter's cells can be drawn."""
    found = [term for term in outcomes.others if _suits(term, variable)]
    return [term for term in found if _is_whole(term)][:1] or found


class PriorDraw(Entry):
    """`out` gets the log weight, then the point. `q` is any valid point, which stands in for what is not yet drawn."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        (outcomes,) = options
        assert isinstance(outcomes, Outcomes)
        self.weight, self.guesses, self.drawing = Cell(0.0), Cell(0), True
        self.blocks = [*self.program.transformed_parameters, *self.program.model]
        if tuples := [parameter for parameter in self.program.parameters if _type_name(parameter) == "tuple"]:
            raise NoAnswerError(say.TUPLE_PARAMETER(name=tuples[0].name))
        self.each_parameter(lambda slot, type, start: type.constrain(q.view(start), lambda _: None))
        own = {variable: own_terms(outcomes, variable) for variable in self.program.parameters}
        for variable in _ancestors_first(own):
            with at_site(Site(variable.span)):
                self._draw_variable(variable, own[variable])
        self.drawing = False
        self._weigh_rest([term for term in outcomes.others if not any(term in terms for terms in own.values())])
        start: Integer
        out[0], start = self.weight.get(), 1
        for slot in slots(*self.program.parameters):
            type = self.declared(slot)
            type.unconstrain(self.variables[slot.declaration], out.view(start))
            start = start + type.free_size

    def increment(self, term: Term | None, value: Scalar) -> None:
        if term in self.active:
            self.weight.add(value)

    def _exclude(self, condition: Scalar) -> None:
        self.weight.add(select(condition, -INF, 0.0))

    def _draw_variable(self, variable: Declaration, terms: list[Term]) -> None:
        (slot,) = slots(variable)
        name, values = _type_name(variable), in_memory(self.variables[variable], slot.type)
        bounds = {role: self.evaluate(node) for role, node in slot.bounds.items()}
        ends = bounds.get("lower", 0.0 if name == "positive_ordered" else -INF), bounds.get("upper", INF)
        self.ends = [packed(end).buffer if isinstance(end, Tensor) else real(end) for end in ends]
        self.drawn, self.active = Drawn(variable.name, values), terms
        if slot.integer:  # a chain's first state often has no statement of its own
            self.drawn.read = self._flat_integer  # type: ignore[method-assign]
        # Independent draws from one distribution can be sorted; any others must come out in order.
        is_sortable = name in (*_ORDERED, "sum_to_zero_vector") and len(terms) == 1 and terms[0].family in FAMILIES
        self.likeness = _Likeness(len(terms[0].density.arguments) + 1) if is_sortable else None  # type: ignore[union-attr]
        self.variables[variable] = watched(values, self.drawn)
        self.run(needed_for(self.blocks, [site_of(term) for term in terms]))
        members = values.shape[: len(slot.dimensions)]
        if slot.integer:
            loop(values.size, self._flat_integer)
        elif name in (*KINDS, *_ORDERED):
            loop(values.size, self._require_drawn if any(map(_is_whole, terms)) else self._flat_cell)
        elif terms and name == "sum_to_zero_vector":
            self._centre(values)
        else:
            each_index(SCALAR, members, lambda *index: self._flat_member(name, values, index))
        if name in _ORDERED:
            each_index(SCALAR, members, lambda *index: self._order(values[index] if index else values))
        self.variables[variable] = storage.load(values)

    def _limits(self, cell: Scalar) -> list[Scalar]:
        return [end[cell] if isinstance(end, Buffer) else end for end in self.ends]

    def visit_term(self, term: Term, statement: tree.Statement) -> None:
        if term in self.active and self.drawing:
            self._draw_term(term)
        elif term in self.active or tree.holds_terms(statement):
            self.execute(statement)

    def _draw_term(self, term: Term) -> None:
        call, cut = term.density, term.truncation
        assert call is not None
        given = [self.evaluate(argument) for argument in call.arguments[1:]]
        least, most = evaluate_limits(self, call, written_limits(term))
        found = locate(self, call.arguments[0])
        assert found is not None
        elements = Elements(call, [found[1], *given])

        def draw(index: Scalar) -> None:
            cells, *parameters = values = elements.at(index)
            if isinstance(cells, Tensor):
                draw_element(elements, self.drawn, values)
                cells.each(lambda *at: self._keep_inside(cells[at]))
                return
            if self.drawn.values.type == INT and not getattr(FAMILIES.get(elements.family), "tails", None):
                draw_element(elements, self.drawn, values)
                self._keep_inside(cells)
                return
            low, high = self._limits(cells)
            low, high = (maximum(low, least), minimum(high, most)) if cut else (low, high)
            if self.likeness:
                self.likeness.note([*cast(list[Scalar], parameters), low, high])
            self.weight.add(draw_element(elements, self.drawn, values, low, high))

        elements.each(draw)
        if cut:
            self.run([cut.correction])
        for value, is_negative in term.corrections:
            self.weight.add(real(self.evaluate(value)) * (-1 if is_negative else 1))

    def _keep_inside(self, cell: Scalar) -> None:
        (low, high), value = self._limits(cell), self.drawn.values.buffer[cell]
        self._exclude((value < low) | (value > high))

    def _require_drawn(self, cell: Scalar) -> None:
        check(self.drawn.is_drawn[cell] == 1, say.NO_DISTRIBUTION, name=self.drawn.name, status=Status.FAULT)

    def _flat_integer(self, cell: Scalar) -> None:
        """An integer with no distribution of its own is uniform over its values."""

        def draw() -> None:
            low, high = self._limits(cell)
            self.drawn.write(cell, to_int(floor(low + (high - low + 1) * draw_uniform())))
            self.weight.add(log(high - low + 1))

        branch(self.drawn.is_drawn[cell] == 0, draw)

    def _flat_cell(self, cell: Scalar) -> None:
        """A cell with no distribution of its own is uniform if it is bounded, and else is drawn from a wide one."""
        low, high = self._limits(cell)

        def uniform() -> None:
            self.drawn.write(cell, low + (high - low) * draw_uniform())
            self.weight.add(select(high > low, log(high - low), -INF))

        def wide() -> None:
            self.guesses.add(1)
            refusal = say.NO_DISTRIBUTION(name=self.drawn.name)
            check(self.guesses.get() <= _MOST_GUESSES, refusal, status=Status.FAULT)
            bounds, student = Bounds(low, high), FAMILIES["student_t"]
            arguments = select(bounds.has_lower | bounds.has_upper, 3.0, 1.0), real(0.0), real(3.0)
            free = student.draw(*arguments)  # type: ignore[misc]
            self.drawn.write(cell, bounds.constrain(free, self.weight.add))
            self.weight.add(-student.log_density(free, *arguments))
            if self.likeness:
                self.likeness.holds.set(False)

        def draw() -> None:
            branch(high - low < INF, uniform, wide)

        branch(self.drawn.is_drawn[cell] == 0, draw)

    def _flat_member(self, type_name: str, values: Packed, index: tuple[Scalar, ...]) -> None:
        """A flat prior on a bounded set is proper, and its mass is the set's volume."""
        member = values[index] if index else values
        size = member.shape[0]

        def draw() -> None:
            if type_name == "simplex":
                parts = copy(Tensor(VECTOR, (size,), lambda _: draw_exponential()))
                whole = sum_of(parts)
                member.assign(parts.map(lambda part: part / whole))
                self.weight.add(-lgamma(real(size)))
            elif type_name == "unit_vector":  # Stan gives the free vector a normal kernel
                parts = copy(Tensor(VECTOR, (size,), lambda _: draw_normal()))
                length = overloads("norm2")[0].implementation(parts)
                member.assign(parts.map(lambda part: part / length))
                self.weight.add(size * LOG_ROOT_TWO_PI)
            elif type_name == "corr_matrix":
                member.assign(overloads("lkj_corr_rng")[0].implementation(size, real(1.0)))
                self.weight.add(-overloads("lkj_corr_lpdf")[0].implementation(member, real(1.0)))
            else:
                check(False, say.NO_DISTRIBUTION, name=self.drawn.name, status=Status.FAULT)

        branch(member.size > 0, lambda: branch(self.drawn.is_drawn[values.position(*index)] == 0, draw))

    def _centre(self, values: Packed) -> None:
        """Centred normal draws are normal in the subspace, and lack the density of the one direction across it."""
        assert self.likeness is not None
        last, is_standard = self.likeness.last, self.active[0].family == "std_normal"
        location, sd = (0.0, 1.0) if is_standard else (last[0], last[1])
        check(self.likeness.holds.get(), say.NO_DISTRIBUTION, name=self.drawn.name, status=Status.FAULT)
        mean = sum_of(values) / values.size
        values.assign(copy(values.map(lambda x: x - mean)))
        self.weight.add(
            select(values.size > 0, -0.5 * values.size * (location / sd) ** 2 - log(sd) - LOG_ROOT_TWO_PI, 0.0)
        )

    def _order(self, member: Stored) -> None:
        size = member.shape[0]

        def sort() -> None:
            member.assign(copy(overloads("sort_asc")[0].implementation(copy(member))))
            self.weight.add(-lgamma(real(size + 1)))

        def test() -> None:
            loop(size - 1, lambda k: self._exclude(member[k] >= member[k + 1]))

        branch(self.likeness.holds.get() if self.likeness else False, sort, test)

    def _weigh_rest(self, terms: list[Term]) -> None:
        """Add the terms that were not drawn from, and give no weight to a point that the program rules out."""
        self.active = terms
        declared = slots(*self.program.declarations("transformed parameters"))
        bounded = [slot for slot in declared if slot.bounds or slot.is_structured]
        exits = [node for node in tree.walk(*self.blocks) if _may_reject(node)]
        variables = {slot.declaration for slot in bounded} | reads(*(slot.declared for slot in bounded))
        self.run(needed_for(self.blocks, [*map(site_of, terms), *exits], variables), [*variables] * 2)
        for slot, value in self.slot_values(list(dict.fromkeys(slot.declaration for slot in bounded))):
            if slot.is_structured:
                self.declared(slot).check(value, slot.name)
            for role, node in slot.bounds.items():
                self._keep_beyond(value, self.evaluate(node), 1 if role == "lower" else -1)

    def _keep_beyond(self, value: Scalar | Tensor, bound: Scalar | Tensor, sign: int) -> None:
        def element(*index: Scalar) -> None:
            limit = bound[index] if isinstance(bound, Tensor) else bound
            self._exclude(sign * (value[index] if isinstance(value, Tensor) else value) < sign * limit)

        value.each(element) if isinstance(value, Tensor) else element()

    def execute(self, node: tree.Statement) -> None:
        if isinstance(node, tree.Message) and node.kind != "fatal_error":
            self._exclude(node.kind == "reject")
        else:
            super().execute(node)


def _may_reject(node: tree.Node, seen: frozenset[tree.Node] = frozenset()) -> bool:
    function = getattr(node, "resolved", None)
    if isinstance(function, tree.FunctionDefinition) and function not in seen:
        return any(_may_reject(inner, seen | {function}) for inner in tree.walk(function))
    return isinstance(node, tree.Message) and node.kind == "reject"


class _Likeness:
    """Whether every element has been drawn with the same arguments."""

    def __init__(self, count: int) -> None:
        self.holds, self.last = Cell(True), filled(VECTOR, (count,), math.nan)

    def note(self, arguments: list[Scalar]) -> None:
        for k, argument in enumerate(arguments):
            self.holds.set(self.holds.get() & ((self.last[k] == argument) | (self.last[k] != self.last[k])))
            self.last[k] = real(argument)


def _ancestors_first(own: dict[Declaration, list[Term]]) -> list[Declaration]:
    parents = {}
    for variable, terms in own.items():
        used = reads(variable).union(*(term.reach.parameters | term.control.parameters for term in terms))
        parents[variable] = [parent for parent in own if parent in used and parent is not variable]
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        names = ", ".join(dict.fromkeys(parameter.name for parameter in error.args[1]))
        raise NoAnswerError(say.CIRCULAR(names=names)) from None
