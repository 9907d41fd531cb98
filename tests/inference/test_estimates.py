"""The MLE and the MAP against closed forms, and the reasons that none exists."""

import functools
import json

import numpy as np
import pytest
from scipy import optimize, stats

import jigo
from jigo.cli.main import main
from jigo.messages.errors import NoAnswerError, UsageError


@functools.cache
def model(code):
    return jigo.Model(code=code)


PROPORTION = """data { int N; int K; real a; real b; real low; }
parameters { real<lower=low, upper=1> p; }
transformed parameters { real odds = p / (1 - p); }
model { p ~ beta(a, b); K ~ binomial(N, p); }"""
REGRESSION = """data { int N; int K; matrix[N, K] X; vector[N] y; }
parameters { vector[K] beta; real<lower=0> sigma; }
model { beta[1] ~ lognormal(0, 1); y ~ normal(X * beta, sigma); }"""


def trials(n, k, a=1, b=1, low=0):
    return {"N": n, "K": k, "a": a, "b": b, "low": low}


def design(x, y):
    return {"N": len(y), "K": x.shape[1], "X": x, "y": y}


@pytest.mark.parametrize(("n", "k"), [(100, 13), (10, 0), (10, 10), (1, 1), (10**9, 3), (10**6, 999_999), (10**9, 0)])
def test_a_proportion_and_its_intervals(n, k):
    mle, p = model(PROPORTION).mle(trials(n, k, 3, 2)), k / n
    assert mle["p"] == pytest.approx(p, rel=1e-12, abs=0)
    assert model(PROPORTION).map(trials(n, k, 3, 2))["p"] == pytest.approx((k + 2) / (n + 3), rel=1e-12)
    for ours, theirs in (("wilson", "wilson"), ("clopper-pearson", "exact")):
        expected = stats.binomtest(k, n).proportion_ci(0.9, theirs)
        assert mle.ci("p", 0.9, ours) == pytest.approx(tuple(expected), rel=1e-6, abs=3e-12)
    if 0 < k < n:
        error = np.sqrt(p * (1 - p) / n)
        assert mle.se("p") == pytest.approx(error, rel=1e-5)
        assert mle.se("odds") == pytest.approx(error / (1 - p) ** 2, rel=1e-5)
        assert mle.ci("p") == pytest.approx(stats.norm(p, error).interval(0.95), rel=1e-5)
    else:
        assert mle["p"] == p and np.isnan(mle.se("p"))
        with pytest.raises(NoAnswerError, match="wilson"):
            mle.ci("p")


def test_a_declared_bound_is_reached_and_a_pole_is_no_mode():
    assert model(PROPORTION).map(trials(10, 3, 2, 2, low=0.5))["p"] == 0.5
    for k in (0, 10):
        with pytest.raises(NoAnswerError, match=r"No MAP.*unbounded.* p "):
            model(PROPORTION).map(trials(10, k, 0.5, 0.5))
    with pytest.raises(NoAnswerError, match=r"No MLE.*flat along p"):
        model(PROPORTION).mle(trials(0, 0))


@pytest.mark.parametrize(
    ("offset", "unit", "start"), [(0, 1, 0), (1e9, 1, 0), (0, 1e-8, 0), (0, 1e8, 0), (-50, 1, 2000)]
)
def test_least_squares_at_any_scale_and_outside_the_priors_support(offset, unit, start):
    t = np.arange(30.0)
    x = np.vander(t + start, 3, increasing=True)
    noise = np.random.default_rng(1).normal(size=30)
    y = offset + unit * (0.1 * t - 3 + noise)
    inverse = np.linalg.pinv(x / x.max(axis=0)) / x.max(axis=0)[:, None]
    beta = inverse @ (y - offset)
    sigma = np.sqrt(np.mean((y - offset - x @ beta) ** 2))
    errors = sigma * np.linalg.norm(inverse, axis=1)
    mle = model(REGRESSION).mle(design(x, y))
    assert abs((mle["beta"] - beta - [offset, 0, 0]) / errors).max() < (1e-5 if offset else 1e-11)
    assert [mle["sigma"], mle.se("sigma"), *mle.se("beta")] == pytest.approx(
        [sigma, sigma / 60**0.5, *errors], rel=0.01 if offset > 0 else 1e-4
    )
    assert mle.log_density == pytest.approx(stats.norm(0, sigma).logpdf(y - offset - x @ beta).sum(), rel=1e-6)


