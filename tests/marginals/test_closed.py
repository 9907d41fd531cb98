import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from jigo import JigoError
from jigo import marginals as m
from jigo.marginals.storage import rebuild

CONTINUOUS = [
    (m.Beta(14, 88), stats.beta(14, 88)),
    (m.Beta(0.5, 9), stats.beta(0.5, 9)),
    (m.Beta(7, 1), stats.beta(7, 1)),
    (m.Gamma(2.5, 3.5), stats.gamma(2.5, scale=1 / 3.5)),
    (m.Gamma(0.7, 2), stats.gamma(0.7, scale=0.5)),
    (m.InvGamma(3.5, 2), stats.invgamma(3.5, scale=2)),
    (m.Normal(3, 2), stats.norm(3, 2)),
    (m.StudentT(4, 1, 3), stats.t(4, 1, 3)),
    (m.LogNormal(1, 0.8), stats.lognorm(0.8, scale=np.e)),
    (m.BetaPrime(3, 5, 2), stats.betaprime(3, 5, scale=2)),
    (m.BetaPrime(1, 4, 2), stats.lomax(4, scale=2)),
    (m.Gamma(4, 9).transform("inv_sqrt"), stats.gengamma(4, -2, scale=3)),
    (m.InvGamma(4, 9).transform("sqrt"), stats.gengamma(4, -2, scale=3)),
    (m.Gamma(3, 1).transform("log"), stats.loggamma(3)),
    (m.Beta(3, 1).transform("logit"), stats.genlogistic(3)),
    (m.Beta(3, 1).transform("inv"), stats.pareto(3)),
    (m.Normal(0.5, 0.5).transform("inv_logit"), stats.johnsonsb(-1, 2)),
    (m.Beta(2, 5).affine(-3, 4), stats.beta(5, 2, 1, 3)),
    (m.Drawn([0, 1, 4], [0, 7, 0]), stats.triang(0.25, 0, 4)),
    (m.WishartEntry(2, 1.5, 0), stats.laplace(0, 1.5)),
]
DISCRETE = [
    (m.BetaBinomial(30, 3, 5), stats.betabinom(30, 3, 5)),
    (m.BetaBinomial(40, 0.2, 0.3), stats.betabinom(40, 0.2, 0.3)),
    (m.BetaBinomial(1, 3, 5), stats.bernoulli(3 / 8)),
    (m.BetaBinomial(50_000, 30, 5), stats.betabinom(50_000, 30, 5)),
    (m.NegBinomial(14, 4), stats.nbinom(14, 0.8)),
    (m.NegBinomial(0.5, 0.01), stats.nbinom(0.5, 1 / 101)),
    (m.BetaNegBinomial(5, 6, 7.5), stats.betanbinom(5, 6, 7.5)),
]
P = np.array([1e-6, 0.025, 0.4, 0.9, 0.9999])


def shortest(oracle, prob):
    def width(p):
        return oracle.ppf(p + prob) - oracle.ppf(p)

    inner = optimize.minimize_scalar(width, bounds=(0, 1 - prob), options={"xatol": 1e-12}).x
    start = min([0, 1 - prob, inner], key=width)
    return oracle.ppf([start, start + prob])


@pytest.mark.parametrize(
    ("ours", "oracle"), CONTINUOUS, ids=[f"{i}-{b.dist.name}" for i, (_, b) in enumerate(CONTINUOUS)]
)
def test_continuous_agree_with_scipy(ours, oracle):
    x = oracle.ppf(P)
    for method, at in [("ppf", P), ("isf", P), ("cdf", x), ("sf", x), ("pdf", x)]:
        assert getattr(ours, method)(at) == pytest.approx(getattr(oracle, method)(at), rel=1e-7), method
    assert [ours.mean(), ours.std()] == pytest.approx([oracle.mean(), oracle.std()], rel=1e-7, abs=1e-12)
    assert ours.support() == oracle.support()
    assert ours.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert ours.pdf([-np.inf, np.inf]).tolist() == [0, 0]
    (piece,) = ours.hdi(0.9)
    assert piece == pytest.approx(shortest(oracle, 0.9), abs=1e-6 * oracle.std())
    assert oracle.pdf(ours.mode()) >= oracle.pdf(oracle.ppf(np.linspace(0.001, 0.999, 999))).max() * (1 - 1e-7)
    assert stats.kstest(ours.rvs(500, 1), oracle.cdf).pvalue > 1e-4
    name, arrays = ours.to_plain()
    again = rebuild(name, json.loads(json.dumps({key: value.tolist() for key, value in arrays.items()})))
    assert again.cdf(x) == pytest.approx(ours.cdf(x), rel=1e-12)


@pytest.mark.parametrize(("ours", "oracle"), DISCRETE, ids=[repr(a) for a, _ in DISCRETE])
def test_counts_agree_with_scipy(ours, oracle):
    k = np.arange(min(oracle.support()[1], 60_000) + 1)
    masses = oracle.pmf(k)
    assert np.allclose(ours.pmf(k), masses, rtol=1e-8, atol=1e-300)
    assert [ours.mean(), ours.sd()] == pytest.approx([oracle.mean(), oracle.std()])
    assert ours.mode() == masses.argmax()
    quantiles = np.searchsorted(masses.cumsum(), P)
    assert ours.quantile(P).tolist() == ours.isf(1 - P).tolist() == quantiles.tolist()
    assert ours.cdf(quantiles + 0.5) == pytest.approx(masses.cumsum()[quantiles], rel=1e-8)
    order = np.argsort(-masses)
    chosen = order[: np.searchsorted(masses[order].cumsum(), 0.9) + 1]
    assert k[ours.hdi(0.9).contains(k)].tolist() == sorted(chosen)
    assert ours.rvs(4000, 1).mean() == pytest.approx(oracle.mean(), abs=4.5 * oracle.std() / 4000**0.5)


