"""The text of a program with other priors."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from jigo.graph import Expr, Factor, Inexpressible, ModelGraph, Term
from jigo.messages import swaps as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.model.swap.choice import Choice, Setting, number_text, setting_of
from jigo.model.swap.edits import Edits
from jigo.model.swap.places import Place
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Span
from jigo.syntax.unparse import unparse

Bounds = tuple[Setting, Setting]
_WITH_NUMBERS = ("lkj_corr", "lkj_corr_cholesky", "wishart", "inv_wishart", "multi_student_t")  # beside the univariate
# A bound that only follows a prior's support records the one it hides, so that a later swap can undo it.
_HIDDEN = re.compile(r" /\* declared: (.*?) \*/")


class Swap(NamedTuple):
    """`bounds` take the place of those that the parameter is declared with."""

    place: Place
    choice: Choice
    bounds: Bounds | None = None

    def __str__(self) -> str:
        return f"{self.place.name} ~ {self.choice}"


class Rewritten(NamedTuple):
    """Each source's name and text, the main one first, and the values of the data that it now declares too."""

    sources: tuple[tuple[str, str], ...]
    settings: dict[str, float]


def rewrite(graph: ModelGraph, swaps: Sequence[Swap], settings: Mapping[str, float] | None = None) -> Rewritten:
    """With `settings`, these and the priors' own numbers become data, so that other values need no new code."""
    writer = _Writer(graph, settings)
    for swap in swaps:
        writer.swap(swap)
    return writer.finish()


def declared_bounds(parameter: Declaration) -> Bounds:
    """The bounds that its author wrote."""
    assert parameter.declared is not None
    found: list[Setting] = []
    for node, absent in ((parameter.declared.lower, -math.inf), (parameter.declared.upper, math.inf)):
        if node and (hidden := _HIDDEN.match(node.span.source.text, node.span.end)):
            found.append(float(hidden[1]) if re.fullmatch(r"-?(inf|[0-9.]+(e[-+]?[0-9]+)?)", hidden[1]) else hidden[1])
        else:
            found.append(setting_of(node) if node else absent)
    return found[0], found[1]


