"""Tasks that worker processes can import."""

import os
import signal
from pathlib import Path

from jigo.compiler import pipeline


def count_loads():
    """From now on, note every piece of machine code that this process compiles or loads."""
    load = pipeline.jit.load

    def counted(code, *rest):
        loads.append(code)
        return load(code, *rest)

    pipeline.jit.load = counted


def loaded():
    return len(loads), len(set(loads))


def dies_once(marker, item):
    """The first worker that takes item 3 is killed in the middle of it."""
    if item == 3 and not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return item * item


def unsendable(_, item):
    return (lambda: item) if item == 2 else item


loads = []
