"""From near a maximum to the maximum itself, with its curvature, by Newton's method on differences of gradients."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.objective import Objective, rounding

MOST_DIMENSIONS = 2500  # a curvature takes 2 d gradients and d³ operations
SAME_VALUE = 1e-6
_ROUNDS = 8
_STEP = 1e-4  # of a standard deviation; a central difference then errs by about 1e-9


class Mode(NamedTuple):
    """A local maximum. At a regular one the density is locally Gaussian, with covariance `basis @ basis.T`."""

    point: np.ndarray
    value: float
    basis: np.ndarray
    regular: bool

    def is_near(self, other: Mode) -> bool:
        """Whether the other is within one of this regular mode's standard deviations. On a bound it has none."""
        steps = np.linalg.lstsq(self.basis, other.point - self.point)[0]
        return bool(len(steps) == len(self.point) and np.linalg.norm(steps) < 1)

    def includes(self, objective: Objective, point: np.ndarray, value: float, tolerance: float = 0.0) -> bool:
        """Whether another point is as high, with no valley between. `tolerance` is that of the search for it."""
        slack = SAME_VALUE + 100 * (rounding(value) + tolerance)
        return abs(value - self.value) < slack and objective(0.6 * self.point + 0.4 * point)[0] > value - slack


def refine(objective: Objective, point: np.ndarray, basis: np.ndarray, curved: np.ndarray | None = None) -> Mode:
    """The maximum in the span of `basis`. `curved` marks coordinates on a log scale, where differences stay short.

    Each round takes its differences along the last round's standard deviations, so bad conditioning costs no accuracy.
    """
    value, gradient = objective(point)
    if not basis.shape[1] or value == -math.inf:
        return Mode(point, value, basis, value > -math.inf)
    step, stalls = _STEP, 0
    for _ in range(_ROUNDS):
        moves = _moves(point, basis, step, curved)
        whitened = _whiten(objective, point, moves)
        if whitened is None:
            break
        basis, definite, settled = whitened
        # A coordinate far from zero is coarse, and a difference must span many of its last digits.
        coarseness = (
            np.spacing(abs(point)) @ np.abs(np.linalg.pinv(basis, 0)).max(axis=0) if _is_far(point, basis) else 0
        )
        step = min(max(_STEP, coarseness ** (1 / 2)), 0.02)
        before = value
        if _distance(basis, gradient) > 1e-2:
            point = ascend(objective, point, basis, steps=100, tolerance=1e-9).point
            value, gradient = objective(point)
        remaining = _distance(basis, gradient)
        point, value, gradient = _newton(objective, point, value, gradient, basis)
        if (
            definite
            and settled
            and remaining < 1e-6 + 10 * coarseness
            and value - before < SAME_VALUE + rounding(value)
        ):
            return Mode(point, value, basis, _is_quadratic(objective, point, gradient, basis, 10 * step, curved))
        stalls += not definite and value - before < SAME_VALUE
        if stalls == 3:
            break
    return Mode(point, value, basis, False)


def _is_far(point: np.ndarray, basis: np.ndarray) -> bool:
    return bool(abs(point).max() > 1e4 * np.linalg.norm(basis, axis=0).min())


def _distance(basis: np.ndarray, gradient: np.ndarray) -> float:
    """To the top of the quadratic, in standard deviations."""
    return float(np.linalg.norm(gradient @ basis))


def _moves(point: np.ndarray, basis: np.ndarray, step: float, curved: np.ndarray | None) -> np.ndarray:
    """A short move along each column, as rows, rounded so that adding it to the point is exact."""
    reach = 1.0 if curved is None else abs(basis[curved]).max(axis=0, initial=1.0)
    return point + (basis * (step / reach)).T - point


def _whiten(objective: Objective, point: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, bool, bool] | None:
    """A basis of unit curvature; whether the curvature is definite; and whether the moves suited it."""
    count = len(moves)
    gradients = objective.many(np.concatenate([point + moves, point - moves]))[1]
    changes = (gradients[count:] - gradients[:count]) / 2
    if (invalid := np.isnan(changes).any(axis=1)).any():
        shorter = np.where(invalid[:, None], moves / 1000, moves)
        return (shorter.T / _STEP, False, False) if abs(shorter).max(axis=1).min() > 1e-14 else None
    matrix = changes @ moves.T
    # No basis grows more than 10,000-fold in a round: a flat direction would have no end.
    lengths = np.sqrt(np.maximum(abs(np.diag(matrix)), (_STEP / 1e4) ** 2))
    matrix = (matrix + matrix.T) / (2 * np.outer(lengths, lengths))
    if not np.isfinite(matrix).all():
        return None
    columns, settled = moves.T / lengths, lengths.max() < 0.05
    try:
        factor = np.linalg.cholesky(matrix)
        if (pivot := np.diag(factor).min()) > 1e-4:
            return np.linalg.solve(factor, columns.T).T, True, settled and lengths.max() < 300 * _STEP and pivot > 0.3
    except np.linalg.LinAlgError:
        pass
    curvatures, directions = np.linalg.eigh(matrix)
    return columns @ (directions / np.sqrt(np.maximum(abs(curvatures), 1e-8))), False, False


def _newton(
    objective: Objective, point: np.ndarray, value: float, gradient: np.ndarray, basis: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """Full steps for as long as they shrink the gradient, which stays informative after the value has ceased to."""
    for _ in range(10):
        there = point + basis @ (gradient @ basis)
        height, new_gradient = objective(there)
        shrinks = _distance(basis, new_gradient) < _distance(basis, gradient) / 2
        if not (shrinks and height > value - 1e-5 - rounding(value)):
            break
        point, value, gradient = there, height, new_gradient
    return point, value, gradient


def _is_quadratic(
    objective: Objective,
    point: np.ndarray,
    gradient: np.ndarray,
    basis: np.ndarray,
    step: float,
    curved: np.ndarray | None,
) -> bool:
    """Whether the curvature holds on both sides at a longer step, as it does not on a ridge, a kink or an asymptote."""
    if curved is not None and abs(basis @ (gradient @ basis))[curved].max(initial=0) > 1e-3:
        return False
    moves = _moves(point, basis, step, curved)
    moves = np.concatenate([moves, -moves])
    changes = (gradient - objective.many(point + moves)[1]) @ basis
    expected = np.linalg.norm(moves, axis=1) / np.tile(np.linalg.norm(basis, axis=0), 2)
    identity = np.eye(basis.shape[1])
    return bool((abs(changes / expected[:, None] - np.concatenate([identity, -identity])) < 0.25).all())
