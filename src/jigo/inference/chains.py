"""Running chains: their random streams, their threads, progress reports and Ctrl-C."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.stopping import Stop

T = TypeVar("T")
Progress = Callable[[int, int], object]
REPORT_SECONDS = 0.1


def stream(seed: int, *key: int) -> np.random.Generator:
    """The random numbers for one purpose. Chain k has the key (k,), so it is the same however many others run."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Chains:
    """A generator and a Context for each chain, and the threads that they share.

    `supervise(work)` runs `work` off the calling thread, which stays free for Ctrl-C; `work` calls `each`.
    """

    def __init__(self, count: int, seed: int, cores: int | None = None) -> None:
        self.count = count
        self.cores = min(count, cores or available_cores())
        self.generators = [stream(seed, chain) for chain in range(count)]
        self.contexts = [Context(generator.bit_generator) for generator in self.generators]
        self._threads = ThreadPoolExecutor(self.cores + 1, "jigo")
        self._stop = Stop()

    def supervise(self, work: Callable[[], T], progress: Progress | None, done: Callable[[], tuple[int, int]]) -> T:
        """The result of `work`. Meanwhile `progress(*done())` is called on this thread, ten times a second."""
        with self._threads:
            future = self._threads.submit(self._stop.within, work)
            try:
                while not wait([future], REPORT_SECONDS).done:
                    if progress:
                        progress(*done())
            except BaseException:
                self._interrupt()
                raise
        return future.result()

    def each(self, task: Callable[[int], T], chains: Iterable[int] | None = None, in_turn: bool = False) -> list[T]:
        """`task(chain)` for the chains, side by side unless `in_turn`. The first failure stops the others."""
        chains = range(self.count) if chains is None else chains
        if self.cores == 1 or in_turn:
            return list(map(task, chains))
        futures = [self._threads.submit(self._stop.within, task, chain) for chain in chains]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            if error := future.exception():
                self._interrupt()
                raise error
        return [future.result() for future in futures]

    def _interrupt(self) -> None:
        self._stop.request()
        for context in self.contexts:
            context.interrupt()
