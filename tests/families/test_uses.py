from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special, stats

import jigo
from jigo import JigoError
from jigo import families as f
from jigo.messages.errors import DataError, NoAnswerError


def test_a_million_posteriors_in_one_call():
    heads = np.arange(10**6) % 101
    coins = f.Binomial(f.Beta(2, 9)).update_each(heads, trials=100)
    assert np.array_equal(coins.eap(), (heads + 2) / 111)
    assert np.allclose(coins.mle(), heads / 100)
    assert coins.prior_worth() == 11
    assert "999,988" in repr(coins)


def test_data_near_a_billion_lose_nothing():
    offsets = np.random.default_rng(0).integers(-8, 9, (50, 2)) / 8
    for make, y in [
        (lambda at: f.NormalMeanPrecision(f.NormalGamma(at, 1, 2, 1)), offsets[:, 0]),
        (lambda at: f.NormalMean(f.Normal(at, 3), 1), offsets[:, 0]),
        (lambda at: f.MultiNormalMean(f.MultiNormal([at, at], 3), 1), offsets),
        (lambda at: f.MultiNormalMeanCovariance(f.NormalInvWishart([at, at], 1, 4, 1)), offsets),
    ]:
        near, far = make(0).update(y), make(1e9).update(y + 1e9)
        assert far.log_evidence() == pytest.approx(near.log_evidence(), abs=1e-10)
        assert far.loo() == pytest.approx(near.loo(), abs=1e-6)
    # The prior's mean is far from the data too.
    y, kappa = [Fraction(one) + 10**9 for one in offsets[:, 0]], Fraction(1, 2**70)
    wanted = 1 + (sum(one**2 for one in y) - sum(y) ** 2 / (50 + kappa)) / 2
    fit = f.NormalMeanPrecision(f.NormalGamma(0, float(kappa), 2, 1)).update(offsets[:, 0] + 1e9)
    assert fit.posterior.beta == pytest.approx(float(wanted), rel=1e-12)


def test_flat_priors_give_the_classical_intervals():
    rng = np.random.default_rng(1)
    t = rng.integers(-8, 9, 40) / 8
    y = 3 + 2 * t + rng.normal(size=40)
    mean = f.NormalMeanVariance(f.NormalInvGamma(0, 0, -0.5, 0)).update(y).posterior["mean"]
    assert mean.eti() == pytest.approx(stats.ttest_1samp(y, 0).confidence_interval())
    line, start = stats.linregress(t, y), f.LinearRegression(f.MultiNormalInvGamma([0, 0], 0, -1, 0))
    x = np.c_[np.ones(40), t + 1e9]
    first = start.update(y[0], x=x[0])
    assert "improper" in repr(first)
    slope = first.update(y[1:], x=x[1:]).posterior["coefficients"][1]
    assert [slope.nu, slope.mu, slope.sigma] == pytest.approx([38, line.slope, line.stderr], rel=1e-6)
    for question in (first.eap, first.mle, first.predictive, first.loo, first.draws, first.log_evidence):
        with pytest.raises(NoAnswerError):
            question()
    for y_bad, x_bad in [(y, np.c_[t, 0.3 * t]), (0.1 + 0.7 * t, np.c_[np.ones(40), t])]:
        with pytest.raises(NoAnswerError):
            start.update(y_bad, x=x_bad).eap()
    with pytest.raises(NoAnswerError):
        f.NormalMeanPrecision(f.NormalGamma.flat()).update([0.1] * 7).eap()
    with pytest.raises(NoAnswerError):
        f.Bernoulli(f.Beta(0, 0)).update([1, 1]).posterior.hdi()


def test_labelled_counts():
    words = Counter(["the", "cat", "sat", "on", "the", "mat", "and", "the", "cat", "ran"])
    fit = f.Categorical(f.Dirichlet(1, [*words, "<dog>"])).update(words)
    one_by_one = f.Categorical(fit.prior).update(list(words.elements()))
    assert fit.posterior["the"].mean() == pytest.approx(4 / 18)
    assert fit.log_predictive("<dog>") == pytest.approx(np.log(1 / 18))
    assert fit.log_evidence() == pytest.approx(one_by_one.log_evidence())
    assert fit.loo() == pytest.approx(one_by_one.loo())
    assert "Observations: 10\n" in repr(fit)
    assert f.Multinomial(fit.prior).update(words).eap() == pytest.approx(fit.eap())
    assert fit.predictive(18)["cat"].mean() == pytest.approx(3)
    assert "&lt;dog&gt;" in fit._repr_html_()
    assert "<dog>" not in fit._repr_html_()
    with pytest.raises(DataError, match="bird"):
        fit.update(["cat", "bird"])


