"""Running an entry point on many points, in one native loop."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numpy as np

from jigo.compiler.dsl import (
    INT,
    INTS,
    REALS,
    Buffer,
    Integer,
    Status,
    call_address,
    context,
    kernel,
    poll,
    trace,
)
from jigo.compiler.pipeline import Native, Prepared, compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.machine import most_bytes
from jigo.messages import running as say
from jigo.messages.errors import JigoError, LimitError

# A thread, so as to notice Ctrl-C, can cost more than the work. The first points show whether the rest need one.
# Simulation always does, since a loop that draws until it succeeds may never end.
_TIMED, _QUICK = 16, 0.1  # points, seconds
T = TypeVar("T")


class Batch(NamedTuple):
    """A row for each point. The rows of a rejected point are NaN, and `error` is the first rejection."""

    out: np.ndarray
    gradients: np.ndarray
    rejected: np.ndarray
    error: JigoError | None


@kernel
def _each_point(plan: Buffer, inputs: Buffer, points: Buffer, gradients: Buffer, out: Buffer, result: Buffer) -> None:
    """Run from the point result[0] to the end or to a failure; leave there the point reached, and its status."""
    address, state, count, dim, step, width = plan[0], plan[1], plan[2], plan[3], plan[4], plan[5]
    i: Integer = result[0]
    status: Integer = 0
    while i < count and status == 0:
        poll()
        buffers = inputs, points.view(i * dim), gradients.view(i * step), out.view(i * width)
        status = call_address(address, context(), state, *buffers, returns=INT, writes=(4, 5))
        i += status == 0
    result[0], result[1] = i, status


@once
def _driver() -> Native:
    return compile_cached("batch", lambda: trace("batch", _each_point, [INTS, REALS, REALS, REALS, REALS, INTS]))


def run_batch(
    prepared: Prepared, running: Context, inputs: np.ndarray, points: np.ndarray, width: int, gradients: bool
) -> Batch:
    """`points` and `inputs` are C-ordered float64. Without `gradients` they all go to one row of scratch."""
    count, dim = points.shape
    if 8 * count * (width + dim * gradients) > most_bytes():
        raise LimitError(say.TOO_MANY_DRAWS(count=count, width=width))
    out, slopes = np.empty((count, width)), np.empty((count if gradients else 1, dim))
    rejected, result = np.zeros(count, bool), np.zeros(2, np.int64)
    plan = np.array([prepared.address, prepared.state, count, dim, dim * gradients, width], np.int64)
    driver, errors = _driver(), list[JigoError]()

    def run(end: int) -> None:
        plan[2] = end
        while result[0] < end:
            driver(running, plan, inputs, points, slopes, out, result)
            position, status = result.tolist()
            if status == Status.REJECTED:
                if not errors:
                    errors.append(cast(JigoError, running.failure(status)))
                rejected[position] = True
                result[0] += 1
            elif status:
                raise running.failure(status)

    is_quick = False
    if running.generator is None:
        started = time.perf_counter()
        run(min(count, _TIMED))
        is_quick = (time.perf_counter() - started) * (count - _TIMED) < _QUICK * _TIMED
    if is_quick:
        run(count)
    else:
        interruptibly(running, lambda: run(count))
    if errors:
        out[rejected] = slopes[rejected if gradients else 0] = np.nan
    return Batch(out, slopes, rejected, errors[0] if errors else None)


def interruptibly(running: Context, work: Callable[[], T]) -> T:
    """Do native work on another thread, since Python handles Ctrl-C only between its own steps on the main one."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    results, errors, done = [], [], threading.Event()

    def guarded() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        done.set()

    threading.Thread(target=guarded, daemon=True).start()
    try:
        while not done.wait(0.1):
            pass
    except BaseException:
        running.interrupt()
        done.wait(1.0)
        raise
    if errors:
        raise errors[0]
    return results[0]
