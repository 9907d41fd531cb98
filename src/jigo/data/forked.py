"""Reading tables after a fork, where Polars would wait for ever on threads that were not copied."""

from __future__ import annotations

import functools
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from jigo.data.sources import has_table
from jigo.messages import data as say
from jigo.messages.errors import DataError, JigoError

F = TypeVar("F", bound=Callable[..., Any])
_polars_is_stuck = False


def _after_fork() -> None:
    global _polars_is_stuck
    _polars_is_stuck = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def safe_after_fork(read: F) -> F:
    """Have a fresh interpreter run `read(declared, sources, ...)` when it needs a Polars that cannot work here."""

    @functools.wraps(read)
    def safe(declared: Any, sources: Any, *args: Any, **options: Any) -> Any:
        if not (_polars_is_stuck and has_table(sources)):
            return read(declared, sources, *args, **options)
        import subprocess

        done = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            input=pickle.dumps(functools.partial(safe, declared, sources, *args, **options)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace")[-300:]
            raise DataError(say.FORKED(cause=cause))
        if isinstance(result := pickle.loads(done.stdout), JigoError):
            raise result
        return result

    return cast(F, safe)


def _serve() -> None:
    try:
        result = pickle.load(sys.stdin.buffer)()
    except JigoError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
