"""One local maximum on the declared scale: inside the space, on its boundary, or at a kink or a cliff."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.boundary import Boundary
from jigo.inference.optimise.newton import SAME_VALUE, Mode, refine
from jigo.inference.optimise.objective import Objective, rounding
from jigo.messages import estimates as say
from jigo.messages.errors import NoAnswerError

_LEVELS = np.arange(-36.0, 37.0, 3.0)  # exp(-36) is the last digit of 1
_ONWARD = np.array([3.0, 12.0, 24.0])
_DEEP = 15.0
_UNDERFLOW = 800.0  # exp(-800) is exactly 0
_MOST_PATTERN_DIMENSIONS = 12


class ConstrainedMode(NamedTuple):
    """`outward` leads from the mode's point to the boundary itself, and is zero for a maximum inside the space."""

    mode: Mode
    outward: np.ndarray
    free: np.ndarray  # the axes that are not held at the boundary, as columns


def settle(objective: Objective, boundary: Boundary, point: np.ndarray) -> ConstrainedMode:
    """Finish an ascent: hold at the boundary the axes that are highest there, and refine the others."""
    sides, mode = np.zeros(objective.dim), None
    for _ in range(6):
        axes, inverse = boundary.axes(point)
        moved, new_sides = _try_boundaries(objective, boundary, point, axes, inverse @ point)
        if mode and (new_sides == sides).all() and objective(moved)[0] < mode.value + SAME_VALUE:
            break
        sides, free = new_sides, axes[:, new_sides == 0]
        mode = refine(objective, moved, free, boundary.below)
        point, outward = mode.point, axes @ (_UNDERFLOW * sides)
        if mode.regular and not sides.any():
            break
    assert mode is not None
    return ConstrainedMode(mode, outward, free)


def _try_boundaries(
    objective: Objective, boundary: Boundary, point: np.ndarray, axes: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A point at least as high, and for each axis the side (-1 or 1) on which it is at the boundary, or 0.

    Near a boundary the gradient in q vanishes whether or not the maximum is there, so such an axis is tried all along.
    """
    sides, bounded = np.zeros(objective.dim), np.flatnonzero(boundary.below)
    if not len(bounded):
        return point, sides
    rows, (value, gradient) = axes.T[bounded], objective(point)
    curvatures = ((gradient - objective.many(point + 0.01 * rows)[1]) * rows).sum(axis=1) / 0.01
    for axis in bounded[~(abs(curvatures) > 0.01) | (abs(levels[bounded]) > _DEEP)]:
        level = levels[axis]
        tried = np.sort(np.r_[_LEVELS, level, level - _ONWARD, level + _ONWARD] if abs(level) < 99 else _LEVELS)
        values = objective.many(point + np.outer(tried - level, axes[:, axis]))[0]
        tried, values = tried[values > -np.inf], values[values > -np.inf]
        if len(tried) < 4 or np.ptp(values) <= rounding(value):
            continue
        best = int(values.argmax())
        for side, end in ((-1, 0), (1, -1))[: 1 + boundary.above[axis]]:
            if side * tried[end] > _DEEP and values[end] >= values[best] - rounding(value):
                if values[end] - np.interp(tried[end] - 6 * side, tried, values) > 0.01:
                    raise unbounded(objective, axes[:, axis] != 0)
                best, sides[axis] = end, side
                break
        if sides[axis] or values[best] > value + rounding(value):
            point, value = point + (tried[best] - level) * axes[:, axis], values[best]
    return point, sides


def unbounded(objective: Objective, chosen: np.ndarray) -> NoAnswerError:
    return NoAnswerError(say.UNBOUNDED(names=objective.density.names(chosen)))


def confirm(
    objective: Objective, boundary: Boundary, maximum: ConstrainedMode, generator: np.random.Generator
) -> ConstrainedMode:
    """A point with no curvature is a maximum only if ascents from around it all come back. Else say why it is none."""
    point, free = maximum.mode.point, maximum.free
    widths = _widths(objective, point, free)
    basis, ends = free * widths, []
    reach = abs(basis).sum(axis=1) + 1e-300
    for _ in range(4):
        offsets = np.outer(0.5 ** np.arange(12), basis @ generator.normal(size=len(widths)))
        starts = np.r_[point + offsets, point - offsets, [point]]
        start = starts[np.argmax(objective.many(starts)[0] > maximum.mode.value - 10 * len(widths))]
        ends.append(_ascend_nonsmooth(objective, start, basis, generator))
    values = objective.many(np.array(ends))[0]
    best = ends[int(values.argmax())]
    # Along these widths, Newton's method may find the curvature that it missed along axes of a very different scale.
    if (mode := refine(objective, best, basis, boundary.below)).regular:
        return maximum._replace(mode=mode)
    apart = np.ptp(ends, axis=0) > 5e-3 * reach
    collapsed = boundary.below & (point < -_DEEP) & (maximum.outward == 0)
    if objective(point + 3 * collapsed)[0] < maximum.mode.value - 0.1:
        raise unbounded(objective, collapsed)
    if not apart.any() and values.max() > maximum.mode.value - SAME_VALUE:
        # A kink is most often at zero, as under a lasso.
        zeroed = np.where(abs(best) < 1e-7 * reach, 0.0, best)
        best = zeroed if objective(zeroed)[0] >= values.max() - rounding(values.max()) else best
        return maximum._replace(mode=Mode(best, objective(best)[0], basis, False))
    names = objective.density.names(apart if apart.any() else reach > 1e-300)
    if np.ptp(np.r_[values, maximum.mode.value]) > 1e-3:
        raise NoAnswerError(say.NOT_FOUND(names=names))
    nearer, further = objective.many(np.array([np.where(apart, factor * point, point) for factor in (0.05, 1.5)]))[0]
    is_rising = further > maximum.mode.value - SAME_VALUE > nearer
    raise NoAnswerError((say.AT_INFINITY if is_rising else say.FLAT)(names=names))


def _widths(objective: Objective, point: np.ndarray, free: np.ndarray) -> np.ndarray:
    """For each axis, about how far it can go on its gentler side before the log density has fallen by 1."""
    value, rows = objective(point)[0], free.T
    widths, unsettled = 1 + abs(rows @ point) / 4, np.arange(len(rows))
    for _ in range(20):
        moves = rows[unsettled] * widths[unsettled, None]
        values = objective.many(np.r_[point + moves, point - moves])[0].reshape(2, -1).max(axis=0)
        if not len(unsettled := unsettled[values < value - 1]):
            break
        widths[unsettled] /= 5
    return widths


def _ascend_nonsmooth(
    objective: Objective, point: np.ndarray, basis: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Gradients get past kinks, but not along cliffs, where a pattern search takes over."""
    for _ in range(2):
        point, value, _ = ascend(objective, point, basis, steps=200 + 40 * min(len(point), 50), tolerance=1e-14)
    if basis.shape[1] > _MOST_PATTERN_DIMENSIONS:
        return point
    radius = 0.1
    for _ in range(600):
        moves = np.r_[basis.T, generator.normal(size=(12, basis.shape[1])) @ basis.T]
        tried = point + radius * np.r_[moves, -moves]
        values = objective.many(tried)[0]
        if values.max() > value + rounding(value) / 100:
            point, value, radius = tried[values.argmax()], values.max(), min(2 * radius, 0.1)
        elif (radius := radius / 2) < 1e-15 or values.min() > value - rounding(value):
            break
    return point
