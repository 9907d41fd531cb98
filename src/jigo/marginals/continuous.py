"""Continuous distributions in closed form. SciPy loads `scipy.special` when it is first used, so a mean needs none."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo.marginals.base import Marginal
from jigo.marginals.closed import Closed
from jigo.marginals.gammas import log_rising
from jigo.marginals.levels import beta_level, gamma_level
from jigo.marginals.roots import find_root
from jigo.marginals.types import Ends, Pieces
from jigo.messages import marginals as say
from jigo.messages.errors import NoAnswerError

LOG_TWO_PI = float(np.log(2 * np.pi))


def _where(chosen: np.ndarray, solve: Callable[..., ArrayLike], *parameters: np.ndarray) -> np.ndarray:
    """Both ends from `solve` for the chosen elements, and NaN for the others."""
    chosen = np.asarray(chosen)
    ends = np.full((2, *chosen.shape), np.nan)
    if chosen.any():
        ends[:, chosen] = solve(*(np.broadcast_to(parameter, chosen.shape)[chosen] for parameter in parameters))
    return ends


class Beta(Closed):
    """Density proportional to x^(alpha - 1) (1 - x)^(beta - 1)."""

    name = "beta"

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.alpha, self.beta = self._take(alpha=alpha, beta=beta)

    def _mean(self) -> np.ndarray:
        return self.alpha / (self.alpha + self.beta)

    def _sd(self) -> np.ndarray:
        total = self.alpha + self.beta
        return np.sqrt(self.alpha / total * (self.beta / total) / (total + 1))

    def _mode(self) -> np.ndarray:
        a, b = self.alpha, self.beta
        return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), np.where((a == 1) & (b == 1), 0.5, a > b))

    def _support(self) -> Ends:
        return 0, 1

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return scipy.special.betaincinv(self.alpha, self.beta, p)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return scipy.special.betainccinv(self.alpha, self.beta, p)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return scipy.special.betainc(self.alpha, self.beta, x.clip(0, 1))

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return scipy.special.betaincc(self.alpha, self.beta, x.clip(0, 1))

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        a, b, special = self.alpha, self.beta, scipy.special
        inside = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
        return np.where((x < 0) | (x > 1), -np.inf, inside)

    def _hdi(self, prob: float) -> Pieces:
        a, b, special = self.alpha, self.beta, scipy.special
        peaked, hollow, flat = (a > 1) & (b > 1), (a < 1) & (b < 1), (a == 1) & (b == 1)
        ends = special.expit(_where(peaked, lambda a, b: beta_level(a, b, a - 1, b - 1, 1 - prob), a, b))
        falling, rising = ~(peaked | hollow) & (a < b), ~(peaked | hollow) & (a > b)
        ends = np.fmax(ends, _where(falling, lambda a, b: (0 * a, special.betaincinv(a, b, prob)), a, b))
        ends = np.fmax(ends, _where(rising, lambda a, b: (special.betainccinv(a, b, prob), 0 * a + 1), a, b))
        low, high = np.where(flat, (1 - prob) / 2, ends[0]), np.where(flat, (1 + prob) / 2, ends[1])
        if not np.any(hollow):
            return [(low, high)]
        gap = special.expit(_where(hollow, lambda a, b: beta_level(a, b, 1 - a, 1 - b, prob), a, b))
        return [(np.where(hollow, 0, low), np.where(hollow, gap[0], high)), (gap[1], np.where(hollow, 1, np.nan))]

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return rng.beta(self.alpha, self.beta, size)


class BetaPrime(Closed):
    """`scale` times the odds of a beta: the predictive of exponential and gamma data. Lomax's is the case alpha = 1."""

    name = "beta_prime"

    def __init__(self, alpha: ArrayLike, beta: ArrayLike, scale: ArrayLike = 1) -> None:
        self.alpha, self.beta, self.scale = self._take(alpha=alpha, beta=beta, scale=scale)

    def _mean(self) -> np.ndarray:
        return self.scale * self.alpha / np.maximum(self.beta - 1, 0)

    def _sd(self) -> np.ndarray:
        return self._mean() * np.sqrt((1 + np.maximum(self.beta - 1, 0) / self.alpha) / np.maximum(self.beta - 2, 0))

    def _mode(self) -> np.ndarray:
        return self.scale * np.maximum(self.alpha - 1, 0) / (self.beta + 1)

    def _support(self) -> Ends:
        return 0, np.inf

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        a, b = self.alpha, self.beta
        return self.scale * scipy.special.betaincinv(a, b, p) / scipy.special.betainccinv(b, a, p)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        a, b = self.alpha, self.beta
        return self.scale * scipy.special.betainccinv(a, b, p) / scipy.special.betaincinv(b, a, p)

    def _tail(self, x: np.ndarray, upper: bool) -> np.ndarray:
        odds = np.maximum(x, 0) / self.scale
        far = odds > 1
        arguments = np.where(far, self.beta, self.alpha), np.where(far, self.alpha, self.beta)
        share = np.where(far, 1, odds) / (1 + odds)
        return np.where(
            far == upper, scipy.special.betainc(*arguments, share), scipy.special.betaincc(*arguments, share)
        )

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(x, False)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(x, True)

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        a, b, odds = self.alpha, self.beta, x / self.scale
        inside = scipy.special.xlogy(a - 1, odds) - (a + b) * np.log1p(odds) - scipy.special.betaln(a, b)
        return np.where((x < 0) | np.isinf(x), -np.inf, inside - np.log(self.scale))

    def _hdi(self, prob: float) -> Pieces:
        peaked = self.alpha > 1
        logits = _where(peaked, lambda a, b: beta_level(a, b, a - 1, b + 1, 1 - prob), self.alpha, self.beta)
        low, high = self.scale * np.exp(logits)
        return [(np.where(peaked, low, 0), np.where(peaked, high, self._quantile(np.asarray(prob))))]

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return self.scale * rng.standard_gamma(self.alpha, size) / rng.standard_gamma(self.beta, size)

    def stan(self, variable: str = "") -> str:
        raise NoAnswerError(say.NO_BETA_PRIME)


