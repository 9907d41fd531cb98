"""Expected values, effects, hurdles and censoring, against SciPy and closed forms."""

import numpy as np
import polars as pl
import pytest
from scipy import integrate, special, stats
from workflow.fixed_fits import at

import jigo
from jigo.cli.main import main
from jigo.lowering.simulation.means import MEANS
from jigo.messages.errors import NoAnswerError, UsageError

REALS = {
    "normal(2, 3)": 2,
    "std_normal()": 0,
    "double_exponential(2, 3)": 2,
    "logistic(2, 3)": 2,
    "student_t(3, 2, 1)": 2,
    "gumbel(2, 3)": stats.gumbel_r(2, 3).mean(),
    "skew_normal(2, 3, 4)": stats.skewnorm(4, 2, 3).mean(),
    "exp_mod_normal(2, 3, 4)": stats.exponnorm(1 / 12, 2, 3).mean(),
    "skew_double_exponential(2, 3, 0.2)": stats.laplace_asymmetric(0.5, 2, 3 / 0.8).mean(),
    "exponential(4)": 0.25,
    "lognormal(1, 0.5)": stats.lognorm(0.5, scale=np.e).mean(),
    "gamma(3, 2)": 1.5,
    "chi_square(3)": 3,
    "inv_gamma(3, 5)": stats.invgamma(3, scale=5).mean(),
    "inv_chi_square(5)": stats.invgamma(2.5, scale=0.5).mean(),
    "scaled_inv_chi_square(5, 2)": stats.invgamma(2.5, scale=10).mean(),
    "weibull(2, 3)": stats.weibull_min(2, scale=3).mean(),
    "frechet(2, 3)": stats.invweibull(2, scale=3).mean(),
    "rayleigh(3)": stats.rayleigh(scale=3).mean(),
    "loglogistic(2, 3)": stats.fisk(3, scale=2).mean(),
    "pareto(0.2, 3)": stats.pareto(3, scale=0.2).mean(),
    "pareto_type_2(0.1, 2, 3)": stats.lomax(3, 0.1, 2).mean(),
    "uniform(0, 3)": 1.5,
    "beta(2, 3)": 0.4,
    "beta_proportion(0.3, 5)": 0.3,
    "normal(1, 2) T[0, 2.5]": stats.truncnorm(-0.5, 0.75, 1, 2).mean(),
    "lognormal(1, 0.5) T[, 3]": stats.lognorm(0.5, scale=np.e).expect(ub=3, conditional=True),
}
COUNTS = {
    "bernoulli(0.3)": 0.3,
    "bernoulli_logit(1)": special.expit(1),
    "binomial(5, 0.3)": 1.5,
    "binomial_logit(5, 1)": 5 * special.expit(1),
    "beta_binomial(5, 2, 3)": 2,
    "hypergeometric(4, 5, 7)": stats.hypergeom(12, 5, 4).mean(),
    "discrete_range(1, 4)": 2.5,
    "poisson(3)": 3,
    "poisson_log(1)": np.e,
    "neg_binomial(3, 2)": 1.5,
    "neg_binomial_2(3, 2)": 3,
    "neg_binomial_2_log(1, 2)": np.e,
    "beta_neg_binomial(2, 4, 3)": stats.betanbinom(2, 4, 3).mean(),
    "yule_simon(3)": stats.yulesimon(3).mean(),
    "categorical([0.2, 0.3, 0.5]')": 2.3,
    "categorical_logit(log([0.2, 0.3, 0.5]'))": 2.3,
    "ordered_logistic(1, [0, 2]')": np.diff(special.expit([-np.inf, -1, 1, np.inf])) @ [1, 2, 3],
    "ordered_probit(1, [0, 3]')": np.diff(stats.norm.cdf([-np.inf, -1, 2, np.inf])) @ [1, 2, 3],
    "poisson(3) T[1, ]": 3 / -np.expm1(-3),
}


