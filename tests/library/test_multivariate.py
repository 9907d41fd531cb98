"""Distributions of vectors and matrices, linear models and covariance functions, against stanli, SciPy and mpmath."""

import itertools
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
import stanli
from scipy import linalg, special, stats
from scipy.spatial import distance

import jigo

RNG = np.random.default_rng(3)
DECLARATIONS = """
data {
  int which; int K; int N;
  array[N] vector[K] ys; matrix[N, K] x; vector[N] v; array[N] real points;
  array[N] int<lower=1, upper=K> ks; array[N] int<lower=0, upper=1> bs; array[K] int counts;
}
parameters {
  vector[K] mu; array[N] row_vector[K] mus; vector[N] eta; real a; real<lower=0> s; vector<lower=0>[K] alpha;
  cov_matrix[K] S; cov_matrix[K] W; cholesky_factor_cov[K] L; cholesky_factor_cov[K] M;
  corr_matrix[K] R; cholesky_factor_corr[K] C; simplex[K] theta; array[K] simplex[K] thetas;
  ordered[K - 1] cuts; array[N] ordered[K - 1] cutss; matrix[K, K] B; matrix[K, N] Y;
}
"""
AS_IN_STAN = [
    "multi_normal_lpdf(ys | mu, S)",
    "multi_normal_lpdf(ys[1:2] | mu, S)",
    "multi_normal_lpdf(mus | ys, S)",
    "multi_normal_cholesky_lpdf(alpha | mu, L)",
    "multi_normal_cholesky_lpdf(mus | mu, L)",
    "multi_normal_prec_lpdf(ys | mu, S)",
    "multi_normal_prec_lpdf(mu | mus, S)",
    "multi_student_t_lpdf(ys | s, mus, S)",
    "multi_student_t_cholesky_lpdf(mu | s, alpha, L)",
    "lkj_corr_lpdf(R | s)",
    "lkj_corr_cholesky_lpdf(C | s)",
    "lkj_cov_lpdf(S | mu, alpha, s)",
    "wishart_lpdf(W | K + s, S)",
    "inv_wishart_lpdf(W | K + s, S)",
    "wishart_cholesky_lpdf(M | K + s, L)",
    "inv_wishart_cholesky_lpdf(M | K + s, L)",
    "categorical_lpmf(ks | theta) + categorical_lpmf(2 | theta)",
    "categorical_logit_lpmf(ks | mu) + categorical_logit_lpmf(K | mu)",
    "multinomial_lpmf(counts | theta) + multinomial_logit_lpmf(counts | mu)",
    "dirichlet_lpdf(thetas | alpha) + dirichlet_lpdf(theta | 30 * alpha)",
    "dirichlet_multinomial_lpmf(counts | alpha)",
    "ordered_logistic_lpmf(ks | eta, cuts) + ordered_logistic_lpmf(2 | a, cuts)",
    "ordered_logistic_lpmf(ks | eta, cutss)",
    "normal_id_glm_lpdf(v | x, a, mu, s) + normal_id_glm_lpdf(v | x[1], eta, mu, exp(eta))",
    "neg_binomial_2_log_glm_lpmf(ks | x, eta, mu, s)",
    "ordered_logistic_glm_lpmf(ks | x, mu, cuts)",
]


def gaussian_rows(y, covariance, weights):
    return sum(stats.multivariate_normal(cov=covariance / w).logpdf(row) for row, w in zip(y, weights, strict=True))


def probit(p):
    edges = np.r_[-np.inf, p.cuts, np.inf]
    return np.log(special.ndtr(edges[p.ks] - p.eta) - special.ndtr(edges[p.ks - 1] - p.eta)).sum()


def categorical(outcomes, logits):
    logs = special.log_softmax(np.broadcast_to(logits, (len(outcomes), logits.shape[-1])), axis=1)
    return logs[np.arange(len(outcomes)), outcomes - 1].sum()


def paths(log_emissions, transitions, initial):
    """Every sequence of states, with its joint probability."""
    size, steps = log_emissions.shape
    states = np.array(list(itertools.product(range(size), repeat=steps)))
    emitted = np.exp(log_emissions[states, np.arange(steps)].sum(1))
    return states, initial[states[:, 0]] * transitions[states[:, :-1], states[:, 1:]].prod(1) * emitted


