"""Quantiles of the second coordinate given the first, for many values of the first.

A line integral for each would cost several times the whole quadrature. So the values are sorted into groups, lines are
integrated at the ends and the middle of each group, and a quantile is interpolated by a parabola through those three.
Where either of two checks fails, the value gets a line of its own.
"""

from __future__ import annotations

import numpy as np

from jigo.inference.quadrature.sweep import Sweep

_GROUPS, _SMALLEST_GROUP = 128, 8
_LINE_TOLERANCE = 1e-4
_MOST_BEND = (
    0.01  # in widths of the line: the middle quantile's distance from the chord, far above the parabola's error
)
_MOST_LOG_ERROR = 0.003  # in the conditional density
_BATCH = 2000  # quantiles at once, which bounds the memory


def conditional_quantiles(sweep: Sweep, first: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """On the line at each unconstrained value in `first`, the place below which lies that share of its mass."""
    result = np.full(len(first), np.nan)
    if len(first) >= _GROUPS * _SMALLEST_GROUP:
        order = np.argsort(first)
        result[order] = _interpolated(sweep, first[order], shares[order])
    for part in _batches(np.flatnonzero(np.isnan(result))):
        result[part] = sweep.rows(first[part], _LINE_TOLERANCE).quantile(np.arange(len(part)), shares[part])
    return result


def _batches(indices: np.ndarray) -> list[np.ndarray]:
    return [indices[start : start + _BATCH] for start in range(0, len(indices), _BATCH)]


def _interpolated(sweep: Sweep, first: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For sorted values; NaN where a check fails.

    The second check finds what lies wholly between two lines, such as a narrow mode. The joint density over the first
    coordinate's marginal must be the conditional density that the three lines lead one to expect.
    """
    nodes = first[np.linspace(0, len(first) - 1, 2 * _GROUPS + 1).round().astype(int)]
    rows, result = sweep.rows(nodes, _LINE_TOLERANCE), np.empty(len(first))
    for part in _batches(np.arange(len(first))):
        u = first[part]
        lines = 2 * (nodes[::2].searchsorted(u) - 1).clip(0) + np.arange(3)[:, None]
        low, middle, high = places = nodes[lines]
        others = np.roll(places, 1, 0), np.roll(places, 2, 0)
        lagrange = (u - others[0]) * (u - others[1]) / ((places - others[0]) * (places - others[1]))
        known = rows.quantile(lines.ravel(), np.tile(shares[part], 3)).reshape(3, -1)
        found = (lagrange * known).sum(0)

        chord = known[0] + (known[2] - known[0]) * (middle - low) / (high - low)
        is_straight = abs(known[1] - chord) < _MOST_BEND * rows.width[lines[1]]
        expected = (lagrange * (sweep.evaluate(places, known) - rows.logs[lines])).sum(0)
        actual = sweep.evaluate(u, np.where(is_straight, found, known[1])) - sweep.log_marginal(u)
        result[part] = np.where(is_straight & (abs(actual - expected) < _MOST_LOG_ERROR), found, np.nan)
    return result
