"""The order and the pattern of a sparse factorisation A = U D U', with U unit lower triangular.

The order is by multiple minimum degree (Liu 1985): each round eliminates every coordinate whose degree is below its
neighbours'. On a time series that is cyclic reduction. The columns of one round do not touch each other, so the
numerical work of a round is a few long loops, whatever the shape of the model.
"""

from __future__ import annotations

import numpy as np

from jigo.inference.hierarchy.native import Flags, Ints

_WIDE_ROUND = 12  # with this many columns, a round's loops run across its columns rather than down each one


class Pattern:
    """Coordinates are numbered in the order of elimination. The constant is number `size`, and is never eliminated.

    The matrix is stored as its diagonal, then the entries below it, round by round. Any `auxiliary` coordinates are
    the first round.
    """

    def __init__(self, order: Ints, starts: Ints, columns: Ints, rows: Ints, auxiliary: int) -> None:
        """`starts` says where each round begins in `order`. The entries are given by the original numbers."""
        self.order, self.starts, self.size, self.auxiliary = order, starts, len(order), auxiliary
        size, self.numbers = self.size, np.arange(len(order) + 1)
        self.numbers[order] = np.arange(size)
        keys = [self.numbers[columns] * (size + 1) + self.numbers[rows], np.arange(size) * (size + 1) + size]
        self._keys = np.sort(np.concatenate(keys))
        columns, rows = np.divmod(self._keys, size + 1)
        self.entry_starts = np.searchsorted(columns, starts)
        # These are all in the order of the keys. An entry's depth is the number of entries below it in its column.
        self._depths = np.searchsorted(columns, columns, "right") - np.arange(len(columns)) - 1
        self._rounds = np.repeat(np.arange(len(starts) - 1), np.diff(self.entry_starts))
        self._is_wide = (np.diff(starts) >= _WIDE_ROUND)[self._rounds] & (columns >= auxiliary)
        stored = np.argsort(self._rounds * (size + 1) + self._depths * self._is_wide, kind="stable")
        self._stored_at = np.empty_like(stored)
        self._stored_at[stored] = np.arange(len(stored))
        self.columns, self.rows = columns[stored], rows[stored]

    def places(self, first: Ints, second: Ints) -> Ints:
        """Where the entries between these pairs of coordinates are stored."""
        keys = np.minimum(first, second) * (self.size + 1) + np.maximum(first, second)
        return np.where(first == second, first, self.size + self._stored_at[np.searchsorted(self._keys, keys)])

    def updates(self) -> tuple[Ints, Ints, Ints]:
        """Each pair of entries in a column, the second no higher than the first; and where each round's begin."""
        first, second = _ranges(np.where(self._depths > 0, self._depths + 1, 0))
        starts, base = np.searchsorted(first, self.entry_starts), int(self._depths.max()) + 1
        if self._is_wide.any():
            depths = (self._depths[first] * base + self._depths[second]) * self._is_wide[first]
            order = np.argsort(self._rounds[first] * base * base + depths, kind="stable")
            first, second = first[order], second[order]
        return self._stored_at[first], self._stored_at[second], starts

    def downstream(self, marked: Flags) -> Flags:
        """The marked coordinates, and all whose columns of the factor read theirs."""
        if marked.all() or not marked.any():
            return marked
        marked = np.append(marked, True)
        for start, end in zip(self.entry_starts[:-1], self.entry_starts[1:], strict=True):
            marked[self.rows[start:end][marked[self.columns[start:end]]]] = True
        return marked[:-1]


def _ranges(counts: Ints) -> tuple[Ints, Ints]:
    """The pairs (i, j) with i <= j < i + counts[i]."""
    positions = np.arange(len(counts))
    first = np.repeat(positions, counts)
    return first, np.arange(len(first)) + np.repeat(positions - (np.cumsum(counts) - counts), counts)


def _distinct(keys: Ints) -> Ints:
    keys = np.sort(keys)
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys


def _bit_reversed(size: int) -> Ints:
    order = np.zeros(1, np.int64)
    while len(order) < size:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order[:size]


def _local_minima(ranks: Ints, low: Ints, high: Ints, is_left: Flags) -> Flags:
    chosen = is_left.copy()
    chosen[np.where(ranks[low] > ranks[high], low, high)] = False
    return chosen


def eliminate(
    size: int, first: Ints, second: Ints, postponed: Flags, most_updates: int, auxiliary: int = 0
) -> Pattern | None:
    """The pattern for a matrix with entries between pairs first <= second, or None if it takes too many updates.

    The `postponed` coordinates come after their other neighbours. The first `auxiliary` coordinates, between which
    there is no entry, come before all others.
    """
    is_edge = (first != second) & (second < size)
    keys, scattered = _distinct(first[is_edge] * size + second[is_edge]), _bit_reversed(size)
    is_left, eliminated, columns, rows = np.ones(size, bool), list[Ints](), list[Ints](), list[Ints]()
    while left := int(np.count_nonzero(is_left)):
        low, high = np.divmod(keys, size)
        is_auxiliary_round = auxiliary > 0 and not eliminated
        if len(keys) == left * (left - 1) // 2 > 0 and not is_auxiliary_round:  # what is left is dense
            most_updates -= left**3 // 6
            eliminated += list(np.flatnonzero(is_left)[np.argsort(postponed[is_left], kind="stable"), None])
            is_reversed = postponed[low] > postponed[high]
            columns.append(np.where(is_reversed, high, low))
            rows.append(np.where(is_reversed, low, high))
            break
        degrees = np.bincount(low, minlength=size) + np.bincount(high, minlength=size)
        if np.minimum(degrees[low], degrees[high]).sum() > 3 * most_updates:  # as if each edge lay in a dense block
            return None
        # Ties that go to the first treat all groups alike. Bit-reversed ones take every second link of a chain.
        ranks = degrees + postponed * size
        plain, spread = (_local_minima(own, low, high, is_left) for own in (ranks, ranks * (2 * size) + scattered))
        chosen = plain if 4 * np.count_nonzero(plain) >= 3 * np.count_nonzero(spread) else spread
        chosen = np.arange(size) < auxiliary if is_auxiliary_round else chosen
        is_left &= ~chosen
        counts = degrees[chosen]
        eliminated.append(np.flatnonzero(chosen)[np.argsort(counts, kind="stable")])
        most_updates -= int(counts @ (counts + 3)) // 2
        if most_updates < 0:
            break
        by_low, by_high = chosen[low], chosen[high]
        touching = np.concatenate([keys[by_low], high[by_high] * size + low[by_high]])
        pivots, neighbours = np.divmod(np.sort(touching), size)
        columns.append(pivots)
        rows.append(neighbours)
        i, j = _ranges(np.searchsorted(pivots, pivots, "right") - np.arange(len(pivots)) - 1)
        keys = _distinct(np.concatenate([keys[~(by_low | by_high)], neighbours[i] * size + neighbours[j + 1]]))
    if most_updates < 0:
        return None
    starts = np.cumsum([0, *map(len, eliminated)])
    return Pattern(np.concatenate(eliminated), starts, np.concatenate(columns), np.concatenate(rows), auxiliary)