@pytest.mark.parametrize("prob", [0.01, 0.5, 0.95, 0.9999])
def test_many_hdis_hold_their_mass_between_equal_densities(prob):
    a, b = 1 + 10 ** np.random.default_rng(1).uniform(-4, 9, (2, 2000))
    for ours in (m.Beta(np.minimum(a, b), np.maximum(a, b)), m.Gamma(a, b), m.InvGamma(a - 0.9, b), m.BetaPrime(a, b)):
        ((low, high),) = ours.hdi(prob)
        assert np.allclose(ours.cdf(high) - ours.cdf(low), prob, rtol=0, atol=1e-7)
        clear = (low > 1e-300) & (ours.support().high - high > 1e-9)
        assert np.allclose(ours.logpdf(low)[clear], ours.logpdf(high)[clear], rtol=0, atol=1e-4)


def test_beta_shapes_mix_in_one_call():
    beta = m.Beta([0.1, 1, 21, 1, 14, 0.5], [0.1, 21, 1, 1, 88, 0.9])
    region = beta.hdi()
    assert np.ravel(region.element(0)) == pytest.approx([0, 0.361776246451285, 0.638223753548715, 1], abs=1e-11)
    assert np.ravel(region.element(1)) == pytest.approx([0, 1 - 0.05 ** (1 / 21)])
    assert np.ravel(region.element(2)) == pytest.approx([0.05 ** (1 / 21), 1])
    assert np.ravel(region.element(3)) == pytest.approx([0.025, 0.975])
    assert np.ravel(region.element(4)) == pytest.approx([0.073879444698816, 0.20469226126969], abs=1e-11)
    (_, left), (right, _) = region.element(5)
    assert beta[5].pdf(left) == pytest.approx(beta[5].pdf(right))
    assert beta.mode() == pytest.approx([0, 0, 1, 0.5, 0.13, 0])
    assert beta[4].one_sided(0.9) == pytest.approx((0, stats.beta(14, 88).ppf(0.9)))
    assert beta[4].one_sided(0.9, "lower") == pytest.approx((stats.beta(14, 88).ppf(0.1), 1))


def test_moments_that_diverge_or_nearly_cancel():
    assert np.isnan(m.StudentT(1).mean())
    assert m.StudentT(2).sd() == m.InvGamma(1, 1).mean() == m.BetaNegBinomial(1, 2, 1).sd() == np.inf
    assert m.Gamma(1e12, 1e12).transform("inv_sqrt").sd() == pytest.approx(0.5e-6, rel=1e-9)


def test_probability_greater():
    a, b = stats.beta(3, 2), stats.beta(61, 41)
    wanted = integrate.quad(lambda x: a.sf(x) * b.pdf(x), 0, 1, epsabs=1e-13)[0]
    assert m.probability_greater(m.Beta(3, 2), m.Beta(61, 41)) == pytest.approx(wanted, abs=1e-11)
    shifts, scales = np.array([[0.5], [-3], [-8]]), np.array([1e-4, 1, 1e4])
    wanted = stats.norm.cdf(shifts / np.hypot(scales, 1))
    assert m.probability_greater(m.Normal(shifts, scales), m.Normal(0, 1)) == pytest.approx(wanted, abs=1e-11)
    # Much of each mass lies nearer to a bound than floats can tell.
    assert m.probability_greater(m.Beta(0.001, 1), m.Beta(0.003, 1)) == pytest.approx(0.25, abs=1e-7)
    assert m.probability_greater(m.Beta(1, 0.01), m.Beta(1, 0.03)) == pytest.approx(0.75, abs=1e-6)
    assert m.probability_greater(m.Gamma(3, 2), m.Gamma(5, 7)) == pytest.approx(stats.beta(5, 3).cdf(7 / 9), abs=1e-11)
    die = m.BetaBinomial(5, 1, 1)
    assert m.probability_greater(die, die) == pytest.approx(15 / 36)
    assert m.probability_greater(die, die, or_equal=True) == pytest.approx(21 / 36)
    assert m.probability_greater(m.Beta(1, 1), die) == pytest.approx(1 / 6)


def test_stacks_and_draws_survive_storage():
    draws = m.Draws(np.arange(50), lower=0, weights=np.arange(50) + 1)
    stack = m.Stack([m.Beta(2, 3), m.Gamma(2, 1).transform("log").affine(2, 1), draws, m.Normal(7, 1)], (2, 2))
    again = rebuild(*stack.to_plain())
    assert again.median() == pytest.approx(stack.median())
    assert again[1, 0].discrete


@pytest.mark.parametrize(
    "call",
    [
        lambda: m.Beta(0, 1),
        lambda: m.Beta([1, 2], [1, 2, 3]),
        lambda: m.Normal("a", 1),
        lambda: m.Normal(0, 1).hdi(95),
        lambda: m.Normal(0, 1).transform("log"),
        lambda: m.Normal(0, 1).rvs(-1),
        lambda: m.Normal(0, 1).stan("a; b"),
        lambda: m.BetaBinomial(2.5, 1, 1),
        lambda: m.Drawn([0, 1], [1, -1]),
        lambda: rebuild("beta", {"alpha": 1}),
        lambda: rebuild("rebuild", {}),
    ],
)
def test_faults_are_refused(call):
    with pytest.raises(JigoError):
        call()


def test_answers_need_neither_scipy_stats_nor_optimize():
    code = "import sys, jigo.marginals as m; m.Beta(2, 3).hdi(); m.Drawn([0, 1], [1, 2]).hdi(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy.stats", "scipy.optimize"} & set(loaded)
