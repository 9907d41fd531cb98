"""Bind the program's data variables to files, frames, mappings and NAME=VALUE words."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jigo.data.binding import Cells, Given, available_names, bind, is_supplied
from jigo.data.declared import Data, Declared, Labels
from jigo.data.forked import safe_after_fork
from jigo.data.groups import assign_levels, level_key, take_rows
from jigo.data.levels import Coded, encode, find_levels, stated_levels
from jigo.data.missing import drop_incomplete
from jigo.data.options import optional_choice
from jigo.data.sizes import infer_sizes
from jigo.data.sources import Columns, Sources, known_variable, open_sources
from jigo.data.spare import spare_columns
from jigo.data.spelling import PLAIN_NUMBER, fold, listing, suggestion
from jigo.messages import data as say
from jigo.messages.errors import DataError, LimitError, UsageError
from jigo.messages.text import joined

Levels = Mapping[str, Sequence[object]]
_MOST_EMPTY = 2**59  # NumPy counts the bytes of the other axes


@safe_after_fork
def gather(
    declared: Sequence[Declared],
    sources: Any,
    *,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    levels: Levels | None = None,
    decimal: str | None = None,
    missing: str | None = None,
) -> Data:
    """The declared variables from one source or a list of them: paths, frames, mappings and NAME=VALUE words.

    `columns` binds a variable to a column or a list of columns, `levels` states an index variable's labels in
    order, and `decimal` states a table's decimal mark. With `missing="drop"`, rows that lack a value are left out.
    """
    opened = open_sources(declared, sources, columns, encoding=encoding, sheet=sheet, decimal=decimal)
    stated, labelled = _stated(declared, levels)
    opened = _complete_rows(declared, opened, stated, missing)
    data = _complete(declared, bind(declared, opened, labelled), stated, opened)
    for earlier in (holder.values for holder in opened.named if isinstance(holder.values, Data)):
        kept = {name for name in data if name in earlier and np.array_equal(data[name], earlier[name])}
        labels = {name: value for name, value in earlier.labels.items() if name in kept}
        origins = {name: value for name, value in earlier.origins.items() if name in kept}
        data = replace(data, labels={**labels, **data.labels}, origins={**data.origins, **origins})
        if len(kept) == len(data):
            data = replace(data, dropped=earlier.dropped, notes=earlier.notes, spare=earlier.spare)
    return data


def _complete_rows(
    declared: Sequence[Declared], opened: Sources, stated: Mapping[str, Labels], missing: str | None, by: str = ""
) -> Sources:
    optional_choice("missing", missing, ("refuse", "drop"))
    if missing != "drop":
        return opened
    levels = {variable.name: stated.get(level_key(variable), ()) for variable in declared if variable.is_index}
    return drop_incomplete(declared, opened, levels, _splitters(opened, by) if by else ())


def _splitters(opened: Sources, by: str) -> list[Cells]:
    found = []
    for table in opened.tables:
        position = table.find(by, exact=True)
        if position is not None or (position := table.find(by, exact=False)) is not None:
            found.append(Cells(table, position))
    return found


@safe_after_fork
def gather_by(
    declared: Sequence[Declared],
    sources: Any,
    by: str,
    *,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    levels: Levels | None = None,
    decimal: str | None = None,
    missing: str | None = None,
) -> dict[str, Data | DataError]:
    """As `gather`, once for each value of the column `by`, in natural order. Other sources serve every group.

    A group whose own rows are at fault has its error in place of its data.
    """
    if not isinstance(by, str):
        raise UsageError(say.BAD_BY(by=by))
    opened = open_sources(declared, sources, columns, also=[by], encoding=encoding, sheet=sheet, decimal=decimal)
    stated, labelled = _stated(declared, levels)
    opened = _complete_rows(declared, opened, stated, missing, by)
    keys = {table: (table.labels(position), table.origin([position])) for table, position in _splitters(opened, by)}
    if not keys:
        known = [name for table in opened.tables for name in table.names]
        others = say.COLUMNS_ARE(names=listing(known)) if known else say.ONLY_TABLES_SPLIT
        raise DataError(say.NO_SPLITTER(by=by, hint=suggestion(by, known) or others))
    splitter, rows = Declared(by, True, (None,)), {}
    coded, origin = next(iter(keys.values()))
    groups = find_levels({splitter: coded[np.arange(len(coded.codes))]}, {by: origin})
    if not groups:
        raise DataError(say.NO_ROWS_TO_SPLIT(source=origin.source))
    for table, (coded, origin) in keys.items():
        numbers = encode(splitter, coded, groups, origin)
        ends = np.cumsum(np.bincount(numbers, minlength=len(groups) + 1))
        rows[table] = np.split(np.argsort(numbers, kind="stable"), ends[1:-1])

    def split(chosen: Sequence[int]) -> list[dict[str, Given]]:
        return _bind_groups(
            declared, opened, labelled, {table: [own[i] for i in chosen] for table, own in rows.items()}, by
        )

    parts: dict[str, Data | DataError] = dict.fromkeys(groups, Data())
    sound: Sequence[int] = range(len(groups))
    try:
        given = split(sound)
    except DataError:
        # The sound groups are then read together again, since a whole column decides how its numbers are written.
        for i, group in enumerate(groups):
            try:
                split([i])
            except DataError as error:
                parts[group] = error
        if not (sound := [i for i in sound if isinstance(parts[groups[i]], Data)]):
            raise
        given = split(sound)
    for i, part in zip(sound, given, strict=True):
        try:
            parts[groups[i]] = _complete(declared, part, stated, opened)
        except DataError as error:
            parts[groups[i]] = error
    return parts


def _bind_groups(
    declared: Sequence[Declared], opened: Sources, labelled: set[str], rows: Mapping[Any, list[np.ndarray]], by: str
) -> list[dict[str, Given]]:
    """The variables of each group, where `rows` holds the groups' rows in each table that is split."""
    merged = {table: table.take(np.concatenate(groups)) for table, groups in rows.items()}
    given = bind(declared, replace(opened, tables=[merged.get(table, table) for table in opened.tables]), labelled)
    if not any(bound.table in merged.values() for bound in given.values()):
        raise DataError(say.NOTHING_TO_SPLIT(by=by))
    parts = [dict(given) for _ in next(iter(rows.values()))]
    for table, groups in rows.items():
        start, own = 0, {name: bound for name, bound in given.items() if bound.table is merged[table]}
        for part, group in zip(parts, groups, strict=True):
            positions, alone = np.arange(start, start := start + len(group)), table.take(group)
            part.update({name: replace(take_rows(bound, positions), table=alone) for name, bound in own.items()})
    return parts


