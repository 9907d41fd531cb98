"""Columns that the program does not read, against which a series may be plotted."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from jigo.data.spelling import tidy
from jigo.data.times import as_dates, calendar_orders

if TYPE_CHECKING:
    from jigo.data.table import DataTable

_MOST_TIMES = 200_000  # rows, past which no column is examined for saving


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


def as_times(column: np.ndarray) -> np.ndarray | None:
    """As numbers or as NumPy's dates; None for any other labels."""
    if column.dtype.kind in "iufM":
        return column
    labels, codes = np.unique(column.astype(str), return_inverse=True)
    dates = as_dates(labels.tolist())
    return None if dates is None else np.array(dates, "datetime64[us]")[codes]


def time_axes(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Those that go with a fit when it is saved or sent: dates in order, and evenly spaced numbers such as years.

    Any other column may say something about the people in the rows that the analysis did not need.
    """
    found = {}
    for name, column in columns.items():
        times = as_times(column) if 1 < len(column) <= _MOST_TIMES else None
        if times is not None:
            steps = np.diff(times).astype(float) if times.dtype.kind == "M" else np.diff(times.astype(float))
            is_even = times.dtype.kind == "M" or np.allclose(steps, steps[0], rtol=1e-6, atol=0)
            if is_even and steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
                found[name] = times
    return found