def smoothed(p):
    states, weights = paths(p.Y[:, :3], p.thetas, p.theta)
    return weights[states[:, 0] == 1].sum() / weights.sum()


def dynamic_model(p, noise):
    """The joint normal distribution of all outputs, as a linear function of the first state and the drifts."""
    design, powers = p.B[:, :2].T, [np.linalg.matrix_power(0.5 * p.M, t) for t in range(p.N + 1)]
    rows = [[design @ powers[t - u] if u <= t else 0 * design for u in range(p.N + 1)] for t in range(1, p.N + 1)]
    weights = np.block(rows)
    covariance = weights @ linalg.block_diag(p.R, *[p.W] * p.N) @ weights.T + np.kron(np.eye(p.N), noise)
    return stats.multivariate_normal(weights[:, : p.K] @ p.mu, covariance).logpdf(p.Y[:2].T.ravel())


def matern(order, a, b):
    z = np.sqrt(2 * order) * np.maximum(distance.cdist(a, b), 1e-30)
    return 2 ** (1 - order) / special.gamma(order) * z**order * special.kv(order, z)


TRANSITIONS = "[thetas[1]', thetas[2]', thetas[3]', thetas[4]', thetas[5]']"
BY_FORMULA = {
    "multi_gp_lpdf(Y' | S, exp(eta))": lambda p: gaussian_rows(p.Y.T, p.S, np.exp(p.eta)),
    "multi_gp_cholesky_lpdf(Y' | L, exp(eta))": lambda p: gaussian_rows(p.Y.T, p.L @ p.L.T, np.exp(p.eta)),
    "matrix_normal_prec_lpdf(Y[1:2, 1:3]' | B[1:3, 1:2], S[1:3, 1:3], W[1:2, 1:2])": lambda p: stats.matrix_normal(
        p.B[:3, :2], linalg.inv(p.S[:3, :3]), linalg.inv(p.W[:2, :2])
    ).logpdf(p.Y[:2, :3].T),
    "ordered_probit_lpmf(ks | eta, cuts)": probit,
    "bernoulli_logit_glm_lpmf(bs | x, eta, mu)": lambda p: categorical(p.bs + 1, np.outer(p.eta + p.x @ p.mu, [0, 1])),
    "bernoulli_logit_glm_lpmf(bs | mus[1], a, mu)": lambda p: categorical(p.bs + 1, np.r_[0, p.a + p.mus[0] @ p.mu]),
    "binomial_logit_glm_lpmf(bs | ks, x, a, mu)": lambda p: stats.binom.logpmf(
        p.bs, p.ks, special.expit(p.a + p.x @ p.mu)
    ).sum(),
    "poisson_log_glm_lpmf(2 | Y', a, mu)": lambda p: stats.poisson.logpmf(2, np.exp(p.a + p.mu @ p.Y)).sum(),
    "categorical_logit_glm_lpmf(ks | x, mu, B)": lambda p: categorical(p.ks, p.mu + p.x @ p.B),
    "categorical_logit_glm_lpmf(ks | mus[1], mu, B)": lambda p: categorical(p.ks, p.mu + p.mus[0] @ p.B),
    f"hmm_marginal(Y[:, 1:3], {TRANSITIONS}, theta)": lambda p: np.log(paths(p.Y[:, :3], p.thetas, p.theta)[1].sum()),
    f"hmm_hidden_state_prob(Y[:, 1:3], {TRANSITIONS}, theta)[2, 1]": smoothed,
    "gaussian_dlm_obs_lpdf(Y[1:2] | B[:, 1:2], 0.5 * M, S[1:2, 1:2], W, mu, R)": lambda p: dynamic_model(
        p, p.S[:2, :2]
    ),
    "gaussian_dlm_obs_lpdf(Y[1:2] | B[:, 1:2], 0.5 * M, alpha[1:2], W, mu, R)": lambda p: dynamic_model(
        p, np.diag(p.alpha[:2])
    ),
    "v' * gp_exp_quad_cov(points, s, alpha[1]) * eta": lambda p: (
        p.s**2 * p.v @ np.exp(-0.5 * (np.subtract.outer(p.points, p.points) / p.alpha[0]) ** 2) @ p.eta
    ),
    "v' * gp_exp_quad_cov(ys, thetas, s, to_array_1d(alpha)) * mu": lambda p: (
        p.s**2 * p.v @ np.exp(-0.5 * distance.cdist(p.ys / p.alpha, p.thetas / p.alpha) ** 2) @ p.mu
    ),
    "v' * gp_exponential_cov(ys, s, alpha[1]) * eta": lambda p: (
        p.s**2 * p.v @ matern(0.5, p.ys / p.alpha[0], p.ys / p.alpha[0]) @ p.eta
    ),
    "v' * gp_matern32_cov(ys, s, to_array_1d(alpha)) * eta": lambda p: (
        p.s**2 * p.v @ matern(1.5, p.ys / p.alpha, p.ys / p.alpha) @ p.eta
    ),
    "v' * gp_matern52_cov(points, to_array_1d(mu), s, alpha[1]) * mu": lambda p: (
        p.s**2 * p.v @ matern(2.5, p.points[:, None] / p.alpha[0], p.mu[:, None] / p.alpha[0]) @ p.mu
    ),
    "gp_periodic_cov(points, s, alpha[1], alpha[2])[4, 2]": lambda p: (
        p.s**2 * np.exp(-2 * (np.sin(np.pi * (p.points[3] - p.points[1]) / p.alpha[1]) / p.alpha[0]) ** 2)
    ),
    "v' * gp_dot_prod_cov(ys, thetas, s) * mu": lambda p: p.v @ (p.s**2 + p.ys @ p.thetas.T) @ p.mu,
}


