"""Reading terms as distributions of cells, one element at a time. Subclasses draw the elements or describe them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import cast

from jigo.compiler.dsl import INF, Cell, Scalar, Status, branch, check, exp, log, real
from jigo.graph import Term
from jigo.graph.usage import usage
from jigo.library.arguments import same_size
from jigo.library.distributions.table import FAMILIES
from jigo.library.functions.reductions import sum_of
from jigo.library.tensor import VECTOR, Tensor, copy
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.simulation.cells import Drawn, Watched, locate
from jigo.lowering.simulation.censoring import returned_calls, tail_side
from jigo.lowering.simulation.elements import Elements, base_family
from jigo.lowering.simulation.limits import NO_LIMITS, Limits, evaluate_limits, limits
from jigo.lowering.simulation.links import Recovery, Step, peel
from jigo.lowering.simulation.mixtures import Mixture, as_mixture
from jigo.lowering.simulation.outcomes import Outcomes, quoted
from jigo.lowering.simulation.variates import can_draw
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression, Statement

_WEIGHTS_TOLERANCE = 1e-6


@dataclass
class Element:
    """One draw's worth of a term. `cells` is a position in `variable`, or a container of them for a vector variate."""

    density: Elements
    variable: Drawn
    cells: Scalar | Tensor
    arguments: list[Scalar | Tensor]
    truncation: tuple[Scalar, Scalar] = (-INF, INF)
    recovery: Recovery | None = None  # from the variate to the outcome
    clipping: tuple[Scalar, Scalar] | None = None  # the limits of a Tobit model
    censoring: tuple[int, Scalar] | None = None  # the side and the limit, for a censored observation


