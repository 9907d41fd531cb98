"""Closed forms against hand-derived posteriors, and against the compiled density on generated programs."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import jigo
from jigo.inference import exact
from jigo.messages.errors import ImproperError, NoAnswerError

RNG = np.random.default_rng(4)
N = 12
DATA = {
    "N": N,
    "y": RNG.normal(2, 1.5, N),
    "x": RNG.normal(size=N),
    "t": RNG.gamma(2, size=N),
    "k": RNG.integers(0, 6, N),
    "b": RNG.integers(0, 2, N),
    "g": np.arange(N) % 3 + 1,
    "v": RNG.normal(size=(N, 2)),
}
HEAD = """data {
  int N; vector[N] y; vector[N] x; vector[N] t; array[N] int k; array[N] int b; array[N] int g; array[N] vector[2] v;
}
transformed data { matrix[2, 2] W = [[2, 0.5], [0.5, 1]]; vector[2] m = [1, -1]'; }
"""
BLOCKS = """
parameters {
  vector<lower=0, upper=1>[3] p; real<lower=0> rate; real<lower=0> sigma; real a; real slope;
  simplex[3] s; vector[3] mean_of; array[2] cov_matrix[2] S; vector[2] mu; cov_matrix[2] P;
}
model {
  p ~ beta(2, 3);
  for (n in 1:N) target += binomial_lpmf(k[n] | 5, p[g[n]]);
  rate ~ exponential(2); k ~ poisson(rate * t); t ~ exponential(rate);
  target += -log(sigma); y ~ normal(a + slope * x, sigma);
  g ~ categorical(s);
  mean_of ~ normal(0, 2); y ~ normal(mean_of[g], t);
  for (j in 1:2) S[j] ~ inv_wishart(3 + j, W);
  v ~ multi_normal(m, S[2]);
  P ~ wishart(4, W); mu ~ multi_normal_prec(m, 3 * P); v ~ multi_normal_prec(mu, P);
}
generated quantities { real twice = 2 * rate; }
"""


@pytest.fixture(scope="module")
def model():
    return jigo.Model(code=HEAD + BLOCKS)


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(DATA, seed=1, draws=5000)


def expected_marginals():
    y, x, t, k, g, v = (DATA[name] for name in "yxtkgv")
    W, m, second = np.array([[2, 0.5], [0.5, 1]]), np.array([1, -1]), g == 2
    line, precision = stats.linregress(x, y), 1 / 4 + (t[second] ** -2).sum()
    squares = ((y - line.intercept - line.slope * x) ** 2).sum()
    gap, centred = v.mean(axis=0) - m, v - v.mean(axis=0)
    scatter = np.linalg.inv(W) + centred.T @ centred + 3 * N / (3 + N) * np.outer(gap, gap)
    return {
        "p[2]": stats.beta(2 + k[second].sum(), 3 + (5 - k[second]).sum()),
        "rate": stats.gamma(1 + k.sum() + N, scale=1 / (2 + 2 * t.sum())),
        "slope": stats.t(N - 2, line.slope, line.stderr),
        "sigma": stats.gengamma((N - 2) / 2, -2, scale=np.sqrt(squares / 2)),
        "s[1]": stats.beta(5, 10),
        "mean_of[2]": stats.norm((y / t**2)[second].sum() / precision, precision**-0.5),
        "S[2,1,1]": stats.invgamma((5 + N - 1) / 2, scale=(2 + ((v - m)[:, 0] ** 2).sum()) / 2),
        "P[2,2]": stats.gamma((4 + N) / 2, scale=2 * np.linalg.inv(scatter)[1, 1]),
        "mu[1]": stats.t(N + 3, (3 + v[:, 0].sum()) / (3 + N), np.sqrt(scatter[0, 0] / (3 + N) ** 2)),
    }


def test_independent_blocks_get_their_textbook_posteriors(fit):
    assert fit.method == "exact" and fit.warnings == ()
    for name, law in expected_marginals().items():
        assert fit[name].quantile([0.01, 0.5, 0.9]) == pytest.approx(law.ppf([0.01, 0.5, 0.9]), rel=1e-10), name
        assert stats.kstest(fit.draws(name).ravel(), law.cdf).pvalue > 1e-4, name
    assert fit.draws("twice") == pytest.approx(2 * fit.draws("rate"))


def test_gibbs_draws_each_of_those_blocks_from_its_conditional(model):
    fit = model.fit(DATA, method="gibbs", seed=1, thin=4)
    updates = {tuple(block["parameters"]): block["family"] for block in fit.posterior.details["blocks"]}
    assert None not in updates.values() and updates["a", "slope"] == "MultiNormal" and updates["S",] == "InvWishart"
    assert fit.warnings == ()
    for name, law in expected_marginals().items():
        assert stats.kstest(fit.draws(name).ravel(), law.cdf).pvalue > 1e-4, name
    assert stats.kstest(fit.draws("S[1,2,2]").ravel(), stats.invgamma(1.5, scale=0.5).cdf).pvalue > 1e-4


def test_probabilities_of_one_or_two_marginals_have_no_sampling_error(fit):
    laws = expected_marginals()
    p, rate, slope = laws["p[2]"], laws["rate"], laws["slope"]
    assert fit.prob("0.4 < p[2]") == pytest.approx(p.sf(0.4), rel=1e-12)
    assert fit.prob("p[2] > 0.5 && p[2] < 0.50001") == pytest.approx(p.cdf(0.50001) - p.cdf(0.5), rel=1e-8)
    assert fit.prob("abs(slope) < 0.2") == pytest.approx(slope.cdf(0.2) - slope.cdf(-0.2), rel=1e-9)
    expected = integrate.quad(lambda x: p.pdf(x) * rate.cdf(2 * x), 0.4, 1, epsabs=1e-12)[0]
    assert fit.prob("2 * p[2] > rate && p[2] > 0.4") == pytest.approx(expected, abs=1e-8)
    assert fit.prob("s[1] > s[2]") == pytest.approx(0.5)
    assert fit.prob("s[1] > 2 * s[2]") == pytest.approx(stats.beta(5, 5).sf(2 / 3), abs=1e-8)
    shifted = stats.linregress(DATA["x"] + 1, DATA["y"])  # its intercept is a - slope
    below = stats.t(N - 2, shifted.intercept, shifted.intercept_stderr).cdf
    assert fit.prob("a < slope") == pytest.approx(below(0), rel=1e-9)
    assert fit.prob("a - slope < 2") == pytest.approx(below(2), abs=1e-8)


def test_two_coins_and_their_evidence():
    code = """data { array[2] int n; array[2] int k; } parameters { vector<lower=0, upper=1>[2] p; }
    transformed parameters { real<lower=-1, upper=1> gap = p[1] - p[2]; }
    model { target += 3 * log(p[1]); k ~ binomial(n, p); }"""
    model = jigo.Model(code=code)
    fit = model.fit({"n": [3, 100], "k": [2, 60]})
    expected = integrate.quad(lambda x: stats.beta.pdf(x, 61, 41) * stats.beta.sf(x, 6, 2), 0, 1)[0]
    assert fit.prob("p[1] > p[2]") == pytest.approx(expected, abs=1e-9)
    assert fit.method == "exact"
    evidence = stats.betabinom.logpmf(2, 3, 4, 1) - np.log(101)
    assert fit.log_evidence().value == pytest.approx(evidence, abs=1e-11)
    huge = exact.solve(model.bind({"n": [10**9, 10**9], "k": [10**9, 0]})).marginals["p"]
    assert (huge.alpha.tolist(), huge.beta.tolist()) == ([10**9 + 4, 1], [1, 10**9 + 1])


def test_large_offsets_lose_nothing_and_collinearity_is_refused():
    code = """data { int N; vector[N] x; vector[N] y; } parameters { real a; real slope; real<lower=0> variance; }
    model { target += -log(variance); y ~ normal(a + slope * x, sqrt(variance)); }"""
    model, x, y = jigo.Model(code=code), np.arange(N) / 4, DATA["y"].round(0)
    line = stats.linregress(x, y)
    for shift_x, shift_y, error in ((0, 1e9, 1e-7), (1e6, 0, 1e-8), (1e9, 1e9, 1e-5)):
        fit = model.fit({"N": N, "x": x + shift_x, "y": y + shift_y}, method="exact")
        assert fit["slope"].eti(0.9) == pytest.approx(stats.t(N - 2, line.slope, line.stderr).interval(0.9), abs=error)
    for unit in (1e-30, 1e30):
        variance = stats.invgamma((N - 2) / 2, scale=line.stderr**2 * x.var() * N * (N - 2) / 2 * unit**2)
        data = {"N": N, "x": x, "y": y * unit}
        assert model.fit(data, method="exact")["variance"].median() / variance.median() == pytest.approx(1, rel=1e-10)
        drawn = model.fit(data, method="gibbs", seed=1, thin=3).draws("variance")
        assert stats.kstest(drawn.ravel(), variance.cdf).pvalue > 1e-4
    for data in ({"N": N, "x": np.full(N, 0.3), "y": y}, {"N": 2, "x": [0, 1], "y": [1, 3]}):
        with pytest.raises(ImproperError, match=r"(a|slope|variance) is improper"):
            model.fit(data)


# For each kind: the declaration, its priors, and its likelihoods.
PAIRS = [
    (
        "real<lower=0, upper=1> #;",
        ["", "# ~ uniform(0, 1);", "target += beta_lpdf(# | 0.5, 2);", "target += 2 * log(#) + log1m(#);"],
        ["b ~ bernoulli(#);", "for (n in k) n ~ binomial(7, 1 - #);", "k ~ neg_binomial(2, # / (1 - #));",
         "{ vector[3] w = [square(#), 2 * # * (1 - #), (1 - #)^2]'; g ~ categorical(w); }"],
    ),
    (
        "vector<lower=0>[3] #;",
        ["# ~ gamma(2, 1);", "# ~ chi_square(3);", "for (j in 1:3) #[j] ~ exponential(j);"],
        ["k ~ poisson(#[g] .* t);", "t ~ gamma(2.5, #[g]);", "y ~ normal(1, inv_sqrt(#[g]));",
         "for (n in 1:N) if (b[n]) target += normal_lpdf(y[n] | x[n], 2 / sqrt(#[g[n]]));"],
    ),
    (
        "real<lower=0> #; real #_mean;",
        ["# ~ inv_gamma(2, 1); #_mean ~ normal(0, sqrt(# / 2));", "target += -log(#);"],
        ["y ~ normal(#_mean, #^0.5);", "t ~ lognormal(#_mean * x, sqrt(#));",
         "target += -0.5 * N * log(#) - dot_self(y - #_mean) / (2 * #);"],
    ),
    (
        "vector[2] #;",
        ["", "# ~ std_normal();", "# ~ multi_normal(m, W);", "#[2] ~ normal(#[1], 1);"],
        ["v ~ multi_normal_cholesky(#, cholesky_decompose(W));", "y ~ normal_id_glm(append_col(x, t), 1, #, 2);",
         "{ vector[N] f; for (n in 1:N) { f[n] = #[1]; f[n] += #[2] * x[n]; } y ~ normal(f, t); }"],
    ),
    (
        "vector[2] #_mean; cov_matrix[2] #;",
        ["# ~ inv_wishart(4, W); #_mean ~ multi_normal(m, # / 2);", ""],
        ["v ~ multi_normal(#_mean, #);", "for (n in 1:N) v[n] ~ multi_normal_prec(#_mean, t[n] * inverse(#));"],
    ),
    (
        "array[3] simplex[2] #;",
        ["", "for (j in 1:3) #[j] ~ dirichlet([j, 0.5]');"],
        ["for (n in 1:N) b[n] + 1 ~ categorical(#[g[n]]);", "{4, 0} ~ multinomial(#[2]);"],
    ),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_generated_programs_agree_with_the_compiled_density(seed):
    rng, declarations, statements = np.random.default_rng(seed), [], []
    for number, (declaration, priors, likelihoods) in enumerate(PAIRS):
        chosen = [priors[seed % len(priors)], likelihoods[seed % len(likelihoods)], rng.choice(likelihoods)]
        declarations.append(declaration.replace("#", f"u{number}"))
        statements += [one.replace("#", f"u{number}") for one in chosen]
    code = f"{HEAD} parameters {{ {' '.join(declarations)} }} model {{ {' '.join(rng.permutation(statements))} }}"
    density = jigo.Model(code=code).bind(DATA)
    for weighted in (density, density.weighted(rng.uniform(0.8, 1, len(density.model.terms)))):
        solution = exact.solve(weighted)
        points = solution.centre + rng.normal(0, 1.5, (20, density.dim))
        expected = [weighted.log_density(point) for point in points]
        assert solution.log_density(points) + solution.log_normaliser == pytest.approx(expected, rel=1e-9)


UNIT, POSITIVE = "real<lower=0, upper=1> p;", "real<lower=0> p;"
NEAR_MISSES = [
    ("\nreal<lower=0.001, upper=1> p;", "", "p ~ beta(50, 50);"),
    ("real<lower=0> p;", "", "\np ~ beta(2, 50);"),
    (UNIT, "", "p ~ beta(50, 50);\np ~ uniform(0, 0.999);"),
    (UNIT, "", "\np ~ beta(50, 50) T[0.001, ];"),
    (UNIT, "", "p ~ beta(50, 50);\nif (p > 0.999) reject(p);"),
    (UNIT, "", "p ~ beta(50, 50);\ntarget += 1e-12 * p;"),
    (UNIT, "", "p ~ beta(50, 50);\n1 ~ bernoulli(0.999 * p);"),
    (UNIT, "", "p ~ beta(50, 50);\ntarget += p > 0.999 ? -1 : 0;"),
    (POSITIVE, "\nreal<upper=1e6> q = p;", "p ~ gamma(2, 1);"),
    (POSITIVE, "", "p ~ gamma(2, 1);\n3 ~ poisson(p + 1e-12);"),
    (POSITIVE, "", "p ~ gamma(2, 1);\n1 ~ normal(0, p);"),
    ("real p;", "", "p ~ normal(100, 1);\np ~ exponential(1);"),
    ("real p;", "\nreal q = normal_lpdf(0 | 0, p);", "p ~ normal(100, 1);"),
    ("real p; real<lower=0> q;", "", "q ~ gamma(2, 1);\np ~ normal(0, 1e9); 1 ~ normal(p, inv_sqrt(q));"),
    ("vector<lower=0>[2] p;", "", "p ~ gamma(2, 1);\n3 ~ poisson(p[1] + p[2]);"),
    ("vector[2] p; vector<lower=0>[2] q;", "", "q ~ gamma(2, 1);\np ~ normal([1, 2], inv_sqrt(reverse(q)));"),
]


@pytest.mark.parametrize(("parameters", "transformed", "statements"), NEAR_MISSES)
def test_near_misses_decline_and_name_the_line(parameters, transformed, statements):
    code = f"parameters {{ {parameters} }} transformed parameters {{ {transformed} }} model {{ {statements} }}"
    with pytest.raises(NoAnswerError, match="line 2") as caught:
        jigo.Model(code=code).fit(method="exact")
    assert not isinstance(caught.value, ImproperError)


def test_transformed_parameters_and_functions_may_stand_between():
    code = """functions { real root(real x) { return 1 / sqrt(x); }
    void see_lp(vector y, real s) { y ~ normal(0, s); } }
    data { int N; vector[N] y; } parameters { real<lower=0> tau; }
    transformed parameters { real<lower=0> sigma = root(tau); real spare = exp(tau); }
    model { tau ~ gamma(3, 2); see_lp(y, sigma); }"""
    fit = jigo.Model(code=code).fit({"N": N, "y": DATA["y"]}, method="exact", seed=1)
    shape, rate = 3 + N / 2, 2 + DATA["y"] @ DATA["y"] / 2
    assert fit["tau"].mean() == pytest.approx(shape / rate, rel=1e-13)
    assert fit["sigma"].mean() == pytest.approx(np.sqrt(rate) * special.poch(shape, -0.5), rel=0.02)
