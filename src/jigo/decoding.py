"""Bytes to text, for programs and for data. It lies outside `jigo.data`, so that reading a program needs no NumPy."""

from __future__ import annotations

# What editors and spreadsheets write without a byte-order mark, strictest first. docs/data.md has the trial.
_ENCODINGS = ["utf-8", "gb2312", "cp932", "cp1252"]


def as_utf8(raw: bytes) -> bytes:
    """With no byte-order mark. Polars reads UTF-8, so a large table that is in it already is not copied."""
    if raw.isascii():
        return raw  # the same in each of them, and it spares the import
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(raw, user_encodings=_ENCODINGS)
    return found.markup if found.original_encoding == "utf-8" else (found.unicode_markup or "").encode(errors="replace")
