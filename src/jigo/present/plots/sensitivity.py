"""Posteriors under several priors, an estimate along a sweep, and a conclusion against the prior's strength."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError
from jigo.present.pictures import SENSITIVITY_KINDS
from jigo.present.plots.canvas import Band, Canvas, choose
from jigo.present.plots.curves import POINTS, Curve, Span, capped, curve, grid, is_constant, joined, smoothed, span
from jigo.present.plots.quantities import Element
from jigo.present.plots.style import BLUE, DASHES, GREY, INK, SERIES
from jigo.present.plots.ticks import use_log

if TYPE_CHECKING:
    from jigo.workflow.priors.answers import Answer
    from jigo.workflow.priors.conclusion import Conclusion
    from jigo.workflow.priors.sensitivity import Analysis

MOST_PANELS = 6
MOST_OTHERS = 6


class Sensitivity(Protocol):
    """What these plots use of the result of `fit.sensitivity`."""

    analysis: Analysis
    answers: list[Answer]
    conclusion: Conclusion | None
    names: list[str]
    prob: float


def draw(
    canvas: Canvas, result: Sensitivity, names: Sequence[str], kind: str | None, *, priors: bool | None = None
) -> None:
    """By default a sweep if there is one, and else an overlay. `priors` adds thin lines, as a lone panel has."""
    choose(kind, SENSITIVITY_KINDS)
    own, others = result.answers[0], [answer for answer in result.answers[1:] if not answer.failure]
    swept = [answer for answer in result.answers[1:] if answer.value is not None]
    if kind == "conclusion":
        if result.conclusion is None:
            raise NoAnswerError(say.NO_CONCLUSION)
        if len(result.conclusion.strengths) < 2:
            raise NoAnswerError(say.NO_STRENGTHS)
        _conclusion(canvas, result.conclusion)
        return
    if not others or (kind == "sweep" and not swept):
        raise NoAnswerError(say.NO_SWEEP if others else say.NO_OTHER_PRIORS)
    chosen = _most_affected(canvas, result, names)
    if kind == "sweep" or (kind is None and swept):
        _sweep(canvas, chosen, own, swept, result.prob)
        return
    if len(others) > MOST_OTHERS:
        canvas.note((say.SOME_PRIORS if swept else say.MOST_DIFFERENT)(shown=MOST_OTHERS, total=len(others)))
        if swept:
            kept = np.linspace(0, len(others) - 1, MOST_OTHERS).round().astype(int)
        else:
            moves = [max(np.nan_to_num(answer.distance(each.title)[0]).max() for each in chosen) for answer in others]
            kept = np.sort(np.argsort(moves, kind="stable")[-MOST_OTHERS:])
        others = [others[place] for place in kept]
    _overlay(canvas, chosen, [own, *others], len(chosen) == 1 if priors is None else priors)


def _most_affected(canvas: Canvas, result: Sensitivity, names: Sequence[str]) -> list[Element]:
    """Each variable's most affected element, then the next most affected of each, as far as there is room."""
    posterior, found = result.answers[0].posterior, []
    for name in names or result.names:
        variable, index = posterior.resolve(name)
        verdict, shape = result.analysis.verdict(name), variable.shape[len(index) :]
        moves = np.nan_to_num([element.distance for element in verdict.elements or [verdict]][: math.prod(shape)])
        turns = np.argsort(np.argsort(-moves, kind="stable"))
        found += [(turns[k], -moves[k], Element(variable, index + rest)) for k, rest in enumerate(np.ndindex(shape))]
    if not found:
        raise NoAnswerError(say.NOTHING)
    kept = sorted(sorted(range(len(found)), key=lambda place: found[place][:2])[: canvas.room(MOST_PANELS)])
    if len(kept) < len(found):
        canvas.note(say.MOST_AFFECTED(shown=len(kept), total=len(found)))
    return [found[place][2] for place in kept]


