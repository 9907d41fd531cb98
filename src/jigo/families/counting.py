"""Likelihoods for a probability, with a beta prior, and for a rate, with a gamma prior."""

from __future__ import annotations

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo import marginals
from jigo.families.conjugate import parameter
from jigo.families.family import Family
from jigo.families.observations import Data, counts, reals, require
from jigo.families.scalars import Beta, Gamma
from jigo.families.types import Estimate, Floats, Numbers, Terms
from jigo.marginals.base import Marginal
from jigo.marginals.gammas import log_multichoose
from jigo.messages import families as say


class Binomial(Family[Beta, Floats]):
    """y successes in `trials`. The posterior is Beta(alpha + Σ y, beta + Σ (trials - y))."""

    priors = (Beta,)
    parameter_name = "probability"

    @property
    def count(self) -> int:
        return self.observations.total("trials")

    def read(self, y: object, trials: ArrayLike) -> Data:
        return {"y": counts(y, "y"), "trials": counts(trials, "trials")}

    def check(self, data: Data) -> None:
        y, trials = data["y"], data["trials"]
        if np.any(y > trials):
            first = np.broadcast_to(trials, np.shape(y > trials))[y > trials].flat[0]
            require(y <= trials, y, "y", say.AT_MOST_TRIALS(trials=first))

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return data["y"], data["trials"] - data["y"]

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return log_multichoose(data["trials"] - data["y"] + 1, data["y"])

    def _predictive(self, posterior: Beta, trials: ArrayLike) -> Marginal:
        return marginals.BetaBinomial(trials, posterior.alpha, posterior.beta)

    def _worth(self) -> Estimate:
        return self.prior.strength


class Bernoulli(Binomial):
    """y is 0 or 1."""

    def read(self, y: object) -> Data:  # type: ignore[override]
        y = reals(y, "y")
        require((y == 0) | (y == 1), y, "y", say.BINARY)
        return {"y": y, "trials": np.ones(())}

    def _predictive(self, posterior: Beta, trials: ArrayLike = 1) -> Marginal:
        return super()._predictive(posterior, trials)


class NegativeBinomial(Family[Beta, Floats]):
    """y failures before the given number of successes. The posterior is Beta(alpha + n successes, beta + Σ y)."""

    priors = (Beta,)
    parameter_name = "probability"

    def __init__(self, prior: Beta, successes: ArrayLike) -> None:
        self.successes = parameter(successes, "successes", 0, strict=True)
        super().__init__(prior, self.successes.shape)

    def read(self, y: object) -> Data:
        return {"y": counts(y, "y")}

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return self.successes, data["y"]

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return log_multichoose(self.successes, data["y"])

    def _predictive(self, posterior: Beta) -> Marginal:
        return marginals.BetaNegBinomial(self.successes, posterior.alpha, posterior.beta)

    def _worth(self) -> Estimate:
        return self.prior.alpha / self.successes


class Geometric(NegativeBinomial):
    """y failures before the first success, so from 0."""

    def __init__(self, prior: Beta) -> None:
        super().__init__(prior, 1)


class Poisson(Family[Gamma, Floats]):
    """y events, at the rate times `exposure`. The posterior is Gamma(alpha + Σ y, beta + Σ exposure)."""

    priors = (Gamma,)
    parameter_name = "rate"

    def read(self, y: object, exposure: ArrayLike = 1.0) -> Data:
        exposure = reals(exposure, "exposure")
        require(exposure >= 0, exposure, "exposure", say.ZERO_OR_MORE)
        return {"y": counts(y, "y"), "exposure": exposure}

    def check(self, data: Data) -> None:
        require((data["exposure"] > 0) | (data["y"] == 0), data["y"], "y", say.ZERO_WITHOUT_EXPOSURE)

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return data["y"], data["exposure"]

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return scipy.special.xlogy(data["y"], data["exposure"]) - scipy.special.gammaln(data["y"] + 1)

    def _predictive(self, posterior: Gamma, exposure: ArrayLike = 1.0) -> Marginal:
        return marginals.NegBinomial(posterior.alpha, posterior.beta / parameter(exposure, "exposure", 0, strict=True))

    def _worth(self) -> Estimate:
        return self.prior.beta


class GammaRate(Family[Gamma, Floats]):
    """y is gamma, with a known shape and an unknown rate. The posterior is Gamma(alpha + n shape, beta + Σ y)."""

    priors = (Gamma,)
    parameter_name = "rate"

    def __init__(self, prior: Gamma, shape: ArrayLike) -> None:
        self.known_shape = parameter(shape, "shape", 0, strict=True)
        super().__init__(prior, self.known_shape.shape)

    def read(self, y: object) -> Data:
        y = reals(y, "y")
        zero_allowed = bool(np.all(self.known_shape == 1))
        require(y >= 0 if zero_allowed else y > 0, y, "y", say.ZERO_OR_MORE if zero_allowed else say.POSITIVE)
        return {"y": y}

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return self.known_shape, data["y"]

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return scipy.special.xlogy(self.known_shape - 1, data["y"]) - scipy.special.gammaln(self.known_shape)

    def _predictive(self, posterior: Gamma) -> Marginal:
        return marginals.BetaPrime(self.known_shape, posterior.alpha, posterior.beta)

    def _worth(self) -> Estimate:
        return self.prior.alpha / self.known_shape


class Exponential(GammaRate):
    """y is a waiting time."""

    def __init__(self, prior: Gamma) -> None:
        super().__init__(prior, 1)
