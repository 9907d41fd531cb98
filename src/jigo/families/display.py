"""A family's estimates as a table: text for a terminal, and HTML with a small plot for a notebook."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from html import escape
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from jigo.families.conjugate import Answer, Conjugate
from jigo.families.observations import Observations
from jigo.families.types import Estimate, Numbers
from jigo.marginals.arguments import check_mass
from jigo.marginals.base import Marginal
from jigo.marginals.intervals import Interval
from jigo.messages import families as say
from jigo.messages.errors import NoAnswerError
from jigo.messages.pages import Page, as_html, as_text
from jigo.messages.text import translate

_MOST_ROWS = 12  # for each part of θ


class WeightedAverage(NamedTuple):
    """posterior_mean = weight * prior_mean + (1 - weight) * data_mean; for a vector, `weight` is a matrix."""

    weight: Numbers
    prior_mean: Numbers
    data_mean: Numbers
    posterior_mean: Numbers


class Updated(Protocol):
    """What a summary uses of a Family."""

    observations: Observations

    @property
    def prior(self) -> Conjugate: ...
    @property
    def posterior(self) -> Conjugate: ...
    @property
    def count(self) -> int: ...
    def marginals(self) -> dict[str, Marginal]: ...
    def mle(self) -> Estimate: ...
    def map(self) -> Estimate: ...
    def prior_worth(self) -> Estimate: ...
    def weighted_average(self) -> WeightedAverage: ...
    def log_evidence(self) -> Numbers: ...


def _attempt(question: Callable[[], Answer]) -> Answer | None:
    try:
        return question()
    except NoAnswerError:
        return None


def _number(value: float, spread: float) -> str:
    """Four figures, or as many more as it takes to show the spread."""
    if np.isnan(value):
        return "–"
    extra = np.log10(abs(value) / spread) if value and spread and np.isfinite(value * spread) else 0
    return f"{value:.{int(np.clip(extra + 4, 4, 15))}g}"


class Summary:
    """`rows` are the cells as text, header first. A dash marks an estimate that does not exist."""

    def __init__(self, family: Updated, prob: float, lang: str) -> None:
        self.family, self.lang, prob = family, lang, check_mass(prob)
        self.title = self._translated(say.TITLE(family=type(family).__name__, count=family.count))
        pairs = (say.PRIOR, family.prior), (say.POSTERIOR, family.posterior)
        self.notes = [f"{self._translated(label)}: {value!r}" for label, value in pairs]
        self.rows: list[list[str]] = []
        if not np.all(family.posterior.proper):
            self.notes.append(self._translated(say.IMPROPER))
            return
        self._tabulate(prob)
        if not family.posterior.shape:
            self._explain()

    def _translated(self, text: str) -> str:
        return translate(text, self.lang)

    def _tabulate(self, prob: float) -> None:
        family, hidden = self.family, 0
        self.rows.append(
            ["", "MLE", "MAP", "EAP", "MED", self._translated(say.SD), f"{100 * prob:g}% ETI", f"{100 * prob:g}% HDI"]
        )
        points, labels = [_attempt(family.mle), _attempt(family.map)], getattr(family.prior, "labels", None)
        for name, marginal in family.marginals().items():
            size = int(np.prod(marginal.shape))
            hidden += max(size - _MOST_ROWS, 0)
            order: Iterable[int] = range(size)
            if labels is not None and size > _MOST_ROWS:
                order = np.argsort(-marginal.mean(), axis=None, kind="stable")
            for position in islice(order, _MOST_ROWS):
                index = np.unravel_index(position, marginal.shape)
                shown = index if labels is None else (*index[:-1], labels[index[-1]])
                label = self._translated(say.PARTS.get(name, name)) + (
                    f"[{', '.join(map(str, shown))}]" if index else ""
                )
                parts = (point[name] if isinstance(point, dict) else point for point in points)
                modes = [np.nan if part is None else np.broadcast_to(part, marginal.shape)[index] for part in parts]
                self.rows.append([label, *_cells(marginal[index], modes, prob)])
        if hidden:
            self.notes.insert(0, self._translated(say.MORE_ROWS(count=hidden)))

    def _explain(self) -> None:
        family, notes = self.family, []
        if np.all(family.prior.proper):
            if (worth := _attempt(family.prior_worth)) is not None:
                parts = worth.items() if isinstance(worth, dict) else [("", worth)]
                shown = (f"{self._translated(say.PARTS.get(name, name))} {value:.4g}".strip() for name, value in parts)
                notes.append(say.WORTH(worth=", ".join(shown)))
            average = _attempt(family.weighted_average)
            if average is not None and np.ndim(average.posterior_mean) == 0:
                spread = next(iter(family.marginals().values())).eti().width
                prior, data, posterior = (_number(float(value), spread) for value in average[1:])
                weights = {"weight": f"{average.weight:.3g}", "rest": f"{1 - average.weight:.3g}"}
                notes.append(say.AVERAGE(prior=prior, data=data, posterior=posterior, **weights))
            if family.observations.count:
                notes.append(say.EVIDENCE(value=family.log_evidence()))
        self.notes += map(self._translated, notes)

    def _page(self) -> Page:
        headings, *rows = self.rows or [[""]]
        return Page(self.title, headings, ["text"] + ["number"] * (len(headings) - 1), rows, self.notes, (), self.lang)

    def __repr__(self) -> str:
        return as_text(self._page(), None)

    def _repr_html_(self) -> str:
        return as_html(self._page()) + self._plots()

    def _plots(self) -> str:
        if not self.rows:
            return ""
        priors = _attempt(self.family.prior.marginals) if np.all(self.family.prior.proper) else None
        posteriors = self.family.marginals()
        pairs = zip(posteriors.items(), priors.values() if priors else [None] * len(posteriors), strict=True)
        return "".join(self._plot(name, after, before) for (name, after), before in pairs if not after.shape)

    def _plot(self, name: str, posterior: Marginal, prior: Marginal | None) -> str:
        """The two densities on one scale, over the posterior's range and a little more."""
        (low, high), (least, most) = posterior.eti(0.99), posterior.support()
        low, high = max(low - (high - low) / 2, least), min(high + (high - low) / 2, most)
        if not 0 < high - low < np.inf:
            return ""
        share = (np.arange(160) + 0.5) / 160
        curves = [
            (posterior, say.POSTERIOR, 'stroke="#2a78c2"'),
            (prior, say.PRIOR, 'stroke="#888" stroke-dasharray="5 3"'),
        ]
        top, parts = posterior.pdf(low + share * (high - low)).max() or 1, []
        for row, (curve, label, style) in enumerate(curve for curve in curves if curve[0] is not None):
            heights = np.fmin(curve.pdf(low + share * (high - low)) / top, 1.05)  # type: ignore[union-attr]
            points = " ".join(f"{5 + 350 * x:.1f},{120 - 90 * y:.1f}" for x, y in zip(share, heights, strict=True))
            parts.append(f'<path d="M{points} M{5 + 110 * row},12 h22" fill="none" stroke-width="2" {style}/>')
            parts.append(f'<text x="{31 + 110 * row}" y="16">{self._translated(label)}</text>')
        ticks = _number(low, high - low), self._translated(say.PARTS.get(name, name)), _number(high, high - low)
        for x, anchor, text in zip((5, 180, 355), ("start", "middle", "end"), ticks, strict=True):
            parts.append(f'<text x="{x}" y="136" text-anchor="{anchor}">{escape(text)}</text>')
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="380" height="142" font-size="12" fill="currentColor" '
            f'role="img"><path d="M5,121 h350" stroke="#888"/>{"".join(parts)}</svg>'
        )


def _cells(marginal: Marginal, modes: list[float], prob: float) -> list[str]:
    eti = marginal.eti(prob)

    def interval(ends: Interval) -> str:
        return f"[{_number(ends[0], eti.width)}, {_number(ends[1], eti.width)}]"

    points = [_number(value, eti.width) for value in (*modes, marginal.mean(), marginal.median())]
    return [*points, _number(marginal.sd(), np.inf), interval(eti), " ∪ ".join(map(interval, marginal.hdi(prob)))]
