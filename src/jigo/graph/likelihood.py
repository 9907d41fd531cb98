"""Which terms are the likelihood, and which may be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jigo.graph.formulas import has_latents_formula, is_gaussian, is_quadratic, is_subtracted
from jigo.graph.model_graph import ModelGraph
from jigo.graph.reach import Reach, is_free_container, join
from jigo.graph.term import DensityUse, Term
from jigo.graph.verdicts import Role, Verdict, listed
from jigo.messages import roles as words
from jigo.syntax.tree import Declaration


@dataclass
class _Found:
    """What the earlier rules have settled."""

    graph: ModelGraph
    has_likelihood: bool
    outcomes: frozenset[Declaration]
    remaining: Sequence[Term]

    @cached_property
    def shared_data(self) -> frozenset[Declaration]:
        """The data of the only remaining formula that reads any, or the containers that all such formulas read."""
        first, *others = filter(None, map(_formula_data, self.remaining))
        return _containers(first.intersection(*others)) if others else first

    @cached_property
    def indexed_formulas(self) -> list[Term]:
        """The remaining formulas in parameters that read a container of data in any way."""
        formulas = (term for term in self.remaining if not densities(term) and term.reach.parameters)
        return [term for term in formulas if _containers(term.reach.data)]


def find_likelihood(graph: ModelGraph, terms: Sequence[Term], settled: dict[Term, Verdict]) -> None:
    """Add a verdict for each term that is, or cannot be told from, a distribution of data. Plain cases go first."""
    for rule in (_of_data, _of_mixed_variate, _censored, _of_outcome, _by_hand, _by_index, _reversed):
        likelihood = [verdict for verdict in settled.values() if verdict.role is Role.LIKELIHOOD]
        outcomes = frozenset(outcome for verdict in likelihood for outcome in verdict.outcomes)
        found = _Found(graph, bool(likelihood), outcomes, [term for term in terms if term not in settled])
        for term in found.remaining:
            if verdict := rule(term, found):
                settled[term] = verdict


def densities(term: Term) -> list[DensityUse]:
    return [use for use in term.uses if not use.is_cdf]


def variate_of(term: Term) -> Reach:
    """What reaches the variate of its one density, or else the variates of all its densities."""
    return term.variate_reach if term.density else join(*(use.variate for use in densities(term)))


def _containers(variables: frozenset[Declaration]) -> frozenset[Declaration]:
    return frozenset(variable for variable in variables if variable.type.ndim)


def _observed(variate: Reach) -> frozenset[Declaration]:
    """The data that a variate is made of, or, for counts and indicators, that it is derived from."""
    return variate.data_values or _containers(variate.data)


def _of_data(term: Term, found: _Found) -> Verdict | None:
    """Densities whose variates are free of parameters."""
    of_data = [use for use in densities(term) if not use.variate.parameters]
    if not of_data:
        return None
    of_parameters = [use for use in densities(term) if use.variate.parameters and not use.variate.data_values]
    outcomes = frozenset().union(*(_observed(use.variate) for use in of_data))
    if (of_parameters and (outcomes or not term.density)) or has_latents_formula(found.graph, term):
        return Verdict(term, Role.UNKNOWN, words.MIXED_DENSITIES)
    if term.density:
        if term.variate_reach.parameters:
            return None
        outcomes = _observed(term.variate_reach) or outcomes
    if outcomes:
        return Verdict(term, Role.LIKELIHOOD, words.OBSERVED(names=listed(outcomes)), outcomes=outcomes)
    # `0 ~ normal(sum(x), 0.01)` is a soft constraint as often as it is an observation.
    if any(found.graph.expression(use.call.arguments[0], use.calls).number == 0 and _is_real(use) for use in of_data):
        return Verdict(term, Role.UNKNOWN, words.FORMULA_NEAR_LIKELIHOOD(names=listed(term.reach.parameters)))
    return Verdict(term, Role.LIKELIHOOD, words.OBSERVED_CONSTANT)


def _is_real(use: DensityUse) -> bool:
    return bool(use.call.arguments[0].type.base != "int" and any(argument.parameters for argument in use.arguments))


def _of_mixed_variate(term: Term, found: _Found) -> Verdict | None:
    """Residuals such as `y - mu`, and arrays that join data and missing values."""
    variate = variate_of(term)
    if not (data := variate.data_values):
        return None
    if copied := _containers(frozenset(part.variable for part in variate.values - variate.computed) & data):
        missing = frozenset(part for part in variate.values - variate.computed if part.is_parameter)
        return Verdict(term, Role.LIKELIHOOD, words.PARTLY_OBSERVED(names=listed(copied)), missing, copied)
    added = frozenset(part.variable for part in variate.linear) & data
    if observed := (added & found.outcomes if found.has_likelihood else _containers(added) or added):
        return Verdict(term, Role.LIKELIHOOD, words.RESIDUAL(names=listed(observed)), outcomes=observed)
    if found.has_likelihood and not _containers(data) and not data & found.outcomes:
        return None  # a parameter, shifted or scaled by settings
    return Verdict(term, Role.UNKNOWN, words.MIXED_VARIATE(names=listed(data)))


def _censored(term: Term, found: _Found) -> Verdict | None:
    """Tail probabilities of data."""
    if densities(term) or not term.uses or is_subtracted(found.graph, term) or not term.reach.parameters:
        return None
    variate = join(*(use.variate for use in term.uses))
    if variate.parameters or not (limits := _observed(variate) or _containers(term.control.data)):
        return None
    return Verdict(term, Role.LIKELIHOOD, words.OBSERVED(names=listed(limits)), outcomes=_containers(limits))


def _of_outcome(term: Term, found: _Found) -> Verdict | None:
    """Formulas that read the outcome, or that run only for some of its values."""
    read = (term.reach.data | term.control.data) & found.outcomes
    if densities(term) or not read:
        return None
    if term.reach.parameters and not term.loops and read <= term.reach.data_values - term.control.data:
        # Beside a density of y, a formula in mean(y) is as likely to be a prior that is set from the data.
        return Verdict(term, Role.UNKNOWN, words.FORMULA_WITH_DATA(names=listed(read)))
    return Verdict(term, Role.LIKELIHOOD, words.READS_OUTCOME(names=listed(read)), outcomes=read)


def _formula_data(term: Term) -> frozenset[Declaration]:
    """The data that a formula in parameters reads, apart from sizes and indices."""
    if densities(term) or not term.reach.parameters:
        return frozenset()
    return term.reach.data_values | _containers(term.control.data_values)


def _is_sized_field(term: Term, data: frozenset[Declaration], graph: ModelGraph) -> bool:
    """Whether it is a Gaussian formula for a vector of parameters, whose only data count that vector's elements."""
    for field in filter(is_free_container, term.reach.parameters):
        sizes = graph.variables(*graph.algebra.shape(graph.algebra.variable(field)))
        if data <= sizes and is_gaussian(graph, term, field):
            return True
    return False


