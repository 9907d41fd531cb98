"""Half-eyes and forests, arranged in panels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.columns import rounded
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.curves import curve, is_constant, joined, span
from jigo.present.plots.marks import Marks, name_rows, slab
from jigo.present.plots.quantities import Group
from jigo.present.plots.style import GREY

MOST_PANELS, MOST_NAMED_PANELS = 12, 36
MOST_LABELLED = 60  # rows of a forest; a longer one is sorted and unlabelled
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
    prob: Any = 0.95,
    interval: str = "hdi",
    point: str = "median",
    reference: float | None = None,
) -> None:
    """By default a half-eye for each scalar and a forest for each array; in too few axes, one panel for all."""
    marks = Marks(prob, interval, point, reference)
    if kind == "forest" or canvas.room(min(len(groups), most)) < min(len(groups), most):
        panels = [list(groups)]
    else:
        panels = sorted(([group] for group in groups[:most]), key=lambda panel: _size(panel) > 1)
        if len(groups) > most:
            canvas.note(say.SOME_SHOWN(shown=most, total=len(groups)))
    sizes = [_size(panel) for panel in panels]
    if kind == "halfeye" and max(sizes) > MOST_EYES:
        raise UsageError(f"A panel holds {MOST_EYES} half-eyes, not {max(sizes):,}. Name elements, or use a forest.")
    single = 0 if kind == "forest" else sizes.count(1)
    heights = [_height(size, kind) for size in sizes[single:]]
    pairs = [heights[start : start + 2] for start in range(0, len(heights), 2)]
    bands = [Band(single, 3, 2.3 if len(panels) == 1 else 1.55), *(Band(len(two), 2, max(two)) for two in pairs)]
    for place, (ax, panel) in enumerate(zip(canvas.panels(*bands), panels, strict=True)):
        if place < single:
            _single(canvas, ax, panel[0], marks)
        else:
            (_eyes if kind == "halfeye" else _forest)(canvas, ax, panel, marks)
            canvas.label(ax, x=panel[0].title if len(panel) == 1 else say.VALUE)
        if reference is not None:
            ax.axvline(reference, color=GREY, linewidth=0.7, linestyle=(0, (4, 2)), zorder=2)
    marks.explain(canvas, is_posterior)


def _size(panel: Sequence[Group]) -> int:
    return sum(group.size for group in panel)


def _height(rows: int, kind: str | None) -> float:
    return 0.7 + (_EYE * rows if kind == "halfeye" else _ROW * max(rows, 3) if rows <= MOST_LABELLED else 2.0)


def _single(canvas: Canvas, ax: Axes, group: Group, marks: Marks) -> None:
    marginal = group.flat()[0]
    regions, ends = marks.regions(marginal), span(marginal, marks.probs[0])
    shape = curve(
        marginal, joined([ends, (regions[0].min(), regions[0].max())]) if np.isfinite(regions[0]).all() else ends
    )
    top = shape.y.max(initial=0) or 1
    slab(ax, shape, regions, 0, 1)
    marks.draw(ax, marginal, -0.07 * top, regions)
    ax.set_ylim(-0.15 * top, 1.17 * top)
    ax.set_yticks([])
    if not len(shape.x):
        ax.set_xticks([])
    ax.spines["left"].set_visible(False)
    canvas.label(ax, x=group.names[0])
    canvas.remark(ax, _figures(marginal, marks, regions[0]) if len(shape.x) else say.UNDEFINED)


def _figures(marginal: Marginal, marks: Marks, region: np.ndarray) -> str:
    """The point and the widest interval, to two or three digits of the interval's width."""
    if is_constant(span(marginal)):
        return rounded(marginal.median())
    error = 1 if marginal.discrete else np.ptp(region, axis=1).max() / 60
    pieces = " ∪ ".join(f"[{rounded(low, error)}, {rounded(high, error)}]" for low, high in region)
    point = rounded(
        getattr(marginal, marks.point)(), error / 10 if marginal.discrete and marks.point == "mean" else error
    )
    fitting = (text for text in (f"{point}  {pieces}", point) if len(text) <= _MOST_FIGURES)
    return re.sub(r"(?<!e)-", "−", next(fitting, ""))


def _name_rows(canvas: Canvas, ax: Axes, panel: Sequence[Group], rows: np.ndarray) -> None:
    names = [name for group in panel for name in group.names]
    if len(panel) == 1 and panel[0].shape and any(panel[0].variable.labels):
        names = [name[len(panel[0].variable.name) + 1 : -1] for name in names]
    name_rows(canvas, ax, names, rows)


def _eyes(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    marginals = [one for group in panel for one in group.flat()]
    rows = -np.arange(len(marginals))
    for row, marginal in zip(rows, marginals, strict=True):
        regions, shape = marks.regions(marginal), curve(marginal, span(marginal, marks.probs[0]))
        slab(ax, shape, regions, row, 0.8 / (shape.y.max(initial=0) or 1))
        marks.draw(ax, marginal, row, regions)
    _name_rows(canvas, ax, panel, rows)
    ax.set_ylim(rows[-1] - 0.3, 0.95)


def _forest(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    total = _size(panel)
    if total > MOST_LABELLED:
        _sorted_forest(canvas, ax, panel, marks)
        return
    rows, start = -np.arange(total), 0
    for group in panel:
        marginal = group.flat()
        marks.draw(ax, marginal, rows[start : start + group.size], marks.regions(marginal))
        start += group.size
    _name_rows(canvas, ax, panel, rows)
    ax.set_ylim(rows[-1] - 0.7, 0.7)


def _sorted_forest(canvas: Canvas, ax: Axes, panel: Sequence[Group], marks: Marks) -> None:
    """Each variable's elements in order of their estimates; of very many, those at evenly spaced ranks."""
    total, start, middles = _size(panel), 0, []
    for group in panel:
        count = min(group.size, max(MOST_SORTED * group.size // total, 1))
        # Means are quick for any number of elements, and the few that they pick are then put in order exactly.
        order = np.argsort(np.ravel(group.marginal().mean()), kind="stable")
        marginal = group.flat(order[np.linspace(0, group.size - 1, count).round().astype(int)])
        ranks = np.argsort(np.argsort(-getattr(marginal, marks.point)(), kind="stable"))
        marks.draw(ax, marginal, -start - ranks, marks.regions(marginal), dense=True)
        middles.append(-start - (count - 1) / 2)
        start += count + 7
    shown = start - 7 * len(panel)
    ax.set_yticks(
        *((middles, [canvas.say(one.title, 28) for one in panel]) if len(panel) > 1 else ([], [])), **canvas.font
    )
    canvas.label(ax, y=(say.SORTED if shown == total else say.SORTED_SOME)(shown=shown, total=total))
