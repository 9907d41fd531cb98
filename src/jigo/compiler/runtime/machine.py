"""How much memory this process may count on."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

_ASKING = threading.Lock()  # under Wine, a thread that asks while another does is told that there is no memory


@functools.cache
def most_bytes() -> int:
    """Half of what the machine, the container and `ulimit -v` allow. Linux grants more, then kills for using it."""
    if sys.platform == "win32":
        # A MEMORYSTATUSEX is eight 64-bit words. It opens with its own size, and the physical memory comes second.
        status = (ctypes.c_uint64 * 8)(64)
        with _ASKING:
            ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[1] // 2

    import resource

    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        total = min(total, cap)
    return total // 2
