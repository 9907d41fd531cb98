"""Terms, what reaches them, and their roles. The expected roles are model-labelled, from the design's rules."""

import numpy as np
import pytest

from jigo.data import gather
from jigo.graph import split_terms
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.syntax.parser import parse
from jigo.syntax.unparse import unparse
from jigo.typecheck import check

DATA = "data { int N; vector[N] y; vector[N] x; array[N] int k; array[N] int g; real m0; }"
PARAMETERS = "parameters { real a; real b; real<lower=0> s; real<lower=0> t; vector[N] z; vector<lower=0>[2] sd; }"


def source(model, transformed="", functions=""):
    return f"functions {{{functions}}} {DATA} {PARAMETERS} transformed parameters {{{transformed}}}\nmodel {{{model}}}"


def analyse(*parts, stated=None):
    model = CompiledModel(source(*parts))
    return model.terms, model.roles(stated)


def names(variables):
    return " ".join(sorted(variable.name for variable in variables))


ACCUMULATORS = (
    """real lp; lp = normal_lpdf(b | 0, 3);
       for (n in 1:N) { real mu = a + z[n]; lp += normal_lpdf(y[n] | mu, s); lp -= square(z[n]); }
       target += lp + lprior;
       target += gamma_lpdf(t | 2, 1) + exponential_lpdf(sd | 1) - 2 * log(0.5);""",
    """real lprior = 0;
       lprior += normal_lpdf(a | 0, 1);
       if (N > 1) lprior += student_t_lpdf(s | 3, 0, 2) - 1 * student_t_lccdf(0 | 3, 0, 2);""",
)


def test_accumulators_and_sums_of_densities_become_separate_terms():
    terms, _ = analyse(*ACCUMULATORS)
    assert [(term.family, term.variate and term.variate.span.text, term.is_plain) for term in terms] == [
        ("normal", "b", True),
        ("normal", "y[n]", True),
        (None, None, False),
        ("normal", "a", True),
        ("student_t", "s", False),
        ("gamma", "t", True),
        ("exponential", "sd", False),
    ]


def test_splitting_keeps_the_total_the_gradient_and_the_outputs():
    data = {"N": 2, "y": [0.3, -1.0], "x": [1.0, 2.0], "k": [0, 1], "g": [1, 1], "m0": 0.0}
    q = np.random.default_rng(1).normal(size=8)
    results = []
    for model in (CompiledModel(check(parse(source(*ACCUMULATORS)))), CompiledModel(source(*ACCUMULATORS))):
        density = Density.of(model, gather(model.declared, data))
        lprior = density.generate(q[None], np.random.default_rng(1)).values["lprior"]
        results.append(np.hstack([*density.log_density_gradient(q), lprior]))
    assert results[1] == pytest.approx(results[0], rel=1e-12)


@pytest.mark.parametrize(
    "parts",
    [
        ["target += log(s) + poisson_lpmf(k | t);"],
        ["target += bernoulli_lpmf(1 | s) + poisson_lpmf(k | t);"],
        ["target += normal_lpdf(y | a, s) + normal_lccdf(m0 | a, s);"],
        ["real lp = log(s); lp += poisson_lpmf(k | t); target += lp;"],
        ["real lp = normal_lpdf(a | 0, 1); lp *= 2; target += lp;"],
        ["real lp = normal_lpdf(a | 0, 1); lp += lp; target += lp;"],
        ["real lp = normal_lpdf(a | 0, 1); target += lp; target += lp;"],
        ["real lp = normal_lpdf(a | 0, 1); target += -lp;"],
        ["real lp = normal_lpdf(a | 0, 1); if (N > 1) target += lp;"],
        ["real lp = normal_lpdf(a | 0, 1); lp = normal_lpdf(b | 0, 1); target += lp;"],
        ["real lp; lp += normal_lpdf(a | 0, 1); target += lp;"],
        ["for (n in 1:N) { real lp = normal_lpdf(a | 0, 1); if (k[n]) continue; target += lp; }"],
        ["target += normal_lpdf(a | 0, 1) + normal_lpdf(b | target(), 1);"],
        ["target += lp;", "real c = a; real lp = normal_lpdf(b | c, 1); c = 0;"],
        ["target += lp;", "real lp = normal_lpdf(a | f(), 1);", 'real f() { print("once"); return 0; }'],
    ],
)
def test_what_cannot_safely_be_split_stays_whole(parts):
    assert unparse(split_terms(check(parse(source(*parts))))) == unparse(check(parse(source(*parts))))


