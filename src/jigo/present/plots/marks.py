"""How one distribution is drawn: a shaded density, a point estimate and nested intervals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D

from jigo.data.spelling import listing
from jigo.marginals import Marginal
from jigo.marginals.arguments import check_mass, check_reference, check_rope
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.plots.canvas import Canvas
from jigo.present.plots.curves import Curve
from jigo.present.plots.quantities import Group
from jigo.present.plots.style import BLUE, DASHES, GREY, INK, ORANGE, RULE
from jigo.present.plots.ticks import Spaced

Probabilities = float | Sequence[float] | np.ndarray


class Marks:
    """Which point and which intervals stand for a distribution, and how they are drawn."""

    def __init__(
        self,
        prob: Probabilities,
        interval: str,
        point: str,
        reference: float | None = None,
        rope: Sequence[float] | None = None,
    ) -> None:
        probs = list(prob) if isinstance(prob, list | tuple | np.ndarray) else [prob]
        self.probs = sorted({check_mass(mass) for mass in probs}, reverse=True)
        if not 0 < len(self.probs) <= 4 or self.probs[0] == 1:
            raise UsageError(say.BAD_PROBS(value=prob))
        if len(probs) == 1 and np.ndim(prob) == 0 and self.probs[0] > 0.5:
            self.probs.append(0.5)
        for name, value, known in (("interval", interval, say.INTERVALS), ("point", point, say.POINTS)):
            if not isinstance(value, str) or value not in known:
                raise UsageError(say.BAD_CHOICE(name=name, choices=listing(known), value=value))
        self.interval, self.point, self.rope = interval, point, check_rope(rope)
        self.reference = None if reference is None else check_reference(reference)
        self.widths = np.linspace(1.0, 3.2, len(self.probs)) if len(self.probs) > 1 else [1.6]

    def regions(self, marginal: Marginal) -> list[np.ndarray]:
        """For each probability, widest first, an array (pieces, 2, *shape) with NaN for the pieces a row lacks."""
        if self.interval == "hdi":
            return [np.array(marginal.hdi(prob)) for prob in self.probs]
        return [np.array([marginal.eti(prob)]) for prob in self.probs]

    def draw(self, ax: Axes, marginal: Marginal, rows: Any, regions: Sequence[np.ndarray], dense: bool = False) -> None:
        for level, (region, width) in enumerate(zip(regions, self.widths, strict=True)):
            low, high = region[:, 0].ravel(), region[:, 1].ravel()
            y, half = np.broadcast_to(rows, region[:, 0].shape).ravel(), 0.3 * marginal.discrete
            colour = tint(0.35 + 0.65 * level / max(len(regions) - 1, 1)) if dense else INK
            lines = ax.hlines(y, low - half, high + half, colors=[colour], linewidth=0.9 if dense else width, zorder=3)
            lines.set_gid(f"interval-{self.probs[level]:g}")
        look = {"markersize": 1.2, "markeredgewidth": 0, "color": INK} if dense else _POINT
        ax.plot(getattr(marginal, self.point)(), rows, "o", zorder=4, gid="point", **look)

    def draw_guides(self, canvas: Canvas, ax: Axes, axis: str = "x") -> None:
        """The reference line and the ROPE. The axis of the values grows to show them, as far as it can."""
        is_across = axis == "x"
        line, span = (ax.axvline, ax.axvspan) if is_across else (ax.axhline, ax.axhspan)
        least = 0 if (ax.get_xscale() if is_across else ax.get_yscale()) == "log" else -np.inf
        if self.reference is not None and self.reference > least:
            line(self.reference, color=GREY, linewidth=0.7, linestyle=DASHES[1], zorder=2)
        if self.rope:
            ends = [(end, end) for end in self.rope if least < end < np.inf]
            ax.update_datalim(ends, updatex=is_across, updatey=not is_across)
            ax.autoscale_view(scalex=is_across, scaley=not is_across)
            limits = ax.get_xlim() if is_across else ax.get_ylim()
            band = span(*np.clip(self.rope, *limits), color=ORANGE, alpha=0.18, linewidth=0, gid="rope")
            ax.set(**{f"{axis}lim": limits})
            canvas.key(say.ROPE(low=self.rope[0], high=self.rope[1]), band)

    def decisions(self, marginal: Marginal, is_log: bool) -> list[str]:
        """With a ROPE, a line that gives its probability and that of the likelier side of the reference."""
        if not self.rope:
            return []
        reference = float(is_log) if self.reference is None else self.reference
        direction = marginal.direction(reference)
        side = ">" if marginal.sf(reference) >= direction else "<"
        return [say.DECISIONS(rope=marginal.between(*self.rope), side=side, reference=reference, direction=direction)]

    def explain(self, canvas: Canvas, is_posterior: bool) -> None:
        points, intervals = (say.POINTS, say.INTERVALS) if is_posterior else (say.PLAIN_POINTS, say.PLAIN_INTERVALS)
        canvas.key(points[self.point], Line2D([], [], marker="o", linestyle="", **_POINT))
        for prob, width in reversed(list(zip(self.probs, self.widths, strict=True))):
            line = Line2D([], [], color=INK, linewidth=width, solid_capstyle="butt")
            canvas.key(intervals[self.interval](percent=100 * prob), line)


_POINT: dict[str, Any] = {"markersize": 4.6, "markerfacecolor": "white", "markeredgewidth": 1.1, "color": INK}


def is_logarithmic(panel: Sequence[Group], asked: bool | None) -> bool:
    """Whether the values get a log axis: if it is asked for, and by default for ratios."""
    if not (all(group.is_ratio for group in panel) if asked is None else asked):
        return False
    others = [group for group in panel if group.variable.integer or np.any(group.marginal().cdf(0) != 0)]
    if others and asked:
        raise UsageError(say.NOT_POSITIVE(name=others[0].title))
    return not others


def tint(share: float) -> str:
    return to_hex(1 - share * (1 - np.array(to_rgb(BLUE))))


def slab(ax: Axes, shape: Curve, regions: Sequence[np.ndarray], base: Any, scale: float) -> None:
    """The density above `base`, darker inside each narrower region."""
    if not len(shape.x):
        return
    x, y = shape.x, base + scale * shape.y
    tints = [tint(share) for share in np.linspace(0.12, 0.55, len(regions) + 1)]
    if shape.width == 0:
        ax.vlines(x, base, y, color=BLUE, linewidth=1.2)
    elif shape.width:
        depth = sum(((x >= region[:, :1]) & (x <= region[:, 1:])).any(axis=0) for region in regions)
        colours = [tints[level] for level in np.ravel(depth)]
        ax.bar(x, y - base, 0.85 * shape.width, base, color=colours, edgecolor=BLUE, linewidth=0.4)
        ax.xaxis.set_major_locator(Spaced(integer=True))
    else:
        for colour, region in zip(tints, [np.array([x[[0, -1]]]), *regions], strict=True):
            for low, high in region[~np.isnan(region[:, 0])].clip(x[0], x[-1]):
                inside = np.r_[low, x[(x > low) & (x < high)], high]
                ax.fill_between(inside, base, np.interp(inside, x, y), color=colour, linewidth=0)
        ax.plot(x, y, color=BLUE, linewidth=0.9, gid="density")
    if shape.atom:
        ax.vlines(shape.atom[0], base, y.max(), color=BLUE, linewidth=2, gid="atom")
        ax.annotate(f"{shape.atom[1]:.0%}", (shape.atom[0], y.max()), (3, -7), textcoords="offset points", size=7)


def name_rows(canvas: Canvas, ax: Axes, names: Sequence[str], rows: np.ndarray) -> None:
    ax.set_yticks(rows, [canvas.say(name, 28) for name in names], **canvas.font)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.hlines(rows, 0, 1, transform=ax.get_yaxis_transform(), color=RULE, linewidth=0.5, zorder=0)
