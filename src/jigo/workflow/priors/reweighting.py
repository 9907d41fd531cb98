"""Carrying a fit's draws over to another prior, and knowing when that cannot be done."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigo.messages import priors as say
from jigo.model.swap import Choice, Place, Swap, declared_bounds
from jigo.posterior.psis import k_limit, psis
from jigo.workflow.priors.alternatives import EXPONENTS
from jigo.workflow.priors.answers import Answer
from jigo.workflow.priors.distributions import Distribution
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.scenario import Scenario

_LEAST_EFFICIENCY = 0.1  # of the weights: below it, a refit is the more accurate
_HARMLESS_WEIGHT = 2  # times the mean weight: if none is larger, the shape of their tail does not matter


@np.errstate(all="ignore")
def weigh(answer: Answer, log_ratios: np.ndarray) -> Answer:
    """Give the answer its weights, Pareto-smoothed where they have a tail, and a failure unless they can be trusted."""
    if not np.isfinite(top := log_ratios.max()):
        return replace(answer, failure=say.NOT_REFITTED)
    count, raw = len(log_ratios), np.exp(log_ratios - top)
    if raw.mean() * _HARMLESS_WEIGHT > 1:
        return replace(answer, weights=raw / raw.sum())
    smoothed = psis(log_ratios)
    is_trusted = smoothed.k <= k_limit(count) and smoothed.ess >= _LEAST_EFFICIENCY * count
    weights, failure = np.exp(smoothed.log_weights), "" if is_trusted else say.NOT_REFITTED
    return replace(answer, weights=weights, pareto_k=float(smoothed.k), failure=failure)


def direct_ratios(swaps: Sequence[Swap], base: Answer, totals: np.ndarray) -> np.ndarray | None:
    """The log of the new priors over the old, if the library's densities give it with no new program."""
    ratios = np.zeros(len(totals))
    for place, choice, _ in swaps:
        own = [prior for prior in base.priors if prior.term in place.replaced and prior.is_elementwise]
        if not choice.is_numeric or place.narrowed or (len(own) < len(place.replaced) and not place.parameter):
            return None
        values = np.hstack([prior.values for prior in own]) if own else base.columns(place.name).values
        ratios -= totals[:, [term.index for term in (*place.replaced, *place.removed)]].sum(axis=1)
        if choice.drawn is not None:
            ratios += np.sum(choice.drawn.logpdf(values), axis=1)
        elif choice.family:
            ratios += Distribution.of(choice.family, choice.arguments, *choice.support).log_shape(values).sum(axis=1)
    return ratios


def as_powers(scenario: Scenario, priors: Sequence[Prior], terms: int) -> list[float] | None:
    """The terms' weights, if each new prior is the old one with another scale, so that the same code serves."""
    weights = [1.0] * terms
    if scenario.power and scenario.prior and scenario.prior.term:
        weights[scenario.prior.term.index] = scenario.power
        return weights
    for place, choice, bounds in scenario.swaps:
        own = [prior for prior in priors if (prior.term,) == place.replaced and prior.family == choice.family]
        if not own or bounds or choice.family not in EXPONENTS or not choice.is_numeric or own[0].is_conditional:
            return None
        term, old = place.replaced[0], own[0].distribution
        if (
            old is None
            or term.truncation
            or choice.truncation != (None, None)
            or _own_bounds(place, own[0]) != own[0].bounds
        ):
            return None
        *location, scale = old.arguments
        if np.ptp(scale) or any((before != new).any() for before, new in zip(location, choice.arguments, strict=False)):
            return None
        weights[term.index] = (float(choice.arguments[-1]) / scale.flat[0]) ** EXPONENTS[choice.family]
    is_usable = scenario.swaps and not scenario.data and all(0 < weight < math.inf for weight in weights)
    return weights if is_usable else None


def _own_bounds(place: Place, prior: Prior) -> tuple[float, float]:
    """Those of the variate, before an earlier swap narrowed them."""
    written = declared_bounds(place.parameter) if place.parameter else prior.bounds
    low, high = (now if isinstance(own, str) else own for own, now in zip(written, prior.bounds, strict=True))
    declared = place.parameter.declared if place.parameter else None
    return (low, high) if declared and (declared.lower or declared.upper) else prior.bounds


def without_walls(scenario: Scenario, priors: Sequence[Prior]) -> Scenario:
    """With each other uniform prior swapped for itself, which turns its limits into bounds that a sampler can see."""
    taken, more = {swap.place.name.partition("[")[0] for swap in scenario.swaps}, []
    for prior in priors:
        if (
            prior.family == "uniform"
            and prior.distribution
            and prior.place
            and prior.place.parameter
            and prior.name not in taken
        ):
            low, high = prior.distribution.arguments
            if not (scenario.data or np.ptp(low) or np.ptp(high)) and _is_walled(prior, prior.bounds):
                more.append(Swap(prior.place, Choice("uniform", (float(low.flat[0]), float(high.flat[0])))))
    return replace(scenario, swaps=(*scenario.swaps, *more), power=None) if more else scenario


def may_widen(scenario: Scenario, priors: Sequence[Prior]) -> bool:
    """Whether the new prior may allow values close to the draws that the old one ruled out.

    No weight can show what lies there, and the Pareto diagnostic does not notice.
    """
    if scenario.keeps_support:
        return False
    if scenario.data and any(_is_walled(prior, prior.bounds) for prior in priors):
        return True
    known = {prior.term for prior in priors if prior.is_elementwise}
    for place, choice, _ in scenario.swaps:
        terms = (*place.replaced, *place.removed, *place.narrowed)
        if any(term not in known and (term.family in (None, "uniform", "pareto") or term.truncation) for term in terms):
            return True
        for prior in priors:
            if prior.term in terms or (not prior.term and place.parameter in prior.parameters):
                low, high = _own_bounds(place, prior)
                if _is_walled(prior, (max(low, choice.support[0]), min(high, choice.support[1]))):
                    return True
    return False


def _is_walled(prior: Prior, limits: Sequence[float]) -> bool:
    """Whether its support ends inside these limits, and closer to the draws than their range."""
    low, high = prior.support
    if not prior.values.size or not ((low > limits[0]).any() or (high < limits[1]).any()):
        return False
    least, most = prior.values.min(axis=0), prior.values.max(axis=0)
    reach = most - least
    return bool((((low > limits[0]) & (least - low < reach)) | ((high < limits[1]) & (high - most < reach))).any())