@safe_after_fork
def supplied(
    declared: Sequence[Declared], sources: Any, labelled: Levels, columns: Any, earlier: Data | None, **options: Any
) -> tuple[set[str], Columns]:
    """The variables that the sources give outright, and `columns` with the bindings that carry over from `earlier`."""
    origins = earlier.origins if earlier else {}
    before = {name: origin.columns for name, origin in origins.items() if origin.columns not in ((), (name,))}
    headings = [heading for some in before.values() for heading in some if not re.fullmatch(PLAIN_NUMBER, heading)]
    options.pop("missing", None)
    opened = open_sources(declared, sources, columns, also=headings, **options)
    named = {str(name) for holder in opened.named for name in holder.values}
    present = {fold(name) for table in opened.tables for name in table.names}
    present |= {fold(name) for name in named - {variable.name for variable in declared}}
    carried = {
        name: some if len(some) > 1 else some[0]
        for name, some in before.items()
        if name not in named and name not in opened.columns and present.intersection(map(fold, some))
    }
    opened.columns.update(carried)
    return {variable.name for variable in declared if is_supplied(variable, declared, opened)}, {
        **(columns or {}),
        **carried,
    }


def _stated(declared: Sequence[Declared], levels: Levels | None) -> tuple[dict[str, Labels], set[str]]:
    """The stated levels by size, and the variables whose own levels were stated."""
    if not isinstance(levels or {}, Mapping):
        raise UsageError(say.BAD_LEVELS)
    variables, stated = {variable.name: variable for variable in declared}, {}
    for name, labels in (levels or {}).items():
        variable = known_variable(name, variables)
        if not variable.is_index and not (variable.integer and variable.rank == 0):
            raise UsageError(say.NO_LEVELS(name=name))
        stated[level_key(variable) if variable.rank else name] = stated_levels(name, labels)
    return stated, {name for name in levels or {} if variables[name].rank}


