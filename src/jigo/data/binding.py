"""Choosing, for each declared variable, the value or the columns that supply it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jigo.data.arrays import to_array
from jigo.data.declared import Declared, Labels, Origin
from jigo.data.levels import Coded, label_of
from jigo.data.sources import Sources, Values
from jigo.data.spelling import PLAIN_NUMBER, fold, listing, suggestion
from jigo.messages import data as say
from jigo.messages.errors import DataError

if TYPE_CHECKING:
    from jigo.data.table import DataTable

ABSENT = object()


@dataclass(frozen=True, eq=False)
class Given:
    """A variable's value. From a table it has one entry per row, even for a scalar."""

    value: np.ndarray | Coded
    origin: Origin
    table: DataTable | None = None
    column_labels: Labels = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.codes.shape if isinstance(self.value, Coded) else self.value.shape


class Cells(NamedTuple):
    """A column of a table."""

    table: DataTable
    position: int

    def origin(self) -> Origin:
        return self.table.origin([self.position])


class Held(NamedTuple):
    """An entry of a mapping, or of a file of named values."""

    holder: Values
    key: str

    def origin(self) -> Origin:
        return Origin(self.holder.source, (self.key,))


def find_suppliers(variable: Declared, declared: Sequence[Declared], sources: Sources) -> list[Cells | Held]:
    """What `bind` would read for this variable, with nothing read yet."""
    finder = _Finder(variable, declared, sources, as_labels=False)
    finder.find()
    return finder.suppliers


def is_supplied(variable: Declared, declared: Sequence[Declared], sources: Sources) -> bool:
    return _Finder(variable, declared, sources, as_labels=False).find() is not None


def bind(declared: Sequence[Declared], sources: Sources, labelled: Collection[str]) -> dict[str, Given]:
    """The variables that the sources supply. Those in `labelled` have stated levels, so their numbers are labels."""
    given = {}
    for variable in declared:
        if (found := _Binder(variable, declared, sources, variable.name in labelled).find()) is not None:
            given[variable.name] = found
    return given


