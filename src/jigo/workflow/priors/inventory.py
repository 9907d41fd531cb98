"""A model's top-level priors, stated and implied, with the numbers that each is given."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from jigo.graph import Role, Roles, Term, Verdict
from jigo.graph.verdicts import listed
from jigo.library.distributions.table import FAMILIES
from jigo.messages.errors import JigoError
from jigo.model.density import Density
from jigo.model.given import evaluate
from jigo.model.outputs import Output
from jigo.model.swap import Place, find_place, place_of
from jigo.posterior import Posterior
from jigo.syntax import tree
from jigo.syntax.tree import Declaration
from jigo.syntax.unparse import unparse
from jigo.workflow.priors.distributions import Distribution
from jigo.workflow.priors.recording import Record, record

_LONGEST_STATEMENT = 90


@dataclass(eq=False)
class Prior:
    """One statement, or with no `term` the flat prior of a parameter that has none.

    `values` are the variate's draws, a column for each element, and `distribution` is that of one element. For a
    Dirichlet, an LKJ or a multivariate normal it is the marginal one.
    """

    name: str
    statement: str
    line: int
    parameters: tuple[Declaration, ...]
    log_density: np.ndarray  # in each draw
    term: Term | None = None
    place: Place | None = None  # None where no other prior can be put in its place
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    distribution: Distribution | None = None
    bounds: tuple[float, float] = (-math.inf, math.inf)  # declared, of the variate
    is_partial: bool = False  # flat on only some of the parameter's elements

    @property
    def family(self) -> str | None:
        return self.term.family if self.term else None

    @property
    def is_elementwise(self) -> bool:
        """Whether it is a univariate family, whose numbers are known."""
        return self.family in FAMILIES and self.distribution is not None

    @property
    def is_integer(self) -> bool:
        """Whether it is on an integer parameter, whose few values have no tails, spread or edges to measure."""
        return any(parameter.type.base == "int" for parameter in self.parameters)

    @property
    def is_conditional(self) -> bool:
        return bool(self.term and self.term.density and self.term.argument_reach.parameters)

    @property
    def support(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.distribution.support if self.distribution and self.is_elementwise else self.bounds
        return np.asarray(low), np.asarray(high)

    @property
    def typical(self) -> Distribution | None:
        """`distribution`, with any parameter among its arguments at its posterior median."""
        if self.distribution is None:
            return None
        medians = (np.median(np.atleast_2d(value), axis=0) for value in self.distribution.arguments)
        return self.distribution._replace(arguments=tuple(medians))


def find_priors(density: Density, posterior: Posterior, roles: Roles, totals: np.ndarray) -> list[Prior]:
    """`totals` has each term's sum in each draw. A statement that never runs with this data is left out."""
    own = [
        verdict for verdict in roles.verdicts if verdict.role is Role.PRIOR and verdict.subjects and not verdict.partner
    ]
    records = record(density, posterior, [verdict.term for verdict in own if _is_recorded(verdict.term)])
    outputs = {output.name: output for output in density.outputs}
    found = []
    for verdict in own:
        term, numbers = verdict.term, records.get(verdict.term)
        is_idle = not numbers.values.size if numbers else not totals[:, term.index].any()
        is_empty = all(
            outputs[part.variable.name].size == 0 for part in verdict.subjects if part.variable.name in outputs
        )
        is_switched = bool(term.control.values or term.loops)
        if not (is_idle and (numbers or is_empty or is_switched)):
            found.append(_stated(verdict, numbers, density, posterior, roles, totals))
    found += _implied(found, density, posterior, roles, len(totals))
    order = {parameter: position for position, parameter in enumerate(density.model.program.parameters)}
    return sorted(found, key=lambda prior: min(map(order.__getitem__, prior.parameters)))


def _is_recorded(term: Term) -> bool:
    if term.family == "dirichlet" and term.density:
        return all(argument.type.ndim == 1 for argument in term.density.arguments)
    return term.family in FAMILIES


def _stated(
    verdict: Verdict, numbers: Record | None, density: Density, posterior: Posterior, roles: Roles, totals: np.ndarray
) -> Prior:
    term = verdict.term
    parameters = tuple(sorted({part.variable for part in verdict.subjects}, key=lambda variable: variable.span.start))
    place = place_of(term, roles) if term.density else None
    indices = [added.index for added in (term, *(place.removed if place else ()))]
    name = place.name if place and not term.calls else listed(parameters)
    prior = Prior(name, _statement(term), term.span.line, parameters, totals[:, indices].sum(axis=1), term, place)
    variable = tree.root_variable(term.variate) if term.variate else None
    outputs = {output.name: output for output in density.outputs}
    is_global = variable and variable.declaration.origin in tree.BLOCKS
    output = outputs.get(_without_indices(name)) if is_global else None
    if output is None and len(parameters) == 1 and not term.variate_reach.computed:
        output = outputs.get(parameters[0].name)
    if output:
        prior.bounds = _bounds(output)
    if numbers and term.family == "dirichlet":
        size = (
            output.shape[-1] if output and not numbers.values.shape[1] % output.shape[-1] else numbers.values.shape[1]
        )
        prior.values, prior.distribution = numbers.values, _dirichlet_marginal(numbers.arguments[0], size)
    elif numbers:
        ends = (term.truncation.lower, term.truncation.upper) if term.truncation else (None, None)
        low, high = (_fixed(end, density) for end in ends)
        low, high = (
            max(prior.bounds[0], -math.inf if low is None else low),
            min(prior.bounds[1], math.inf if high is None else high),
        )
        prior.values, prior.distribution = numbers.values, Distribution(term.family or "", numbers.arguments, low, high)
    elif output and term.family:
        prior.values, prior.distribution = _marginal(term, output, density, posterior)
    elif output:
        prior.values = _columns(posterior, output)
    return prior


