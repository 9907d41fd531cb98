"""Densities that reach the target through a vector, a function or `reduce_sum`, against closed forms."""

import numpy as np
import pytest
from scipy import stats

import jigo

RANDOM = np.random.default_rng(0)
N, J = 20, 4
G, X = np.arange(N) % J + 1, RANDOM.normal(size=N)
Y = 0.5 * X + RANDOM.normal(size=J)[G - 1] + RANDOM.normal(size=N)
DESIGN = np.column_stack([X, np.eye(J)[G - 1]])
COVARIANCE = DESIGN @ DESIGN.T + np.eye(N)
EACH = "for (n in 1:N) each[n] = normal_lpdf(y[n] | b * x[n] + u[g[n]], 1);"
PRIORS = "b ~ normal(0, 1); u ~ normal(0, 1);"
SPELLINGS = {
    "a local vector": ("", "", f"{PRIORS} vector[N] each; {EACH} target += sum(each);"),
    "a transformed parameter": ("", f"vector[N] each; {EACH}", f"{PRIORS} target += each;"),
    "reduce_sum": (
        "real part(array[] real y, int i, int k, vector m) { return normal_lpdf(y | m[i:k], 1); }",
        "",
        f"{PRIORS} target += reduce_sum(part, to_array_1d(y), 1, b * x + u[g]);",
    ),
    "a function that adds": (
        "void all_lp(vector y, vector m, vector u) { u ~ normal(0, 1); y ~ normal(m, 1); }",
        "",
        "b ~ normal(0, 1); all_lp(y, b * x + u[g], u);",
    ),
    "a joint density": (
        "real joint_lpdf(vector y, vector m, vector u) { return normal_lpdf(u | 0, 1) + normal_lpdf(y | m, 1); }",
        "",
        "b ~ normal(0, 1); y ~ joint(b * x + u[g], u);",
    ),
    "a list": ("", "", "b ~ normal(0, 1); target += sum([normal_lpdf(u | 0, 1), normal_lpdf(y | b * x + u[g], 1)]);"),
}


def fit(functions, transformed, statements):
    code = f"""functions {{ {functions} }} data {{ int N; array[N] int g; vector[N] x, y; }}
        parameters {{ real b; vector[4] u; }} transformed parameters {{ {transformed} }} model {{ {statements} }}"""
    return jigo.Model(code=code).fit({"g": G, "x": X, "y": Y}, method="nuts", seed=1)


@pytest.mark.parametrize("name", SPELLINGS)
def test_loo_the_evidence_and_new_rows(name):
    found, precision = fit(*SPELLINGS[name]), np.linalg.inv(COVARIANCE)
    deviations = precision.diagonal() ** -0.5
    elpd = stats.norm.logpdf(precision @ Y * deviations**2, 0, deviations).sum()
    assert found.loo().elpd == pytest.approx(elpd, abs=0.3)
    assert float(found.log_evidence()) == pytest.approx(stats.multivariate_normal(cov=COVARIANCE).logpdf(Y), abs=0.05)
    means = DESIGN.T @ precision @ Y
    expected = found.expected({"g": [2, 4], "x": [3.0, -1.0]})["y"].mean()
    assert expected == pytest.approx(means[0] * np.array([3, -1]) + means[[2, 4]], abs=0.08)


def test_a_transformed_log_likelihood_still_serves_by_name():
    found = fit(*SPELLINGS["a transformed parameter"])
    assert found.loo(by="each").elpd == pytest.approx(found.loo().elpd)


def test_a_latents_formula_beside_the_data_is_not_taken_for_the_likelihood():
    statements = """b ~ normal(0, 1); for (j in 1:4) { real lp = -0.5 * square(u[j] * exp(-b)) - b;
        for (n in 1:N) if (g[n] == j) lp += normal_lpdf(y[n] | u[j], 1); target += lp; }"""
    with pytest.raises(jigo.NoAnswerError, match="both data and parameters"):
        fit("", "", statements).loo()


def test_a_zero_inflated_count_is_simulated_at_rates_far_from_the_data():
    code = """data { int N; array[N] int<lower=0> y; } parameters { real<lower=-25, upper=25> eta; }
        model { for (n in 1:N) {
          if (y[n] == 0) target += log_mix(0.3, 0, poisson_log_lpmf(0 | eta));
          else target += log(0.7) + poisson_log_lpmf(y[n] | eta); } }"""
    prior = jigo.Model(code=code).prior({"y": [0, 1, 4, 0, 2]}, seed=1)
    eta, y = prior.draws("eta"), prior.draws("y")
    assert (y[eta > 5] == 0).mean() == pytest.approx(0.3, abs=0.03) and not y[eta < -15].any()
    assert np.log(y[eta > 15].max(axis=1) + 0.1)[y[eta > 15].any(axis=1)] == pytest.approx(
        eta[eta > 15][y[eta > 15].any(axis=1)], abs=0.01
    )
