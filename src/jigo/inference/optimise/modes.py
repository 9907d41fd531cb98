"""Modes on the unconstrained scale, with their curvature: where the approximate methods begin."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from jigo.graph import roles
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.openings import Openings
from jigo.inference.optimise.peaks import Peak, refine
from jigo.inference.optimise.surface import Surface
from jigo.model.density import Density

COLLAPSED = -15.0  # the logarithm of a distance to a bound
_NEGLIGIBLE = math.log(0.01)


class Modes:
    """`peaks` are the regular modes that hold a share of the mass, largest first; `others` have no curvature.

    `opened` is the first start after the first part of its climb. With `climb` false, no more than that is done.
    """

    @np.errstate(all="ignore")
    def __init__(self, density: Density, starts: Iterable[np.ndarray], climb: bool = True) -> None:
        self.surface = surface = Surface(density)
        openings = Openings(surface, roles(density.model.program, density.model.terms))
        opened, found = map(openings.open, starts), list[Peak]()
        self.edges, self.opened = openings.edges, next(opened)
        for start in [self.opened, *opened] if climb else ():
            point, value, _ = ascend(surface, start, steps=300 + 2 * density.dim, tolerance=1e-3)
            if value == -math.inf or any(_is_near(peak, point) for peak in found):
                continue
            if (point[openings.hierarchy] < COLLAPSED).any():
                found.append(Peak(point, value, np.empty((density.dim, 0)), False))
                continue
            peak = refine(surface, point, np.eye(density.dim))
            found += [] if any(_is_near(one, peak.point) for one in found) else [peak]
        peaks = sorted((peak for peak in found if peak.regular), key=log_mass, reverse=True)
        self.peaks = [peak for peak in peaks if log_mass(peak) - log_mass(peaks[0]) > _NEGLIGIBLE]
        self.others = [peak for peak in found if not peak.regular]


def _is_near(peak: Peak, point: np.ndarray) -> bool:
    """Within half a standard deviation."""
    return peak.regular and bool(np.linalg.norm(np.linalg.solve(peak.basis, point - peak.point)) < 0.5)


def log_mass(peak: Peak) -> float:
    """Laplace's approximation to the logarithm of the density's integral around a regular peak."""
    return float(peak.value + np.linalg.slogdet(peak.basis)[1] + len(peak.point) / 2 * math.log(2 * math.pi))
