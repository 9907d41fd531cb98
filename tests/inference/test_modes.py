"""Spikes, shoulders and separate modes, whose probabilities are known. Tolerances are five Monte Carlo errors."""

import functools
import math

import numpy as np
import pytest
from scipy import stats

import jigo

MIXTURE = """
data { int D; int K; vector[K] w; array[K] vector[D] mu; array[K] cov_matrix[D] S; }
transformed data {
  array[K] matrix[D, D] P;
  vector[K] c;
  for (k in 1:K) { P[k] = inverse(S[k]); c[k] = log(w[k]) - log_determinant(2 * pi() * S[k]) / 2; }
}
parameters { vector[D] x; }
model {
  vector[K] parts;
  for (k in 1:K) parts[k] = c[k] - dot_product(x - mu[k], P[k] * (x - mu[k])) / 2;
  target += log_sum_exp(parts);
}"""


@functools.cache
def model(code):
    return jigo.Model(code=code)


def fit_mixture(dim, components, **options):
    """Each component is a weight, a mean, and sds or a covariance matrix."""
    weights, means, spreads = zip(*components, strict=True)
    covariances = [s if np.ndim(s) == 2 else np.diag(np.square(s) * np.ones(dim)) for s in spreads]
    data = {"D": dim, "K": len(weights), "w": weights, "mu": [m * np.ones(dim) for m in means], "S": covariances}
    return model(MIXTURE).fit(data, **{"method": "nuts", "seed": 1} | options)


def ridge(dim, along, across):
    return across**2 * np.eye(dim) + (along**2 - across**2) / dim


@pytest.mark.parametrize(
    ("dim", "components", "cut"),
    [
        (10, [(0.01, 0, 0.05), (0.99, 0, 1)], 0.3),
        (6, [(0.4, 0, 0.02), (0.6, 0, 3)], 0.5),
        (3, [(0.5, -1.5, 0.2), (0.5, 1.5, 0.2)], 0),
        (3, [(0.3, -1.5, 1), (0.7, 1.5, 0.1)], 0),
        (8, [(0.7, -4, 1), (0.3, 4, 0.5)], 0),
        (40, [(0.3, -1, 0.5), (0.7, 1, 0.5)], 0),
        (2, [(0.2, -1.3, 0.1), (0.3, 0, 0.05), (0.5, 1.3, 0.2)], 0.5),
        (8, [(0.1, 1.5, ridge(8, 1, 0.2)), (0.9, -1, 0.3)], 0),
        (3, [(0.95, 0, 1), (0.05, 0, [10, 1, 1])], 4),
        (6, [(0.9, 0, 1), (0.1, 0, ridge(6, 40, 1))], 4),
    ],
    ids=[
        "spike",
        "heavy spike",
        "equal",
        "small basin",
        "far",
        "many dimensions",
        "three",
        "ridge",
        "shoulder",
        "oblique shoulder",
    ],
)
def test_every_component_gets_its_share_with_no_warning(dim, components, cut):
    fit = fit_mixture(dim, components)
    truth = sum(
        w * stats.norm.sf(cut, m, s[0, 0] ** 0.5 if np.ndim(s) == 2 else np.ravel(s)[0]) for w, m, s in components
    )
    assert (fit.draws("x")[..., 0] > cut).mean() == pytest.approx(truth, abs=5 * math.sqrt(truth * (1 - truth) / 1000))
    assert fit.warnings == ()


def test_jumps_leave_modes_of_different_shapes_as_they_are():
    code = """parameters { real x; real<lower=0> g; }
        model { target += log_mix(0.3, normal_lpdf(x | -1, 0.1) + gamma_lpdf(g | 1, 1),
                                       student_t_lpdf(x | 12, 1, 0.1) + gamma_lpdf(g | 9, 2)); }"""
    fit = model(code).fit(method="nuts", seed=1, draws=4000)
    left, g = fit.draws("x") < 0, fit.draws("g")
    assert left.mean() == pytest.approx(0.3, abs=0.025)
    assert (g[left] < 0.1).mean() == pytest.approx(stats.gamma.cdf(0.1, 1), abs=0.03)
    assert (g[~left] > 6).mean() == pytest.approx(stats.gamma.sf(6, 9, scale=0.5), abs=0.025)
    assert "2 separate modes" in str(fit.summary()) and "離れた峰が 2 個" in str(fit.summary(lang="ja"))


@pytest.mark.parametrize("options", [{}, {"iter_warmup": 300}])
def test_a_lone_chain_weighs_the_modes_too(options):
    fit = fit_mixture(3, [(0.25, -1.5, 0.2), (0.75, 1.5, 0.2)], chains=1, **options)
    assert (fit.draws("x")[..., 0] > 0).mean() == pytest.approx(0.75, abs=0.09)


def test_a_wide_mode_is_not_left_for_a_higher_ridge():
    inits = [{"x": [start] * 20} for start in (3, 3, -3, -3)]
    fit = fit_mixture(20, [(0.05, 3, ridge(20, 1, 0.01)), (0.95, -3, 1)], inits=inits)
    assert (fit.draws("x").mean(-1) > 0).mean() == pytest.approx(0.05, abs=0.03)


def test_inits_in_one_mode_choose_it():
    fit = fit_mixture(3, [(0.5, -1.5, 0.2), (0.5, 1.5, 0.2)], inits={"x": [1, 1, 1]})
    assert fit.draws("x").min() > 0 and fit.warnings == ()


def test_modes_that_are_not_weighed_are_reported(monkeypatch):
    monkeypatch.setenv("JIGO_DISABLE", "jumps")
    fit = fit_mixture(3, [(0.5, -1.5, 0.2), (0.5, 1.5, 0.2)], chains=1)
    assert "2 separate modes, and the chains could not pass" in fit.warnings[0]