def test_concentration_by_evidence():
    rng = np.random.default_rng(2)
    counts = rng.multinomial(500, rng.dirichlet(np.full(200, 0.3)))
    best = optimize.minimize_scalar(
        lambda a: -stats.dirichlet_multinomial.logpmf(counts, np.full(200, a), 500), bounds=(0.01, 9)
    )
    assert f.Dirichlet.by_evidence(counts).alpha[0] == pytest.approx(best.x, abs=1e-4)
    assert f.Dirichlet.by_evidence({f"w{i}": n for i, n in enumerate(counts)}).alpha[0] == pytest.approx(
        best.x, abs=1e-4
    )
    for hopeless in ([5, 5, 5], [9, 0, 0]):
        with pytest.raises(NoAnswerError):
            f.Dirichlet.by_evidence(hopeless)


def test_a_family_of_ones_own():
    class Rayleigh(f.Family):
        priors, support = (f.InvGamma,), (0, np.inf)

        def statistics(self, data, frame=None):
            return 1.0, data["y"] ** 2 / 2

        def log_base(self, data, frame=None):
            return np.log(data["y"])

    fit = Rayleigh(f.InvGamma(2, 1)).update([1.0, 2.0, 3.0])
    assert fit.mle() == pytest.approx(14 / 6)
    assert fit.log_evidence() == pytest.approx(np.log(6 * special.gamma(5) / 8**5))
    assert fit.predictive().sf(2.0) == pytest.approx((1 + 2 / 8) ** -5)
    assert "Rayleigh" in repr(fit)


def test_an_update_keeps_its_own_copy_and_long_chains_work():
    y = np.array([1.0, 0.0])
    fit = f.Bernoulli(f.Beta(1, 1)).update(y)
    y[:] = 1
    for _ in range(1500):
        fit = fit.update(0)
    assert fit.mle() == pytest.approx(1 / 1502)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: f.Binomial(f.Beta(5, 5)).update([3, 14], trials=11), r"y\[1\] is 14.*11"),
        (lambda: f.Binomial(f.Beta(5, 5)).update(3), "trials"),
        (lambda: f.Binomial(f.Beta(5, 5)).update([1, 2], trials=[3, 4, 5]), "shapes"),
        (lambda: f.Binomial(f.Gamma(5, 5)), "Beta"),
        (lambda: f.Bernoulli(f.Beta(1, 1)).update([0, 2]), "0 or 1"),
        (lambda: f.Bernoulli(f.Beta(1, 1)).update(1, weights=-1), "weights"),
        (lambda: f.Poisson(f.Gamma(1, 1)).update([2, 4.75]), "4.75"),
        (lambda: f.Poisson(f.Gamma(1, 1)).update(1, exposure=0), "exposure"),
        (lambda: f.Exponential(f.Gamma(1, 1)).update(-1), "-1"),
        (lambda: f.NormalMean(f.Normal(0, 1), 1).update([1, None]), r"y\[1\]"),
        (lambda: f.NormalMean(f.Normal(0, 1), 1).update([[1], [1, 2]]), "rectangular"),
        (lambda: f.Categorical(f.Dirichlet([1, 1])).update(2), "0 to 1"),
        (lambda: f.MultiNormalPrecision(f.Wishart(3, np.eye(2)), 0).update([1, 2, 3]), "2 elements"),
        (lambda: f.Wishart(3, [[1, 2], [2, 1]]), "definite"),
        (lambda: f.MultiNormal([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: f.Beta(-1, 1), "negative"),
        (lambda: f.from_moments("beta", 0.5, 0.6), "below 0.5"),
        (lambda: f.from_range("beta", 45, 55), "between 0 and 1"),
        (lambda: f.from_range("weibull", 1, 2), "one of"),
    ],
)
def test_faults_are_refused(call, words):
    with pytest.raises(JigoError, match=words):
        call()


@pytest.mark.parametrize("family", ["beta", "gamma", "inv_gamma", "lognormal", "normal", "student_t"])
def test_beliefs_become_distributions(family):
    for low, high, prob in [(0.45, 0.55, 0.95), (1e-6, 0.9, 0.5), (0.3, 0.3001, 0.99), (1e-9, 1e-8, 0.9)]:
        assert f.from_range(family, low, high, prob).eti(prob) == pytest.approx((low, high), rel=1e-7)
    prior = f.from_moments(family, 0.3, 0.1)
    assert [prior.mean(), prior.sd()] == pytest.approx([0.3, 0.1])
    assert prior.stan("x").startswith(f"x ~ {family}(")


def test_statements():
    assert f.from_moments("beta", 0.5, 0.05).stan("pi") == "pi ~ beta(49.5, 49.5);"
    assert f.from_observations("beta", 0.5, 100).stan("pi") == "pi ~ beta(50, 50);"
    assert f.from_range("beta", 0, 0.4).cdf(0.4) == pytest.approx(0.95)
    assert f.from_moments("normal", 3e9 + 0.25, 1).stan() == "normal(3000000000.25, 1)"
    drawn = f.Drawn([0, 1, 2], [0, 5, 0]).stan("x")
    density = jigo.Model(code=f"parameters {{ real x; }} model {{ {drawn} }}").bind()
    assert np.exp(density.log_densities([[-1], [0.25], [1.5], [3]])) == pytest.approx([0, 0.25, 0.5, 0])
