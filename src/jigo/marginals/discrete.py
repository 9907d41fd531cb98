"""Distributions of counts in closed form: the predictives of the conjugate families."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.base import by_element
from jigo.marginals.closed import Closed
from jigo.marginals.comparison import probability_greater
from jigo.marginals.continuous import Beta, BetaPrime
from jigo.marginals.gammas import log_multichoose, log_rising
from jigo.marginals.roots import first_true
from jigo.marginals.types import Ends, Pieces
from jigo.messages import marginals as say

_LONGEST_SUM = 20_000  # past this many terms, an integral is quicker


class Counting(Closed):
    """A distribution on 0, 1, 2, ... that falls away from its mode. Subclasses see only valid counts."""

    discrete = True

    @abstractmethod
    def _log_mass(self, k: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _tail(self, k: np.ndarray, upper: bool) -> np.ndarray: ...

    def _support(self) -> Ends:
        return 0, np.inf

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        valid = (x >= 0) & (x <= self._support()[1]) & (x == np.floor(x)) & np.isfinite(x)
        return np.where(valid, self._log_mass(np.where(valid, x, 0)), np.where(np.isnan(x), np.nan, -np.inf))

    def _clipped_tail(self, x: np.ndarray, upper: bool) -> np.ndarray:
        inside = (x >= 0) & (x < self._support()[1])
        outside = np.where(np.isnan(x), np.nan, (x < 0) == upper)
        return np.where(inside, self._tail(np.where(inside, np.floor(x), 0), upper), outside).clip(0, 1)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._clipped_tail(x, False)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._clipped_tail(x, True)

    # The slack settles exact ties, such as the median of a uniform, whichever way the rounding went.
    def _quantile(self, p: np.ndarray) -> np.ndarray:
        top = self._support()[1]
        return first_true(lambda k: self._cdf(k) >= p * (1 - 1e-13), np.where(p == 1, top, 0), top)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        top = self._support()[1]
        return first_true(lambda k: self._sf(k) <= p * (1 + 1e-13), np.where(p == 0, top, 0), top)

    def _hdi(self, prob: float) -> Pieces:
        mode, top = self._mode() + np.zeros(self.shape), self._support()[1]

        def start(width: np.ndarray) -> np.ndarray:
            """Slide a window over the mode until the value that it would drop is as likely as the next."""
            first, last = np.maximum(mode - width, 0), np.minimum(mode, top - width)
            return first_true(lambda k: self._logpdf(k) >= self._logpdf(k + width + 1), first, last)

        def enough(width: np.ndarray) -> np.ndarray:
            low = start(width)
            return self._cdf(low + width) - self._cdf(low - 1) >= prob - 1e-12

        width = first_true(enough, np.zeros(self.shape), top)
        return [(start(width), start(width) + width)]


class NegBinomial(Counting):
    """A Poisson count whose mean is gamma(alpha, beta), as Stan's neg_binomial."""

    name = "neg_binomial"

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.alpha, self.beta = self._take(alpha=alpha, beta=beta)

    def _mean(self) -> np.ndarray:
        return self.alpha / self.beta

    def _sd(self) -> np.ndarray:
        return np.sqrt(self.alpha * (self.beta + 1)) / self.beta

    def _mode(self) -> np.ndarray:
        return np.floor(np.maximum(self.alpha - 1, 0) / self.beta)

    def _log_mass(self, k: np.ndarray) -> np.ndarray:
        return log_multichoose(self.alpha, k) - self.alpha * np.log1p(1 / self.beta) - k * np.log1p(self.beta)

    def _tail(self, k: np.ndarray, upper: bool) -> np.ndarray:
        return BetaPrime(self.alpha, k + 1)._tail(self.beta, upper)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return rng.poisson(rng.standard_gamma(self.alpha, size) / self.beta, size)


class _BetaMixture(Counting):
    """A count whose chance of success is beta(alpha, beta). Its tails are sums, or for large counts integrals."""

    alpha: Any
    beta: Any

    @abstractmethod
    def _integral(self, k: np.ndarray, upper: bool) -> np.ndarray: ...

    def _tail(self, k: np.ndarray, upper: bool) -> np.ndarray:
        longest = int(k.max(initial=0)) + 1
        if longest > _LONGEST_SUM:
            return self._integral(k, upper)
        if longest * np.prod(self.shape) > 50 * _LONGEST_SUM:
            return by_element(self.shape, k, lambda at, ks: self._element(at)._tail(ks, upper))
        table = np.exp(self._logpdf(np.arange(float(longest)).reshape(-1, *[1] * k.ndim))).cumsum(axis=0)
        below = np.take_along_axis(table, k.astype(int)[None], axis=0)[0]
        if not upper:
            return below
        # One minus the sum has no digits left in a far tail.
        return np.where(below > 1 - 1e-6, self._integral(k, True), 1 - below) if np.any(below > 1 - 1e-6) else 1 - below

    def _element(self, position: int) -> Self:
        return cast(Self, self._select(np.unravel_index(position, self.shape)))


