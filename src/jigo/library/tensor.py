"""Stan's containers as staged values.

Indices here count from 0 and are unchecked. A Tensor is lazy: it is a rule for computing any element,
so a chain of elementwise operations becomes one loop. Make it `dense` before reading elements twice.
Library functions never write to their arguments.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from jigo.compiler.dsl import REAL, Buffer, Integer, Scalar, Status, allocate, check, loop, real
from jigo.compiler.runtime.context import MOST_SLOTS
from jigo.messages import library as say

SCALAR, VECTOR, ROW_VECTOR, MATRIX = "scalar", "vector", "row_vector", "matrix"
_OWN_RANK = {SCALAR: 0, VECTOR: 1, ROW_VECTOR: 1, MATRIX: 2}
Shape = tuple[Integer, ...]
Index = Scalar | tuple[Scalar, ...]


class Tensor:
    """An array, of any rank, of scalars, vectors, row vectors or matrices.

    `kind` names what the innermost array holds, and `shape` lists array sizes first. Its elements are
    of `type` INT or REAL.
    """

    def __init__(self, kind: str, shape: Sequence[Integer], element: Callable[..., Scalar], type: str = REAL) -> None:
        self.kind = kind
        self.shape: Shape = tuple(shape)
        self.element = element
        self.type = type

    @property
    def array_rank(self) -> int:
        return len(self.shape) - _OWN_RANK[self.kind]

    @property
    def size(self) -> Integer:
        """The number of scalars."""
        return math.prod(self.shape)

    def __getitem__(self, index: Index) -> Any:
        """An element or, with fewer indices than dimensions, a view; one index into a matrix gives a row."""
        index = index if isinstance(index, tuple) else (index,)
        if len(index) == len(self.shape):
            return self.element(*index)
        kind = ROW_VECTOR if len(index) > self.array_rank else self.kind
        return self.view(kind, self.shape[len(index) :], lambda *rest: (*index, *rest))

    def __iter__(self) -> NoReturn:
        raise TypeError("Loop over range(x.shape[0]) instead.")

    def view(self, kind: str, shape: Sequence[Integer], locate: Callable[..., Shape]) -> Tensor:
        """A container whose element at `index` is this one's at `locate(*index)`."""
        return Tensor(kind, shape, lambda *index: self.element(*locate(*index)), self.type)

    def map(self, function: Callable[[Scalar], Scalar], type: str = REAL) -> Tensor:
        return Tensor(self.kind, self.shape, lambda *index: function(self.element(*index)), type)

    def each(self, body: Callable[..., object]) -> None:
        """Run `body(*index)` for every element, in storage order."""
        each_index(self.kind, self.shape, body)

    def parts(self) -> tuple[object, tuple[object, ...]]:
        return self.kind, (packed(self).buffer, *self.shape)

    @classmethod
    def from_parts(cls, fixed: str, parts: tuple[Any, ...]) -> Packed:
        return Packed(fixed, parts[1:], parts[0])


class Stored(Tensor):
    """A container in memory, or a view of one: cheap to read, and writable."""

    def __init__(self, kind: str, shape: Sequence[Integer], memory: Buffer, position: Callable[..., Scalar]) -> None:
        super().__init__(kind, shape, lambda *index: memory[position(*index)], memory.type)
        self.memory = memory
        self.position = position

    def view(self, kind: str, shape: Sequence[Integer], locate: Callable[..., Shape]) -> Stored:
        return Stored(kind, shape, self.memory, lambda *index: self.position(*locate(*index)))

    def __setitem__(self, index: Index, value: Tensor | Scalar) -> None:
        index = index if isinstance(index, tuple) else (index,)
        if len(index) == len(self.shape):
            assert not isinstance(value, Tensor)
            self.memory[self.position(*index)] = value
        else:
            self[index].assign(value)

    def assign(self, source: Tensor | Scalar) -> None:
        """Overwrite every element, from a scalar or a container of this shape that does not read this one."""
        element = source.element if isinstance(source, Tensor) else lambda *index: source
        self.each(lambda *index: self.__setitem__(index, element(*index)))


