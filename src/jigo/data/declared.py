"""What a program asks of its data, and the named arrays that answer it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

Size = int | str | None
Labels = tuple[str, ...]


@dataclass(frozen=True)
class Declared:
    """One variable of the data block.

    Each size and bound is an integer literal, the name of a plain data variable, or None for anything else.
    A tuple is declared slot by slot, as `pair.1` and `pair.2`. `ordered` marks an ordinal outcome, whose
    levels must not be put in alphabetical order.
    """

    name: str
    integer: bool
    sizes: tuple[Size, ...] = ()
    lower: Size = None
    upper: Size = None
    ordered: bool = False
    matrix: bool = False  # then it is stored column by column, as compiled code reads it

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
            parts.append(f"row {self.rows[index[0]]}")
        if len(self.columns) == 1 or (len(index) > 1 and index[1] < len(self.columns)):
            parts.append(f"column {self.columns[index[1] if len(self.columns) > 1 else 0]!r}")
        return ", ".join(parts)

    def describe(self, name: str, index: Sequence[int] = ()) -> str:
        """An element's name, followed by its place where it has one."""
        place = self.locate(index)
        return element_name(name, index) + (f" ({place})" if place else "")


@dataclass(frozen=True, eq=False)
class Data(Mapping[str, np.ndarray]):
    """A mapping from names to int64 or float64 arrays; a scalar has shape ().

    `labels` is keyed by the name of a size (`J`) and by the name of each index variable that was given as text.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    labels: Mapping[str, Labels] = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)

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
