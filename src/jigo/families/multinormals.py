"""Multivariate normal likelihoods. An observation is a vector along the last axis."""

from __future__ import annotations

from typing import ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from jigo.families import matrices
from jigo.families.conjugate import Frame
from jigo.families.family import Family
from jigo.families.matrices import outer, per_matrix, times
from jigo.families.normals import pooled_mean
from jigo.families.observations import Data, vectors
from jigo.families.types import Estimate, Floats, Numbers, Parts, Terms
from jigo.families.vectors import Basis, MultiNormal, MultiStudentT
from jigo.families.wisharts import InvWishart, NormalInvWishart, NormalWishart, NormalWishartForm, Wishart, WishartForm
from jigo.marginals.continuous import LOG_TWO_PI
from jigo.messages import families as say
from jigo.messages.errors import UsageError


def scatter(rows: Floats, weights: Floats) -> Floats:
    """The weighted sum of the outer products of the rows."""
    return np.moveaxis(weights[..., None] * rows, 0, -1) @ np.moveaxis(rows, 0, -2)


Prior = TypeVar("Prior", bound=MultiNormal | WishartForm | NormalWishartForm)


class _Vectors(Family[Prior, Frame]):
    event_ranks: ClassVar = {"y": 1}

    def read(self, y: object) -> Data:
        return {"y": vectors(y, "y", self.prior.size)}

    def log_base(self, data: Data, frame: Frame | None = None) -> Numbers:
        return -self.prior.size * LOG_TWO_PI / 2


class MultiNormalMean(_Vectors[MultiNormal, Basis]):
    """The covariance, or else the precision, is known."""

    priors = (MultiNormal,)
    parameter_name = "mean"

    def __init__(
        self, prior: MultiNormal, covariance: ArrayLike | None = None, *, precision: ArrayLike | None = None
    ) -> None:
        self._check_prior(prior)
        self.noise = MultiNormal(np.zeros(prior.size), covariance, precision=precision)
        if not np.all(self.noise.proper):
            raise UsageError(say.SINGULAR_NOISE)
        super().__init__(prior, self.noise.shape)

    def frame(self, prior: MultiNormal, data: Data) -> Basis:
        design = per_matrix(np.sqrt(data["weights"].sum(axis=0))) * self.noise.root
        return prior.frame_after(design, times(design, pooled_mean(prior.mu, 0, data["y"], data["weights"][..., None])))

    def _scores(self, data: Data, frame: Basis | None) -> Floats:
        return times(self.noise.root, data["y"] - (0 if frame is None else frame.origin))

    def statistics(self, data: Data, frame: Basis | None = None) -> Terms:
        rows = self.noise.root if frame is None else frame.rows(self.noise.root)
        return times(rows.mT, self._scores(data, frame)), rows.mT @ rows

    def total(self, data: Data, frame: Basis | None) -> Parts:
        (information, precision), weights = self.statistics(data, frame), data["weights"]
        return (weights[..., None] * information).sum(axis=0), per_matrix(weights.sum(axis=0)) * precision

    def log_base(self, data: Data, frame: Basis | None = None) -> Numbers:
        return -(self._scores(data, frame) ** 2).sum(axis=-1) / 2 - self.noise.log_normaliser()

    def _predictive(self, posterior: MultiNormal) -> MultiNormal:
        return MultiNormal(posterior.mu, posterior.covariance + self.noise.covariance)

    def _worth(self) -> Estimate:
        return matrices.diagonal(self.noise.covariance @ self.prior.precision).mean(axis=-1)


class _MatrixAlone(_Vectors[WishartForm, Floats]):
    """nu gains n, and the scatter matrix Σ (y - mean)(y - mean)ᵀ."""

    def __init__(self, prior: WishartForm, mean: ArrayLike) -> None:
        self._check_prior(prior)
        self.mean = vectors(np.full(prior.size, mean) if np.ndim(mean) == 0 else mean, "mean", prior.size)
        super().__init__(prior, self.mean.shape[:-1])

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return 1.0, outer(data["y"] - self.mean)

    def total(self, data: Data, frame: Floats | None) -> Parts:
        return data["weights"].sum(axis=0), scatter(data["y"] - self.mean, data["weights"])

    def _predictive(self, posterior: WishartForm) -> MultiStudentT:
        degrees = posterior.nu - posterior.size + 1
        return MultiStudentT(degrees, self.mean, posterior.scatter / per_matrix(degrees))

    def _worth(self) -> Estimate:
        return self.prior.nu


class MultiNormalPrecision(_MatrixAlone):
    """The mean is known."""

    priors = (Wishart,)
    parameter_name = "precision"


class MultiNormalCovariance(_MatrixAlone):
    """The mean is known."""

    priors = (InvWishart,)
    parameter_name = "covariance"


class _MeanAndMatrix(_Vectors[NormalWishartForm, Floats]):
    """kappa and nu gain n, and the scatter matrix Σ (y - ȳ)(y - ȳ)ᵀ + (ȳ - mu)(ȳ - mu)ᵀ kappa n / (kappa + n).

    Gelman and others (2013), Bayesian Data Analysis, section 3.6.
    """

    def frame(self, prior: NormalWishartForm, data: Data) -> Floats:
        return pooled_mean(prior.mu, prior.kappa[..., None], data["y"], data["weights"][..., None])

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        offsets = data["y"] - (0 if frame is None else frame)
        return offsets, 1.0, 1.0, outer(offsets)

    def total(self, data: Data, frame: Floats | None) -> Parts:
        offsets, weights = data["y"] - (0 if frame is None else frame), data["weights"]
        count = weights.sum(axis=0)
        return (weights[..., None] * offsets).sum(axis=0), count, count, scatter(offsets, weights)

    def _predictive(self, posterior: NormalWishartForm) -> MultiStudentT:
        degrees = posterior.nu - posterior.size + 1
        return MultiStudentT(degrees, posterior.mu, posterior.scatter * per_matrix((1 + 1 / posterior.kappa) / degrees))

    def _worth(self) -> Estimate:
        return {"mean": self.prior.kappa, self.prior.spread_name: self.prior.nu}


class MultiNormalMeanPrecision(_MeanAndMatrix):
    """Both are unknown."""

    priors = (NormalWishart,)


class MultiNormalMeanCovariance(_MeanAndMatrix):
    """Both are unknown."""

    priors = (NormalInvWishart,)