def test_every_family_has_its_mean():
    assert {text.partition("(")[0] for text in REALS | COUNTS} == set(MEANS)
    lines = [f"{name}[{k}] ~ {text};" for name, own in (("y", REALS), ("k", COUNTS)) for k, text in enumerate(own, 1)]
    code = f"data {{ vector[{len(REALS)}] y; array[{len(COUNTS)}] int k; }} model {{ {' '.join(lines)} }}"
    means = at(code, {"y": np.full(len(REALS), 0.5), "k": np.ones(len(COUNTS), int)}, 2).expected()
    assert means.draws("y")[0, 0] == pytest.approx(list(REALS.values()))
    assert means.draws("k")[0, 0] == pytest.approx(list(COUNTS.values()))


LOGNORMAL, POISSON = stats.lognorm(0.5, scale=np.e), stats.poisson(3)
HURDLE = """real hurdle_lpdf(real y, real p, real m) {
  if (y == 0) return bernoulli_lpmf(1 | p); else return bernoulli_lpmf(0 | p) + lognormal_lpdf(y | m, 0.5); }
void add_lp(real v, real m) { v ~ lognormal(m, 0.5); }
real own_lpdf(real v, real m) { real s = m / 2; return lognormal_lpdf(v | m, s); }"""
ROW = "functions { %s } data { int N; array[N] %s y; } parameters { real m; } model { for (n in 1:N) { %s } }"


@pytest.mark.parametrize(
    ("kind", "statement", "zeros", "mean"),
    [
        ("real", "y[n] ~ hurdle(0.3, m);", 0.3, 0.7 * LOGNORMAL.mean()),
        ("real", "if (y[n] > 0) { 0 ~ bernoulli(0.3); y[n] ~ gamma(3, m); } else 1 ~ bernoulli(0.3);", 0.3, 2.1),
        ("real", "target += y[n] == 0 ? log(0.3) : log(0.7) + lognormal_lpdf(y[n] | m, 0.5);", 0.3,
         0.7 * LOGNORMAL.mean()),
        ("real", "log(y[n] + 1) ~ normal(m, 0.5);", 0, LOGNORMAL.mean() - 1),
        ("real", "target += log_mix(0.3, normal_lpdf(y[n] | m, 1), normal_lpdf(y[ n ] | 4, 1));", 0, 3.1),
        (
            "real",
            "if (y[n] <= 0) target += normal_lcdf(0 | m, 2); else y[n] ~ normal(m, 2);",
            stats.norm.cdf(-0.5),
            integrate.quad(lambda y: y * stats.norm.pdf(y, 1, 2), 0, np.inf)[0],
        ),
        (
            "int",
            "if (y[n] == 0) target += log_mix(0.3, 0, poisson_lpmf(0 | 3 * m));"
            " else target += log(0.7) + poisson_log_lpmf(y[n] | log(3 * m));",
            0.3 + 0.7 * POISSON.pmf(0),
            2.1,
        ),
        ("int", "if (y[n] == 0) target += log(0.3); else { target += log(0.7); y[n] ~ poisson(3 * m) T[1, ]; }", 0.3,
         2.1 / POISSON.sf(0)),
        ("int", "target += y[n] * log(3 * m) - 3 * m - lgamma(y[n] + 1);", POISSON.pmf(0), 3),
    ],
)  # fmt: skip
def test_hurdles_mixtures_and_formulas_have_their_zeros_and_their_mean(kind, statement, zeros, mean):
    fit = at(ROW % (HURDLE, kind, statement), {"y": [0, 2, 0, 1, 3, 0, 2]}, m=1.0)
    draws = fit.predict({"N": 9}).draws()
    assert fit.expected().draws()[0, 0] == pytest.approx(mean)
    assert np.mean(draws == 0) == pytest.approx(zeros, abs=0.015) and draws.mean() == pytest.approx(mean, abs=0.07)


@pytest.mark.parametrize(
    "statement",
    [
        "if (y[n] > 0) y[n] ~ lognormal(m, 1);",
        "if (y[n] == 0) target += log(0.3); else y[n] ~ lognormal(m, 1);",
        "if (y[n] == 0) target += log(0.3); else target += log(0.7) + lognormal_lpdf(y[n] | m * y[n], 1);",
    ],
)
def test_a_hurdle_that_is_not_normalised_is_refused(statement):
    with pytest.raises(NoAnswerError, match="cannot be simulated"):
        at(ROW % ("", "real", statement), {"y": [0, 2, 0, 1, 3, 0, 2]}, 9, m=1.0).predict()


