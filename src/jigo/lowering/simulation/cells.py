"""Variables whose every read and write is seen, so that a run proves which cells each term touches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from jigo.compiler.dsl import INT, Buffer, Integer, Scalar, Status, check, to_int
from jigo.library.tensor import SCALAR, VECTOR, Packed, Shape, Stored, Tensor, copy, filled
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.messages import simulation as say
from jigo.syntax import tree
from jigo.syntax.tree import Expression, is_user_call

# These take each cell of their first argument at most once, and compute nothing.
_SELECTIONS = frozenset({
    "transpose", "to_vector", "to_row_vector", "to_matrix", "to_array_1d", "to_array_2d", "reverse", "diagonal",
    "head", "tail", "segment", "row", "col", "sub_row", "sub_col", "block",
})  # fmt: skip


class Reader(Protocol):
    def read(self, cell: Scalar) -> None: ...


class Watched(Stored):
    """A container in memory that calls `owner.read(cell)` for each element that is read, through any view."""

    def __init__(
        self, kind: str, shape: Sequence[Integer], memory: Buffer, position: Callable[..., Scalar], owner: Reader
    ) -> None:
        super().__init__(kind, shape, memory, position)
        self.owner, self.element = owner, self._read

    def _read(self, *index: Scalar) -> Scalar:
        cell = self.position(*index)
        self.owner.read(cell)
        return self.memory[cell]

    def view(self, kind: str, shape: Sequence[Integer], locate: Callable[..., Shape]) -> Watched:
        return Watched(kind, shape, self.memory, lambda *index: self.position(*locate(*index)), self.owner)


def in_memory(value: Scalar | Tensor, type: str) -> Packed:
    """A copy of a scalar or a container; a scalar has no axes."""
    return copy(value.map(lambda x: x, type) if isinstance(value, Tensor) else Tensor(SCALAR, (), lambda: value, type))


def watched(values: Packed, owner: Reader) -> Watched:
    return Watched(values.kind, values.shape, values.buffer, values.position, owner)


class Drawn:
    """A variable that is being simulated. No cell may be drawn twice, or after something has read it."""

    def __init__(self, name: str, values: Packed, given: Buffer | None = None) -> None:
        self.name, self.values, self.given = name, values, given
        self.is_read, self.is_drawn = (filled(VECTOR, (values.size,), 0, INT) for _ in range(2))

    def is_open(self, cell: Scalar) -> Scalar:
        """Whether the cell is to be drawn. Those for which `given` holds 1 keep their values."""
        return True if self.given is None else self.given[cell] == 0

    def read(self, cell: Scalar) -> None:
        self.is_read[cell] = 1

    def write(self, cell: Scalar, value: Scalar) -> None:
        check(self.is_drawn[cell] == 0, say.DRAWN_TWICE, name=self.name, status=Status.FAULT)
        check(self.is_read[cell] == 0, say.READ_EARLY, name=self.name, status=Status.FAULT)
        self.is_drawn[cell], self.values.buffer[cell] = 1, value


def selected_variable(variate: Expression) -> tree.Variable | None:
    """The variable of which an expression such as `y[i]` or `to_vector(y)` is merely some cells."""
    match variate:
        case tree.Index(base=inner) | tree.Promote(value=inner):
            return selected_variable(inner)
        case tree.Call(arguments=[inner, *_]) if variate.name in _SELECTIONS and not is_user_call(variate):
            return selected_variable(inner)
    return variate if isinstance(variate, tree.Variable) else None


def locate(entry: Entry, variate: Expression) -> tuple[Drawn, Scalar | Tensor] | None:
    """The variable behind a variate, and the variate with each cell's position in place of its value."""
    variable = selected_variable(variate)
    if variable is None or not isinstance(value := entry.variables[variable.declaration], Watched):
        return None
    entry.variables[variable.declaration] = Tensor(value.kind, value.shape, value.position, INT)
    cells = storage.load(entry.evaluate(variate))
    entry.variables[variable.declaration] = value
    assert isinstance(value.owner, Drawn)
    return value.owner, cells.map(to_int, INT) if isinstance(cells, Tensor) else to_int(cells)
