"""Predictive checks: the observed outcomes among simulated ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from jigo.marginals import Draws
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.curves import Span, curve, joined, smoothed, span
from jigo.present.plots.marks import slab, tint
from jigo.present.plots.style import BLUE, INK, ORANGE
from jigo.present.plots.ticks import Spaced

KINDS = ("density", "ecdf", "bars", "intervals")
MOST_PANELS = 6
_SETS = 40  # simulated data sets that are drawn as curves
_FEWEST_FOR_DENSITY, _MOST_BARS, _MOST_INTERVALS, _MOST_LABELLED, _BINS = 50, 30, 120, 20, 240
_MOST_CELLS = 50_000  # of an outcome, that set the range


class Outcome(NamedTuple):
    """`simulated` has a row for each data set, and a column for each cell that the model gives a distribution."""

    title: str
    simulated: np.ndarray
    observed: np.ndarray | None
    integer: bool
    labels: Sequence[str] = ()


def predictive(canvas: Canvas, outcomes: Sequence[Outcome], kind: str | None, is_prior: bool) -> None:
    """By default bars for a few whole numbers, densities for many observations, and else ECDFs."""
    shown, what = outcomes[: canvas.room(MOST_PANELS)], "prior" if is_prior else "posterior"
    if len(shown) < len(outcomes):
        canvas.note(say.SOME_SHOWN(shown=len(shown), total=len(outcomes)))
    axes = canvas.panels(Band(len(shown), 2, 2.0 if len(shown) > 1 else 2.4))
    for ax, outcome in zip(axes, shown, strict=True):
        ends, cells = _range(outcome), outcome.simulated.shape[1]
        canvas.label(ax, x=outcome.title)
        if kind == "bars" and not outcome.integer:
            raise UsageError(say.BARS_NEED_INTEGERS(name=outcome.title))
        if np.isnan(ends[0]):
            canvas.remark(ax, say.UNDEFINED)
        elif kind == "intervals":
            _intervals(canvas, ax, outcome, what)
        elif cells == 1:
            seen = None if outcome.observed is None else outcome.observed[0]
            _one_number(canvas, ax, outcome.simulated[:, 0], seen, outcome.integer, what)
        elif outcome.integer and (kind == "bars" or (kind is None and ends[1] - ends[0] < min(_MOST_BARS, cells))):
            _bars(canvas, ax, outcome, ends, what)
        else:
            # Under a vague prior each data set is a spike somewhere else, which only an ECDF can show.
            is_smooth = kind == "density" or (kind is None and cells >= _FEWEST_FOR_DENSITY and not is_prior)
            _curves(canvas, ax, outcome, ends, what, is_smooth)


def _some(values: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced rows."""
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).astype(int)]


