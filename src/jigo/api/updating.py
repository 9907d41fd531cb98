"""What a fit's plots of updating need beyond the fit: its prior, its likelihood, and fits to less of the data."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.api.prediction import Derived
from jigo.data import Data
from jigo.inference import integrals
from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import DataError, ImproperError, JigoError, NoAnswerError, UsageError
from jigo.messages.simulation import NOT_A_POSTERIOR
from jigo.posterior import Posterior
from jigo.present.plots import updating
from jigo.present.plots.canvas import Canvas
from jigo.present.plots.marks import Marks
from jigo.present.plots.quantities import Element, elements
from jigo.syntax import tree
from jigo.workflow.prior_draws import draw_prior
from jigo.workflow.priors.answers import Answer
from jigo.workflow.priors.inventory import find_priors
from jigo.workflow.priors.scenario import Scenario
from jigo.workflow.simulation.outcomes import Outcomes
from jigo.workflow.simulation.running import points_of

if TYPE_CHECKING:
    from jigo.api.fit import Fit


class _Before:
    """A fit's prior, one element at a time."""

    def __init__(self, fit: Fit, roles: Any) -> None:
        if isinstance(fit, Derived):
            raise NoAnswerError(NOT_A_POSTERIOR)
        self.fit, self.outcomes = fit, Outcomes(fit.model.compiled, roles)

    @cached_property
    def _solved(self) -> Posterior | None:
        with suppress(NoAnswerError):
            exact = integrals.solve(integrals.prior_of(self.fit.density, self.outcomes.likelihood)).marginals
            return Posterior("exact", self.fit.posterior.variables.values(), {}, exact=exact)
        return None

    @cached_property
    def _drawn(self) -> Posterior:
        return draw_prior(self.fit.density, self.outcomes, chains=4, draws=2000, seed=self.fit.seed or 0)

    @cached_property
    def _own(self) -> Answer:
        density, posterior = self.fit.density, self.fit.posterior
        totals = density.term_totals(points_of(posterior).reshape(-1, density.dim))
        priors = find_priors(density, posterior, self.outcomes.roles, totals)
        return Answer(Scenario(""), posterior, density, priors=priors)

    def marginal(self, element: Element) -> Marginal:
        solved = self._solved if self.fit.posterior.exact else None
        return element.marginal(solved if solved and solved.is_exact(element.variable)[element.index] else self._drawn)

    def curve(self, element: Element) -> tuple[updating.LogCurve, bool]:
        """The log density, and whether it is proper. A statement of its own is exact however vague; draws are not."""
        if self._own.prior_pdf(element.title, np.zeros(1)) is not None:
            return lambda x: np.log(self._own.prior_pdf(element.title, x)), True  # type: ignore[arg-type]
        flat = [one.declared for one in self.outcomes.roles.flat if one.name == element.variable.name]
        if flat and flat[0] and flat[0].name in tree.PLAIN_TYPES and not (flat[0].lower and flat[0].upper):
            return np.zeros_like, False
        return self.marginal(element).logpdf, True

    def likelihood(self, element: Element) -> updating.LogCurve | None:
        """Of a model's only parameter, from the likelihood's own terms."""
        density, variable = self.fit.density, element.variable
        if density.dim != 1 or variable.size != 1 or not any(one.name == variable.name for one in density.parameters):
            return None

        def point(value: float) -> np.ndarray:
            with suppress(JigoError):  # on a bound
                return density.unconstrain({variable.name: np.full(variable.shape, value)})
            return np.full(1, np.nan)

        terms = [term.index for term in self.outcomes.likelihood]
        return lambda x: density.term_totals(np.array([point(value) for value in x]))[:, terms].sum(axis=1)


