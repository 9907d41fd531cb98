"""The transform of a hierarchy's latents: what it finds, its Jacobian, its marginal, and its guards."""

import functools

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.inference.hierarchy import Latents, NotGaussianError, describe, kernels
from jigo.inference.hierarchy.elimination import eliminate

RANDOM = np.random.default_rng(1)
N, J = 24, 6
DATA = {
    "g": np.arange(N) % J + 1,
    "h": np.arange(N) // J + 1,
    "x": RANDOM.normal(size=N),
    "y": RANDOM.normal(size=N) + np.arange(N) % J,
    "k": RANDOM.poisson(3, N),
}
HEAD = "data { array[24] int g, h, k; vector[24] x, y; } parameters { real<lower=0> sigma, tau; "
PRIORS = "model { [sigma, tau] ~ normal(0, 1); "


@functools.cache
def bound(declarations, statements, functions=""):
    return jigo.Model(code=f"functions {{ {functions} }} {HEAD} {declarations} }} {PRIORS} {statements} }}").bind(DATA)


def transform_of(density):
    return Latents(density, np.random.default_rng(2).uniform(-0.5, 0.5, density.dim)).transform()


def evaluate(transform, point):
    gradient, out = np.empty(transform.dim), np.empty(transform.out_size)
    kernels.log_density(transform.native.state, transform.native.weights, point, gradient, out)
    return out[0], gradient


def slopes(function, point):
    return np.array([function(point + step) - function(point - step) for step in 1e-5 * np.eye(len(point))]) / 2e-5