def test_collinear_columns_and_a_perfect_fit_have_no_mle():
    x, y = np.random.default_rng(2).normal(size=(20, 2)), np.random.default_rng(3).normal(size=20)
    with pytest.raises(NoAnswerError, match="flat along beta,"):
        model(REGRESSION).mle(design(np.c_[x, x.sum(axis=1)], y))
    with pytest.raises(NoAnswerError, match=r"unbounded.*sigma"):
        model(REGRESSION).mle(design(x, x @ [1, 2]))


def test_constrained_types_reach_their_boundaries():
    code = """data { array[2, 4] int n; array[6] vector[2] x; vector[3] m; }
    parameters { array[2] simplex[4] p; cov_matrix[2] S; ordered[3] c; unit_vector[3] u; }
    model {
      for (i in 1:2) n[i] ~ multinomial(p[i]);
      x ~ multi_normal([0, 0]', S);
      m ~ normal(c, 1);
      m ~ normal(u, 1);
    }"""
    n, x = np.array([[5, 1, 0, 4], [0, 0, 7, 0]]), np.random.default_rng(4).normal(size=(6, 2))
    mle, m = model(code).mle({"n": n, "x": x, "m": [0, 3, 2]}), np.array([0, 3, 2])
    assert mle["p"] == pytest.approx(n / n.sum(axis=1, keepdims=True), rel=1e-11, abs=0)
    assert mle["S"] == pytest.approx(x.T @ x / 6, rel=1e-11)
    assert np.r_[mle["c"], mle["u"]] == pytest.approx([0, 2.5, 2.5, *(m / 13**0.5)], abs=1e-11)
    assert mle.se("p[1]") == pytest.approx(np.sqrt([0.025, 0.009, np.nan, 0.024]), rel=1e-6, nan_ok=True)
    assert mle.ci("p[1,2]", method="wilson") == pytest.approx(
        tuple(stats.binomtest(1, 10).proportion_ci(0.95, "wilson"))
    )
    with pytest.raises(NoAnswerError, match="only the Wald and profile"):
        mle.ci("c[1]", method="wilson")


def test_separation_has_a_map_but_no_mle():
    code = """data { vector[6] x; array[6] int y; } parameters { real a; real b; }
    model { a ~ normal(0, 2); b ~ normal(0, 2); y ~ bernoulli_logit(a + b * x); }"""
    y = np.array([0, 0, 0, 1, 1, 1])
    for x in ([-3, -2, -1, 1, 2, 3], [1, 2, 3, 3, 4, 5]):
        with pytest.raises(NoAnswerError, match="infinity"):
            model(code).mle({"x": x, "y": y})
    rows = np.c_[np.ones(6), x]
    expected = optimize.root(lambda q: rows.T @ (y - stats.logistic.cdf(rows @ q)) - q / 4, [0, 0], tol=1e-14).x
    assert list(dict(model(code).map({"x": x, "y": y})).values()) == pytest.approx(expected, rel=1e-11)


def test_kinks_and_cliffs():
    code = """data { int N; vector[N] y; } parameters { real m; real b; real<lower=0> top; }
    model { b ~ double_exponential(0, 0.01); y ~ double_exponential(m, 1); y ~ normal(b, 1); y ~ uniform(0, top); }"""
    y = [0.3, 1.9, 0.7, 4.2, 1.1]
    mode = model(code).map({"N": 5, "y": y})
    assert (mode["m"], mode["top"], mode["b"]) == (pytest.approx(1.1, abs=1e-9), pytest.approx(4.2, abs=1e-9), 0)
    with pytest.raises(NoAnswerError, match="flat along m,"):
        model(code).map({"N": 4, "y": y[:4]})


