"""How far a posterior moves, and the Monte Carlo error of that. Draws are rows, chain after chain."""

from __future__ import annotations

import functools
import math
from statistics import NormalDist

import numpy as np

LEVELS = np.array([0.1, 0.5, 0.9])
_BATCHES = 40
_LEAST_PROBABILITY = 1e-4  # a smaller tail is not resolved by a few thousand draws
_INVERSE = np.frompyfunc(NormalDist().inv_cdf, 1, 1)


def batch_error(terms: np.ndarray) -> np.ndarray:
    """The standard error of the mean along the first axis, from the means of consecutive batches."""
    count = max(min(_BATCHES, len(terms) // 10), min(2, len(terms)))
    means = terms[: len(terms) // count * count].reshape(count, -1, *terms.shape[1:]).mean(axis=1)
    return np.sqrt(means.var(axis=0) / max(count - 1, 1))


def normal_score(probability: np.ndarray, least: float = _LEAST_PROBABILITY) -> np.ndarray:
    clipped = np.clip(probability, least, 1 - least)
    return np.where(np.isnan(clipped), np.nan, np.asarray(_INVERSE(np.nan_to_num(clipped, nan=0.5)), float))


def normal_density(score: np.ndarray) -> np.ndarray:
    return np.exp(-np.square(score) / 2) / math.sqrt(2 * math.pi)


def significance(tests: int) -> float:
    """The standard errors that noise passes in about one of a hundred sets of this many tests."""
    return max(3.0, NormalDist().inv_cdf(1 - 0.005 / max(tests, 1)) * 1.06)  # 1.06: the errors are from 40 batches


class Columns:
    """The draws of a variable's elements, with the sorting that all weightings of them share."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    @functools.cached_property
    def order(self) -> np.ndarray:
        """A row for each element."""
        return np.argsort(np.ascontiguousarray(self.values.T), axis=1)

    @functools.cached_property
    def sorted(self) -> np.ndarray:
        return np.take_along_axis(self.values.T, self.order, axis=1)

    def quantiles(self, probabilities: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """A row for each probability. Each draw stands at the middle of its own weight."""
        count, found = len(self.values), np.empty((len(probabilities), self.values.shape[1]))
        for column, (order, values) in enumerate(zip(self.order, self.sorted, strict=True)):
            own = np.full(count, 1 / count) if weights is None else weights[order]
            found[:, column] = np.interp(probabilities, np.cumsum(own) - own / 2, values)
        return found

    def power_scaling_error(self, log_density: np.ndarray) -> np.ndarray:
        """With the density's sign turned in half of the batches, the effect cancels and its noise is left."""
        count = len(log_density)
        batches, centred = np.arange(count) * _BATCHES // count, log_density - log_density.mean()
        noise = [self.power_scaling(np.where(batches & bit, centred, -centred)) for bit in (1, 2, 4)]
        return np.sqrt(np.mean(np.square(noise), axis=0))

    @np.errstate(all="ignore")
    def power_scaling(self, log_density: np.ndarray) -> np.ndarray:
        """The rate at which the cumulative Jensen-Shannon distance grows with log2 of this density's power.

        It is the diagnostic of Kallioinen, Paananen, Bürkner and Vehtari (2024), at the limit of a small step. There
        the CDF F moves at the rate G = Cov(1{X <= x}, log density), and the distance is √(ln 2 ∫G²/F / 8∫F), of which
        the larger is taken for X and -X.
        """
        count = len(log_density)
        slopes = np.square(np.cumsum(((log_density - log_density.mean()) / count)[self.order], axis=1)[:, :-1])
        widths, below = np.diff(self.sorted, axis=1), np.arange(1, count) / count
        slopes *= widths
        rates = np.maximum(*(slopes @ (1 / share) / (widths @ share) for share in (below, 1 - below)))
        return np.where(widths.any(axis=1), np.sqrt(math.log(2) / 8 * rates), 0.0)
