"""A large likelihood's gradient, as a sum of shards that idle cores can share.

The number of shards depends only on the model and its data, and they are summed in order, so the result is the same
on any number of cores.
"""

from __future__ import annotations

import ctypes
import threading
from concurrent import futures

import numpy as np

from jigo.compiler.ir.nodes import Status
from jigo.compiler.runtime.context import Context, Slot, array_at
from jigo.compiler.runtime.native import Native
from jigo.compiler.runtime.stopping import Stop

# Scalar operations in a shard: about half a millisecond, beside which waking a thread costs little.
_LEAST_WORK = 2**23
_LEAST_WORK_PER_COORDINATE = 400  # every shard repeats all but the divided loops
_MOST_SHARDS = 16
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 6)


def shard_count(work: int, dim: int) -> int:
    """A power of two, so that common numbers of cores share them evenly."""
    most = min(work // max(_LEAST_WORK, _LEAST_WORK_PER_COORDINATE * dim), _MOST_SHARDS)
    return 1 << max(most.bit_length() - 1, 0)


class _Scratch(threading.local):
    """Each calling thread's own contexts, and a row of gradient and totals for each shard."""

    def __init__(self, shards: int, width: int, threads: int) -> None:
        self.rows = np.empty((shards, width))
        self.contexts = [Context() for _ in range(threads)]


class Sharded:
    """A C function at `address` that stands in for a density's; `run` is its sharded entry point."""

    def __init__(self, run: Native, shards: int, dim: int, totals: int, threads: int, callers: int) -> None:
        self.run, self.shards, self.dim, self.totals = run, shards, dim, totals
        threads = min(threads, shards)
        self._scratch = _Scratch(shards, dim + totals, threads)
        self._pool = futures.ThreadPoolExecutor(max((threads - 1) * callers, 1), "jigo-shard")
        self._callback = _ENTRY(self._evaluate)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def _evaluate(self, caller: int, state: int, weights: int, q: int, gradient: int, out: int) -> int:
        rows, contexts = self._scratch.rows, self._scratch.contexts
        first, stride = rows.ctypes.data, rows.strides[0]

        def share(thread: int) -> tuple[int, int, Context]:
            """The first of a thread's shards that fails, with its status."""
            context = contexts[thread]
            for shard in range(thread, self.shards, len(contexts)):
                context.slots[Slot.SHARD], context.slots[Slot.SHARDS] = shard, self.shards
                row = first + shard * stride
                if status := self.run.raw(context.address, state, weights, q, row, row + 8 * self.dim):
                    return shard, status, context
            return self.shards, Status.OK, context

        try:
            others = [self._pool.submit(Stop().within, share, thread) for thread in range(1, len(contexts))]
            _, status, context = min(
                [share(0), *(future.result() for future in others)], key=lambda outcome: outcome[0]
            )
            error = context.failure(status) if status else None
        except BaseException as raised:  # nothing may unwind through compiled frames
            status, error = Status.FAULT, raised
        if error:
            Context.at(caller).hand_over(error)
            return status
        with np.errstate(all="ignore"):
            total = rows.sum(axis=0)
        array_at(gradient, self.dim)[:], array_at(out, self.totals)[:] = total[: self.dim], total[self.dim :]
        return Status.OK