def test_a_function_gives_terms_for_each_call_that_reaches_it():
    functions = "void inner_lp(real v) { v ~ normal(0, 1); } void outer_lp(real v) { inner_lp(v); }"
    terms, _ = analyse("outer_lp(a); for (n in 1:N) inner_lp(y[n]);", "real c = lower_bound_jacobian(b, 0);", functions)
    assert [([call.name for call in term.calls], term.is_jacobian, len(term.loops)) for term in terms] == [
        ([], True, 0),
        (["outer_lp", "inner_lp"], False, 0),
        (["inner_lp"], False, 1),
    ]
    assert terms[1].statement is terms[2].statement
    assert (names(terms[1].variate_reach.parameters), names(terms[2].variate_reach.data_values)) == ("a", "y")


@pytest.mark.parametrize(
    ("code", "parameters", "data_values"),
    [
        ("c = a; c = b;", "b", ""),
        ("c = a; if (N > 1) c = b;", "a b", ""),
        ("c = 0; if (a > 0) c = 1;", "a", ""),
        ("c = z[g[1]] + rows(x) + size(sd);", "z", ""),
        ("real d = 0; real e = 0; for (n in 1:N) { c = d; d = e; e = a * x[n]; }", "a", "x"),
        ("for (n in 1:N) { c = a; if (k[n]) break; c = b; }", "a b", ""),
        ("c = 0; for (n in 1:N) { c += 1; if (c > s) break; }", "s", ""),
        ("c = 0; while (c < t) c += m0;", "t", "m0"),
        ("c = first(a, b) + sign(s);", "a s", ""),
        ("c = swap(3, a, b);", "a b", ""),
        ("real d; (c, d) = (m0, m0);", "", "m0"),
    ],
)
def test_what_reaches_an_argument(code, parameters, data_values):
    functions = """
        real first(real u, real v) { return u; }
        real sign(real u) { if (u < 0) return -1; return 1; }
        real swap(int n, real u, real v) { return n ? swap(n - 1, v, u) : u; }"""
    (term,), _ = analyse(f"real c; {code} y ~ normal(c, 1);", "", functions)
    assert (names(term.argument_reach.parameters), names(term.argument_reach.data_values)) == (parameters, data_values)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        # Centred and non-centred forms agree.
        ("t ~ cauchy(0, 5); z ~ normal(a, t); y ~ normal(z, x);", "prior latent likelihood"),
        ("t ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(a + t * z, x);", "prior latent likelihood"),
        ("z ~ normal(0, 1); y ~ normal(a + z[g] / sqrt(t), s);", "latent likelihood"),
        ("z ~ normal(0, sd[1]); y ~ normal(z[g], sd[2]);", "latent likelihood"),
        ("z ~ normal(0, t); y ~ normal(z[g], hypot(s, t));", "latent likelihood"),
        ("z[1] ~ normal(0, 9); z[2:N] ~ normal(z[1:N - 1], 1); y ~ normal(z, s);", "prior latent likelihood"),
        ("z ~ normal(a, s); x ~ normal(a, s); y ~ normal(z, 1);", "latent likelihood likelihood"),
        ("z - a ~ normal(0, t); y ~ normal(z, s);", "latent likelihood"),
        ("target += normal_lpdf((z - a) / t | 0, 1) - N * log(t); y ~ normal(z, s);", "latent likelihood"),
        ("target += -0.5 * sum(square(z - a)) / t ^ 2 - N * log(t); y ~ normal(z, s);", "latent likelihood"),
        ("z[2:N] - z[1:N - 1] ~ normal(0, 1); y ~ normal(z, s);", "latent likelihood"),
        # Sums in any order.
        ("target += log(2) + normal_lpdf(s | 0, 1) + normal_lpdf(y | a, s);", "prior likelihood"),
        ("target += -normal_lccdf(0 | 1, 1) + poisson_lpmf(k | s) + normal_lpdf(s | 1, 1);", "likelihood prior"),
        ("real p = 0; p = normal_lpdf(a | 0, 1) + p; p = poisson_lpmf(k | s) + p; target += p;", "prior likelihood"),
        # Standard normals that are no noise.
        ("int i = 2; z ~ normal(0, 1); y ~ normal(z[i - 1] + z[i] * t * x, s);", "prior likelihood"),
        ("z ~ normal(0, 1); y ~ normal(z[1] + z[2] * t * x, s);", "prior likelihood"),
        ("sd ~ normal(0, 1); z ~ normal(0, 1); y ~ normal(sd[g] .* z, s);", "prior latent likelihood"),
        ("z ~ normal(0, 1); (y - x .* z) / s ~ std_normal();", "prior likelihood"),
        # The normal-gamma prior, and a conjugate regression in both forms.
        ("t ~ gamma(1, 1); a ~ normal(m0, 1 / sqrt(2 * t)); y ~ normal(a, 1 / sqrt(t));", "prior prior likelihood"),
        ("z ~ normal(0, s); y ~ normal(x .* z, s);", "prior likelihood"),
        ("z ~ normal(0, 1); y ~ normal(x .* z * s, s);", "prior likelihood"),
        # A spatial field with a soft constraint.
        ("k ~ poisson_log(s * z); target += -0.5 * dot_self(z - z[g]); sum(z) ~ normal(0, 0.001 * N);",
         "likelihood latent latent"),
        # Residuals, missing values, mixtures, censoring and occupancy.
        ("vector[N] e; e[1] = y[1]; for (n in 2:N) e[n] = y[n] - b * e[n - 1]; e ~ normal(0, s);", "likelihood"),
        ("append_row(y, z) ~ normal(a, s);", "likelihood"),
        ("for (n in 1:N) target += log_mix(0.5, normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b, s));", "likelihood"),
        ("target += log_mix(0.5, normal_lpdf(a | 0, 1), normal_lpdf(a | 0, 9)); y ~ normal(a, 1);", "prior likelihood"),
        ("y ~ normal(a, s); target += N * normal_lccdf(m0 | a, s);", "likelihood likelihood"),
        ("1 ~ bernoulli(s); k ~ poisson(t);", "likelihood likelihood"),
        ("for (n in 1:N) if (k[n] == 0) target += log(s); else k[n] ~ poisson(t);", "likelihood likelihood"),
        ("target += -0.5 * dot_self(y - a) / s ^ 2 - N * log(s); a ~ normal(0, 1);", "likelihood prior"),
        ("for (n in 1:N) target += log(sd[k[n]]);", "likelihood"),
        # Normalisers, Jacobians and priors written by hand.
        ("sd ~ normal(a, t); target += -2 * normal_lccdf(0 | a, t); y ~ normal(sd[g], 1);", "latent latent likelihood"),
        ("log(s) ~ normal(0, 1); target += -log(s); y ~ normal(0, s);", "prior jacobian likelihood"),
        ("log(y) ~ normal(a, s); target += -sum(log(y));", "likelihood likelihood"),
        ("target += -log(s); (a - m0) / 2 ~ normal(0, 1); y ~ normal(a, s);", "prior prior likelihood"),
        ("a ~ normal(mean(y), 1); y ~ normal(a, 1);", "prior likelihood"),
        ("target += -0.5 * dot_self(z) / s ^ 2 - 3 * log(s); y ~ normal(z, 1);", "latent likelihood"),
        ("for (n in 1:2) z[n] ~ normal(x[n], 1); y ~ normal(z, 1);", "prior likelihood"),
        # What cannot be told.
        ("target += -s ^ 1.5 - dot_self(z) / 2; y ~ normal(s * z, 1);", "unknown likelihood"),
        ("target += log_sum_exp(normal_lpdf(y | a, 1), normal_lpdf(a | 0, 1));", "unknown"),
        ("target += -N * log(s); target += -0.5 * dot_self(y) / s ^ 2;", "unknown unknown"),
        ("target += m0 * log(s); y ~ normal(0, s);", "unknown likelihood"),
        ("target += -square(a - mean(y)); y ~ normal(a, 1);", "unknown likelihood"),
        ("for (n in 1:N) { target += log(s); k[n] ~ poisson(t); }", "unknown likelihood"),
        ("z - x ~ normal(0, 1); y ~ normal(z, 1);", "unknown likelihood"),
        ("0 ~ normal(sum(z), 0.01); y ~ normal(z, 1);", "unknown likelihood"),
        ("a ~ normal(y, s);", "unknown"),
    ],
)  # fmt: skip
def test_roles(model, expected):
    assert " ".join(verdict.role for verdict in analyse(model)[1].verdicts) == expected


