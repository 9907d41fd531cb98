"""From what the user passed as data, to a formula's model frame and to its program's data."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
import polars as pl

from jigo.data.forked import safe_after_fork
from jigo.data.frames import read_frame
from jigo.data.sources import WORD, open_sources
from jigo.data.spelling import fold, tidy
from jigo.data.table import DataTable
from jigo.formula.binding import bind_frame
from jigo.formula.families import Family, find_family
from jigo.formula.frame import Frame, check_predictors, model_frame
from jigo.formula.header import Specification
from jigo.formula.outcomes import check_additions
from jigo.formula.parsing import Formula, parse_formula
from jigo.formula.rows import Rows
from jigo.messages import formula as say
from jigo.messages.errors import DataError, UsageError

Reading = Mapping[str, object]  # the options of `Model.read`


class Sources(NamedTuple):
    """The arguments of `Model.read`."""

    data: list[object]
    reading: dict[str, object]


class Read(NamedTuple):
    frame: Frame
    rows: Rows
    sources: Sources


def checked(specification: Specification, table_columns: Sequence[str] = ()) -> tuple[Formula, Family]:
    """All that can be refused before there is a table."""
    formula, family = parse_formula(specification.formula, table_columns), find_family(specification.family)
    check_additions(formula, family)
    check_predictors(formula, family)
    return formula, family


@safe_after_fork
def read_table(
    specification: Specification, data: object, reading: Reading, learnt: Mapping[str, object], *, to_fit: bool
) -> Read:
    formula, family = checked(specification, cast(Sequence[str], learnt.get("columns", ())))
    wanted = [*formula.outcome_columns(), *formula.predictor_columns()]
    table, others = _open_table(data, wanted, reading)
    rows = Rows(table, {}, copy.deepcopy(dict(learnt)))
    if "." in wanted and "columns" not in learnt:
        columns = rows.remember("columns", lambda: [tidy(name) for name in table.names if name.strip()])
        formula, family = checked(specification, columns)
        wanted = [*formula.outcome_columns(), *formula.predictor_columns()]
    complete = np.arange(rows.count)
    if reading.get("missing") == "drop":
        complete = table.complete_rows([position for name in wanted if (position := rows.find(name)) is not None])
    if not len(complete):
        raise DataError(say.NO_ROWS(source=table.source))
    levels = cast(Mapping[str, Sequence[object]], reading.get("levels") or {})
    if not isinstance(levels, Mapping):
        raise UsageError(say.BAD_LEVELS)
    own_levels = {name: labels for name, labels in levels.items() if fold(name) in map(fold, wanted)}
    rows = Rows(table if len(complete) == rows.count else table.take(complete), own_levels, rows.learnt)
    predictors = {
        *formula.predictor_columns(),
        *(trials.columns if (trials := formula.additions.get("trials")) else ()),
    }
    rows.remember("outcome columns", lambda: [name for name in formula.outcome_columns() if name not in predictors])
    frame = model_frame(formula, family, rows, to_fit=to_fit)
    binding = bind_frame(frame, table, complete)
    options = {
        "columns": binding.columns | dict(cast(Mapping[str, str], reading.get("columns") or {})),
        "levels": binding.levels | {name: labels for name, labels in levels.items() if name not in own_levels},
    }
    return Read(
        frame,
        rows,
        Sources(
            [binding.table, {size: len(labels) for size, labels in binding.levels.items()}, *others],
            {**reading, **options},
        ),
    )


def _open_table(data: object, wanted: Sequence[str], reading: Reading) -> tuple[DataTable, list[object]]:
    """The one table, and the other sources, which are for data that a user has added to the program."""
    sources = list(data) if isinstance(data, list | tuple) else [] if data is None else [data]
    options = {key: reading[key] for key in ("encoding", "sheet", "decimal") if key in reading}
    tables, others = list[DataTable](), list[object]()
    for source in sources:
        if isinstance(source, str) and WORD.fullmatch(source) and len(sources) > 1:
            others.append(source)
            continue
        opened = open_sources([], source, None, also=wanted, **options)  # type: ignore[arg-type]
        named = opened.named[0] if opened.named else None
        if named is None:
            tables += opened.tables
        elif len(sources) == 1 or not set(wanted).isdisjoint(named.values):
            tables.append(_table_of(named.values, named.source or say.THE_DATA))
        else:
            others.append(source)
    if len(tables) != 1:
        raise UsageError(say.NEEDS_ONE_TABLE(count=len(tables)))
    return tables[0], others


def _table_of(columns: Mapping[str, object], source: str) -> DataTable:
    """A single value stands for a column that has it in every row."""
    try:
        series = [_series(values) for values in columns.values()]
    except (ValueError, TypeError):
        raise DataError(say.UNEQUAL_COLUMNS(source=source)) from None
    sizes = {len(column) for column, values in zip(series, columns.values(), strict=True) if not np.isscalar(values)}
    if len(sizes) > 1:
        raise DataError(say.UNEQUAL_COLUMNS(source=source))
    count = max(sizes, default=1)
    series = [column if len(column) == count else column.gather(np.zeros(count, int)) for column in series]
    return DataTable(source, list(map(str, columns)), series, range(1, count + 1))


def _series(values: object) -> pl.Series:
    """As the column of a data frame is read, so that gaps and ordered categories are kept."""
    if isinstance(values, pl.Series):
        return values
    return read_frame(pd.Series(values).to_frame("column").reset_index(drop=True), "", None).columns[0]
