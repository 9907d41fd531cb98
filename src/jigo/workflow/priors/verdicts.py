"""Whether a variable's posterior depends on the prior, and on which."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from jigo.graph import Role
from jigo.workflow.priors.answers import UNMIXED, Answer
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.measures import LEVELS, significance
from jigo.workflow.priors.study import Study

_ORDER = ROBUST, UNCLEAR, SENSITIVE = "robust", "unclear", "sensitive"
POWER_LIMIT = 0.05  # the threshold that the diagnostic's authors propose
DISTANCE_LIMIT = 0.3  # in sds; this shift leaves a 95% interval 94% of the other posterior
_PRECISE = 0.1  # of a limit; with a smaller error, a figure near the limit is really there


@dataclass(frozen=True)
class Verdict:
    """For an array, the figures are those of `element`, the most affected one, and `elements` has the verdict of each.

    `priors` are at fault, the worst first. `shift` is the change of the mean in posterior sds under `alternative`, the
    prior that moves the posterior most, and `distance` is the largest move of its 10%, 50% or 90% point.
    """

    name: str
    verdict: str
    priors: tuple[str, ...] = ()
    is_close: bool = False  # to the limit, beside its Monte Carlo error
    prior_sensitivity: float = math.nan
    likelihood_sensitivity: float = math.nan
    alternative: str | None = None
    shift: float = math.nan
    mcse: float = math.nan
    distance: float = math.nan
    element: str = ""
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
    """One test of each element. `size` and `error` are in units of its limit."""

    blamed: str | None
    size: np.ndarray
    error: np.ndarray
    is_shown: np.ndarray
    is_open: np.ndarray  # it counts neither way


@np.errstate(all="ignore")
def judge(study: Study, answers: Sequence[Answer], name: str, *, power_scaling: bool) -> Verdict:
    base, posterior = study.base, study.posterior
    variable, index = posterior.resolve(name)
    if not (names := variable.element_names(index, labelled=True)):
        return Verdict(name, ROBUST, element=name)
    sigmas, trusted = (
        significance(len(names) * len(LEVELS)),
        [k for k, answer in enumerate(answers) if answer.is_trusted],
    )
    moves = [_movement(answer, name, variable.name, len(names), sigmas) for answer in answers]
    figures: dict[str, Any] = {}
    scalings = (
        list(_power_scaling(study, name, sigmas, {answers[k].scenario.prior for k in trusted})) if power_scaling else []
    )
    if scalings:
        figures["prior_sensitivity"] = (scalings[0].size * POWER_LIMIT).tolist()
        figures["likelihood_sensitivity"] = base.columns(name).power_scaling(study.total(Role.LIKELIHOOD)).tolist()
    if trusted:
        sizes = np.nan_to_num([moves[k].size for k in trusted])
        largest = np.array(trusted)[sizes.argmax(axis=0)].tolist()
        estimates = {k: answers[k].estimates(name) for k in set(largest)}
        figures["alternative"] = [answers[k].label for k in largest]
        figures["distance"] = (sizes.max(axis=0) * DISTANCE_LIMIT).tolist()
        for key in ("shift", "mcse"):
            figures[key] = [float(np.ravel(getattr(estimates[k], key))[place]) for place, k in enumerate(largest)]
    is_unsound = ~np.isfinite(base.columns(name).values).all(axis=0) | (not base.is_trusted)
    if posterior.is_markov:
        is_unsound |= np.ravel(posterior.convergence(name).rhat) > UNMIXED
    evidence = scalings + moves
    elements = tuple(
        Verdict(
            element,
            *_decision(evidence, k, is_unsound[k]),
            element=element,
            **{key: own[k] for key, own in figures.items()},
        )
        for k, element in enumerate(names)
    )
    if len(index) == len(variable.shape):
        return elements[0]
    sizes = np.nan_to_num([test.size for test in evidence]).max(axis=0)
    worst = elements[max(range(len(names)), key=lambda k: (_ORDER.index(elements[k].verdict), sizes[k]))]
    priors = tuple(dict.fromkeys(blamed for verdict in (worst, *elements) for blamed in verdict.priors))
    return replace(
        worst, name=name, priors=priors, is_close=any(verdict.is_close for verdict in elements), elements=elements
    )


def _decision(evidence: Sequence[_Evidence], k: int, is_unsound: bool) -> tuple[str, tuple[str, ...], bool]:
    """One element's verdict, the priors at fault, and whether other draws might well give another verdict."""
    if is_unsound:
        return UNCLEAR, (), True
    ranked = sorted(evidence, key=lambda test: -test.size[k])
    shown = [test for test in ranked if test.is_shown[k]]
    is_certain = any(test.size[k] - 1 > 2 * test.error[k] for test in shown)
    is_close = not is_certain and any(
        abs(test.size[k] - 1) < 2 * test.error[k] and test.error[k] > _PRECISE for test in ranked
    )
    if not shown:
        return UNCLEAR if any(test.is_open[k] for test in evidence) else ROBUST, (), is_close
    # Where only all priors together reach the limit, the one that comes nearest is named.
    blamed = [test.blamed for test in shown if test.blamed] or [test.blamed for test in ranked if test.blamed][:1]
    return SENSITIVE, tuple(dict.fromkeys(blamed)), is_close


def _movement(answer: Answer, name: str, variable: str, count: int, sigmas: float) -> _Evidence:
    prior = answer.scenario.prior
    blamed, zeros, never = prior.statement if prior else answer.label, np.zeros(count), np.zeros(count, bool)
    if answer.failure and answer.weights is None:
        is_affected = (
            prior is None
            or answer.scenario.needs_refit
            or variable in [parameter.name for parameter in prior.parameters]
        )
        return _Evidence(blamed, zeros, zeros, never, never | is_affected)
    distance, error = (figure / DISTANCE_LIMIT for figure in answer.distance(name))
    is_shown = ((distance > 1) & (distance > sigmas * error)).any(axis=0) & answer.is_trusted
    is_open = ((distance > 1) | (error > 1)).any(axis=0) | (prior is None and not answer.is_trusted)
    largest = distance.argmax(axis=0), np.arange(count)
    return _Evidence(blamed, distance[largest], error[largest] * answer.is_trusted, is_shown, is_open)


def scaled_priors(study: Study) -> list[Prior]:
    """Those that a power changes."""
    return [prior for prior in study.priors if np.ptp(prior.log_density) > 1e-9 * (1 + abs(prior.log_density[0]))]


def _power_scaling(study: Study, name: str, sigmas: float, varied: Collection[Prior | None]) -> Iterator[_Evidence]:
    """All priors together, and then each alone.

    A figure within its error of the limit yields to the direct comparison, for priors that have been `varied`.
    """
    priors, columns = scaled_priors(study), study.base.columns(name)
    for group in [priors, *([prior] for prior in priors if len(priors) > 1)]:
        log_density = sum((prior.log_density for prior in group), np.zeros(len(columns.values)))
        size = columns.power_scaling(log_density) / POWER_LIMIT
        # A prior on many elements varies so much that chance alone can reach the limit.
        error, near = np.zeros(len(size)), np.flatnonzero(size > 0.5)
        error[near] = columns.power_scaling_error(log_density, near) / POWER_LIMIT
        is_open = (size >= 1) & any(prior not in varied for prior in group)
        is_shown = (is_open | (size - 1 > 2 * error)) & (size > sigmas * error)
        yield _Evidence(group[0].statement if len(group) == 1 else None, size, error, is_shown, is_open)
