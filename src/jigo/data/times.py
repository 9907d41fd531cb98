"""Labels that name dates, months, weekdays or numbers: their order, and their places on an axis."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping, Sequence

import numpy as np

from jigo.data.spelling import PLAIN_NUMBER, fold

_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NUMBERS = (
    {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}
    | {f"{number:0{width}}月": number for number in range(1, 13) for width in (1, 2)}
)  # fmt: skip
_WEEKDAY_NUMBERS = (
    {name[:length]: number for number, name in enumerate(_WEEKDAYS, 1) for length in (3, 4, 5, 9)}
    | {day + ending: number for number, day in enumerate("月火水木金土日", 1) for ending in ("", "曜", "曜日")}
)  # fmt: skip
_MOST_TIMES = 200_000  # rows, past which no column is examined for saving
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911}  # the year before the first
_CLOCK = re.compile(r"[ t]\s*(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?\s*(am|pm)?\s*(z|utc|[+-]\d\d:?\d\d)?$")
_YEAR_FIRST = re.compile(r"(\d{4})(?:年度?|(?:[-/]|\.(?=\d+\.)|年 ?)(\d{1,2})(?:月|(?:[-/.]|月 ?)(\d{1,2})日?)?)")
_YEAR_LAST = re.compile(r"(?:(\d{1,2})[-/.](?=\d+[-/.]))?(\d{1,2})(?:[-/]|(?(1)\.|/))(\d{4})")
_QUARTER = re.compile(r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])|q(?P<first>[1-4])[-/ ]?(?P<last>\d{4})")

Moment = datetime.datetime


def as_dates(labels: Sequence[str]) -> list[Moment] | None:
    """The start of the period that each label names, if all name one, and 01/02/2024 among them has one reading."""
    readings = [dates for day_first in (False, True) if (dates := _each(labels, day_first))]
    return readings[0] if readings and readings[0] == readings[-1] else None


def _each(labels: Sequence[str], day_first: bool) -> list[Moment] | None:
    try:
        return [_date(fold(label), day_first) for label in labels]
    except (ValueError, OverflowError):
        return None


def _date(text: str, day_first: bool) -> Moment:
    elapsed = datetime.timedelta()
    if clock := _CLOCK.search(text):
        hour, minute, second, fraction, half, _ = clock.groups("")
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        # A zone's offset moves the hours of one day past each other only where clocks change, so it is left aside.
        elapsed = datetime.timedelta(hours=hours, minutes=int(minute), seconds=float(second + fraction or 0))
        text = text[: clock.start()].rstrip(" ,")
    if era := re.match(rf"({'|'.join(_ERAS)}) ?(元|\d+)", text):
        text = f"{_ERAS[era[1]] + int(era[2].replace('元', '1'))}{text[era.end() :]}"
    text = re.sub(r" ?\([月火水木金土日]\)$", "", text)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, found.groups("1"))
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year = map(int, found.groups("1"))
        day, month = (month, day) if found[1] and not day_first else (day, month)
    elif found := _QUARTER.fullmatch(text):
        year, month, day = int(found["year"] or found["last"]), 3 * int(found["quarter"] or found["first"]) - 2, 1
    else:
        year, month, day = _with_month_name(text)
    return Moment(year, month, day) + elapsed


def _with_month_name(text: str) -> tuple[int, int, int]:
    """Of "Jan 2020", "3 January 2020" or "2020-Jan-03". A year of two digits could be a day, so it is not read."""
    words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    (month,) = (_MONTH_NUMBERS.get(word, 0) for word in words if not word.isdigit())
    (year,) = (int(word) for word in words if word.isdigit() and len(word) == 4)
    (day,) = [int(word) for word in words if word.isdigit() and len(word) != 4] or [1]
    return year, month, day


def as_numbers(labels: Sequence[str]) -> list[float] | None:
    keys = [fold(label).replace("−", "-") for label in labels]
    return [float(key) for key in keys] if all(re.fullmatch(PLAIN_NUMBER, key) for key in keys) else None


def in_known_order(labels: Sequence[str]) -> list[str] | None:
    """Dates in the order of time, numbers by size, and labels such as "week 2" or "10-19" by their numbers."""
    for day_first in (False, True):
        if (dates := _each(labels, day_first)) is not None:
            other = _each(labels, not day_first) or dates
            ordered = _sorted_by(labels, dates)
            return ordered if ordered == _sorted_by(labels, other) else None
    if plain := as_numbers(labels):
        return _sorted_by(labels, plain)
    keys = [fold(label).replace("−", "-") for label in labels]
    parts = [re.split(r"(\d+(?:\.\d+)?)", key) for key in keys]
    wordings = {tuple(part[::2]) for part in parts}
    # 12/30 and 1/2 may lie in different years.
    if len(wordings) > 1 or re.search(r"[/月]", keys[0]) or keys[0].startswith("-"):
        return None
    columns = [
        column for column in zip(*(map(float, part[1::2]) for part in parts), strict=True) if len(set(column)) > 1
    ]
    # Each number that varies must give the same order; but in 9:30 and 10:15 the first comes before the second.
    if re.fullmatch(r"\d+(:\d\d)+", keys[0]):
        return _sorted_by(labels, list(zip(*columns, strict=True)))
    orders = [_sorted_by(labels, column) for column in columns]
    return orders[0] if orders and all(order == orders[0] for order in orders) else None


def _sorted_by(labels: Sequence[str], keys: Sequence[Moment | float | tuple[float, ...]]) -> list[str] | None:
    """None if two labels have the same key."""
    return [label for _, label in sorted(zip(keys, labels, strict=True))] if len(set(keys)) == len(labels) else None


def calendar_orders(labels: Sequence[str]) -> list[list[str]]:
    """The usual orders of months, or of weekdays. Empty for other labels."""
    for numbers, cycle, starts in ((_MONTH_NUMBERS, 12, (1,)), (_WEEKDAY_NUMBERS, 7, (1, 7))):
        found = [numbers.get(fold(label).rstrip("."), 0) for label in labels]
        if all(found):
            return list(filter(None, (_sorted_by(labels, [(n - start) % cycle for n in found]) for start in starts)))
    return []


def as_times(column: np.ndarray) -> np.ndarray | None:
    """As numbers or as NumPy's dates; None for any other labels."""
    if column.dtype.kind in "iufM":
        return column
    labels, codes = np.unique(column.astype(str), return_inverse=True)
    dates = as_dates(labels.tolist())
    return None if dates is None else np.array(dates, "datetime64[us]")[codes]


def time_axes(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The unread columns that are saved or sent with a fit: dates in order, and evenly spaced numbers.

    Any other column may say something about the people in the rows that the analysis did not need.
    """
    found = {}
    for name, column in columns.items():
        times = as_times(column) if 1 < len(column) <= _MOST_TIMES else None
        if times is not None:
            steps = np.diff(times).astype(float) if times.dtype.kind == "M" else np.diff(times.astype(float))
            is_even = times.dtype.kind == "M" or np.allclose(steps, steps[0], rtol=1e-6, atol=0)
            if is_even and steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
                found[name] = times
    return found
