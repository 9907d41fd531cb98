"""The data that a family has seen, checked and arranged with one observation along the first axis."""

from __future__ import annotations

from functools import cached_property
from typing import TypeAlias

import numpy as np

from jigo.families.types import Flags, Floats, Named
from jigo.messages import families as say
from jigo.messages.errors import DataError

Data = Named
Chain: TypeAlias = "tuple[Data, Chain] | None"  # the latest batch, and the chain before it


def require(valid: Flags, values: Floats, name: str, rule: str) -> None:
    """Refuse the first value that is not valid."""
    if not np.all(valid):
        index = np.unravel_index(np.argmin(valid), np.shape(valid))
        where = name + f"[{', '.join(map(str, index))}]" if index and np.ndim(values) else name
        raise DataError(say.BAD_DATUM(name=where, value=np.broadcast_to(values, np.shape(valid))[index], rule=rule))


def reals(values: object, name: str) -> Floats:
    """A private copy, as finite floats."""
    try:
        array = np.array(values)
        if array.dtype.kind in "cmM" or np.ma.is_masked(values):
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DataError(say.NOT_NUMBERS(name=name, given=values)) from None
    require(np.abs(array) < 1e150, array, name, say.MODERATE)
    return array


def counts(values: object, name: str) -> Floats:
    array = reals(values, name)
    require((array >= 0) & (array == np.floor(array)), array, name, say.A_COUNT)
    return array


def vectors(values: object, name: str, size: int) -> Floats:
    array = reals(values, name)
    if array.shape == (0,):
        return array.reshape(0, size)
    if array.shape[-1:] != (size,):
        raise DataError(say.OTHER_LENGTH(name=name, size=size, shape=array.shape))
    return array


class Observations:
    """A chain of batches that never changes, so that an update shares the earlier ones and costs only its own size."""

    def __init__(self, ranks: dict[str, int], shape: tuple[int, ...], chain: Chain = None, count: int = 0) -> None:
        self.ranks, self.shape, self.count = ranks, shape, count
        self._chain = chain

    def _event(self, name: str, array: Floats) -> tuple[int, ...]:
        return array.shape[array.ndim - self.ranks.get(name, 0) :]

    def fresh(self, data: Data, each: bool) -> Observations:
        """These data alone. Their arrays broadcast together; then the first axis counts observations, unless `each`."""
        shapes = {name: array.shape[: array.ndim - self.ranks.get(name, 0)] for name, array in data.items()}
        try:
            common = np.broadcast_shapes(*shapes.values())
            count, *rest = (1, *common) if each or not common else common
            shape = np.broadcast_shapes(tuple(rest), self.shape)
        except ValueError:
            given = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
            raise DataError(say.SHAPES_DIFFER(given=given, shape=self.shape)) from None
        batch = {}
        for name, array in data.items():
            event = self._event(name, array)
            batch[name] = np.broadcast_to(array, (*common, *event)).reshape(count, *rest, *event)
        return Observations(self.ranks, shape, (batch, None), count)

    def then(self, latest: Observations) -> Observations:
        assert latest._chain is not None
        return Observations(self.ranks, latest.shape, (latest._chain[0], self._chain), self.count + latest.count)

    def _batches(self) -> list[Data]:
        batches, chain = [], self._chain
        while chain:
            batch, chain = chain
            batches.append(batch)
        return batches[::-1]

    @cached_property
    def data(self) -> Data:
        """Arrays of shape (count, *shape, *event)."""
        columns: dict[str, list[np.ndarray]] = {}
        for batch in self._batches():
            for name, array in batch.items():
                full = (len(array), *self.shape, *self._event(name, array))
                padded = array.reshape(len(array), *[1] * (len(full) - array.ndim), *array.shape[1:])
                columns.setdefault(name, []).append(np.broadcast_to(padded, full))
        return {name: arrays[0] if len(arrays) == 1 else np.concatenate(arrays) for name, arrays in columns.items()}

    def total(self, name: str) -> int:
        """The sum of a column of counts; among many posteriors, the largest such sum."""
        return int(np.max(self.data[name].sum(axis=0), initial=0)) if self.count else 0

    def __reduce__(self) -> tuple[type[Observations], tuple[object, ...]]:
        # One batch, since pickle would recurse along the chain.
        return Observations, (self.ranks, self.shape, self._chain and (self.data, None), self.count)
