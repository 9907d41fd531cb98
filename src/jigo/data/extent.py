"""Refusing a workbook too large to read. The reader allocates a sheet's whole rectangle, and aborts if it cannot."""

from __future__ import annotations

import functools
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator

from jigo.messages import data as say
from jigo.messages.errors import DataError, LimitError

MOST_CELLS = 50_000_000  # 32 bytes each
_MOST_XML = 2**32
# The places of cells and rows that hold something, other than those within A1:Z999999, which cannot pass the limit.
_FAR = re.compile(rb"""r(?<![\w:]r)\s*=\s*["'](?![A-Z]?[0-9]{1,6}["'])([^"'<>]*+)[^<>]*(?<!/)>""")
_PLACE = re.compile(rb"([A-Z]{0,3})([0-9]{1,7})")
_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ROW = re.compile(rb' r="[A-Z]?([0-9]{1,6})"[^<>]*(?<!/)>')


def check_extent(content: bytes, source: str) -> None:
    if not zipfile.is_zipfile(stream := io.BytesIO(content)):
        return  # an .xls sheet has at most 2^24 cells
    try:
        with zipfile.ZipFile(stream) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_XML:
                raise LimitError(say.HUGE_WORKBOOK(source=source, limit=_MOST_XML >> 30))
            for name in archive.namelist():
                if re.search(r"worksheets/[^/]*\.xml$", name):
                    _check_sheet(archive, name, source)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError) as error:
        raise DataError(say.BAD_WORKBOOK(source=source, reason=error)) from None


def _check_sheet(archive: zipfile.ZipFile, name: str, source: str) -> None:
    columns, rows = set[bytes](), 0
    for piece in _pieces(archive, name):
        if places := _FAR.findall(piece):
            if damaged := next(itertools.filterfalse(_PLACE.fullmatch, places), None):
                raise DataError(
                    say.BAD_WORKBOOK(source=source, reason=say.BAD_CELL(place=damaged.decode(errors="replace")))
                )
            columns.update({place.rstrip(b"0123456789") for place in places})
            rows = max(rows, *map(int, {place.lstrip(_LETTERS) or 0 for place in places}))
    if columns:
        last = max({b"Z", *columns}, key=lambda letters: (len(letters), letters))
        rows = max([rows, *(int(row) for piece in _pieces(archive, name) for row in set(_ROW.findall(piece)))])
        if rows * functools.reduce(lambda number, letter: 26 * number + letter - 64, last, 0) > MOST_CELLS:
            raise LimitError(say.HUGE_SHEET(source=source, cell=f"{last.decode()}{rows}", limit=MOST_CELLS))


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Pieces that overlap by more than a tag."""
    with archive.open(name) as part:
        piece = b""
        while more := part.read(2**22):
            yield (piece := piece[-200:] + more)
