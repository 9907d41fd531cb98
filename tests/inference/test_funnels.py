"""Hierarchies that are sampled in full, against answers from integrating the latents out by other means."""

import functools

import numpy as np
import pytest
from scipy import special, stats

import jigo
from jigo.inference.nuts import sample

LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
Y, SIGMA = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
T = 40
NOISE = np.random.default_rng(3).normal(size=(2, T))
SERIES = NOISE[0].cumsum() * 0.3 + NOISE[1] * 0.5

model = functools.cache(lambda code: jigo.Model(code=code))


def assert_matches(draws, grid, log_mass):
    """Five standard errors at a quarter of the draws' number, so a right sampler fails less than once in 100,000."""
    mass = np.exp(log_mass - log_mass.max())
    quantiles = np.interp(LEVELS, (mass.cumsum() - mass / 2) / mass.sum(), grid)
    shares = (draws.reshape(-1, 1) < quantiles).mean(0)
    assert np.all(abs(shares - LEVELS) < 5 * np.sqrt(LEVELS * (1 - LEVELS) / (draws.size / 4)))


@pytest.mark.parametrize("precision", [1, 10, 100], ids=["weak data", "mixed", "strong data"])
def test_a_centred_hierarchy(precision):
    code = """
        data { vector[8] y; vector[8] sigma; }
        parameters { real mu; real<lower=0> tau2; vector[8] theta; }
        model { tau2 ~ inv_gamma(0.001, 0.001); theta ~ normal(mu, sqrt(tau2)); y ~ normal(theta, sigma); }"""
    sigma, grid = SIGMA / np.sqrt(precision), np.linspace(-14, 12, 5001)
    weights = 1 / (sigma**2 + np.exp(grid)[:, None])
    residuals = Y - (weights @ Y / weights.sum(1))[:, None]
    log_likelihood = (np.log(weights) - weights * residuals**2).sum(1) / 2 - np.log(weights.sum(1)) / 2
    log_prior = stats.invgamma(0.001, scale=0.001).logpdf(np.exp(grid)) + grid

    density = model(code).bind({"y": Y, "sigma": sigma})
    posterior = sample(density, seed=1, draws=5000)
    assert_matches(np.log(posterior.draws("tau2")), grid, log_likelihood + log_prior)
    assert (posterior.details["integrated"], posterior.warnings) == (["theta"], ())
    assert posterior.stats.lp[0, :50] == pytest.approx(density.log_densities(posterior.unconstrained[0, :50]))


def test_beta_latents():
    code = """
        data { array[8] int y; }
        parameters { real<lower=0> kappa; vector<lower=0, upper=1>[8] p; }
        model { kappa ~ lognormal(5, 2); p ~ beta(0.3 * kappa, 0.7 * kappa); y ~ binomial(40, p); }"""
    y, grid = np.array([12, 9, 15, 11, 14, 8, 13, 16]), np.linspace(-3, 15, 2001)
    likelihood = stats.betabinom.logpmf(y[:, None], 40, 0.3 * np.exp(grid), 0.7 * np.exp(grid)).sum(0)
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=2500)
    assert_matches(np.log(posterior.draws("kappa")), grid, likelihood + stats.norm.logpdf(grid, 5, 2))
    assert (posterior.details["standardised"], posterior.warnings) == (["p"], ())


def test_gamma_latents():
    code = """
        data { array[8] int y; }
        parameters { real<lower=0> shape; vector<lower=0>[8] rate; }
        model { shape ~ lognormal(4, 2); rate ~ gamma(shape, shape / 12); y ~ poisson(rate); }"""
    y, grid = np.array([12, 6, 15, 11, 19, 8, 13, 16]), np.linspace(-4, 14, 2001)
    likelihood = stats.nbinom.logpmf(y[:, None], np.exp(grid), special.expit(grid - np.log(12))).sum(0)
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=2500)
    assert_matches(np.log(posterior.draws("shape")), grid, likelihood + stats.norm.logpdf(grid, 4, 2))
    assert (posterior.details["standardised"], posterior.warnings) == (["rate"], ())


def test_heavy_tailed_latents_with_no_data_leave_their_scales_as_the_prior_has_them():
    code = """
        parameters { real mu; vector<lower=0>[2] tau; vector[5] heavy, sharp; }
        model {
          [mu, tau[1], tau[2]] ~ normal(0, 1);
          heavy ~ student_t(4, 2 * mu, tau[1]);
          sharp ~ double_exponential(1, sqrt(tau[2]));
        }"""
    posterior, grid = sample(model(code).bind({}), seed=1, draws=2500), np.linspace(0, 5, 2001)
    for k in range(2):
        assert_matches(posterior.draws("tau")[..., k], grid, -(grid**2) / 2)
    assert not posterior.stats.divergent.any()


