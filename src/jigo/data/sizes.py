"""Sizes that the data leaves out, read from the shapes and indices that it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from jigo.data.declared import Declared, Labels, Origin
from jigo.messages import data as say
from jigo.messages.errors import DataError
from jigo.messages.text import joined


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
        indices = [own.name for own in given if own.is_index and own.upper == size.name and arrays[own.name].size]
        if not found and size.name in labels:
            found = len(labels[size.name]), say.LEVELS_OF(name=(indices or [size.name])[0])
        elif not found and indices:
            largest = max(indices, key=lambda name: arrays[name].max())
            found = int(arrays[largest].max()), say.LARGEST_OF(name=largest)
        if found:
            arrays[size.name] = np.array(found[0], dtype=np.int64)
            origins[size.name] = Origin(say.INFERRED_FROM(clue=found[1]), inferred=True)
    for variable in given:
        if arrays[variable.name].size == 0:
            arrays[variable.name] = _with_hidden_sizes(variable, arrays, origins)


def _from_shapes(
    size: str, given: Sequence[Declared], arrays: Mapping[str, np.ndarray], origins: Mapping[str, Origin]
) -> tuple[int, str] | None:
    lengths: dict[int, str] = {}
    for variable in given:
        shape = arrays[variable.name].shape
        for axis, name in enumerate(variable.sizes):
            if name == size and (shape[axis] or 0 not in shape[:axis]) and not _is_blank(shape):
                lengths.setdefault(shape[axis], variable.name)
    if len(lengths) > 1:
        claims = [say.MAKES_IT(name=origins[name].describe(name), length=length) for length, name in lengths.items()]
        raise DataError(say.SIZES_DISAGREE(size=size, claims=joined(claims, say.AND)))
    return next(((length, say.SIZE_OF(name=name)) for length, name in lengths.items()), None)


def _is_blank(shape: tuple[int, ...]) -> bool:
    """As in Stan, `[]` stands for any matrix with no elements: it may lack rows, or columns."""
    return len(shape) > 1 and not any(shape)


def _with_hidden_sizes(variable: Declared, arrays: dict[str, np.ndarray], origins: dict[str, Origin]) -> np.ndarray:
    """`[]` for a `matrix[0, K]` has shape (0, K). A hidden size that is an expression stays 0.

    If no size that is known makes it empty, the first one that the data leaves out is 0.
    """
    array = arrays[variable.name]
    sizes = [int(arrays[size]) if isinstance(size, str) and size in arrays else size for size in variable.sizes]
    if _is_blank(array.shape) and 0 not in sizes and (name := next((s for s in sizes if isinstance(s, str)), None)):
        arrays[name] = np.array(0, dtype=np.int64)
        origins[name] = Origin(say.INFERRED_FROM(clue=say.SIZE_OF(name=variable.name)), inferred=True)
    first = 0 if _is_blank(array.shape) else array.shape.index(0) + 1
    shape = list(array.shape)
    for axis, size in enumerate(sizes[first:], first):
        if shape[axis] == 0 and isinstance(size, int) and 0 < size < 2**31:
            shape[axis] = size
    return array.reshape(shape) if 0 in shape else array
