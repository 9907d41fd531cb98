"""Simulation-based calibration of a model, from its own priors and likelihood."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Protocol

import numpy as np

from jigo.api import methods
from jigo.api.many import Settings
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages import calibration as say
from jigo.messages.errors import JigoError, UsageError
from jigo.present.calibration import Calibration
from jigo.present.progress import progress_bar
from jigo.workflow.calibration import MOST_RANK, Infer, Simulation, rank_truths
from jigo.workflow.many import Cluster

if TYPE_CHECKING:
    from jigo.data import Data
    from jigo.model.compiled import CompiledModel
    from jigo.model.density import Density
    from jigo.posterior import Posterior

_FEWEST, MOST_SIMULATIONS = 10, 20_000
_THINNING = 20  # of a prior that only NUTS can draw from
_LEAST_PRIOR_DRAWS = 1000  # in a chain, so that its diagnostics mean something


class PriorDraws(Protocol):
    """What calibration uses of `Model.prior`'s result."""

    posterior: Posterior

    @property
    def density(self) -> Density: ...
    def simulate(self, index: int, /) -> tuple[Mapping[str, np.ndarray], Data]: ...


class Simulable(Protocol):
    """What calibration uses of a Model."""

    @property
    def compiled(self) -> CompiledModel: ...
    @property
    def prior(self) -> Callable[..., PriorDraws]: ...


def by_methods(names: tuple[str, ...], settings: Settings) -> Infer:
    """Fits as `Model.fit` makes them, each on one core."""
    if (count := settings["chains"] * settings["draws"]) < MOST_RANK:
        raise UsageError(say.TOO_FEW_DRAWS(least=MOST_RANK, count=count))
    return functools.partial(_infer, names, {**settings, "cores": 1})


def _infer(names: tuple[str, ...], settings: Settings, density: Density, seed: int) -> Posterior:
    return methods.infer(names, density, {**settings, "seed": seed})


def calibrate(
    model: Simulable,
    data: object,
    infer: Infer,
    *,
    simulations: int,
    seed: int,
    names: Sequence[str] = (),
    roles: Mapping[int | str, str] | None = None,
    executor: Executor | Cluster | None = None,
    cores: int | None = None,
    progress: bool | None = None,
    lang: str = "en",
    **reading: object,
) -> Calibration:
    """Draw true values from the prior and outcomes given them, fit each data set by `infer`, and rank the truths."""
    count = methods.whole_number("simulations", simulations, _FEWEST, MOST_SIMULATIONS)
    outcomes = Outcomes(model.compiled.joint, roles)
    outcomes.require_likelihood()
    draw = functools.partial(model.prior, data, seed=seed, roles=roles, lang=lang, **reading)
    prior, step, notes = draw(draws=max(count, _LEAST_PRIOR_DRAWS), chains=1), 1, []
    if not prior.posterior.details["independent"]:
        prior, step, notes = (
            draw(draws=max(count * _THINNING // 4, _LEAST_PRIOR_DRAWS)),
            _THINNING,
            [say.PRIOR_BY_CHAINS],
        )
    assert prior.posterior.unconstrained is not None
    points = prior.posterior.unconstrained.reshape(-1, prior.density.dim) if prior.density.dim else np.empty((count, 0))
    outcome_names = [source.name for source in outcomes.sources]
    drawn, failures = [], []
    for index in range(0, count * step, step):
        try:
            simulated = prior.simulate(index)[1]
            drawn.append(Simulation(points[index], {name: simulated[name] for name in outcome_names}))
        except JigoError as error:
            failures.append(error)
            if not drawn and len(failures) == _FEWEST:
                raise
    with progress_bar(progress, lang) as report:
        found = rank_truths(
            model.compiled,
            prior.density,
            [term.index for term in outcomes.likelihood],
            drawn,
            infer,
            names=names,
            seed=seed,
            executor=executor,
            cores=cores,
            progress=report and (lambda done, total: report(done, total, say.SIMULATING)),
        )
    found.failures += failures
    return Calibration(found, seed, notes, prior.posterior.method_warnings, lang)
