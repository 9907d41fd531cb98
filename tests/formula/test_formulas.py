"""Formulas: their design matrices, their programs, their refusals, and their results in the table's own terms."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import stanli
from scipy import integrate, special, stats

import jigo
from jigo.cli.main import main

QUICK = {"seed": 1, "draws": 300}


@pytest.fixture(scope="module")
def table():
    rng, count = np.random.default_rng(1), 90
    x, group = rng.normal(50, 10, count), np.arange(count) % 9
    return pd.DataFrame(
        {
            "x": x,
            "z": rng.normal(size=count),
            "f": np.array(["a", "b", "c"])[rng.integers(0, 3, count)],
            "g": 300 + group,
            "h": np.array(["p", "q"])[np.arange(count) // 45],
            "y": 3 + 0.5 * x + rng.normal(0, 2, 9)[group] + rng.normal(0, 2, count),
            "count": rng.poisson(3, count) * (rng.random(count) < 0.8),
            "n": np.full(count, 20),
            "share": rng.beta(2, 3, count),
            "yes": rng.integers(0, 2, count),
            "rating": rng.integers(1, 5, count),
            "ended": rng.integers(-1, 2, count),
        }
    )


def design(formula, data, **options):
    read = jigo.Model(formula=formula).read(data, **options)
    return dict(zip(read.labels["K"], read["X"].T, strict=True))


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (
            "x * f",
            lambda t: {
                "x": t.x,
                "fb": t.f == "b",
                "fc": t.f == "c",
                "x:fb": t.x * (t.f == "b"),
                "x:fc": t.x * (t.f == "c"),
            },
        ),
        ("0 + f", lambda t: {"fa": t.f == "a", "fb": t.f == "b", "fc": t.f == "c"}),
        ("h / z", lambda t: {"hq": t.h == "q", "hp:z": t.z * (t.h == "p"), "hq:z": t.z * (t.h == "q")}),
        ("(x + z)^2 - x", lambda t: {"z": t.z, "x:z": t.x * t.z}),
        ("relevel(f, ref = 'c')", lambda t: {"fa": t.f == "a", "fb": t.f == "b"}),
        ('factor(f, levels = c("b", "c", "a"))', lambda t: {"fc": t.f == "c", "fa": t.f == "a"}),
        ("factor(yes)", lambda t: {"yes1": t.yes}),
        ("I(-z^2 + 1) + log(x)", lambda t: {"I(-z^2+1)": 1 - t.z**2, "log(x)": np.log(t.x)}),
        ("scale(x)", lambda t: {"scale(x)": stats.zscore(t.x, ddof=1)}),
        ("I(x > 50 & f != 'a')", lambda t: {"I(x>50&f!='a')": (t.x > 50) & (t.f != "a")}),
        ("poly(z, 2, raw = TRUE)", lambda t: {"poly(z,2,raw=TRUE)1": t.z, "poly(z,2,raw=TRUE)2": t.z**2}),
    ],
)
def test_terms_make_the_columns_that_r_makes(table, terms, expected):
    found, wanted = design(f"y ~ {terms}", table), expected(table)
    assert list(found) == list(wanted)
    for label, column in found.items():
        assert column == pytest.approx(np.asarray(wanted[label], float))


def test_a_dot_stands_for_the_other_columns_and_levels_choose_the_reference(table):
    assert list(design("y ~ . - z", table[["y", "x", "z", "f"]], levels={"f": ["c", "b", "a"]})) == ["x", "fb", "fa"]


def test_every_kind_of_table_gives_the_same_program(table, tmp_path):
    table.to_csv(tmp_path / "comma.csv", index=False)
    table.to_csv(tmp_path / "semicolon.csv", index=False, sep=";", decimal=",")
    columns = {name: table[name].tolist() for name in table}
    sources = [table, columns, pl.DataFrame(columns), tmp_path / "comma.csv", tmp_path / "semicolon.csv"]
    model = jigo.Model(formula="y ~ x * f + (z | g)")
    assert len({model.for_table(source).code for source in sources}) == 1


def weibull(mean, shape):
    return stats.weibull_min(shape, scale=mean / special.gamma(1 + 1 / shape))


def inflated(log_mass, y, zi):
    return np.log((1 - zi) * np.exp(log_mass) + zi * (y == 0))


def censored(distribution, t):
    return np.choose(t.ended + 1, [distribution.logcdf(t.y), distribution.logpdf(t.y), distribution.logsf(t.y)])


def ordinal(cdf, eta, p, t):
    edges = np.r_[-np.inf, p["Intercept"], np.inf]
    return np.log(cdf(edges[t.rating] - eta) - cdf(edges[t.rating - 1] - eta))


expit = special.expit
LIKELIHOODS = [
    ("y", "gaussian", lambda eta, p, t: stats.norm(eta, p["sigma"]).logpdf(t.y)),
    ("y", "gaussian(log)", lambda eta, p, t: stats.norm(np.exp(eta), p["sigma"]).logpdf(t.y)),
    ("y", "student", lambda eta, p, t: stats.t(p["nu"], eta, p["sigma"]).logpdf(t.y)),
    ("y", "lognormal", lambda eta, p, t: stats.lognorm(p["sigma"], scale=np.exp(eta)).logpdf(t.y)),
    ("y", "Gamma(link = 'log')", lambda eta, p, t: stats.gamma(p["shape"], scale=np.exp(eta) / p["shape"]).logpdf(t.y)),
    ("y", "exponential", lambda eta, p, t: stats.expon(scale=np.exp(eta)).logpdf(t.y)),
    ("y", "weibull", lambda eta, p, t: weibull(np.exp(eta), p["shape"]).logpdf(t.y)),
    ("y | cens(ended)", "weibull", lambda eta, p, t: censored(weibull(np.exp(eta), p["shape"]), t)),
    ("share", "beta", lambda eta, p, t: stats.beta(expit(eta) * p["phi"], expit(-eta) * p["phi"]).logpdf(t.share)),
    ("yes", "bernoulli", lambda eta, p, t: stats.bernoulli(expit(eta)).logpmf(t.yes)),
    ("yes", "bernoulli(cloglog)", lambda eta, p, t: stats.bernoulli(-np.expm1(-np.exp(eta))).logpmf(t.yes)),
    ("count | trials(n)", "binomial(probit)", lambda eta, p, t: stats.binom(20, special.ndtr(eta)).logpmf(t["count"])),
    ("cbind(count, n - count)", "binomial", lambda eta, p, t: stats.binom(20, expit(eta)).logpmf(t["count"])),
    ("count", "poisson", lambda eta, p, t: stats.poisson(np.exp(eta)).logpmf(t["count"])),
    (
        "count",
        "negbinomial",
        lambda eta, p, t: stats.nbinom(p["shape"], expit(np.log(p["shape"]) - eta)).logpmf(t["count"]),
    ),
    (
        "count",
        "zero_inflated_poisson",
        lambda eta, p, t: inflated(stats.poisson(np.exp(eta)).logpmf(t["count"]), t["count"], p["zi"]),
    ),
    ("rating", "cumulative", lambda eta, p, t: ordinal(expit, eta, p, t)),
    ("rating", "cumulative(probit)", lambda eta, p, t: ordinal(special.ndtr, eta, p, t)),
]


def likelihood_at_a_point(model, data):
    density = model.bind(data)
    point = np.random.default_rng(2).normal(0, 0.3, density.dim)
    prior_lines = model.code.split("  // Priors")[0].split("  // The effects")[0].count("\n")
    in_likelihood = [term.span.line <= prior_lines for term in density.model.terms]
    values = {name: value[0] for name, value in density.constrain(point[None]).items()}
    return density.term_totals(point[None])[0, :-1][in_likelihood].sum(), values


@pytest.mark.parametrize(("outcome", "family", "expected"), LIKELIHOODS, ids=lambda value: str(value)[:24])
def test_a_familys_likelihood_is_scipys(table, outcome, family, expected):
    model = jigo.Model(formula=f"{outcome} ~ z + offset(x / 100) + (1 | g)", family=family).for_table(table)
    total, values = likelihood_at_a_point(model, table)
    eta = values["b"][0] * table.z + table.x / 100 + values["r_g"][table.g - 300]
    eta += 0 if family.startswith("cumulative") else values["Intercept"]
    assert total == pytest.approx(expected(eta.to_numpy(), values, table).sum(), rel=1e-9)


def test_a_categorical_outcome_has_effects_for_each_later_category(table):
    model = jigo.Model(formula="f ~ z + (z || g)", family="categorical").for_table(table)
    total, values = likelihood_at_a_point(model, table)
    eta = values["Intercept"] + np.outer(table.z, values["b"][0])
    for column in (0, 1):
        effects = values[f"r_g_{column + 2}"][table.g - 300]
        eta[:, column] += effects[:, 0] + effects[:, 1] * table.z
    log_masses = special.log_softmax(np.c_[np.zeros(len(table)), eta], axis=1)
    assert total == pytest.approx(log_masses[np.arange(len(table)), table.f.map("abc".index)].sum())


def test_a_second_formula_predicts_the_log_of_the_scale(table):
    model = jigo.Model(formula=["y ~ x", "sigma ~ h"]).for_table(table)
    assert model.code == jigo.Model(formula="y ~ x; sigma ~ h").for_table(table).code
    total, p = likelihood_at_a_point(model, table)
    sigma = np.exp(p["Intercept_sigma"] + p["b_sigma"][0] * (table.h == "q"))
    assert total == pytest.approx(stats.norm(p["Intercept"] + p["b"][0] * table.x, sigma).logpdf(table.y).sum())


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x * f + s(z) + (1 + z | g / h); sigma ~ z + (1 | g)", "student"),
        ("y | cens(ended) ~ 0 + f + (0 + z | g); shape ~ z", "gamma"),
        ("share ~ 1; zi ~ z", "zero_inflated_beta"),
        ("y ~ z; shape ~ z", "weibull"),
        ("count | trials(20) ~ z + (z || n2)", "zero_inflated_binomial"),
        ("rating ~ z + (1 | 店)", "cumulative"),
        ("f ~ z + x + s(share) + (z | 店) + (1 | data)", "categorical"),
    ],
)
def test_an_independent_stan_compiler_takes_the_program(table, formula, family):
    table = table.assign(n2=table.g, 店=table.g, data=table.h)
    assert stanli.stan_to_mir(jigo.Model(formula=formula, family=family).for_table(table).code)


def test_a_smooths_prior_is_its_roughness(table):
    """For w ~ normal(0, sds) to be the penalty, the integral of f'' squared must be a constant times w'w."""
    model = jigo.Model(formula="y ~ s(x, k = 7)").for_table(table)
    grid = np.linspace(table.x.min(), table.x.max(), 4001)
    data, reading = model.new_rows({"x": grid}, {})
    basis = np.stack([data[0].columns[data[0].names.index(name)] for name in reading["columns"]["Z_x"]], 1)
    bends = np.diff(basis, 2, axis=0)
    roughness = integrate.trapezoid(bends[:, :, None] * bends[:, None, :], axis=0)
    assert roughness / roughness[0, 0] == pytest.approx(np.eye(5), abs=1e-3)


