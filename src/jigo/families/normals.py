"""Normal likelihoods, with the mean, the spread or both unknown."""

from __future__ import annotations

from typing import Any

import numpy as np

from jigo.families.conjugate import Parts, parameter
from jigo.families.family import Family
from jigo.families.observations import Data, reals
from jigo.families.scalars import Gamma, InvGamma, Normal
from jigo.families.scaled import NormalGamma, NormalInvGamma
from jigo.marginals import continuous
from jigo.marginals.base import Marginal
from jigo.marginals.continuous import LOG_TWO_PI, StudentT
from jigo.messages.errors import UsageError


def pooled_mean(mu: Any, strength: Any, y: Any, weights: Any) -> Any:
    """The weighted mean of mu and the rows of y. Working from one row keeps constant data exactly constant."""
    origin = y[0] if len(y) else mu
    total = strength + weights.sum(axis=0)
    return origin + (strength * (mu - origin) + (weights * (y - origin)).sum(axis=0)) / np.where(total > 0, total, 1)


class NormalMean(Family):
    """The sd is known. Give it here, or to `update` if it differs between observations."""

    priors = (Normal,)
    parameter_name = "mean"

    def __init__(self, prior: Normal, sd: Any = None) -> None:
        self.sd: Any = None if sd is None else parameter(sd, "sd", 0, strict=True)
        super().__init__(prior, () if self.sd is None else self.sd.shape)

    def read(self, y: Any, sd: Any = None) -> Data:
        if (sd is None) == (self.sd is None):
            raise UsageError("Give the known sd once: either to NormalMean, or with the data.")
        if sd is None:
            return {"y": reals(y, "y")}
        return {"y": reals(y, "y"), "sd": parameter(sd, "sd", 0, strict=True)}

    def frame(self, prior: Any, data: Data) -> Any:
        return pooled_mean(prior.mu, prior.strength, data["y"], data["weights"] / data.get("sd", self.sd) ** 2)

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        precision = data.get("sd", self.sd) ** -2.0
        return precision * (data["y"] - (0 if frame is None else frame)), precision

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return continuous.Normal(0 if frame is None else frame, data.get("sd", self.sd)).logpdf(data["y"])

    def _predictive(self, posterior: Any, sd: Any = None) -> Marginal:
        return continuous.Normal(posterior.mu, np.hypot(posterior.sigma, self.read(0, sd).get("sd", self.sd)))

    def _worth(self) -> Any:
        precision = (self._data("worth")["sd"] ** -2.0).mean(axis=0) if self.sd is None else self.sd**-2.0
        return self.prior.strength / precision


class _NormalSpread(Family):
    def __init__(self, prior: Any, mean: Any) -> None:
        self.mean = parameter(mean, "mean")
        super().__init__(prior, self.mean.shape)

    def read(self, y: Any) -> Data:
        return {"y": reals(y, "y")}

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        return 0.5, (data["y"] - self.mean) ** 2 / 2

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return -LOG_TWO_PI / 2

    def _predictive(self, posterior: Any) -> Marginal:
        return StudentT(2 * posterior.alpha, self.mean, np.sqrt(posterior.beta / posterior.alpha))

    def _worth(self) -> Any:
        return 2 * self.prior.alpha


class NormalPrecision(_NormalSpread):
    """The mean is known."""

    priors = (Gamma,)
    parameter_name = "precision"


class NormalVariance(_NormalSpread):
    """The mean is known."""

    priors = (InvGamma,)
    parameter_name = "variance"


class _NormalBoth(Family):
    def read(self, y: Any) -> Data:
        return {"y": reals(y, "y")}

    def frame(self, prior: Any, data: Data) -> Any:
        return pooled_mean(prior.mu, prior.kappa, data["y"], data["weights"])

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        offset = data["y"] - (0 if frame is None else frame)
        return offset, 1.0, 0.5, offset**2 / 2

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return -LOG_TWO_PI / 2

    def _predictive(self, posterior: Any) -> Marginal:
        variance = posterior.beta / posterior.alpha * (1 + 1 / posterior.kappa)
        return StudentT(2 * posterior.alpha, posterior.mu, np.sqrt(variance))

    def _worth(self) -> Any:
        return {"mean": self.prior.kappa, self.prior.spread_name: 2 * self.prior.alpha}


class NormalMeanPrecision(_NormalBoth):
    """Both are unknown."""

    priors = (NormalGamma,)


class NormalMeanVariance(_NormalBoth):
    """Both are unknown."""

    priors = (NormalInvGamma,)
