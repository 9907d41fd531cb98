"""Summed-out programs against brute force: the program as written, evaluated at every state of its integers."""

import itertools
import random
import re

import numpy as np
import pytest
from scipy import special, stats

import jigo
from jigo.inference import integer_probabilities
from jigo.inference.integer_starts import bounds_of
from jigo.model.density import Density
from jigo.syntax.unparse import unparse

HEAD = """functions {
  real bump(int k, real x) { real sum_so_far = 0; for (j in 1:3) if (j <= k) sum_so_far += x / j; return sum_so_far; }
  real own_lpdf(real y, int k, vector mu) { if (k == 2) return normal_lpdf(y | mu[2], 2); return -abs(y - mu[1]); }
  void both_lp(real y, int k, vector mu) { y ~ normal(mu[k], 1); mu[k] ~ normal(0, 3); }
}
data { int N, K; vector[N] y, x; array[N] int n, g; array[2] int first, last; matrix[N, 3] X; }
parameters { vector[3] mu; real<lower=0, upper=1> p; simplex[3] w; array[3] simplex[3] G; """
DATA = {
    "N": 4,
    "K": 3,
    "y": [0.3, -1.2, 2.0, 0.7],
    "x": [1.0, 0.5, -0.5, 2.0],
    "n": [0, 2, 1, 0],
    "g": [1, 2, 2, 1],
    "first": [1, 3],
    "last": [2, 4],
    "X": np.arange(12.0).reshape(4, 3) / 7 - 0.6,
}
INTEGERS = {
    "A": "int<lower=0, upper=1> A;",
    "B": "int<lower=1, upper=K> B;",
    "S": "int<lower=1, upper=N> S;",
    "U": "int<lower=0, upper=N> U;",
    "C": "array[2] int<lower=1, upper=2> C;",
    "Z": "array[N] int<lower=1, upper=K> Z;",
    "H": "array[N] int<lower=0, upper=1> H;",
    "R": "array[N] int<lower=n, upper=2> R;",
    "M": "array[2, 2] int<lower=0, upper=1> M;",
}
# Alone, each of these can be summed out.
FACTORISING = """
A ~ bernoulli(p);
B ~ categorical(w);
B ~ categorical(G[A + 1]);
if (A) y ~ normal(mu[1], 1); else y ~ cauchy(mu[2], 1);
if (A && B == 2) reject("no");
y ~ normal(mu[B] * x, 1 + A);
target += -square(bump(B, mu[1]));
y[B] ~ normal(mu[1] * S, 1);
S ~ poisson(exp(mu[1]));
U ~ binomial(S, p);
U ~ discrete_range(0, B);
S ~ normal(mu[1], 2) T[1, ];
for (t in 1:N) y[t] ~ normal(t < S ? mu[1] : mu[2], 1);
for (t in 1:N) { if (S <= t) y[t] ~ normal(mu[1], 1); else n[t] ~ poisson(p); }
for (t in 1:N) y[t] ~ normal(mu[1 + (t > U)], 1);
for (t in 2:N) y[t] ~ normal(mu[1] + step(t - S) * mu[2] * y[t - 1], 1);
y[1:U] ~ normal(mu[1], 1); y[(U + 1):N] ~ normal(mu[2], 1);
head(y, S) ~ normal(mu[3], 2);
for (t in S:U) y[t] ~ normal(mu[2], 1);
for (t in 1:N) y[t] ~ normal(t < S ? mu[1] : t < U ? mu[2] : mu[3], 1);
for (t in 1:N) y[t] ~ normal(mu[1] + (t > S) * (t - S) * mu[2], 1);
for (t in 1:N) y[t] ~ normal(t < S ? X[t] * mu : X[t] * w, 1);
for (t in 1:N) y[t] ~ normal(n[t] < C[g[t]] ? mu[1] : mu[2], 1);
Z ~ categorical(w);
Z ~ categorical_logit(mu);
y ~ normal(mu[Z], 1);
y ~ normal(mu[Z] .* x, w[Z] + A);
{ vector[N] m; for (i in 1:N) m[i] = mu[Z[i]] + x[i]; y ~ student_t(4, m, 1); }
for (i in 1:N) { real m = 0; for (k in 1:3) m += X[i, k] * G[Z[i], k]; y[i] ~ normal(m, 1); }
for (i in 1:N) y[i] ~ own(Z[i], mu);
for (i in 1:N) both_lp(y[i], Z[i], mu);
for (k in Z) target += mu[k];
for (i in 1:N) { if (n[i] == 0) continue; y[i] ~ normal(mu[Z[i]], 1) T[, 3]; }
for (i in 1:N) Z[i] ~ categorical(G[C[g[i]]]);
for (i in 1:N) Z[N + 1 - i] ~ categorical(G[n[i] + 1]);
for (i in 1:N) X[i]' ~ multi_normal(G[Z[i]], identity_matrix(3));
for (i in 1:N) n[i] ~ binomial(Z[i], p);
for (i in 1:N) for (j in 1:Z[i]) X[i, j] ~ normal(mu[j], 1);
for (i in 1:N) n[i] ~ poisson(mu[1] + 2.5 - Z[i]);
Z[1] ~ categorical(w); for (t in 2:N) Z[t] ~ categorical(G[Z[t - 1]]);
for (t in 1:N) Z[t] ~ categorical(t == 1 ? w : G[Z[t - 1]]);
for (t in 1:(N - 1)) Z[t + 1] ~ categorical_logit(mu * x[t] * Z[t]);
for (t in 2:N) if (Z[t] < Z[t - 1]) target += negative_infinity();
for (j in 1:2) for (t in (first[j] + 1):last[j]) Z[t] ~ categorical(G[Z[t - 1]]);
for (t in 1:N) { if (t > 1 && g[t] == g[t - 1]) Z[t] ~ categorical(G[Z[t - 1]]); else Z[t] ~ categorical(w); }
for (t in 2:N) y[t] ~ normal(mu[Z[t]] + p * (y[t - 1] - mu[Z[t - 1]]), B);
H ~ bernoulli(p);
H ~ bernoulli_logit(X * mu);
H[2:N] ~ bernoulli(p * to_vector(H[1:(N - 1)]));
for (i in 1:N) n[i] ~ binomial(3, H[i] * p);
y ~ normal(mu[1] + mu[2] * to_vector(H), 1);
target += mu[1] * sum(H);
for (i in 1:N) H[i] ~ bernoulli(w[Z[i]]);
for (t in 2:N) H[t] ~ bernoulli(G[Z[t], Z[t - 1]]);
for (i in 1:N) y[i] ~ normal(H[i] ? mu[1] : mu[B], 1);
H[2] ~ bernoulli(A ? p : 0.2);
R ~ poisson(exp(mu[1])); n ~ binomial(R, p);
C ~ categorical(w);
{ array[N] int v; v[last] = C; v[first] = {1, 3}; v ~ categorical(w); y ~ normal(mu[v], 1); }
{ vector[N] v = x; for (j in 1:N) v[g[j] + 1] = H[j]; y ~ normal(mu[1] * v, 1); }
y ~ normal(mu[append_array(C, first)], 1);
y ~ normal(mu[C[g]], 1);
for (j in 1:2) for (i in first[j]:last[j]) y[i] ~ normal(mu[C[j]], 1);
for (j in 1:2) segment(y, first[j], 2) ~ normal(mu[C[j]], B);
for (j in 1:2) M[j] ~ bernoulli(w[C[j]]);
for (j in 1:2) { M[j, 1] ~ bernoulli(0.6); M[j][2] ~ bernoulli(M[j, 1] * p); }
for (i in 1:2) for (j in 1:2) X[i, j] ~ normal(mu[1] * M[j, i], 1);
for (j in 1:2) M[j, first[j] %/% 3 + 1] ~ bernoulli(p);
""".strip().splitlines()
OTHERS = """
target += -square(sum(H) - mu[1]);
y[1] ~ normal(mu[Z[S]], 1);
for (t in 3:N) H[t] ~ bernoulli(H[t - 1] == H[t - 2] ? p : 0.3);
for (i in 1:N) target += p * (H[i] == H[g[i]]);
target += p * (M[1, 1] == M[1, 2]) + mu[1] * (M[1, 1] == M[2, 1]);
{ real level = 0; for (t in 1:N) { level = p * level + H[t]; y[t] ~ normal(level, 1); } }
""".strip().splitlines()


