"""Whether a variable's posterior depends on the prior, and on which."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jigo.model.terms import Role
from jigo.workflow.priors.answers import UNMIXED, Answer
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.measures import LEVELS, batch_error, significance
from jigo.workflow.priors.study import Study

ROBUST, SENSITIVE, UNCLEAR = "robust", "sensitive", "unclear"
POWER_LIMIT = 0.05  # the threshold that the diagnostic's authors propose
DISTANCE_LIMIT = 0.3  # in sds; this shift leaves a 95% interval 94% of the other posterior


@dataclass(frozen=True)
class Verdict:
    """For an array, the figures are those of `element`, the most affected one, and `elements` has the verdict of each.

    `priors` are at fault, the worst first. `shift` is the change of the mean in posterior sds under `alternative`, the
    prior that moves the posterior most, and `distance` is the largest move of its 10%, 50% or 90% point.
    """

    name: str
    verdict: str
    priors: tuple[str, ...]
    prior_sensitivity: float
    likelihood_sensitivity: float
    alternative: str | None
    shift: float
    mcse: float
    distance: float
    element: str
    elements: tuple[Verdict, ...] = ()

    @property
    def sensitive(self) -> bool:
        return self.verdict == SENSITIVE

    @property
    def prior(self) -> str | None:
        return self.priors[0] if self.priors else None

    def __repr__(self) -> str:
        return f"<{self.name}: {self.verdict}{f' to {self.prior}' if self.prior else ''}>"


class _Evidence(NamedTuple):
    """One test of each element. `size` is in units of its limit."""

    blamed: str | None
    size: np.ndarray
    is_shown: np.ndarray
    is_open: np.ndarray  # too noisy to count either way


@np.errstate(all="ignore")
def judge(study: Study, answers: Sequence[Answer], name: str, *, power_scaling: bool) -> Verdict:
    base, posterior = study.base, study.posterior
    variable, index = posterior.resolve(name)
    names = variable.element_names(index, labelled=True)
    sigmas, missing = significance(len(names) * len(LEVELS)), np.full(len(names), np.nan)
    if not names:
        return Verdict(name, ROBUST, (), math.nan, math.nan, None, math.nan, math.nan, math.nan, name)
    evidence, prior, likelihood = list[_Evidence](), missing, missing
    if power_scaling:
        evidence += _power_scaling(study, name, sigmas)
        prior, likelihood = (
            evidence[0].size * POWER_LIMIT,
            base.columns(name).power_scaling(study.total(Role.LIKELIHOOD)),
        )
    distances = np.full((len(answers), len(names)), -1.0)
    for row, answer in enumerate(answers):
        blamed = answer.scenario.prior.statement if answer.scenario.prior else answer.label
        if answer.failure and answer.weights is None:
            affected = answer.scenario.prior is None or variable.name in [
                one.name for one in answer.scenario.prior.parameters
            ]
            evidence.append(
                _Evidence(blamed, np.zeros(len(names)), np.zeros(len(names), bool), np.full(len(names), affected))
            )
            continue
        distance, error = answer.distance(name)
        is_large = distance > DISTANCE_LIMIT
        is_shown = (is_large & (distance > sigmas * error)).any(axis=0)
        is_open = (is_large | (error > DISTANCE_LIMIT)).any(axis=0)
        if answer.failure or (answer.weights is None and not answer.is_mixed):
            is_shown[:] = False
        else:
            distances[row] = distance.max(axis=0)
        evidence.append(_Evidence(blamed, distance.max(axis=0) / DISTANCE_LIMIT, is_shown, is_open))
    is_unsound = np.isnan(base.columns(name).values).any(axis=0)
    if posterior.is_markov:
        is_unsound |= np.ravel(posterior.convergence(name).rhat) > UNMIXED
    largest = distances.argmax(axis=0) if len(answers) else np.zeros(len(names), int)
    estimates = {row: answers[row].estimates(name) for row in set(largest.tolist()) if len(answers)}

    def element(k: int) -> tuple[tuple[int, float], Verdict]:
        shown = sorted((one for one in evidence if one.is_shown[k]), key=lambda one: -one.size[k])
        verdict = SENSITIVE if shown else UNCLEAR if any(one.is_open[k] for one in evidence) else ROBUST
        verdict = UNCLEAR if is_unsound[k] else verdict
        blamed = tuple(dict.fromkeys(one.blamed for one in shown if one.blamed)) if verdict == SENSITIVE else ()
        if verdict == SENSITIVE and not blamed:  # only all priors together reach the limit
            blamed = tuple(filter(None, [max(evidence[1:] or evidence, key=lambda one: one.size[k]).blamed]))
        moved: tuple[str | None, float, float, float] = None, math.nan, math.nan, math.nan
        if estimates and distances[row := largest[k], k] >= 0:
            own = estimates[row]
            moved = (
                answers[row].label,
                float(np.ravel(own.shift)[k]),
                float(np.ravel(own.mcse)[k]),
                float(distances[row, k]),
            )
        rank = (
            (ROBUST, UNCLEAR, SENSITIVE).index(verdict),
            max((np.nan_to_num(one.size[k]) for one in evidence), default=0),
        )
        return rank, Verdict(names[k], verdict, blamed, float(prior[k]), float(likelihood[k]), *moved, names[k])

    ranked = [element(k) for k in range(len(names))]
    worst = max(ranked, key=lambda pair: pair[0])[1]
    if len(index) == len(variable.shape):
        return worst
    elements = tuple(one for _, one in ranked)
    priors = tuple(dict.fromkeys(blamed for one in (worst, *elements) for blamed in one.priors))
    return Verdict(**vars(worst) | {"name": name, "priors": priors, "elements": elements})


def scaled_priors(study: Study) -> list[Prior]:
    """Those that a power changes."""
    return [one for one in study.priors if np.ptp(one.log_density) > 1e-9 * (1 + abs(one.log_density[0]))]


def _power_scaling(study: Study, name: str, sigmas: float) -> Iterator[_Evidence]:
    """All priors together, and then each alone."""
    priors, columns, below = scaled_priors(study), study.base.columns(name), study.base.marks(name)[2]
    total = sum((one.log_density for one in priors), np.zeros(len(below)))
    tests: list[tuple[str | None, np.ndarray]] = [(one.statement, one.log_density) for one in priors]
    for blamed, log_density in tests if len(tests) == 1 else [(None, total), *tests]:
        size = columns.power_scaling(log_density) / POWER_LIMIT
        # A prior on many elements varies so much that chance alone can reach the limit. So the slope must be real.
        is_real, large = np.zeros(len(size), bool), np.flatnonzero(size >= 1)
        some = below.reshape(len(below), len(LEVELS), -1)[:, :, large]
        products = (some - some.mean(axis=0)) * (log_density - log_density.mean())[:, None, None]
        if len(large):
            is_real[large] = (abs(products.mean(axis=0)) > sigmas * batch_error(products)).any(axis=0)
        yield _Evidence(blamed, size, is_real, size >= 1)
