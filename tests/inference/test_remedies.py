"""What the sampler does unasked when a run would warn, and what a front such as CmdStan's may ask of it."""

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.compiler.options import DEVICES
from jigo.inference.nuts import Options, run, sample
from jigo.inference.nuts.chain import Draws
from jigo.inference.nuts.devices import Devices
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric, estimate_metric
from jigo.inference.nuts.stationarity import review
from jigo.inference.nuts.transform import Identity
from jigo.inference.nuts.walls import within_walls
from jigo.posterior import GENERATED, PARAMETERS, Posterior, Variable

BANANA = jigo.Model(code="parameters { real a; real b; } model { target += -(a^2 + ((b - a^2) / 0.3)^2) / 2; }")
FUNNEL = jigo.Model(
    code="parameters { real v; vector[4] x; } model { target += -v^2 / 18 - 2 * v - dot_self(x) * exp(-v) / 2; }"
)
SKEWED = jigo.Model(code="parameters { real<lower=0> g; real t; } model { g ~ gamma(2, 1); t ~ student_t(5, g, 1); }")


def test_a_run_that_would_warn_goes_on_and_says_so():
    fit = BANANA.fit(method="nuts", seed=1)
    assert fit.warnings == () and fit.draws("a").shape == (4, 1000)
    assert (abs(fit.draws("a")) > 1.96).mean() == pytest.approx(0.05, abs=0.03)
    assert f"{fit.posterior.details['repeats']} transitions for each draw" in str(fit.summary())
    assert "ウォームアップ" in str(fit.summary(lang="ja")) or "回の遷移" in str(fit.summary(lang="ja"))


def test_the_budget_bounds_the_extra_gradients():
    none, some = (sample(BANANA.bind({}), seed=1, extra_gradients=budget) for budget in (0, 10**5))
    assert none.details["remedies"] == [] and none.warnings
    assert some.details["gradients"] - none.details["gradients"] < 2 * 10**5


def test_divergences_are_cured_by_smaller_steps():
    """Whether a given run diverges at all depends on the processor's rounding, so several seeds are tried."""
    posteriors = [sample(FUNNEL.bind({}), seed=seed) for seed in range(1, 5)]
    assert any("smaller steps" in posterior.details["remedies"] and not posterior.warnings for posterior in posteriors)
    for posterior in posteriors:
        assert (posterior.draws("v") < -4).mean() == pytest.approx(stats.norm.cdf(-4 / 3), abs=0.05)


def test_a_warm_up_that_goes_badly_falls_back_to_stans(monkeypatch):
    monkeypatch.setattr("jigo.inference.nuts.warmup.estimate_metric", lambda *_: Metric(np.array([1e-4, 1.0])))
    posterior = sample(SKEWED.bind({}), seed=1, max_treedepth=7)
    assert "Stan's adaptation" in posterior.details["remedies"] and posterior.warnings == ()
    assert (posterior.draws("g") < 1).mean() == pytest.approx(stats.gamma.cdf(1, 2), abs=0.07)


def test_a_metric_from_gradients_that_overflow_is_usable():
    rows = np.random.default_rng(1).normal(size=(40, 3))
    with np.errstate(all="ignore"):
        metric = estimate_metric(rows, -rows * [1, np.inf, 1e200], 3, 100.0)
    assert np.isfinite([*metric.scale, *metric.stretch, metric.slowest]).all()


def test_an_option_that_the_user_set_is_kept():
    posterior = sample(
        FUNNEL.bind({}), seed=1, adapt_delta=0.7, max_treedepth=5, iter_warmup=200, extra_gradients=10**6
    )
    assert posterior.settings == {"adapt_delta": 0.7, "max_treedepth": 5, "iter_warmup": 200, "thin": 1}


def test_every_device_has_a_switch():
    assert Devices._fields == DEVICES


