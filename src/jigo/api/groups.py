"""The groups of ArviZ that a fit's draws do not already hold."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from jigo.api.comparing import units_of
from jigo.api.fit import Fit
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages.errors import NoAnswerError
from jigo.workflow.prediction import MOST_VALUES
from jigo.workflow.prior_draws import draw_prior
from jigo.workflow.running import points_of

Arrays = dict[str, np.ndarray]


def derived_groups(fit: Fit) -> tuple[dict[str, Arrays], list[str]]:
    """The groups that have an answer and fit in memory, and the names of the observed data."""
    groups: dict[str, Arrays] = {}
    observed: list[str] = []
    with suppress(NoAnswerError):
        outcomes = Outcomes(fit.model.compiled)
        observed = [one.name for one in outcomes.data]
        width = sum(fit.density.values[source.name].size for source in outcomes.sources)
        if math.prod(fit.posterior.shape) * width > MOST_VALUES:
            return groups, observed
        with suppress(NoAnswerError):
            groups["prior_predictive" if fit.method == "prior" else "posterior_predictive"] = _predicted(fit)
        if fit.is_posterior:
            with suppress(NoAnswerError):
                groups |= _pointwise(fit)
            prior = _prior(fit, outcomes)
            groups["prior"] = {
                name: prior.draws(name) for name, one in prior.posterior.variables.items() if one.block == "parameters"
            }
            groups["prior_predictive"] = _predicted(prior)
    return groups, observed


def _predicted(fit: Fit) -> Arrays:
    prediction = fit.predict()
    arrays = {name: prediction.draws(name) for name in prediction}
    for array in arrays.values():
        array.flags.writeable = True  # the prediction is gone after this
    return arrays


def _pointwise(fit: Fit) -> dict[str, Arrays]:
    units, points = units_of(fit), points_of(fit.posterior)
    if units.variable:
        return {}
    values = units.matrix(points.reshape(math.prod(points.shape[:2]), -1)).reshape(*points.shape[:2], *units.shape)
    name, *others = units.observed.names or ["log_lik"]
    is_outcome = not others and name in fit.density.values and fit.density.values[name].shape == units.shape
    return {"log_likelihood": {name if is_outcome else "log_lik": values}}


def _prior(fit: Fit, outcomes: Outcomes) -> Fit:
    chains, draws = fit.posterior.shape
    posterior = draw_prior(fit.density, outcomes, chains=chains, draws=draws, seed=fit.seed or 0, may_sample=False)
    return Fit(fit.model, fit.data, posterior, density=fit.density)
