"""The entry point that draws new outcomes from the likelihood's own terms."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from jigo.compiler.dsl import INF, INT, NAN, REAL, Buffer, Scalar, Status, branch, check, exp, log, real, select
from jigo.graph import Term
from jigo.graph.sums import is_cdf
from jigo.library.arguments import same_size
from jigo.library.distributions.categories import draw_category
from jigo.library.distributions.table import FAMILIES
from jigo.library.functions.reductions import sum_of
from jigo.library.tensor import VECTOR, Tensor, copy
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.points import write_rows
from jigo.lowering.simulation.cells import Drawn, in_memory, locate, watched
from jigo.lowering.simulation.elements import Elements, base_family
from jigo.lowering.simulation.mixtures import Mixture, as_mixture
from jigo.lowering.simulation.outcomes import Outcomes, quoted
from jigo.lowering.simulation.slices import holds_terms
from jigo.lowering.simulation.variates import can_draw, draw_element
from jigo.lowering.usage import is_user_call, usage
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression

Limits = tuple[Expression | None, Expression | None, bool]  # the ends, and whether the lower one is left out


def limits(term: Term) -> Limits | None:
    """The range over which a density is normalised, by `T[,]` or a subtracted log mass; None if it is not."""
    if not term.corrections:
        return written_limits(term)
    assert term.density is not None
    (mass, is_negative), *rest = term.corrections
    tails = mass.arguments if isinstance(mass, Call) and mass.name == "log_diff_exp" else [mass]
    given = [one.span.text for one in term.density.arguments[1:]]
    variate, *others = (one.type.ndim for one in term.density.arguments)
    calls = [one for one in tails if isinstance(one, Call) and is_cdf(one) and one.arguments[0].type.is_scalar]
    if rest or not is_negative or calls != tails or bool(variate) != any(others):
        return None
    if any([one.span.text for one in call.arguments[1:]] != given for call in calls):
        return None
    match [(call.name.rpartition("_")[2], call.arguments[0]) for call in calls]:
        case [("lccdf", low)]:
            return low, None, True
        case [("lcdf", high)]:
            return None, high, False
        case [("lcdf", high), ("lcdf", low)] if not variate:
            return low, high, True
    return None


def written_limits(term: Term) -> Limits:
    """Those of `T[,]` alone."""
    cut = term.truncation
    return (cut.lower, cut.upper, False) if cut else (None, None, False)


def evaluate_limits(entry: Entry, call: Call, ends: Limits) -> tuple[Scalar, Scalar]:
    low, high, is_open = ends
    step = is_open and call.name.endswith("_lpmf")
    return real(entry.evaluate(low) + step) if low else -INF, real(entry.evaluate(high)) if high else INF


class Replicate(Entry):
    """`out` gets each source of outcomes in row-major order, with NaN in the cells that no term draws.

    It succeeds only if the likelihood is a chain of normalised distributions, each of cells not yet read.
    """

    components: Collection[Call] = ()
    is_real = False  # whether even an integer outcome's cells are to hold reals

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        outcomes: Outcomes = options[0]
        self.outcomes, self.likelihood = outcomes, outcomes.likelihood
        self.mixtures = {term: found for term in self.likelihood if (found := as_mixture(self.program, term))}
        self.components = {call for mixture in self.mixtures.values() for call in mixture.components}
        self.choice: tuple[Mixture, Scalar] | None = None
        self.constrain(q)
        variables = []
        for source in outcomes.sources:
            values = in_memory(self.variables[source], INT if source.type.base == "int" and not self.is_real else REAL)
            variables.append(Drawn(source.name, values))
            self.variables[source] = watched(values, variables[-1])
        self.run(outcomes.statements)
        for variable in variables:
            out = write_rows(out, storage.load(_drawn_part(variable)))

    def visit_term(self, term: Any, statement: tree.Statement) -> None:
        if term not in self.likelihood:
            if holds_terms(statement):
                self.execute(statement)
        elif term in self.mixtures:
            self._mix(self.mixtures[term])
        elif term.density is None or is_user_call(term.density) or (ends := limits(term)) is None:
            raise NoAnswerError(say.NOT_BUILT_IN(where=quoted(term)))
        else:
            self._draw(term.density, ends)

    def _draw(self, call: Call, ends: Limits = (None, None, False)) -> None:
        family = base_family(call)
        if not can_draw(family) or (any(ends) and family not in FAMILIES):
            raise NoAnswerError(say.NO_GENERATOR(family=family, line=call.span.line))
        variate, *arguments = call.arguments
        low, high = evaluate_limits(self, call, ends)
        given = [self.evaluate(argument) for argument in arguments]
        inner, inverse = self._unwrap(variate) if family in FAMILIES else (variate, None)
        if (found := locate(self, inner)) is None or (inverse and found[0].values.type == INT):
            # Beside data, `1 ~ bernoulli(p)` is a way to add log(p), and not an observation written into the program.
            has_data = self.outcomes.data or self.term.reach.data or self.term.control.data
            if not (has_data or usage(variate).reads or self.term in self.mixtures):
                return
            raise NoAnswerError(say.COMPUTED_VARIATE(line=call.span.line, text=variate.span.text))
        elements = Elements(call, [found[1], *given])

        def element(index: Scalar) -> None:
            # The inverse is found first, so that what it reads counts as read before the draw.
            undo, values = inverse and inverse(index), elements.at(index)
            self.emit(elements, found[0], values, low, high)
            if undo:
                memory = found[0].values.buffer
                memory[values[0]] = undo(memory[values[0]])

        elements.each(element)

    def _unwrap(self, variate: Expression) -> tuple[Expression, Callable[[Scalar], Any] | None]:
        """The y in `log(y)` or `y - mu`, and for an element's index, the function from its draw to y."""
        match variate:
            case Call(name="log", arguments=[inner]):
                return inner, lambda index: exp
            case Call(name="subtract", arguments=[inner, other]) if inner.type.ndim == variate.type.ndim:
                shift = self.evaluate(other)
                if isinstance(shift, Tensor) and (found := locate(self, inner)):
                    same_size(found[1].shape[0], shift.shape[0], "the size of the outcome", "that of its mean")
                return inner, lambda index: partial(operator.add, shift[index] if isinstance(shift, Tensor) else shift)
        return variate, None

    def emit(self, elements: Elements, variable: Drawn, values: list[Any], low: Scalar, high: Scalar) -> None:
        """Hook: fill the cells of one element."""
        draw_element(elements, variable, values, low, high)

    def evaluate(self, node: Expression) -> Any:
        """With its densities left out, a part of a mixture is its log weight."""
        return real(0.0) if node in self.components else super().evaluate(node)

    def _mix(self, mixture: Mixture) -> None:
        logs = [self.evaluate(part) for part in mixture.parts]
        weights = (logs[0] if len(logs) == 1 else storage.stack(logs)).map(exp)
        if mixture.weights:
            shares = self.evaluate(mixture.weights)
            shares, factors = shares if isinstance(shares, Tensor) else storage.stack([shares, 1 - shares]), weights
            check(shares.shape[0] == factors.shape[0], say.BAD_WEIGHTS, status=Status.FAULT)
            weights = Tensor(VECTOR, factors.shape, lambda k: shares[k] * factors[k])
        weights = copy(weights)
        whole = sum_of(weights)
        check(whole == whole, "A weight of the mixture is NaN.")
        check(abs(log(whole)) < 1e-6, say.BAD_WEIGHTS, status=Status.FAULT)
        chosen = draw_category(weights)
        if mixture.feeders:
            self.choice = mixture, chosen
            self.run(mixture.feeders)
            self.choice = None
        else:
            first, second = mixture.components
            branch(chosen == 0, lambda: self._draw(first), lambda: self._draw(second))

    def _assign(self, node: tree.Assign) -> None:
        if self.choice and (call := self.choice[0].filled.get(node)):
            branch(self.evaluate(node.target.indices[0]) == self.choice[1] + 1, lambda: self._draw(call))  # type: ignore[attr-defined]
        else:
            super()._assign(node)


class Arguments(Replicate):
    """In place of a draw, each cell gets one argument of its distribution. The second option is its place."""

    is_real = True

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        self.place_of_argument = options[1]
        super().build(inputs, q, out, *options)

    def emit(self, elements: Elements, variable: Drawn, values: list[Any], low: Scalar, high: Scalar) -> None:
        variable.write(values[0], real(values[1:][self.place_of_argument]))


def _drawn_part(variable: Drawn) -> Tensor:
    values = variable.values

    def element(*index: Scalar) -> Scalar:
        return select(variable.is_drawn[values.position(*index)] == 1, real(values.element(*index)), NAN)

    return Tensor(values.kind, values.shape, element)
