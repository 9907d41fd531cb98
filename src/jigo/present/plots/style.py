"""The look of our figures, and the figure class that keeps it without changing Matplotlib's settings."""

from __future__ import annotations

import functools
import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure

from jigo.present.pictures import japanese_font

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes repeat the distinction in grey print.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, ORANGE = SERIES[:2]
INK, GREY, RULE, PALE = "#1a1a1a", "#6e6e6e", "#e6e6e6", "#d3e4f0"
DASHES = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)), (0, (5, 1.2, 1.2, 1.2)), (0, (9, 2)))
PAGE_WIDTH = 6.8  # inches: the text of a journal page. A single panel takes one of its two columns.

_STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlepad": 4,
    "axes.labelsize": 8.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.offset_threshold": 5,
    "legend.fontsize": 8,
    "figure.dpi": 110,
    "figure.constrained_layout.h_pad": 0.05,
    "figure.constrained_layout.w_pad": 0.06,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "jigo",
    "agg.path.chunksize": 2000,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("labelsize", 7.5), ("major.width", 0.6))},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}
# With no date inside, the same plot is the same file.
_METADATA: dict[str, Any] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_LOCK = threading.RLock()  # two threads that each restored the other's settings would leave ours in force


@functools.cache
def fallback_family() -> str:
    """The name of the Japanese font that comes with jigo, now known to Matplotlib."""
    font_manager.fontManager.addfont(japanese_font())
    return font_manager.get_font(japanese_font()).family_name


@contextmanager
def our_style() -> Iterator[None]:
    with _LOCK, matplotlib.style.context(["default", _STYLE, {"font.family": ["DejaVu Sans", fallback_family()]}]):
        yield


class Picture(Figure):
    """A figure that is drawn and saved in our style. Pyplot knows of it only if the user works with pyplot."""

    def draw(self, renderer: Any) -> None:
        with our_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with our_style():
            super().savefig(*arguments, **options)

    def join_pyplot(self) -> None:
        from matplotlib import pyplot

        if self.canvas.manager is None:
            pyplot.figure(FigureClass=lambda **_: self)  # type: ignore[arg-type]

    def show(self, warn: bool = True) -> None:
        """Open a window, as `pyplot.show` does."""
        from matplotlib import pyplot

        self.join_pyplot()
        pyplot.show()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(self)  # or the notebook would show it again when the cell ends
        return {"image/png": encoded(self, "png", 220)}, {"image/png": {"width": round(110 * self.get_figwidth())}}


def encoded(figure: Figure, form: str, dpi: float = 300) -> bytes:
    figure.savefig(stream := io.BytesIO(), format=form, dpi=dpi, metadata=_METADATA.get(form))
    return stream.getvalue()
