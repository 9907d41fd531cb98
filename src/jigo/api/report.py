"""A fit's report: each section asks its question, and shows the answer or the reason why there is none."""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath

import numpy as np

from jigo.api import record, updating
from jigo.api.fitted import Fitted, Roles
from jigo.api.plotting import replicated
from jigo.api.prediction import Prediction
from jigo.formula.headline import headline_names
from jigo.inference.joint import joint_density
from jigo.marginals.arguments import check_mass
from jigo.messages import report as say
from jigo.messages import results, tables
from jigo.messages.errors import JigoError, NoAnswerError, UsageError
from jigo.messages.text import Text
from jigo.posterior import GENERATED
from jigo.posterior.writing import File, as_path, destination, write_atomically
from jigo.present.inputs import data_table
from jigo.present.plots import chains, predictive, regression, sensitivity
from jigo.present.plots.estimates import MOST_PANELS, estimates
from jigo.present.plots.outcomes import outcomes_of
from jigo.present.plots.quantities import groups
from jigo.present.report import diagnostics, paragraph
from jigo.present.report.page import Block, Section, as_page, figure_block, table_block
from jigo.present.sensitivity import Sensitivity
from jigo.present.table import Table
from jigo.workflow.curves import curves_along

# Simulated data sets: enough for a tail probability, unless that would take more than this many numbers.
_USUAL_SETS, _FEWEST_SETS, _MOST_SIMULATED = 1000, 20, 20_000_000
_ROUGH_SETS = 200
_MOST_CHECKED = 3  # outcomes with a table of statistics
_MOST_EXAMINED, _FEW_EXAMINED = 500, 20  # elements of a variable
_MOST_CURVES, _MOST_CURVE_LEVELS = 3, 12
_MOST_CURVE_VALUES = 200_000  # in one variable; sorting more rows into kinds would double the time of the report
_MOST_PROGRAM = 200_000  # characters
_MOST_UPDATED = 2  # dimensions: beyond them, a picture of the update is no longer the whole story
_MOST_REFITTED = 200, 20_000  # dimensions and data values, up to which sensitivity may run the sampler again


