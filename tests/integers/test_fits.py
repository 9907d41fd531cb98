"""Whole fits of programs with integer parameters, against sums and textbook updates done in NumPy."""

import functools

import numpy as np
import pytest
from scipy import special, stats

import jigo


@functools.cache
def model(code):
    return jigo.Model(code=code)


def test_coordinate_ascent_reaches_the_textbook_fixed_point():
    code = """data { int N; vector[N] y; }
    parameters { simplex[2] w; vector[2] mu; vector<lower=0>[2] tau; array[N] int<lower=1, upper=2> z; }
    model {
      w ~ dirichlet([2, 3]'); mu ~ normal([-2, 2]', 3); tau ~ gamma(2, 1);
      z ~ categorical(w); y ~ normal(mu[z], inv_sqrt(tau[z]));
    }"""
    y = np.random.default_rng(1).normal(np.repeat([-2, 2], [25, 35]), 1)
    fit = model(code).fit({"y": y}, method="variational", seed=1)
    r = fit["z"].probabilities
    counts, mean, sd, (shape, rate) = r.sum(axis=0), fit["mu"].mean(), fit["mu"].sd(), fit["tau"].natural()
    squares, alpha = (y[:, None] - mean) ** 2 + sd**2, counts + np.array([2, 3])
    assert fit["w"].mean() == pytest.approx(alpha / 65)
    assert np.r_[shape, rate] == pytest.approx(np.r_[2 + counts / 2, 1 + (r * squares).sum(axis=0) / 2])
    assert sd**-2 == pytest.approx(1 / 9 + counts * shape / rate)
    logs = special.digamma(alpha) + (special.digamma(shape) - np.log(rate) - shape / rate * squares) / 2
    assert r == pytest.approx(special.softmax(logs, axis=1), abs=1e-8)
    assert np.diff(fit.details["elbo_trace"]).min() > -1e-9


def test_coordinate_ascent_with_precision_matrices_and_a_proportion():
    code = """data { int N; array[N] vector[2] y; }
    parameters { real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; array[2] cov_matrix[2] P; }
    model {
      for (k in 1:2) P[k] ~ wishart(4, identity_matrix(2));
      z ~ bernoulli(p);
      for (n in 1:N) y[n] ~ multi_normal_prec(rep_vector(2 * z[n], 2), P[z[n] + 1]);
    }"""
    y = np.random.default_rng(2).normal(np.repeat([0, 2], 15)[:, None], 1, (30, 2))
    r = model(code).fit({"y": y}, method="variational", algorithm="coordinate", seed=1)["z"].probabilities
    logs = []
    for k, weights in enumerate(r.T):
        nu, deviations = 4 + weights.sum(), y - 2 * k
        scale = np.linalg.inv(np.eye(2) + deviations.T * weights @ deviations)
        log_determinant = special.digamma([nu / 2, (nu - 1) / 2]).sum() + np.linalg.slogdet(scale)[1]
        distances = nu * np.einsum("ni,ij,nj->n", deviations, scale, deviations)
        logs.append(special.digamma(1 + weights.sum()) + (log_determinant - distances) / 2)
    assert r == pytest.approx(special.softmax(logs, axis=0).T, abs=1e-8)


BAGS = """data { vector[3] red; int n; int k; } parameters { int<lower=1, upper=3> bag; }
model { bag ~ categorical([0.5, 0.3, 0.2]'); k ~ binomial(n, red[bag]); } 
generated quantities { real share = red[bag]; }"""
CHANGE = """data { int T; array[T] int y; } parameters { real<lower=0> early, late; int<lower=1, upper=T> s; }
model { early ~ gamma(2, 1); late ~ gamma(2, 1); for (t in 1:T) y[t] ~ poisson(t < s ? early : late); }"""
COUNTS = np.array([4, 6, 3, 5, 2, 3, 1, 0, 2, 1])
MIXTURE = """data { int N; vector[N] y; }
parameters { simplex[2] w; vector[2] mu; array[N] int<lower=1, upper=2> z; }
model { mu ~ normal(%s, 2); z ~ categorical(w); y ~ normal(mu[z], 1); }"""
APART = np.random.default_rng(0).normal(np.repeat([-4, 4], [10, 20]), 1)


