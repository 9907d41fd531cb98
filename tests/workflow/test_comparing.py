"""LOO, WAIC, the evidence and comparisons, against closed forms, SciPy's integrals, refits and ArviZ."""

import json
import math
import warnings

import numpy as np
import pytest
from scipy import integrate, special, stats

import jigo
from jigo.cli.main import main
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.workflow import loo as cross_validation
from jigo.workflow.running import refit_options

REGRESSION = jigo.Model(
    code="""
    data { int N; vector[N] x; vector[N] y; }
    parameters { real a; real b; real<lower=0> s; }
    model { a ~ normal(0, 2); b ~ normal(0, 2); s ~ normal(0, 1); y ~ normal(a + b * x, s); }"""
)
X = np.linspace(-1, 1, 12)
Y = 0.5 + X + 0.6 * np.random.default_rng(3).normal(size=12)
SCHOOLS = {"y": np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), "sigma": np.array([15.0, 10, 16, 11, 9, 11, 10, 18])}
CENTRED = """
data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, sigma); }"""
NON_CENTRED = """
data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau; vector[J] z; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ normal(0, 1); y ~ normal(mu + tau * z, sigma); }"""


def normal_given_scale(y, covariance, prior):
    """log ∫ N(y | 0, covariance(s)) prior(s) ds, with the locations integrated out by hand."""

    def integrand(s):
        matrix = covariance(s)
        return math.exp(-0.5 * (np.linalg.slogdet(2 * np.pi * matrix)[1] + y @ np.linalg.solve(matrix, y))) * prior(s)

    return math.log(integrate.quad(integrand, 0.01 if prior is half_normal else 0, np.inf, epsabs=0, epsrel=1e-7)[0])


def half_normal(s):
    return math.sqrt(2 / math.pi) * math.exp(-s * s / 2)


def regression_evidence(x=X, y=Y):
    return normal_given_scale(y, lambda s: 4 + 4 * np.outer(x, x) + s * s * np.eye(len(x)), half_normal)


def schools_evidence(y, sigma):
    return normal_given_scale(
        y, lambda t: 25 + np.diag(t * t + sigma**2), lambda t: 2 / (5 * math.pi * (1 + t * t / 25))
    )


def left_out(evidence, *columns):
    whole = evidence(*columns)
    return np.array([whole - evidence(*(np.delete(one, k) for one in columns)) for k in range(len(columns[0]))])


def nuts(model, data, **options):
    model = jigo.Model(code=model) if isinstance(model, str) else model
    return model.fit(data, **{"method": "nuts", "seed": 1, "cores": 1} | options)


def test_the_stated_error_of_bridge_sampling_covers_the_truth():
    truth = regression_evidence()
    found = [nuts(REGRESSION, {"x": X, "y": Y}, seed=seed, draws=300).log_evidence() for seed in range(30)]
    scores = np.array([(one.value - truth) / one.mcse for one in found])
    # For 30 standard normal scores, this fails once in 2,000 times.
    assert 0.58 < np.sqrt(np.mean(scores**2)) < 1.48 and max(one.mcse for one in found) < 0.03


@pytest.mark.parametrize("code", [CENTRED, NON_CENTRED], ids=["centred", "non-centred"])
def test_eight_schools_in_both_forms(code, monkeypatch):
    fit = nuts(code, SCHOOLS)
    evidence, truth = fit.log_evidence(), left_out(schools_evidence, *SCHOOLS.values())
    assert abs(evidence.value - schools_evidence(*SCHOOLS.values())) < 4 * evidence.mcse < 0.15
    assert fit.loo().pointwise == pytest.approx(truth, abs=0.1)
    monkeypatch.setattr(cross_validation, "k_limit", lambda draws: -9)
    refitted, unrefitted = fit.loo(), fit.loo(refits=7)
    assert refitted.refitted == tuple(range(8)) and refitted.pointwise == pytest.approx(truth, abs=0.06)
    assert unrefitted.refitted == () and "refits=8" in unrefitted.warnings[0] and "y[1]" in unrefitted.warnings[0]


MIXTURE = """
data { int N; vector[N] y; }
parameters { %s[2] mu; real<lower=0, upper=1> w; }
model {
  mu ~ normal(0, 3);
  for (n in 1:N) target += log_mix(w, normal_lpdf(y[n] | mu[1], 1), normal_lpdf(y[n] | mu[2], 1));
}"""


