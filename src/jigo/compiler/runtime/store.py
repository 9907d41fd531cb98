"""The disk cache of object code."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from jigo.syntax.cache import cache_directory, read_cached, write_cached

_MOST_FILES = 2_000


@functools.cache
def _edition() -> str:
    """A mark of jigo's own code, which changes with any upgrade or edit."""
    package = Path(__file__).parents[2]
    files = [os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names]
    marks = [(name, os.stat(name)) for name in sorted(files) if name.endswith(".py")]
    text = repr([(name, mark.st_size, mark.st_mtime_ns) for name, mark in marks])
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _path(key: str) -> Path:
    return cache_directory() / "code" / hashlib.sha256((_edition() + key).encode(errors="replace")).hexdigest()


def recall(key: str) -> tuple[Any, bytes] | None:
    """The description and the code that were kept under a key."""
    if (content := read_cached(_path(key))) is None:
        return None
    description, _, code = content.partition(b"\n")
    return json.loads(description), code


def keep(key: str, description: object, code: bytes) -> None:
    path = _path(key)
    write_cached(path, json.dumps(description).encode() + b"\n" + code)
    if path.name.startswith("0"):  # one write in sixteen
        with contextlib.suppress(OSError):
            _forget_oldest(path.parent)


def _forget_oldest(folder: Path) -> None:
    entries = list(os.scandir(folder))
    if len(entries) > _MOST_FILES:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: -_MOST_FILES // 2]:
            os.unlink(entry)
