"""Whole fits of programs with integer parameters, against sums and textbook updates done in NumPy."""

import functools

import numpy as np
import pytest
from scipy import special

import jigo


@functools.cache
def model(code):
    return jigo.Model(code=code)


def test_coordinate_ascent_reaches_the_textbook_fixed_point():
    code = """data { int N; vector[N] y; }
    parameters { simplex[2] w; vector[2] mu; vector<lower=0>[2] tau; array[N] int<lower=1, upper=2> z; }
    model {
      w ~ dirichlet([2, 3]'); mu ~ normal([-2, 2]', 3); tau ~ gamma(2, 1);
      z ~ categorical(w); y ~ normal(mu[z], inv_sqrt(tau[z]));
    }"""
    y = np.random.default_rng(1).normal(np.repeat([-2, 2], [25, 35]), 1)
    fit = model(code).fit({"y": y}, method="variational", seed=1)
    r = fit["z"].probabilities
    counts, mean, sd, (shape, rate) = r.sum(axis=0), fit["mu"].mean(), fit["mu"].sd(), fit["tau"].natural()
    squares, alpha = (y[:, None] - mean) ** 2 + sd**2, counts + np.array([2, 3])
    assert fit["w"].mean() == pytest.approx(alpha / 65)
    assert np.r_[shape, rate] == pytest.approx(np.r_[2 + counts / 2, 1 + (r * squares).sum(axis=0) / 2])
    assert sd**-2 == pytest.approx(1 / 9 + counts * shape / rate)
    logs = special.digamma(alpha) + (special.digamma(shape) - np.log(rate) - shape / rate * squares) / 2
    assert r == pytest.approx(special.softmax(logs, axis=1), abs=1e-8)
    assert np.diff(fit.details["elbo_trace"]).min() > -1e-9


def test_coordinate_ascent_with_precision_matrices_and_a_proportion():
    code = """data { int N; array[N] vector[2] y; }
    parameters { real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; array[2] cov_matrix[2] P; }
    model {
      for (k in 1:2) P[k] ~ wishart(4, identity_matrix(2));
      z ~ bernoulli(p);
      for (n in 1:N) y[n] ~ multi_normal_prec(rep_vector(2 * z[n], 2), P[z[n] + 1]);
    }"""
    y = np.random.default_rng(2).normal(np.repeat([0, 2], 15)[:, None], 1, (30, 2))
    r = model(code).fit({"y": y}, method="variational", algorithm="coordinate", seed=1)["z"].probabilities
    logs = []
    for k, weights in enumerate(r.T):
        nu, deviations = 4 + weights.sum(), y - 2 * k
        scale = np.linalg.inv(np.eye(2) + deviations.T * weights @ deviations)
        log_determinant = special.digamma([nu / 2, (nu - 1) / 2]).sum() + np.linalg.slogdet(scale)[1]
        distances = nu * np.einsum("ni,ij,nj->n", deviations, scale, deviations)
        logs.append(special.digamma(1 + weights.sum()) + (log_determinant - distances) / 2)
    assert r == pytest.approx(special.softmax(logs, axis=0).T, abs=1e-8)
