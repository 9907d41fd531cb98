"""Bind the program's data variables to files, frames, mappings and NAME=VALUE words."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jigo.data.binding import Given, available_names, bind
from jigo.data.declared import Data, Declared, Labels
from jigo.data.forked import safe_after_fork
from jigo.data.groups import assign_levels, level_key, take_rows
from jigo.data.levels import Coded, encode, find_levels, stated_levels
from jigo.data.sizes import infer_sizes
from jigo.data.sources import Columns, Sources, known_variable, open_sources
from jigo.data.spelling import PLAIN_NUMBER, fold, listing, suggestion
from jigo.messages.errors import DataError, LimitError, UsageError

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
) -> Data:
    """The declared variables from one source or a list of them: paths, frames, mappings and NAME=VALUE words.

    `columns` binds a variable to a column or a list of columns, `levels` states an index variable's labels in
    order, and `decimal` states a table's decimal mark.
    """
    opened = open_sources(declared, sources, columns, encoding=encoding, sheet=sheet, decimal=decimal)
    stated, labelled = _stated(declared, levels)
    data = _complete(declared, bind(declared, opened, labelled), stated, opened)
    for earlier in (one.values for one in opened.named if isinstance(one.values, Data)):
        kept = {name for name in data if name in earlier and np.array_equal(data[name], earlier[name])}
        labels = {name: value for name, value in earlier.labels.items() if name in kept}
        origins = {name: value for name, value in earlier.origins.items() if name in kept}
        data = Data(data.arrays, {**labels, **data.labels}, {**data.origins, **origins})
    return data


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
) -> dict[str, Data | DataError]:
    """As `gather`, once for each value of the column `by`, in natural order. Other sources serve every group.

    A group whose own rows are at fault has its error in place of its data.
    """
    if not isinstance(by, str):
        raise UsageError(f"by must be the name of one column, not {by!r}.")
    opened = open_sources(declared, sources, columns, also=[by], encoding=encoding, sheet=sheet, decimal=decimal)
    stated, labelled = _stated(declared, levels)
    keys = {}
    for table in opened.tables:
        position = table.find(by, exact=True)
        if position is not None or (position := table.find(by, exact=False)) is not None:
            keys[table] = table.labels(position), table.origin([position])
    if not keys:
        known = [name for table in opened.tables for name in table.names]
        others = f" The columns are {listing(known)}." if known else " Only a table or a data frame can be split."
        raise DataError(f"The data has no column {by!r} to split by.{suggestion(by, known) or others}")
    splitter, rows = Declared(by, True, (None,)), {}
    coded, origin = next(iter(keys.values()))
    groups = find_levels({splitter: coded[np.arange(len(coded.codes))]}, {by: origin})
    if not groups:
        raise DataError(f"{origin.source} has no rows to split.")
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
    joined = {table: table.take(np.concatenate(groups)) for table, groups in rows.items()}
    given = bind(declared, replace(opened, tables=[joined.get(one, one) for one in opened.tables]), labelled)
    if not any(one.table in joined.values() for one in given.values()):
        raise DataError(f"No variable comes from the table that has the column {by!r}, so there is nothing to split.")
    parts = [dict(given) for _ in next(iter(rows.values()))]
    for table, groups in rows.items():
        start, own = 0, {name: one for name, one in given.items() if one.table is joined[table]}
        for part, group in zip(parts, groups, strict=True):
            positions, alone = np.arange(start, start := start + len(group)), table.take(group)
            part.update({name: replace(take_rows(one, positions), table=alone) for name, one in own.items()})
    return parts


@safe_after_fork
def supplied(
    declared: Sequence[Declared], sources: Any, labelled: Levels, columns: Any, earlier: Data | None, **options: Any
) -> tuple[set[str], Columns]:
    """The variables that the sources give outright, and `columns` with the bindings that carry over from `earlier`."""
    origins = earlier.origins if earlier else {}
    before = {name: one.columns for name, one in origins.items() if one.columns not in ((), (name,))}
    headings = [one for some in before.values() for one in some if not re.fullmatch(PLAIN_NUMBER, one)]
    opened = open_sources(declared, sources, columns, also=headings, **options)
    named = {str(name) for one in opened.named for name in one.values}
    present = {fold(name) for table in opened.tables for name in table.names}
    present |= {fold(name) for name in named - {one.name for one in declared}}
    carried = {
        name: some if len(some) > 1 else some[0]
        for name, some in before.items()
        if name not in named and name not in opened.columns and present.intersection(map(fold, some))
    }
    opened.columns.update(carried)
    return set(bind(declared, opened, labelled)), {**(columns or {}), **carried}


def _stated(declared: Sequence[Declared], levels: Levels | None) -> tuple[dict[str, Labels], set[str]]:
    """The stated levels by size, and the variables whose own levels were stated."""
    if not isinstance(levels or {}, Mapping):
        raise UsageError("levels must map an index variable to its labels, such as {'g': ['low', 'high']}.")
    variables, stated = {variable.name: variable for variable in declared}, {}
    for name, labels in (levels or {}).items():
        variable = known_variable(name, variables)
        if not variable.is_index and not (variable.integer and variable.rank == 0):
            raise UsageError(f"{name} cannot have levels: it is neither an array of int<lower=1, upper=J> nor a size.")
        stated[level_key(variable) if variable.rank else name] = stated_levels(name, labels)
    return stated, {name for name in levels or {} if variables[name].rank}


def _complete(
    declared: Sequence[Declared], given: dict[str, Given], stated: Mapping[str, Labels], opened: Sources
) -> Data:
    for variable in declared:
        if variable.rank == 0 and variable.name in given and given[variable.name].table is not None:
            given[variable.name] = _single_value(variable, given[variable.name])
    labels = assign_levels(declared, given, stated)
    arrays = {name: one.value for name, one in given.items() if not isinstance(one.value, Coded)}
    origins = {name: one.origin for name, one in given.items()}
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
                raise LimitError(f"{variable.name} is declared with the sizes {shape}, too large even for no elements.")
            arrays[variable.name] = np.empty(shape, dtype=np.int64 if variable.integer else np.float64)
    if missing := [variable for variable in declared if variable.name not in arrays]:
        raise _missing(missing, declared, opened)
    ordered = {variable.name: arrays[variable.name] for variable in declared}
    return Data(ordered, {name: names for name, names in labels.items() if names}, origins)


def _is_zero(size: int | str | None, arrays: Mapping[str, np.ndarray]) -> bool:
    """Stan lets the data leave out an array that has no elements."""
    return bool(arrays[size] == 0) if isinstance(size, str) and size in arrays else size == 0


def _single_value(variable: Declared, one: Given) -> Given:
    """A scalar from a table: a column that has the same value in every row."""
    assert isinstance(one.value, np.ndarray)
    if not len(one.value):
        raise DataError(f"{one.origin.describe(variable.name)} has no value: the table has no rows.")
    if len(other := np.flatnonzero(one.value != one.value[0])):
        raise DataError(
            f"{variable.name} is one number in the program, but its column varies: it is {one.value[0]} in "
            f"{one.origin.locate([0])}, and {one.value[other[0]]} in {one.origin.locate([other[0]])}."
        )
    return Given(one.value[0, ...], replace(one.origin, rows=None))


def _missing(missing: Sequence[Declared], declared: Sequence[Declared], opened: Sources) -> DataError:
    inferable = {size for one in missing for size in (*one.sizes, one.upper if one.is_index else None)}
    missing = [variable for variable in missing if variable.name not in inferable] or missing
    first, used = missing[0], {variable.name for variable in declared}
    unused = [name for name in available_names(opened) if name not in used]
    message = f"The data has no value for {', '.join(variable.name for variable in missing)}."
    if opened.tables and first.rank and not unused:
        message += " Add a column for it: all the present ones are in use."
    elif opened.tables and first.rank:
        sources = " and ".join(table.source for table in opened.tables)
        example = "COLUMN,COLUMN" if first.rank > 1 else "COLUMN"
        message += f" In {sources} the unused columns are {listing(unused)}; bind one as {first.name}={example}."
    elif not first.rank:
        message += f" Give it as {first.name}=VALUE, or in the data."
    return DataError(message + suggestion(first.name, unused))
