"""BFGS and L-BFGS ascent, with a weak Wolfe line search, which also converges on kinks (Lewis and Overton 2013).

Every summary shows the MLE and the MAP, and importing scipy.optimize takes 0.3 s, several times a small model's whole
fit. Its line searches also ask for the strong Wolfe conditions, which fail at a kink, as under a lasso.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Function = Callable[[np.ndarray], tuple[float, np.ndarray]]
MOST_DENSE = 120  # past this, updating a whole matrix costs more than a limited memory
_MEMORY = 10
_TRIALS = 40


class Ascent(NamedTuple):
    point: np.ndarray
    value: float
    converged: bool


class _Dense:
    """BFGS's estimate of the inverse curvature."""

    def __init__(self, size: int) -> None:
        self.matrix = np.eye(size)

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        return self.matrix.dot(gradient)

    def learn(self, move: np.ndarray, change: np.ndarray, product: float) -> None:
        mapped = self.matrix.dot(change) / product
        half = move[:, None] * ((1 + mapped.dot(change)) / (2 * product) * move - mapped)
        self.matrix += half + half.T


class _Limited:
    """The same from the last few moves and changes of the gradient, by the two-loop recursion (Nocedal 1980)."""

    def __init__(self) -> None:
        self.pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
        self.unit = 1.0

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        rest, shares = gradient.copy(), []
        for move, change, product in reversed(self.pairs):
            shares.append(move.dot(rest) / product)
            rest -= shares[-1] * change
        rest *= self.unit
        for move, change, product in self.pairs:
            rest += (shares.pop() - change.dot(rest) / product) * move
        return rest

    def learn(self, move: np.ndarray, change: np.ndarray, product: float) -> None:
        self.pairs.append((move, change, product))
        self.unit = product / change.dot(change)


def ascend(
    function: Function,
    point: np.ndarray,
    basis: np.ndarray | None = None,
    *,
    steps: int,
    tolerance: float,
    limited: bool = False,
) -> Ascent:
    """Ascend until two steps in a row gain less than `tolerance`, or no step gains.

    The moves stay in the span of `basis`, whose columns should be about one standard deviation long. A vector stands
    for a diagonal matrix, so its zeros hold coordinates still.
    """
    apply = np.multiply if basis is None or basis.ndim == 1 else np.dot
    basis = np.ones(len(point)) if basis is None else basis
    value, gradient = function(point)
    if value == -math.inf:
        return Ascent(point, value, False)
    gradient, transposed, quiet, reach = apply(basis.T, gradient), basis.T, 0, math.sqrt(len(point))
    memory = _Limited() if limited or len(gradient) > MOST_DENSE else _Dense(len(gradient))
    for _ in range(steps):
        direction = memory.direction(gradient)
        slope = direction.dot(gradient)
        if not 0 < slope < math.inf:
            return Ascent(point, value, True)
        # A step that is far longer than the last would most often land where an equation's solver crawls.
        size = math.sqrt(direction.dot(direction)) + 1e-300
        if not (found := _search(function, point, value, apply(basis, direction), slope, min(reach / size, 1.0))):
            return Ascent(point, value, True)
        length, point, height, new_gradient = found
        reach = max(3 * length * size, reach / 2)
        new_gradient = apply(transposed, new_gradient)
        move, change = length * direction, gradient - new_gradient
        if (product := move.dot(change)) > 1e-10 * length * slope:
            memory.learn(move, change, product)
        quiet = quiet + 1 if height - value < tolerance else 0
        value, gradient = height, new_gradient
        if quiet == 2:
            return Ascent(point, value, True)
    return Ascent(point, value, False)


def _search(
    function: Function, point: np.ndarray, value: float, move: np.ndarray, slope: float, first: float
) -> tuple[float, np.ndarray, float, np.ndarray] | None:
    """A length along `move` that gains, with the point, value and gradient there."""
    # Long leaps land where densities overflow, or in far modes.
    longest = 2 * math.sqrt((len(point) + point.dot(point)) / (move.dot(move) + 1e-300))
    length, low, high, best = min(first, longest), 0.0, math.inf, None
    for _ in range(_TRIALS):
        there = point + length * move
        height, gradient = function(there)
        if height - value > 1e-4 * length * slope:
            low, best = length, (length, there, height, gradient)
            if gradient.dot(move) < 0.9 * slope or length >= longest:
                break
        elif length * slope < 1e-16 * abs(value) or not length:
            break
        else:
            high = length
        if high == math.inf:
            length = min(4 * length, longest)
        elif low:
            length = (low + high) / 2
        else:  # towards the top of the parabola through both ends
            length *= min(max(slope * length / (2 * (slope * length + value - height)), 0.1), 0.5)
    return best
