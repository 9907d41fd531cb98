"""A formula that has met its table: what it learnt there, and how it reads other rows in the same way."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from jigo.data.declared import Data, Labels
from jigo.formula.header import Specification

if TYPE_CHECKING:
    from jigo.formula.program import Program
    from jigo.formula.reading import Reading, Sources

# Numbers, or codes into labels.
Column = tuple[NDArray[np.float64], None] | tuple[NDArray[np.int64], Labels]


@dataclass(frozen=True)
class Design:
    """`learnt` holds levels, centres and knots. `table` holds the columns that the formula read, and `rows` numbers
    their rows as the source does. `default_priors` are the statements that jigo chose.
    """

    specification: Specification
    learnt: Mapping[str, object]
    table: Mapping[str, Column]
    rows: NDArray[np.int64]
    default_priors: Sequence[str]

    def of(self, data: Data) -> Design:
        """With only the rows that this data has, as that of one group has."""
        numbers = next((origin.rows for origin in data.origins.values() if origin.rows is not None), None)
        if numbers is None or len(numbers) == len(self.rows):
            return self
        chosen = np.isin(self.rows, numbers)
        table = {name: cast(Column, (values[chosen], labels)) for name, (values, labels) in self.table.items()}
        return replace(self, table=table, rows=self.rows[chosen])

    @functools.cached_property
    def columns(self) -> dict[str, NDArray[np.float64] | NDArray[np.object_]]:
        return {
            name: cast(NDArray[np.float64], values)
            if labels is None
            else np.array(labels, dtype=object)[values.astype(int)]
            for name, (values, labels) in self.table.items()
        }

    @property
    def outcome_columns(self) -> Sequence[str]:
        return cast(Sequence[str], self.learnt["outcome columns"])

    def translate(self, data: object, reading: Reading) -> Sources:
        """New rows, in the table's own columns, as data for the program. They need no outcome."""
        from jigo.formula.reading import read_table

        return read_table(self.specification, data, reading, self.learnt, to_fit=False).sources

    def to_plain(self) -> dict[str, object]:
        """For a saved fit: text, numbers and arrays."""
        fields = ("learnt", "table", "rows", "default_priors")
        return {"specification": list(self.specification), **{name: getattr(self, name) for name in fields}}

    @classmethod
    def from_plain(cls, plain: Mapping[str, object]) -> Design:
        specification = Specification(*cast(list[str], plain["specification"]))
        return cls(**{**plain, "specification": specification})  # type: ignore[arg-type]


def learn_design(
    specification: Specification, data: object, reading: Reading, earlier: Design | None, uncentred: Sequence[str]
) -> tuple[Design, Program, Sources]:
    """A program that was written for an `earlier` table keeps that one's levels and knots."""
    from jigo.formula.program import write_program
    from jigo.formula.reading import read_table
    from jigo.formula.rows import Factor

    frame, rows, sources = read_table(specification, data, reading, earlier.learnt if earlier else {}, to_fit=True)
    program = write_program(specification, frame, uncentred)
    table: dict[str, Column] = {
        name: (column.codes, column.levels) if isinstance(column, Factor) else (column, None)
        for name, column in rows.read.items()
    }
    priors = earlier.default_priors if earlier else [line.partition(";")[0] for line in program.priors]
    return Design(specification, rows.learnt, table, np.asarray(rows.table.rows), priors), program, sources
