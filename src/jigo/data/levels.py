"""Text labels to the indices 1..J."""

from __future__ import annotations

import datetime
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigo.data.declared import Declared, Labels, Origin
from jigo.data.spelling import MISSING, fold, listing, natural_order, same_width, tidy
from jigo.data.times import calendar_orders, in_known_order
from jigo.messages import data as say
from jigo.messages.errors import DataError, UsageError

_MOST_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Coded:
    """Text as 0-based codes into `labels`. When `ordered`, the source itself fixed the levels and their order."""

    codes: np.ndarray
    labels: Labels
    ordered: bool = False

    @classmethod
    def of(cls, cells: np.ndarray) -> Coded:
        positions: dict[str, int] = {}
        codes = [positions.setdefault(label_of(cell), len(positions)) for cell in cells.flat]
        return cls(np.array(codes, dtype=np.int64).reshape(cells.shape), tuple(positions))

    def __getitem__(self, rows: np.ndarray) -> Coded:
        if self.ordered:
            return replace(self, codes=self.codes[rows])
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Coded(codes, tuple(self.labels[code] for code in used))

    def first_index(self, code: int) -> list[int]:
        """Where a label first occurs; empty for a level that is declared but unused."""
        return [int(i) for i in np.argwhere(self.codes == code)[:1].ravel()]


def label_of(cell: object) -> str:
    """A cell as a label, so that 2020 and 2020.0 are one level, and so are a date and its midnight."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]").item()
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def stated_levels(name: str, levels: Sequence[object]) -> Labels:
    labels = () if isinstance(levels, str) or not np.iterable(levels) else tuple(tidy(label_of(x)) for x in levels)
    if not labels or len({same_width(label) for label in labels}) != len(labels):
        raise UsageError(say.NOT_DISTINCT(name=name, levels=levels))
    return labels


def levels_option(name: str, labels: Sequence[str]) -> str:
    """How to state these levels, in Python and on the command line."""
    shown, more = labels[:_MOST_SHOWN], ["..."] if len(labels) > _MOST_SHOWN else []
    word = shlex.quote(f"{name}={','.join([*shown, *more])}")
    return say.LEVELS_OPTION(name=name, quoted=", ".join([*map(repr, shown), *more]), word=word)


def find_levels(members: Mapping[Declared, Coded], origins: Mapping[str, Origin]) -> Labels:
    """The labels that the variables sharing one size use: in the order of time or of their numbers, or else natural.

    Where the program depends on the order, it must be known. A series of months may start in April, so the calendar's
    order counts only if the rows bear it out.
    """
    spellings = _spellings(members, origins)
    labels = sorted(spellings.values(), key=lambda label: (natural_order(label), label))
    if len(labels) < 2:
        return tuple(labels)
    if known := in_known_order(labels):
        return tuple(known)
    usual = calendar_orders(labels)
    if not (variable := next((variable for variable in members if variable.use.is_ordered), None)):
        return tuple(usual[0] if usual else labels)
    coded = members[variable]
    used, first_rows = np.unique(coded.codes, return_index=True)
    met = list(dict.fromkeys(spellings[_spelling_key(coded.labels[code])] for code in used[np.argsort(first_rows)]))
    if met in usual:
        return tuple(met)
    place, option = origins[variable.name].describe(variable.name), levels_option(variable.name, [*usual, met][0])
    raise DataError(say.UNKNOWN_ORDER(place=place, labels=listing(met), option=option))


def _spelling_key(label: str) -> str:
    return fold(label).rstrip(".,。、")


def _spellings(members: Mapping[Declared, Coded], origins: Mapping[str, Origin]) -> dict[str, str]:
    """One spelling for each label. Labels that differ in more than their width, but only slightly, are refused."""
    found: dict[str, str] = {}
    for variable, coded in members.items():
        for code, label in enumerate(coded.labels):
            key = _spelling_key(label)
            other = found.setdefault(key, tidy(label))
            if key in MISSING or same_width(other) != same_width(label):
                place = origins[variable.name].describe(variable.name, coded.first_index(code))
                if not label.strip():
                    raise DataError(say.MISSING(place=place, shown="", others=""))
                if key in MISSING:
                    raise DataError(say.MISSING_LABEL(place=place, label=label, name=variable.name))
                cause = say.OTHER_CASE if fold(other) == fold(label) else say.OTHER_PUNCTUATION
                raise DataError(say.NEAR_LABEL(place=place, label=label, cause=cause(other=other), name=variable.name))
            found[key] = min(other, tidy(label), key=lambda spelling: (spelling != same_width(spelling), spelling))
    return found


def positions_in(levels: Labels, labels: Sequence[str]) -> np.ndarray:
    """The 0-based level of each label, or -1. Letter case counts only where it tells two levels apart."""
    exact = {same_width(level): i for i, level in enumerate(levels)}
    folded: dict[str, int] = {}
    for i, level in enumerate(levels):
        folded[fold(level)] = -1 if fold(level) in folded else i
    return np.array([exact.get(same_width(label), folded.get(fold(label), -1)) for label in labels], dtype=np.int64)


def encode(variable: Declared, coded: Coded, levels: Labels, origin: Origin) -> np.ndarray:
    """The 1-based index of each element."""
    positions = positions_in(levels, coded.labels)
    for code in np.flatnonzero(positions < 0):
        if index := coded.first_index(int(code)):
            place = origin.describe(variable.name, index)
            raise DataError(say.NOT_A_LEVEL(place=place, label=coded.labels[code], levels=listing(levels)))
    return (positions + 1).take(coded.codes)
