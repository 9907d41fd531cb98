"""Every family against SciPy's densities, through Bayes' rule: evidence = likelihood × prior / posterior at any θ."""

import pickle
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy import optimize, stats

from jigo import families as f

RNG = np.random.default_rng(4)
COUNTS, REALS, VECTORS = np.array([3, 0, 5, 2, 4, 1, 7]), RNG.normal(5, 2, 7), RNG.normal(1, 2, (7, 3))
X = np.c_[np.ones(7), RNG.normal(size=(7, 2))]
M, S = np.array([0.5, 1, -1]), np.array([[2, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 3]])
inv, mvn = np.linalg.inv, stats.multivariate_normal


class Case(NamedTuple):
    family: Any
    y: Any
    prior: Any
    likelihood: Any
    given: Any = {}  # noqa: RUF012


def regression_prior(spread, t, variance):
    return spread + mvn(M, inv(S) * variance).logpdf(t["coefficients"])


beta, gamma, inv_gamma = stats.beta(2, 3).logpdf, stats.gamma(3, scale=0.5).logpdf, stats.invgamma(3, scale=2).logpdf
dirichlet, wishart, inv_wishart = (
    stats.dirichlet([2, 3, 1.5]).logpdf,
    stats.wishart(6, S).logpdf,
    stats.invwishart(6, S).logpdf,
)
B, G, D = f.Beta(2, 3), f.Gamma(3, 2), f.Dirichlet([2, 3, 1.5])
TABLE = RNG.multinomial(9, [0.2, 0.5, 0.3], 7)
CASES = [
    Case(f.Bernoulli(B), COUNTS % 2, beta, stats.bernoulli.logpmf),
    Case(f.Binomial(B), COUNTS, beta, lambda y, t: stats.binom.logpmf(y, 9, t), {"trials": np.full(7, 9)}),
    Case(f.Geometric(B), COUNTS, beta, lambda y, t: stats.geom.logpmf(y + 1, t)),
    Case(f.NegativeBinomial(B, 4), COUNTS, beta, lambda y, t: stats.nbinom.logpmf(y, 4, t)),
    Case(f.Poisson(G), COUNTS, gamma, lambda y, t: stats.poisson.logpmf(y, t * (1 + COUNTS)), {"exposure": 1 + COUNTS}),
    Case(f.Exponential(G), REALS, gamma, lambda y, t: stats.expon.logpdf(y, scale=1 / t)),
    Case(f.GammaRate(G, 2.5), REALS, gamma, lambda y, t: stats.gamma.logpdf(y, 2.5, scale=1 / t)),
    Case(f.Categorical(D), COUNTS % 3, dirichlet, lambda y, t: np.log(t[y])),
    Case(f.Multinomial(D), TABLE, dirichlet, lambda y, t: stats.multinomial.logpmf(y, 9, t)),
    Case(f.NormalMean(f.Normal(1, 3), 2), REALS, stats.norm(1, 3).logpdf, lambda y, t: stats.norm.logpdf(y, t, 2)),
    Case(
        f.NormalMean(f.Normal(1, 3)),
        REALS,
        stats.norm(1, 3).logpdf,
        lambda y, t: stats.norm.logpdf(y, t, 1 + COUNTS),
        {"sd": 1 + COUNTS},
    ),
    Case(f.NormalPrecision(G, 5), REALS, gamma, lambda y, t: stats.norm.logpdf(y, 5, t**-0.5)),
    Case(f.NormalVariance(f.InvGamma(3, 2), 5), REALS, inv_gamma, lambda y, t: stats.norm.logpdf(y, 5, t**0.5)),
    Case(
        f.NormalMeanPrecision(f.NormalGamma(4, 0.5, 3, 2)),
        REALS,
        lambda t: gamma(t["precision"]) + stats.norm.logpdf(t["mean"], 4, (0.5 * t["precision"]) ** -0.5),
        lambda y, t: stats.norm.logpdf(y, t["mean"], t["precision"] ** -0.5),
    ),
    Case(
        f.NormalMeanVariance(f.NormalInvGamma(4, 0.5, 3, 2)),
        REALS,
        lambda t: inv_gamma(t["variance"]) + stats.norm.logpdf(t["mean"], 4, (2 * t["variance"]) ** 0.5),
        lambda y, t: stats.norm.logpdf(y, t["mean"], t["variance"] ** 0.5),
    ),
    Case(
        f.MultiNormalMean(f.MultiNormal(M, inv(S)), S), VECTORS, mvn(M, inv(S)).logpdf, lambda y, t: mvn(t, S).logpdf(y)
    ),
    Case(f.MultiNormalPrecision(f.Wishart(6, S), M), VECTORS, wishart, lambda y, t: mvn(M, inv(t)).logpdf(y)),
    Case(f.MultiNormalCovariance(f.InvWishart(6, S), M), VECTORS, inv_wishart, lambda y, t: mvn(M, t).logpdf(y)),
    Case(
        f.MultiNormalMeanPrecision(f.NormalWishart(M, 2, 6, S)),
        VECTORS,
        lambda t: wishart(t["precision"]) + mvn(M, inv(2 * t["precision"])).logpdf(t["mean"]),
        lambda y, t: mvn(t["mean"], inv(t["precision"])).logpdf(y),
    ),
    Case(
        f.MultiNormalMeanCovariance(f.NormalInvWishart(M, 2, 6, S)),
        VECTORS,
        lambda t: inv_wishart(t["covariance"]) + mvn(M, t["covariance"] / 2).logpdf(t["mean"]),
        lambda y, t: mvn(t["mean"], t["covariance"]).logpdf(y),
    ),
    Case(
        f.LinearRegression(f.MultiNormal(M, S), sd=2),
        REALS,
        mvn(M, S).logpdf,
        lambda y, t: stats.norm.logpdf(y, X @ t, 2),
        {"x": X},
    ),
    Case(
        f.LinearRegression(f.MultiNormalInvGamma(M, S, 3, 2)),
        REALS,
        lambda t: regression_prior(inv_gamma(t["variance"]), t, t["variance"]),
        lambda y, t: stats.norm.logpdf(y, X @ t["coefficients"], t["variance"] ** 0.5),
        {"x": X},
    ),
    Case(
        f.LinearRegression(f.MultiNormalGamma(M, S, 3, 2)),
        REALS,
        lambda t: regression_prior(gamma(t["precision"]), t, 1 / t["precision"]),
        lambda y, t: stats.norm.logpdf(y, X @ t["coefficients"], t["precision"] ** -0.5),
        {"x": X},
    ),
]
every_case = pytest.mark.parametrize(
    "case", CASES, ids=[f"{i}-{type(one.family).__name__}" for i, one in enumerate(CASES)]
)


