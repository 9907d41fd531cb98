"""Writing files so that each is either whole or as it was before."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from jigo.messages.errors import StorageError, UsageError

File = str | os.PathLike[str]
Content = Iterable[bytes | memoryview]


def as_path(file: File) -> Path:
    if not isinstance(file, str | os.PathLike) or not os.fspath(file) or "\0" in os.fspath(file):
        raise UsageError(f"Expected the path of a file, not {file!r:.60}.")
    return Path(os.path.expanduser(file))


def destination(file: File) -> Path:
    """Where a write to `file` lands, links followed. Ask before long work, so that a wrong path fails at once."""
    path = Path(os.path.realpath(as_path(file)))
    if not os.path.isdir(path.parent):
        raise StorageError(f"Cannot write {file}: there is no folder {path.parent}.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise StorageError(f"Cannot write {file}: it is a folder or a device, not a file.")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise StorageError(f"Cannot write {file}: permission denied.")
    return path


def write_atomically(files: Mapping[File, Content]) -> None:
    """Write each file's pieces under a temporary name, and only when all are complete give them their own names."""
    moves: list[tuple[Path, Path]] = []
    try:
        for file, content in files.items():
            path = destination(file)
            temporary = path.with_name(f".jigo-{os.urandom(8).hex()}.tmp")
            moves.append((temporary, path))
            with open(temporary, "xb") as stream:
                with suppress(OSError):
                    os.chmod(temporary, path.stat().st_mode & 0o777)
                stream.writelines(content)
                stream.flush()
                os.fsync(stream.fileno())
        for temporary, path in moves:
            os.replace(temporary, path)
    except OSError as error:
        raise StorageError(f"Cannot write {moves[-1][1]}: {error.strerror or error}.") from None
    finally:
        for temporary, _ in moves:
            with suppress(OSError):
                temporary.unlink()