def integers_in(statements):
    return sorted(set(re.findall(r"\b[ABSUCZHRM]\b", " ".join(statements))))


def program(statements, transformed=""):
    declared = " ".join(INTEGERS[name] for name in integers_in([*statements, transformed]))
    return f"{HEAD} {declared} }} transformed parameters {{ {transformed} }} model {{ {' '.join(statements)} }}"


def generated(seed):
    chooser, statements = random.Random(seed), []
    while len(statements) < 4:
        more = [*statements, chooser.choice(OTHERS if chooser.random() < 0.05 else FACTORISING)]
        statements = more if len(integers_in(more)) <= 3 and not {"Z", "R"} <= set(integers_in(more)) else statements
    return program(statements)


def compare(code, seed=0):
    """The density, its gradient, each element's probabilities and the joint draws. Gives the summed integers."""
    model, generator = jigo.Model(code=code), np.random.default_rng(seed)
    summed, joint = model.bind(DATA), Density.of(model.compiled.joint, model.read(DATA))
    integers = [output for output in joint.parameters if output.integer]
    states = np.array(list(itertools.product(*(np.arange(low, high + 1) for low, high in bounds_of(integers).T))))
    reals = joint.dim - states.shape[1]
    points = np.c_[np.tile(generator.normal(size=reals), (len(states), 1)), states]
    logs, gradients = joint.log_densities(points, gradients=True)
    is_kept = np.ones(joint.dim, bool)
    for output in integers:
        is_kept[output.free] = output.name not in summed.model.summed
    point = points[logs.argmax(), is_kept]
    if logs.max() == -np.inf:
        assert not summed.log_densities(point) > -np.inf
        return summed.model.summed
    matching = (points[:, is_kept] == point).all(axis=1) & (logs > -np.inf)
    points, logs, gradients = points[matching], logs[matching], gradients[matching]
    weights, (value, gradient) = special.softmax(logs), summed.log_density_gradient(point)
    assert value == pytest.approx(special.logsumexp(logs), abs=1e-10)
    assert gradient[:reals] == pytest.approx(weights @ gradients[:, :reals], abs=1e-9)
    if summed.model.summed:
        draws = summed.generate(np.tile(point, (4000, 1)), generator).values
        drawn = np.hstack([draws[name].reshape(4000, -1) for name in summed.model.summed])
        for output in (output for output in integers if output.name in summed.model.summed):
            marginal = integer_probabilities.marginal(summed, output.name, point[None])
            expected = np.einsum("s,snk->nk", weights, points[:, output.free, None] == marginal.values)
            assert marginal.probabilities.ravel() == pytest.approx(expected.ravel(), abs=1e-10)
        # Each joint state's count is binomial. A false alarm has a chance of about 1 in 10⁴ for a program.
        radix = 5.0 ** np.arange(drawn.shape[1])
        counts = (drawn @ radix == (points[:, ~is_kept] @ radix)[:, None]).sum(axis=1)
        tails = np.minimum(stats.binom.cdf(counts, 4000, weights), stats.binom.sf(counts - 1, 4000, weights))
        assert counts.sum() == 4000 and tails.min() > 5e-5 / len(weights)
    return summed.model.summed


