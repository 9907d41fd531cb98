"""Columns that the program does not read, against which a series may be plotted."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from jigo.data.spelling import tidy
from jigo.data.times import as_dates, calendar_orders

if TYPE_CHECKING:
    from jigo.data.table import DataTable


def spare_columns(
    tables: Collection[DataTable], mappings: Collection[Mapping[str, object]], used: Collection[str]
) -> dict[str, np.ndarray]:
    """Those that hold numbers, dates, months or weekdays."""

    def candidates() -> Iterator[tuple[str, object]]:
        for table in tables:
            yield from zip(map(tidy, table.names), table.columns, strict=True)
        for mapping in mappings:
            yield from mapping.items()

    found = {}
    for name, values in candidates():
        if name not in used and isinstance(name, str) and (column := _plottable(values)) is not None:
            found[name] = column
    return found


def _plottable(values: object) -> np.ndarray | None:
    is_column = isinstance(values, list | tuple | range) or len(getattr(values, "shape", ())) == 1
    first = next(iter(values), None) if is_column else None  # type: ignore[call-overload]
    is_number = isinstance(first, int | float | np.number)
    if not (is_number or (first is not None and np.ndim(first) == 0 and _is_time(str(first)))):
        return None
    try:
        column = np.asarray(values)
    except (ValueError, TypeError):
        return None
    return column if column.dtype.kind in "iufM" or not is_number else None


def _is_time(label: str) -> bool:
    return bool(as_dates([label, "13/1/2000"]) or as_dates([label, "1/13/2000"]) or calendar_orders([label]))