class Packed(Stored):
    """A container that fills `buffer` in Stan's order: arrays row-major, each matrix column-major."""

    def __init__(self, kind: str, shape: Sequence[Integer], buffer: Buffer) -> None:
        strides: dict[int, Scalar] = {}
        step: Scalar = 1
        for axis in reversed(storage_order(kind, len(shape))):
            strides[axis], step = step, step * shape[axis]
        self.buffer = buffer.view(0, step)
        self.strides = [strides[axis] for axis in range(len(shape))]
        super().__init__(kind, shape, self.buffer, self._position)

    def _position(self, *index: Scalar) -> Scalar:
        return sum(i * stride for i, stride in zip(index, self.strides, strict=False))

    def __getitem__(self, index: Index) -> Any:
        index = index if isinstance(index, tuple) else (index,)
        if len(index) < len(self.shape) and len(index) <= self.array_rank:
            return Packed(self.kind, self.shape[len(index) :], self.buffer.view(self._position(*index)))
        return super().__getitem__(index)


@dataclass
class Record:
    """A tuple or, with a `shape`, an array of tuples, whose fields then all start with those dimensions."""

    fields: tuple[Any, ...]
    shape: Shape = ()

    def __getitem__(self, index: Index) -> Record:
        index = index if isinstance(index, tuple) else (index,)
        return Record(tuple(field[index] for field in self.fields), self.shape[len(index) :])

    def parts(self) -> tuple[object, tuple[object, ...]]:
        return None, (self.fields, self.shape)

    @classmethod
    def from_parts(cls, fixed: None, parts: tuple[Any, ...]) -> Record:
        return Record(*parts)


def storage_order(kind: str, rank: int) -> list[int]:
    """The axes from the slowest to the fastest."""
    return [*range(rank - 2), rank - 1, rank - 2] if kind == MATRIX else list(range(rank))


def shared_size(a: Integer, b: Integer) -> Integer:
    """Of two equal sizes, the constant if there is one."""
    return b if isinstance(b, int) else a


def each_index(kind: str, shape: Sequence[Integer], body: Callable[..., object]) -> None:
    """Run `body(*index)` for every index into a container of this kind and shape, in storage order."""
    order = storage_order(kind, len(shape))

    def nest(chosen: dict[int, Scalar]) -> None:
        if len(chosen) == len(order):
            body(*(chosen[axis] for axis in range(len(order))))
        else:
            axis = order[len(chosen)]
            loop(shape[axis], lambda index: nest({**chosen, axis: index}))

    nest({})


def empty(kind: str, shape: Sequence[Integer], type: str = REAL) -> Packed:
    """A new, uninitialised container. Its sizes must not be negative."""
    if len(shape) > 1:
        count = math.prod(map(real, shape))  # as a real, since the integer product may wrap round
        check(count <= MOST_SLOTS, say.CONTAINER_TOO_LARGE, count=count, limit=MOST_SLOTS, status=Status.LIMIT)
    return Packed(kind, shape, allocate(math.prod(shape), type))


def filled(kind: str, shape: Sequence[Integer], value: Scalar = 0.0, type: str = REAL) -> Packed:
    result = empty(kind, shape, type)
    loop(result.size, lambda index: result.buffer.__setitem__(index, value))
    return result


def copy(x: Tensor) -> Packed:
    result = empty(x.kind, x.shape, x.type)
    result.assign(x)
    return result


def dense(x: Any) -> Any:
    """`x`, computed into memory if it is a lazy container."""
    return copy(x) if isinstance(x, Tensor) and not isinstance(x, Stored) else x


def packed(x: Tensor) -> Packed:
    return x if isinstance(x, Packed) else copy(x)
