"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), for many columns at once."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

FEWEST_IN_TAIL = 5
_BATCH_VALUES = 2**18  # ratios that are smoothed together, so that the work stays in the cache
_EQUAL = 1e-9  # log ratios that differ by less are equal but for rounding


class Smoothed(NamedTuple):
    """Log weights that sum to 1 over the draws, in the ratios' shape, and each column's tail shape k.

    k is -inf where the largest ratios are all equal, and inf where no tail can be fitted: there are too few draws or
    too few above the threshold, or a ratio is NaN or +inf.
    """

    log_weights: np.ndarray
    k: np.ndarray

    @property
    def ess(self) -> np.ndarray:
        """The weights' worth in independent draws."""
        return 1 / np.exp(2 * self.log_weights).sum(axis=0)


def k_limit(draws: int) -> float:
    """The largest k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(max(draws, 2)), 0.7)


def tail_length(draws: int, efficiency: float) -> int:
    return math.ceil(min(draws / 5, 3 * math.sqrt(draws / efficiency)))


@np.errstate(all="ignore")
def psis(log_ratios: np.ndarray, efficiency: float = 1.0) -> Smoothed:
    """Smooth log ratios of shape (draws, ...). `efficiency` is the draws' ESS divided by their number."""
    ratios = np.asarray(log_ratios, float)
    draws = len(ratios)
    rows = np.array(ratios.reshape(draws, math.prod(ratios.shape[1:])).T, order="C")
    length, k = tail_length(draws, efficiency), np.full(len(rows), np.inf)
    step = max(_BATCH_VALUES // draws, 1)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        some -= some.max(axis=1, keepdims=True)
        if length >= FEWEST_IN_TAIL:
            k[start : start + step] = _smooth(some, length)
        some -= np.log(np.exp(some).sum(axis=1, keepdims=True))
    return Smoothed(rows.T.reshape(ratios.shape), k.reshape(ratios.shape[1:]))


def _smooth(rows: np.ndarray, length: int) -> np.ndarray:
    """Replace each row's largest values, of which the top is 0, by the fitted tail's quantiles, and give k."""
    which = np.arange(len(rows))[:, None]
    places = np.argpartition(rows, -length - 1, axis=1)[:, -length - 1 :]
    places = places[which, rows[which, places].argsort(axis=1)]
    largest = rows[which, places]
    weights = np.exp(largest)
    tails, k = smooth_tails(weights)
    rows[which, places[:, 1:]] = np.where(tails == weights[:, 1:], largest[:, 1:], np.log(tails))
    return k


@np.errstate(all="ignore")
def smooth_tails(largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row is a threshold and the weights above it, ascending to 1. Gives those weights smoothed, and k."""
    threshold, length = largest[:, :1], largest.shape[1] - 1
    k, scale = _fit_pareto(largest[:, 1:] - threshold)
    quantiles = scale * np.expm1(-k * np.log1p(-(np.arange(length) + 0.5) / length)) / k
    equal = threshold > 1 - _EQUAL
    fitted = np.isfinite(k) & (scale > 0) & ~equal
    tails = np.where(fitted, (threshold + quantiles).clip(max=1), largest[:, 1:])
    return tails, np.where(fitted, k, np.where(equal, -np.inf, np.inf))[:, 0]


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shape and scale for each ascending row, as columns, by Zhang and Stephens's (2009) mean over a grid."""
    count = excess.shape[1]
    points = 30 + math.isqrt(count)
    # Ties with the threshold, as from a chain that stood still, are passed over in finding the lower quartile.
    ties = (excess <= 0).sum(axis=1, keepdims=True)
    quartile = np.take_along_axis(excess, (ties + ((count - ties + 2) // 4 - 1).clip(min=0)).clip(max=count - 1), 1)
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes, work, means = np.empty_like(grid), np.empty_like(excess), np.full(count, 1 / count)
    for j in range(points):
        np.subtract(1, np.multiply(grid[:, j, None], excess, out=work), out=work)
        shapes[:, j] = np.einsum("nm,m->n", np.log(work, out=work), means)
    profile = count * (np.log(-grid / shapes) - shapes - 1)
    weights = np.nan_to_num(np.exp(profile - np.fmax.reduce(profile, axis=1, keepdims=True)))
    rate = (weights * grid).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    k = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    # A weak prior, worth ten values, pulls the shape towards 0.5.
    return np.where(count - ties >= FEWEST_IN_TAIL, (count * k + 5) / (count + 10), np.nan), -k / rate
