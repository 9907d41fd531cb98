"""The plots of a conjugate family, and of a distribution on its own."""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jigo.families.conjugate import Conjugate
from jigo.families.family import Family
from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError
from jigo.messages.families import PARTS
from jigo.messages.language import chosen_language
from jigo.messages.text import translate
from jigo.present.plots import updating
from jigo.present.plots.canvas import Canvas, choose, render
from jigo.present.plots.estimates import estimates
from jigo.present.plots.marks import Marks
from jigo.present.plots.quantities import Group, group_of

_ESTIMATES = ("halfeye", "forest")


def plot(subject: Family | Conjugate | Marginal, kind: str | None, lang: str | None = None, **options: Any) -> Figure:
    """What `jigo.figures.plot` calls."""
    if isinstance(subject, Family):
        return plot_family(subject, kind, chosen_language(lang), **options)
    if isinstance(subject, Conjugate) and "label" not in options:
        return plot_distribution(subject, kind, chosen_language(lang), **options)
    assert isinstance(subject, Marginal)
    return plot_marginal(subject, kind, options.pop("label", None), lang, **options)


def plot_marginal(marginal: Marginal, kind: str | None, label: str | None, lang: str | None, **options: Any) -> Figure:
    choose(kind, _ESTIMATES)
    marginal._require_proper()
    origin = marginal.origin
    lang = chosen_language(lang or (origin.lang if origin else None))
    if origin and label is None:
        group = Group(origin.variable, origin.at, lambda: marginal, origin.is_ratio)
    else:
        group = group_of(marginal, translate(say.VALUE if label is None else label, lang))
    if not group.size:
        raise NoAnswerError(say.NOTHING)
    return render(estimates, [group], kind, 1, bool(origin and origin.is_posterior), lang=lang, **options)


def plot_distribution(joint: Conjugate, kind: str | None, lang: str, name: str = "", **options: Any) -> Figure:
    choose(kind, _ESTIMATES)
    groups = _groups(joint, name or say.VALUE, lang)
    return render(estimates, groups, kind, len(groups), bool(name), lang=lang, **options)


def plot_family(family: Family, kind: str | None, lang: str, **options: Any) -> Figure:
    """By default the update, if θ is one or two numbers and the prior has a curve; else the estimates."""
    choose(kind, (*_ESTIMATES, "update", "steps"))
    family.posterior._require_proper()
    if kind is None and family.count and not any(marginal.shape for marginal in family.marginals().values()):
        has_curve = isinstance(family.prior, Marginal) or np.all(family.prior.proper)
        kind = (
            "update"
            if has_curve and not {"prob", "interval", "point", "reference", "rope", "log"} & set(options)
            else None
        )
    if kind in ("update", "steps"):
        return render(_update if kind == "update" else _steps, family, lang=lang, **options)
    return plot_distribution(family.posterior, kind, lang, family.parameter_name, **options)


def _groups(distribution: Conjugate, name: str, lang: str) -> list[Group]:
    distribution._require_proper()
    labels = getattr(distribution, "labels", None)
    parts = ((part or name, marginal) for part, marginal in distribution.marginals().items())
    return [group_of(marginal, translate(PARTS.get(part, part), lang), labels) for part, marginal in parts]


def _elements(canvas: Canvas, family: Family) -> list[tuple[str, str, tuple[int, ...]]]:
    """The title, the part and the index of each element that there is room for."""
    groups = _groups(family.posterior, family.parameter_name, canvas.lang)
    every = (
        (group.variable.element_names(index, labelled=True)[0], part, index)
        for part, group in zip(family.posterior.marginals(), groups, strict=True)
        for index in np.ndindex(group.shape)
    )
    chosen = list(islice(every, canvas.room(updating.MOST_PANELS)))
    if len(chosen) < (total := sum(group.size for group in groups)):
        canvas.note(say.SOME_SHOWN(shown=len(chosen), total=total))
    return chosen


def _element(distribution: Conjugate, part: str, index: tuple[int, ...]) -> Marginal:
    """A prior may be shared by many posteriors, so the index broadcasts."""
    marginal = distribution.marginals()[part]
    own = tuple(min(i, extent - 1) for i, extent in zip(index[::-1], marginal.shape[::-1], strict=False))[::-1]
    return marginal[own] if own else marginal


def _update(canvas: Canvas, family: Family) -> None:
    is_scalar, updates = isinstance(family.prior, Marginal), []
    for title, part, index in _elements(canvas, family):
        if not is_scalar:
            family.prior._require_proper()
        prior: Any = _element(family.prior, part, index)
        proper = not is_scalar or bool(prior.proper)
        curve = prior.logpdf if proper else prior.log_shape
        updates.append(updating.Update(title, _element(family.posterior, part, index), curve, proper, None, is_scalar))
    updating.update(canvas, updates)


def _steps(
    canvas: Canvas, family: Family, *, at: Any = None, prob: Any = 0.95, interval: str = "hdi", point: str = "median"
) -> None:
    marks, counts = Marks(prob, interval, point), updating.step_counts(family.count, at)
    stages = [family.after(count) for count in counts]
    quantities = [
        (title, [_element(stage, part, index) if np.all(stage.proper) else None for stage in stages])
        for title, part, index in _elements(canvas, family)
    ]
    updating.steps(canvas, [say.AFTER(count=count) if count else say.PRIOR for count in counts], quantities, marks)