def test_metropolis_starts_where_the_mass_is_and_reports_other_modes():
    spike = fit_mixture(10, [(1e-9, 0, 0.02), (1, 0, 1)], method="metropolis")
    assert spike.draws("x").std() == pytest.approx(1, abs=0.1) and spike.warnings == ()
    two = fit_mixture(3, [(0.5, -1.5, 0.2), (0.5, 1.5, 0.2)], method="metropolis", chains=1)
    assert "2 separate modes" in two.warnings[0]


SQUARED = """data { real y; } parameters { vector[3] x; }
    model { x ~ normal(0.2, 1); y ~ normal(square(x[1]), 0.1); }"""


def test_the_evidence_counts_every_mode_or_is_refused(monkeypatch):
    x = np.linspace(-3, 3, 60_001)
    truth = math.log(np.trapezoid(stats.norm.pdf(x, 0.2) * stats.norm.pdf(2.0, x * x, 0.1), x))
    evidence = model(SQUARED).fit({"y": 2.0}, method="nuts", seed=1).log_evidence()
    assert abs(evidence.value - truth) < 4 * evidence.mcse < 0.15
    with pytest.raises(jigo.NoAnswerError, match="2 separate modes"):
        model(SQUARED).fit({"y": 2.0}, method="nuts", seed=1, inits={"x": [1, 1, 1]}).log_evidence()
    monkeypatch.setenv("JIGO_DISABLE", "jumps")
    with pytest.raises(jigo.NoAnswerError, match="separate modes"):
        model(SQUARED).fit({"y": 2.0}, method="nuts", seed=1, chains=1).log_evidence()


def test_a_search_that_keeps_finding_peaks_goes_on_and_says_so():
    random = np.random.default_rng(0)
    t = random.uniform(0, 60, 80)
    code = """data { vector[80] t; vector[80] y; } parameters { real<lower=0, upper=5> f; }
        model { y ~ normal(cos(2 * pi() * f * t), 0.5); }"""
    fit = model(code).fit({"t": t, "y": np.cos(2 * np.pi * 3.1 * t) + random.normal(0, 0.5, 80)}, method="nuts", seed=1)
    assert fit["f"].mean() == pytest.approx(3.1, abs=0.002)
    assert "many local maxima" in fit.warnings[0]


@pytest.mark.parametrize(
    ("declaration", "means", "advice"),
    [
        ("vector[2] mu;", ("mu[1]", "mu[2]"), "line 2, change `vector[2] mu;` to `ordered[2] mu;`"),
        ("real a; real b;", ("a", "b"), "line 2, `real b;`, give b the bound <lower=a>"),
        ("ordered[2] mu;", ("mu[1]", "mu[2]"), None),
    ],
)
def test_swapped_labels_are_named_with_the_line_to_change(declaration, means, advice):
    code = f"""data {{ vector[60] y; }}
        parameters {{ {declaration} real<lower=0, upper=1> p; }}
        model {{ [{means[0]}, {means[1]}] ~ normal(0, 3);
          for (n in 1:60)
            target += log_mix(p, normal_lpdf(y[n] | {means[0]}, 1), normal_lpdf(y[n] | {means[1]}, 1)); }}"""
    y = np.random.default_rng(1).normal(np.repeat([-2, 2], [20, 40]))
    warnings = model(code).fit({"y": y}, method="nuts", seed=1).warnings
    assert advice in warnings[0] if advice else warnings == ()


def test_a_runaway_is_reported_though_other_chains_find_a_mode():
    code = """parameters { real x; }
        model { target += log_sum_exp(normal_lpdf(x | -1.5, 0.1), log_inv_logit(9 * (x - 1))); }"""
    fit = model(code).fit(method="nuts", seed=1)
    assert "improper: the chains drift without end in x" in fit.warnings[0]


def test_a_bounded_ridge_keeps_its_ends():
    code = "parameters { vector<lower=0, upper=1>[2] p; } model { target += normal_lpdf(p[1] + p[2] | 1, 0.01); }"
    grid = (np.arange(10_000) + 0.5) / 10_000
    marginal = stats.norm.cdf(grid / 0.01) - stats.norm.cdf((grid - 1) / 0.01)
    draws = np.array([model(code).fit(method="nuts", seed=seed).draws("p")[..., 0] for seed in range(40)])
    assert (abs(draws - 0.5) > 0.49).mean() == pytest.approx(
        np.average(abs(grid - 0.5) > 0.49, weights=marginal), rel=0.2
    )


SCHOOLS = """data { vector[8] y; real sigma; } parameters { real mu; real<lower=0> tau; vector[8] theta; }
    model { %s theta ~ normal(mu, %s); y ~ normal(theta, sigma); }"""


@pytest.mark.parametrize("sigma", [4, 1])
@pytest.mark.parametrize(
    ("prior", "scale", "words"),
    [
        ("target += -log(tau);", "tau", "tau nears its lower limit"),
        ("target += -log(tau);", "inv_sqrt(tau)", "tau grows"),
        ("tau ~ lognormal(0, 5);", "tau", None),
        ("tau ~ gamma(0.001, 0.001);", "inv_sqrt(tau)", None),
    ],
)
def test_a_scale_with_a_plateau_is_reported_however_low_that_is(prior, scale, words, sigma):
    data = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "sigma": sigma}
    warnings = model(SCHOOLS % (prior, scale)).fit(data, method="nuts", seed=1, draws=100).warnings
    assert any(words in warning for warning in warnings) if words else not any("improper" in w for w in warnings)
