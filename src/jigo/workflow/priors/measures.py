"""How far a posterior moves, and the Monte Carlo error of that. Draws are rows, chain after chain."""

from __future__ import annotations

import functools
import math
from statistics import NormalDist

import numpy as np

from jigo.marginals.draws import weighted_quantile

LEVELS = np.array([0.1, 0.5, 0.9])
_BATCHES = 40
_BLOCK_VALUES = 2**16  # draws that are worked on together, and stay in the cache
_LEAST_PROBABILITY = 1e-4  # a smaller tail is not resolved by a few thousand draws
_ROUNDING = 16 * np.finfo(float).eps
_INVERSE = np.frompyfunc(NormalDist().inv_cdf, 1, 1)


def batches(terms: np.ndarray) -> np.ndarray:
    """Equal runs of consecutive draws, along a new first axis. A few draws at the end may be left out."""
    count = max(min(_BATCHES, len(terms) // 10), min(2, len(terms)))
    return terms[: len(terms) // count * count].reshape(count, -1, *terms.shape[1:])


def batch_error(terms: np.ndarray) -> np.ndarray:
    """The standard error of the mean along the first axis, from the means of batches."""
    means = batches(terms).mean(axis=1)
    return np.sqrt(means.var(axis=0) / max(len(means) - 1, 1))


def paired(weights: np.ndarray, new: np.ndarray, old: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of `new` less the plain mean of `old`, and its error, which is small since they share draws."""
    both = np.stack([weights, np.full(len(weights), 1 / len(weights))])
    shares, step = batches(both.T).swapaxes(1, 2).copy(), max(4 * _BLOCK_VALUES // len(weights), 1)
    change, error = np.empty((2, new.shape[1]))
    for some in (slice(start, start + step) for start in range(0, new.shape[1], step)):
        after = np.asarray(new[:, some], float)
        before = after if old is new else np.asarray(old[:, some], float)
        mean = weights @ after
        # Each batch's part in the weighted mean, less its part in the plain one.
        parts = (shares[:, :1] @ batches(after) - shares[:, 1:] @ batches(before))[:, 0]
        parts -= shares[:, :1].sum(axis=2) * mean
        change[some] = mean - both[1] @ before
        error[some] = np.sqrt(len(parts) * parts.var(axis=0, ddof=min(1, len(parts) - 1)))
    return change, error


def normal_score(probability: np.ndarray, least: float = _LEAST_PROBABILITY) -> np.ndarray:
    clipped = np.clip(probability, least, 1 - least)
    return np.where(np.isnan(clipped), np.nan, np.asarray(_INVERSE(np.nan_to_num(clipped, nan=0.5)), float))


def normal_density(score: np.ndarray) -> np.ndarray:
    return np.exp(-np.square(score) / 2) / math.sqrt(2 * math.pi)


def significance(tests: int) -> float:
    """The standard errors that noise passes in about one of a hundred sets of this many tests."""
    return max(3.0, NormalDist().inv_cdf(1 - 0.005 / max(tests, 1)) * 1.06)  # 1.06: the errors are from 40 batches


@np.errstate(all="ignore")
def without_rounding_noise(values: np.ndarray) -> np.ndarray:
    """Draws that differ only in their last bits, as those of a correlation matrix's diagonal do, become one number."""
    spread = np.ptp(values, axis=0)
    if not (is_constant := spread <= _ROUNDING * abs(values[0])).any():
        return values
    values = values.copy()
    values[:, is_constant] = [float(f"{value:.13g}") for value in values[0, is_constant]]
    return values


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
        """A row for each probability."""
        count, found = len(self.values), np.empty((len(probabilities), self.values.shape[1]))
        for column, (order, values) in enumerate(zip(self.order, self.sorted, strict=True)):
            own = np.full(count, 1 / count) if weights is None else weights[order]
            found[:, column] = weighted_quantile(values, own, probabilities)
        return found

    def power_scaling_error(self, log_density: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """With the density's sign turned in half of the batches, the effect cancels and its noise is left."""
        count = len(log_density)
        batch, centred = np.arange(count) * _BATCHES // count, log_density - log_density.mean()
        noise = [self.power_scaling(np.where(batch & bit, centred, -centred), chosen) for bit in (1, 2, 4)]
        return np.sqrt(np.mean(np.square(noise), axis=0))

    @np.errstate(all="ignore")
    def power_scaling(self, log_density: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """The rate at which the cumulative Jensen-Shannon distance grows with log2 of this density's power.

        It is the diagnostic of Kallioinen, Paananen, Bürkner and Vehtari (2024), at the limit of a small step. There
        the CDF F moves at the rate G = Cov(1{X <= x}, log density), and the distance is √(ln 2 ∫G²/F / 8∫F), of which
        the larger is taken for X and -X.
        """
        count, rows = len(log_density), np.arange(len(self.order)) if chosen is None else chosen
        centred, below = (log_density - log_density.mean()) / count, np.arange(1, count) / count
        shares, rates, step = np.column_stack([below, 1 - below]), np.zeros(len(rows)), max(_BLOCK_VALUES // count, 1)
        for start in range(0, len(rows) if np.ptp(centred) else 0, step):
            some = rows[start : start + step]
            widths = np.diff(self.sorted[some], axis=1)
            slopes = np.square(np.cumsum(centred[self.order[some]], axis=1)[:, :-1]) * widths
            ratios = slopes @ (1 / shares) / (widths @ shares)
            rates[start : start + step] = np.where(widths.any(axis=1), ratios.max(axis=1), 0)
        return np.sqrt(math.log(2) / 8 * rates)
