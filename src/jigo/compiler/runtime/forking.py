"""Keeping locks sound across a fork, which copies them but not the threads that hold them."""

from __future__ import annotations

import functools
import os
import sys
import threading
from contextlib import AbstractContextManager


def held_at_fork(*locks: AbstractContextManager[object]) -> None:
    """Make a fork wait for these locks, in this order, so that the child never sees their work half done."""

    def acquire() -> None:
        for lock in locks:
            lock.__enter__()

    def release() -> None:
        for lock in reversed(locks):
            lock.__exit__(None, None, None)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=acquire, after_in_parent=release, after_in_child=release)


def _renew_property_locks() -> None:
    """Until Python 3.12, a cached property has one lock for all its class's objects."""
    modules = [module for name, module in sys.modules.items() if name.startswith("jigo.")]
    for kind in [value for module in modules for value in vars(module).values() if isinstance(value, type)]:
        for member in vars(kind).values():
            if isinstance(member, functools.cached_property):
                vars(member)["lock"] = threading.RLock()


# One thread compiles at a time. Routines are shared by all programs, so none may see another's half-built one.
COMPILING = threading.RLock()
if sys.version_info < (3, 12) and hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_property_locks)
