"""Normal likelihoods, with the mean, the spread or both unknown."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from jigo.families.conjugate import parameter
from jigo.families.family import Family
from jigo.families.observations import Data, reals
from jigo.families.scalars import Gamma, InvGamma, Normal
from jigo.families.scaled import NormalGamma, NormalInvGamma
from jigo.families.types import Estimate, Floats, Numbers, Terms
from jigo.marginals import continuous
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import LOG_TWO_PI, StudentT
from jigo.messages import families as say
from jigo.messages.errors import UsageError


def pooled_mean(mu: Floats, strength: Numbers, y: Floats, weights: Floats) -> Floats:
    """The weighted mean of mu and the rows of y. Working from one row keeps constant data exactly constant."""
    origin = y[0] if len(y) else mu
    total = strength + weights.sum(axis=0)
    return origin + (strength * (mu - origin) + (weights * (y - origin)).sum(axis=0)) / np.where(total > 0, total, 1)


class NormalMean(Family[Normal, Floats]):
    """The sd is known. Give it here, or to `update` if it differs between observations.

    Precisions add, 1 / sigma² + Σ 1 / sd², and the posterior mean is the mean of mu and the data weighted by them.
    """

    priors = (Normal,)
    parameter_name = "mean"

    def __init__(self, prior: Normal, sd: ArrayLike | None = None) -> None:
        self.sd = None if sd is None else parameter(sd, "sd", 0, strict=True)
        super().__init__(prior, () if self.sd is None else self.sd.shape)

    def read(self, y: object, sd: ArrayLike | None = None) -> Data:
        if (sd is None) == (self.sd is None):
            raise UsageError(say.SD_ONCE)
        if sd is None:
            return {"y": reals(y, "y")}
        return {"y": reals(y, "y"), "sd": parameter(sd, "sd", 0, strict=True)}

    def _sd(self, data: Data) -> Floats:
        return data["sd"] if self.sd is None else self.sd

    def frame(self, prior: Normal, data: Data) -> Floats:
        return pooled_mean(prior.mu, prior.strength, data["y"], data["weights"] / self._sd(data) ** 2)

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        precision = self._sd(data) ** -2.0
        return precision * (data["y"] - (0 if frame is None else frame)), precision

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return continuous.Normal(0 if frame is None else frame, self._sd(data)).logpdf(data["y"])

    def _predictive(self, posterior: Normal, sd: ArrayLike | None = None) -> Marginal:
        return continuous.Normal(posterior.mu, np.hypot(posterior.sigma, self._sd(self.read(0, sd))))

    def _worth(self) -> Estimate:
        precision = (self._data(say.PRIOR_WORTH)["sd"] ** -2.0).mean(axis=0) if self.sd is None else self.sd**-2.0
        return self.prior.strength / precision


class _NormalSpread(Family[Gamma | InvGamma, Floats]):
    """The posterior has the shape alpha + n / 2, and beta + Σ (y - mean)² / 2."""

    def __init__(self, prior: Gamma | InvGamma, mean: ArrayLike) -> None:
        self.mean = parameter(mean, "mean")
        super().__init__(prior, self.mean.shape)

    def read(self, y: object) -> Data:
        return {"y": reals(y, "y")}

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return 0.5, (data["y"] - self.mean) ** 2 / 2

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return -LOG_TWO_PI / 2

    def _predictive(self, posterior: Gamma | InvGamma) -> Marginal:
        return StudentT(2 * posterior.alpha, self.mean, np.sqrt(posterior.beta / posterior.alpha))

    def _worth(self) -> Estimate:
        return 2 * self.prior.alpha


class NormalPrecision(_NormalSpread):
    """The mean is known."""

    priors = (Gamma,)
    parameter_name = "precision"


class NormalVariance(_NormalSpread):
    """The mean is known."""

    priors = (InvGamma,)
    parameter_name = "variance"


class _NormalBoth(Family[NormalGamma | NormalInvGamma, Floats]):
    """kappa gains n, alpha n / 2, and beta half of Σ (y - ȳ)² + (ȳ - mu)² kappa n / (kappa + n).

    Gelman and others (2013), Bayesian Data Analysis, section 3.3.
    """

    def read(self, y: object) -> Data:
        return {"y": reals(y, "y")}

    def frame(self, prior: NormalGamma | NormalInvGamma, data: Data) -> Floats:
        return pooled_mean(prior.mu, prior.kappa, data["y"], data["weights"])

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        offset = data["y"] - (0 if frame is None else frame)
        return offset, 1.0, 0.5, offset**2 / 2

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return -LOG_TWO_PI / 2

    def _predictive(self, posterior: NormalGamma | NormalInvGamma) -> Marginal:
        variance = posterior.beta / posterior.alpha * (1 + 1 / posterior.kappa)
        return StudentT(2 * posterior.alpha, posterior.mu, np.sqrt(variance))

    def _worth(self) -> Estimate:
        return {"mean": self.prior.kappa, self.prior.spread_name: 2 * self.prior.alpha}


class NormalMeanPrecision(_NormalBoth):
    """Both are unknown."""

    priors = (NormalGamma,)


class NormalMeanVariance(_NormalBoth):
    """Both are unknown."""

    priors = (NormalInvGamma,)
