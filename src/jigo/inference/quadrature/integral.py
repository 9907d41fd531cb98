"""Each coordinate's marginal as a grid. In two dimensions the other is integrated out, and both orders must agree."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from jigo.inference.optimise import scan
from jigo.inference.quadrature.charts import Chart, further_charts, plain_charts
from jigo.inference.quadrature.coordinates import Coordinate
from jigo.inference.quadrature.rows import Rows
from jigo.marginals import Marginal
from jigo.marginals.grid import Grid
from jigo.marginals.panels import SLIVER, is_noisy
from jigo.messages import exact as say
from jigo.messages.errors import EvaluationError, ImproperError, NoAnswerError
from jigo.model.density import Density

_AGREEMENT = 1e-6  # of the two log normalisers
_MOST_HINTS = 200
_ABSURD = 1e12  # a log density so high comes from overflow, and proves nothing about the integral
_LANDMARKS = 60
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


class Integral:
    """`log_normaliser` is the log of the integral of the density as the program states it."""

    def __init__(self, density: Density, sweeps: list[Sweep]) -> None:
        self.sweeps, self.log_normaliser = sweeps, sweeps[0].grid.log_normaliser
        self.marginals: dict[str, Marginal] = {s.own.element: s.grid for s in sweeps if s.own.element}
        for output in density.parameters:
            if output.constraint == "simplex" and output.shape == (2,):
                self.marginals[f"{output.name}[2]"] = self.marginals[f"{output.name}[1]"].affine(-1, 1)
            if output.constraint == "corr_matrix" and output.shape == (2, 2):
                self.marginals[f"{output.name}[1,2]"] = self.marginals[f"{output.name}[2,1]"]

    @np.errstate(all="ignore")
    def landmarks(self) -> np.ndarray:
        """Points at even shares of the first coordinate's mass; in two dimensions, the nearest lines' peaks."""
        sweep = self.sweeps[0]
        x, weights = sweep.grid.nodes()
        order = np.argsort(x)
        first = sweep.own.inside(
            np.interp((np.arange(_LANDMARKS) + 0.5) / _LANDMARKS, weights[order].cumsum(), x[order])
        )
        return sweep.ridge(first) if sweep.lines else first[:, None]

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Independent points on the unconstrained scale."""
        sweep = self.sweeps[0]
        first = sweep.own.inside(sweep.grid.rvs(count, rng))
        if len(self.sweeps) == 1:
            return first[:, None]
        parts = np.array_split(first, 1 + count // _BATCH)
        return np.c_[first, np.concatenate([sweep.rows(part, 1e-4).draw(rng) for part in parts])]


@np.errstate(all="ignore")
def integrate(density: Density, most_points: float) -> Integral:
    charts = plain_charts(density)
    try:
        sweeps = [Sweep(density, charts[0], most_points)]
        if density.dim == 2:
            sweeps.append(Sweep(density, charts[1], most_points, *sweeps[0].advice()))
            if not _agree(*sweeps):  # the second may have found a mode that the first can now be told of
                sweeps[0] = Sweep(density, charts[0], most_points, *sweeps[1].advice())
            if not _agree(*sweeps):
                raise NoAnswerError(say.UNRESOLVED(names=", ".join(sweep.own.name for sweep in sweeps)))
            sweeps += _further_sweeps(density, Integral(density, sweeps))
    except EvaluationError as error:
        raise NoAnswerError(say.SCAN_FAILED(cause=error.message)) from None
    return Integral(density, sweeps)


def _further_sweeps(density: Density, integral: Integral) -> Iterator[Sweep]:
    """A few draws show where to look. An element whose sweep fails is summarised from draws, like any other value."""
    first = integral.sweeps[0]
    for chart in further_charts(density):
        points = integral.draw(np.random.default_rng(0), 12)
        values = density.constrain(points, transformed=False)[chart.own.name.partition("[")[0]]
        with contextlib.suppress(NoAnswerError):
            if _agree(first, sweep := Sweep(density, chart, first.most_points, values.ravel(), points[:, 0])):
                yield sweep


def _agree(first: Sweep, second: Sweep) -> bool:
    # Data near 10⁹ ± 1 leave the parameter itself only a few digits of its spread.
    ends = [sweep.grid.eti(0.5) for sweep in (first, second)]
    grain = max((np.spacing(abs(low)) / (high - low) for low, high in ends if high > low), default=0)
    gap = abs(first.grid.log_normaliser - second.grid.log_normaliser)
    return bool(gap < _AGREEMENT + 1e-14 * abs(first.grid.log_normaliser) + min(grain, 1e-3))