def seen(case, rows=slice(None), start=None, **options):
    return (start or case.family).update(case.y[rows], **{key: one[rows] for key, one in case.given.items()}, **options)


def each(function, *values):
    return (
        {key: function(*(one[key] for one in values)) for key in values[0]}
        if isinstance(values[0], dict)
        else function(*values)
    )


def flat(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
    return np.concatenate([np.ravel(part) for part in parts])


def points(distribution, count):
    draws = distribution.draws(count, seed=1)
    return [each(lambda values, at=at: values[at], draws) for at in range(count)]


@every_case
def test_bayes_rule(case):
    fit, tempered = seen(case), seen(case).tempered(prior=0.8, likelihood=0.3)
    constants = []
    for theta in points(fit.posterior, 4):
        prior, likelihood = case.prior(theta), case.likelihood(case.y, theta).sum()
        assert fit.prior.log_density(theta) == pytest.approx(prior, abs=1e-10)
        assert prior + likelihood - fit.posterior.log_density(theta) == pytest.approx(fit.log_evidence(), abs=1e-9)
        constants.append(0.8 * prior + 0.3 * likelihood - tempered.log_density(theta))
    assert np.ptp(constants) < 1e-9


@every_case
def test_steps_predictives_and_leave_one_out_agree(case):
    whole, fit, evidence = seen(case), case.family, 0
    for row, y in enumerate(case.y):
        given = {key: one[row] for key, one in case.given.items()}
        score = fit.log_predictive(y, **given)
        if isinstance(fit, f.Categorical):
            assert fit.predictive().logpmf(np.eye(3)[y]) == pytest.approx(score)
        elif isinstance(fit, f.Multinomial):
            assert fit.predictive(9).logpmf(y) == pytest.approx(score)
        else:
            assert fit.predictive(**given).logpdf(y) == pytest.approx(score)
        assert seen(case, np.arange(7) != row).log_predictive(y, **given) == pytest.approx(whole.loo()[row])
        fit, evidence = seen(case, row, fit), evidence + score
    assert [evidence, fit.log_evidence()] == pytest.approx([whole.log_evidence()] * 2)
    assert flat(fit.posterior.natural()) == pytest.approx(flat(whole.posterior.natural()))
    assert flat(pickle.loads(pickle.dumps(fit)).mle()) == pytest.approx(flat(whole.mle()))
    assert whole.log_predictive(case.y, **case.given)[-1] == pytest.approx(whole.log_predictive(y, **given))
    assert flat(seen(case, slice(0), whole).eap()) == pytest.approx(flat(whole.eap()))
    separate = case.family.update_each(case.y, **case.given)
    assert separate.log_evidence()[3] == pytest.approx(seen(case, 3).log_evidence())
    assert flat(each(lambda one: one[3], separate.eap())) == pytest.approx(flat(seen(case, 3).eap()))


@every_case
def test_modes_are_highest(case):
    fit = seen(case)
    for mode, prior in [(fit.mle(), lambda _: 0), (fit.map(), case.prior)]:
        for other in points(fit.posterior, 3):

            def cost(step, mode=mode, other=other, prior=prior):
                theta = each(lambda a, b: a + step * (b - a), mode, other)
                return -prior(theta) - case.likelihood(case.y, theta).sum()

            assert abs(optimize.minimize_scalar(cost, bounds=(-0.01, 0.01)).x) < 1e-4


@every_case
def test_draws_match_marginals_and_expectations(case):
    """About 400 checks at five standard errors: a false alarm in one run of 4,000, were the seed not fixed."""
    fit, count = seen(case), 4000
    posterior, draws = fit.posterior, fit.draws(count, seed=2)

    def check(values, wanted):
        assert np.all(np.abs(values.mean(axis=0) - wanted) <= 5 * values.std(axis=0) / count**0.5)

    each(check, draws, fit.eap())
    each(lambda values, low: check(values < low, 0.1), draws, each(lambda one: one.low, posterior.eti(0.8)))
    for values, wanted in zip(posterior.statistics(draws), posterior.expected_statistics(), strict=True):
        check(values, wanted)
    check(-posterior.log_density(draws), posterior.entropy())
    check(posterior.log_density(draws) - fit.prior.log_density(draws), posterior.divergence(fit.prior))


@every_case
def test_the_mean_is_a_weighted_average_and_is_shown(case):
    fit = seen(case)
    weight, prior, data, posterior = fit.weighted_average()
    assert data + np.dot(weight, prior - data) == pytest.approx(posterior)
    assert np.all(flat(fit.prior_worth()) > 0)
    summary = fit.summary(lang="ja")
    assert f"{flat(fit.eap())[0]:.4g}" in summary.rows[1]
    assert "事後分布" in summary._repr_html_()
