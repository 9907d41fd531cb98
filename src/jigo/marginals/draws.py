"""A marginal known through draws."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.arguments import numbers
from jigo.marginals.base import Marginal, Plain, by_element
from jigo.marginals.counts import runs, sampled_region
from jigo.marginals.intervals import Region
from jigo.marginals.spacings import FEWEST_DRAWS, Smooth, centred, fall_to_bound, highest_peak, log_heights, valleys
from jigo.marginals.types import Ends, Numbers, Pieces, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError

_FEW_VALUES = 30  # up to this many distinct values are counted one by one; more are smoothed
# A value is a point mass if it has this share of the draws. A chain that rejects its proposals repeats far fewer.
_LEAST_ATOM, _FEWEST_TIES = 0.05, 8
_MODE_GRID = np.r_[0, np.geomspace(1e-4, 0.02, 20)[:-1], np.linspace(0.02, 0.5, 241)]
_MODE_GRID = np.r_[_MODE_GRID, 1 - _MODE_GRID[-2::-1]]


class Draws(Marginal):
    """Draws of shape (count, *shape), with the quantity's declared bounds and type, and optional importance weights.

    All elements are summarised together, so one array of many elements is far quicker than many scalars.
    An element with a NaN draw has NaN summaries.
    """

    kind = "draws"

    def __init__(
        self,
        values: ArrayLike,
        *,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        integer: bool = False,
        weights: ArrayLike | None = None,
    ) -> None:
        self.values = numbers(values, say.DRAWS)
        if not self.values.ndim or not len(self.values):
            raise UsageError(say.NO_DRAWS)
        self.shape = self.values.shape[1:]
        self.discrete = bool(integer) or np.asarray(values).dtype.kind in "biu"
        self.lower = self._bound(-np.inf if lower is None else lower)
        self.upper = self._bound(np.inf if upper is None else upper)
        self.weights: np.ndarray | None = None
        if weights is not None:
            weights = numbers(weights, say.WEIGHTS)
            if weights.shape != self.values.shape[:1] or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
                raise UsageError(say.BAD_WEIGHTS)
            self.values, self.weights = self.values[weights > 0], weights[weights > 0] / weights.sum()
        self._rows = self.values.reshape(len(self.values), int(np.prod(self.shape))).T

    def _bound(self, bound: ArrayLike) -> np.ndarray:
        array = self._argument(bound, say.BOUND)
        if array.shape != self.shape:
            raise UsageError(say.BOUND_SHAPE(given=array.shape, shape=self.shape))
        return array

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Each element's sorted draws, and for weighted draws the weight below each rank."""
        if self.weights is None:
            ordered, below = np.array(self._rows, order="C"), None
            ordered.sort(axis=1)
        else:
            order = np.argsort(self._rows, axis=1)
            ordered = np.take_along_axis(self._rows, order, axis=1)
            below = np.pad(np.cumsum(self.weights[order], axis=1), ((0, 0), (1, 0)))
            below /= below[:, -1:]
        ordered[np.isnan(ordered[:, -1])] = np.nan
        return ordered, below

    def _below(self, row: int) -> np.ndarray:
        below = self._sorted[1]
        return np.arange(len(self.values) + 1) / len(self.values) if below is None else below[row]

    def _mean(self) -> np.ndarray:
        # Centring on one draw keeps a constant exact and loses nothing to a large offset.
        origin = np.nan_to_num(self.values[0], posinf=0, neginf=0)
        return origin + np.average(self.values - origin, axis=0, weights=self.weights)

    def _sd(self) -> np.ndarray:
        spread = np.average((self.values - self._mean()) ** 2, axis=0, weights=self.weights)
        return np.sqrt(spread / np.float64(1 - 1 / self._effective_count))

    @cached_property
    def _effective_count(self) -> float:
        return len(self.values) if self.weights is None else float(1 / np.sum(self.weights**2))

    def _support(self) -> Ends:
        return self.lower, self.upper

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        ordered, below = self._sorted
        if below is not None:
            return by_element(self.shape, p, self._weighted_quantile)
        rows, count = np.arange(len(ordered)).reshape(self.shape), ordered.shape[1]
        if self.discrete:
            return ordered[rows, np.ceil(p * count - 1e-9).astype(int).clip(1, count) - 1]
        return _at_rank(ordered, rows, p * (count - 1))

    def _weighted_quantile(self, row: int, p: np.ndarray) -> np.ndarray:
        ordered, below = self._sorted[0][row], self._below(row)
        if self.discrete or len(ordered) == 1:
            return ordered[np.searchsorted(below[1:-1], p - 1e-12)]
        return weighted_quantile(ordered, np.diff(below), p)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        def share(row: int, points: np.ndarray) -> np.ndarray:
            ordered = self._sorted[0][row]
            shares = self._below(row)[np.searchsorted(ordered, points, side="right")]
            return np.where(np.isnan(points) | np.isnan(ordered[0]), np.nan, shares)

        return by_element(self.shape, x, share)

    def _masses(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        ordered = self._sorted[0][row]
        firsts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        return ordered[firsts], np.diff(np.r_[self._below(row)[firsts], 1])

    @cached_property
    def _counted(self) -> np.ndarray:
        """The elements whose values are counted, not smoothed: constants, small integers, very few draws."""
        ordered = self._sorted[0]
        distinct = 1 + np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1)
        few = (distinct <= _FEW_VALUES) & (self.discrete | (2 * distinct <= ordered.shape[1]))
        return few | np.isnan(ordered[:, 0]) | (self._effective_count < FEWEST_DRAWS)

    @cached_property
    def _even(self) -> np.ndarray:
        """Sorted, finite and equally weighted stand-ins for the draws, with integers spread over their unit cells."""
        ordered = self._sorted[0]
        if self.weights is not None:
            p = np.linspace(0, 1, max(round(self._effective_count), FEWEST_DRAWS))
            ordered = np.reshape([self._weighted_quantile(row, p) for row in range(len(ordered))], (-1, len(p)))
        if not np.isfinite(ordered[:, [0, -1]]).all():
            ordered = np.nan_to_num(ordered, posinf=1e300, neginf=-1e300)
        if self.discrete:
            ordered = ordered.copy()
            for row in (ordered[position] for position in np.flatnonzero(~self._counted)):
                first, stop = np.searchsorted(row, row), np.searchsorted(row, row, side="right")
                row += (np.arange(len(row)) - first + 0.5) / (stop - first) - 0.5
        return ordered

    @cached_property
    def _fit(self) -> tuple[np.ndarray, Smooth | None, dict[int, np.ndarray]]:
        """The smoothed elements, their joint fit, and the log density at each draw for those with several peaks."""
        rows = np.flatnonzero(~self._counted)
        if not len(rows):
            return rows, None, {}
        even = self._even if len(rows) == len(self._even) else self._even[rows]
        smooth = Smooth(even)
        return rows, smooth, {row: log_heights(self._even[row]) for row in rows[valleys(even, smooth.noise) > 0]}

    def _value(self, rows: int | np.ndarray, p: Numbers) -> np.ndarray:
        """The value at cumulative probability p. At 0 and 1 it is the declared bound, if the draws come up to it."""
        even, last = self._even, self._even.shape[1] - 1
        value = _at_rank(even, rows, p * last)
        lower, upper, near = self.lower.ravel()[rows], self.upper.ravel()[rows], min(16, last // 2)
        value = np.where((p == 0) & (even[rows, 0] - lower <= even[rows, near] - even[rows, 0]), lower, value)
        value = np.where((p == 1) & (upper - even[rows, -1] <= even[rows, -1] - even[rows, -1 - near]), upper, value)
        value = np.where(np.abs(value) >= 1e300, value * np.inf, value)
        return np.round(value) + 0.0 if self.discrete else value

    @cached_property
    def _atoms(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Point masses among continuous draws, such as the zeros of max(x, 0): values and masses, the largest first."""
        even, rows = self._even, self._fit[0]
        span = max(int(even.shape[1] * _LEAST_ATOM / 2), _FEWEST_TIES)
        found = {}
        for row in rows[(even[:, span::span] == even[:, :-span:span]).any(axis=1)[rows]]:
            values, masses = self._masses(row)
            order = np.argsort(-masses, kind="stable")[: np.count_nonzero(masses >= _LEAST_ATOM)]
            if len(order):
                found[row] = values[order], masses[order]
        return found

    def _beside_atoms(self, row: int, prob: float) -> list[tuple[float, float]]:
        """A point mass is denser than anything else, so a region takes those first, then the densest of the rest."""
        values, masses = self._atoms[row]
        taken = int(np.searchsorted(masses.cumsum(), prob - 1e-12)) + 1
        pieces = [(value, value) for value in values[:taken]]
        if taken > len(values):
            is_rest = ~np.isin(self._rows[row], values)
            rest, weights = self._rows[row][is_rest], None if self.weights is None else self.weights[is_rest]
            lower = values[values < rest.min()].max(initial=self.lower.ravel()[row])
            upper = values[values > rest.max()].min(initial=self.upper.ravel()[row])
            share = (prob - masses.sum()) / (1 - masses.sum())
            pieces += Draws(rest, lower=lower, upper=upper, weights=weights).hdi(share)
        joined: list[tuple[float, float]] = []
        ordered = self._sorted[0][row]
        for low, high in sorted(pieces):
            # A gap that holds only a few draws is chance, unless it is wider than the pieces beside it.
            if joined:
                start, end = joined[-1]
                between = np.searchsorted(ordered, low) - np.searchsorted(ordered, end, side="right")
                if low <= end or (between < _FEWEST_TIES and low - end < max(end - start, high - low) / 10):
                    low, high = joined.pop()[0], max(end, high)
            joined.append((low, high))
        return joined

    def _mode(self) -> np.ndarray:
        modes = np.empty(len(self._rows))
        rows, smooth, peaked = self._fit
        if smooth is not None:
            heights = smooth(_MODE_GRID)
            best = highest_peak(heights, _MODE_GRID, self._even.shape[1])
            top, p = heights[np.arange(len(rows)), best], _MODE_GRID[best]
            # A density that is level up to a bound peaks there: move toward the bound unless it is clearly lower.
            for end, bound in ((0, self.lower), (-1, self.upper)):
                if np.isfinite(bound).any():
                    fall = fall_to_bound(self._even, rows, bound.ravel()[rows], end, top, smooth.noise)
                    is_drawn = (fall < 1) & (heights[:, end] >= heights[:, -1 - end])
                    p = np.where(is_drawn, fall * p + (1 - fall) * _MODE_GRID[end], p)
            modes[rows] = self._value(rows, p)
            for row, profile in peaked.items():
                # The fit cannot place a peak among the outermost few draws.
                rank, last = profile.argmax(), len(profile) - 1
                if min(rank, last - rank) < 8:
                    modes[row] = self._value(row, float(rank > last / 2))
                else:
                    mode = centred(self._even[row], profile, self._even[row, rank])
                    modes[row] = np.round(mode) + 0.0 if self.discrete else mode
            modes[list(self._atoms)] = [values[0] for values, _ in self._atoms.values()]
        for row in np.flatnonzero(self._counted).tolist():
            values, masses = self._masses(row)
            tied = values[masses >= masses.max() - 1e-12]
            modes[row] = tied[(len(tied) - 1) // 2]
        return modes.reshape(self.shape)

    def _hdi(self, prob: float) -> Pieces:
        regions: list[Any] = [[(np.nan, np.nan)]] * len(self._rows)
        rows, smooth, peaked = self._fit
        if smooth is not None:
            # The interval from Q(p) to Q(p + prob) has width with slope 1/f(high) - 1/f(low): find where it is least.
            starts = np.linspace(0, 1 - prob, 401)
            middles = (starts[1:] + starts[:-1]) / 2
            low, high = smooth(middles), smooth(middles + prob)
            level = low.min(axis=1, keepdims=True)
            widths = np.cumsum(np.exp(level - high) - np.exp(level - low), axis=1)
            best = np.pad(widths, ((0, 0), (1, 0))).argmin(axis=1)
            stops = np.where(best == len(middles), 1, starts[best] + prob)
            for row, *ends in zip(rows, self._value(rows, starts[best]), self._value(rows, stops), strict=True):
                regions[row] = [ends]
            for row, profile in peaked.items():
                regions[row] = self._pieces(row, profile, prob, starts[best[np.searchsorted(rows, row)]])
            for row in self._atoms:
                regions[row] = self._beside_atoms(row, prob)
        for row in np.flatnonzero(self._counted & ~np.isnan(self._sorted[0][:, 0])).tolist():
            regions[row] = sampled_region(*self._masses(row), prob, self._effective_count)
        return Region.stack(regions, self.shape)

    def _pieces(self, row: int, profile: np.ndarray, prob: float, smooth_start: float) -> list[np.ndarray]:
        even, last, level = self._even[row], len(profile) - 1, np.sort(profile)[int((1 - prob) * (len(profile) - 1))]
        ranks: list[tuple[int, int]] = []
        for first, stop in runs(profile >= level):
            if ranks:
                # Peaks are fitted apart, which can deepen the dip between them: the draws across it must be thin too.
                before, after = max(ranks[-1][1] - last // 200, 0), min(first + last // 200, last)
                touching = np.diff(self._value(row, np.array([ranks[-1][1], first]) / last))[0] <= self.discrete
                slight = first - ranks[-1][1] < (1 - prob) / 2 * last
                if touching or (slight and (after - before) / last >= np.exp(level) * (even[after] - even[before])):
                    first = ranks.pop()[0]
            ranks.append((first, stop))
        if len(ranks) > 1 or ranks[0][0] == 0 or ranks[0][1] == last:
            return [self._value(row, np.array(run) / last) for run in ranks]
        # One piece is the shortest interval. The two fits together place it best, unless a dip has misled them.
        span = round(prob * last)
        start = (even[span:] - even[: len(even) - span]).argmin() / last
        fitted = (smooth_start + min(ranks[0][0] / last, 1 - prob)) / 2
        start = fitted if abs(start - fitted) < 0.03 else start
        return [self._value(row, np.array([start, min(start + prob, 1)]))]

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return by_element(self.shape, x, self._row_logpdf)

    def _row_logpdf(self, row: int, x: np.ndarray) -> np.ndarray:
        unknown = np.isnan(x) | np.isnan(self._sorted[0][row, 0])
        if self.discrete or self._counted[row]:
            values, masses = self._masses(row)
            nearest = np.searchsorted(values, x).clip(max=len(values) - 1)
            return np.where(unknown, np.nan, np.log(masses[nearest] * (values[nearest] == x)))
        profile = log_heights(self._even[row])
        last = len(profile) - 1
        # Knots a few dozen draws apart, and closer where the density turns, keep the curve smooth.
        travel = np.r_[0, np.cumsum(np.abs(np.diff(profile)).clip(max=1) * 5 + 40 / last)]
        ranks = np.r_[np.flatnonzero(np.diff(np.floor(travel), prepend=-1)[:-1]), last]
        heights = np.interp(x, self._value(row, ranks / last), profile[ranks], left=-np.inf, right=-np.inf)
        return np.where(unknown, np.nan, heights)

    def _select(self, index: Subscript) -> Marginal:
        chosen = np.arange(len(self._rows)).reshape(self.shape)[index]
        values = np.moveaxis(self._rows[chosen], -1, 0)
        lower, upper = self.lower[index], self.upper[index]
        return Draws(values, lower=lower, upper=upper, integer=self.discrete, weights=self.weights)

    def to_plain(self) -> Plain:
        arrays = {"values": self.values, "lower": self.lower, "upper": self.upper}
        arrays["integer"] = np.array(int(self.discrete))
        return "draws", arrays if self.weights is None else {**arrays, "weights": self.weights}


def weighted_quantile(ordered: np.ndarray, weights: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Each sorted draw stands at the middle of its weight, on a scale from 0 at the first draw to 1 at the last.

    With equal weights this is the default of NumPy and R, type 7 of Hyndman and Fan (1996).
    """
    middles = np.cumsum(weights) - weights / 2
    return np.interp(middles[0] + p * (middles[-1] - middles[0]), middles, ordered)


def _at_rank(ordered: np.ndarray, rows: int | np.ndarray, rank: Numbers) -> np.ndarray:
    """Interpolate sorted rows at fractional ranks."""
    below, above = ordered[rows, np.floor(rank).astype(int)], ordered[rows, np.ceil(rank).astype(int)]
    between = below + (rank - np.floor(rank)) * (above - below)
    return np.where(np.isinf(below), below, between)
