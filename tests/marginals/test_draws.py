import numpy as np
import pytest
from scipy import stats

from jigo import marginals as m


def sample(known, seed=0, **options):
    low, high = known.support()
    return m.Draws(known.rvs((4000, 20), seed), lower=low, upper=high, **options)


@pytest.mark.parametrize(
    "known", [m.Gamma(3, 1), m.Beta(2, 9), m.StudentT(1), m.InvGamma(1.5, 1), m.Normal(1e9, 1), m.Beta(1, 21)], ids=repr
)
def test_one_peak(known):
    draws = sample(known)
    assert np.median(np.abs(draws.mode() - known.mode())) < 0.05 * known.eti(0.5).width
    (piece,) = draws.hdi()
    assert np.abs(known.cdf(np.transpose(piece)) - known.cdf(known.hdi()[0])).max() < 0.015
    assert draws.pdf(known.median()) == pytest.approx(known.pdf(known.median()), rel=0.12)
    assert draws.quantile(0.3) == pytest.approx(np.quantile(draws.values, 0.3, axis=0), rel=1e-14)


def test_bounds_are_reached_exactly():
    assert (sample(m.Gamma(0.5, 1)).mode() == 0).all()
    assert (sample(m.Beta(21, 1)).hdi().high == 1).all()
    hollow = sample(m.Beta(0.3, 0.3))
    first, second = hollow.hdi(0.8)
    assert (first.low == 0).all() and (second.high == 1).all()
    assert m.Beta(0.3, 0.3).cdf([first.high, second.low]).mean(axis=1) == pytest.approx([0.4, 0.6], abs=0.02)
    assert set(hollow.mode()) <= {0, 1}


def test_a_mode_beside_another_peak_or_a_bound():
    rng = np.random.default_rng(2)
    touching = m.Draws(rng.normal(size=(4000, 40)) + 4 * (rng.random((4000, 40)) < 0.3))
    assert np.sqrt(np.mean(touching.mode() ** 2)) < 0.07
    cut = m.Draws(stats.truncnorm(-0.9, np.inf, 0.9).rvs((4000, 100), rng), lower=0)
    assert np.sqrt(np.mean((cut.mode() - 0.9) ** 2)) < 0.14
    assert (sample(m.Beta(1, 0.5)).mode() == 1).all()


def test_regions_split_only_where_the_dip_is_low():
    rng = np.random.default_rng(1)
    noise, second = rng.normal(size=(4000, 20)), rng.random((4000, 20)) < 0.35
    apart = m.Draws(noise + 30 * second)
    assert np.median(apart.hdi(), axis=-1).ravel() == pytest.approx([-2.09, 2.09, 28.23, 31.77], abs=0.08)
    assert np.abs(apart.mode()).max() < 0.2
    boxes = m.Draws(rng.random((4000, 20)) + 5 * second)
    assert not boxes.hdi().contains(3).any()
    assert np.mean(m.Draws(noise + 3.3 * second).hdi().contains(1.85)) == 1


def test_integers_constants_and_missing_values():
    counts = m.Draws(m.NegBinomial(14, 4).rvs(20_000, 1))
    assert (counts.mode(), counts.hdi(), counts.eti()) == (3, m.NegBinomial(14, 4).hdi(), m.NegBinomial(14, 4).eti())
    wide = m.Draws(m.NegBinomial(5, 0.01).rvs(4000, 1))
    assert all(float(value).is_integer() for value in (wide.mode(), *wide.hdi()[0]))
    assert wide.hdi()[0] == pytest.approx(m.NegBinomial(5, 0.01).hdi()[0], abs=40)
    both = m.Draws(np.c_[np.full(100, 2.5), np.r_[np.nan, np.arange(99.0)]])
    for answer in (both.mean(), both.mode(), both.median(), both.hdi().low, both.sd() + 2.5):
        assert answer == pytest.approx([2.5, np.nan], nan_ok=True)
    assert m.Draws([1.5]).hdi() == ((1.5, 1.5),)


def test_repeated_draws_do_not_invent_peaks():
    rng = np.random.default_rng(2)
    for _ in range(10):
        sticky = m.Draws(np.repeat(rng.normal(size=1000), rng.geometric(0.25, 1000)))
        assert np.ravel(sticky.hdi()) == pytest.approx([-1.96, 1.96], abs=0.5)


def test_weights_move_the_answers():
    x = np.random.default_rng(3).normal(0, 2, 20_000)
    draws = m.Draws(x, weights=stats.norm(1, 1).pdf(x) / stats.norm(0, 2).pdf(x))
    assert [draws.mean(), draws.sd(), draws.mode(), *draws.hdi()[0]] == pytest.approx([1, 1, 1, -0.96, 2.96], abs=0.08)


@pytest.mark.parametrize("count", [1, 2, 23, 24, 25, 40, 100])
def test_few_draws_give_answers_within_their_range(count):
    values = np.random.default_rng(count).gamma(2, size=(count, 5))
    draws = m.Draws(values, lower=0)
    for answer in (draws.mode(), draws.hdi().low, draws.hdi().high):
        assert np.all((answer >= 0) & (answer <= values.max(axis=0)))
