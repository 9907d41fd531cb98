"""As much of `grep` as CmdStanR reads its CSV files with. On Windows it would otherwise need Rtools for that."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from jigo.cmdstan.console import guarded
from jigo.cmdstan.shadowed import run_shadowed
from jigo.messages import cmdstan as say
from jigo.messages.errors import DataError, UsageError


def main(home: str) -> int:
    return guarded(lambda: grep(Path(home), sys.argv[1:]))


def grep(home: Path, words: list[str]) -> int:
    match words:
        case ["-v", "^#", "--color=never", file]:
            return _print_lines(file, rb"[^#]")
        case ["^[#a-zA-Z]", "--color=never", file]:
            return _print_lines(file, rb"[#a-zA-Z]")
    if (status := run_shadowed("grep", home, words)) is None:
        raise UsageError(say.NO_SYSTEM_TOOL(tool="grep"))
    return status


def _print_lines(file: str, start: bytes) -> int:
    try:
        with open(file, "rb") as lines:
            sys.stdout.buffer.writelines(filter(re.compile(start).match, lines))
    except OSError as error:
        raise DataError(say.CANNOT_READ(file=file, reason=error.strerror)) from None
    return 0
