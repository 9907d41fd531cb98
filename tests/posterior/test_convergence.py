"""R-hat, ESS and MCSE against ArviZ, and the warnings that they lead to."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from jigo.posterior import GENERATED, Posterior, SamplerStats, Variable
from jigo.posterior.convergence import convergence, energy_fraction


def autoregressive(correlation, shape, seed=1):
    values = np.random.default_rng(seed).normal(size=shape)
    for step in range(1, shape[1]):
        values[:, step] = correlation * values[:, step - 1] + np.sqrt(1 - np.square(correlation)) * values[:, step]
    return values


def posterior(stats=None, settings=None, generated=(), **draws):
    variables = [
        Variable(name, GENERATED if name in generated else "parameters", x.shape[2:]) for name, x in draws.items()
    ]
    return Posterior("nuts", variables, draws, stats=stats, settings=settings)


@pytest.mark.parametrize(("chains", "length"), [(4, 1000), (2, 302), (3, 20), (2, 8)])
def test_diagnostics_agree_with_arviz(chains, length):
    base = autoregressive(np.array([-0.7, 0, 0.3, 0.7, 0.9, 0.995]), (chains, length, 6))
    offset = np.arange(chains)[:, None, None]
    draws = np.concatenate([base, np.exp(3 * base), np.round(2 * base), base + offset, base * (1 + offset)], axis=2)
    ours, axes = convergence(draws), {"chain_axis": 0, "draw_axis": 1}
    np.testing.assert_allclose(ours.rhat, array_stats.rhat(draws, **axes), rtol=1e-9)
    np.testing.assert_allclose(ours.ess_bulk, array_stats.ess(draws, **axes), rtol=1e-9)
    np.testing.assert_allclose(
        ours.ess_tail, array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes), rtol=1e-9
    )
    np.testing.assert_allclose(ours.mcse, array_stats.mcse(draws, **axes), rtol=1e-9)


def test_one_chain_of_odd_length_has_the_theoretical_ess():
    found = convergence(autoregressive(0.5, (1, 2001, 40)))
    assert found.ess_bulk.mean() == pytest.approx(2001 * (1 - 0.5) / (1 + 0.5), rel=0.1)
    assert found.rhat.max() < 1.02


def test_scale_and_offset_do_not_matter():
    base = autoregressive(0.5, (4, 200))
    found = convergence(np.stack([base, 1e-200 * base, 1e200 * base, 1e9 + base], axis=-1))
    np.testing.assert_allclose(found.mcse / [1, 1e-200, 1e200, 1], found.mcse[0], rtol=1e-5)
    np.testing.assert_allclose(found.ess_bulk, found.ess_bulk[0], rtol=1e-5)


def test_constants_and_nan_have_no_diagnostics():
    base = autoregressive(0, (4, 100))
    draws = np.stack(
        [0 * base, 1 + 1e-16 * base, np.where(base > 2, np.nan, base), np.full_like(base, np.inf)], axis=-1
    )
    assert np.isnan(convergence(draws)).all()


def test_energy_fraction_is_twice_one_minus_the_correlation():
    np.testing.assert_allclose(energy_fraction(autoregressive(0.8, (2, 20_000))), 0.4, rtol=0.1)


def test_a_sound_fit_of_thousands_of_parameters_is_quiet():
    z = autoregressive(0.55, (4, 1000, 2000))
    constants = {"one": np.ones((4, 1000)), "unset": np.full((4, 1000), np.nan), "rare": 1.0 * (z[..., 0] > 3)}
    constants["infinite"] = np.where(z[..., 1] > -0.1, np.inf, 0)
    fit = posterior(z=z, **constants, generated=constants)
    assert fit.convergence("z").rhat.max() > 1.01
    assert fit.warnings == ()


def test_one_bad_element_among_many_is_named():
    z = autoregressive(0, (4, 1000, 10, 20))
    z[0, :, 6, 2] += 1
    rhat, bulk, *_ = posterior(a=z[..., 0, 0], z=z).warnings
    assert rhat.startswith("R-hat is 1.") and "for z[7,3], above the limit of 1.017" in rhat and "iter_warmup" in rhat
    assert "for z[7,3], below the limit of 400" in bulk and "Raise draws" in bulk
    assert "z[7,3] の R-hat" in rhat.ja


def test_sampler_statistics_name_the_number_the_limit_and_the_remedy():
    first = np.arange(4000).reshape(4, 1000)
    energy = autoregressive(np.array([0, 0, 0.97, 0]), (4, 1000))
    stats = SamplerStats(divergent=first < 12, tree_depth=np.where(first < 4000, 10, 3), energy=energy)
    settings = {"max_treedepth": 10, "adapt_delta": 0.95}
    divergent, depth, fraction = posterior(stats, settings, a=autoregressive(0, (4, 1000))).warnings
    assert "12 of 4,000" in divergent and "0.3%; the limit is 0" in divergent and "adapt_delta to 0.99" in divergent
    assert "(100%; the limit is 1%)" in depth and "max_treedepth to 12" in depth
    assert "in chain 3, below the limit of 0.3" in fraction


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (np.ones((4, 100)), "No parameter moved"),
        (np.arange(4.0).repeat(100).reshape(4, 100), "R-hat is"),
        (autoregressive(0, (4, 3)), "at least 4 draws"),
    ],
)
def test_degenerate_chains_are_not_taken_for_sound(draws, words):
    assert words in posterior(a=draws).warnings[0]


def test_a_quantity_that_is_sometimes_nan_is_named():
    a = autoregressive(0, (4, 1000))
    (warning,) = posterior(a=a, b=np.where(np.arange(1000) < 2, np.nan, a), generated=["b"]).warnings
    assert warning.startswith("b is NaN in 8 of 4,000 draws")
