"""How a stated conclusion fares as the priors are made stronger or weaker."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from jigo.graph import Role
from jigo.inference.conditions import probability
from jigo.marginals.roots import find_root
from jigo.messages import priors as say
from jigo.messages.errors import ImproperError
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.posterior.probability import holds
from jigo.workflow.priors.answers import Answer
from jigo.workflow.priors.measures import batch_error
from jigo.workflow.priors.reweighting import weigh
from jigo.workflow.priors.study import Study
from jigo.workflow.priors.verdicts import scaled_priors

_DOUBLINGS = 7  # strengths run from 1/128 to 128
_HALVINGS, _NARROW = 12, 0.01
EVEN = 0.5


class Crossing(NamedTuple):
    """It lies between `low` and `high`, and `value` is interpolated."""

    value: float
    low: float
    high: float


@dataclass
class Conclusion:
    """A strength is the power of all top-level priors: 1 as written, 2 for twice their worth in observations.

    `flips` has for `level` and for one half the strength nearest to 1 at which the probability crosses it, or None
    if it does not within `strengths`. `sweeps` has the same for the swept value of each series.
    """

    condition: str
    level: float
    probability: float
    mcse: float
    strengths: np.ndarray = field(default_factory=lambda: np.empty(0))
    probabilities: np.ndarray = field(default_factory=lambda: np.empty(0))
    flips: dict[float, float | None] = field(default_factory=dict)
    sweeps: dict[str, dict[float, Crossing | None]] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        return self.probability >= self.level

    @property
    def flip(self) -> float | None:
        return self.flips.get(self.level)


def measure(answer: Answer, condition: str) -> None:
    """Give the answer the condition's probability and its Monte Carlo error."""
    if answer.failure:
        return
    truth = holds(answer.posterior, answer.density, condition).astype(float)
    if answer.weights is None:
        answer.probability = probability(answer.posterior, answer.density, condition)
        terms = truth * (answer.probability == truth.mean())  # an exact probability owes nothing to the draws
    else:
        answer.probability = min(float(answer.weights @ truth), 1.0)
        terms = len(truth) * answer.weights * (truth - answer.probability)
    # That no draw fell on one side does not make its probability 0.
    is_sampled = answer.posterior.is_markov or answer.weights is not None
    answer.probability_mcse = max(float(batch_error(terms)), is_sampled / len(truth))


def conclude(study: Study, condition: str, level: float, refits: int) -> Conclusion:
    result = Conclusion(condition, level, study.base.probability, study.base.probability_mcse)
    levels = tuple(dict.fromkeys((level, EVEN)))
    if study.roles.terms(Role.UNKNOWN) or not scaled_priors(study):
        return result
    tempering, found = _Tempering(study, condition), {0.0: result.probability}
    for direction in (-1, 1):
        tempering.refits = (refits + (direction > 0)) // 2
        for step in range(1, _DOUBLINGS + 1):
            study.report(step - 1 + _DOUBLINGS * (direction > 0), 2 * _DOUBLINGS, say.FOLLOWING)
            if math.isnan(value := tempering.probability(direction * step)):
                break
            found[direction * step] = value
    tempering.refits, steps = 0, sorted(found)
    # Later runs improve the earlier estimates, and the curve must be the one that the search will see.
    for known in steps if len(tempering.runs) > 1 else ():
        if known and not math.isnan(value := tempering.probability(known)):
            found[known] = value
    result.strengths, result.probabilities = 2.0 ** np.array(steps), np.array([found[step] for step in steps])
    pairs = sorted(itertools.pairwise(steps), key=lambda pair: abs(sum(pair)))
    for threshold in levels:
        result.flips[threshold] = None
        for low, high in pairs:
            if (found[low] >= threshold) != (found[high] >= threshold):
                result.flips[threshold] = 2 ** tempering.crossing(threshold, low, high, found)
                break
    return result


def sweep_crossing(curve: dict[float, float], level: float, at: Callable[[float], float]) -> Crossing | None:
    """The first place where a sweep's probabilities cross the level, narrowed until `at(value)` gives NaN."""
    pairs = itertools.pairwise(sorted(curve))
    if not (ends := next(([a, b] for a, b in pairs if (curve[a] >= level) != (curve[b] >= level)), None)):
        return None
    for _ in range(_HALVINGS):
        middle = math.sqrt(ends[0] * ends[1]) if ends[0] > 0 else sum(ends) / 2
        if ends[1] - ends[0] < _NARROW * abs(middle) or math.isnan(found := at(middle)):
            break
        curve[middle] = found
        ends[(found >= level) != (curve[ends[0]] >= level)] = middle
    low, high = ends
    return Crossing(low + (high - low) * (level - curve[low]) / (curve[high] - curve[low]), low, high)


class _Tempering:
    """The probability with the priors raised to the power 2^step: solved, or reweighted from the runs near it."""

    def __init__(self, study: Study, condition: str) -> None:
        self.study, self.condition, self.refits = study, condition, 0
        self.is_prior = np.array([verdict.role is Role.PRIOR for verdict in study.roles.verdicts])
        self.runs = {0.0: (study.total(Role.PRIOR), holds(study.posterior, study.density, condition))}

    def _density(self, step: float) -> Density:
        return self.study.density.weighted(np.where(self.is_prior, 2.0**step, 1.0).tolist())

    def probability(self, step: float) -> float:
        """NaN where the posterior is improper, or would take more refits than are left."""
        study = self.study
        try:
            if study.is_closed and (posterior := study.solve(density := self._density(step))):
                return probability(posterior, density, self.condition)
        except ImproperError:
            return math.nan
        if estimates := list(self._reweighted(step)):
            values, sizes = zip(*estimates, strict=True)
            return min(float(np.average(values, weights=sizes)), 1.0)
        if not self.refits:
            return math.nan
        self.refits -= 1
        (run,) = study.refit([density := self._density(step)], [2**20 + int(step)])
        if not isinstance(run, Posterior) or not replace(study.base, posterior=run).is_trusted:
            self.refits = 0
            return math.nan
        totals = density.term_totals(np.asarray(run.unconstrained).reshape(-1, density.dim))[:, :-1]
        self.runs[step] = totals[:, self.is_prior].sum(axis=1), holds(run, density, self.condition)
        return float(self.runs[step][1].mean())

    def _reweighted(self, step: float) -> Iterator[tuple[float, float]]:
        """The estimate from each run that is near enough, and its effective sample size.

        Their weighted mean is smooth in the step, where that of the nearest run alone would jump between runs.
        """
        for known, (log_prior, truth) in self.runs.items():
            answer = weigh(self.study.base, (2.0**step - 2.0**known) * log_prior)
            if not answer.failure and answer.weights is not None:
                yield float(answer.weights @ truth), 1 / float(answer.weights @ answer.weights)

    def crossing(self, level: float, low: float, high: float, known: dict[float, float]) -> float:
        def excess(step: np.ndarray) -> np.ndarray:
            value = known[at] if (at := float(step)) in known else self.probability(at)
            return np.array(
                (np.interp(at, [low, high], [known[low], known[high]]) if math.isnan(value) else value) - level
            )

        return float(find_root(excess, low, high, 1e-5))
