"""State-space models, with answers from integrating the states out by dense linear algebra."""

import numpy as np
import pytest
from inference.geometry import check_change_of_variables
from scipy import stats

import jigo
from jigo.inference.nuts import sample
from jigo.model.centring import find_hierarchy

T = 40
NOISE = np.random.default_rng(3).normal(size=(3, T))
Y = NOISE[0].cumsum() * 0.3 + NOISE[1] * 0.5
HEAD = "data { vector[40] y; array[40] int k; } parameters { real<lower=0> s; real<lower=0> r; "
PRIORS = "s ~ normal(0, 1); r ~ lognormal(-0.5, 0.5); "
PROGRAMS = {
    "an autoregression around a mean": (
        """real m; real<lower=-1, upper=1> phi; vector[40] h; } model { m ~ normal(0, 1);
        h[1] ~ normal(m, s / sqrt(1 - phi^2)); h[2:] ~ normal(m + phi * (h[:39] - m), s);
        y ~ normal(0, r * exp(h / 2));""",
        ("h",),
        1,
    ),
    "a trend and a season": (
        """vector[40] level; vector[40] season; } model { level[3:] ~ normal(2 * level[2:39] - level[:38], s);
        for (t in 4:40) sum(season[t - 3:t]) ~ normal(0, 0.3 * s); y ~ normal(level + season, r);""",
        ("level", "season"),
        6,
    ),
    "counts with a slope and overdispersion": (
        """real b; vector[40] level; vector[40] e; } model { b ~ normal(0, 1); level[2:] ~ normal(level[:39], s);
        e ~ normal(0, r); k ~ poisson_log(level + b * y + e);""",
        ("level", "e"),
        2,
    ),
    "several series in a matrix": (
        """matrix[2, 20] a; } model { for (t in 2:20) a[:, t] ~ normal(a[:, t - 1], sqrt(s));
        y ~ normal(to_vector(a), r);""",
        ("a",),
        1,
    ),
}


def bound(rest):
    code = HEAD + rest.replace("model {", "model { " + PRIORS) + " }"
    return jigo.Model(code=code).bind({"y": Y, "k": np.rint(np.exp(1 + Y / 2 + NOISE[2] / 3))})


@pytest.mark.parametrize(("rest", "names", "width"), PROGRAMS.values(), ids=PROGRAMS)
def test_a_series_is_found_and_has_the_right_jacobian_and_gradient(rest, names, width):
    density = bound(rest)
    found = find_hierarchy(density, np.random.default_rng(2).uniform(-2, 2, density.dim))
    assert (found.series.names, found.series.width, list(found.latents)) == (names, width, [])
    check_change_of_variables(density, found)


def test_an_autoregression_with_noise_matches_quadrature_down_the_neck():
    density = bound(
        """real<lower=0, upper=1> phi; vector[40] h; } model { h[1] ~ normal(0, s / sqrt(1 - phi^2));
        for (t in 2:40) h[t] ~ normal(phi * h[t - 1], s); y / 3 ~ normal(h, r);"""
    )
    y = Y / 3
    scales, phis = (np.arange(300) + 0.5) / 250, (np.arange(100) + 0.5) / 100
    logs = []
    for phi in phis:
        values, vectors = np.linalg.eigh(phi ** abs(np.subtract.outer(range(T), range(T))) / (1 - phi**2))
        variances = scales[:, None, None] ** 2 * values + scales[::3, None] ** 2
        logs.append(-(np.log(variances) + (y @ vectors) ** 2 / variances).sum(-1) / 2)
    mass = np.exp(logs) * stats.norm.pdf(scales)[:, None] * stats.lognorm(0.5, scale=np.exp(-0.5)).pdf(scales[::3])
    posterior = sample(density, seed=1, draws=5000)
    for name, grid, marginal in [("s", scales, mass.sum((0, 2))), ("phi", phis, mass.sum((1, 2)))]:
        levels = np.array([0.05, 0.5, 0.95])
        ends = np.interp(levels, marginal.cumsum() / mass.sum(), grid + grid[0])
        assert (posterior.draws(name).reshape(-1, 1) < ends).mean(0) == pytest.approx(levels, abs=0.025)
    assert posterior.details["standardised"] == ["h"]
    assert not posterior.stats.divergent.any()


def test_a_long_series_far_from_zero_needs_few_gradients():
    generator = np.random.default_rng(1)
    y = 1e6 + 100 * generator.normal(size=2000).cumsum() + 300 * generator.normal(size=2000)
    code = """data { int T; vector[T] y; } parameters { vector[T] level; real<lower=0> s; real<lower=0> r; }
        model { level[2:] ~ normal(level[:T - 1], s); y ~ normal(level, r); }"""
    posterior = sample(jigo.Model(code=code).bind({"y": y}), seed=1, draws=250)
    assert [posterior.draws(name).mean() for name in "sr"] == pytest.approx([100, 300], rel=0.15)
    assert posterior.stats.steps.mean() < 8
    assert min(posterior.convergence(name).ess_bulk for name in "sr") > 300


def test_a_seed_gives_the_same_draws_on_any_number_of_cores():
    density = bound(PROGRAMS["counts with a slope and overdispersion"][0])
    one, four = (sample(density, seed=5, draws=50, cores=cores).unconstrained for cores in (1, 4))
    assert np.array_equal(one, four)
