"""Models side by side: differences in elpd, stacking weights, Bayes factors and posterior probabilities."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError
from jigo.workflow.observed import Observed
from jigo.workflow.pointwise import Units


def total_and_error(pointwise: np.ndarray) -> tuple[float, float]:
    """A sum over the units, and its standard error as a sum of so many independent terms."""
    return float(pointwise.sum()), math.sqrt(len(pointwise) * pointwise.var(ddof=1))


def require_same_outcomes(outcomes: Mapping[str, Observed]) -> None:
    (first, one), *rest = outcomes.items()
    for second, other in rest:
        if not one.is_same(other):
            raise NoAnswerError(
                say.OTHER_OUTCOMES(first=first, second=second, one=one.describe(), other=other.describe())
            )


def require_same_units(units: Mapping[str, Units]) -> None:
    (first, one), *rest = units.items()
    for second, other in rest:
        mine, theirs = (None if each.cells is None else each.cells[each.cells >= 0] for each in (one, other))
        if one.count != other.count or not (mine is None or theirs is None or np.array_equal(mine, theirs)):
            raise NoAnswerError(say.OTHER_UNITS(first=first, second=second))


def stacking_weights(elpd: np.ndarray) -> np.ndarray:
    """The mixture of the models, given as rows, with the best leave-one-out score (Yao et al. 2018)."""
    from scipy.optimize import minimize

    densities = np.exp(elpd - elpd.max(axis=0))

    # Over all w ≥ 0, Σw - mean log(w·p) is least where Σw = 1, so the simplex needs no constraint.
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        mixed = np.maximum(weights @ densities, 1e-300)
        return weights.sum() - np.log(mixed).mean(), 1 - densities @ (1 / mixed) / len(mixed)

    start, options = np.full(len(elpd), 1 / len(elpd)), {"ftol": 1e-15, "gtol": 1e-10}
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(1e-12, 1)] * len(elpd), options=options).x
    return np.round(weights / weights.sum(), 10)


def model_probabilities(log_evidences: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """NaN unless every model has an evidence."""
    weights = prior * np.exp(log_evidences - np.max(log_evidences[prior > 0]))
    return weights / weights.sum()