@pytest.mark.parametrize(
    ("declared", "noise"), [("array[1] vector[N] e", "e[1]"), ("vector<lower=-50, upper=50>[N] e", "e")]
)
def test_noise_is_latent_however_it_is_declared(declared, noise):
    code = f"""{DATA} transformed data {{ real unit = 1; }} parameters {{ real<lower=0> t; {declared}; }}
        model {{ {noise} ~ normal(0, unit); y ~ normal(t * {noise}, 1); }}"""
    assert names(CompiledModel(code).roles().latents) == "e"


def test_roles_see_into_user_densities_and_partial_sums():
    functions = """
        real joint_lpdf(real a, vector y) { return normal_lpdf(a | 0, 1) + normal_lpdf(y | a, 1); }
        real part(array[] int k, int first, int last, real t) { return poisson_lpmf(k | t); }"""
    _, found = analyse("a ~ joint(y); target += reduce_sum(part, k, 1, t);", "", functions)
    assert [(verdict.role, names(verdict.outcomes)) for verdict in found.verdicts] == [
        ("unknown", ""),
        ("likelihood", "k"),
    ]


def test_levels_of_parameters_and_implicit_priors():
    _, found = analyse("a ~ normal(0, 1); sd[1] ~ normal(0, 1); z[2:N] ~ normal(z[1:N - 1], t); y ~ normal(z, s);")
    levels = [names(group) for group in (found.latents, found.top_level, found.flat, found.partly_flat, found.outcomes)]
    assert levels == ["z", "a b s sd t", "b s t", "sd z", "y"]
    _, found = analyse("sd[{2, 1}] ~ normal(0, 1); z[1] ~ normal(0, 1); for (n in 2:N) z[n] ~ normal(z[n - 1], t);")
    assert found.partly_flat == ()


def test_an_unknown_role_names_its_line_and_can_be_stated():
    model = "y ~ normal(0, s);\n target += m0 * log(s);\n z ~ normal(0, t);"
    with pytest.raises(NoAnswerError) as caught:
        analyse(model)[1].require_known()
    assert str(caught.value) == (
        "The role of line 3 (target += m0 * log(s);) is not certain: it is a formula in parameters and the data m0, "
        "which may be outcomes or a prior's settings. State it, as in roles={3: 'likelihood'}."
    )
    terms, found = analyse(model, stated={3: "prior", "z": "prior"})
    assert (found.terms("prior"), found.latents) == (terms[1:], ())
    for stated, message in [
        ({9: "prior"}, "Lines with terms: 2, 3, 4"),
        ({3: "data"}, "not 'data'"),
        ([3], "must map"),
    ]:
        with pytest.raises(UsageError, match=message):
            analyse(model, stated=stated)
