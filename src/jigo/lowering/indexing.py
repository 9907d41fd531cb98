"""Stan's indexing, checked, as views of containers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jigo.compiler.dsl import Integer, Part, Scalar, Status, check, in_range, known, loop, maximum, phrase
from jigo.library.tensor import MATRIX, ROW_VECTOR, SCALAR, VECTOR, Packed, Record, Tensor, dense
from jigo.lowering.storage import Parts
from jigo.messages import running as say

_MATRIX_PARTS = {(True, True): MATRIX, (True, False): VECTOR, (False, True): ROW_VECTOR, (False, False): SCALAR}


class Pick(NamedTuple):
    """What an index takes along one axis, from 0: `length` places from `start` or from a list; or just `start`."""

    start: Integer
    length: Integer | None = None
    places: Callable[[Integer], Integer] | None = None

    def at(self, index: Integer) -> Integer:
        return self.places(index) if self.places else self.start + index


class Axis(NamedTuple):
    """An axis that is being indexed. `extent` is for messages, as in "X has 3 rows"."""

    size: Integer
    extent: Part

    def single(self, index: Integer, written: Parts) -> Pick:
        self._check(index, written)
        return Pick(index - 1)

    def between(self, low: Integer | None, high: Integer | None) -> Pick:
        """A range, where None is an open end. An empty one may lie anywhere."""
        if low is None and high is None:
            return Pick(0, self.size)
        low, high = 1 if low is None else low, self.size if high is None else high
        fits = (high < low) | ((low >= 1) & (high <= self.size))
        check(fits, say.RANGE_OUTSIDE, low=low, high=high, extent=self.extent, status=Status.FAULT)
        return Pick(low - 1, maximum(high - low + 1, 0) if known(low) != 1 or high is not self.size else high)

    def several(self, indices: Tensor, written: Callable[[Scalar], Parts]) -> Pick:
        # In a loop of its own, the check of data runs once, and is made even if the result is never read.
        loop(indices.shape[0], lambda k: self._check(indices[k], written(k)))
        return Pick(0, indices.shape[0], lambda k: indices[k] - 1)

    def _check(self, index: Integer, written: Parts) -> None:
        wording = say.NAMED_INDEX_OUTSIDE if written else say.INDEX_OUTSIDE
        check(
            in_range(index - 1, self.size), wording, name=written, index=index, extent=self.extent, status=Status.FAULT
        )


def axis_of(container: Tensor | Record, position: int, name: Parts) -> Axis:
    rank, size = len(container.shape), container.shape[position]
    if isinstance(container, Tensor) and container.kind == MATRIX and position >= rank - 2:
        wording = say.HAS_ROWS if position == rank - 2 else say.HAS_COLUMNS
    else:
        wording = say.HAS_ELEMENTS if rank == 1 else say.HAS_ELEMENTS_ALONG
    return Axis(size, phrase(wording, name=name, size=size, axis=position + 1))


def take(container: Any, picks: Sequence[Pick]) -> Any:
    """A view of the picked part, which has no axes if it is one element."""
    shape = [*(pick.length for pick in picks if pick.length is not None), *container.shape[len(picks) :]]
    if isinstance(container, Record):
        return Record(tuple(take(field, picks) for field in container.fields), tuple(shape))
    if any(pick.places for pick in picks):
        container = dense(container)  # f(a)[g] computes f once for each group, not once for each observation
    every = [*picks, *(Pick(0, size) for size in container.shape[len(picks) :])]
    kept = [pick.length is not None for pick in every]
    if container.kind == MATRIX:
        kind = _MATRIX_PARTS[kept[-2], kept[-1]]
    else:
        kind = container.kind if kept[-1] else SCALAR

    def locate(*index: Integer) -> tuple[Scalar, ...]:
        remaining = iter(index)
        return tuple(pick.start if pick.length is None else pick.at(next(remaining)) for pick in every)

    if shape and isinstance(container, Packed) and _is_contiguous(container, picks, kept):
        return Packed(kind, shape, container.buffer.view(container.position(*(pick.start for pick in every))))
    return container.view(kind, shape, locate)


def _is_contiguous(container: Packed, picks: Sequence[Pick], kept: Sequence[bool]) -> bool:
    """Whether the part is a run of an array's elements, or of the fastest axis."""
    if any(pick.places for pick in picks):
        return False
    if len(picks) <= container.array_rank:
        return not any(kept[: len(picks) - 1])
    return sum(kept) == 1 and kept[-2 if container.kind == MATRIX else -1]
