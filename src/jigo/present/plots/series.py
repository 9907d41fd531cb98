"""A series in its own order: a line through the estimates, inside bands for the intervals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from jigo.messages import plots as say
from jigo.messages.prediction import PROBABILITY
from jigo.present.plots.abscissa import Abscissa
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.marks import Marks, Probabilities, is_logarithmic, tint
from jigo.present.plots.membership import draw_membership, few_values
from jigo.present.plots.quantities import Group
from jigo.present.plots.style import INK, PAGE_WIDTH
from jigo.present.plots.ticks import Spaced, use_log

MOST_PANELS = 8
_MOST_POINTS = 2000  # more than a page has pixels across
_MOST_TICKS = 12
# Numbers serve every language; Matplotlib's own formats name the months in English.
_DATE_FORMATS = {
    "formats": ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M:%S"],
    "offset_formats": ["", "", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d"],
}


def series(
    canvas: Canvas,
    chosen: Sequence[tuple[Group, Abscissa]],
    is_posterior: bool,
    *,
    prob: Probabilities = 0.95,
    interval: str = "eti",
    point: str = "median",
    reference: float | None = None,
    rope: Sequence[float] | None = None,
    log: bool = False,
) -> None:
    """A panel for each vector, and for each of a matrix's vectors that lie along the abscissa."""
    marks = Marks(prob, interval, point, reference, rope)
    panels = [(part, x) for group, x in chosen for part in group.vectors(len(x.values))]
    shown = panels[: canvas.room(MOST_PANELS)]
    if len(shown) < len(panels):
        canvas.note(say.SOME_SHOWN(shown=len(shown), total=len(panels)))
    band = Band(len(shown), 1 if len(shown) < 4 else 2, 2.4 if len(shown) == 1 else 1.6)
    for ax, (group, x) in zip(canvas.panels(band, width=PAGE_WIDTH), shown, strict=True):
        draw_series(canvas, ax, group, x, marks, is_logarithmic([group], bool(log)))
    if not all(few_values(group.marginal()) for group, _ in shown):
        explain_bands(canvas, marks, is_posterior)


def draw_series(canvas: Canvas, ax: Axes, group: Group, x: Abscissa, marks: Marks, is_log: bool) -> None:
    order = np.argsort(x.values, kind="stable")
    if len(order) > _MOST_POINTS:
        canvas.note(say.IN_ORDER_SOME(shown=_MOST_POINTS, total=len(order)))
        order = order[np.linspace(0, len(order) - 1, _MOST_POINTS).round().astype(int)]
    marginal, places = group.flat(order), x.values[order]
    if is_log:
        use_log(ax, "y")
    if is_label := bool(few_values(marginal)):
        draw_membership(canvas, ax, marginal, places, group.title)
    else:
        for prob, region, colour in zip(marks.probs, marks.regions(marginal), _colours(marks), strict=True):
            low, high = region[0, 0], np.fmax.reduce(region[:, 1])
            ax.fill_between(places, low, high, color=colour, linewidth=0, gid=f"interval-{prob:g}")
        ax.plot(places, getattr(marginal, marks.point)(), color=INK, linewidth=0.9, gid="point")
    ax.margins(x=0.01)
    if places.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=8 if len(canvas.axes) < 4 else 5)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, **_DATE_FORMATS))
    elif x.ticks:
        step = -(-len(x.ticks) // _MOST_TICKS)
        labels = [canvas.say(tick, 14) for tick in x.ticks[::step]]
        ax.set_xticks(x.values[::step], labels, **canvas.font)
        if max(map(len, labels)) > 4:
            for label in ax.get_xticklabels():
                label.set(rotation=40, ha="right", rotation_mode="anchor")
    elif (places == places.round()).all():
        ax.xaxis.set_major_locator(Spaced(integer=True))
    title = say.LOG_SCALE(name=group.title) if is_log else group.title
    canvas.label(ax, x=x.title, y=PROBABILITY if is_label else title)
    marks.draw_guides(canvas, ax, "y")


def _colours(marks: Marks) -> list[str]:
    return [tint(share) for share in np.linspace(0.2, 0.5, len(marks.probs))]


def explain_bands(canvas: Canvas, marks: Marks, is_posterior: bool) -> None:
    points, intervals = (say.POINTS, say.INTERVALS) if is_posterior else (say.PLAIN_POINTS, say.PLAIN_INTERVALS)
    canvas.key(points[marks.point], Line2D([], [], color=INK, linewidth=0.9))
    for prob, colour in reversed(list(zip(marks.probs, _colours(marks), strict=True))):
        canvas.key(intervals[marks.interval](percent=100 * prob), Patch(color=colour))