def _without_indices(name: str) -> str:
    """An output's name, which for a tuple includes the member."""
    return re.sub(r"\[[^.]*\]", "", name)


def _statement(term: Term) -> str:
    """As a `~` statement, however it was written."""
    text = unparse(term.statement).removesuffix(";")
    if term.density and not isinstance(term.statement, tree.Tilde):
        variate, *arguments = map(unparse, term.density.arguments)
        text = f"{variate} ~ {term.uses[0].family}({', '.join(arguments)})"
    text += f" in {unparse(term.calls[0])}" if term.calls else ""
    return text if len(text) <= _LONGEST_STATEMENT else text[: _LONGEST_STATEMENT - 3] + "..."


def _fixed(node: tree.Expression | None, density: Density) -> float | None:
    array = _evaluated(node, density) if node else None
    return None if array is None else float(array)


def _evaluated(node: tree.Expression, density: Density) -> np.ndarray | None:
    """An expression in data alone."""
    origins = {part.declaration.origin for part in tree.walk(node) if isinstance(part, tree.Variable)}
    if not origins <= {"data", "transformed data"}:
        return None
    if isinstance(node, tree.Variable):
        return np.asarray(density.values[node.name], float)
    if (value := tree.written_number(node)) is not None:
        return np.array(value)
    return evaluate(density, unparse(node), lambda _: np.empty(0))[0]


def _bounds(output: Output) -> tuple[float, float]:
    return float(np.min(output.lower, initial=math.inf)), float(np.max(output.upper, initial=-math.inf))


def _columns(posterior: Posterior, output: Output) -> np.ndarray:
    return posterior.draws(output.name).reshape(math.prod(posterior.shape), output.size)


def _dirichlet_marginal(shapes: np.ndarray, size: int) -> Distribution | None:
    """Each row of `shapes` holds those of several simplexes of this size."""
    totals = shapes.reshape(len(shapes), -1, size).sum(axis=2).repeat(size, axis=1)
    return Distribution("beta", (shapes, totals - shapes)) if size > 1 else None


def _marginal(
    term: Term, output: Output, density: Density, posterior: Posterior
) -> tuple[np.ndarray, Distribution | None]:
    """The elements of a multivariate prior, and the distribution of each."""
    assert term.density is not None
    values, family = _columns(posterior, output), term.family or ""
    given = [_evaluated(argument, density) for argument in term.density.arguments[1:]]
    arguments = [value for value in given if value is not None]
    if (
        (not isinstance(term.variate, tree.Variable) and not term.loops)
        or len(arguments) < len(given)
        or not output.size
    ):
        return values, None
    size = output.shape[-1] if output.shape else 1

    def spread(argument: np.ndarray) -> np.ndarray:
        return np.broadcast_to(argument, output.shape).reshape(1, -1)

    if family == "dirichlet" and size > 1:
        return values, _dirichlet_marginal(spread(arguments[0]), size)
    if family.startswith("lkj_corr") and size > 1:
        # Each correlation r has (r + 1) / 2 ~ beta(a, a), with a = eta - 1 + K / 2.
        matrices = values.reshape(len(values), -1, size, size)
        matrices = matrices @ matrices.swapaxes(-1, -2) if family.endswith("cholesky") else matrices
        halves = (matrices[..., *np.tril_indices(size, -1)].reshape(len(values), -1) + 1) / 2
        return halves, Distribution("beta", (np.full((1, halves.shape[1]), arguments[0] - 1 + size / 2),) * 2)
    if family in ("multi_normal", "multi_normal_cholesky", "multi_normal_prec") and arguments[0].ndim == 1:
        mean, matrix = arguments
        matrix = (
            matrix @ matrix.T
            if family.endswith("cholesky")
            else np.linalg.inv(matrix)
            if family.endswith("prec")
            else matrix
        )
        return values, Distribution("normal", (spread(mean), spread(np.sqrt(np.diag(matrix)))), *_bounds(output))
    return values, None


def _implied(stated: list[Prior], density: Density, posterior: Posterior, roles: Roles, count: int) -> Iterator[Prior]:
    for output in density.parameters:
        parameter = output.declaration
        own = [prior for prior in stated if parameter in prior.parameters]
        if output.name != parameter.name:  # a member of a tuple
            own = [
                prior for prior in own if parameter.name == prior.name or output.name in _without_indices(prior.name)
            ]
        is_plain = all(prior.is_elementwise and prior.term and not prior.term.variate_reach.computed for prior in own)
        counted = sum(prior.values.shape[1] for prior in own) if is_plain else None
        is_short = parameter in roles.partly_flat if counted is None else counted < output.size
        if parameter in roles.latents or not output.free_size or (own and not is_short):
            continue
        try:
            place = None if own else find_place(density.model.program, roles, output.name)
        except JigoError:
            place = None
        values, zeros = _columns(posterior, output), np.zeros(count)
        statement, line = f"{output.name} ~ flat", parameter.span.line
        yield Prior(
            output.name, statement, line, (parameter,), zeros, None, place, values, None, _bounds(output), bool(own)
        )
