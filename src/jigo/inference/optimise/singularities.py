"""Singularities: a density that is unbounded as a scale goes to zero, though every start finds a local maximum.

A centred hierarchy has one where its latents all equal their mean, and a mixture where a component sits on one
observation (Kiefer and Wolfowitz 1956). Without this check, a local maximum would be reported as the estimate.
"""

from __future__ import annotations

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.constrained import unbounded
from jigo.inference.optimise.initialisation import Initialiser
from jigo.inference.optimise.objective import Objective

# A scale changes by a factor of e in a step, so that a narrowing component keeps hold of some of the data.
_FEWEST_STEPS, _MOST_STEPS = 12, 44
_BEYOND = np.array([0, 1, 10, 20, 40])
_MOST_EACH = 4  # elements of one variable that are tried
_ATTEMPTS = 4


def probe(initialiser: Initialiser, point: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """Profile each scale both ways. Refuse if the profile rises steadily; else give the local maxima on it."""
    places = np.arange(len(point))
    owned = [places[p.free][scales[p.free]][:_MOST_EACH] for p in initialiser.objective.density.parameters]
    found = (_follow(initialiser, point, scales, axis, side) for side in (-1, 1) for axis in np.concatenate(owned))
    return [maximum for maximum in found if maximum is not None]


def _follow(initialiser: Initialiser, point: np.ndarray, scales: np.ndarray, axis: int, side: int) -> np.ndarray | None:
    objective, own = initialiser.objective, np.arange(len(point)) == axis
    # A mixture's weights stay, and its other components widen to take over the data that this one lets go.
    mobile, others = 1.0 - (initialiser.weights | scales), scales & initialiser.mixture & ~own
    for attempt in range(_ATTEMPTS):
        start = point - side * (3 * others + 0.27 * attempt * (own - 3 * others))
        points, values = _profile(objective, start, side * own, mobile)
        slopes = np.diff(values)
        if _is_steady(slopes) and side * objective(points[-1])[1][axis] > 0.02:
            gains = slopes[-1] * _BEYOND + _prior_curvature(initialiser, points[-1], side * own)
            if not gains[-1] < gains.max():
                raise unbounded(objective, own)
        # A component that has lost all the data is tried again, with steps that fall elsewhere.
        if not (others.any() and len(slopes) and _has_no_data(initialiser, points[-1], side * own)):
            break
    return points[rising[-1] + 1] if (rising := np.flatnonzero(slopes > 1e-3)).size else None


def _profile(
    objective: Objective, point: np.ndarray, step: np.ndarray, mobile: np.ndarray
) -> tuple[list[np.ndarray], list[float]]:
    """The highest points after each step, until their values rise steadily or cease to recover."""
    points, values = list[np.ndarray](), list[float]()
    while len(points) < _MOST_STEPS:
        point, value, _ = ascend(objective, point + step, mobile, steps=50, tolerance=1e-7, limited=True)
        if value == -np.inf:
            break
        points.append(point)
        values.append(value)
        if len(points) > _FEWEST_STEPS:
            slopes = np.diff(values)
            if _is_steady(slopes) or slopes[-1] < min(slopes[-8:-1].min() + 0.05, 0.05):
                break
    return points, values


def _is_steady(slopes: np.ndarray) -> bool:
    return len(slopes) >= _FEWEST_STEPS and slopes[-4:].min() > 0.05 and slopes[-1] > 0.7 * slopes[-3]


def _has_no_data(initialiser: Initialiser, point: np.ndarray, step: np.ndarray) -> bool:
    """Whether a further step leaves all but the priors as they are, while the priors do not fall steeply."""
    changes = np.diff(initialiser.objective.density.term_totals(np.array([point, point + step]))[:, :-1], axis=0)[0]
    return bool(abs(np.delete(changes, initialiser.priors).sum()) < 1e-6 and changes.sum() > -1)


def _prior_curvature(initialiser: Initialiser, point: np.ndarray, step: np.ndarray) -> np.ndarray:
    """How the log prior departs from a straight line further on, where it may yet bound the density."""
    values = initialiser.objective.density.term_totals(point + np.outer(_BEYOND, step))[:, initialiser.priors].sum(
        axis=1
    )
    return values - values[0] - _BEYOND * (values[1] - values[0])
