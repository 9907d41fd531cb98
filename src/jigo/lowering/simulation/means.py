"""The mean of each built-in distribution, from Johnson, Kotz and Balakrishnan. It is NaN where there is none."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from jigo.compiler.dsl import INF, NAN, Cell, Flow, Scalar, exp, log, maximum, poll, real, select, sqrt, to_int, total
from jigo.library.distributions.family import Family
from jigo.library.distributions.table import FAMILIES
from jigo.library.functions.reductions import softmax, sum_of
from jigo.library.special import LOG_ROOT_TWO_PI, Phi, inv_logit, lgamma, sin
from jigo.library.tensor import Tensor
from jigo.lowering.simulation.variates import Range

EULER = 0.5772156649015329
_NEGLIGIBLE = 1e-14  # the probability of a count, past which the rest of its tail is ignored


def _gamma(x: Scalar) -> Scalar:
    return exp(lgamma(x))


def _above(value: Scalar, limit: float, mean: Scalar) -> Scalar:
    return select(value > limit, mean, NAN)


def _mean_category(chances: Tensor) -> Scalar:
    return total(chances.shape[0], lambda k: (k + 1) * chances[k])


def _mean_grade(cdf: Callable[[Scalar], Scalar], location: Scalar, cuts: Tensor) -> Scalar:
    """E y = 1 + Σ P(y > k)."""
    return 1 + total(cuts.shape[0], lambda k: cdf(location - cuts[k]))


# The arguments are those of Stan's manual, in its order.
MEANS: dict[str, Callable[..., Scalar]] = {
    **dict.fromkeys(("normal", "double_exponential", "logistic"), lambda mu, sigma: mu),
    **dict.fromkeys(("beta_proportion", "neg_binomial_2"), lambda mu, precision: mu),
    **dict.fromkeys(("bernoulli", "poisson", "chi_square"), lambda mean: mean),
    **dict.fromkeys(("gamma", "neg_binomial"), lambda alpha, beta: alpha / beta),
    **dict.fromkeys(("uniform", "discrete_range"), lambda low, high: 0.5 * (low + high)),
    "std_normal": lambda: 0.0,
    "student_t": lambda nu, mu, sigma: _above(nu, 1, mu),
    "gumbel": lambda mu, beta: mu + EULER * beta,
    "skew_normal": lambda xi, omega, alpha: xi + omega * alpha * sqrt(2 / math.pi / (1 + alpha * alpha)),
    "exp_mod_normal": lambda mu, sigma, rate: mu + 1 / rate,
    "skew_double_exponential": lambda mu, sigma, tau: mu + sigma * (1 - 2 * tau) / (2 * tau * (1 - tau)),
    "exponential": lambda beta: 1 / beta,
    "lognormal": lambda mu, sigma: exp(mu + 0.5 * sigma * sigma),
    "inv_gamma": lambda alpha, beta: _above(alpha, 1, beta / (alpha - 1)),
    "inv_chi_square": lambda nu: _above(nu, 2, 1 / (nu - 2)),
    "scaled_inv_chi_square": lambda nu, s: _above(nu, 2, nu * s * s / (nu - 2)),
    "weibull": lambda alpha, sigma: sigma * _gamma(1 + 1 / alpha),
    "frechet": lambda alpha, sigma: _above(alpha, 1, sigma * _gamma(1 - 1 / alpha)),
    "rayleigh": lambda sigma: sigma * math.sqrt(math.pi / 2),
    "loglogistic": lambda alpha, beta: _above(beta, 1, alpha * math.pi / beta / sin(math.pi / beta)),
    "pareto": lambda least, alpha: _above(alpha, 1, alpha * least / (alpha - 1)),
    "pareto_type_2": lambda mu, scale, alpha: _above(alpha, 1, mu + scale / (alpha - 1)),
    "beta": lambda alpha, beta: alpha / (alpha + beta),
    "bernoulli_logit": inv_logit,
    "binomial": lambda n, theta: n * theta,
    "binomial_logit": lambda n, alpha: n * inv_logit(alpha),
    "beta_binomial": lambda n, alpha, beta: n * alpha / (alpha + beta),
    "hypergeometric": lambda n, a, b: real(n) * a / (a + b),
    "poisson_log": exp,
    "neg_binomial_2_log": lambda eta, phi: exp(eta),
    "beta_neg_binomial": lambda r, alpha, beta: _above(alpha, 1, r * beta / (alpha - 1)),
    "yule_simon": lambda alpha: _above(alpha, 1, alpha / (alpha - 1)),
    "categorical": _mean_category,
    "categorical_logit": lambda logits: _mean_category(softmax(logits)),
    "ordered_logistic": lambda location, cuts: _mean_grade(inv_logit, location, cuts),
    "ordered_probit": lambda location, cuts: _mean_grade(Phi, location, cuts),
}


def _shares(weights: Tensor, whole: Scalar) -> Tensor:
    factor = whole / sum_of(weights)
    return weights.map(lambda weight: factor * weight)


def _multi_normal_mean(observed: Scalar, mu: Tensor, matrix: Tensor) -> Tensor:
    return mu


def _multi_student_t_mean(observed: Scalar, nu: Scalar, mu: Tensor, matrix: Tensor) -> Tensor:
    return mu.map(lambda x: _above(nu, 1, x))


# The first argument is the sum of the observed vector, which gives a multinomial its number of trials.
VECTOR_MEANS: dict[str, Callable[..., Tensor]] = {
    "multi_normal": _multi_normal_mean,
    "multi_normal_cholesky": _multi_normal_mean,
    "multi_normal_prec": _multi_normal_mean,
    "multi_student_t": _multi_student_t_mean,
    "multi_student_t_cholesky": _multi_student_t_mean,
    **dict.fromkeys(("multinomial", "dirichlet_multinomial"), lambda trials, weights: _shares(weights, trials)),
    "multinomial_logit": lambda trials, logits: _shares(softmax(logits), trials),
    "dirichlet": lambda _, alpha: _shares(alpha, 1.0),
}


def has_mean_within(name: str) -> bool:
    """Whether `mean_within` knows the family."""
    return name in ("normal", "lognormal") or (name in FAMILIES and FAMILIES[name].discrete)


def mean_within(within: Range) -> Scalar:
    """The mean of a truncated distribution."""
    if within.family.discrete:
        return _mean_count(within.family, within.parameters, within)
    mu, sigma = within.parameters
    if within.family.name == "lognormal":
        # Tilting a normal density by exp(x) moves its mean by σ².
        ends = log(maximum(within.low, 0.0)), log(within.high)
        tilted = Range(FAMILIES["normal"], (mu + sigma * sigma, sigma), *ends)
        return exp(mu + 0.5 * sigma * sigma + tilted.log_mass - within.log_mass)
    at_low, at_high = (
        exp(-0.5 * ((end - mu) / sigma) ** 2 - LOG_ROOT_TWO_PI - within.log_mass) for end in (within.low, within.high)
    )
    return mu + sigma * (at_low - at_high)


def clipped_normal_mean(mu: Scalar, sigma: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """E min(max(x, low), high) = μ + σ L((μ - low) / σ) - σ L((high - μ) / σ), with L(z) = φ(z) - z Φ(-z)."""

    def loss(z: Scalar) -> Scalar:
        return select(z < INF, exp(-0.5 * z * z - LOG_ROOT_TWO_PI) - z * Phi(-z), 0.0)

    return mu + sigma * (loss((mu - low) / sigma) - loss((high - mu) / sigma))


def _mean_count(family: Family, parameters: Sequence[Scalar], within: Range) -> Scalar:
    count = Cell(to_int(maximum(within.low, real(family.bounds(*parameters)[0]))))
    mass, moment, is_done = Cell(0.0), Cell(0.0), Cell(False)

    def add() -> None:
        poll()
        chance = exp(family.log_density_anywhere(count.get(), *parameters) - within.log_mass)
        mass.add(chance)
        moment.add(chance * count.get())
        is_done.set((count.get() >= within.high) | (chance != chance) | ((mass.get() > 0.999) & (chance < _NEGLIGIBLE)))
        count.add(1)

    Flow().while_(lambda: is_done.get() == 0, add)
    return moment.get()
