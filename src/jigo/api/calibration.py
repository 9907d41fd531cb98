"""Simulation-based calibration of a model, from its own priors and likelihood."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from jigo.api import methods
from jigo.messages import calibration as say
from jigo.messages.errors import JigoError, UsageError
from jigo.present.calibration import Calibration
from jigo.present.progress import progress_bar
from jigo.workflow.calibration import MOST_RANK, Infer, Simulation, rank_truths
from jigo.workflow.simulation.outcomes import Outcomes

if TYPE_CHECKING:
    from jigo.api.model import Model
    from jigo.model.density import Density
    from jigo.posterior import Posterior

_FEWEST, MOST_SIMULATIONS = 10, 20_000
_THINNING = 20  # of a prior that only NUTS can draw from


def by_methods(names: tuple[str, ...], settings: Mapping[str, Any]) -> Infer:
    """Fits as `Model.fit` makes them, each on one core."""
    if (count := settings["chains"] * settings["draws"]) < MOST_RANK:
        raise UsageError(f"Ranks need at least {MOST_RANK} draws from each fit, not {count}.")
    return functools.partial(_infer, names, {**settings, "cores": 1})


def _infer(names: tuple[str, ...], settings: Mapping[str, Any], density: Density, seed: int) -> Posterior:
    return methods.infer(names, density, {**settings, "seed": seed})


def calibrate(
    model: Model,
    data: Any,
    infer: Infer,
    *,
    simulations: int,
    seed: int,
    names: Sequence[str] = (),
    roles: Mapping[int | str, str] | None = None,
    executor: Any = None,
    cores: int | None = None,
    progress: bool | None = None,
    lang: str = "en",
    **reading: Any,
) -> Calibration:
    count = methods.whole_number("simulations", simulations, _FEWEST, MOST_SIMULATIONS)
    outcomes = Outcomes(model.compiled, roles)
    outcomes.require_likelihood()
    draw = functools.partial(model.prior, data, seed=seed, roles=roles, lang=lang, **reading)
    prior, step, notes = draw(draws=max(count, 1000), chains=1), 1, []
    if not prior.posterior.details["independent"]:
        prior, step, notes = draw(draws=max(count * _THINNING // 4, 1000)), _THINNING, [say.PRIOR_BY_CHAINS]
    assert prior.posterior.unconstrained is not None
    points = prior.posterior.unconstrained.reshape(-1, prior.density.dim) if prior.density.dim else [()] * count
    drawn, failures = [], []
    for index in range(0, count * step, step):
        try:
            simulated = prior.simulate(index)[1]
            drawn.append(Simulation(points[index], {one.name: simulated[one.name] for one in outcomes.sources}))  # type: ignore[arg-type]
        except JigoError as error:
            failures.append(error)
            if not drawn and len(failures) == _FEWEST:
                raise
    with progress_bar(progress, lang) as report:
        found = rank_truths(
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
