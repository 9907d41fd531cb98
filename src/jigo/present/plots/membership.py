"""The probability of each value of an array of integers, such as a mixture's labels, against a column of the data."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jigo.marginals import Marginal
from jigo.present.plots.canvas import Canvas
from jigo.present.plots.style import DASHES, SERIES


def few_values(marginal: Marginal) -> range:
    """The values of an integer with few enough of them to have a colour each; otherwise none."""
    low, high = marginal.support()
    is_few = marginal.discrete and np.max(high) - np.min(low) < len(SERIES)
    return range(int(np.min(low)), int(np.max(high)) + 1) if is_few else range(0)


def draw_membership(canvas: Canvas, ax: Axes, marginal: Marginal, places: np.ndarray, name: str) -> None:
    """`places` are in order. Of two values only the second is drawn, since its probability says it all."""
    values = few_values(marginal)
    for k, value in enumerate(values[len(values) == 2 :]):
        look = {"color": SERIES[k], "linestyle": DASHES[k % len(DASHES)], "linewidth": 1.1}
        ax.plot(places, marginal.pmf(value), gid=f"value-{value}", **look)  # type: ignore[arg-type]
        canvas.key(f"{name} = {value}", Line2D([], [], **look))  # type: ignore[arg-type]
    ax.set_ylim(-0.03, 1.03)
