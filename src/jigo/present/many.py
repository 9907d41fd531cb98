"""The summaries of many fits in one table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from jigo.messages import many as say
from jigo.messages import tables
from jigo.messages.errors import UsageError
from jigo.posterior import Posterior
from jigo.present.columns import MISSING, Column
from jigo.present.summary import Summary
from jigo.present.table import Table

_ONLY_EXPORTED = ("mode", "hdi_low", "mcse", "ess_tail")  # these columns would make the page too wide


class CombinedSummary(Table):
    """A row for each element in each data set. A page summarises only the fits that it shows."""

    def __init__(
        self,
        posteriors: Sequence[tuple[str, Posterior]],
        names: Sequence[str],
        prob: float,
        warnings: Iterable[str],
        facts: Mapping[str, Any],
        lang: str,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        notes: Iterable[str] = (),
    ) -> None:
        self._labels, self._by = [label for label, _ in posteriors], facts["by"]
        self._summaries = [
            None if held is None else Summary(posterior, held, prob=prob, rope=rope, reference=reference)
            for posterior, held in _held(posteriors, names)
        ]
        # Elements match by name, since a level such as a[Osaka] need not have the same index in every data set.
        variables: dict[str, dict[str, list[tuple[int, int]]]] = {}
        for fit, summary in enumerate(self._summaries):
            for row, name in enumerate(summary.names if summary is not None else ()):
                variables.setdefault(name.partition("[")[0], {}).setdefault(name, []).append((fit, row))
        self._rows = [place for elements in variables.values() for places in elements.values() for place in places]
        self._methods = [posterior.method for _, posterior in posteriors]
        self._seeds = [posterior.seed for _, posterior in posteriors]
        method = tables.METHODS[self._methods[0]] if len(set(self._methods)) == 1 else say.POSTERIOR
        title = (say.TITLE if self._by is None else say.TITLE_BY)(
            method=method, by=self._by, count=len(posteriors), seed=facts["seed"]
        )
        super().__init__(
            (), title=title, notes=notes, warnings=warnings, facts={**facts, "probability": prob}, lang=lang
        )

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def columns(self) -> Sequence[Column]:
        return self._columns_for(self._rows)

    def _excerpt(self, most: int) -> tuple[np.ndarray, Sequence[Column]]:
        positions = np.r_[: most - most // 4, len(self) - most // 4 : len(self)]
        return positions, self._columns_for([self._rows[position] for position in positions])

    def _columns_for(self, rows: Sequence[tuple[int, int]]) -> list[Column]:
        fits = [fit for fit, _ in rows]
        # Each fit's columns by their first field. The density bars have none; their scales would differ by row.
        own = {
            fit: {next(iter(column.fields)): column for column in self._summaries[fit].columns if column.fields}  # type: ignore[union-attr]
            for fit in set(fits)
        }
        keys = dict.fromkeys(key for columns in sorted(own.values(), key=len, reverse=True) for key in columns)
        variable, *estimates = [_merged(key, [(own[fit].get(key), row) for fit, row in rows]) for key in keys] or [
            Column.text("variable", tables.VARIABLE, ())
        ]
        mixed = len(set(self._methods)) > 1
        return [
            variable,
            Column.text("group", self._by or say.DATA_SET, (self._labels[fit] for fit in fits)),
            *estimates,
            Column.text("method", say.METHOD if mixed else None, (self._methods[fit] for fit in fits)),
            Column.numbers("seed", None, [self._seeds[fit] for fit in fits]),
        ]


def _held(
    posteriors: Sequence[tuple[str, Posterior]], names: Sequence[str]
) -> list[tuple[Posterior, Sequence[str] | None]]:
    """Each posterior, and those of the names that it has, or None if it has none. Some posterior must have each."""
    names = [item for name in names for item in (name if isinstance(name, list | tuple) else [name])]
    held, errors = [list[str]() for _ in posteriors], list[UsageError]()
    for name in names:
        errors.clear()
        for own, (_, posterior) in zip(held, posteriors, strict=True):
            try:
                posterior.resolve(name)
                own.append(name)
            except UsageError as error:
                errors.append(error)
        if len(errors) == len(posteriors):
            raise errors[0]
    return [
        (posterior, own if own or not names else None) for own, (_, posterior) in zip(held, posteriors, strict=True)
    ]


def _merged(key: str, cells: Sequence[tuple[Column | None, int]]) -> Column:
    """One column from a row of each of these. A fit may lack it, as an exact one lacks R-hat."""
    present = list(dict.fromkeys(column for column, _ in cells if column))
    fields = {
        name: [column.fields[name][row] if column and name in column.fields else np.nan for column, row in cells]
        for name in dict.fromkeys(name for column in present for name in column.fields)
    }

    def cell(position: int) -> str:
        column, row = cells[position]
        return column.cell(row) if column else MISSING

    return Column(None if key in _ONLY_EXPORTED else present[0].heading, fields, cell, present[0].kind)
