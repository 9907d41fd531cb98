"""Confidence intervals around a maximum likelihood estimate."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from jigo.data.spelling import listing, suggestion
from jigo.inference.optimise import proportions
from jigo.inference.optimise.derived import Ends, derived_ends
from jigo.inference.optimise.estimates import Optimum
from jigo.marginals.arguments import check_mass
from jigo.messages import estimates as say
from jigo.messages.errors import UsageError
from jigo.posterior.variables import PARAMETERS, Index, Variable

_FROM_COUNTS = {"wilson": proportions.wilson, "clopper-pearson": proportions.clopper_pearson}
METHODS = ("wald", "profile", *_FROM_COUNTS)


def method_named(name: str) -> str:
    method = str(name).lower().replace("_", "-")
    if method not in METHODS:
        raise UsageError(say.NO_SUCH_INTERVAL(name=name, hint=suggestion(method, METHODS), known=listing(METHODS)))
    return method


def interval(optimum: Optimum, variable: Variable, index: Index, prob: float, method: str) -> Ends:
    """The limits have the shape (2, *shape). Wald's and the profile's are NaN where there is no standard error."""
    prob, method = check_mass(prob), method_named(method)
    if prob == 1:
        raise UsageError(say.CERTAIN_INTERVAL)
    value, z = optimum.value(variable.name)[index], NormalDist().inv_cdf((1 + prob) / 2)
    unchanged = np.zeros(value.size, bool)
    if method in _FROM_COUNTS:
        each = (proportions.counts(optimum, variable, index + rest) for rest in np.ndindex(value.shape))
        ends = Ends(np.array([_FROM_COUNTS[method](*counts, prob) for counts in each]).T, unchanged, unchanged)
    elif method == "wald" and variable.block == PARAMETERS:
        reach = z * optimum.standard_error(variable.name)[index]
        ends = Ends(np.array([value - reach, value + reach]), unchanged, unchanged)
    else:
        elements = np.arange(variable.size).reshape(variable.shape)[index].ravel()
        ends = derived_ends(optimum, variable, elements, z, always_profile=method == "profile")
    return ends._replace(limits=ends.limits.reshape(2, *value.shape))
