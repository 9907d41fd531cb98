"""One task for each of many items, on local threads or on any executor."""

from __future__ import annotations

import functools
import math
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from jigo.compiler.runtime.stopping import Stop
from jigo.inference.chains import REPORT_SECONDS, Progress, available_cores
from jigo.messages.errors import JigoError, LimitError, UsageError

T = TypeVar("T")
_MOST_PARTS = 200  # enough to balance a cluster, and few enough that tiny fits are not all postage
_OPENING = threading.Lock()


class WorkerError(JigoError):
    """An executor gave no result for an item: its workers died on it, or the result could not be sent."""


def run_each(
    task: Callable[[Any, Any], T],
    shared: Any,
    items: Iterable[Any],
    *,
    executor: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> list[T | Exception]:
    """`task(shared, item)` for each item, in order. An item that fails has its exception in place of a result.

    `task` is a module-level function that takes its seed from its arguments. Another process unpickles `shared` once,
    so a model in it compiles once there. `executor` is a concurrent.futures.Executor or a Dask client, and is left
    running; without one, `cores` local threads do the work. They also do whatever a broken executor left undone.
    """
    items, results = list(items), dict[int, Any]()
    job = _Job(task, shared)

    def report() -> None:
        if progress:
            progress(len(results), len(items))

    try:
        if executor is not None:
            _distribute(job, items, results, _as_executor(executor), report)
        threads = ThreadPoolExecutor(cores or available_cores(), "jigo")
        try:
            _distribute(job, items, results, threads, report)
        finally:
            threads.shutdown(wait=False)
    except BaseException:
        job.stop.request()
        raise
    return [results[position] for position in range(len(items))]


def _as_executor(executor: Any) -> Executor:
    if hasattr(executor, "get_executor") and not isinstance(executor, type):
        return executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise UsageError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r:.60}.")
    return executor


def _distribute(
    job: _Job, items: Sequence[Any], results: dict[int, Any], executor: Executor, report: Callable[[], None]
) -> None:
    """Add to `results` all that it lacks, unless the executor breaks."""
    pending, finished = dict[Future[Any], Sequence[int]](), SimpleQueue[Future[Any]]()

    def submit(part: Sequence[int]) -> None:
        try:
            future = executor.submit(_run_part, job, [items[position] for position in part])
        except BrokenExecutor:
            return
        except Exception as error:  # it is closed, or the task cannot be pickled
            raise UsageError(f"The executor takes no work: {error}.") from None
        pending[future] = part
        future.add_done_callback(finished.put)

    left = [position for position in range(len(items)) if position not in results]
    size = math.ceil(len(left) / _MOST_PARTS) or 1
    try:
        for start in range(0, len(left), size):
            submit(left[start : start + size])
        while pending:
            try:
                future = finished.get(timeout=REPORT_SECONDS)
            except Empty:
                report()
                continue
            part = pending.pop(future)
            try:
                results.update(zip(part, future.result(), strict=True))
            except (BrokenExecutor, CancelledError):
                continue
            except Exception as error:
                if len(part) == 1:
                    results[part[0]] = WorkerError(f"The executor gave no result. {type(error).__name__}: {error}")
                else:  # only one of them may be at fault
                    for position in part:
                        submit([position])
            report()
    finally:
        for future in pending:
            future.cancel()


class _Job:
    """A task and what its calls share. It is pickled once, however often it is sent."""

    def __init__(self, task: Callable[[Any, Any], Any], shared: Any) -> None:
        self.task, self.shared, self.stop = task, shared, Stop()

    @functools.cached_property
    def _packed(self) -> bytes:
        return pickle.dumps((self.task, self.shared))

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (self._packed,)


@functools.lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> _Job:
    return _Job(*pickle.loads(packed))


def _run_part(job: _Job | bytes, items: Sequence[Any]) -> list[Any]:
    if isinstance(job, bytes):
        with _OPENING:
            job = _unpacked(job)
    return [job.stop.within(_outcome, job, item) for item in items]


def _outcome(job: _Job, item: Any) -> Any:
    try:
        return job.task(job.shared, item)
    except MemoryError:
        return LimitError("There is not enough memory.")
    except JigoError as error:
        return error.with_traceback(None)  # its frames would keep the failed fit's memory
    except Exception as error:
        return error
