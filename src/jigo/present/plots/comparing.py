"""Several fits in one picture: their estimates, their predictive accuracy, and how far that can be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from jigo.marginals import Stack
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.posterior import Posterior
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.estimates import estimates
from jigo.present.plots.marks import name_rows
from jigo.present.plots.quantities import elements, group_of
from jigo.present.plots.style import BLUE, DASHES, GREY, INK, ORANGE
from jigo.present.plots.ticks import Spaced
from jigo.present.table import Table

MOST_PANELS = 6
_MOST_POINTS = 20_000
_HIGH_K = 0.7  # past which no practical number of draws is enough


def across(
    canvas: Canvas,
    posteriors: Mapping[str, Posterior],
    names: Sequence[str],
    *,
    prob: Any = 0.95,
    interval: str = "hdi",
    point: str = "median",
    reference: float | None = None,
    rope: Sequence[float] | None = None,
) -> None:
    """A forest for each element, with a row for each posterior that has it."""
    if not posteriors:
        raise NoAnswerError(say.NOTHING)
    groups = []
    for element in elements(canvas, next(iter(posteriors.values())), names, canvas.room(MOST_PANELS), hardest=False):
        rows = {}
        for label, posterior in posteriors.items():
            with suppress(UsageError):
                rows[label] = posterior.marginal(element.title)
        groups.append(group_of(Stack(list(rows.values())), element.title, list(rows)))
    estimates(canvas, groups, None, prob=prob, interval=interval, point=point, reference=reference, rope=rope)


def pareto(canvas: Canvas, k: np.ndarray) -> None:
    """Of very many units an even sample, taken apart for the high ones so that none of a few is lost."""
    if np.isnan(k).all():
        raise NoAnswerError(say.NO_PARETO)
    (ax,) = canvas.panels(Band(1, 1, 2.3))
    for flags, colour in ((k <= _HIGH_K, BLUE), (k > _HIGH_K, ORANGE)):
        at = np.flatnonzero(flags)
        at, is_dense = at[:: len(at) // _MOST_POINTS + 1], len(at) > 500
        look: dict[str, Any] = {"markersize": 1.5 if is_dense else 3.2, "markeredgewidth": 0, "rasterized": is_dense}
        ax.plot(at + 1, k[at].clip(-2, 5), "o", color=colour, gid="k", **look)
    canvas.key(f"k = {_HIGH_K}", ax.axhline(_HIGH_K, color=GREY, linewidth=0.7, linestyle=DASHES[1]))
    ax.xaxis.set_major_locator(Spaced(integer=True))
    canvas.label(ax, x=say.OBSERVATION, y="Pareto k")


def models(canvas: Canvas, comparison: Table) -> None:
    """Each model's distance from the best: in elpd, or where that is unknown in log evidence."""
    fields = comparison.to_dict()
    keys, label = ("elpd_diff", "se_diff"), say.ELPD_DIFFERENCE
    if "elpd_diff" not in fields:
        keys, label = ("log_bayes_factor", "mcse"), say.LOG_BAYES_FACTOR
    (values, errors), rows = (np.array(fields[key]) for key in keys), -np.arange(len(comparison))
    (ax,) = canvas.panels(Band(1, 1, 0.75 + 0.25 * len(rows)))
    ax.axvline(0, color=GREY, linewidth=0.7, linestyle=DASHES[1])
    for count, width in ((1, 3.2), (2, 1.0)):
        lines = ax.hlines(rows, values - count * errors, values + count * errors, color=INK, linewidth=width)
        canvas.key(say.STANDARD_ERRORS(count=count), lines)
    ax.plot(values, rows, "o", color=INK, markerfacecolor="white", markersize=4.6, gid="point")
    name_rows(canvas, ax, fields["model"], rows)
    ax.set_ylim(rows[-1] - 0.6, 0.6)
    canvas.label(ax, x=label)
