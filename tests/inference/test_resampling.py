"""Resampling the slowest coordinates leaves the posterior as it is, whatever the proposal."""

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.inference.chains import Chains
from jigo.inference.nuts import Options, sample
from jigo.inference.nuts.chain import Geometry, Tuning
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.proposal import Proposal
from jigo.inference.nuts.resampling import fit_resampler, sample_with_resampling
from jigo.inference.nuts.transform import Identity

RIDGE = jigo.Model(
    code="""data { int D; real height; } parameters { real a; vector[D] b; }
    model { target += -(a^2 + dot_self((b - height * a^2) / 0.2)) / 2; }"""
)


@pytest.fixture
def costly_gradients(monkeypatch):
    monkeypatch.setattr("jigo.inference.nuts.pilot._MOVE_NANOSECONDS", 0.0)


def test_the_proposals_density_is_that_of_its_draws():
    """Under q, the mean of 1 / q over a box is the box's volume. The density lacks a constant factor."""
    generator = np.random.default_rng(1)
    a = generator.gamma(3, size=1500)
    proposal = Proposal(np.column_stack([a, np.log(a) + generator.normal(0, 0.3, 1500)]), generator)
    rows = proposal.draw(generator, 200_000)
    small, large = (
        np.mean(((rows > low) & (rows < high)).all(1) * np.exp(-proposal.log_density(rows)))
        for low, high in (([1, 0], [2, 1]), ([4, 1], [7, 2.5]))
    )
    assert large / small == pytest.approx(3 * 1.5, rel=0.03)


@pytest.mark.parametrize(("size", "height"), [(2, 1.0), (14, 0.05)], ids=["all coordinates", "the slowest"])
def test_moves_from_a_misplaced_proposal_keep_the_posterior(size, height):
    """The proposal is fitted to draws whose `a` has the mean 0.7. Steps are so small that only the moves count."""
    density, generator = RIDGE.bind({"D": size, "height": height}), np.random.default_rng(2)
    a = np.sort(generator.normal(0.7, 1.3, (4, 400, 1)), 1)  # so that it is the slowest
    known = np.concatenate([a, height * a**2 + generator.normal(0, 0.2, (4, 400, size))], 2)
    ensemble, transform = Ensemble(density, Chains(4, 1, 1), 4, Options()), Identity(density)
    resampler = fit_resampler(ensemble, transform, known)
    assert 0 in resampler.positions
    kernels = [Geometry(transform, Metric(np.ones(size + 1)))] * 4, [Tuning(0.05, curvature=0, usual_depth=3)] * 4
    draws = sample_with_resampling(ensemble, resampler, kernels, known[:, 200].copy(), 3000, 1).points
    residuals = (draws[..., 1:] - height * draws[..., :1] ** 2) / 0.2
    assert stats.kstest(draws[..., 0].ravel(), "norm").statistic < 0.03
    assert stats.kstest(residuals.ravel(), "norm").statistic < 0.03


@pytest.mark.usefixtures("costly_gradients")
def test_a_curved_ridge_is_resampled_and_right_on_any_number_of_cores():
    one, two = (sample(RIDGE.bind({"D": 3, "height": 1.0}), seed=1, cores=cores) for cores in (1, 2))
    assert one.details["resampled"] == 4 and one.warnings == ()
    assert np.array_equal(one.draws("a"), two.draws("a"))
    assert (abs(one.draws("a")) > 1.96).mean() == pytest.approx(0.05, abs=0.025)


@pytest.mark.usefixtures("costly_gradients")
def test_the_switch_turns_it_off(monkeypatch):
    monkeypatch.setenv("JIGO_DISABLE", "resampling")
    assert sample(RIDGE.bind({"D": 3, "height": 1.0}), seed=1, extra_gradients=0).details["resampled"] == 0
