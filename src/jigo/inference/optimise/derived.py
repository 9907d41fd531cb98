"""Confidence intervals for quantities that are computed from the parameters.

The delta method's symmetric interval ignores a quantity's range: it takes an odds ratio below zero. For a monotone
function of a linear predictor we transform the ends of the predictor's Wald interval, which gives Woolf's interval for
an odds ratio. Any other quantity gets the profile likelihood interval (Venzon and Moolgavkar 1988).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import stream
from jigo.inference.optimise.estimates import Optimum
from jigo.inference.optimise.objective import Objective
from jigo.messages import estimates as say
from jigo.messages.errors import EvaluationError, NoAnswerError, UsageError
from jigo.model.given import unconstrain
from jigo.posterior.variables import Variable

MOST_TRANSFORMED, MOST_PROFILED = 2000, 100  # elements in one request; each costs evaluations of the whole block
_TRIAL_POINTS = 4
_PARALLEL = 1e-5  # the largest difference of two unit gradients that differencing could explain
_SEGMENT = np.linspace(-1, 1, 9)
_FAR = 1e7  # standard errors, past which an end is infinite


class Ends(NamedTuple):
    """`limits` has the lower and the upper ends as rows. Masks tell which elements left the delta method's interval."""

    limits: np.ndarray
    transformed: np.ndarray
    profiled: np.ndarray


@np.errstate(all="ignore")
def derived_ends(optimum: Optimum, variable: Variable, elements: np.ndarray, z: float, always_profile: bool) -> Ends:
    """For these positions in the flattened variable, where `z` is the normal quantile."""
    value, error = (read(variable.name).ravel()[elements] for read in (optimum.value, optimum.standard_error))
    limits = np.array([value - z * error, value + z * error])
    transformed, profiled = np.zeros(len(elements), bool), error > 0
    if profiled.any() and not always_profile:
        predictors = _Predictors(optimum, variable.name, elements)
        profiled &= ~predictors.is_linear
        chosen = np.flatnonzero(profiled & predictors.is_single_index)
        _require_few(variable, len(chosen), MOST_TRANSFORMED)
        for k in chosen.tolist():
            if ends := predictors.transformed_ends(k, z):
                limits[:, k], transformed[k], profiled[k] = ends, True, False
    _require_few(variable, int(profiled.sum()), MOST_PROFILED)
    for k in np.flatnonzero(profiled).tolist():
        limits[:, k] = _Profile(optimum, variable.name, int(elements[k]), value[k], error[k], z).ends()
    return Ends(limits, transformed, profiled)


def _require_few(variable: Variable, count: int, limit: int) -> None:
    if count > limit:
        raise NoAnswerError(say.TOO_MANY_INTERVALS(name=variable.name, count=count, limit=limit))


