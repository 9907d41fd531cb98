"""Python values to int64 and float64 arrays, with every fault named by element."""

from __future__ import annotations

import datetime
import math
import numbers
import reprlib
from decimal import Decimal
from typing import Any

import numpy as np

from jigo.data.declared import Declared, Origin, element_name
from jigo.data.levels import label_of
from jigo.messages import data as say
from jigo.messages.errors import DataError
from jigo.messages.text import Text

NOT_FINITE = {"nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
INTEGER_LIMIT = 2**63


def to_array(value: Any, variable: Declared, origin: Origin) -> np.ndarray:
    """A copy of `value` with the declared rank: numbers of the declared type, or an index variable's labels."""
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):  # naming np.ma would import it
        value = value.tolist()
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise _ragged(value, variable.name, origin) from None
    array = _with_rank(array, variable, origin)
    if array.dtype.kind not in "biuf":
        cells = array if array.dtype.kind in "mM" else np.asarray(value, dtype=object).reshape(array.shape)
        if variable.is_index and cells.size and all(_is_label(cell) for cell in cells.flat):
            return np.fromiter(map(label_of, cells.flat), object).reshape(cells.shape)
        return _cell_by_cell(cells, variable, origin)
    if variable.matrix and array.ndim > 1:
        return np.array(array.swapaxes(-1, -2), dtype=np.float64, order="C").swapaxes(-1, -2)
    if not variable.integer:
        return np.array(array, dtype=np.float64, order="C")
    if array.dtype.kind in "uf" and array.size:
        # Past 2⁵³ a float may be a rounded integer, so those go back to the values as they were given.
        with np.errstate(invalid="ignore", over="ignore"):
            whole = (np.abs(array) < 2.0**53) & (np.trunc(array) == array)
        if not whole.all():
            return _cell_by_cell(np.asarray(value, dtype=object).reshape(array.shape), variable, origin)
    return np.array(array, dtype=np.int64, order="C")


def _is_label(cell: object) -> bool:
    if isinstance(cell, datetime.date | np.datetime64):
        return bool(cell == cell)  # which NaT is not
    return isinstance(cell, str) and bool(cell.strip())


def _with_rank(array: np.ndarray, variable: Declared, origin: Origin) -> np.ndarray:
    """JSON's `[]` hides its inner sizes, and R drops the dimensions of size 1."""
    if array.ndim == variable.rank:
        return array
    if array.size == 0 and array.ndim < variable.rank:
        return array.reshape(array.shape + (0,) * (variable.rank - array.ndim))
    if array.dtype.kind in "biuf" and array.ndim == sum(size != 1 for size in variable.sizes):
        return np.expand_dims(array, [axis for axis, size in enumerate(variable.sizes) if size == 1])
    name = origin.describe(variable.name)
    if array.ndim == 0 and array.item() is None:
        raise DataError(say.NULL(name=name))
    sizes = ", ".join("…" if size is None else str(size) for size in variable.sizes)
    wanted = (say.IS_ONE_NUMBER, say.HAS_DIMENSION, say.HAS_DIMENSIONS)[min(variable.rank, 2)]
    given = say.AN_ARRAY(shape=list(array.shape)) if array.ndim else say.ONE_VALUE(value=reprlib.repr(array.item()))
    raise DataError(say.OTHER_RANK(name=name, wanted=wanted(rank=variable.rank, sizes=sizes), given=given))


class _BadCellError(Exception):
    """A message that still lacks its place, and its other fields."""

    def __init__(self, text: Text, **fields: object) -> None:
        self.text, self.fields = text, fields


def _cell_by_cell(cells: np.ndarray, variable: Declared, origin: Origin) -> np.ndarray:
    values = []
    labelled = variable.is_index and any(_is_label(cell) for cell in cells.flat)
    for position, cell in enumerate(cells.flat):
        if labelled and _is_label(cell):
            continue
        try:
            values.append(_number(cell, variable.integer))
            if labelled:
                raise _BadCellError(say.NUMBER_AMONG_TEXT, cell=cell)
        except _BadCellError as fault:
            index = [int(i) for i in np.unravel_index(position, cells.shape)]
            raise DataError(fault.text(place=origin.describe(variable.name, index), **fault.fields)) from None
    return np.array(values, dtype=np.int64 if variable.integer else np.float64).reshape(cells.shape)


def _number(cell: Any, integer: bool) -> int | float:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, str) and not cell.strip()):
        raise _BadCellError(say.MISSING, shown="", others="")
    if isinstance(cell, str) and cell.lower() in NOT_FINITE:
        cell = float(cell)
    if isinstance(cell, np.timedelta64) or not isinstance(cell, numbers.Real | Decimal | np.bool_):
        hint = say.ONLY_INDICES if integer and isinstance(cell, str) else ""
        raise _BadCellError(say.NOT_A_NUMBER, cell=reprlib.repr(cell), hint=hint)
    try:
        real = float(cell)
    except (OverflowError, ValueError):
        raise _BadCellError(say.TOO_LARGE) from None
    if not integer:
        return real
    if not math.isfinite(real) or int(cell) != cell:  # type: ignore[arg-type]
        raise _BadCellError(say.NOT_AN_INT, cell=cell)
    if not -INTEGER_LIMIT <= (whole := int(cell)) < INTEGER_LIMIT:  # type: ignore[arg-type]
        raise _BadCellError(say.HUGE_INT, cell=real)
    return whole


def _ragged(value: Any, name: str, origin: Origin) -> DataError:
    """The error for the first element whose length differs from that of its first sibling."""

    def length(item: Any) -> int | None:
        nested = isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0
        return len(item) if nested else None

    def extent(item: Any) -> str:
        count = length(item)
        if count is None:
            return say.IS_MISSING if item is None else say.IS_SINGLE
        return say.HAS_ELEMENT if count == 1 else say.HAS_ELEMENTS(count=count)

    level: list[tuple[tuple[int, ...], Any]] = [((), value)]
    while level and len(level[0][0]) < 32:
        first_index, first = level[0]
        for index, item in level:
            if length(item) != length(first):
                places = {"place": origin.describe(name, index), "first": element_name(name, first_index)}
                return DataError(say.RAGGED(extent=extent(item), usual=extent(first), **places))
        level = [((*at, i), part) for at, item in level if length(item) for i, part in enumerate(item)]
    return DataError(say.NOT_AN_ARRAY(name=origin.describe(name)))
