"""The result of coordinate ascent as a fit, with the same checks as a Gaussian approximation."""

from __future__ import annotations

import numpy as np

from jigo.inference.chains import stream
from jigo.inference.coordinate_ascent import Ascent
from jigo.inference.optimise.objective import Objective
from jigo.inference.outputs import independent_posterior
from jigo.inference.quality import FEWEST_CHECKED, assess
from jigo.messages import approximations as say
from jigo.model.density import Density
from jigo.posterior import Posterior

_MISFIT_DRAWS = 500


@np.errstate(all="ignore")
def factorised_posterior(density: Density, ascent: Ascent, shape: tuple[int, int], seed: int) -> Posterior:
    objective, generator = Objective(density), stream(seed, 0, 3)
    points = ascent.draw(generator, FEWEST_CHECKED)
    values, gradients = objective.many(points)
    misfit = _misfit(objective, ascent, points[:_MISFIT_DRAWS], gradients[:_MISFIT_DRAWS])
    figures, warnings = assess(objective, values - ascent.log_density(points), misfit, say.USE_FULL_RANK, generator)
    if not ascent.converged:
        warnings.insert(0, say.STILL_MOVING(count=len(ascent.elbo)))
    details = {
        "algorithm": "coordinate",
        "converged": ascent.converged,
        "elbo": ascent.elbo[-1],
        "elbo_mcse": 0.0,
        "pareto_k": figures["pareto_k"],
        "elbo_trace": ascent.elbo,
        "blocks": [factor.describe() for factor in ascent.factors],
    }
    return independent_posterior(
        density,
        "variational",
        ascent.draw,
        shape,
        seed=seed,
        exact=ascent.marginals,
        details=details,
        warnings=warnings,
    )


def _misfit(objective: Objective, ascent: Ascent, points: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """A factor's own gradient is the posterior's, averaged over the other factors.

    So drawing the others again shows the mean square of the difference, which is taken relative to the factor's own.
    """
    misfit = np.zeros(objective.dim)
    for factor in ascent.factors:
        places, mixed = factor.block.places.ravel(), np.roll(points, 1, axis=0)
        mixed[:, places] = points[:, places]
        first, second = gradients[:, places], objective.many(mixed)[1][:, places]
        difference, own = np.nanmean(np.square(first - second), axis=0) / 2, np.nanmean(first * second, axis=0)
        misfit[places] = difference / abs(own)
    return misfit
