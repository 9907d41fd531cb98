"""The scale that the data set for a parameter, and how wide its prior is on that scale."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Collection, Iterator

import numpy as np

from jigo.graph import Dependence, Expr, Inexpressible, ModelGraph, Role, Roles, walk
from jigo.graph.expression import inputs
from jigo.graph.factors import distribution_of
from jigo.library.distributions.table import FAMILIES
from jigo.model.density import Density
from jigo.syntax import tree
from jigo.syntax.tree import Declaration
from jigo.workflow.priors.distributions import Distribution
from jigo.workflow.priors.inventory import Prior

FLAT, VERY_VAGUE, VERY_WEAK, WEAK, INFORMATIVE = "flat", "very vague", "very weak", "weakly informative", "informative"
# The least width of each level, in units of what one observation tells. A width w is worth 1 / w² observations.
_LEVELS = ((50, VERY_VAGUE), (5, VERY_WEAK), (0.45, WEAK), (0, INFORMATIVE))
_NORMAL_QUARTILES = 1.349
_PROBABILITIES = np.array([1e-6, 0.05, 0.25, 0.4, 0.5, 0.6, 0.75, 0.95, 1 - 1e-6])[
    :, None
]  # one of these is near the mode
_FELT_WORTH, _FELT_SLOPE = 2, 0.3  # in observations, and in posterior sds
TINY_SHAPE = 0.1


def observations(prior: Prior, density: Density, roles: Roles) -> float:
    """How many observations bear on one element: groups for a hyperparameter, and a share for a group's own effect."""
    sizes = {output.declaration: output.size for output in density.parameters}
    scaled = {pair for term in density.model.terms for pair in term.reach.scaled}
    governed = [noise.variable for noise, scale in scaled if scale.variable in prior.parameters]
    for verdict in roles.verdicts:
        if verdict.role is Role.LATENT and not verdict.term.argument_reach.parameters.isdisjoint(prior.parameters):
            governed += [part.variable for part in verdict.subjects]
    if groups := [
        sizes.get(variable, 1)
        for variable in governed
        if variable in roles.latents and variable not in prior.parameters
    ]:
        return max(*groups, 1)
    count = sum(_trials(density, roles)) or sum(
        np.size(density.values.get(outcome.name, 1)) for outcome in roles.outcomes
    )
    if not count:
        arrays = [np.asarray(value) for value in density.data.values()]
        count = max(
            [len(array) for array in arrays if array.ndim]
            or [int(array) for array in arrays if array.dtype.kind == "i"]
            or [1]
        )
    share = max(
        (sizes.get(parameter, 1) for parameter in prior.parameters if _is_grouped(density.model.graph, parameter)),
        default=1,
    )
    return max(count / max(share, 1), 1)


def _trials(density: Density, roles: Roles) -> Iterator[int]:
    """A binomial count stands for its trials, and a multinomial one for its total."""
    graph = density.model.graph
    for factor in (factor for term in roles.terms(Role.LIKELIHOOD) for factor in graph.factors_of(term)):
        if factor.family in ("binomial", "binomial_logit"):
            trials = factor.arguments[0]
        elif factor.variate and factor.family in ("multinomial", "multinomial_logit"):
            trials = graph.algebra.call("sum", factor.variate)
        else:
            continue
        with contextlib.suppress(Inexpressible):
            if (grid := graph.grid(factor, density.values)) is not None:
                yield int(graph.evaluate(trials, density.values, grid).sum())


def _is_grouped(graph: ModelGraph, parameter: Declaration) -> bool:
    """Whether an array of data says which element each observation takes."""
    reads = (read for read in graph.reads(*(factor.value for factor in graph.factors)) if read.variable is parameter)
    return any(index.indices for read in reads for index in graph.reads(*read.indices))


