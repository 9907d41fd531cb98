"""The Wiener distribution against its defining series in mpmath, its closed-form mass, and values from CmdStan."""

from functools import cache

import numpy as np
import pytest
from library.univariate_calls import disagreements, exact
from mpmath import mp
from scipy.integrate import dblquad, quad

import jigo


@cache
def bound(count):
    arguments = ", ".join(f"p[{k}]" for k in range(2, count + 1))
    code = f"parameters {{ vector[{count}] p; }} model {{ target += wiener_lpdf(p[1] | {arguments}); }}"
    return jigo.Model(code=code).bind({})


def series(y, alpha, tau, beta, delta):
    """The sum over reflections in the Stan functions reference, which converges at any time given enough digits."""
    t, w = y - tau, 1 - beta
    terms = ((2 * k + w) * mp.exp(-((2 * k + w) ** 2) * alpha**2 / (2 * t)) for k in range(-60, 61))
    return mp.log(alpha * mp.fsum(terms) / mp.sqrt(2 * mp.pi * t**3)) + delta * alpha * w - delta**2 * t / 2


@pytest.mark.parametrize(
    "point",
    [
        (0.8, 1.5, 0.2, 0.4, 0.7),
        (0.2001, 3.0, 0.2, 0.1, -2.0),
        (0.7499, 1.0, 0.25, 0.98, 0.0),
        (0.75, 1.0, 0.25, 0.3, 1.0),
        (0.7501, 1.0, 0.25, 0.02, 5.0),
        (6.0, 0.9, 0.3, 0.6, -1.0),
    ],
)
def test_values_and_gradients(point):
    values, slopes = exact(series, point, "rrrrr")
    got = bound(5).log_density_gradient(np.array(point))
    assert not list(disagreements("wiener", point, got, (values[0], slopes[0]), 1e-11))


def test_its_mass_is_the_probability_of_the_upper_boundary():
    alpha, beta, delta = 1.5, 0.4, 0.7
    mass = quad(lambda y: np.exp(bound(5).log_density([y, alpha, 0.2, beta, delta])), 0.2, 60, points=[0.5, 2, 8])[0]
    assert mass == pytest.approx(np.expm1(-2 * delta * alpha * beta) / np.expm1(-2 * delta * alpha), rel=1e-9)


def test_values_from_cmdstan():
    point = [0.8, 1.5, 0.2, 0.4, 0.7, 0.5, 0.2, 0.1]
    got = [bound(count).log_density(point[:count]) for count in (5, 6, 8)]
    assert got == pytest.approx([-0.57352084, -0.61835833, -0.51173146], abs=1e-7)


def test_a_varying_drift_is_a_normal_mixture():
    def mixed(z):
        return np.exp(bound(5).log_density([1.9, 1.2, 0.3, 0.7, -0.4 + 1.3 * z]) - z * z / 2) / np.sqrt(2 * np.pi)

    assert bound(6).log_density([1.9, 1.2, 0.3, 0.7, -0.4, 1.3]) == pytest.approx(np.log(quad(mixed, -9, 9)[0]))


@pytest.mark.parametrize("y", [0.21, 0.35, 1.5])
def test_a_varying_start_and_delay_are_uniform_mixtures(y):
    point = np.array([y, 1.1, 0.2, 0.6, 0.5, 0.8, 0.5, 0.3])

    def density(beta, tau):
        return np.exp(bound(6).log_density([y, 1.1, tau, beta, 0.5, 0.8]))

    mean = dblquad(density, 0.2, min(y, 0.5), 0.35, 0.85, epsabs=0, epsrel=1e-7)[0] / (0.5 * 0.3)
    value, gradient = bound(8).log_density_gradient(point)
    assert value == pytest.approx(np.log(mean), abs=1e-6)
    moves = 1e-6 * np.eye(8)
    slopes = [(bound(8).log_density(point + move) - bound(8).log_density(point - move)) / 2e-6 for move in moves]
    assert gradient == pytest.approx(slopes, rel=1e-4, abs=1e-5)


def test_ranges_of_zero_leave_the_five_parameter_density():
    point = [0.8, 1.5, 0.2, 0.4, 0.7, 0.5]
    assert bound(8).log_density([*point, 0, 0]) == pytest.approx(bound(6).log_density(point), abs=1e-9)


def test_impossible_values_are_named():
    with pytest.raises(
        jigo.EvaluationError, match=r"response time must be above the non-decision time, p\[3\] \(0.9\)"
    ):
        bound(5).log_density([0.8, 1.5, 0.9, 0.4, 0.7])
    with pytest.raises(jigo.EvaluationError, match="range of the starting point"):
        bound(8).log_density([0.8, 1.5, 0.2, 0.9, 0.7, 0.5, 0.3, 0.1])


def test_each_trial_is_a_unit_of_cross_validation():
    code = """
        data { int N; vector[N] y; }
        parameters { real<lower=0> alpha; real delta; }
        model { alpha ~ lognormal(0, 0.3); delta ~ normal(0, 1); y ~ wiener(alpha, 0.2, 0.5, delta); }"""
    y = np.random.default_rng(1).gamma(3, 0.2, 20) + 0.25
    fit = jigo.Model(code=code).fit({"y": y}, method="nuts", seed=1, draws=200, cores=1)
    alpha, delta = fit.draws("alpha").ravel(), fit.draws("delta").ravel()
    points = np.stack(np.broadcast_arrays(y[:, None], alpha, 0.2, 0.5, delta), axis=-1)
    pointwise = bound(5).log_densities(points)
    waic = np.log(np.exp(pointwise).mean(axis=1)) - pointwise.var(axis=1, ddof=1)
    assert fit.waic().elpd == pytest.approx(waic.sum(), abs=0.01)


def test_integrate_ode_is_the_old_name_of_the_runge_kutta_solver():
    code = """
        functions { real[] decay(real t, real[] y, real[] k, real[] x, int[] n) { return {-k[1] * y[1]}; } }
        transformed data { real x[0]; int n[0]; }
        parameters { real k[1]; }
        model { target += integrate_ode(decay, {1.0}, 0, {2.0}, k, x, n)[1, 1]; }"""
    value, gradient = jigo.Model(code=code).bind({}).log_density_gradient([0.5])
    assert (value, gradient[0]) == pytest.approx((np.exp(-1), -2 * np.exp(-1)), rel=1e-5)