class GammaPower(Closed):
    """x^exponent for x ~ gamma(alpha, beta), where beta is a rate. The sd of a precision has exponent -1/2."""

    name = "gamma_power"

    def __init__(self, alpha: ArrayLike, beta: ArrayLike, exponent: ArrayLike) -> None:
        self.alpha, self.beta, self.exponent = self._take(alpha=alpha, beta=beta, exponent=exponent)

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        if key == "exponent":
            return np.isfinite(values) & (values != 0), say.NONZERO
        return super()._rule(key, values)

    def _value(self, standard: np.ndarray) -> np.ndarray:
        return (standard / self.beta) ** self.exponent

    def _mean(self) -> np.ndarray:
        a, k = self.alpha, self.exponent
        return np.where(a + k > 0, np.exp(log_rising(a, k) - k * np.log(self.beta)), np.inf)

    def _sd(self) -> np.ndarray:
        a, k = self.alpha, self.exponent
        # The second difference of log Γ is k² ψ'(a + k) to relative order k² / a².
        excess = np.where(
            a > 1e5 * np.abs(k), k**2 * scipy.special.zeta(2, a + k), log_rising(a + k, k) - log_rising(a, k)
        )
        return np.where(a + 2 * k > 0, self._mean() * np.sqrt(np.expm1(excess)), np.inf)

    def _mode(self) -> np.ndarray:
        return self._value(np.maximum(self.alpha - self.exponent, 0))

    def _support(self) -> Ends:
        return 0, np.inf

    def _either(
        self, upper: bool, lower_tail: Callable[..., np.ndarray], upper_tail: Callable[..., np.ndarray], x: np.ndarray
    ) -> np.ndarray:
        """A negative exponent swaps the tails."""
        swapped = (np.asarray(self.exponent) < 0) != upper
        if swapped.all() or not swapped.any():
            return (upper_tail if swapped.all() else lower_tail)(self.alpha, x)
        return np.where(swapped, upper_tail(self.alpha, x), lower_tail(self.alpha, x))

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self._value(self._either(False, scipy.special.gammaincinv, scipy.special.gammainccinv, p))

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._value(self._either(True, scipy.special.gammaincinv, scipy.special.gammainccinv, p))

    def _standard(self, x: np.ndarray) -> np.ndarray:
        return self.beta * np.abs(np.maximum(x, 0)) ** (1 / self.exponent)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._either(False, scipy.special.gammainc, scipy.special.gammaincc, self._standard(x))

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._either(True, scipy.special.gammainc, scipy.special.gammaincc, self._standard(x))

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        a, k, standard = self.alpha, self.exponent, self._standard(x)
        constant = a * np.log(self.beta) - scipy.special.gammaln(a) - np.log(np.abs(k))
        return np.where((x < 0) | np.isinf(standard), -np.inf, scipy.special.xlogy(a / k - 1, x) - standard + constant)

    def _hdi(self, prob: float) -> Pieces:
        a, k = self.alpha, self.exponent
        logs = _where(a > k, lambda a, k: gamma_level(a, a - k, 1 - prob), a, k)
        low, high = np.sort(np.exp(k * (logs - np.log(self.beta))), axis=0)
        if np.all(a > k):
            return [(low, high)]
        return [(np.where(a > k, low, 0), np.where(a > k, high, self._quantile(np.asarray(prob))))]

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return self._value(rng.standard_gamma(self.alpha, size))

    def _transform(self, function: str, argument: float) -> Marginal:
        if function == "power":
            return GammaPower(self.alpha, self.beta, self.exponent * argument)
        return super()._transform(function, argument)

    def stan(self, variable: str = "") -> str:
        if self.name == GammaPower.name:
            raise NoAnswerError(say.NO_GAMMA_POWER)
        return super().stan(variable)


class Gamma(GammaPower):
    """Density proportional to x^(alpha - 1) exp(-beta x): beta is a rate, as in Stan."""

    name = "gamma"
    exponent = 1.0

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.alpha, self.beta = self._take(alpha=alpha, beta=beta)

    def _mean(self) -> np.ndarray:
        return self.alpha / self.beta

    def _sd(self) -> np.ndarray:
        return np.sqrt(self.alpha) / self.beta


