"""Conjugate priors for one number. Each is a marginal too, and may be improper until data arrive."""

from __future__ import annotations

from typing import ClassVar, Self

import numpy as np
import scipy

from jigo.families.conjugate import Conjugate
from jigo.families.types import Flags, Floats, Parts
from jigo.marginals import continuous
from jigo.marginals.base import Marginal
from jigo.marginals.closed import Closed
from jigo.marginals.continuous import LOG_TWO_PI
from jigo.marginals.gammas import log_rising
from jigo.messages import families as say


class _Scalar(Conjugate[Floats, Floats], Closed):
    ranks = (0, 0)
    _FLAT: ClassVar[tuple[float, ...]]
    alpha: Floats
    beta: Floats

    @classmethod
    def flat(cls) -> Self:
        """The prior of constant density."""
        return cls(*cls._FLAT)

    def flattened(self) -> Self:
        return self.flat()

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        return (values >= 0) & (values < np.inf), say.NOT_NEGATIVE

    def natural(self, frame: Floats | None = None) -> Parts:
        return self.alpha, self.beta

    def with_natural(self, natural: Parts, frame: Floats | None = None) -> Self:
        return type(self)(*natural)

    @property
    def proper(self) -> Flags:
        return (self.alpha > 0) & (self.beta > 0)

    def marginals(self) -> dict[str, Marginal]:
        return {"": self}

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self._draw(rng, size)


class Beta(_Scalar, continuous.Beta):
    """For a probability θ. Natural parameters (alpha, beta); statistics (log θ, log(1 - θ))."""

    _FLAT = (1, 1)

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        return np.log(value), np.log1p(-np.asarray(value))

    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        total = scipy.special.digamma(self.alpha + self.beta)
        return scipy.special.digamma(self.alpha) - total, scipy.special.digamma(self.beta) - total

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        small, large = np.minimum(self.alpha, self.beta), np.maximum(self.alpha, self.beta)
        return scipy.special.gammaln(small) - log_rising(large, small)

    @property
    def strength(self) -> Floats:
        return self.alpha + self.beta

    def joint_mode(self) -> Floats:
        return np.where((self.alpha == 1) & (self.beta == 1) | (self.alpha < 1) & (self.beta < 1), np.nan, self._mode())


class _GammaForm(_Scalar):
    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        return scipy.special.digamma(self.alpha) - np.log(self.beta), -self.alpha / self.beta

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        return scipy.special.gammaln(self.alpha) - self.alpha * np.log(self.beta)


class Gamma(_GammaForm, continuous.Gamma):
    """For a rate or a precision θ. Natural parameters (alpha, beta); statistics (log θ, -θ)."""

    _FLAT = (1, 0)

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        return np.log(value), -np.asarray(value)

    @property
    def strength(self) -> Floats:
        return self.beta

    def joint_mode(self) -> Floats:
        return np.where(self.beta > 0, self._mode(), np.nan)


class InvGamma(_GammaForm, continuous.InvGamma):
    """For a variance θ. Natural parameters (alpha, beta); statistics (-log θ, -1/θ). The flat one has alpha = -1."""

    _FLAT = (-1, 0)

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        return (np.isfinite(values), say.FINITE) if key == "alpha" else super()._rule(key, values)

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        return -np.log(value), -1 / np.asarray(value)

    @property
    def strength(self) -> Floats:
        return self.alpha - 1

    def joint_mode(self) -> Floats:
        return np.where((self.alpha > -1) & (self.beta > 0), self._mode(), np.nan)


class Normal(_Scalar, continuous.Normal):
    """For a mean θ. With d = θ - frame, the statistics are (d, -d²/2). The flat one has an infinite sigma."""

    _FLAT = (0, np.inf)

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        return (np.isfinite(values), say.FINITE) if key == "mu" else (values > 0, say.POSITIVE)

    @property
    def frame(self) -> Floats:
        return self.mu

    def _offset(self, frame: Floats | None) -> Floats:
        return self.mu if frame is None else self.mu - frame

    def natural(self, frame: Floats | None = None) -> Parts:
        return self.strength * self._offset(frame), self.strength

    def with_natural(self, natural: Parts, frame: Floats | None = None) -> Self:
        information, precision = natural
        with np.errstate(divide="ignore"):
            mu = information / np.where(precision > 0, precision, 1) + (0 if frame is None else frame)
            return type(self)(mu, 1 / np.sqrt(precision))

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        offset = np.asarray(value) - (0 if frame is None else frame)
        return offset, -(offset**2) / 2

    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        return self._offset(frame), -(self._offset(frame) ** 2 + self.sigma**2) / 2

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        return np.log(self.sigma) + (LOG_TWO_PI + self.distance(frame)) / 2

    @property
    def proper(self) -> Flags:
        return self.sigma < np.inf

    @property
    def strength(self) -> Floats:
        return self.sigma**-2.0

    def joint_mode(self) -> Floats:
        return np.where(self.proper, self.mu, np.nan)

    def distance(self, frame: Floats | None) -> Floats:
        """The squared standard score of the frame."""
        return (self._offset(frame) / self.sigma) ** 2

    def noise(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        """Draws less their mean."""
        return self.sigma * rng.standard_normal(size)
