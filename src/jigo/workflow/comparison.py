"""Models side by side: differences in elpd, stacking weights, Bayes factors and posterior probabilities."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError
from jigo.workflow.loo import Scores
from jigo.workflow.observed import Observed


def total_and_error(pointwise: np.ndarray) -> tuple[float, float]:
    """A sum over the units, and its standard error as a sum of so many independent terms."""
    return float(pointwise.sum()), math.sqrt(len(pointwise) * pointwise.var(ddof=1))


def require_same_outcomes(outcomes: Mapping[str, Observed]) -> None:
    (first, mine), *rest = outcomes.items()
    for second, theirs in rest:
        if not mine.is_same(theirs):
            raise NoAnswerError(
                say.OTHER_OUTCOMES(first=first, second=second, one=mine.describe(), other=theirs.describe())
            )


def require_same_units(scores: Mapping[str, Scores]) -> None:
    (first, mine), *rest = scores.items()
    for second, theirs in rest:
        if {mine.method, theirs.method} != {"psis", "exact"} and mine.method != theirs.method:
            raise NoAnswerError(say.OTHER_CRITERIA(first=first, second=second))
        cells = [units.cells[units.cells >= 0] for units in (mine.units, theirs.units) if units.cells is not None]
        is_alike = mine.units.count == theirs.units.count and (len(cells) < 2 or np.array_equal(cells[0], cells[1]))
        if not is_alike or np.any(mine.folds != theirs.folds):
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
