"""Integrals along many parallel lines at once, in log space: scan each for peaks, then fit adaptive panels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from jigo.inference.optimise.scan import MANY, local_maxima
from jigo.marginals.subdivision import AREAS, TO_SERIES, Spans, subdivide, truncation_error

LogDensity = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of lines' indices and positions, which broadcast
# The offset keeps the scan off round numbers, where a density may have a pole.
_OUT = np.r_[np.arange(0.2, 6, 0.4), np.arange(6.5, 13), 15, 20, 25, 35, 60, 120]
_SCAN = np.sinh(np.r_[-_OUT[::-1], _OUT] + 0.00731)
# Panel edges in t = asinh(distance from the peak / its width), in which a power-law tail is a straight line.
_EDGES_OUT = np.array([1.1, 1.8, 2.3, 2.9, 4, 6, 9, 13, 18, 26, 40, 70, 140])
_EDGES = np.r_[-_EDGES_OUT[::-1], 0, _EDGES_OUT]
_MOST_PEAKS = 12
_MOST_PANELS = 200  # that are still being split, on one line
_NEGLIGIBLE = 32.0
_BISECTIONS = 30


class Rows:
    """`logs` has each line's log integral, and `peak` its highest point.

    A line is `rising` if its density does not fall at a limit, and `diverging` if that began well before rounding could
    have caused it. It is `blurred` if floats cannot resolve its peak, and `oscillating` if its scan shows so many
    peaks that it may have missed the highest.
    Lines whose peak has less mass than exp(floor) get only a rough integral.
    """

    def __init__(
        self, f: LogDensity, count: int, limits: tuple[float, float], hints: np.ndarray, floor: float, tolerance: float
    ) -> None:
        self.f, self.limits, self.tolerance = f, limits, tolerance
        scan = np.unique(np.r_[_SCAN, hints, limits, np.add(limits, (2, -2)), np.divide(limits, 2)].clip(*limits))
        heights = f(np.arange(count)[:, None], scan[None, :])
        self.oscillating = local_maxima(heights).sum(axis=1) >= MANY
        line, self.places, tops, self.widths, blurred = self._peaks(scan, heights)
        masses = tops + np.log(self.widths)
        best = np.lexsort((masses, line))[np.flatnonzero(np.diff(np.r_[np.sort(line), count]))]
        self.logs, self.peak, self.width = np.full(count, -np.inf), np.zeros(count), np.ones(count)
        self.blurred = np.zeros(count, bool)
        for whole, part in ((self.logs, masses + 0.92), (self.peak, self.places), (self.width, self.widths)):
            whole[line[best]] = part[best]
        self.blurred[line[best]] = blurred[best]
        tails, steady = self._tails(scan, heights)
        self.rising, self.diverging = np.isposinf(tails).any(axis=0), (np.isposinf(tails) & steady).any(axis=0)
        self.tails = np.where(np.isposinf(tails), -np.inf, tails)
        floor = max(floor, self.logs.max(initial=-np.inf) - 1000)
        kept = (masses > np.maximum(self.logs[line] - _NEGLIGIBLE, floor)) & ~(self.blurred | self.rising)[line]
        self.places, self.widths, self.lines = self.places[kept], self.widths[kept], line[kept]
        self.panels = self._refine(*self._first_panels())
        line, low, high, series = self.panels
        self.masses = ((high - low) / 2 * (series @ AREAS)).clip(0)
        self.offset, solved = self.logs.copy(), np.unique(line)
        totals = np.bincount(line, self.masses, count) + np.exp(self.tails - self.offset).sum(axis=0)
        self.logs[solved] += np.log(totals[solved])

    def _peaks(self, scan: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each local maximum's line, place, height and width, and whether floats ran out before it was resolved."""
        padded = np.pad(heights, ((0, 0), (1, 1)), constant_values=-np.inf)
        ranked = np.where((heights > padded[:, :-2]) & (heights >= padded[:, 2:]), -heights, np.inf)
        chosen = np.argsort(ranked, axis=1)[:, :_MOST_PEAKS]
        line, rank = np.nonzero(np.take_along_axis(ranked, chosen, axis=1) < np.inf)
        around = (chosen[line, rank][:, None] + np.arange(-1, 2)).clip(0, len(scan) - 1)
        x, y, live = scan[around], heights[line[:, None], around], np.arange(len(line))
        blurred = np.zeros(len(line), bool)
        for _ in range(200):
            gaps, drops = np.diff(x[live]), y[live, 1:2] - y[live][:, ::2]
            best = np.full(len(heights), -np.inf)
            np.maximum.at(best, line, y[:, 1])
            # Beside a cut the drop stays infinite, so there it is enough for the other side to be as wide.
            level = drops < 2 + 1e-13 * np.abs(y[live, 1:2])
            settled = (level | (np.isinf(drops) & level[:, ::-1] & (gaps < 4 * gaps[:, ::-1]))).all(axis=1)
            settled &= (gaps.max(axis=1) < 1e3 * gaps.min(axis=1)) | (gaps.min(axis=1) == 0) | (drops.max(axis=1) < 0.1)
            blurred[live] = ~settled & (gaps.sum(axis=1) < 1e-13 * np.abs(x[live, 1]) + 1e-300)
            hopeless = y[live, 1] + 100 * drops.max(axis=1) < best[line[live]] - 3 * _NEGLIGIBLE
            live = live[~(settled | blurred[live] | hopeless)]
            if not len(live):
                break
            x[live], y[live] = self._narrow(line[live], x[live], y[live])
        blurred[live] = True
        gaps, drops = np.diff(x), y[:, 1:2] - y[:, ::2]
        widths = np.where(gaps > 0, gaps / np.sqrt(2 * drops.clip(0.02, 2)), 0).max(axis=1)
        return line, x[:, 1], y[:, 1], widths, blurred

    def _narrow(self, line: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Try the vertex of the parabola and a width either side; and to be safe, the middle of each side."""
        gaps, slopes = np.diff(x), np.diff(y) / np.diff(x)
        curvature = 2 * (slopes[:, 0] - slopes[:, 1]) / gaps.sum(axis=1)
        vertex = x[:, 1] - gaps[:, 0] / 2 + slopes[:, 0] / curvature
        width = np.maximum(curvature**-0.5, 1e-7 * gaps.sum(axis=1))
        trial = np.c_[
            vertex[:, None] + width[:, None] * (-1, 0, 1), np.sinh(np.arcsinh(x[:, 1:]) / 2 + np.arcsinh(x[:, :2]) / 2)
        ]
        spare = x[:, 1:2] + np.where([True, False, True, True, False], -gaps[:, :1], gaps[:, 1:]) * (
            0.1,
            0.2,
            0.3,
            0.5,
            0.5,
        )
        usable = (
            (trial > x[:, :1]) & (trial < x[:, 2:]) & (np.abs(trial - x[:, 1:2]) > 1e-3 * gaps.min(axis=1)[:, None])
        )
        trial = np.where(usable, trial, spare)
        x, y = np.c_[x[:, 1], x[:, ::2], trial], np.c_[y[:, 1], y[:, ::2], self.f(line[:, None], trial)]
        top = np.take_along_axis(x, y.argmax(axis=1)[:, None], axis=1)
        left, right = np.where(x < top, x, -np.inf), np.where(x > top, x, np.inf)
        sides = [
            np.where(np.isfinite(side).any(axis=1), at, y.argmax(axis=1))
            for side, at in ((left, left.argmax(axis=1)), (right, right.argmin(axis=1)))
        ]
        chosen = np.c_[sides[0], y.argmax(axis=1), sides[1]]
        return np.take_along_axis(x, chosen, axis=1), np.take_along_axis(y, chosen, axis=1)

    def _tails(self, scan: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log mass past each limit, where the density is a power law; and whether it never falls on the way."""
        if self.limits[1] > 1e3:  # no log scale reaches so far
            scan, heights = np.arcsinh(scan), heights + np.log1p(np.abs(scan))
        ends, inner = heights[:, [0, -1]].T, heights[:, [1, -2]].T
        self.rates = (inner - ends) / np.abs(scan[[0, -1]] - scan[[1, -2]])[:, None]
        masses = np.where(self.rates > 1e-6, ends - np.log(self.rates), np.inf)
        steps = np.diff(heights)
        steady = [(steps[:, scan[1:] < -13] < 1e-3).all(axis=1), (steps[:, scan[:-1] > 13] > -1e-3).all(axis=1)]
        return np.where(ends > self.logs - 2 * _NEGLIGIBLE, masses, -np.inf), np.array(steady)

    def _height(self, line: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The log density in t, less the line's rough log integral."""
        u = (self.peak[line] + self.width[line] * np.sinh(t)).clip(*self.limits)
        return self.f(line, u) + np.logaddexp(t, -t) + (np.log(self.width / 2) - self.logs)[line]

    def _first_panels(self) -> tuple[np.ndarray, ...]:
        """The edges around all peaks cut a line into panels, of which those with a high end are kept."""
        line = np.repeat(self.lines, len(_EDGES) + 2)
        steps = self.widths[:, None] * np.r_[-np.inf, np.sinh(_EDGES), np.inf]
        u = (self.places[:, None] + steps).clip(*self.limits).ravel()
        t = np.arcsinh((u - self.peak[line]) / self.width[line])
        order = np.lexsort((t, line))
        line, t = line[order], t[order]
        fresh = np.r_[True, (np.diff(t) != 0) | (np.diff(line) != 0)][: len(t)]
        line, t = line[fresh], t[fresh]
        heights = self._height(line, t)
        kept = (np.diff(line) == 0) & (np.maximum(heights[1:], heights[:-1]) + np.log(np.diff(t)) > -_NEGLIGIBLE)
        return line[1:][kept], t[:-1][kept], t[1:][kept]

    def _refine(self, line: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
        """Split panels until the last terms of each one's series are negligible, or are only rounding noise."""
        allowed = self.tolerance + 1e-14 * (np.abs(self.logs) + np.abs(self.peak) / self.width)

        def fit(spans: Spans) -> tuple[np.ndarray, np.ndarray]:
            line, half = spans.line, spans.half
            series = np.exp(self._height(line[:, None], spans.nodes).clip(max=600)) @ TO_SERIES
            size = np.maximum(np.bincount(line, np.abs(series[:, 0]) * half)[line], 1)
            done = ~(truncation_error(series) * half > allowed[line] * size) | (half < 1e-13 * np.abs(spans.low))
            return series, done | (np.bincount(line, ~done)[line] > _MOST_PANELS)

        spans, series = subdivide(Spans(line, low, high), fit, parts=3)
        return *spans, series

    def cdf(self, lines: np.ndarray, u: np.ndarray) -> np.ndarray:
        """The share of each line's mass that lies below its u."""
        line, low, high, series = self.panels
        t = np.arcsinh((u - self.peak[lines]) / self.width[lines])
        asked, panel = np.nonzero(lines[:, None] == line)
        half = (high - low)[panel] / 2
        z = ((t[asked] - low[panel]) / half - 1).clip(-1, 1)
        areas = half * chebyshev.chebval(z, chebyshev.chebint(series.T, lbnd=-1)[:, panel], tensor=False)
        below = np.bincount(asked, areas, len(u)) + np.exp(self.tails[0] - self.offset)[lines]
        return np.nan_to_num(below * np.exp(self.offset - self.logs)[lines])

    def quantile(self, lines: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The u below which each share of a line's mass lies; the peak of a line that has no panels."""
        line, low, high, series = self.panels
        if not len(line):
            return self.peak[lines]
        order = np.lexsort((low, line))
        scales = np.exp(self.offset - self.logs)
        below, above = np.nan_to_num(np.exp(self.tails - self.logs))[:, lines]
        starts = np.r_[0, np.cumsum(self.masses[order] * scales[line[order]])]  # of the panels, line after line
        first, after = (line[order].searchsorted(lines, side) for side in ("left", "right"))
        wanted = starts[first] + shares - below
        rank = np.clip(starts.searchsorted(wanted, "right") - 1, first, after - 1).clip(0)
        panel = order[rank]
        areas = chebyshev.chebint(series.T, lbnd=-1)[:, panel]
        wanted = areas.sum(axis=0) * (wanted - starts[rank]) / (starts[rank + 1] - starts[rank])
        z = np.zeros(len(lines))
        for step in 0.5 ** np.arange(1, _BISECTIONS):
            z += np.where(chebyshev.chebval(z, areas, tensor=False) < wanted, step, -step)
        inside = self.peak[lines] + self.width[lines] * np.sinh(low[panel] + (high - low)[panel] * (1 + z) / 2)
        # Beyond the limits, the density falls exponentially.
        under = self.limits[0] + np.log(shares / below) / self.rates[0, lines]
        over = self.limits[1] - np.log((1 - shares) / above) / self.rates[1, lines]
        return np.select([first == after, shares < below, 1 - shares < above], [self.peak[lines], under, over], inside)
