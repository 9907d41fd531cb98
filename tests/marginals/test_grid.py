import numpy as np
import pytest
from scipy import optimize, special, stats

from jigo import marginals as m
from jigo.marginals.storage import rebuild
from jigo.messages.errors import NoAnswerError

KNOWN = [
    m.Beta(14, 88),
    m.Beta(1, 21),
    m.Beta(21, 1),
    m.Beta(1, 1),
    m.Beta(0.1, 0.1),
    m.Beta(0.5, 0.8),
    m.Beta(130_001, 870_001),
    m.Beta(1e6, 1),
    m.Gamma(821, 5.11e9),
    m.Gamma(0.02, 1),
    m.Gamma(1, 1e-20),
    m.InvGamma(0.5, 1),
    m.InvGamma(2.1, 3),
    m.Normal(1.7e9, 0.5),
    m.Normal(0, 1e-12),
    m.Normal(-3e4, 1e15),
    m.StudentT(1, 5, 2),
    m.StudentT(2, 5, 2),
    m.StudentT(2.2, -500, 0.01),
    m.LogNormal(0, 3),
    m.Gamma(3, 1).affine(-1, 10),
]


@pytest.mark.parametrize("known", KNOWN, ids=repr)
def test_a_grid_recovers_closed_forms(known):
    grid = m.Grid.from_log_density(lambda x: known.logpdf(x) - 1234.5, *known.support())
    close = {"abs": 1e-7 * known.eti().width, "rel": 1e-12, "nan_ok": True}
    assert grid.log_normaliser == pytest.approx(-1234.5, abs=2e-7)
    assert [grid.mean(), grid.mode(), *grid.eti()] == pytest.approx([known.mean(), known.mode(), *known.eti()], **close)
    assert grid.sd() == pytest.approx(known.sd(), rel=1e-6, nan_ok=True)
    assert np.ravel(grid.hdi()) == pytest.approx(np.ravel(known.hdi()), **close)
    assert grid.pdf(known.median()) == pytest.approx(known.pdf(known.median()), rel=1e-6)
    assert rebuild(*grid.to_plain()).median() == grid.median()


@pytest.mark.parametrize(("first", "second", "sd"), [(-3, 4, 0.5), (-1000, 5000, 0.01), (1000, 1001, 0.01)])
def test_two_peaks(first, second, sd):
    a, b = stats.norm(first, sd), stats.norm(second, sd)
    grid = m.Grid.from_log_density(lambda x: np.logaddexp(np.log(0.3) + a.logpdf(x), np.log(0.7) + b.logpdf(x)))

    def reach(z):
        return np.sqrt(z**2 + 2 * np.log(7 / 3))

    z = optimize.brentq(lambda z: 0.6 * special.ndtr(-z) + 1.4 * special.ndtr(-reach(z)) - 0.05, 0, 5, xtol=1e-14)
    wanted = [first - z * sd, first + z * sd, second - reach(z) * sd, second + reach(z) * sd]
    assert np.ravel(grid.hdi()) == pytest.approx(wanted, abs=1e-7 * sd, rel=0)
    assert grid.mode() == pytest.approx(second, abs=1e-7 * sd, rel=0)
    assert grid.mean() == pytest.approx(0.3 * first + 0.7 * second, rel=1e-9)
    assert m.probability_greater(grid, m.Normal(second, sd)) == pytest.approx(0.35, abs=1e-8)
    assert m.probability_greater(m.Normal(second, sd), grid) == pytest.approx(0.65, abs=1e-8)


def test_kinks_cuts_and_plateaus():
    kinked = m.Grid.from_log_density(lambda x: -np.abs(x - 0.3))
    assert [kinked.mode(), kinked.sd(), kinked.hdi().high] == pytest.approx([0.3, 2**0.5, 0.3 + np.log(20)], abs=1e-6)
    cut = m.Grid.from_log_density(lambda x: np.where(x > 2, -x, np.nan))
    assert [cut.mode(), cut.mean(), *cut.hdi()[0]] == pytest.approx([2, 3, 2, 2 + np.log(20)], abs=1e-7)
    box = m.Grid.from_log_density(lambda x: np.where((x > 2) & (x < 6), 0, -np.inf))
    assert [box.mode(), box.log_normaliser, *box.hdi(0.5)[0]] == pytest.approx([4, np.log(4), 3, 5], abs=1e-6)
    wide = m.Grid.from_log_density(lambda x: -0.5 * ((x - 3) / 1e-3) ** 2, -1e10, 1e10)
    assert [wide.mean(), wide.sd()] == pytest.approx([3, 1e-3], rel=1e-8)


@pytest.mark.parametrize(
    ("log_density", "bounds"),
    [
        (lambda x: 0 * x, (None, None)),
        (lambda x: -np.log1p(x), (0, None)),
        (lambda x: -np.log(x) - x, (0, None)),
        (lambda x: -np.log1p(-x), (0, 1)),
        (lambda x: special.log_expit(x), (None, None)),
        (lambda x: np.logaddexp(-(x**2), -500), (None, None)),
    ],
)
def test_improper_densities_are_refused_by_name(log_density, bounds):
    with pytest.raises(NoAnswerError, match="slope is improper"):
        m.Grid.from_log_density(log_density, *bounds, name="slope")


@pytest.mark.parametrize(("nu", "rho"), [(2.5, 0.3), (9, -0.6), (400, 0.99)])
def test_matrix_entries_agree_with_scipys_matrices(nu, rho):
    scale = np.array([[4, 6 * rho], [6 * rho, 9]])
    for ours, oracle in [(m.WishartEntry, stats.wishart), (m.InvWishartEntry, stats.invwishart)]:
        entry, matrices = ours(nu, 6, rho), oracle(nu, scale)
        assert stats.kstest(matrices.rvs(2000, 1)[:, 0, 1], entry.cdf).pvalue > 1e-4
        if nu > 5:
            wanted = [matrices.mean()[0, 1], matrices.var()[0, 1] ** 0.5]
            assert [entry.mean(), entry.sd()] == pytest.approx(wanted)
            assert [entry._grid.mean(), entry._grid.sd()] == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("offset", [0, -1234.5, 77.7, 3e4])
def test_rounding_does_not_split_the_interval_of_a_flat_density(offset):
    grid = m.Grid.from_log_density(lambda x: np.log(x + 1) + offset - np.log(x + 1), 0, 1)
    for prob in (0.5, 0.8, 0.95):
        assert np.ravel(grid.hdi(prob)) == pytest.approx([(1 - prob) / 2, (1 + prob) / 2], abs=1e-5)
