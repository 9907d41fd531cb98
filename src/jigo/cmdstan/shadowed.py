"""Handing a call on to the system's tool of the same name, which our folder hides once it is on the path."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

_OUR_TOOLS = "JIGO_CMDSTAN_TOOLS"  # the folders that have handed a call on, so that two of ours cannot take turns


def run_shadowed(tool: str, home: Path, words: list[str]) -> int | None:
    """The exit code of the system's tool, or None if there is none."""
    ours = [*filter(None, os.environ.get(_OUR_TOOLS, "").split(os.pathsep)), os.path.realpath(home / "tools")]
    others = [folder for folder in os.get_exec_path() if os.path.realpath(folder) not in ours]
    if not (found := shutil.which(tool, path=os.pathsep.join(others))):
        return None
    # Open descriptors carry make's job server.
    return subprocess.call([found, *words], env=os.environ | {_OUR_TOOLS: os.pathsep.join(ours)}, close_fds=False)
