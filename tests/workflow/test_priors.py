"""The prior audit and the sensitivity analysis, against closed forms, SciPy, ArviZ and refits.

Seeds are fixed. With other seeds, a comparison at four standard errors would fail about once in 10,000 times.
"""

import json
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import jigo
from jigo.cli.main import main
from jigo.marginals import Drawn
from jigo.messages.errors import NoAnswerError, UsageError

LOTTERY = """data { int N; int K; }
parameters { real<lower=0, upper=1> pi; }
model {
  pi ~ beta(5, 2);
  K ~ binomial(N, pi);
  target += 3;
}"""
SCHOOLS = {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "sigma": [15, 10, 16, 11, 9, 11, 10, 18]}
CENTRED = """data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau2; vector[J] theta; }
model { tau2 ~ inv_gamma(0.001, 0.001); theta ~ normal(mu, sqrt(tau2)); y ~ normal(theta, sigma); }"""
NON_CENTRED = """data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau2; vector[J] z; }
transformed parameters { vector[J] theta = mu + sqrt(tau2) * z; }
model { tau2 ~ inv_gamma(0.001, 0.001); z ~ normal(0, 1); y ~ normal(theta, sigma); }"""
REGRESSION = """data { int N; matrix[N, 2] X; vector[N] y; vector[2] m; real width; int shrink; }
parameters { real alpha; vector[2] beta; real<lower=0, upper=4> sigma; }
model {
  if (shrink) alpha ~ normal(0, 1000);
  for (k in 1:2) beta[k] ~ normal(m[k], width);
  y ~ normal(alpha + X * beta, sigma);
}"""


@pytest.fixture(scope="module")
def lottery():
    return jigo.Model(code=LOTTERY)


@pytest.fixture(scope="module")
def twenty(lottery):
    return lottery.fit({"N": 100, "K": 20}, seed=1)


@pytest.fixture(scope="module")
def regression():
    model, rng = jigo.Model(code=REGRESSION), np.random.default_rng(1)
    X, noise = rng.normal(size=(30, 2)), rng.normal(size=30)

    def fit(sd=1.0, **changes):
        data = {"N": 30, "X": X, "y": 1 + X @ [0.8, -0.5] + sd * noise, "m": [0, 0], "width": 0.5, "shrink": 1}
        return model.fit(data | changes, seed=2)

    return fit


def test_little_data_is_sensitive_and_much_is_not(lottery):
    few = lottery.fit({"N": 3, "K": 1}, seed=1).sensitivity()["pi"]
    assert few.sensitive is True and few.prior == "pi ~ beta(5, 2)"
    assert few.shift == pytest.approx((0.4 - 0.6) / stats.beta(6, 4).std())
    many = lottery.fit({"N": 10_000, "K": 2000}, seed=1).sensitivity()["pi"]
    assert many.sensitive is False and many.verdict == "robust" and many.prior is None


def test_named_priors_are_solved_exactly(twenty):
    result = twenty.sensitivity(priors={"pi": ["beta(1, 1)", "normal(0.5, 1)"]})
    assert result["mean"] == pytest.approx([0.23364, 0.20588, 0.20634], abs=5e-6)
    assert list(result["method"]) == ["exact", "exact", "quadrature"] and not result["mcse"].any()
    assert result["eti_high"][1] == pytest.approx(stats.beta(21, 81).ppf(0.975))
    assert result.answers[0].prior_pdf("pi", 0.3) == pytest.approx(stats.beta(5, 2).pdf(0.3))
    assert result.answers[2].prior_pdf("pi", 0.3) == pytest.approx(stats.truncnorm(-0.5, 0.5, 0.5).pdf(0.3))


def test_a_conclusion_flips_where_the_closed_form_says(twenty):
    result = twenty.sensitivity("pi > 0.2", priors={"pi": "beta(a, 2)"}, sweep={"a": range(1, 13)})
    shapes = np.arange(1, 13)
    assert result.along("pi")["mean"] == pytest.approx((20 + shapes) / (102 + shapes))
    assert [one.probability for one in result.answers[1:]] == pytest.approx(stats.beta(20 + shapes, 82).sf(0.2))
    strength = optimize.brentq(lambda s: stats.beta(21 + 4 * s, 81 + s).sf(0.2) - 0.95, 1, 10)
    assert result.conclusion.flip == pytest.approx(strength, rel=1e-4) and not result.conclusion.holds
    assert result.conclusion.flips[0.5] is None
    crossing = optimize.brentq(lambda a: stats.beta(20 + a, 82).sf(0.2) - 0.95, 1, 20)
    assert result.conclusion.sweeps["pi ~ beta(a, 2)"][0.95].value == pytest.approx(crossing, abs=1e-3)
    assert len(result.analysis.study._models) == 1  # twelve priors, one program