def data_scale(values: np.ndarray, count: float, centre: float | np.ndarray) -> np.ndarray:
    """The spread that one observation would leave, or the distance from `centre` to the estimate if that is more."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    return np.maximum((high - low) / _NORMAL_QUARTILES * math.sqrt(count), abs(middle - centre))


def is_flat(prior: Prior) -> bool:
    if prior.term is None or prior.family in ("uniform", "discrete_range"):
        return True
    arguments = prior.distribution.arguments if prior.distribution else ()
    if prior.family in ("beta", "dirichlet") and arguments:
        return all((shape == 1).all() for shape in arguments[: 1 + (prior.family == "beta")])
    return bool(
        prior.term.density
        and "lkj" in (prior.family or "")
        and tree.written_number(prior.term.density.arguments[1]) == 1
    )


def has_tiny_shape(prior: Prior) -> bool:
    """As gamma(ε, ε) has, whose mass is spread over hundreds of orders of magnitude."""
    is_gamma = prior.family in ("gamma", "inv_gamma") and prior.distribution is not None
    return bool(is_gamma and prior.distribution and (prior.distribution.arguments[0] <= TINY_SHAPE).all())


@np.errstate(all="ignore")
def level(prior: Prior, count: float) -> tuple[str | None, float]:
    """The level, and the prior's spread over the data's scale, as the median over the elements."""
    if is_flat(prior):
        return FLAT, math.inf
    if prior.is_integer or (distribution := prior.typical) is None:
        return None, math.nan
    points = distribution.quantile(_PROBABILITIES)
    low, high = points[np.isin(_PROBABILITIES[:, 0], (0.25, 0.75))]
    peak = np.take_along_axis(points, np.nan_to_num(distribution.log_shape(points)).argmax(axis=0)[None], axis=0)[0]
    spread = (high - low) / _NORMAL_QUARTILES
    width = float(np.median(spread / data_scale(prior.values, count, peak)))
    if has_tiny_shape(prior):  # its quartiles may both be nearly 0, and many orders of magnitude apart
        return VERY_VAGUE if (distribution.arguments[0] <= TINY_SHAPE / 10).all() else VERY_WEAK, math.nan
    found = next((name for least, name in _LEVELS if width >= least), None)
    return WEAK if found == INFORMATIVE and not _is_felt(prior.values, distribution, count) else found, width


def _is_felt(values: np.ndarray, distribution: Distribution, count: float) -> bool:
    """Whether the log prior curves or slopes where the posterior lies, as a heavy tail or a wide normal does not."""
    points = np.quantile(values, [0.16, 0.5, 0.84], axis=0)
    slopes, spread = (
        np.diff(distribution.log_shape(points), axis=0) / np.diff(points, axis=0),
        (points[2] - points[0]) / 2,
    )
    worth, slope = (slopes[0] - slopes[1]) * spread * count, abs(slopes.mean(axis=0)) * spread
    return bool(np.median(worth) > _FELT_WORTH or np.median(slope) > _FELT_SLOPE)


def scale_power(graph: ModelGraph, prior: Prior) -> float | None:
    """1 if the variate is a standard deviation, 0.5 if a variance, and -0.5 if a precision; None if it is no scale."""
    if prior.support[0].min() < 0:
        return None
    factors = graph.factors_of(prior.term) if prior.term else []
    variate = next((factor.variate for factor in factors if factor.family), None)
    subjects = _powers(variate or graph.algebra.variable(prior.parameters[0]))
    for scale in _scales(graph, prior.parameters):
        powers = _powers(scale)
        for base in subjects.keys() & powers.keys():
            if len(subjects) == 1 and (power := powers[base] / subjects[base]) in (1, 0.5, -0.5):
                return power
    return None


def _powers(product: Expr) -> dict[Expr | Declaration, float]:
    """The exponent of each factor that may vary. All elements of a parameter count as one factor."""
    found: dict[Expr | Declaration, float] = {}
    for part in product.args if product.op == "product" else (product,):
        exponent = part.args[1].number if part.op == "power" else None
        base = part if exponent is None else part.args[0]
        if base.op == "product" and exponent:
            found |= {inner: power * exponent for inner, power in _powers(base).items()}
        elif base.op != "number" and not (base.variable and base.variable.origin in tree.DATA_BLOCKS):
            found[base.variable or base] = exponent or 1
    return found


def _scales(graph: ModelGraph, own: Collection[Declaration]) -> Iterator[Expr]:
    """The scale of each density, each declared multiplier, and each product with noise other than `own`."""
    program = graph.program
    generated = map(graph.definition, program.declarations("generated quantities"))
    nodes = list(walk(*(factor.value for factor in graph.factors), *generated, under=inputs))
    for node in nodes:
        if family := FAMILIES.get((node.name or "").removesuffix("_lpdf")) if distribution_of(node)[0] else None:
            yield from (
                value for role, value in zip(family.parameters, node.args[1:], strict=True) if role.name == "sigma"
            )
    for parameter in program.parameters:
        if parameter.declared and parameter.declared.multiplier:
            yield graph.expression(parameter.declared.multiplier)
    noise = [parameter for parameter in program.parameters if parameter.type.ndim and parameter not in own]
    for node in nodes:
        if node.op == "product":
            read = graph.variables(node).intersection(noise)
            if any(graph.dependence(node, [vector]) is Dependence.AFFINE for vector in read):
                yield node