class ByElement(Entry):
    """Runs statements, and calls `emit` for each element of the `active` terms. Other terms are passed over."""

    components: Collection[Call] = ()
    wrapped: Collection[Call] = ()  # the built-in densities that the user's function being run returns
    residuals: Drawn | None = None  # the outcome, if the variates are its residuals; see `count_residuals`

    def start(self, outcomes: Outcomes, active: Sequence[Term]) -> None:
        self.outcomes, self.active = outcomes, active
        self.mixtures = {term: found for term in active if (found := as_mixture(outcomes, term))}
        self.components = {call for mixture in self.mixtures.values() for call in mixture.components}
        self.choice: tuple[Mixture, Scalar] | None = None
        self.next_residual, self.is_counting = Cell(0), False

    def emit(self, element: Element) -> None:
        """Hook: do what the entry point is for with one element."""
        raise NotImplementedError

    def mix(self, mixture: Mixture, weights: Tensor) -> None:
        """Hook: call `run_component` for some of a mixture's components."""
        raise NoAnswerError(say.NOT_BUILT_IN(where=quoted(self.term)))

    def count_residuals(self, outcome: Drawn, statements: Sequence[Statement]) -> Scalar:
        """Take the variates as y[t] less a function of the past, as in ARMA, and give the first t that has one.

        The residuals are matched in order with the last cells of the outcome. Only a simulation can confirm that.
        """
        self.residuals, self.is_counting = outcome, True
        self.run(statements)
        first, self.is_counting = outcome.values.size - self.next_residual.get(), False
        check(first >= 0, say.DRAWN_TWICE, name=outcome.name, status=Status.FAULT)
        self.next_residual.set(first)
        return first

    def execute(self, node: Statement) -> None:
        tobit = self.outcomes.tobits.get(node.condition) if isinstance(node, tree.If) else None
        if tobit is None or tobit.term not in self.active or tobit.term.density is None:
            super().execute(node)
            return
        self.term = tobit.term
        ends = evaluate_limits(self, tobit.term.density, Limits(tobit.lower, tobit.upper))
        self._split(tobit.term.density, clipping=ends)

    def visit_term(self, term: Term, statement: Statement) -> None:
        added = statement.value if isinstance(statement, tree.Increment) else term.density
        if term not in self.active:
            if tree.holds_terms(statement):
                self.execute(statement)
        elif term in self.mixtures:
            self.mix(self.mixtures[term], self._weights(self.mixtures[term]))
        elif tail := self.outcomes.tails.get(term):
            self._split(tail.call, variate=tail.variate, side=tail.side)
        elif isinstance(added, Call) and not term.truncation and (inner := returned_calls(added)):
            self.wrapped = inner
            self.evaluate(added)
            self.wrapped = ()
        elif term.density is None or tree.is_user_call(term.density) or (ends := limits(self.outcomes, term)) is None:
            raise NoAnswerError(say.NOT_BUILT_IN(where=quoted(term)))
        else:
            self._split(term.density, ends)

    def _split(
        self,
        call: Call,
        ends: Limits = NO_LIMITS,
        *,
        variate: Expression | None = None,
        side: int = 0,
        clipping: tuple[Scalar, Scalar] | None = None,
    ) -> None:
        family = base_family(call)
        if not can_draw(family) or ((ends.lower or ends.upper) and family not in FAMILIES):
            raise NoAnswerError(say.NO_GENERATOR(family=family, line=call.span.line))
        variate = variate or call.arguments[0]
        truncation = evaluate_limits(self, call, ends)
        arguments = [self.evaluate(argument) for argument in call.arguments[1:]]
        if self.residuals:
            self._split_residuals(self.residuals, Elements(call, [self.evaluate(variate), *arguments]), truncation)
            return
        inner, steps = peel(variate) if family in FAMILIES else (variate, [])
        if (found := locate(self, inner)) is None or (steps and inner.type.base == "int"):
            # Beside data, `1 ~ bernoulli(p)` is a way to add log(p), and not an observation written into the program.
            has_data = self.outcomes.data or self.term.reach.data or self.term.control.data
            if not (has_data or usage(variate).reads or self.term in self.mixtures):
                return
            raise NoAnswerError(say.COMPUTED_VARIATE(line=call.span.line, text=variate.span.text))
        variable, cells = found
        density, operands = Elements(call, [cells, *arguments]), [self._operand(step, cells) for step in steps]
        if density.count is not None and not density.is_split[0]:
            raise NoAnswerError(say.ON_LINE(line=call.span.line, reason=say.DRAWN_TWICE(name=variable.name)))

        def element(index: Scalar) -> None:
            recovery = Recovery() if steps else None
            for step, operand in zip(steps, operands, strict=True):
                assert recovery is not None
                recovery = recovery.undoing(step.name, _member(operand, index))
            own, *rest = density.at(index)
            censoring = (side, self._censoring_limit(call, index)) if side else None
            self.emit(Element(density, variable, own, rest, truncation, recovery, clipping, censoring))

        density.each(element)

    def _censoring_limit(self, call: Call, index: Scalar) -> Scalar:
        """Hook: the limit is often the outcome's own cell, which a simulation must not read before it draws it."""
        return 0.0

    def _operand(self, step: Step, cells: Scalar | Tensor) -> Scalar | Tensor:
        operand = self.evaluate(step.operand) if step.operand else 0.0
        if isinstance(operand, Tensor) and isinstance(cells, Tensor):
            same_size(cells.shape[0], operand.shape[0], say.SIZE_OF_OUTCOME, say.SIZE_OF_MEAN)
        return operand

    def _split_residuals(self, outcome: Drawn, density: Elements, truncation: tuple[Scalar, Scalar]) -> None:
        if density.family not in FAMILIES or FAMILIES[density.family].discrete:
            raise NoAnswerError(say.NOT_BUILT_IN(where=quoted(self.term)))

        def element(index: Scalar) -> None:
            (residual, *arguments), cell = density.at(index), self.next_residual.get()
            self.next_residual.add(1)
            if not self.is_counting:
                check(cell < outcome.values.size, say.UNEVEN_COUNT, status=Status.FAULT)
                recovery = Recovery(shift=outcome.values.buffer[cell] - residual)
                self.emit(Element(density, outcome, cell, arguments, truncation, recovery))

        density.each(element)

    def evaluate(self, node: Expression) -> Scalar | Tensor:
        """With its densities left out, a part of a mixture is its log weight."""
        if isinstance(node, Call) and node in self.wrapped:
            self._split(node, side=tail_side(node) or 0)
        if node in self.components or node in self.wrapped:
            return real(0.0)
        if isinstance(node, Call) and tree.is_user_call(node) and not node.resolved.recursive:
            return self.call(node, [self._argument(argument) for argument in node.arguments])
        return super().evaluate(node)

    def _argument(self, node: Expression) -> Scalar | Tensor:
        """A cell goes to a user's function as its place, so that the function may give it a distribution."""
        root = tree.root_variable(node) if isinstance(node, tree.Variable | tree.Index) else None
        return (
            self.place(node) if root and isinstance(self.variables[root.declaration], Watched) else self.evaluate(node)
        )

    def _weights(self, mixture: Mixture) -> Tensor:
        logs = [self.evaluate(part) for part in mixture.parts]
        weights = cast(Tensor, logs[0] if len(logs) == 1 else storage.stack(logs)).map(exp)
        if mixture.weights:
            shares = self.evaluate(mixture.weights)
            shares, factors = shares if isinstance(shares, Tensor) else storage.stack([shares, 1 - shares]), weights
            check(shares.shape[0] == factors.shape[0], say.BAD_WEIGHTS, status=Status.FAULT)
            weights = Tensor(VECTOR, factors.shape, lambda k: shares[k] * factors[k])
        weights = copy(weights)
        whole = sum_of(weights)
        check(whole == whole, say.NAN_WEIGHT)
        check(abs(log(whole)) < _WEIGHTS_TOLERANCE, say.BAD_WEIGHTS, status=Status.FAULT)
        return weights

    def run_component(self, mixture: Mixture, chosen: Scalar) -> None:
        """Emit the elements of one component, counted from 0."""
        if mixture.feeders:
            self.choice = mixture, chosen
            self.run(mixture.feeders)
            self.choice = None
        else:
            first, second = mixture.components
            branch(chosen == 0, lambda: self._split(first), lambda: self._split(second))

    def _assign(self, node: tree.Assign) -> None:
        if self.choice and (call := self.choice[0].filled.get(node)):
            index = tree.children(node.target)[1]
            assert isinstance(index, Expression)
            branch(self.evaluate(index) == self.choice[1] + 1, lambda: self._split(call))
        else:
            super()._assign(node)


def _member(operand: Scalar | Tensor, index: Scalar) -> Scalar:
    return real(operand[index] if isinstance(operand, Tensor) else operand)