@pytest.mark.parametrize("device", [*DEVICES, ",".join(DEVICES)])
def test_no_device_changes_the_answer(device, monkeypatch):
    monkeypatch.setenv("JIGO_DISABLE", device)
    assert (sample(SKEWED.bind({}), seed=1).draws("g") < 1).mean() == pytest.approx(stats.gamma.cdf(1, 2), abs=0.07)


@pytest.mark.parametrize(("chains", "metric"), [(1, None), (3, "dense_e"), (2, "unit_e")])
def test_the_saved_warm_up_has_a_row_for_each_iteration(chains, metric):
    density = SKEWED.bind({})
    done = run(density, Options(iter_warmup=333, metric=metric, save_warmup=True), chains=chains, draws=10, seed=1)
    assert done.warmup_points.shape == (chains, 333, 2) and done.warmup_stats.step_size.shape == (chains, 333)
    assert done.warmup_stats.lp == pytest.approx(density.log_densities(done.warmup_points))


def test_a_given_metric_and_step_size_are_used_as_they_are():
    covariance = np.array([[1e4, 0.99], [0.99, 1e-4]])
    code = "data { cov_matrix[2] S; } parameters { vector[2] x; } model { x ~ multi_normal([0, 0]', S); }"
    density = jigo.Model(code=code).bind({"S": covariance})
    options = Options(iter_warmup=0, step_size=[0.7, 0.9], inv_metric=covariance)
    posterior = run(density, options, chains=2, seed=1, inits=0).posterior
    assert posterior.stats.step_size.tolist() == [0.7, 0.9] and posterior.stats.steps.mean() < 8
    assert np.cov(posterior.draws("x").reshape(-1, 2).T) == pytest.approx(covariance, rel=0.25)
    with pytest.raises(jigo.UsageError, match="positive definite"):
        run(density, Options(iter_warmup=0, inv_metric=np.array([[1, 2], [2, 1]])), seed=1)


def diagnosed(x, noise=0):
    variables = [Variable("x", PARAMETERS, ()), Variable("r", GENERATED, (noise,))]
    draws = {"x": x, "r": np.random.default_rng(1).normal(size=(*x.shape, noise))}
    return Posterior("nuts", variables, draws).warnings


def test_generated_quantities_do_not_raise_the_limit_on_a_parameters_rhat():
    x = np.random.default_rng(0).normal([[0.17], [0.17], [-0.17], [-0.17]], 1, (4, 1000))
    assert "above the limit of 1.01:" in diagnosed(x)[0] and diagnosed(x, noise=90)[0] == diagnosed(x)[0]


def test_the_rhat_of_frozen_chains_is_not_given_as_a_number():
    assert diagnosed(np.repeat(np.arange(4.0)[:, None], 100, 1))[0].startswith("R-hat is over 10 for x")


WALLS = {
    "uniform": ("real x;", "x ~ uniform(0, 100); x ~ normal(0, 1);", "x"),
    "an element": ("vector[2] v;", "target += uniform_lpdf(v[2] | 0, 50); v ~ normal(0, 1);", "v[2]"),
    "a loop": ("array[2] real v;", "for (k in 1:2) v[k] ~ normal(0, 1) T[0, ];", "v[1]"),
    "a support": ("matrix[2, 2] m;", "m[1, 2] ~ exponential(1e-9); to_vector(m) ~ normal(0, 1);", "m[1,2]"),
    "within a bound": ("real<upper=9> x;", "x ~ uniform(0, 20); x ~ normal(0, 1);", "x"),
}


@pytest.mark.parametrize("name", WALLS)
def test_a_bound_that_only_the_prior_states_causes_no_divergence(name):
    declaration, statements, element = WALLS[name]
    fit = jigo.Model(code=f"parameters {{ {declaration} }} model {{ {statements} }}").fit(method="nuts", seed=1)
    assert fit.warnings == () and "the bounds that the priors imply" in str(fit.summary())
    levels = np.array([0.05, 0.5, 0.95])
    shares = (fit.draws(element).reshape(-1, 1) < stats.halfnorm.ppf(levels)).mean(0)
    assert np.all(abs(shares - levels) < 5 * np.sqrt(levels * (1 - levels) / 800))
    points = fit.posterior.unconstrained[0, :20]
    assert fit.posterior.stats.lp[0, :20] == pytest.approx(fit.posterior.find_density().log_densities(points))


