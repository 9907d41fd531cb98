"""Distributions and scalar functions on containers: broadcasting, sizes, and the messages of their checks."""

import math

import numpy as np
import pytest
from library.calls import Calls
from library.univariate_oracles import ORACLES
from mpmath import mp
from scipy import special, stats

import jigo
from jigo.library import registry
from jigo.library.arguments import calling
from jigo.library.distributions.vectorised import added_to_target
from jigo.library.types import REAL, VECTOR
from jigo.messages.errors import EvaluationError

CALLS = Calls()
RANDOM = np.random.default_rng(3)
X, Z = RANDOM.normal(size=(2, 11))
P, U = RANDOM.gamma(2.0, size=11), RANDOM.uniform(0.1, 0.9, size=11)
N = RANDOM.integers(0, 6, size=11)
M = RANDOM.normal(size=(2, 3))
WEIGHTS = np.array([0.2, 0.5, 0.3])


def statement(name):
    """`y ~ name(a, b)`, in which only b is a parameter."""

    def add(*values):
        with calling(name, "yab"), added_to_target([True, True, False]):
            return registry.resolve(name, [VECTOR, REAL, REAL]).implementation(*values)

    return CALLS.add(add, "vector, real, real")


NORMAL = CALLS.add("normal_lpdf", "vector, row_vector, real")
BINOMIAL = CALLS.add("binomial_lpmf", "array[] int, int, array[] real")
UNIFORM = CALLS.add("uniform_lpdf", "real, vector, real")
SHARED = {name: CALLS.add(f"{name}_lpdf", "vector, real, real") for name in ("gamma", "inv_gamma", "beta")}
POWER = CALLS.add("pow", "vector, vector")
MIXTURE = CALLS.add("log_mix", "vector, array[] real")
BETA = statement("beta_lpdf")
VALUES = [
    (NORMAL, (X, Z, 1.5), stats.norm.logpdf(X, Z, 1.5).sum()),
    (BINOMIAL, (N, 7, U), stats.binom.logpmf(N, 7, U).sum()),
    (UNIFORM, (0.95, U, 2.0), -np.log(2 - U).sum()),
    (SHARED["gamma"], (P, 2.5, 0.7), stats.gamma.logpdf(P, 2.5, scale=1 / 0.7).sum()),
    (SHARED["gamma"], (P, 25.0, 7.0), stats.gamma.logpdf(P, 25, scale=1 / 7).sum()),
    (SHARED["inv_gamma"], (P, 0.5, 0.7), stats.invgamma.logpdf(P, 0.5, scale=0.7).sum()),
    (SHARED["beta"], (U, 0.5, 12.0), stats.beta.logpdf(U, 0.5, 12).sum()),
    (CALLS.add("normal_cdf", "vector, real, vector"), (X, -2.0, P), stats.norm.cdf(X, -2, P).prod()),
    (CALLS.add("poisson_lccdf", "array[] int, vector"), (N, P), stats.poisson.logsf(N, P).sum()),
    (POWER, (P, X), P**X),
    (CALLS.add("log_sum_exp", "real, matrix"), (0.3, M), np.logaddexp(0.3, M)),
    (CALLS.add("inv_logit", "array[] vector"), (M,), special.expit(M)),
    (CALLS.add("ldexp", "row_vector, array[] int"), (X, N), np.ldexp(X, N)),
    (CALLS.add("fma", "vector, real, vector"), (X, 2.0, Z), 2 * X + Z),
    (CALLS.add("choose", "int, array[] int"), (4, N), special.comb(4, N)),
    (MIXTURE, (WEIGHTS, M[0] - 900), special.logsumexp(M[0] - 900, b=WEIGHTS)),
    (CALLS.add("log_mix", "vector, array[] vector"), (WEIGHTS, M), special.logsumexp(M, 1, WEIGHTS).sum()),
    (
        CALLS.add("hypergeometric_pFq", "vector, vector, real"),
        ([0.7], [1.5, 2.5], -3.0),
        float(mp.hyper([0.7], [1.5, 2.5], -3)),
    ),
    (
        CALLS.add("hypergeometric_3F2", "vector, vector, real"),
        ([0.7, 1.1, 2.0], [1.5, 2.5], 0.6),
        float(mp.hyp3f2(0.7, 1.1, 2, 1.5, 2.5, 0.6)),
    ),
]
REFUSALS = [
    (NORMAL, (X, Z[:3], 1.0), "normal_lpdf: the size of a is 11, but the size of b is 3."),
    (NORMAL, ([], [], 0.0), "normal_lpdf: c is 0, but the scale must be positive."),
    (NORMAL, ([1, math.nan], [0, 0], 1.0), "normal_lpdf: a[2] is nan, but the outcome must be a number."),
    (NORMAL, (X, [*Z[:10], math.inf], 1.0), "normal_lpdf: b[11] is inf, but the location must be finite."),
    (BINOMIAL, ([3, 14], 11, U[:2]), "binomial_lpmf: a[2] is 14, but the outcome must be at most b (11)."),
    (BINOMIAL, ([3], 11, [1.5]), "binomial_lpmf: c[1] is 1.5, but the probability must be from 0 to 1."),
    (UNIFORM, (0.5, [0, 3], 2.0), "uniform_lpdf: c is 2, but the upper bound must be above b[2] (3)."),
    (POWER, (P, X[:2]), "pow: the size of a is 11, but the size of b is 2."),
    (MIXTURE, ([0.5, -0.5], X[:2]), "log_mix: a[2] is -0.5, but a weight must be from 0 to 1."),
    (
        statement("lognormal_lpdf"),
        ([1, 2, 0], 0.0, 1.0),
        "lognormal_lpdf: y[3] is 0, but the outcome must be positive.",
    ),
    (BETA, ([0, 1], 1.0, 1.0), "beta_lpdf: y[2] is 1, but the outcome must be strictly between 0 and 1."),
    (statement("weibull_lpdf"), ([0], 0.5, 1.0), "weibull_lpdf: y[1] is 0, but the outcome must be positive."),
]


