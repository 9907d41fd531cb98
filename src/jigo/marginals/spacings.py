"""The density of continuous draws, estimated from the gaps between their order statistics.

We model log f(Q(p)), the log density at the p-quantile, as a + b log p + c log(1 - p) plus a Gaussian process in
logit p. The first three terms alone describe power-law and exponential tails, and densities that vanish, level off or
blow up at a bound, so there is no bandwidth on the quantity's own scale to get wrong. The log of a gap that spans m
draws has variance near 1/m whatever the density is, so one decomposition serves every quantity of a fit.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from jigo.marginals.base import logit

FEWEST_DRAWS = 24  # fewer cannot support the three-term fit
_LENGTH = 2.0  # the process's correlation length, in logit p
_AMPLITUDES = np.geomspace(0.003, 10, 15)
_ROUGH = 0.5  # an amplitude above this means that the smooth model is straining
_BOUND_SCORE = 1.7  # in standard errors; higher, and a peak just inside a bound would be moved onto it
_VALLEY_SCORE = 5.0  # in standard errors; a flat density passes it about once in a thousand samples


def _trend(p: np.ndarray) -> np.ndarray:
    return np.stack([np.ones_like(p), np.log(p), np.log1p(-p)], axis=-1)


def _kernel(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    distance = np.abs(logit(p)[:, None] - logit(q)) * (np.sqrt(5) / _LENGTH)
    return (1 + distance + distance**2 / 3) * np.exp(-distance)  # Matérn 5/2


@dataclass(frozen=True)
class _Design:
    edges: np.ndarray  # ranks that bound the blocks of draws
    centres: np.ndarray  # each block's p
    offset: np.ndarray  # log density = offset - log(gap), without bias
    contrasts: np.ndarray  # maps log densities to independent components that are free of the trend
    gains: np.ndarray  # each component's variance under a process of amplitude 1; the noise has variance 1
    variance: np.ndarray
    trend_solver: np.ndarray


@lru_cache(maxsize=32)
def _design(count: int) -> _Design:
    least = 4 if count < 1000 else 8
    reach = np.log(count / least)
    wanted = np.round((count - 1) / (1 + np.exp(-np.linspace(-reach, reach, 81)))).astype(int)
    ranks = [0]
    for rank in wanted[wanted <= (count - 1 - least) // 2]:
        if rank - ranks[-1] >= least:
            ranks.append(int(rank))
    edges = np.r_[ranks, count - 1 - np.array(ranks[::-1])]
    sizes = np.diff(edges)
    centres = (edges[:-1] + sizes / 2 + 1) / (count + 1)
    variance = 1 / (sizes - 0.5)
    # The outermost gaps are set by one extreme draw, so in a heavy tail they are far noisier than their size says.
    variance[[0, -1]] *= 4
    weight = variance**-0.5
    trend = _trend(centres) * weight[:, None]
    free = np.linalg.svd(trend)[0][:, 3:] * weight[:, None]
    gains, rotation = np.linalg.eigh(free.T @ _kernel(centres, centres) @ free)
    offset = np.log((sizes - 0.5) / (count + 1))
    return _Design(edges, centres, offset, free @ rotation, gains.clip(0), variance, np.linalg.pinv(trend) * weight)


def _gaps(ordered: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Gaps between ranks. Ties, as a sampler's repeated draws make, get the narrowest gap of the row."""
    gaps = ordered[:, stops] - ordered[:, starts]
    if gaps.all():
        return gaps
    return np.maximum(gaps, np.where(gaps > 0, gaps, 1e300).min(axis=1, keepdims=True))


