"""Warps that make skewed coordinates more nearly Gaussian, such as the logarithm of a scale that may be near zero.

The sampler moves t, where x = centre + unit * H(t) and H'(t) = t + sqrt(1 + t^2) + 1/4. On one side H is quadratic,
which turns an exponential tail into a Gaussian one; on the other it is flatter, which softens a wall.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import INT, REAL, Buffer, Scalar, kernel, log, select, sqrt
from jigo.inference.nuts.layout import MOST_WARPS, Table, Workspace

_LEAST_SLOPE = 0.25  # keeps the flat side's tail Gaussian, only narrower
MOST_SKEWED = MOST_WARPS // 2  # each costs about 10 ns a gradient; the other half is for scales
_LEAST_GAIN, _LEAST_RATIO = 0.015, 0.75  # the fall in misfit that repays a warp
_STRENGTHS = np.array([-1.5, -0.9, -0.55, -0.3, 0.3, 0.55, 0.9, 1.5])  # a coordinate's sd, in units
_SHELF_UNIT = 0.6  # of a scale's logarithm: about what makes the sampler move the scale itself
_HARMLESS, _WIDE = 0.012, 0.8  # a rise in misfit; a strength
_KNOTS = np.sinh(np.linspace(-12, 12, 1201))
_HEIGHTS = (_KNOTS * np.exp(np.arcsinh(_KNOTS)) + np.arcsinh(_KNOTS)) / 2 + _LEAST_SLOPE * _KNOTS


class Skews(NamedTuple):
    positions: np.ndarray
    numbers: np.ndarray  # the centres, then the units

    def invert(self, points: np.ndarray) -> np.ndarray:
        """Rows with t in the place of x, exact to rounding after Newton's steps from the interpolated value."""
        centres, units = self.numbers
        heights = (points[:, self.positions] - centres) / units
        t = np.interp(heights, _HEIGHTS, _KNOTS)
        for _ in range(3):
            angle = np.arcsinh(t)
            rise = np.exp(angle)
            t = t - ((t * rise + angle) / 2 + _LEAST_SLOPE * t - heights) / (rise + _LEAST_SLOPE)
        inverted = points.copy()
        inverted[:, self.positions] = t
        return inverted

    def invert_draws(self, points: np.ndarray, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of draws and their gradients in terms of t, by interpolation, which is close enough for a metric."""
        centres, units = self.numbers
        points, gradients, at = points.copy(), gradients.copy(), self.positions
        points[:, at], gradients[:, at] = _inverted((points[:, at] - centres) / units, gradients[:, at] * units)
        return points, gradients


def _inverted(heights: np.ndarray, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    t = np.interp(heights, _HEIGHTS, _KNOTS)
    root = np.sqrt(1 + t * t)
    slope = t + root + _LEAST_SLOPE
    return t, gradients * slope + (t + root) / (root * slope)


def misfit(x: np.ndarray, g: np.ndarray) -> np.ndarray:
    """1 - correlation(x, -g) along the last axis, which is 0 for a Gaussian."""
    x, g = (rows - rows.sum(-1, keepdims=True) / rows.shape[-1] for rows in (x, g))
    return 1 + np.vecdot(x, g) / np.sqrt(np.vecdot(x, x) * np.vecdot(g, g))


def fit_skews(points: np.ndarray, gradients: np.ndarray, marginal: bool) -> Skews | None:
    """The warps that make coordinates clearly more Gaussian."""
    x, g = np.ascontiguousarray(points.T), np.ascontiguousarray(gradients.T)
    if marginal and 1 < len(x) <= min(MOST_SKEWED, x.shape[1] // 6):
        # The gradient along each coordinate's regression line is the better estimate of its marginal's.
        spread = (x - x.mean(1, keepdims=True)) @ x.T
        g = spread @ g / spread.diagonal()[:, None]
    before = misfit(x, g)
    positions = np.argsort(-before)[:MOST_SKEWED]
    positions = positions[before[positions] > _LEAST_GAIN]
    if not len(positions):
        return None
    x, g, before = x[positions], g[positions], before[positions]
    centres = x.sum(1) / x.shape[1]
    x -= centres[:, None]
    units = np.sqrt(np.vecdot(x, x) / x.shape[1]) / _STRENGTHS[:, None]
    after = misfit(*_inverted(x / units[..., None], g * units[..., None]))
    best, columns = after.argmin(0), np.arange(len(positions))
    better = after[best, columns] < np.minimum(before - _LEAST_GAIN, _LEAST_RATIO * before)
    if not better.any():
        return None
    return Skews(positions[better].astype(np.int64), np.array([centres[better], units[best, columns][better]]))


def with_scales(skews: Skews | None, points: np.ndarray, gradients: np.ndarray, scales: np.ndarray) -> Skews | None:
    """Add a warp for each of these log scales that has none, if it is wide or comes to no harm.

    With its latents integrated out, a scale's density stays above zero at zero. In the logarithm that is a long, low
    shelf, which a warm-up seldom sees and which a short trajectory is slow to leave.
    """
    positions, numbers = skews or (np.zeros(0, np.int64), np.zeros((2, 0)))
    extra = np.array([at for at in scales if at not in positions][:MOST_SKEWED], np.int64)
    x, g, (centres, units) = points[:, extra].T, gradients[:, extra].T, scale_warps(points, extra).numbers
    strengths = x.std(1) / _SHELF_UNIT
    after = misfit(*_inverted((x - centres[:, None]) / units[:, None], g * units[:, None]))
    if not (kept := (strengths > _WIDE) | (after < misfit(x, g) + _HARMLESS)).any():
        return skews
    return Skews(np.append(positions, extra[kept]), np.hstack([numbers, [centres[kept], units[kept]]]))


def scale_warps(points: np.ndarray, scales: np.ndarray) -> Skews:
    """The warps of `with_scales`, for all of these log scales."""
    x = points[:, scales]
    return Skews(scales, np.array([x.mean(0), -np.maximum(_SHELF_UNIT, x.std(0) / _STRENGTHS[-1])]))


@kernel
def unwarp(table: Buffer, point: Buffer) -> None:
    """Turn each x of `point` into its t. H is convex, so Newton's steps converge from anywhere."""
    count = table[Table.WARPS]
    positions, numbers = table.follow(Table.WARP_POSITIONS, INT), table.follow(Table.WARP_NUMBERS, REAL)
    for k in range(count):
        height = (point[positions[k]] - numbers[k]) / numbers[count + k]
        t: Scalar = 0.0
        change: Scalar = 1.0
        while abs(change) > 1e-12 * (1 + abs(t)):
            reached, rise, _ = _height(t)
            change = (reached - height) / (rise + _LEAST_SLOPE)
            t -= change
        point[positions[k]] = t


def _height(t: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """H(t), then t + sqrt(1 + t^2), and that root."""
    root = sqrt(1 + t * t)
    rise = select(t < 0, 1 / (root - t), root + t)
    return (t * rise + log(rise)) / 2 + _LEAST_SLOPE * t, rise, root


@kernel
def warp(space: Workspace, table: Buffer, point: Buffer) -> Scalar:
    """Turn each t of `point` into x, and give the log Jacobian."""
    count = table[Table.WARPS]
    positions, numbers = table.follow(Table.WARP_POSITIONS, INT), table.follow(Table.WARP_NUMBERS, REAL)
    log_jacobian: Scalar = 0.0
    k = 0
    while k < count:  # too few for SIMD to pay
        i, unit = positions[k], numbers[count + k]
        height, rise, root = _height(point[i])
        slope = rise + _LEAST_SLOPE
        point[i] = numbers[k] + unit * height
        space.warp_slopes[k], space.warp_shifts[k] = unit * slope, rise / (root * slope)
        log_jacobian += log(slope * abs(unit))
        k += 1
    return log_jacobian


@kernel
def warp_gradient(space: Workspace, table: Buffer, gradient: Buffer) -> None:
    """Turn the gradient for each x into that for its t, the log Jacobian's included."""
    positions, k = table.follow(Table.WARP_POSITIONS, INT), 0
    while k < table[Table.WARPS]:
        space.warp_saved[k] = gradient[positions[k]]
        gradient[positions[k]] = space.warp_saved[k] * space.warp_slopes[k] + space.warp_shifts[k]
        k += 1


@kernel
def restore_gradient(space: Workspace, table: Buffer, gradient: Buffer) -> None:
    """Undo `warp_gradient`."""
    positions, k = table.follow(Table.WARP_POSITIONS, INT), 0
    while k < table[Table.WARPS]:
        gradient[positions[k]] = space.warp_saved[k]
        k += 1
