"""What the normal form says of a term: its sign, the distributions in it, and whether it is a Gaussian's formula."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from jigo.graph.dependence import Dependence
from jigo.graph.expression import Expr, walk
from jigo.graph.factors import distribution_of
from jigo.graph.model_graph import ModelGraph
from jigo.graph.term import Term
from jigo.library.types import INT
from jigo.syntax.tree import Declaration, is_user_call

_LOCATION_SCALE = ("normal", "cauchy", "logistic", "double_exponential", "student_t")  # which are their last arguments
_LOGARITHMS = ("log", "log1m", "log_determinant", "log_determinant_spd")


def _summands(graph: ModelGraph, term: Term) -> list[Expr]:
    return [graph.algebra.multiply(factor.weight, factor.value) for factor in graph.factors_of(term)]


def is_subtracted(graph: ModelGraph, term: Term) -> bool:
    """Whether all that varies in it is taken from the target, as a normalising constant is."""

    def is_negative(node: Expr) -> bool:
        if node.op == "sum":  # as 1 - K is
            return all(is_negative(part) for part in node.args if part.number is None)
        if node.op == "product":
            return sum(map(is_negative, node.args)) % 2 == 1
        return (node.number or 0) < 0

    varying = [
        summand
        for summand in _summands(graph, term)
        if not term.uses or any(part.op in ("call", "user", "stored") for part in walk(summand))
    ]
    return bool(varying) and all(map(is_negative, varying))


def _distributions(graph: ModelGraph, term: Term) -> set[Hashable]:
    """The family and the parameters of each density and tail in the term."""
    if any(is_user_call(use.call) for use in term.uses[:1]):
        return {
            (use.family, *(graph.expression(argument, use.calls) for argument in use.call.arguments[1:]))
            for use in term.uses
            if is_user_call(use.call)
        }
    calls = (node for node in walk(*_summands(graph, term)) if distribution_of(node)[0] or node.name in _cdfs(term))
    return {((call.name or "").rpartition("_")[0], *call.args[1:]) for call in calls}


def _cdfs(term: Term) -> set[str]:
    return {use.call.name for use in term.uses if use.is_cdf}


def normalised_terms(graph: ModelGraph) -> dict[Term, Term]:
    """For each term such as `target += -normal_lccdf(0 | mu, tau)`, the density to which it belongs."""
    tails = {term: None for term in graph.terms if term.uses and all(use.is_cdf for use in term.uses)}
    densities: dict[frozenset[Hashable], list[Term]] = {}
    for term in graph.terms if tails else ():
        if term.uses and term not in tails:
            densities.setdefault(frozenset(_distributions(graph, term)), []).append(term)
    found = {}
    for term in tails:
        wanted = frozenset(_distributions(graph, term))
        if len(wanted) == 1 and wanted in densities and is_subtracted(graph, term):
            found[term] = min(
                densities[wanted], key=lambda other: (other.index > term.index, abs(other.index - term.index))
            )
    return found


def is_standard(graph: ModelGraph, term: Term) -> bool:
    """Whether its densities are centred on zero with unit scale."""
    densities = [factor for factor in graph.factors_of(term) if factor.family]
    standard = (graph.algebra.zero, graph.algebra.one)
    return bool(densities) and all(
        factor.family in _LOCATION_SCALE and tuple(map(graph.expanded, factor.arguments[-2:])) == standard
        for factor in densities
    )


def elementwise_reads(graph: ModelGraph, nodes: Sequence[Expr]) -> dict[Declaration, set[tuple[Expr, ...]]]:
    """The parameters that are read at an index which changes from one element to the next, with those indices."""
    found: dict[Declaration, set[tuple[Expr, ...]]] = {}
    for read in graph.reads(*nodes):
        if read.variable.origin == "parameters" and not read.counters and any(index.counters for index in read.indices):
            found.setdefault(read.variable, set()).add(read.indices)
    return found


def read_throughout(graph: ModelGraph) -> frozenset[Declaration]:
    """The variables that are used whole or at a changing index, and not only as a list of numbers picked one by one."""
    uses: list[Expr] = []
    for factor in graph.factors:  # a variable's own distribution is no use of it
        uses += factor.arguments if factor.variate and factor.variate.variable else (factor.value,)
    return frozenset(
        read.variable
        for read in graph.reads(*uses)
        if len(read.indices) < read.variable.type.ndim or any(index.op != "number" for index in read.indices)
    )


def is_quadratic(graph: ModelGraph, term: Term) -> bool:
    """Whether it has a penalty such as `-0.5 * dot_self(a - b)`, unlike any log Jacobian or log probability."""
    return any(
        graph.dependence(summand, [variable]) is Dependence.QUADRATIC
        for summand in _summands(graph, term)
        for variable in graph.variables(summand)
        if variable.origin == "parameters"
    )


def has_latents_formula(graph: ModelGraph, term: Term) -> bool:
    """Whether a summand is a square of a vector's elements with no data in it, as a latent's normal density is."""
    for factor in graph.factors_of(term):
        data = [read.variable for read in graph.reads(factor.value) if read.variable.origin != "parameters"]
        if not (factor.family or factor.tail) and all(variable.type == INT for variable in data):  # which are sizes
            vectors = elementwise_reads(graph, [factor.value])
            if any(graph.dependence(factor.value, [vector]) is Dependence.QUADRATIC for vector in vectors):
                return True
    return False


def is_gaussian(graph: ModelGraph, term: Term, field: Declaration) -> bool:
    """Whether it is quadratic in the field, and has no summand that could be a hyperparameter's prior."""
    degrees = {summand: graph.dependence(summand, [field]) for summand in _summands(graph, term)}
    others = (summand for summand, degree in degrees.items() if degree is Dependence.NONE)
    return max(degrees.values(), default=None) is Dependence.QUADRATIC and all(
        _is_normaliser(graph, summand) for summand in others
    )


def _is_normaliser(graph: ModelGraph, summand: Expr) -> bool:
    """A constant, or a multiple of a logarithm."""
    parts = summand.args if summand.op == "product" else (summand,)
    varying = [part for part in parts if any(name.origin == "parameters" for name in graph.variables(part))]
    return len(varying) < 2 and all(part.name in _LOGARITHMS for part in varying)