def change_point_sums(y, kept=True):
    """For each change point, the log of its prior probability times the marginal likelihood of the kept counts."""

    def one_rate(rows):
        counts = y[rows & kept]
        shape = 2 + counts.sum()
        return special.gammaln(shape) - shape * np.log(1 + len(counts)) - special.gammaln(counts + 1).sum()

    t = np.arange(len(y))
    return np.array([one_rate(t < s) + one_rate(t >= s) for s in t]) - np.log(len(y))


def test_with_no_real_parameter_all_is_exact(tmp_path):
    fit = model(BAGS).fit({"red": [0.2, 0.5, 0.7], "n": 5, "k": 3}, seed=1)
    joint = [0.5, 0.3, 0.2] * stats.binom.pmf(3, 5, [0.2, 0.5, 0.7])
    fit.save(tmp_path / "fit.nc")
    for own in (fit, jigo.load(tmp_path / "fit.nc")):
        assert own.method == "exact" and own["bag"].pmf([1, 2, 3]) == pytest.approx(joint / joint.sum())
        assert own.prob("bag > 1") == pytest.approx(own.prob("share > 0.3")) == joint[1:].sum() / joint.sum()
        assert own.log_evidence().value == pytest.approx(np.log(joint.sum()))
    assert "bag ~ flat" in str(fit.sensitivity())
    flat = fit.model.fit(fit.data, priors={"bag": "flat"})["bag"].pmf(1)
    assert flat == pytest.approx(joint[0] / 0.5 / (joint / [0.5, 0.3, 0.2]).sum())


def test_a_sum_that_does_not_factorise_is_listed_if_it_is_short():
    fit = model("parameters { array[6] int<lower=0, upper=1> z; } model { 2 ~ normal(sum(z), 0.5); }").fit()
    totals = special.softmax(stats.binom.logpmf(range(7), 6, 0.5) + stats.norm.logpdf(2, range(7), 0.5))
    assert fit.method == "exact" and fit.prob("sum(z) == 3") == pytest.approx(totals[3])
    assert fit["z"].mean() == pytest.approx([totals @ np.arange(7) / 6] * 6)


@pytest.mark.parametrize("method", ["auto", "nuts", "gibbs"])
def test_a_change_point_against_its_closed_form(method, tmp_path):
    fit, sums = model(CHANGE).fit({"y": COUNTS}, method=method, seed=1), change_point_sums(COUNTS)
    assert fit.method == method.replace("auto", "quadrature") and not fit.warnings
    assert fit["s"].pmf(np.arange(1, 11)) == pytest.approx(special.softmax(sums), abs=0.015)
    assert fit.log_evidence().value == pytest.approx(special.logsumexp(sums), abs=1e-6 if method == "auto" else 0.03)
    fit.save(tmp_path / "fit.nc")
    loaded = jigo.load(tmp_path / "fit.nc")
    assert loaded["s"].mean() == fit["s"].mean() and np.array_equal(loaded.draws("s"), fit.draws("s"))


