"""Finding latents, the sampler's change of variables, and funnels whose answers come from quadrature."""

import functools

import numpy as np
import pytest
from inference.geometry import check_change_of_variables
from scipy import stats

import jigo
from jigo.inference.nuts import sample
from jigo.model.centring import find_hierarchy

Y, SIGMA = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
SCHOOLS = """
    data { vector[8] y; vector[8] sigma; }
    parameters { real mu; real<lower=0> tau2; vector[8] theta; }
    model { tau2 ~ inv_gamma(0.001, 0.001); theta ~ normal(mu, sqrt(tau2)); y ~ normal(theta, sigma); }"""
MANY_FORMS = """
    data { array[6] int group; vector[6] w; vector[60] y; }
    parameters {
      vector[6] inner; vector[3] outer; vector[6] z; vector<lower=0>[6] rate;
      real<lower=0> mu; real slope; real<lower=0, upper=5> inner_sd; real<lower=0> outer_precision;
      real<lower=0> z_sd; real log_spread; real<lower=0> noise;
    }
    model {
      [mu, slope, outer_precision - 2, z_sd, log_spread, noise] ~ normal(0, 1);
      outer ~ normal(mu, 1 / sqrt(outer_precision));
      for (j in 1:6) inner[j] ~ normal(outer[group[j]] + slope * w[j], inner_sd * w[j]);
      z ~ std_normal();
      rate ~ lognormal(0, exp(log_spread));
      for (n in 1:60) y[n] ~ normal(inner[1 + n % 6] + z_sd * z[1 + (n - 1) %/% 10] + rate[1 + n % 6] / 9, noise);
    }"""
W = np.linspace(0.5, 2, 6)


@functools.cache
def many_forms():
    data = {"group": [1, 1, 2, 2, 3, 3], "w": W, "y": np.random.default_rng(1).normal(size=60)}
    density = jigo.Model(code=MANY_FORMS).bind(data)
    return density, find_hierarchy(density, np.random.default_rng(2).uniform(-2, 2, density.dim))


def test_latents_are_found_however_they_are_written():
    density, (found, _) = many_forms()
    names = {output.free.start: output.name for output in density.parameters}
    assert {one.name: (names[one.scale.position], one.scale.power, one.centred) for one in found} == {
        "outer": ("outer_precision", -0.5, True),
        "inner": ("inner_sd", 1, True),
        "z": ("z_sd", 1, False),
        "rate": ("log_spread", 1, True),
    }
    order = [one.name for one in found]
    assert order.index("outer") < order.index("inner")
    assert found[order.index("inner")].precision == pytest.approx(1 / (5 * W) ** 2)


def test_the_kernels_change_of_variables_has_the_right_jacobian_and_gradient():
    assert check_change_of_variables(*many_forms()).skews is not None


@pytest.mark.parametrize("precision", [1, 10, 100], ids=["weak data", "mixed", "strong data"])
def test_a_centred_hierarchy_matches_quadrature_without_divergences(precision):
    sigma, grid = SIGMA / np.sqrt(precision), np.linspace(-14, 12, 5001)
    # With theta and the flat mu integrated out, on the scale of log tau^2.
    weights = 1 / (sigma**2 + np.exp(grid)[:, None])
    residuals = Y - (weights @ Y / weights.sum(1))[:, None]
    log_likelihood = (np.log(weights) - weights * residuals**2).sum(1) / 2 - np.log(weights.sum(1)) / 2
    mass = np.exp(log_likelihood + stats.invgamma(0.001, scale=0.001).logpdf(np.exp(grid)) + grid)
    levels = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
    quantiles = np.interp(levels, mass.cumsum() / mass.sum(), grid)

    posterior = sample(schools().bind({"y": Y, "sigma": sigma}), seed=1, draws=10_000)
    shares = (np.log(posterior.draws("tau2")).reshape(-1, 1) < quantiles).mean(0)
    assert np.all(abs(shares - levels) < 5 * np.sqrt(levels * (1 - levels) / 5000))
    assert posterior.details["standardised"] == ["theta"]
    assert posterior.warnings == ()