def test_the_posterior_is_least_squares_and_does_not_depend_on_a_columns_unit_or_origin(table):
    line = stats.linregress(table.x, table.y)
    fit = jigo.Model(formula="y ~ x").fit(table, seed=1)
    assert fit["b[x]"].mean() == pytest.approx(line.slope, abs=0.1 * line.stderr)
    assert fit["Intercept"].mean() == pytest.approx(line.intercept, abs=0.1 * line.intercept_stderr)
    moved = jigo.Model(formula="y ~ x").fit(table.assign(x=1000 * table.x + 2e6), seed=1)
    assert 1000 * moved["b[x]"].mean() == pytest.approx(line.slope, abs=0.1 * line.stderr)
    assert moved.log_evidence().value == pytest.approx(fit.log_evidence().value, abs=0.05)


@pytest.mark.parametrize("terms", ["year * h", "0 + h + h:year", "year + I(year^2)"])
def test_default_priors_stay_weak_where_a_column_is_far_from_zero(table, terms):
    years = table.assign(year=table.x + 1950, y=table.y + (table.h == "q") * (table.x - 50) + (table.x - 50) ** 2 / 20)
    fit = jigo.Model(formula=f"y ~ {terms}").fit(years, seed=1)
    columns = fit.data["X"] if terms.startswith("0") else np.c_[fit.data["X"], np.ones(len(years))]
    norms = np.linalg.norm(columns, axis=0)
    least_squares = (np.linalg.lstsq(columns / norms, years.y)[0] / norms)[: fit.data["K"]]
    assert np.all(abs(fit["b"].mean() - least_squares) < 0.15 * fit["b"].sd())


