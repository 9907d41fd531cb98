"""Confidence intervals around a maximum likelihood estimate."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from jigo.data.spelling import listing, suggestion
from jigo.inference.optimise import proportions
from jigo.inference.optimise.estimates import Optimum
from jigo.marginals.arguments import check_mass
from jigo.messages.errors import UsageError
from jigo.posterior.variables import Index, Variable

_FROM_COUNTS = {"wilson": proportions.wilson, "clopper-pearson": proportions.clopper_pearson}
METHODS = ("wald", *_FROM_COUNTS)


def method_named(name: str) -> str:
    method = str(name).lower().replace("_", "-")
    if method not in METHODS:
        raise UsageError(f"There is no interval {name!r}.{suggestion(method, METHODS)} Choose {listing(METHODS)}.")
    return method


def interval(optimum: Optimum, variable: Variable, index: Index, prob: float, method: str) -> np.ndarray:
    """The lower and the upper ends, stacked. Wald's are NaN where there is no standard error."""
    prob, method = check_mass(prob), method_named(method)
    if prob == 1:
        raise UsageError("A confidence interval needs a probability below 1.")
    value = optimum.value(variable.name)[index]
    if method == "wald":
        reach = NormalDist().inv_cdf((1 + prob) / 2) * optimum.standard_error(variable.name)[index]
        return np.array([value - reach, value + reach])
    each = (proportions.counts(optimum, variable, index + rest) for rest in np.ndindex(value.shape))
    return np.array([_FROM_COUNTS[method](*counts, prob) for counts in each]).T.reshape(2, *value.shape)