@functools.cache
def schools():
    return jigo.Model(code=SCHOOLS)


def test_other_location_scale_families_are_found():
    code = """
        parameters {
          real mu; vector<lower=0>[4] tau; vector[5] heavy; vector[5] sharp; array[5] vector[2] pair;
        }
        model {
          [mu, tau[1], tau[2], tau[3], tau[4]] ~ normal(0, 1);
          heavy ~ student_t(4, 2 * mu, tau[1]);
          sharp ~ double_exponential(1, sqrt(tau[2]));
          pair ~ multi_normal([mu, 0]', quad_form_diag([[1, 0.5], [0.5, 1]], tau[3:4]));
        }"""
    posterior = sample(density := jigo.Model(code=code).bind({}), seed=1)
    found = {one.scale.position: one for one in find_hierarchy(density, np.linspace(-2, 2, density.dim)).latents}
    assert {position: (one.name, one.scale.power) for position, one in found.items()} == {
        1: ("heavy", 1),
        2: ("sharp", 0.5),
        3: ("pair", 1),
        4: ("pair", 1),
    }
    assert found[1].location == pytest.approx(np.array([[0] * 5, [2] * 5]), abs=1e-6)
    # With no data, each scale keeps its half-normal prior however narrow the neck.
    assert (posterior.draws("tau") < stats.halfnorm.ppf(0.05)).mean((0, 1)) == pytest.approx([0.05] * 4, abs=0.035)
    assert not posterior.stats.divergent.any()


def test_a_field_is_turned_to_its_eigenvectors_and_matches_quadrature():
    code = """
        data { vector[40] y; array[40] int site; }
        parameters { vector[40] level; real<lower=0> drift; real<lower=0> noise; }
        model {
          [drift, noise] ~ normal(0, 1);
          level[site[2:]] ~ normal(level[site[:39]], drift);
          y ~ normal(level[site], noise);
        }"""
    generator = np.random.default_rng(3)
    y = generator.normal(size=40).cumsum() * 0.3 + generator.normal(size=40) * 0.3
    density = jigo.Model(code=code).bind({"y": y, "site": generator.permutation(40) + 1})
    (level,), _ = found = find_hierarchy(density, np.zeros(42))
    assert (level.scale.position, level.noise.position, level.basis.shape) == (40, 41, (40, 40))
    check_change_of_variables(density, found)

    # The differences of y are normal, with covariance drift^2 I + noise^2 D D'.
    differences, grid = np.diff(np.eye(40), axis=0), (np.arange(600) + 0.5) / 400
    values, vectors = np.linalg.eigh(differences @ differences.T)
    variances = grid[:, None, None] ** 2 + grid[:, None] ** 2 * values
    log_mass = -(np.log(variances) + (np.diff(y) @ vectors) ** 2 / variances).sum(-1) / 2
    mass = np.exp(log_mass - (grid[:, None] ** 2 + grid**2) / 2)
    posterior = sample(density, seed=1, draws=4000)
    for name, marginal in [("drift", mass.sum(1)), ("noise", mass.sum(0))]:
        assert posterior.draws(name).mean() == pytest.approx(grid @ marginal / mass.sum(), abs=0.012)
    assert posterior.warnings == ()


def test_no_climb_slides_to_a_correlation_of_one():
    code = """
        data { array[6] vector[2] y; }
        parameters { vector[2] mu; vector<lower=0>[2] tau; cholesky_factor_corr[2] L; array[6] vector[2] b; }
        model {
          mu ~ normal(0, 1); tau ~ normal(0, 0.5); L ~ lkj_corr_cholesky(2);
          b ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L));
          for (j in 1:6) y[j] ~ normal(b[j], 100);
        }"""
    density = jigo.Model(code=code).bind({"y": np.zeros((6, 2))})
    for seed in (1, 2, 3):
        posterior = sample(density, seed=seed)
        # The data say nothing, so the correlation keeps its prior: a beta(2, 2) stretched over (-1, 1).
        assert posterior.draws("L[2,1]").std() == pytest.approx(0.2**0.5, abs=0.05)
        assert posterior.details["gradients"] < 300_000
