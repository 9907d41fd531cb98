"""Ticks whose labels never collide, and need no mathematical typesetting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

_DIGIT = 0.64  # of the font's size


class Spaced(MaxNLocator):
    """For a horizontal axis. Matplotlib leaves room for labels of about four digits, whatever they turn out to be."""

    def __init__(self, integer: bool = False) -> None:
        super().__init__(8, integer=integer, steps=[1, 2, 5, 10], min_n_ticks=1 if integer else 2)

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        room, formatter = axis.get_tick_space() * 3 / _DIGIT, axis.get_major_formatter()  # in digits
        for bins in (8, 6, 5, 4, 3, 2):
            self.set_params(nbins=bins)
            ticks = super().tick_values(vmin, vmax)
            longest = max(map(len, formatter.format_ticks(list(ticks))))
            if room * np.diff(ticks)[0] >= (max(longest, 3) + 1.5) * abs(vmax - vmin):
                break
        return ticks


class _Logarithmic(Locator):
    """Powers of ten; with 2 and 5 between them in a shorter range, and evenly spaced values in a very short one."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        if high < 4 * low:
            return MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
        between = (1, 2, 5) if high < 60 * low else (1, 3) if high < 400 * low else (1,)
        return LogLocator(subs=between, numticks=5 if len(between) == 1 else 20).tick_values(low, high)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return (v0, v1) if 0 < v0 < v1 < np.inf else (v1 / 10, v1 * 2) if 0 < v1 < np.inf else (0.1, 10)


def use_log(ax: Axes, name: str) -> None:
    """Make the axis "x" or "y" logarithmic, with labels such as 0.1 and 10."""
    ax.set(**{f"{name}scale": "log"})
    getattr(ax, f"{name}axis").set(
        major_locator=_Logarithmic(), major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator()
    )