def test_a_factor_of_many_levels_has_one_prior_statement(table):
    many = table.assign(g=np.arange(len(table)) % 40)
    fit = jigo.Model(formula="y ~ factor(g)").fit(many, priors={"b[g7]": "normal(3, 0.001)"}, **QUICK)
    assert fit.model.code.count("\n") < 30 and fit["b[g7]"].mean() == pytest.approx(3, abs=0.01)


def test_the_evidence_says_when_it_rests_on_default_priors(table):
    model, stated = (
        jigo.Model(formula="y ~ x"),
        {"Intercept": "normal(0, 5)", "b[x]": "normal(0, 1)", "sigma": "exponential(1)"},
    )
    default, own = model.fit(table, seed=1), model.fit(table, seed=1, priors=stated)
    assert "Intercept ~ normal(0, 5)" in own.model.code
    assert "default priors" in default.log_evidence().to_text()
    assert "default priors" not in own.log_evidence().to_text()
    assert jigo.compare({"default": default, "own": own}).to_text().count("rests on default") == 1


def test_a_prior_can_be_put_on_one_coefficient(table):
    fit = jigo.Model(formula="y ~ x + f").fit(table, priors={"b[fc]": "normal(7, 0.001)"}, **QUICK)
    assert fit["b[fc]"].mean() == pytest.approx(7, abs=0.01) and fit["b[fb]"].sd() > 0.1