def test_a_centred_hierarchy_has_a_mode_only_if_its_prior_closes_the_neck():
    code = """data { vector[8] y; real a; } parameters { real mu; real<lower=0> tau; vector[8] theta; }
    model { tau ~ gamma(a, 1); theta ~ normal(mu, tau); y ~ normal(theta, 0.1); }"""
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    with pytest.raises(NoAnswerError, match=r"latent variables \(theta\)"):
        model(code).mle({"y": y, "a": 1})
    with pytest.raises(NoAnswerError, match=r"unbounded.*tau"):
        model(code).map({"y": y, "a": 1})
    assert model(code).map({"y": y, "a": 12})["mu"] == pytest.approx(y.mean(), rel=1e-11)


def test_a_mixture_has_no_mle_and_two_modes_that_tie():
    code = """data { vector[60] y; } parameters { vector[2] mu; vector<lower=0>[2] sigma; real<lower=0, upper=1> w; }
    model {
      sigma ~ inv_gamma(3, 2);
      for (n in 1:60) target += log_mix(w, normal_lpdf(y[n] | mu[1], sigma[1]), normal_lpdf(y[n] | mu[2], sigma[2]));
    }"""
    y = np.random.default_rng(5).normal(size=(2, 30)) + np.array([[-8], [8]])
    with pytest.raises(NoAnswerError, match=r"unbounded.*sigma"):
        model(code).mle({"y": y.ravel()})
    mode = model(code).map({"y": y.ravel()})
    assert np.sort(mode["mu"]) == pytest.approx(y.mean(axis=1)) and "not unique" in mode.warnings[0]


def test_the_higher_of_two_far_modes_is_found():
    code = "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | 0, 1), normal_lpdf(x | 90, 1)); }"
    assert model(code).map()["x"] == pytest.approx(90, rel=1e-13)
    with pytest.raises(NoAnswerError, match="no statement"):
        model(code).mle()


def test_the_highest_of_many_narrow_modes_is_found():
    code = "data { vector[5] y; } parameters { real m; } model { y ~ cauchy(m, 0.1); }"
    assert model(code).mle({"y": [-30, 0, 20, 20.1, 50]})["m"] == pytest.approx(20.05, abs=0.001)


def test_the_summary_and_the_command(tmp_path, capsys):
    fit = model(PROPORTION).fit(trials(10, 0, 2, 2), seed=1)
    row = fit.summary().row("p")
    assert (row["mle"], row["map"]) == (0, pytest.approx(1 / 12)) == (fit.mle()["p"], fit.map()["p"])
    with pytest.raises(NoAnswerError, match="no standard error"):
        fit.map().ci("p")
    with pytest.raises(UsageError, match="wilson"):
        fit.mle().ci("p", method="wilsen")
    table = model(PROPORTION).fit(trials(10, 0, 0.5, 0.5), seed=1).summary()
    assert np.isnan(table.row("p")["map"]) and "No MAP" in table.notes[0]

    assert "flat along p" in model(PROPORTION).fit(trials(0, 0, 2, 2), seed=1).summary().notes[0]

    (path := tmp_path / "p.stan").write_text(PROPORTION)
    words = ["optimize", str(path), "N=10", "K=0", "a=0.5", "b=0.5", "low=0", "--format", "json"]
    assert main([*words, "--ci", "clopper-pearson"]) == 0
    row = json.loads(capsys.readouterr().out)["rows"][0]
    assert (row["mle"], row["ci_high"]) == (0, pytest.approx(1 - 0.025**0.1))
    assert main([*words, "--estimate", "map"]) == 4


