"""What one thread of compiled code needs from the host: memory, random bits, and a place for failures."""

from __future__ import annotations

import ctypes
import sys
import weakref
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from jigo.compiler.ir.nodes import MOST_FAILURE_VALUES, Status
from jigo.compiler.runtime.failures import RejectedError as RejectedError
from jigo.compiler.runtime.failures import decode_failure
from jigo.compiler.runtime.machine import most_bytes
from jigo.compiler.runtime.stopping import check_stop
from jigo.messages import runtime as say
from jigo.messages.errors import LimitError

MOST_SLOTS = 2**32  # 32 GiB in one allocation
# Bytes that recursive calls may take: a quarter of the least that a Python thread has, which is 2 MB on Windows,
# 8 MB on Linux and 16 MB on macOS (Python asks for that in place of the system's 512 kB).
MOST_STACK = 2**19 if sys.platform == "win32" else 2**21
ALIGNMENT = 64
_FIRST_CHUNK, _LARGE_CHUNK = 2**18, 2**24
_LIVE: weakref.WeakValueDictionary[int, Context] = weakref.WeakValueDictionary()


class Slot(IntEnum):
    """The layout of a context's memory."""

    TOP = 0
    BASE = 1
    END = 2
    INTERRUPT = 3
    GENERATOR = 4
    NEXT_DOUBLE = 5
    NEXT_INTEGER = 6
    STACK = 7
    MESSAGE = 8
    SITE = 9
    SHARD = 10
    SHARDS = 11
    POLLS = 12
    CLOCK = 13
    VALUES = 14


class Context:
    """The state of one thread of compiled code. Temporaries come from an arena that only grows."""

    def __init__(self, generator: np.random.BitGenerator | None = None) -> None:
        check_stop()
        self.slots = np.zeros(Slot.VALUES + MOST_FAILURE_VALUES, np.int64)
        self.address = self.slots.ctypes.data
        self.chunks: list[np.ndarray] = []
        self.error: BaseException | None = None
        self.write: Callable[[str], object] | None = None
        self.notes: dict[object, Any] = {}  # what host functions keep between calls
        self.generator = generator
        _LIVE[self.address] = self
        self.grow(0)
        if generator is not None:
            self.use(generator)

    @staticmethod
    def at(address: int) -> Context:
        return _LIVE[address]

    def use(self, generator: np.random.BitGenerator) -> None:
        """Draw random bits from `generator` from now on."""
        self.generator, interface = generator, generator.ctypes
        self.slots[Slot.GENERATOR] = interface.state_address
        self.slots[Slot.NEXT_DOUBLE] = ctypes.cast(interface.next_double, ctypes.c_void_p).value or 0
        self.slots[Slot.NEXT_INTEGER] = ctypes.cast(interface.next_uint64, ctypes.c_void_p).value or 0

    def interrupt(self) -> None:
        """Ask the running code, from any thread, to stop at its next poll."""
        self.slots[Slot.INTERRUPT] = 1

    def grow(self, size: int) -> None:
        """Start a new chunk of the arena, with room for `size` slots. Earlier chunks stay valid."""
        if not 0 <= size <= MOST_SLOTS:
            raise LimitError(say.TOO_MANY_AT_ONCE(size=size, limit=MOST_SLOTS))
        length = 8 * size + 3 * ALIGNMENT + (self.chunks[-1].size * 3 // 2 if self.chunks else _FIRST_CHUNK)
        if length > _LARGE_CHUNK and length + _bytes_in_use() > most_bytes():
            raise LimitError(say.MEMORY_LIMIT(gibibytes=most_bytes() / 2**30))
        try:
            chunk = np.empty(length, np.uint8)
        except MemoryError:
            raise LimitError(say.OUT_OF_MEMORY(size=size)) from None
        self.chunks.append(chunk)
        start = chunk.ctypes.data
        self.slots[Slot.TOP] = self.slots[Slot.BASE] = start + -start % ALIGNMENT
        self.slots[Slot.END] = start + length - ALIGNMENT

    def reset(self) -> None:
        """Free all that compiled code allocated."""
        del self.chunks[:-1]
        self.slots[Slot.TOP] = self.slots[Slot.BASE]

    def hand_over(self, error: BaseException) -> None:
        """Make a Python exception the last failure."""
        self.error, self.slots[Slot.MESSAGE] = error, 0

    def failure(self, status: int) -> BaseException:
        """The exception for the last failure, which ended with `status`."""
        error, self.error = self.error, None
        if status != Status.REJECTED and self.chunks[-1].size > _LARGE_CHUNK:  # a runaway may hold all that is allowed
            self.chunks = []
            self.grow(0)
        if status == Status.INTERRUPTED:
            self.slots[Slot.INTERRUPT] = 0
            return KeyboardInterrupt()
        if error is not None and not self.slots[Slot.MESSAGE]:  # else a check failed after the host's error
            return error
        message, site = int(self.slots[Slot.MESSAGE]), int(self.slots[Slot.SITE])
        return decode_failure(
            Status(status),
            ctypes.string_at(message),
            self.slots[Slot.VALUES :],
            ctypes.string_at(site) if site else None,
        )


def _bytes_in_use() -> int:
    contexts = filter(None, (reference() for reference in _LIVE.valuerefs()))
    return sum(chunk.size for context in contexts for chunk in context.chunks)


def grow(context: Context, size: int) -> None:
    context.grow(size)


def attend(context: Context, raised: int) -> None:
    """End the running code if it should stop. `raised` is the address of an exception from a signal's handler, or 0."""
    if raised:
        raise ctypes.cast(raised, ctypes.py_object).value
    check_stop()


def array_at(address: int, size: int, dtype: type = np.float64) -> np.ndarray:
    """A view of `size` slots of native memory."""
    if size <= 0:
        return np.empty(0, dtype)
    return np.frombuffer(memoryview((ctypes.c_int64 * size).from_address(address)), dtype)
