"""Metropolis, variational inference and Laplace's approximation: right, or else not silent."""

import functools
import json

import numpy as np
import pytest
from scipy import special, stats

import jigo
from jigo.cli.main import main
from jigo.messages.errors import EvaluationError, NoAnswerError, UsageError

APPROXIMATIONS = [
    {"method": "laplace"},
    {"method": "variational"},
    {"method": "variational", "algorithm": "fullrank"},
    {"method": "variational", "algorithm": "meanfield"},
]
GAUSSIAN = "data { vector[3] m; cov_matrix[3] S; } parameters { vector[3] x; } model { x ~ multi_normal(m, S); }"
NORMAL_GAMMA = """data { int N; vector[N] y; } parameters { real mu; real<lower=0> lambda; }
model { lambda ~ gamma(3, 2); mu ~ normal(4, inv_sqrt(0.5 * lambda)); y ~ normal(mu, inv_sqrt(lambda)); }"""
REGRESSION = """data { vector[400] x; vector[400] y; } parameters { real a; real b; real<lower=0> sigma; }
model { sigma ~ cauchy(0, 5); y ~ normal(a + b * x, sigma); }"""
FUNNEL = "data { int N; } parameters { real v; vector[N] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }"
SCHOOLS = """data { vector[8] y; vector[8] s; } parameters { real mu; real<lower=0> tau2; vector[8] theta; }
model { tau2 ~ inv_gamma(0.001, 0.001); theta ~ normal(mu, sqrt(tau2)); y ~ normal(theta, s); }"""
RATE = """data { real a; int wall; } parameters { real<lower=0> rate; }
model {
  rate ~ gamma(a, 2);
  if (wall == 1 && rate > 2) reject("too high");
  if (wall == 2 && rate > 4) fatal_error("stop");
}"""


@functools.cache
def model(code):
    return jigo.Model(code=code)


def regression_data():
    rng = np.random.default_rng(1)
    x = rng.normal(100, 15, 400)
    return {"x": x, "y": 20 + 0.6 * x + rng.normal(0, 18, 400)}


def test_a_gaussian_posterior_is_reproduced_and_the_mean_field_is_too_narrow():
    scales = np.array([1e-3, 1, 1e3])
    mean, covariance = 50 * scales, (0.1 * np.eye(3) + 0.9) * np.outer(scales, scales)
    fit = functools.partial(model(GAUSSIAN).fit, {"m": mean, "S": covariance}, seed=1, draws=5000)
    for one in (fit(method="laplace"), fit(method="variational", algorithm="fullrank"), fit(method="metropolis")):
        draws = one.draws("x").reshape(-1, 3)
        assert one.warnings == () and one.details.get("elbo", 0) == pytest.approx(0, abs=1e-6)
        assert draws.mean(axis=0) / scales == pytest.approx([50] * 3, abs=0.04)
        assert np.cov(draws.T) == pytest.approx(covariance, rel=0.05)
    narrow = fit(method="variational", algorithm="meanfield")
    assert narrow["x"].sd() == pytest.approx(np.diag(np.linalg.inv(covariance)) ** -0.5, rel=0.02)
    assert narrow.details["converged"] and "fullrank" in narrow.warnings[0]


def test_a_skewed_density_has_the_known_mode_and_the_known_best_gaussian():
    # For u = log(rate) with rate ~ gamma(a, b), both have variance 1 / a; the means are log(a / b) and 1 / 2a less.
    for method, shift in (("laplace", 0), ("variational", -0.05)):
        fit = model(RATE).fit({"a": 10, "wall": 0}, method=method, seed=2, draws=10_000)
        logs = np.log(fit.draws("rate"))
        assert (logs.mean(), logs.std()) == pytest.approx((np.log(5) + shift, 0.1**0.5), abs=0.008)
        assert fit.warnings == () and -0.04 < fit.details["elbo"] < 0


def test_coordinate_ascent_comes_first_and_gives_the_textbook_answer():
    y = np.random.default_rng(2).normal(5, 1, 40)
    fit = model(NORMAL_GAMMA).fit({"N": 40, "y": y}, method="variational", seed=1)
    centre = (0.5 * 4 + y.sum()) / 40.5
    rate = 2 + (np.square(y - centre).sum() + 0.5 * (centre - 4) ** 2) / 2
    evidence = special.gammaln(23) - special.gammaln(3) + 3 * np.log(2) - 23 * np.log(rate)
    evidence += np.log(0.5 / 40.5) / 2 - 20 * np.log(2 * np.pi)
    assert (fit["mu"].mean(), fit["mu"].sd()) == pytest.approx((centre, (40.5 * 23 / rate) ** -0.5), rel=1e-9)
    assert fit["lambda"].sd() == pytest.approx(23 / rate / 23.5**0.5, rel=1e-9)
    assert evidence - 0.02 < fit.details["elbo"] < evidence and np.diff(fit.details["elbo_trace"]).min() > -1e-12
    assert fit.warnings == () and "Coordinate ascent" in fit.summary().notes[0]
    with pytest.raises(NoAnswerError, match="cauchy"):
        model(REGRESSION).fit(regression_data(), method="variational", algorithm="coordinate")


