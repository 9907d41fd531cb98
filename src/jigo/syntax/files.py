"""Reading program files, and finding the ones that `#include` names."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from jigo.messages.errors import LimitError, ProgramError
from jigo.syntax.limits import MAX_CHARACTERS
from jigo.syntax.source import Span

_MAX_BYTES = 4 * MAX_CHARACTERS


def read_source(path: str | os.PathLike[str]) -> str:
    """A program file's text. Stan's code is ASCII, so comments in Shift-JIS or the like do no harm."""
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ProgramError(f"Cannot read the program {path}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > _MAX_BYTES:
        raise LimitError(f"{path} is longer than the limit of {MAX_CHARACTERS:,} characters for a program.")
    return content.decode("utf-8-sig", errors="replace")


def find_include(name: str, folders: Sequence[Path], span: Span) -> Path:
    """The file that an `#include` means. It must lie in one of `folders`."""
    if not folders:
        raise span.error(f"There is no folder in which to look for {name!r}. Name one in include_paths.")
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
        raise span.error(f"{name!r} is outside the model's folder. To allow it, name its folder in include_paths.")
    raise span.error(f"Cannot find {name!r} in {', '.join(map(str, folders))}. Name its folder in include_paths.")
