"""The text of a program with other priors."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from jigo.graph import Term
from jigo.library.distributions.table import FAMILIES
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


def rewrite(
    program: tree.Program, terms: Sequence[Term], swaps: Sequence[Swap], settings: Mapping[str, float] | None = None
) -> Rewritten:
    """With `settings`, these and the priors' own numbers become data, so that other values need no new code."""
    writer = _Writer(program, terms, settings)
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
    def __init__(self, program: tree.Program, terms: Sequence[Term], settings: Mapping[str, float] | None) -> None:
        self.program, self.terms, self.edits = program, terms, Edits(program)
        self.has_settings, self.is_variable, self.settings = settings is not None, False, dict(settings or {})
        self.bounds: dict[Declaration, dict[str, str]] = {}
        self.names: set[str] = set()

    def number(self, value: float) -> str:
        if not self.is_variable:
            return number_text(value)
        self.settings[name := self.edits.fresh("setting")] = value
        return name

    def swap(self, swap: Swap) -> None:
        place, choice = swap.place, swap.choice
        if {place.name, place.name.partition("[")[0]} & self.names or place.name in {
            one.partition("[")[0] for one in self.names
        }:
            raise UsageError(f"{place.name} is given two priors at once.")
        self.names.add(place.name)
        changed = (*place.replaced, *place.removed, *place.narrowed)
        for term in changed:
            if any(other.statement is term.statement and other not in changed for other in self.terms):
                raise NoAnswerError(
                    f"The prior of {place.name} is on line {term.span.line}, in a function that serves other variables "
                    "too. Write it in the model block."
                )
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
            self._narrow(term, place.position)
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
            kinds = {one.name: one.type for one in self.program.declarations("parameters", "transformed parameters")}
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
            raise NoAnswerError(f"The Jacobian on line {term.span.line} is built in, and cannot be taken out.")
        else:
            for part in [term.density, *(one.value for one in term.corrections)] if term.density else [statement.value]:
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
            raise NoAnswerError(f"Line {term.span.line} is part of a sum, which cannot hold {choice}. Write it with ~.")

    def _narrow(self, term: Term, position: int) -> None:
        assert term.density is not None
        variate = term.variate
        if isinstance(variate, tree.Index) and _is_whole_statement(term):
            self.edits.replace(term.span, f"{{ if (({unparse(variate.indices[0])}) != {position}) {term.span.text} }}")
            return
        if isinstance(variate, tree.Index) or term.family not in FAMILIES:
            raise NoAnswerError(f"One element cannot be taken out of line {term.span.line}. Name the whole parameter.")
        pieces = [
            [unparse(_sliced(one, span) if one.type.ndim else one) for one in term.density.arguments]
            for span in [f"1:{position - 1}"] * (position > 1) + [f"{position + 1}:"]
        ]
        if isinstance(term.statement, tree.Tilde):
            cut = f" {term.truncation.span.text}" if term.truncation else ""
            statements = (f"{first} ~ {term.family}({', '.join(rest)}){cut};" for first, *rest in pieces)
            self.edits.replace(term.span, f"{{ {' '.join(statements)} }}")
        else:
            calls = (f"{term.density.name}({first}{' | ' * bool(rest)}{', '.join(rest)})" for first, *rest in pieces)
            self.edits.replace(term.density.span, " + ".join(calls))

    def _bound(self, parameter: Declaration, swap: Swap) -> None:
        """Narrow the declaration to the prior's support, since a sampler cannot see a wall."""
        declared = parameter.declared
        if declared is None or declared.name not in tree.PLAIN_TYPES:
            return
        own, support, written = swap.bounds or declared_bounds(parameter), swap.choice.support, {}
        low, high = own
        if (not isinstance(low, str) and low >= support[1]) or (not isinstance(high, str) and high <= support[0]):
            raise UsageError(f"The prior {swap.choice} allows no value within the bounds of {parameter.name}.")
        for side, bound, end, pick in zip(("lower", "upper"), own, support, (max, min), strict=True):
            if isinstance(bound, str):
                node = getattr(declared, side)
                # A bound that moves with a parameter could pass the other one, so the wall stays in the density.
                is_fixed = all(
                    one.declaration.origin != "parameters" for one in tree.walk(node) if isinstance(one, tree.Variable)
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
        # `real a, b;` is one piece of text for two declarations.
        for span in {_position(one.span): one.span for one in self.bounds}.values():
            together = [one for one in self.program.parameters if _position(one.span) == _position(span)]
            self.edits.replace(span, " ".join(map(self._declaration, together)))
        for name in self.settings:
            self.edits.add("data", f"real {name};")
        return Rewritten(self.edits.sources(), self.settings)


def _sliced(node: tree.Expression, positions: str) -> tree.Expression:
    return tree.Index(node.span, node, [tree.Variable(node.span, positions)])


def _position(span: Span) -> tuple[str, int]:
    return span.file, span.start


def _is_whole_statement(term: Term) -> bool:
    """Whether its text is a statement that adds to the target, and adds nothing else."""
    return isinstance(term.statement, tree.Tilde) or bool(re.match(r"target ?\+=", term.span.text))
