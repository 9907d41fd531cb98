"""Giving each index variable its levels, and lining up the data that has one row per level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jigo.data.binding import Given
from jigo.data.declared import Declared, Labels
from jigo.data.levels import Coded, encode, find_levels, levels_option, positions_in
from jigo.data.spelling import listing, tidy
from jigo.data.times import in_known_order
from jigo.messages import data as say
from jigo.messages.errors import DataError

_FEW_LEVELS = 20  # up to here, numbers that leave gaps are indices with unused levels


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
        per_level = [variable for variable in declared if key in variable.sizes and variable.name in given]
        if key not in stated:
            _label_identifiers(sharing, per_level, given)
        members = {index: value for index in sharing if isinstance(value := given[index.name].value, Coded)}
        if not members:
            _order_by_number(sharing, per_level, given)
            continue
        origins = {variable.name: given[variable.name].origin for variable in sharing}
        fixed = stated.get(key) or next(
            (tuple(map(tidy, coded.labels)) for coded in members.values() if coded.ordered), None
        )
        levels = fixed or find_levels(members, origins)
        if not fixed and (numeric := [index for index in sharing if index not in members]):
            raise DataError(say.NUMBERS_AND_LABELS(numbers=numeric[0].name, labels=next(iter(members)).name, size=key))
        levels = _order_by_label(sharing[0], levels, bool(fixed), per_level, given)
        if isinstance(count := _stated_count(sharing[0], given), int) and count != len(levels):
            raise DataError(
                say.OTHER_COUNT(name=sharing[0].name, count=count, found=len(levels), levels=listing(levels))
            )
        for variable in members:
            bound = given[variable.name]
            assert isinstance(bound.value, Coded)
            given[variable.name] = replace(bound, value=encode(variable, bound.value, levels, bound.origin))
            labels[variable.name] = labels[key] = levels
    return labels


def _label_identifiers(sharing: Sequence[Declared], per_level: Sequence[Declared], given: dict[str, Given]) -> None:
    """Make labels of numbers such as 308 to 372, which as indices would make a group of every smaller number."""
    arrays = [value for variable in sharing if isinstance(value := given[variable.name].value, np.ndarray)]
    if len(arrays) < len(sharing) or not all(array.size and array.min() >= 1 for array in arrays):
        return
    index, largest = sharing[0], max(int(array.max()) for array in arrays)
    count = _stated_count(index, given)
    if count is None and per_level:
        count = given[per_level[0].name].shape[per_level[0].sizes.index(level_key(index))]
    if largest <= (_FEW_LEVELS if count is None else count):
        return
    codes = np.unique(np.concatenate(arrays, axis=None))
    # Against a stated count, one stray value among indices is a slip, for the bounds to refuse.
    is_sparse = (
        2 * len(codes) < largest if count is None else codes[0] > count or 2 * (codes > count).sum() > len(codes)
    )
    if not is_sparse or (count is not None and len(codes) > count):
        return
    labels = tuple(map(str, codes.tolist()))
    is_even = len(set(np.diff(codes))) < 2
    if any(variable.use.is_number or (variable.use.is_ordered and not is_even) for variable in sharing):
        if count is not None:
            return
        name, option = given[index.name].origin.describe(index.name), levels_option(index.name, labels)
        raise DataError(say.CODES(name=name, largest=largest, used=len(codes), option=option, size=index.upper))
    for variable, array in zip(sharing, arrays, strict=True):
        given[variable.name] = replace(given[variable.name], value=Coded(np.searchsorted(codes, array), labels))


def _stated_count(index: Declared, given: Mapping[str, Given]) -> int | None:
    if not isinstance(index.upper, str):
        return index.upper
    value = given[index.upper].value if index.upper in given else None
    return int(value) if isinstance(value, np.ndarray) and value.ndim == 0 else None


def _order_by_label(
    index: Declared, levels: Labels, fixed: bool, per_level: Sequence[Declared], given: dict[str, Given]
) -> Labels:
    """Match rows to levels through the table's own column of labels, which may add levels that have no observations."""
    key = level_key(index)
    for variable in per_level:
        bound = given[variable.name]
        row_labels = _row_labels(bound, levels) if variable.sizes[0] == key and variable.sizes.count(key) == 1 else None
        if row_labels is not None:
            if not fixed:
                # The table's order is the user's choice, unless time or number settles the one that the program needs.
                known = in_known_order(row_labels) if index.use.is_ordered else None
                levels, fixed = tuple(known or row_labels), True
            given[variable.name] = take_rows(bound, positions_in(row_labels, levels))
    for variable in per_level:
        bound = given[variable.name]
        if fixed and (bound.table is None or _row_labels(bound, levels) is not None or variable.sizes[0] != key):
            continue
        value = bound.value.codes if isinstance(bound.value, Coded) else bound.value
        axis = variable.sizes.index(key)
        if (not fixed and value.size and (value != value.take([0], axis)).any()) or (
            fixed and _has_labels(bound, levels)
        ):
            place, option = bound.origin.describe(variable.name), levels_option(index.name, levels)
            raise DataError(say.WHICH_IS_WHICH(place=place, size=key, levels=listing(levels), option=option))
    return levels


def _row_labels(bound: Given, levels: Labels) -> Labels | None:
    """The column of the variable's table that names each level once."""
    if bound.table is None:
        return None
    for position in range(len(bound.table.columns)):
        coded = bound.table.labels(position)
        labels = tuple(tidy(coded.labels[code]) for code in coded.codes)
        if len(set(labels)) == len(labels) and all(labels) and (positions_in(labels, levels) >= 0).all():
            return labels
    return None


def _has_labels(bound: Given, levels: Labels) -> bool:
    """Whether the variable's table has a column with some of the labels, so that its rows are not merely in order."""
    table = bound.table
    if table is None:
        return False
    texts = (table.labels(i).labels for i, column in enumerate(table.columns) if not column.dtype.is_numeric())
    return any((positions_in(levels, labels) >= 0).any() for labels in texts)


def _order_by_number(sharing: Sequence[Declared], per_level: Sequence[Declared], given: dict[str, Given]) -> None:
    """A table with a row per group may list the groups' numbers, under the index's name, in any order."""
    for variable in per_level:
        bound = given[variable.name]
        for index in sharing:
            source = given[index.name]
            if bound.table is None or bound.table is source.table or variable.sizes[0] != index.upper:
                continue
            position = bound.table.find((source.origin.columns or (index.name,))[0], exact=False)
            if position is None:
                continue
            numbers = bound.table.values(position, Declared(index.name, True, (None,)))
            assert isinstance(numbers, np.ndarray)
            if not np.array_equal(np.sort(numbers), np.arange(1, len(numbers) + 1)):
                place = bound.table.origin([position]).locate()
                raise DataError(say.EACH_GROUP_ONCE(place=place, size=index.upper))
            given[variable.name] = take_rows(bound, np.argsort(numbers))
            break


def take_rows(bound: Given, rows: np.ndarray) -> Given:
    """A variable from a table, at these 0-based positions."""
    numbers = bound.origin.rows
    numbers = rows + numbers.start if isinstance(numbers, range) else np.asarray(numbers)[rows]
    return replace(bound, value=bound.value[rows], origin=replace(bound.origin, rows=numbers))
