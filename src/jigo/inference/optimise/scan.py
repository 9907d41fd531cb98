"""The local maxima of a function of one variable, from a grid that is refined for as long as it finds more of them.

A likelihood that is periodic in a parameter has thousands of local maxima, and the highest is as narrow as the rest.
Neither a fixed grid nor a few starts will find it, but any grid shows that there are many.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

MANY = 4  # local maxima, from which on a grid may have missed others
_FIRST_GRID = np.linspace(-1, 1, 257)[1:-1] + 0.000731  # off round numbers, where a density may have a pole
_NEGLIGIBLE = 60.0  # in log density
# Sidelobes grow as the root of the sample size, and the main lobe as the size itself.
_MAIN_OVER_SIDELOBE = 100.0
_ROUNDING = 1e-3
_SETTLED = 1.02  # the growth in the count of maxima that counts as none
_SPLIT = 0.463  # uneven, so that no period stays in step with the grid


class Scan(NamedTuple):
    """`maxima` are positions, highest first. Unless `is_resolved`, a finer grid would have found others."""

    maxima: np.ndarray
    is_resolved: bool


def first_grid(is_bounded: bool) -> np.ndarray:
    """Values of an unconstrained coordinate, which is already on a log scale if it stands for a bounded value."""
    return np.sinh((3.7 if is_bounded else 12.0) * _FIRST_GRID)


@np.errstate(invalid="ignore")
def local_maxima(values: np.ndarray) -> np.ndarray:
    """A mask of the maxima along the last axis that stand above rounding, and near enough to the highest to matter."""
    middle, rises = values[..., 1:-1], np.diff(values)
    rise = np.minimum(rises[..., :-1], -rises[..., 1:])
    reach = np.where(np.isfinite(rise), _MAIN_OVER_SIDELOBE * rise, 0)
    is_maximum = rise > _ROUNDING + 1e-9 * np.abs(middle)
    matters = middle + reach > values.max(axis=-1, keepdims=True) - _NEGLIGIBLE
    return np.pad(is_maximum & matters, [(0, 0)] * (values.ndim - 1) + [(1, 1)])


def scan(log_density: Callable[[np.ndarray], np.ndarray], grid: np.ndarray, most_points: float) -> Scan:
    """Split every gap between the first maximum and the last, until twice in a row that finds hardly any more."""
    values = log_density(grid)
    found, settled = np.flatnonzero(local_maxima(values)), 0
    while len(found) >= MANY and settled < 2:
        first, last = max(found[0] - 3, 0), min(found[-1] + 3, len(grid) - 1)
        if len(grid) + last - first > most_points:
            break
        between = grid[first:last] + _SPLIT * np.diff(grid[first : last + 1])
        places = np.arange(first, last) + 1
        grid, values = np.insert(grid, places, between), np.insert(values, places, log_density(between))
        count, found = len(found), np.flatnonzero(local_maxima(values))
        settled = settled + 1 if len(found) <= _SETTLED * count else 0
    return Scan(grid[found[np.argsort(-values[found])]], len(found) < MANY or settled == 2)
