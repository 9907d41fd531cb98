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
_BOUND_SCORES = (1.0, 2.5)  # in standard errors: a density is level up to a bound below one, and falls above the other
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
        self.noise = np.maximum(1, np.minimum(_medians(rough**2), 2 * _medians(bends)) / 0.455 / 1.5)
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


def fall_to_bound(
    ordered: np.ndarray, rows: np.ndarray, bound: np.ndarray, end: int, top: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """From 0 to 1, how clearly a stretch of draws from the bound at `end` (0 or -1) is below the log density `top`."""
    count = ordered.shape[1]
    sizes = 2 ** np.arange(2, max(int(np.log2(count / 4)), 2) + 1)
    widths = np.abs(ordered[rows[:, None], sizes - 1 if end == 0 else count - sizes] - bound[:, None])
    # The draws expected there, over those found, is gamma(size) / size, whose cube root is nearly normal.
    scores = (np.cbrt(widths * np.exp(top)[:, None] * count / sizes) - 1 + 1 / (9 * sizes)) * 3 * np.sqrt(sizes)
    return np.interp(scores.max(axis=1) / np.sqrt(noise), _BOUND_SCORES, (0, 1))


def highest_peak(heights: np.ndarray, p: np.ndarray, count: int) -> np.ndarray:
    """Each row's local maximum that is highest less its standard error, as a few outermost draws can lift an end."""
    padded = np.pad(heights, ((0, 0), (1, 1)), constant_values=-np.inf)
    is_peak = heights >= np.maximum(padded[:, :-2], padded[:, 2:])
    best = np.where(is_peak, heights - (8 + count * np.minimum(p, 1 - p)) ** -0.5, -np.inf).argmax(axis=1)
    # The fit is level beyond its outermost blocks, and a peak there is at the very end.
    centres = _design(count).centres
    return np.where(p[best] <= centres[0], 0, np.where(p[best] >= centres[-1], len(p) - 1, best))


def centred(row: np.ndarray, profile: np.ndarray, fitted: float) -> float:
    """Move a fitted mode toward the top of a wide kernel estimate, by as much as the peak is symmetric.

    Beside another peak the fit has no tail to lean on. The kernel has less noise, and only a skew gives it bias.
    """
    rank = int(profile.argmax())

    def reach(drop: float) -> tuple[float, float]:
        low = np.flatnonzero(profile < profile[rank] - drop)
        return fitted - row[low[low < rank].max(initial=0)], row[low[low > rank].min(initial=len(row) - 1)] - fitted

    width, (left, right), top = 0.7 * min(reach(0.5)), reach(1.5), fitted
    if not 0 < width < 1e290:
        return fitted
    near = row[np.abs(row - fitted) < 8 * width]
    for _ in range(4):  # Newton's steps on the log of the kernel estimate
        z = (near - top) / width
        weights = np.exp(-z * z / 2)
        mean, square = np.average([z, z * z], axis=1, weights=weights)
        top += width * np.clip(mean / max(1 - square + mean**2, 0.05), -0.5, 0.5)
    return fitted + (top - fitted) / (1 + (5 * (left - right) / (left + right)) ** 2)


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


def _medians(rows: np.ndarray) -> np.ndarray:
    """`np.median` would import masked arrays, which takes 6 ms of a summary's 10."""
    ordered, count = np.sort(rows, axis=1), rows.shape[1]
    return (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
