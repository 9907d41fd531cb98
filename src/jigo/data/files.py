"""Reading a data file's bytes, text and Stan JSON."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from jigo.decoding import as_utf8
from jigo.messages import data as say
from jigo.messages.errors import DataError, UsageError

_EXAMINED = 1000  # bytes


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(say.CANNOT_READ(path=path, reason=getattr(error, "strerror", error))) from None
    if not content or content.isspace():
        raise DataError(say.EMPTY(source=path))
    return content


def read_utf8(path: Path, encoding: str | None) -> bytes:
    raw = read_bytes(path)
    if encoding is None:
        text = as_utf8(raw)
        if text[:_EXAMINED].count(0) > len(text[:_EXAMINED]) / 10:
            raise DataError(say.NOT_TEXT(path=path))
        return text
    try:
        return raw.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, TypeError):
        raise UsageError(say.NO_ENCODING(encoding=encoding)) from None
    except ValueError as error:
        raise DataError(say.OTHER_ENCODING(path=path, encoding=encoding, reason=error)) from None


def read_text(path: Path, encoding: str | None) -> str:
    return read_utf8(path, encoding).decode(errors="replace")


def read_json(path: Path, encoding: str | None) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, value in pairs:
            if values.setdefault(name, value) is not value and values[name] != value:
                raise DataError(say.JSON_TWICE(path=path, name=name))
        return values

    content = read_text(path, encoding)
    try:
        values = json.loads(content, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        near = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        place = {"line": error.lineno, "column": error.colno, "near": near and say.NEAR(text=near)}
        raise DataError(say.BAD_JSON(path=path, reason=error.msg, **place)) from None
    except (RecursionError, ValueError):
        raise DataError(say.HUGE_JSON(path=path)) from None
    if not isinstance(values, dict):
        raise DataError(say.JSON_NOT_OBJECT(path=path))
    return values
