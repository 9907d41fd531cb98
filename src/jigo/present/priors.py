"""The prior audit as a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from jigo.messages import priors as say
from jigo.messages.text import Text, joined
from jigo.model.swap import declared_bounds
from jigo.present.columns import Column
from jigo.present.table import Table
from jigo.workflow.priors.audit import Fault, Row
from jigo.workflow.priors.study import Study


class Audit(Table):
    """One row for each prior. `priors` has them as objects, and `audit["tau"]` is the first of that name."""

    def __init__(self, study: Study, rows: Sequence[Row], file: str, lang: str) -> None:
        self.priors = tuple(rows)
        faults = [(row, fault) for row in rows for fault in row.faults]
        columns = [
            Column.text("variable", None, (row.name for row in rows)),
            Column.text("prior", say.PRIOR, map(_statement, rows)),
            Column.numbers("line", say.LINE, [row.line for row in rows]),
            Column.text("truncation", say.TRUNCATION, map(_truncation, rows)),
            Column(say.PROPER, {"proper": [row.proper for row in rows]}, lambda k: say.ANSWERS[rows[k].proper]),
            Column(say.LEVEL, {}, lambda k: say.LEVELS[rows[k].level], "text"),
            Column.text("level", None, (row.level or "" for row in rows)),
            Column.numbers("width", None, [row.width for row in rows]),
            Column(
                say.FAULTS,
                {},
                lambda k: joined((say.FAULT_NAMES[fault.kind] for fault in rows[k].faults), ", "),
                "text",
            ),
            Column.text("faults", None, (", ".join(fault.kind for fault in row.faults) for row in rows)),
            Column.text(
                "replacement",
                None,
                (next(filter(None, (fault.replacement for fault in row.faults)), "") for row in rows),
            ),
        ]
        notes = [*study.notes, say.LEVEL_NOTE]
        if dominant := [row.name for row in rows if row.dominates]:
            notes.append(say.DOMINANT_NOTE(names=", ".join(dominant)))
        if latents := [latent.name for latent in study.roles.latents]:
            notes.append(say.LATENT_NOTE(names=", ".join(latents)))
        notes += [_fault(row, fault) for row, fault in faults]
        facts = {"faults": [{"variable": row.name, "line": row.line, **vars(fault)} for row, fault in faults]}
        title, warnings = say.AUDIT_TITLE(file=file), study.warnings
        super().__init__(columns, title=title, notes=notes, warnings=warnings, facts=facts, lang=lang)

    def __getitem__(self, key: str) -> Any:
        return next((row for row in self.priors if row.name == key), None) or super().__getitem__(key)


def _statement(row: Row) -> str:
    if not row.implicit:
        return row.statement
    return (say.PARTLY_IMPLIED if row.prior.is_partial else say.IMPLIED)(name=row.name)


def _truncation(row: Row) -> str:
    if row.truncation is None:
        return ""
    ends = declared_bounds(row.prior.parameters[0]) if row.implicit else row.truncation
    # A bound that moves with another parameter has no number.
    shown = (
        own if isinstance(own, str) and math.isinf(end) else f"{end:g}"
        for own, end in zip(ends, row.truncation, strict=True)
    )
    bounds = "({}, {})".format(*shown)
    return say.KEEPS(bounds=bounds, percent=100 * row.mass) if row.mass >= 0 else bounds


def _fault(row: Row, fault: Fault) -> Text:
    replacement = say.REPLACEMENT(text=fault.replacement) if fault.replacement else ""
    parts = {"text": fault.text, "consequence": fault.consequence or "", "replacement": replacement}
    return say.FAULT(line=row.line, statement=_statement(row), **parts)
