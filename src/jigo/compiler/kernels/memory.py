"""Staged mutable state: cells, objectives and buffers."""

from __future__ import annotations

from typing import cast

from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import INT, POINTER, REAL, VOID, Op
from jigo.compiler.kernels.values import Integer, Scalar, Value, as_pointer, lift, type_of, wrap


class Cell:
    """A mutable scalar."""

    def __init__(self, initial: Scalar, type: str | None = None) -> None:
        self.type = type or type_of(initial)
        self.op = current().emit("cell", VOID, attr=self.type)
        self.set(initial)

    def get(self) -> Integer:
        return Value(current().emit("get", self.type, self.op))

    def set(self, value: Scalar) -> None:
        current().emit("set", VOID, self.op, lift(value, self.type))

    def add(self, value: Scalar) -> None:
        current().emit("add_to", VOID, self.op, lift(value, self.type))


class Objective:
    """A sum to differentiate: the gradient is that of weight * total, summed over a function's objectives.

    Declare it at the top level of the function. Its total, read after the last addition, is a constant.
    """

    def __init__(self, weight: Scalar = 1.0) -> None:
        self.op = current().emit("objective", VOID, lift(weight, REAL), attr=REAL)

    def add(self, value: Scalar) -> None:
        current().emit("add_to", VOID, self.op, lift(value, REAL))

    def total(self) -> Scalar:
        return Value(current().emit("get", REAL, self.op))


class Buffer:
    """A run of 8-byte slots, indexed from 0 and unchecked.

    The optimiser takes buffers with different origins (an allocation, a parameter, an address) not to
    overlap. So make one Buffer for each piece of writable memory, and take views of it.
    """

    __slots__ = ("_size", "pointer", "start", "type")

    def __init__(self, pointer: Op, type: str, size: Scalar | None = None, start: Scalar = 0) -> None:
        self.pointer = pointer
        self.type = type
        self._size = size
        self.start = start

    @property
    def has_size(self) -> bool:
        """An entry point's parameters have none, until a view gives them one."""
        return self._size is not None

    @property
    def size(self) -> Integer:
        if self._size is None:
            raise TypeError("This buffer has no size. Give it one with view(0, size).")
        return cast(Integer, self._size)

    def __getitem__(self, index: Scalar) -> Integer:
        return Value(current().emit("load", self.type, self.pointer, lift(self.start + index, INT)))

    def __setitem__(self, index: Scalar, value: Scalar) -> None:
        current().emit("store", VOID, self.pointer, lift(self.start + index, INT), lift(value, self.type))

    def view(self, start: Scalar, size: Scalar | None = None) -> Buffer:
        return Buffer(self.pointer, self.type, size, self.start + start)

    def first(self) -> Op:
        """A pointer to slot 0."""
        return current().pure("offset", POINTER, self.pointer, lift(self.start, INT))

    def follow(self, index: Scalar, type: str, size: Scalar | None = None) -> Buffer:
        """The buffer whose address is in slot `index`."""
        return Buffer(current().emit("load", POINTER, self.pointer, lift(self.start + index, INT)), type, size)


def allocate(size: Scalar, type: str = REAL) -> Buffer:
    """Uninitialised memory that lives to the end of the enclosing loop iteration or routine."""
    return Buffer(current().emit("alloc", POINTER, lift(size, INT)), type, size)


def buffer_at(address: Scalar, type: str, size: Scalar | None = None) -> Buffer:
    """The host's memory at an integer address."""
    return Buffer(as_pointer(address), type, size)


def address_of(buffer: Buffer) -> Integer:
    """The integer address of memory that the host owns."""
    return wrap(current().pure("to_address", INT, buffer.first()))