@pytest.fixture(scope="module")
def rich_fit(table):
    return jigo.Model(formula="y ~ scale(x) * f + poly(z, 2) + s(share) + (1 | g)").fit(table, **QUICK)


@pytest.mark.parametrize("kept", ["as it is", "saved", "pickled"])
def test_new_rows_keep_the_fits_levels_scaling_and_knots(table, rich_fit, kept, tmp_path):
    rich_fit.save(tmp_path / "fit.nc")
    fit = {
        "as it is": rich_fit,
        "saved": jigo.load(tmp_path / "fit.nc"),
        "pickled": pickle.loads(pickle.dumps(rich_fit)),
    }
    rows = table.index[table.f == "c"][:3]
    mean = rich_fit.draws("Intercept")[..., None] + rich_fit.draws("r_g")[..., rich_fit.data["g"][rows] - 1]
    mean += (
        rich_fit.draws("b") @ rich_fit.data["X"][rows].T + rich_fit.draws("s_share") @ rich_fit.data["Z_share"][rows].T
    )
    assert fit[kept].expected(table.drop(columns="y").loc[rows]).draws("y") == pytest.approx(mean)


def test_an_edited_program_fits_the_same_table(table, tmp_path):
    code = jigo.Model(formula="y ~ x + f").for_table(table).code
    edited = code.replace("data {", "data {\n  vector[90] z;", 1) + "generated quantities { real top = max(z); }"
    (tmp_path / "edited.stan").write_text(edited.replace("y ~ normal(mu,", "y ~ student_t(4, mu,"), encoding="utf-8")
    fit = jigo.Model(tmp_path / "edited.stan").fit(table, **QUICK)
    assert fit["top"].mean() == pytest.approx(table.z.max()) and fit["b[x]"].mean() == pytest.approx(0.5, abs=0.1)
    assert np.array_equal(fit.model.fit(fit.data, **QUICK).draws("b"), fit.draws("b"))


def test_a_fit_of_one_group_keeps_only_that_groups_rows(table, tmp_path):
    jigo.Model(formula="y ~ x").fit(table, by="h", **QUICK)["q"].save(tmp_path / "q.nc")
    assert jigo.load(tmp_path / "q.nc").model.design.columns["x"] == pytest.approx(table.x[45:].to_numpy())


