"""A progress bar on stderr, which appears only once a run has proved long."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from jigo.messages.tables import SAMPLING
from jigo.messages.text import translate

if TYPE_CHECKING:
    from rich.progress import Progress

Report = Callable[..., None]
PATIENCE = 0.5  # seconds before the bar appears, so that a quick fit never imports Rich


def _is_watched() -> bool:
    """Whether stderr is a terminal or a notebook's output area."""
    stream = sys.stderr
    return stream is not None and (stream.isatty() or type(stream).__module__.startswith("ipykernel"))


@contextmanager
def progress_bar(wanted: bool | None, lang: str = "en") -> Iterator[Report | None]:
    """Yield `report(done, total, phase=SAMPLING)`, or None for no bar. By default a watched stderr gets one."""
    if not (_is_watched() if wanted is None else wanted):
        yield None
        return
    start = time.monotonic()
    bar: Progress | None = None

    def report(done: int, total: int, phase: str = SAMPLING) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - start < PATIENCE:
                return
            bar = _start(done, total)
        bar.update(bar.task_ids[0], completed=done, total=total, description=translate(phase, lang), refresh=True)

    try:
        yield report
        if bar is not None:  # a notebook cannot erase the bar, so leave it full
            bar.update(bar.task_ids[0], completed=1, total=1, refresh=True)
    finally:
        if bar is not None:
            bar.stop()


def _start(done: int, total: int) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    # Notebooks draw carriage returns and colours on stderr, so they need no widget library.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    console.show_cursor = lambda show=True: False  # type: ignore[method-assign]
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    )
    bar.add_task("", completed=done, total=total)
    bar.start()
    return bar
