"""A marginal's density as points to draw, over a range that heavy tails and infinite peaks cannot spoil."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from jigo.marginals import Draws, Marginal
from jigo.present.columns import ROUNDING

POINTS = 300
_MOST_BARS = 50
_LEAST_ATOM = 0.05

Span = tuple[float, float]


class Curve(NamedTuple):
    """Heights at `x`. With a `width` they are the probabilities of bars; a width of 0 marks lone point masses."""

    x: np.ndarray
    y: np.ndarray
    width: float | None = None
    atom: tuple[float, float] | None = None  # a value with a probability of its own, such as the 0 of max(x, 0)


def span(marginal: Marginal, prob: float = 0.95) -> Span:
    """Nearly all of a light tail, and of a heavy one a little more than the central interval. NaN if not finite."""
    (low, high), (first, last) = marginal.eti(min(max(prob, 0.95), 0.9995)), marginal.eti(0.9995)
    reach = 0.45 * (high - low) if high > low else np.inf
    low, high = max(first, low - reach), min(last, high + reach)
    if not np.isfinite(high - low):
        return np.nan, np.nan
    bottom, top = marginal.support()
    near = (high - low) / 20
    return float(bottom if low - bottom < near else low), float(top if top - high < near else high)


def joined(spans: Iterable[Span]) -> Span:
    lows, highs = zip(*spans, strict=True)
    return float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))


def is_constant(ends: Span) -> bool:
    return ends[1] - ends[0] <= 5 * ROUNDING * abs(ends[0])


def grid(ends: Span, marginals: Iterable[Marginal] = ()) -> np.ndarray:
    """Even points, and more where a marginal's mass lies, so that no narrow peak falls between them."""
    shares = np.r_[0.0002, 0.001, 0.003, np.linspace(0.008, 0.992, 80), 0.997, 0.999, 0.9998]
    x = np.unique(np.concatenate([np.linspace(*ends, POINTS), *(marginal.quantile(shares) for marginal in marginals)]))
    return x[(x >= ends[0]) & (x <= ends[1])]


def capped(x: np.ndarray, y: Any) -> np.ndarray:
    """Finite heights: a density that grows without limit towards an end is cut a little above the rest."""
    y, margin = np.nan_to_num(y, nan=0, posinf=np.inf), (x[-1] - x[0]) / 100
    inner = y[(x > x[0] + margin) & (x < x[-1] - margin) & np.isfinite(y)].max(initial=0)
    at_end = min(x[y.argmax()] - x[0], x[-1] - x[y.argmax()]) < margin / 100
    return np.minimum(y, 1.5 * inner if inner and at_end else y[np.isfinite(y)].max(initial=0))


def curve(marginal: Marginal, ends: Span) -> Curve:
    if np.isnan(ends[0]):
        return Curve(np.empty(0), np.empty(0))
    if marginal.discrete:
        width = int((ends[1] - ends[0]) // _MOST_BARS) + 1
        firsts = np.floor(ends[0]) + width * np.arange((np.ceil(ends[1]) - np.floor(ends[0])) // width + 1)
        masses = marginal.cdf(firsts + width - 1) - marginal.cdf(firsts - 1)
        return Curve(firsts + (width - 1) / 2, masses / width, width)
    if is_constant(span(marginal)):
        return Curve(np.array([marginal.median()]), np.ones(1), 0)
    x = grid(ends, [marginal])
    if marginal.kind == "draws" and not np.count_nonzero(marginal.pdf((x[1:] + x[:-1]) / 2)) > 2:
        x = x[marginal.pdf(x) > 0]  # a real that takes only a few values
        return Curve(x, marginal.pdf(x), 0)
    mode = marginal.mode() if marginal.kind == "draws" else np.nan
    mass = marginal.cdf(mode) - marginal.cdf(np.nextafter(mode, -np.inf)) if np.isfinite(mode) else 0
    if mass < _LEAST_ATOM:
        return Curve(x, capped(x, marginal.pdf(x)))
    assert isinstance(marginal, Draws)
    is_rest = marginal.values != mode
    rest = Draws(marginal.values[is_rest], weights=None if marginal.weights is None else marginal.weights[is_rest])
    return Curve(x, capped(x, (1 - mass) * rest.pdf(x)), atom=(mode, mass))


def smoothed(edges: np.ndarray, shares: np.ndarray, count: float, integer: bool) -> tuple[np.ndarray, np.ndarray]:
    """Kernel densities of rows of binned shares, with one bandwidth: Silverman's for the last row.

    The kernel is normalised over the bins that any row reaches, so no mass spills past a bound such as 0.
    """
    step, reached = edges[1] - edges[0], np.flatnonzero(shares.any(axis=0))
    inside = slice(reached[0], reached[-1] + 1)
    x, shares = ((edges[1:] + edges[:-1]) / 2)[inside], shares[:, inside]
    spread = np.ptp(np.interp([0.25, 0.75], shares[-1].cumsum(), x)) / 1.349
    width = max(0.9 * spread * count**-0.2, 1.5 * step, 0.8 * integer)
    kernel = np.exp(-0.5 * np.square((x[:, None] - x) / width))
    return x, shares @ (kernel / kernel.sum(axis=0)) / step
