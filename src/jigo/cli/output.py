"""Results to stdout in the chosen format, and warnings to stderr."""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from jigo.cli.main import FAILED_DIAGNOSTICS, SUCCESS
from jigo.messages import tables as say
from jigo.messages.errors import StorageError
from jigo.messages.results import CANNOT_PRINT
from jigo.messages.text import translate

if TYPE_CHECKING:
    from jigo.present.table import Table


def show(table: Table, arguments: Namespace, plot: Callable[..., object] | None = None) -> int:
    """Print the table, save the plot if --plot asks for it, and return the exit code that the warnings call for."""
    from jigo.messages.pages import printable
    from jigo.present.table import PAGE_ROWS

    if arguments.format == "table":
        text = table.to_text(max_rows=None if arguments.all else PAGE_ROWS, warnings=False) + "\n"
    else:
        text = {"json": table.to_json, "csv": table.to_csv, "markdown": table.to_markdown}[arguments.format]()
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    _write(text)
    aside = [
        *(table.notes if arguments.format == "csv" else ()),
        *(say.WARNING(text=warning) for warning in table.warnings),
    ]
    for line in aside:
        print(printable(translate(line, arguments.lang)), file=sys.stderr)
    if plot and arguments.plot:
        plot(file=arguments.plot, lang=arguments.lang)
    return FAILED_DIAGNOSTICS if table.warnings else SUCCESS


def _write(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python flushes stdout again as it exits, and would report the same failure in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise StorageError(CANNOT_PRINT(reason=error.strerror)) from None