def update(canvas: Canvas, fit: Fit, names: Sequence[str], *, roles: Any = None) -> None:
    before = _Before(fit, roles)
    names = names or [one.name for one in before.outcomes.roles.top_level]
    updates = []
    for one in elements(canvas, fit.posterior, names, canvas.room(updating.MOST_PANELS), hardest=False):
        if one.variable.integer:
            raise NoAnswerError(say.NO_DENSITY(name=one.title))
        marginal, likelihood = one.marginal(fit.posterior), before.likelihood(one)
        updates.append(updating.Update(one.title, marginal, *before.curve(one), likelihood, fit.density.dim == 1))
    updating.update(canvas, updates)


def steps(
    canvas: Canvas,
    fit: Fit,
    names: Sequence[str],
    *,
    at: Any = None,
    data: Sequence[Any] | None = None,
    roles: Any = None,
    prob: Any = 0.95,
    interval: str = "hdi",
    point: str = "median",
) -> None:
    """The model is fitted again to the first rows of the data, or to each of `data`."""
    marks, before = Marks(prob, interval, point), _Before(fit, roles)
    names = names or [one.name for one in before.outcomes.roles.top_level]
    chosen = elements(canvas, fit.posterior, names, canvas.room(updating.MOST_PANELS), hardest=False)
    stages: dict[str, Any] = {}  # None for the prior
    if data is None:
        size = _row_count(fit, before.outcomes)
        for count in updating.step_counts(total := int(fit.data[size]), at):
            rows = fit if count == total else _first_rows(fit, size, count)
            stages[say.AFTER(count=count) if count else say.PRIOR] = rows if count else None
    elif at is None and isinstance(data, list | tuple) and 0 < len(data) < updating.MOST_STEPS:
        stages = {say.PRIOR: None} | {say.STEP(number=k + 1): one for k, one in enumerate(data)}
    else:
        raise UsageError(f"data must be a list of up to {updating.MOST_STEPS - 1} data sets, and comes without at.")
    labels, columns = [], []
    for label, stage in stages.items():
        marginals, is_doubtful = _stage(fit, before, stage, chosen)
        labels.append(say.DOUBTFUL(label=label) if is_doubtful else label)
        columns.append(marginals)
        if is_doubtful:
            canvas.note(say.HAS_WARNINGS)
    quantities = [(one.title, [column[k] for column in columns]) for k, one in enumerate(chosen)]
    updating.steps(canvas, labels, quantities, marks)


def _stage(fit: Fit, before: _Before, data: Any, chosen: Sequence[Element]) -> tuple[Sequence[Marginal | None], bool]:
    """The marginals, and whether their fit has warnings."""
    if data is None:
        with suppress(NoAnswerError):
            return [before.marginal(one) for one in chosen], False
        return [None] * len(chosen), False
    try:
        step = fit if data is fit else fit.model.fit(data, seed=fit.seed, progress=False)
    except ImproperError:
        return [None] * len(chosen), False
    except DataError as error:
        raise DataError(f"{error}\nThis is in the data of one step. Choose other steps with at= or data=.") from None
    posterior = step.posterior
    has = [all(np.less(one.index, posterior.variables[one.variable.name].shape)) for one in chosen]
    return [one.marginal(posterior) if ok else None for one, ok in zip(chosen, has, strict=True)], bool(step.warnings)


def _row_count(fit: Fit, outcomes: Outcomes) -> str:
    """The name of the one size that all outcomes begin with."""
    names = {one.name for one in outcomes.data}
    sizes = {one.sizes[0] if one.sizes else None for one in fit.model.compiled.declared if one.name in names}
    if len(sizes) != 1 or not isinstance(size := sizes.pop(), str):
        raise NoAnswerError(say.NO_ROWS)
    return size


def _first_rows(fit: Fit, size: str, count: int) -> Data:
    arrays = {
        one.name: np.array(fit.data[one.name][tuple(slice(count if n == size else None) for n in one.sizes)])
        for one in fit.model.compiled.declared
    }
    return replace(fit.data, arrays=arrays | {size: np.array(count)}, labels={}, origins={})