class Report:
    def __init__(
        self,
        fit: Fitted,
        names: Sequence[str],
        prob: float,
        justification: str,
        sensitivity: Sensitivity | None,
        roles: Roles,
        lang: str,
    ) -> None:
        self.fit, self.posterior, self.names, self.prob, self.lang = fit, fit.posterior, names, prob, lang
        self.justification, self.given_sensitivity, self.stated = justification, sensitivity, roles
        self.found: list[str] = []  # sentences for the methods paragraph, from the sections that had an answer
        self.roles = fit.model.compiled.joint.roles(roles)

    def page(self, title: str | None) -> str:
        fit, warnings = self.fit, self.posterior.warnings
        status = Block("warning", say.WARNED, warnings) if warnings else Block("text", say.NO_WARNINGS)
        sections = [Section(key, _answered(getattr(self, "_" + key.replace("-", "_")))) for key in say.SECTIONS]
        title = say.TITLE(name=fit.model.title) if title is None else title
        return as_page(title, [Block("note", self._summary.title), status], sections, self.lang)

    @cached_property
    def _summary(self) -> Table:
        return self.fit.summary(*self.names, prob=self.prob, lang=self.lang)

    def _model(self) -> Iterator[Block]:
        for source in self.fit.model.compiled.program.sources:
            lines = source.text[:_MOST_PROGRAM].rstrip().replace("\r\n", "\n").split("\n")
            yield Block("program", PurePath(source.name).name, lines)
            if len(source.text) > _MOST_PROGRAM:
                yield Block("note", say.PRINTED_IN_PART(shown=_MOST_PROGRAM, total=len(source.text)))
        yield Block("note", say.DIMENSIONS(count=self.fit.density.dim))

    def _data(self) -> Iterator[Block]:
        data, declared = self.fit.data, self.fit.model.compiled.declared
        if not declared:
            yield Block("text", say.NO_DATA)
            return
        # A report is passed on, and its reader has no business with the author's folders.
        origins = {name: replace(origin, source=_last_part(origin.source)) for name, origin in data.origins.items()}
        yield from (Block("text", note) for note in data.notes)
        yield table_block(data_table(declared, replace(data, origins=origins), "", self.lang), self.lang)

    @cached_property
    def _is_small(self) -> bool:
        values = sum(array.size for array in self.fit.data.values())
        return self.fit.density.dim <= _MOST_REFITTED[0] and values <= _MOST_REFITTED[1]

    @cached_property
    def _reference(self) -> Fitted:
        """The fit on which the priors are judged. An approximation that is too narrow would hide their influence."""
        fit = self.fit
        if fit.method not in ("variational", "laplace"):
            return fit
        if not self._is_small:
            raise NoAnswerError(say.NEEDS_SAMPLER)
        return fit.model.fit(fit.data, seed=fit.seed, progress=False, lang=self.lang)

    def _judged(self, table: Table) -> Iterator[Block]:
        yield table_block(table, self.lang)
        if warnings := [text for text in table.warnings if text not in self.posterior.warnings]:
            yield Block("warning", say.WARNED_HERE, warnings)

    def _again(self) -> Iterator[Block]:
        if self._reference is not self.fit:
            yield Block("note", say.JUDGED_AGAIN(posterior=tables.METHODS[self._reference.method]))

    def _audit(self) -> Iterator[Block]:
        yield from self._judged(self._reference.priors(roles=self.stated, refits=None if self._is_small else 0))
        yield from self._again()

    def _priors(self) -> Iterator[Block]:
        yield from (blocks := _answered(self._audit))
        if blocks[-1].kind == "missing" and (
            statements := paragraph.priors(joint_density(self.fit.density), self.roles)
        ):
            yield Block("author", say.AS_WRITTEN, statements)
        if self.fit.density.dim:
            kind, text = ("author", self.justification) if self.justification else ("blank", say.TO_JUSTIFY)
            yield Block(kind, say.JUSTIFICATION, [text])

    @cached_property
    def _sets(self) -> int:
        values = self.fit.density.values
        cells = sum(values[outcome.name].size for outcome in self.roles.outcomes if outcome.name in values)
        return max(min(_USUAL_SETS, _MOST_SIMULATED // max(cells, self.fit.density.dim, 1)), _FEWEST_SETS)

    def _prior_predictive(self) -> Iterator[Block]:
        fit = self.fit
        prior = fit.model.prior(fit.data, chains=2, draws=self._sets // 2, seed=fit.seed, roles=self.stated)
        yield from self._predicted(replicated(prior, self.stated), say.PRIOR_PREDICTIVE, is_prior=True)
        yield from (Block("note", warning) for warning in prior.posterior.method_warnings)

    def _checks(self) -> Iterator[Block]:
        count, length = self.posterior.shape
        prediction = replicated(self.fit, self.stated, min(math.ceil(self._sets / count), length))
        self.found.append(say.CHECKED)
        yield from self._predicted(prediction, say.POSTERIOR_PREDICTIVE, is_prior=False)

    def _predicted(self, prediction: Prediction, caption: str, is_prior: bool) -> Iterator[Block]:
        posterior, lang = prediction.posterior, self.lang
        names = [name for name in prediction if posterior.details["drawn"][name].any()]
        if survival := prediction.survival:
            yield figure_block(caption, lang, regression.survival_curves, survival)
            names = [name for name in names if name not in survival.names[1:]]
        else:
            yield figure_block(caption, lang, predictive.predictive, outcomes_of(prediction), None, is_prior)
        for name in names[:_MOST_CHECKED]:
            checks = prediction.check(outcome=name)
            yield table_block(checks, lang, title=True)
            if not is_prior and checks.notes:
                self.found.append(say.MISFIT(name=name))
            if not is_prior and len(checks) > 1:
                yield figure_block(say.STATISTICS(name=name), lang, predictive.statistics, *checks.plotted)
        count = math.prod(posterior.shape)
        is_rough = max(self._sets, count) < _ROUGH_SETS
        notes = [(say.FEW_SIMULATED if is_rough else say.SIMULATED)(count=count), *posterior.details["notes"]]
        yield from (Block("note", note) for note in (*notes, *posterior.method_warnings))

    def _method(self) -> Iterator[Block]:
        posterior, lang, dim = self.posterior, self.lang, self.fit.density.dim
        yield Block("text", paragraph.sentences(paragraph.method(posterior, dim)))
        if blocks := diagnostics.by_block(posterior):
            yield table_block(blocks, lang)
        if not (posterior.is_markov and dim):
            yield Block("note", say.NO_CHAINS)
            return
        for table in (diagnostics.by_variable(posterior), diagnostics.by_chain(posterior)):
            if table is not None:
                yield table_block(table, lang)
        yield figure_block(say.TRACE, lang, chains.trace, posterior, ())
        if posterior.shape[0] > 1:
            yield figure_block(say.RANKS, lang, chains.rank, posterior, ())
        if dim > 1 and posterior.stats.divergent is not None and posterior.stats.divergent.any():
            yield figure_block(say.PAIRS, lang, chains.pairs, posterior, ())

    def _estimates(self) -> Iterator[Block]:
        # The warnings lead the page, and the diagnostics have their own section.
        block = table_block(self._summary, self.lang, (tables.ESS_BULK, tables.ESS_TAIL, tables.RHAT))
        yield from (block, Block("note", say.READING))
        prob, generated = min(self.prob, 0.9999), self._generated_scalars()
        names = self.names or (headline_names(self.posterior.affordable) if self.fit.model.specification else ())
        yield figure_block(
            say.ESTIMATES, self.lang, estimates, groups(self.posterior, names), None, MOST_PANELS, prob=prob
        )
        if generated:
            yield figure_block(
                say.GENERATED, self.lang, estimates, groups(self.posterior, generated), None, MOST_PANELS, prob=prob
            )
        yield from islice(self._curves(prob), _MOST_CURVES)
        if 0 < self.fit.density.dim <= _MOST_UPDATED and self._is_small:
            try:
                yield figure_block(say.UPDATE, self.lang, updating.update, self.fit, (), roles=self.stated)
            except NoAnswerError:
                return  # the section on the priors says why

    def _generated_scalars(self) -> list[str]:
        """The contrasts, ratios and the like for which a program is often written, unless the variables are named."""
        if self.names or not self.fit.density.dim:
            return []
        scalars = [
            variable for variable in self.posterior.affordable if variable.block == GENERATED and not variable.shape
        ]
        return [variable.name for variable in scalars if np.ptp(self.posterior.draws(variable.name)) != 0]

    def _curves(self, prob: float) -> Iterator[Block]:
        """For a regression, the data and its curve along each column that moves the outcome's mean, numbers first."""
        if max((array.size for array in self.fit.data.values()), default=0) > _MOST_CURVE_VALUES:
            return
        try:
            questions = self.fit._predictive(self.stated, None, False)
            table = {
                name: values
                for name, values in questions.columns.table.items()
                if name not in questions.columns.outcomes
            }
        except JigoError:
            return  # the section on predictive checks says why
        counts = {name: len(set(values.tolist())) for name, values in table.items()}
        indices = {index.name for index in self.fit.model.compiled.declared if index.is_index}
        indices |= {questions.columns.aliases.get(name, name) for name in indices}
        numbers = [name for name in table if table[name].dtype != object and counts[name] > 2 and name not in indices]
        factors = [name for name in table if name not in numbers and 1 < counts[name] <= _MOST_CURVE_LEVELS]
        for name in [*numbers, *factors][: 2 * _MOST_CURVES]:
            try:
                found = curves_along(questions.fitted, questions.columns, name, None, None, prob, questions.seed)
            except JigoError:
                continue
            means = found.curves[0].expected
            if means is not None and not np.allclose(means[1], means[1][0], rtol=1e-9, atol=0):
                yield figure_block(say.CURVE(y=found.y_title, x=name), self.lang, regression.curves, found, prob)

    def _examined(self) -> tuple[Sequence[str], list[str]]:
        """What sensitivity is asked about, and the variables so large that a few elements stand for them."""
        shown = groups(self.posterior, self.names) if self.fit.density.dim else []
        if not (large := [group.title for group in shown if group.size > _MOST_EXAMINED]):
            return self.names, []
        names = []
        for group in shown:
            every, step = group.names, math.ceil(group.size / _FEW_EXAMINED)
            names += every[::step] if group.size > _MOST_EXAMINED else [group.title]
        return names, large

    def _sensitivity(self) -> Iterator[Block]:
        study = self.given_sensitivity
        if study is None:
            refits, (names, sampled) = None if self._is_small else 0, self._examined()
            study = self._reference.sensitivity(variables=names, prob=self.prob, roles=self.stated, refits=refits)
            yield from self._again()
            if sampled:
                yield Block("note", say.SOME_EXAMINED(names=", ".join(sampled), count=_FEW_EXAMINED))
        yield from self._judged(study)
        self.found += paragraph.sensitivity(study)
        for kind, caption in (("overlay", say.OVERLAY), ("sweep", say.SWEEP), ("conclusion", say.CONCLUSION)):
            try:
                yield figure_block(caption, self.lang, sensitivity.draw, study, (), kind)
            except NoAnswerError:
                continue

    def _paragraph(self) -> Iterator[Block]:
        density = self.fit.density
        parts = [say.FITTED(version=self._versions["jigo"]), *paragraph.model(joint_density(density), self.roles)]
        parts += [self.justification or say.JUSTIFY_HERE] if density.dim else []
        parts += [*paragraph.method(self.posterior, density.dim), say.SUMMARISED(percent=100 * self.prob), *self.found]
        yield Block("paste", paragraph.sentences(parts))
        if density.dim and not self.justification:
            yield Block("note", say.PASTE)

    @cached_property
    def _versions(self) -> dict[str, str]:
        return self.fit.versions or record.versions()

    def _repeat(self) -> Iterator[Block]:
        fit, now = self.fit, record.versions()
        facts: list[tuple[str, object]] = [(say.SEED, fit.seed)]
        facts += [(say.PLATFORM if name == "platform" else name, value) for name, value in self._versions.items()]
        facts += [
            (say.PROGRAM_HASH, record.program_hash(fit.model.compiled.program)),
            (say.DATA_HASH, record.data_hash(fit.data)),
        ]
        if now != self._versions:
            facts.append((say.REPORTED_BY, ", ".join(map(" ".join, now.items()))))
        facts += [(say.WRITTEN, datetime.date.today().isoformat())]
        yield from (
            Block("text", say.REPEAT),
            Block("call", record.call(fit.posterior, fit.model.title, fit.model.specification, fit.data)),
            Block("facts", more=facts),
        )


def _last_part(source: str) -> str:
    return source if isinstance(source, Text) else PurePath(source).name


def _answered(section: Callable[[], Iterable[Block]]) -> list[Block]:
    """The blocks, as far as they go, and then the reason for any that are missing."""
    blocks: list[Block] = []
    try:
        blocks.extend(section())
    except JigoError as error:
        blocks.append(Block("missing", say.NOT_COMPUTED, [error.message]))
    return blocks


def write_report(
    fit: Fitted,
    file: File | None,
    names: Sequence[str],
    *,
    title: str | None,
    justification: str | None,
    sensitivity: Sensitivity | None,
    prob: float,
    roles: Roles,
    lang: str,
) -> Path:
    if not all(isinstance(text, str | None) for text in (title, justification)):
        raise UsageError(results.REPORT_TEXTS)
    if sensitivity is not None and not (isinstance(sensitivity, Sensitivity) and _is_of(sensitivity, fit)):
        raise UsageError(results.OTHER_SENSITIVITY)
    path = report_path(file, fit.model.stem)
    if names:
        fit.posterior.select(names)
    page = Report(fit, names, check_mass(prob), justification or "", sensitivity, roles, lang).page(title)
    write_atomically({path: [page.encode("utf-8", "replace")]})
    return path


def _is_of(result: Sensitivity, fit: Fitted) -> bool:
    density = result.analysis.study.density
    return density.model is fit.model.compiled and record.data_hash(density.data) == record.data_hash(fit.data)


def report_path(file: File | None, stem: str) -> Path:
    """By default a name after the program's. Only an HTML file is ever replaced, whatever a slip of the hand names."""
    path = Path(f"{stem}-report.html") if file is None else as_path(file)
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(results.REPORT_NAME(file=path))
    destination(path, "html")
    return path
