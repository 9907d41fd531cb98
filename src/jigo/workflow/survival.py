"""Checking a model of censored data: the observed Kaplan-Meier curve among those of simulated data.

Simulated times are censored as the observed ones were, by the conditional bootstrap of Davison and Hinkley (1997,
section 3.5): a censored row keeps its limit, and any other draws one from the Kaplan-Meier estimate of the censoring
distribution, given that it lies beyond the row's own time. Censoring on the left is removed by raising every value
to the highest such limit.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.data import Origin
from jigo.lowering.simulation.censoring import LEFT, RIGHT
from jigo.lowering.simulation.descriptions import Censoring
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.workflow.rows.scenario import Scenario

_MOST_SETS = 1000
_MOST_VALUES = 4_000_000


class Survival(NamedTuple):
    """The observed `times` and whether each is an `event`; then the same for simulated sets, a row for each."""

    names: list[str]
    title: str
    times: np.ndarray
    events: np.ndarray
    simulated_times: np.ndarray
    simulated_events: np.ndarray


def kaplan_meier(times: np.ndarray, events: np.ndarray, at: np.ndarray) -> np.ndarray:
    """S(t) = Π (1 - 1 / at risk) over the events up to t. At a tie, events come before censored times."""
    order = np.lexsort((~events, times))
    curve = np.cumprod(1 - events[order] / np.arange(len(times), 0, -1))
    return np.r_[1.0, curve][np.searchsorted(times[order], at, side="right")]


def censoring_of(density: Density, outcomes: Outcomes, point: np.ndarray, is_limit: bool) -> np.ndarray:
    """For each cell of the outcomes, its side of censoring or else its limit; NaN if it has no distribution."""
    width = sum(density.values[source.name].size for source in outcomes.simulated)
    return density.run(density.prepare(Censoring, outcomes, is_limit), point[None], width, np.zeros(width)).out[0]


def censored_sets(
    scenario: Scenario, point: np.ndarray, predicted: Posterior, generator: np.random.Generator
) -> Survival | None:
    """All the outcomes' cells together; None if none of them is censored."""
    density, outcomes = scenario.density, scenario.outcomes
    arrays = [density.values[source.name].ravel() for source in outcomes.simulated]
    width = sum(map(len, arrays))
    sides, limits = (censoring_of(density, outcomes, point, is_limit) for is_limit in (False, True))
    # Outcomes that no tail is about, and that are of another family, are no part of the curve.
    families = outcomes.censored_families
    apart = {x for term in outcomes.likelihood if term.family not in {*families, None} for x in term.variate_reach.data}
    is_pooled = [
        source.name in predicted.variables and not outcomes.origins[source] <= apart for source in outcomes.simulated
    ]
    owned = np.repeat(is_pooled, list(map(len, arrays)))
    chosen = owned & ~np.isnan(sides)
    if not np.any(sides[chosen]):
        return None
    count = int(np.prod(predicted.shape))
    rows = np.linspace(0, count - 1, min(count, _MOST_SETS, max(_MOST_VALUES // width, 100))).astype(int)
    names = [source.name for source, flag in zip(outcomes.simulated, is_pooled, strict=True) if flag]
    simulated = np.hstack([predicted.draws(name).reshape(count, -1)[rows] for name in names])[:, chosen[owned]]
    simulated = simulated[~np.isnan(simulated).any(axis=1)]
    sides, times = sides[chosen], np.where(sides == 0, np.concatenate(arrays), limits)[chosen]
    floor = times[sides == LEFT].max(initial=-np.inf)
    times, simulated, events = np.maximum(times, floor), np.maximum(simulated, floor), sides != RIGHT
    ends = _censoring_times(times, events, generator.uniform(size=simulated.shape))
    title = (density.data.origins.get(names[0], Origin()).columns or names)[0]
    return Survival(names, title, times, events, np.minimum(simulated, ends), simulated <= ends)


def _censoring_times(times: np.ndarray, events: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    limits = np.unique(times[~events])
    remaining = kaplan_meier(times, ~events, limits)
    before = np.r_[1.0, remaining][np.searchsorted(limits, times)]
    drawn = np.r_[limits, np.inf][np.searchsorted(-remaining, -uniforms * before)]
    return np.where(events, drawn, times)
