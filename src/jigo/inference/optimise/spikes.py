"""Densities that grow without bound away from every climb's path: in a hierarchy's neck, or on a mixture's points."""

from __future__ import annotations

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.openings import Openings
from jigo.inference.optimise.summits import unbounded
from jigo.inference.optimise.surface import Surface

# The first steps are short, so that a narrowing component keeps hold of some of the data.
_DEPTHS = np.array([1, 2, 3, 4, 5, 6.5, 8, 10, 12, 14])
_BEYOND = np.array([0, 1, 10, 20, 40])
_MOST_EACH = 4  # elements of one variable that are tried


def probe(openings: Openings, point: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """Drive each scale both ways while the rest climbs. Refuse if that gains steadily, else give the humps passed."""
    # A mixture's weights stay, or the narrowing component would lose its own.
    surface, mobile = openings.surface, 1.0 - (openings.weights | scales)
    owned = [np.arange(surface.dim)[one.free][scales[one.free]][:_MOST_EACH] for one in surface.density.parameters]
    humps = []
    for side in (-1, 1):
        for axis in np.concatenate(owned):
            # The other components of a mixture widen, to take over the data that this one lets go.
            others = scales & openings.mixture & (np.arange(surface.dim) != axis)
            points, heights = _profile(surface, point - 3 * side * others, axis, side, mobile)
            slopes = np.diff(heights) / np.diff(_DEPTHS[: len(heights)])
            if len(heights) == len(_DEPTHS) and slopes[-3:].min() > 0.05 and slopes[-1] > 0.7 * slopes[-2]:
                gains = slopes[-1] * _BEYOND + _prior_bend(openings, points[-1], axis, side)
                if not gains[-1] < gains.max():
                    raise unbounded(surface, np.arange(surface.dim) == axis)
            if (rising := np.flatnonzero(slopes > 1e-3)).size:
                humps.append(points[rising[-1] + 1])
    return humps


def _prior_bend(openings: Openings, point: np.ndarray, axis: int, side: int) -> np.ndarray:
    """How the log prior departs from a straight line further on, where it may yet close the neck."""
    points, density = np.tile(point, (len(_BEYOND), 1)), openings.surface.density
    points[:, axis] += side * _BEYOND
    heights = density.term_totals(points)[:, openings.priors].sum(axis=1)
    return heights - heights[0] - _BEYOND * (heights[1] - heights[0])


def _profile(
    surface: Surface, start: np.ndarray, axis: int, side: int, mobile: np.ndarray
) -> tuple[list[np.ndarray], list[float]]:
    point, points, heights = start, [], []
    for depth in _DEPTHS:
        point = point.copy()
        point[axis] = start[axis] + side * depth
        point, height, _ = ascend(surface, point, mobile, steps=60, tolerance=1e-4, limited=True)
        if height == -np.inf:
            break
        points.append(point)
        heights.append(height)
    return points, heights