def test_all_methods_agree_on_a_regression(tmp_path, capsys):
    table = model(REGRESSION).methods(regression_data(), seed=1)
    assert table.facts["reference"] == "nuts" and set(table.facts["not_applicable"]) == {"exact", "quadrature"}
    assert list(table["method"][:5]) == ["nuts", "gibbs", "metropolis", "variational", "laplace"]
    assert np.nanmax(abs(table["mean_error"])) < 0.2 and np.nanmax(abs(table["sd_ratio"] - 1)) < 0.07
    assert not table["warnings"].any() and (table["ess_per_second"][:3] > 0).all()

    (path := tmp_path / "normal.stan").write_text(NORMAL_GAMMA)
    assert main(["methods", str(path), "y=4,5,7", "--only", "laplace,exact", "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["reference"] == "exact" and result["rows"][0]["mean"] == pytest.approx(18 / 3.5)
    assert main(["methods", str(path), "y=4,5,7", "--only", "laplaze"]) == 2


@pytest.mark.parametrize("options", [*APPROXIMATIONS, {"method": "metropolis"}], ids=str)
def test_no_method_is_silent_on_a_funnel(options):
    schools = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]}
    for code, data in ((FUNNEL, {"N": 1}), (FUNNEL, {"N": 9}), (SCHOOLS, schools)):
        try:
            fit = model(code).fit(data, seed=3, **options)
        except NoAnswerError as error:
            assert options["method"] == "laplace" and "needs a mode" in str(error)
        else:
            # In two dimensions, a long random walk does reach the neck.
            is_easy = options["method"] == "metropolis" and data == {"N": 1}
            assert fit.warnings or (is_easy and fit.prob("v < -5") == pytest.approx(0.048, abs=0.015))


def test_two_modes_are_reported_and_no_parameters_are_refused():
    two = model("parameters { real x; } model { 9 ~ normal(square(x), 1); }")
    assert all("2 separate modes" in two.fit(seed=1, **options).warnings[-1] for options in APPROXIMATIONS)
    assert "2 separate modes" in two.fit(method="metropolis", seed=1).warnings[0]
    for method in ("laplace", "variational", "metropolis"):
        with pytest.raises(NoAnswerError, match="no parameters"):
            model("generated quantities { real z = normal_rng(0, 1); }").fit(method=method)


def test_rejections_truncate_and_faults_stop():
    fit = model(RATE).fit({"a": 3, "wall": 1}, method="metropolis", seed=1)
    law = stats.gamma(3, scale=0.5)
    assert fit["rate"].median() == pytest.approx(law.ppf(law.cdf(2) / 2), abs=0.04) and fit.warnings == ()
    fit = model(RATE).fit({"a": 3, "wall": 1}, method="laplace", seed=1)
    assert fit.draws("rate").max() <= 2 and "rejects" in fit.warnings[-1]
    with pytest.raises(EvaluationError, match="stop"):
        model(RATE).fit({"a": 3, "wall": 2}, method="metropolis", seed=1, inits={"rate": 1})


def test_a_seed_repeats_a_walk_on_any_cores_and_a_fixed_step_is_kept():
    fit = functools.partial(model(RATE).fit, {"a": 3, "wall": 0}, method="metropolis", seed=5)
    assert np.array_equal(fit(cores=1).draws("rate"), fit(cores=2).draws("rate"))
    crawl = fit(step_size=1e-3, thin=1, iter_warmup=0, inits={"rate": 7})
    assert crawl.draws("rate")[:, 0] == pytest.approx([7] * 4, rel=0.01) and crawl.warnings
    assert np.diff(np.log(crawl.draws("rate"))).std() == pytest.approx(1e-3, rel=0.05)


def test_a_users_proposal_is_on_the_declared_scale_with_hastings_correction():
    fit = functools.partial(model(RATE).fit, {"a": 3, "wall": 0}, method="metropolis", seed=1, iter_warmup=50)
    walk = fit(proposal=lambda now, rng: {"rate": now["rate"] + rng.normal(0, 2)})
    independent = fit(
        proposal=lambda now, rng: {"rate": rng.exponential(2)}, proposal_log_density=lambda to, start: -to["rate"] / 2
    )
    for one in (walk, independent):
        assert one["rate"].mean() == pytest.approx(1.5, abs=4 * one.summary().row("rate")["mcse"])
    for wrong in (lambda now, rng: 1.0, lambda now, rng: {"rat": 1}, lambda now, rng: {"rate": [1, 2]}, "normal"):
        with pytest.raises(UsageError):
            fit(proposal=wrong)
