"""Posteriors under several priors, an estimate along a sweep, and a conclusion against the prior's strength."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jigo.marginals.base import check_mass
from jigo.messages import plots as say
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.curves import capped, curve, joined, span
from jigo.present.plots.quantities import Element
from jigo.present.plots.style import BLUE, DASHES, GREY, INK, PALE, SERIES
from jigo.present.plots.ticks import use_log

if TYPE_CHECKING:
    from jigo.workflow.priors.answers import Answer

MOST_PANELS = 6
MOST_CURVES = 7


def _name(element: Element) -> str:
    """By labels where there are any, since a label that is a number would win over the position."""
    return element.title if element.variable.shape else element.variable.name


def overlay(
    canvas: Canvas, chosen: Sequence[Element], answers: Sequence[Answer], *, priors: bool | None = None
) -> None:
    """The first answer is the fit's own. `priors` adds each prior as a thin line; by default, in a single panel."""
    axes = canvas.panels(
        Band(len(chosen), 3, 1.65 if len(chosen) > 1 else 2.3), width=5.2 if len(chosen) == 1 else None
    )
    for ax, element in zip(axes, chosen, strict=True):
        marginals = [answer.marginal(_name(element)) for answer in answers]
        ends, top = joined(span(marginal) for marginal in marginals), 0.0
        for place, (answer, marginal) in enumerate(zip(answers, marginals, strict=True)):
            shape, colour = curve(marginal, ends), SERIES[(place - 1) % len(SERIES)] if place else INK
            look: dict[str, Any] = {"color": colour, "linestyle": DASHES[place and 1 + (place - 1) % (len(DASHES) - 1)]}
            marker = "" if shape.width is None else "."
            (line,) = ax.plot(shape.x, shape.y, linewidth=1.2, marker=marker, gid="posterior", **look)
            canvas.key(answer.label, line)
            top = max(top, shape.y.max(initial=0))
            if not place:
                ax.fill_between(shape.x, shape.y, color="#efefef", linewidth=0)
            if (len(chosen) == 1 if priors is None else priors) and len(shape.x) > 2 and shape.width is None:
                _prior(ax, answer.prior_pdf(_name(element), shape.x), shape.x, colour)
        if any(line.get_gid() == "prior" for line in ax.lines):
            canvas.key(say.THIN_PRIORS, Line2D([], [], color=GREY, linewidth=0.5))
        ax.set_ylim(0, 1.06 * (top or 1))
        canvas.label(ax, x=element.title, y=say.POSTERIOR_DENSITY if ax is axes[0] else "")


def _prior(ax: Axes, heights: np.ndarray | None, x: np.ndarray, colour: str) -> None:
    if heights is not None:
        ax.plot(x, capped(x, heights), color=colour, linewidth=0.5, alpha=0.8, gid="prior")


def sweep(
    canvas: Canvas, chosen: Sequence[Element], answers: Sequence[Answer], swept: str, *, prob: float = 0.95
) -> None:
    """The first answer is the fit's own, and the others have the values of `swept`."""
    own, *others = answers
    others, prob = sorted(others, key=lambda answer: answer.value or 0), check_mass(prob)
    x = np.array([answer.value for answer in others], float)
    axes = canvas.panels(Band(len(chosen), 3, 1.75 if len(chosen) > 1 else 2.3))
    for ax, element in zip(axes, chosen, strict=True):
        found = [answer.estimates(_name(element), prob) for answer in others]
        mean, low, high = np.array([(one.mean, one.low, one.high) for one in found], float).T
        area = ax.fill_between(x, low, high, color=PALE, linewidth=0)
        canvas.key(say.POINTS["mean"], ax.plot(x, mean, "o-", color=BLUE, linewidth=1.2, markersize=2.5, gid="mean")[0])
        canvas.key(say.INTERVALS["eti"](percent=100 * prob), area)
        fitted = own.estimates(_name(element), prob).mean
        canvas.key(say.MEAN_AS_FITTED, ax.axhline(fitted, color=GREY, linewidth=0.7, linestyle=DASHES[1]))
        if x[0] > 0 and x[-1] >= 30 * x[0]:
            use_log(ax, "x")
        canvas.label(ax, x=swept, y=element.title)


def conclusion(canvas: Canvas, stated: Any) -> None:
    (ax,) = canvas.panels(Band(1, 1, 2.3))
    strengths, probabilities = np.asarray(stated.strengths, float), np.asarray(stated.probabilities, float)
    ax.plot(strengths[strengths > 0], probabilities[strengths > 0], "o-", color=BLUE, linewidth=1.2, markersize=2.5)
    canvas.key(say.AS_FITTED, ax.plot(1, stated.probability, "o", color=INK, markersize=5, gid="fitted")[0])
    canvas.key(say.LEVEL(level=stated.level), ax.axhline(stated.level, color=GREY, linewidth=0.7, linestyle=DASHES[1]))
    use_log(ax, "x")
    ax.set_ylim(-0.02, 1.02)
    canvas.label(ax, x=say.STRENGTH, y=f"P({stated.condition})")
