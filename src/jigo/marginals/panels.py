"""Find where a density's mass lies, and fit its logarithm there with a polynomial on each of many panels."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.axis import Axis
from jigo.marginals.subdivision import NODES, TO_SERIES, Spans, between_edges, subdivide, truncation_error
from jigo.messages import marginals as say
from jigo.messages.errors import ImproperError, NoAnswerError

LogDensity = Callable[[np.ndarray], ArrayLike]
SLIVER = np.linspace(-0.02, 0.02, 7)
_NEGLIGIBLE = 60.0  # in log mass
_MOST_PANELS = 20_000
_MOST_DOUBT = 1e-4  # the share of the mass that may lie in error, below the digits that a summary shows
# The offset keeps the scan off round numbers, where a density may have a pole.
_SCAN = np.r_[np.arange(-20, -10, 0.5), np.arange(-10, 10, 0.1), np.arange(10, 20.1, 0.5)] + 0.00731
_OUTWARD = np.r_[np.arange(22, 37, 2), 42, 50, 60, 75, 95, 120, 150, 190, 230]


class Panels(NamedTuple):
    """The log density in t, less `offset`: a Chebyshev series between each two edges, and a line past each end."""

    axis: Axis
    edges: np.ndarray
    series: np.ndarray  # (panels, DEGREE + 1); a panel with no mass starts with -inf
    rates: np.ndarray  # how fast the lines fall; infinite where the density stops
    offset: float


def is_noisy(logs: np.ndarray) -> np.ndarray:
    """Whether a log density over SLIVER is losing its digits, as lgamma(x + n) - lgamma(x) does for large x.

    Further out, such a formula can show false peaks.
    """
    return np.abs(np.diff(logs, 5)).max(axis=-1) > 1e-4 + 1e-9 * np.abs(logs).max(axis=-1)


class _Scan:
    """Every point evaluated so far, in order."""

    def __init__(self, log_density: LogDensity, axis: Axis, name: str) -> None:
        self.log_density, self.axis, self.name = log_density, axis, name
        self.x, self.logs = np.empty(0), np.empty(0)

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        logs = np.broadcast_to(np.asarray(self.log_density(x.ravel()), dtype=float), x.size).reshape(x.shape)
        if np.any(logs == np.inf):
            raise NoAnswerError(say.INFINITE_DENSITY(name=self.name, place=x[logs == np.inf][0]))
        return np.where(np.isnan(logs), -np.inf, logs)

    def add(self, x: np.ndarray) -> bool:
        x = np.setdiff1d(x[(x > self.axis.lower) & (x < self.axis.upper)], self.x)
        if len(x):
            self.x, order = np.unique(np.r_[self.x, x], return_index=True)
            self.logs = np.r_[self.logs, self.evaluate(x)][order]
        return bool(len(x))

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions, and the log density in t."""
        t = self.axis.position(self.x)
        return t, self.logs + self.axis.log_slope(t)

    def tail_rate(self, side: int) -> float:
        """Go toward one end until the tail is gone or is a falling line. Returns its rate."""
        bound = self.axis.upper if side > 0 else self.axis.lower
        start = max(0.0, side * self.curve()[0][-1 if side > 0 else 0] - 20.5)
        rate = np.inf
        for distance in _OUTWARD:
            # Next to a bound that is not zero, floats run out.
            if not self.add(self.axis.value(np.array([side * (start + distance)]))) and np.isfinite(rate):
                break
            t, logs = (values[::side] for values in self.curve())
            if logs[-1] == -np.inf:
                if logs.max() > -np.inf:
                    return np.inf
                continue
            earlier, rate = -np.diff(logs[-3:]) / np.abs(np.diff(t[-3:]))
            fading = min(earlier, rate) > 0.1 and logs[-1] < logs.max() - 12
            if fading and is_noisy(self.evaluate(self.axis.value(t[-1] + SLIVER))):
                return earlier
            if rate > 1e-6 and (abs(rate - earlier) < 1e-7 * rate or (rate > 3 and logs[-1] < logs.max() - 300)):
                break
        if not rate > 1e-6:
            raise ImproperError(say.IMPROPER(name=self.name, bound=bound))
        return rate

    def resolve_peaks(self) -> None:
        """Add points around every peak that might matter, until its neighbours are nearly as high."""
        for _ in range(60):
            t, logs = self.curve()
            padded = np.r_[logs[0], logs, logs[-1]]
            drop = logs - np.minimum(padded[:-2], padded[2:])
            peaks = (logs >= np.maximum(padded[:-2], padded[2:])) & (drop > 0.5)
            # Beside a cut the drop stays infinite, so stop at the resolution of floats.
            width = np.r_[t[1:], t[-1]] - np.r_[t[0], t[:-1]]
            peaks &= (logs + 100 * drop > logs.max() - _NEGLIGIBLE) & (width > 1e-14 * np.abs(t))
            chosen = np.flatnonzero(peaks)
            chosen = chosen[np.argsort(-logs[chosen])[:100]]
            sides = t[np.clip([chosen - 1, chosen + 1], 0, len(t) - 1)]
            if not self.add(
                self.axis.value((t[chosen] + (sides - t[chosen]) * np.arange(1, 5)[:, None, None] / 5).ravel())
            ):
                break


