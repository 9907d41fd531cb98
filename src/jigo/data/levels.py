"""Text labels to the indices 1..J."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigo.data.declared import Declared, Labels, Origin
from jigo.data.spelling import MISSING, NO_ROW_DROPPED, fold, listing, natural_order, same_width, tidy
from jigo.messages.errors import DataError, UsageError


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
    """A cell as a label, so that 2020 and 2020.0 are one level."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def stated_levels(name: str, levels: Sequence[object]) -> Labels:
    labels = () if isinstance(levels, str) or not np.iterable(levels) else tuple(tidy(label_of(x)) for x in levels)
    if not labels or len({same_width(label) for label in labels}) != len(labels):
        raise UsageError(f"The levels of {name} must be a list of distinct labels, not {levels!r}.")
    return labels


def find_levels(members: Mapping[Declared, Coded], origins: Mapping[str, Origin]) -> Labels:
    """The labels that the variables sharing one size use, in natural order."""
    found: dict[str, str] = {}
    for variable, coded in members.items():
        if variable.ordered:
            raise DataError(
                f"{origins[variable.name].describe(variable.name)} is an ordered outcome, but the order of its "
                f"labels ({listing(coded.labels)}) is unknown. State its levels in order, or use the numbers 1, 2, …"
            )
        for code, label in enumerate(coded.labels):
            key = fold(label).rstrip(".,。、")
            other = found.setdefault(key, tidy(label))
            if key in MISSING or same_width(other) != same_width(label):
                place = origins[variable.name].describe(variable.name, coded.first_index(code))
                if not label.strip():
                    raise DataError(f"{place} is missing. {NO_ROW_DROPPED}")
                slip = "letter case" if fold(other) == fold(label) else "punctuation"
                cause = "marks a missing value" if key in MISSING else f"differs from {other!r} only in {slip}"
                raise DataError(
                    f"{place} is {label!r}, which {cause}. Correct it or, if it is a level of its own, "
                    f"state the levels of {variable.name}."
                )
            found[key] = min(other, tidy(label), key=lambda spelling: (spelling != same_width(spelling), spelling))
    return tuple(sorted(found.values(), key=lambda label: (natural_order(label), label)))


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
            raise DataError(f"{place} is {coded.labels[code]!r}, which is not one of the levels {listing(levels)}.")
    return (positions + 1).take(coded.codes)
