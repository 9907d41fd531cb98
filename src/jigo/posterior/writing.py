"""Writing files so that each is either whole or as it was before, and none replaces a file of another kind."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from jigo.messages import results as say
from jigo.messages.errors import StorageError, UsageError

File = str | os.PathLike[str]
Content = Iterable[bytes | memoryview]
# How each kind of file that jigo writes starts. No program or table of data does, so no input is ever replaced.
_SIGNATURES = {
    "fit": rb"\x89HDF\r\n\x1a\n.*jigo_format",
    "png": rb"\x89PNG",
    "pdf": rb"%PDF-.*Matplotlib",
    "svg": rb"<\?xml.{,400}<svg",
    "html": rb"(?i)\s*<!doctype html>.*class=\"jigo",
    "CmdStan's draws": rb"# stan_version_major",
    "CmdStan's settings": rb'\s*\{.{,200}"(stan_major_version|stepsize|inv_metric)"',
}
_EXAMINED = 2**20  # bytes at each end of a file


def as_path(file: File) -> Path:
    if not isinstance(file, str | os.PathLike) or not os.fspath(file) or "\0" in os.fspath(file):
        raise UsageError(say.NOT_A_PATH(file=file))
    return Path(os.path.expanduser(file))


def _cannot_write(file: File, reason: str) -> StorageError:
    return StorageError(say.CANNOT_WRITE(file=file, reason=reason))


def _kind_of(path: Path) -> str | None:
    with suppress(OSError), open(path, "rb") as stream:
        ends = stream.read(_EXAMINED)
        stream.seek(max(path.stat().st_size - _EXAMINED, len(ends)))
        ends += stream.read()
        return next((kind for kind, start in _SIGNATURES.items() if re.match(start, ends, re.DOTALL)), None)
    return None


def _require_kind(file: File, path: Path, kind: str | None) -> None:
    """An empty file may be replaced too, since that is what the makers of temporary files leave."""
    if os.path.isfile(path) and os.path.getsize(path) and (kind is None or _kind_of(path) != kind):
        raise _cannot_write(file, say.OTHER_KIND)


def destination(file: File, kind: str | None = None, inputs: Iterable[File] = ()) -> Path:
    """Where a write to `file` lands, links followed. Ask before long work, so that a wrong path fails at once.

    A file that is there already must be of this `kind`, if one is given, and none of the `inputs`.
    """
    path = Path(os.path.realpath(as_path(file)))
    if not os.path.isdir(path.parent):
        raise _cannot_write(file, say.NO_FOLDER(folder=path.parent))
    if os.path.exists(path) and not os.path.isfile(path):
        raise _cannot_write(file, say.NOT_A_FILE)
    if os.path.exists(path) and any(os.path.exists(read) and os.path.samefile(path, read) for read in inputs):
        raise _cannot_write(file, say.AN_INPUT)
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise _cannot_write(file, say.DENIED)
    if kind is not None:
        _require_kind(file, path, kind)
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
            _require_kind(file, path, _kind_of(temporary))
        for temporary, path in moves:
            os.replace(temporary, path)
    except OSError as error:
        raise _cannot_write(moves[-1][1], error.strerror or str(error)) from None
    finally:
        for temporary, _ in moves:
            with suppress(OSError):
                temporary.unlink()
