"""From the terms' forms to independent groups of parameters, each with the sufficient statistics of one family."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from jigo.graph import Term
from jigo.inference.conjugacy import forms
from jigo.inference.conjugacy.analysis import obstacle, subject_of, term_forms
from jigo.inference.conjugacy.forms import LOG, LOG_REST, VALUE, Monomial, Subject
from jigo.messages import exact as say
from jigo.model.density import Density

_LOGS = {forms.POSITIVE: (LOG,), forms.UNIT: (LOG, LOG_REST), forms.SIMPLEX: (LOG,), forms.MATRIX: (LOG,)}


class Match(NamedTuple):
    """Parameters that are jointly normal given at most one other, the `bounded` one."""

    locations: tuple[Subject, ...]
    bounded: Subject | None
    power: float  # of the bounded parameter, in which the log density is linear apart from its logarithm
    coupled: bool  # whether two elements of the locations may be multiplied together
    terms: tuple[Term, ...]


def find_matches(density: Density, names: Collection[str]) -> list[Match]:
    """The named parameters' groups, given all the others. NoAnswerError names a line that fits no family."""
    found = term_forms(density, names)
    pieces = [(term, monomial) for term, form in found.items() for monomial in sorted(form.monomials) if monomial]
    subjects = [subject_of(output) for output in density.parameters if output.name in names and output.size]
    groups = {subject: {subject} for subject in subjects}
    for term, monomial in pieces:
        group = set().union(*(groups[atom.subject] for atom in monomial))
        if len(bounded := [subject for subject in group if subject.support != forms.REAL]) > 1:
            raise obstacle(term, say.COUPLED(names=_listed(bounded)))
        groups.update(dict.fromkeys(group, group))
    ordered = dict.fromkeys(tuple(subject for subject in subjects if subject in group) for group in groups.values())
    return [_match(group, [piece for piece in pieces if piece[1][0].subject in group]) for group in ordered]


def _listed(subjects: Iterable[Subject]) -> str:
    return ", ".join(sorted({subject.name for subject in subjects}))


def _match(group: tuple[Subject, ...], pieces: list[tuple[Term, Monomial]]) -> Match:
    locations = tuple(subject for subject in group if subject.support == forms.REAL)
    bounded = next((subject for subject in group if subject not in locations), None)
    exponent, setter, coupled = 0.0, None, False
    for term, monomial in pieces:
        own = [atom for atom in monomial if atom.subject == bounded]
        rest = [atom for atom in monomial if atom.subject != bounded]
        refusal = say.NO_FAMILY(names=_listed(atom.subject for atom in monomial))
        if any(atom.kind != VALUE or atom.power not in (1, 2) for atom in rest) or sum(atom.power for atom in rest) > 2:
            raise obstacle(term, refusal)
        coupled |= len(rest) > 1
        if bounded is None:
            continue
        if not own:
            raise obstacle(term, say.NOT_SCALED(names=_listed(atom.subject for atom in rest), scale=bounded.name))
        (_, kind, power), *others = own
        if kind in _LOGS[bounded.support] and power == 1 and not (others or rest):
            continue
        is_linear = bounded.support == forms.POSITIVE or (bounded.support == forms.MATRIX and abs(power) == 1)
        if others or kind != VALUE or not is_linear:
            raise obstacle(term, refusal)
        if setter and power != exponent:
            raise obstacle(term, refusal if setter is term else say.CLASH(name=bounded.name, line=setter.span.line))
        exponent, setter = power, setter or term
    return Match(locations, bounded, exponent or 1.0, coupled, tuple(dict.fromkeys(term for term, _ in pieces)))