def _complete(
    declared: Sequence[Declared], given: dict[str, Given], stated: Mapping[str, Labels], opened: Sources
) -> Data:
    for variable in declared:
        if variable.rank == 0 and variable.name in given and given[variable.name].table is not None:
            given[variable.name] = _single_value(variable, given[variable.name])
    labels = assign_levels(declared, given, stated)
    arrays = {name: bound.value for name, bound in given.items() if not isinstance(bound.value, Coded)}
    origins = {name: bound.origin for name, bound in given.items()}
    infer_sizes(declared, arrays, origins, labels)
    for variable in declared:
        if variable.rank == 2 and isinstance(size := variable.sizes[1], str) and variable.name in given:
            if names := given[variable.name].column_labels:
                # Two matrices of one width with different columns leave that size without labels.
                labels[size] = names if labels.get(size, names) == names else ()
        elif variable.name not in arrays and any(_is_zero(size, arrays) for size in variable.sizes):
            shape = [
                max(int(arrays.get(size, 0) if isinstance(size, str) else size or 0), 0) for size in variable.sizes
            ]
            if math.prod(filter(None, shape)) > _MOST_EMPTY:
                raise LimitError(say.HUGE_EMPTY(name=variable.name, shape=shape))
            arrays[variable.name] = np.empty(shape, dtype=np.int64 if variable.integer else np.float64)
    if missing := [variable for variable in declared if variable.name not in arrays]:
        raise _missing(missing, declared, opened)
    ordered = {variable.name: arrays[variable.name] for variable in declared}
    tables = dict.fromkeys(bound.table for bound in given.values() if bound.table is not None)
    used = {*arrays, *(column for origin in origins.values() for column in origin.columns)}
    spare = spare_columns(tables, [holder.values for holder in opened.named], used)
    labels = {name: names for name, names in labels.items() if names}
    return Data(ordered, labels, origins, opened.dropped, opened.notes, spare)


def _is_zero(size: int | str | None, arrays: Mapping[str, np.ndarray]) -> bool:
    """Stan lets the data leave out an array that has no elements."""
    return bool(arrays[size] == 0) if isinstance(size, str) and size in arrays else size == 0


def _single_value(variable: Declared, column: Given) -> Given:
    """A scalar from a table: a column that has the same value in every row."""
    values, origin = column.value, column.origin
    assert isinstance(values, np.ndarray)
    if not len(values):
        raise DataError(say.SCALAR_NO_ROWS(name=origin.describe(variable.name)))
    if len(other := np.flatnonzero(values != values[0])):
        places = {"here": origin.locate([0]), "there": origin.locate([other[0]])}
        raise DataError(say.SCALAR_VARIES(name=variable.name, first=values[0], second=values[other[0]], **places))
    return Given(values[0, ...], replace(origin, rows=None))


def _missing(missing: Sequence[Declared], declared: Sequence[Declared], opened: Sources) -> DataError:
    inferable = {size for lacking in missing for size in (*lacking.sizes, lacking.is_index and lacking.upper)}
    missing = [variable for variable in missing if variable.name not in inferable] or missing
    first, used = missing[0], {variable.name for variable in declared}
    unused = [name for name in available_names(opened) if name not in used]
    message = say.NO_VALUE(names=", ".join(variable.name for variable in missing))
    if opened.tables and first.rank and not unused:
        message += say.ADD_A_COLUMN
    elif opened.tables and first.rank:
        sources = joined((table.source for table in opened.tables), say.AND)
        example = say.TWO_COLUMNS if first.rank > 1 else say.ONE_COLUMN
        message += say.BIND_A_COLUMN(sources=sources, columns=listing(unused), name=first.name, example=example)
    elif not first.rank:
        message += say.GIVE_A_VALUE(name=first.name)
    return DataError(message + suggestion(first.name, unused))