def _by_hand(term: Term, found: _Found) -> Verdict | None:
    """Formulas in data and parameters. They are the likelihood if nothing else can be."""
    if not (data := _formula_data(term)) or (found.has_likelihood and _is_sized_field(term, data, found.graph)):
        return None
    if found.has_likelihood or not (shared := found.shared_data):
        return Verdict(term, Role.UNKNOWN, words.FORMULA_WITH_DATA(names=listed(data)))
    # A formula does not say which of its data are outcomes, so none are recorded.
    return Verdict(term, Role.LIKELIHOOD, words.ONLY_DATA_TERM(names=listed(_containers(shared) or shared)))


def _by_index(term: Term, found: _Found) -> Verdict | None:
    """`log(p[w[n]])` is a categorical likelihood, if it is the only formula that reads data and nothing else can be."""
    if found.has_likelihood:
        return None
    if found.indexed_formulas != [term] or is_quadratic(found.graph, term):
        return None
    return Verdict(term, Role.LIKELIHOOD, words.ONLY_DATA_TERM(names=listed(_containers(term.reach.data))))


def _reversed(term: Term, found: _Found) -> Verdict | None:
    """`mu ~ normal(y, sigma)`, which repeats one parameter for each element of the data."""
    if not (data := _containers(join(*(reach for use in densities(term) for reach in use.arguments)).data_values)):
        return None
    is_suspect = term.density is not None and term.family is None and not found.has_likelihood
    for factor in found.graph.factors_of(term):
        if factor.family and factor.variate and factor.variate.type.is_scalar:
            is_suspect |= not factor.value.counters <= factor.variate.counters
    return Verdict(term, Role.UNKNOWN, words.REVERSED(names=listed(data))) if is_suspect else None
