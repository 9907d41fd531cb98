"""Straightening skewed coordinates, such as the logarithm of a scale that may be near zero.

The sampler moves t, where x = centre + unit * H(t) and H'(t) = t + sqrt(1 + t^2) + 1/4. On one side H is quadratic,
which turns an exponential tail into a Gaussian one; on the other it is flatter, which softens a wall.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import INT, REAL, Buffer, Scalar, kernel, log, select, sqrt
from jigo.inference.nuts.layout import Table, Workspace

_LEAST_SLOPE = 0.25
_MOST_SKEWED = 24
_LEAST_GAIN, _LEAST_RATIO = 0.015, 0.75  # the fall in misfit that repays a warp
_STRENGTHS = np.array([-1.5, -0.9, -0.55, -0.3, 0.3, 0.55, 0.9, 1.5])  # a coordinate's sd, in units
_SHELF_UNIT = 0.6  # of a scale's logarithm: about what makes the sampler move the scale itself
_HARMLESS, _WIDE = 0.012, 0.8  # a rise in misfit; a strength
_KNOTS = np.sinh(np.linspace(-12, 12, 1201))
_HEIGHTS = (_KNOTS * np.exp(np.arcsinh(_KNOTS)) + np.arcsinh(_KNOTS)) / 2 + _LEAST_SLOPE * _KNOTS


class Skews(NamedTuple):
    positions: np.ndarray
    numbers: np.ndarray  # the centres, then the units

    def straighten(self, points: np.ndarray, gradients: np.ndarray | None) -> None:
        """Change rows in place. The inverse is interpolated, which is close enough for a warm-up."""
        centres, units = self.numbers
        slopes = 0.0 if gradients is None else gradients[:, self.positions] * units
        points[:, self.positions], slopes = _straightened((points[:, self.positions] - centres) / units, slopes)
        if gradients is not None:
            gradients[:, self.positions] = slopes


def _straightened(heights: np.ndarray, gradients: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    t = np.interp(heights, _HEIGHTS, _KNOTS)
    root = np.sqrt(1 + t * t)
    slope = t + root + _LEAST_SLOPE
    return t, gradients * slope + (t + root) / (root * slope)


def _misfit(x: np.ndarray, g: np.ndarray) -> np.ndarray:
    """1 - correlation(x, -g) along the last axis, which is 0 for a Gaussian."""
    x, g = (one - one.sum(-1, keepdims=True) / one.shape[-1] for one in (x, g))
    return 1 + np.vecdot(x, g) / np.sqrt(np.vecdot(x, x) * np.vecdot(g, g))


def fit_skews(points: np.ndarray, gradients: np.ndarray, marginal: bool) -> Skews | None:
    """The warps that make coordinates clearly more Gaussian."""
    x, g = np.ascontiguousarray(points.T), np.ascontiguousarray(gradients.T)
    if marginal and 1 < len(x) <= min(_MOST_SKEWED, x.shape[1] // 6):
        # The gradient along each coordinate's regression line is the better estimate of its marginal's.
        spread = (x - x.mean(1, keepdims=True)) @ x.T
        g = spread @ g / spread.diagonal()[:, None]
    before = _misfit(x, g)
    positions = np.argsort(-before)[:_MOST_SKEWED]
    positions = positions[before[positions] > _LEAST_GAIN]
    if not len(positions):
        return None
    x, g, before = x[positions], g[positions], before[positions]
    centres = x.sum(1) / x.shape[1]
    x -= centres[:, None]
    units = np.sqrt(np.vecdot(x, x) / x.shape[1]) / _STRENGTHS[:, None]
    after = _misfit(*_straightened(x / units[..., None], g * units[..., None]))
    best, columns = after.argmin(0), np.arange(len(positions))
    better = after[best, columns] < np.minimum(before - _LEAST_GAIN, _LEAST_RATIO * before)
    if not better.any():
        return None
    return Skews(positions[better].astype(np.int64), np.array([centres[better], units[best, columns][better]]))


def with_scales(
    skews: Skews | None, points: np.ndarray, gradients: np.ndarray, powers: dict[int, float]
) -> Skews | None:
    """Add a warp for each of these scales that has none, if it is wide or comes to no harm. `powers` is by position.

    With its latents integrated out, a scale's density stays above zero at zero. In the logarithm that is a long, low
    shelf, which a warm-up seldom sees and which a short trajectory is slow to leave.
    """
    positions, numbers = skews or (np.zeros(0, np.int64), np.zeros((2, 0)))
    extra = np.setdiff1d(list(powers), positions).astype(np.int64)
    x, g, units = points[:, extra].T, gradients[:, extra].T, np.array([-_SHELF_UNIT / powers[at] for at in extra])
    centres, strengths = x.mean(1), x.std(1) / abs(units)
    units *= np.maximum(1, strengths / _STRENGTHS[-1])
    after = _misfit(*_straightened((x - centres[:, None]) / units[:, None], g * units[:, None]))
    if not (kept := (strengths > _WIDE) | (after < _misfit(x, g) + _HARMLESS)).any():
        return skews
    return Skews(np.append(positions, extra[kept]), np.hstack([numbers, [centres[kept], units[kept]]]))


def _skews(table: Buffer) -> tuple[Scalar, Buffer, Buffer]:
    return table[Table.SKEWS], table.follow(Table.SKEW_POSITIONS, INT), table.follow(Table.SKEW_NUMBERS, REAL)


@kernel
def bend(space: Workspace, table: Buffer) -> Scalar:
    """Turn each t of `space.inner` into x, and give the log Jacobian."""
    count, positions, numbers = _skews(table)
    log_jacobian, k = 0.0, 0
    while k < count:  # too few for SIMD to pay
        i, unit = positions[k], numbers[count + k]
        t = space.inner[i]
        root = sqrt(1 + t * t)
        rise = select(t < 0, 1 / (root - t), root + t)
        slope = rise + _LEAST_SLOPE
        space.inner[i] = numbers[k] + unit * ((t * rise + log(rise)) / 2 + _LEAST_SLOPE * t)
        space.spread[i], space.noise[i] = unit * slope, rise / (root * slope)
        log_jacobian += log(slope * abs(unit))
        k += 1
    return log_jacobian


@kernel
def bend_gradient(space: Workspace, table: Buffer) -> None:
    """Carry `space.inner_gradient` back through `bend`."""
    count, positions, _ = _skews(table)
    for k in range(count):
        i = positions[k]
        space.inner_gradient[i] = space.inner_gradient[i] * space.spread[i] + space.noise[i]