def data_of(size, count):
    return {
        "K": size,
        "N": count,
        "ys": RNG.normal(size=(count, size)),
        "x": RNG.normal(size=(count, size)),
        "v": RNG.normal(size=count),
        "points": RNG.normal(size=count),
        "ks": np.arange(count) % size + 1,
        "bs": np.arange(count) % 2,
        "counts": np.arange(size) * 2,
    }


def cases(expressions):
    return "model {" + "\n".join(f"if (which == {k}) target += {one};" for k, one in enumerate(expressions)) + "}"


DATA = data_of(5, 7)


@pytest.fixture(scope="module")
def densities():
    model, known = jigo.Model(code=DECLARATIONS + cases([*AS_IN_STAN, *BY_FORMULA])), [None, *AS_IN_STAN, *BY_FORMULA]
    return lambda expression: model.bind({**DATA, "which": known.index(expression) - 1})


def test_densities_and_gradients_match_stan(densities):
    statements = "".join(f"target += {one};" for one in AS_IN_STAN)
    theirs = stanli.Model(stan_code=f"{DECLARATIONS} model {{ {statements} }}", data={**DATA, "which": 0})
    q = RNG.uniform(-0.7, 0.7, theirs.n_unconstrained)
    jacobian = np.r_[densities(None).log_density_gradient(q)]
    terms = [np.r_[densities(one).log_density_gradient(q)] - jacobian for one in AS_IN_STAN]
    assert jacobian + sum(terms) == pytest.approx(np.r_[theirs.log_prob_grad(q)], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("expression", BY_FORMULA)
def test_densities_and_gradients_match_their_formulas(densities, expression):
    density = densities(expression)
    q, direction = RNG.uniform(-0.7, 0.7, (2, density.dim))
    found = np.r_[density.log_density_gradient(q)] - np.r_[densities(None).log_density_gradient(q)]
    below, at, above = (
        BY_FORMULA[expression](SimpleNamespace(**DATA, **density.constrain(q + h * direction)))
        for h in (-1e-5, 0, 1e-5)
    )
    assert found[0] == pytest.approx(at, rel=1e-9, abs=1e-12)
    assert found[1:] @ direction == pytest.approx((above - below) / 2e-5, rel=1e-6, abs=1e-7)


HUGE = mpmath.mpf(10) ** 13
LOG_GAMMA = mpmath.loggamma
EDGES = {
    "dirichlet_lpdf([0.25, 0.75]' | 1e13 * z * [1, 3]')": lambda z: (
        LOG_GAMMA(4 * HUGE * z)
        + sum((k * HUGE * z - 1) * mpmath.log(k / 4) - LOG_GAMMA(k * HUGE * z) for k in map(mpmath.mpf, (1, 3)))
    ),
    "dirichlet_multinomial_lpmf({2, 0} | 1e13 * [z, 3]')": lambda z: mpmath.log(
        mpmath.rf(HUGE * z, 2) / mpmath.rf(HUGE * (z + 3), 2)
    ),
    "multi_student_t_lpdf([z, 0]' | 1e13 * z, [0, 0]', identity_matrix(2))": lambda z: (
        -mpmath.log(2 * mpmath.pi) - (HUGE * z / 2 + 1) * mpmath.log1p(z / HUGE)
    ),
    "lkj_corr_lpdf(identity_matrix(2) | 1e13 * z)": lambda z: -mpmath.log(mpmath.beta(0.5, HUGE * z)),
    "wishart_lpdf([[1e13 * z]] | 1e13 * z, [[1]])": lambda z: (
        HUGE * z / 2 * (mpmath.log(HUGE * z / 2) - 1) - mpmath.log(HUGE * z) - LOG_GAMMA(HUGE * z / 2)
    ),
    "multinomial_lpmf({0, 1, 2} | [z - 1, z / 2, 1.5 - 1.5 * z + 0.5]')": lambda z: mpmath.log(
        1.5 * z * (2 - 1.5 * z) ** 2
    ),
    "categorical_lpmf({2, 2} | [1 - z, z]')": lambda z: 2 * mpmath.log(z),
    "categorical_logit_lpmf({2, 3} | [negative_infinity(), z, 0]')": lambda z: z - 2 * mpmath.log1p(mpmath.exp(z)),
    "dirichlet_lpdf([1 - z, z]' | [1, 3]')": lambda z: mpmath.log(3 * z**2),
    "ordered_probit_lpmf({2, 1} | [60 * z, 60 * z]', [0, 1]')": lambda z: mpmath.log(
        (mpmath.ncdf(1 - 60 * z) - mpmath.ncdf(-60 * z)) * mpmath.ncdf(-60 * z)
    ),
    "ordered_probit_lpmf(3 | -60 * z, [0, 1]')": lambda z: mpmath.log(mpmath.ncdf(-1 - 60 * z)),
    "ordered_logistic_lpmf(2 | 900 * z, [0, 1e-9]')": lambda z: mpmath.log(mpmath.expm1(1e-9)) - 900 * z,
    "hmm_marginal([[0, 0], [-2000 * z, -2000]], [[1, 0], [0, 1]], [0, 1]')": lambda z: -2000 * (z + 1),
    "multi_normal_lpdf(rep_array([z]', 0) | [0]', [[z]]) + dirichlet_lpdf(rep_array([1]', 0) | [z]')": lambda z: 0 * z,
}
REFUSALS = {
    "categorical_lpmf({1, 3} | [0.5, 0.5]')": "categorical_lpmf: element 2 of {1, 3} is 3, but must be from 1 to 2.",
    "multinomial_lpmf({1, 3} | [z, z]')": "[z, z]' is not a simplex: its sum is 2, but must be 1.",
    "multi_normal_lpdf([0, 0] | [0, 0], [[z, 2], [2, z]])": "[[z, 2], [2, z]] is not positive definite",
    "multi_normal_lpdf([0, 0] | [0, 0], [[z, 0], [0.5, z]])": "is not symmetric",
    "multi_normal_cholesky_lpdf([0, 0, 0] | [0, 0], [[z, 0], [0, z]])": "is 3, but the size of [0, 0] is 2",
    "wishart_lpdf(identity_matrix(2) | z, identity_matrix(2))": "z is 1, but must be finite and greater than 1.",
    "ordered_logistic_lpmf(1 | 0, [z, 0]')": "is not in increasing order",
    "poisson_log_glm_lpmf({1, 2, 3} | [[1], [2]], 0, [z]')": "is 3, but the size of 0 + [[1], [2]] * [z]' is 2",
}


@pytest.fixture(scope="module")
def edges():
    known = [*EDGES, *REFUSALS]
    model = jigo.Model(code="data { int which; } parameters { real z; }" + cases(known))
    return lambda expression: model.bind({"which": known.index(expression)}).log_density_gradient(np.ones(1))


@pytest.mark.parametrize("expression", EDGES)
def test_zeros_far_tails_and_huge_concentrations(edges, expression):
    with mpmath.workdps(60):
        expected = [float(x) for x in mpmath.diffs(EDGES[expression], mpmath.mpf(1), 1)]
    assert np.r_[edges(expression)] == pytest.approx(expected, rel=1e-9, abs=1e-11)


@pytest.mark.parametrize("expression", REFUSALS)
def test_bad_arguments_are_named(edges, expression):
    with pytest.raises(jigo.JigoError) as caught:
        edges(expression)
    assert REFUSALS[expression] in str(caught.value)


def test_draws_have_their_distributions():
    """Each of about 25 tests has a false-alarm rate of 1e-5."""
    scale, root = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 0.5]]), "cholesky_decompose(S)"
    mix, weights = np.array([1.0, -2.0, 3.0]), np.array([0.2, 0.0, 0.8])
    variance, centre = mix @ scale @ mix, mix @ weights
    states, joint = paths(scale, np.full((3, 3), 0.2) + 0.4 * np.eye(3), weights)
    normal, student = stats.norm(centre, np.sqrt(variance)), stats.t(3, centre, np.sqrt(variance))
    wishart, inverse = stats.chi2(4.5, scale=variance), stats.invgamma(1.25, scale=variance / 2)
    correlation = stats.beta(2.5, 2.5, -1, 2)
    continuous = {
        "c * multi_normal_rng(p, S)": normal,
        f"c * multi_normal_cholesky_rng({{-p, p}}, {root})[2]": normal,
        "c * multi_normal_prec_rng(p', inverse_spd(S))": normal,
        "c * multi_student_t_rng(3, p, S)": student,
        f"c * multi_student_t_cholesky_rng(3, {{p}}, {root})[1]": student,
        "c * wishart_rng(4.5, S) * c'": wishart,
        f"dot_self(c * wishart_cholesky_rng(4.5, {root}))": wishart,
        "c * inv_wishart_rng(4.5, S) * c'": inverse,
        f"inv_wishart_cholesky_rng(4.5, {root})[1, 1] ^ 2": stats.invgamma(1.25, scale=1),
        "lkj_corr_rng(3, 2)[2, 3]": correlation,
        "lkj_corr_cholesky_rng(3, 2)[3, 1]": correlation,
        "dirichlet_rng([0.3, 1, 2]')[1]": stats.beta(0.3, 3),
    }
    discrete = {
        "categorical_rng(p) - 1": weights,
        "categorical_logit_rng(c') - 1": special.softmax(mix),
        "multinomial_rng(p, 3)[3]": stats.binom.pmf(range(4), 3, 0.8),
        "multinomial_logit_rng(c' / 3, 3)[2]": stats.binom.pmf(range(4), 3, special.softmax(mix / 3)[1]),
        "dirichlet_multinomial_rng([1, 2, 3]', 3)[2]": stats.betabinom.pmf(range(4), 3, 2, 4),
        "ordered_logistic_rng(0.5, [0, 2]') - 1": np.diff(special.expit([-np.inf, -0.5, 1.5, np.inf])),
        "ordered_probit_rng(0.5, [0, 2]') - 1": np.diff(special.ndtr([-np.inf, -0.5, 1.5, np.inf])),
        "bernoulli_logit_glm_rng(S, p, p)[2]": special.softmax([0, scale[1] @ weights]),
        "sum(hmm_latent_rng(S, add_diag(rep_matrix(0.2, 3, 3), 0.4), p)) - 3": np.bincount(states.sum(1), joint),
    }
    names = [*continuous, *discrete]
    code = f"""data {{ matrix[3, 3] S; row_vector[3] c; vector[3] p; }}
    generated quantities {{ array[{len(names)}] real x = {{{", ".join(names)}}}; }}"""
    density = jigo.Model(code=code).bind({"S": scale, "c": mix, "p": weights})
    draws = density.generate(np.empty((8000, 0)), np.random.default_rng(1)).values["x"].T
    for sample, (name, distribution) in zip(draws, continuous.items(), strict=False):
        assert stats.kstest(sample, distribution.cdf).pvalue > 1e-5, name
    for sample, (name, masses) in zip(draws[len(continuous) :], discrete.items(), strict=True):
        counts, possible = np.bincount(sample.astype(int), minlength=len(masses)), masses > 0
        assert stats.chisquare(counts[possible], len(sample) * masses[possible] / masses.sum()).pvalue > 1e-5, name