def test_variable_selection_alternates_gibbs_steps_with_nuts():
    code = """data { matrix[20, 3] X; vector[20] y; } parameters { vector[3] b; array[3] int<lower=0, upper=1> used; }
    model { used ~ bernoulli(0.4); b ~ normal(0, 1); y ~ normal(X * (to_vector(used) .* b), 1); }"""
    generator = np.random.default_rng(3)
    x = generator.normal(size=(20, 3)) + generator.normal(size=(20, 1))
    y, states = generator.normal(0.4 * x[:, 0]), np.array(list(np.ndindex(2, 2, 2)))
    logs = [stats.multivariate_normal.logpdf(y, cov=np.eye(20) + x * used @ x.T) for used in states]
    expected = special.softmax(logs + states.sum(axis=1) * np.log(0.4 / 0.6)) @ states
    for method in ("nuts", "gibbs"):
        fit = model(code).fit({"X": x, "y": y}, method=method, seed=1)
        assert fit["used"].mean() == pytest.approx(expected, abs=0.04) and not fit.warnings
    assert abs(fit.predict()["y"].mean() - y).max() > 0.5
    for refused in (fit.mle, fit.model.plain_code, lambda: fit.model.fit(fit.data, method="laplace")):
        with pytest.raises(jigo.JigoError, match="sampled"):
            refused()


def test_integers_that_cannot_move_are_diagnosed():
    code = """parameters { real a; array[8] int<lower=0, upper=1> z; }
    model { a ~ std_normal(); target += 20 * square(sum(z) - 4); }"""
    assert any("R-hat" in warning and "z[" in warning for warning in model(code).fit(chains=8, seed=1).warnings)


def test_a_sum_past_the_limit_is_not_attempted():
    code = "parameters { int<lower=0, upper=2000000000> n; } model { n ~ poisson(1e6); }"
    assert "limit is 100,000,000" in str(model(code).check())
    count = model(code).fit(seed=1)["n"]
    assert [count.mean() - 1e6, count.sd()] == pytest.approx([0, 1000], abs=100)


def test_many_labels_are_drawn_only_when_asked_for():
    y = np.tile(APART, 20)
    fit = model(MIXTURE.replace("vector[2] mu", "ordered[2] mu") % 0).fit({"y": y}, seed=1)
    assert "summed out" in str(fit) and np.array_equal(fit["z"].mode(), 1 + (y > 0))
    assert callable(fit.posterior._draws["z"])
    assert fit.mle()["mu"] == pytest.approx([y[y < 0].mean(), y[y > 0].mean()], abs=1e-3)
    # Fitted rows keep their labels, and new rows draw their own.
    assert np.array_equal(fit.predict(draws=50)["y"].mean() > 0, y > 0)
    assert (fit.predict({"N": 2}).draws() > 0).mean() == pytest.approx(2 / 3, abs=0.03)


def test_the_evidence_is_refused_if_chains_miss_the_relabelled_mode():
    fit = model(MIXTURE % 0).fit({"y": APART}, method="gibbs", inits={"mu": [-4, 4]}, seed=1)
    with pytest.raises(jigo.JigoError, match="swap labels"):
        fit.log_evidence()


def test_a_chain_with_no_first_statement_starts_uniformly():
    code = """data { int T; vector[T] y; } parameters { array[T] int<lower=0, upper=1> z; }
    model { for (t in 2:T) z[t] ~ bernoulli(z[t - 1] ? 0.9 : 0.3); y ~ normal(to_vector(z), 1); }"""
    prior = model(code).prior({"T": 3}, seed=1)
    assert prior.posterior.details["independent"] and prior["z"].mean() == pytest.approx([0.5, 0.6, 0.66], abs=0.03)
    fit, moves = model(code).fit({"y": [0.2, 1.5]}, seed=1), np.array([[0.7, 0.3], [0.1, 0.9]])
    joint = 0.5 * stats.norm.pdf(0.2, [[0], [1]]) * moves * stats.norm.pdf(1.5, [0, 1])
    assert fit.log_evidence().value == pytest.approx(np.log(joint.sum()))
    assert fit.prob("z[1] == z[2]") == pytest.approx(joint.trace() / joint.sum())
    assert fit.forecast(1)["y"].mean() == pytest.approx(joint.sum(axis=0) @ moves[:, 1] / joint.sum(), abs=0.06)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("parameters { int<lower=1> z; }", "needs both bounds"),
        ("parameters { int<lower=1, upper=3> a; int<lower=a, upper=3> b; }", "only on data"),
        ("parameters { tuple(int<lower=0, upper=1>, real) t; }", "member of a tuple"),
        ("parameters { int<lower=1, upper=0> z; }", "no possible value"),
        ("parameters { int<lower=1, upper=3> z; } model { 5 ~ binomial(z, 0.5); }", "impossible for every value"),
        ("parameters { array[3] int<lower=0, upper=1> z; } model { for (t in 1:4) z[t] ~ bernoulli(0.5); }", "is 4"),
    ],
)
def test_mistakes_are_named(code, message):
    with pytest.raises(jigo.JigoError, match=message):
        model(code).fit()


