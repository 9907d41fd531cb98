"""Large crossed effects, which are updated in blocks, against the posterior from dense linear algebra on a grid."""

import functools

import numpy as np
import pytest
from scipy import linalg, stats

import jigo

LEVELS, ROWS = 120, 2400
RANDOM = np.random.default_rng(1)
FIRST, SECOND = RANDOM.integers(LEVELS, size=(2, ROWS))
U, V = RANDOM.normal(size=(2, LEVELS))
NOISE = RANDOM.normal(size=ROWS)
HEAD = "data { int N; array[N] int i, j; vector[N] y; } parameters { real mu; real<lower=0> s, t; vector[120] u, v; }"
SHARES = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
CENTRED = "u ~ normal(0, s); v ~ normal(0, t); y ~ normal(mu + u[i] + v[j], 1);"
SPELLINGS = {
    "centred": CENTRED,
    "one of each": "u ~ normal(0, s); v ~ std_normal(); y ~ normal(mu + u[i] + t * v[j], 1);",
    "around the mean": "u ~ normal(mu, s); v ~ normal(0, t); for (n in 1:N) y[n] - v[j[n]] ~ normal(u[i[n]], 1);",
    "by hand": """u ~ std_normal(); v ~ std_normal(); y ~ normal(mu + s * u[i] + t * v[j], 2);
        target += -0.375 * dot_self(y - mu - s * u[i] - t * v[j]);""",
}


def outcome(spread):
    return 3 + 0.5 * U[FIRST] + spread * V[SECOND] + NOISE


def fit(statements, spread, priors="[s, t] ~ normal(0, 1);", **options):
    model = jigo.Model(code=f"{HEAD} model {{ {priors} {statements} }}")
    return model.fit({"i": FIRST + 1, "j": SECOND + 1, "y": outcome(spread)}, seed=1, **options)


@functools.cache
def on_a_grid(spread):
    """Grids of s, t and mu, and the log mass on them under half-normal scales and a flat mu."""
    design = np.hstack([np.eye(LEVELS)[FIRST], np.eye(LEVELS)[SECOND]])
    columns = np.column_stack([outcome(spread), np.ones(ROWS)])
    gram, crossed = design.T @ design, design.T @ columns
    s, mu = np.linspace(0.3, 0.7, 25), np.linspace(2.3, 3.7, 281)
    t = np.linspace(0.7 * spread, 1.4 * spread, 30) if spread else (np.arange(30) + 0.5) / 120
    log_mass, weights = np.empty((len(s), len(t), len(mu))), np.array([np.ones(len(mu)), -mu])
    for a, b in np.ndindex(log_mass.shape[:2]):
        scales = np.repeat([s[a], t[b]], LEVELS)
        lower = np.linalg.cholesky(gram + np.diag(scales**-2.0))
        half = linalg.solve_triangular(lower, crossed, lower=True)
        squares = np.einsum("im,ij,jm->m", weights, columns.T @ columns - half.T @ half, weights)
        log_mass[a, b] = -(squares + s[a] ** 2 + t[b] ** 2) / 2 - np.log(lower.diagonal() * scales).sum()
    return (s, t, mu), log_mass


def assert_matches(found, spread, log_prior=lambda mu: 0.0):
    grids, log_mass = on_a_grid(spread)
    log_mass = log_mass + log_prior(grids[2])
    for axis, name in enumerate(["s", "t", "mu"]):
        mass = np.moveaxis(np.exp(log_mass - log_mass.max()), axis, 0).sum((1, 2))
        half = (grids[axis][1] - grids[axis][0]) / 2
        quantiles = np.interp(
            SHARES, np.r_[0, mass.cumsum()] / mass.sum(), np.r_[grids[axis][0] - half, grids[axis] + half]
        )
        shares = (found.draws(name).reshape(-1, 1) < quantiles).mean(0)
        assert np.all(abs(shares - SHARES) < 5 * np.sqrt(SHARES * (1 - SHARES) / 1000)), name
    assert found.warnings == ()


@pytest.mark.parametrize("spread", [1, 0], ids=["both vary", "one does not"])
@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_exact_posterior(name, spread):
    found = fit(SPELLINGS[name], spread)
    assert found.posterior.details["alternated"] == [["u"], ["v"]]
    assert_matches(found, spread)
    points = found.posterior.unconstrained[0, :20]
    assert found.posterior.stats.lp[0, :20] == pytest.approx(found.posterior.find_density().log_densities(points))


def test_a_prior_that_is_not_normal_counts():
    found = fit(f"mu ~ double_exponential(0, 0.25); {CENTRED}", 1, draws=2000)
    assert found.posterior.details["alternated"]
    assert_matches(found, 1, stats.laplace(0, 0.25).logpdf)
    assert found.draws("mu").mean() < fit(CENTRED, 1).draws("mu").mean() - 0.02


def test_a_prior_that_rejects_most_sweeps_is_left_to_nuts():
    found = fit(f"mu ~ student_t(30, 2.8, 0.02); {CENTRED}", 1)
    assert not found.posterior.details["alternated"]
    assert_matches(found, 1, stats.t(30, 2.8, 0.02).logpdf)


def test_a_branch_that_the_start_does_not_take_counts():
    found = fit(f"if (mu > 2.95) target += 0.5; {CENTRED}", 1, draws=2000)
    assert_matches(found, 1, lambda mu: 0.5 * np.clip((mu - 2.95) / 0.005 + 0.5, 0, 1))


def test_an_improper_prior_on_a_scale_is_not_passed_in_silence():
    found = fit(CENTRED, 0.2, priors="s ~ normal(0, 1); target += -log(t);", draws=200)
    assert any("improper" in warning for warning in found.warnings)


def test_a_scale_whose_sign_is_free_keeps_both_modes():
    model = jigo.Model(
        code=f"""{HEAD.replace("s, t;", "s; real t;")}
        model {{ [s, t] ~ normal(0, 1); {SPELLINGS["one of each"]} }}"""
    )
    for seed in range(1, 5):
        found = model.fit({"i": FIRST + 1, "j": SECOND + 1, "y": outcome(1)}, seed=seed, draws=200, extra_gradients=0)
        assert not found.posterior.details["alternated"]
        assert found.warnings or abs(found.prob("t > 0") - 0.5) < 0.15


def test_the_draws_do_not_depend_on_the_cores_and_check_names_the_blocks():
    one, two = (fit(CENTRED, 1, cores=cores, draws=50, thin=2) for cores in (1, 2))
    assert np.array_equal(one.draws("u"), two.draws("u"))
    data = {"i": FIRST + 1, "j": SECOND + 1, "y": outcome(1)}
    assert "one block at a time: u; v." in str(one.model.check(data))