@pytest.mark.parametrize("statement", ["add_lp(y[n], m);", "y[n] ~ own(m);", "target += own_lpdf(y[n] | m);"])
def test_a_density_may_be_reached_through_a_function(statement):
    fit = at(ROW % (HURDLE, "real", statement), {"y": [1, 2]}, m=1.0)
    assert stats.kstest(fit.predict().draws().ravel(), LOGNORMAL.cdf).pvalue > 1e-4


def test_a_mean_that_does_not_exist_is_refused():
    with pytest.raises(NoAnswerError, match="no mean"):
        at(ROW % ("", "real", "y[n] ~ cauchy(m, 1);"), {"y": [0, 2]}, 2).expected()


TIME = 3 * np.random.default_rng(0).weibull(1.5, 120)
SEEN, COUNT = TIME[TIME < 3], int((TIME >= 3).sum())
EVENT, LCCDF = "weibull_lpdf(t[n] | k, 3)", "weibull_lccdf(t[n] | k, 3)"
FLAGGED = ("int N; vector[N] t; array[N] int e;", {"t": np.minimum(TIME, 3), "e": (TIME < 3) * 1}, "")
COUNTED = ("int N, C; vector[N] t; real U;", {"t": SEEN, "C": COUNT, "U": 3})
CENSORED = [
    (*FLAGGED, f"for (n in 1:N) if (e[n]) t[n] ~ weibull(k, 3); else target += {LCCDF};"),
    (*FLAGGED, f"for (n in 1:N) target += e[n] * {EVENT} + (1 - e[n]) * {LCCDF};"),
    (*FLAGGED, f"for (n in 1:N) target += e[n] == 1 ? {EVENT} : {LCCDF};"),
    (*FLAGGED, "for (n in 1:N) t[n] ~ seen(e[n], k);"),
    (*COUNTED, "", "t ~ weibull(k, 3); target += C * weibull_lccdf(U | k, 3);"),
    (*COUNTED, "", "t ~ weibull(k, 3); for (i in 1:C) target += weibull_lccdf(U | k, 3);"),
    (*COUNTED, "vector<lower=U>[C] z;", "t ~ weibull(k, 3); z ~ weibull(k, 3);"),
    (
        "int N, C; vector[N] t; vector[C] c;",
        {"t": SEEN, "c": np.full(COUNT, 3)},
        "",
        "t ~ weibull(k, 3); target += weibull_lccdf(c | k, 3);",
    ),
]


def censored(declared, data, parameters, model, shape):
    code = "functions { real seen_lpdf(real t, int e, real k) { if (e) return weibull_lpdf(t | k, 3);"
    code += " return weibull_lccdf(t | k, 3); } }"
    code += f"data {{ {declared} }} parameters {{ real<lower=0> k; {parameters} }} model {{ {model} }}"
    return at(code, data, 400, k=shape)


@pytest.mark.parametrize("spelling", CENSORED)
def test_censored_data_is_simulated_and_checked_by_its_kaplan_meier_curve(spelling):
    prediction = censored(*spelling, 1.5).predict()
    assert stats.kstest(prediction.draws("t").ravel(), stats.weibull_min(1.5, scale=3).cdf).pvalue > 1e-4
    checks, times = prediction.check(), np.quantile(SEEN, [0.1, 0.35, 0.65, 0.9])
    curve = stats.ecdf(stats.CensoredData(uncensored=SEEN, right=np.full(COUNT, 3))).sf
    assert checks["observed"] == pytest.approx(curve.evaluate(times)) and not checks.notes
    assert censored(*spelling, 3.0).predict().check().notes


