"""Predictions from a fit, and draws from the prior."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from jigo.api import methods
from jigo.api.fit import Fit
from jigo.api.model import LARGEST_SEED, READING, Model
from jigo.data import Data
from jigo.data.spelling import listing
from jigo.inference.chains import stream
from jigo.inference.outputs import posterior_from
from jigo.lowering.simulation.outcomes import Outcomes, reads, spread
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.text import translate
from jigo.posterior import GENERATED, PARAMETERS, TRANSFORMED, Posterior
from jigo.present.summary import Summary
from jigo.workflow import prediction
from jigo.workflow.new_data import bind_partly, require_same_parameters
from jigo.workflow.running import points_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.marginals import Marginal
    from jigo.model.density import Density
    from jigo.present.checks import Checks, Statistic
    from jigo.present.table import Table

Stated = Mapping[int | str, str] | None
_KEY = (0, 3)


class Prediction:
    """The predictive distribution of the outcomes, under their names in the program.

    `observed` has the values that the data gave them, where it did.
    """

    def __init__(self, posterior: Posterior, observed: Mapping[str, np.ndarray], lang: str) -> None:
        self.posterior, self.observed, self.lang = posterior, dict(observed), lang
        self.titles: dict[str, str] = {}  # for an outcome that was read from one column, that column's name

    def _name(self, name: str | None) -> str:
        if name is None and len(self.posterior.variables) > 1:
            raise UsageError(f"The model has several outcomes, so name one: {listing(self)}.")
        return next(iter(self)) if name is None else name

    def __iter__(self) -> Iterator[str]:
        return iter(self.posterior.variables)

    def __getitem__(self, name: str) -> Marginal:
        return self.posterior.labelled(name, self.lang)

    def draws(self, name: str | None = None) -> np.ndarray:
        """A read-only array of shape (chains, draws, *shape). The only outcome needs no name."""
        return self.posterior.draws(self._name(name))

    @property
    def warnings(self) -> tuple[str, ...]:
        """As `Fit.warnings`."""
        return tuple(translate(warning, self.lang) for warning in self.posterior.warnings)

    def summary(self, *names: str, prob: float = 0.95, lang: str | None = None) -> Table:
        """Estimates and intervals for each predicted value."""
        return Summary(self.posterior, names, prob=prob, notes=self.posterior.details["notes"], lang=lang or self.lang)

    def check(self, *statistics: Statistic, outcome: str | None = None) -> Checks:
        """Compare statistics of the observed and the predicted outcome.

        Each is "mean", "sd", "median", "min", "max", "zeros", or a function from the outcome's array to a number.
        """
        from jigo.present.checks import Checks

        name = self.posterior.resolve(self._name(outcome))[0].name
        drawn = self.posterior.details["drawn"][name]
        if name not in self.observed or not drawn.any():
            raise NoAnswerError(say.NOT_OBSERVED(name=name))
        return Checks(name, self.observed[name], self.draws(name), drawn, statistics, self.lang)

    def plot(self, *names: str, kind: str | None = None, lang: str | None = None, **options: Any) -> Figure:
        """The observed among the predicted. `kind` is density, ecdf, bars, intervals, halfeye or forest."""
        from jigo.api.plotting import plot_prediction

        return plot_prediction(self, names, kind, lang=lang or self.lang, **options)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


class Derived(Fit):
    """Draws that are not the posterior of the data that comes with them, so questions about that data are refused."""

    is_posterior = False

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NoAnswerError(say.NOT_A_POSTERIOR)

    mle = map = priors = sensitivity = report = save = loo = waic = log_evidence = _refuse

    def summary(self, *names: str, prob: float = 0.95, lang: str | None = None) -> Table:
        return Summary(self.posterior, names, prob=prob, lang=lang or self.lang)


class Prior(Derived):
    """Draws of a model's variables from its prior. An outcome's name gives its prior predictive distribution."""

    roles: Stated = None

    @cached_property
    def predictive(self) -> Prediction:
        """One simulated set of outcomes for each draw."""
        return self.predict(roles=self.roles)

    def _holder(self, name: str) -> Posterior:
        stem = name.partition("[")[0].strip() if isinstance(name, str) else name
        is_data = isinstance(stem, str) and stem in self.density.values
        return self.predictive.posterior if is_data else self.posterior

    def __getitem__(self, name: str) -> Marginal:
        return self._holder(name).labelled(name, self.lang)

    def draws(self, name: str) -> np.ndarray:
        return self._holder(name).draws(name)

    def summary(self, *names: str, prob: float = 0.95, lang: str | None = None) -> Table:
        if names and all(self._holder(name) is not self.posterior for name in names):
            return self.predictive.summary(*names, prob=prob, lang=lang)
        notes = [] if self.posterior.details["independent"] else [say.PRIOR_BY_NUTS]
        return Summary(self.posterior, names, prob=prob, notes=notes, lang=lang or self.lang)

    def plot(self, *names: str, kind: str | None = None, **options: Any) -> Figure:  # type: ignore[override]
        """As `Fit.plot`; an outcome's name, or the kind "predictive", gives the prior predictive distribution."""
        if kind == "predictive" or (names and all(self._holder(name) is not self.posterior for name in names)):
            return self.predictive.plot(*names, kind=None if kind == "predictive" else kind, **options)
        return super().plot(*names, kind=kind, **options)

    def simulate(self, index: int = 0) -> tuple[dict[str, np.ndarray], Data]:
        """The parameters in one draw, counted from 0 along the chains, and a complete data set simulated from them."""
        points = points_of(self.posterior)
        index = methods.whole_number("index", index, 0, points.shape[0] * points.shape[1] - 1)
        point, outcomes = points[divmod(index, points.shape[1])], self._outcomes
        if reason := outcomes.prior_on_outcome():
            raise NoAnswerError(say.NO_DATA_SET(reason=reason))
        if derived := [one.name for one in outcomes.sources if one.origin != "data"]:
            raise NoAnswerError(say.NO_DATA_SET(reason=say.NOT_DATA(name=derived[0])))
        generator = stream(self.seed or 0, *_KEY, index)
        found = prediction.predict(self.density, outcomes, point[None, None], generator, method="", absent=self.absent)
        arrays = {name: np.array(found.draws(name)[0, 0]) for name in found.variables}
        origins = {name: origin for name, origin in self.data.origins.items() if name not in arrays}
        return self.density.constrain(point), Data({**self.data, **arrays}, self.data.labels, origins)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.model.compiled, self.roles)


