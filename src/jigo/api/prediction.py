"""Predictions, expected values, effects and forecasts, from a density and its posterior."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from jigo.data import Data
from jigo.data.options import LARGEST_SEED, READING, whole_number
from jigo.data.spelling import listing
from jigo.inference.chains import stream
from jigo.inference.joint import as_written
from jigo.inference.outputs import posterior_from
from jigo.lowering.simulation.outcomes import FITTED, Outcomes, Stated, reads
from jigo.marginals.arguments import check_mass
from jigo.messages import prediction as say
from jigo.messages import simulation
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.language import in_callers_language
from jigo.messages.text import translate
from jigo.model.density import Density
from jigo.posterior import PARAMETERS, Posterior
from jigo.present.progress import progress_bar
from jigo.present.summary import Summary
from jigo.workflow import effects, prediction
from jigo.workflow.rows.new_rows import Fitted, for_generating, new_rows, next_rows
from jigo.workflow.rows.reading import Reading
from jigo.workflow.rows.scenario import Scenario
from jigo.workflow.running import points_of
from jigo.workflow.simulator import with_guessed_outcome
from jigo.workflow.standard_form import standard_form

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.marginals import Marginal
    from jigo.posterior.writing import File
    from jigo.present.checks import Checks, Statistic
    from jigo.present.table import Table
    from jigo.workflow.survival import Survival

STREAM = (0, 3)  # the key of a prediction's random numbers
MOST_STEPS = 1_000_000


class Prediction:
    """The predictive distribution of the outcomes, or that of their means, under their names in the program.

    `observed` has the values that the data gave them, where it did. `past` has the series that a forecast continues.
    """

    def __init__(self, posterior: Posterior, observed: Mapping[str, np.ndarray], lang: str) -> None:
        self.posterior, self.observed, self.lang = posterior, dict(observed), lang
        self.past: dict[str, np.ndarray] = {}
        self.titles: dict[str, str] = {}  # for an outcome that was read from one column, that column's name
        self._find_survival: Callable[[], Survival | None] = lambda: None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"survival": self.survival, "_find_survival": None}

    def _name(self, name: str | None) -> str:
        if name is None and len(self.posterior.variables) > 1:
            raise UsageError(say.NAME_OUTCOME(names=listing(self)))
        return next(iter(self)) if name is None else name

    def __iter__(self) -> Iterator[str]:
        return iter(self.posterior.variables)

    @in_callers_language
    def __getitem__(self, name: str) -> Marginal:
        return self.posterior.labelled(name, self.lang)

    @in_callers_language
    def draws(self, name: str | None = None) -> np.ndarray:
        """A read-only array of shape (chains, draws, *shape). The only outcome needs no name."""
        return self.posterior.draws(self._name(name))

    @property
    def warnings(self) -> tuple[str, ...]:
        """As `Fit.warnings`."""
        return tuple(translate(warning, self.lang) for warning in self.posterior.warnings)

    @cached_property
    def survival(self) -> Survival | None:
        """For censored data, the observed times, and simulated ones that are censored in the same way."""
        return self._find_survival()

    @in_callers_language
    def summary(
        self,
        *names: str,
        prob: float = 0.95,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        lang: str | None = None,
    ) -> Table:
        """Estimates and intervals for each predicted value."""
        return Summary(
            self.posterior,
            names,
            prob=prob,
            rope=rope,
            reference=reference,
            notes=self.posterior.details["notes"],
            lang=lang or self.lang,
        )

    @in_callers_language
    def check(self, *statistics: Statistic, outcome: str | None = None) -> Checks:
        """Compare statistics of the observed and the predicted outcome.

        Each is "mean", "sd", "median", "min", "max", "zeros", or a function from the outcome's array to a number.
        Censored data is checked by its Kaplan-Meier curve.
        """
        from jigo.present.checks import Checks
        from jigo.present.survival import survival_checks

        if not self.posterior.method.endswith("predictive"):
            raise UsageError(say.NO_CHECK_OF_MEANS)
        if self.survival and (outcome is None or outcome in self.survival.names):
            return survival_checks(self.survival, statistics, self.lang)
        name = self.posterior.resolve(self._name(outcome))[0].name
        drawn = self.posterior.details["drawn"][name]
        if name not in self.observed or not drawn.any():
            raise NoAnswerError(simulation.NOT_OBSERVED(name=name))
        return Checks(name, self.observed[name], self.draws(name), drawn, statistics, self.lang)

    @in_callers_language
    def plot(
        self, *names: str, kind: str | None = None, lang: str | None = None, file: File | None = None, **options: object
    ) -> Figure:
        """The observed among the predicted. `kind` is density, ecdf, bars, intervals, halfeye or forest.

        By default a forecast follows its past, expected values are a forest, and censored data is a survival curve.
        """
        from jigo.present.plots import regression, render
        from jigo.present.plots.outcomes import plot_prediction

        options, shown = options | {"lang": lang or self.lang}, names or tuple(self)
        if kind is None and all(name in self.past for name in shown):
            series = [regression.Series(self.titles.get(x, x), self.past[x], self.draws(x)) for x in shown]
            return render(regression.forecast, series, file=file, **options)
        if kind is None and self.survival and set(shown) <= set(self.survival.names):
            return render(regression.survival_curves, self.survival, file=file, **options)
        is_predictive = self.posterior.method.endswith("predictive")
        return plot_prediction(self, names, kind or (None if is_predictive else "forest"), file=file, **options)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


class OwnTable(Protocol):
    """A formula's table, whose columns the program's data is computed from."""

    @property
    def outcome_columns(self) -> Sequence[str]: ...

    @property
    def columns(self) -> effects.Table: ...
    def translate(self, data: object, reading: Reading) -> tuple[object, Reading]: ...


class Generated(NamedTuple):
    """The same draws of the parameters under other data, of which `absent` holds stand-ins."""

    density: Density
    data: Data
    posterior: Posterior
    absent: Collection[str]


def check_reading(options: Reading) -> None:
    if unknown := [key for key in options if key not in READING]:
        raise UsageError(say.NO_OPTION(name=unknown[0], known=listing(READING)))


def chosen_seed(seed: int | None, default: int | None) -> int:
    chosen = default if seed is None else whole_number("seed", seed, 0, LARGEST_SEED)
    return int.from_bytes(os.urandom(4)) if chosen is None else chosen


class Predictive:
    """The questions about outcomes that a density and its draws answer. `absent` data holds stand-ins."""

    def __init__(
        self,
        density: Density,
        posterior: Posterior,
        *,
        absent: Collection[str] = (),
        table: OwnTable | None = None,
        is_posterior: bool = True,
        roles: Stated = None,
        seed: int | None = None,
        progress: bool | None = None,
        lang: str = "en",
    ) -> None:
        self.is_exact, self.when = (
            is_posterior and posterior.method == "exact",
            "prior" if posterior.method == "prior" else "posterior",
        )
        self.table, self.seed, self.progress, self.lang = table, chosen_seed(seed, posterior.seed), progress, lang
        self.is_exact &= not density.model.integers
        density, posterior = standard_form(*as_written(density, posterior), roles)
        points = points_of(posterior)
        outcomes = with_guessed_outcome(density, Outcomes(density.model, roles), prediction.probes_of(points))
        self.fitted = Fitted(density, outcomes, points, tuple(absent))

    def predict(self, data: object, reading: Reading, draws: int | None, new_levels: bool, is_mean: bool) -> Prediction:
        check_reading(reading)
        self.fitted.outcomes.require_likelihood()
        scenario = self.fitted.own_rows() if data is None else new_rows(self.fitted, data, reading, new_levels)
        result = self._simulate(scenario, draws, is_mean)
        if self.is_exact and not (is_mean or scenario.drawn or scenario.past):
            from jigo.workflow.exact_prediction import closed_forms

            result.posterior.exact = closed_forms(self.fitted.density, scenario.density, scenario.outcomes)
        if scenario.outcomes.has_latent_times and not (is_mean or scenario.absent):
            from jigo.workflow.survival import censored_sets

            point = scenario.points(self.fitted.points[0, :1], stream(0))[0]
            result._find_survival = partial(
                censored_sets, scenario, point, result.posterior, stream(self.seed, *STREAM, 1)
            )
        return result

    def forecast(self, steps: int, data: object, reading: Reading, draws: int | None, new_levels: bool) -> Prediction:
        check_reading(reading)
        self.fitted.outcomes.require_likelihood()
        if self.fitted.absent:
            raise NoAnswerError(simulation.GIVEN_IN_PART(name=self.fitted.absent[0]))
        scenario = next_rows(self.fitted, whole_number("steps", steps, 1, MOST_STEPS), data, reading, new_levels)
        scenario.notes.append(say.AFTER)
        result = self._simulate(scenario, draws, is_mean=False)
        result.past = {name: self.fitted.density.values[name] for name in result}
        return result

    def _simulate(self, scenario: Scenario, draws: int | None, is_mean: bool) -> Prediction:
        draws, method = None if draws is None else whole_number("draws", draws), "expected" if is_mean else "predictive"
        with progress_bar(self.progress, self.lang) as report:
            generator, title = stream(self.seed, *STREAM), f"{self.when} {method}"
            found = prediction.predict(
                scenario, self.fitted.points, generator, method=title, draws=draws, is_mean=is_mean, progress=report
            )
        found.seed, outcomes = self.seed, scenario.outcomes
        observed = {
            source.name: scenario.density.values[source.name][scenario.window(source.name)]
            for source in outcomes.simulated
            if not any(origin.name in scenario.absent for origin in outcomes.origins[source])
        }
        result, origins = Prediction(found, observed, self.lang), self.fitted.density.data.origins
        result.titles = {name: origin.columns[0] for name, origin in origins.items() if len(origin.columns) == 1}
        return result

    @cached_property
    def columns(self) -> effects.Columns:
        own, table = effects.program_columns(self.fitted), self.table
        if table is None:
            return own
        return effects.Columns(
            table.columns, lambda rows: table.translate(rows, {}), own.aliases, table.outcome_columns
        )

    def effect(self, column: str, between: Sequence[object] | None, by: object, outcome: str | None) -> Prediction:
        with progress_bar(self.progress, self.lang) as report:
            found = effects.average_effect(self.fitted, self.columns, column, between, by, outcome, self.seed, report)
        return Prediction(found, {}, self.lang)

    def plot(
        self,
        x: str,
        by: object = None,
        outcome: str | None = None,
        prob: float = 0.95,
        file: File | None = None,
        **options: object,
    ) -> Figure:
        from jigo.present.plots import regression, render
        from jigo.workflow.curves import curves_along

        with progress_bar(self.progress, self.lang) as report:
            found = curves_along(self.fitted, self.columns, x, by, outcome, check_mass(prob), self.seed, report)
        return render(regression.curves, found, prob, lang=self.lang, file=file, **options)


def generate(
    density: Density, posterior: Posterior, absent: Collection[str], data: object, seed: int | None, reading: Reading
) -> Generated:
    """Run the later blocks again, on new data or with a new seed."""
    model, points = density.model, points_of(posterior)
    program, old = model.program, density.data
    check_reading(reading)
    used = reads(*program.parameters, *program.transformed_parameters, *program.generated_quantities)
    unused = [x.name for x in program.data if x.type.ndim and used.isdisjoint(model.graph.influenced([x]))]
    if data is not None:
        scenario = for_generating(Fitted(density, Outcomes(model, known=False), points), data, reading, unused)
        density = scenario.density
        absent = [*scenario.absent, *(name for name in absent if np.array_equal(old[name], density.data[name]))]
    if needed := [name for name in absent if name not in unused]:
        raise NoAnswerError(simulation.GIVEN_IN_PART(name=needed[0]))
    exact = {name: law for name, law in posterior.exact.items() if posterior.resolve(name)[0].block == PARAMETERS}
    record = {"stats": posterior.stats, "settings": posterior.settings, "details": posterior.details, "exact": exact}
    again = posterior_from(density, posterior.method, points, seed=chosen_seed(seed, posterior.seed), **record)
    again.variables = {name: variable for name, variable in again.variables.items() if not name.startswith(FITTED)}
    own = Data({name: density.data[name] for name in old}, density.data.labels, density.data.origins)
    return Generated(density, own, again, absent)