@pytest.mark.parametrize(
    ("declaration", "extra"),
    [
        ("vector<lower=0>[8] theta;", ""),
        ("vector<lower=0, upper=9>[8] theta;", ""),
        ("vector[8] theta;", "for (j in 1:8) if (theta[j] < 0) target += -1;"),
    ],
    ids=["a bound that is reached", "two bounds", "a step"],
)
def test_latents_that_only_look_normal_are_not_integrated_out(declaration, extra):
    code = f"""
        data {{ vector[8] y; }} parameters {{ real<lower=0> tau; {declaration} }}
        model {{ tau ~ lognormal(0, 0.5); theta ~ normal(1, tau); y ~ normal(theta, 1); {extra} }}"""
    y, grid = Y.clip(0) / 10, np.linspace(-3, 3, 1001)
    variance = np.exp(2 * grid)[:, None]
    positive = stats.norm.cdf((1 + variance * y) / np.sqrt(variance * (1 + variance)))
    kept = positive + (1 - positive) * (np.exp(-1) if extra else 0)
    likelihood = (stats.norm.logpdf(y, 1, np.sqrt(1 + variance)) + np.log(kept)).sum(1)
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=2500)
    assert_matches(np.log(posterior.draws("tau")), grid, likelihood + stats.norm.logpdf(grid, 0, 0.5))
    assert posterior.details["integrated"] == []


@pytest.mark.parametrize(
    ("formula", "below"),
    [("exp(u - 3)", lambda u: np.exp(u - 3)), ("1 + sqrt(3 - u)", lambda u: 1 + np.sqrt(abs(3 - u)))],
    ids=["wrong beyond the branch", "undefined beyond the branch"],
)
def test_a_scale_that_jumps_where_the_starts_did_not_look(formula, below):
    code = f"""
        data {{ vector[8] y; }} parameters {{ real u; vector[8] theta; }}
        model {{
          u ~ normal(2.5, 1);
          if (u < 3) theta ~ normal(0, {formula}); else theta ~ normal(0, 2);
          y ~ normal(theta, 1);
        }}"""
    y, grid = Y / 10, np.linspace(-3, 8, 4001)
    scale = np.where(grid < 3, below(grid), 2)[:, None]
    log_mass = stats.norm.logpdf(y, 0, np.hypot(1, scale)).sum(1) + stats.norm.logpdf(grid, 2.5, 1)
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=2500)
    assert_matches(posterior.draws("u"), grid, log_mass)


def test_an_autoregression_with_noise():
    code = """
        data { vector[40] y; } parameters { real<lower=0> s; real<lower=0, upper=1> phi; vector[40] h; }
        model {
          s ~ normal(0, 1);
          h[1] ~ normal(0, s / sqrt(1 - phi^2));
          for (t in 2:40) h[t] ~ normal(phi * h[t - 1], s);
          y ~ normal(h, 0.3);
        }"""
    y, scales, phis, logs = SERIES / 3, (np.arange(600) + 0.5) / 1000, (np.arange(200) + 0.5) / 200, []
    for phi in phis:
        values, vectors = np.linalg.eigh(phi ** abs(np.subtract.outer(range(T), range(T))) / (1 - phi**2))
        variances = scales[:, None] ** 2 * values + 0.3**2
        logs.append(-(np.log(variances) + (y @ vectors) ** 2 / variances).sum(-1) / 2 - scales**2 / 2)
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=2500)
    assert_matches(posterior.draws("s"), scales, special.logsumexp(logs, 0))
    assert_matches(posterior.draws("phi"), phis, special.logsumexp(logs, 1))
    assert (posterior.details["integrated"], posterior.warnings) == (["h"], ())


def test_a_long_series_far_from_zero_needs_few_gradients():
    generator = np.random.default_rng(1)
    y = 1e6 + 100 * generator.normal(size=2000).cumsum() + 300 * generator.normal(size=2000)
    code = """data { int T; vector[T] y; } parameters { vector[T] level; real<lower=0> s; real<lower=0> r; }
        model { level[2:] ~ normal(level[:T - 1], s); y ~ normal(level, r); }"""
    posterior = sample(model(code).bind({"y": y}), seed=1, draws=250)
    assert [posterior.draws(name).mean() for name in "sr"] == pytest.approx([100, 300], rel=0.15)
    assert posterior.stats.steps.mean() < 4
    assert min(posterior.convergence(name).ess_bulk for name in "sr") > 300


def test_a_seed_gives_the_same_draws_on_any_number_of_cores():
    code = """data { array[40] int k; } parameters { real<lower=0> s; vector[40] level; }
        model { s ~ normal(0, 1); level[2:] ~ normal(level[:39], s); k ~ poisson_log(level); }"""
    density = model(code).bind({"k": np.rint(np.exp(1 + SERIES / 2))})
    single, four = (sample(density, seed=5, draws=50, cores=cores).unconstrained for cores in (1, 4))
    assert np.array_equal(single, four)


@pytest.mark.parametrize("free", [-3.0, -12.0, -17.0])
def test_a_multi_normal_stays_accurate_near_a_correlation_of_one(free):
    code = """data { vector[30] a, b; } parameters { corr_matrix[2] C; }
        model {
          array[30] vector[2] x;
          for (n in 1:30) x[n] = cholesky_decompose(C) * [a[n], b[n]]';
          target += multi_normal_lpdf(x | [0, 0]', C);
          target += 30 * log(cholesky_decompose(C)[2, 2]);
        }"""
    a, b = NOISE[:, :30]
    totals = model(code).bind({"a": a, "b": b}).term_totals(np.array([free]))
    assert totals[:-1].sum() == pytest.approx(stats.norm.logpdf([a, b]).sum(), abs=1e-5)
