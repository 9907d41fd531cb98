"""The scale that the data set for a parameter, and how wide its prior is on that scale."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from jigo.graph import Role, Roles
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
_LADDER = np.array([1e-6, 0.05, 0.25, 0.4, 0.5, 0.6, 0.75, 0.95, 1 - 1e-6])[:, None]  # one of these is near the mode
_FELT_WORTH, _FELT_PULL = 2, 0.3  # in observations, and in posterior sds
TINY_SHAPE = 0.1


def observations(prior: Prior, density: Density, roles: Roles) -> float:
    """How many observations bear on one element: groups for a hyperparameter, and a share for a group's own effect."""
    sizes = {one.declaration: one.size for one in density.parameters}
    scaled = {pair for term in density.model.terms for pair in term.reach.scaled}
    governed = [noise.variable for noise, scale in scaled if scale.variable in prior.parameters]
    for verdict in roles.verdicts:
        if verdict.role is Role.LATENT and not verdict.term.argument_reach.parameters.isdisjoint(prior.parameters):
            governed += [part.variable for part in verdict.subjects]
    if groups := [sizes.get(one, 1) for one in governed if one in roles.latents and one not in prior.parameters]:
        return max(*groups, 1)
    count = sum(_trials(density, roles)) or sum(np.size(density.values.get(one.name, 1)) for one in roles.outcomes)
    if not count:
        arrays = [np.asarray(one) for one in density.data.values()]
        count = max(
            [len(one) for one in arrays if one.ndim] or [int(one) for one in arrays if one.dtype.kind == "i"] or [1]
        )
    share = max((sizes.get(one, 1) for one in prior.parameters if _is_grouped(density.model.program, one)), default=1)
    return max(count / max(share, 1), 1)


def _trials(density: Density, roles: Roles) -> Iterator[int]:
    """A binomial count stands for its trials, and a multinomial one for its total."""
    for term in roles.terms(Role.LIKELIHOOD):
        if term.density and term.family in ("binomial", "binomial_logit", "multinomial", "multinomial_logit"):
            node = term.density.arguments[term.family.startswith("binomial")]
            variable = tree.root_variable(node)
            trials = density.values.get(variable.name) if variable else tree.written_number(node)
            outcomes = max((np.size(density.values.get(one.name, 1)) for one in roles[term].outcomes), default=1)
            if trials is not None:
                yield int(np.sum(trials)) * (1 if np.ndim(trials) else outcomes)


def _is_grouped(program: tree.Program, parameter: Declaration) -> bool:
    """Whether an array of data says which element each observation takes."""
    return any(
        isinstance(inner, tree.Variable) and inner.type.ndim and inner.declaration.origin.endswith("data")
        for node in tree.walk(*program.transformed_parameters, *program.model)
        if isinstance(node, tree.Index) and getattr(node.base, "declaration", None) is parameter
        for inner in tree.walk(*node.indices)
    )


