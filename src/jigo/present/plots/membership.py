"""The probability of each value of an array of integers, against a column of the data."""

from __future__ import annotations

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from jigo.marginals import Marginal
from jigo.messages.prediction import PROBABILITY
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.style import SERIES

_MOST_POINTS = 5000


def has_few_values(marginal: Marginal) -> bool:
    """Whether it is one integer for each row, with a colour to spare for each of its values."""
    if not marginal.discrete or len(marginal.shape) != 1:
        return False
    low, high = marginal.support()
    return bool(np.max(high) - np.min(low) < len(SERIES))


def membership(canvas: Canvas, marginal: Marginal, name: str, column: NDArray[np.generic], title: str) -> None:
    """Points where the rows are in no order, as in a mixture; and lines where they follow the column, as in time."""
    (ax,) = canvas.panels(Band(1, 1, 2.6))
    low, high = marginal.support()
    values = range(int(np.min(low)), int(np.max(high)) + 1)
    is_series = column.dtype.kind not in "OUS" and bool((column[1:] > column[:-1]).all())
    step = 1 if is_series else len(column) // _MOST_POINTS + 1
    # With two values, the second's probability says it all.
    for colour, value in zip(SERIES, values[len(values) == 2 :], strict=False):
        style = {"linestyle": "-", "marker": ""} if is_series else {"linestyle": "", "marker": "o"}
        (line,) = ax.plot(column[::step], marginal.pmf(value)[::step], color=colour, linewidth=1.1, markersize=2.5)
        line.set(**style)
        canvas.key(f"{name} = {value}", Line2D([], [], color=colour, markersize=3, **style))
    ax.set_ylim(-0.03, 1.03)
    canvas.label(ax, x=title, y=PROBABILITY)
