"""Priors for a precision matrix Λ or a covariance matrix, alone or with a mean."""

from __future__ import annotations

from typing import ClassVar, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo.families import matrices
from jigo.families.conjugate import Joint, common_shape, parameter
from jigo.families.matrices import diagonal, inverse, log_determinant, outer, per_matrix, times
from jigo.families.types import Flags, Floats, Named, Numbers, Parts
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import LOG_TWO_PI, Gamma, InvGamma, StudentT
from jigo.marginals.entries import InvWishartEntry, WishartEntry
from jigo.marginals.stack import Stack
from jigo.messages import families as say


class WishartForm(Joint[Floats, Floats]):
    """Natural parameters (nu, scatter); statistics (log|Λ| / 2, -Λ/2). A singular scatter makes it improper."""

    ranks = (0, 2)
    inverse: ClassVar[bool]  # whether θ is the covariance, not the precision

    def __init__(self, nu: ArrayLike, scale: ArrayLike) -> None:
        scale = matrices.symmetric(scale, say.SCALE, singular=self.inverse)
        self._keep(parameter(nu, "nu"), scale if self.inverse else inverse(scale))

    def _keep(self, nu: ArrayLike, scatter: Floats) -> Self:
        self.nu, self.scatter, self.size = np.asarray(nu, dtype=float), (scatter + scatter.mT) / 2, scatter.shape[-1]
        self.shape = common_shape(self.nu.shape, scatter.shape[:-2])
        return self

    @classmethod
    def flat(cls, size: int) -> Self:
        """The prior of constant density."""
        return object.__new__(cls)._keep(-size - 1 if cls.inverse else size + 1, np.zeros((size, size)))

    def flattened(self) -> Self:
        return self.flat(self.size)

    @property
    def scale(self) -> Floats:
        """The scale matrix, as in Stan."""
        self._require_proper()
        return self.scatter if self.inverse else inverse(self.scatter)

    @property
    def proper(self) -> Flags:
        return (self.nu > self.size - 1) & matrices.is_definite(self.scatter)

    @property
    def strength(self) -> Floats:
        return per_matrix(self.nu - self.size - 1) * np.eye(self.size) if self.inverse else self.scatter

    def natural(self, frame: Floats | None = None) -> Parts:
        return self.nu, self.scatter

    def with_natural(self, natural: Parts, frame: Floats | None = None) -> Self:
        return object.__new__(type(self))._keep(*natural)

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        precision = inverse(value) if self.inverse else np.asarray(value)
        return log_determinant(precision) / 2, -precision / 2

    def _halves(self) -> Floats:
        """The arguments (nu - j) / 2 of the factors of the multivariate gamma function."""
        return (self.nu[..., None] - np.arange(self.size)) / 2

    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        logs = scipy.special.digamma(self._halves()).sum(axis=-1) - log_determinant(self.scatter / 2)
        return logs / 2, -per_matrix(self.nu / 2) * inverse(self.scatter)

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        log_gamma = scipy.special.gammaln(self._halves()).sum(axis=-1) + self.size * (self.size - 1) / 4 * np.log(np.pi)
        return log_gamma - self.nu / 2 * log_determinant(self.scatter / 2)

    def joint_mode(self, extra: float = 0) -> Floats:
        power = self.nu - self.flattened().nu + extra
        exists = (power > 0) & matrices.is_definite(self.scatter)
        covariance = matrices.or_identity(exists, self.scatter / per_matrix(power))
        return np.where(per_matrix(exists), covariance if self.inverse else inverse(covariance), np.nan)

    def marginals(self) -> dict[str, Marginal]:
        shape = (*self.shape, self.size, self.size)
        scale, degrees = np.broadcast_to(self.scale, shape), np.broadcast_to(self.nu, self.shape)
        entries: dict[tuple[int, ...], Marginal] = {}
        for index in np.ndindex(shape):
            copy, (i, j) = index[:-2], index[-2:]
            nu, matrix = degrees[copy] - (self.size - 2) * self.inverse, scale[copy]
            if i == j:
                entry: Marginal = (
                    InvGamma((nu - 1) / 2, matrix[i, i] / 2) if self.inverse else Gamma(nu / 2, 0.5 / matrix[i, i])
                )
            elif j < i:
                entry = entries[*copy, j, i]
            else:
                size = np.sqrt(matrix[i, i]) * np.sqrt(matrix[j, j])
                entry = (InvWishartEntry if self.inverse else WishartEntry)(nu, size, matrix[i, j] / size)
            entries[index] = entry
        return {"": Stack(list(entries.values()), shape)}

    def draw_with_factor(self, rng: np.random.Generator, size: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Draws of θ by Bartlett's decomposition, and for each an F for which F Fᵀ is the covariance."""
        triangle = np.tril(rng.standard_normal((*size, self.size, self.size)), -1)
        chi_squares = 2 * rng.standard_gamma(self._halves(), (*size, self.size)).clip(1e-300)
        triangle += np.sqrt(chi_squares)[..., None] * np.eye(self.size)
        lower = np.linalg.cholesky(self.scatter)
        factor = lower @ np.linalg.inv(triangle.mT)
        half = factor if self.inverse else np.linalg.inv(lower.mT) @ triangle
        return half @ half.mT, factor

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self.draw_with_factor(rng, size)[0]


class Wishart(WishartForm):
    """For a precision matrix, with mean nu scale."""

    inverse = False


class InvWishart(WishartForm):
    """For a covariance matrix, with mean scale / (nu - size - 1)."""

    inverse = True


class NormalWishartForm(Joint[Floats, Named]):
    """With d = mean - frame, the statistics are (Λd, -dᵀΛd/2), then those of the matrix, whose prior is `spread`."""

    ranks = (1, 0, 0, 2)
    location_name = "mean"
    spread_name: ClassVar[str]
    _SPREAD: ClassVar[type[WishartForm]]

    def __init__(self, mu: ArrayLike, kappa: ArrayLike, nu: ArrayLike, scale: ArrayLike) -> None:
        mu = matrices.vector(mu, "mu")
        scale = matrices.symmetric(scale, say.SCALE, mu.shape[-1], singular=True)
        self._keep(mu, parameter(kappa, "kappa", 0), self._SPREAD(nu, scale))

    def _keep(self, mu: Floats, kappa: ArrayLike, spread: WishartForm) -> Self:
        self.mu, self.kappa, self.spread, self.size = mu, np.asarray(kappa, dtype=float), spread, spread.size
        self.nu, self.scatter = spread.natural()
        self.shape = common_shape(mu.shape[:-1], self.kappa.shape, spread.shape)
        return self

    @classmethod
    def flat(cls, size: int) -> Self:
        """The prior of constant density."""
        spread = cls._SPREAD.flat(size)
        return object.__new__(cls)._keep(np.zeros(size), 0, spread.with_natural((spread.nu - 1, spread.scatter)))

    def flattened(self) -> Self:
        return self.flat(self.size)

    @property
    def frame(self) -> Floats:
        return self.mu

    @property
    def proper(self) -> Flags:
        return (self.kappa > 0) & self.spread.proper

    @property
    def strength(self) -> Floats:
        return per_matrix(self.kappa) * np.eye(self.size)

    def natural(self, frame: Floats | None = None) -> Parts:
        offset = self.mu - (0 if frame is None else frame)
        return (
            self.kappa[..., None] * offset,
            self.kappa,
            self.nu,
            self.scatter + per_matrix(self.kappa) * outer(offset),
        )

    def with_natural(self, natural: Parts, frame: Floats | None = None) -> Self:
        information, kappa, nu, squares = natural
        offset = information / np.where(kappa > 0, kappa, 1)[..., None]
        spread = self.spread.with_natural((nu, squares - per_matrix(kappa) * outer(offset)))
        return object.__new__(type(self))._keep(offset + (0 if frame is None else frame), kappa, spread)

    def statistics(self, value: Named, frame: Floats | None = None) -> Parts:
        return self._join(np.asarray(value["mean"]), frame, self.spread.statistics(value[self.spread_name]), 0)

    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        return self._join(self.mu, frame, self.spread.expected_statistics(), self.size / self.kappa)

    def _join(self, mean: Floats, frame: Floats | None, spread: Parts, scatter: Numbers) -> Parts:
        offset = mean - (0 if frame is None else frame)
        information = times(-2 * spread[1], offset)
        return information, -((information * offset).sum(axis=-1) + scatter) / 2, *spread

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        return self.spread.log_normaliser() + self.size / 2 * (LOG_TWO_PI - np.log(self.kappa))

    def joint_mode(self) -> Named:
        matrix = np.where(per_matrix(self.kappa > 0), self.spread.joint_mode(extra=1), np.nan)
        return {"mean": self.mu + 0 * matrix[..., 0], self.spread_name: matrix}

    def marginals(self) -> dict[str, Marginal]:
        self._require_proper()
        degrees = (self.nu - self.size + 1)[..., None]
        mean = StudentT(degrees, self.mu, np.sqrt(diagonal(self.scatter) / (self.kappa[..., None] * degrees)))
        return {"mean": mean, self.spread_name: self.spread.marginals()[""]}

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Named:
        matrix, factor = self.spread.draw_with_factor(rng, size)
        noise = times(factor, rng.standard_normal((*size, self.size))) / np.sqrt(self.kappa)[..., None]
        return {"mean": self.mu + noise, self.spread_name: matrix}


class NormalWishart(NormalWishartForm):
    """precision ~ wishart(nu, scale), and mean ~ multi_normal_prec(mu, kappa precision)."""

    spread_name, _SPREAD = "precision", Wishart


class NormalInvWishart(NormalWishartForm):
    """covariance ~ inv_wishart(nu, scale), and mean ~ multi_normal(mu, covariance / kappa)."""

    spread_name, _SPREAD = "covariance", InvWishart
