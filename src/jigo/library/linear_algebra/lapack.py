"""Calls to BLAS and LAPACK, which load only when a program first meets a large matrix."""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from jigo.compiler.dsl import (
    INT,
    REAL,
    Buffer,
    Integer,
    Scalar,
    allocate,
    bits,
    branch,
    call_host,
    call_symbol,
    string,
    type_of,
)
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.forking import held_at_fork
from jigo.compiler.runtime.symbols import resolve

Argument = Buffer | Scalar | str
# Below this size LAPACK starts no threads of its own.
_SMALLEST_THREADED = 64


def fortran(symbol: str, *args: Argument, writes: Collection[int]) -> None:
    """Call `symbol`, such as "blas.dgemm", with buffers, scalars and letters, by way of Python."""
    written = [position + 1 for position in writes]
    call_host(call, string(symbol), *_by_address(args), writes=written, repeatable=True)


def fortran_of_size(size: Integer, symbol: str, *args: Argument, writes: Collection[int]) -> None:
    """Like `fortran`, but quick for small matrices too, at the price of loading LAPACK with the program."""
    addresses = _by_address(args)
    branch(
        size < _SMALLEST_THREADED,
        lambda: call_symbol(symbol, *addresses, writes=writes),
        lambda: fortran(symbol, *addresses, writes=writes),
    )


def _by_address(args: Sequence[Argument]) -> list[Buffer]:
    slots = allocate(len(args), INT)
    for position, value in enumerate(args):
        if isinstance(value, str):
            slots[position] = ord(value)
        elif not isinstance(value, Buffer):
            slots[position] = bits(value) if type_of(value) == REAL else value
    return [value if isinstance(value, Buffer) else slots.view(position) for position, value in enumerate(args)]


def call(context: Context, symbol: int, *addresses: int) -> None:
    function = _load(ctypes.string_at(symbol).decode(), len(addresses))
    with _THREADS.single():
        function(*addresses)


@functools.cache
def _load(symbol: str, arity: int) -> Callable[..., None]:
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arity)(resolve(symbol)[0])


class _Threads:
    """Holds BLAS to one thread while any chain is inside it, so that results do not depend on the cores."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.limit: Any = None

    @functools.cached_property
    def libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    @contextmanager
    def single(self) -> Iterator[None]:
        with self.lock:
            self.limit = self.limit if self.callers else self.libraries.limit(limits=1)
            self.callers += 1
        try:
            yield
        finally:
            with self.lock:
                self.callers -= 1
                if not self.callers:
                    self.limit.restore_original_limits()


_THREADS = _Threads()
held_at_fork(_THREADS.lock)
