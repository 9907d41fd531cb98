"""Priors for a location whose spread scales with an unknown variance: the normal-gamma and its relatives.

`conditional` is the location's normal when the precision λ is 1, and `spread` is the prior of λ or of 1/λ. The
statistics are λ times those of `conditional`, then those of `spread`.
"""

from __future__ import annotations

from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from jigo.families.conjugate import Frame, Joint, common_shape, parameter
from jigo.families.scalars import Gamma, InvGamma, Normal
from jigo.families.types import Flags, Floats, Named, Numbers, Parts
from jigo.families.vectors import Basis, MultiNormal
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import StudentT


class Location(Protocol[Frame]):
    """What a Normal and a MultiNormal have in common, with the frame of each."""

    mu: Floats
    shape: tuple[int, ...]

    @property
    def frame(self) -> Frame: ...
    @property
    def proper(self) -> Flags: ...
    @property
    def strength(self) -> Floats: ...
    def flattened(self) -> Self: ...
    def natural(self, frame: Frame | None, /) -> Parts: ...
    def with_natural(self, natural: Parts, frame: Frame | None, /) -> Self: ...
    def statistics(self, value: Floats, frame: Frame | None, /) -> Parts: ...
    def expected_statistics(self, frame: Frame | None, /) -> Parts: ...
    def log_normaliser(self, frame: Frame | None, /) -> Floats: ...
    def distance(self, frame: Frame | None, /) -> Floats: ...
    def marginals(self) -> dict[str, Marginal]: ...
    def noise(self, rng: np.random.Generator, size: tuple[int, ...], /) -> Floats: ...


class Scaled(Joint[Frame, Named]):
    inverse: ClassVar[bool]  # whether θ holds the variance, not the precision
    conditional: Location[Frame]
    size: int

    def _keep(self, conditional: Location[Frame], alpha: ArrayLike, beta: ArrayLike) -> Self:
        self.conditional, self.mu = conditional, conditional.mu
        self.alpha, self.beta = parameter(alpha, "alpha"), parameter(beta, "beta", 0)
        self.shape = common_shape(conditional.shape, self.alpha.shape, self.beta.shape)
        self.size = getattr(conditional, "size", 1)
        return self

    def _like(self, conditional: Location[Frame], alpha: ArrayLike, beta: ArrayLike) -> Self:
        return object.__new__(type(self))._keep(conditional, alpha, beta)

    @property
    def spread_name(self) -> str:
        return "variance" if self.inverse else "precision"

    @property
    def spread(self) -> Gamma | InvGamma:
        self._require_proper()
        return (InvGamma if self.inverse else Gamma)(np.broadcast_to(self.alpha, self.shape), self.beta)

    def _lift(self, scalar: Numbers | Flags, rank: int | None = None) -> Floats:
        """A number for each copy, with axes added to meet the location or a part of that rank."""
        return np.reshape(scalar, np.shape(scalar) + (1,) * (self.ranks[0] if rank is None else rank))

    def flattened(self) -> Self:
        return self._like(self.conditional.flattened(), (-1 if self.inverse else 1) - self.size / 2, 0)

    @property
    def frame(self) -> Frame:
        return self.conditional.frame

    @property
    def proper(self) -> Flags:
        return self.conditional.proper & (self.alpha > 0) & (self.beta > 0)

    @property
    def strength(self) -> Floats:
        return self.conditional.strength

    def natural(self, frame: Frame | None = None) -> Parts:
        return *self.conditional.natural(frame), self.alpha, self.beta + self.conditional.distance(frame) / 2

    def with_natural(self, natural: Parts, frame: Frame | None = None) -> Self:
        conditional = self.conditional.with_natural(natural[:2], frame)
        beta = natural[3] - conditional.distance(frame) / 2
        return self._like(conditional, natural[2], np.where(beta > 1e-15 * natural[3], beta, 0))

    def statistics(self, value: Named, frame: Frame | None = None) -> Parts:
        spread = np.asarray(value[self.spread_name], dtype=float)
        precision = 1 / spread if self.inverse else spread
        first, second = self.conditional.statistics(value[self.location_name], frame)
        return (
            self._lift(precision) * first,
            self._lift(precision, self.ranks[1]) * second,
            np.log(precision),
            -precision,
        )

    def expected_statistics(self, frame: Frame | None = None) -> Parts:
        precision = self.alpha / self.beta
        first, square = self.conditional.statistics(self.mu, frame)
        second = self.conditional.expected_statistics(frame)[1] + self._lift(precision - 1, self.ranks[1]) * square
        return self._lift(precision) * first, second, *self.spread.expected_statistics()

    def log_normaliser(self, frame: Frame | None = None) -> Floats:
        return self.conditional.log_normaliser(self.frame) + self.spread.log_normaliser()

    def joint_mode(self) -> Named:
        power = self.alpha - self.flattened().alpha
        exists = self.conditional.proper & (self.beta > 0) & (power > 0)
        spread = np.where(exists, self.beta / power if self.inverse else power / self.beta, np.nan)
        return {self.location_name: np.where(self._lift(exists), self.mu, np.nan), self.spread_name: spread}

    def marginals(self) -> dict[str, Marginal]:
        spread, sd = self.spread, self._lift(np.sqrt(self.beta / self.alpha)) * self.conditional.marginals()[""].sd()
        return {self.location_name: StudentT(self._lift(2 * self.alpha), self.mu, sd), self.spread_name: spread}

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Named:
        spread = self.spread._draw(rng, size)
        noise = self.conditional.noise(rng, size) * self._lift(spread ** (0.5 if self.inverse else -0.5))
        return {self.location_name: self.mu + noise, self.spread_name: spread}


