"""Finding the table in a grid of cells: its header under a title, its empty rows, its totals."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from jigo.data.numbers import Notation
from jigo.data.spelling import PLAIN_NUMBER, fold, listing
from jigo.data.table import DataTable
from jigo.messages import data as say
from jigo.messages.errors import DataError

HEAD_ROWS = 100
TOTALS = ["合計", "小計", "総計", "総合計", "Subtotal", "subtotal", "SUBTOTAL", "Grand Total", "Grand total"]
# These can be honest labels too, so they count only in the last row, and only if they occur nowhere else.
LAST_ROW_TOTALS = {"total", "totals", "sum", "mean", "average", "計", "平均", "全体", "総数", *map(fold, TOTALS)}


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, int]:
    """The position of the row that names the most wanted columns, and how many it names."""
    keys = {fold(name) for name in wanted}
    best, best_score = 0, (0, False)
    for position, row in enumerate(rows):
        cells = [fold(cell) for cell in row if cell.strip()]
        if best_score[0] and any(re.fullmatch(PLAIN_NUMBER, cell.replace(",", "")) for cell in cells):
            break
        if cells and (score := (len(keys.intersection(cells)), len(cells) > 1)) > best_score:
            best, best_score = position, score
    return best, best_score[0]


def tidy_table(source: str, names: Sequence[str], body: pl.DataFrame, first_row: int, notation: Notation) -> DataTable:
    """The table without its empty rows. `first_row` is the source's number for the first row of `body`."""
    rows: range | np.ndarray = range(first_row, first_row + body.height)
    if body.width and all(column.has_nulls() or column.dtype == pl.String for column in body):
        blank = pl.col(pl.String).str.strip_chars().fill_null("") == "", pl.exclude(pl.String).is_null()
        kept = np.flatnonzero(~body.select(pl.all_horizontal(blank)).to_series().to_numpy())
        if sum(bool(name.strip()) for name in names) == 1 and (gaps := np.flatnonzero(np.diff(kept) > 1)).size:
            raise DataError(say.EMPTY_ROW(source=source, row=first_row + kept[gaps[0]] + 1))
        if len(kept) < body.height:
            body, rows = body[kept], kept + first_row
    if not body.height:
        raise DataError(say.NO_ROWS(source=source, names=listing(names, 5)))
    table = DataTable(source, list(names), body.get_columns(), rows, notation)
    _refuse_totals(table)
    return table


def _refuse_totals(table: DataTable) -> None:
    """A row of totals reads as one more observation, and nothing later would notice."""
    for column in table.columns:
        if column.dtype != pl.String or len(column) < 3:
            continue
        marked = column.is_in(TOTALS).arg_true()
        if fold(column[-1] or "").replace(" ", "").rstrip(":") in LAST_ROW_TOTALS and (column == column[-1]).sum() == 1:
            row = len(column) - 1
        elif 0 < len(marked) < len(column) / 2:
            row = marked[0]
        else:
            continue
        raise DataError(say.A_TOTAL(source=table.source, row=table.rows[row], word=column[row]))
