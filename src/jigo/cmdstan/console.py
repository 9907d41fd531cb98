"""What every launched tool does with its failures."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from jigo.messages import cmdstan as say
from jigo.messages.errors import JigoError, UsageError
from jigo.messages.text import default_language, translate
from jigo.version import __version__

SIGNATURE = f"jigo {__version__}"
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE


class Parser(argparse.ArgumentParser):
    """A tool's options. One that it does not have is a JigoError, in the user's language."""

    def __init__(self, tool: str) -> None:
        super().__init__(tool, description=localised(say.TOOL_PURPOSE(tool=tool)), allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(say.BAD_OPTIONS(tool=self.prog, reason=message))


def localised(text: str) -> str:
    """In the language of JIGO_LANG."""
    return translate(text, default_language())


def report_on_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def guarded(work: Callable[[], int], report: Callable[[str], None] = report_on_stderr) -> int:
    """The exit code of `work`, which has this process to itself. A failure becomes a message for `report`."""
    # Imports make many objects and no garbage. Clients run chains side by side, where idle BLAS threads would spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        return work()
    except JigoError as error:
        report(f"jigo: {error}")
    except MemoryError:
        report(f"jigo: {localised(say.OUT_OF_MEMORY)}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _CLOSED_PIPE
    except Exception as error:
        if os.environ.get("JIGO_TRACEBACK"):
            raise
        report(f"jigo: {localised(say.OUR_BUG(kind=type(error).__name__, reason=error))}")
    finally:
        gc.freeze()  # spares the interpreter its collections on the way out
    return 1
