"""A table that prints in a terminal and a notebook, and converts to files and data frames."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from jigo.data.options import whole_number
from jigo.data.spelling import listing, suggestion
from jigo.messages import pages
from jigo.messages import tables as say
from jigo.messages.errors import UsageError
from jigo.messages.language import chosen_language
from jigo.messages.results import COLUMNS_ARE, NO_COLUMN, NO_ROW
from jigo.messages.text import translate
from jigo.present.columns import Column

PAGE_ROWS = 60
# A spreadsheet runs a cell that starts so; in some locales a semicolon or a tab starts a cell too.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])')


class Table:
    """Columns of one length, of which the first names the rows. `facts` are values that JSON gives beside the rows."""

    def __init__(
        self,
        columns: Sequence[Column],
        *,
        title: str = "",
        notes: Iterable[str] = (),
        warnings: Iterable[str] = (),
        facts: Mapping[str, Any] | None = None,
        lang: str = "en",
    ) -> None:
        self._columns, self.title, self.notes, self.warnings = columns, title, tuple(notes), tuple(warnings)
        self.facts, self.lang = dict(facts or {}), chosen_language(lang)

    @property
    def columns(self) -> Sequence[Column]:
        """The columns, each with its heading and its fields."""
        return self._columns

    def __len__(self) -> int:
        return len(next(iter(self.columns[0].fields.values())))

    def __getitem__(self, key: str) -> np.ndarray:
        """One field of every row, such as `table["mean"]`."""
        if not isinstance(key, str) or key not in self._fields:
            hint = suggestion(str(key), self._fields) or COLUMNS_ARE(names=listing(self._fields, 30))
            raise UsageError(NO_COLUMN(name=key, hint=hint))
        return np.array(self._fields[key])

    def __iter__(self) -> Any:
        """Each row as a dictionary."""
        return (dict(zip(self._fields, row, strict=True)) for row in zip(*self._fields.values(), strict=True))

    def row(self, name: str) -> dict[str, Any]:
        """The first row that has this name."""
        names = next(iter(self._fields.values()))
        if name not in names:
            raise UsageError(NO_ROW(name=name, hint=suggestion(str(name), names)))
        position = names.index(name)
        return {key: values[position] for key, values in self._fields.items()}

    @cached_property
    def _fields(self) -> dict[str, list[Any]]:
        return {
            key: [translate(value, self.lang) for value in values]
            if column.kind == "text"
            else np.asarray(values).tolist()
            for column in self.columns
            for key, values in column.fields.items()
        }

    def to_dict(self) -> dict[str, list[Any]]:
        """Every field in full precision, under names that do not depend on the language."""
        return {key: list(values) for key, values in self._fields.items()}

    def to_polars(self) -> Any:
        """A frame of the fields of `to_dict`."""
        import polars as pl

        return pl.DataFrame(self._fields)

    def to_pandas(self) -> Any:
        """A frame indexed by the first column."""
        import pandas as pd

        return pd.DataFrame(self._fields).set_index(next(iter(self._fields)))

    def to_csv(self) -> str:
        """The fields of `to_dict` as CSV text."""
        import csv

        def cell(value: Any) -> Any:
            if isinstance(value, str):
                return _FORMULA.sub(r"\1'", value)
            return "" if isinstance(value, float) and math.isnan(value) else value

        def line(cells: Iterable[Any]) -> str:
            # Only with both characters as its line ending does the writer quote a cell that holds either.
            csv.writer(text := io.StringIO(), lineterminator="\r\n").writerow(map(cell, cells))
            return text.getvalue()[:-2]

        return "\n".join(map(line, [self._fields, *zip(*self._fields.values(), strict=True)])) + "\n"

    def to_json(self) -> str:
        """Strict JSON: NaN is null, and an infinity is the string "Infinity" or "-Infinity"."""
        import json

        def plain(value: Any) -> Any:
            if isinstance(value, np.ndarray | np.generic):
                value = value.tolist()
            if isinstance(value, str):
                return translate(value, self.lang)
            if isinstance(value, float) and not math.isfinite(value):
                return None if math.isnan(value) else json.dumps(value)
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items()}
            return list(map(plain, value)) if isinstance(value, list | tuple) else value

        content = {"title": self.title, **self.facts, "rows": list(self), "notes": self.notes}
        return json.dumps(plain(content | {"warnings": self.warnings}), ensure_ascii=False, indent=2) + "\n"

    def to_text(self, *, max_rows: int | None = PAGE_ROWS, width: int | None = None, warnings: bool = True) -> str:
        """Aligned columns. Those past `width`, by default a terminal's, continue in a further panel."""
        return pages.as_text(self.page(max_rows, warnings), width)

    def to_markdown(self, *, max_rows: int | None = None) -> str:
        """The printed table, as Markdown."""
        return pages.as_markdown(self.page(max_rows))

    def to_html(self, *, max_rows: int | None = PAGE_ROWS) -> str:
        """A fragment that needs no script and no outside style sheet."""
        return pages.as_html(self.page(max_rows))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()

    def _excerpt(self, most: int) -> tuple[np.ndarray, Sequence[Column]]:
        """The positions of the rows to show when not all fit, and the columns for those rows."""
        positions = np.r_[: most - most // 4, len(self) - most // 4 : len(self)]
        return positions, [column.at(positions) for column in self.columns]

    def page(self, max_rows: int | None, warnings: bool = True, lang: str | None = None) -> pages.Page:
        """The finished cells, ready to lay out."""
        lang = lang or self.lang
        max_rows = None if max_rows is None else whole_number("max_rows", max_rows)
        total, notes = len(self), list(self.notes)
        positions, columns = self._excerpt(max_rows) if max_rows and total > max_rows else (range(total), self.columns)
        if len(positions) < total:
            notes.append(say.ROWS_SHOWN(shown=len(positions), total=total))
        shown = [column for column in columns if column.heading is not None]
        rows: list[list[str] | str] = []
        for row, skipped in enumerate(np.diff(positions, prepend=-1, append=total) - 1):
            if skipped:
                rows.append(translate(say.MORE_ROWS(count=skipped), lang))
            if row < len(positions):
                rows.append([translate(column.cell(row), lang) for column in shown])
        return pages.Page(
            translate(self.title, lang),
            [translate(column.heading or "", lang) for column in shown],
            [column.kind for column in shown],
            rows,
            [translate(note, lang) for note in notes],
            [translate(say.WARNING(text=text), lang) for text in self.warnings if warnings],
            lang,
        )