def _range(outcome: Outcome) -> Span:
    parts = [_some(_some(outcome.simulated, _SETS).T, _MOST_CELLS // 10), outcome.observed]
    finite = [values[np.isfinite(values)] for values in parts if values is not None]
    spans = [
        span(Draws(_some(values, _MOST_CELLS)), 0.99 if values is not finite[0] else 0.95)
        for values in finite
        if len(values)
    ]
    return joined(spans) if spans and len(finite[0]) else (np.nan, np.nan)


def _curves(canvas: Canvas, ax: Axes, outcome: Outcome, ends: Span, what: str, is_smooth: bool) -> None:
    margin = (ends[1] - ends[0]) / 30 or 0.5
    edges = np.linspace(ends[0] - margin, ends[1] + margin, _BINS + 1)
    sets = [*_some(outcome.simulated, _SETS), *([] if outcome.observed is None else [outcome.observed])]
    shares = np.array([np.diff(np.sort(values).searchsorted(edges), prepend=0) / len(values) for values in sets])
    x, curves = edges, shares.cumsum(axis=1)
    if is_smooth:
        x, curves = smoothed(edges, shares[:, 1:], len(sets[0]), outcome.integer)
    style = "default" if is_smooth else "steps-pre"
    ax.plot(x, curves[:_SETS][: len(outcome.simulated)].T, color=BLUE, linewidth=0.5, alpha=0.3, drawstyle=style)
    if outcome.observed is not None:
        (line,) = ax.plot(x, curves[-1], color=INK, linewidth=1.4, drawstyle=style, gid="observed")
        canvas.key(say.OBSERVED, line)
    label = say.SETS(what=say.REPLICATED[what], count=min(_SETS, len(outcome.simulated)))
    canvas.key(label, Line2D([], [], color=tint(0.5)))
    if not is_smooth:
        ax.set_yticks([0, 0.25, 0.5, 0.75, 1])
    ax.set(xlim=edges[[0, -1]], ylim=(0, None if is_smooth else 1.02))
    canvas.label(ax, y=say.DENSITY if is_smooth else say.CUMULATIVE)


def _spread(canvas: Canvas, ax: Axes, x: np.ndarray, simulated: np.ndarray, what: str, width: float) -> None:
    """The central 95% and 50% of each column."""
    for percent, shade in ((95, 0.25), (50, 0.6)):
        low, high = np.quantile(simulated, [0.5 - percent / 200, 0.5 + percent / 200], axis=0, method="nearest")
        look = {"color": tint(shade), "edgecolor": tint(shade), "linewidth": 0.5}
        for bar in ax.bar(x, high - low, width, low, **look):  # type: ignore[arg-type]
            bar.sticky_edges.y.clear()
        canvas.key(say.BANDS[what](percent=percent), Patch(color=tint(shade)))


def _observed(canvas: Canvas, ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    size = 3.6 if len(x) <= 40 else 2
    canvas.key(say.OBSERVED, ax.plot(x, y, "o", color=INK, markersize=size, markeredgewidth=0, gid="observed")[0])


def _bars(canvas: Canvas, ax: Axes, outcome: Outcome, ends: Span, what: str) -> None:
    """How often each value occurs. Many values are pooled in equal runs."""
    width = int((ends[1] - ends[0]) // (2 * _MOST_BARS)) + 1
    edges = np.arange(np.floor(ends[0]), np.ceil(ends[1]) + width + 1, width) - 0.5
    x = (edges[1:] + edges[:-1]) / 2

    def counts(values: np.ndarray) -> np.ndarray:
        return np.histogram(values, len(x), (edges[0], edges[-1]))[0]

    _spread(canvas, ax, x, np.array([counts(values) for values in _some(outcome.simulated, 500)]), what, 0.7 * width)
    if outcome.observed is not None:
        _observed(canvas, ax, x, counts(outcome.observed))
    ax.xaxis.set_major_locator(Spaced(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set_ylim(-0.02 * ax.get_ylim()[1])
    canvas.label(ax, y=say.COUNT)


def _intervals(canvas: Canvas, ax: Axes, outcome: Outcome, what: str) -> None:
    """Each observation against its own prediction. Of many, an even sample in order of the prediction."""
    total = outcome.simulated.shape[1]
    cells = _some(np.arange(total), _MOST_INTERVALS)
    simulated = outcome.simulated[:, cells]
    if is_sampled := len(cells) < total:
        order = np.argsort(np.median(simulated, axis=0), kind="stable")
        cells, simulated = cells[order], simulated[:, order]
    x = np.arange(1, len(cells) + 1)
    _spread(canvas, ax, x, simulated, what, 0.6)
    if outcome.observed is not None:
        _observed(canvas, ax, x, outcome.observed[cells])
    ax.xaxis.set_major_locator(Spaced(integer=True))
    if is_sampled:
        ax.set_xticks([])
    elif 0 < len(outcome.labels) <= _MOST_LABELLED:
        labels = [canvas.say(label, 14) for label in outcome.labels]
        ax.set_xticks(x, labels, rotation=40, ha="right", rotation_mode="anchor", **canvas.font)
    label = say.BY_PREDICTION(shown=len(cells), total=total) if is_sampled else say.OBSERVATION
    canvas.label(ax, x=label, y=outcome.title)


def _one_number(canvas: Canvas, ax: Axes, simulated: np.ndarray, seen: float | None, integer: bool, what: str) -> None:
    finite = simulated[np.isfinite(simulated)]
    if len(finite):
        marginal = Draws(finite, integer=integer)
        shape = curve(marginal, span(marginal))
        slab(ax, shape, [np.array([marginal.eti(0.95)])], 0, 1)
        ax.set_ylim(0, 1.2 * (shape.y.max(initial=0) or 1))
        canvas.key(say.BANDS[what](percent=95), Patch(color=tint(0.55)))
    if seen is not None and np.isfinite(seen):
        canvas.key(say.OBSERVED, ax.axvline(seen, ymax=0.88, color=ORANGE, linewidth=1.5, gid="observed"))
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def statistics(canvas: Canvas, labels: Sequence[str], replicated: Sequence[np.ndarray], observed: np.ndarray) -> None:
    """Each statistic's predictive distribution, with the observed value and the share of predictions that reach it."""
    columns = 4 if len(replicated) == 4 else 3
    axes = canvas.panels(Band(len(replicated), columns, 1.45 if len(replicated) > 1 else 2.2))
    for ax, label, values, seen in zip(axes, labels, replicated, observed, strict=True):
        _one_number(canvas, ax, values, seen, bool((values == values.round()).all()), "posterior")
        canvas.label(ax, x=label)
        canvas.remark(ax, say.P_VALUE(value=(values >= seen).mean()))
