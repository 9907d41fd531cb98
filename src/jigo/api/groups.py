"""The groups of ArviZ that a fit's draws do not already hold."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from jigo.api.fitted import Fitted
from jigo.api.prediction import Prediction, Predictive
from jigo.graph import Role
from jigo.inference.joint import joint_density
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages.errors import NoAnswerError
from jigo.workflow.pointwise import Units
from jigo.workflow.prediction import MOST_VALUES
from jigo.workflow.prior_draws import draw_prior
from jigo.workflow.running import points_of

Arrays = dict[str, np.ndarray]


def derived_groups(fit: Fitted, find_units: Callable[[], Units]) -> tuple[dict[str, Arrays], list[str]]:
    """The groups that have an answer and fit in memory, and the names of the observed data."""
    groups: dict[str, Arrays] = {}
    observed: list[str] = []
    if fit.is_posterior and fit.density.dim:
        with suppress(NoAnswerError):
            groups["log_prior"] = _log_prior(fit)
    with suppress(NoAnswerError):
        outcomes = Outcomes(fit.model.compiled.joint)
        observed = [variable.name for variable in outcomes.data]
        width = sum(fit.density.values[source.name].size for source in outcomes.sources)
        if math.prod(fit.posterior.shape) * width > MOST_VALUES:
            return groups, observed
        with suppress(NoAnswerError):
            groups["prior_predictive" if fit.method == "prior" else "posterior_predictive"] = _arrays(fit.predict())
        if fit.is_posterior:
            with suppress(NoAnswerError):
                groups |= _pointwise(fit, find_units())
            (chains, draws), joint = fit.posterior.shape, joint_density(fit.density)
            prior = draw_prior(joint, outcomes, chains=chains, draws=draws, seed=fit.seed or 0, may_sample=False)
            groups["prior"] = {output.name: prior.draws(output.name) for output in joint.parameters}
            simulated = Predictive(joint, prior).predict(None, {}, None, new_levels=False, is_mean=False)
            groups["prior_predictive"] = _arrays(simulated)
    return groups, observed


def _arrays(prediction: Prediction) -> Arrays:
    arrays = {name: prediction.draws(name) for name in prediction}
    for array in arrays.values():
        array.flags.writeable = True  # the prediction is gone after this
    return arrays


def _log_prior(fit: Fitted) -> Arrays:
    """The log density of each parameter's prior, for power-scaling (Kallioinen et al. 2024).

    As there, the distribution of a latent variable is not a prior: scaling it would change the hierarchy.
    """
    roles = fit.density.model.roles()
    roles.require_known()
    totals, found = fit.density.term_totals(points_of(fit.posterior)), dict[str, np.ndarray]()
    subjects = {verdict.term: verdict.subjects for verdict in roles.verdicts}
    for verdict in (verdict for verdict in roles.verdicts if verdict.role is Role.PRIOR):
        names = sorted({part.variable.name for part in subjects[verdict.partner or verdict.term]})
        name = "_".join(names) or "lprior"
        found[name] = found.get(name, 0) + totals[..., verdict.term.index]
    return found | {flat.name: np.zeros(fit.posterior.shape) for flat in roles.flat if flat.name not in found}


def _pointwise(fit: Fitted, units: Units) -> dict[str, Arrays]:
    if units.variable:
        return {}
    points = points_of(fit.posterior)
    values = units.matrix(points.reshape(math.prod(points.shape[:2]), -1)).reshape(*points.shape[:2], *units.shape)
    name, *others = units.observed.names or ["log_lik"]
    is_outcome = not others and name in fit.density.values and fit.density.values[name].shape == units.shape
    return {"log_likelihood": {name if is_outcome else "log_lik": values}}
