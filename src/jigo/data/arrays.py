"""Python values to int64 and float64 arrays, with every fault named by element."""

from __future__ import annotations

import math
import numbers
import reprlib
from decimal import Decimal
from typing import Any

import numpy as np

from jigo.data.declared import Declared, Origin, element_name
from jigo.messages.errors import DataError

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
            return cells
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
        raise DataError(f"{name} is missing (null). Give it a value.")
    sizes = ", ".join("…" if size is None else str(size) for size in variable.sizes)
    wanted = f"has {variable.rank} dimension{'s' * (variable.rank > 1)}, [{sizes}]" if sizes else "is one number"
    given = f"an array of shape {list(array.shape)}" if array.ndim else f"one value, {reprlib.repr(array.item())}"
    raise DataError(f"{name} {wanted} in the program, but the data gives {given}.")


def _cell_by_cell(cells: np.ndarray, variable: Declared, origin: Origin) -> np.ndarray:
    values = []
    labelled = variable.is_index and any(_is_label(cell) for cell in cells.flat)
    for position, cell in enumerate(cells.flat):
        if labelled and _is_label(cell):
            continue
        try:
            values.append(_number(cell, variable.integer))
            if labelled:
                raise ValueError(f"is the number {cell}, while other elements are text. Use one or the other")
        except ValueError as fault:
            index = [int(i) for i in np.unravel_index(position, cells.shape)]
            raise DataError(f"{origin.describe(variable.name, index)} {fault}.") from None
    return np.array(values, dtype=np.int64 if variable.integer else np.float64).reshape(cells.shape)


def _number(cell: Any, integer: bool) -> int | float:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, str) and not cell.strip()):
        raise ValueError("is missing. Stan data cannot have gaps: fill it in, or leave that observation out")
    if isinstance(cell, str) and cell.lower() in NOT_FINITE:
        cell = float(cell)
    if isinstance(cell, np.timedelta64) or not isinstance(cell, numbers.Real | Decimal | np.bool_):
        hint = ". Text becomes levels only in an array of int<lower=1, upper=J>" * (integer and isinstance(cell, str))
        raise ValueError(f"is {reprlib.repr(cell)}, which is not a number{hint}")
    try:
        real = float(cell)
    except OverflowError:
        raise ValueError("is too large for a 64-bit number") from None
    if not integer:
        return real
    if not math.isfinite(real) or int(cell) != cell:  # type: ignore[arg-type]
        raise ValueError(f"is {cell}, but the program declares it an int")
    if not -INTEGER_LIMIT <= (whole := int(cell)) < INTEGER_LIMIT:  # type: ignore[arg-type]
        raise ValueError(f"is {real:g}, which is too large for a 64-bit int")
    return whole


def _ragged(value: Any, name: str, origin: Origin) -> DataError:
    """The error for the first element whose length differs from that of its first sibling."""

    def length(item: Any) -> int | None:
        nested = isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0
        return len(item) if nested else None

    def extent(item: Any) -> str:
        count = length(item)
        if count is None:
            return "is missing" if item is None else "is a single value"
        return f"has {count} element{'s' * (count != 1)}"

    level: list[tuple[tuple[int, ...], Any]] = [((), value)]
    while level and len(level[0][0]) < 32:
        first_index, first = level[0]
        for index, item in level:
            if length(item) != length(first):
                return DataError(
                    f"{origin.describe(name, index)} {extent(item)}, but {element_name(name, first_index)} "
                    f"{extent(first)}. Stan's arrays cannot be ragged."
                )
        level = [((*at, i), part) for at, item in level if length(item) for i, part in enumerate(item)]
    return DataError(f"{origin.describe(name)} is not an array of numbers.")
