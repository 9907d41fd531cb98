"""The tables of LOO, WAIC, the evidence, and a comparison of models. Their numbers are attributes too."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from jigo.data.spelling import suggestion
from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.present.columns import Column
from jigo.present.table import Table
from jigo.workflow.comparison import model_probabilities, stacking_weights, total_and_error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.posterior.writing import File
    from jigo.workflow.evidence import Evidence
    from jigo.workflow.loo import Scores


class Criterion(Table):
    """`elpd` with its `se`, the effective number of parameters `p`, and the generalisation `loss` per unit.

    `pointwise` and `pareto_k` have a value for each of the `count` units, and `refitted` lists units, from 0.
    """

    def __init__(self, scores: Scores, warnings: Iterable[str], lang: str) -> None:
        self.scores, self.method, self.count, self.unit = (
            scores,
            scores.method,
            scores.units.count,
            scores.units.description,
        )
        self.pointwise, self.pareto_k, self.refitted = scores.elpd, scores.k, tuple(scores.refitted)
        (self.elpd, self.se), (self.p, p_se) = (
            total_and_error(scores.elpd),
            total_and_error(scores.fitted - scores.elpd),
        )
        self.loss = -self.elpd / self.count
        errors = np.array([self.se, p_se, 2 * self.se, self.se / self.count])
        shown = np.minimum(errors / 10, [0.1, 0.1, 0.1, 0.001])
        columns = [
            Column.text("quantity", say.QUANTITY, [say.ELPD, say.PARAMETERS, say.DEVIANCE, say.LOSS]),
            Column.numbers("estimate", say.ESTIMATE, [self.elpd, self.p, -2 * self.elpd, self.loss], shown),
            Column.numbers("se", say.SE, errors, shown),
        ]
        if np.isnan(self.p):
            columns = [column.at(np.array([0, 2, 3])) for column in columns]
        notes = [say.UNIT_COUNT(unit=self.unit, count=self.count), *scores.units.notes, *scores.notes]
        facts = {key: getattr(self, key) for key in ("method", "elpd", "se", "p", "loss", "count", "unit")}
        title, warnings = say.CRITERIA[self.method], [*scores.warnings, *warnings]
        warnings += [say.OFF_SCALE(reason=scores.units.doubt)] if scores.units.doubt else []
        super().__init__(columns, title=title, notes=notes, warnings=warnings, facts=facts, lang=lang)

    def plot(self, *, lang: str | None = None, file: File | None = None, **options: object) -> Figure:
        """Each unit's Pareto k; for `kfold` and `lfo`, its elpd. It takes `ax` and `file`."""
        from jigo.present.plots import comparing, regression, render

        if self.method in ("kfold", "lfo"):
            first = getattr(self.scores.units, "first", 0)
            return render(
                regression.pointwise, self.pointwise, self.refitted, first, lang=lang or self.lang, file=file, **options
            )
        return render(comparing.pareto, self.pareto_k, lang=lang or self.lang, file=file, **options)

    def by_unit(self) -> Table:
        """A row for each unit."""
        scores = self.scores
        columns = [
            Column.text("unit", say.UNIT, scores.units.names()),
            Column.numbers("elpd", "elpd", scores.elpd, 0.01),
            Column.numbers("p", say.EFFECTIVE, scores.fitted - scores.elpd, 0.01),
            Column.numbers("pareto_k", say.K_HEADING, scores.k, 0.01),
        ]
        return Table(
            columns, title=self.title, notes=self.notes, warnings=self.warnings, facts=self.facts, lang=self.lang
        )


class LogEvidence(Table):
    """`value` is the log marginal likelihood, `mcse` its Monte Carlo error, and `free_energy` its negative."""

    def __init__(self, evidence: Evidence, warnings: Iterable[str], lang: str) -> None:
        self.evidence, self.method, self.value, self.mcse = evidence, evidence.method, evidence.value, evidence.mcse
        self.free_energy = -self.value
        columns = [
            Column.text("quantity", say.QUANTITY, [say.LOG_EVIDENCE, say.FREE_ENERGY]),
            Column.numbers("estimate", say.ESTIMATE, [self.value, -self.value], max(self.mcse, 1e-4)),
            Column.numbers("mcse", say.MCSE, [self.mcse] * 2, spec=".2g"),
        ]
        facts = {key: getattr(self, key) for key in ("method", "value", "mcse", "free_energy")}
        title, warnings = say.EVIDENCE_TITLES[self.method], [*evidence.warnings, *warnings]
        super().__init__(columns, title=title, notes=evidence.notes, warnings=warnings, facts=facts, lang=lang)

    def __float__(self) -> float:
        return self.value


