"""CSV and TSV files."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from jigo.data.layout import HEAD_ROWS, find_header, tidy_table
from jigo.data.numbers import EITHER_WAY, Notation, marks_in
from jigo.data.spelling import PLAIN_NUMBER
from jigo.data.table import DataTable
from jigo.messages.errors import DataError

SEPARATORS = ",\t;| "
HEAD_BYTES = 2**19


def read_delimited(content: bytes, source: str, wanted: Collection[str], decimal: str | None) -> DataTable:
    """The table whose header names the wanted columns; the separator is the one that reveals that header."""
    start = content[:HEAD_BYTES].decode(errors="ignore")
    if not start.strip():
        raise DataError(f"{source} is empty.")
    heads = {separator: _head(start, separator, complete=len(content) <= HEAD_BYTES) for separator in SEPARATORS}
    separator = max(heads, key=lambda separator: _fit(heads[separator][0], wanted, separator))
    head, lines = heads[separator]
    if not head:
        raise DataError(f"{source} is not a table: its first row is too long, or has a quotation mark left open.")
    header, _ = find_header(head, wanted)
    names, sample = head[header], head[header + 1 :]
    # A lone column shows no separator, and so says nothing about the locale that wrote it.
    notation = Notation(separator * (len(names) > 1), marks_in(itertools.chain(*sample)), decimal)
    body = None
    if len(head) == HEAD_ROWS and separator != " " and "\n" in start:
        body = _read_quickly(content, separator, lines[header], _column_types(len(names), sample, notation))
    if body is None:
        body = _read_carefully(content.decode(), source, separator, header, len(names))
    return tidy_table(source, names, body, header + 2, notation)


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True, strict=strict
    )


def _head(start: str, separator: str, *, complete: bool) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader, rows, lines = _reader(start, separator, strict=False), [], []
    try:
        for row in itertools.islice(reader, HEAD_ROWS):
            rows.append(row)
            lines.append(reader.line_num)  # type: ignore[attr-defined]
    except csv.Error:
        return rows, lines
    return (rows, lines) if complete or len(rows) == HEAD_ROWS else (rows[:-1], lines[:-1])


def _fit(head: Sequence[Sequence[str]], wanted: Collection[str], separator: str) -> tuple[int, bool, bool, float]:
    header, matches = find_header(head, wanted)
    width = len(head[header]) if head else 0
    regular = [len(row) == width for row in head[header:] if row]
    return matches, separator != " ", width > 1, sum(regular) / max(len(regular), 1)


def _column_types(width: int, sample: Sequence[Sequence[str]], notation: Notation) -> list[type[pl.DataType]]:
    """Numeric types for the columns that start with numbers having one possible reading."""
    point = (notation.stated or notation.likely_mark(".")) == "."
    types: list[type[pl.DataType]] = []
    for position in range(width):
        cells = [row[position] for row in sample if position < len(row) and row[position]]
        if cells and all(re.fullmatch(r"-?(0|[1-9][0-9]*)", cell) for cell in cells):
            types.append(pl.Int64)
        elif any("." in cell for cell in cells) and all(re.fullmatch(PLAIN_NUMBER, cell) for cell in cells):
            proven = notation.stated is None and not all(re.match(EITHER_WAY, cell) for cell in cells if "." in cell)
            types.append(pl.Float64 if point or proven else pl.String)
        else:
            types.append(pl.String)
    return types


def _read_quickly(content: bytes, separator: str, skip: int, types: Sequence[type[pl.DataType]]) -> pl.DataFrame | None:
    """Polars reads a regular file at full speed. Anything irregular is left to the careful reader."""
    if b'"' in content and f'{separator} "'.encode() in content:
        return None
    for attempt in (types, [pl.String] * len(types)):
        schema = {f"column_{i}": dtype for i, dtype in enumerate(attempt)}
        try:
            body = pl.read_csv(content, has_header=False, separator=separator, skip_lines=skip, schema=schema)
        except pl.exceptions.PolarsError:
            continue
        # Polars lets two stray quotation marks make one cell of all the rows between them.
        spans_lines = b'"' in content and skip + len(body) < content.count(b"\n") + (not content.endswith(b"\n"))
        return None if spans_lines else body
    return None


def _read_carefully(text: str, source: str, separator: str, header: int, width: int) -> pl.DataFrame:
    rows: list[list[str]] = []
    # Strict reading catches a quotation mark left open, which would swallow rows; a space after one is harmless.
    padded = re.compile(rf'" +(?=[{separator}\r\n]|$)')
    try:
        for row in _reader(text if separator == " " else padded.sub('"', text), separator, strict=True):
            if len(rows) > header and len(row) > width and any(cell.strip() for cell in row[width:]):
                raise DataError(
                    f"{source}, row {len(rows) + 1} has {len(row)} cells, but the header in row {header + 1} has "
                    f"{width}. A value that contains {separator!r} must be in quotation marks."
                )
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
    except csv.Error as error:
        raise DataError(f"{source}, row {len(rows) + 1} has a misplaced quotation mark ({error}).") from None
    del rows[: header + 1]
    return pl.DataFrame([pl.Series(f"column_{i}", [row[i] for row in rows], pl.String) for i in range(width)])
