"""Reading a data file's bytes, text and Stan JSON."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from jigo.messages.errors import DataError, UsageError

# What spreadsheets write in Japan and in the West. A short file fits too many encodings to leave the choice open.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the data file {path}: {getattr(error, 'strerror', error)}.") from None


def read_text(path: Path, encoding: str | None) -> str:
    raw = read_bytes(path)
    if encoding is None:
        from charset_normalizer import from_bytes

        match = from_bytes(raw, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise DataError(f"{path} is not text in UTF-8, UTF-16 or Shift JIS. If it is text, name its encoding.")
        return str(match)
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}. Common ones are utf-8, cp932 and utf-16.") from None
    except UnicodeError as error:
        raise DataError(f"{path} is not in the encoding {encoding}: {error}.") from None


def read_json(path: Path, encoding: str | None) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, value in pairs:
            if values.setdefault(name, value) is not value and values[name] != value:
                raise DataError(f"{path} gives {name} twice, with different values.")
        return values

    content = read_text(path, encoding) if encoding else read_bytes(path)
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