class _Predictors:
    """g(θ) = h(c'θ) exactly when the gradient of g with respect to the declared parameters θ keeps its direction.

    Gradients are taken in coordinates u, where θ = θ̂ + S u and S S' is the covariance of the estimates.
    """

    def __init__(self, optimum: Optimum, name: str, elements: np.ndarray) -> None:
        self.optimum, self.name, self.elements = optimum, name, elements
        mode, self.parameters = optimum.mode, [output.name for output in optimum.density.parameters]
        self.gradients, self.root = self._slopes(mode.point)
        self.directions = _unit(self.gradients)
        scales = np.linalg.norm(self.root, axis=1) + 1e-300
        whiten = np.linalg.pinv(self.root / scales[:, None]) / scales
        self.is_linear, self.is_single_index = np.ones((2, len(elements)), bool)
        offsets = 2 * _unit(stream(0).normal(size=(_TRIAL_POINTS // 2, mode.basis.shape[1]))) @ mode.basis.T
        for point in mode.point + np.r_[offsets, -offsets]:
            own, parameters = self._slopes(point)
            if not np.isfinite(parameters).all():
                parameters, own = self.root, np.full_like(own, np.nan)
            gradients = own @ np.linalg.pinv(whiten @ parameters)
            change = np.linalg.norm(gradients - self.gradients, axis=1)
            self.is_linear &= change <= _PARALLEL * np.linalg.norm(self.gradients, axis=1)
            self.is_single_index &= np.linalg.norm(_unit(gradients) - self.directions, axis=1) < _PARALLEL

    def _slopes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes = self.optimum.slopes(self.name, point)
        return slopes[self.name][self.elements], np.concatenate([slopes[name] for name in self.parameters])

    def transformed_ends(self, k: int, z: float) -> tuple[float, float] | None:
        """None if the predictor's interval leaves the parameter space, or the function turns or has a pole in it."""
        optimum, move = self.optimum, z * self.root @ self.directions[k]
        values = [optimum.value(name) for name in self.parameters]
        moves = np.split(move, np.cumsum([value.size for value in values])[:-1])
        try:
            points = [
                unconstrain(
                    optimum.density,
                    {
                        name: value + share * part.reshape(value.shape)
                        for name, value, part in zip(self.parameters, values, moves, strict=True)
                    },
                    optimum.mode.point,
                )
                for share in _SEGMENT
            ]
            along = optimum.outputs(self.name, np.array(points))[self.name].reshape(len(points), -1)
        except (UsageError, EvaluationError):
            return None
        along = along[:, self.elements[k]]
        return (along[0], along[-1]) if (np.diff(along) >= 0).all() else None


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


class _Profile:
    """The least and the greatest value of one element over the region where 2 (max l - l) ≤ z².

    Positions are in standard errors from the maximum, and the element is in its own standard errors.
    """

    def __init__(self, optimum: Optimum, name: str, element: int, value: float, error: float, z: float) -> None:
        self.optimum, self.name, self.element, self.value, self.error, self.z = optimum, name, element, value, error, z
        self.mode, self.objective = optimum.mode, Objective(optimum.density)

    def ends(self) -> list[float]:
        direction = self.z * _unit(self._gradient(np.zeros(self.mode.basis.shape[1])))
        found = [self._extreme(sign, sign * direction) for sign in (-1, 1)]
        ends = [end for end, _ in found]
        for side, (end, position) in enumerate(found):
            # A ratio whose denominator may be zero takes values of both signs on the two sides of its pole.
            beyond = position * (1 + 1e-3)
            if math.isinf(end) and self._slack(beyond) > 0 and self._quantity(beyond) * end < 0:
                ends[1 - side] = -end
        return [self.value + self.error * end for end in ends]

    def _extreme(self, sign: int, start: np.ndarray) -> tuple[float, np.ndarray]:
        from scipy.optimize import minimize

        position = self._inside(start)
        pole = self._pole(sign, position)
        if pole is not None:
            return sign * math.inf, pole
        for _ in range(4):
            # The asinh keeps the problem well scaled for a quantity that grows fast.
            result = minimize(
                lambda u: -sign * np.arcsinh(self._quantity(u)),
                position,
                jac=lambda u: -sign * self._gradient(u) / np.hypot(1, self._quantity(u)),
                method="SLSQP",
                constraints={"type": "ineq", "fun": self._slack, "jac": self._slack_gradient},
                options={"ftol": 1e-12, "maxiter": 200},
            )
            position = self._inside(result.x)
            end = self._quantity(position)
            if (pole := self._pole(sign, position)) is not None or sign * end > _FAR:
                return sign * math.inf, position if pole is None else pole
            if result.success and sign * end >= 0:
                return end, position
        return math.nan, position

    def _inside(self, position: np.ndarray) -> np.ndarray:
        """The position, drawn towards the maximum until it is in the region."""
        position = np.nan_to_num(position)
        while self._slack(position) < -1e-7:
            position = 0.9 * position
        return position

    def _pole(self, sign: int, position: np.ndarray) -> np.ndarray | None:
        """Where the element grows without bound, if it does on the way from the maximum to the region's edge."""
        low, high = 0.0, 1.0
        while high < 1e3 and self._slack(1.05 * high * position) > 0:
            high *= 1.05
        for _ in range(15):
            shares = np.linspace(low, high, 17)
            values = sign * self._quantities(shares[:, None] * position)
            top = int(np.nan_to_num(values, nan=-np.inf).argmax())
            if values[top] > _FAR:
                return shares[top] * position
            if top == len(shares) - 1 and high >= 1:
                break
            low, high = shares[max(top - 1, 0)], shares[min(top + 1, len(shares) - 1)]
        return None

    def _point(self, position: np.ndarray) -> np.ndarray:
        return self.mode.point + position @ self.mode.basis.T

    def _quantities(self, positions: np.ndarray) -> np.ndarray:
        values = self.optimum.outputs(self.name, self._point(positions))[self.name]
        return (values.reshape(len(positions), -1)[:, self.element] - self.value) / self.error

    def _quantity(self, position: np.ndarray) -> float:
        return float(self._quantities(position[None])[0])

    def _gradient(self, position: np.ndarray) -> np.ndarray:
        return self.optimum.slopes(self.name, self._point(position))[self.name][self.element] / self.error

    def _slack(self, position: np.ndarray) -> float:
        return max(self.objective(self._point(position))[0] - self.mode.value + self.z**2 / 2, -1e10)

    def _slack_gradient(self, position: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self.objective(self._point(position))[1] @ self.mode.basis)
