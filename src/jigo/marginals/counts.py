"""The highest-probability region of a quantity that takes few values."""

from __future__ import annotations

import numpy as np


def runs(chosen: np.ndarray) -> list[tuple[int, int]]:
    """The first and last position of each run of True."""
    steps = np.flatnonzero(np.diff(np.r_[False, chosen, False]))
    return list(zip(steps[::2].tolist(), (steps[1::2] - 1).tolist(), strict=True))


def most_probable(masses: np.ndarray, prob: float) -> np.ndarray:
    """Which values to take, most probable first, to reach `prob`."""
    order = np.argsort(-masses, kind="stable")
    chosen = np.zeros(len(masses), dtype=bool)
    chosen[order[: np.searchsorted(np.cumsum(masses[order]), prob - 1e-12) + 1]] = True
    return chosen


def sampled_region(values: np.ndarray, masses: np.ndarray, prob: float, count: float) -> list[tuple[float, float]]:
    """The region for frequencies from `count` draws. It splits only where a dip is more than chance."""
    if np.all(values == np.round(values)):
        # An integer that never came up is a dip too; one stands for each stretch of them.
        after = np.flatnonzero(np.diff(values) > 1) + 1
        values, masses = np.insert(values, after, values[after] - 1), np.insert(masses, after, 0.0)
    # The root of a count has standard error 1/2, so a difference of 2.5 is three and a half standard errors.
    roots = np.sqrt(masses * count)
    envelope = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    if (envelope - roots).max() > 2.5:
        pieces: list[tuple[int, int]] = []
        for first, last in runs(most_probable(masses, prob)):
            if pieces and (envelope - roots)[pieces[-1][1] + 1 : first].max() <= 2.5:
                first = pieces.pop()[0]
            pieces.append((first, last))
        return [(values[first], values[last]) for first, last in pieces]
    below = np.r_[0, np.cumsum(masses)]
    stops = np.searchsorted(below, below[:-1] + prob - 1e-12)
    firsts = np.flatnonzero(stops < len(below))
    lasts = np.maximum(stops[firsts] - 1, firsts)
    best = np.lexsort((below[firsts] - below[lasts + 1], values[lasts] - values[firsts]))[0]
    return [(values[firsts[best]], values[lasts[best]])]
