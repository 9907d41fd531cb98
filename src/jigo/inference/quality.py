"""How near an approximation is to the posterior: its ELBO, its Pareto k, and the warnings that it calls for."""

from __future__ import annotations

import math

import numpy as np

from jigo.inference.optimise.objective import Objective
from jigo.messages import approximations as say
from jigo.messages.text import Text
from jigo.posterior.psis import k_limit, psis

FEWEST_CHECKED = 2000  # draws
# A misfit is near the share of a coordinate's variance that the approximation misses.
MOST_MISFIT = 0.25
# k has no scale, so it can be huge for weights that are even to three digits. A lognormal factor hides such a tail,
# and leaves the index of a real one as it is (Breiman 1965).
_JITTER = 0.25


def assess(
    objective: Objective, ratios: np.ndarray, misfit: np.ndarray, remedy: Text, generator: np.random.Generator
) -> tuple[dict[str, float], list[Text]]:
    """Figures and warnings, from draws' log ratios of posterior to approximation, and each coordinate's misfit.

    The misfit compares the two gradients where the draws are, so it sees a funnel whose ends no draw reaches.
    """
    kept = ratios[np.isfinite(ratios)]
    share, limit, warnings = len(kept) / len(ratios), k_limit(len(ratios)), []
    k = min(float(psis(kept + _JITTER * generator.standard_normal(len(kept))).k), 99.0)
    if round(k, 2) > limit:
        warnings.append(say.PARETO_K(value=k, limit=limit, remedy=remedy))
    elif (poor := ~(misfit.round(2) <= MOST_MISFIT)).any():
        value = min(np.nan_to_num(misfit, nan=np.inf).max(), 99)
        warnings.append(say.MISFIT(names=objective.density.names(poor), value=value, limit=MOST_MISFIT, remedy=remedy))
    if share < 0.99:
        warnings.append(say.PARTLY_INVALID(percent=100 * (1 - share)))
    # The bound is that of the approximation without its rejected part.
    elbo, error = float(kept.mean() + math.log(share)), float(kept.std() / math.sqrt(len(kept)))
    return {"elbo": elbo, "elbo_mcse": error, "pareto_k": k}, warnings
