"""A Stan program, ready for data."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

from jigo.api import methods
from jigo.api.fit import Fit
from jigo.api.fitted import Roles
from jigo.data import Data, gather
from jigo.data.files import read_json
from jigo.data.options import LARGEST_SEED, READING
from jigo.data.spelling import listing
from jigo.formula.header import Specification, specification_in
from jigo.messages import model as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.language import chosen_language, in_callers_language
from jigo.messages.priors import GAP
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.posterior.writing import File, as_path
from jigo.present.progress import progress_bar
from jigo.syntax.files import read_source
from jigo.syntax.parser import IncludePaths

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from jigo.api.estimate import Estimate
    from jigo.api.many import Fits
    from jigo.api.prior import Prior
    from jigo.formula.design import Design
    from jigo.posterior import Posterior
    from jigo.present.calibration import Calibration
    from jigo.present.methods import Methods
    from jigo.present.structure import Check
    from jigo.workflow.many import Cluster

MOST_CHAINS = 4096


class DataSets(NamedTuple):
    """Marks a list or a mapping as many data sets, and not the parts of one."""

    sources: object


class Model:
    """A checked Stan program, from a file, from `code=` or from a `formula=`. It keeps what it has compiled.

    `#include` reads from the file's own folder and `include_paths`, which may instead map names to their text.
    `name` is what messages call a program that is given as code. `family` and `link` go with a formula.
    """

    def __init__(
        self,
        file: File | None = None,
        *,
        code: str | None = None,
        formula: str | Sequence[str] | None = None,
        family: str | None = None,
        link: str | None = None,
        name: str = "model.stan",
        include_paths: File | Sequence[File] | Mapping[str, str] = (),
    ) -> None:
        if [file, code, formula].count(None) != 2 or not isinstance(code or "", str):
            raise UsageError(say.ONE_SOURCE)
        self.design: Design | None = None  # how a formula read its table
        self._compiled: CompiledModel | None = None
        if formula is not None:
            from jigo.formula.specifying import specify

            self.specification: Specification | None = specify(formula, family, link)
            self.name = self.specification.formula
            return
        if family is not None or link is not None:
            raise UsageError(say.FAMILY_NEEDS_FORMULA)
        includes: IncludePaths = [include_paths] if isinstance(include_paths, str | os.PathLike) else include_paths
        if file is not None:
            if isinstance(file, str) and ("{" in file or " ~ " in file) and not os.path.exists(file):
                raise UsageError(say.NOT_A_PATH)
            path = as_path(file)
            code, name = read_source(path), os.fspath(file)
            includes = includes if isinstance(includes, Mapping) else [path.parent, *includes]
        self.name, self.specification = name, specification_in(code or "")
        self._code, self._compiled = code or "", CompiledModel(code or "", name, includes)

    def __repr__(self) -> str:
        return f"<jigo.Model {self.name}>"

    @property
    def compiled(self) -> CompiledModel:
        if self._compiled is None:
            raise UsageError(say.NO_PROGRAM_YET)
        return self._compiled

    @property
    def code(self) -> str:
        """The Stan program. A formula has one once it has a table: see `fit.model` and `for_table`."""
        if self._compiled is None:
            raise UsageError(say.NO_PROGRAM_YET)
        return self._code

    @property
    def title(self) -> str:
        """The formula, or the program's name without its folder."""
        return self.name if self._is_named_by_formula else PurePath(self.name).name

    @property
    def stem(self) -> str:
        """How the files that are named after the model begin."""
        return "formula" if self._is_named_by_formula else PurePath(self.name).stem

    @property
    def _is_named_by_formula(self) -> bool:
        return self.specification is not None and self.name == self.specification.formula

    @in_callers_language
    def for_table(self, data: object, **reading: Any) -> Model:
        """A formula's model with its program written for this table, and nothing fitted."""
        return self._with_data(data, reading)[0]

    def _with_data(
        self, data: object, reading: Mapping[str, Any], uncentred: Sequence[str] = ()
    ) -> tuple[Model, object, dict[str, Any]]:
        """A model that has a program, and the data and reading options as that program takes them."""
        if unknown := [key for key in reading if key not in READING]:
            raise UsageError(say.NO_READING_OPTION(name=unknown[0], known=listing(READING)))
        if self.specification is None:
            return self, data, dict(reading)
        from jigo.formula.design import learn_design
        from jigo.formula.specifying import is_program_data

        if self._compiled and (isinstance(data, DataSets) or is_program_data(data, self._compiled.declared)):
            return self, data, dict(reading)
        if isinstance(data, DataSets):
            raise UsageError(say.ONE_TABLE_FOR_MANY)
        design, program, sources = learn_design(self.specification, data, reading, self.design, uncentred)
        model = copy.copy(self) if self._compiled else Model(code=program.code(), name=self.name)
        model.design = design
        return model, *sources

    def new_rows(self, data: object, reading: Mapping[str, Any]) -> tuple[object, dict[str, Any]]:
        """Rows to predict for, and the options for reading them, as the program takes them."""
        if self.design is None or data is None:
            return data, dict(reading)
        from jigo.formula.specifying import is_program_data

        return (
            (data, dict(reading))
            if is_program_data(data, self.compiled.declared)
            else self.design.translate(data, reading)
        )

    def default_prior_notes(self, name: str) -> tuple[str, ...]:
        """What must be said beside the evidence, while any prior that jigo chose for a formula is in the program."""
        remain = self.design is not None and any(prior in self.code for prior in self.design.default_priors)
        return (say.DEFAULT_PRIORS(name=name),) if remain else ()

    @in_callers_language
    def read(self, data: object = None, **reading: Any) -> Data:
        """The program's data variables from a mapping, a frame, a file, NAME=VALUE words, or a list of those."""
        model, data, reading = self._with_data(data, reading)
        return gather(model.compiled.declared, data, **reading)

    @in_callers_language
    def check(self, data: object = None, *, lang: str | None = None, **reading: Any) -> Check:
        """Validate the data as `fit` would, and say what each line of the model is and how it will be fitted."""
        from jigo.api.checking import check_program, check_with_data

        if data is None and self._compiled and self._compiled.declared:
            return check_program(self._compiled, self.name, chosen_language(lang))
        return check_with_data(self.bind(data, **reading), self.name, chosen_language(lang))

    @in_callers_language
    def plain_code(self) -> str:
        """A Stan program for use elsewhere, which sums out the integer parameters and generates their draws."""
        return self.compiled.integers.plain_code() if self.compiled.integers else self.code

    @in_callers_language
    def bind(self, data: object = None, *, seed: int | None = None, **reading: Any) -> Density:
        """The log density for this data. `seed` serves the random numbers of the transformed data block."""
        seed = None if seed is None else methods.whole_number("seed", seed, 0, LARGEST_SEED)
        model, data, reading = self._with_data(data, reading)
        return Density.of(model.compiled, model.read(data, **reading), seed)

    @in_callers_language
    def with_priors(self, priors: Mapping[str | int, object], *, roles: Roles = None) -> Model:
        """The program with other priors, such as {"pi": "beta(5, 2)"}. Its `code` shows them, on the same lines."""
        from jigo.api.priors import swap_priors

        return self._from_sources(swap_priors(self.compiled, priors, roles, None).sources)

    def _from_sources(self, sources: Sequence[tuple[str, str]]) -> Model:
        if not sources:
            return self
        (name, code), *included = sources
        model = Model(code=code, name=name, include_paths=dict(included))
        model.design = self.design
        return model

    def _swap_priors(
        self,
        priors: object,
        roles: Roles,
        data: object,
        reading: Mapping[str, Any],
        method: str,
        is_one_fit: bool,
        seed: int | None,
    ) -> tuple[Model, str]:
        """The model that has these priors, and the method that they need."""
        from jigo.api.priors import swap_priors

        named = [str(key).partition("[")[0] for key in priors] if isinstance(priors, Mapping) else []
        model = self if self._compiled else self._with_data(data, reading, uncentred=named)[0]
        labelled = functools.partial(model.bind, data, seed=seed, **reading) if is_one_fit else None
        sources, has_gap = swap_priors(model.compiled, priors, roles, labelled)
        model = model._from_sources(sources)
        if not has_gap:
            return model, method
        if method not in ("auto", "quadrature") or (is_one_fit and model.bind(data, seed=seed, **reading).dim > 2):
            raise NoAnswerError(GAP)
        return model, "quadrature"

    @in_callers_language
    def mle(self, data: object = None, *, roles: Roles = None, lang: str | None = None, **reading: Any) -> Estimate:
        """As `Fit.mle`, with no posterior."""
        from jigo.api.estimate import Estimate, estimate

        return Estimate(estimate("mle", self.bind(data, **reading), stated=roles), chosen_language(lang))

    @in_callers_language
    def map(self, data: object = None, *, lang: str | None = None, **reading: Any) -> Estimate:
        """As `Fit.map`, with no posterior."""
        from jigo.api.estimate import Estimate, estimate

        return Estimate(estimate("map", self.bind(data, **reading)), chosen_language(lang))

    @in_callers_language
    def prior(
        self,
        data: object = None,
        *,
        chains: int = 4,
        draws: int = 1000,
        seed: int | None = None,
        roles: Roles = None,
        lang: str | None = None,
        **reading: Any,
    ) -> Prior[Model]:
        """Draws from the prior and the prior predictive distribution. The data may leave out the outcomes."""
        from jigo.api.prior import prior_of

        model, data, reading = (self, *self.new_rows(data, reading)) if self.design else self._with_data(data, reading)
        return prior_of(model, data, chains, draws, seed, roles, chosen_language(lang), **reading)

    @in_callers_language
    def fit_many(self, data_sets: object, **options: Any) -> Fits:
        """A fit for each of a list of data sets, or of a mapping from names to them. It takes the options of `fit`."""
        return cast("Fits", self.fit(DataSets(data_sets), **options))

    @overload
    def fit(self, data: object = None, *, by: None = None, **options: Any) -> Fit[Model]: ...
    @overload
    def fit(self, data: object = None, *, by: str, **options: Any) -> Fits: ...

    @in_callers_language
    def fit(
        self,
        data: object = None,
        *,
        method: str = "auto",
        chains: int = 4,
        draws: int = 1000,
        seed: int | None = None,
        cores: int | None = None,
        progress: bool | None = None,
        lang: str | None = None,
        priors: Mapping[str | int, object] | None = None,
        by: str | None = None,
        executor: Executor | Cluster | None = None,
        preflight: Callable[[Density], object] | None = None,
        **options: Any,
    ) -> Fit[Model] | Fits:
        """The posterior for this data; or, with `by`, one for each value of that column, on threads or on `executor`.

        `options` are those of `read` (columns, levels, encoding, sheet, decimal, missing) and of the method, such as
        iter_warmup, adapt_delta, max_treedepth, thin and inits. `lang` is the default for all that the fit shows.
        `priors` take the place of the program's own, as in `with_priors`. `preflight` gets the bound model (of the
        first data set) before any method runs, and may raise to save the wait.
        """
        lang = chosen_language(lang)
        model, is_one_fit = self, by is None and not isinstance(data, DataSets)
        if priors is not None:
            reading = {key: options[key] for key in READING if key in options}
            model, method = self._swap_priors(
                priors, options.pop("roles", None), data, reading, method, is_one_fit, seed
            )
        reading, names, options = _sort_options(method, options, _run_settings(chains, draws, seed, cores))
        model, data, reading = model._with_data(data, reading)
        seed = options["seed"]
        if not is_one_fit:
            from jigo.api.many import first_density, fit_each, read_each
            from jigo.api.saving import restore_draws

            def as_fit(data: Data, posterior: Posterior) -> Fit[Model]:
                return restore_draws(Fit(model, data, posterior, lang=lang))

            sources = data.sources if isinstance(data, DataSets) else data
            parts = read_each(model.compiled, sources, by, reading, lambda source: model.read(source, **reading))
            if preflight and (first := first_density(model.compiled, parts, seed)):
                preflight(first)
            return fit_each(
                model.compiled, parts, names, options, as_fit, by=by, executor=executor, progress=progress, lang=lang
            )
        if executor is not None:
            raise UsageError(say.EXECUTOR_NEEDS_MANY)
        with progress_bar(progress, lang) as report:
            density = model.bind(data, seed=seed, **reading)
            if preflight:
                preflight(density)
            posterior = methods.infer(names, density, options | {"progress": report})
        posterior.seed = seed
        return Fit(model, density.data, posterior, density=density, lang=lang)

    @in_callers_language
    def calibrate(
        self,
        data: object = None,
        *names: str,
        simulations: int = 1000,
        method: str = "auto",
        chains: int = 4,
        draws: int = 1000,
        seed: int | None = None,
        cores: int | None = None,
        executor: Executor | Cluster | None = None,
        roles: Roles = None,
        progress: bool | None = None,
        lang: str | None = None,
        **options: Any,
    ) -> Calibration:
        """Fit data simulated from the priors and the likelihood, and test the ranks of the true values.

        The data gives sizes and predictors, and may leave out the outcomes. `options` are those of `fit`.
        """
        from jigo.api.calibration import by_methods, calibrate

        lang = chosen_language(lang)
        reading, tried, settings = _sort_options(method, options, _run_settings(chains, draws, seed, cores))
        how = {"seed": settings["seed"], "cores": cores, "executor": executor, "progress": progress, "lang": lang}
        infer = by_methods(tried, settings)
        model, data, reading = self._with_data(data, reading)
        return calibrate(model, data, infer, simulations=simulations, names=names, roles=roles, **how, **reading)

    @in_callers_language
    def methods(
        self,
        data: object = None,
        *names: str,
        only: Sequence[str] | None = None,
        prob: float = 0.95,
        chains: int = 4,
        draws: int = 1000,
        seed: int | None = None,
        cores: int | None = None,
        progress: bool | None = None,
        lang: str | None = None,
        **reading: Any,
    ) -> Methods:
        """Run every method that applies, or `only` some, and compare them on the parameters or on these variables."""
        from jigo.api.side_by_side import side_by_side

        settings = _run_settings(chains, draws, seed, cores)
        density = self.bind(data, seed=settings["seed"], **reading)
        return side_by_side(density, names, only, prob, progress, chosen_language(lang), settings)


def _sort_options(
    method: str, options: dict[str, Any], settings: dict[str, Any]
) -> tuple[dict[str, Any], tuple[str, ...], dict[str, Any]]:
    """The options for reading data, the methods to try, and all settings of those methods."""
    reading = {key: options.pop(key) for key in READING if key in options}
    names = methods.candidates(method, options)
    if isinstance(options.get("inits"), str | os.PathLike):
        options["inits"] = read_json(as_path(options["inits"]), None)
    return reading, names, options | settings


def _run_settings(chains: int, draws: int, seed: int | None, cores: int | None) -> dict[str, Any]:
    return {
        "seed": int.from_bytes(os.urandom(4)) if seed is None else methods.whole_number("seed", seed, 0, LARGEST_SEED),
        "chains": methods.whole_number("chains", chains, most=MOST_CHAINS),
        "draws": methods.whole_number("draws", draws),
        "cores": None if cores is None else methods.whole_number("cores", cores),
    }
