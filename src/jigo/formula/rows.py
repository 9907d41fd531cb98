"""The columns of a table that a formula reads, as numbers or as factors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jigo.data.declared import Declared, Labels
from jigo.data.levels import Coded, encode, find_levels, stated_levels
from jigo.data.numbers import read_numbers
from jigo.data.spelling import MISSING, listing, suggestion
from jigo.data.table import DataTable
from jigo.messages import formula as say
from jigo.messages.errors import DataError

Numbers = NDArray[np.float64]
_DATE = r"^\s*(\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4})"
_Learnt = TypeVar("_Learnt")


@dataclass(frozen=True)
class Factor:
    """`codes` count `levels` from 0. The first level is the reference. `ordered` says that the user gave the order."""

    name: str
    codes: NDArray[np.int64]
    levels: Labels
    ordered: bool = False

    def labels(self) -> NDArray[np.object_]:
        return np.array(self.levels, dtype=object)[self.codes]


class Rows:
    """A table, and `learnt`: the levels, centres and knots that the fit's own rows gave, which new rows keep."""

    def __init__(self, table: DataTable, levels: Mapping[str, Sequence[object]], learnt: dict[str, object]) -> None:
        self.table, self.learnt, self.count = table, learnt, len(table.rows)
        self.stated = {self.position(name): stated_levels(name, labels) for name, labels in levels.items()}
        self.read: dict[str, Numbers | Factor] = {}  # each column that was asked for

    def remember(self, key: str, learn: Callable[[], _Learnt]) -> _Learnt:
        if key not in self.learnt:
            self.learnt[key] = learn()
        return cast(_Learnt, self.learnt[key])

    def find(self, name: str) -> int | None:
        exact = self.table.find(name, exact=True)
        return self.table.find(name, exact=False) if exact is None else exact

    def position(self, name: str) -> int:
        if (position := self.find(name)) is None:
            known = [heading for heading in self.table.names if heading.strip()]
            hint = suggestion(name, known) or say.ITS_COLUMNS(columns=listing(known, 30))
            raise DataError(say.NO_COLUMN(source=self.table.source, name=name) + hint)
        return position

    def value(self, name: str) -> Numbers | Factor:
        """A column is a factor if it holds text or categories, or if its levels are stated."""
        position = self.position(name)
        if self.remember(f"is factor: {name}", lambda: position in self.stated or self._holds_labels(name)):
            return self.factor(name)
        return self.numbers(name)

    def _holds_labels(self, name: str) -> bool:
        """A few words among numbers are slips, not levels. TRUE and FALSE are levels, as they are in R."""
        column = self.table.columns[self.position(name)]
        if column.dtype.is_temporal():
            raise DataError(say.IS_A_DATE(term=name))
        if column.dtype != pl.String:
            return column.dtype in (pl.Enum, pl.Categorical, pl.Boolean)
        if not column.cast(pl.Float64, strict=False).has_nulls():
            return False
        counts = column.rename("cell").drop_nulls().value_counts()
        counts = counts.filter(~pl.col("cell").str.strip_chars().str.to_lowercase().is_in(MISSING))
        if counts["cell"].str.contains(_DATE).all():
            raise DataError(say.IS_A_DATE(term=name))
        numbers = read_numbers(counts["cell"], self.table.notation, False, lambda row: name)
        is_word = numbers.is_null() | counts["cell"].str.strip_chars().str.to_lowercase().is_in(["true", "false"])
        return 2 * counts["count"].filter(is_word).sum() > counts["count"].sum()

    def numbers(self, name: str) -> Numbers:
        values = self.table.values(self.position(name), Declared(name, False, (None,)))
        self.read[name] = numbers = self.finite(name, np.asarray(values, float))
        return numbers

    def factor(self, name: str) -> Factor:
        """The column's labels, with the levels that these rows have."""
        position, index = self.position(name), Declared(name, True, (None,), 1, "levels")
        coded = self.table.values(position, index, as_labels=True)
        assert isinstance(coded, Coded)
        origin, given = self.table.origin([position]), self.stated.get(position)
        levels = given or (coded.labels if coded.ordered else find_levels({index: coded}, {name: origin}))
        factor = Factor(name, encode(index, coded, levels, origin) - 1, levels, bool(given) or coded.ordered)
        self.read.setdefault(name, factor)
        return factor

    def place(self, row: int) -> str:
        return self.table.origin([]).locate([row])

    def finite(self, term: str, values: Numbers) -> Numbers:
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            raise DataError(say.NOT_FINITE(term=term, value=values[bad[0]], place=self.place(bad[0])))
        return values
