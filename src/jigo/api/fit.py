"""What a fit answers. Each method hands the work to a lower layer, which it imports when first called."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NoReturn

from jigo.api.fitted import ModelType
from jigo.messages.errors import NoAnswerError
from jigo.messages.language import in_callers_language
from jigo.messages.simulation import NOT_A_POSTERIOR
from jigo.model.density import Density

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import numpy as np
    import pandas as pd
    import polars as pl
    from matplotlib.figure import Figure

    from jigo.api.assessing import Assessment
    from jigo.api.estimate import Estimate
    from jigo.api.prediction import Prediction, Predictive
    from jigo.data import Data
    from jigo.inference.optimise.estimates import Optimum
    from jigo.marginals import Marginal
    from jigo.posterior import Posterior
    from jigo.present.comparing import Criterion, LogEvidence
    from jigo.present.priors import Audit
    from jigo.present.sensitivity import Sensitivity
    from jigo.present.table import Table
    from jigo.workflow.many import Cluster


class Fit(Generic[ModelType]):
    """The posterior of a model for some data, by any method.

    Variables are named as in Stan, from 1: "beta", "beta[2]", "L[2,1]", or by label, "a[Osaka]". Any Stan expression
    on them serves as a name too: "b[,2]", "exp(b[2] - b[1])".
    """

    is_posterior = True  # false for draws from the prior, and for those generated from other data
    absent: Collection[str] = ()  # variables that the data lacked, and that hold stand-ins

    def __init__(
        self, model: ModelType, data: Data, posterior: Posterior, *, density: Density | None = None, lang: str = "en"
    ) -> None:
        self.model, self.data, self.posterior, self.lang = model, data, posterior, lang
        self._density = density
        self.optima: dict[str, Optimum] = {}  # those of "mle" and "map" that have been found
        self.versions: dict[str, str] | None = None  # of what made a loaded fit

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"optima": {}, "_density": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from jigo.api.saving import restore_draws

        vars(self).update(state)
        restore_draws(self)

    @property
    def density(self) -> Density:
        """The model with this fit's data. A loaded fit compiles it only when a question needs it."""
        if self._density is None:
            self._density = Density.of(self.model.compiled, self.data, self.seed)
        return self._density

    @property
    def method(self) -> str:
        """The method that answered, such as "exact" or "nuts"; never "auto"."""
        return self.posterior.method

    @property
    def seed(self) -> int | None:
        """The seed that repeats this fit."""
        return self.posterior.seed

    @property
    def details(self) -> dict[str, Any]:
        """The method's own figures, such as "elbo" and "pareto_k" for an approximation."""
        return dict(self.posterior.details)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Sentences that name what is wrong and what to do about it. Empty for a sound fit."""
        from jigo.messages.text import translate

        return tuple(translate(warning, self.lang) for warning in self.posterior.warnings)

    @in_callers_language
    def __getitem__(self, name: str) -> Marginal:
        return self.posterior.labelled(name, self.lang)

    def __iter__(self) -> Iterator[str]:
        return iter(self.posterior.variables)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    @in_callers_language
    def draws(self, name: str) -> np.ndarray:
        """A read-only array of shape (chains, draws, *shape)."""
        return self.posterior.draws(name)

    @in_callers_language
    def summary(
        self,
        *names: str,
        prob: float = 0.95,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        lang: str | None = None,
    ) -> Table:
        """Estimates, intervals of probability `prob`, and diagnostics, for these variables or else for all.

        `rope=(low, high)` adds the probability of that range, and that of the likelier side of `reference`.
        """
        from jigo.api.estimate import summary_points
        from jigo.present.summary import Summary

        points, notes = summary_points(self.density, self.posterior, self.optima)
        return Summary(
            self.posterior,
            names or self._headline(),
            prob=prob,
            rope=rope,
            reference=reference,
            points=points,
            notes=[*self.data.notes, *notes],
            lang=lang or self.lang,
        )

    def _headline(self) -> list[str]:
        """What a formula's fit shows when no variable is named. A Stan program's shows all, in its own order."""
        from jigo.formula.headline import headline_names

        return headline_names(self.posterior.affordable) if self.model.specification else []

    @in_callers_language
    def mle(self, *, roles: Mapping[int | str, str] | None = None) -> Estimate:
        """The maximum likelihood estimate, with standard errors and confidence intervals. No prior has a part in it."""
        from jigo.api.estimate import Estimate, estimate_for

        return Estimate(estimate_for(self.density, self.posterior, self.optima, "mle", roles), self.lang)

    @in_callers_language
    def map(self) -> Estimate:
        """The joint mode of the posterior on the declared scale, so with no Jacobian."""
        from jigo.api.estimate import Estimate, estimate_for

        return Estimate(estimate_for(self.density, self.posterior, self.optima, "map", None), self.lang)

    @in_callers_language
    def prob(self, condition: str) -> float:
        """The posterior probability of a Stan condition on the model's variables, such as "a > b && c < 0"."""
        from jigo.inference.conditions import probability

        return probability(self.posterior, self.density, condition)

    @in_callers_language
    def priors(
        self,
        *,
        roles: Mapping[int | str, str] | None = None,
        refits: int | None = None,
        executor: Executor | Cluster | None = None,
        progress: bool | None = None,
        lang: str | None = None,
    ) -> Audit:
        """Every prior, implied ones too, with its level and its faults. Measuring those takes up to `refits` runs."""
        from jigo.api.priors import audit

        return audit(
            self.density, self.posterior, self.model.name, roles, refits, executor, lang or self.lang, progress
        )

    @in_callers_language
    def sensitivity(
        self,
        conclusion: str | None = None,
        *,
        priors: object = None,
        sweep: Mapping[str, object] | None = None,
        variables: str | Sequence[str] = (),
        prob: float = 0.95,
        level: float = 0.95,
        how: str = "auto",
        refits: int | None = None,
        roles: Mapping[int | str, str] | None = None,
        executor: Executor | Cluster | None = None,
        progress: bool | None = None,
        lang: str | None = None,
    ) -> Sensitivity:
        """Whether the priors drive the result: `fit.sensitivity()["pi"].sensitive`. docs/priors.md has the forms.

        `priors={"pi": ["beta(1, 1)", "beta(a, 2)"]}` names alternatives, and `sweep={"a": [1, 2, 5]}` fills a blank in
        them. A `conclusion` such as "pi > 0.2" is followed through them, to where its probability crosses `level`.
        """
        from jigo.api.priors import sensitivity

        given: dict[str, Any] = {
            "variables": variables,
            "prob": prob,
            "level": level,
            "how": how,
            "refits": refits,
            "roles": roles,
            "progress": progress,
        }
        return sensitivity(
            self.density,
            self.posterior,
            self.model.name,
            conclusion,
            priors,
            sweep,
            **given,
            executor=executor,
            lang=lang or self.lang,
        )

    @in_callers_language
    def plot(
        self,
        *names: str,
        kind: str | None = None,
        ax: Any = None,
        file: str | os.PathLike[str] | None = None,
        lang: str | None = None,
        **options: Any,
    ) -> Figure:
        """A figure of these variables, or else of the parameters: half-eyes for scalars and forests for arrays.

        `kind` is one of halfeye, forest, update, steps, trace, rank, pairs, predictive and sensitivity. `ax` is one
        Matplotlib axes or an array of them, and `file` a PNG, SVG or PDF to save. Half-eyes and forests take `prob`
        (one or several), `interval` ("hdi" or "eti"), `point` ("median", "mean" or "mode"), `reference`,
        `rope`, `log` and `sort`. With names, `x=` draws each as a series against that column.
        With no names, `x=` gives the data along that column, with expected and predicted bands; it takes `by`.
        """
        from jigo.api.plotting import plot

        if not names and kind is None and "x" in options:
            questions = self._predictive(options.pop("roles", None), options.pop("seed", None), lang=lang)
            return questions.plot(ax=ax, file=file, **options)
        if not names and kind in (None, "halfeye", "forest") and "x" not in options:
            names = tuple(self._headline())
        return plot(self, names, kind, ax=ax, file=file, lang=lang or self.lang, **options)

    def _assessment(self, roles: Mapping[int | str, str] | None, progress: bool | None = None) -> Assessment:
        from jigo.api.assessing import Assessment

        return Assessment(self.density, self.posterior, roles, progress, self.lang)

    @in_callers_language
    def loo(
        self,
        *,
        by: object = None,
        refits: int | bool = 8,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
    ) -> Criterion:
        """Leave-one-out cross-validation. If at most `refits` units have too high a Pareto k, each is refitted.

        `by` names a variable of pointwise log likelihoods, or gives groups to leave out together, or names the
        outcome, to take the likelihood's increments as they stand.
        """
        return self._assessment(roles, progress).loo(by, refits)

    @in_callers_language
    def waic(
        self, *, by: object = None, roles: Mapping[int | str, str] | None = None, progress: bool | None = None
    ) -> Criterion:
        """The widely applicable information criterion, over the same units as `loo`."""
        return self._assessment(roles, progress).waic(by)

    @in_callers_language
    def kfold(
        self,
        folds: int = 10,
        *,
        by: object = None,
        seed: int = 0,
        executor: Executor | Cluster | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
    ) -> Criterion:
        """K-fold cross-validation over the units of `loo`, which `seed` deals into folds. Refits run on `executor`."""
        return self._assessment(roles, progress).kfold(folds, by, seed, executor)

    @in_callers_language
    def lfo(
        self,
        first: int | None = None,
        *,
        executor: Executor | Cluster | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
    ) -> Criterion:
        """The sum over t > `first` of log p(y[t] | y[1:t-1]). By default `first` is half of the series."""
        return self._assessment(roles, progress).lfo(first, executor)

    @in_callers_language
    def log_evidence(
        self,
        method: str = "auto",
        *,
        normalised: bool = False,
        seed: int | None = None,
        roles: Mapping[int | str, str] | None = None,
    ) -> LogEvidence:
        """The log marginal likelihood: in closed form, by quadrature or by "bridge" sampling; or else by "wbic".

        `normalised` vouches for a likelihood that cannot be shown to be a density of the data.
        """
        evidence = self._assessment(roles).evidence(method, normalised, seed)
        evidence.notes += self.model.default_prior_notes(self.model.name)
        return evidence

    @in_callers_language
    def wbic(self, **options: Any) -> LogEvidence:
        """`log_evidence` by WBIC, which is its `free_energy`."""
        return self.log_evidence("wbic", **options)

    def _predictive(
        self,
        roles: Mapping[int | str, str] | None,
        seed: int | None,
        progress: bool | None = None,
        lang: str | None = None,
    ) -> Predictive:
        from jigo.api.prediction import Predictive

        return Predictive(
            self.density,
            self.posterior,
            absent=self.absent,
            table=self.model.design and self.model.design.of(self.data),
            is_posterior=self.is_posterior,
            roles=roles,
            seed=seed,
            progress=progress,
            lang=lang or self.lang,
        )

    @in_callers_language
    def predict(
        self,
        data: object = None,
        *,
        new_levels: bool = False,
        draws: int | None = None,
        seed: int | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
        **reading: object,
    ) -> Prediction:
        """Outcomes simulated from the likelihood, for the fit's data or for new data.

        New data may leave out the outcomes, and whatever has not changed. With `new_levels`, groups that the fit did
        not have are drawn from their population. `draws` counts those from each chain.
        """
        questions = self._predictive(roles, seed, progress)
        return questions.predict(*self.model.new_rows(data, reading), draws, new_levels, is_mean=False)

    @in_callers_language
    def expected(
        self,
        data: object = None,
        *,
        new_levels: bool = False,
        draws: int | None = None,
        seed: int | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
        **reading: object,
    ) -> Prediction:
        """As `predict`, but the outcome's mean given each draw; for a categorical one, its probabilities."""
        questions = self._predictive(roles, seed, progress)
        return questions.predict(*self.model.new_rows(data, reading), draws, new_levels, is_mean=True)

    @in_callers_language
    def effect(
        self,
        column: str,
        *,
        between: Sequence[object] | None = None,
        by: object = None,
        outcome: str | None = None,
        seed: int | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
    ) -> Marginal:
        """The slope of the expected outcome in a column of the data, averaged over the fit's rows.

        With `between=(a, b)`, the expected outcome at b less that at a. With `by`, one for each group of rows.
        """
        effect = self._predictive(roles, seed, progress).effect(column, between, by, outcome)
        return effect[next(iter(effect))]

    @in_callers_language
    def forecast(
        self,
        steps: int,
        data: object = None,
        *,
        new_levels: bool = False,
        draws: int | None = None,
        seed: int | None = None,
        roles: Mapping[int | str, str] | None = None,
        progress: bool | None = None,
        **reading: object,
    ) -> Prediction:
        """The next steps of a series, given all that was observed. `data` has their predictors, if there are any."""
        questions = self._predictive(roles, seed, progress)
        return questions.forecast(steps, *self.model.new_rows(data, reading), draws, new_levels)

    @in_callers_language
    def generate(self, data: Any = None, *, seed: int | None = None, **reading: Any) -> Fit[ModelType]:
        """The same draws of the parameters, with the later blocks run again on new data or with a new seed."""
        from jigo.api.prediction import generate

        data, reading = self.model.new_rows(data, reading)
        found = generate(self.density, self.posterior, self.absent, data, seed, reading)
        again = Derived(self.model, found.data, found.posterior, density=found.density, lang=self.lang)
        again.absent = found.absent
        return again

    @in_callers_language
    def report(
        self,
        file: str | os.PathLike[str] | None = None,
        *names: str,
        title: str | None = None,
        justification: str | None = None,
        sensitivity: Sensitivity | None = None,
        prob: float = 0.95,
        roles: Mapping[int | str, str] | None = None,
        lang: str | None = None,
    ) -> Path:
        """Write one HTML file that works offline, by default PROGRAM-report.html, and return its path.

        `names` limit the estimates. `justification` is the author's reason for the priors, and `sensitivity` a result
        of `fit.sensitivity(...)` to show in place of the default one.
        """
        from jigo.api.report import write_report

        given: dict[str, Any] = {"title": title, "justification": justification, "sensitivity": sensitivity}
        return write_report(self, file, names, **given, prob=prob, roles=roles, lang=lang or self.lang)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    @in_callers_language
    def to_polars(self, *names: str, long: bool = False) -> pl.DataFrame:
        """The draws, with a column for each element or, if `long`, with columns variable, element and value."""
        import polars as pl

        from jigo.posterior.exports import tidy_columns

        columns = tidy_columns(self.posterior, names, long=long)
        return pl.DataFrame(
            {name: values.tolist() if values.dtype == object else values for name, values in columns.items()}
        )

    @in_callers_language
    def to_pandas(self, *names: str, long: bool = False) -> pd.DataFrame:
        """As `to_polars`."""
        import pandas as pd

        from jigo.posterior.exports import tidy_columns

        return pd.DataFrame(tidy_columns(self.posterior, names, long=long))

    @in_callers_language
    def to_arviz(self, *names: str, derived: bool = True) -> Any:
        """An InferenceData under ArviZ 0.x, and a DataTree under ArviZ 1.x.

        With `derived`, it has the log likelihood and log prior, the prior and both predictives, where they exist.
        """
        from jigo.api.groups import derived_groups
        from jigo.api.saving import attributes
        from jigo.posterior.groups import make_groups, to_arviz

        variables = self.posterior.whole(names)
        extra, observed = derived_groups(self, self._assessment(None).units_as_written) if derived else ({}, [])
        data = {name: value for name, value in self.data.items() if name not in self.absent}
        groups = make_groups(self.posterior, data, variables, extra, observed)
        return to_arviz(groups, attributes(self), own=[title for title in extra if title.endswith("predictive")])

    @in_callers_language
    def to_cmdstan_csv(self, folder: str | os.PathLike[str], *names: str) -> list[Path]:
        """Write one file for each chain into `folder`, which CmdStanPy then reads. Returns their paths."""
        from jigo.posterior.exports import write_cmdstan_csv

        return write_cmdstan_csv(self.posterior, self.model.compiled.program, folder, self.model.stem, names)

    @in_callers_language
    def save(self, file: str | os.PathLike[str]) -> None:
        """Write the fit, its program and its data as netCDF, which `jigo.load` and ArviZ both open."""
        from jigo.api.saving import save

        save(self, file)


class Derived(Fit[ModelType]):
    """Draws that are not the posterior of the data that comes with them, so questions about that data are refused."""

    is_posterior = False

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise NoAnswerError(NOT_A_POSTERIOR)

    mle = map = priors = sensitivity = report = save = loo = waic = kfold = lfo = log_evidence = _refuse

    def summary(
        self,
        *names: str,
        prob: float = 0.95,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        lang: str | None = None,
    ) -> Table:
        from jigo.present.summary import Summary

        return Summary(self.posterior, names, prob=prob, rope=rope, reference=reference, lang=lang or self.lang)
