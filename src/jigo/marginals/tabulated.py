"""The distribution of an integer with finitely many values, from the probability of each."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jigo.marginals.base import Marginal, Plain
from jigo.marginals.counts import most_probable, runs
from jigo.marginals.intervals import Region
from jigo.marginals.types import Subscript

Array = NDArray[np.float64]


class Tabulated(Marginal):
    """`probabilities[..., j]` is that of the value `lowest + j`."""

    kind = "closed"
    discrete = True

    def __init__(self, probabilities: ArrayLike, lowest: ArrayLike) -> None:
        given = np.asarray(probabilities, float)
        self.probabilities = given / given.sum(axis=-1, keepdims=True)
        self.shape, self.lowest = given.shape[:-1], float(np.asarray(lowest))
        self.values = self.lowest + np.arange(given.shape[-1])

    def _mean(self) -> Array:
        return self.probabilities @ self.values

    def _sd(self) -> Array:
        return np.sqrt((self.probabilities * (self.values - self._mean()[..., None]) ** 2).sum(axis=-1))

    def _mode(self) -> Array:
        return self.values[self.probabilities.argmax(axis=-1)]

    def _support(self) -> tuple[float, float]:
        return self.values[0], self.values[-1]

    def _cdf(self, x: Array) -> Array:
        return self._mass(x, self.values <= x[..., None])

    def _sf(self, x: Array) -> Array:
        return self._mass(x, self.values > x[..., None])

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._mass(x, self.values == x[..., None]))

    def _mass(self, x: Array, chosen: NDArray[np.bool_]) -> Array:
        return np.where(np.isnan(x), np.nan, np.einsum("...k,...k->...", self.probabilities, chosen).clip(max=1))

    def _quantile(self, p: Array) -> Array:
        # The slack settles exact ties, such as the median of a uniform, whichever way the rounding went.
        below = self.probabilities.cumsum(axis=-1)
        return self.values[((below >= p[..., None] - 1e-12) & (below > 0)).argmax(axis=-1)]

    def _hdi(self, prob: float) -> Region:
        rows = self.probabilities.reshape(-1, len(self.values))
        regions = [[self.values[list(run)].tolist() for run in runs(most_probable(row, prob))] for row in rows]
        return Region.stack(regions, self.shape)

    def _select(self, index: Subscript) -> Marginal:
        rows = self.probabilities.reshape(-1, len(self.values))
        return Tabulated(rows[np.arange(len(rows)).reshape(self.shape)[index]], self.lowest)

    def to_plain(self) -> Plain:
        return "tabulated", {"probabilities": self.probabilities, "lowest": np.array(self.lowest)}