class Comparison(Table):
    """A row for each model, the best first: by elpd, or by evidence if there is no elpd. What is unknown is NaN."""

    def __init__(
        self,
        names: list[str],
        criteria: Mapping[str, Criterion],
        evidences: Mapping[str, LogEvidence],
        prior: Mapping[str, float] | None,
        refusals: Iterable[str],
        lang: str,
    ) -> None:
        self.criteria, self.evidences = dict(criteria), dict(evidences)
        ranking = {name: result.elpd for name, result in criteria.items()} or {
            name: result.value for name, result in evidences.items()
        }
        self.names = names = sorted(names, key=lambda name: -ranking.get(name, -math.inf))
        self.best, notes = names[0], list[str]()
        columns = [Column.text("model", say.MODEL, names)]
        if criteria:
            columns += self._predictive_columns()
            notes.append(criteria[self.best].notes[0])
        if evidences:
            reference = max(evidences, key=lambda name: evidences[name].value)
            columns += self._evidence_columns(reference, np.array([prior[name] if prior else 1.0 for name in names]))
            notes += [say.FACTOR_NOTE(name=reference), *[say.EQUAL_ODDS] * (prior is None)]
        tables = [*criteria.items(), *evidences.items()]
        warnings = dict.fromkeys(
            say.OF_MODEL(name=name, text=text) for name, result in tables for text in result.warnings
        )
        facts = {"best": self.best}
        super().__init__(
            columns, title=say.COMPARISON, notes=[*notes, *refusals], warnings=warnings, facts=facts, lang=lang
        )

    def _predictive_columns(self) -> list[Column]:
        criteria = [self.criteria[name] for name in self.names]
        pointwise = np.array([result.pointwise for result in criteria])
        differences, errors = np.transpose([total_and_error(row - pointwise[0]) for row in pointwise])
        heading = say.ELPD_OF(criterion=say.SHORT_NAMES[criteria[0].method])
        return [
            Column.numbers("elpd", heading, [result.elpd for result in criteria], 0.1),
            Column.numbers("se", None, [result.se for result in criteria]),
            Column.numbers("elpd_diff", say.DIFFERENCE, differences, 0.1),
            Column.numbers("se_diff", say.DIFFERENCE_SE, errors, 0.1),
            Column.numbers("p", say.EFFECTIVE, [result.p for result in criteria], 0.1),
            Column.numbers("weight", say.STACKING, stacking_weights(pointwise), spec=".2f"),
        ]

    def _evidence_columns(self, reference: str, prior: np.ndarray) -> list[Column]:
        found = [self.evidences.get(name) for name in self.names]
        values, errors = np.transpose(
            [(math.nan,) * 2 if result is None else (result.value, result.mcse) for result in found]
        )
        logs = values - self.evidences[reference].value
        return [
            Column.numbers("log_evidence", say.EVIDENCE_HEADING, values, np.maximum(errors, 0.01)),
            Column.numbers("mcse", say.MCSE, errors, spec=".2g"),
            Column.numbers("log_bayes_factor", None, logs),
            Column.numbers("bayes_factor", say.BAYES_FACTOR, np.exp(logs), spec=".3g"),
            Column.numbers("probability", say.PROBABILITY, model_probabilities(values, prior), spec=".3f"),
        ]

    def plot(self, *, lang: str | None = None, file: File | None = None, **options: object) -> Figure:
        """Each model's distance from the best, with its standard error. It takes `ax` and `file`."""
        from jigo.present.plots import comparing, render

        return render(comparing.models, self, lang=lang or self.lang, file=file, **options)

    def bayes_factor(self, first: str, second: str) -> float:
        """How many times more probable the data is under the first model than under the second."""
        for name in (first, second):
            if name not in self.names:
                raise UsageError(say.NO_MODEL(name=repr(name)) + suggestion(str(name), self.names))
            if name not in self.evidences:
                raise NoAnswerError(say.LACKS_EVIDENCE(name=name))
        with np.errstate(over="ignore"):
            return float(np.exp(self.evidences[first].value - self.evidences[second].value))
