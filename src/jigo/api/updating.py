"""What a fit's plots of updating need beyond the fit: its prior, its likelihood, and fits to less of the data."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from jigo.data import Data
from jigo.graph.classify import Stated
from jigo.inference import integrals
from jigo.inference.joint import joint_density
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import DataError, ImproperError, JigoError, NoAnswerError, UsageError
from jigo.messages.many import BAD_STEPS, IN_ONE_STEP
from jigo.messages.simulation import NOT_A_POSTERIOR
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.given import unconstrain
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
from jigo.workflow.running import points_of


class Refittable(Protocol):
    """What these plots use of a Model."""

    @property
    def compiled(self) -> CompiledModel: ...
    def fit(self, data: object, /, *, seed: int | None, progress: bool) -> Fit: ...


class Fit(Protocol):
    """What these plots use of a Fit."""

    data: Data
    posterior: Posterior
    is_posterior: bool

    @property
    def model(self) -> Refittable: ...
    @property
    def density(self) -> Density: ...


class _Prior:
    """A fit's prior, one element at a time."""

    def __init__(self, fit: Fit, roles: Stated | None) -> None:
        if not fit.is_posterior:
            raise NoAnswerError(NOT_A_POSTERIOR)
        self.fit, self.outcomes = fit, Outcomes(fit.density.model, roles)

    @cached_property
    def _solved(self) -> Posterior | None:
        with suppress(NoAnswerError):
            exact = integrals.solve(integrals.prior_of(self.fit.density, self.outcomes.likelihood)).marginals
            return Posterior("exact", self.fit.posterior.variables.values(), {}, exact=exact)
        return None

    @cached_property
    def _drawn(self) -> Posterior:
        joint = joint_density(self.fit.density)
        return draw_prior(
            joint, Outcomes(joint.model, self.outcomes.stated), chains=4, draws=2000, seed=self.fit.posterior.seed or 0
        )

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
        flat = [parameter.declared for parameter in self.outcomes.roles.flat if parameter.name == element.variable.name]
        if flat and flat[0] and flat[0].name in tree.PLAIN_TYPES and not (flat[0].lower and flat[0].upper):
            return np.zeros_like, False
        return self.marginal(element).logpdf, True

    def likelihood(self, element: Element) -> updating.LogCurve | None:
        """Of a model's only parameter, from the likelihood's own terms."""
        density, variable = self.fit.density, element.variable
        if (
            density.dim != 1
            or variable.size != 1
            or variable.name not in (output.name for output in density.parameters)
        ):
            return None

        def point(value: float) -> np.ndarray:
            with suppress(JigoError):  # on a bound
                return unconstrain(density, {variable.name: np.full(variable.shape, value)})
            return np.full(1, np.nan)

        terms = [term.index for term in self.outcomes.likelihood]
        return lambda x: density.term_totals(np.array([point(value) for value in x]))[:, terms].sum(axis=1)


def update(canvas: Canvas, fit: Fit, names: Sequence[str], *, roles: Stated | None = None) -> None:
    prior = _Prior(fit, roles)
    names = names or [parameter.name for parameter in prior.outcomes.roles.top_level]
    updates = []
    for element in elements(canvas, fit.posterior, names, canvas.room(updating.MOST_PANELS), hardest=False):
        if element.variable.integer:
            raise NoAnswerError(say.NO_DENSITY(name=element.title))
        marginal, likelihood = element.marginal(fit.posterior), prior.likelihood(element)
        updates.append(
            updating.Update(element.title, marginal, *prior.curve(element), likelihood, fit.density.dim == 1)
        )
    updating.update(canvas, updates)


def steps(
    canvas: Canvas,
    fit: Fit,
    names: Sequence[str],
    *,
    at: Sequence[int] | None = None,
    data: Sequence[object] | None = None,
    roles: Stated | None = None,
    prob: float | Sequence[float] = 0.95,
    interval: str = "hdi",
    point: str = "median",
) -> None:
    """The model is fitted again to the first rows of the data, or to each of `data`."""
    marks, prior = Marks(prob, interval, point), _Prior(fit, roles)
    names = names or [parameter.name for parameter in prior.outcomes.roles.top_level]
    chosen = elements(canvas, fit.posterior, names, canvas.room(updating.MOST_PANELS), hardest=False)
    stages: dict[str, object] = {}  # None for the prior
    if data is None:
        size = _row_count(fit, prior.outcomes)
        for count in updating.step_counts(total := int(fit.data[size]), at):
            rows = fit if count == total else _first_rows(fit, size, count)
            stages[say.AFTER(count=count) if count else say.PRIOR] = rows if count else None
    elif at is None and isinstance(data, list | tuple) and 0 < len(data) < updating.MOST_STEPS:
        stages = {say.PRIOR: None} | {say.STEP(number=k + 1): rows for k, rows in enumerate(data)}
    else:
        raise UsageError(BAD_STEPS(most=updating.MOST_STEPS - 1))
    labels, columns = [], []
    for label, stage in stages.items():
        marginals, is_doubtful = _stage(fit, prior, stage, chosen)
        labels.append(say.DOUBTFUL(label=label) if is_doubtful else label)
        columns.append(marginals)
        if is_doubtful:
            canvas.note(say.HAS_WARNINGS)
    quantities = [(element.title, [column[k] for column in columns]) for k, element in enumerate(chosen)]
    updating.steps(canvas, labels, quantities, marks)


def _stage(fit: Fit, prior: _Prior, data: object, chosen: Sequence[Element]) -> tuple[Sequence[Marginal | None], bool]:
    """The marginals, and whether their fit has warnings."""
    if data is None:
        with suppress(NoAnswerError):
            return [prior.marginal(element) for element in chosen], False
        return [None] * len(chosen), False
    try:
        step = fit if data is fit else fit.model.fit(data, seed=fit.posterior.seed, progress=False)
    except ImproperError:
        return [None] * len(chosen), False
    except DataError as error:
        raise DataError(IN_ONE_STEP(problem=error.message)) from None
    posterior = step.posterior
    marginals = [element.marginal(posterior) if _has(posterior, element) else None for element in chosen]
    return marginals, bool(posterior.warnings)


def _has(posterior: Posterior, element: Element) -> bool:
    """With fewer rows a variable may have fewer elements."""
    return all(np.less(element.index, posterior.resolve(element.variable.name)[0].shape))


def _row_count(fit: Fit, outcomes: Outcomes) -> str:
    """The name of the one size that all outcomes begin with."""
    names = {outcome.name for outcome in outcomes.data}
    sizes = {next(iter(variable.sizes), None) for variable in fit.model.compiled.declared if variable.name in names}
    if len(sizes) != 1 or not isinstance(size := sizes.pop(), str):
        raise NoAnswerError(say.NO_ROWS)
    return size


def _first_rows(fit: Fit, size: str, count: int) -> Data:
    arrays = {}
    for variable in fit.model.compiled.declared:
        kept = tuple(slice(count if extent == size else None) for extent in variable.sizes)
        arrays[variable.name] = np.array(fit.data[variable.name][kept])
    return replace(fit.data, arrays=arrays | {size: np.array(count)}, origins={})
