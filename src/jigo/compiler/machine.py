"""How much memory this process may count on."""

from __future__ import annotations

import functools
import os
from contextlib import suppress
from pathlib import Path

_UNKNOWN = 2**36  # Windows does not say, but it refuses what it cannot supply


@functools.cache
def most_bytes() -> int:
    """Half the memory of the machine, or of the container. Linux grants more than it has, and kills when it is used."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else _UNKNOWN
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 2
