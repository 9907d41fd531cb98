"""The horizontal positions of a series: a column of the data, the labels of an index, or values that are given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jigo.data import Data, Declared
from jigo.data.spelling import fold, listing, suggestion
from jigo.data.times import as_numbers, as_times
from jigo.messages import plots as say
from jigo.messages.errors import UsageError
from jigo.present.plots.quantities import Group


class Abscissa(NamedTuple):
    """`values` are numbers or NumPy's dates. Text that is neither stands at 1, 2, ... and gives the `ticks`."""

    title: str
    values: np.ndarray
    ticks: Sequence[str] = ()

    @classmethod
    def of(cls, title: str, column: np.ndarray) -> Abscissa:
        numbers = as_numbers(column.astype(str).tolist()) if column.dtype.kind in "OU" else None
        values = as_times(column) if numbers is None else np.array(numbers)
        return (
            cls(title, np.arange(1, len(column) + 1), column.astype(str).tolist())
            if values is None
            else cls(title, values)
        )


def own_abscissa(group: Group) -> Abscissa:
    """A vector's labels, or else its indices."""
    if labels := group.variable.axis_labels(len(group.index)):
        return Abscissa.of("", np.array(labels))
    return Abscissa(say.INDEX, group.whole_axes()[0][1] + 1)


def find_abscissa(x: str | ArrayLike, group: Group, data: Data, declared: Sequence[Declared]) -> Abscissa:
    """The reading of `x` that has a value for each element along the series' first axis, or else along its last."""
    if not group.shape:
        raise UsageError(say.NOT_A_SERIES(name=group.title))
    if isinstance(x, str):
        title, columns = x, list(_readings(x, data, declared))
    else:
        title, columns = str(getattr(x, "name", None) or ""), [np.ravel(np.asarray(x))]
    # A part of a variable takes the part of a column that fits the whole variable.
    wanted = [(length, np.arange(length)) for length in (group.shape[0], group.shape[-1])]
    for length, places in [*group.whole_axes(), *wanted] if isinstance(x, str) else [*wanted, *group.whole_axes()]:
        if (column := next((column for column in columns if len(column) == length), None)) is not None:
            return Abscissa.of(title, column[places])
    raise UsageError(say.X_LENGTH(name=group.title, shape=list(group.shape), x=title or "x", count=len(columns[0])))


def _readings(name: str, data: Data, declared: Sequence[Declared]) -> Iterator[np.ndarray]:
    """The column row by row, and then its one value for each level of any index with which it goes."""
    columns = _columns(data)
    if (key := next((key for key in (name, *columns) if key in columns and fold(key) == fold(name)), None)) is None:
        hint = suggestion(name, columns) or say.COLUMNS_ARE(names=listing(columns)) if columns else ""
        raise UsageError(say.NO_X(name=name, hint=hint))
    variable, column = columns[key]
    for index in (index for index in declared if index.is_index and data[index.name].shape == column.shape):
        levels, first_rows, codes = np.unique(data[index.name], return_index=True, return_inverse=True)
        count = int(data[index.upper]) if isinstance(index.upper, str) and index.upper in data else index.upper
        if index.name == variable and isinstance(count, int):
            yield np.array(data.labels.get(variable) or np.arange(1, count + 1))
        elif len(levels) == count and np.array_equal(column[first_rows][codes], column):
            yield column[first_rows]
    yield column


def _columns(data: Data) -> dict[str, tuple[str, np.ndarray]]:
    """Each column under its heading and under its variable's name, with that variable."""
    found = {name: ("", column) for name, column in data.spare.items()}
    for name, values in data.items():
        headings = data.origins[name].columns if name in data.origins else ()
        if values.ndim == 1:
            column = np.array(data.labels[name])[values - 1] if name in data.labels else values
            found |= dict.fromkeys((name, *headings), (name, column))
        elif values.ndim == 2 and len(headings) == values.shape[1]:
            found |= {heading: ("", column) for heading, column in zip(headings, values.T, strict=True)}
    return found
