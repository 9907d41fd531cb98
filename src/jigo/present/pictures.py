"""What plots need from the file system. Commands ask before any work, so Matplotlib is not imported here."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from jigo.messages.errors import UsageError
from jigo.messages.results import PICTURE_NAME
from jigo.posterior.writing import File, as_path, destination

FORMATS = ("png", "svg", "pdf")
KINDS = ("halfeye", "forest", "update", "steps", "trace", "rank", "pairs", "predictive", "sensitivity")
SENSITIVITY_KINDS = ("overlay", "sweep", "conclusion")


def picture_format(file: File) -> str:
    """The format that the name asks for, once the file is known to be writable."""
    suffix = as_path(file).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise UsageError(PICTURE_NAME(file=file))
    destination(file, suffix)
    return suffix


def japanese_font() -> str:
    """The path of IPAexGothic. Its package is never imported, since that would change the user's default font."""
    package = find_spec("matplotlib_fontja")
    assert package and package.origin
    return str(Path(package.origin).parent / "fonts" / "ipaexg.ttf")
