"""What `check` shows: a model's data, what each of its lines is, and how it will be fitted."""

from __future__ import annotations

from jigo.graph import Roles, Term
from jigo.graph.verdicts import listed
from jigo.messages import roles as say
from jigo.present.columns import Column
from jigo.present.table import PAGE_ROWS, Table
from jigo.workflow.planning import Plan

_LONGEST_STATEMENT = 50


class Check(Table):
    """The table of the data variables. It prints with `terms`, the table of the model's lines, below it.

    `method` is what `fit` will use, or None if that is not known.
    """

    def __init__(self, inputs: Table, roles: Roles, plan: Plan | None) -> None:
        self.method = plan.method if plan else None
        notes = [*_flat_priors(roles), *(plan.notes if plan else [say.GIVE_DATA])]
        self.terms = Table(
            _columns(roles), title=say.TERMS_TITLE if roles.verdicts else "", notes=notes, lang=inputs.lang
        )
        facts = {**inputs.facts, "terms": list(self.terms), "method": self.method, "plan": notes}
        super().__init__(inputs.columns, title=inputs.title, notes=inputs.notes, facts=facts, lang=inputs.lang)

    def to_text(self, *, max_rows: int | None = PAGE_ROWS, width: int | None = None, warnings: bool = True) -> str:
        inputs = super().to_text(max_rows=max_rows, width=width, warnings=warnings)
        return f"{inputs}\n\n{self.terms.to_text(max_rows=max_rows, width=width)}"

    def to_markdown(self, *, max_rows: int | None = None) -> str:
        return f"{super().to_markdown(max_rows=max_rows)}\n{self.terms.to_markdown(max_rows=max_rows)}"

    def to_html(self, *, max_rows: int | None = PAGE_ROWS) -> str:
        return f"{super().to_html(max_rows=max_rows)}\n{self.terms.to_html(max_rows=max_rows)}"


def _columns(roles: Roles) -> list[Column]:
    verdicts = sorted(roles.verdicts, key=lambda verdict: (verdict.term.span.file, verdict.term.span.start))
    statements = [_statement(verdict.term) for verdict in verdicts]

    def shortened(row: int) -> str:
        text = statements[row]
        return text if len(text) <= _LONGEST_STATEMENT else text[: _LONGEST_STATEMENT - 3] + "..."

    return [
        Column.numbers("line", say.LINE, [verdict.term.span.line for verdict in verdicts]),
        Column(say.STATEMENT, {"statement": statements}, shortened, "text"),
        Column(
            say.ROLE,
            {"role": [verdict.role.value for verdict in verdicts]},
            lambda row: verdicts[row].role.label,
            "text",
        ),
        Column.text("reason", say.REASON, (verdict.reason for verdict in verdicts)),
    ]


def _statement(term: Term) -> str:
    """As it is written, after the call that leads to it."""
    text = term.span.text.removesuffix(";")
    return f"{term.calls[0].span.text}: {text}" if term.calls else text


def _flat_priors(roles: Roles) -> list[str]:
    is_certain = not roles.terms("unknown")  # such a line may be their prior
    return [say.FLAT_PRIORS(names=listed(roles.flat))] if roles.flat and is_certain else []
