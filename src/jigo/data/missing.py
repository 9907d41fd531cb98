"""Leaving out the rows in which a value that the program needs is missing: a complete-case analysis."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from jigo.data.binding import Cells, Held, find_suppliers
from jigo.data.declared import Declared, Labels, Size
from jigo.data.sources import Sources, Values
from jigo.data.spelling import MISSING, fold, listing
from jigo.messages import data as say
from jigo.messages.errors import DataError

if TYPE_CHECKING:
    from jigo.data.table import DataTable


@dataclass(frozen=True)
class _Column:
    """A variable's supplier, and the rows in which it has a gap."""

    variable: Declared
    supplier: Cells | Held
    gaps: np.ndarray

    def place(self, row: int) -> str:
        return self.supplier.origin().describe(self.variable.name, [row])


def drop_incomplete(
    declared: Sequence[Declared], sources: Sources, levels: Mapping[str, Labels], also: Sequence[Cells] = ()
) -> Sources:
    """The sources without those rows, and with a note that counts them.

    Rows are matched across sources by the size that their variables share. A stated level is never a gap.
    """
    by_size: dict[Size, list[_Column]] = {}
    for variable in (variable for variable in declared if variable.rank):
        for supplier in find_suppliers(variable, declared, sources):
            gaps = _gaps(supplier, levels.get(variable.name, ()))
            by_size.setdefault(variable.sizes[0], []).append(_Column(variable, supplier, gaps))
    for size, columns in by_size.items():
        tables = {column.supplier.table for column in columns if isinstance(column.supplier, Cells)}
        columns += [_Column(columns[0].variable, cells, _gaps(cells, ())) for cells in also if cells.table in tables]
        # Lengths that disagree are named when the variables are bound.
        if len({len(column.gaps) for column in columns}) == 1 and any(column.gaps.any() for column in columns):
            _require_rows(size, columns, declared)
            sources = _without_rows(sources, size, columns, declared)
    return sources


def _gaps(supplier: Cells | Held, levels: Collection[str]) -> np.ndarray:
    marks = MISSING - {fold(level) for level in levels}
    if isinstance(supplier, Cells):
        return supplier.table.gaps(supplier.position, marks)
    cells = _as_array(supplier.holder.values[supplier.key])
    if cells.dtype.kind in "OUS":
        gaps = np.array([cell is None or fold(str(cell)) in marks | {"nat"} for cell in cells.flat], bool)
    else:
        gaps = cells != cells
    return np.asarray(gaps.reshape(len(cells), -1).any(axis=1)) if cells.ndim and cells.size else np.zeros(0, bool)


def _as_array(value: object) -> np.ndarray:
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        value = value.tolist()
    try:
        return np.asarray(value.to_numpy() if hasattr(value, "to_numpy") else value)
    except ValueError:
        return np.zeros(())  # ragged, which binding names


def _require_rows(size: Size, columns: Sequence[_Column], declared: Sequence[Declared]) -> None:
    """A row can go only if nothing else counts on its place: no index, no other axis, and no neighbour in a series."""
    gaps = np.any([column.gaps for column in columns], axis=0)
    kept = np.flatnonzero(~gaps)
    if not len(kept):
        raise DataError(say.ALL_DROPPED(columns=_names(columns)))

    def place(row: int) -> str:
        return next(column.place(row) for column in columns if column.gaps[row])

    if not isinstance(size, str) or any(
        size in variable.sizes[1:] or (variable.is_index and variable.upper == size) for variable in declared
    ):
        raise DataError(say.NOT_ROWS(place=place(int(gaps.argmax())), size=size or "…"))
    inner = kept[0] + np.flatnonzero(gaps[kept[0] : kept[-1]])
    if len(inner) and any(variable.name == size and variable.use.is_ordered for variable in declared):
        raise DataError(say.GAP_IN_SERIES(place=place(int(inner[0]))))


def _names(columns: Sequence[_Column]) -> str:
    return listing(dict.fromkeys(column.supplier.origin().columns[0] for column in columns if column.gaps.any()))


def _without_rows(sources: Sources, size: Size, columns: Sequence[_Column], declared: Sequence[Declared]) -> Sources:
    gaps = np.any([column.gaps for column in columns], axis=0)
    kept = np.flatnonzero(~gaps)
    tables: set[DataTable] = {column.supplier.table for column in columns if isinstance(column.supplier, Cells)}
    keys = {column.supplier.key for column in columns if isinstance(column.supplier, Held)}
    used = {variable.name for variable in declared}

    def shortened(holder: Values) -> Values:
        values = dict(holder.values)
        for key, value in holder.values.items():
            if key in keys or (key not in used and _as_array(value).shape == gaps.shape):
                values[key] = _take(value, kept)
            elif key == size and np.array_equal(value, len(gaps)):
                values[key] = len(kept)
        return replace(holder, values=values)

    return replace(
        sources,
        named=[shortened(holder) for holder in sources.named],
        tables=[table.take(kept) if table in tables else table for table in sources.tables],
        notes=(*sources.notes, say.DROPPED(count=int(gaps.sum()), total=len(gaps), columns=_names(columns))),
        dropped=sources.dropped + int(gaps.sum()),
    )


def _take(value: object, rows: np.ndarray) -> object:
    """Of the same kind, so that a categorical keeps its levels and a frame its names."""
    if isinstance(value, list | tuple | range):
        return [value[row] for row in rows]
    return getattr(value, "iloc", value)[rows]  # type: ignore[index]
