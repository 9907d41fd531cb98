"""The folder in which jigo keeps what it can rebuild. A missing, damaged or read-only one only costs time."""

import contextlib
import hashlib
import os
import threading
from pathlib import Path


def cache_directory() -> Path:
    """`JIGO_CACHE_DIR`, or else the user's cache folder. It may not exist yet, and may not be writable."""
    if chosen := os.environ.get("JIGO_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("jigo", appauthor=False)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def read_cached(path: Path) -> bytes | None:
    """What `write_cached` left there, if it is intact."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data[32:] if data[:32] == _checksum(path, data[32:]) else None


def write_cached(path: Path, content: bytes) -> None:
    """All at once or not at all, whoever else is writing."""
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            draft.write_bytes(_checksum(path, content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
