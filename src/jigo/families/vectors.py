"""The multivariate normal prior, and the multivariate Student t that predicts from an unknown covariance."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from jigo.families import matrices
from jigo.families.conjugate import Joint, common_shape, parameter
from jigo.families.matrices import diagonal, has_full_rank, or_identity, outer, solve, times
from jigo.families.types import Flags, Floats, Named, Numbers, Parts, Seed
from jigo.marginals.arguments import generator, sample_shape
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import LOG_TWO_PI, Normal, StudentT
from jigo.marginals.gammas import log_rising
from jigo.marginals.intervals import plain
from jigo.messages import families as say
from jigo.messages.errors import UsageError


class Basis(NamedTuple):
    """The frame of a vector θ, whose coordinates in it are root (θ - origin)."""

    origin: Floats
    root: Floats

    def rows(self, design: Floats) -> Floats:
        """A design matrix for θ, rewritten for those coordinates."""
        return np.linalg.solve(self.root.mT, design.mT).mT


class MultiNormal(Joint[Basis, Floats]):
    """Give `covariance` or `precision`, as a matrix, a diagonal or one number. A precision may be singular.

    With z the coordinates of θ in the frame, the statistics are (z, -z zᵀ/2), and the natural parameters are the
    information vector Λ mu and the precision Λ.
    """

    ranks = (1, 2)

    def __init__(
        self,
        mu: ArrayLike,
        covariance: ArrayLike | None = None,
        *,
        precision: ArrayLike | None = None,
        root: Floats | None = None,
    ) -> None:
        self.mu = matrices.vector(mu, "mu")
        self.size = self.mu.shape[-1]
        if sum(given is not None for given in (covariance, precision, root)) != 1:
            raise UsageError(say.COVARIANCE_OR_PRECISION)
        if covariance is not None:
            factor = np.linalg.cholesky(matrices.symmetric(covariance, say.COVARIANCE, self.size))
            root = np.asarray(np.linalg.qr(np.linalg.inv(factor), mode="r"))
        elif precision is not None:
            root = matrices.upper_root(matrices.symmetric(precision, say.PRECISION, self.size, singular=True))
        # The precision is kept as its triangular root, whose condition number is the root of the precision's.
        assert root is not None
        self.root = root
        self.shape = common_shape(self.mu.shape[:-1], root.shape[:-2])

    @classmethod
    def flat(cls, size: int) -> Self:
        """The prior of constant density."""
        return cls(np.zeros(size), root=np.zeros((size, size)))

    def flattened(self) -> Self:
        return self.flat(self.size)

    @property
    def precision(self) -> Floats:
        return self.root.mT @ self.root

    strength = precision

    @cached_property
    def covariance(self) -> Floats:
        self._require_proper()
        factor = np.linalg.inv(self.root)
        return factor @ factor.mT

    @property
    def proper(self) -> Flags:
        return has_full_rank(self.root)

    @property
    def frame(self) -> Basis:
        return Basis(self.mu, or_identity(self.proper, self.root))

    def _basis(self, frame: Basis | None) -> Basis:
        return Basis(np.zeros(self.size), np.eye(self.size)) if frame is None else frame

    def frame_after(self, design: Floats, outcome: Floats) -> Basis:
        """The frame centred on the posterior after outcome ~ normal(design θ, 1), by one QR decomposition."""
        shape = common_shape(self.shape, design.shape[:-2], outcome.shape[:-1])
        blocks = [(self.root, times(self.root, self.mu)), (design, outcome)]
        rows = [
            np.concatenate([np.broadcast_to(side, (*shape, *side.shape[-2:])) for side in (x, y[..., None])], axis=-1)
            for x, y in blocks
        ]
        factor = np.asarray(np.linalg.qr(np.concatenate(rows, axis=-2), mode="r"))[..., : self.size, :]
        usable = has_full_rank(factor[..., :-1])
        root = or_identity(usable, factor[..., :-1])
        return Basis(np.where(usable[..., None], solve(root, factor[..., -1]), self.mu), root)

    def distance(self, frame: Basis | None) -> Floats:
        """The squared Mahalanobis distance of the frame's origin."""
        return (times(self.root, self.mu - self._basis(frame).origin) ** 2).sum(axis=-1)

    def natural(self, frame: Basis | None = None) -> Parts:
        basis = self._basis(frame)
        rows = basis.rows(self.root)
        return times(rows.mT, times(self.root, self.mu - basis.origin)), rows.mT @ rows

    def with_natural(self, natural: Parts, frame: Basis | None = None) -> Self:
        (information, precision), basis = natural, self._basis(frame)
        if np.all(matrices.is_definite(precision)):
            shift = solve(precision, information)
        else:
            shift = times(np.linalg.pinv(precision, hermitian=True), information)
        return type(self)(basis.origin + solve(basis.root, shift), root=matrices.upper_root(precision) @ basis.root)

    def statistics(self, value: Floats, frame: Basis | None = None) -> Parts:
        basis = self._basis(frame)
        z = times(basis.root, np.asarray(value) - basis.origin)
        return z, -outer(z) / 2

    def expected_statistics(self, frame: Basis | None = None) -> Parts:
        z, square = self.statistics(self.mu, frame)
        factor = self.frame.rows(self._basis(frame).root)
        return z, square - factor @ factor.mT / 2

    def log_normaliser(self, frame: Basis | None = None) -> Floats:
        return (self.size * LOG_TWO_PI + self.distance(frame)) / 2 - np.log(np.abs(diagonal(self.root))).sum(axis=-1)

    def joint_mode(self) -> Floats:
        return np.where(self.proper[..., None], self.mu, np.nan)

    def marginals(self) -> dict[str, Marginal]:
        return {"": Normal(self.mu, np.sqrt(diagonal(self.covariance)))}

    def noise(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        """Draws less their mean."""
        return times(np.linalg.inv(self.root), rng.standard_normal((*size, self.size)))

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return self.mu + self.noise(rng, size)

    def logpdf(self, x: ArrayLike) -> Numbers:
        return self.log_density(_points(x, self.size))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Floats:
        self._require_proper()
        return self._sample(generator(random_state), sample_shape(size, self.shape))

    def _fields(self) -> Named:
        return {"mu": self.mu, "precision": self.precision}


def _points(x: ArrayLike, size: int) -> Floats:
    points = parameter(x, say.VALUE)
    if points.shape[-1:] != (size,):
        raise UsageError(say.OTHER_LENGTH(name=say.VALUE, size=size, shape=points.shape))
    return points


class MultiStudentT:
    """nu degrees of freedom, location mu and scale matrix `scale`."""

    def __init__(self, nu: ArrayLike, mu: ArrayLike, scale: ArrayLike) -> None:
        self.nu, self._normal = parameter(nu, "nu", 0, strict=True), MultiNormal(mu, scale)
        self.mu, self.scale = self._normal.mu, self._normal.covariance
        self.shape = common_shape(self.nu.shape, self._normal.shape)

    def marginal(self) -> StudentT:
        """The distribution of each element."""
        return StudentT(self.nu[..., None], self.mu, np.sqrt(diagonal(self.scale)))

    def __getitem__(self, index: object) -> Marginal:
        return self.marginal()[index]

    def mean(self) -> Numbers:
        return self.marginal().mean()

    def logpdf(self, x: ArrayLike) -> Numbers:
        size, root = self._normal.size, self._normal.root
        distance = self._normal.distance(Basis(_points(x, size), root))
        constant = (
            log_rising(self.nu / 2, size / 2) - size / 2 * np.log(np.pi * self.nu) + matrices.log_determinant(root)
        )
        return plain(constant - (self.nu + size) / 2 * np.log1p(distance / self.nu))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Floats:
        rng, shape = generator(random_state), sample_shape(size, self.shape)
        return self.mu + self._normal.noise(rng, shape) * np.sqrt(self.nu / rng.chisquare(self.nu, shape))[..., None]

    def __repr__(self) -> str:
        return f"MultiStudentT(nu={self.nu}, mu={self.mu.tolist()}, scale={self.scale.tolist()})"
