"""The posterior of a program whose parameters are all integers, which is a finite sum."""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from jigo.graph import find_terms
from jigo.graph.usage import usage
from jigo.inference import integer_probabilities
from jigo.inference.chains import stream
from jigo.inference.integer_starts import bounds_of
from jigo.inference.joint import joint_density
from jigo.inference.outputs import independent_posterior
from jigo.integers import algebra
from jigo.integers.rewriting import sum_out
from jigo.marginals.tabulated import Tabulated
from jigo.messages import integers as say
from jigo.messages.errors import DataError, NoAnswerError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.given import evaluate
from jigo.model.impossible import explain
from jigo.posterior import GENERATED, Posterior
from jigo.syntax import tree
from jigo.typecheck import check_expression

Array = NDArray[np.float64]
# Combinations of values that may be listed, and the arithmetic that this may take: a few seconds' worth.
MOST_COMBINATIONS, _MOST_OPERATIONS = 2**20, 1e10
_MOST_VALUES = 2**25


class Enumeration:
    """Every possible point of a density whose coordinates are all integers, with its probability."""

    def __init__(self, density: Density) -> None:
        if not can_list(density):
            raise NoAnswerError(say.TOO_MANY_COMBINATIONS(limit=MOST_COMBINATIONS))
        lower, counts = _ranges(density)
        strides = np.cumprod(np.r_[1, counts])[:-1]
        points = lower + np.arange(counts.prod())[:, None] // strides % counts
        logs = density.log_densities(points)
        if not (is_possible := logs > -np.inf).any():
            raise DataError(say.ALL_IMPOSSIBLE(cause=explain(density, points[0])))
        self.points, logs = points[is_possible], logs[is_possible]
        self.log_normaliser = float(np.logaddexp.reduce(logs))
        self.weights = np.exp(logs - self.log_normaliser)

    def draw(self, generator: np.random.Generator, count: int) -> Array:
        return self.points[generator.choice(len(self.points), count, p=self.weights / self.weights.sum())]

    def marginals(self, density: Density) -> dict[str, Tabulated]:
        found = {}
        for output in density.parameters:
            lowest = np.min(output.lower) if output.size else 0
            count = int(np.max(output.upper) - lowest + 1) if output.size else 1
            rows = [
                np.bincount((column - lowest).astype(int), self.weights, count) for column in self.points.T[output.free]
            ]
            found[output.name] = Tabulated(np.reshape(rows, (*output.shape, count)), lowest)
        return found


def _ranges(density: Density) -> tuple[Array, NDArray[np.int64]]:
    """Each coordinate's lowest value, and how many values it has."""
    lower, upper = bounds_of([output for output in density.parameters if output.integer])
    return lower, (upper - lower + 1).astype(np.int64)


def can_list(density: Density) -> bool:
    if not density.dim:
        return True
    cost = max(density.model.graph.cost(density.values), 1)
    most = min(MOST_COMBINATIONS, _MOST_OPERATIONS / cost, _MOST_VALUES / density.dim)
    return bool(np.log2(_ranges(density)[1]).sum() <= math.log2(most) + 1e-9)


def has_only_integers(density: Density) -> bool:
    return density.model.integers is not None and all(p.integer or not p.free_size for p in density.parameters)


def fit(density: Density, *, chains: int = 4, draws: int = 1000, seed: int) -> Posterior:
    """Exact marginals for the integers, and independent draws for all else."""
    listed = Enumeration(density)
    exact = listed.marginals(density)
    for name in density.model.summed:
        exact[name] = integer_probabilities.marginal(density, name, listed.points, listed.weights)
    details = {"log_normaliser": listed.log_normaliser, "blocks": []}
    return independent_posterior(
        density, "exact", listed.draw, (chains, draws), seed=seed, exact=exact, details=details
    )


def probability(density: Density, condition: str) -> float | None:
    """That of a Stan condition, without Monte Carlo error; None if that is out of reach."""
    if not has_only_integers(density):
        return None
    joint = joint_density(density)
    program = joint.model.program
    expression = check_expression(condition, program.declarations(*tree.BLOCKS[1:5], GENERATED), program.functions)
    is_generated = any(variable.origin == GENERATED for variable in usage(expression).reads)
    if tree.calls_suffix("_rng", expression, *(program.generated_quantities if is_generated else ())):
        return None
    is_test = isinstance(expression, tree.Logical) or getattr(expression, "name", "").startswith("logical_")
    if is_test and not is_generated and not density.dim and (found := _by_summing(density, expression)) is not None:
        return found
    try:
        listed = Enumeration(joint)
    except NoAnswerError:
        return None
    if len(listed.points) * sum(output.size for output in joint.outputs) > 4 * _MOST_VALUES:
        return None
    values = joint.generate(listed.points, stream(0)).values if is_generated else joint.constrain(listed.points)
    truth = evaluate(joint, condition, values.__getitem__, len(listed.points))
    return min(float(truth @ listed.weights), 1.0) if np.isin(truth, (0, 1)).all() else None


def _by_summing(density: Density, condition: tree.Expression) -> float | None:
    """The sum over the states that meet the condition, as a share of the whole, if it still factorises."""
    program, span = density.model.joint.program, condition.span
    ruled_out = tree.If(span, algebra.negation(condition), tree.Message(span, "reject", []))
    restricted = dataclasses.replace(program, model=[*program.model, ruled_out], generated_quantities=[])
    summation, sampled = sum_out(restricted, find_terms(program))
    # A condition on many integers joins them all in one table.
    if summation is None or sampled or max(len(step.parents) for step in summation.steps) > 2:
        return None
    part = Density.of(CompiledModel(summation.plain), density.data, density.seed)
    empty = np.empty(0)
    return min(math.exp(part.log_density(empty) - density.log_density(empty)), 1.0)