@pytest.mark.parametrize("method", ["auto", "nuts"])
def test_cross_validation_sums_the_change_point_out(method):
    fit, rows = model(CHANGE).fit({"y": COUNTS}, method=method, seed=1), np.arange(10)

    def evidence(kept):
        return special.logsumexp(change_point_sums(COUNTS, kept))

    assert fit.loo().pointwise == pytest.approx([evidence(True) - evidence(rows != t) for t in rows], abs=0.06)
    pairs = [evidence(True) - evidence(rows // 2 != k) for k in range(5)]
    assert fit.loo(by=rows // 2).pointwise == pytest.approx(pairs, abs=0.15)
    found = fit.kfold(2)
    folds = found.scores.folds
    expected = [evidence((folds != fold) | (rows == t)) - evidence(folds != fold) for t, fold in enumerate(folds)]
    assert found.pointwise == pytest.approx(expected, abs=0.08)


def test_leaving_out_an_observation_restores_the_states_that_it_ruled_out():
    code = """data { array[3, 2] int y; } parameters { array[3] int<lower=0, upper=1> z; }
    model { for (i in 1:3) y[i] ~ bernoulli(0.4 * z[i]); }"""
    found = model(code).fit({"y": [[1, 0], [0, 0], [1, 1]]}, seed=1).loo().pointwise
    after_none = 0.6 / 1.6 * 0.4
    assert np.exp(found).ravel() == pytest.approx([after_none, 0.6, 1 - after_none, 1 - after_none, 0.4, 0.4])


def test_cross_validation_of_truncated_and_user_densities():
    code = """functions { real own_lpdf(real y, int k) { return log(k) - k * y; } }
    data { vector[3] x, y; } parameters { int<lower=1, upper=2> k; }
    model { for (n in 1:3) { x[n] ~ normal(k, 1) T[0, ]; y[n] ~ own(k); } }"""
    x, y, k = np.array([0.5, 1.4, 2.2]), np.array([0.3, 1.1, 0.2]), np.array([[1], [2]])
    logs = stats.truncnorm.logpdf(x, -k, np.inf, k) + np.log(k) - k * y
    whole = logs.sum(axis=1, keepdims=True)
    expected = special.logsumexp(whole) - special.logsumexp(whole - logs, axis=0)
    assert model(code).fit({"x": x, "y": y}, seed=1).loo().pointwise == pytest.approx(expected)


def test_estimates_of_what_no_integer_reaches():
    mle = model(CHANGE + "generated quantities { real fall = early - late, next = s + 1; }").mle({"y": COUNTS})
    assert list(mle) == ["early", "late", "fall"] and mle["fall"] == pytest.approx(mle["early"] - mle["late"])
    with pytest.raises(jigo.JigoError, match="latent variables"):
        model("parameters { real b; int<lower=1, upper=2> k; } model { b ~ normal(0, k); 3 ~ normal(b, 1); }").mle()


def test_check_of_a_chain_names_only_lines_of_the_program():
    code = """data { vector[3] y; } parameters { real<lower=0, upper=1> p; array[3] int<lower=0, upper=1> z; }
    model { for (t in 2:3) z[t] ~ bernoulli(z[t - 1] ? p : 1 - p); for (t in 1:3) y[t] ~ normal(z[t], 1); }"""
    assert "no closed form (line 1)" in str(model(code).check({"y": [0.1, 1.2, 0.8]}))
