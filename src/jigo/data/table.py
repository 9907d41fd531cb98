"""A table of named columns, and its columns as numbers or labels."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from jigo.data.arrays import to_array
from jigo.data.declared import Declared, Origin
from jigo.data.levels import Coded, label_of
from jigo.data.numbers import Notation, read_numbers
from jigo.data.spelling import MISSING, fold, listing, tidy
from jigo.messages import data as say
from jigo.messages.errors import DataError

_FIRST_ROWS = 10_000
_LONGEST_MARK = max(map(len, MISSING))


@dataclass(frozen=True, eq=False)
class DataTable:
    """Columns by position, under `names` that may repeat. `rows` numbers each row as its source does."""

    source: str
    names: Sequence[str]
    columns: Sequence[pl.Series]
    rows: range | np.ndarray
    notation: Notation = field(default_factory=Notation)

    def find(self, name: str, *, exact: bool) -> int | None:
        """The position of the column with this name, if need be in another letter case or width."""
        spell = tidy if exact else fold
        found = [i for i, heading in enumerate(self.names) if spell(heading) == spell(name)]
        if len(found) > 1:
            headings = listing(self.names[i] for i in found)
            raise DataError(say.WHICH_COLUMN(source=self.source, count=len(found), name=name, names=headings))
        return found[0] if found else None

    def take(self, positions: np.ndarray) -> DataTable:
        """The rows at these 0-based positions, with their numbers."""
        rows = positions + self.rows.start if isinstance(self.rows, range) else self.rows[positions]
        return replace(self, columns=[column.gather(positions) for column in self.columns], rows=rows)

    def gaps(self, position: int, marks: Collection[str] = MISSING) -> np.ndarray:
        """For each row, whether its cell is empty, NaN, or one of these marks."""
        column = self.columns[position]
        if column.dtype in (pl.String, pl.Enum, pl.Categorical):
            text = column.cast(pl.String)
            short = text.filter(text.str.strip_chars().str.len_chars() <= _LONGEST_MARK).unique()
            return (text.is_null() | text.is_in([cell for cell in short if fold(cell) in marks])).to_numpy()
        return (column.fill_nan(None) if column.dtype.is_float() else column).is_null().to_numpy()

    def complete_rows(self, positions: Iterable[int]) -> np.ndarray:
        """The 0-based rows that have a value in each of these columns."""
        return np.flatnonzero(~np.any([np.zeros(len(self.rows), bool), *map(self.gaps, positions)], axis=0))

    def origin(self, positions: Sequence[int]) -> Origin:
        return Origin(self.source, tuple(tidy(self.names[i]) for i in positions), self.rows)

    def values(self, position: int, variable: Declared, *, as_labels: bool = False) -> np.ndarray | Coded:
        """A column as numbers, or as labels where the variable is an index and most cells are not numbers."""
        column, origin = self.columns[position], self.origin([position])
        can_label = variable.is_index and variable.rank == 1

        def describe(row: int) -> str:
            return say.AT_PLACE(name=variable.name, place=origin.locate([row]))

        if column.has_nulls():
            raise _missing(describe(column.is_null().arg_true()[0]), column.null_count())
        if as_labels or (can_label and column.dtype in (pl.Enum, pl.Categorical)):
            return self.labels(position)
        if column.dtype in (pl.String, pl.Enum, pl.Categorical):
            text = column.cast(pl.String)
            if can_label and _mostly_text(coded := self.labels(position)):
                return coded
            column = read_numbers(text, self.notation, variable.integer, describe)
            if column.has_nulls():
                row = column.is_null().arg_true()[0]
                if fold(text[row]) in MISSING:
                    raise _missing(describe(row), 1, text[row])
                hint = say.ONLY_INDICES if variable.integer and column.null_count() == len(column) else ""
                raise DataError(say.NOT_A_NUMBER(place=describe(row), cell=repr(text[row][:60]), hint=hint))
        elif column.dtype in (pl.List, pl.Array):
            return to_array(column.to_list(), variable, origin)
        elif can_label and column.dtype.is_temporal():
            return self.labels(position)
        elif not (column.dtype.is_numeric() or column.dtype == pl.Boolean or column.is_empty()):
            raise DataError(say.OTHER_TYPE(place=describe(0), kind=column.dtype))
        if column.dtype.is_float() and (gaps := column.is_nan()).any():
            raise _missing(describe(gaps.arg_true()[0]), int(gaps.sum()), "NaN")
        return (column.cast(pl.Float64) if column.dtype in (pl.Decimal, pl.Int128) else column).to_numpy()

    def labels(self, position: int) -> Coded:
        """A column as labels; an empty cell is the label ''."""
        column = self.columns[position]
        if isinstance(column.dtype, pl.Enum) and not column.has_nulls():
            return Coded(column.to_physical().to_numpy(), tuple(column.dtype.categories), ordered=True)
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            return Coded.of(np.fromiter(map(str, column.to_list()), dtype=object))
        if column.dtype == pl.Datetime and (column.dt.time() == datetime.time()).all():
            column = column.dt.date()
        text = column.cast(pl.String).fill_null("")
        if column.dtype == pl.Datetime:
            text = text.str.replace(r"\.0+\b", "")
        # The first rows most often hold every label, which saves a pass over the rest.
        distinct = text.head(_FIRST_ROWS).unique().sort()
        if (coded := text.cast(pl.Enum(distinct), strict=False)).has_nulls():
            distinct = text.unique().sort()
            coded = text.cast(pl.Enum(distinct))
        codes = coded.to_physical().to_numpy()
        numeric = column.dtype.is_float()
        return Coded(codes, tuple(label_of(float(label)) if numeric and label else label for label in distinct))


def _mostly_text(coded: Coded) -> bool:
    """A few words among numbers are slips, not levels."""
    distinct = pl.Series(coded.labels, dtype=pl.String)
    is_text = read_numbers(distinct, Notation(stated="."), True, str).is_null().to_numpy()
    is_text = is_text | distinct.str.contains(r"[(（]|-$").to_numpy()  # no index is negative, so (1) and 80- are labels
    return bool(is_text.any() and (is_text.all() or 2 * is_text[coded.codes].sum() > len(coded.codes)))


def _missing(place: str, count: int, cell: str = "") -> DataError:
    shown = say.SHOWN_CELL(cell=cell) if cell.strip() else ""
    return DataError(
        say.MISSING(place=place, shown=shown, others=say.MORE_MISSING(count=count - 1) if count > 1 else "")
    )
