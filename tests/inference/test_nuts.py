"""NUTS on posteriors with known answers. Tolerances are five Monte Carlo errors or more, and the seeds are fixed."""

import functools
import signal
import threading

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.inference.nuts import sample
from jigo.messages.errors import EvaluationError, LimitError, UsageError

PROGRAMS = {
    "gaussian": """
        data { int K; vector[K] mu; matrix[K, K] precision; }
        parameters { vector[K] x; }
        model { target += -0.5 * dot_product(x - mu, precision * (x - mu)); }""",
    "shapes": """
        parameters { real<lower=0> g; real<lower=0, upper=1> b; real t; real<lower=0> v; }
        model { g ~ gamma(0.5, 2); b ~ beta(0.7, 3); t ~ student_t(4, 1, 2); v ~ inv_gamma(3, 1); }""",
    "mixture": """
        data { real weight; }
        parameters { real x; }
        model { target += log_sum_exp(normal_lpdf(x | 1, 0.02), weight + normal_lpdf(x | -0.2, 0.02)); }""",
    "wall": """
        data { real edge; int count; }
        parameters { real x; real<lower=0> rate; }
        transformed parameters { real twice = 2 * x; }
        model {
          if (x < edge) reject("x is ", x);
          x ~ normal(0, 1);
          rate ~ exponential(1);
          count ~ binomial(3, 0.5);
        }
        generated quantities { real y = normal_rng(0, 2 - x); }""",
}


@functools.cache
def model(name):
    return jigo.Model(code=PROGRAMS[name])


def gaussian(covariance):
    mean = np.linspace(-30, 30, len(covariance))
    return model("gaussian").bind({"K": len(mean), "mu": mean, "precision": np.linalg.inv(covariance)}), mean


def covariance_of(size, spikes):
    generator = np.random.default_rng(size)
    directions = np.linalg.qr(generator.normal(size=(size, spikes)))[0]
    scales = np.exp(generator.normal(0, 2, size))
    return (np.eye(size) + directions * np.geomspace(1e3, 10, spikes) @ directions.T) * np.outer(scales, scales)


@pytest.mark.parametrize(
    ("size", "spikes", "options", "metric"),
    [
        (1, 0, {}, "diagonal"),
        (9, 8, {}, "dense"),
        (200, 2, {}, "low-rank"),
        (9, 1, {"metric": "diag_e"}, "diagonal"),
        (9, 4, {"chains": 1, "draws": 4000}, "dense"),
        (9, 4, {"iter_warmup": 150, "thin": 2, "adapt_delta": 0.95}, "dense"),
    ],
)
def test_gaussians_are_reproduced(size, spikes, options, metric):
    covariance = covariance_of(size, spikes)
    density, mean = gaussian(covariance)
    posterior = sample(density, seed=1, **options)
    white = np.linalg.solve(np.linalg.cholesky(covariance), (posterior.draws("x").reshape(-1, size) - mean).T)
    assert abs(white.mean(1)).max() < 0.15
    assert abs(np.atleast_2d(np.cov(white)) - np.eye(size)).max() < 0.17
    assert abs((white**2).mean() - 1) < 0.17 / np.sqrt(size)
    assert posterior.details["metric"] == metric
    assert not posterior.stats.divergent.any()
    assert {
        key: posterior.settings[key] for key in options.keys() & posterior.settings.keys()
    }.items() <= options.items()


def test_a_correlated_gaussian_costs_few_gradients():
    posterior = sample(gaussian(covariance_of(9, 8))[0], seed=2)
    convergence = posterior.convergence("x")
    assert posterior.details["gradients"] / min(convergence.ess_bulk.min(), convergence.ess_tail.min()) < 5
    assert posterior.warnings == ()


def test_skewed_and_heavy_tails_are_reproduced():
    posterior = sample(model("shapes").bind({}), seed=1, draws=20_000)
    truths = {"g": stats.gamma(0.5, scale=0.5), "b": stats.beta(0.7, 3), "t": stats.t(4, 1, 2), "v": stats.invgamma(3)}
    levels = np.array([0.005, 0.05, 0.3, 0.5, 0.7, 0.95, 0.995])
    for name, truth in truths.items():
        shares = (posterior.draws(name).reshape(-1, 1) < truth.ppf(levels)).mean(0)
        assert np.all(abs(shares - levels) < 5 * np.sqrt(levels * (1 - levels) / 10_000)), name
    assert not posterior.stats.divergent.any()