def data_scale(values: np.ndarray, count: float, centre: float | np.ndarray) -> np.ndarray:
    """The spread that one observation would leave, or the distance from `centre` to the estimate if that is more."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    return np.maximum((high - low) / _NORMAL_QUARTILES * math.sqrt(count), abs(middle - centre))


def is_flat(prior: Prior) -> bool:
    if prior.term is None or prior.family == "uniform":
        return True
    arguments = prior.distribution.arguments if prior.distribution else ()
    if prior.family in ("beta", "dirichlet") and arguments:
        return all((one == 1).all() for one in arguments[: 1 + (prior.family == "beta")])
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
    if (distribution := prior.typical) is None:
        return None, math.nan
    points = distribution.quantile(_LADDER)
    low, high = points[np.isin(_LADDER[:, 0], (0.25, 0.75))]
    peak = np.take_along_axis(points, np.nan_to_num(distribution.log_shape(points)).argmax(axis=0)[None], axis=0)[0]
    spread = (high - low) / _NORMAL_QUARTILES
    width = float(np.median(spread / data_scale(prior.values, count, peak)))
    if has_tiny_shape(prior):  # its quartiles may both be nearly 0, and many orders of magnitude apart
        return VERY_VAGUE if (distribution.arguments[0] <= TINY_SHAPE / 10).all() else VERY_WEAK, math.nan
    found = next((name for least, name in _LEVELS if width >= least), None)
    return WEAK if found == INFORMATIVE and not _is_felt(prior.values, distribution, count) else found, width


def _is_felt(values: np.ndarray, distribution: Distribution, count: float) -> bool:
    """Whether the log prior bends or slopes where the posterior lies, as a heavy tail or a wide normal does not."""
    points = np.quantile(values, [0.16, 0.5, 0.84], axis=0)
    slopes, spread = (
        np.diff(distribution.log_shape(points), axis=0) / np.diff(points, axis=0),
        (points[2] - points[0]) / 2,
    )
    worth, pull = (slopes[0] - slopes[1]) * spread * count, abs(slopes.mean(axis=0)) * spread
    return bool(np.median(worth) > _FELT_WORTH or np.median(pull) > _FELT_PULL)


def scale_power(program: tree.Program, prior: Prior) -> float | None:
    """1 if the variate is a standard deviation, 0.5 if a variance, and -0.5 if a precision; None if it is no scale."""
    variable = tree.root_variable(prior.term.variate) if prior.term and prior.term.variate else None
    subject = variable.declaration if variable else prior.parameters[0]
    nodes = list(tree.walk(*program.transformed_parameters, *program.model, *program.generated_quantities))
    definitions: dict[Declaration, tree.Expression] = {}
    for node in nodes:
        target = tree.root_variable(node.target) if isinstance(node, tree.Assign) else None
        if isinstance(node, Declaration | tree.Assign) and node.value:
            definitions.setdefault(target.declaration if target else node, node.value)  # type: ignore[arg-type]

    def power(node: tree.Expression, depth: int = 0) -> float:
        """The exponent of the subject in a product of powers, or 0."""
        match node:
            case tree.Variable() if node.declaration is subject:
                return 1
            case tree.Variable() if node.declaration in definitions and depth < 4:
                return power(definitions[node.declaration], depth + 1)
            case tree.Promote(value=inner) | tree.Index(base=inner):
                return power(inner, depth)
            case tree.Call(name="sqrt" | "inv_sqrt" | "inv" | "square" as name, arguments=[inner]):
                return power(inner, depth) * {"sqrt": 0.5, "inv_sqrt": -0.5, "inv": -1, "square": 2}[name]
            case tree.Call(name="pow" | "elt_pow", arguments=[inner, exponent]):
                return power(inner, depth) * (tree.written_number(exponent) or 0)
            case tree.Call(name="multiply" | "elt_multiply" | "divide" | "elt_divide" as name, arguments=[left, right]):
                return power(left, depth) + power(right, depth) * (-1 if "divide" in name else 1)
        return 0

    scales = []
    for call in (node for node in nodes if isinstance(node, tree.Call)):
        if call.name.endswith("_lpdf") and (family := FAMILIES.get(call.name.removesuffix("_lpdf"))):
            pairs = zip(family.parameters, call.arguments[1:], strict=False)
            scales += [argument for parameter, argument in pairs if parameter.name == "sigma"]
        elif call.name == "normal_id_glm_lpdf":
            scales.append(call.arguments[-1])
    scales += [node.declared.multiplier for node in program.parameters if node.declared and node.declared.multiplier]
    for call in (node for node in nodes if isinstance(node, tree.Call) and node.name in ("multiply", "elt_multiply")):
        # Standard noise times a scale, as in a non-centred hierarchy.
        for noise, factor in (call.arguments, call.arguments[::-1]):
            root = tree.root_variable(noise)
            if (
                root
                and root.declaration.origin == "parameters"
                and root.declaration.type.ndim
                and root.declaration is not subject
            ):
                scales.append(factor)
    return (
        next((found for found in map(power, scales) if found in (1, 0.5, -0.5)), None)
        if prior.support[0].min() >= 0
        else None
    )