def test_japanese_names_serve_on_the_command_line(table, tmp_path, capsys):
    survey = {
        "購入": np.where(table.yes, "あり", "なし"),
        "年齢 (歳)": table.x,
        "性別": table.h.map({"p": "女", "q": "男"}),
    }
    pd.DataFrame(survey | {"店舗": table.g}).to_excel(file := tmp_path / "調査.xlsx", index=False)
    formula = "購入 ～ `年齢 (歳)` ＊ 性別 ＋ （1 ｜ 店舗）"
    assert main(["fit", formula, str(file), "--family", "bernoulli", "--seed", "1", "--lang", "ja"]) == 0
    assert {"b[性別男]", "sd_group[店舗]", "r_group[308]"} <= set(capsys.readouterr().out.split())
    assert np.array_equal(jigo.Model(formula=formula, family="bernoulli").read(file)["y"], table.yes)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("y ~ shrae", "gaussian", "no column 'shrae'.*Did you mean 'share'"),
        ("y ~ x + z + I(x - 2 * z)", "gaussian", r"I\(x-2\*z\) is collinear with 'x', 'z'"),
        ("y ~ n", "gaussian", "n is 20 in every row"),
        ("y ~ factor(n)", "gaussian", "only one level, '20'"),
        ("y ~ (1 | n)", "gaussian", "only one level"),
        ("y ~ (1 | g) + (z | g)", "gaussian", "Intercept varies by g in two terms"),
        ("y ~ log(z)", "gaussian", r"log\(z\) is nan in the data frame, row"),
        ("y ~ I(f == 'd')", "gaussian", "'d' is not one of the levels"),
        ("y ~ y + x", "gaussian", "both sides"),
        ("y ~ x:(1 | g)", "gaussian", "brackets of its own"),
        ("y ~ x - (1 | g)", "gaussian", "brackets of its own"),
        ("y ~ s(x):f", "gaussian", "a term of its own"),
        ("y ~ s(x, by = f)", "gaussian", r"Write s\(x, k\)"),
        ("y | weights(x) ~ z", "gaussian", r"not weights\(x\)"),
        ("y ~ x; phi ~ z", "gaussian", "no parameter 'phi'"),
        ("y ~ x", "poisson", "row 1, but under the family poisson it must be a count"),
        ("y ~ x", "beta", "between 0 and 1"),
        ("f ~ x", "gaussian", "holds labels"),
        ("h ~ x", "bernoulli", "cannot know which is the success"),
        ("f ~ x", "cumulative", "order of its labels"),
        ("count ~ x", "binomial", "needs the number of trials"),
        ("count | trials(2) ~ x", "binomial", "from 0 to the row's trials"),
        ("y | cens(rating) ~ x", "weibull", "In cens"),
        ("y ~ x", "gausian", "Did you mean 'gaussian'"),
        ("y ~ x", "poisson(logit)", "no link 'logit'"),
        ("y ~ " + " * ".join(f"x{i}" for i in range(30)), "gaussian", "more than 2,000 terms"),
        ("y", "gaussian", "the outcome, then ~"),
    ],
)
def test_bad_input_gets_its_term_and_a_remedy(table, formula, family, message):
    with pytest.raises(jigo.JigoError, match=message):
        jigo.Model(formula=formula, family=family).read(table)


def test_a_missing_cell_is_refused_or_its_row_dropped(table):
    gaps = table.assign(x=table.x.mask(table.index == 4), z=np.nan)
    with pytest.raises(jigo.DataError, match=r"row 5, column 'x'.* is missing"):
        jigo.Model(formula="y ~ scale(x)").read(gaps)
    kept = design("y ~ scale(x)", gaps, missing="drop")["scale(x)"]
    assert kept == pytest.approx(stats.zscore(table.x.drop(4).to_numpy(), ddof=1))


@pytest.mark.parametrize(
    "term",
    [
        "open('made', 'w')",
        "I(open('made', 'w'))",
        "{open('made', 'w')}",
        "x.tofile('made')",
        "I((lambda: 1)())",
        "x[0]",
    ],
)
def test_a_formula_is_never_run_as_code(table, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = jigo.Model(formula="y ~ x").for_table(table).code.replace("y ~ x", f"y ~ {term}", 1)
    for make in (lambda: jigo.Model(formula=f"y ~ {term}"), lambda: jigo.Model(code=code)):
        with pytest.raises(jigo.UsageError):
            make().read(table)
    assert not list(tmp_path.iterdir())
