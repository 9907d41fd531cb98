"""Checking the counts in a Parquet file's headers. Polars allocates whatever they say, and aborts if it cannot."""

from __future__ import annotations

from typing import Any

_MOST_VALUES = 2**32
_TRUE, _FALSE, _BYTE, _SHORT, _INT, _LONG, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)


class _Thrift:
    """A reader of Thrift's compact protocol. A struct is a dictionary by field number."""

    def __init__(self, content: bytes, position: int) -> None:
        self.content, self.position = content, position

    def _byte(self) -> int:
        self.position += 1
        return self.content[self.position - 1]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            number |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return number
        raise ValueError

    def value(self, kind: int) -> Any:
        if kind in (_SHORT, _INT, _LONG):
            number = self._unsigned()
            return (number >> 1) ^ -(number & 1)
        if kind in (_TRUE, _FALSE, _BYTE):
            return self._byte()
        if kind in (_DOUBLE, _BINARY):
            length = 8 if kind == _DOUBLE else self._unsigned()
            self.position += length
            return self.content[self.position - 1]  # only to fail past the end
        if kind in (_LIST, _SET):
            count, inner = divmod(self._byte(), 16)
            return [self.value(inner) for _ in range(self._unsigned() if count == 15 else count)]
        if kind != _STRUCT:
            raise ValueError
        fields, number = {}, 0
        while header := self._byte():
            step, inner = divmod(header, 16)
            number = number + step if step else self.value(_SHORT)
            fields[number] = inner == _TRUE if inner in (_TRUE, _FALSE) else self.value(inner)
        return fields


def has_sound_counts(content: bytes) -> bool:
    """Whether no count is negative or larger than that of what holds it. The numbers are those of parquet.thrift."""
    try:
        start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
        footer = _Thrift(content, max(start, 0)).value(_STRUCT)
        for group in footer[4]:
            _require(0 <= group[3] <= _MOST_VALUES)
            for column in group[1]:
                _check_pages(content, column[3], group[3])
        _require(0 <= footer[3] <= _MOST_VALUES and all(0 <= one.get(5, 0) < len(footer[2]) for one in footer[2]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
    return True


def _check_pages(content: bytes, column: dict[int, Any], rows: int) -> None:
    left, first, dictionary = column[5], column[9], column.get(11, 0)
    pages = _Thrift(content, dictionary if dictionary > 0 else first)
    _require(rows <= left <= _MOST_VALUES and min(column[6], column[7], first) >= 0)
    while left:
        page = pages.value(_STRUCT)
        header = page.get(5) or page.get(8) or {1: 0}  # of a data page, of either version
        _require(min(page[2], page[3], page.get(7, {1: 0})[1]) >= 0 and 0 <= header[1] <= left)
        left, pages.position = left - header[1], pages.position + page[3]


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