PERIODIC = """data { int N; vector[N] t; vector[N] y; } parameters { real<lower=0, upper=10> w; %s }
model { y ~ normal(1.2 * sin(w * t + %s), 0.5); }"""


def test_a_periodic_likelihood_is_scanned_and_in_more_dimensions_warns():
    generator = np.random.default_rng(3)
    t = generator.uniform(0, 300, 50)
    data = {"t": t, "y": 1.2 * np.sin(6.1 * t + 0.5) + generator.normal(0, 0.5, 50)}
    mle = model(PERIODIC % ("", "0.5")).mle(data)
    assert mle["w"] == pytest.approx(6.1, abs=0.003) and not mle.warnings
    assert "may have been missed" in model(PERIODIC % ("real<lower=0, upper=1> shift;", "shift")).mle(data).warnings[0]


def test_standard_errors_do_not_depend_on_the_unit():
    code = "data { vector[30] x, y; } parameters { real a, b; real<lower=0> s; } model { y ~ normal(a + b * x, s); }"
    x, noise = np.random.default_rng(1).normal(size=(2, 30))
    errors = [model(code).fit({"x": x, "y": unit * (x + noise)}).mle().se("a") / unit for unit in (1, 1e11, 1e-11)]
    assert errors == pytest.approx([errors[0]] * 3, rel=1e-4)


def test_intervals_of_derived_quantities():
    code = """data { real m; } parameters { real a, b, top, bottom; }
    model { 2 ~ binomial_logit(20, a); 10 ~ binomial_logit(20, a + b); 3 ~ normal(top, 1); m ~ normal(bottom, 1); }
    generated quantities {
      real odds_ratio = exp(b), total = a + b, ratio = top / bottom, squared = square(bottom);
      vector[2] p = inv_logit([a, a + b]');
      real difference = p[2] - p[1];
    }"""
    mle, z = model(code).mle({"m": 4}), stats.norm.ppf(0.975)
    ends = np.array([-z, z])
    assert mle.ci("odds_ratio") == pytest.approx(9 * np.exp(ends * np.sqrt(1 / 2 + 1 / 18 + 1 / 5)), rel=1e-6)
    assert mle.ci("total") == pytest.approx(ends * np.sqrt(1 / 5), rel=1e-6)
    assert mle.ci("p[1]") == pytest.approx(stats.logistic.cdf(np.log(1 / 9) + ends * np.sqrt(1 / 1.8)), rel=1e-6)
    assert mle.ci("exp(b)") == pytest.approx(mle.ci("odds_ratio")) and mle["2 * exp(b)"] == pytest.approx(18)
    # Fieller's interval is the profile's: (3 - 4 r)² = z² (1 + r²).
    assert mle.ci("ratio") == pytest.approx(np.sort(np.roots([16 - z * z, -24, 9 - z * z])), rel=1e-6)

    def deviance(difference):
        best = optimize.minimize_scalar(
            lambda p: -stats.binom.logpmf([2, 10], 20, [p, p + difference]).sum(), bounds=(1e-6, 1 - difference)
        )
        return 2 * (best.fun + stats.binom.logpmf([2, 10], 20, [0.1, 0.5]).sum()) - z * z

    expected = [optimize.brentq(deviance, *bracket) for bracket in ((0, 0.4), (0.4, 0.9))]
    assert mle.ci("difference") == pytest.approx(expected, abs=1e-5)
    notes = " ".join(mle.summary().notes)
    assert "'squared', 'p' transform" in notes and "'ratio', 'difference' are from the profile" in notes
    near_zero = model(code).mle({"m": 1})
    assert tuple(near_zero.ci("ratio")) == (-np.inf, np.inf)
    assert near_zero.ci("squared") == pytest.approx([0, (1 + z) ** 2], abs=1e-6)
    assert near_zero.ci("top", method="profile") == pytest.approx(3 + ends, rel=1e-6)
