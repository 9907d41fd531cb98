"""Prior draws and predictions against known distributions. Each KS test has a false-alarm rate of 1e-4."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import jigo
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages.errors import NoAnswerError
from jigo.workflow.prior_draws import prior_mass


def follows(draws, distribution):
    return stats.kstest(np.ravel(draws), getattr(distribution, "cdf", distribution)).pvalue > 1e-4


def has_frequencies(draws, values, chances):
    counts = [(np.ravel(draws) == value).sum() for value in values]
    expected = np.asarray(chances) / np.sum(chances) * sum(counts)
    return sum(counts) > 0.99 * np.size(draws) and stats.chisquare(counts, expected).pvalue > 1e-4


def mass_of(prior):
    return prior_mass(prior.density, Outcomes(prior.model.compiled), 1)


def test_independent_draws_respect_bounds_truncation_and_ordering():
    prior = jigo.Model(
        code="""
        parameters {
          vector[3] theta; real mu; real<lower=0> tau; real<lower=8> far; real<lower=-1, upper=3> flat; real cut;
          ordered[3] sorted; simplex[3] shares; corr_matrix[3] free; cholesky_factor_corr[2] L; vector[3] walk;
          sum_to_zero_vector[4] centred; real<lower=0> vague;
        }
        model {
          theta ~ normal(mu, tau); mu ~ normal(1, 2); tau ~ cauchy(0, 5); far ~ normal(0, 1);
          cut ~ exponential(2) T[1, 2]; sorted ~ normal(0, 1); L ~ lkj_corr_cholesky(3);
          walk[1] ~ normal(0, 1); walk[2:3] ~ normal(walk[1:2], 1); centred ~ normal(0, 2); vague ~ gamma(0.001, 0.001);
        }"""
    ).prior(seed=1)
    draws = prior.draws
    assert prior.posterior.details["independent"] and prior.warnings == ()
    assert follows((draws("theta[2]") - draws("mu")) / draws("tau"), stats.norm())
    assert follows(draws("tau"), stats.halfcauchy(scale=5))
    assert follows(draws("far"), stats.truncnorm(8, np.inf))
    assert follows(draws("flat"), stats.uniform(-1, 4))
    assert follows(draws("cut"), stats.truncexpon(2, loc=1, scale=0.5))
    assert follows(draws("sorted[3]"), lambda x: stats.norm.cdf(x) ** 3)
    assert follows(draws("shares[1]"), stats.beta(1, 2))
    assert follows(draws("free[1,3]"), stats.beta(1.5, 1.5, -1, 2))
    assert follows(draws("L[2,1]"), stats.beta(3, 3, -1, 2))
    assert follows(draws("walk[3]"), stats.norm(0, math.sqrt(3)))
    assert follows(draws("centred[1]"), stats.norm(0, 2 * math.sqrt(3 / 4)))
    assert np.mean(draws("vague") < 1e-100) == pytest.approx(stats.gamma(0.001, scale=1000).cdf(1e-100), abs=0.03)
    # The 3 × 3 correlation matrices have volume π² / 2.
    mass = 0.5 * stats.norm.sf(8) * 4 / 6 / 2 * math.pi**2 / 2 * stats.norm.pdf(0, scale=2)
    assert mass_of(prior) == (pytest.approx(math.log(mass), abs=1e-9), 0)


def test_a_bound_that_cuts_a_conditional_prior_reweighs_its_parents():
    prior = jigo.Model(
        code="""
        parameters { real mu; real<lower=0> x; ordered[2] pair; real<lower=0> s; real a; }
        transformed parameters { real<lower=1> above = a; }
        model {
          mu ~ normal(0, 1); x ~ normal(mu, 1); pair[1] ~ normal(1, 1); pair[2] ~ normal(0, 1); a ~ normal(1, 1);
          log(s) ~ normal(1, 2); target += -log(s); 3 ~ poisson(s + x);
        }"""
    ).prior(seed=1)
    assert prior.posterior.details["independent"]
    assert follows(prior.draws("mu"), stats.skewnorm(1))
    assert follows(prior.draws("a"), stats.halfnorm(1))
    assert follows(np.log(prior.draws("s")), stats.norm(1, 2))
    value, mcse = mass_of(prior)
    assert 0 < mcse < 0.03 and abs(value - math.log(0.25 * stats.norm.cdf(-math.sqrt(0.5)))) < 4 * mcse


def test_other_priors_are_sampled():
    code = "parameters { vector[8] x; } model { target += -0.5 * dot_self(x); 1 ~ normal(x[1], 1); }"
    prior = jigo.Model(code=code).prior(seed=1)
    assert "NUTS" in str(prior) and prior.draws("x").std() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("parameters { real a; real<lower=0> s; } model { a ~ normal(0, s); }", "improper.* s .line 1"),
        ("parameters { vector[9] x; } model { x[2:9] ~ normal(x[1:8], 1); }", "improper.* x .line 1"),
        ("parameters { real<lower=0> s; } model { target += -log(s); 3 ~ poisson(s); }", "improper.* s .line 1"),
    ],
)
def test_an_improper_prior_is_refused_by_name(code, words):
    with pytest.raises(NoAnswerError, match=words) as refusal:
        jigo.Model(code=code).prior(seed=1, draws=200)
    assert "非正則" in refusal.value.args[0].ja


def test_each_kind_of_likelihood_is_simulated():
    model = jigo.Model(
        code="""
        data {
          array[2] int cut; vector[2] tail; matrix[2, 3] grid; array[2] vector[2] pairs; array[2] int flips;
          vector[2] mixed; vector[2] many; vector[3] series; matrix[2, 1] x; array[3] int counts;
          vector[2] logged; vector[2] shifted;
        }
        parameters { real<lower=0, upper=1e-9> zero; }
        model {
          for (n in 1:2) cut[n] ~ poisson(1 + zero) T[9, 12];
          target += normal_lpdf(tail | [0, 0]', 1) - normal_lccdf(1 | [0, 0]', 1);
          to_vector(grid) ~ normal([1, 2, 3, 4, 5, 6]', 0.01);
          pairs ~ multi_normal([0, 0]', [[1, 0.8], [0.8, 1]]);
          flips ~ bernoulli_logit_glm(x, 0, [2]');
          for (n in 1:2) target += log_mix(0.2, normal_lpdf(mixed[n] | -3, 1), normal_lpdf(mixed[n] | 3, 1));
          for (n in 1:2) {
            vector[3] parts = log([0.5, 0.3, 0.2]');
            for (k in 1:3) parts[k] += normal_lpdf(many[n] | 10 * k, 0.1);
            target += log_sum_exp(parts);
          }
          for (t in 2:3) series[t] ~ normal(series[t - 1], 1);
          log(logged) ~ normal(1, 2); shifted - [3, -3]' ~ normal(0, 1);
          counts ~ multinomial([0.2, 0.3, 0.5]');
        }"""
    )
    data = {"cut": [9, 9], "tail": [2, 2], "grid": np.zeros((2, 3)), "pairs": np.zeros((2, 2)), "flips": [0, 0]}
    data |= {"mixed": [0, 0], "many": [10, 10], "series": [5, 0, 0], "x": [[1], [-1]], "counts": [1, 2, 7]}
    data |= {"logged": [1, 1], "shifted": [0, 0]}
    prior = model.prior(data, seed=1)
    draws = prior.draws
    assert has_frequencies(draws("cut"), [9, 10, 11, 12], stats.poisson(1).pmf([9, 10, 11, 12]))
    assert follows(draws("tail"), stats.truncnorm(1, np.inf))
    assert draws("grid").mean(axis=(0, 1)) == pytest.approx(np.array([[1, 3, 5], [2, 4, 6]]), abs=0.01)
    assert np.corrcoef(draws("pairs[2,1]").ravel(), draws("pairs[2,2]").ravel())[0, 1] == pytest.approx(0.8, abs=0.03)
    assert draws("flips").mean(axis=(0, 1)) == pytest.approx([0.8808, 0.1192], abs=0.02)
    assert follows(draws("mixed"), lambda x: 0.2 * stats.norm.cdf(x + 3) + 0.8 * stats.norm.cdf(x - 3))
    assert has_frequencies(draws("many").round(-1), [10, 20, 30], [0.5, 0.3, 0.2])
    assert (draws("series[1]") == 5).all() and follows(draws("series[3]"), stats.norm(5, math.sqrt(2)))
    assert (draws("counts").sum(axis=-1) == 10).all()
    assert follows(np.log(draws("logged")), stats.norm(1, 2)) and follows(draws("shifted") - [3, -3], stats.norm())
    truth, simulated = prior.simulate(7)
    assert set(truth) == {"zero"} and set(simulated) == set(data) and simulated["cut"].dtype == np.int64
    assert np.isfinite(model.bind(simulated).log_density(np.zeros(1)))
    with pytest.raises(NoAnswerError, match="takes some of"):
        model.prior({key: value for key, value in data.items() if key != "series"}, seed=1).predict()


def test_any_formula_for_a_count_is_simulated_if_its_probabilities_sum_to_one():
    model = jigo.Model(
        code="""
        data { int N; array[N] int<lower=0> y; real extra; }
        parameters { real<lower=3, upper=3 + 1e-9> rate; }
        model {
          for (n in 1:N)
            if (y[n] == 0) target += log_sum_exp(log(extra), log(0.7) + poisson_lpmf(0 | rate));
            else target += log(0.7) + poisson_lpmf(y[n] | rate);
        }"""
    )
    values = np.arange(11)
    chances = 0.7 * stats.poisson(3).pmf(values) + 0.3 * (values == 0)
    assert has_frequencies(model.prior({"N": 7, "extra": 0.3}, seed=1).draws("y"), values, chances)
    for extra in (0.2, 0.4):
        with pytest.raises(NoAnswerError, match="line 6"):
            model.prior({"N": 7, "extra": extra}, seed=1).predict()


REGRESSION = """
data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] x; vector[N] y; real at; }
parameters { vector[J] a; real b; real<lower=0> v; }
model {
  v ~ inv_gamma(3, 2); a ~ normal(0, 3 * sqrt(v)); b ~ normal(0, 3 * sqrt(v)); y ~ normal(a[g] + b * x, sqrt(v));
}
generated quantities { real line = a[1] + b * at; }"""
ROWS = {"g": list("abababab"), "x": np.arange(8.0), "y": [0.1, 3.2, 1.9, 5.4, 4.3, 6.6, 5.8, 9.1], "at": 0.0}


def test_new_data_has_the_closed_form_and_keeps_the_labels():
    fit = jigo.Model(code=REGRESSION).fit(ROWS, seed=1)
    design, y = np.c_[np.tile(np.eye(2), (4, 1)), ROWS["x"]], np.array(ROWS["y"])
    covariance = np.linalg.inv(design.T @ design + np.eye(3) / 9)
    mean, new = covariance @ design.T @ y, np.array([0, 1, 20])
    scale = math.sqrt((2 + (y @ y - y @ design @ mean) / 2) / 7 * (1 + new @ covariance @ new))
    expected, prediction = stats.t(14, new @ mean, scale), fit.predict({"g": ["b"], "x": [20]})
    assert prediction["y[1]"].eti(0.9) == pytest.approx(expected.interval(0.9), rel=1e-8)
    assert follows(prediction.draws(), expected)
    with pytest.raises(NoAnswerError, match="no observed values"):
        prediction.check()

    checks = fit.predict().check("max", np.ptp)
    assert checks["observed"] == pytest.approx([9.1, 9.0])
    assert checks.p_value == np.mean(fit.predict().draws("y").max(axis=-1) >= 9.1)

    again = fit.generate({"at": 10})
    assert again.draws("line") == pytest.approx(fit.draws("a[1]") + 10 * fit.draws("b"))
    with pytest.raises(NoAnswerError, match="not from the posterior"):
        again.loo()
    with pytest.raises(NoAnswerError, match="shape of the parameter a"):
        fit.predict({"J": 3, "g": ["a"], "x": [1]}, levels={"g": ["a", "b", "c"]})

    groups = fit.to_arviz()
    assert groups["log_likelihood"]["y"].shape == groups["prior_predictive"]["y"].shape == (4, 1000, 8)
    assert set(groups["observed_data"].data_vars) == {"y"} and set(groups["prior"].data_vars) == {"a", "b", "v"}
    assert follows(groups["prior"]["v"], stats.invgamma(3, scale=2))


def test_counts_have_their_closed_forms():
    code = """
    data { int N; int K; array[2] int events; vector[2] exposure; real wait; }
    parameters { real<lower=0, upper=1> p; real<lower=0> rate; }
    model {
      rate ~ gamma(2, 1); K ~ binomial(N, p); events ~ poisson(rate * exposure); wait ~ exponential(2 * rate);
    }"""
    fit = jigo.Model(code=code).fit({"N": 100, "K": 13, "events": [3, 5], "exposure": [1, 2], "wait": 0.5})
    prediction, rate = fit.predict({"N": 10, "exposure": [1, 7]}), stats.gamma(11, scale=1 / 5)
    assert prediction["K"].pmf(0) == pytest.approx(stats.betabinom(10, 14, 88).pmf(0), rel=1e-9)
    assert prediction["events[2]"].pmf(12) == pytest.approx(stats.nbinom(11, 5 / 12).pmf(12), rel=1e-9)
    survival = integrate.quad(lambda r: rate.pdf(r) * math.exp(-2 * r), 0, np.inf)[0]
    assert prediction["wait"].sf(1) == pytest.approx(survival, rel=1e-7)
