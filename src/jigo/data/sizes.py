"""Sizes that the data leaves out, read from the shapes and indices that it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from jigo.data.declared import Declared, Labels, Origin
from jigo.messages.errors import DataError

_FEW_LEVELS = 20


def infer_sizes(
    declared: Sequence[Declared],
    arrays: dict[str, np.ndarray],
    origins: dict[str, Origin],
    labels: Mapping[str, Labels],
) -> None:
    """Add each missing size: the length of an array, else the number of levels, else the largest index."""
    given = [variable for variable in declared if variable.name in arrays]
    for size in declared:
        if size.name in arrays or size.rank or not size.integer:
            continue
        found = _from_shapes(size.name, given, arrays, origins)
        indices = [one.name for one in given if one.is_index and one.upper == size.name and arrays[one.name].size]
        if not found and size.name in labels:
            found = len(labels[size.name]), f"the levels of {(indices or [size.name])[0]}"
        elif not found and indices:
            largest = max(indices, key=lambda name: arrays[name].max())
            found = int(arrays[largest].max()), f"the largest value of {largest}"
            _refuse_codes(size.name, found[0], [arrays[name] for name in indices], origins[largest].describe(largest))
        if found:
            arrays[size.name] = np.array(found[0], dtype=np.int64)
            origins[size.name] = Origin(f"inferred from {found[1]}", inferred=True)
    for variable in given:
        if arrays[variable.name].size == 0:
            arrays[variable.name] = _with_hidden_sizes(arrays[variable.name], variable, arrays)


def _refuse_codes(size: str, largest: int, indices: Sequence[np.ndarray], name: str) -> None:
    """Years or staff numbers, taken for indices, would make a group of every smaller number."""
    if largest <= _FEW_LEVELS:
        return
    values = np.concatenate([one.ravel() for one in indices]).clip(min=0)
    used = len(np.unique(values)) if largest > 2 * len(values) else np.count_nonzero(np.bincount(values))
    if 2 * used < largest:
        raise DataError(
            f"{name} goes up to {largest} but has only {used} distinct values, so they look like codes and not "
            f"indices. State them as its levels or, if they are indices, give {size}."
        )


def _from_shapes(
    size: str, given: Sequence[Declared], arrays: Mapping[str, np.ndarray], origins: Mapping[str, Origin]
) -> tuple[int, str] | None:
    lengths: dict[int, str] = {}
    for variable in given:
        shape = arrays[variable.name].shape
        for axis, name in enumerate(variable.sizes):
            if name == size and (shape[axis] or 0 not in shape[:axis]):
                lengths.setdefault(shape[axis], variable.name)
    if len(lengths) > 1:
        claims = " and ".join(f"{origins[name].describe(name)} makes it {length}" for length, name in lengths.items())
        raise DataError(f"The data disagrees about the size {size}: {claims}.")
    return next(((length, f"the size of {name}") for length, name in lengths.items()), None)


def _with_hidden_sizes(array: np.ndarray, variable: Declared, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """`[]` for a `matrix[0, K]` has shape (0, K). A hidden size that is an expression stays 0."""
    shape = list(array.shape)
    for axis in range(shape.index(0) + 1, len(shape)):
        size = variable.sizes[axis]
        known = int(arrays[size]) if isinstance(size, str) and size in arrays else size
        if shape[axis] == 0 and isinstance(known, int) and 0 < known < 2**31:
            shape[axis] = known
    return array.reshape(shape)
