"""Likelihoods for the probabilities of several categories."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from jigo.families.conjugate import Parts
from jigo.families.dirichlet import Dirichlet, DirichletMultinomial
from jigo.families.family import Family
from jigo.families.observations import Data, counts
from jigo.marginals.gammas import log_rising
from jigo.marginals.intervals import plain
from jigo.messages.errors import NoAnswerError


class _Categories(Family):
    priors = (Dirichlet,)
    parameter_name = "probability"

    def _predictive(self, posterior: Any, trials: Any = 1) -> DirichletMultinomial:
        return DirichletMultinomial(trials, posterior)

    def _worth(self) -> Any:
        return self.prior.strength


class Multinomial(_Categories):
    """y is a vector of counts, or a mapping from labels to counts."""

    event_ranks: ClassVar = {"y": 1}

    def read(self, y: Any) -> Data:
        return {"y": self.prior.tally(y)}

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        return (data["y"],)

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return scipy.special.gammaln(data["y"].sum(axis=-1) + 1) - scipy.special.gammaln(data["y"] + 1).sum(axis=-1)


class Categorical(_Categories):
    """y is a label, or without labels a position from 0. A mapping, such as a Counter, stands for that many of each."""

    def update(self, y: Any, *, weights: Any = 1.0, **given: Any) -> Self:
        if isinstance(y, Mapping):
            y, given = list(y), {**given, "repeats": list(y.values())}
        return super().update(y, weights=weights, **given)

    @property
    def count(self) -> int:
        return self.observations.total("repeats")

    def read(self, y: Any, repeats: Any = 1) -> Data:
        return {"y": self.prior.positions(y), "repeats": counts(repeats, "The counts")}

    def statistics(self, data: Data, frame: Any = None) -> Parts:
        return ((data["y"][..., None] == np.arange(self.prior.size)) * data["repeats"][..., None],)

    def total(self, data: Data, frame: Any) -> Parts:
        shape, size = data["y"].shape[1:], self.prior.size
        copies = int(np.prod(shape))
        cells = data["y"] + size * np.arange(copies).reshape(shape)
        return (
            np.bincount(cells.ravel(), (data["weights"] * data["repeats"]).ravel(), copies * size).reshape(
                *shape, size
            ),
        )

    def log_base(self, data: Data, frame: Any = None) -> Any:
        return 0.0

    # The general forms would hold a whole vector of categories for every observation.

    def _alpha(self, positions: np.ndarray) -> Any:
        alpha = self.posterior.alpha
        return alpha[(*np.indices(alpha.shape[:-1], sparse=True), positions)]

    def log_predictive(self, y: Any, **given: Any) -> Any:
        self.posterior._require_proper()
        positions = self._arranged(y, 1.0, given, each=True).data["y"][0]
        return plain(np.log(self._alpha(positions) / self.posterior.strength))

    @np.errstate(all="ignore")
    def loo(self) -> np.ndarray:
        """For each observation, its log predictive probability given all the others. A mapping's are in its order."""
        data = self._data("leave-one-out")
        self.posterior._require_proper()
        weights, others = data["weights"], self._alpha(data["y"]) - data["weights"]
        if np.any((others <= 0) & (data["repeats"] > 0)):
            raise NoAnswerError("Leaving one observation out makes the posterior improper.")
        scores = log_rising(others, weights) - log_rising(self.posterior.strength - weights, weights)
        return np.repeat(scores, data["repeats"].reshape(len(scores), -1)[:, 0].astype(int), axis=0)
