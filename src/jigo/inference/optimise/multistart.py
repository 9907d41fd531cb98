"""Multi-start search: a local optimisation from each start, and a record of the distinct maxima that they reach."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.newton import SAME_VALUE, Mode
from jigo.inference.optimise.objective import Objective


class MultiStart:
    """`modes` are in order of value; among equals, the first that was found stays first.

    BFGS runs until a step gains less than `tolerance`. `finish` then makes a Mode of a point that is not yet known.
    """

    def __init__(self, objective: Objective, finish: Callable[[np.ndarray], Mode], tolerance: float) -> None:
        self.objective, self.finish, self.tolerance = objective, finish, tolerance
        self.modes: list[Mode] = []

    def add(self, start: np.ndarray) -> None:
        point, value, _ = ascend(self.objective, start, steps=300 + 2 * len(start), tolerance=self.tolerance)
        if (value == -np.inf and self.modes) or self._is_known(point, value):
            return
        mode = self.finish(point)
        if not (mode.regular and self._is_known(mode.point, mode.value)):
            self.modes.insert(sum(known.value > mode.value - SAME_VALUE for known in self.modes), mode)

    @property
    def levels(self) -> int:
        """The number of distinct values. Modes that differ only in their labels or signs count once.

        So do those less than a standard deviation apart, which rounding can make of one.
        """
        regular = [mode for mode in self.modes if mode.regular]
        apart = [
            mode.value for k, mode in enumerate(regular) if not any(higher.is_near(mode) for higher in regular[:k])
        ]
        return 1 + int((np.diff(apart) < -1e-3).sum())

    def _is_known(self, point: np.ndarray, value: float) -> bool:
        return any(mode.includes(self.objective, point, value, self.tolerance) for mode in self.modes)