def _check_reading(options: Mapping[str, Any]) -> None:
    if unknown := [key for key in options if key not in READING]:
        raise UsageError(f"There is no option {unknown[0]!r}. Those for reading data are {listing(READING)}.")


def _seed(seed: int | None, default: int | None) -> int:
    chosen = default if seed is None else methods.whole_number("seed", seed, 0, LARGEST_SEED)
    return int.from_bytes(os.urandom(4)) if chosen is None else chosen


def prior_of(
    model: Model, data: Any, chains: int, draws: int, seed: int | None, roles: Stated, lang: str, **reading: Any
) -> Prior:
    from jigo.workflow.prior_draws import draw_prior

    outcomes, seed = Outcomes(model.compiled, roles), _seed(seed, None)
    _check_reading(reading)
    optional = [] if outcomes.prior_on_outcome() else _optional(model, outcomes)
    density, absent = bind_partly(model.compiled, data, reading, optional, seed)
    chains, draws = methods.whole_number("chains", chains), methods.whole_number("draws", draws)
    posterior = draw_prior(density, outcomes, chains=chains, draws=draws, seed=seed)
    prior = Prior(model, density.data, posterior, density=density, lang=lang)
    prior.roles, prior.absent = roles, absent
    if absent and reads(*model.compiled.program.generated_quantities) & outcomes.origins.keys():
        # Quantities such as log_lik would be computed from the stand-ins.
        variables = prior.posterior.variables
        prior.posterior.variables = {name: one for name, one in variables.items() if one.block != GENERATED}
    return prior


def _optional(model: Model, outcomes: Outcomes) -> list[str]:
    """The outcomes that the data may leave out: those on which no parameter, plain or transformed, depends."""
    program = model.compiled.program
    needed = outcomes.touched(*program.parameters, *program.transformed_parameters)
    return [one.name for one in outcomes.data if not any(one in outcomes.origins[other] for other in needed)]


def predict(fit: Fit, data: Any, draws: int | None, seed: int | None, roles: Stated, **reading: Any) -> Prediction:
    outcomes, points, seed = Outcomes(fit.model.compiled, roles), points_of(fit.posterior), _seed(seed, fit.seed)
    density, absent = fit.density, fit.absent
    _check_reading(reading)
    draws = None if draws is None else methods.whole_number("draws", draws)
    if data is not None:
        names = [one.name for one in outcomes.data]
        density, absent = bind_partly(fit.model.compiled, data, reading, names, fit.seed, fit.data)
        require_same_parameters(fit.density, density, points, (TRANSFORMED, "model"), names)
    method = "prior predictive" if fit.method == "prior" else "posterior predictive"
    found = prediction.predict(
        density, outcomes, points, stream(seed, *_KEY), method=method, draws=draws, absent=absent
    )
    found.seed = seed
    if fit.method == "exact" and not isinstance(fit, Derived):
        from jigo.workflow.exact_prediction import closed_forms

        found.exact = closed_forms(fit.density, density, outcomes)
    result = Prediction(found, _observed(density, outcomes, absent), fit.lang)
    result.titles = {name: one.columns[0] for name, one in density.data.origins.items() if len(one.columns) == 1}
    return result


def _observed(density: Density, outcomes: Outcomes, absent: Collection[str]) -> dict[str, np.ndarray]:
    known = [source for source in outcomes.sources if not any(one.name in absent for one in outcomes.origins[source])]
    return {source.name: density.values[source.name] for source in known}


def generate(fit: Fit, data: Any, seed: int | None, **reading: Any) -> Fit:
    program, points = fit.model.compiled.program, points_of(fit.posterior)
    density, absent = fit.density, fit.absent
    _check_reading(reading)
    used = reads(*program.parameters, *program.transformed_parameters, *program.generated_quantities)
    unused = [one.name for one in program.data if one.type.ndim and used.isdisjoint(spread(program, [one]))]
    if data is not None:
        density, lacking = bind_partly(fit.model.compiled, data, reading, unused, fit.seed, fit.data)
        require_same_parameters(fit.density, density, points, (TRANSFORMED, GENERATED), ())
        absent = [*lacking, *(name for name in absent if np.array_equal(fit.data[name], density.data[name]))]
    if needed := [name for name in absent if name not in unused]:
        raise NoAnswerError(say.GIVEN_IN_PART(name=needed[0]))
    old = fit.posterior
    exact = {name: one for name, one in old.exact.items() if old.resolve(name)[0].block == PARAMETERS}
    record = {"stats": old.stats, "settings": old.settings, "details": old.details, "exact": exact}
    again = Derived(
        fit.model,
        density.data,
        posterior_from(density, old.method, points, seed=_seed(seed, fit.seed), **record),
        density=density,
        lang=fit.lang,
    )
    again.absent = absent
    return again
