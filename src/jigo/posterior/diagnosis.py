"""The warnings that a fit's draws and sampler statistics call for."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from jigo.messages import diagnostics as say
from jigo.messages.text import Text
from jigo.posterior.convergence import (
    CLEAR,
    FEWEST_BATCHED,
    FEWEST_DRAWS,
    Convergence,
    energy_fraction,
    rough_shortfalls,
)
from jigo.posterior.statistics import SamplerStats
from jigo.posterior.variables import GENERATED, PARAMETERS, TRANSFORMED, Variable

ESS_PER_CHAIN = 100
LEAST_ENERGY_FRACTION = 0.3
# A trajectory that is cut short costs efficiency, which ESS measures, and no validity: a few are no fault.
MOST_SATURATED_PERCENT = 1
_HUGE_RHAT = 10  # chains that do not overlap at all stay below this unless they are frozen, when R-hat is infinite
_MOST_RANKED = 500  # elements of a variable, which take 0.1 s
_NORMAL_RANGE = 10.0  # in sds; that of 4,000 normal draws is 7.3 on average
_MOST_OFFSET = 1e5  # sds from zero, beyond which sums of squares lose the variance
_BLOCKS = (PARAMETERS, TRANSFORMED, GENERATED)


class Diagnosed(Protocol):
    """What the diagnostics read of a `Posterior`."""

    stats: SamplerStats

    @property
    def settings(self) -> Mapping[str, float]: ...
    @property
    def summed(self) -> Collection[str]: ...
    @property
    def affordable(self) -> Sequence[Variable]: ...
    @property
    def diagnosed(self) -> Sequence[Variable]: ...
    @property
    def is_markov(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def unconstrained(self) -> np.ndarray | None: ...
    def draws(self, name: str) -> np.ndarray: ...
    def is_exact(self, variable: Variable) -> np.ndarray: ...
    def undefined(self, variable: Variable) -> np.ndarray: ...
    def convergence(self, name: str) -> Convergence: ...
    def convergence_at(self, variable: Variable, positions: np.ndarray) -> Convergence: ...


def rhat_limit(quantities: int) -> float:
    """1.01 for up to ten quantities, and 0.005 more for each further factor of ten.

    In stationary chains R-hat² - 1 is about a scaled chi-square, so the largest of K grows as log K. A fixed 1.01
    would flag nearly every sound fit of thousands of parameters.
    """
    return round(1.01 + 0.005 * math.log10(max(quantities / 10, 1)), 3)


def diagnose(posterior: Diagnosed) -> list[Text]:
    found = list(_transitions(posterior))
    drawn = [variable for variable in posterior.affordable if variable.name not in posterior.summed]
    sampled = [variable for variable in drawn if not posterior.is_exact(variable).all()]
    if posterior.is_markov and any(variable.block == PARAMETERS for variable in sampled):
        found += _mixing(posterior, [variable for variable in sampled if variable in posterior.diagnosed])
    return found + list(_undefined(posterior, sampled))


def _transitions(posterior: Diagnosed) -> Iterator[Text]:
    stats, settings = posterior.stats, posterior.settings
    if stats.divergent is not None and (count := int(np.count_nonzero(stats.divergent))):
        current, total = settings.get("adapt_delta") or 0.8, stats.divergent.size
        higher = next((value for value in (0.95, 0.99, 0.999) if value > current + (1 - current) / 3), None)
        remedy = say.RAISE_ADAPT_DELTA(suggested=higher) if higher else say.REPARAMETERISE(current=current)
        yield say.DIVERGENCES(count=count, total=total, share=_percent(count, total), remedy=remedy)
    if stats.tree_depth is not None and (depth := settings.get("max_treedepth")):
        count, total = int(np.count_nonzero(stats.tree_depth >= depth)), stats.tree_depth.size
        if 100 * count > MOST_SATURATED_PERCENT * total:
            share, limit = _percent(count, total), MOST_SATURATED_PERCENT
            yield say.TREE_DEPTH(count=count, total=total, share=share, limit=limit, depth=depth, suggested=depth + 2)
    if stats.energy is not None and stats.energy.shape[1] >= FEWEST_DRAWS:
        fractions = energy_fraction(stats.energy)
        if count := int(np.count_nonzero(fractions < LEAST_ENERGY_FRACTION)):
            chain = int(np.nanargmin(fractions))
            others = say.OTHER_CHAINS(count=count - 1) if count > 1 else ""
            value = math.floor(100 * fractions[chain]) / 100
            yield say.ENERGY(value=value, chain=chain + 1, limit=LEAST_ENERGY_FRACTION, others=others)


def _percent(count: int, total: int) -> str:
    return np.format_float_positional(100 * count / total, precision=2, fractional=False, trim="-")


def _mixing(posterior: Diagnosed, variables: Sequence[Variable]) -> Iterator[Text]:
    chains, length = posterior.shape
    if length < FEWEST_DRAWS:
        yield say.TOO_FEW_DRAWS(limit=FEWEST_DRAWS, count=length)
        return
    rhat, bulk, tail = np.hstack([_checked(posterior, variable) for variable in variables])
    is_parameter = np.repeat([variable.block == PARAMETERS for variable in variables], [v.size for v in variables])
    if np.isnan(rhat[is_parameter]).all():
        if posterior.unconstrained is None or posterior.unconstrained.size:
            yield say.STUCK(total=chains * length)
        return
    limits = _rhat_limits(variables, ~np.isnan(rhat))
    if (high := rhat.round(3) > limits).any():
        worst = int(np.where(high, rhat, 0).argmax())
        value = f"{rhat[worst]:.3f}" if rhat[worst] < _HUGE_RHAT else say.OVER(value=_HUGE_RHAT)
        yield say.RHAT(value=value, name=_name(variables, worst), limit=limits[worst], others=_others(high))
    limit = ESS_PER_CHAIN * chains
    for sizes, message in ((bulk, say.BULK_ESS), (tail, say.TAIL_ESS)):
        if (low := sizes.round() < limit).any():
            worst = int(np.nanargmin(sizes))
            suggested = 1000 * math.ceil(1.5 * length * limit / sizes[worst] / 1000)
            name = _name(variables, worst)
            yield message(value=sizes[worst], name=name, limit=limit, others=_others(low), suggested=suggested)


def _checked(posterior: Diagnosed, variable: Variable) -> np.ndarray:
    """Rows of R-hat, bulk ESS and tail ESS, with a column for each element.

    Ranks cost 50 times as much as batch means. In a long, unbounded variable they are spared where the batch means are
    well within the limits, and no outlier could hide a slow part. Such an element is given an R-hat of 1.
    """
    (chains, length), is_bounded = posterior.shape, np.isfinite(variable.lower) | np.isfinite(variable.upper)
    if variable.size <= _MOST_RANKED or length < FEWEST_BATCHED or variable.integer or np.any(is_bounded):
        return np.reshape(posterior.convergence(variable.name)[:3], (3, -1))
    draws = posterior.draws(variable.name).reshape(chains, length, -1)
    is_clear = rough_shortfalls(draws, 0.75 * (rhat_limit(variable.size) - 1), ESS_PER_CHAIN * chains) <= CLEAR
    with np.errstate(all="ignore"):
        deviations = draws[:, :: length // FEWEST_BATCHED * 4].std((0, 1))
        is_clear &= np.ptp(draws, axis=(0, 1)) < _NORMAL_RANGE * deviations
        is_clear &= abs(draws[0, 0]) < _MOST_OFFSET * deviations
    found = np.tile([[1.0], [np.inf], [np.inf]], variable.size)
    found[:, ~is_clear] = posterior.convergence_at(variable, np.flatnonzero(~is_clear))[:3]
    return found


def _rhat_limits(variables: Sequence[Variable], varies: np.ndarray) -> np.ndarray:
    """Each element's limit. It counts its own block and those before, so that no later one can excuse a parameter."""
    stages = np.repeat([_BLOCKS.index(variable.block) for variable in variables], [v.size for v in variables])
    counts = np.bincount(stages[varies], minlength=len(_BLOCKS)).cumsum()
    return np.array([rhat_limit(count) for count in counts])[stages]


def _undefined(posterior: Diagnosed, variables: Sequence[Variable]) -> Iterator[Text]:
    """An element that is NaN in every draw was never assigned, which programs often intend."""
    if not variables:
        return
    counts = [posterior.undefined(variable) for variable in variables]
    missing, total = np.concatenate(counts), math.prod(posterior.shape)
    if (partly := (missing > 0) & (missing < total)).any():
        first = int(partly.argmax())
        yield say.NOT_A_NUMBER(name=_name(variables, first), count=missing[first], total=total, others=_others(partly))


def _others(flagged: np.ndarray) -> str:
    count = int(np.count_nonzero(flagged)) - 1
    return say.OTHER_QUANTITIES(count=count) if count else ""


def _name(variables: Sequence[Variable], position: int) -> str:
    """The name of the element at this position among all the variables' elements."""
    ends = np.cumsum([variable.size for variable in variables])
    which = int(np.searchsorted(ends, position, side="right"))
    variable = variables[which]
    index = np.unravel_index(position - ends[which] + variable.size, variable.shape)
    return variable.element_names(tuple(map(int, index)), labelled=True)[0]