def test_a_sampled_conclusion_flips_there_too(lottery):
    conclusion = lottery.fit({"N": 100, "K": 20}, method="nuts", draws=5000, seed=1).sensitivity("pi > 0.2").conclusion
    exact = stats.beta(21 + 4 * conclusion.strengths, 81 + conclusion.strengths).sf(0.2)
    assert conclusion.probabilities == pytest.approx(exact, abs=0.03)
    # The probability rises by 0.017 for each unit of strength, so its error of 0.002 moves the flip by 5%.
    assert conclusion.flip == pytest.approx(2.29, rel=0.2)


def test_a_drawn_prior_with_quadrature_and_nuts_and_in_a_saved_fit(lottery, tmp_path):
    points, heights, data = [0.15, 0.25, 0.6], [1, 3, 0], {"N": 100, "K": 20}
    mass, first = (
        integrate.quad(
            lambda p: p**k * np.interp(p, points, heights) * stats.binom.pmf(20, 100, p), 0.15, 0.6, points=[0.25]
        )[0]
        for k in (0, 1)
    )
    fit = lottery.fit(data, priors={"pi": Drawn(points, heights)})
    assert fit.method == "quadrature" and fit["pi"].mean() == pytest.approx(first / mass, abs=1e-7)
    sampled = lottery.fit(data, priors={"pi": (points, heights)}, method="nuts", seed=1)
    assert sampled["pi"].mean() == pytest.approx(first / mass, abs=0.004) and sampled.warnings == ()
    sampled.save(tmp_path / "fit.nc")
    loaded = jigo.load(tmp_path / "fit.nc")
    assert loaded.density.log_density(np.zeros(1)) == sampled.density.log_density(np.zeros(1))
    # The draws say nothing of values below 0.15, so this must be a refit, on the declared bounds.
    other = loaded.sensitivity(priors={"pi": "beta(1, 1)"}).answers[1]
    assert other.method == "nuts" and other.estimates("pi").low == pytest.approx(
        stats.beta(21, 81).ppf(0.025), abs=0.01
    )
    with pytest.raises(NoAnswerError, match="cannot cross"):
        lottery.fit(data, priors={"pi": Drawn([0, 0.2, 1], [1, 0, 1])}, method="nuts")


def test_eight_schools_blames_the_inverse_gamma_in_both_forms():
    fits = [jigo.Model(code=code).fit(SCHOOLS, seed=1) for code in (CENTRED, NON_CENTRED)]
    for fit in fits:
        result = fit.sensitivity()
        assert [result[name].verdict for name in ("mu", "tau2", "theta")] == ["robust", "sensitive", "sensitive"]
        assert result["tau2"].priors == result["theta[1]"].priors == ("tau2 ~ inv_gamma(0.001, 0.001)",)
        audit = fit.priors()
        assert [(row.name, row.level, row.proper) for row in audit.priors] == [
            ("mu", "flat", False),
            ("tau2", "very vague", True),
        ]
        (fault,) = audit["tau2"].faults
        assert fault.kind == "epsilon" and fault.shift > 0.8
    # The replacement is Stan, and leaves nothing to find.
    assert not fit.model.fit(SCHOOLS, priors={"tau2": fault.replacement}, seed=1).priors()["tau2"].faults


def test_power_scaling_agrees_with_arviz(regression):
    from arviz_stats.base import array_stats

    fit = regression()
    alpha, beta, sigma = (fit.draws(name) for name in ("alpha", "beta", "sigma"))
    means = alpha[..., None] + beta @ fit.data["X"].T
    by_hand = {
        "prior_sensitivity": stats.norm.logpdf(alpha, 0, 1000) + stats.norm.logpdf(beta, 0, 0.5).sum(axis=-1),
        "likelihood_sensitivity": stats.norm.logpdf(fit.data["y"], means, sigma[..., None]).sum(axis=-1),
    }
    result = fit.sensitivity(refits=0)
    for key, log_density in by_hand.items():
        weights = [np.exp(array_stats.power_scale_lw(log_density, alpha=power, axis=(0, 1))) for power in (0.99, 1.01)]
        for name in ("alpha", "beta[1]", "beta[2]", "sigma"):
            expected = array_stats.power_scale_sense(fit.draws(name), *weights, 0.99, 1.01, chain_axis=0, draw_axis=1)
            assert getattr(result[name], key) == pytest.approx(expected, rel=0.03, abs=5e-4)
    assert result["beta[1]"].prior == "beta[k] ~ normal(m[k], width)" and not result["alpha"].sensitive


