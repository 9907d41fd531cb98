"""The entries off the diagonal of Wishart and inverse Wishart matrices."""

from __future__ import annotations

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo.marginals.closed import Closed
from jigo.marginals.comparison import gauss_panels
from jigo.marginals.continuous import Gamma, StudentT
from jigo.marginals.numeric import Numeric
from jigo.marginals.types import Ends
from jigo.messages import marginals as say
from jigo.messages.errors import NoAnswerError


def _log_scaled_bessel(order: np.ndarray, x: np.ndarray) -> np.ndarray:
    """log(K(x) exp(x)). At large orders SciPy's overflows, and Debye's expansion is exact to rounding."""
    root = np.hypot(order, x)
    p = (order / root) ** 2
    series = 1 - (3 - 5 * p) / (24 * root) + (81 - 462 * p + 385 * p**2) / (1152 * root**2)
    series -= (30375 - 369603 * p + 765765 * p**2 - 425425 * p**3) / (414720 * root**3)
    debye = 0.5 * np.log(np.pi / (2 * root)) - order**2 / (root + x) + order * np.arcsinh(order / x) + np.log(series)
    direct = np.log(scipy.special.kve(order, x))
    small = scipy.special.gammaln(order) - np.log(2) + order * np.log(2 / x) + x - x**2 / (4 * (order - 1))
    return np.where(root > 100, debye, np.where(np.isfinite(direct), direct, small))


class _Entry(Numeric, Closed):
    """Of a 2 × 2 matrix with `nu` degrees of freedom. Its scale has correlation `rho` and diagonal product scale²."""

    kind = "grid"

    def __init__(self, nu: ArrayLike, scale: ArrayLike, rho: ArrayLike) -> None:
        self.nu, self.scale, self.rho = self._take(nu=nu, scale=scale, rho=rho)

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        return (np.abs(values) < 1, say.CORRELATION) if key == "rho" else super()._rule(key, values)

    def _support(self) -> Ends:
        return -np.inf, np.inf

    def stan(self, variable: str = "") -> str:
        raise NoAnswerError(say.NO_ENTRY)


class WishartEntry(_Entry):
    """A difference of two gammas, which is the variance-gamma distribution."""

    name = "wishart_entry"

    def _mean(self) -> np.ndarray:
        return self.nu * self.rho * self.scale

    def _sd(self) -> np.ndarray:
        return self.scale * np.sqrt(self.nu * (1 + self.rho**2))

    def _hints(self) -> np.ndarray:
        return np.r_[0, self._mean() + self._sd() * np.linspace(-3, 3, 7)]

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        order, rest, size = (self.nu - 1) / 2, 1 - self.rho**2, np.maximum(np.abs(x / self.scale), 1e-150)
        constant = scipy.special.gammaln(self.nu / 2) + 0.5 * np.log(np.pi * rest) + np.log(self.scale)
        logs = order * np.log(size / 2) + _log_scaled_bessel(order, size / rest) - size / (1 + self.rho * np.sign(x))
        return np.where(np.isinf(x), -np.inf, logs - constant)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        first, second = rng.standard_gamma(self.nu / 2, (2, *size))
        return self.scale * ((1 + self.rho) * first - (1 - self.rho) * second)


class InvWishartEntry(_Entry):
    """A regression slope, which is Student t, over an independent precision, which is gamma."""

    name = "inv_wishart_entry"

    @property
    def _factors(self) -> tuple[StudentT, Gamma]:
        spread = np.sqrt((1 - self.rho**2) / self.nu)
        return StudentT(self.nu, self.rho * self.scale, spread * self.scale), Gamma((self.nu - 1) / 2, 0.5)

    def _mean(self) -> np.ndarray:
        return np.where(self.nu > 3, self.rho * self.scale / (self.nu - 3), np.nan)

    def _sd(self) -> np.ndarray:
        k = self.nu - 2
        variance = ((k + 1) * self.rho**2 + k - 1) / (k * (k - 1) ** 2 * np.maximum(k - 3, 0))
        return np.where(self.nu > 3, self.scale * np.sqrt(variance), np.nan)

    def _hints(self) -> np.ndarray:
        return self._factors[0].quantile(np.linspace(0.05, 0.95, 7)) / self.nu

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        # ∫ v f(v) g(x v) dv in log v, on panels that follow both factors.
        slope, precision = self._factors
        marks = np.log(precision._landmarks(x.ndim).clip(1e-300) + 0 * x)
        crossings = np.log(slope._landmarks(x.ndim) / x)
        top = np.log(Gamma(precision.alpha + 1, 0.5).isf(1e-19))
        u, weights = gauss_panels(np.sort(np.fmin(np.concatenate([marks, crossings]), top), axis=0))
        logs = 2 * u + precision._logpdf(np.exp(u)) + slope._logpdf(x * np.exp(u)) + np.log(weights)
        logs = scipy.special.logsumexp(np.where(np.isnan(logs), -np.inf, logs), axis=0)
        return np.where(np.isnan(x), np.nan, logs)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        slope, precision = self._factors
        return slope._draw(rng, size) / precision._draw(rng, size)