def test_a_mixture_has_an_evidence_if_its_means_are_ordered():
    y = np.array([-2.5, -1.8, -2.2, -1.1, 1.9, 2.8, 2.1, 1.4])

    def given(members):
        """The sum over all assignments needs only normal integrals."""
        parts = [
            stats.multivariate_normal(cov=9 + np.eye(len(one))).logpdf(one)
            for one in (y[members], y[~members])
            if len(one)
        ]
        return sum(parts) + special.betaln(1 + members.sum(), 1 + (~members).sum())

    truth = special.logsumexp([given(np.array(members, bool)) for members in np.ndindex((2,) * 8)])
    fit = nuts(MIXTURE % "ordered", {"y": y})
    evidence = fit.log_evidence()
    assert abs(evidence.value - truth) < 4 * evidence.mcse < 0.05 and fit.loo().count == 8
    unordered = nuts(MIXTURE % "vector", {"y": y}, draws=200)
    with pytest.raises(NoAnswerError, match=r"line 6 .* swap labels"):
        unordered.log_evidence()
    assert unordered.wbic().value == pytest.approx(truth, abs=2.5)


def test_loo_matches_refits_and_arviz():
    import arviz

    fit = nuts(REGRESSION, {"x": X, "y": Y}, draws=2000)
    a, b, s = (fit.draws(name)[..., None] for name in "abs")
    logs, loo, waic = stats.norm(a + b * X, s).logpdf(Y), fit.loo(refits=0), fit.waic()
    assert fit.loo().pointwise == pytest.approx(left_out(regression_evidence, X, Y), abs=0.15)
    with warnings.catch_warnings(action="ignore"):
        theirs = arviz.loo(fit.to_arviz(), pointwise=True)
    assert np.asarray(fit.to_arviz()["log_likelihood"]["y"]) == pytest.approx(logs)
    assert loo.elpd == pytest.approx(theirs.elpd if hasattr(theirs, "elpd") else theirs.elpd_loo, abs=0.02)
    assert loo.pareto_k == pytest.approx(np.asarray(theirs.pareto_k), abs=0.1)
    fitted = special.logsumexp(logs, axis=(0, 1)) - math.log(8000)
    assert waic.pointwise == pytest.approx(fitted - logs.var(axis=(0, 1), ddof=1))
    assert loo.loss == -loo.elpd / 12 and loo.se == pytest.approx(math.sqrt(12) * loo.pointwise.std(ddof=1))


def test_large_data_is_taken_in_pieces_with_the_same_answer(monkeypatch):
    x = np.linspace(-1, 1, 200)
    fit = nuts(REGRESSION, {"x": x, "y": np.r_[np.random.default_rng(1).normal(size=199), 6]}, draws=250)
    whole = fit.loo(refits=0)
    monkeypatch.setattr(cross_validation, "HELD_VALUES", 3000)
    pieces = fit.loo(refits=0)
    assert pieces.pointwise == pytest.approx(whole.pointwise, abs=0.002)
    assert np.isnan(pieces.pareto_k).sum() > 150 and pieces.pareto_k[-1] == whole.pareto_k[-1]


def test_conjugate_models_have_closed_forms_by_unit_and_by_group():
    code = """
    data { int N; matrix[N, 2] y; array[N] int g; }
    parameters { real mu; }
    model { mu ~ normal(0, 2); for (k in 1:2) y[:, k] ~ normal(mu, 1); }"""
    y, groups = np.random.default_rng(0).normal(size=(7, 2)), np.array([1, 1, 2, 2, 2, 5, 5])
    fit = jigo.Model(code=code).fit({"y": y, "g": groups})

    def evidence(values):
        return stats.multivariate_normal(cov=4 + np.eye(values.size)).logpdf(values.ravel())

    assert (fit.log_evidence().value, fit.log_evidence().mcse) == (pytest.approx(evidence(y), abs=1e-9), 0)
    assert fit.loo().pointwise == pytest.approx(left_out(evidence, y.ravel()), abs=1e-9)
    assert fit.loo().by_unit()["unit"][1] == "y[1,2]"
    expected = [evidence(y) - evidence(y[groups != group]) for group in (1, 2, 5)]
    assert fit.loo(by="g").pointwise == pytest.approx(expected, abs=1e-9)
    # At inverse temperature β the posterior is normal, and WBIC is the mean of a quadratic.
    precision = 1 / 4 + 14 / math.log(14)
    wbic = stats.norm(y.sum() / math.log(14) / precision).logpdf(y).sum() - 7 / precision
    found = fit.wbic(seed=1)
    assert abs(found.value - wbic) < 4 * found.mcse
    with pytest.raises(UsageError, match="14 units"):
        fit.loo(by=[1, 2, 3])


def program(model, before="", after="", parameters="real m;"):
    return f"""data {{ int N; vector[N] y; array[N, 2] int k; }} {before}
    parameters {{ {parameters} }}
    model {{ m ~ normal(0, 1);
    {model} }} {after}"""


