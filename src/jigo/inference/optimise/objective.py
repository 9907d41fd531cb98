"""A log density as an optimiser sees it: defined everywhere, and with a count of the work done."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

import numpy as np

from jigo.messages import estimates as say
from jigo.messages.errors import EvaluationError, LimitError
from jigo.model.density import Density


def rounding(value: float) -> float:
    """The difference in a log density of this size that may be no more than rounding."""
    return 1e-11 + 1e-14 * abs(value)


class Budget(NamedTuple):
    gradients: float
    seconds: float  # of CPU time


class Objective:
    """The value is -inf wherever the program fails, or the value or the gradient is not a number."""

    def __init__(self, density: Density, budget: Budget | None = None) -> None:
        self.density, self.dim, self.budget = density, density.dim, budget
        self.evaluations, self._started = 0, time.process_time()
        # Without its Jacobian a unit vector's length is free, so a penalty holds it at 1.
        self._spheres = [
            np.arange(self.dim)[output.free].reshape(-1, output.shape[-1])
            for output in density.parameters
            if output.constraint == "unit_vector" and output.size and not density.weights[-1]
        ]

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        self._spend(1)
        return self._at(point)

    def many(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values and gradients at the rows of `points`; an invalid row's gradient is NaN."""
        self._spend(len(points))
        try:
            values, gradients = self.density.log_densities(points, gradients=True)
        except EvaluationError:  # a fault at one point, which ends a batch
            values, gradients = map(np.array, zip(*map(self._at, points), strict=True))
        else:
            if self._spheres:
                values += [self._hold_spheres(*pair) for pair in zip(points, gradients, strict=True)]
        if not math.isfinite(values.sum() + gradients.sum()):
            invalid = ~np.isfinite(values + gradients.sum(axis=1))
            values[invalid], gradients[invalid] = -np.inf, np.nan
        return values, gradients

    def values(self, points: np.ndarray) -> np.ndarray:
        """As `many`, for so many points that their gradients should not be kept."""
        return np.concatenate([self.many(part)[0] for part in np.array_split(points, 1 + points.size // 2**18)])

    @property
    def seconds(self) -> float:
        """The CPU time since this objective was made."""
        return time.process_time() - self._started

    def _at(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            value, gradient = self.density.log_density_gradient(point)
        except EvaluationError:
            return -math.inf, np.full(self.dim, np.nan)
        if self._spheres:
            value += self._hold_spheres(point, gradient)
        return value if math.isfinite(value + gradient.dot(gradient)) else -math.inf, gradient

    def _hold_spheres(self, point: np.ndarray, gradient: np.ndarray) -> float:
        penalty = 0.0
        for rows in self._spheres:
            excess = np.square(point[rows]).sum(axis=1, keepdims=True) - 1
            gradient[rows] -= 4 * excess * point[rows]
            penalty -= np.square(excess).sum()
        return penalty

    def _spend(self, count: int) -> None:
        self.evaluations += count
        budget = self.budget
        if budget and (self.evaluations > budget.gradients or self.seconds > budget.seconds):
            raise LimitError(say.TOO_MUCH_WORK)
