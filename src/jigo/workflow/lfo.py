"""Leave-future-out cross-validation (Bürkner, Gabry and Vehtari 2020): each row is predicted from those before it.

With L(t) the likelihood of the first t rows, p(y[t] | y[1:t-1]) is the mean of L(t) / L(t-1) over the posterior given
t - 1 rows, in which any latents of row t are drawn from their own terms. Only the likelihood's total is used, so this
serves a hidden Markov model or a Gaussian process as well as an autoregression. From each fit, the ratios reweight its
draws for the following rows, until the weights are no longer sound and the model is fitted again.
"""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from jigo.inference.chains import stream
from jigo.lowering.simulation.outcomes import FITTED, Outcomes, Stated, quoted
from jigo.messages import comparing as say
from jigo.messages.errors import DataError, NoAnswerError, UsageError
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.posterior.psis import Smoothed, psis
from jigo.workflow.loo import Scores, is_sound
from jigo.workflow.many import Cluster, run_each
from jigo.workflow.observed import Observed, on_scale
from jigo.workflow.refits import Refitter
from jigo.workflow.rows.new_rows import Fitted
from jigo.workflow.rows.plan import Dependence, RowPlan
from jigo.workflow.rows.scenario import require_own_distribution
from jigo.workflow.running import Progress, named
from jigo.workflow.scale import find_scale
from jigo.workflow.simulator import Simulator

_KEY = (0, 10)
# Stretches of the series are scored apart, each from a fit of its own. A posterior moves about as far while its rows
# grow by this factor as reweighting can follow, so few fits are added by that.
_GROWTH = 1.5
_SHORTEST = 10


@dataclass
class Steps:
    """The rows after the `first`, as the units of a criterion."""

    first: int
    count: int
    observed: Observed
    doubt: str | None
    notes: list[str]
    cells: None = None

    @property
    def description(self) -> str:
        return say.ONE_STEP(first=self.first)

    def names(self, units: np.ndarray | None = None) -> list[str]:
        return [str(self.first + unit + 1) for unit in (range(self.count) if units is None else units)]


@dataclass
class _Series:
    """What each stretch needs. Another process finds the plan again."""

    density: Density
    stated: Stated
    guess: str | None
    probes: np.ndarray
    size: str
    refit: Refitter

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "plan"}

    @cached_property
    def plan(self) -> RowPlan:
        outcomes = Outcomes(self.density.model, self.stated, guess=self.guess)
        return RowPlan(self.density, outcomes, self.probes, [self.size])

    def first_rows(self, count: int) -> Density:
        try:
            return self.plan.bind(self.plan.take({self.size: np.arange(count)}))
        except DataError as error:
            raise NoAnswerError(say.NO_PREFIX(count=count, reason=error.message)) from None

    def log_likelihood(self, density: Density, points: np.ndarray) -> np.ndarray:
        totals = density.term_totals(points)[:, [term.index for term in self.plan.outcomes.likelihood]].sum(axis=1)
        return np.where(np.isnan(totals), -np.inf, totals)


