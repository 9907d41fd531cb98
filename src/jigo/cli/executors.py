"""Where a command runs its many fits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from jigo.messages import results as say
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from distributed import Client


@contextmanager
def opened(where: str, cores: int | None) -> Iterator[Executor | Client | None]:
    if where == "threads":
        yield None
    elif where == "processes":
        with _processes(cores) as pool:
            yield pool
    elif "://" in where:
        with _client(where) as client:
            yield client
    else:
        raise UsageError(say.BAD_EXECUTOR(where=where))


@contextmanager
def _processes(cores: int | None) -> Iterator[Executor]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    from jigo.api.methods import whole_number
    from jigo.inference.chains import available_cores

    count = available_cores() if cores is None else whole_number("cores", cores)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker() -> None:
    """Makes a worker end with the command, however that ends: SIGTERM and SIGKILL give it no time to tell them."""
    import multiprocessing
    import os
    import signal
    import threading

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # A terminal sends Ctrl-C to the workers too, and each would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def _client(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(say.NEEDS_DASK) from None
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(say.NO_SCHEDULER(address=address, reason=error)) from None
