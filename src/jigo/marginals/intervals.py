"""Intervals, and regions made of several."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.types import Subscript


def plain(values: ArrayLike) -> Any:
    """A Python number for a single value, else an array."""
    array = np.asarray(values)
    return array.item() if array.ndim == 0 else array


class Interval(NamedTuple):
    """A closed interval. The ends are arrays for an array-valued quantity."""

    low: Any
    high: Any

    @property
    def width(self) -> Any:
        return self.high - self.low

    def contains(self, x: ArrayLike) -> Any:
        return plain((np.asarray(x) >= self.low) & (np.asarray(x) <= self.high))


class Region(tuple[Interval, ...]):
    """Disjoint intervals in increasing order.

    For an array-valued quantity each piece holds arrays, with NaN where an element has fewer pieces.
    """

    __slots__ = ()

    def __new__(cls, pieces: Iterable[Sequence[Any]] = ()) -> Region:
        return super().__new__(cls, (Interval(plain(low), plain(high)) for low, high in pieces))

    @classmethod
    def stack(cls, regions: Sequence[Sequence[Sequence[Any]]], shape: tuple[int, ...]) -> Region:
        """Join the regions of single elements, given in row-major order."""
        ends = np.full((max(map(len, regions), default=1), 2, len(regions)), np.nan)
        for position, region in enumerate(regions):
            ends[: len(region), :, position] = np.reshape(region, (-1, 2))
        return cls(ends.reshape(len(ends), 2, *shape))

    def element(self, index: Subscript) -> Region:
        """The region of the elements at a NumPy index, without pieces that none of them has."""
        pieces = [(np.asarray(low)[index], np.asarray(high)[index]) for low, high in self]
        return Region(pieces[:1] + [piece for piece in pieces[1:] if not np.isnan(piece[0]).all()])

    @property
    def low(self) -> Any:
        return self[0].low

    @property
    def high(self) -> Any:
        return plain(np.fmax.reduce([piece.high for piece in self]))

    @property
    def width(self) -> Any:
        """The total length of the pieces."""
        return plain(self[0].width + np.nansum([piece.width for piece in self[1:]], axis=0))

    def contains(self, x: ArrayLike) -> Any:
        return plain(np.any([piece.contains(x) for piece in self], axis=0))

    def __repr__(self) -> str:
        return f"Region({', '.join(map(repr, self))})"
