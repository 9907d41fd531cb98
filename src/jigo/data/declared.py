"""What a program asks of its data, and the named arrays that answer it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jigo.data.times import time_axes
from jigo.messages import data as say
from jigo.messages.text import joined

Size = int | str | None
Labels = tuple[str, ...]


class Use(NamedTuple):
    """How a program uses the levels of an index, or the elements that a size counts."""

    is_ordered: bool = False  # another order of them would give another answer
    is_number: bool = False  # the index enters arithmetic, as a count or a dose does


@dataclass(frozen=True)
class Declared:
    """One variable of the data block.

    Each size and bound is an integer literal, the name of a plain data variable, or None for anything else.
    A tuple is declared slot by slot, as `pair.1` and `pair.2`. `uses` finds the Use of a name when it is needed.
    """

    name: str
    integer: bool
    sizes: tuple[Size, ...] = ()
    lower: Size = None
    upper: Size = None
    uses: Callable[[str], Use] | None = field(default=None, compare=False, repr=False)
    matrix: bool = False  # then it is stored column by column, as compiled code reads it

    @property
    def use(self) -> Use:
        return self.uses(self.name) if self.uses else Use()

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_index(self) -> bool:
        """Whether it is an array of `int<lower=1, upper=J>`, so that it can hold levels and tell J."""
        return self.integer and self.rank > 0 and self.lower == 1 and self.upper is not None


def element_name(name: str, index: Sequence[int]) -> str:
    """Stan's name for the element at a 0-based index: `L[2,1]` for (1, 0)."""
    return f"{name}[{','.join(str(i + 1) for i in index)}]" if len(index) else name


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a variable came from. For a table, `rows` holds each value's row as a spreadsheet numbers it."""

    source: str = ""
    columns: Labels = ()
    rows: Sequence[int] | np.ndarray | None = None
    inferred: bool = False

    def locate(self, index: Sequence[int] = ()) -> str:
        """The place of the element at a 0-based index, such as `survey.csv, row 4, column '売上'`; may be empty."""
        parts = [self.source] if self.source else []
        if self.rows is not None and len(index) and index[0] < len(self.rows):
            parts.append(say.ROW(number=self.rows[index[0]]))
        if len(self.columns) == 1 or (len(index) > 1 and index[1] < len(self.columns)):
            parts.append(say.COLUMN(name=self.columns[index[1] if len(self.columns) > 1 else 0]))
        return joined(parts, say.BETWEEN_PLACES)

    def describe(self, name: str, index: Sequence[int] = ()) -> str:
        """An element's name, followed by its place where it has one."""
        element, place = element_name(name, index), self.locate(index)
        return say.AT_PLACE(name=element, place=place) if place else element


@dataclass(frozen=True, eq=False)
class Data(Mapping[str, np.ndarray]):
    """A mapping from names to int64 or float64 arrays; a scalar has shape ().

    `labels` is keyed by the name of a size (`J`) and by the name of each index variable that was given as text.
    `dropped` counts the rows that were left out for missing values, and `notes` say so. `spare` holds other columns
    of the tables, for plots.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    labels: Mapping[str, Labels] = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)
    dropped: int = 0
    notes: tuple[str, ...] = ()
    spare: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Data, (self.arrays, self.labels, self.origins, self.dropped, self.notes, time_axes(self.spare))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def describe(self, name: str, index: Sequence[int] = ()) -> str:
        """For messages: `y[3] (survey.csv, row 4, column '売上')` for the 0-based index (2,)."""
        return self.origins.get(name, Origin()).describe(name, index)

    def axis_labels(self, sizes: Sequence[Size]) -> tuple[Labels | None, ...]:
        """The labels along each dimension of a variable that is declared with these sizes."""
        return tuple(self.labels.get(size) if isinstance(size, str) else None for size in sizes)
