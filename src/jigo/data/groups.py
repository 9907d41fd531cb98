"""Giving each index variable its levels, and lining up the data that has one row per level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jigo.data.binding import Given
from jigo.data.declared import Declared, Labels
from jigo.data.levels import Coded, encode, find_levels, positions_in
from jigo.data.spelling import listing, tidy
from jigo.messages.errors import DataError


def level_key(variable: Declared) -> str:
    """Index variables that share an upper bound, such as home and away teams, share their levels."""
    return variable.upper if isinstance(variable.upper, str) else variable.name


def assign_levels(
    declared: Sequence[Declared], given: dict[str, Given], stated: Mapping[str, Labels]
) -> dict[str, Labels]:
    """Replace text in `given` by indices, and return the labels by size and by variable."""
    labels = dict(stated)
    indices = [variable for variable in declared if variable.is_index and variable.name in given]
    for key in dict.fromkeys(map(level_key, indices)):
        sharing = [variable for variable in indices if level_key(variable) == key]
        members = {one: value for one in sharing if isinstance(value := given[one.name].value, Coded)}
        per_level = [variable for variable in declared if key in variable.sizes and variable.name in given]
        if not members:
            _order_by_number(sharing, per_level, given)
            continue
        origins = {variable.name: given[variable.name].origin for variable in sharing}
        fixed = stated.get(key) or next((tuple(map(tidy, one.labels)) for one in members.values() if one.ordered), None)
        levels = fixed or find_levels(members, origins)
        if not fixed and (numeric := [one for one in sharing if one not in members]):
            raise DataError(
                f"{numeric[0].name} holds numbers and {next(iter(members)).name} holds labels, but both count the "
                f"same {key} levels. Use labels in both, or state the levels."
            )
        levels = _order_by_label(key, levels, bool(fixed), per_level, given)
        if isinstance(count := _stated_count(sharing[0], given), int) and count != len(levels):
            raise DataError(
                f"{sharing[0].name} is declared with {count} levels, but its data has {len(levels)}: "
                f"{listing(levels)}. Correct the labels or the bound; or state the levels, to include unused ones."
            )
        for variable in members:
            one = given[variable.name]
            assert isinstance(one.value, Coded)
            given[variable.name] = replace(one, value=encode(variable, one.value, levels, one.origin))
            labels[variable.name] = labels[key] = levels
    return labels


def _stated_count(index: Declared, given: Mapping[str, Given]) -> int | None:
    if not isinstance(index.upper, str):
        return index.upper
    value = given[index.upper].value if index.upper in given else None
    return int(value) if isinstance(value, np.ndarray) and value.ndim == 0 else None


def _order_by_label(
    key: str, levels: Labels, fixed: bool, per_level: Sequence[Declared], given: dict[str, Given]
) -> Labels:
    """Match rows to levels through the table's own column of labels, which may add levels that have no observations."""
    for variable in per_level:
        one = given[variable.name]
        row_labels = _row_labels(one, levels) if variable.sizes[0] == key and variable.sizes.count(key) == 1 else None
        if row_labels is not None:
            if not fixed:
                levels, fixed = row_labels, True
            given[variable.name] = take_rows(one, positions_in(row_labels, levels))
    for variable in per_level:
        one = given[variable.name]
        if fixed and (one.table is None or _row_labels(one, levels) is not None or variable.sizes[0] != key):
            continue
        value = one.value.codes if isinstance(one.value, Coded) else one.value
        axis = variable.sizes.index(key)
        if (not fixed and value.size and (value != value.take([0], axis)).any()) or (
            fixed and _has_labels(one, levels)
        ):
            raise DataError(
                f"{one.origin.describe(variable.name)} has a value for each of the {key} levels ({listing(levels)}), "
                "but nothing says which is which. Put it in a table with one row per level and a column that holds "
                "every label, or state the levels in its order."
            )
    return levels


def _row_labels(one: Given, levels: Labels) -> Labels | None:
    """The column of the variable's table that names each level once."""
    if one.table is None:
        return None
    for position in range(len(one.table.columns)):
        coded = one.table.labels(position)
        labels = tuple(tidy(coded.labels[code]) for code in coded.codes)
        if len(set(labels)) == len(labels) and all(labels) and (positions_in(labels, levels) >= 0).all():
            return labels
    return None


def _has_labels(one: Given, levels: Labels) -> bool:
    """Whether the variable's table has a column with some of the labels, so that its rows are not merely in order."""
    table = one.table
    if table is None:
        return False
    texts = (table.labels(i).labels for i, column in enumerate(table.columns) if not column.dtype.is_numeric())
    return any((positions_in(levels, labels) >= 0).any() for labels in texts)


def _order_by_number(sharing: Sequence[Declared], per_level: Sequence[Declared], given: dict[str, Given]) -> None:
    """A table with a row per group may list the groups' numbers, under the index's name, in any order."""
    for variable in per_level:
        one = given[variable.name]
        for index in sharing:
            source = given[index.name]
            if one.table is None or one.table is source.table or variable.sizes[0] != index.upper:
                continue
            position = one.table.find((source.origin.columns or (index.name,))[0], exact=False)
            if position is None:
                continue
            numbers = one.table.values(position, Declared(index.name, True, (None,)))
            assert isinstance(numbers, np.ndarray)
            if not np.array_equal(np.sort(numbers), np.arange(1, len(numbers) + 1)):
                place = one.table.origin([position]).locate()
                raise DataError(f"{place} must list each of the groups 1 to {index.upper} exactly once.")
            given[variable.name] = take_rows(one, np.argsort(numbers))
            break


def take_rows(one: Given, rows: np.ndarray) -> Given:
    """A variable from a table, at these 0-based positions."""
    numbers = one.origin.rows
    numbers = rows + numbers.start if isinstance(numbers, range) else np.asarray(numbers)[rows]
    return replace(one, value=one.value[rows], origin=replace(one.origin, rows=numbers))
