"""A coordinate t over the whole line, in which power laws at bounds and in tails are straight lines of log density."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.marginals.base import logistic


class Axis(NamedTuple):
    """t is 0 at `centre`. It is a logit between two bounds, a log from one, else asinh((x - centre) / scale)."""

    lower: float
    upper: float
    centre: float
    scale: float = 1.0

    @property
    def _reach(self) -> tuple[float, float]:
        return self.centre - self.lower, self.upper - self.centre

    def value(self, t: np.ndarray) -> np.ndarray:
        below, above = self._reach
        if np.isinf(below) and np.isinf(above):
            return self.centre + self.scale * np.sinh(t)
        if np.isinf(above):
            return np.where(t < -0.5, self.lower + below * np.exp(t), self.centre + below * np.expm1(t))
        if np.isinf(below):
            return np.where(t > 0.5, self.upper - above * np.exp(-t), self.centre - above * np.expm1(-t))
        # Each form keeps the digits that matter where it is used.
        u, width = t + np.log(below / above), self.upper - self.lower
        far = np.where(u < 0, self.lower + width * logistic(u), self.upper - width * logistic(-u))
        return np.where(np.abs(t) > 0.5, far, self.centre + np.expm1(t) / (1 / below + np.exp(t) / above))

    def position(self, x: np.ndarray) -> np.ndarray:
        below, above = self._reach
        x = np.clip(x, self.lower, self.upper)
        if np.isinf(below) and np.isinf(above):
            return np.arcsinh((x - self.centre) / self.scale)
        t = np.zeros(np.shape(x))
        for sign, bound, reach in ((1, self.lower, below), (-1, self.upper, above)):
            if np.isfinite(bound):
                change = sign * (x - self.centre) / reach
                t += sign * np.where(change < -0.5, np.log(sign * (x - bound) / reach), np.log1p(change))
        return t

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        """log dx/dt."""
        below, above = self._reach
        if np.isinf(below) and np.isinf(above):
            return np.log(self.scale / 2) + np.logaddexp(t, -t)
        if np.isinf(below) or np.isinf(above):
            return np.log(below) + t if np.isinf(above) else np.log(above) - t
        u = t + np.log(below / above)
        return np.log(self.upper - self.lower) - np.logaddexp(0, u) - np.logaddexp(0, -u)
