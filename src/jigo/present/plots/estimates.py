"""Half-eyes and forests, arranged in panels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from jigo.marginals import Draws, Marginal
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.columns import rounded
from jigo.present.plots.abscissa import own_abscissa
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.curves import Curve, curve, is_constant, joined, span
from jigo.present.plots.marks import Marks, Probabilities, is_logarithmic, name_rows, slab
from jigo.present.plots.membership import few_values
from jigo.present.plots.quantities import Group
from jigo.present.plots.series import draw_series, explain_bands
from jigo.present.plots.style import GREY
from jigo.present.plots.ticks import use_log

MOST_PANELS, MOST_NAMED_PANELS = 12, 36
MOST_LABELLED = 60  # rows of a forest; a longer one is unlabelled
_MOST_FIGURES = 36  # characters that fit above a half-eye
MOST_SORTED = 150
MOST_EYES = 20  # in one panel
_ROW, _EYE = 0.155, 0.42  # inches


def estimates(
    canvas: Canvas,
    groups: Sequence[Group],
    kind: str | None,
    most: int = MOST_NAMED_PANELS,
    is_posterior: bool = True,
    *,
    prob: Probabilities = 0.95,
    interval: str | None = None,
    point: str = "median",
    reference: float | None = None,
    rope: Sequence[float] | None = None,
    log: bool | None = None,
    sort: bool | None = None,
) -> None:
    """By default a half-eye for each scalar and a forest for each array; in too few axes, one panel for all."""
    if sort is not None:
        groups = [replace(group, is_exchangeable=bool(sort)) for group in groups]
    panels = _panels(canvas, groups, kind, most)
    logs = [is_logarithmic(panel, bool(log) if _is_series(panel) else log) for panel in panels]
    # The highest density of x is not that of log x, while equal tails are the same on both scales.
    marks = Marks(prob, ("eti" if any(logs) else "hdi") if interval is None else interval, point, reference, rope)
    sizes = [_size(panel) for panel in panels]
    if kind == "halfeye" and max(sizes) > MOST_EYES:
        raise UsageError(say.TOO_MANY_EYES(most=MOST_EYES, count=max(sizes)))
    single = 0 if kind == "forest" else sizes.count(1)
    heights = [_height(size, kind) for size in sizes[single:]]
    pairs = [heights[start : start + 2] for start in range(0, len(heights), 2)]
    bands = [Band(single, 3, 2.3 if len(panels) == 1 else 1.55), *(Band(len(two), 2, max(two)) for two in pairs)]
    for place, (ax, panel, is_log) in enumerate(zip(canvas.panels(*bands), panels, logs, strict=True)):
        if _is_series(panel):
            draw_series(canvas, ax, panel[0], own_abscissa(panel[0]), marks, is_log)
            continue
        if is_log:
            use_log(ax, "x")
        title = panel[0].names[0] if place < single else panel[0].title if len(panel) == 1 else say.VALUE
        canvas.label(ax, x=say.LOG_SCALE(name=title) if is_log else title)
        if place < single:
            _single(canvas, ax, panel[0], marks)
        else:
            (_eyes if kind == "halfeye" else _forest)(canvas, ax, panel, marks)
        marks.draw_guides(canvas, ax)
    if all(map(_is_series, panels)):
        if not all(few_values(panel[0].marginal()) for panel in panels):
            explain_bands(canvas, marks, is_posterior)
    else:
        marks.explain(canvas, is_posterior)


def _is_series(panel: Sequence[Group]) -> bool:
    """A long vector whose elements are not known to be exchangeable keeps its order."""
    (first, *others), is_long = panel, _size(panel) > MOST_LABELLED
    return is_long and not others and len(first.shape) == 1 and not first.is_exchangeable


def _panels(canvas: Canvas, groups: Sequence[Group], kind: str | None, most: int) -> list[list[Group]]:
    """The groups in each panel, scalars first."""
    if (kind == "forest" and len(groups) > 1) or canvas.room(min(len(groups), most)) < min(len(groups), most):
        return [list(groups)]
    if len(groups) > most:
        canvas.note(say.SOME_SHOWN(shown=most, total=len(groups)))
    panels: list[list[Group]] = []
    spare = canvas.room(max(most, MOST_PANELS)) - len(groups[:most])
    for group in groups[:most]:
        parts = group.split() if min(group.shape, default=0) <= spare + 1 else [group]
        parts = parts if len(parts) <= spare + 1 else [group]
        panels, spare = [*panels, *([part] for part in parts)], spare - len(parts) + 1
    return sorted(panels, key=lambda panel: _size(panel) > 1)


def _size(panel: Sequence[Group]) -> int:
    return sum(group.size for group in panel)


def _height(rows: int, kind: str | None) -> float:
    return 0.7 + (_EYE * rows if kind == "halfeye" else _ROW * max(rows, 3) if rows <= MOST_LABELLED else 2.0)


def _single(canvas: Canvas, ax: Axes, group: Group, marks: Marks) -> None:
    marginal = group.flat()[0]
    regions, is_log = marks.regions(marginal), ax.get_xscale() == "log"
    shape = _density(marginal, marks, regions[0], is_log)
    top = shape.y.max(initial=0) or 1
    slab(ax, shape, regions, 0, 1)
    marks.draw(ax, marginal, -0.07 * top, regions)
    ax.set_ylim(-0.15 * top, (1.36 if marks.rope else 1.17) * top)
    ax.set_yticks([])
    if not len(shape.x):
        ax.set_xticks([])
    ax.spines["left"].set_visible(False)
    lines = [_figures(marginal, marks, regions[0], is_log), *marks.decisions(marginal, is_log)] if len(shape.x) else []
    canvas.remark(ax, *lines or [say.UNDEFINED])


def _density(marginal: Marginal, marks: Marks, region: np.ndarray, is_log: bool) -> Curve:
    """Over a range that holds the widest region. On a log axis it is that of log x, so that area is probability."""
    if is_log:
        logs = Draws(np.log(marginal.values)) if isinstance(marginal, Draws) else marginal.transform("log")
        shape = _density(logs, marks, np.log(region), is_log=False)
        return shape._replace(x=np.exp(shape.x), atom=shape.atom and (np.exp(shape.atom[0]), shape.atom[1]))
    ends = span(marginal, marks.probs[0])
    return curve(marginal, joined([ends, (region.min(), region.max())]) if np.isfinite(region).all() else ends)


def _figures(marginal: Marginal, marks: Marks, region: np.ndarray, is_log: bool) -> str:
    """The point and the widest interval, to two or three digits of the interval's width."""
    if is_constant(span(marginal)):
        return rounded(marginal.median())
    error = 1 if marginal.discrete else np.ptp(region, axis=1).max() / 60

    def shown(value: float, error: float) -> str:
        return rounded(value, min(error, value / 30) if is_log else error)

    pieces = " ∪ ".join(f"[{shown(low, error)}, {shown(high, error)}]" for low, high in region)
    point = shown(
        getattr(marginal, marks.point)(), error / 10 if marginal.discrete and marks.point == "mean" else error
    )
    fitting = (text for text in (f"{point}  {pieces}", point) if len(text) <= _MOST_FIGURES)
    return re.sub(r"(?<!e)-", "−", next(fitting, ""))


