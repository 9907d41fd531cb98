"""A column of text to numbers: full-width digits, thousands separators and decimal commas."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from jigo.data.spelling import INVISIBLE, NARROW
from jigo.messages import data as say
from jigo.messages.errors import DataError


def _pattern(point: str, group: str) -> str:
    whole = rf"([1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+|[0-9]+)"
    return rf"^[+-]?({whole}([{point}][0-9]*)?|[{point}][0-9]+)(e[+-]?[0-9]+)?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
SPACED_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}([\s'][0-9]{3})+([.,][0-9]*)?$"
CURRENCY = r"[¥$€£\\円]"  # Shift JIS stores the yen sign as a backslash
_IN_PARENTHESES = rf"^({CURRENCY}?)\s*\(\s*([^()+-]+?)\s*\)\s*({CURRENCY}?)$"
WORDS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Notation:
    """What is known about a table's decimal mark, apart from the column in hand."""

    separator: str = ""
    seen: frozenset[str] = frozenset()
    stated: str | None = None

    def likely_mark(self, written: str) -> str | None:
        """The decimal mark, for a column whose only evidence is 1.234 or 1,234 (`written` is the sign in it)."""
        if self.separator == ";":
            return next(iter(self.seen)) if len(self.seen) == 1 else None
        if "," in self.seen:
            return "," if written == "," and self.seen == {","} and self.separator != "," else None
        return "." if written == "." or self.seen or self.separator == "," else None


def marks_in(cells: Iterable[str]) -> frozenset[str]:
    """The decimal marks that these cells prove."""
    fits = ([mark for mark, pattern in PATTERNS.items() if re.match(pattern, cell.strip("() "))] for cell in cells)
    return frozenset(marks[0] for marks in fits if len(marks) == 1)


def read_numbers(text: pl.Series, notation: Notation, integer: bool, describe: Callable[[int], str]) -> pl.Series:
    """The column as Int64 or Float64, with null for each cell that is no number. As in accounts, (5) and 5- are -5."""
    plain = _cast(text)
    if not plain.has_nulls() and (plain.dtype == pl.Int64 or (notation.stated or notation.likely_mark(".")) == "."):
        return plain
    cells = _clean(text)
    mark = notation.stated or _decimal_mark(cells, notation, integer, describe)
    digits = cells.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".", literal=True)
    valid = cells.str.contains(PATTERNS[mark] + r"|^[+-]?inf(inity)?$")
    return _cast(pl.select(pl.when(valid).then(digits)).to_series())


def _cast(text: pl.Series) -> pl.Series:
    whole = text.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == text.null_count() else text.cast(pl.Float64, strict=False)


def _clean(text: pl.Series) -> pl.Series:
    cell = pl.first().str.replace_many(NARROW | {chr(code): "" for code in INVISIBLE})
    cells = text.to_frame().select(cell.str.strip_chars().str.to_lowercase().replace(WORDS))
    cell = pl.first().str.replace(r"^[△▲]\s*", "-")  # the minus sign of Japanese accounts
    cell = cell.str.replace(_IN_PARENTHESES, "-${1}${2}${3}").str.replace(r"^([0-9.,]+)-$", "-${1}")
    if cells.to_series().str.extract(f"({CURRENCY})").drop_nulls().n_unique() == 1:
        cell = cell.str.replace(rf"^([+-]?){CURRENCY}\s*|\s*{CURRENCY}$", "${1}")
    cells, cell = cells.select(cell), pl.first()
    joined = pl.when(cell.str.contains(SPACED_THOUSANDS)).then(cell.str.replace_all(r"[\s']", "")).otherwise(cell)
    return cells.select(joined).to_series()


def _decimal_mark(cells: pl.Series, notation: Notation, integer: bool, describe: Callable[[int], str]) -> str:
    point, comma = (cells.str.contains(PATTERNS[mark]).fill_null(False) for mark in ".,")
    only_point, only_comma = (point & ~comma).arg_true(), (comma & ~point).arg_true()
    if len(only_point) and len(only_comma):
        rare, usual = (rows[0] for rows in sorted((only_comma, only_point), key=len))
        raise DataError(
            say.MIXED_MARKS(here=describe(rare), rare=cells[rare], there=describe(usual), usual=cells[usual])
        )
    rows = cells.str.contains(EITHER_WAY).arg_true()
    if len(only_point):
        return "."
    if not len(rows):
        return "," if len(only_comma) else "."
    unclear = cells.gather(rows)
    written = unclear[0][-4]
    other = "," if written == "." else "."
    if len(only_comma):
        # Where numbers are written 1.234, one stray 1,5 must not multiply the rest by a thousand.
        grouped = cells.str.contains(r"\..*[.,]").any()
        if grouped or not unclear.str.contains(".", literal=True).any() or notation.separator == ";":
            return ","
    elif unclear.str.contains(other, literal=True).any():
        pass
    elif mark := notation.likely_mark(written):
        return mark
    elif integer and not unclear.str.ends_with("000").all():
        return other
    large, small = unclear[0].replace(written, ""), unclear[0].replace(written, ".")
    raise DataError(say.WHICH_MARK(place=describe(rows[0]), cell=unclear[0], large=large, small=small))
