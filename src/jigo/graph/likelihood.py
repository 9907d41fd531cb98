"""Which terms are the likelihood, and which may be."""

from __future__ import annotations

from collections.abc import Sequence

from jigo.graph.reach import Reach, join
from jigo.graph.sums import is_fixed, summands
from jigo.graph.term import DensityUse, Term
from jigo.graph.verdicts import Role, Verdict, listed
from jigo.messages import roles as words
from jigo.syntax.tree import Call, Declaration, Expression, Increment, Variable, literal_value, walk

_QUADRATIC = ("dot_self", "quad_form", "squared_distance")


def find_likelihood(terms: Sequence[Term], settled: dict[Term, Verdict]) -> None:
    """Add a verdict for each term that is, or cannot be told from, a distribution of data. Plain cases go first."""
    for rule in (_of_data, _of_mixed_variate, _censored, _of_outcome, _by_hand, _by_index, _reversed):
        likelihood = [verdict for verdict in settled.values() if verdict.role is Role.LIKELIHOOD]
        remaining = [term for term in terms if term not in settled]
        outcomes = frozenset(outcome for verdict in likelihood for outcome in verdict.outcomes)
        for term in remaining:
            if verdict := rule(term, outcomes, bool(likelihood), remaining):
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


def _of_data(term: Term, *_: object) -> Verdict | None:
    """Densities whose variates are free of parameters."""
    of_data = [use for use in densities(term) if not use.variate.parameters]
    if not of_data:
        return None
    of_parameters = [use for use in densities(term) if use.variate.parameters and not use.variate.data_values]
    outcomes = frozenset().union(*(_observed(use.variate) for use in of_data))
    if of_parameters and (outcomes or not term.density):
        return Verdict(term, Role.UNKNOWN, words.MIXED_DENSITIES)
    if term.density:
        if term.variate_reach.parameters:
            return None
        outcomes = _observed(term.variate_reach) or outcomes
    if outcomes:
        return Verdict(term, Role.LIKELIHOOD, words.OBSERVED(names=listed(outcomes)), outcomes=outcomes)
    # `0 ~ normal(sum(x), 0.01)` is a soft constraint as often as it is an observation.
    if any(literal_value(use.call.arguments[0]) == 0 and _is_real(use) for use in of_data):
        return Verdict(term, Role.UNKNOWN, words.FORMULA_NEAR_LIKELIHOOD(names=listed(term.reach.parameters)))
    return Verdict(term, Role.LIKELIHOOD, words.OBSERVED_CONSTANT)


def _is_real(use: DensityUse) -> bool:
    return bool(use.call.arguments[0].type.base != "int" and any(one.parameters for one in use.arguments))


def _of_mixed_variate(term: Term, outcomes: frozenset[Declaration], is_found: bool, _: object) -> Verdict | None:
    """Residuals such as `y - mu`, and arrays that join data and missing values."""
    variate = variate_of(term)
    if not (data := variate.data_values):
        return None
    if copied := _containers(frozenset(part.variable for part in variate.values - variate.computed) & data):
        missing = frozenset(part for part in variate.values - variate.computed if part.is_parameter)
        return Verdict(term, Role.LIKELIHOOD, words.PARTLY_OBSERVED(names=listed(copied)), missing, copied)
    added = frozenset(part.variable for part in variate.linear) & data
    if observed := (added & outcomes if is_found else _containers(added) or added):
        return Verdict(term, Role.LIKELIHOOD, words.RESIDUAL(names=listed(observed)), outcomes=observed)
    if is_found and not _containers(data) and not data & outcomes:
        return None  # a parameter, shifted or scaled by settings
    return Verdict(term, Role.UNKNOWN, words.MIXED_VARIATE(names=listed(data)))


def normalised_term(term: Term, terms: Sequence[Term]) -> Term | None:
    """The density to which a term such as `target += -normal_lccdf(0 | mu, tau)` belongs."""
    if densities(term) or not term.uses or not term.is_subtracted:
        return None
    wanted = {(use.family, *(one.span.text for one in use.call.arguments[1:])) for use in term.uses}
    found = [
        other
        for other in terms
        if other.density and wanted == {(other.uses[0].family, *(one.span.text for one in other.density.arguments[1:]))}
    ]
    return min(found, key=lambda other: (other.index > term.index, abs(other.index - term.index)), default=None)


