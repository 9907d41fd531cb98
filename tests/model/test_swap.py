"""A swapped program has the density that SciPy gives for the new prior, on the lines of the old one."""

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.marginals import Drawn
from jigo.messages.errors import NoAnswerError, ProgramError, UsageError
from jigo.model.given import unconstrain

MANY = """functions { void both_lp(real x) { x ~ normal(0, 7); } }
data { int K; vector[K] m; }
parameters {
  real<lower=0> a, b;
  vector[K] v;
  real w[K];
  matrix[2, 2] M;
  real<lower=0> s;
  real free, f, g;
}
transformed parameters {
  real lprior = 0;
  lprior += student_t_lpdf(a | 3, 0, 2)
    - 1 * student_t_lccdf(0 | 3, 0, 2);
}
model {
  target += lprior;
  b ~ normal(0,
             3) T[0, ];
  v ~ normal(m, 2);
  for (k in 1:K) w[k] ~ cauchy(0, k);
  log(s) ~ normal(0, 1);
  target += -log(s);
  both_lp(f); both_lp(g);
  1 ~ poisson(a + b);
}"""
DATA = {"K": 3, "m": [1, 2, 3]}
POINT = {"a": 0.7, "b": 1.2, "v": [0.1, -0.4, 2], "w": [1, 2, -3], "M": [[1, 2], [3, 4]], "s": 0.6, "free": 0.3}


@pytest.fixture(scope="module")
def model():
    return jigo.Model(code=MANY)


def declared_scale_density(model):
    density = model.bind(DATA)
    return density.term_totals(unconstrain(density, POINT))[:-1].sum()


def test_every_spelling_of_a_prior_is_replaced(model):
    drawn = Drawn([-1, 0, 0.2, 1, 2], [0, 0, 3, 1, 0])
    swapped = model.with_priors(
        {
            "a": "exponential(2)",
            "b": jigo.elicit("gamma", mean=1, sd=0.5),
            "v[2]": "v[2] ~ logistic(-1, 2);",
            "w[3]": "flat",
            "M": "normal(0, 2 * K)",
            "s": "inv_gamma(3, 2)",
            "free": drawn,
        }
    )
    expected = (
        stats.expon.logpdf(0.7, scale=0.5)
        + stats.gamma.logpdf(1.2, 4, scale=0.25)
        + stats.norm.logpdf([0.1, 2], [1, 3], 2).sum()
        + stats.logistic.logpdf(-0.4, -1, 2)
        + stats.cauchy.logpdf([1, 2], 0, [1, 2]).sum()
        + stats.norm.logpdf([1, 2, 3, 4], 0, 6).sum()
        + stats.invgamma.logpdf(0.6, 3, scale=2)
        + np.log(2.75 / 2.4)  # the drawn height at 0.3, over the area under the lines
        + 2 * stats.norm.logpdf(0, 0, 7)
        + stats.poisson.logpmf(1, 1.9)
    )
    assert declared_scale_density(swapped) == pytest.approx(expected, abs=1e-9)
    assert swapped.code.splitlines()[24] == MANY.splitlines()[24] == "  1 ~ poisson(a + b);"
    free = next(one for one in swapped.bind(DATA).parameters if one.name == "free")
    assert (free.lower, free.upper) == (0, 2)
    assert "real free;" in swapped.with_priors({"free": "normal(0, 1)"}).code


def test_a_line_or_a_variate_keeps_its_jacobian(model):
    for key in (22, "log(s)"):
        assert "log(s) ~ cauchy(0, 2);\n  target += -log(s);" in model.with_priors({key: "cauchy(0, 2)"}).code


def test_missing_blocks_and_included_files():
    bare = jigo.Model(code="parameters { real<lower=0, upper=1> p; } generated quantities { real q = 1 - p; }")
    assert bare.fit(priors={"p": "beta(2, 6)"})["p"].mean() == pytest.approx(0.25)
    parts = {"prior.stan": "p ~ beta(1, 1);"}
    split = jigo.Model(
        code="parameters { real<lower=0, upper=1> p; } model {\n#include prior.stan\n}", include_paths=parts
    )
    assert split.fit(priors={"p": "beta(2, 6)"})["p"].mean() == pytest.approx(0.25)


def test_a_drawing_of_many_points_stays_within_the_nesting_limit(model):
    assert "drawn_1" in model.with_priors({"free": Drawn(np.arange(1000), np.ones(1000))}).code


@pytest.mark.parametrize(
    ("priors", "error", "words"),
    [
        ({"frea": "flat"}, UsageError, "free"),
        ({"lprior": "flat"}, UsageError, "not a parameter"),
        ({"a": "normal(0, -1)"}, UsageError, "scale must be positive"),
        ({"a": "uniform(-2, -1)"}, UsageError, "no value within the bounds"),
        ({"a": "normal(0, 1); b ~ normal(0, 1)"}, UsageError, "written"),
        ({"a": "normal(0, 1); } generated quantities { print(1)"}, UsageError, "written as in Stan"),
        ({"a": "nromal(0, 1)"}, ProgramError, "normal"),
        ({"a": 3}, UsageError, "written as in Stan"),
        ({"v": "flat", "v[1]": "normal(0, 1)"}, UsageError, "two priors"),
        ({"f": "normal(0, 1)"}, NoAnswerError, "serves other variables"),
        ({25: "flat"}, UsageError, "no priors"),
        ("normal(0, 1)", UsageError, "must map"),
    ],
)
def test_refusals(model, priors, error, words):
    with pytest.raises(error, match=words):
        model.with_priors(priors)


@pytest.mark.parametrize(
    "statement",
    [
        "to_vector(B) ~ normal(1, 2);",
        "for (i in 1:2) B[i] ~ normal(1, 2);",
        "B[1] ~ normal(1, 2); B[2, 1] ~ normal(1, 2); B[2, 2:3] ~ normal(1, 2);",
        "for (j in 1:3) { real m = 1; target += normal_lpdf(col(B, j) | m, 2); }",
    ],
)
def test_elements_are_taken_out_of_any_statement(statement):
    model = jigo.Model(code=f"parameters {{ matrix[2, 3] B; }} model {{ {statement} }}")
    density = model.with_priors({"B[2,3]": "cauchy(0, 1)", "B[2,2]": "flat"}).bind()
    values = np.arange(6.0).reshape(2, 3)
    expected = stats.norm.logpdf([0, 1, 2, 3], 1, 2).sum() + stats.cauchy.logpdf(5)
    assert density.log_density(unconstrain(density, {"B": values})) == pytest.approx(expected)


def test_an_element_keeps_the_others_truncation_and_is_refused_beside_a_normaliser_that_varies():
    head = "parameters { real m; vector<lower=0>[3] v; } model { m ~ normal(0, 1); "
    density = jigo.Model(code=head + "v[2:] ~ normal(m, 1) T[0, ]; }").with_priors({"v[3]": "flat"}).bind()
    expected = stats.norm.logpdf(0.4) + stats.truncnorm.logpdf(2, -0.4, np.inf, 0.4)
    assert density.term_totals(unconstrain(density, {"m": 0.4, "v": [1, 2, 3]}))[:-1].sum() == pytest.approx(expected)
    for joint in ("; target += -", " - "):
        model = jigo.Model(code=head + f"target += normal_lpdf(v | m, 1){joint}3 * normal_lccdf(0 | m, 1); }}")
        with pytest.raises(NoAnswerError, match="cannot be taken out"):
            model.with_priors({"v[3]": "flat"})
