"""How much memory this process may count on."""

from __future__ import annotations

import functools
import os
import sys
from contextlib import suppress
from pathlib import Path

_UNKNOWN = 2**36  # Windows does not say, but it refuses what it cannot supply


@functools.cache
def most_bytes() -> int:
    """Half of what the machine, the container and `ulimit -v` allow. Linux grants more, then kills for using it."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else _UNKNOWN
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if sys.platform != "win32":
        import resource

        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            total = min(total, cap)
    return total // 2