LIKELIHOOD = "y ~ normal(u[g], sigma);"
SPELLINGS = {
    "centred": ("real mu; vector[6] u;", f"u ~ normal(mu, tau); {LIKELIHOOD}"),
    "in loops": (
        "array[6] real u; real mu;",
        "for (j in 1:6) target += normal_lpdf(u[j] | mu, tau); for (n in 1:24) y[n] ~ normal(u[g[n]], sigma);",
    ),
    "non-centred": ("real mu; vector[6] u;", "u ~ std_normal(); y ~ normal(mu + tau * u[g], sigma);"),
    "offset and multiplier": ("real mu; vector<offset=mu, multiplier=tau>[6] u;", f"u ~ normal(mu, tau); {LIKELIHOOD}"),
    "a design matrix": (
        "real mu; vector[6] u;",
        """matrix[24, 6] Z = rep_matrix(0, 24, 6); for (n in 1:24) Z[n, g[n]] = 1;
        u ~ normal(0, tau); y ~ normal_id_glm(Z, mu, u, sigma);""",
    ),
    "a covariance": (
        "real mu; vector[6] u;",
        f"u ~ multi_normal(rep_vector(mu, 6), tau^2 * identity_matrix(6)); {LIKELIHOOD}",
    ),
    "a density of its own": (
        "real mu; vector[6] u;",
        f"u ~ spread(mu, tau); {LIKELIHOOD}",
        "real spread_lpdf(vector x, real m, real s) { return -size(x) * log(s) - dot_self(x - m) / (2 * s^2); }",
    ),
    "far bounds": ("real mu; vector<lower=-100, upper=100>[6] u;", f"u ~ normal(mu, tau); {LIKELIHOOD}"),
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_integrates_to_the_same_marginal(spelling):
    def expected(log_sigma, log_tau):
        # A very wide normal stands for the flat prior of mu.
        sigma, tau, together = np.exp(log_sigma), np.exp(log_tau), DATA["g"][:, None] == DATA["g"]
        marginal = stats.multivariate_normal(cov=sigma**2 * np.eye(N) + tau**2 * together + 1e6)
        return marginal.logpdf(DATA["y"]) - (sigma**2 + tau**2) / 2 + log_sigma + log_tau

    transform, points = transform_of(bound(*spelling)), np.array([[0.0, 0.0], [-0.5, 1.0], [0.7, -9.0]])
    assert (transform.names, transform.integrated, transform.dim) == (["u"], ["u"], 2)
    differences = [evaluate(transform, point)[0] - expected(*point) for point in points]
    assert np.ptp(differences) < 1e-4
    assert evaluate(transform, points[1])[1] == pytest.approx(slopes(lambda p: expected(*p), points[1]), abs=1e-2)


KINDS = {
    "correlated slopes": (
        "vector[2] b; cholesky_factor_corr[2] L; matrix[2, 6] z;",
        """matrix[2, 6] u = diag_pre_multiply([tau, 2 * tau]', L) * z; to_vector(z) ~ std_normal();
        for (n in 1:24) y[n] ~ normal([1, x[n]] * (b + u[:, g[n]]), sigma);""",
        ["z"],
        ["z"],
    ),
    "a covariance matrix": (
        "cov_matrix[2] S; array[6] vector[2] u;",
        """S ~ wishart(4, identity_matrix(2)); u ~ multi_normal([0, 0]', S);
        for (n in 1:24) k[n] ~ poisson_log([1, x[n]] * u[g[n]]);""",
        ["u"],
        [],
    ),
    "crossed, with a heavy-tailed intercept": (
        "real mu; vector[6] u; vector[4] v;",
        "mu ~ student_t(3, 0, 5); u ~ normal(0, tau); v ~ normal(0, 2 * tau); y ~ normal(mu + u[g] + v[h], sigma);",
        ["u", "v"],
        ["u", "v"],
    ),
    "nested counts": (
        "real mu; vector[6] u; vector[24] v;",
        "u ~ normal(mu, tau); v ~ normal(u[g], sigma); k ~ poisson_log(v);",
        ["u", "v"],
        [],
    ),
    "an ordered outcome": (
        "ordered[3] cuts; vector[6] u;",
        "cuts ~ normal(0, 3); u ~ normal(0, tau); h ~ ordered_logistic(u[g], cuts);",
        ["u"],
        [],
    ),
    "heavy-tailed effects": ("real mu; vector[6] u;", f"u ~ student_t(4, mu, tau); {LIKELIHOOD}", ["u"], []),
    "Laplace effects": ("real mu; vector[6] u;", f"u ~ double_exponential(mu, sqrt(tau)); {LIKELIHOOD}", ["u"], []),
    "lognormal rates": ("real mu; vector<lower=0>[6] u;", "u ~ lognormal(mu, tau); k ~ poisson(u[g]);", ["u"], []),
    "gamma rates": ("vector<lower=0>[6] u;", "u ~ gamma(1 / tau, sigma / tau); k ~ poisson(u[g]);", ["u"], []),
    "beta rates": (
        "array[6] real<lower=0, upper=1> u;",
        "for (j in 1:6) u[j] ~ beta(sigma / tau, 1 / tau); k ~ binomial(20, u[g]);",
        ["u"],
        [],
    ),
    "a horseshoe": (
        "vector<lower=0>[24] lambda; vector[24] u;",
        "lambda ~ cauchy(0, tau); u ~ normal(0, lambda); y ~ normal(u, sigma);",
        ["u"],
        ["u"],
    ),
    "a kernel": (
        "vector[24] u;",
        "u ~ multi_normal(0 * x, add_diag(gp_exponential_cov(to_array_1d(x), 1, tau), 1e-3)); y ~ normal(u, sigma);",
        ["u"],
        [],
    ),
    "a kernel of few points": (
        "vector[6] u;",
        f"u ~ multi_normal(0 * x[:6], gp_exponential_cov(to_array_1d(x[:6]), 1, tau)); {LIKELIHOOD}",
        ["u"],
        ["u"],
    ),
    "a kernel under counts": (
        "real mu; vector[24] u;",
        """matrix[24, 24] L = cholesky_decompose(gp_exponential_cov(to_array_1d(x), sigma, tau));
        u ~ std_normal(); k ~ poisson_log(mu + L * u);""",
        ["u"],
        [],
    ),
    "a diagonal covariance": (
        "vector[24] u;",
        "u ~ multi_normal(0 * x, diag_matrix(tau * exp(x))); y ~ normal(u, sigma);",
        ["u"],
        ["u"],
    ),
    "stochastic volatility": (
        "real mu; real<lower=-1, upper=1> phi; vector[24] u;",
        """u[1] ~ normal(mu, tau / sqrt(1 - phi^2)); u[2:] ~ normal(mu + phi * (u[:23] - mu), tau);
        y ~ normal(0, exp(u / 2));""",
        ["u"],
        [],
    ),
    "a trend and a season": (
        "vector[24] u, v;",
        """u[3:] ~ normal(2 * u[2:23] - u[:22], tau); for (t in 4:24) v[t] ~ normal(-sum(v[t - 3:t - 1]), tau);
        y ~ normal(u + v, sigma);""",
        ["u", "v"],
        ["u", "v"],
    ),
    "a field": (
        "real mu; vector[6] u;",
        """target += -5 * log(tau) - dot_self(u[g[:23]] - u[g[2:]]) / (2 * tau^2); sum(u) ~ normal(0, 0.01);
        k ~ poisson_log(mu + u[g]);""",
        ["u"],
        [],
    ),
}


@pytest.mark.parametrize(("declarations", "statements", "names", "integrated"), KINDS.values(), ids=KINDS)
def test_each_kind_is_found_and_has_the_right_jacobian_and_gradient(declarations, statements, names, integrated):
    density, generator = bound(declarations, statements), np.random.default_rng(3)
    transform = transform_of(density)
    assert (transform.names, transform.integrated) == (names, integrated)
    transform = transform.refitted(generator.normal(0, 0.3, (20, transform.dim)))
    for each in filter(None, (transform, transform.simpler())):
        point = generator.normal(0, 0.3, each.dim)
        value, gradient = evaluate(each, point)
        assert gradient == pytest.approx(slopes(lambda p, each=each: evaluate(each, p)[0], point), rel=1e-5, abs=1e-5)
        (q,), (excess,) = each.to_unconstrained(point[None], generator)
        assert value - excess == pytest.approx(density.log_density(q))
        assert each.from_unconstrained(q[None])[0] == pytest.approx(point)
        if each.dim == density.dim:
            jacobian = slopes(lambda p, each=each: each.to_unconstrained(p[None], generator)[0][0], point)
            assert excess == pytest.approx(np.linalg.slogdet(jacobian)[1], abs=1e-6)


KERNEL = "matrix[24, 24] K = add_diag(gp_exp_quad_cov(to_array_1d(x), 2, tau), 1e-4);"
KERNEL_SPELLINGS = {
    "centred": "u ~ multi_normal(0 * x, K); y ~ normal(u, sigma);",
    "by its factor": "u ~ multi_normal_cholesky(0 * x, cholesky_decompose(K)); y ~ normal(u, sigma);",
    "non-centred": "u ~ std_normal(); y ~ normal(cholesky_decompose(K) * u, sigma);",
    "by rows": """matrix[24, 24] L = cholesky_decompose(K); u ~ std_normal();
        for (n in 1:24) y[n] ~ normal(dot_product(L[n], u), sigma);""",
}


@pytest.mark.parametrize("statements", KERNEL_SPELLINGS.values(), ids=KERNEL_SPELLINGS)
def test_a_standardised_process_is_independent_of_its_hyperparameters(statements):
    def expected(point):
        (sigma, tau), distances = np.exp(point[:2]), DATA["x"][:, None] - DATA["x"]
        covariance = 4 * np.exp(-((distances / tau) ** 2) / 2) + (1e-4 + sigma**2) * np.eye(N)
        marginal = stats.multivariate_normal(cov=covariance).logpdf(DATA["y"])
        return marginal - (sigma**2 + tau**2) / 2 + point[:2].sum() - point[2:] @ point[2:] / 2

    transform = transform_of(bound("vector[24] u;", KERNEL + statements))
    points = np.random.default_rng(4).normal(0, 0.7, (4, 2 + N))
    assert np.ptp([evaluate(transform, point)[0] - expected(point) for point in points]) < 1e-6
    assert evaluate(transform, points[0])[1] == pytest.approx(slopes(expected, points[0]), abs=1e-4)


def test_a_process_whose_jitter_is_lost_in_rounding_has_the_posterior_of_its_marginal():
    x = np.linspace(0, 1, 30)
    y = 100 * np.sin(5 * x) + np.random.default_rng(5).normal(0, 30, 30)
    fit = jigo.Model(
        code="""data { array[30] real x; vector[30] y; } parameters { real<lower=0> rho; vector[30] z; }
        model { matrix[30, 30] K = add_diag(gp_exp_quad_cov(x, 100, rho), 1e-12);
            rho ~ lognormal(-1, 0.5); z ~ std_normal(); y ~ normal(cholesky_decompose(K) * z, 30); }"""
    ).fit({"x": x, "y": y}, seed=1)
    grid = np.linspace(-3.5, 1.5, 300)
    covariances = 1e4 * np.exp(-(((x[:, None] - x) / np.exp(grid)[:, None, None]) ** 2) / 2) + 900 * np.eye(30)
    weights = stats.norm.pdf(grid, -1, 0.5) * [stats.multivariate_normal(cov=each).pdf(y) for each in covariances]
    mean = np.average(grid, weights=weights)
    sd = np.average((grid - mean) ** 2, weights=weights) ** 0.5
    assert fit.warnings == ()
    assert np.log(fit.draws("rho")).mean() == pytest.approx(mean, abs=0.1 * sd)
    assert np.log(fit.draws("rho")).std() == pytest.approx(sd, rel=0.1)


def test_bounds_that_the_latents_reach_are_rounded_off_with_the_right_jacobian():
    density = bound("vector<lower=1, upper=4>[6] u;", f"u ~ normal(2, tau); {LIKELIHOOD}")
    transform, generator = transform_of(density), np.random.default_rng(1)
    assert (transform.names, transform.integrated) == (["u"], [])
    point = generator.normal(0, 0.3, transform.dim)
    (q,), (excess,) = transform.to_unconstrained(point[None], generator)
    assert abs(q).max() > 5
    assert transform.from_unconstrained(q[None])[0] == pytest.approx(point, abs=1e-6)
    assert evaluate(transform, point)[1] == pytest.approx(slopes(lambda p: evaluate(transform, p)[0], point), abs=1e-5)
    jacobian = slopes(lambda p: transform.to_unconstrained(p[None], generator)[0][0], point)
    assert excess == pytest.approx(np.linalg.slogdet(jacobian)[1], abs=1e-6)


def test_integrated_latents_are_drawn_from_their_conditional_distribution():
    transform = transform_of(bound("vector[6] u;", f"u ~ normal(1, tau); {LIKELIHOOD}"))
    drawn, _ = transform.to_unconstrained(np.tile(np.log([2.0, 0.5]), (20_000, 1)), np.random.default_rng(1))
    precision = 4 / 2.0**2 + 1 / 0.5**2
    means = (DATA["y"].reshape(4, J).sum(0) / 2.0**2 + 1 / 0.5**2) / precision
    assert drawn[:, 2:].mean(0) == pytest.approx(means, abs=0.015)  # 4.7 standard errors
    assert np.cov(drawn[:, 2:].T) == pytest.approx(np.eye(J) / precision, abs=0.01)


def test_a_scale_between_bounds_from_the_data_is_followed_on_both_sides_of_their_middle():
    transform = transform_of(bound("real<lower=0, upper=max(y)> s; vector[6] u;", f"u ~ normal(0, s); {LIKELIHOOD}"))
    assert transform.integrated == ["u"]
    assert all(np.isfinite(evaluate(transform, np.array([0, 0, side]))[0]) for side in (-3.0, 3.0))


def test_a_branch_that_was_not_recorded_is_noticed_at_once():
    statements = f"if (tau < 2) u ~ normal(0, tau); else u ~ normal(0, 0.1); {LIKELIHOOD}"
    transform = transform_of(bound("vector[6] u;", statements))
    assert transform.integrated == ["u"]
    with pytest.raises(jigo.EvaluationError, match="not normal"):
        evaluate(transform, np.log([1.0, 3.0]))


@pytest.mark.parametrize("extra", ["if (u[6] > 5) target += -1;", 'if (u[6] > 5) reject("too large");'])
def test_a_step_in_the_density_is_noticed_in_the_draws(extra):
    transform = transform_of(bound("vector[6] u;", f"u ~ normal(0, tau); {LIKELIHOOD} {extra}"))
    with pytest.raises(NotGaussianError) as caught:
        transform.to_unconstrained(np.tile(np.log([1.0, 2.0]), (200, 1)), np.random.default_rng(1))
    assert (caught.value.fallback.names, caught.value.fallback.integrated) == (["u"], [])


def test_a_regression_has_no_transform_and_a_hierarchy_is_described():
    assert transform_of(bound("vector[6] u;", f"u ~ normal(0, 10); {LIKELIHOOD}")) is None
    statements = "u ~ normal(0, tau); v ~ normal(0, tau); y ~ normal(u[g], sigma); k ~ poisson_log(v[h]);"
    assert describe(bound("vector[6] u; vector[4] v;", statements)) == [
        "Integrated out while sampling, and drawn exactly afterwards: u.",
        "Standardised by their approximate conditional distribution: v.",
    ]


def test_the_work_of_factorising_a_series_is_in_proportion_to_its_length():
    size = 100_000
    pattern = eliminate(size, np.arange(size - 1), np.arange(1, size), np.zeros(size, bool), 10**7)
    assert len(pattern.updates()[0]) < 6 * size
    assert len(pattern.starts) < 25
