"""The disk cache of object code. A missing, damaged or read-only cache only costs time."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any

from jigo.syntax.cache import cache_directory

_MOST_FILES = 2_000
_SOURCES = ("compiler", "library", "model", "inference", "workflow", "syntax")


@functools.cache
def _edition() -> str:
    """A mark of the code that writes kernels, which changes with any upgrade or edit."""
    package = Path(__file__).parents[1]
    files = [
        os.path.join(folder, name)
        for part in _SOURCES
        for folder, _, names in os.walk(package / part)
        for name in names
    ]
    marks = [(name, os.stat(name)) for name in sorted(files) if name.endswith(".py")]
    return repr([(name, mark.st_size, mark.st_mtime_ns) for name, mark in marks])


def _path(key: str) -> Path:
    return cache_directory() / "code" / hashlib.sha256((_edition() + key).encode(errors="replace")).hexdigest()


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def recall(key: str) -> tuple[Any, bytes] | None:
    """The description and the code that were kept under a key."""
    path = _path(key)
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if data[:32] != _checksum(path, data[32:]):
        return None
    description, _, code = data[32:].partition(b"\n")
    return json.loads(description), code


def keep(key: str, description: Any, code: bytes) -> None:
    path = _path(key)
    content = json.dumps(description).encode() + b"\n" + code
    draft = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            draft.write_bytes(_checksum(path, content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if path.name.startswith("0"):  # one write in sixteen
            _forget_oldest(path.parent)


def _forget_oldest(folder: Path) -> None:
    entries = list(os.scandir(folder))
    if len(entries) > _MOST_FILES:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: -_MOST_FILES // 2]:
            os.unlink(entry)
