"""The ways in which people spell the same name, label or digit."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from jigo.messages.text import Text

INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff\u00ad"))
# Only these are narrowed in a number: NFKC would also turn 10² into 102.
NARROW = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {"−": "-", "–": "-", "￥": "¥", "’": "'"}
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", "—", "―", ".", "?"})
_DID_YOU_MEAN = Text(" Did you mean {name!r}?", "{name!r} の間違いではありませんか。")
PLAIN_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"


def tidy(text: str) -> str:
    """`text` without stray spaces and invisible characters."""
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def same_width(text: str) -> str:
    """A key that is equal for the full-width and half-width spellings of a label."""
    return unicodedata.normalize("NFKC", tidy(text))


def fold(text: str) -> str:
    """A key that ignores width and letter case."""
    return same_width(text).casefold()


def natural_order(label: str) -> list[str | tuple[int, str]]:
    """A sort key that puts g2 before g10."""
    parts = re.split(r"([0-9]+)", fold(label))
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)]


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first few names, quoted, for a message."""
    quoted = [repr(str(name)[:40]) for name in names]
    shown, more = ", ".join(quoted[:most]), len(quoted) - most
    return Text(f"{shown} and {more} more", f"{shown} ほか {more} 個") if more > 0 else shown


def suggestion(name: str, known: Iterable[object]) -> str:
    """` Did you mean 'x'?` for the known name closest to `name`, or nothing."""
    import difflib

    folded = {fold(str(candidate)): str(candidate) for candidate in known}
    close = difflib.get_close_matches(fold(name), folded, n=1, cutoff=0.7)
    return _DID_YOU_MEAN(name=folded[close[0]]) if close else ""
