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
from jigo.messages import data as say
from jigo.messages.errors import DataError

SEPARATORS = ",\t;| "
HEAD_BYTES = 2**19


def read_delimited(content: bytes, source: str, wanted: Collection[str], decimal: str | None) -> DataTable:
    """The table whose header names the wanted columns; the separator is the one that reveals that header."""
    start = content[:HEAD_BYTES].decode(errors="ignore")
    if not start.strip():
        raise DataError(say.EMPTY(source=source))
    heads = {separator: _head(start, separator, complete=len(content) <= HEAD_BYTES) for separator in SEPARATORS}
    separator = max(heads, key=lambda separator: _fit(heads[separator][0], wanted, separator))
    head, lines = heads[separator]
    if not head:
        raise DataError(say.NOT_A_TABLE(source=source))
    header, _ = find_header(head, wanted)
    names, sample = head[header], head[header + 1 :]
    # A lone column shows no separator, and so says nothing about the locale that wrote it.
    notation = Notation(separator * (len(names) > 1), marks_in(itertools.chain(*sample)), decimal)
    body = None
    if len(head) == HEAD_ROWS and separator != " " and "\n" in start:
        body = _read_quickly(content, separator, lines[header], _column_types(len(names), sample, notation))
    if body is None:
        body = _read_carefully(content.decode(errors="replace"), source, separator, header, len(names))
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
    if _has_row_names(start, rows, separator):
        rows[0].insert(0, "")
    return (rows, lines) if complete or len(rows) == HEAD_ROWS else (rows[:-1], lines[:-1])


def _has_row_names(text: str, rows: Sequence[Sequence[str]], separator: str) -> bool:
    """Whether each row starts with a name that has no heading, as R's write.table leaves it.

    A decimal comma also gives each row one cell too many, so the names must be quoted, or else parted by blanks.
    """
    body = [row for row in rows[1:] if row]
    if not body or any(len(row) != len(rows[0]) + 1 for row in body) or not any(row[-1] for row in body):
        return False
    names = [row[0] for row in body]
    is_quoted = text.startswith('"') and all(
        line.startswith('"') for line in text.splitlines()[1 : len(body) + 1] if line
    )
    is_counted = separator == " " and names == [str(number + 1) for number in range(len(names))]
    return len(set(names)) == len(names) and (is_quoted or is_counted or separator == "\t")


def _fit(head: Sequence[Sequence[str]], wanted: Collection[str], separator: str) -> tuple[int, bool, bool, float]:
    """A score for a separator. Spaces count only where nothing else reveals as much."""
    header, matches = find_header(head, wanted)
    width = len(head[header]) if head else 0
    regular = [len(row) == width for row in head[header:] if row]
    is_likely = separator != " " or (width > 1 and head[0][:1] == [""])  # the second for row names
    return matches, is_likely, width > 1, sum(regular) / max(len(regular), 1)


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
                counts = {"row": len(rows) + 1, "count": len(row), "header": header + 1, "width": width}
                raise DataError(say.TOO_MANY_CELLS(source=source, separator=separator, **counts))
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
    except csv.Error as error:
        raise DataError(say.STRAY_QUOTE(source=source, row=len(rows) + 1, reason=error)) from None
    del rows[: header + 1]
    return pl.DataFrame([pl.Series(f"column_{i}", [row[i] for row in rows], pl.String) for i in range(width)])
