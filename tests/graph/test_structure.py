"""`check` says what each line is, and how the model will be fitted."""

import json

import jigo

SCHOOLS = """data { int J; vector[J] y; vector<lower=0>[J] se; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
model {
  log(tau) ~ normal(0, 1);
  target += -log(tau);
  theta ~ normal(mu, tau);
  y ~ normal(theta, se);
}"""
DATA = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}


def test_each_line_has_its_role_without_data():
    checked = jigo.Model(code=SCHOOLS).check()
    assert checked["variable"].tolist() == ["J", "y", "se"] and checked.method is None
    assert [(row["line"], row["role"]) for row in checked.terms] == [
        (4, "prior"),
        (5, "jacobian"),
        (6, "latent"),
        (7, "likelihood"),
    ]
    assert "No line gives mu a prior" in str(checked) and "Give the data too" in checked.to_markdown()


def test_with_data_it_says_what_is_done_with_the_latents_in_both_languages():
    model = jigo.Model(code=SCHOOLS)
    english, japanese = (model.check(DATA, lang=lang) for lang in ("en", "ja"))
    assert english.method == "nuts" and "no closed form (line 4)" in str(english)
    assert "theta" in english.terms.notes[-1] and "Integrated out" in english.to_html()
    assert all(word in str(japanese) for word in ("尤度", "潜在変数", "事前分布", "ヤコビアン", "積分消去"))
    content = json.loads(japanese.to_json())
    assert content["method"] == "nuts" and content["terms"][3]["role"] == "likelihood"


def test_the_method_is_the_one_that_fit_takes():
    head = "parameters { real<lower=0, upper=1> p; } model { 3 ~ binomial(10, p); "
    for prior, method in (("p ~ beta(2, 2);", "exact"), ("p ~ normal(0.5, 0.2);", "quadrature")):
        model = jigo.Model(code=f"{head}{prior} }}")
        assert model.check().method == model.fit(seed=1).method == method
    assert "p will be solved exactly: the posterior is Beta" in str(jigo.Model(code=head + "}").check())


def test_a_posterior_that_does_not_exist_is_named():
    checked = jigo.Model(code="parameters { real a; real b; } model { a ~ normal(0, 1); }").check()
    assert checked.method is None and "improper" in str(checked)
