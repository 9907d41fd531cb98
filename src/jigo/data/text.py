"""Bytes to text, for programs and for data."""

from __future__ import annotations

# What editors and spreadsheets write without a byte-order mark, strictest first. docs/data.md has the trial.
_ENCODINGS = ["utf-8", "gb2312", "cp932", "cp1252"]


def decoded(raw: bytes) -> str:
    if raw.isascii():
        return raw.decode()  # the same in each of them, and it spares the import
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(raw, user_encodings=_ENCODINGS).unicode_markup or ""