def test_each_spelling_is_summed_out():
    for statement in FACTORISING:
        assert not jigo.Model(code=program([statement])).compiled.integers.sampled, statement


@pytest.mark.parametrize("seed", range(12))
def test_generated_programs_agree_with_brute_force(seed):
    compare(generated(seed), seed)


def test_transformed_parameters_and_their_bounds():
    transformed = """vector[3] shifted = mu + 1; vector<lower=shifted[1]>[N] m = shifted[Z];
    int<lower=0> total = sum(Z); vector[N] twice; for (i in 1:N) twice[i] = 2 * m[i];"""
    code = program(["y ~ normal(twice, 1);"], transformed)
    assert compare(code) == ("Z",)
    values = jigo.Model(code=code).bind(DATA).generate(np.linspace(-1, 1, 12), np.random.default_rng(0)).values
    assert values["twice"] == pytest.approx(2 * values["mu"][values["Z"].astype(int) - 1] + 2)
    assert values["total"] == values["Z"].sum()


def test_the_printed_program_is_plain_stan_with_the_same_density():
    summed = jigo.Model(code=program([FACTORISING[k] for k in (12, 28, 39)])).bind(DATA)
    plain, point = jigo.Model(code=unparse(summed.model.program)).bind(DATA), np.linspace(-1, 1, 12)
    assert plain.model.integers is None and plain.log_density(point) == pytest.approx(summed.log_density(point))


def test_a_state_that_underflows_on_the_way_can_still_win():
    code = """data { vector[4] y; } parameters { array[4] int<lower=0, upper=1> z; }
    model { for (t in 2:4) if (z[t] != z[t - 1]) target += negative_infinity(); y ~ normal(to_vector(z), 0.01); }"""
    y = np.array([0, 1, 1, 1])
    expected = stats.norm.logpdf(y, 1, 0.01).sum()
    assert jigo.Model(code=code).bind({"y": y}).log_density(np.empty(0)) == pytest.approx(expected)