# The likelihood is on line 4. Each has the number of units or words of LOO's refusal, then those of the evidence's.
VERDICTS = {
    "autoregression": (program("for (t in 2:N) y[t] ~ normal(m * y[t - 1], 1);"), "line 4, a value of y", None),
    "volatility": (
        program("vector[N] s = rep_vector(1, N); for (t in 2:N) s[t] = exp(m * y[t - 1]); y ~ normal(0, s);"),
        "line 4, a value of y",
        None,
    ),
    "filter": (
        program("real last = 0; for (t in 1:N) { real e = y[t] - last; e ~ normal(m, 1); last = e; }"),
        "last carries",
        "line 4, e is not simply",
    ),
    "forward algorithm": (
        program("real f = 0; for (t in 1:N) f = log_mix(0.5, f, f + normal_lpdf(y[t] | m, 1)); target += f;"),
        "line 4 .* all of it at once",
        "line 4 .* not a built-in",
    ),
    "capture and recapture": (
        program(
            """for (i in 1:N) if (seen[i]) target += bernoulli_logit_lpmf(1 | m) + bernoulli_lpmf(k[i] | 0.4);
            else target += log_mix(inv_logit(m), bernoulli_lpmf(k[i] | 0.4), 0);""",
            "transformed data { array[N] int seen; for (i in 1:N) seen[i] = sum(k[i]); }",
        ),
        7,
        "line 4 .* not a built-in",
    ),
    "occupancy": (
        program("for (i in 1:N) { 1 ~ bernoulli_logit(m); k[i] ~ bernoulli_logit(m); }"),
        "line 4 .* no single",
        "line 4",
    ),
    "kernel by hand": (program("target += -0.5 * dot_self(y - m);"), "line 4 .* formula", "line 4 .* not a built-in"),
    "prior from the outcome": (
        program("s ~ normal(0, sd(y)); y ~ normal(m, s);", parameters="real m; real<lower=0> s;"),
        "prior on line 4",
        "prior on line 4",
    ),
    "rejection by the outcome": (
        program('if (m > min(y)) reject("too high"); y ~ normal(m, 1);'),
        "line 4, a value of y",
        "constraint on line 4",
    ),
    "residual of itself": (program("y - 0.5 * y ~ normal(m, 1);"), 7, "line 4, an element of y is read before"),
    "ones trick": (program("for (n in 1:N) 1 ~ bernoulli(exp(-square(y[n] - m)));"), "line 4 .* formula", "line 4"),
    "censored values as parameters": (
        program("unseen ~ normal(m, 1); y ~ normal(m, 1);", parameters="real m; vector<lower=2>[3] unseen;"),
        10,
        "line 4 .* censored",
    ),
    "flat prior": (program("y ~ normal(m, s);", parameters="real m; real<lower=0> s;"), 7, "improper.* s .line 2"),
    "counted twice": (program("y ~ normal(m, 1); y ~ normal(m, 2);"), "line 4", "two distributions"),
    "own log_lik": (
        program(
            "y ~ multi_normal(rep_vector(m, N), identity_matrix(N));",
            after="generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | m, 1); }",
        ),
        7,
        None,
    ),
}
DATA = {"y": np.abs(Y[:7]), "k": [[0, 1], [0, 0], [1, 1], [0, 0], [1, 0], [0, 0], [0, 1]]}


@pytest.mark.parametrize(("code", "units", "refusal"), VERDICTS.values(), ids=VERDICTS)
def test_each_kind_of_program_gets_its_verdict(code, units, refusal):
    fit = nuts(code, DATA, draws=100)
    if isinstance(units, int):
        assert fit.waic().count == units
    else:
        with pytest.raises(NoAnswerError, match=units):
            fit.loo()
    if refusal is None:
        assert fit.log_evidence().mcse < 0.02
    else:
        with pytest.raises(NoAnswerError, match=refusal) as error:
            fit.log_evidence()
        assert error.value.args[0].ja


def test_the_user_may_answer_for_units_and_constants():
    fit = nuts(VERDICTS["volatility"][0], DATA, draws=100)
    y, m = DATA["y"], fit.draws("m").reshape(-1, 1)
    logs = stats.norm(0, np.exp(m * np.r_[0, y[:-1]])).logpdf(y)
    waic = fit.waic(by="y")
    assert waic.pointwise == pytest.approx(np.log(np.exp(logs).mean(axis=0)) - logs.var(axis=0, ddof=1))
    grid = np.linspace(-6, 8, 2001)
    heights = stats.norm.pdf(grid) * stats.norm(0, np.exp(grid[:, None] * np.r_[0, y[:-1]])).pdf(y).prod(axis=1)
    assert fit.log_evidence(normalised=True).value == pytest.approx(math.log(np.trapezoid(heights, grid)), abs=0.05)


