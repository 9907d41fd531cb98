"""Where a command runs its many fits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jigo.messages.errors import UsageError


@contextmanager
def opened(where: str, cores: int | None) -> Iterator[Any]:
    if where == "threads":
        yield None
    elif where == "processes":
        with _processes(cores) as pool:
            yield pool
    elif "://" in where:
        with _client(where) as client:
            yield client
    else:
        raise UsageError(f"--executor must be threads, processes or an address like tcp://HOST:PORT, not {where!r}.")


@contextmanager
def _processes(cores: int | None) -> Iterator[Any]:
    import multiprocessing
    import signal
    from concurrent.futures import ProcessPoolExecutor

    from jigo.api.methods import whole_number
    from jigo.inference.chains import available_cores

    count = available_cores() if cores is None else whole_number("cores", cores)
    # A terminal sends Ctrl-C to the workers too, and each would print a traceback.
    quiet = signal.signal, (signal.SIGINT, signal.SIG_IGN)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), *quiet) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('A scheduler\'s address needs Dask: pip install "jigo[dask]".') from None
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot use the Dask scheduler at {address}: {error}") from None
