"""Mixtures of any number of components."""

from __future__ import annotations

from jigo.compiler.dsl import INF, Scalar, exp, is_finite, kernel, log, maximum, scale, select, stop_gradient, total
from jigo.library.arguments import same_extent
from jigo.library.distributions.domains import PROBABILITY, require
from jigo.library.registry import function
from jigo.library.tensor import Tensor, dense
from jigo.messages import distributions as say

_LIST = "vectors | array[] real"


@kernel
def _mix(weights: Tensor, terms: Tensor) -> Scalar:
    """The sum is taken about the largest term whose weight is not 0."""
    lead: Scalar = -INF
    for k in range(weights.size):
        lead = maximum(lead, stop_gradient(select(weights[k] > 0, terms[k], -INF)))
    shift = select(is_finite(lead), lead, 0.0)
    return shift + log(total(weights.size, lambda k: scale(weights[k], exp(terms[k] - shift))))


@function("log_mix", f"{_LIST}, {_LIST} -> real", f"{_LIST}, array[] vectors -> real")
def log_mix(weights: Tensor, terms: Tensor) -> Scalar:
    same_extent(weights, 0, terms, len(terms.shape) - 1)
    weights, terms = dense(weights), dense(terms)
    weights.each(lambda k: require(PROBABILITY, weights[k], 0, k, role=say.A_WEIGHT))
    if len(terms.shape) == 1:
        return _mix(weights, terms)
    return total(terms.shape[0], lambda n: _mix(weights, terms[n]))
