"""A sensitivity analysis as a table: of verdicts, or of estimates under the priors that the user named."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.messages import priors as say
from jigo.messages import tables
from jigo.messages.errors import UsageError
from jigo.messages.plots import NO_SWEEP
from jigo.messages.text import joined
from jigo.present.columns import Column, rounded
from jigo.present.table import Table
from jigo.workflow.priors.answers import Answer, Estimates
from jigo.workflow.priors.conclusion import Conclusion
from jigo.workflow.priors.sensitivity import Analysis
from jigo.workflow.priors.verdicts import DISTANCE_LIMIT, POWER_LIMIT, UNCLEAR, Verdict, scaled_priors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXACT_ERROR = 1 / 500  # of an sd


class Sensitivity(Table):
    """`result["pi"]` is a variable's Verdict, and any other key is a column.

    `answers` has the posterior under each prior, the fit's own first, and `conclusion` the fate of a stated condition.
    """

    def __init__(self, analysis: Analysis, names: Sequence[str], prob: float, file: str, lang: str) -> None:
        self.analysis, self.answers, self.conclusion = analysis, analysis.answers, analysis.conclusion
        self.names, self.prob, self.swept = list(names or analysis.default_names()), prob, analysis.swept
        columns = self._estimate_columns() if analysis.is_named else self._verdict_columns()
        title, notes, warnings = say.SENSITIVITY_TITLE(file=file), list(self._notes()), list(self._warnings())
        super().__init__(columns, title=title, notes=notes, warnings=warnings, facts=self._facts(), lang=lang)

    def __getitem__(self, key: str) -> Any:
        is_column = isinstance(key, str) and key in self._fields and key not in self.analysis.study.posterior.variables
        return super().__getitem__(key) if is_column else self.analysis.verdict(key)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each element of the variables shown."""
        return [
            element for verdict in map(self.analysis.verdict, self.names) for element in verdict.elements or [verdict]
        ]

    def estimates(self) -> Table:
        """Each element's estimate and interval under each prior."""
        return Table(self._estimate_columns(), title=self.title, warnings=self.warnings, lang=self.lang)

    def along(self, name: str) -> dict[str, np.ndarray]:
        """The swept values, and the estimates of a variable at each."""
        if not (swept := [answer for answer in self.answers if answer.value is not None]):
            raise UsageError(NO_SWEEP)
        parts = zip(*(answer.estimates(name, self.prob) for answer in swept), strict=True)
        found = dict(zip(Estimates._fields, map(np.array, parts), strict=True))
        return {"value": np.array([answer.value for answer in swept]), **found}

    def plot(self, *names: str, kind: str | None = None, lang: str | None = None, **options: Any) -> Figure:
        """`kind` is "overlay" (a posterior for each prior), "sweep" or "conclusion". It takes `ax` and `file`."""
        from jigo.present.plots import render, sensitivity

        return render(sensitivity.draw, self, names, kind, lang=lang or self.lang, **options)

    def _verdict_columns(self) -> list[Column]:
        rows = self.verdicts
        return [
            Column.text("variable", tables.VARIABLE, (row.name for row in rows)),
            Column(say.VERDICT, {}, lambda k: say.VERDICTS[rows[k].verdict], "text"),
            Column.text("verdict", None, (row.verdict for row in rows)),
            Column(None, {"sensitive": [row.sensitive for row in rows]}, str),
            Column.numbers("prior_sensitivity", say.PRIOR_POWER, [row.prior_sensitivity for row in rows], spec=".3f"),
            Column.numbers(
                "likelihood_sensitivity", say.LIKELIHOOD_POWER, [row.likelihood_sensitivity for row in rows], spec=".3f"
            ),
            Column.numbers("distance", say.DISTANCE, [row.distance for row in rows], spec=".2f"),
            Column.numbers("shift", say.SHIFT_HEADING, [row.shift for row in rows], spec="+z.2f"),
            Column.numbers("mcse", tables.MCSE, [row.mcse for row in rows], spec=".2f"),
            Column.text("alternative", None, (row.alternative or "" for row in rows)),
            Column.text("prior", say.AT_FAULT, (row.prior or "" for row in rows)),
        ]

    def _estimate_columns(self) -> list[Column]:
        posterior, answers = self.analysis.study.posterior, self.answers
        elements = [
            element
            for variable, index in map(posterior.resolve, self.names)
            for element in variable.element_names(index, labelled=True)
        ]
        blocks = [
            np.array(
                [np.reshape([*answer.estimates(name, self.prob)], (len(Estimates._fields), -1)) for answer in answers]
            )
            for name in self.names
        ]
        found = Estimates(*np.concatenate(blocks, axis=2).transpose(1, 2, 0).reshape(len(Estimates._fields), -1))
        rows = answers * len(elements)
        is_exact = np.array([not row.posterior.is_markov and row.weights is None for row in rows]) & (found.mcse == 0)
        error = np.fmin(found.sd, found.high - found.low) * np.where(is_exact, _EXACT_ERROR, 10 * _EXACT_ERROR)
        return [
            Column.text("variable", tables.VARIABLE, (name for name in elements for _ in answers)),
            Column.text("prior", say.PRIOR, (row.label for row in rows)),
            Column.numbers("value", None, [math.nan if row.value is None else row.value for row in rows]),
            Column.numbers("mean", tables.MEAN, found.mean, error),
            Column.numbers("sd", tables.SD, found.sd, error),
            Column.intervals("eti", tables.ETI(percent=100 * self.prob), [(found.low, found.high)], error),
            Column.numbers("shift", say.SHIFT_HEADING, found.shift, spec="+z.2f"),
            Column.numbers("mcse", tables.MCSE, found.mcse, spec=".3f"),
            Column(say.METHOD, {}, lambda k: say.METHODS.get(rows[k].method, rows[k].method), "text"),
            Column.text("method", None, (row.method for row in rows)),
            Column.numbers("pareto_k", None, [row.pareto_k for row in rows]),
        ]

    def _notes(self) -> Iterator[str]:
        analysis, study = self.analysis, self.analysis.study
        yield from study.notes
        if analysis.is_named:
            for verdict in map(analysis.verdict, self.names):
                plain = say.VERDICT_OF(name=verdict.name, verdict=say.VERDICTS[verdict.verdict])
                yield say.SENSITIVE_TO(name=verdict.name, prior=verdict.prior) if verdict.prior else plain
            yield say.NAMED_RULE(distance=DISTANCE_LIMIT)
        else:
            scaled = [prior.statement for prior in scaled_priors(study)]
            yield say.SCALED(priors=joined(scaled)) if scaled else say.NOTHING_SCALED
            if tried := [answer.label for answer in self.answers[1:] if not answer.failure]:
                yield say.TRIED(priors=joined(tried))
            if untested := analysis.untested():
                yield say.UNTESTED(priors=joined(untested))
            if latents := [latent.name for latent in study.roles.latents]:
                yield say.LATENTS_KEPT(names=", ".join(latents))
            yield say.RULE(power=POWER_LIMIT, distance=DISTANCE_LIMIT)
        if any(verdict.verdict == UNCLEAR for verdict in self.verdicts):
            yield say.UNCLEAR_RULE
        if not analysis.is_named and study.base.is_trusted:
            yield from self._failures()
        if self.conclusion:
            yield from _conclusion(self.conclusion, self.answers)

    def _failures(self) -> Iterator[str]:
        for answer in self.answers[1:]:
            if not answer.is_trusted:
                yield say.FAILED(prior=answer.label, reason=answer.failure or say.REFIT_UNMIXED)

    def _warnings(self) -> Iterator[str]:
        yield from self.analysis.study.warnings
        if self.analysis.is_named:
            yield from self._failures()
            for answer in self.answers[1:]:
                if answer.weights is None and not answer.failure and answer.posterior.is_markov:
                    yield from (say.REFIT_WARNING(prior=answer.label, text=text) for text in answer.posterior.warnings)

    def _facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "verdicts": {name: self.analysis.verdict(name).verdict for name in self.names},
            "priors": [
                {
                    "prior": answer.label,
                    "method": answer.method,
                    "pareto_k": answer.pareto_k,
                    "failure": answer.failure or None,
                }
                | ({"probability": answer.probability, "mcse": answer.probability_mcse} if self.conclusion else {})
                for answer in self.answers
            ],
        }
        return facts | (
            {"conclusion": vars(self.conclusion) | {"flip": self.conclusion.flip}} if self.conclusion else {}
        )


def _conclusion(result: Conclusion, answers: Sequence[Answer]) -> Iterator[str]:
    for answer in (answer for answer in answers if not answer.failure):
        error = answer.probability_mcse
        value = f"{rounded(answer.probability, error)} ± {error:.1g}" if error else f"{answer.probability:.4g}"
        yield say.PROBABILITY(
            condition=result.condition, value=value, prior=say.UNDER(prior=answer.label) if answer.base else say.OWN
        )
    for series, flips in result.sweeps.items():
        yield from (say.SWEEP_FLIPS(series=series, level=level, **at._asdict()) for level, at in flips.items() if at)
    for level, strength in result.flips.items():
        if strength is None:
            ends = {"low": result.strengths[0], "high": result.strengths[-1]}
            yield say.STAYS(side=say.SIDES[result.probability >= level], level=level, **ends)
        else:
            yield say.FLIPS(level=level, strength=strength)
