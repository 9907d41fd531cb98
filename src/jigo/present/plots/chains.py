"""What the sampler did: traces, ranks, and pairs with the divergent transitions."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.posterior import Posterior
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.quantities import Element, elements
from jigo.present.plots.style import BLUE, GREY, INK, ORANGE, PAGE_WIDTH, PALE, SERIES
from jigo.present.plots.ticks import use_log

MOST_PANELS, MOST_NAMED_PANELS = 6, 24
MOST_PAIRED, MOST_NAMED_PAIRED = 4, 7
_MOST_POINTS = 4000  # in a scatter, and along a trace


def _chosen(canvas: Canvas, posterior: Posterior, names: Sequence[str], kind: str) -> list[Element]:
    if not posterior.is_markov:
        raise NoAnswerError(say.NO_CHAINS(kind=kind, method=posterior.method))
    for chain in range(chains if (chains := posterior.shape[0]) <= len(SERIES) else 0):
        canvas.key(say.CHAIN(number=chain + 1), Line2D([], [], color=SERIES[chain], linewidth=1.4))
    return elements(canvas, posterior, names, canvas.room(MOST_NAMED_PANELS if names else MOST_PANELS), hardest=True)


def _divergent(posterior: Posterior) -> np.ndarray:
    flags = posterior.stats.divergent
    return np.zeros(posterior.shape, bool) if flags is None else np.asarray(flags, bool)


def trace(canvas: Canvas, posterior: Posterior, names: Sequence[str]) -> None:
    chosen = _chosen(canvas, posterior, names, "trace")
    divergent = np.nonzero(_divergent(posterior))[1] + 1
    axes = canvas.panels(Band(len(chosen), 2, 1.25 if len(chosen) > 2 else 1.9))
    for place, (ax, element) in enumerate(zip(axes, chosen, strict=True)):
        for chain, values in enumerate(element.draws(posterior)):
            colour = SERIES[chain % len(SERIES)]
            ax.plot(*_outline(values), color=colour, linewidth=0.4, alpha=0.75, rasterized=True)
        if len(divergent):
            at = np.unique(divergent)
            look = {"color": INK, "markersize": 5, "markeredgewidth": 0.6, "rasterized": len(at) > 200}
            (rug,) = ax.plot(at, np.full(len(at), 0.03), "|", transform=ax.get_xaxis_transform(), **look)  # type: ignore[arg-type]
            canvas.key(say.DIVERGENT(count=len(divergent)), rug)
        ax.set_xlim(0, max(posterior.shape[1], 1))
        canvas.label(ax, x=say.DRAW if place >= len(chosen) - 2 else "", title=element.title)


def _outline(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A long trace as the least and greatest of each stretch, which looks the same and hides no excursion."""
    if len(values) <= _MOST_POINTS:
        return np.arange(1, len(values) + 1), values
    starts = np.linspace(0, len(values), _MOST_POINTS // 4, endpoint=False).astype(int)
    ends = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return np.repeat(starts + 1, 2), ends.ravel()


def rank(canvas: Canvas, posterior: Posterior, names: Sequence[str]) -> None:
    """Each chain's histogram of its draws' ranks among all chains (Vehtari et al. 2021). Mixed chains are level."""
    chosen = _chosen(canvas, posterior, names, "rank")
    chains, length = posterior.shape
    bins = min(20, max(length // 10, 1))
    edges = np.linspace(0, chains * length, bins + 1)
    # Ties are broken at random, or the chains of a discrete quantity would seem to disagree.
    ties = np.random.default_rng(0).random(chains * length)
    axes = canvas.panels(Band(len(chosen), 3, 1.45 if len(chosen) > 1 else 2.1))
    for place, (ax, element) in enumerate(zip(axes, chosen, strict=True)):
        ranks = np.lexsort((ties, element.draws(posterior).ravel())).argsort().reshape(chains, length)
        counts = np.array([np.histogram(chain, edges)[0] for chain in ranks])
        for chain, heights in enumerate(counts):
            ax.stairs(heights, edges, baseline=None, color=SERIES[chain % len(SERIES)], linewidth=0.9)
        canvas.key(say.IF_MIXED, ax.axhline(length / bins, color=GREY, linewidth=0.7, linestyle=(0, (4, 2))))
        ax.set(xlim=(0, edges[-1]), ylim=(0, max(2 * length / bins, 1.05 * counts.max())))
        last = place >= len(chosen) - 3
        canvas.label(ax, x=say.RANK if last else "", y=say.COUNT if place == 0 else "", title=element.title)


def pairs(canvas: Canvas, posterior: Posterior, names: Sequence[str]) -> None:
    """Histograms on the diagonal and scatters below it. Two quantities in a single `ax` make one scatter."""
    most = MOST_NAMED_PAIRED if names else MOST_PAIRED
    chosen = elements(canvas, posterior, names, max(math.isqrt(canvas.room(most**2)), 2), hardest=True)
    if (count := len(chosen)) < 2:
        raise NoAnswerError(say.NO_PAIRS)
    values = [element.draws(posterior).ravel() for element in chosen]
    logs = [_wants_log(element, draws) for element, draws in zip(chosen, values, strict=True)]
    divergent = _divergent(posterior).ravel()
    if canvas.room(4) == 1:
        cells = {(1, 0): canvas.panels(Band(1))[0]}
    elif canvas.room(count**2) < count**2:
        raise UsageError(say.PAIRS_AXES(given=canvas.room(count**2)))
    else:
        side = min(1.9, PAGE_WIDTH / count)
        axes = canvas.panels(Band(count**2, count, side * 0.95), width=side * count)
        cells = {divmod(place, count): ax for place, ax in enumerate(axes)}
    for (row, column), ax in cells.items():
        if column > row:
            ax.set_visible(False)
            continue
        if row == column:
            _histogram(ax, values[row], logs[row])
        else:
            _scatter(canvas, ax, values[column], values[row], divergent)
            _scale(ax, "y", values[row], logs[row])
        _scale(ax, "x", values[column], logs[column])
        bottom, left = row == count - 1, column == 0 and row > 0
        ax.tick_params(labelbottom=bottom, labelleft=left)
        titles = [canvas.say(chosen[place].title, 90 // count) for place in (column, row)]
        canvas.label(ax, x=titles[0] * bottom, y=titles[1] * left)


def _wants_log(element: Element, values: np.ndarray) -> bool:
    """A scale that comes near 0, where the neck of a funnel shows only in logarithms."""
    lower, upper = element.variable.bounds(element.index)
    low, high = np.quantile(values, [0.005, 0.995])
    return bool(
        lower == 0 and upper == np.inf and not element.variable.integer and 30 * values.min() > 0 and 30 * low < high
    )


def _scale(ax: Axes, name: str, values: np.ndarray, log: bool) -> None:
    finite = values[np.isfinite(values)]
    if log:
        use_log(ax, name)
    if len(finite) and np.ptp(finite):
        ends = np.array([finite.min(), finite.max()], float)
        ends = np.log(ends) if log else ends
        ends += np.ptp(ends) * np.array([-0.04, 0.04])
        ax.set(**{f"{name}lim": np.exp(ends) if log else ends})


def _histogram(ax: Axes, values: np.ndarray, log: bool) -> None:
    finite = values[np.isfinite(values)]
    if len(finite):
        scaled = np.log(finite) if log else finite
        counts, edges = np.histogram(scaled, 30 if np.ptp(scaled) > 1e-14 * abs(scaled).max() else 1)
        ax.stairs(counts, np.exp(edges) if log else edges, fill=True, facecolor=PALE, edgecolor=BLUE, linewidth=0.7)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def _scatter(canvas: Canvas, ax: Axes, x: np.ndarray, y: np.ndarray, divergent: np.ndarray) -> None:
    for flags, colour, size, alpha in ((~divergent, BLUE, 1.8, 0.22), (divergent, ORANGE, 3.2, 0.9)):
        at = np.flatnonzero(flags)
        at = at[:: len(at) // (_MOST_POINTS + 1) + 1]
        ax.plot(x[at], y[at], "o", color=colour, markersize=size, markeredgewidth=0, alpha=alpha, rasterized=True)
    if count := int(divergent.sum()):
        for label, colour in ((say.DRAWS, BLUE), (say.DIVERGENT(count=count), ORANGE)):
            canvas.key(label, Line2D([], [], marker="o", linestyle="", markersize=3.5, color=colour))