@pytest.mark.parametrize(
    "statements",
    [
        "if (y > 0) x ~ uniform(0, 9);",
        "x ~ uniform(y, y + 1);",
        "target += log_mix(0.5, uniform_lpdf(x | 0, 1), normal_lpdf(x | 0, 1));",
        "for (k in 1:0) x ~ uniform(0, 1);",
    ],
)
def test_a_support_that_does_not_always_hold_is_no_wall(statements):
    code = f"parameters {{ real x, y; }} model {{ [x, y] ~ std_normal(); {statements} }}"
    density = jigo.Model(code=code).bind({})
    assert within_walls(density, Identity(density), np.array([[0.01, 0.01], [0.9, 0.9]])) is None


@pytest.mark.parametrize("declared", ["real", "real<lower=0>"])
def test_a_hierarchys_scale_may_be_bounded_by_its_prior_alone(declared):
    y, tau = np.array([2.8, 0.8, -0.3, 0.7, -0.1, 0.1, 1.8, -1.2]), (np.arange(1000) + 0.5) / 1000
    code = f"""data {{ vector[8] y; }} parameters {{ {declared} tau; vector[8] u; }}
        model {{ tau ~ uniform(0, 1); u ~ normal(0, tau); y ~ normal(u, 1); }}"""
    fit = jigo.Model(code=code).fit({"y": y}, seed=1)
    weights = stats.norm.pdf(y[:, None], 0, np.hypot(1, tau)).prod(0)
    assert fit.warnings == () and fit.details["integrated"] == ["u"]
    assert fit["tau"].mean() == pytest.approx(tau @ weights / weights.sum(), abs=0.03)


def test_a_chain_whose_steps_have_vanished_counts_as_stuck():
    generator = np.random.default_rng(1)
    points, statistics = generator.normal(size=(4, 12, 50)), generator.normal(size=(4, 12, Statistic.SIZE))
    statistics[..., Statistic.STEP_SIZE] = [[0.4], [0.3], [1e-9], [0.5]]
    assert review(Draws(points, -points, statistics)) == ([0, 1, 3], [2], False)


@pytest.mark.parametrize("fault", ["shifted", "narrow", "slow", "slow under an outlier"])
def test_one_poor_element_of_a_long_parameter_is_named(fault):
    draws = np.random.default_rng(1).normal(size=(4, 1000, 600))
    assert Posterior("nuts", [Variable("x", PARAMETERS, (600,))], {"x": draws.copy()}).warnings == ()
    if fault == "shifted":
        draws[0, :, 77] += 0.6
    elif fault == "narrow":
        draws[0, :, 77] *= 0.3
    else:
        draws[..., 77] = np.repeat(draws[:, :40, 77], 25, axis=1)
        draws[0, 0, 77] += 1e3 * fault.endswith("outlier")
    assert "x[78]" in Posterior("nuts", [Variable("x", PARAMETERS, (600,))], {"x": draws}).warnings[0]


def test_no_move_takes_a_chain_where_the_gradient_is_undefined():
    """Beyond 3 the gradient is NaN, so a chain that a radial move took there would never leave."""
    code = """data { real one; } parameters { real x; }
        model { x ~ student_t(2, 0, 1); if (x > 3) target += asin(x / (one * x)) - pi() / 2; }"""
    posterior = sample(jigo.Model(code=code).bind({"one": 1}), seed=1, extra_gradients=0)
    assert posterior.draws("x").max() <= 3 and posterior.draws("x").min(1).max() < -3
    assert "divergent" in posterior.warnings[0]
