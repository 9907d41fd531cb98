"""Where a plot is drawn: a new figure or the user's axes, with text that is never read as markup."""

from __future__ import annotations

import inspect
import math
import sys
import textwrap
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jigo.data.spelling import listing, suggestion
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.messages.language import chosen_language
from jigo.messages.pages import printable
from jigo.messages.text import display_width, translate
from jigo.posterior.writing import File, write_atomically
from jigo.present.pictures import picture_format
from jigo.present.plots.style import GREY, PAGE_WIDTH, Picture, encoded, fallback_family, our_style
from jigo.present.plots.ticks import Spaced

_CELL = 0.066  # inches: about the width of a narrow character in a legend
_LEGEND: dict[str, Any] = {"frameon": False, "handlelength": 1.8, "columnspacing": 1.3, "handletextpad": 0.5}
_LINE = 0.17  # inches: the height of a line of a legend


class Band(NamedTuple):
    """Panels of one height in inches, side by side in up to `columns` columns."""

    panels: int
    columns: int = 3
    height: float = 1.75


class Canvas:
    """A plot asks once for its panels, draws on them, and names what it drew with `key` and `note`."""

    def __init__(self, ax: Any, lang: str) -> None:
        self.lang = chosen_language(lang)
        self.given = None if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        if self.given is not None and not (self.given and all(isinstance(axes, Axes) for axes in self.given)):
            raise UsageError(say.BAD_AXES(value=ax))
        families = dict.fromkeys([*matplotlib.rcParams["font.family"], fallback_family()])
        self.font: dict[str, Any] = {"parse_math": False, "usetex": False, "fontfamily": list(families)}
        self.figure: Figure = self.given[0].figure.figure if self.given else Picture(layout="constrained")
        self.axes: list[Axes] = []
        self._keys: dict[str, Artist] = {}
        self._notes: dict[str, None] = {}

    def room(self, wanted: int) -> int:
        """How many of these panels there is room for."""
        return min(wanted, len(self.given)) if self.given else wanted

    def panels(self, *bands: Band, width: float | None = None) -> list[Axes]:
        bands = tuple(band._replace(columns=_even_columns(band)) for band in bands if band.panels)
        count = sum(band.panels for band in bands)
        if self.given:
            if len(self.given) < count:
                raise UsageError(say.TOO_FEW_AXES(panels=count, given=len(self.given)))
            self.axes = self.given[:count]
            return self.axes
        rows = [math.ceil(band.panels / band.columns) for band in bands]
        heights = [band.height * some for band, some in zip(bands, rows, strict=True)]
        self.figure.set_size_inches(width or (PAGE_WIDTH if count > 1 else 4.2), sum(heights))
        outer = self.figure.add_gridspec(len(bands), height_ratios=[height - 0.4 for height in heights])
        for place, (band, some) in enumerate(zip(bands, rows, strict=True)):
            grid = outer[place].subgridspec(some, band.columns)
            self.axes += [self.figure.add_subplot(grid[cell]) for cell in range(band.panels)]
        for ax in self.axes:
            ax.xaxis.set_major_locator(Spaced())
            ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
        return self.axes

    def say(self, text: str, most: int = 90) -> str:
        """One line in the plot's language. A label wider than `most` cells loses its middle."""
        line = printable(translate(text, self.lang))
        if display_width(line) <= most:
            return line
        keep = max(n for n in range(most // 2 + 1) if display_width(line[:n] + line[len(line) - n :]) < most)
        return f"{line[:keep]}…{line[len(line) - keep :]}"

    def label(self, ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
        most = {1: 64, 2: 44}.get(len(self.axes), 30)
        if x:
            ax.set_xlabel(self.say(x, most), **self.font)
        if y:
            ax.set_ylabel(self.say(y, 32), **self.font)
        if title:
            ax.set_title(self.say(title, most), loc="left", **self.font)

    def remark(self, ax: Axes, *lines: str) -> None:
        """A few words in the upper right corner of a panel."""
        where: dict[str, Any] = {"transform": ax.transAxes, "ha": "right", "va": "top", "in_layout": False}
        ax.text(0.99, 0.99, "\n".join(map(self.say, lines)), size=7.5, color=GREY, **where, **self.font)

    def key(self, label: str, artist: Artist) -> None:
        """An entry of the one legend that all panels share."""
        self._keys.setdefault(self.say(label, 56), artist)

    def note(self, text: str) -> None:
        """What the reader must know of the whole figure, such as that something is left out."""
        self._notes[self.say(text, 110)] = None

    def _finish(self, with_legend: bool) -> None:
        keys = self._keys if with_legend else {}
        (self._explain_inside if self.given else self._explain_outside)(list(keys.values()), list(keys))

    def _explain_outside(self, handles: list[Artist], labels: list[str]) -> None:
        width, height = self.figure.get_size_inches()
        columns = _legend_columns(labels, width)
        self.figure.set_figheight(height + _LINE * (math.ceil(len(labels) / columns) + len(self._notes) + 0.5))
        if self._notes:
            self.figure.suptitle("\n".join(self._notes), x=0.99, ha="right", size=7.5, color=GREY, **self.font)
        if labels:
            # Matplotlib fills a legend column by column, and people read it line by line.
            order = sorted(range(len(labels)), key=lambda place: place % columns)
            entries = [handles[place] for place in order], [labels[place] for place in order]
            legend = self.figure.legend(
                *entries, loc="outside lower center", ncols=columns, borderaxespad=0.1, **_LEGEND
            )
            for text in legend.get_texts():
                text.set(**self.font)

    def _explain_inside(self, handles: list[Artist], labels: list[str]) -> None:
        """The figure is the user's, so the legend goes in the first panel, whose range grows to make room."""
        if not (labels or self._notes):
            return
        ax, note = self.axes[0], "\n".join(textwrap.fill(line, 45 if line.isascii() else 24) for line in self._notes)
        sizes: dict[str, Any] = {"fontsize": "small", "title_fontsize": "x-small", "labelspacing": 0.25}
        legend = ax.legend(handles, labels, title=note, loc="upper left", alignment="left", **sizes, **_LEGEND)
        for text in (*legend.get_texts(), legend.get_title()):
            text.set(**self.font)
        scale, share = ax.yaxis.get_transform(), min(1.1 * legend.get_window_extent().height / ax.bbox.height, 0.45)
        low, high = scale.transform(np.array(ax.get_ylim()))
        ax.set_ylim(*scale.inverted().transform(np.array([low, low + (high - low) / (1 - share)])))


def _even_columns(band: Band) -> int:
    """The fewest columns that need no more rows: four panels make two rows of two."""
    return math.ceil(band.panels / math.ceil(band.panels / band.columns))


def _legend_columns(labels: Sequence[str], width: float) -> int:
    sizes = [_CELL * display_width(label) + 0.4 for label in labels]
    for columns in range(len(labels), 1, -1):
        if sum(max(sizes[column::columns]) for column in range(columns)) <= width:
            return _even_columns(Band(len(labels), columns))
    return 1


def choose(kind: str | None, kinds: Sequence[str]) -> None:
    if kind is not None and (not isinstance(kind, str) or kind not in kinds):
        raise UsageError(say.NO_KIND(kind=kind, hint=suggestion(str(kind), kinds), kinds=listing(kinds, 20)))


def draw_figure(
    draw: Callable[..., None], *arguments: Any, ax: Any = None, lang: str = "en", legend: bool = True, **options: Any
) -> Figure:
    """The figure of `draw(canvas, *arguments, **options)`."""
    known = [
        parameter.name
        for parameter in inspect.signature(draw).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY
    ]
    if unknown := [key for key in options if key not in known]:
        known += ["ax", "file", "lang", "legend"]
        hint = suggestion(unknown[0], known) or say.OPTIONS_ARE(names=listing(known, 20))
        raise UsageError(say.NO_OPTION(name=unknown[0], hint=hint))
    with our_style() if ax is None else nullcontext(), np.errstate(all="ignore"):
        canvas = Canvas(ax, lang)
        draw(canvas, *arguments, **options)
        canvas._finish(legend)
    return canvas.figure


def render(draw: Callable[..., None], *arguments: Any, file: File | None = None, **options: Any) -> Figure:
    """As `draw_figure`, for the user: it is saved as `file`, or else is there for `pyplot.show()`."""
    form = None if file is None else picture_format(file)
    figure = draw_figure(draw, *arguments, **options)
    if file is not None and form:
        write_atomically({file: [encoded(figure, form)]})
    elif isinstance(figure, Picture) and "matplotlib.pyplot" in sys.modules:
        figure.join_pyplot()
    return figure
