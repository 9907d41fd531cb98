"""One coordinate's marginal as a grid. In two dimensions the other is integrated out, along a line for each value."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from jigo.inference.optimise import scan
from jigo.inference.quadrature.charts import Chart
from jigo.inference.quadrature.coordinates import Coordinate
from jigo.inference.quadrature.rows import Rows
from jigo.marginals.grid import Grid
from jigo.marginals.panels import SLIVER, is_noisy
from jigo.messages import exact as say
from jigo.messages.errors import ImproperError, NoAnswerError
from jigo.model.density import Density

_MOST_HINTS = 200
_ABSURD = 1e12  # a log density so high comes from overflow, and proves nothing about the integral
_BATCH = 2000  # lines at once, which bounds the memory


class Sweep:
    """The marginal of a chart's own coordinate, as `grid`. In two dimensions, each of its values has a line across it.

    `hints` are its own values at which to look, and `crossings` are places to look on each line. It gives up after
    `most_points` evaluations, of which a rejected one counts as ten.
    """

    def __init__(
        self, density: Density, chart: Chart, most_points: float, hints: ArrayLike = (), crossings: ArrayLike = ()
    ) -> None:
        self.density, (self.own, self.other, self.place), self.crossings = density, chart, np.asarray(crossings)
        self.floor, self.most_points, self.budget = -np.inf, most_points, most_points
        self.oscillating = -np.inf  # the largest log integral of a line with too many local maxima to trust its scan
        self.lines: list[np.ndarray] = []  # for each: its value, log integral, peak, and whether it failed
        self.limits = self._trusted_limits() if density.dim == 2 else self.other.limits
        marginal = self._across if density.dim == 2 else lambda x: self.evaluate(self.own.free(x))
        if density.dim == 1:
            hints = self._scanned_maxima()
        self.grid = Grid.from_log_density(
            lambda x: marginal(x) - self.own.log_slope(x), *self.own[2:4], hints=hints, name=self.own.name
        )
        self.budget = np.inf
        if self.lines:
            self._require_resolved()

    def _scanned_maxima(self) -> np.ndarray:
        """The highest local maxima, if there are too many for the grid's own scan."""
        found = scan.scan(self.evaluate, scan.first_grid(not self.own.is_free), self.budget / 3)
        if not found.is_resolved:
            raise NoAnswerError(say.MANY_MAXIMA(names=self.own.name))
        return self.own.value(found.maxima[: _MOST_HINTS if len(found.maxima) >= scan.MANY else 0])

    def evaluate(self, *columns: np.ndarray) -> np.ndarray:
        """The log density where this coordinate and then the other have these values; zero density where undefined."""
        points, log_jacobian = self.place(*np.broadcast_arrays(*columns))
        values = self.density.log_densities(points) if points.size else np.empty(points.shape[:-1])
        self.budget -= values.size + 9 * np.isinf(values).sum()
        if self.budget < 0:
            raise NoAnswerError(say.TOO_ROUGH(limit=int(self.most_points)))
        # Where a value has rounded onto a bound, a pole there gives +inf.
        return np.where(np.isfinite(values), values + log_jacobian, -np.inf)

    def _trusted_limits(self) -> tuple[float, float]:
        """Lines stop short of where the program's own formula turns to noise in a falling tail."""
        limits, u = list(self.other.limits), np.linspace(-2.1, 2, 5)[:, None, None]
        for side, sign in enumerate((-1, 1)):
            places = sign * np.arange(18.0, 35, 2)
            stretch = np.sinh if self.other.is_free else np.asarray
            logs = self.evaluate(u, stretch(places[:, None] + SLIVER))
            noisy = np.flatnonzero((is_noisy(logs) & (logs[..., 0] < logs[:, :1, 0] - 1)).sum(axis=0) > 2)
            # Rounding gets worse further out, unlike the roughness near a datum of this size.
            if len(noisy) and (is_noisy(logs[:, -1]) | ~np.isfinite(logs[:, -1]).all(axis=-1)).any():
                limits[side] = min(limits[side], float(stretch(places[noisy[0]] - 2 * sign)), key=abs)
        return limits[0], limits[1]

    def rows(self, u: np.ndarray, tolerance: float = 1e-8) -> Rows:
        def f(line: np.ndarray, across: np.ndarray) -> np.ndarray:
            return self.evaluate(u[line], across)

        return Rows(f, len(u), self.limits, self.crossings, self.floor, tolerance)

    def log_marginal(self, u: np.ndarray) -> np.ndarray:
        """The log integral of the line at each u, from the grid."""
        x = self.own.value(u)
        return self.grid.logpdf(x) + self.grid.log_normaliser + self.own.log_slope(x)

    def _across(self, x: np.ndarray) -> np.ndarray:
        if len(x) > _BATCH:
            return np.concatenate([self._across(part) for part in np.array_split(x, 2)])
        rows = self.rows(self.own.free(x))
        if rows.logs.max() > _ABSURD:
            raise NoAnswerError(say.UNRESOLVED(names=self.own.name))
        if not self.lines and rows.diverging.sum() > np.isfinite(rows.logs).sum() / 2:
            raise self._improper(self.other)
        failed = rows.rising | rows.blurred
        logs = np.where(failed, -np.inf, rows.logs)
        self.oscillating = max(self.oscillating, rows.logs[rows.oscillating].max(initial=-np.inf))
        self.floor = max(self.floor, logs.max() - 1000)
        self.lines.append(np.c_[x, logs, rows.peak, failed])
        self._require_falling()
        # A rough figure will do far below the rest, where a gap would only draw the grid to look for its edge.
        return np.where(rows.logs < self.floor, rows.logs, logs)

    def _table(self) -> tuple[np.ndarray, ...]:
        """For the lines in order: u, the log integral, the peak, and whether it failed."""
        table = np.concatenate(self.lines)
        x, logs, peaks, failed = table[np.argsort(table[:, 0])].T
        return self.own.free(x), logs, peaks, failed > 0

    def _require_falling(self) -> None:
        """A ridge that is still gaining mass where floats can no longer follow it has no finite integral."""
        u, logs, _, failed = self._table()
        top = np.argmax(logs + self.own.is_free * np.log1p(np.abs(u)))
        beyond = failed[top + 1 :] if u[top] > 0 else failed[:top]
        if len(beyond) and beyond.all() and abs(u[top]) > (1e11 if self.own.is_free else 25):
            raise self._improper(self.own)

    def _improper(self, coordinate: Coordinate) -> NoAnswerError:
        """Lines that were cut short prove nothing about the mass beyond."""
        if self.limits != self.other.limits:
            return NoAnswerError(say.UNRESOLVED(names=coordinate.name))
        return ImproperError(say.IMPROPER(name=coordinate.name))

    def _require_resolved(self) -> None:
        """Lines that failed count as empty, which is safe only if the mass had died away before them."""
        u, logs, _, failed = self._table()
        if self.oscillating > logs.max() - 10:
            raise NoAnswerError(say.MANY_MAXIMA(names=self.other.name))
        spans = np.log(np.abs(u - self.own.free(self.grid.median()))) if self.own.is_free else 0
        shares = logs + spans - self.grid.log_normaliser
        beside = (np.r_[failed[1:], False] | np.r_[False, failed[:-1]]) & ~failed
        if np.any(shares[beside] > -20):
            raise NoAnswerError(say.UNRESOLVED(names=self.own.name))

    def ridge(self, wanted: np.ndarray) -> np.ndarray:
        """The highest point on the line next to each of these values of u."""
        u, logs, peaks, _ = self._table()
        points = np.c_[u, peaks][np.isfinite(logs)]
        points = points[np.argsort(points[:, 0])]
        return points[np.searchsorted(points[:-1, 0], wanted)]

    def advice(self) -> tuple[np.ndarray, np.ndarray]:
        """For the sweep in the other order: its values at each mode of this one, and places in this one's bulk."""
        _, logs, peaks, _ = self._table()
        padded = np.r_[-np.inf, logs, -np.inf]
        tops = np.flatnonzero((logs > np.maximum(padded[:-2], padded[2:])) & (logs > logs.max() - 40))
        ridge = self.other.value(peaks[tops[np.argsort(-logs[tops])[:8]]])
        return ridge, self.own.inside(self.grid.quantile([0.001, 0.1, 0.5, 0.9, 0.999]))