class _ScalarScaled(Scaled[Floats]):
    ranks = (0, 0, 0, 0)
    location_name = "mean"

    def __init__(self, mu: ArrayLike, kappa: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        with np.errstate(divide="ignore"):
            self._keep(Normal(mu, 1 / np.sqrt(parameter(kappa, "kappa", 0))), alpha, beta)

    @classmethod
    def flat(cls) -> Self:
        """The prior of constant density."""
        return cls(0, 1, 1, 1).flattened()

    @property
    def kappa(self) -> Floats:
        return self.strength

    def _fields(self) -> Named:
        return {"mu": self.mu, "kappa": self.kappa, "alpha": self.alpha, "beta": self.beta}


class NormalGamma(_ScalarScaled):
    """precision ~ gamma(alpha, beta), and mean ~ normal(mu, 1 / sqrt(kappa precision))."""

    inverse = False


class NormalInvGamma(_ScalarScaled):
    """variance ~ inv_gamma(alpha, beta), and mean ~ normal(mu, sqrt(variance / kappa))."""

    inverse = True


class VectorScaled(Scaled[Basis]):
    ranks = (1, 2, 0, 0)
    location_name = "coefficients"
    conditional: MultiNormal

    def __init__(self, mu: ArrayLike, precision: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._keep(MultiNormal(mu, precision=precision), alpha, beta)

    @classmethod
    def flat(cls, size: int) -> Self:
        """The prior of constant density."""
        return cls(np.zeros(size), 1, 1, 1).flattened()

    @property
    def precision(self) -> Floats:
        return self.strength

    def _fields(self) -> Named:
        return {"mu": self.mu, "precision": self.precision, "alpha": self.alpha, "beta": self.beta}


class MultiNormalGamma(VectorScaled):
    """λ ~ gamma(alpha, beta), and coefficients ~ multi_normal_prec(mu, λ precision)."""

    inverse = False


class MultiNormalInvGamma(VectorScaled):
    """variance ~ inv_gamma(alpha, beta), and coefficients ~ multi_normal_prec(mu, precision / variance)."""

    inverse = True