def lfo(
    posterior: Posterior,
    fitted: Fitted,
    first: int | None,
    executor: Executor | Cluster | None,
    progress: Progress | None,
) -> Scores:
    outcomes, plan = fitted.outcomes, fitted.series_plan()
    outcomes.require_likelihood()
    (size,) = plan.sizes
    length = plan.count(size)
    first = max(length // 2, 1) if first is None else first
    if first > length - 2:
        raise UsageError(say.FIRST_TOO_LATE(most=length - 2, count=length))
    for term in plan.outcomes.likelihood:  # a sum over the rows that a formula takes would be kept as a summary
        if not (term.density or term.loops) and any(variable.name.startswith(FITTED) for variable in term.reach.data):
            raise NoAnswerError(say.NO_ROWS(where=quoted(term)))
    for parameter in plan.parameters:
        require_own_distribution(outcomes, parameter)
    if plan.dependence is not Dependence.NONE and _is_read_by_terms(fitted, plan):
        plan.require_causal()
    scale = find_scale(fitted.density, outcomes, plan.probes)
    series = _Series(fitted.density, outcomes.stated, outcomes.guess, plan.probes, str(size), Refitter.like(posterior))
    series.plan, ends = plan, [first]
    while ends[-1] < length:
        ends.append(min(max(math.ceil(_GROWTH * ends[-1]), ends[-1] + _SHORTEST), length))
    report = named(progress, say.REFITTING)
    results = run_each(_score_stretch, series, pairwise(ends), executor=executor, progress=report)
    if error := next((result for result in results if isinstance(result, Exception)), None):
        raise error
    elpd, k, is_refit, is_unmixed = np.vstack([result for result in results if not isinstance(result, Exception)]).T
    observed, notes = on_scale(fitted.density, outcomes, scale)
    if scale.log_jacobians is not None and scale.log_jacobians.any():
        elpd = elpd + _by_row(fitted, plan, scale.log_jacobians)[first:]
    notes += [say.WHOLE_SUMMARIES] if plan.model is not fitted.density.model else []
    steps, refitted = Steps(first, length - first, observed, scale.doubt, notes), np.flatnonzero(is_refit).tolist()
    scores = Scores("lfo", steps, elpd, np.full(len(elpd), np.nan), k, refitted, [say.FITS(count=len(refitted))])
    if is_unmixed.any():
        scores.warnings.append(say.STEPS_UNMIXED(count=int(is_unmixed.sum()), row=first + int(is_unmixed.argmax())))
    return scores


def _is_read_by_terms(fitted: Fitted, plan: RowPlan) -> bool:
    try:
        return Simulator(fitted.density, fitted.outcomes, plan.probes).is_by_terms
    except NoAnswerError:
        return False


def _by_row(fitted: Fitted, plan: RowPlan, values: np.ndarray) -> np.ndarray:
    """Sums of a value for each cell of the outcomes. A source shorter than the series holds its last rows."""
    (size,), start = plan.sizes, 0
    sums = np.zeros(plan.count(size))
    for source in fitted.outcomes.simulated:
        array = fitted.density.values[source.name]
        own, start = values[start : start + array.size].reshape(array.shape), start + array.size
        if any(axes := plan.axes.of_variable(source)):
            rows = np.moveaxis(own, axes.index(True), 0)
            sums[len(sums) - len(rows) :] += rows.reshape(len(rows), -1).sum(axis=1)
    return sums


def _score_stretch(series: _Series, ends: tuple[int, int]) -> np.ndarray:
    """For each row: its log predictive density, Pareto k, whether it has a new fit, and whether that one is unmixed."""
    found, density = [], series.first_rows(ends[0])
    weights = Smoothed(np.zeros(1), np.array(np.inf))  # unsound, so that the stretch starts with a fit
    for count in range(*ends):
        k, is_refit, has_converged = math.nan, not is_sound(weights), True
        if is_refit:
            points, has_converged = series.refit(density, count)
            at_fit = before = series.log_likelihood(density, points)
            log_weights = np.full(len(points), -math.log(len(points)))
        else:
            log_weights, k = weights.log_weights, float(weights.k)
        longer = series.first_rows(count + 1)
        points = series.plan.lengthened(density, longer).points(points, stream(series.refit.seed, *_KEY, count))
        after = series.log_likelihood(longer, points)
        is_alive = before > -np.inf
        found.append(
            (
                np.logaddexp.reduce(log_weights[is_alive] + after[is_alive] - before[is_alive]),
                k,
                is_refit,
                not has_converged,
            )
        )
        if not np.isfinite(found[-1][0]):
            raise NoAnswerError(say.NOT_FINITE(unit=count + 1))
        density, before, weights = longer, after, psis(after - at_fit)
    return np.array(found, float)