class _Writer:
    def __init__(self, graph: ModelGraph, settings: Mapping[str, float] | None) -> None:
        self.graph, self.program, self.terms, self.edits = graph, graph.program, graph.terms, Edits(graph.program)
        self.has_settings, self.is_variable, self.settings = settings is not None, False, dict(settings or {})
        self.bounds: dict[Declaration, dict[str, str]] = {}
        self.names: set[str] = set()
        self.narrowed: dict[Term, list[Place]] = {}

    def number(self, value: float) -> str:
        if not self.is_variable:
            return number_text(value)
        self.settings[name := self.edits.fresh("setting")] = value
        return name

    def swap(self, swap: Swap) -> None:
        place, choice = swap.place, swap.choice
        if {place.name, place.name.partition("[")[0]} & self.names or place.name in {
            name.partition("[")[0] for name in self.names
        }:
            raise UsageError(say.TWO_PRIORS(name=place.name))
        self.names.add(place.name)
        changed = (*place.replaced, *place.removed, *place.narrowed)
        for term in changed:
            if any(other.statement is term.statement and other not in changed for other in self.terms):
                raise NoAnswerError(say.SHARED_FUNCTION(name=place.name, line=term.span.line))
        self.is_variable = self.has_settings and (
            choice.is_univariate or choice.drawn is not None or choice.family in _WITH_NUMBERS
        )
        if choice.drawn is not None:
            name = self.edits.fresh("drawn")
            formula = " ".join(choice.drawn.stan("x").split()).removeprefix("target += ")
            self.edits.add("functions", f"real {name}_lpdf(real x) {{ return {formula} }}")
            choice = replace(choice, family=name)
        for term in place.removed:
            self._remove(term)
        for term in place.narrowed:
            self.narrowed.setdefault(term, []).append(place)
        for term in place.replaced:
            self._replace(term, choice)
        if not place.replaced and choice.family:
            rank = place.parameter.type.ndim if place.parameter else 0
            self.edits.add("model", self._statement(place.name, rank, choice))
        if place.parameter:
            self._bound(place.parameter, swap)

    def _statement(self, variate: str, rank: int, choice: Choice) -> str:
        """A density of single numbers is applied to each element, however deep they lie."""
        if choice.drawn is not None or choice.is_univariate:
            kinds = {
                variable.name: variable.type
                for variable in self.program.declarations("parameters", "transformed parameters")
            }
            is_matrix = variate in kinds and "matrix" in str(kinds[variate])
            if is_matrix and rank == 2 and choice.drawn is None:
                variate = f"to_vector({variate})"
            elif rank > (choice.drawn is None):
                # A loop over a matrix visits its elements.
                inner, left = self.edits.fresh("element"), 0 if is_matrix and rank == 2 else rank - 1
                if is_matrix and rank == 3:
                    return f"for ({inner} in {variate}) {self._statement(f'to_vector({inner})', 1, choice)}"
                return f"for ({inner} in {variate}) {self._statement(inner, left, choice)}"
        return "{} ~ {}({}){};".format(variate, choice.family, *choice.parts(self.number))

    def _remove(self, term: Term) -> None:
        statement = term.statement
        if isinstance(statement, tree.Tilde):
            self.edits.replace(statement.span, "{}")
        elif not isinstance(statement, tree.Increment):
            raise NoAnswerError(say.BUILT_IN_JACOBIAN(line=term.span.line))
        else:
            for part in (
                [term.density, *(correction.value for correction in term.corrections)]
                if term.density
                else [statement.value]
            ):
                self.edits.replace(part.span, "0")

    def _replace(self, term: Term, choice: Choice) -> None:
        assert term.variate is not None and term.density is not None
        if choice.family is None:
            self._remove(term)
            return
        variate, rank = unparse(term.variate), term.variate.type.ndim
        if _is_whole_statement(term):
            self.edits.replace(term.span, self._statement(variate, rank, choice))
        elif choice.truncation == (None, None) and not (choice.drawn is not None and rank):
            arguments = choice.parts(self.number)[0]
            self.edits.replace(
                term.density.span, f"{choice.family}_lpdf({variate}{' | ' * bool(arguments)}{arguments})"
            )
            for correction in term.corrections:
                self.edits.replace(correction.value.span, "0")
        elif not term.loops and not term.calls and not term.control.values:
            self._remove(term)
            self.edits.add("model", self._statement(variate, rank, choice))
        else:
            raise NoAnswerError(say.PART_OF_SUM(line=term.span.line, prior=choice))

    def _narrow(self, term: Term, places: Sequence[Place]) -> None:
        """Write the term again as loops over its elements, with tests that leave these out."""
        name = places[0].name.partition("[")[0]
        refusal = NoAnswerError(say.CANNOT_TAKE_OUT(name=places[0].name, line=term.span.line, parameter=name))
        factors = self.graph.factors_of(term)
        densities = [factor for factor in factors if factor.family]
        others = [] if term.truncation else [factor.value for factor in factors if not factor.family]
        if len(densities) != 1 or any(variable.origin == "parameters" for variable in self.graph.variables(*others)):
            raise refusal
        (factor,), algebra = densities, self.graph.algebra
        variate = factor.variate
        is_element = variate and variate.variable and variate.variable.name == name and variate.type.is_scalar
        if not (variate and is_element) or factor.weight is not algebra.one:
            raise refusal
        tests = [
            algebra.negation(algebra.all_of(map(algebra.equal, variate.args[1:], map(algebra.number, place.position))))
            for place in places
        ]
        try:
            text = self._as_loops(replace(factor, conditions=(*factor.conditions, *tests)))
        except Inexpressible:
            raise refusal from None
        if _is_whole_statement(term) and not (term.loops or term.calls):
            self.edits.replace(term.span, text)
        else:
            self._remove(term)
            self.edits.add("model", text)

    def _as_loops(self, factor: Factor) -> str:
        """A factor that is a density, as one line of Stan."""
        counters: dict[Expr, tree.Expression] = {
            counter: tree.Variable(factor.term.span, self.edits.fresh("i"), type=counter.type)
            for counter in factor.counters
        }

        def around(template: str, *nodes: Expr | None) -> str:
            statements, values = self.graph.to_trees([node for node in nodes if node], counters)
            text = " ".join([*map(unparse, statements), template.format(*map(unparse, values))])
            return "{ " + " ".join(text.split()) + " }" if statements else text

        def nested(template: str, node: Expr, body: str) -> str:
            return around(template + body.replace("{", "{{").replace("}", "}}"), node)

        ends = factor.truncation or ()
        cut = f" T[{', '.join('{}' if end else '' for end in ends)}]" if ends else ""
        blanks = ", ".join("{}" for _ in factor.arguments)
        text = around(f"{{}} ~ {factor.family}({blanks}){cut};", *factor.value.args, *ends)
        for condition in reversed(factor.conditions):
            text = nested("if ({}) ", condition, text)
        for counter in reversed(factor.counters):
            text = nested(f"for ({unparse(counters[counter])} in 1:{{}}) ", counter.args[1], text)
        return f"{{ {text} }}"

    def _bound(self, parameter: Declaration, swap: Swap) -> None:
        """Narrow the declaration to the prior's support, since a sampler cannot see a wall."""
        declared = parameter.declared
        if declared is None or declared.name not in tree.PLAIN_TYPES:
            return
        own, support, written = swap.bounds or declared_bounds(parameter), swap.choice.support, {}
        low, high = own
        if (not isinstance(low, str) and low >= support[1]) or (not isinstance(high, str) and high <= support[0]):
            raise UsageError(say.OUTSIDE_BOUNDS(prior=swap.choice, name=parameter.name))
        for side, bound, end, pick in zip(("lower", "upper"), own, support, (max, min), strict=True):
            if isinstance(bound, str):
                node = getattr(declared, side)
                # A bound that moves with a parameter could pass the other one, so the wall stays in the density.
                is_fixed = all(
                    part.declaration.origin != "parameters"
                    for part in tree.walk(node)
                    if isinstance(part, tree.Variable)
                )
                is_narrowed = math.isfinite(end) and is_fixed and node.type.is_scalar
                written[side] = (
                    f"f{pick.__name__}({bound}, {self.number(end)}) /* declared: {bound} */"
                    if is_narrowed
                    else f"({bound})"
                )
            elif pick(bound, end) != bound:
                written[side] = f"{self.number(end)} /* declared: {bound!r} */"
            elif math.isfinite(bound):
                written[side] = number_text(bound)
        if swap.bounds or any(
            "/*" in text
            for text in (*written.values(), parameter.span.source.text[parameter.span.start : parameter.span.end])
        ):
            self.bounds[parameter] = written

    def _declaration(self, parameter: Declaration) -> str:
        declared, span = parameter.declared, parameter.span
        if parameter not in self.bounds or declared is None:
            return unparse(parameter)
        limits = {side: tree.Variable(span, text) for side, text in self.bounds[parameter].items()}
        bare = replace(declared, lower=None, upper=None, offset=None, multiplier=None)
        return unparse(replace(parameter, declared=replace(bare, **limits)))  # type: ignore[arg-type]

    def finish(self) -> Rewritten:
        for term, places in self.narrowed.items():
            self._narrow(term, places)
        # `real a, b;` is one piece of text for two declarations.
        for span in {_position(parameter.span): parameter.span for parameter in self.bounds}.values():
            together = [
                parameter for parameter in self.program.parameters if _position(parameter.span) == _position(span)
            ]
            self.edits.replace(span, " ".join(map(self._declaration, together)))
        for name in self.settings:
            self.edits.add("data", f"real {name};")
        return Rewritten(self.edits.sources(), self.settings)


def _position(span: Span) -> tuple[str, int]:
    return span.file, span.start


def _is_whole_statement(term: Term) -> bool:
    """Whether its text is a statement that adds to the target, and adds nothing else."""
    return isinstance(term.statement, tree.Tilde) or bool(re.match(r"target ?\+=", term.span.text))
