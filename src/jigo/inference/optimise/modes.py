"""Modes on the unconstrained scale, with their curvature: where the approximate methods begin."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from jigo.inference.optimise.initialisation import Initialiser
from jigo.inference.optimise.multistart import MultiStart
from jigo.inference.optimise.newton import Mode, refine
from jigo.inference.optimise.objective import Objective
from jigo.model.density import Density

COLLAPSED = -15.0  # the logarithm of a distance to a bound
_NEGLIGIBLE = math.log(0.01)


class Modes:
    """`regular` are the modes that hold a share of the mass, largest first; `others` have no curvature.

    `initial` is the first start after its initialisation. With `search` false, no more than that is done.
    """

    @np.errstate(all="ignore")
    def __init__(self, density: Density, starts: Iterable[np.ndarray], search: bool = True) -> None:
        self.objective = objective = Objective(density)
        initialiser = Initialiser(objective, density.model.roles())
        initialised = map(initialiser.improve, starts)
        self.boundary, self.initial = initialiser.boundary, next(initialised)

        def finish(point: np.ndarray) -> Mode:
            if (point[initialiser.hierarchy] < COLLAPSED).any():
                return Mode(point, objective(point)[0], np.empty((density.dim, 0)), False)
            return refine(objective, point, np.eye(density.dim))

        found = MultiStart(objective, finish, tolerance=1e-3)
        for start in [self.initial, *initialised] if search else ():
            found.add(start)
        regular = sorted((mode for mode in found.modes if mode.regular), key=log_mass, reverse=True)
        self.regular = [mode for mode in regular if log_mass(mode) - log_mass(regular[0]) > _NEGLIGIBLE]
        self.others = [mode for mode in found.modes if not mode.regular]


def log_mass(mode: Mode) -> float:
    """Laplace's approximation to the logarithm of the density's integral around a regular mode."""
    return float(mode.value + np.linalg.slogdet(mode.basis)[1] + len(mode.point) / 2 * math.log(2 * math.pi))