@dataclass(frozen=True)
class _Binder:
    variable: Declared
    declared: Sequence[Declared]
    sources: Sources
    as_labels: bool

    def find(self) -> Given | None:
        binding = self.sources.columns.get(self.variable.name)
        return self.by_name() if binding is None else self.by_columns(binding)

    def by_name(self) -> Given | None:
        name = self.variable.name
        values = ((holder, slot_value(holder.values, name)) for holder in self.sources.named)
        holders = [(holder, value) for holder, value in values if value is not ABSENT]
        if typed := [self.from_value(holder, value) for holder, value in holders if holder.typed]:
            return self.only(typed)
        found = [self.from_value(holder, value) for holder, value in holders]
        # A column that happens to be called N is not the number of rows.
        if self.sources.tables and not any(name in other.sizes for other in self.declared):
            columns = self.find_columns(name, exact=True)
            if not columns and not found and not any(other.is_index and other.upper == name for other in self.declared):
                claimed = {self.column_of(other) for other in self.declared if other is not self.variable}
                columns = [
                    (table, i) for table, i in self.find_columns(name, exact=False) if table.names[i] not in claimed
                ]
            found += [self.from_column(table, position) for table, position in columns]
        return self.only(found)

    def by_columns(self, binding: str | Sequence[str]) -> Given:
        if isinstance(binding, str):
            return self.column(binding)
        name, rank = self.variable.name, self.variable.rank
        if rank != 2:
            if len(binding) == 1:
                return self.column(binding[0])
            raise DataError(say.NOT_A_MATRIX(name=name, rank=rank))
        # A number among the columns is a constant column, as for an intercept: X=1,age,sex.
        flat = replace(self, variable=Declared(name, self.variable.integer, (None,)), as_labels=False)
        parts = [flat.column(item, constant=True) for item in binding]
        real = [part for part in parts if part.shape]
        if not real:
            raise DataError(say.ONLY_CONSTANTS(name=name))
        if len({part.shape for part in real}) > 1 or len({id(part.table) for part in real}) > 1:
            raise DataError(say.UNEQUAL_COLUMNS(name=name, columns=listing(binding)))
        labels = tuple(part.origin.columns[0] for part in parts)
        origin = Origin(real[0].origin.source, labels, real[0].origin.rows)
        # Column-major, as the compiled model reads a matrix, so that binding copies nothing.
        matrix = np.stack(np.broadcast_arrays(*(part.value for part in parts))).T  # type: ignore[arg-type]
        return Given(matrix, origin, real[0].table, labels)

    def column(self, name: str, *, constant: bool = False) -> Given:
        columns = self.find_columns(name, exact=True) or self.find_columns(name, exact=False)
        found = [self.from_column(table, position) for table, position in columns]
        holders = [holder for holder in self.sources.named if name in holder.values]
        found += [self.from_value(holder, holder.values[name], (name,)) for holder in holders]
        if (given := self.only(found)) is not None:
            return given
        if constant and re.fullmatch(PLAIN_NUMBER, name):
            scalar = Declared(self.variable.name, self.variable.integer)
            return Given(to_array(float(name), scalar, Origin()), Origin(columns=(name,)))
        known = available_names(self.sources)
        hint = suggestion(name, known) or (say.COLUMNS_ARE(names=listing(known)) if known else say.NO_COLUMNS)
        raise DataError(say.NO_COLUMN(column=name, name=self.variable.name, hint=hint))

    def column_of(self, variable: Declared) -> str:
        binding = self.sources.columns.get(variable.name)
        return binding if isinstance(binding, str) else variable.name

    def find_columns(self, name: str, *, exact: bool) -> list[tuple[DataTable, int]]:
        found = [(table, i) for table in self.sources.tables if (i := table.find(name, exact=exact)) is not None]
        if len(found) > 1 and self.variable.is_index:
            # A table with a row per group repeats the group's column as its key.
            per_group = [self.column_of(other) for other in self.declared if other.sizes[:1] == (self.variable.upper,)]
            rest = [
                (table, i) for table, i in found if all(table.find(other, exact=False) is None for other in per_group)
            ]
            return rest or found
        return found

    def from_column(self, table: DataTable, position: int) -> Given:
        origin = table.origin([position])
        value = table.values(position, self.variable, as_labels=self.as_labels)
        if isinstance(value, Coded):
            return Given(value, origin, table)
        if self.variable.rank == 2 and value.ndim == 1:
            return Given(to_array(value[:, None], self.variable, origin), origin, table, origin.columns)
        per_row = self.variable if self.variable.rank else Declared(self.variable.name, self.variable.integer, (None,))
        return Given(to_array(value, per_row, origin), origin, table)

    def from_value(self, holder: Values, value: Any, columns: Labels = ()) -> Given:
        origin = Origin(holder.source, columns)
        if isinstance(value, Coded):
            if self.variable.is_index and self.variable.rank == 1:
                return Given(value, origin)
            value = value.codes + 1
        if hasattr(value, "to_numpy"):
            return self.from_series(value, origin)
        if self.variable.rank == 1 and isinstance(value, int | float) and holder.source:
            value = [value]
        array = to_array(value, self.variable, origin)
        return Given(Coded.of(array) if array.dtype == object or self.as_labels else array, origin)

    def from_series(self, value: Any, origin: Origin) -> Given:
        """A pandas or Polars column or frame inside a mapping: its gaps are not NaN, and its names are labels."""
        array = np.asarray(value.to_numpy())
        if array.dtype.kind in "fO" and (hasattr(value, "isna") or hasattr(value, "null_count")):
            gaps = np.asarray(value.isna()) if hasattr(value, "isna") else array != array
            array = np.where(gaps, np.array(None), array) if gaps.any() else array
        dtype = getattr(value, "dtype", None)
        ordered = getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"
        is_categorical = self.variable.is_index and (ordered or str(dtype) == "category")
        checked = to_array(array, self.variable, origin)
        labels = tuple(map(str, value.columns)) if hasattr(type(value), "columns") else ()
        if not (is_categorical or checked.dtype == object or self.as_labels):
            return Given(checked, origin, column_labels=labels)
        coded = Coded.of(checked)
        if ordered:
            levels = [label_of(level) for level in dtype.categories]  # type: ignore[union-attr]
            codes = np.array([levels.index(label) for label in coded.labels], dtype=np.int64)[coded.codes]
            coded = Coded(codes, tuple(levels), ordered=True)
        return Given(coded, origin)

    def only(self, found: Sequence[Given]) -> Given | None:
        for other in found[1:]:
            if not _equal(found[0].value, other.value):
                first, second = (given.origin.locate() or say.TYPED for given in (found[0], other))
                raise DataError(say.GIVEN_TWICE(name=self.variable.name, first=first, second=second))
        return found[0] if found else None


@dataclass(frozen=True)
class _Finder(_Binder):
    """Makes the binder's choices, and only notes them."""

    suppliers: list[Cells | Held] = field(default_factory=list)

    def from_column(self, table: DataTable, position: int) -> Given:
        self.suppliers.append(Cells(table, position))
        return Given(np.zeros(1), table.origin([position]))

    def from_value(self, holder: Values, value: Any, columns: Labels = ()) -> Given:
        if (key := columns[0] if columns else self.variable.name) in holder.values:
            self.suppliers.append(Held(holder, key))
        return Given(np.zeros(1), Origin(holder.source, columns))


def _equal(first: np.ndarray | Coded, second: np.ndarray | Coded) -> bool:
    if isinstance(first, Coded) and isinstance(second, Coded):
        return np.array_equal(*(np.array(list(map(fold, coded.labels)))[coded.codes] for coded in (first, second)))
    return not (isinstance(first, Coded) or isinstance(second, Coded)) and np.array_equal(first, second, equal_nan=True)


def slot_value(values: Mapping[str, Any], name: str) -> Any:
    """The value of a name; `pair.2` is also the second slot of the tuple, or of each tuple, in `pair`."""
    if name in values:
        return values[name]
    outer, _, slot = name.rpartition(".")
    if not outer or not slot.isdigit() or (value := slot_value(values, outer)) is ABSENT:
        return ABSENT

    def pick(item: Any) -> Any:
        if isinstance(item, Mapping):
            return item.get(slot, item.get(int(slot)))
        if isinstance(item, tuple):
            return item[int(slot) - 1] if int(slot) <= len(item) else None
        if isinstance(item, list):
            return [pick(part) for part in item]
        raise DataError(say.NOT_A_TUPLE(name=outer, value=item))

    return pick(value)


def available_names(sources: Sources) -> list[str]:
    names = [name for table in sources.tables for name in table.names if name.strip()]
    return names + [str(name) for holder in sources.named for name in holder.values]