@pytest.mark.parametrize(("call", "values", "expected"), VALUES, ids=[call.function for call, _, _ in VALUES])
def test_values_and_gradients(call, values, expected):
    CALLS.check(call, [np.asarray(value) for value in values], expected)


def test_data_may_lie_on_an_end_where_the_density_is_finite():
    assert CALLS.run(BETA, [0.0, 0.5], 1.0, 2.0)[0][0] == pytest.approx(math.log(2))


@pytest.mark.parametrize("call", [NORMAL, SHARED["gamma"]], ids=["normal", "gamma"])
def test_no_outcomes_add_zero(call):
    (value,), _, gradients = CALLS.run(call, [], [] if call is NORMAL else 2.0, 1.5)
    assert value == 0
    assert gradients[2] == 0


@pytest.mark.parametrize(
    ("name", "centre", "parameters"),
    [
        ("gamma", 1.0, (2.0**44, 2.0**44)),
        ("inv_gamma", 1.0, (2.0**44, 2.0**44)),
        ("beta", 0.25, (2.0**42, 3 * 2.0**42)),
    ],
)
def test_sufficient_statistics_do_not_cancel(name, centre, parameters):
    y = centre + 1e-7 * X
    with mp.workdps(50):
        expected = float(sum(ORACLES[name].density(*map(mp.mpf, (one, *parameters))) for one in y))
    assert CALLS.run(SHARED[name], y, *parameters)[0][0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("call", "values", "message"), REFUSALS, ids=[message for _, _, message in REFUSALS])
def test_refusals(call, values, message):
    with pytest.raises(EvaluationError) as raised:
        CALLS.run(call, *values)
    assert str(raised.value) == message


def test_a_program_draws_one_value_for_each_element():
    model = jigo.Model(
        code="""
        data { vector[3] mu; array[2] int trials; }
        transformed data {
          array[3] real near = normal_rng(mu, 1e-6);
          array[2] int all_of = binomial_rng(trials, 1);
          real twice = std_normal_rng() - std_normal_rng();
        }
        parameters { real x; }
        model { target += x * (near[3] + all_of[2] + (twice != 0)) + pi() + e() + sqrt2() + log2() + log10(); }
        """
    )
    value, gradient = model.bind({"mu": [1, 20, 300], "trials": [4, 5000]}).log_density_gradient([0.0])
    assert value == pytest.approx(math.pi + math.e + math.sqrt(2) + math.log(20))
    assert gradient[0] == pytest.approx(5301, abs=1e-4)
