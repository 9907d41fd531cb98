"""A table's columns: the values that programs read, and the cells that people see."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from jigo.messages.pages import BARS

MISSING = "-"
ROUNDING = 1e-15  # a relative spread below this is a few last bits: the quantity is a constant


def rounded(value: float, error: float = math.nan) -> str:
    """`value` with its last digit about as large as `error`; with no error, to six significant digits."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else str(float(value))
    if not 0 < error < math.inf:
        return str(int(value)) if float(value).is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    place = round(math.log10(error))
    value = (round(float(value), -place) if abs(value) < 1e308 else value) + 0.0
    leading = math.floor(math.log10(abs(value))) if value else place
    place = max(place, leading - 15)
    if place > 3 or (place < -5 and leading < -4):
        return f"{value:.{max(leading - place, 0)}e}" if value else "0"
    return f"{value:.{max(-place, 0)}f}"


@dataclass(frozen=True, eq=False)
class Column:
    """`fields` are the named values that CSV, JSON and data frames get, and `cell(row)` is what is displayed.

    A column with no heading is only exported, and one with no fields is only displayed.
    """

    heading: str | None
    fields: Mapping[str, Sequence[Any] | np.ndarray]
    cell: Callable[[int], str]
    kind: Literal["text", "number", "bars"] = "number"

    @classmethod
    def text(cls, key: str, heading: str | None, values: Iterable[str]) -> Column:
        """Words: a Text follows the table's language, and any other string stays as it is."""
        cells = list(values)
        return cls(heading, {key: cells}, cells.__getitem__, "text")

    @classmethod
    def numbers(cls, key: str, heading: str | None, values: Any, error: Any = math.nan, *, spec: str = "") -> Column:
        """Numbers rounded to their `error`, or formatted by a `spec` such as ".2f". NaN shows as a dash."""
        array = np.asarray(values)
        errors = np.broadcast_to(error, array.shape)

        def cell(row: int) -> str:
            value = float(array[row])
            return format(value, spec) if spec and math.isfinite(value) else rounded(value, errors[row])

        return cls(heading, {key: array}, cell)

    @classmethod
    def intervals(cls, key: str, heading: str, pieces: Sequence[Sequence[Any]], error: Any = math.nan) -> Column:
        """A region for each row: pairs of arrays (low, high), with NaN in the pieces that a row lacks.

        `error` broadcasts against (pieces, 2, rows). The fields are the outer ends, then the ends of each gap.
        """
        ends = np.asarray(pieces, dtype=float)
        errors = np.broadcast_to(error, ends.shape)
        fields = {f"{key}_low": ends[0, 0], f"{key}_high": np.fmax.reduce(ends[:, 1])}
        for gap in range(1, len(ends)):
            fields[f"{key}_gap{gap}_low"] = np.where(np.isnan(ends[gap, 0]), np.nan, ends[gap - 1, 1])
            fields[f"{key}_gap{gap}_high"] = ends[gap, 0]

        def cell(row: int) -> str:
            present = np.flatnonzero(~np.isnan(ends[:, 0, row]))
            pairs = (", ".join(map(rounded, ends[piece, :, row], errors[piece, :, row])) for piece in present)
            return " ∪ ".join(f"[{pair}]" for pair in pairs) or MISSING

        return cls(heading, fields, cell)

    @classmethod
    def bars(cls, heading: str, heights: np.ndarray) -> Column:
        """A small histogram for each row of `heights`."""

        def cell(row: int) -> str:
            top = heights[row].max()
            if not 0 < top < math.inf:
                return ""
            levels = np.ceil(heights[row] / top * (len(BARS) - 1) - 0.05).astype(int)
            return "".join(BARS[level] for level in levels.clip(min=0))

        return cls(heading, {}, cell, "bars")

    def at(self, rows: Sequence[int] | np.ndarray) -> Column:
        fields = {key: [values[row] for row in rows] for key, values in self.fields.items()}
        return replace(self, fields=fields, cell=lambda row: self.cell(rows[row]))
