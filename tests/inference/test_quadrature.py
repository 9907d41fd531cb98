"""Grid marginals against closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import jigo
from jigo.inference import quadrature
from jigo.inference.quadrature.conditional import conditional_quantiles
from jigo.marginals import Drawn
from jigo.messages.errors import ImproperError, NoAnswerError

LEVELS = [0.001, 0.3, 0.975]
COIN = "data { int N; int K; } parameters { real<lower=0, upper=1> p; } model { K ~ binomial(N, p); }"


def fitted(parameters, statements, **options):
    return jigo.Model(code=f"parameters {{ {parameters} }} model {{ {statements} }}").fit(seed=1, **options)


def test_a_million_trials_and_a_drawn_prior():
    model = jigo.Model(code=COIN)
    fit = model.fit({"N": 10**6, "K": 130_000}, method="quadrature")
    assert fit["p"].quantile(LEVELS) == pytest.approx(stats.beta(130_001, 870_001).ppf(LEVELS), abs=1e-10)
    assert fit.posterior.details["log_normaliser"] == pytest.approx(-np.log(10**6 + 1), abs=1e-7)
    points, heights = [0, 0.2, 0.25, 0.7], [0, 3, 1, 0.5]
    fit = model.fit({"N": 10, "K": 3}, priors={"p": Drawn(points, heights)})
    moments = [
        integrate.quad(lambda p: p ** (3 + k) * (1 - p) ** 7 * np.interp(p, points, heights), 0, 0.7, points=points)[0]
        for k in (0, 1)
    ]
    assert fit.method == "quadrature" and fit["p"].mean() == pytest.approx(moments[1] / moments[0], abs=1e-8)


def test_a_summary_finds_the_joint_mode_without_draws():
    fit = fitted("real a; real<lower=0> b;", "a ~ student_t(4, 3, 1); b ~ gamma(5, 2);", method="quadrature")
    fit.summary()
    assert [fit.optima["map"].value(name) for name in "ab"] == pytest.approx([3, 2], abs=1e-6)
    assert callable(fit.posterior._unconstrained)


def test_a_mean_and_sd_with_heavy_tails_or_none():
    code = "data { int N; vector[N] y; } parameters { real mu; real<lower=0> sigma; } model { y ~ normal(mu, sigma); }"
    model, y = jigo.Model(code=code), np.array([1.0, 4, 2.5, -1])
    for shift, error in ((0, 1e-7), (1e9, 1e-4)):
        fit = model.fit({"N": 4, "y": y + shift}, method="quadrature", seed=1)
        mu, sigma = stats.t(2, y.mean(), y.std() / np.sqrt(2)), stats.gengamma(1, -2, scale=y.std() * np.sqrt(2))
        assert fit["mu"].quantile(LEVELS) - shift == pytest.approx(mu.ppf(LEVELS), rel=error)
        assert fit["sigma"].quantile(LEVELS) == pytest.approx(sigma.ppf(LEVELS), rel=error)
        scores = (fit.draws("mu") - shift - y.mean()) / fit.draws("sigma") * 2
        assert stats.kstest(scores.ravel(), "norm").pvalue > 1e-4
    fit = model.fit({"N": 4, "y": y}, method="quadrature", seed=1)
    assert fit.prob("mu < 1.625 + sigma") == pytest.approx(stats.norm.cdf(2), abs=1e-7)
    with pytest.raises(ImproperError, match="mu is improper"):
        model.fit({"N": 2, "y": y[:2]}, method="quadrature")


def test_two_far_modes_are_both_found():
    fit = fitted(
        "vector[2] z;", "target += log_mix(0.3, normal_lpdf(z | [-500, 40], 0.1), normal_lpdf(z | [300, -7], 0.01));"
    )
    assert fit.method == "quadrature" and fit["z"].mean() == pytest.approx([60, 7.1], abs=1e-6)
    assert len(fit["z[2]"].hdi(0.95)) == 2
    assert np.array_equal(fit.draws("z[1]") < 0, fit.draws("z[2]") > 0)


def test_many_kinks_are_not_taken_for_noise():
    y = np.random.default_rng(1).normal(size=20).round(3)
    fit = fitted("real a;", f"{y.tolist()} ~ double_exponential(a, 1);")
    total = integrate.quad(lambda a: np.exp(-np.abs(y - a).sum()), -9, 9, points=y, epsabs=0, limit=200)[0]
    assert fit.posterior.details["log_normaliser"] == pytest.approx(np.log(total / 2**20), abs=1e-7)


def test_a_formula_that_loses_its_digits_far_out_shows_no_false_peak():
    formula = "lgamma(k + r) - lgamma(r) - lgamma(k + 1) + r * log(r / (r + 4)) + k * log(4 / (r + 4))"
    counts = np.random.default_rng(1).negative_binomial(3, 3 / 7, 40)
    fit = fitted(
        "real<lower=0> r;", f"r ~ cauchy(0, 5); for (k in {{{str(counts.tolist())[1:-1]}}}) target += {formula};"
    )

    def density(angle):
        r = 5 * np.tan(angle)
        return np.exp(stats.nbinom.logpmf(counts, r, r / (r + 4)).sum()) / np.pi

    total = integrate.quad(density, 0, np.pi / 2, epsabs=0)[0]
    assert fit.method == "quadrature" and fit.posterior.details["log_normaliser"] == pytest.approx(
        np.log(total), abs=1e-6
    )


def test_nor_does_it_in_two_dimensions():
    head = "parameters { real<lower=0> m; real<lower=0> r; } model { m ~ cauchy(0, 5); r ~ cauchy(0, 5);"
    formula = "lgamma(k + r) - lgamma(r) - lgamma(k + 1) + r * log(r / (r + m)) + k * log(m / (r + m))"
    by_hand, built_in = (
        jigo.Model(code=f"{head} for (k in {{0, 9, 3, 1, 14, 2, 0, 5}}) target += {term}; }}").fit(method="quadrature")
        for term in (formula, "neg_binomial_2_lpmf(k | m, r)")
    )
    assert by_hand["r"].quantile(LEVELS) == pytest.approx(built_in["r"].quantile(LEVELS), rel=1e-5)


def test_poles_at_the_bounds():
    fit = fitted(
        "real<lower=0, upper=1> a; real<upper=0> b;", "a ~ beta(0.3, 0.3); -b ~ gamma(0.1, 2); a ~ normal(0, 1e9);"
    )
    assert fit["a"].quantile(LEVELS) == pytest.approx(special.betaincinv(0.3, 0.3, LEVELS), rel=1e-6)
    assert fit["b"].mean() == pytest.approx(-0.05, rel=1e-7)
    expected = integrate.quad(lambda u: stats.gamma.cdf(stats.beta.ppf(u, 0.3, 0.3), 0.1, scale=0.5), 0, 1)[0]
    assert fit.prob("a + b > 0") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("parameters", "statements", "name"),
    [
        ("real a;", "1 ~ bernoulli_logit(a);", "a"),
        ("real<lower=0> a; real b;", "a ~ lognormal(0, 1); 1 ~ bernoulli_logit(a * b);", "b"),
        ("real a; real b;", "1 ~ student_t(4, a + b, 1);", "a"),
    ],
)
def test_an_improper_posterior_is_refused_by_name_under_auto(parameters, statements, name):
    with pytest.raises(ImproperError, match=f"of {name} is improper"):
        fitted(parameters, statements)


@pytest.mark.parametrize(
    ("parameters", "statements", "name", "quantiles"),
    [
        ("ordered[2] a;", "a ~ std_normal();", "a[2]", stats.norm.ppf(np.sqrt(LEVELS))),
        ("real<lower=0, upper=1> a; real<lower=a, upper=1> b;", "a ~ beta(2, 1);", "b", np.cbrt(LEVELS)),
        ("simplex[3] p;", "p ~ dirichlet([2, 3, 0.5]');", "p[2]", stats.beta(3, 2.5).ppf(LEVELS)),
        ("real a; real<offset=a> b;", "a ~ normal(1, 3); b ~ normal(a, 4);", "b", stats.norm(1, 5).ppf(LEVELS)),
        ("real<offset=3, multiplier=2> a;", "a ~ logistic(0, 1);", "a", special.logit(LEVELS)),
        ("corr_matrix[2] R;", "R ~ lkj_corr(3);", "R[1,2]", stats.beta(3, 3, -1, 2).ppf(LEVELS)),
    ],
)
def test_constrained_types_get_exact_marginals_too(parameters, statements, name, quantiles):
    assert fitted(parameters, statements, method="quadrature")[name].quantile(LEVELS) == pytest.approx(
        quantiles, abs=1e-6
    )


def test_three_parameters_are_declined():
    with pytest.raises(NoAnswerError, match="has 3"):
        fitted("vector[3] a;", "a ~ std_normal();", method="quadrature")


def test_a_periodic_density_is_scanned_until_resolved_or_else_declined():
    code = """data { vector[40] t, y; } parameters { real<lower=0, upper=2> f; %s }
    model { y ~ normal(sin(2 * pi() * f * t), %s); }"""
    generator = np.random.default_rng(4)
    t = generator.uniform(0, 900, 40)
    data = {"t": t, "y": np.sin(2 * np.pi * 1.31 * t) + generator.normal(0, 0.5, 40)}
    grid = np.linspace(1.309, 1.311, 4001)
    weights = np.exp(stats.norm.logpdf(data["y"], np.sin(2 * np.pi * grid[:, None] * t), 0.5).sum(axis=1))
    fit = jigo.Model(code=code % ("", "0.5")).fit(data, seed=1)
    assert fit.method == "quadrature" and fit["f"].median() == pytest.approx(weights @ grid / weights.sum(), abs=2e-6)
    with pytest.raises(NoAnswerError, match=r"local maxima|too rough"):
        jigo.Model(code=code % ("real<lower=0> s;", "s")).fit(data, method="quadrature")


def test_data_of_size_1e12_is_not_taken_for_rounding():
    code = """data { real unit; vector[30] y; } parameters { real a; real<lower=0> s; }
    model { a ~ normal(0, 5 * unit); s ~ normal(0, 2 * unit); y ~ student_t(5, a, s); }"""
    model, y = jigo.Model(code=code), np.random.default_rng(1).normal(1, 1.4, size=30)
    small, large = (model.fit({"unit": unit, "y": unit * y}, method="quadrature")["s"].mean() for unit in (1, 1e12))
    assert large == pytest.approx(1e12 * small, rel=1e-6)


def _with_narrow_mode(a):
    narrow = 0.002 * stats.norm.pdf(a, 0.3, 0.002)
    return narrow / (narrow + 0.998 * stats.norm.pdf(a))


CONDITIONAL_CDFS = {
    "a ~ normal(0, 1); b ~ normal(a^2, exp(a / 2));": lambda a, b: stats.norm.cdf(b, a**2, np.exp(a / 2)),
    "a ~ normal(0, 1); target += log_mix(inv_logit(a), normal_lpdf(b | -5, 0.2), normal_lpdf(b | 5, 1));": (
        lambda a, b: (np.exp(a) * stats.norm.cdf(b, -5, 0.2) + stats.norm.cdf(b, 5)) / (1 + np.exp(a))
    ),
    """target += log_mix(0.002, normal_lpdf(a | 0.3, 0.002) + normal_lpdf(b | 9, 1), std_normal_lpdf([a, b]));""": (
        lambda a, b: _with_narrow_mode(a) * stats.norm.cdf(b, 9) + (1 - _with_narrow_mode(a)) * stats.norm.cdf(b)
    ),
}


@pytest.mark.parametrize("statements", CONDITIONAL_CDFS, ids=["curved", "two modes", "a mode between two lines"])
def test_interpolated_quantiles_are_those_of_the_conditional_distribution(statements):
    density = jigo.Model(code=f"parameters {{ real a, b; }} model {{ {statements} }}").bind({})
    sweep, generator = quadrature.solve(density).sweeps[0], np.random.default_rng(1)
    a, shares = sweep.grid.rvs(4000, generator), generator.random(4000)
    with np.errstate(all="ignore"):
        b = conditional_quantiles(sweep, a, shares)
    assert CONDITIONAL_CDFS[statements](a, b) == pytest.approx(shares, abs=1e-3)
