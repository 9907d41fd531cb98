"""A marginal integrated numerically from its log density."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from jigo.marginals.arguments import numbers
from jigo.marginals.axis import Axis
from jigo.marginals.base import Marginal, Plain
from jigo.marginals.comparison import gauss_panels
from jigo.marginals.counts import runs
from jigo.marginals.panels import LogDensity, Panels, fit_panels
from jigo.marginals.roots import find_root
from jigo.marginals.stack import Stack
from jigo.marginals.subdivision import DEGREE, NODES
from jigo.marginals.types import Ends, Numbers, Pieces, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError

_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(20)
_LEVEL = 1e-10  # log densities this close are equal


class Grid(Marginal):
    """A scalar's distribution, from `Grid.from_log_density`. `log_normaliser` is the log of that density's integral."""

    kind = "grid"

    @classmethod
    def from_log_density(
        cls,
        log_density: LogDensity,
        lower: Numbers | None = None,
        upper: Numbers | None = None,
        *,
        hints: ArrayLike = (),
        name: str = say.THE_QUANTITY,
    ) -> Grid:
        """Integrate exp(log_density), which maps a vector of values inside the bounds to a vector; NaN means zero.

        A wide scan finds the peaks, and `hints` are more values to try, such as known modes or kinks.
        NoAnswerError names `name` if the density is improper, or cannot be integrated accurately.
        """
        bounds = numbers([-np.inf if lower is None else lower, np.inf if upper is None else upper], say.BOUNDS)
        if bounds.shape != (2,) or not bounds[0] < bounds[1]:
            raise UsageError(say.BAD_BOUNDS(lower=lower, upper=upper))
        return cls(fit_panels(log_density, bounds[0], bounds[1], numbers(hints, say.HINTS).ravel(), name))

    @np.errstate(all="ignore")
    def __init__(self, panels: Panels) -> None:
        self._panels = panels
        self._axis, self._edges, self._series, self._rates = panels[:4]
        self._log_total = 0.0
        tails = np.exp(self._log(self._edges[[0, -1]])) / self._rates
        masses = np.r_[tails[0], self._between(self._edges[:-1], self._edges[1:]), tails[1]]
        self._log_total = np.log(masses.sum())
        self.log_normaliser = float(panels.offset + self._log_total)
        # The mass below and above each edge, each summed from its own end so that both tails keep their digits.
        self._below = np.cumsum(masses)[:-1] / masses.sum()
        self._above = np.cumsum(masses[::-1])[-2::-1] / masses.sum()

    def _panel(self, t: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self._edges, t, side="right") - 1).clip(0, len(self._series) - 1)

    def _sum(self, series: np.ndarray, t: np.ndarray, panel: np.ndarray) -> np.ndarray:
        low, high = self._edges[panel], self._edges[panel + 1]
        angles = np.arccos(np.clip(2 * (t - low) / (high - low) - 1, -1, 1))
        return np.einsum("...k,...k->...", series[panel], np.cos(angles[..., None] * np.arange(series.shape[1])))

    def _log(self, t: np.ndarray) -> np.ndarray:
        """The log density in t."""
        before, after = self._edges[0] - t, t - self._edges[-1]
        fall = np.where(before > 0, before * self._rates[0], np.where(after > 0, after * self._rates[1], 0))
        return self._sum(self._series, t, self._panel(t)) - fall - self._log_total

    def _height(self, t: np.ndarray) -> np.ndarray:
        """The log density in x."""
        return self._log(t) - self._axis.log_slope(t)

    def _between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The mass between two positions in one panel."""
        panel, half = self._panel(low), (high - low) / 2
        start, stop = self._edges[panel][..., None], self._edges[panel + 1][..., None]
        z = 2 * (low[..., None] + half[..., None] * (1 + _GAUSS_NODES) - start) / (stop - start) - 1
        series = np.moveaxis(self._series[panel], -1, 0)[..., None]
        logs = chebyshev.chebval(z, series, tensor=False)
        return half * (np.exp(logs - self._log_total) @ _GAUSS_WEIGHTS)

    def _tail(self, t: np.ndarray, upper: bool) -> np.ndarray:
        edges, panel = self._edges, self._panel(t)
        inside = np.clip(t, edges[0], edges[-1])
        before = self._below[0] * np.exp(self._rates[0] * (t - edges[0]))
        after = self._above[-1] * np.exp(self._rates[1] * (edges[-1] - t))
        if upper:
            mass, before = self._above[panel + 1] + self._between(inside, edges[panel + 1]), 1 - before
        else:
            mass, after = self._below[panel] + self._between(edges[panel], inside), 1 - after
        return np.where(t < edges[0], before, np.where(t > edges[-1], after, mass)).clip(0, 1)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(self._axis.position(x), False)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(self._axis.position(x), True)

    def _invert(self, p: np.ndarray, upper: bool) -> np.ndarray:
        edges, (below, above) = self._edges, ((1 - p, p) if upper else (p, 1 - p))
        after = np.searchsorted(-self._above, -p) if upper else np.searchsorted(self._below, p)
        panel = (after - 1).clip(0, len(edges) - 2)
        t = self._solve(p, upper, edges[panel], edges[panel + 1])
        t = np.where(below < self._below[0], edges[0] + np.log(below / self._below[0]) / self._rates[0], t)
        t = np.where(above < self._above[-1], edges[-1] - np.log(above / self._above[-1]) / self._rates[1], t)
        low, high = self._support()
        return np.where(below == 0, low, np.where(above == 0, high, self._axis.value(t)))

    def _solve(self, p: np.ndarray, upper: bool, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Newton's steps from a table; the bracketing search is for the few that those do not settle."""
        sign, wanted, (low, high) = -1 if upper else 1, np.ravel(p), (np.ravel(low), np.ravel(high))
        places, tails = self._table[0], self._table[1 + upper]
        t = np.interp(sign * np.log(wanted), sign * np.log(tails.clip(1e-320)), places).clip(low, high)
        for _ in range(3):
            step = sign * (wanted - self._tail(t, upper)) * np.exp(-self._log(t))
            t = (t + step).clip(low, high)
        # Newton's error is about the square of its last step.
        if (rest := ~(np.abs(step) < 1e-8 * (high - low)) | (t == low) | (t == high)).any():
            t[rest] = find_root(lambda t: self._tail(t, upper) - wanted[rest], low[rest], high[rest], 1e-13)
        return t.reshape(np.shape(p))

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sixteen positions in each panel, with the mass below and above each."""
        t = np.r_[np.linspace(self._edges[:-1], self._edges[1:], 16, endpoint=False, axis=1).ravel(), self._edges[-1]]
        cells = np.r_[self._below[0], self._between(t[:-1], t[1:]), self._above[-1]]
        return t, np.cumsum(cells)[:-1], np.cumsum(cells[::-1])[-2::-1]

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self._invert(p, False)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._invert(p, True)

    def _support(self) -> Ends:
        return self._axis.lower, self._axis.upper

    def _landmarks(self, ndim: int = 0) -> np.ndarray:
        inner = self._axis.value(np.r_[self._edges, (self._edges[1:] + self._edges[:-1]) / 2])
        return np.concatenate([super()._landmarks(ndim), inner.reshape(-1, *[1] * ndim)])

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        t = self._axis.position(x)
        heights = self._height(np.where(np.isinf(t), np.clip(t, self._edges[0], self._edges[-1]), t))
        for side, at_bound in enumerate((t == -np.inf, t == np.inf)):
            if abs(self._rates[side] - 1) > 1e-4:  # at a rate of 1 the density levels off at the bound
                heights = np.where(at_bound, np.inf if self._rates[side] < 1 else -np.inf, heights)
        return np.where((x < self._axis.lower) | (x > self._axis.upper) | np.isinf(x), -np.inf, heights)

    @np.errstate(all="ignore")
    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Values and weights that sum to 1, for the expectation of any smooth function."""
        t, weights = gauss_panels(self._edges, 20)
        ends = self._edges[[0, -1]]
        weights = np.r_[weights * np.exp(self._log(t)), self._below[0], self._above[-1]]
        return self._axis.value(np.r_[t, ends]), weights

    def _moment(self, power: int, centre: Numbers) -> np.ndarray:
        x, weights = self.nodes()
        terms = weights * (x - centre) ** power
        # Toward infinity x grows as exp(t), against a density that falls as exp(-rate t).
        growth = np.where(np.isinf(np.array(self._support())), power, 0)
        diverges = (growth > 0) & (self._rates < growth + 1e-5)
        terms[-2:] = np.where(diverges, np.array([-1, 1]) ** power * np.inf, terms[-2:] / (1 - growth / self._rates))
        return terms.sum()

    def _mean(self) -> np.ndarray:
        return self._axis.centre + self._moment(1, self._axis.centre)

    def _sd(self) -> np.ndarray:
        mean = self._mean()
        return np.sqrt(self._moment(2, mean)) if np.isfinite(mean) else abs(mean)

    @cached_property
    def _profile(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions between which the density is monotone, as they include every peak and dip, and its log there."""
        widths, slopes = np.diff(self._edges), chebyshev.chebder(np.nan_to_num(self._series), axis=1)
        t = np.r_[(self._edges[:-1, None] + widths[:, None] * (1 + NODES[:DEGREE]) / 2).ravel(), self._edges[-1]]

        def slope(t: np.ndarray) -> np.ndarray:
            panel, stretch = self._panel(t), (self._axis.log_slope(t + 1e-5) - self._axis.log_slope(t - 1e-5)) / 2e-5
            return self._sum(slopes, t, panel) * 2 / widths[panel] - stretch

        turns = np.flatnonzero(np.diff(np.sign(slope(t))))
        beyond = np.array([[-1], [1]]) * np.geomspace(0.1, 40, 12) / self._rates[:, None] + self._edges[[0, -1], None]
        t = np.unique(np.r_[t, find_root(slope, t[turns], t[turns + 1], 1e-11), beyond.ravel()])
        return t, self._height(t)

    def _mode(self) -> np.ndarray:
        t, heights = self._profile
        bounds = np.array(self._support())
        poles = np.isfinite(bounds) & (self._rates < 1 - 1e-4)
        if poles.any():
            return bounds[np.where(poles, self._rates.round(6), np.inf).argmin()]
        # Rounding next to a bound can lift a point a little above it.
        at_bounds = np.isfinite(bounds) & (heights[[0, -1]] >= heights.max() - 1e-7) & (self._rates < 1 + 1e-4)
        below = self._tail(t, False)
        bulk = (below > 1e-4) & (below < 1 - 1e-4)
        top = max(heights[bulk].max(), heights.max() - 1e-6)
        for first, last in runs(heights >= top - np.where(bulk, _LEVEL, 1e-6)):
            if below[last] - below[first] > 0.05:  # a plateau: take its middle
                return self._axis.value(t[[first, last]]).mean()
        return bounds[at_bounds][0] if at_bounds.any() else self._axis.value(t[heights.argmax()])

    def _hdi(self, prob: float) -> Pieces:
        ends, on_plateau = self._level_set(prob, self._height)
        if on_plateau:
            # The level falls on a plateau, where any part would do: take the part nearest the mode.
            middle = self._cdf(np.asarray(self._mode()))
            ends, _ = self._level_set(prob, lambda t: self._height(t) - 1e-4 * np.abs(self._tail(t, False) - middle))
        return self._axis.value(ends).clip(*self._support())

    def _level_set(self, prob: float, height: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, bool]:
        """Where `height` is above the level that leaves `prob`, and whether rounding on a plateau chose the ends."""
        t = self._profile[0]
        if height != self._height:
            t = np.union1d(t, self._axis.position(self._mode()).clip(t[0], t[-1]))
        heights, outer = height(t), np.r_[t[0], t, t[-1]]

        def pieces(level: np.ndarray) -> np.ndarray:
            inner = np.array(runs(heights >= level), dtype=int).reshape(-1, 2)
            ends = find_root(lambda t: height(t) - level, t[inner], outer[inner + np.array([0, 2])], 1e-11)
            # A piece that reaches the last position goes on to the bound, unless the density stops there.
            return np.where((inner == [0, len(t) - 1]) & np.isfinite(self._rates), [-np.inf, np.inf], ends)

        def mass(level: np.ndarray) -> np.ndarray:
            return np.diff(self._tail(pieces(level), False)).sum()

        # The positions' own masses bracket the level closely.
        cells, order = np.diff(self._tail(t, False)), np.argsort
        lowest, highest = np.minimum(heights[1:], heights[:-1]), np.maximum(heights[1:], heights[:-1])
        low, high = (
            levels[order(-levels)][min(np.searchsorted(np.cumsum(cells[order(-levels)]), prob), len(levels) - 1)]
            for levels in (lowest, highest)
        )
        low = max(low, heights[np.isfinite(heights)].min())
        level = find_root(lambda level: mass(level) - prob, low - 1e-12, high + 1e-12, 1e-10)
        level_mass = cells[(lowest > level - 10 * _LEVEL) & (highest < level + 10 * _LEVEL)].sum()
        return pieces(level), bool(level_mass > 1e-7 or abs(mass(level) - prob) > 1e-7)

    def _select(self, index: Subscript) -> Marginal:
        return Stack([self], ())._select(index)

    def to_plain(self) -> Plain:
        return "grid", {key: np.array(value, dtype=float) for key, value in self._panels._asdict().items()}

    @classmethod
    def from_plain(
        cls, axis: np.ndarray, edges: np.ndarray, series: np.ndarray, rates: np.ndarray, offset: np.ndarray
    ) -> Grid:
        return cls(Panels(Axis(*axis), edges, series, rates, float(offset)))
