"""The library's univariate densities and their tails, on NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jigo.compiler.dsl import INT, REALS, Buffer, Scalar, loop, trace
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.native import Native
from jigo.library.distributions.table import FAMILIES

Numbers = float | np.ndarray
_FARTHEST = 700.0  # exp of this is still a float
_HALVINGS = 64


@once
def _kernel(name: str, tails: bool) -> Native:
    """`rows` holds the outcomes, then each parameter's values; `out` the log densities, or both log tails."""
    family = FAMILIES[name]

    def body(rows: Buffer, count: Scalar, out: Buffer) -> None:
        def element(i: Scalar) -> None:
            values = [rows[k * count + i] for k in range(1 + len(family.parameters))]
            results = family.tails_anywhere(*values) if tails else [family.log_density(*values)]
            for k, result in enumerate(results):
                out[k * count + i] = result

        loop(count, element)

    return compile_cached(f"univariate {name} {tails}", lambda: trace(name, body, [REALS, INT, REALS]))


class Distribution(NamedTuple):
    """A family cut to bounds. The arguments and the bounds broadcast against each other, and against any value."""

    family: str
    arguments: tuple[np.ndarray, ...]
    lower: Numbers = -math.inf
    upper: Numbers = math.inf

    @classmethod
    def of(
        cls, family: str, arguments: Iterable[ArrayLike], lower: Numbers = -math.inf, upper: Numbers = math.inf
    ) -> Distribution:
        return cls(family, tuple(np.asarray(argument, float) for argument in arguments), lower, upper)

    @property
    def own_support(self) -> tuple[Numbers, Numbers]:
        return FAMILIES[self.family].bounds(*self.arguments)

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        low, high = self.own_support
        return np.maximum(low, self.lower), np.minimum(high, self.upper)

    def _run(self, x: Numbers, tails: bool) -> np.ndarray:
        rows = np.array(np.broadcast_arrays(x, *self.arguments), float)
        out = np.empty((1 + tails, *rows.shape[1:]))
        _kernel(self.family, tails)(Context(), rows, rows[0].size, out)
        return out

    def log_shape(self, x: Numbers) -> np.ndarray:
        """The log density, with no account of the mass that the bounds cut off."""
        low, high = self.support
        return np.where((x >= low) & (x <= high), self._run(x, False)[0], -np.inf)

    @np.errstate(all="ignore")
    def _log_between(self, low: Numbers, high: Numbers) -> np.ndarray:
        """Taken from the nearer tail, which keeps its digits."""
        first, last = self._run(low, True), self._run(high, True)
        below, above, under, over = first[0], first[1], last[0], last[1]
        large = np.where(below < above, under, above)
        small = np.where(below < above, below, over)
        return np.where(large > -np.inf, large + np.log1p(-np.exp(np.minimum(small - large, 0))), -np.inf)

    def log_mass(self) -> np.ndarray:
        """Of the part that the bounds keep."""
        return self._log_between(*self.support)

    def pdf(self, x: Numbers) -> np.ndarray:
        return np.exp(self.log_shape(x) - self.log_mass())

    def cdf(self, x: Numbers) -> np.ndarray:
        low, high = self.support
        return np.exp(self._log_between(low, np.clip(x, low, high)) - self.log_mass()).clip(0, 1)

    def quantile(self, p: Numbers) -> np.ndarray:
        """By halving, on an axis that is logarithmic on both sides of 0, since a vague prior spans many orders."""

        def value(position: np.ndarray) -> np.ndarray:
            return np.sign(position) * np.exp(abs(position) - _FARTHEST)

        low, high = self.support
        position, wanted = np.zeros(np.broadcast(p, low, high, *self.arguments).shape), np.log(p) + self.log_mass()
        for step in _FARTHEST / 2.0 ** np.arange(_HALVINGS):
            position += np.where(self._log_between(low, np.clip(value(position), low, high)) < wanted, step, -step)
        return np.clip(value(position), low, high)
