"""One local maximum on the declared scale: inside the space, on its boundary, or at a kink or a cliff."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.edges import Edges
from jigo.inference.optimise.peaks import SAME_HEIGHT, Peak, refine
from jigo.inference.optimise.surface import Surface, rounding
from jigo.messages import estimates as say
from jigo.messages.errors import NoAnswerError

_LEVELS = np.arange(-36.0, 37.0, 3.0)  # exp(-36) is the last digit of 1
_ONWARD = np.array([3.0, 12.0, 24.0])
_DEEP = 15.0
_UNDERFLOW = 800.0  # exp(-800) is exactly 0
_MOST_CRAWLED = 12


class Summit(NamedTuple):
    """`outward` leads from the peak's point to the boundary itself, and is zero for a maximum inside the space."""

    peak: Peak
    outward: np.ndarray
    free: np.ndarray  # the axes that are not held at the boundary, as columns


def settle(surface: Surface, edges: Edges, point: np.ndarray) -> Summit:
    """Finish a climb: hold at the boundary the axes that are highest there, and refine the others."""
    sides, peak = np.zeros(surface.dim), None
    for _ in range(6):
        axes, inverse = edges.axes(point)
        moved, new_sides = _scan(surface, edges, point, axes, inverse @ point)
        if peak and (new_sides == sides).all() and surface(moved)[0] < peak.value + SAME_HEIGHT:
            break
        sides, free = new_sides, axes[:, new_sides == 0]
        peak = refine(surface, moved, free, edges.below)
        point, outward = peak.point, axes @ (_UNDERFLOW * sides)
        if peak.regular and not sides.any():
            break
    assert peak is not None
    return Summit(peak, outward, free)


def _scan(
    surface: Surface, edges: Edges, point: np.ndarray, axes: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A point at least as high, and for each axis the side (-1 or 1) on which it is at the boundary, or 0.

    Near a boundary the gradient in q vanishes whether or not the maximum is there, so such an axis is tried all along.
    """
    sides, bounded = np.zeros(surface.dim), np.flatnonzero(edges.below)
    if not len(bounded):
        return point, sides
    rows, (value, gradient) = axes.T[bounded], surface(point)
    curvatures = ((gradient - surface.many(point + 0.01 * rows)[1]) * rows).sum(axis=1) / 0.01
    for axis in bounded[~(abs(curvatures) > 0.01) | (abs(levels[bounded]) > _DEEP)]:
        level = levels[axis]
        tried = np.sort(np.r_[_LEVELS, level, level - _ONWARD, level + _ONWARD] if abs(level) < 99 else _LEVELS)
        heights = surface.many(point + np.outer(tried - level, axes[:, axis]))[0]
        tried, heights = tried[heights > -np.inf], heights[heights > -np.inf]
        if len(tried) < 4 or np.ptp(heights) <= rounding(value):
            continue
        best = int(heights.argmax())
        for side, end in ((-1, 0), (1, -1))[: 1 + edges.above[axis]]:
            if side * tried[end] > _DEEP and heights[end] >= heights[best] - rounding(value):
                if heights[end] - np.interp(tried[end] - 6 * side, tried, heights) > 0.01:
                    raise unbounded(surface, axes[:, axis] != 0)
                best, sides[axis] = end, side
                break
        if sides[axis] or heights[best] > value + rounding(value):
            point, value = point + (tried[best] - level) * axes[:, axis], heights[best]
    return point, sides


def unbounded(surface: Surface, chosen: np.ndarray) -> NoAnswerError:
    return NoAnswerError(say.UNBOUNDED(names=surface.density.names(chosen)))


def confirm(surface: Surface, edges: Edges, summit: Summit, generator: np.random.Generator) -> Summit:
    """A summit with no curvature is a maximum only if climbs from around it all come back. Else say why it is none."""
    point, free = summit.peak.point, summit.free
    widths = _widths(surface, point, free)
    basis, ends = free * widths, []
    reach = abs(basis).sum(axis=1) + 1e-300
    for _ in range(4):
        offsets = np.outer(0.5 ** np.arange(12), basis @ generator.normal(size=len(widths)))
        starts = np.r_[point + offsets, point - offsets, [point]]
        start = starts[np.argmax(surface.many(starts)[0] > summit.peak.value - 10 * len(widths))]
        ends.append(_climb_roughly(surface, start, basis, generator))
    heights = surface.many(np.array(ends))[0]
    best = ends[int(heights.argmax())]
    apart = np.ptp(ends, axis=0) > 5e-3 * reach
    collapsed = edges.below & (point < -_DEEP) & (summit.outward == 0)
    if surface(point + 3 * collapsed)[0] < summit.peak.value - 0.1:
        raise unbounded(surface, collapsed)
    if not apart.any() and heights.max() > summit.peak.value - SAME_HEIGHT:
        # A kink is most often at zero, as under a lasso.
        zeroed = np.where(abs(best) < 1e-7 * reach, 0.0, best)
        best = zeroed if surface(zeroed)[0] >= heights.max() - rounding(heights.max()) else best
        return summit._replace(peak=Peak(best, surface(best)[0], basis, False))
    names = surface.density.names(apart if apart.any() else reach > 1e-300)
    if np.ptp(np.r_[heights, summit.peak.value]) > 1e-3:
        raise NoAnswerError(say.NOT_FOUND(names=names))
    nearer, further = surface.many(np.array([np.where(apart, factor * point, point) for factor in (0.05, 1.5)]))[0]
    is_rising = further > summit.peak.value - SAME_HEIGHT > nearer
    raise NoAnswerError((say.AT_INFINITY if is_rising else say.FLAT)(names=names))


def _widths(surface: Surface, point: np.ndarray, free: np.ndarray) -> np.ndarray:
    """For each axis, about how far it can go on its gentler side before the log density has fallen by 1."""
    value, rows = surface(point)[0], free.T
    widths, unsettled = 1 + abs(rows @ point) / 4, np.arange(len(rows))
    for _ in range(20):
        moves = rows[unsettled] * widths[unsettled, None]
        heights = surface.many(np.r_[point + moves, point - moves])[0].reshape(2, -1).max(axis=0)
        if not len(unsettled := unsettled[heights < value - 1]):
            break
        widths[unsettled] /= 5
    return widths


def _climb_roughly(
    surface: Surface, point: np.ndarray, basis: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Gradients get past kinks, but not along cliffs, where a pattern search takes over."""
    for _ in range(2):
        point, value, _ = ascend(surface, point, basis, steps=200 + 40 * min(len(point), 50), tolerance=1e-14)
    if basis.shape[1] > _MOST_CRAWLED:
        return point
    radius = 0.1
    for _ in range(600):
        moves = np.r_[basis.T, generator.normal(size=(12, basis.shape[1])) @ basis.T]
        tried = point + radius * np.r_[moves, -moves]
        heights = surface.many(tried)[0]
        if heights.max() > value + rounding(value) / 100:
            point, value, radius = tried[heights.argmax()], heights.max(), min(2 * radius, 0.1)
        elif (radius := radius / 2) < 1e-15 or heights.min() > value - rounding(value):
            break
    return point
