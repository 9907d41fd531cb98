"""Linear regression with normal errors, whose sd is known or unknown."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from jigo.families.conjugate import parameter
from jigo.families.family import Family
from jigo.families.matrices import outer
from jigo.families.multinormals import scatter
from jigo.families.observations import Data, reals, vectors
from jigo.families.scaled import MultiNormalGamma, MultiNormalInvGamma, VectorScaled
from jigo.families.types import Estimate, Floats, Numbers, Parts, Terms
from jigo.families.vectors import Basis, MultiNormal
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import LOG_TWO_PI, Normal, StudentT
from jigo.messages import families as say
from jigo.messages.errors import UsageError


class LinearRegression(Family[MultiNormal | VectorScaled, Basis]):
    """y ~ normal(x · coefficients, sd). For an intercept, put a column of ones in x.

    A MultiNormal prior goes with a known `sd`; the other priors include the unknown precision or variance. The
    posterior precision is the prior's plus XᵀX (over sd², if known), found by QR with the prior as further rows.
    """

    priors = (MultiNormalInvGamma, MultiNormalGamma, MultiNormal)
    parameter_name = "coefficients"
    event_ranks: ClassVar = {"x": 1}

    def __init__(self, prior: MultiNormal | VectorScaled, sd: ArrayLike | None = None) -> None:
        self._check_prior(prior)
        self.known_sd = isinstance(prior, MultiNormal)
        if self.known_sd == (sd is None):
            raise UsageError(say.SD_WITH_NORMAL_PRIOR)
        self.sd = parameter(1 if sd is None else sd, "sd", 0, strict=True)
        super().__init__(prior, self.sd.shape)

    def read(self, y: object, x: ArrayLike) -> Data:
        y, x = reals(y, "y"), vectors(x, "x", self.prior.size)
        if y.ndim > 1 and x.ndim == 2 and len(y) == len(x):  # several outcomes, side by side, for one design
            x = x.reshape(len(x), *[1] * (y.ndim - 1), -1)
        return {"y": y, "x": x}

    def _normal(self, distribution: MultiNormal | VectorScaled) -> MultiNormal:
        return distribution if isinstance(distribution, MultiNormal) else distribution.conditional

    def frame(self, prior: MultiNormal | VectorScaled, data: Data) -> Basis:
        scale = np.sqrt(data["weights"]) / self.sd
        design, outcome = np.moveaxis(scale[..., None] * data["x"], 0, -2), np.moveaxis(scale * data["y"], 0, -1)
        return self._normal(prior).frame_after(design, outcome)

    def _residuals(self, data: Data, frame: Basis | None) -> Floats:
        if frame is None:
            return data["y"] / self.sd
        residuals = data["y"] - np.einsum("...k,...k->...", data["x"], frame.origin)
        if isinstance(self.prior, MultiNormal) or np.all(self.prior.beta > 0):
            return residuals / self.sd
        # A perfect fit leaves only rounding, which must not pass for a variance where the prior gives none.
        sizes = np.einsum("...k,...k->...", np.abs(data["x"]), np.abs(frame.origin)).max(axis=0, initial=0)
        return np.where(np.all(np.abs(residuals) <= 4e-15 * sizes, axis=0), 0, residuals)

    def _rows(self, data: Data, frame: Basis | None) -> Floats:
        x = data["x"] / self.sd[..., None]
        return x if frame is None else np.moveaxis(frame.rows(np.moveaxis(x, 0, -2)), -2, 0)

    def statistics(self, data: Data, frame: Basis | None = None) -> Terms:
        rows, residuals = self._rows(data, frame), self._residuals(data, frame)
        return (rows * residuals[..., None], outer(rows), 0.5, residuals**2 / 2)[: len(self.prior.ranks)]

    def total(self, data: Data, frame: Basis | None) -> Parts:
        rows, residuals, weights = self._rows(data, frame), self._residuals(data, frame), data["weights"]
        information = np.einsum("n...k,n...->...k", rows, weights * residuals)
        parts = information, scatter(rows, weights), weights.sum(axis=0) / 2, (weights * residuals**2).sum(axis=0) / 2
        return parts[: len(self.prior.ranks)]

    def log_base(self, data: Data, frame: Basis | None = None) -> Numbers:
        misfit = self._residuals(data, frame) ** 2 if self.known_sd else 0
        return -(LOG_TWO_PI + misfit) / 2 - np.log(self.sd)

    def _predictive(self, posterior: MultiNormal | VectorScaled, x: ArrayLike) -> Marginal:
        x, frame = vectors(x, "x", self.prior.size), posterior.frame
        mean = (x * posterior.mu).sum(axis=-1)
        scale = np.sqrt(self.sd**2 + (frame.rows(x[..., None, :]) ** 2).sum(axis=(-1, -2)))
        if isinstance(posterior, MultiNormal):
            return Normal(mean, scale)
        return StudentT(2 * posterior.alpha, mean, scale * np.sqrt(posterior.beta / posterior.alpha))

    def _worth(self) -> Estimate:
        # The prior's precision over that of an average row, averaged over the directions of the coefficients.
        data = self._data(say.PRIOR_WORTH)
        alone = self._normal(self._updated(self.prior.flattened(), data)[0])
        alone._require_proper()
        ratio = (alone.frame.rows(self._normal(self.prior).root) ** 2).sum(axis=(-1, -2)) / self.prior.size
        worth = ratio * data["weights"].sum(axis=0)
        if isinstance(self.prior, MultiNormal):
            return worth
        return {"coefficients": worth, self.prior.spread_name: 2 * self.prior.alpha}
