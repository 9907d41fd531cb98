"""Probes of the density far from the draws, since a Gaussian core does not prove that the tails are Gaussian."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Geometry, Tails
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.transform import bounded_coordinates

_RADII = np.array(constants.TAIL_RADII)
_SIDES = np.array([1.0, -1.0])[:, None, None]
_OBLIQUE = 6  # random points from which to look for a heavy tail that follows no axis
# A tail at radius r adds about r^3 p(r) / (p(0) sqrt(2 pi)) to the variance, for each unit of log radius.
_LEAST_HEIGHTS = np.log(constants.TAIL_VARIANCE * math.sqrt(2 * math.pi) / _RADII**3)
# Distances in the logarithm of a parameter. At 22, rounding still leaves five digits of a centred latent.
_LOG_DISTANCES = np.array([2.0, 5.0, 8.0, 11.0, 14.0, 18.0, 22.0, 27.0, 33.0])
_NEAREST_END, _SAFE_END = 3, 6  # places in that list
_LEVEL = 2e-3  # a change over one of those intervals that only rounding can explain
_WITHIN_REACH = 25.0  # a plateau further below the draws than this is one that no sampler would ever find
_MOST_BOUNDED = 48  # coordinates that are tested for a plateau


def with_tails(ensemble: Ensemble, geometry: Geometry, points: np.ndarray) -> Geometry:
    """The geometry with radial moves wherever a tail is heavy. `points` are rows of draws."""
    centre, metric = geometry.unwarp(points).mean(0), geometry.metric
    height = ensemble.along(geometry, centre[None, None])[0, 0]
    directions = np.vstack([_axes(geometry, points), _oblique(ensemble, geometry, centre)])
    steps = _SIDES * metric.colour(directions)
    paths = centre + _RADII[:, None] * steps.reshape(-1, 1, len(centre))
    falls = ensemble.along(geometry, paths, height + _LEAST_HEIGHTS[-1] + 3) - height
    by_side = (falls - _LEAST_HEIGHTS).reshape(2, len(directions), -1)
    excess = by_side.max(0)
    chosen = list[int]()
    for k in np.argsort(-excess.max(1))[: min((excess > 0).any(1).sum(), constants.MOST_TAILS)]:
        if not chosen or abs(directions[chosen] @ directions[k]).max() < 0.9:
            chosen.append(k)
    if not (chosen and np.isfinite(height)):
        return geometry
    probed = np.where(by_side[:, chosen] > 0, _RADII, 0).max(2)
    # Beyond what was probed, a solver may take very long. One move can go from the core to the furthest radius.
    limits = np.maximum(2 * probed, _RADII[0] / 2) if ensemble.density.model.graph.has_solver else probed + np.inf
    reaches = np.column_stack([*limits, 1.5 * probed.max(0)])
    return replace(geometry, tails=Tails(centre, directions[chosen], np.ascontiguousarray(reaches)))


def _affordable(dim: int, most: int) -> int:
    """How many coordinates to probe. Each takes up to 18 points, which must fit in about 100 MB."""
    return min(dim, most, max(2**19 // dim, 6))


def _axes(geometry: Geometry, points: np.ndarray) -> np.ndarray:
    """All axes if they are few, and otherwise those along which a draw has gone furthest."""
    dim, count = points.shape[1], _affordable(points.shape[1], constants.MOST_PROBED_AXES)
    order = np.arange(dim)
    if count < dim:
        furthest = abs(geometry.metric.whiten(points - points.mean(0))).max(0)
        order = np.argsort(-furthest)[:count]
    axes = np.zeros((count, dim))
    axes[np.arange(count), order] = 1
    return axes


def _oblique(ensemble: Ensemble, geometry: Geometry, centre: np.ndarray) -> np.ndarray:
    """Unit rows of y + gradient(y), which is 0 for a Gaussian and points along a tail where the density is flatter."""
    if len(centre) == 1 or geometry.metric.misfit > 0.1:  # far from a Gaussian, trajectories are long and find it
        return np.empty((0, len(centre)))
    y = _RADII[0] * ensemble.generator.standard_normal((_OBLIQUE, len(centre)))
    residuals = y + ensemble.evaluate(geometry, centre + geometry.metric.colour(y))[1]
    lengths = np.sqrt(np.vecdot(residuals, residuals))
    is_flatter = (np.vecdot(residuals, y) > 0) & (lengths > 1) & (lengths < np.inf)
    return residuals[is_flatter] / lengths[is_flatter, None]


def plateaus(ensemble: Ensemble, geometry: Geometry, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of Stan's coordinates: the logarithms in which the density never falls downwards, and upwards.

    The mass that way is infinite, even if the plateau is too low for a chain to find. That is so of a hierarchy
    whose scale has the prior 1 / tau (Gelman 2006, Prior distributions for variance parameters, section 2.2).
    """
    density, transform = ensemble.density, geometry.transform
    tested, found = (
        bounded_coordinates(density, transform)[: _affordable(transform.dim, _MOST_BOUNDED)],
        np.zeros((2, density.dim), bool),
    )
    if not len(tested):
        return found[0], found[1]
    low, high, count = points[:, tested].min(0), points[:, tested].max(0), len(tested)
    paths = np.tile(points[-1], (2, count, len(_LOG_DISTANCES), 1))
    # Measured from the far side of the draws, so that chains which have entered a plateau do not hide it.
    paths[0, np.arange(count), :, tested] = high[:, None] - _LOG_DISTANCES
    paths[1, np.arange(count), :, tested] = low[:, None] + _LOG_DISTANCES
    plain = Geometry(transform, Metric(np.ones(transform.dim)))
    least = np.full((2, count), ensemble.along(plain, points[None, -1:])[0, 0] - _WITHIN_REACH)
    if not density.model.graph.has_solver:  # which may take very long so far out
        least[: 2 if transform.names else 1] = -np.inf  # a scale may be written as a precision
    values = ensemble.along(plain, paths.reshape(2 * count, -1, transform.dim), least).reshape(2, count, -1)
    for side, k in np.argwhere(np.isfinite(values[..., _NEAREST_END])):
        found[side, transform.source[tested[k]]] = _never_falls(values[side, k], is_narrow=high[k] - low[k] < 10)
    return found[0], found[1]


def _never_falls(path: np.ndarray, is_narrow: bool) -> bool:
    """Whether the log density becomes level, or rises steadily beyond all the draws. Rounding may cut a path short."""
    path = path[: np.isfinite(path).cumprod().sum()]
    rises = np.diff(path, prepend=np.nan)
    for end in range(_NEAREST_END, len(path)):
        if abs(rises[end]) < _LEVEL and path[end : end + 2].min() > path[end] - 1:
            return True
    # A power of the parameter rises at a steady slope in its logarithm, as rounding does not.
    slopes = (np.diff(path) / np.diff(_LOG_DISTANCES[: len(path)]))[_NEAREST_END - 1 : _SAFE_END]
    return is_narrow and len(slopes) > 1 and bool(0 < 0.9 * slopes[-2:].max() < slopes[-2:].min())
