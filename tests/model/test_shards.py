"""A large likelihood gives the same gradient, bit for bit, on any number of cores."""

import ctypes

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import jigo
from jigo.compiler.runtime.context import Context, RejectedError

CODE = """
data { int N; vector[N] x; array[N] int y; }
parameters { real a; real b; }
model { a ~ normal(0, 1); y ~ bernoulli_logit(a + b * x); }
"""


def evaluate(density, q):
    native, context = density.native, Context()
    gradient, out = np.empty(2), np.empty(len(native.weights) + 1)
    function = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 6)(native.address)
    if status := function(context.address, native.state, *(a.ctypes.data for a in (native.weights, q, gradient, out))):
        raise context.failure(status)
    return [out[0], *gradient]


def test_shards_give_the_whole_on_any_number_of_cores():
    rng = np.random.default_rng(1)
    x, y, q = rng.normal(size=500_001), rng.integers(0, 2, 500_001), np.array([0.3, -0.2])
    density = jigo.Model(code=CODE).bind({"N": len(x), "x": x, "y": y})
    alone, together = density.shared(cores=1, chains=1), density.shared(cores=3, chains=1)
    assert together is not density
    p = expit(q[0] + q[1] * x)
    expected = [stats.bernoulli.logpmf(y, p).sum() + stats.norm.logpdf(q[0]), (y - p).sum() - q[0], (y - p) @ x]
    assert evaluate(alone, q) == evaluate(together, q) == pytest.approx(expected, rel=1e-10)
    with pytest.raises(RejectedError):
        evaluate(together, np.array([0.0, np.nan]))
