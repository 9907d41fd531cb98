"""Reading a data file's bytes, text and Stan JSON."""

from __future__ import annotations

import codecs
import json
from pathlib import Path
from typing import Any

from jigo.messages.errors import DataError, UsageError

# What spreadsheets write in Japan and in the West. A short table can fit several, and then the earliest wins.
# With ASCII among them, the library stops at plausible UTF-8 without decoding the whole file in each of the rest.
_UTF8 = ("ascii", "utf_8")
ENCODINGS = [*_UTF8, "utf_16", "utf_32", "cp932", "cp1252", "utf_16_le", "utf_16_be"]
_MOST_CHAOS = 0.5  # tables look less like prose than the library expects; UTF-8 is never valid by accident


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the data file {path}: {getattr(error, 'strerror', error)}.") from None
    if not content or content.isspace():
        raise DataError(f"{path} is empty.")
    return content


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file as UTF-8 with no byte-order mark, which is what Polars reads."""
    raw = read_bytes(path)
    if encoding is None:
        from charset_normalizer import from_bytes

        matches = from_bytes(raw, threshold=1, cp_isolation=ENCODINGS, preemptive_behaviour=False)
        chaos = {name: match.chaos * (name not in _UTF8) for match in matches for name in match.could_be_from_charset}
        if not (encoding := next((name for name in ENCODINGS if chaos.get(name, 1) < _MOST_CHAOS), None)):
            raise DataError(f"{path} is not text in UTF-8, UTF-16 or Shift JIS. If it is text, name its encoding.")
        if encoding in _UTF8:
            return raw.removeprefix(codecs.BOM_UTF8)
    try:
        return raw.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, TypeError):
        raise UsageError(f"There is no encoding {encoding!r}. Common ones are utf-8, cp932 and utf-16.") from None
    except ValueError as error:
        raise DataError(f"{path} is not in the encoding {encoding}: {error}.") from None


def read_json(path: Path, encoding: str | None) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, value in pairs:
            if values.setdefault(name, value) is not value and values[name] != value:
                raise DataError(f"{path} gives {name} twice, with different values.")
        return values

    content = read_utf8(path, encoding) if encoding else read_bytes(path)
    try:
        values = json.loads(content, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        near = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        place = f"line {error.lineno}, column {error.colno}" + (f", near {near!r}" if near else "")
        raise DataError(f"{path} is not valid JSON at {place}: {error.msg}.") from None
    except UnicodeError:
        raise DataError(f"{path} is not in UTF-8, as JSON must be. Name its encoding, such as cp932.") from None
    except (RecursionError, ValueError):
        raise DataError(f"{path} is not Stan JSON: a number is too long, or arrays are nested too deeply.") from None
    if not isinstance(values, dict):
        raise DataError(f'{path} must hold one JSON object of variables, such as {{"N": 2, "y": [1.5, 2.5]}}.')
    return values