def _first_axis(lower: float, upper: float) -> Axis:
    if np.isfinite(lower) and np.isfinite(upper):
        return Axis(lower, upper, lower / 2 + upper / 2)
    if np.isfinite(lower):
        return Axis(lower, upper, lower + max(1, 1e-6 * abs(lower)))
    return Axis(lower, upper, upper - max(1, 1e-6 * abs(upper)) if np.isfinite(upper) else 0.0)


@np.errstate(all="ignore")
def fit_panels(log_density: LogDensity, lower: float, upper: float, hints: np.ndarray, name: str) -> Panels:
    scan = _Scan(log_density, _first_axis(lower, upper), name)
    scan.add(np.r_[scan.axis.value(_SCAN), hints])
    if len(scan.x) < 3:
        raise NoAnswerError(say.NARROW_BOUNDS(name=name))
    rates = np.array([scan.tail_rate(-1), scan.tail_rate(1)])
    if scan.logs.max() == -np.inf:
        raise NoAnswerError(say.NO_DENSITY(name=name))
    scan.resolve_peaks()

    t, logs = scan.curve()
    masses = logs + np.log(np.gradient(t))
    weights = np.cumsum(np.exp(masses - masses.max()))
    low, centre, high = np.searchsorted(weights, weights[-1] * np.array([0.25, 0.5, 0.75]))
    spread = scan.x[min(high + 1, len(t) - 1)] - scan.x[max(low - 1, 0)]
    scan.axis = Axis(lower, upper, scan.x[centre], spread)
    t, logs = scan.curve()
    offset = logs.max()
    logs = logs - offset

    def leverage(x: np.ndarray) -> np.ndarray:
        """A far tail with no mass can still hold the variance."""
        return 2 * np.log1p(np.abs(x - scan.axis.centre) / spread)

    # Keep what matters and one point more, and start a panel whenever the log density or t has moved enough.
    masses = logs + np.log(np.gradient(t))
    matters = np.convolve(masses + leverage(scan.x) > masses.max() - _NEGLIGIBLE, np.ones(3), "same") > 0
    first, last = np.flatnonzero(matters)[[0, -1]]
    moves = np.fmin(np.abs(np.diff(np.where(matters, logs, -1e300).clip(-1e300))) / 8, 1) + np.diff(t) / 3
    starts = (np.diff(np.floor(np.r_[0, np.cumsum(moves)]), prepend=-1) > 0) | np.r_[moves >= 1, True]
    starts |= np.isin(scan.x, hints)
    edges = np.unique(np.r_[t[first], t[first:last][starts[first:last]], t[last]])
    for side, (end, inner) in enumerate(((first, first + 1), (last, last - 1))):
        if 0 < end < len(t) - 1:
            rate = (logs[inner] - logs[end]) / abs(t[inner] - t[end])
            rates[side] = rate if rate > 0 else np.inf

    def evaluate(t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = scan.axis.value(t).clip(scan.x[0], scan.x[-1])
        return scan.evaluate(x) + scan.axis.log_slope(t) - offset, leverage(x).max(axis=1)

    fitter = _LogFitter(evaluate, np.exp(masses).sum(), name)
    spans, series = subdivide(between_edges(edges), fitter, parts=2)
    if fitter.doubt > _MOST_DOUBT:
        raise NoAnswerError(say.INACCURATE(name=name))
    order = np.argsort(spans.low)
    return Panels(scan.axis, np.r_[spans.low[order], edges[-1]], series[order], rates, offset)


class _LogFitter:
    """Fits the log density on panels. One is final once its last terms are negligible, or are only rounding noise.

    `evaluate` gives the log density at each panel's nodes, and the log of the panel's weight in the variance.
    """

    def __init__(
        self, evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], total: float, name: str
    ) -> None:
        self.evaluate, self.total, self.name = evaluate, total, name
        self.count, self.doubt = 0, 0.0
        self.parent_error: np.ndarray | None = None

    def __call__(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        self.count += len(spans.low)
        if self.count > _MOST_PANELS:
            raise NoAnswerError(say.TOO_ROUGH(name=self.name, most=_MOST_PANELS))
        widths = 2 * spans.half
        logs, leverage = self.evaluate(spans.nodes)
        top, spread = logs.max(axis=1), np.ptp(logs, axis=1)
        series = np.where(np.isfinite(logs), logs - top[:, None], 0) @ TO_SERIES
        series[:, 0] += top
        error = np.where(np.isfinite(spread), truncation_error(series), np.inf)
        share = np.exp(top) * widths / self.total
        accurate = (error < 1e-12) | (error * share < 1e-15) & (error < 1e-8)
        accurate |= self._is_noise(spans, error, ~accurate)
        # The Gauss rule that later integrates exp(series) needs a modest range, in the log density and in t.
        accurate &= ((spread < 16) & (widths < 5)) | (share * np.exp(leverage) < 1e-22)
        slight = share * np.exp(leverage) * np.fmin(error + (spread > 16), 1) < 1e-15
        is_final = accurate | slight | (widths < 1e-14 * np.abs(spans.low)) | (top == -np.inf)
        # A series that is far off could overshoot between its nodes, so a constant stands in for it.
        crude = ~(error < 0.1)
        series[crude] = 0
        series[crude, 0] = logs[crude].min(axis=1)
        self.doubt += np.sum((share * np.fmin(error, 1))[is_final])
        self.parent_error = np.tile(error[~is_final], 2)
        return series, is_final

    def _is_noise(self, spans: Spans, error: np.ndarray, is_open: np.ndarray) -> np.ndarray:
        """Noise is alike in both halves of a panel and does not shrink; a kink lies in only one."""
        if self.parent_error is None:
            return np.zeros(len(error), bool)
        twin = np.roll(error, len(error) // 2)
        noisy = is_open & (error < 1e-2) & (error > self.parent_error / 3) & (twin > error / 10) & (twin < 1e-2)
        # Many kinks look the same, but unlike noise they shrink in a sliver of the panel.
        if (large := noisy & (error > 1e-7)).any():
            sliver = self.evaluate(spans.low[large, None] + 2 * spans.half[large, None] * (0.4 + NODES / 100))[0]
            noisy[large] = truncation_error((sliver - sliver[:, :1]) @ TO_SERIES) > error[large] / 10
        return noisy
