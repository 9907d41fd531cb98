"""Gibbs sampling and coordinate ascent, on models that are conjugate only in parts."""

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.inference import exact
from jigo.inference.coordinate_ascent import ascend
from jigo.messages.errors import EvaluationError, NoAnswerError

RNG = np.random.default_rng(8)
X = RNG.normal(5, 1, (40, 2))
Y = X @ [1, -2] + RNG.normal(3, 0.7, 40)


def test_coordinate_ascent_reaches_the_textbook_fixed_point_below_the_evidence():
    code = """data { int N; vector[N] y; } parameters { real mu; real<lower=0> tau; }
    model { tau ~ gamma(3, 2); mu ~ normal(4, inv_sqrt(0.5 * tau)); y ~ normal(mu, inv_sqrt(tau)); }"""
    density = jigo.Model(code=code).bind({"N": 7, "y": Y[:7]})
    ascent = ascend(density)
    # Bishop, section 10.1.3, where the fixed point has E[tau] = (a + N/2) / (b + squares/2).
    mean = (0.5 * 4 + Y[:7].sum()) / 7.5
    precision = (3 + 3.5) / (2 + (((Y[:7] - mean) ** 2).sum() + 0.5 * (mean - 4) ** 2) / 2)
    mu, tau = ascent.marginals["mu"], ascent.marginals["tau"]
    assert [mu.mu, mu.sigma, tau.alpha, tau.mean()] == pytest.approx(
        [mean, (7.5 * precision) ** -0.5, 7, precision], rel=1e-10
    )
    assert ascent.converged and np.diff(ascent.elbo).min() > -1e-12
    assert 0 < exact.solve(density).log_normaliser - ascent.elbo[-1] < 0.1


def test_the_elbo_is_that_of_the_draws_in_a_hierarchy():
    code = """data { array[20] vector[2] x; array[20] int g; }
    parameters { array[4] vector[2] theta; vector[2] mu; cov_matrix[2] S; real<lower=0> v; real<lower=0> b; }
    model {
      mu ~ normal(0, 10); S ~ inv_wishart(4, identity_matrix(2)); theta ~ multi_normal(mu, S);
      b ~ gamma(2, 1); v ~ inv_gamma(2, b); for (n in 1:20) x[n] ~ normal(theta[g[n]], sqrt(v));
    }"""
    density = jigo.Model(code=code).bind({"x": X[:20], "g": np.arange(20) % 4 + 1})
    ascent = ascend(density)
    points = ascent.draw(np.random.default_rng(1), 4000)
    ratios = np.array([density.log_density(point) for point in points]) - ascent.log_density(points)
    assert ascent.converged and np.diff(ascent.elbo).min() > -1e-10
    assert ascent.elbo[-1] == pytest.approx(ratios.mean(), abs=4 * stats.sem(ratios))


def test_slice_steps_take_what_is_not_conjugate():
    code = """data { matrix[40, 2] x; vector[40] y; }
    parameters { real a; vector[2] beta; real<lower=0> sigma; vector[2] z; }
    model {
      target += -2 * log1p(sigma^2) + 2 * log(1 + square(sigma)) - log(sigma);
      y ~ normal(a + x * beta, sigma);
      z ~ multi_student_t(9, [1, 2]', [[1, 99.9], [99.9, 10000]]);
    }"""
    model, design = jigo.Model(code=code), np.c_[np.ones(40), X]
    fit = model.fit({"x": X, "y": Y}, method="gibbs", seed=1, thin=3)
    assert "a, beta from the MultiNormal full conditional; sigma, z by slice steps" in " ".join(str(fit).split())
    best, (squares,), *_ = np.linalg.lstsq(design, Y)
    laws = {
        "a": stats.t(37, best[0], np.sqrt(squares / 37 * np.linalg.inv(design.T @ design)[0, 0])),
        "sigma": stats.gengamma(37 / 2, -2, scale=np.sqrt(squares / 2)),
        "z[2]": stats.t(9, 2, 100),
    }
    assert fit.warnings == ()
    for name, law in laws.items():
        assert stats.kstest(fit.draws(name).ravel(), law.cdf).pvalue > 1e-4, name
    again = model.fit({"x": X, "y": Y}, method="gibbs", seed=1, thin=3, cores=1)
    assert np.array_equal(again.draws("z"), fit.draws("z"))
    with pytest.raises(NoAnswerError, match="line 6"):
        ascend(fit.density)


def test_gibbs_passes_over_rejections_and_stops_at_a_fatal_error():
    code = """data { real limit; } parameters { real a; }
    model { a ~ normal(0, 2); if (a < 0) reject(a); if (a > limit) fatal_error("too far"); }"""
    model = jigo.Model(code=code)
    fit = model.fit({"limit": 1e9}, method="gibbs", seed=1, thin=3)
    assert stats.kstest(fit.draws("a").ravel(), stats.halfnorm(0, 2).cdf).pvalue > 1e-4
    with pytest.raises(EvaluationError, match="too far"):
        model.fit({"limit": 3}, method="gibbs", seed=1)


def test_draws_that_round_onto_a_bound_do_not_stop_the_other_updates():
    code = """parameters { real<lower=0> a; real<lower=0, upper=1> p; }
    model { a ~ gamma(0.001, 1); p ~ beta(0.01, 0.02); }"""
    fit = jigo.Model(code=code).fit(method="gibbs", seed=1)
    assert not fit.posterior.method_warnings and fit["p"].mean() == pytest.approx(1 / 3, abs=0.03)
    assert stats.kstest(fit.posterior.unconstrained[..., 0].ravel(), stats.loggamma(0.001).cdf).pvalue > 1e-4