def _censored(term: Term, outcomes: frozenset[Declaration], is_found: bool, _: object) -> Verdict | None:
    """Tail probabilities of data."""
    if densities(term) or not term.uses or term.is_subtracted or not term.reach.parameters:
        return None
    variate = join(*(use.variate for use in term.uses))
    if variate.parameters or not (limits := _observed(variate) or _containers(term.control.data)):
        return None
    return Verdict(term, Role.LIKELIHOOD, words.OBSERVED(names=listed(limits)), outcomes=_containers(limits))


def _of_outcome(term: Term, outcomes: frozenset[Declaration], *_: object) -> Verdict | None:
    """Formulas that read the outcome, or that run only for some of its values."""
    read = (term.reach.data | term.control.data) & outcomes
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


def _by_hand(term: Term, _: object, is_found: bool, remaining: Sequence[Term]) -> Verdict | None:
    """Formulas in data and parameters. They are the likelihood if nothing else can be."""
    if not (data := _formula_data(term)):
        return None
    rivals = [found for other in remaining if (found := _formula_data(other))]
    shared = data if len(rivals) == 1 else _containers(data.intersection(*rivals))
    if is_found or not shared:
        return Verdict(term, Role.UNKNOWN, words.FORMULA_WITH_DATA(names=listed(data)))
    # A formula does not say which of its data are outcomes, so none are recorded.
    return Verdict(term, Role.LIKELIHOOD, words.ONLY_DATA_TERM(names=listed(_containers(shared) or shared)))


def _by_index(term: Term, _: object, is_found: bool, remaining: Sequence[Term]) -> Verdict | None:
    """`log(p[w[n]])` is a categorical likelihood, if it is the only formula that reads data and nothing else can be."""
    if is_found:
        return None
    formulas = [one for one in remaining if not densities(one) and one.reach.parameters and _containers(one.reach.data)]
    if formulas != [term] or is_quadratic(term):
        return None
    return Verdict(term, Role.LIKELIHOOD, words.ONLY_DATA_TERM(names=listed(_containers(term.reach.data))))


def is_quadratic(term: Term) -> bool:
    """Whether it is a penalty such as `-0.5 * dot_self(a - b)`, which no log Jacobian or log probability looks like."""
    return any(isinstance(node, Call) and node.name in _QUADRATIC for node in walk(term.statement))


def is_gaussian(term: Term) -> bool:
    """Whether it is such a penalty and its normaliser, with no other summand that could be a hyperparameter's prior."""
    parts = summands(term.statement.value) if isinstance(term.statement, Increment) else []
    others = (
        one.value for one in parts if not any(getattr(node, "name", "") in _QUADRATIC for node in walk(one.value))
    )
    return is_quadratic(term) and all(map(_is_normaliser, others))


def _is_normaliser(node: Expression) -> bool:
    """A constant, or a multiple of a logarithm."""
    match node:
        case Call(operator="*" | "/", arguments=[left, right]) if is_fixed(right):
            return _is_normaliser(left)
        case Call(operator="*", arguments=[left, right]) if is_fixed(left):
            return _is_normaliser(right)
        case Call(name="minus" | "sum", arguments=[inner]):
            return _is_normaliser(inner)
    return is_fixed(node) or (isinstance(node, Call) and node.name in ("log", "log1m", "log_determinant"))


def _reversed(term: Term, _: object, is_found: bool, __: object) -> Verdict | None:
    """`mu ~ normal(y, sigma)`, which repeats one parameter for each element of the data."""
    if term.density is None or term.variate is None:
        return None
    data = _containers(term.argument_reach.data_values)
    if term.family is None:
        is_suspect = not is_found
    else:
        first = term.density.arguments[1:2]
        counters = (node for node in walk(term.variate) if isinstance(node, Variable))
        moves = term.variate_reach.selectors or any(one.declaration.origin == "loop" for one in counters)
        is_repeated = any(one.type.ndim for one in first) or (term.loops and not moves)
        is_suspect = term.variate.type.is_scalar and bool(is_repeated)
    return Verdict(term, Role.UNKNOWN, words.REVERSED(names=listed(data))) if data and is_suspect else None
