"""What the package's kernels share: a way to call them from Python, tables of addresses, and a hash table."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jigo.compiler.dsl import (
    INT,
    REAL,
    Buffer,
    Integer,
    Status,
    check,
    context,
    kernel,
    routine,
    trace,
)
from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import VOID, Foreign
from jigo.compiler.kernels.values import lift
from jigo.compiler.pipeline import Native, compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.messages import hierarchy as say

Ints = NDArray[np.int64]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

KEY_WIDTH = 4
_COUNT, _CAPACITY = 0, 1  # a table's header, which is as wide as a key
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # 2^64 over the golden ratio: Knuth's multiplicative hash


class Compiled:
    """A kernel that is compiled when first needed, and kept in the disk cache."""

    def __init__(self, body: Callable[..., object], types: tuple[str, ...]) -> None:
        name = f"{body.__module__}.{body.__name__}"
        self.code: Callable[[], Native] = once(
            lambda: compile_cached(name, lambda: trace(body.__name__, kernel(body), types))
        )

    def __call__(self, *arguments: Ints | Reals | int) -> int:
        return self.code()(Context(), *arguments) or 0


def compiled(*types: str) -> Callable[[Callable[..., object]], Compiled]:
    """Mark a kernel that Python calls, with the types of its parameters. It returns an integer or nothing."""
    return lambda body: Compiled(body, types)


def table_of(fields: Iterable[Ints | Reals | int]) -> Ints:
    """Integers and the addresses of arrays, for a kernel to read. The arrays must outlive its use."""
    return np.array([field.ctypes.data if isinstance(field, np.ndarray) else field for field in fields], np.int64)


class Fields(NamedTuple):
    """The `table_of` a named tuple, as a kernel sees it."""

    table: Buffer
    names: tuple[str, ...]

    def number(self, name: str) -> Integer:
        return self.table[self.names.index(name)]

    def integers(self, name: str) -> Buffer:
        return self.table.follow(self.names.index(name), INT)

    def reals(self, name: str) -> Buffer:
        return self.table.follow(self.names.index(name), REAL)


@kernel
def scatter(target: Buffer, positions: Buffer, source: Buffer, count: Integer) -> None:
    for k in range(count):
        target[positions[k]] = source[k]


@kernel
def gather(target: Buffer, source: Buffer, positions: Buffer, count: Integer) -> None:
    for k in range(count):
        target[k] = source[positions[k]]


@kernel
def copy(target: Buffer, source: Buffer, count: Integer) -> None:
    for k in range(count):
        target[k] = source[k]


def call_entry(address: Integer, *arguments: Buffer | Integer, writes: tuple[int, ...]) -> None:
    """Call another entry point, whose failure becomes this one's. `writes` counts the arguments after the context."""
    operands = [part.first() if isinstance(part, Buffer) else lift(part) for part in (address, context(), *arguments)]
    target = Foreign(None, frozenset(position + 2 for position in writes), status=True)
    current().emit("foreign", VOID, *operands, attr=target)


def empty_table(capacity: int) -> Ints:
    """A hash table that numbers its keys as they arrive: a header, the keys, then twice as many slots.

    The capacity is a power of two.
    """
    table = np.zeros(KEY_WIDTH + (KEY_WIDTH + 2) * capacity, np.int64)
    table[_CAPACITY] = capacity
    return table


def keys_of(table: Ints) -> Ints:
    return table[KEY_WIDTH : KEY_WIDTH * (1 + table[_COUNT])].reshape(-1, KEY_WIDTH)


@routine(returns=INT)
def number_of(table: Buffer, a: Integer, b: Integer, c: Integer, d: Integer) -> Integer:
    """The number of the key (a, b, c, d), which is added if it is new. A full table fails with Status.LIMIT."""
    capacity = table[_CAPACITY]
    slots = table.view(KEY_WIDTH * (1 + capacity))
    mixed: Integer = 0
    for part in (a, b, c, d):
        mixed = (mixed ^ part ^ (mixed >> 29)) * _GOLDEN
    slot = (mixed >> 32) & (2 * capacity - 1)
    while slots[slot] != 0:
        key = table.view(KEY_WIDTH * slots[slot])
        if (key[0] == a) & (key[1] == b) & (key[2] == c) & (key[3] == d):
            return slots[slot] - 1
        slot = (slot + 1) & (2 * capacity - 1)
    count = table[_COUNT]
    check(count < capacity, say.TOO_LARGE, status=Status.LIMIT)
    new = table.view(KEY_WIDTH * (count + 1))
    new[0], new[1], new[2], new[3] = a, b, c, d
    table[_COUNT], slots[slot] = count + 1, count + 1
    return count
