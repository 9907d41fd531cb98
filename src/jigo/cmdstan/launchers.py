"""Executables that start this Python on one of our functions: scripts, or on Windows .exe files like pip's."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from distlib.scripts import ScriptMaker

from jigo.messages import cmdstan as say
from jigo.messages.errors import StorageError

EXTENSION = ".exe" if os.name == "nt" else ""


def write_launcher(path: Path, module: str, *arguments: object) -> None:
    """An executable that calls `module.main(*arguments)` and exits with its result. The arguments are literals."""
    call = ", ".join(map(ascii, arguments))
    script = f"# A launcher written by jigo.\nfrom {module} import main\n\nraise SystemExit(main({call}))\n"
    try:
        # distlib chooses the file's name, so the launcher is made aside and then moved.
        with tempfile.TemporaryDirectory(prefix=".jigo-", dir=path.parent) as folder:
            maker = ScriptMaker(None, folder)
            maker.variants, maker.script_template = {""}, script.replace("%", "%%")
            # -P keeps the launcher's folder, which holds the user's own files, off the path of imports.
            (made,) = maker.make(f"launcher = {module}:main", {"interpreter_args": ["-P"]})
            os.replace(made, path)
    except OSError as error:
        raise StorageError(say.CANNOT_WRITE(file=path, reason=error.strerror or error)) from None
