"""Chains that drift without end show an improper posterior, and chains that are only far out do not."""

import numpy as np
import pytest

import jigo

X = np.linspace(-1, 2, 20)
LOGISTIC = """data { vector[20] x; array[20] int y; } parameters { real a; real b; real<lower=0> other; }
model { %s other ~ exponential(1); y ~ bernoulli_logit(a + b * x); }"""


@pytest.mark.parametrize("method", ["auto", "metropolis", "gibbs"])
def test_separation_under_flat_priors_is_refused(method):
    with pytest.raises(jigo.ImproperError, match=r"drift without end in (a, )?b,"):
        jigo.Model(code=LOGISTIC % "").fit({"x": X, "y": (X > 0.5).astype(int)}, method=method, seed=1)


def test_a_very_wide_prior_is_still_proper():
    model = jigo.Model(code=LOGISTIC % "a ~ normal(0, 1); b ~ normal(0, 1e9);")
    fit = model.fit({"x": X - 0.5, "y": (X > 0.5).astype(int)}, seed=1)
    assert fit["b"].mean() == pytest.approx(1e9 * np.sqrt(2 / np.pi), rel=0.15)


def test_a_scale_that_is_flat_in_its_logarithm_is_refused():
    code = """parameters { real a; real b; real<lower=0> s; }
        model { [a, b] ~ normal(0, 1); target += -2000 - log(s) - 1 / s; }"""
    with pytest.raises(jigo.ImproperError, match="drift without end in s,"):
        jigo.Model(code=code).fit(method="nuts", seed=1)
