"""Pareto smoothing, against ArviZ and on degenerate ratios."""

import numpy as np
import pytest

from jigo.posterior.psis import k_limit, psis


@pytest.mark.parametrize(("draws", "efficiency"), [(4000, 1.0), (1000, 0.4), (100, 1.0)])
def test_weights_and_shapes_match_arviz(draws, efficiency):
    from arviz_stats.base import array_stats

    ratios = np.random.default_rng(1).normal(size=(draws, 3, 2)) ** 2 * [[0.05], [0.3], [0.6]]
    ours = psis(ratios, efficiency)
    weights, k = array_stats.psislw(-ratios, r_eff=efficiency, axis=0)
    assert ours.k == pytest.approx(k, abs=0.01)
    assert np.moveaxis(ours.log_weights, 0, -1) == pytest.approx(weights, abs=0.01)


def test_a_known_tail_is_recovered():
    ratios = np.random.default_rng(2).exponential(size=(20_000, 40, 1)) * [0.3, 0.9]
    assert psis(ratios).k.mean(axis=0) == pytest.approx([0.3, 0.9], abs=0.04)


def test_degenerate_columns_leave_their_neighbours_alone():
    sound = np.random.default_rng(3).normal(size=400)
    lone, missing, excluded = np.r_[0, np.full(399, -np.inf)], np.r_[np.nan, sound[1:]], np.r_[-np.inf, sound[1:]]
    result = psis(np.column_stack([sound, np.full(400, 7.0), lone, missing, excluded]))
    assert result.k[:4].tolist() == [psis(sound).k, -np.inf, np.inf, np.inf]
    assert result.ess[1:3] == pytest.approx([400, 1])
    assert result.log_weights[0, 4] == -np.inf and np.isfinite(result.k[4])


def test_few_draws_are_not_trusted():
    assert psis(np.arange(10.0)).k == np.inf
    assert (k_limit(100), k_limit(10_000)) == (0.5, 0.7)
