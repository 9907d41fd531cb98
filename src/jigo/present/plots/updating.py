"""Bayes' theorem in pictures: prior × likelihood ∝ posterior, and the posterior as the data arrives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.curves import Span, capped, curve, grid, is_constant, joined, span
from jigo.present.plots.marks import Marks, name_rows, slab
from jigo.present.plots.style import BLUE, DASHES, GREY, ORANGE, PALE

MOST_PANELS, MOST_STEPS = 6, 20
_REACH = 3  # widths of the posterior, beyond which the prior and the likelihood are not followed
_WIDEST_STEP = 15  # times the last step's width; a vaguer step runs off the panel

LogCurve = Callable[[np.ndarray], np.ndarray]


class Update(NamedTuple):
    """One quantity before and after. With no `likelihood` it is posterior / prior, the rest being integrated out."""

    title: str
    posterior: Marginal
    prior: LogCurve
    is_proper: bool = True
    likelihood: LogCurve | None = None
    is_alone: bool = True  # whether the model has no other unknown


def update(canvas: Canvas, updates: Sequence[Update]) -> None:
    axes = canvas.panels(Band(len(updates), 3, 1.65 if len(updates) > 1 else 2.3))
    for ax, quantity in zip(axes, updates, strict=True):
        canvas.label(ax, x=quantity.title, y=say.DENSITY if ax is axes[0] else "")
        if not is_constant(ends := span(quantity.posterior)) and np.isfinite(ends[0]):
            _update(canvas, ax, quantity, ends)


def _log_likelihood(quantity: Update, x: np.ndarray) -> np.ndarray:
    if quantity.likelihood:
        return quantity.likelihood(x)
    # The ratio is known only as far out as the posterior is.
    low, high = quantity.posterior.eti({"draws": 0.98, "grid": 1 - 1e-9}.get(quantity.posterior.kind, 1))
    return np.where((x >= low) & (x <= high), quantity.posterior.logpdf(x) - quantity.prior(x), np.nan)


def _bulk(x: np.ndarray, logs: np.ndarray) -> Span:
    """Where a curve is above a hundredth of its peak."""
    high = x[logs >= logs[np.isfinite(logs)].max(initial=-np.inf) - np.log(100)]
    return (high.min(), high.max()) if len(high) else (np.nan, np.nan)


def _update(canvas: Canvas, ax: Axes, quantity: Update, ends: Span) -> None:
    (bottom, top), reach = quantity.posterior.support(), _REACH * (ends[1] - ends[0])
    wide = grid((max(ends[0] - reach, bottom), min(ends[1] + reach, top)))
    # A curve that is still high at both far ends has no bulk to show, and would only squeeze the others.
    bulks = [_bulk(wide, logs) for logs in (quantity.prior(wide), _log_likelihood(quantity, wide))]
    open_ends = [wide[0] if wide[0] > bottom else -np.inf, wide[-1] if wide[-1] < top else np.inf]
    bulks = [(low, high) for low, high in bulks if low > open_ends[0] or high < open_ends[1]]
    x = grid(
        joined([(max(ends[0] - reach / 10, bottom), min(ends[1] + reach / 10, top)), *bulks]), [quantity.posterior]
    )
    posterior, prior = capped(x, quantity.posterior.pdf(x)), quantity.prior(x)
    heights = capped(x, np.exp(prior)) if quantity.is_proper else _scaled(x, prior, posterior.max() / 4)
    likelihood = _scaled(x, _log_likelihood(quantity, x), posterior.max())
    ax.fill_between(x, posterior, color=PALE, linewidth=0)
    for gid, label, y, colour, dashes in (
        ("prior", say.PRIOR if quantity.is_proper else say.IMPROPER_PRIOR, heights, GREY, DASHES[1]),
        (
            "likelihood",
            say.LIKELIHOOD if quantity.is_alone else say.INTEGRATED_LIKELIHOOD,
            likelihood,
            ORANGE,
            DASHES[2],
        ),
        ("posterior", say.POSTERIOR, posterior, BLUE, DASHES[0]),
    ):
        order = 2 if gid == "posterior" else 3
        canvas.key(label, ax.plot(x, y, color=colour, linestyle=dashes, linewidth=1.3, gid=gid, zorder=order)[0])
    ax.set(xlim=(x[0], x[-1]), ylim=(0, 1.06 * max(posterior.max(), min(np.nanmax(heights), 2 * posterior.max()))))


def _scaled(x: np.ndarray, logs: np.ndarray, most: float) -> np.ndarray:
    """A curve of no set height, with unit area over what is drawn unless that would take it above `most`."""
    y = capped(x, np.exp(logs - logs[np.isfinite(logs)].max(initial=-np.inf)))
    return np.where(np.isnan(logs), np.nan, y / max(np.trapezoid(y, x), y.max() / most))


def step_counts(total: int, at: Any) -> list[int]:
    """After how many observations the posterior is shown: `at`, or 0 and then about threefold steps up to all."""
    if at is None:
        ladder = [first * 10**power for power in range(19) for first in (1, 3)]
        return list(range(total + 1)) if total <= 6 else [0, *[n for n in ladder if 1.4 * n < total][-4:], total]
    counts = list(at) if isinstance(at, list | tuple | range | np.ndarray) and len(at) <= MOST_STEPS else []
    if not counts or not all(isinstance(n, int | np.integer) and 0 <= n <= total for n in counts):
        raise UsageError(say.BAD_STEPS(most=MOST_STEPS, total=total, given=at))
    return sorted(set(map(int, counts)))


def steps(
    canvas: Canvas,
    labels: Sequence[str],
    quantities: Sequence[tuple[str, Sequence[Marginal | None]]],
    marks: Marks,
) -> None:
    """A half-eye for each step, on one scale. None stands for a step with no proper distribution."""
    axes, rows = canvas.panels(Band(len(quantities), 3, 0.6 + 0.36 * len(labels))), -np.arange(len(labels))
    for ax, (title, marginals) in zip(axes, quantities, strict=True):
        spans = [span(marginal, marks.probs[0]) for marginal in marginals if marginal is not None] or [(0, 1)]
        widest = _WIDEST_STEP * (spans[-1][1] - spans[-1][0])
        ends = joined([spans[-1], *(extent for extent in spans if extent[1] - extent[0] <= widest)])
        for row, marginal in zip(rows, marginals, strict=True):
            if marginal is None:
                where: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "ha": "center", "va": "bottom"}
                ax.text(0.5, row + 0.1, canvas.say(say.NO_DISTRIBUTION), size=7.5, color=GREY, **where, **canvas.font)
                continue
            regions, shape = marks.regions(marginal), curve(marginal, ends)
            slab(ax, shape, regions, row, 0.8 / (shape.y.max(initial=0) or 1))
            marks.draw(ax, marginal, row, regions)
        name_rows(canvas, ax, labels, rows)
        if ends[0] < ends[1]:
            ax.set_xlim(np.array(ends) + np.ptp(ends) * np.array([-0.02, 0.02]))
        ax.set_ylim(rows[-1] - 0.3, 0.95)
        canvas.label(ax, x=title)
    marks.explain(canvas, is_posterior=True)
