"""One task for each of many items, on local threads or on any executor."""

from __future__ import annotations

import functools
import math
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Generic, Protocol, TypeVar, runtime_checkable

from jigo.compiler.runtime.stopping import Stop
from jigo.inference.chains import REPORT_SECONDS, Progress, available_cores
from jigo.messages import many as say
from jigo.messages.errors import JigoError, LimitError, UsageError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_BATCHES = 200  # enough to balance a cluster, and few enough that sending them costs less than tiny fits do
_UNPICKLING = threading.Lock()


@runtime_checkable
class Cluster(Protocol):
    """What jigo uses of a Dask client."""

    def get_executor(self, *, pure: bool) -> Executor: ...


class WorkerError(JigoError):
    """An executor gave no result for an item: its workers died on it, or the result could not be sent."""


def run_each(
    task: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    *,
    executor: Executor | Cluster | None = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> list[Result | Exception]:
    """`task(shared, item)` for each item, in order. An item that fails has its exception in place of a result.

    `task` is a module-level function that takes its seed from its arguments. Another process unpickles `shared` once,
    so a model in it compiles once there. `executor` is a concurrent.futures.Executor or a Dask client, and is left
    running; without one, `cores` local threads do the work. They also do whatever a broken executor left undone.
    """
    items, results = list(items), dict[int, Result | Exception]()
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


def _as_executor(executor: object) -> Executor:
    if isinstance(executor, Cluster) and not isinstance(executor, type):
        return executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise UsageError(say.NOT_AN_EXECUTOR(given=executor))
    return executor


def _distribute(
    job: _Job[Shared, Item, Result],
    items: Sequence[Item],
    results: dict[int, Result | Exception],
    executor: Executor,
    report: Callable[[], None],
) -> None:
    """Add to `results` all that it lacks, unless the executor breaks."""
    pending: dict[Future[list[Result | Exception]], Sequence[int]] = {}
    finished: SimpleQueue[Future[list[Result | Exception]]] = SimpleQueue()

    def submit(batch: Sequence[int]) -> None:
        try:
            future = executor.submit(_run_batch, job, [items[position] for position in batch])
        except BrokenExecutor:
            return
        except Exception as error:  # it is closed, or the task cannot be pickled
            raise UsageError(say.TAKES_NO_WORK(reason=error)) from None
        pending[future] = batch
        future.add_done_callback(finished.put)

    left = [position for position in range(len(items)) if position not in results]
    size = math.ceil(len(left) / _MOST_BATCHES) or 1
    try:
        for start in range(0, len(left), size):
            submit(left[start : start + size])
        while pending:
            try:
                future = finished.get(timeout=REPORT_SECONDS)
            except Empty:
                report()
                continue
            batch = pending.pop(future)
            try:
                results.update(zip(batch, future.result(), strict=True))
            except (BrokenExecutor, CancelledError):
                continue
            except Exception as error:
                if len(batch) == 1:
                    results[batch[0]] = WorkerError(say.NO_RESULT(kind=type(error).__name__, reason=error))
                else:  # only one of them may be at fault
                    for position in batch:
                        submit([position])
            report()
    finally:
        for future in pending:
            future.cancel()


class _Job(Generic[Shared, Item, Result]):
    """A task and what its calls share. It is pickled once, however often it is sent."""

    def __init__(self, task: Callable[[Shared, Item], Result], shared: Shared) -> None:
        self.task, self.shared, self.stop = task, shared, Stop()

    @functools.cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.task, self.shared))

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (self._pickled,)


@functools.lru_cache(maxsize=2)
def _unpickled(pickled: bytes) -> _Job:
    return _Job(*pickle.loads(pickled))


def _run_batch(job: _Job[Shared, Item, Result] | bytes, items: Sequence[Item]) -> list[Result | Exception]:
    if isinstance(job, bytes):
        with _UNPICKLING:
            job = _unpickled(job)
    return [job.stop.within(_outcome, job, item) for item in items]


def _outcome(job: _Job[Shared, Item, Result], item: Item) -> Result | Exception:
    try:
        return job.task(job.shared, item)
    except MemoryError:
        return LimitError(say.OUT_OF_MEMORY)
    except JigoError as error:
        return error.with_traceback(None)  # its frames would keep the failed fit's memory
    except Exception as error:
        return error