def test_replicates_that_are_not_censored_are_not_held_against_censored_data():
    code = """data { int N; vector[N] t; array[N] int e; } parameters { real<lower=0> h; }
    model { for (n in 1:N) target += e[n] * log(h) - h * t[n]; }
    generated quantities { array[N] real t_rep = exponential_rng(rep_vector(h, N)); }"""
    with pytest.raises(NoAnswerError, match="cannot be simulated"):
        at(code, FLAGGED[1], 9).plot(kind="predictive")


def test_a_formula_that_sums_to_one_over_its_words_is_simulated():
    code = """data { int N; array[N] int<lower=1, upper=3> w, doc; } parameters { array[3] simplex[3] p; }
    model { for (n in 1:N) target += log(p[doc[n], w[n]]); }"""
    chances = np.array([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.1, 0.8]])
    fit = at(code, {"w": [3, 3, 1], "doc": [1, 2, 2]}, p=chances)
    assert np.bincount(fit.predict().draws("w[2]").ravel())[1:] / 2000 == pytest.approx(chances[1], abs=0.04)
    assert fit.waic().pointwise == pytest.approx(np.log([0.5, 0.1, 0.6]))


def test_patterns_of_captures_are_enumerated():
    code = """data { int N; array[N, 2] int<lower=0, upper=1> y; }
    transformed data { array[N] int s; for (n in 1:N) s[n] = sum(y[n]); } parameters { real<lower=0, upper=1> w; }
    model { for (n in 1:N) if (s[n] > 0) target += log(w) + bernoulli_lpmf(y[n] | [0.3, 0.6]');
      else target += log_mix(w, bernoulli_lpmf(y[n] | [0.3, 0.6]'), 0); }"""
    fit = at(code, {"y": [[0, 0], [1, 0], [1, 1]]}, w=0.5)
    assert fit.expected().draws()[0, 0, 0] == pytest.approx([0.15, 0.3])
    assert fit.predict().draws().all(axis=-1).mean() == pytest.approx(0.09, abs=0.015)


RANDOM = np.random.default_rng(1)
TABLE = pl.DataFrame({"age": RANDOM.uniform(0, 4, 30), "dose": RANDOM.normal(size=30), "sex": ["f", "m", "m"] * 10})
TABLE = TABLE.with_columns(ill=RANDOM.integers(0, 2, 30))
LOGISTIC = """data { int N, K; matrix<lower=-9>[N, K] X; array[N] int<lower=1, upper=2> sex; array[N] int y; }
transformed data { vector[N] z = X[, 1] - mean(X[, 1]); } parameters { vector[2] a, b; }
model { a ~ normal(0, 1); b ~ normal(0, 1); y ~ bernoulli_logit(a[sex] + b[sex] .* z + 0.5 * X[, 2]); }"""


@pytest.fixture(scope="module")
def fit():
    return jigo.Model(code=LOGISTIC).fit(TABLE, columns={"X": ["age", "dose"], "y": "ill"}, seed=1, draws=200, cores=1)


def chances(fit, age, sex):
    a, b = (fit.draws(name).reshape(-1, 2)[:, sex] for name in "ab")
    return special.expit(a + b * (age - TABLE["age"].mean()) + 0.5 * TABLE["dose"].to_numpy()), b


def test_effects_are_means_over_the_rows(fit):
    age, sex = TABLE["age"].to_numpy(), (TABLE["sex"] == "m").to_numpy() * 1
    p, b = chances(fit, age, sex)
    slopes = b * p * (1 - p)
    assert fit.effect("age").mean() == pytest.approx(slopes.mean())
    assert fit.effect("age", by="sex").sd() == pytest.approx(
        [slopes[:, sex == k].mean(1).std(ddof=1) for k in (0, 1)], 1e-3
    )
    contrast = (chances(fit, age, 0 * sex + 1)[0] - chances(fit, age, 0 * sex)[0]).mean()
    assert fit.effect("sex").mean() == pytest.approx(contrast) == -fit.effect("sex", between=("m", "f")).mean()
    assert fit.effect("age", between=(1, 3)).mean() == pytest.approx(
        (chances(fit, 3, sex)[0] - chances(fit, 1, sex)[0]).mean()
    )
    for words, given in (("Did you mean 'age'", ("agee",)), ("an outcome", ("ill",))):
        with pytest.raises(UsageError, match=words):
            fit.effect(*given)
    with pytest.raises(UsageError, match="no level 'x'"):
        fit.effect("sex", between=("f", "x"))


