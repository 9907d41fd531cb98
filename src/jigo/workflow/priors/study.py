"""Finding the posterior under other priors: exactly where that applies, by reweighting, or else by a refit."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from jigo.data import Data
from jigo.graph import Role
from jigo.inference.joint import with_own_priors
from jigo.inference.outputs import posterior_from
from jigo.lowering.points import Gradient
from jigo.messages import priors as say
from jigo.messages import swaps
from jigo.messages.errors import DataError, EvaluationError, ImproperError, JigoError, NoAnswerError, UsageError
from jigo.model.compiled import CompiledModel
from jigo.model.cost import gradient_nanoseconds
from jigo.model.density import Density
from jigo.model.improper import refuse_unused_parameters
from jigo.model.swap import rewrite
from jigo.posterior import Posterior
from jigo.workflow.many import Cluster, run_each
from jigo.workflow.priors.answers import Answer
from jigo.workflow.priors.inventory import find_priors
from jigo.workflow.priors.reweighting import as_powers, direct_ratios, may_widen, weigh, without_walls
from jigo.workflow.priors.scenario import Scenario
from jigo.workflow.running import refit_options

Result = TypeVar("Result")
Progress = Callable[..., None]  # (done, total, phase)
CLOSED = ("exact", "quadrature")
DEFAULT_REFITS = 4  # for priors that the user did not name
# A verdict in doubt is settled by a longer run, of at most this many draws, stored values and nanoseconds.
_LONGER_DRAWS, _LONGER_VALUES, _LONGER_NANOSECONDS = 40_000, 2_000_000, 5e8
_LEAST_LENGTHENING = 3  # a smaller factor would hardly shrink the error
# With much data these take nearly as long as the fit, and an audit and a sensitivity analysis both need them.
_TOTALS: WeakKeyDictionary[Posterior, tuple[Density, np.ndarray]] = WeakKeyDictionary()


class Study:
    """A fit, and what all questions about its priors share."""

    def __init__(
        self,
        density: Density,
        posterior: Posterior,
        stated: Mapping[int | str, str] | None = None,
        executor: Executor | Cluster | None = None,
        may_sample: bool = True,
        progress: Progress | None = None,
    ) -> None:
        density, posterior = with_own_priors(density, posterior)
        if not density.dim:
            raise NoAnswerError(say.NO_PARAMETERS)
        self.density, self.executor, self.program = density, executor, density.model.program
        self.stated, self.progress = stated, progress
        self.roles = density.model.roles(stated)
        self.seed, (chains, draws) = posterior.seed or 0, posterior.shape
        self.sizes = {"chains": chains, "draws": draws}
        self.settings = self.sizes | refit_options(posterior)
        self.notes: list[str] = []
        if posterior.unconstrained is None or not (posterior.is_markov or posterior.method in CLOSED):
            # An approximation that is too narrow would hide the prior's influence.
            first, solved = posterior.method, self.solve(density)
            if solved is None and not may_sample:
                raise NoAnswerError(say.ONLY_APPROXIMATE(method=first))
            posterior = solved or _sample(density, self.settings, self.seed, progress)
            self.notes.append(say.FITTED_AGAIN(first=first, second=posterior.method))
        self.is_closed = posterior.method in CLOSED
        self.posterior, self.points = posterior, np.asarray(posterior.unconstrained).reshape(-1, density.dim)
        # The gradient's code is there already, and compiling the value's alone would take longer than it saves.
        if _TOTALS.get(posterior, (None,))[0] is not density:
            batch = density.run(density.prepare(Gradient), self.points, len(density.weights) + 1, density.weights)
            _TOTALS[posterior] = density, batch.out[:, 1:]
        self.totals = _TOTALS[posterior][1]
        self.priors = find_priors(density, posterior, self.roles, self.totals)
        self.base = Answer(Scenario(say.AS_FITTED), posterior, density, priors=self.priors)
        self._models: dict[tuple[tuple[str, str], ...], CompiledModel] = {}

    def lengthened(self) -> Study | None:
        """The same study of a new run with more draws, if that costs little. The cost is counted, not timed."""
        density, (chains, draws) = self.density, self.posterior.shape
        factor = min(_LONGER_DRAWS, _LONGER_VALUES // sum(output.size for output in density.outputs)) // (
            chains * draws
        )
        if not self.is_closed:
            nanoseconds = self.posterior.details.get("gradients", math.inf) * gradient_nanoseconds(density)
            factor = min(factor, int(_LONGER_NANOSECONDS / max(nanoseconds, 1)))
        if factor < _LEAST_LENGTHENING:
            return None
        sizes = {"draws": draws * factor}
        if self.is_closed:
            posterior = self.solve(density, **sizes)
        else:
            posterior = _sample(density, self.settings | sizes, self.seed, self.progress)
        if posterior is None:
            return None
        longer = Study(density, posterior, self.stated, self.executor, progress=self.progress)
        longer.notes, longer._models = [*self.notes, say.LENGTHENED(draws=chains * draws * factor)], self._models
        longer.warnings = self.warnings
        return longer

    @functools.cached_property
    def warnings(self) -> tuple[str, ...]:
        """Those of the fit."""
        return self.posterior.warnings

    def report(self, done: int, total: int, phase: str) -> None:
        if self.progress:
            self.progress(done, total, phase)

    def total(self, role: Role) -> np.ndarray:
        return self.totals[:, [term.index for term in self.roles.terms(role)]].sum(axis=1)

    def answers(self, scenarios: Sequence[Scenario], *, how: str = "auto", refits: int | None = None) -> list[Answer]:
        """`refits` limits the runs of the sampler, which go to the earliest scenarios that need them."""
        found: list[Answer] = []
        for scenario in scenarios:
            self.report(len(found), len(scenarios), say.COMPARING)
            found.append(self._quick(scenario, how))
        waiting = [k for k, answer in enumerate(found) if answer.failure == say.NOT_REFITTED and how != "reweight"][
            :refits
        ]
        smooth = {k: without_walls(scenarios[k], self.priors) for k in waiting}
        densities = {
            k: self._attempt(scenario, functools.partial(self.swapped, scenario)) for k, scenario in smooth.items()
        }
        ready = {k: density for k, density in densities.items() if isinstance(density, Density)}
        results = dict(zip(ready, self.refit(list(ready.values()), list(ready)), strict=True))
        for k in waiting:
            result = results.get(k, densities[k])
            if isinstance(result, Posterior):
                result.find_density = functools.partial(ready.__getitem__, k)  # it may come from another process
                found[k] = Answer(scenarios[k], result, ready[k], self.base, pareto_k=found[k].pareto_k)
            elif isinstance(result, JigoError):
                found[k] = replace(found[k], failure=result.message)
        return found

    def refit(self, densities: Sequence[Density], streams: Sequence[int]) -> list[Posterior | JigoError]:
        """Each has its own seed, so that its error is independent of the fit's."""
        own, models = self.density.data, list(dict.fromkeys(density.model for density in densities))
        items = [
            _Refit(
                models.index(density.model),
                {name: array for name, array in density.data.items() if array is not own.get(name)},
                density.weights,
                (self.seed + 1 + stream) % 2**63,
            )
            for density, stream in zip(densities, streams, strict=True)
        ]
        shared = models, own, self.density.seed, self.settings | ({"cores": 1} if len(items) > 1 else {})
        progress = functools.partial(self.report, phase=say.REFITTING)
        results = run_each(_refit, shared, items, executor=self.executor, progress=progress) if items else []
        if bug := next((result for result in results if not isinstance(result, Posterior | JigoError)), None):
            raise bug
        return results  # type: ignore[return-value]

    def _attempt(self, scenario: Scenario, work: Callable[[], Result]) -> Result | JigoError:
        """A fault in a prior that the user wrote is theirs to hear of at once; any other is that prior's answer."""
        try:
            return work()
        except (NoAnswerError, DataError, EvaluationError) as error:
            if scenario.prior is None and not scenario.series and not isinstance(error, ImproperError):
                raise
            return error

    def _quick(self, scenario: Scenario, how: str) -> Answer:
        untried = Answer(scenario, self.posterior, self.density, self.base, failure=say.NOT_REFITTED)
        # Beyond two dimensions few other priors are conjugate, so only those that the user names are tried.
        if self.is_closed and how != "reweight" and (self.density.dim <= 2 or not scenario.prior):
            answer = self._attempt(scenario, lambda: self._solved(scenario))
            if answer:
                return replace(untried, failure=answer.message) if isinstance(answer, JigoError) else answer
        if any(swap.choice.has_gap for swap in scenario.swaps):
            untried = replace(untried, failure=say.GAP)
        if how == "refit" or scenario.needs_refit or may_widen(scenario, self.priors):
            return untried
        result = self._attempt(scenario, lambda: self._reweighted(scenario))
        if isinstance(result, JigoError):
            return replace(untried, failure=result.message)
        return replace(result, failure=untried.failure) if result.failure else result

    def _solved(self, scenario: Scenario) -> Answer | None:
        posterior = self.solve(density := self.swapped(scenario))
        return Answer(scenario, posterior, density, self.base) if posterior else None

    def solve(self, density: Density, **sizes: int) -> Posterior | None:
        """The closed form or the quadrature, if there is one."""
        from jigo.inference import exact, quadrature

        refuse_unused_parameters(density)
        for method in (exact, quadrature):
            try:
                if method is exact or quadrature.is_affordable(density):
                    return method.fit(density, **self.sizes | sizes, seed=self.seed)
            except ImproperError:
                raise
            except NoAnswerError:
                continue
        return None

    def swapped(self, scenario: Scenario) -> Density:
        """Programs that differ only in their priors' numbers are compiled once."""
        if weights := as_powers(scenario, self.priors, len(self.density.model.terms)):
            return self.density.weighted(weights)
        model, changes = self.density.model, dict(scenario.data)
        if scenario.swaps:
            sources, settings = rewrite(model.graph, scenario.swaps, scenario.settings)
            (name, text), *included = sources
            if sources not in self._models:
                compiled = CompiledModel(text, name, dict(included))
                self._models[sources] = compiled if model.summed else compiled.joint
            model, changes = self._models[sources], changes | settings
        data = self.density.data
        arrays = {name: np.array(value, data[name].dtype if name in data else float) for name, value in changes.items()}
        density = Density.of(model, replace(data, arrays={**data, **arrays}), self.density.seed)
        if [output.shape for output in density.outputs] != [output.shape for output in self.density.outputs]:
            raise UsageError(swaps.CHANGES_SIZES(label=scenario.label))
        return density

    def _reweighted(self, scenario: Scenario) -> Answer:
        ratios = scenario.log_ratios
        if ratios is None and not scenario.data:
            rewrite(self.density.model.graph, scenario.swaps)  # refuses what a refit would
            ratios = direct_ratios(scenario.swaps, self.base, self.totals)
        if ratios is not None:
            return weigh(Answer(scenario, self.posterior, self.density, self.base), ratios)
        # The same points may stand for other values, if a bound or a transformed parameter has changed.
        density = self.swapped(scenario)
        posterior = posterior_from(
            density, self.posterior.method, self.points.reshape(*self.posterior.shape, -1), seed=self.seed
        )
        ratios = density.log_densities(self.points) - self.totals @ self.density.weights
        return weigh(Answer(scenario, posterior, density, self.base), ratios)


class _Refit(NamedTuple):
    model: int
    arrays: dict[str, np.ndarray]  # the data that differ from the fit's
    weights: np.ndarray
    seed: int


def _refit(shared: tuple[list[CompiledModel], Data, int, dict[str, Any]], item: _Refit) -> Posterior:
    models, data, data_seed, settings = shared
    density = Density.of(models[item.model], replace(data, arrays={**data, **item.arrays}), data_seed)
    return _sample(density.weighted(item.weights[:-1].tolist()), settings, item.seed)


def _sample(density: Density, settings: Mapping[str, Any], seed: int, progress: Progress | None = None) -> Posterior:
    from jigo.inference.sampling import sample

    refuse_unused_parameters(density)
    return sample(density, **settings, seed=seed, progress=progress)
