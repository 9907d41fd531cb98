"""The posterior under one prior, and how it differs from the fit's own."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

import jigo.marginals as marginals
from jigo.marginals import Marginal
from jigo.messages import swaps as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.model.swap import Choice
from jigo.posterior import PARAMETERS, Posterior
from jigo.syntax.tree import PLAIN_TYPES
from jigo.workflow.priors.distributions import Distribution, Numbers
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.measures import (
    LEVELS,
    Columns,
    batch_error,
    normal_density,
    normal_score,
    paired,
    without_rounding_noise,
)
from jigo.workflow.priors.scenario import Scenario

REWEIGHTED = "reweighted"
UNMIXED = 1.1  # an R-hat past which no comparison can be trusted


class Estimates(NamedTuple):
    """One value for each element. `shift` is that of the mean, in the fit's own posterior sds, and `mcse` its error."""

    mean: Numbers
    sd: Numbers
    low: Numbers
    high: Numbers
    shift: Numbers
    mcse: Numbers


@dataclass(eq=False)
class Answer:
    """With `weights`, the draws are the fit's own. With a `failure` that says why, there is no trusted answer."""

    scenario: Scenario
    posterior: Posterior
    density: Density
    base: Answer | None = None
    weights: np.ndarray | None = None
    pareto_k: float = math.nan
    failure: str = ""
    priors: list[Prior] = field(default_factory=list)  # of the fit itself
    probability: float = math.nan  # of the conclusion
    probability_mcse: float = math.nan
    _columns: dict[str, Columns] = field(init=False, default_factory=dict)
    _marks: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = field(init=False, default_factory=dict)
    _moments: dict[str, tuple[np.ndarray, np.ndarray]] = field(init=False, default_factory=dict)

    def __repr__(self) -> str:
        return f"<posterior under {self.label}: {self.failure or self.method}>"

    @property
    def label(self) -> str:
        return self.scenario.label

    @property
    def value(self) -> float | None:
        return self.scenario.value

    @property
    def method(self) -> str:
        return "" if self.failure else self.posterior.method if self.weights is None else REWEIGHTED

    @cached_property
    def is_trusted(self) -> bool:
        """Whether it has no failure and, if it is a run of its own, its chains have mixed."""
        posterior = self.posterior
        if self.failure or self.weights is not None or not posterior.is_markov:
            return not self.failure
        names = [variable.name for variable in posterior.variables.values() if variable.block == PARAMETERS]
        return not any((posterior.convergence(name).rhat > UNMIXED).any() for name in names)

    def columns(self, name: str) -> Columns:
        if self.base and self.base.posterior is self.posterior:
            return self.base.columns(name)
        if name not in self._columns:
            draws = self.posterior.draws(name)
            values = draws.reshape(math.prod(draws.shape[:2]), math.prod(draws.shape[2:]))
            self._columns[name] = Columns(without_rounding_noise(np.ascontiguousarray(values, float)))
        return self._columns[name]

    def _shape(self, name: str) -> tuple[int, ...]:
        variable, index = self.posterior.resolve(name)
        return variable.shape[len(index) :]

    def _exact(self, name: str) -> Marginal | None:
        variable, index = self.posterior.resolve(name)
        is_exact = self.weights is None and variable.size and self.posterior.is_exact(variable)[index].all()
        return self.posterior.marginal(name) if is_exact else None

    def marginal(self, name: str) -> Marginal:
        if self.failure:
            raise NoAnswerError(say.FAILED_UNDER(label=self.label, reason=self.failure))
        if self.weights is None:
            return self.posterior.marginal(name)
        variable, index = self.posterior.resolve(name)
        count, (lower, upper) = len(self.weights), variable.bounds(index)
        values = self.columns(name).quantiles((np.arange(count) + 0.5) / count, self.weights)
        values = (values.round() if variable.integer else values).reshape(count, *self._shape(name))
        return marginals.Draws(values, lower=lower, upper=upper, integer=variable.integer)

    def moments(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        if name not in self._moments:
            if exact := self._exact(name):
                self._moments[name] = np.ravel(exact.mean()), np.ravel(exact.sd())
            else:
                values = self.columns(name).values
                weights = np.full(len(values), 1 / len(values)) if self.weights is None else self.weights
                mean = np.where(np.ptp(values, axis=0) == 0, values[0], weights @ values)
                self._moments[name] = mean, np.sqrt(weights @ np.square(values - mean))
        return self._moments[name]

    @np.errstate(all="ignore")
    def estimates(self, name: str, prob: float = 0.95) -> Estimates:
        """With the ends of the equal-tailed interval."""
        shape, base = self._shape(name), self.base or self
        if self.failure:
            return Estimates(*(np.full(shape, np.nan)[()] for _ in Estimates._fields))
        (mean, sd), (own_mean, own_sd), exact = self.moments(name), base.moments(name), self._exact(name)
        tails = np.array([1 - prob, 1 + prob]) / 2
        low, high = exact.eti(prob) if exact else self.columns(name).quantiles(tails, self.weights)
        if self.base is None:
            change, error = np.zeros((2, len(mean)))
        elif self.weights is None:
            errors = [
                np.zeros(len(mean)) if answer._exact(name) else batch_error(answer.columns(name).values)
                for answer in (self, base)
            ]
            change, error = mean - own_mean, np.hypot(errors[0], errors[1])
        else:
            change, error = paired(self.weights, self.columns(name).values, base.columns(name).values)
            mean = np.where(np.isfinite(own_mean), own_mean + change, mean)
        scale = np.where((own_sd > 0) & (own_sd < np.inf), own_sd, np.nan)
        return Estimates(
            *(np.reshape(figure, shape)[()] for figure in (mean, sd, low, high, change / scale, error / scale))
        )

    def marks(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The 10%, 50% and 90% points, the probability at or below each, and whether each draw is."""
        if name not in self._marks:
            columns, exact = self.columns(name), self._exact(name)
            if exact:
                points = exact.quantile(LEVELS.reshape(-1, *[1] * len(exact.shape)))
            else:
                points = columns.sorted[:, (LEVELS * len(columns.values)).astype(int)].T
            below = _below(columns.values, points)
            self._marks[name] = points, np.ravel(exact.cdf(points)) if exact else below.mean(axis=0), below
        return self._marks[name]

    def distance(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """How far the fit's 10%, 50% and 90% points move, in normal scores, with errors: a row for each point.

        For a normal posterior that shifts, this is the shift in sds. It also sees a change of spread, needs no moments,
        and is the same for a variance as for its sd.
        """
        assert self.base is not None
        points, before, below = self.base.marks(name)
        if exact := self._exact(name):
            change, error = np.ravel(exact.cdf(points)) - before, np.zeros(len(before))
        else:
            now = below if self.posterior is self.base.posterior else _below(self.columns(name).values, points)
            change, error = (
                (now.mean(axis=0) - before, batch_error(now))
                if self.weights is None
                else paired(self.weights, now, below)
            )
        start, stop = normal_score(before), normal_score(before + change)
        if self.weights is None and not self.base._exact(name):
            error = np.hypot(error, batch_error(below))
        # The slope between the two scores turns an error in probability into one in score.
        slope = np.where(
            abs(stop - start) > 1e-6, abs(change) / np.maximum(abs(stop - start), 1e-6), normal_density(start)
        )
        return abs(stop - start).reshape(len(LEVELS), -1), (error / np.maximum(slope, 1e-4)).reshape(len(LEVELS), -1)

    def prior_pdf(self, name: str, x: Numbers) -> np.ndarray | None:
        """The density that this answer's prior gives a scalar, within its bounds; None if it has none of its own."""
        variable, index = self.posterior.resolve(name)
        names, x = (variable.element_name(index), variable.name), np.asarray(x, float)
        for swap in self.scenario.swaps:
            if swap.place.name in names:
                return _choice_pdf(swap.choice, x, *map(float, variable.bounds(index)))
        own = [prior for prior in (self.base or self).priors if prior.name.partition("[")[0] == variable.name]
        own = [prior for prior in own if prior.name == names[0]] or own
        if len(own) != 1 or self.scenario.data or (self.scenario.prior is own[0]):
            return None
        is_whole = own[0].values.shape[1] == variable.size and len(variable.shape) == 1
        return prior_pdf(own[0], x, index[0] if is_whole and index else None)


def _below(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (values[:, None] <= np.reshape(points, (len(LEVELS), -1))).reshape(len(values), -1)


def _choice_pdf(choice: Choice, x: np.ndarray, lower: float, upper: float) -> np.ndarray | None:
    lower, upper = max(lower, choice.support[0]), min(upper, choice.support[1])
    inside = (x >= lower) & (x <= upper)
    if choice.drawn is not None:
        return np.asarray(inside * choice.drawn.pdf(x) / (choice.drawn.cdf(upper) - choice.drawn.cdf(lower)))
    if choice.family is None:
        return inside / (upper - lower) if math.isfinite(upper - lower) else None
    return Distribution.of(choice.family, choice.arguments, lower, upper).pdf(x) if choice.is_numeric else None


def prior_pdf(prior: Prior, x: np.ndarray, element: int | None = None) -> np.ndarray | None:
    """With no `element`, all elements must have the same distribution."""
    if prior.term is None:
        declared = prior.parameters[0].declared
        is_plain = declared and declared.name in PLAIN_TYPES and not prior.is_partial
        return _choice_pdf(Choice(), x, *prior.bounds) if is_plain else None
    if prior.distribution is None or prior.is_conditional or "lkj" in (prior.family or ""):
        return None
    rows = [argument[0] for argument in prior.distribution.arguments]
    if element is None and any(np.ptp(row) for row in rows):
        return None
    return prior.distribution._replace(arguments=tuple(row[element or 0] for row in rows)).pdf(x)