def test_a_slope_at_a_bound_is_one_sided_and_a_jump_has_none():
    code = "data { int N; vector<lower=0>[N] x; vector[N] y; } parameters { real b; } model { %s }"
    data = {"x": [0, 1, 2], "y": [0, 0, 0]}
    assert at(code % "y ~ normal(b * x .* x, 1);", data, 2, b=3.0).effect("x").mean() == pytest.approx(6, rel=1e-5)
    with pytest.raises(NoAnswerError, match="jumps"):
        at(code % "for (n in 1:N) y[n] ~ normal(b * (x[n] >= 2), 1);", data | {"x": [1, 2, 3]}, 2, b=3.0).effect("x")


@pytest.mark.parametrize(
    "model",
    [
        "z ~ normal(b * x, 2); y ~ normal(z, 1);",
        "for (t in 2:N) z[t] ~ normal(z[t - 1], 1); y ~ normal(z + b * x, 1);",
        "z ~ std_normal(); for (t in 2:N) y[t] ~ normal(0.5 * y[t - 1] + b * x[t], 1);",
    ],
)
def test_a_slope_passes_through_latents_and_holds_the_past(model):
    code = f"data {{ int N; vector[N] x, y; }} parameters {{ real b; vector[N] z; }} model {{ {model} }}"
    slope = at(code, {"x": np.arange(9.0), "y": np.ones(9)}, 50, b=3.0).effect("x")
    assert slope.eti(0.9) == pytest.approx((3, 3))


def test_a_categorical_outcome_has_probabilities():
    code = """data { int N; vector[N] x; array[N] int<lower=1, upper=3> y; } parameters { vector[3] b; }
    model { for (n in 1:N) y[n] ~ categorical_logit(b * x[n]); }"""
    fit, b = at(code, {"x": [0, 1], "y": [1, 3]}, 2, b=[0, 1, 2]), np.arange(3)
    assert fit.expected({"x": [2]}).draws()[0, 0, 0] == pytest.approx(special.softmax(2 * b))
    assert fit.effect("x", between=(0, 2)).mean() == pytest.approx(special.softmax(2 * b) - 1 / 3)


def test_the_plot_has_the_data_and_the_average_curve(fit):
    ax = fit.plot(x="age", by="sex").axes[1]
    (curve,), (points,) = ([line for line in ax.lines if line.get_gid() == gid] for gid in ("curve", "observed"))
    is_male = (TABLE["sex"] == "m").to_numpy()
    expected = [np.median(chances(fit, age, is_male * 1)[0][:, is_male].mean(axis=1)) for age in curve.get_xdata()]
    assert (
        curve.get_ydata() == pytest.approx(expected)
        and list(points.get_xdata()) == TABLE["age"].to_numpy()[is_male].tolist()
    )


def test_the_commands_work_on_a_saved_fit(fit, tmp_path, capsys):
    fit.save(saved := tmp_path / "fit.nc")
    TABLE.head(2).drop("ill").write_csv(new := tmp_path / "new.csv")
    curve = tmp_path / "curve.png"
    assert main(["effect", str(saved), "--of", "age", "--by", "sex", "--lang", "ja", "--curve", str(curve)]) == 0
    assert "age[m]" in (shown := capsys.readouterr().out) and "傾き" in shown and curve.stat().st_size
    assert main(["predict", str(saved), "--expected", "--new", str(new), "--format", "csv"]) == 0
    means = pl.read_csv(capsys.readouterr().out.encode())["mean"]
    assert means.to_list() == pytest.approx(fit.expected().draws().mean(axis=(0, 1))[:2])
    assert main(["forecast", str(saved), "--steps", "2", "--new", str(new), "--plot", str(curve)]) == 0
    assert "y[2]" in capsys.readouterr().out