class InvGamma(GammaPower):
    """Density proportional to x^(-alpha - 1) exp(-beta / x)."""

    name = "inv_gamma"
    exponent = -1.0

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.alpha, self.beta = self._take(alpha=alpha, beta=beta)

    def _mean(self) -> np.ndarray:
        return self.beta / np.maximum(self.alpha - 1, 0)

    def _sd(self) -> np.ndarray:
        return self._mean() / np.sqrt(np.maximum(self.alpha - 2, 0))


class _Symmetric(Closed):
    """One peak at mu, and scale sigma."""

    mu: Any
    sigma: Any

    def _standard_quantile(self, p: np.ndarray) -> np.ndarray:
        return scipy.special.ndtri(p)

    def _standard_cdf(self, z: np.ndarray) -> np.ndarray:
        return scipy.special.ndtr(z)

    def _mode(self) -> np.ndarray:
        return self.mu

    def _support(self) -> Ends:
        return -np.inf, np.inf

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self.mu + self.sigma * self._standard_quantile(p)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self.mu - self.sigma * self._standard_quantile(p)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._standard_cdf((x - self.mu) / self.sigma)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._standard_cdf((self.mu - x) / self.sigma)

    def _hdi(self, prob: float) -> Pieces:
        return [self.eti(prob)]


class Normal(_Symmetric):
    """Mean mu and standard deviation sigma."""

    name = "normal"

    def __init__(self, mu: ArrayLike, sigma: ArrayLike) -> None:
        self.mu, self.sigma = self._take(mu=mu, sigma=sigma)

    def _mean(self) -> np.ndarray:
        return self.mu

    def _sd(self) -> np.ndarray:
        return self.sigma

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return -0.5 * (((x - self.mu) / self.sigma) ** 2 + LOG_TWO_PI) - np.log(self.sigma)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return rng.normal(self.mu, self.sigma, size)

    def _transform(self, function: str, argument: float) -> Marginal:
        return LogNormal(self.mu, self.sigma) if function == "exp" else super()._transform(function, argument)


class StudentT(_Symmetric):
    """nu degrees of freedom, location mu and scale sigma."""

    name = "student_t"

    def __init__(self, nu: ArrayLike, mu: ArrayLike = 0, sigma: ArrayLike = 1) -> None:
        self.nu, self.mu, self.sigma = self._take(nu=nu, mu=mu, sigma=sigma)

    def _standard_quantile(self, p: np.ndarray) -> np.ndarray:
        tail = np.minimum(p, 1 - p)
        return np.sign(p - 0.5) * np.where(tail > 0, np.abs(scipy.special.stdtrit(self.nu, tail)), np.inf)

    def _standard_cdf(self, z: np.ndarray) -> np.ndarray:
        return scipy.special.stdtr(self.nu, z)

    def _mean(self) -> np.ndarray:
        return np.where(self.nu > 1, self.mu, np.nan)

    def _sd(self) -> np.ndarray:
        return np.where(self.nu > 1, self.sigma * np.sqrt(self.nu / np.maximum(self.nu - 2, 0)), np.nan)

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        constant = log_rising(self.nu / 2, 0.5) - 0.5 * np.log(np.pi * self.nu) - np.log(self.sigma)
        return constant - (self.nu + 1) / 2 * np.log1p(((x - self.mu) / self.sigma) ** 2 / self.nu)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return self.mu + self.sigma * rng.standard_t(self.nu, size)


class LogNormal(Closed):
    """exp(x) for x ~ normal(mu, sigma)."""

    name = "lognormal"

    def __init__(self, mu: ArrayLike, sigma: ArrayLike) -> None:
        self.mu, self.sigma = self._take(mu=mu, sigma=sigma)
        self._log = Normal(mu, sigma)

    def _mean(self) -> np.ndarray:
        return np.exp(self.mu + self.sigma**2 / 2)

    def _sd(self) -> np.ndarray:
        return self._mean() * np.sqrt(np.expm1(self.sigma**2))

    def _mode(self) -> np.ndarray:
        return np.exp(self.mu - self.sigma**2)

    def _support(self) -> Ends:
        return 0, np.inf

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return np.exp(self._log._quantile(p))

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return np.exp(self._log._isf(p))

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._log._cdf(np.log(np.maximum(x, 0)))

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._log._sf(np.log(np.maximum(x, 0)))

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return np.where(x <= 0, -np.inf, self._log._logpdf(np.log(x)) - np.log(x))

    def _hdi(self, prob: float) -> Pieces:
        # The density is symmetric in log x about the mode, which lies sigma standard units below mu.
        s, ndtr = self.sigma, scipy.special.ndtr
        reach = find_root(lambda r: ndtr(-s - r) + ndtr(s - r) - (1 - prob), 0 * s, s + 10)
        return [(np.exp(self.mu - s * (s + reach)), np.exp(self.mu - s * (s - reach)))]

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return rng.lognormal(self.mu, self.sigma, size)