def test_reweighting_agrees_with_refits(regression):
    fit, given = regression(), {"priors": {"beta": "normal(0, s)"}, "sweep": {"s": [0.02, 0.4, 1, 10]}}
    quick, slow = fit.sensitivity(**given), fit.sensitivity(**given, how="refit")
    assert [one.method for one in quick.answers[1:]] == ["nuts", "reweighted", "reweighted", "reweighted"]
    # A sweep of the data's own hyperparameter is the same question, answered through the whole density.
    by_data = fit.sensitivity(sweep={"width": [0.02, 0.4, 1, 10]})
    for name in ("alpha", "beta", "sigma"):
        one, other = quick.along(name), slow.along(name)
        assert (abs(one["shift"] - other["shift"]) <= 4 * np.hypot(one["mcse"], other["mcse"])).all()
        assert one["sd"] == pytest.approx(other["sd"], rel=0.1)
        assert (abs(one["high"] - other["high"]) < 0.3 * other["sd"]).all()
        assert by_data.along(name)["mean"][1:] == pytest.approx(one["mean"][1:])
    assert fit.sensitivity(**given, how="reweight")["beta"].verdict != "robust"


def test_a_rescaled_prior_is_refitted_with_the_same_code(regression):
    result = regression().sensitivity(priors={4: "normal(0, 0.1)"})
    rewritten = regression().sensitivity(priors={"alpha": "normal(0, 0.05 * 2)"})
    assert not result.analysis.study._models and rewritten.analysis.study._models
    one, other = (found.answers[1].estimates("alpha") for found in (result, rewritten))
    assert abs(one.shift - other.shift) < 4 * np.hypot(one.mcse, other.mcse) and one.shift < -2


def test_refits_are_the_same_in_other_processes(regression):
    fit, given = regression(), {"sweep": {"width": [0.01, 0.02]}, "variables": "beta"}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(fit.sensitivity(**given, executor=pool)["mean"]) == list(fit.sensitivity(**given)["mean"])


def test_the_audit_finds_each_trap_and_no_other(regression):
    def faults(audit):
        return {row.name: [one.kind for one in row.faults] for row in audit.priors if row.faults}

    sound = regression().priors()
    assert faults(sound) == {} and list(sound["line"]) == [4, 5, 2]
    assert list(sound["level"]) == ["very vague", "weakly informative", "flat"]
    assert sound["sigma"].truncation == (0, 4) and sound["sigma"].pdf(1) == 0.25
    assert faults(regression(shrink=0).priors()) == {"alpha": ["improper"]}
    clash = regression(m=[-2, 0]).priors()
    assert faults(clash) == {"beta[k]": ["conflict"]} and clash["beta[k]"].faults[0].element == "beta[1]"
    fit = regression(sd=6)
    (edge,) = fit.priors()["sigma"].faults
    assert (
        edge.kind == "edge" and edge.shift > 3 and edge.replacement.startswith("real<lower=0> sigma; sigma ~ cauchy(")
    )
    assert fit.sensitivity()["sigma"].prior == "sigma ~ flat"


def test_a_conflict_that_a_scale_absorbs_and_limits_written_as_statements():
    code = """data { int N; vector[N] y; real top; } parameters { real mu; real<lower=0> s; real spare; }
    model { mu ~ normal(0, 1); s ~ uniform(0, top); spare ~ normal(0, 100); y ~ normal(mu, s); }"""
    model, y = jigo.Model(code=code), np.random.default_rng(0).normal(30, 5, 40)
    audit = model.fit({"N": 40, "y": y, "top": 1000}, seed=1).priors()
    assert [[one.kind for one in row.faults] for row in audit.priors] == [["conflict"], [], []]
    assert audit["spare"].dominates and not audit["s"].dominates
    (edge,) = model.fit({"N": 40, "y": y - 30, "top": 4}, seed=1).priors()["s"].faults
    assert edge.kind == "edge" and edge.shift > 0.5


