"""Compiled entry points, as Python calls them."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jigo.compiler.ir.nodes import BOOL, INT, POINTER, REAL, VOID
from jigo.compiler.runtime.context import Context, array_at

_C_TYPES: dict[str, Any] = {REAL: ctypes.c_double, INT: ctypes.c_int64, POINTER: ctypes.c_void_p, BOOL: ctypes.c_bool}


class Facts(NamedTuple):
    """What is kept beside an entry point's object code."""

    types: Sequence[str]
    returns: str
    workload: Sequence[tuple[int, int]]


class Native:
    """Machine code at `address`: status = f(context, *args), with a last pointer for the result if it has one.

    `raw` is that function itself, for callers that cannot spare a microsecond.
    """

    def __init__(self, address: int, facts: Facts, owner: object) -> None:
        types, returns, self.workload = facts
        self.address = address
        self.result = None if returns == VOID else _C_TYPES[returns]
        self.owner = owner
        arguments = [ctypes.c_void_p, *(_C_TYPES[type] for type in types), *[ctypes.c_void_p] * (returns != VOID)]
        self.raw = ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)(address)

    def __call__(self, context: Context, *args: np.ndarray | float) -> Any:
        """Run without the GIL. Buffers are contiguous arrays of 8-byte numbers, or addresses."""
        values = [_address(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        result = self.result and self.result()
        if status := self.raw(context.address, *values, *([] if result is None else [ctypes.addressof(result)])):
            raise context.failure(status)
        return None if result is None else result.value


def _address(array: np.ndarray) -> int:
    if array.itemsize != 8 or not array.flags.forc:
        raise TypeError("Compiled code takes contiguous arrays of 8-byte numbers.")
    return array.ctypes.data


class Prepared:
    """A staged function with its first argument fixed: status = f(context, state, *other arguments).

    `divisible` is a rough count of the scalar operations that shards could share.
    """

    def __init__(self, run: Native, state: int, memory: object, divisible: int = 0) -> None:
        self.divisible = divisible
        self.run = run
        self.address = run.address
        self.state = state
        self.memory = memory

    def __call__(self, context: Context, *args: np.ndarray | float) -> Any:
        return self.run(context, self.state, *args)


class Staged:
    def __init__(self, preparation: Native | None, run: Native) -> None:
        self.preparation = preparation
        self.run = run

    def prepare(self, table: np.ndarray, context: Context | None = None) -> Prepared:
        """Do all that depends on the table alone. The caller keeps alive the memory that the table names.

        The results live in `context`, which must serve nothing else.
        """
        context = context or Context()
        if self.preparation is None:
            return Prepared(self.run, _address(table), table)
        state = self.preparation(context, table)
        counts = [(array_at(state + 8 * slot, 1, np.int64).item(), cost) for slot, cost in self.preparation.workload]
        return Prepared(self.run, state, (context, table), sum(max(count, 0) * cost for count, cost in counts))
