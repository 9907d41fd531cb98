"""Stopping work on other threads, which Ctrl-C does not reach."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_ACTIVE: ContextVar[Stop | None] = ContextVar("stop", default=None)


class Stop:
    """Once it is requested, work `within` it ends by KeyboardInterrupt. So does work within a Stop made there."""

    def __init__(self) -> None:
        self._outer, self._requested = _ACTIVE.get(), False

    def request(self) -> None:
        self._requested = True

    def check(self) -> None:
        if self._requested:
            raise KeyboardInterrupt
        if self._outer:
            self._outer.check()

    def within(self, work: Callable[..., T], *args: object) -> T:
        self.check()
        token = _ACTIVE.set(self)
        try:
            return work(*args)
        finally:
            _ACTIVE.reset(token)


def check_stop() -> None:
    if stop := _ACTIVE.get():
        stop.check()
