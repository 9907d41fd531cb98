"""Multivariate normal likelihoods. An observation is a vector along the last axis."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from jigo.families import matrices
from jigo.families.conjugate import Parts
from jigo.families.family import Family
from jigo.families.matrices import outer, per_matrix, times
from jigo.families.normals import pooled_mean
from jigo.families.observations import Data, vectors
from jigo.families.vectors import MultiNormal, MultiStudentT
from jigo.families.wisharts import InvWishart, NormalInvWishart, NormalWishart, Wishart
from jigo.marginals.continuous import LOG_TWO_PI
from jigo.messages.errors import UsageError


def scatter(rows: np.ndarray, weights: np.ndarray) -> Any:
    """The weighted sum of the outer products of the rows."""
    return np.moveaxis(weights[..., None] * rows, 0, -1) @ np.moveaxis(rows, 0, -2)


class _Vectors(Family):
    event_ranks: ClassVar = {"y": 1}

    def read(self, y: Any) -> Data:
        return {"y": vectors(y, "y", self.prior.size)}

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return -self.prior.size * LOG_TWO_PI / 2


class MultiNormalMean(_Vectors):
    """The covariance, or else the precision, is known."""

    priors = (MultiNormal,)
    parameter_name = "mean"

    def __init__(self, prior: MultiNormal, covariance: Any = None, *, precision: Any = None) -> None:
        self._check_prior(prior)
        self.noise = MultiNormal(np.zeros(prior.size), covariance, precision=precision)
        if not np.all(self.noise.proper):
            raise UsageError("The known precision must be positive definite.")
        super().__init__(prior, self.noise.shape)

    def frame(self, prior: Any, data: Data) -> Any:
        design = per_matrix(np.sqrt(data["weights"].sum(axis=0))) * self.noise.root
        return prior.frame_after(design, times(design, pooled_mean(prior.mu, 0, data["y"], data["weights"][..., None])))

    def _scores(self, data: Data, frame: Any) -> Any:
        return times(self.noise.root, data["y"] - (0 if frame is None else frame.origin))

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        rows = self.noise.root if frame is None else frame.rows(self.noise.root)
        return times(rows.mT, self._scores(data, frame)), rows.mT @ rows

    def total(self, data: Data, frame: Any) -> Parts:
        (pulls, precision), weights = self.statistics(data, frame), data["weights"]
        return (weights[..., None] * pulls).sum(axis=0), per_matrix(weights.sum(axis=0)) * precision

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return -(self._scores(data, frame) ** 2).sum(axis=-1) / 2 - self.noise.log_normaliser()

    def _predictive(self, posterior: Any) -> MultiNormal:
        return MultiNormal(posterior.mu, posterior.covariance + self.noise.covariance)

    def _worth(self) -> Any:
        return matrices.diagonal(self.noise.covariance @ self.prior.precision).mean(axis=-1)


class _MatrixAlone(_Vectors):
    def __init__(self, prior: Any, mean: Any) -> None:
        self._check_prior(prior)
        self.mean = vectors(np.full(prior.size, mean) if np.ndim(mean) == 0 else mean, "mean", prior.size)
        super().__init__(prior, self.mean.shape[:-1])

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        return 1.0, outer(data["y"] - self.mean)

    def total(self, data: Data, frame: Any) -> Parts:
        return data["weights"].sum(axis=0), scatter(data["y"] - self.mean, data["weights"])

    def _predictive(self, posterior: Any) -> MultiStudentT:
        degrees = posterior.nu - posterior.size + 1
        return MultiStudentT(degrees, self.mean, posterior.scatter / per_matrix(degrees))

    def _worth(self) -> Any:
        return self.prior.nu


class MultiNormalPrecision(_MatrixAlone):
    """The mean is known."""

    priors = (Wishart,)
    parameter_name = "precision"


class MultiNormalCovariance(_MatrixAlone):
    """The mean is known."""

    priors = (InvWishart,)
    parameter_name = "covariance"


class _MeanAndMatrix(_Vectors):
    def frame(self, prior: Any, data: Data) -> Any:
        return pooled_mean(prior.mu, prior.kappa[..., None], data["y"], data["weights"][..., None])

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        offsets = data["y"] - (0 if frame is None else frame)
        return offsets, 1.0, 1.0, outer(offsets)

    def total(self, data: Data, frame: Any) -> Parts:
        offsets, weights = data["y"] - frame, data["weights"]
        count = weights.sum(axis=0)
        return (weights[..., None] * offsets).sum(axis=0), count, count, scatter(offsets, weights)

    def _predictive(self, posterior: Any) -> MultiStudentT:
        degrees = posterior.nu - posterior.size + 1
        return MultiStudentT(degrees, posterior.mu, posterior.scatter * per_matrix((1 + 1 / posterior.kappa) / degrees))

    def _worth(self) -> Any:
        return {"mean": self.prior.kappa, self.prior.spread_name: self.prior.nu}


class MultiNormalMeanPrecision(_MeanAndMatrix):
    """Both are unknown."""

    priors = (NormalWishart,)


class MultiNormalMeanCovariance(_MeanAndMatrix):
    """Both are unknown."""

    priors = (NormalInvWishart,)
