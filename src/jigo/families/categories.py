"""Likelihoods for the probabilities of several categories."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo.families.dirichlet import Dirichlet, DirichletMultinomial
from jigo.families.family import Family
from jigo.families.observations import Data, counts
from jigo.families.types import Estimate, Floats, Numbers, Parts, Terms
from jigo.marginals.gammas import log_rising
from jigo.marginals.intervals import plain
from jigo.messages import families as say
from jigo.messages.errors import NoAnswerError


class _Categories(Family[Dirichlet, Floats]):
    priors = (Dirichlet,)
    parameter_name = "probability"

    def _predictive(self, posterior: Dirichlet, trials: ArrayLike = 1) -> DirichletMultinomial:
        return DirichletMultinomial(trials, posterior)

    def _worth(self) -> Estimate:
        return self.prior.strength


class Multinomial(_Categories):
    """y is a vector of counts, or a mapping from labels to counts. The posterior is Dirichlet(alpha + Σ y)."""

    event_ranks: ClassVar = {"y": 1}

    def read(self, y: object) -> Data:
        return {"y": self.prior.tally(y)}

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return (data["y"],)

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return scipy.special.gammaln(data["y"].sum(axis=-1) + 1) - scipy.special.gammaln(data["y"] + 1).sum(axis=-1)


class Categorical(_Categories):
    """y is a label, or without labels a position from 0. A mapping, such as a Counter, stands for that many of each."""

    def update(self, y: object, *, weights: ArrayLike = 1.0, **given: object) -> Self:
        if isinstance(y, Mapping):
            return super().update(list(y), weights=weights, **given, repeats=list(y.values()))
        return super().update(y, weights=weights, **given)

    @property
    def count(self) -> int:
        return self.observations.total("repeats")

    def read(self, y: object, repeats: ArrayLike = 1) -> Data:
        return {"y": self.prior.positions(y), "repeats": counts(repeats, say.COUNTS)}

    def statistics(self, data: Data, frame: Floats | None = None) -> Terms:
        return ((data["y"][..., None] == np.arange(self.prior.size)) * data["repeats"][..., None],)

    def total(self, data: Data, frame: Floats | None) -> Parts:
        shape, size = data["y"].shape[1:], self.prior.size
        copies = int(np.prod(shape))
        cells = data["y"] + size * np.arange(copies).reshape(shape)
        totals = np.bincount(cells.ravel(), (data["weights"] * data["repeats"]).ravel(), copies * size)
        return (np.asarray(totals, float).reshape(*shape, size),)

    def log_base(self, data: Data, frame: Floats | None = None) -> Numbers:
        return 0.0

    # The general forms would hold a whole vector of categories for every observation.

    def _alpha(self, positions: np.ndarray) -> Floats:
        alpha = self.posterior.alpha
        return alpha[(*np.indices(alpha.shape[:-1], sparse=True), positions)]

    def log_predictive(self, y: object, **given: object) -> Numbers:
        self.posterior._require_proper()
        positions = self._arranged(y, 1.0, given, each=True).data["y"][0]
        return plain(np.log(self._alpha(positions) / self.posterior.strength))

    @np.errstate(all="ignore")
    def loo(self) -> Floats:
        """For each observation, its log predictive probability given all the others. A mapping's are in its order."""
        data = self._data(say.LEAVE_ONE_OUT)
        self.posterior._require_proper()
        weights, others = data["weights"], self._alpha(data["y"]) - data["weights"]
        if np.any((others <= 0) & (data["repeats"] > 0)):
            raise NoAnswerError(say.IMPROPER_WITHOUT_ONE)
        scores = log_rising(others, weights) - log_rising(self.posterior.strength - weights, weights)
        return np.repeat(scores, data["repeats"].reshape(len(scores), -1)[:, 0].astype(int), axis=0)
