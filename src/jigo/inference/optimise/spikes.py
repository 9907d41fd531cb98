"""Densities that grow without bound away from every climb's path: in a hierarchy's neck, or on a mixture's points."""

from __future__ import annotations

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.openings import Openings
from jigo.inference.optimise.summits import unbounded
from jigo.inference.optimise.surface import Surface

# A scale changes by a factor of e in a step, so that a narrowing component keeps hold of some of the data.
_FEWEST_STEPS, _MOST_STEPS = 12, 44
_BEYOND = np.array([0, 1, 10, 20, 40])
_MOST_EACH = 4  # elements of one variable that are tried
_ATTEMPTS = 4


def probe(openings: Openings, point: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """Drive each scale both ways while the rest climbs. Refuse if that gains steadily, else give the humps passed."""
    places = np.arange(len(point))
    owned = [places[one.free][scales[one.free]][:_MOST_EACH] for one in openings.surface.density.parameters]
    humps = (_drive(openings, point, scales, axis, side) for side in (-1, 1) for axis in np.concatenate(owned))
    return [hump for hump in humps if hump is not None]


def _drive(openings: Openings, point: np.ndarray, scales: np.ndarray, axis: int, side: int) -> np.ndarray | None:
    surface, own = openings.surface, np.arange(len(point)) == axis
    # A mixture's weights stay, and its other components widen to take over the data that this one lets go.
    mobile, others = 1.0 - (openings.weights | scales), scales & openings.mixture & ~own
    for attempt in range(_ATTEMPTS):
        start = point - side * (3 * others + 0.27 * attempt * (own - 3 * others))
        points, heights = _profile(surface, start, side * own, mobile)
        slopes = np.diff(heights)
        if _is_steady(slopes) and side * surface(points[-1])[1][axis] > 0.02:
            gains = slopes[-1] * _BEYOND + _prior_bend(openings, points[-1], side * own)
            if not gains[-1] < gains.max():
                raise unbounded(surface, own)
        # A component that has lost all the data is tried again, with steps that fall elsewhere.
        if not (others.any() and len(slopes) and _has_no_data(openings, points[-1], side * own)):
            break
    return points[rising[-1] + 1] if (rising := np.flatnonzero(slopes > 1e-3)).size else None


def _profile(
    surface: Surface, point: np.ndarray, step: np.ndarray, mobile: np.ndarray
) -> tuple[list[np.ndarray], list[float]]:
    """The highest points after each step, until their heights rise steadily or cease to recover."""
    points, heights = list[np.ndarray](), list[float]()
    while len(points) < _MOST_STEPS:
        point, height, _ = ascend(surface, point + step, mobile, steps=50, tolerance=1e-7, limited=True)
        if height == -np.inf:
            break
        points.append(point)
        heights.append(height)
        if len(points) > _FEWEST_STEPS:
            slopes = np.diff(heights)
            if _is_steady(slopes) or slopes[-1] < min(slopes[-8:-1].min() + 0.05, 0.05):
                break
    return points, heights


def _is_steady(slopes: np.ndarray) -> bool:
    return len(slopes) >= _FEWEST_STEPS and slopes[-4:].min() > 0.05 and slopes[-1] > 0.7 * slopes[-3]


def _has_no_data(openings: Openings, point: np.ndarray, step: np.ndarray) -> bool:
    """Whether a further step leaves all but the priors as they are, while the priors do not fall steeply."""
    changes = np.diff(openings.surface.density.term_totals(np.array([point, point + step]))[:, :-1], axis=0)[0]
    return bool(abs(np.delete(changes, openings.priors).sum()) < 1e-6 and changes.sum() > -1)


def _prior_bend(openings: Openings, point: np.ndarray, step: np.ndarray) -> np.ndarray:
    """How the log prior departs from a straight line further on, where it may yet close the neck."""
    heights = openings.surface.density.term_totals(point + np.outer(_BEYOND, step))[:, openings.priors].sum(axis=1)
    return heights - heights[0] - _BEYOND * (heights[1] - heights[0])
