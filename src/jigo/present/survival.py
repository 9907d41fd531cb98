"""Predictive checks of censored data."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from jigo.messages import prediction as say
from jigo.present.checks import Checks, Statistic
from jigo.workflow.survival import Survival, kaplan_meier

_SHARES = (0.1, 0.35, 0.65, 0.9)  # of the observed events, at whose times the curves are compared


def survival_checks(survival: Survival, statistics: Sequence[Statistic], lang: str) -> Checks:
    """The Kaplan-Meier curve at a few times; or these statistics of the times as they are recorded, censored or not."""
    name, times, events = ", ".join(survival.names), survival.times, survival.events
    if statistics:
        return Checks(name, times, survival.simulated_times, np.ones(len(times), bool), statistics, lang)
    at = np.unique(np.quantile(times[events] if events.any() else times, _SHARES))
    sets = zip(survival.simulated_times, survival.simulated_events, strict=True)
    simulated = np.array([kaplan_meier(*own, at) for own in sets])
    heights = [_height(place, time) for place, time in enumerate(at)]
    return Checks(name, kaplan_meier(times, events, at), simulated, np.ones(len(at), bool), heights, lang)


def _height(place: int, time: float) -> Callable[[np.ndarray], float]:
    def height(curve: np.ndarray) -> float:
        return float(curve[place])

    height.__name__ = say.SURVIVAL_AT(time=time)
    return height
