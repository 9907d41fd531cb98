"""Reading program files, and finding the ones that `#include` names."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from jigo.decoding import as_utf8
from jigo.messages import syntax as say
from jigo.messages.errors import LimitError, ProgramError
from jigo.syntax.limits import MAX_CHARACTERS
from jigo.syntax.source import Span

_MAX_BYTES = 4 * MAX_CHARACTERS


def read_source(path: str | os.PathLike[str]) -> str:
    """A program file's text."""
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ProgramError(say.CANNOT_READ(path=path, reason=getattr(error, "strerror", error))) from None
    if len(content) > _MAX_BYTES:
        raise LimitError(say.FILE_TOO_LONG(path=path, limit=MAX_CHARACTERS))
    return as_utf8(content).decode(errors="replace")


def find_include(name: str, folders: Sequence[Path], span: Span) -> Path:
    """The file that an `#include` means. It must lie in one of `folders`."""
    if not folders:
        raise span.error(say.NO_INCLUDE_FOLDER(name=name))
    roots = [os.path.realpath(folder) for folder in folders]
    outside = False
    if name.isprintable():
        for folder in roots:
            # Stan reads "/parts/a.stan" from the folder too.
            for relative in (name.lstrip("/"), name):
                path = Path(os.path.realpath(Path(folder, relative)))
                if not any(path.is_relative_to(root) for root in roots):
                    outside = outside or not name.startswith("/")
                elif os.path.isfile(path):
                    return path
    if outside:
        raise span.error(say.INCLUDE_OUTSIDE(name=name))
    raise span.error(say.INCLUDE_NOT_FOUND(name=name, folders=", ".join(map(str, folders))))