def test_a_truncated_vector_splits_with_its_normaliser():
    fit = jigo.Model(code=program("y ~ normal(m, 1) T[0, ];")).fit(DATA, seed=1)
    m = fit.draws("m")[..., None]
    expected = stats.norm(m).logpdf(DATA["y"]) - stats.norm(m).logsf(0)
    assert np.asarray(fit.to_arviz()["log_likelihood"]["y"]) == pytest.approx(expected)


RATING = "data { int N; int K; } parameters { real<lower=0, upper=1> p; } model { p ~ %s; K ~ binomial(N, p); }"


def test_a_bayes_factor_counts_the_mass_that_bounds_cut_off():
    priors = {"flat": "beta(1, 1)", "wide": "normal(0.5, 100)", "high": "beta(5, 2)"}
    fits = {name: jigo.Model(code=RATING % prior).fit({"N": 100, "K": 13}) for name, prior in priors.items()}
    table, factor = (
        jigo.compare(fits, prior={"flat": 1, "wide": 1, "high": 2}),
        101 * stats.betabinom(100, 5, 2).pmf(13),
    )
    assert table.bayes_factor("wide", "flat") == pytest.approx(1, abs=1e-4)
    assert table.row("high")["probability"] == pytest.approx(factor / (1 + factor), rel=1e-4)
    assert "nothing to leave out" in str(table)
    with pytest.raises(NoAnswerError, match="different outcomes"):
        jigo.compare({"a": fits["flat"], "b": fits["flat"].model.fit({"N": 100, "K": 14})})


def test_compare_by_cross_validation(tmp_path, capsys):
    codes = {"normal": program("y ~ normal(m, 0.3);"), "lognormal": program("y ~ lognormal(m, 1);")}
    fits = {name: jigo.Model(code=code).fit(DATA, seed=1) for name, code in codes.items()}
    table, (first, second) = jigo.compare(fits), sorted((fit.loo() for fit in fits.values()), key=lambda one: -one.elpd)
    differences = second.pointwise - first.pointwise
    assert table["elpd_diff"] == pytest.approx([0, differences.sum()])
    assert table["se_diff"][1] == pytest.approx(math.sqrt(7) * differences.std(ddof=1))
    shares = np.linspace(0, 1, 10001)[:, None]
    best = shares[np.log(1 - shares + shares * np.exp(differences)).sum(axis=1).argmax(), 0]
    assert table["weight"] == pytest.approx([1 - best, best], abs=1e-3)
    logged = jigo.Model(code=program("z ~ normal(m, 1);", "transformed data { vector[N] z = log(y); }")).fit(DATA)
    assert "scale of z" in str(logged.log_evidence())
    for other in (logged, jigo.Model(code=program("log(y) ~ normal(m, 1);")).fit(DATA)):
        tied = jigo.compare([fits["lognormal"], other])
        assert abs(tied["elpd_diff"][1]) < 0.1 and "no Bayes factors" in str(tied)

    (data := tmp_path / "data.json").write_text(json.dumps({"y": DATA["y"].tolist(), "k": DATA["k"]}))
    for name, code in codes.items():
        (tmp_path / f"{name}.stan").write_text(code)
    normal, lognormal = (str(tmp_path / f"{name}.stan") for name in codes)

    def answer(*words):
        assert main([*words, str(data), "--seed", "1", "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert [row["elpd_diff"] for row in answer("compare", normal, lognormal)["rows"]] == pytest.approx(
        table["elpd_diff"]
    )
    assert answer("loo", normal)["elpd"] == pytest.approx(fits["normal"].loo().elpd)
    assert answer("evidence", normal)["value"] == pytest.approx(fits["normal"].log_evidence().value)
    assert answer("predict", normal, "--check", "max")["rows"][0]["observed"] == DATA["y"].max()
    assert answer("prior", normal, "--predictive")["rows"][0]["sd"] == pytest.approx(math.sqrt(1.09), abs=0.05)


def test_a_refit_keeps_the_options_that_the_user_chose():
    model = jigo.Model(code="parameters { vector[3] x; } model { x ~ student_t(5, 0, 1); }")
    assert refit_options(model.fit(seed=1, draws=50).posterior) == {}
    chosen = {"adapt_delta": 0.97, "iter_warmup": 80, "thin": 2}
    assert refit_options(model.fit(seed=1, draws=50, inits=1, **chosen).posterior) == chosen
