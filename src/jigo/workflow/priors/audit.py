"""Each prior's level, and the known traps that it falls into."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from jigo.graph import Role
from jigo.messages import priors as say
from jigo.model.swap import Swap
from jigo.syntax import tree
from jigo.syntax.unparse import unparse
from jigo.workflow.priors import alternatives as made
from jigo.workflow.priors.answers import Answer, prior_pdf
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.measures import normal_score, significance
from jigo.workflow.priors.scales import INFORMATIVE, has_tiny_shape, is_flat, level, observations, scale_power
from jigo.workflow.priors.scenario import Scenario
from jigo.workflow.priors.study import Study

_SUSPICIOUS = 0.25  # of the limit of a conflict
_DOMINANT = 0.36  # the prior's mass between the quartiles of a posterior that owes it half of its precision
_LEAST_LEARNT = 0.1  # of the prior's variance; below it the draws cannot tell how much the data have removed


@dataclass
class Fault:
    """`kind` is "epsilon", "edge", "conflict", "improper" or "jacobian".

    `shift` is how far the `replacement` moves the mean of `element`, the one that it moves most, in posterior sds.
    """

    kind: str
    text: str
    replacement: str | None = None
    consequence: str | None = None
    element: str | None = None
    shift: float = math.nan
    mcse: float = math.nan


@dataclass
class Row:
    """`proper` and `level` are None where they cannot be told. `width` is the prior's spread over the data's scale.

    `truncation` has the bounds that cut the distribution, and `mass` is the share of it that they keep.
    """

    name: str
    statement: str
    line: int
    implicit: bool
    proper: bool | None
    level: str | None
    width: float
    truncation: tuple[float, float] | None
    mass: float
    prior: Prior = field(repr=False)
    faults: list[Fault] = field(default_factory=list)

    @property
    def dominates(self) -> bool:
        """Whether the posterior is nearly as wide as the prior."""
        if self.level != INFORMATIVE or (distribution := self.prior.typical) is None:
            return False
        low, high = distribution.cdf(np.quantile(self.prior.values, [0.25, 0.75], axis=0))
        return bool(np.median(high - low) > _DOMINANT)

    def pdf(self, x: ArrayLike) -> np.ndarray | None:
        """The density of one element within its bounds; None if it is improper, unknown, or not the same for all."""
        return prior_pdf(self.prior, np.asarray(x, float))


@np.errstate(all="ignore")
def audit(study: Study, refits: int) -> list[Row]:
    """Chains that have not mixed say nothing of the data, so then only what the program itself shows is reported."""
    study.roles.require_known()
    is_mixed = study.base.is_trusted
    rows, suspects, trials = [], list[Row](), list[tuple[Fault, Scenario]]()
    for prior in study.priors:
        count, power = observations(prior, study.density, study.roles), scale_power(study.density.model.graph, prior)
        figures = (
            _is_proper(prior, study),
            *(level(prior, count) if is_mixed or is_flat(prior) else (None, math.nan)),
            *_truncation(prior),
        )
        rows.append(row := Row(prior.name, prior.statement, prior.line, prior.term is None, *figures, prior))
        scenarios = {scenario.kind: scenario for scenario in made.alternatives(prior, count, power)}
        is_tight_normal = row.level == INFORMATIVE and prior.family == "normal"
        if is_tight_normal and prior.name in study.posterior.variables and _SUSPICIOUS < _conflict_score(prior) <= 1:
            suspects.append(row)
        for fault, kinds in () if prior.is_integer else _faults(study, row, power):
            if is_mixed or fault.kind not in ("edge", "conflict"):
                row.faults.append(fault)
                remedy = next((scenarios[kind] for kind in kinds if kind in scenarios), None)
                if remedy and is_mixed:
                    trials.append((fault, remedy))
    trials.sort(key=lambda trial: trial[0].kind == "improper")
    probes = {row.prior: made.far_wider(row.prior) for row in suspects}
    tried = list(dict.fromkeys([*(scenario for _, scenario in trials), *probes.values()]))
    answers = dict(zip(tried, study.answers(tried, refits=refits), strict=True))
    for row in suspects:
        if hidden := _hidden_conflict(row.prior, answers[probes[row.prior]]):
            row.faults.append(hidden)
            trials.append((hidden, probes[row.prior]))
    for fault, scenario in trials:
        fault.replacement = _pasteable(scenario.swaps[0])
        _measure(fault, answers[scenario])
    return rows


def _is_proper(prior: Prior, study: Study) -> bool | None:
    """A built-in density is proper in its variate, which says little if that is a function of the parameters."""
    declared = prior.parameters[0].declared
    if prior.term is None:
        is_bounded = bool(declared and declared.lower and declared.upper) and not any(
            isinstance(node, tree.Call) and node.name.endswith("_infinity")
            for node in tree.walk(declared)  # type: ignore[arg-type]
        )
        return is_bounded or bool(declared and declared.name in tree.COMPACT_TYPES)
    reach = prior.term.variate_reach
    if prior.family and reach.computed and reach.computed <= reach.linear and len(prior.values) > prior.values.shape[1]:
        # A linear map leaves no direction free if the draws span as many dimensions after it as before.
        size = sum(output.free_size for output in study.density.parameters if output.declaration in prior.parameters)
        return True if np.linalg.matrix_rank(prior.values - prior.values.mean(axis=0)) >= size else None
    return True if prior.family and not reach.computed else None


def _truncation(prior: Prior) -> tuple[tuple[float, float] | None, float]:
    if (distribution := prior.typical) is None:
        return (prior.bounds if np.isfinite(prior.bounds).any() and not prior.family else None), math.nan
    (low, high), (first, last) = distribution.support, distribution.own_support
    if not (np.any(low > first) or np.any(high < last)):
        return None, 1.0
    return (float(np.min(low)), float(np.max(high))), float(np.exp(distribution.log_mass()).min())


def _faults(study: Study, row: Row, power: float | None) -> Iterator[tuple[Fault, tuple[str, ...]]]:
    """Each with the kinds of alternative that would mend it."""
    prior, term = row.prior, row.prior.term
    if made.is_epsilon(prior, power):
        yield Fault("epsilon", say.EPSILON), (made.NEARLY_FLAT,)
    for edge, share in made.pressed_edges(prior, power).values():
        yield Fault("edge", say.EDGE(edge=edge, share=share)), (made.UNBOUNDED,)
    if (score := _conflict_score(prior)) > 1:
        text = say.CONFLICT(score=score * significance(prior.values.shape[1]))
        yield Fault("conflict", text), (made.HEAVIER, made.NEARLY_FLAT, made.WIDER)
    if row.proper is False:
        yield Fault("improper", say.PARTLY_IMPROPER if prior.is_partial else say.IMPROPER), (made.GENTLE,)
    if (
        term
        and term.density
        and term.variate_reach.parameters
        & {part.variable for part in term.variate_reach.computed - term.variate_reach.linear}
    ):
        adjusted = {variable for other in study.roles.terms(Role.JACOBIAN) for variable in other.reach.parameters}
        if adjusted.isdisjoint(prior.parameters):
            yield Fault("jacobian", say.NO_JACOBIAN(variate=prior.name)), ()


@np.errstate(all="ignore")
def _conflict_score(prior: Prior) -> float:
    """How far out the data's own estimate is in the distribution that the prior predicts for it; 1 is the limit.

    On the scale where the prior is standard normal, a normal posterior with mean m and variance v comes from an
    estimate that is m / √(1 - v) predictive sds away. A value near an end at which the prior is dense is no conflict.
    """
    typical = prior.typical
    if typical is None or prior.distribution is None or is_flat(prior) or has_tiny_shape(prior):
        return 0.0
    points = np.quantile(prior.values, [0.16, 0.5, 0.84], axis=0)
    low, middle, high = normal_score(typical.cdf(points), 1e-15)
    scores = abs(middle) / np.sqrt(np.maximum(1 - np.square((high - low) / 2), _LEAST_LEARNT))
    scores *= typical.log_shape(points[1]) < typical.log_shape(typical.quantile(0.5))
    return float(np.nan_to_num(scores).max(initial=0)) / significance(len(scores))


def _hidden_conflict(prior: Prior, answer: Answer) -> Fault | None:
    """A normal prior far from the data can hold its parameter in place, while a scale grows to absorb the misfit."""
    if not answer.is_trusted or prior.distribution is None or prior.is_conditional:
        return None
    (location, scale), (mean, sd) = prior.distribution.arguments, answer.moments(prior.name)
    scores = abs(mean - location[0]) / np.hypot(scale[0], sd)
    return Fault("conflict", say.CONFLICT(score=scores.max())) if scores.max() > significance(len(scores)) else None


def _pasteable(swap: Swap) -> str:
    """The statement, after the declaration if that changes too."""
    parameter, text = swap.place.parameter, f"{swap};"
    if parameter and parameter.type.ndim > 1 and swap.choice.is_univariate:
        is_matrix = str(parameter.type) == "matrix"
        inner = (
            "to_vector(part)"
            if "matrix" in str(parameter.type)
            else "part"
            if parameter.type.ndim == 2
            else "to_array_1d(part)"
        )
        text = (
            f"to_vector({parameter.name}) ~ {swap.choice};"
            if is_matrix
            else f"for (part in {parameter.name}) {inner} ~ {swap.choice};"
        )
    if swap.bounds is None or parameter is None or parameter.declared is None:
        return text
    low, high = (
        tree.Variable(parameter.span, end if isinstance(end, str) else f"{end:g}")
        if isinstance(end, str) or math.isfinite(end)
        else None
        for end in swap.bounds
    )
    return f"{unparse(replace(parameter, declared=replace(parameter.declared, lower=low, upper=high)))} {text}"


def _measure(fault: Fault, answer: Answer) -> None:
    if not answer.is_trusted:
        fault.consequence = say.NOT_MEASURED(reason=answer.failure or say.REFIT_UNMIXED)
        return
    assert answer.base is not None and answer.scenario.prior is not None
    prior, variables = answer.scenario.prior, answer.posterior.variables
    is_element = (
        prior.name.partition("[")[0] in variables
        and prior.name.rstrip("]").partition("[")[2].replace(", ", "").isdigit()
    )
    name = prior.name if is_element or prior.name in variables else prior.parameters[0].name
    if is_element:  # the program counts positions, and a label that is a number would win over one
        stem, _, positions = name.rstrip("]").partition("[")
        name = variables[stem].title(tuple(int(position) - 1 for position in positions.split(",")))
    variable, index = answer.posterior.resolve(name)
    worst = int(np.nan_to_num(answer.distance(name)[0].max(axis=0)).argmax())
    fault.element = variable.element_names(index, labelled=True)[worst]
    before, after = (
        [float(np.ravel(part)[worst]) for part in compared.estimates(name)] for compared in (answer.base, answer)
    )
    fault.shift, fault.mcse = after[4:]
    # Enough digits to show a hundredth of the interval's width.
    ratio = max(map(abs, before[2:4])) / max(before[3] - before[2], 1e-300)
    digits = int(np.clip(2.5 + np.log10(max(ratio, 1e-9)), 3, 15))
    shown = [f"{float(f'{end:.{digits}g}'):.15g}" for end in (*before[2:4], *after[2:4])]
    moved = say.SHIFT(shift=fault.shift, mcse=fault.mcse) if math.isfinite(fault.shift) else ""
    fault.consequence = say.CONSEQUENCE(
        name=fault.element, old="[{}, {}]".format(*shown), new="[{2}, {3}]".format(*shown), shift=moved
    )
