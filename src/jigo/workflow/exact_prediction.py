"""The predictive distribution in closed form, where a conjugate fit's parameters enter it in the conjugate way.

Which parameter an outcome's argument is, or is a multiple of, is read off the arguments at random points.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jigo import marginals
from jigo.inference import exact
from jigo.inference.conjugacy.blocks import Proportions, Scales
from jigo.inference.conjugacy.solution import Solution
from jigo.lowering.simulation.cells import selected_variable
from jigo.lowering.simulation.descriptions import Arguments
from jigo.lowering.simulation.elements import base_family
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.marginals import Marginal
from jigo.model.density import Density
from jigo.syntax.tree import Declaration

_MOST_VALUES = 30_000_000
_FAMILIES = ("bernoulli", "binomial", "poisson", "exponential", "gamma", "normal")


def closed_forms(fitted: Density, density: Density, outcomes: Outcomes) -> dict[str, Marginal]:
    """For those outcomes that have one. `density` has the data to predict for, and `fitted` that of the fit."""
    families: dict[Declaration, set[str]] = {}
    for term in outcomes.likelihood:
        if (
            not term.is_plain
            or (term.argument_reach.data | term.control.data) & outcomes.data
            or term.control.parameters
        ):
            return {}
        if term.variate is None or selected_variable(term.variate) is None:
            return {}
        for source in outcomes.simulated:
            if outcomes.origins[source] & outcomes.roles[term].outcomes:
                families.setdefault(source, set()).add(base_family(term.density))  # type: ignore[arg-type]
    sizes = [density.values[source.name].size for source in outcomes.simulated]
    if not all(len(own) == 1 and own <= set(_FAMILIES) for own in families.values()):
        return {}
    if 2 * sum(sizes) * (fitted.dim + 4) > _MOST_VALUES:
        return {}
    solution, found, ends = exact.solve(fitted), {}, np.cumsum([0, *sizes])
    # Near the centre the values are of ordinary size, even where the posterior is very wide.
    points = solution.centre + np.random.default_rng(0).uniform(-0.5, 0.5, (4, fitted.dim)) * [[0], [1], [1], [1]]
    for source, start, end in zip(outcomes.simulated, ends, ends[1:], strict=False):
        shape = density.values[source.name].shape

        def arguments(at: np.ndarray, part: slice = slice(start, end)) -> np.ndarray:
            runs = [
                density.run(density.prepare(Arguments, outcomes, k), at, ends[-1], np.zeros(ends[-1])).out[:, part]
                for k in (0, -1)
            ]
            return np.array(runs)

        if end > start and np.isfinite(values := arguments(points)).all():
            (family,) = families[source]
            with np.errstate(all="ignore"):
                parts = (
                    _normal(solution, fitted, points, arguments)
                    if family == "normal"
                    else _other(family, solution, points, *values)
                )
            if parts:
                found[source.name] = parts[0](
                    *(np.broadcast_to(argument, end - start).reshape(shape) for argument in parts[1:])
                )
    return found


def _multiples(values: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """For each column of values, the column of candidates of which it is a multiple, and the factor."""
    if not candidates.size:
        return None
    own, theirs = values[1] / values[0], candidates[1] / candidates[0]
    order = np.argsort(theirs)
    chosen = order[np.searchsorted(theirs[order], own * (1 - 1e-11)).clip(max=len(order) - 1)]
    factors = values[0] / candidates[0, chosen]
    return (chosen, factors) if np.allclose(values, factors * candidates[:, chosen], rtol=1e-9, atol=0) else None


def _members(solution: Solution, kind: type, points: np.ndarray) -> tuple[np.ndarray, ...]:
    """The values at the points of all beta, or all gamma, quantities of the posterior, and their two parameters."""
    parts: list[tuple[np.ndarray, ...]] = [(np.empty((len(points), 0)), np.empty(0), np.empty(0))]
    for block, law, _ in solution.factors:
        block, law = getattr(block, "spread", block), law.spread if hasattr(block, "spread") else law
        if isinstance(block, kind):
            free = points[:, block.places].reshape(len(points), -1)  # type: ignore[attr-defined]
            values = np.exp(block.exponent * free) if isinstance(block, Scales) else 1 / (1 + np.exp(-free))
            parts.append(
                (values, *(np.broadcast_to(argument, block.places.shape).ravel() for argument in (law.alpha, law.beta)))
            )  # type: ignore[attr-defined, arg-type]
    return tuple(np.hstack(column) for column in zip(*parts, strict=True))


def _other(family: str, solution: Solution, points: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple | None:
    """The class and its arguments, for a family whose last argument is a probability or a rate."""
    is_chance = family in ("bernoulli", "binomial")
    values, alpha, beta = _members(solution, Proportions if is_chance else Scales, points)
    has_setting = family in ("binomial", "gamma")
    if (match := _multiples(last, values)) is None or (has_setting and np.ptp(first, axis=0).any()):
        return None
    (chosen, factors), setting = match, first[0] if has_setting else 1
    if is_chance:
        return (
            (marginals.BetaBinomial, setting, alpha[chosen], beta[chosen])
            if np.allclose(factors, 1, rtol=1e-9)
            else None
        )
    if family == "poisson":
        return marginals.NegBinomial, alpha[chosen], beta[chosen] / factors
    return marginals.BetaPrime, setting, alpha[chosen], beta[chosen] / factors


def _normal(
    solution: Solution, fitted: Density, points: np.ndarray, arguments: Callable[[np.ndarray], np.ndarray]
) -> tuple | None:
    """Given the scales, the locations are normal, and so is the outcome. Mixing over its scale gives Student's t."""
    free = [
        np.arange(fitted.dim)[output.free]
        for output in fitted.parameters
        if np.all(np.isinf(output.lower)) and output.constraint != "cov_matrix"
    ]
    places = np.concatenate([np.empty(0, int), *free])
    steps = np.eye(fitted.dim)[places] * np.maximum(abs(solution.centre), 1)
    (means, sds), lengths = arguments(points), steps.sum(axis=1, keepdims=True)
    slopes = (arguments(points[0] + steps)[0] - means[0]) / lengths
    if not np.allclose(means, means[0] + (points - points[0])[:, places] @ slopes, rtol=1e-9, atol=1e-9 * sds.min()):
        return None
    variances = []
    for point, sd in zip(points[:2], sds, strict=False):
        gradients = fitted.log_densities(point + np.vstack([np.zeros(fitted.dim), steps]), gradients=True)[1][:, places]
        precision = (gradients[0] - gradients[1:]) / lengths
        variances.append(sd**2 + np.einsum("kn,kn->n", slopes, np.linalg.solve(precision, slopes)))
    if not np.ptp(sds, axis=0).any() and np.allclose(variances[0], variances[1], rtol=1e-7, atol=0):
        return marginals.Normal, means[0], np.sqrt(variances[0])
    (values, alpha, _), shares = _members(solution, Scales, points), variances / sds[:2] ** 2
    if (match := _multiples(sds**-2, values)) and np.allclose(shares[0], shares[1], rtol=1e-7, atol=0):
        # The centre has each precision at its mean, where the conditional sd is the t's scale.
        return marginals.StudentT, 2 * alpha[match[0]], means[0], np.sqrt(variances[0])
    return None