def _overlay(canvas: Canvas, chosen: Sequence[Element], answers: Sequence[Answer], with_priors: bool) -> None:
    axes = canvas.panels(
        Band(len(chosen), 3, 1.65 if len(chosen) > 1 else 2.3), width=5.2 if len(chosen) == 1 else None
    )
    for ax, element in zip(axes, chosen, strict=True):
        marginals = [answer.marginal(element.title) for answer in answers]
        ends, top = joined(span(marginal) for marginal in marginals), 0.0
        for place, (answer, marginal) in enumerate(zip(answers, marginals, strict=True)):
            shape, colour = _curve(answer, element, marginal, ends), SERIES[(place - 1) % len(SERIES)] if place else INK
            look: dict[str, Any] = {"color": colour, "linestyle": DASHES[place and 1 + (place - 1) % (len(DASHES) - 1)]}
            marker = "" if shape.width is None else "."
            (line,) = ax.plot(shape.x, shape.y, linewidth=1.2, marker=marker, gid="posterior", **look)
            canvas.key(answer.label, line)
            top = max(top, shape.y.max(initial=0))
            if not place:
                ax.fill_between(shape.x, shape.y, color="#efefef", linewidth=0)
            if with_priors and len(shape.x) > 2 and shape.width is None:
                _prior(ax, answer.prior_pdf(element.title, x := grid(ends)), x, colour)
        if any(line.get_gid() == "prior" for line in ax.lines):
            canvas.key(say.THIN_PRIORS, Line2D([], [], color=GREY, linewidth=0.5))
        ax.set_ylim(0, 1.06 * (top or 1))
        canvas.label(ax, x=element.title, y=say.POSTERIOR_DENSITY if ax is axes[0] else "")


def _curve(answer: Answer, element: Element, marginal: Marginal, ends: Span) -> Curve:
    """Draws get a kernel density. It spreads the few heavy weights in a tail, which would otherwise show as spikes."""
    own = span(marginal)
    if marginal.kind != "draws" or marginal.discrete or np.isnan(own[0]) or is_constant(own):
        return curve(marginal, ends)
    values = element.draws(answer.posterior).ravel()
    weights = np.full(len(values), 1 / len(values)) if answer.weights is None else answer.weights
    shares, edges = np.histogram(values, POINTS, own, weights=weights)
    x, heights = smoothed(edges, shares[None], 1 / np.square(weights).sum(), integer=False)
    return Curve(x, heights[0])


def _prior(ax: Axes, heights: np.ndarray | None, x: np.ndarray, colour: str) -> None:
    if heights is not None:
        ax.plot(x, capped(x, heights), color=colour, linewidth=0.5, alpha=0.8, gid="prior")


def _sweep(canvas: Canvas, chosen: Sequence[Element], own: Answer, swept: Sequence[Answer], prob: float) -> None:
    """A value with no answer leaves a gap."""
    series: dict[str, list[Answer]] = {}
    for answer in sorted(swept, key=lambda answer: answer.value or 0):
        series.setdefault(answer.scenario.series, []).append(answer)
    values = np.array([answer.value for answer in swept], float)
    axes = canvas.panels(Band(len(chosen), 3, 1.75 if len(chosen) > 1 else 2.3))
    for ax, element in zip(axes, chosen, strict=True):
        for place, (label, answers) in enumerate(series.items()):
            x, colour = [answer.value or 0 for answer in answers], SERIES[place % len(SERIES)]
            found = [answer.estimates(element.title, prob) for answer in answers]
            mean, low, high = np.array([(estimate.mean, estimate.low, estimate.high) for estimate in found], float).T
            area = ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
            (line,) = ax.plot(x, mean, "o-", color=colour, linewidth=1.2, markersize=2.5, gid="mean")
            canvas.key(say.POINTS["mean"] if len(series) == 1 else label, line)
        canvas.key(say.INTERVALS["eti"](percent=100 * prob), area)
        fitted = float(own.estimates(element.title, prob).mean)
        canvas.key(say.MEAN_AS_FITTED, ax.axhline(fitted, color=GREY, linewidth=0.7, linestyle=DASHES[1]))
        if values.min() > 0 and values.max() >= 30 * values.min():
            use_log(ax, "x")
        name = swept[0].scenario.swept
        within = say.SWEPT(name=name, prior=label) if len(series) == 1 and label != name else name
        canvas.label(ax, x=within, y=element.title)


def _conclusion(canvas: Canvas, stated: Conclusion) -> None:
    (ax,) = canvas.panels(Band(1, 1, 2.3))
    strengths, probabilities = np.asarray(stated.strengths, float), np.asarray(stated.probabilities, float)
    ax.plot(strengths[strengths > 0], probabilities[strengths > 0], "o-", color=BLUE, linewidth=1.2, markersize=2.5)
    canvas.key(say.AS_FITTED, ax.plot(1, stated.probability, "o", color=INK, markersize=5, gid="fitted")[0])
    canvas.key(say.LEVEL(level=stated.level), ax.axhline(stated.level, color=GREY, linewidth=0.7, linestyle=DASHES[1]))
    use_log(ax, "x")
    ax.set_ylim(-0.02, 1.02)
    canvas.label(ax, x=say.STRENGTH, y=f"P({stated.condition})")
