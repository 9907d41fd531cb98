"""Data with the bands of its model: along a column, into the future, and as a survival curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from jigo.messages import plots
from jigo.messages import prediction as say
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.marks import tint
from jigo.present.plots.style import BLUE, DASHES, INK, ORANGE, SERIES
from jigo.present.plots.ticks import Spaced
from jigo.workflow.curves import Curve, Curves
from jigo.workflow.survival import Survival, kaplan_meier

_MOST_POINTS = 5000  # of the data in one panel
_MOST_SERIES = 6
_PAST_PER_STEP, _LEAST_PAST = 8, 60  # how much of the past a forecast is shown with
_TIMES = 200  # at which simulated survival curves are read


class Series(NamedTuple):
    """`future` is (chains, draws, *shape), and continues `past` along the axis on which their sizes differ."""

    title: str
    past: np.ndarray
    future: np.ndarray


def curves(canvas: Canvas, found: Curves, prob: float) -> None:
    """A panel for each group, on shared scales."""
    shown = found.curves[: canvas.room(len(found.curves))]
    columns = 3 if len(shown) <= 9 else 6
    axes = canvas.panels(Band(len(shown), columns, 2.8 if len(shown) == 1 else 2.2 if len(shown) <= 3 else 1.45))
    for ax, curve in zip(axes, shown, strict=True):
        if found.categories:
            _probabilities(canvas, ax, curve, found.categories)
        else:
            _bands(canvas, ax, curve, 100 * prob, bool(found.levels))
            _points(canvas, ax, curve, found)
        if found.levels:
            ax.set_xticks(range(len(found.levels)), [canvas.say(x, 14) for x in found.levels], **canvas.font)
            ax.tick_params("x", rotation=90 * (len(found.levels) * min(len(shown), columns) > 8))
            ax.set_xlim(-0.6, len(found.levels) - 0.4)
        named = f"{found.by_title} = {curve.label}" if found.by_title and len(shown) <= 9 else curve.label
        canvas.label(ax, x=found.x_title, y=say.PROBABILITY if found.categories else found.y_title, title=named)
    if len(axes) > 1:
        _share_scales(axes, is_own=not canvas.given)
    for note in found.notes:
        canvas.note(note)


def _share_scales(axes: Sequence[Axes], is_own: bool) -> None:
    x, y = np.array([ax.get_xlim() for ax in axes]), np.array([ax.get_ylim() for ax in axes])
    for ax in axes:
        ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
        if is_own:
            ax.label_outer()


def _bands(canvas: Canvas, ax: Axes, curve: Curve, percent: float, is_labelled: bool) -> None:
    for band, label, shade in ((curve.predicted, say.PREDICTED, 0.2), (curve.expected, say.EXPECTED, 0.55)):
        if band is None:
            continue
        if is_labelled:
            for bar in ax.bar(curve.grid, band[2] - band[0], 0.6, band[0], color=tint(shade)):
                bar.sticky_edges.y.clear()
        else:
            ax.fill_between(curve.grid, band[0], band[2], color=tint(shade), linewidth=0, gid="band")
        canvas.key(label(percent=percent), Patch(color=tint(shade)))
    middle = curve.expected if curve.expected is not None else curve.predicted
    if middle is not None and is_labelled:
        ax.hlines(middle[1], curve.grid - 0.3, curve.grid + 0.3, color=BLUE, linewidth=1.4, zorder=3)
    elif middle is not None:
        ax.plot(curve.grid, middle[1], color=BLUE, linewidth=1.4, gid="curve", zorder=3)


def _points(canvas: Canvas, ax: Axes, curve: Curve, found: Curves) -> None:
    """Points that would coincide are spread a little: sideways within a level, and upwards for a binary outcome."""
    step = len(curve.x) // _MOST_POINTS + 1
    x, y = curve.x[::step], curve.y[::step]
    spread = np.random.default_rng(0).uniform(-1, 1, (2, len(x)))
    x, y = x + 0.2 * spread[0] * bool(found.levels), y + 0.02 * spread[1] * found.is_binary
    size, alpha = (3.0, 0.8) if len(x) <= 100 else (2.2, 0.5) if len(x) <= 1000 else (1.4, 0.3)
    (points,) = ax.plot(x, y, "o", color=INK, markersize=size, markeredgewidth=0, alpha=alpha, gid="observed")
    points.set_rasterized(len(x) > 1000)
    canvas.key(say.OBSERVED, Line2D([], [], color=INK, linestyle="", marker="o", markersize=3, markeredgewidth=0))


def _probabilities(canvas: Canvas, ax: Axes, curve: Curve, categories: Sequence[str]) -> None:
    assert curve.expected is not None
    for k, label in enumerate(categories):
        (low, middle, high), colour = curve.expected[..., k], SERIES[k % len(SERIES)]
        ax.fill_between(curve.grid, low, high, color=colour, alpha=0.2, linewidth=0)
        canvas.key(label, ax.plot(curve.grid, middle, color=colour, linestyle=DASHES[k % len(DASHES)], gid="curve")[0])
    ax.set_ylim(0, 1)


def forecast(canvas: Canvas, outcomes: Sequence[Series]) -> None:
    """The last of each series, and the central 50% and 95% of its next steps."""
    every = [series for outcome in outcomes for series in _one_by_one(outcome)]
    shown = every[: canvas.room(_MOST_SERIES)]
    if len(shown) < len(every):
        canvas.note(plots.SOME_SHOWN(shown=len(shown), total=len(every)))
    for ax, (title, past, future) in zip(canvas.panels(Band(len(shown), 2, 2.4), width=6.0), shown, strict=True):
        steps = len(past) + np.arange(1, future.shape[1] + 1)
        ahead = np.r_[steps[0] - 0.3, steps[0] + 0.3] if len(steps) == 1 else steps
        for percent, shade in ((95, 0.25), (50, 0.6)):
            low, high = np.nanquantile(future, [0.5 - percent / 200, 0.5 + percent / 200], axis=0)
            ax.fill_between(ahead, low + 0 * ahead, high + 0 * ahead, color=tint(shade), linewidth=0, gid="band")
            canvas.key(say.PREDICTED(percent=percent), Patch(color=tint(shade)))
        canvas.key(say.MEDIAN, ax.plot(ahead, np.nanmedian(future, axis=0) + 0 * ahead, color=BLUE, gid="curve")[0])
        recent = np.arange(len(past))[-max(_PAST_PER_STEP * len(steps), _LEAST_PAST) :]
        canvas.key(say.OBSERVED, ax.plot(recent + 1, past[recent], color=INK, linewidth=0.9, gid="observed")[0])
        ax.xaxis.set_major_locator(Spaced(integer=True))
        canvas.label(ax, x=say.STEP, y=title)


def _one_by_one(outcome: Series) -> list[Series]:
    """A series for each element of the other axes, with its future as (draws, steps)."""
    future = outcome.future.reshape(-1, *outcome.future.shape[2:])
    axis = int(np.argmax(np.not_equal(outcome.past.shape, future.shape[1:])))
    past, future = np.moveaxis(outcome.past, axis, -1), np.moveaxis(future, axis + 1, -1)
    found = []
    for index in np.ndindex(past.shape[:-1]):
        places = [str(k + 1) for k in index]
        title = f"{outcome.title}[{','.join([*places[:axis], '', *places[axis:]])}]" if index else outcome.title
        found.append(Series(title, past[index], future[:, *index]))
    return found


def survival_curves(canvas: Canvas, survival: Survival) -> None:
    """The observed Kaplan-Meier curve, over the central 50% and 95% of the simulated ones."""
    (ax,), times = canvas.panels(Band(1, 1, 2.6)), survival.times
    at = np.linspace(min(times.min(), 0) if times.min() < times.max() / 4 else times.min(), times.max(), _TIMES)
    sets = zip(survival.simulated_times, survival.simulated_events, strict=True)
    simulated = np.array([kaplan_meier(*own, at) for own in sets])
    for percent, shade in ((95, 0.25), (50, 0.6)):
        low, high = np.quantile(simulated, [0.5 - percent / 200, 0.5 + percent / 200], axis=0)
        ax.fill_between(at, low, high, color=tint(shade), linewidth=0, gid="band")
        canvas.key(say.PREDICTED(percent=percent), Patch(color=tint(shade)))
    steps = np.union1d(at, times[:: len(times) // _MOST_POINTS + 1])
    observed = kaplan_meier(times, survival.events, steps)
    canvas.key(say.KAPLAN_MEIER, ax.step(steps, observed, where="post", color=INK, linewidth=1.2, gid="observed")[0])
    ax.set_ylim(0, 1.02)
    canvas.label(ax, x=survival.title, y=say.SURVIVAL)


def pointwise(canvas: Canvas, elpd: np.ndarray, refitted: Sequence[int], first: int) -> None:
    """Each unit's log predictive density, and whether a new fit gave it. Units are counted from `first` + 1."""
    (ax,), is_new = canvas.panels(Band(1, 1, 2.3)), np.isin(np.arange(len(elpd)), refitted)
    for flags, label, colour in ((~is_new, say.REWEIGHTED, BLUE), (is_new, say.FROM_NEW_FIT, ORANGE)):
        if len(units := np.flatnonzero(flags)[:: flags.sum() // _MOST_POINTS + 1]):
            x, size = first + units + 1, 3.2 if len(elpd) <= 500 else 1.5
            canvas.key(
                label, ax.plot(x, elpd[units], "o", color=colour, markersize=size, markeredgewidth=0, gid="elpd")[0]
            )
    ax.xaxis.set_major_locator(Spaced(integer=True))
    canvas.label(ax, x=say.STEP if first else plots.OBSERVATION, y="elpd")