def test_chains_that_have_not_mixed_get_no_verdict(monkeypatch):
    monkeypatch.setenv("JIGO_DISABLE", "jumps")  # which would weigh the two modes
    code = "parameters { real a; real b; } model { a ~ normal(0, 10); b ~ normal(0, 1); 25 ~ normal(square(a), 0.1); }"
    fit = jigo.Model(code=code).fit(method="nuts", chains=2, inits=[{"a": -5}, {"a": 5}], seed=1, extra_gradients=0)
    result = fit.sensitivity(refits=0)
    assert set(result["verdict"]) == {"unclear"} and result.warnings
    assert [(row.level, row.faults) for row in fit.priors().priors] == [(None, [])] * 2


def test_an_unknown_role_is_refused_until_it_is_stated():
    code = "data { real y; real c; } parameters { real mu; } model { y ~ normal(mu, 1);\n target += -square(mu - c); }"
    fit = jigo.Model(code=code).fit({"y": 3, "c": 0}, seed=1)
    for question in (fit.priors, fit.sensitivity):
        with pytest.raises(NoAnswerError, match="line 2"):
            question()
    assert fit.sensitivity(roles={2: "prior"})["mu"].sensitive


@pytest.mark.parametrize(
    "given",
    [
        {"priors": {"pi": []}},
        {"priors": {"p": "flat"}},
        {"priors": {"pi": "beta(a, 1)"}, "sweep": {"b": [1]}},
        {"priors": {"pi": "beta(a, 1)"}, "sweep": {"a": [1, -1]}},
        {"sweep": {"N": [1.5]}},
        {"sweep": [1, 2]},
        {"how": "fast"},
        {"conclusion": "pi"},
        {"variables": "p"},
    ],
)
def test_bad_questions(twenty, given):
    with pytest.raises(UsageError):
        twenty.sensitivity(**given)


def test_beliefs():
    assert jigo.elicit("beta", mean=0.5, observations=100).stan("pi") == "pi ~ beta(50, 50);"
    assert jigo.elicit("beta", mean=0.5, sd=0.05).stan("pi") == "pi ~ beta(49.5, 49.5);"
    assert jigo.elicit("gamma", between=(1, 5), prob=0.9).eti(0.9) == pytest.approx((1, 5))
    with pytest.raises(UsageError, match="one belief"):
        jigo.elicit("beta", mean=0.5, between=(0.4, 0.6))


def test_commands(tmp_path, capsys):
    def run(*words):
        assert main([*map(str, words), "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    (program := tmp_path / "lottery.stan").write_text(LOTTERY)
    inputs, saved = (program, "N=100", "K=20", "--seed", 1), tmp_path / "fit.nc"
    assert run("fit", *inputs, "--prior", "pi=beta(1, 1)", "--save", saved)["rows"][0]["mean"] == pytest.approx(
        21 / 102
    )
    assert run("priors", saved)["rows"][0]["prior"] == "pi ~ beta(1, 1)"
    assert run("sensitivity", *inputs, "--lang", "ja")["verdicts"] == {"pi": "sensitive"}
    swept = run("sensitivity", saved, "--prior", "pi=beta(a, 1)", "--sweep", "a=1:100:3", "--conclusion", "pi > 0.2")
    assert [row["mean"] for row in swept["rows"]] == pytest.approx([21 / 102, 21 / 102, 30 / 111, 120 / 201])
    assert (
        run("elicit", "beta", "--mean", 0.5, "--observations", 100)["rows"][0]["statement"] == "theta ~ beta(50, 50);"
    )


def test_a_constant_has_no_shift():
    code = """parameters { real<lower=0, upper=1> p; real a; real b; }
    transformed parameters { vector[3] c = [0.1, (p / 3 + 0.7) + (1 - p) / 3, p]'; }
    model { p ~ beta(2, 8); a ~ normal(0, 1); b ~ cauchy(0, 1); 3 ~ binomial(10, p); }"""
    verdict = jigo.Model(code=code).fit(seed=1, chains=2, cores=1).sensitivity(variables="c", refits=0)["c"]
    for constant in verdict.elements[:2]:
        assert constant.verdict == "robust" and constant.distance == 0 and math.isnan(constant.shift)
    assert verdict.elements[2].verdict == "sensitive" and math.isfinite(verdict.elements[2].shift)


def test_a_long_analysis_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr("jigo.present.progress.PATIENCE", 0)
    fit = jigo.Model(code="parameters { real a; } model { a ~ normal(0, 1); 1 ~ normal(a, 1); }").fit(seed=1)
    fit.sensitivity(progress=False)
    assert not capsys.readouterr().err
    fit.sensitivity(progress=True)
    assert "Trying other priors" in capsys.readouterr().err