def test_the_record_is_in_stans_coordinates():
    density = model("shapes").bind({})
    posterior = sample(density, seed=1, draws=50)
    assert posterior.stats.lp == pytest.approx(density.log_densities(posterior.unconstrained))
    assert posterior.draws("g") == pytest.approx(np.exp(posterior.unconstrained[..., 0]))


def test_a_seed_gives_the_same_draws_on_any_number_of_cores():
    density = model("shapes").bind({})
    one, three, other = (sample(density, seed=seed, cores=cores, draws=100) for seed, cores in [(5, 1), (5, 3), (6, 1)])
    assert np.array_equal(one.unconstrained, three.unconstrained)
    assert not np.array_equal(one.unconstrained, other.unconstrained)
    assert len(np.unique(one.unconstrained[:, -1, 0])) == 4


@pytest.mark.parametrize("seed", range(5))
def test_no_chain_stays_in_a_negligible_mode(seed):
    posterior = sample(model("mixture").bind({"weight": -60}), seed=seed, draws=200)
    assert posterior.draws("x").min() > 0.8


def test_chains_that_start_in_comparable_modes_weigh_them():
    posterior = sample(model("mixture").bind({"weight": -2}), seed=1, inits=[{"x": x} for x in (1, 1, -0.2, -0.2)])
    assert (posterior.draws("x") > 0.4).mean(1) == pytest.approx([1 / (1 + np.exp(-2))] * 4, abs=0.06)
    assert posterior.warnings == ()


def test_rejected_points_are_never_drawn_and_failed_quantities_are_reported():
    posterior = sample(model("wall").bind({"edge": 0, "count": 1}), seed=1, draws=4000, extra_gradients=0)
    x = posterior.draws("x")
    assert x.min() > 0
    assert x.mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.07)
    assert np.array_equal(posterior.draws("twice"), 2 * x)
    assert np.array_equal(np.isnan(posterior.draws("y")), x > 2)
    assert sum(f"failed in {(x > 2).sum():,} of 16,000" in warning for warning in posterior.warnings) == 1


def test_initial_values_may_be_partial_and_differ_by_chain():
    density = model("wall").bind({"edge": 5, "count": 1})
    inits = [{"x": 6}, {"x": 7, "rate": 2}]
    posterior = sample(density, seed=1, chains=2, draws=1, iter_warmup=0, step_size=1e-9, max_treedepth=2, inits=inits)
    assert posterior.draws("x").ravel() == pytest.approx([6, 7])
    assert posterior.draws("rate")[1] == pytest.approx(2)


@pytest.mark.parametrize(
    ("data", "inits", "words"),
    [
        ({"edge": 5, "count": 1}, None, "100 initial values.*x is .*line 6"),
        ({"edge": 0, "count": 1}, {"x": -1, "rate": 1}, "given initial values.*x is -1"),
    ],
)
def test_a_failure_to_start_names_its_cause(data, inits, words):
    with pytest.raises(EvaluationError, match=f"(?s){words}"):
        sample(model("wall").bind(data), seed=1, inits=inits)


@pytest.mark.parametrize(
    "option",
    [
        {"adapt_delta": 1},
        {"max_treedepth": 0},
        {"thin": 1.5},
        {"iter_warmup": -1},
        {"metric": "full"},
        {"step_size": float("nan")},
        {"inits": [{}]},
        {"inits": -1},
        {"extra_gradients": -1},
    ],
    ids=str,
)
def test_bad_options_are_refused_by_name(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        sample(model("shapes").bind({}), seed=1, **option)


def test_too_many_draws_are_refused():
    with pytest.raises(LimitError, match="thin"):
        sample(model("shapes").bind({}), seed=1, draws=10**9)


@pytest.mark.parametrize("iter_warmup", [0, 1, 9, 35, 36, 400])
def test_the_warm_up_is_as_long_as_asked(iter_warmup):
    posterior = sample(model("shapes").bind({}), seed=1, draws=3, iter_warmup=iter_warmup, max_treedepth=3)
    assert posterior.settings["iter_warmup"] == iter_warmup
    assert posterior.stats.tree_depth.max() <= 3
    assert np.isfinite(posterior.unconstrained).all()


def test_a_program_without_parameters_gives_independent_draws():
    k = jigo.Model(code="generated quantities { int k = poisson_rng(3); }").fit(method="nuts", seed=1).draws("k")
    assert k.shape == (4, 1000)
    assert k.mean() == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_ends_an_endless_run_and_its_threads(cores):
    reports, before = [], threading.active_count()

    def progress(done, total):
        reports.append((done, total))
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        sample(model("shapes").bind({}), seed=1, thin=10**7, cores=cores, progress=progress)
    assert 0 <= reports[0][0] < reports[0][1]
    assert threading.active_count() == before