class Smooth:
    """The fitted log density of each row of sorted draws, as a function of p."""

    def __init__(self, ordered: np.ndarray) -> None:
        design = self._design = _design(ordered.shape[1])
        heights = design.offset - np.log(_gaps(ordered, design.edges[:-1], design.edges[1:]))
        components = heights @ design.contrasts
        # The roughest components are noise, which repeated draws make larger than independent ones would.
        rough = components[:, : len(design.gains) // 2 + 1]
        # One wide gap reaches every component but few second differences, so those limit the estimate.
        bends = np.diff(heights, 2, axis=1) ** 2 / np.convolve(design.variance, [1, 4, 1], "valid")
        self.noise = np.maximum(1, np.minimum(np.median(rough**2, axis=1), 2 * np.median(bends, axis=1)) / 0.455 / 1.5)
        totals = 1 + _AMPLITUDES[:, None] ** 2 * design.gains
        evidence = -0.5 * ((components**2 / self.noise[:, None]) @ (1 / totals).T + np.log(totals).sum(axis=1))
        belief = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        self.strained = belief @ _AMPLITUDES > _ROUGH
        self._weights = (components * (belief @ (_AMPLITUDES[:, None] ** 2 / totals))) @ design.contrasts.T
        residual = (components * (belief @ (1 / totals))) @ design.contrasts.T * design.variance
        process = self._weights @ _kernel(design.centres, design.centres)
        self._coefficients = (heights - residual - process) @ design.trend_solver.T

    def __call__(self, p: np.ndarray) -> np.ndarray:
        """Log densities, (rows, len(p)); level beyond the outermost blocks."""
        centres = self._design.centres
        p = np.clip(p, centres[0], centres[-1])
        return self._coefficients @ _trend(p).T + self._weights @ _kernel(p, centres).T


def valleys(ordered: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """For each row, the rank at the bottom of its clearest dip between two peaks, or 0 if chance explains all dips."""
    rows, count = np.arange(len(ordered)), ordered.shape[1]
    best, rank = _VALLEY_SCORE * np.sqrt(noise), np.zeros(len(rows), dtype=int)
    size = 16
    while 3 * size < count:
        starts = np.linspace(0, count - 1 - size, 2 * count // size).astype(int)
        gaps = _gaps(ordered, starts, starts + size)
        sides = np.maximum(np.minimum.accumulate(gaps, axis=1), np.minimum.accumulate(gaps[:, ::-1], axis=1)[:, ::-1])
        ratios = gaps / sides
        deepest = ratios.argmax(axis=1)
        score = np.log(ratios[rows, deepest]) * np.sqrt(size / 2)
        clearer = score > best
        best, rank = np.where(clearer, score, best), np.where(clearer, starts[deepest] + size // 2, rank)
        size *= 2
    return rank


def is_level(
    ordered: np.ndarray, rows: np.ndarray, bound: np.ndarray, end: int, top: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Whether no stretch of draws from the bound at `end` (0 or -1) is clearly thinner than the log density `top`."""
    count = ordered.shape[1]
    sizes = 2 ** np.arange(2, max(int(np.log2(count / 8)), 2) + 1)
    widths = np.abs(ordered[rows[:, None], sizes - 1 if end == 0 else count - sizes] - bound[:, None])
    # The draws expected there, over those found, is gamma(size) / size, whose cube root is nearly normal.
    scores = (np.cbrt(widths * np.exp(top)[:, None] * count / sizes) - 1 + 1 / (9 * sizes)) * 3 * np.sqrt(sizes)
    return scores.max(axis=1) <= _BOUND_SCORE * np.sqrt(noise)


def _bottom(row: np.ndarray, rank: int) -> int:
    """Slide from near a dip to the rank that follows its widest gap, by ever narrower windows."""
    reach = min(rank, len(row) - 1 - rank) // 2
    while reach >= 1:
        half = max(reach // 2, 1)
        ranks = np.arange(max(rank - reach, half), min(rank + reach, len(row) - half) + 1)
        rank = int(ranks[np.argmax(row[ranks + half - 1] - row[ranks - half])])
        reach //= 2
    return rank


def log_heights(row: np.ndarray, noise: np.ndarray | None = None) -> np.ndarray:
    """The log density at each of one quantity's sorted draws. Well-separated peaks are fitted one by one."""
    count = len(row)
    if count < FEWEST_DRAWS or row[0] == row[-1]:
        return np.full(count, -np.log(max(row[-1] - row[0], 1e-300)))
    smooth = Smooth(row[None])
    noise = smooth.noise if noise is None else noise
    rank = int(valleys(row[None], noise)[0])
    if rank and smooth.strained[0]:
        cut = _bottom(row, rank)
        heights = np.concatenate(
            [log_heights(part, noise) + np.log(len(part) / count) for part in np.split(row, [cut])]
        )
        # Peaks with sharp edges are high right up to the gap, which must part them all the same.
        gap = max(row[cut] - row[cut - 1], 1e-300)
        heights[cut - 1 : cut + 1] = heights[cut - 1 : cut + 1].clip(max=np.log(8 / count) - np.log(gap))
        return heights
    p = np.arange(1, count + 1) / (count + 1)
    knots = 1 / (1 + np.exp(-np.linspace(-1, 1, 301) * np.log(count)))
    heights = np.interp(p, knots, smooth(knots)[0])
    if rank:
        return heights
    # No dip is real, so fill in those of the fit; the small share of the fit itself breaks ties.
    envelope = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    return envelope - 1e-9 * np.abs(p - p[heights.argmax()])
