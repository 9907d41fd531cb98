"""Each term's role, and each parameter's level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from jigo.graph.formulas import (
    elementwise_reads,
    is_gaussian,
    is_quadratic,
    is_standard,
    normalised_terms,
    read_throughout,
)
from jigo.graph.levels import levels
from jigo.graph.likelihood import densities, find_likelihood, variate_of
from jigo.graph.model_graph import ModelGraph
from jigo.graph.reach import Part, Parts, is_free_container, join
from jigo.graph.term import Term
from jigo.graph.verdicts import Role, Roles, Verdict, listed
from jigo.messages import roles as words
from jigo.messages.errors import UsageError
from jigo.syntax import tree

Stated = Mapping[int | str, str]
_Observed = set[tuple[Parts, ...]]  # for each density of the data, the parameters in each of its arguments


def find_roles(graph: ModelGraph, stated: Stated | None = None) -> Roles:
    """The role of each term. `stated` settles some: it maps a line number, or a variate's name, to a role."""
    terms = graph.terms
    settled = _stated_verdicts(terms, stated or {})
    partners = {term: partner for term, partner in normalised_terms(graph).items() if term not in settled}
    settled |= {
        term: Verdict(term, Role.JACOBIAN, words.DECLARED_JACOBIAN)
        for term in terms
        if term.is_jacobian and term not in settled
    }
    own = [term for term in terms if term not in partners]
    find_likelihood(graph, own, settled)
    likelihood = [verdict.term for verdict in settled.values() if verdict.role is Role.LIKELIHOOD]
    if scaled := join(*(term.reach for term in terms)).scaled:
        vectors = read_throughout(graph)
        scaled = frozenset(pair for pair in scaled if pair[0].variable in vectors)
    observed = {tuple(reach.parameter_parts for reach in use.arguments) for term in likelihood for use in term.uses}
    for term in own:
        if term not in settled and densities(term):
            settled[term] = _distribution(graph, term, observed, scaled)
    distributions = [verdict for verdict in settled.values() if verdict.role in (Role.PRIOR, Role.LATENT)]
    for term in own:
        if term not in settled:
            settled[term] = _formula(graph, term, likelihood, distributions, scaled)
    latent = {part for verdict in settled.values() if verdict.role is Role.LATENT for part in verdict.subjects}
    for term, (_, role, reason, subjects, *_) in list(settled.items()):
        # `sum(phi) ~ normal(0, 0.01)` is part of the distribution of phi; `phi[1] ~ ...` has subjects of its own.
        if role is Role.PRIOR and reason is not words.STATED and subjects and subjects <= latent:
            settled[term] = Verdict(term, Role.LATENT, words.ON_LATENTS(names=listed(subjects)), subjects)
    for term, partner in partners.items():
        settled[term] = Verdict(term, settled[partner].role, words.NORMALISER(line=partner.span.line), partner=partner)
    return levels(graph, tuple(settled[term] for term in terms))


def _stated_verdicts(terms: Sequence[Term], stated: Stated) -> dict[Term, Verdict]:
    if not isinstance(stated, Mapping):
        raise UsageError(words.ROLES_ARE_A_MAPPING)
    found = {}
    for place, name in stated.items():
        if (role := str(name).lower()) not in ("likelihood", "latent", "prior", "jacobian"):
            raise UsageError(words.NO_SUCH_ROLE(name=repr(name)))
        if not (chosen := [term for term in terms if str(place) in _addresses(term)]):
            lines = ", ".join(dict.fromkeys(str(term.span.line) for term in terms)) or "-"
            raise UsageError(words.NO_SUCH_TERM(place=repr(place), lines=lines))
        for term in chosen:
            variate = variate_of(term) if densities(term) else term.reach
            subjects = variate.parameter_parts if role in ("latent", "prior") else frozenset()
            outcomes = variate_of(term).data_values if role == "likelihood" else frozenset()
            found[term] = Verdict(term, Role(role), words.STATED, subjects, outcomes)
    return found


def _addresses(term: Term) -> set[str]:
    """Its own lines, those of the calls that lead to it, and the name of its variate."""
    found = {str(line) for node in (term.statement, *term.calls) for line in node.span.lines}
    variable = tree.root_variable(term.variate) if term.variate else None
    return found | {variable.name} if variable else found