def _name_rows(canvas: Canvas, ax: Axes, panel: Sequence[Group], rows: np.ndarray) -> None:
    names, first = [name for group in panel for name in group.names], panel[0]
    if len(panel) == 1 and len(first.shape) == 1 and (labels := first.variable.axis_labels(len(first.index))):
        names = list(labels)
    elif len(panel) == 1 and first.shape and any(first.variable.labels):
        names = [name[len(first.variable.stem) + 1 : -1] for name in names]
    name_rows(canvas, ax, names, rows)


def _eyes(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    marginals = [element for group in panel for element in group.flat()]
    rows = -np.arange(len(marginals))
    for row, marginal in zip(rows, marginals, strict=True):
        regions, is_log = marks.regions(marginal), ax.get_xscale() == "log"
        shape = _density(marginal, marks, regions[0], is_log)
        for line in marks.decisions(marginal, is_log):
            text = ax.text(0.99, row + 0.6, canvas.say(line), size=7, color=GREY, ha="right", **canvas.font)
            text.set(transform=ax.get_yaxis_transform(), in_layout=False)
        slab(ax, shape, regions, row, 0.8 / (shape.y.max(initial=0) or 1))
        marks.draw(ax, marginal, row, regions)
    _name_rows(canvas, ax, panel, rows)
    ax.set_ylim(rows[-1] - 0.3, 0.95)


def _forest(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    total = _size(panel)
    if total > MOST_LABELLED:
        _long_forest(canvas, ax, panel, marks)
        return
    rows, start = -np.arange(total), 0
    for group in panel:
        marginal = group.flat()
        marks.draw(ax, marginal, rows[start : start + group.size], marks.regions(marginal))
        start += group.size
    _name_rows(canvas, ax, panel, rows)
    ax.set_ylim(rows[-1] - 0.7, 0.7)


def _long_forest(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    """Exchangeable elements in order of their estimates, and others in their own; of very many, an even sample."""
    total, start, middles = _size(panel), 0, []
    for group in panel:
        count = min(group.size, max(MOST_SORTED * group.size // total, 1))
        # Means are quick for any number of elements, and the few that they pick are then put in order exactly.
        order = np.arange(group.size)
        if group.is_exchangeable:
            order = np.argsort(np.ravel(group.marginal().mean()), kind="stable")
        marginal = group.flat(order[np.linspace(0, group.size - 1, count).round().astype(int)])
        ranks = np.argsort(np.argsort(-getattr(marginal, marks.point)(), kind="stable"))
        ranks = ranks if group.is_exchangeable else np.arange(count)
        marks.draw(ax, marginal, -start - ranks, marks.regions(marginal), dense=True)
        middles.append(-start - (count - 1) / 2)
        start += count + 7
    shown = start - 7 * len(panel)
    ax.set_yticks(
        *((middles, [canvas.say(group.title, 28) for group in panel]) if len(panel) > 1 else ([], [])), **canvas.font
    )
    is_sorted = any(group.is_exchangeable for group in panel)
    whole, some = (say.SORTED, say.SORTED_SOME) if is_sorted else (say.IN_ORDER, say.IN_ORDER_SOME)
    canvas.label(ax, y=(whole if shown == total else some)(shown=shown, total=total))