class BetaBinomial(_BetaMixture):
    """The successes in n trials."""

    name = "beta_binomial"

    def __init__(self, n: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.n, self.alpha, self.beta = self._take(n=n, alpha=alpha, beta=beta)

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        if key == "n":
            return (values >= 0) & (values == np.floor(values)) & (values < 2**53), say.A_COUNT
        return super()._rule(key, values)

    def _support(self) -> Ends:
        return 0, self.n

    def _mean(self) -> np.ndarray:
        return self.n * self.alpha / (self.alpha + self.beta)

    def _sd(self) -> np.ndarray:
        total = self.alpha + self.beta
        return np.sqrt(self._mean() * self.beta / total * (total + self.n) / (total + 1))

    def _mode(self) -> np.ndarray:
        a, b = self.alpha, self.beta
        return np.minimum(np.floor((self.n + 1) * Beta(a, b)._mode()), self.n)

    def _log_mass(self, k: np.ndarray) -> np.ndarray:
        a, b = self.alpha, self.beta
        return log_multichoose(a, k) + log_multichoose(b, self.n - k) - log_multichoose(a + b, self.n)

    def _integral(self, k: np.ndarray, upper: bool) -> np.ndarray:
        # More than k successes means that the chance exceeds the (k + 1)th smallest of n uniforms.
        chance, order = Beta(self.alpha, self.beta), Beta(k + 1, np.maximum(self.n - k, 1))
        return probability_greater(chance, order) if upper else probability_greater(order, chance)

    def _hdi(self, prob: float) -> Pieces:
        ((low, high),) = super()._hdi(prob)
        hollow = (self.alpha < 1) & (self.beta < 1) & (self.n > 1)
        if not np.any(hollow):
            return [(low, high)]

        def head(count: np.ndarray) -> np.ndarray:
            """How many of the `count` likeliest values lie at the low end."""
            return first_true(lambda k: self._logpdf(k) < self._logpdf(self.n + 1 - count + k), 0 * count, count)

        def enough(count: np.ndarray) -> np.ndarray:
            k = head(count)
            return self._cdf(k - 1) + self._sf(self.n - count + k) >= prob - 1e-12

        count = first_true(enough, np.ones(self.shape), self.n + 1)
        k = head(count)
        split = hollow & (k > 0) & (k < count) & (count <= self.n)
        low, high = np.where(hollow & (count > self.n), 0, low), np.where(hollow & (count > self.n), self.n, high)
        second = np.where(split, self.n + 1 - count + k, np.nan), np.where(split, self.n, np.nan)
        return [(np.where(split, 0, low), np.where(split, k - 1, high)), second][: 1 + bool(np.any(split))]

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        return rng.binomial(np.asarray(self.n, dtype=int), rng.beta(self.alpha, self.beta, size), size)


class BetaNegBinomial(_BetaMixture):
    """The failures before the rth success."""

    name = "beta_neg_binomial"

    def __init__(self, r: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        self.r, self.alpha, self.beta = self._take(r=r, alpha=alpha, beta=beta)

    def _mean(self) -> np.ndarray:
        return self.r * self.beta / np.maximum(self.alpha - 1, 0)

    def _sd(self) -> np.ndarray:
        a = self.alpha
        variance = self._mean() * (self.r + a - 1) * (self.beta + a - 1) / ((a - 1) * (a - 2))
        return np.where(a > 2, np.sqrt(variance), np.inf)

    def _mode(self) -> np.ndarray:
        return np.floor(np.maximum(self.r - 1, 0) * np.maximum(self.beta - 1, 0) / (self.alpha + 1))

    def _log_mass(self, k: np.ndarray) -> np.ndarray:
        r, a, b = self.r, self.alpha, self.beta
        return log_multichoose(r, k) + log_rising(a, r) + log_rising(b, a) - log_rising(b + k, a + r)

    def _integral(self, k: np.ndarray, upper: bool) -> np.ndarray:
        chance, order = Beta(self.alpha, self.beta), Beta(self.r, k + 1)
        return probability_greater(order, chance) if upper else probability_greater(chance, order)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        mean = (
            rng.standard_gamma(self.r, size)
            * rng.standard_gamma(self.beta, size)
            / rng.standard_gamma(self.alpha, size)
        )
        # Past NumPy's limit, a Poisson count is its mean to nine digits.
        return np.where(mean < 1e18, rng.poisson(np.fmin(mean, 1e18), size), mean)