def _distribution(graph: ModelGraph, term: Term, observed: _Observed, scaled: frozenset[tuple[Part, Part]]) -> Verdict:
    """A distribution of parameters is a prior if nothing stands above it."""
    variate = variate_of(term)
    subjects = frozenset(part for part in variate.values if part.is_parameter) or variate.parameter_parts
    given = term.argument_reach if term.density else join(*(reach for use in term.uses for reach in use.arguments))
    above = given.parameter_parts | (term.reach.parameter_parts - variate.parameter_parts)
    varying = elementwise_reads(graph, [factor.variate for factor in graph.factors_of(term) if factor.variate])
    if len(varying) == 1 and variate.computed:
        ((field, indices),) = varying.items()
        if len(indices) > 1:  # as in `z[t] - z[t - 1] ~ ...`
            above |= {Part(field)}
        # In `(z - mu) / tau ~ ...`, the parameters that all elements share stand above z.
        shared = frozenset(part for part in subjects if part.variable is not field)
        subjects, above = subjects - shared, above | shared
    if tied := [part for part in above if part.overlaps(subjects) and part.variable.type.ndim]:
        return Verdict(term, Role.LATENT, words.SELF_DEPENDENT(names=listed(tied)), subjects)
    above -= subjects
    noise = _scales_of(subjects, scaled) if is_standard(graph, term) and not variate.computed else frozenset()
    if not above and not noise:
        return Verdict(term, Role.PRIOR, words.TOP_LEVEL(names=listed(subjects)), subjects)
    if _stand_beside(subjects, above | noise, observed):
        return Verdict(term, Role.PRIOR, words.CONDITIONAL_PRIOR(names=listed(above | noise)), subjects)
    if above:
        return Verdict(term, Role.LATENT, words.HYPERPARAMETERS(names=listed(above)), subjects)
    return Verdict(term, Role.LATENT, words.SCALED(noise=listed(subjects), names=listed(noise)), subjects)


def _scales_of(subjects: Parts, scaled: frozenset[tuple[Part, Part]]) -> Parts:
    return frozenset(scale for noise, scale in scaled if noise.overlaps(subjects))


def _stand_beside(subjects: Parts, others: Parts, observed: _Observed) -> bool:
    """Whether a density of the data takes `subjects` in one argument and just `others` in another, as mean and sd."""
    for arguments in observed:
        beside = {part for parts in arguments if all(inner.overlaps(others) for inner in parts) for part in parts}
        is_used = any(part.overlaps(parts) for part in subjects for parts in arguments)
        if is_used and all(part.overlaps(beside) for part in others):
            return True
    return False


def _formula(
    graph: ModelGraph,
    term: Term,
    likelihood: Sequence[Term],
    distributions: Sequence[Verdict],
    scaled: frozenset[tuple[Part, Part]],
) -> Verdict:
    """A term with no density in it, and no data but sizes and indices."""
    if not (parts := term.reach.parameter_parts | term.control.parameter_parts):
        return Verdict(term, Role.PRIOR, words.CONSTANT)
    names = listed(parts)
    is_beside_data = any(set(term.loops) & set(other.loops) for other in likelihood)
    is_explicit = bool(likelihood) and all(
        densities(other) and not variate_of(other).parameters for other in likelihood
    )
    changed = [
        verdict for verdict in distributions if any(part.overlaps(variate_of(verdict.term).computed) for part in parts)
    ]
    covered = frozenset(part for verdict in changed for part in verdict.subjects)
    if not is_beside_data and is_explicit:
        if changed and all(part.overlaps(covered) for part in parts) and not is_quadratic(graph, term):
            partner = min((verdict.term for verdict in changed), key=lambda other: abs(other.index - term.index))
            reason = words.CHANGE_OF_VARIABLES(names=names, line=partner.span.line)
            return Verdict(term, Role.JACOBIAN, reason, partner=partner)
        if len({part.variable for part in parts}) == 1:
            if noise := _scales_of(parts, scaled):
                return Verdict(term, Role.LATENT, words.SCALED(noise=names, names=listed(noise)), parts)
            return Verdict(term, Role.PRIOR, words.PENALTY(names=names), parts)
        field = frozenset(part for part in parts if is_free_container(part.variable))
        if len(field) == 1 and is_gaussian(graph, term, next(iter(field)).variable):
            return Verdict(term, Role.LATENT, words.HYPERPARAMETERS(names=listed(parts - field)), field)
    return Verdict(term, Role.UNKNOWN, words.FORMULA_NEAR_LIKELIHOOD(names=names))
