"""K-fold and leave-future-out against closed forms, and elpds on one scale. All models here are jointly normal."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from scipy import stats
from workflow.fixed_fits import at
from workflow.test_effects import CENSORED, COUNT, SEEN, censored

import jigo
from jigo.cli.main import main
from jigo.messages.errors import NoAnswerError

Y = np.random.default_rng(3).normal(1, 1, 24)
GROUPS = np.repeat(np.arange(1, 9), 3)
SAME_GROUP = GROUPS[:, None] == GROUPS


def given(covariance, chosen, kept):
    """log p(Y[chosen] | Y[kept]) for a normal vector of mean 0."""

    def log_density(rows):
        return stats.multivariate_normal(cov=covariance[np.ix_(rows, rows)]).logpdf(Y[rows])

    return log_density(np.r_[chosen, kept]) - log_density(kept)


def nuts(parameters, model, data=None, more=""):
    code = f"data {{ int N; vector[N] y; {more} }} parameters {{ real m; {parameters} }}"
    fit = jigo.Model(code=code + f"model {{ m ~ normal(0, 2); {model} }}").fit
    return fit({"y": Y, **(data or {})}, seed=1, method="nuts", chains=2, cores=1)


@pytest.fixture(scope="module")
def grouped():
    model = "a ~ normal(m, 1.5); y ~ normal(a[g], 0.8);"
    return nuts("vector[J] a;", model, {"g": GROUPS}, "int J; array[N] int<lower=1, upper=J> g;")


OF_GROUPS = 4 + 2.25 * SAME_GROUP + 0.64 * np.eye(24)


@pytest.mark.parametrize(("folds", "is_refitted"), [(2, True), (24, False)])
def test_kfold_refits_or_reweights(grouped, folds, is_refitted):
    result = grouped.kfold(folds)
    dealt = result.scores.folds
    expected = [given(OF_GROUPS, [n], np.flatnonzero(dealt != dealt[n])) for n in range(24)]
    # Over seeds, the sum for two folds has a standard deviation of 0.3, since some groups leave whole.
    assert (
        result.elpd == pytest.approx(sum(expected), abs=1.2 if is_refitted else 0.5)
        and (len(result.refitted) > 12) == is_refitted
    )
    assert np.ptp(np.bincount(dealt)) == 0


def test_whole_groups_leave_with_their_own_latent(grouped):
    result = grouped.loo(by="g", refits=0)
    expected = [given(OF_GROUPS, np.flatnonzero(j == GROUPS), np.flatnonzero(j != GROUPS)) for j in range(1, 9)]
    assert result.pointwise == pytest.approx(expected, abs=0.12) and "a is integrated out" in str(result)
    folded = grouped.kfold(4, by="g")
    kept = [np.flatnonzero(folded.scores.folds[GROUPS - 1] != fold) for fold in folded.scores.folds]
    assert folded.pointwise == pytest.approx(
        [given(OF_GROUPS, np.flatnonzero(j + 1 == GROUPS), kept[j]) for j in range(8)], abs=0.2
    )
    assert "integrated" not in str(grouped.loo(refits=0))


@pytest.mark.parametrize(
    "model", ["z ~ normal(m, 1); y ~ normal(z, 0.4);", "z ~ normal(0, 1); y ~ normal(m + z, 0.4);"]
)
def test_a_rows_own_latent_is_integrated_out(model):
    expected = [given(4 + 1.16 * np.eye(24), [n], np.delete(np.arange(24), n)) for n in range(24)]
    assert nuts("vector[N] z;", model).loo(refits=0).elpd == pytest.approx(sum(expected), abs=0.4)


STEPS = np.arange(24)
MOVING = np.eye(24) + 0.6 * np.eye(24, k=-1)
RECURSIVE = np.linalg.inv(np.eye(24) - 0.6 * np.eye(24, k=-1))
SERIES = [
    ("", "y[1] ~ normal(m, 1); y[2:N] ~ normal(m + 0.6 * y[1:N - 1], 1);", RECURSIVE @ (4 + np.eye(24)) @ RECURSIVE.T),
    ("", "vector[N] e = y - m; for (t in 2:N) e[t] -= 0.6 * e[t - 1]; e ~ normal(0, 1);", 4 + MOVING @ MOVING.T),
    (
        "vector[N] z;",
        "z[1] ~ normal(m, 0.3); for (t in 2:N) z[t] ~ normal(z[t - 1], 0.3); y ~ normal(z, 1);",
        4 + 0.09 * (1 + np.minimum.outer(STEPS, STEPS)) + np.eye(24),
    ),
    (
        "",
        "matrix[N, N] K; for (i in 1:N) for (j in 1:N) K[i, j] = 0.5 ^ abs(i - j);"
        " y ~ multi_normal(rep_vector(m, N), K);",
        4 + 0.5 ** abs(STEPS[:, None] - STEPS),
    ),
]


@pytest.mark.parametrize(("parameters", "model", "covariance"), SERIES)
def test_lfo_predicts_each_row_from_those_before_it(parameters, model, covariance):
    result = nuts(parameters, model).lfo(first=10)
    assert result.pointwise == pytest.approx([given(covariance, [t], STEPS[:t]) for t in range(10, 24)], abs=0.2)
    assert len(result.refitted) < 10 and not result.warnings


def test_loo_of_a_series_points_to_lfo_and_a_series_that_looks_ahead_has_none():
    assert "use lfo" in str(nuts(*SERIES[2][:2]).loo(refits=0))
    with pytest.raises(NoAnswerError, match="use lfo"):
        nuts(*SERIES[0][:2]).loo()
    with pytest.raises(NoAnswerError, match="rows that follow"):
        nuts("", "for (t in 2:N) y[N + 1 - t] ~ normal(m * y[N + 2 - t], 1);").lfo()


def test_refits_give_the_same_answer_on_any_executor_and_from_the_command(grouped, tmp_path, capsys):
    series = nuts(*SERIES[0][:2])
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert grouped.kfold(2, executor=pool).elpd == pytest.approx(grouped.kfold(2).elpd)
        assert series.lfo(20, executor=pool).elpd == pytest.approx(series.lfo(20).elpd)
    series.save(saved := tmp_path / "fit.nc")
    assert main(["loo", str(saved), "--lfo", "20", "--format", "json", "--plot", str(tmp_path / "lfo.png")]) == 0
    assert json.loads(capsys.readouterr().out)["elpd"] == pytest.approx(series.lfo(20).elpd)


def test_compare_takes_folds_and_refuses_unlike_criteria(grouped):
    pooled = nuts("", "y ~ normal(m, 1);")
    results = {"grouped": grouped.kfold(3), "pooled": pooled.kfold(3)}
    for table in (
        jigo.compare(results),
        jigo.compare({"grouped": grouped, "pooled": pooled}, criterion="kfold", folds=3),
    ):
        assert table["elpd_diff"][1] == pytest.approx(-abs(results["grouped"].elpd - results["pooled"].elpd))
    for other, words in ((pooled.kfold(3, seed=1), "different units"), (pooled.loo(), "different criteria")):
        with pytest.raises(NoAnswerError, match=words):
            jigo.compare(results | {"pooled": other})


POSITIVE = np.exp(Y[:8])
SCALED = """functions { real bell_lpdf(real y, real m, real c) { return -0.5 * square(log(y) - m) - log(y) - c; } }
data { int N; vector[N] y; } transformed data { %s } parameters { real m; } model { %s } generated quantities { %s }"""
LOG_LIK = "vector[N] log_lik; for (n in 1:N) log_lik[n] = %s;"


def scaled(transformed, model, generated=""):
    return at(SCALED % (transformed, model, generated), {"y": POSITIVE}, 30, m=0.5)


@pytest.mark.parametrize(
    "spelling",
    [
        ("", "log(y) ~ normal(m, 1);"),
        ("", "log(y) ~ normal(m, 1); target += -log(y);"),
        ("", "target += normal_lpdf(log(y) | m, 1) - sum(log(y));"),
        ("", "log10(y) ~ normal(m / log(10), 1 / log(10));"),
        ("", "for (n in 1:N) target += log_mix(0.3, normal_lpdf(log(y[n]) | m, 1), normal_lpdf(log(y[n]) | m, 1));"),
        ("", "for (n in 1:N) y[n] ~ bell(m, 0.5 * log(2 * pi()));"),
        ("", "for (n in 1:N) target += -0.5 * square(log(y[n]) - m) - log(y[n] * sqrt(2 * pi()));"),
        ("vector[N] z = log(y);", "z ~ normal(m, 1);"),
        ("vector[N] z = log(y); real c = mean(z); real s = sd(z); z = (z - c) / s;",
         f"z ~ normal((m - {Y[:8].mean()}) / {Y[:8].std(ddof=1)}, 1 / {Y[:8].std(ddof=1)});"),
        ("", "y ~ lognormal(m, 1);", LOG_LIK % "normal_lpdf(log(y[n]) | m, 1)"),
        ("", "log(y) ~ normal(m, 1);", LOG_LIK % "lognormal_lpdf(y[n] | m, 1)"),
    ],
)  # fmt: skip
def test_every_spelling_of_a_lognormal_has_its_density(spelling):
    result = scaled(*spelling).waic()
    assert result.pointwise == pytest.approx(stats.lognorm(1, scale=np.exp(0.5)).logpdf(POSITIVE), abs=1e-5)
    assert jigo.compare([result, scaled("", "y ~ lognormal(m, 1);").waic()])["elpd_diff"][1] == pytest.approx(
        0, abs=1e-4
    )


@pytest.mark.parametrize(
    ("spelling", "words"),
    [
        (("", "for (n in 1:N) y[n] ~ bell(m, 0);"), "integrates to 2.5"),
        (("", "for (n in 1:N) target += lognormal_lpdf(y[n] | m, 1) + log(2);"), "integrates to 2"),
        (("", "sqrt(y) ~ normal(m, 1);"), "different outcomes"),
        (("vector[N] z = y - 0.5 * reverse(y);", "z ~ normal(m, 1);"), "different outcomes"),
        (("", "(y - 1) / exp(m) ~ normal(0, 1);"), "transformed by parameters"),
        (("", "y ~ lognormal(m, 1);", "vector[2] log_lik = [m, m]';"), "not the likelihood"),
    ],
)
def test_an_elpd_on_another_scale_is_not_compared(spelling, words):
    with pytest.raises(NoAnswerError, match=words):
        jigo.compare([scaled(*spelling).waic(), scaled("", "y ~ lognormal(m, 1);").waic()])


@pytest.mark.parametrize("spelling", CENSORED)
def test_censored_values_count(spelling):
    result, law = censored(*spelling, 1.5).waic(), stats.weibull_min(1.5, scale=3)
    assert result.count == 120 and result.elpd == pytest.approx(law.logpdf(SEEN).sum() + COUNT * law.logsf(3))
    assert result.scores.units.doubt is None


@pytest.mark.parametrize("model", ["for (n in 1:N) add_lp(y[n], m);", "y ~ own(m);"])
def test_units_are_found_through_functions(model):
    code = """functions { void add_lp(real v, real m) { v ~ normal(m, 1); }
      real own_lpdf(vector v, real m) { return normal_lpdf(v | m, 1); } }
    data { int N; vector[N] y; } parameters { real m; } model { %s }"""
    assert at(code % model, {"y": Y}, 9, m=0.5).waic().pointwise == pytest.approx(stats.norm(0.5).logpdf(Y))
