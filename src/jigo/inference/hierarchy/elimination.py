"""The order and the pattern of a sparse factorisation A = U D U', with U unit lower triangular.

The order is by multiple minimum degree (Liu 1985): each round eliminates every coordinate whose degree is below its
neighbours'. On a time series that is cyclic reduction. The columns of one round do not touch each other, so the
numerical work of a round is a few long loops, whatever the shape of the model.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.hierarchy.native import Flags, Ints


class Pattern(NamedTuple):
    """Coordinates are numbered in the order of elimination. The constant is number `size`, and is never eliminated.

    The matrix is stored as its diagonal, then the entries below it by columns.
    """

    order: Ints  # the original number of each coordinate
    columns: Ints  # of each entry below the diagonal
    rows: Ints
    rounds: Ints  # where each round starts among the coordinates, the entries and the updates; then where the last ends
    # Update t takes U[multipliers[t]] * A[sources[t]] from the stored number targets[t].
    targets: Ints
    multipliers: Ints
    sources: Ints

    @property
    def size(self) -> int:
        return len(self.order)

    def places(self, first: Ints, second: Ints) -> Ints:
        """Where the entries between these pairs of coordinates, by their original numbers, are stored."""
        numbers = _numbers(self.order)
        return _places(self.columns, self.rows, self.size, numbers[first], numbers[second])

    def downstream(self, marked: Flags) -> Flags:
        """The marked coordinates, and all whose columns of the factor read theirs."""
        marked = np.append(marked, True)
        for start, end in zip(self.rounds[:-1, 1], self.rounds[1:, 1], strict=True):
            marked[self.rows[start:end][marked[self.columns[start:end]]]] = True
        return marked[:-1]


def _numbers(order: Ints) -> Ints:
    numbers = np.arange(len(order) + 1)
    numbers[order] = np.arange(len(order))
    return numbers


def _places(columns: Ints, rows: Ints, size: int, first: Ints, second: Ints) -> Ints:
    keys = np.minimum(first, second) * (size + 1) + np.maximum(first, second)
    return np.where(first == second, first, size + np.searchsorted(columns * (size + 1) + rows, keys))


def _pairs(groups: Ints) -> tuple[Ints, Ints]:
    """The positions i < j of all pairs of equal values in a sorted array."""
    positions = np.arange(len(groups))
    later = np.searchsorted(groups, groups, "right") - positions - 1
    first = np.repeat(positions, later)
    return first, np.arange(len(first)) + np.repeat(positions + 1 - (np.cumsum(later) - later), later)


def _distinct(keys: Ints) -> Ints:
    keys = np.sort(keys)
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys


def _bit_reversed(size: int) -> Ints:
    """As ties are broken in this order, a chain loses every second link in each round."""
    order = np.zeros(1, np.int64)
    while len(order) < size:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order[:size]


def eliminate(size: int, first: Ints, second: Ints, postponed: Flags, most_updates: int) -> Pattern | None:
    """The pattern for a matrix with entries between these pairs, or None if it takes more than `most_updates`.

    The `postponed` coordinates come after their other neighbours.
    """
    is_edge = (first != second) & (second < size)
    keys = _distinct(first[is_edge] * size + second[is_edge])
    ties, is_left = _bit_reversed(size) + postponed * (4 * size * size), np.ones(size, bool)
    eliminated, columns, rows = [], [], []
    while is_left.any():
        low, high = np.divmod(keys, size)
        degrees = np.bincount(low, minlength=size) + np.bincount(high, minlength=size)
        ranks = degrees * (2 * size) + ties
        chosen = is_left.copy()
        chosen[np.where(ranks[low] > ranks[high], low, high)] = False
        is_left &= ~chosen
        eliminated.append(np.flatnonzero(chosen))
        counts = degrees[eliminated[-1]]
        most_updates -= int(counts @ (counts + 3)) // 2
        if most_updates < 0:
            return None
        by_low, by_high = chosen[low], chosen[high]
        touching = np.concatenate([keys[by_low], high[by_high] * size + low[by_high]])
        pivots, neighbours = np.divmod(np.sort(touching), size)
        columns.append(pivots)
        rows.append(neighbours)
        i, j = _pairs(pivots)
        keys = _distinct(np.concatenate([keys[~(by_low | by_high)], neighbours[i] * size + neighbours[j]]))
    starts = np.cumsum([0, *map(len, eliminated)])
    return _pattern(np.concatenate(eliminated), starts, np.concatenate(columns), np.concatenate(rows))


def _pattern(order: Ints, starts: Ints, columns: Ints, rows: Ints) -> Pattern:
    size, numbers = len(order), _numbers(order)
    keys = np.concatenate([numbers[columns] * (size + 1) + numbers[rows], np.arange(size) * (size + 1) + size])
    columns, rows = np.divmod(np.sort(keys), size + 1)
    # Entry i updates the column of its row with each entry from itself on.
    positions = np.arange(len(columns))
    counts = np.where(rows < size, np.searchsorted(columns, columns, "right") - positions, 0)
    multipliers = np.repeat(positions, counts)
    sources = np.arange(len(multipliers)) + np.repeat(positions - (np.cumsum(counts) - counts), counts)
    targets = _places(columns, rows, size, rows[multipliers], rows[sources])
    entry_starts = np.searchsorted(columns, starts)
    rounds = np.column_stack([starts, entry_starts, np.searchsorted(multipliers, entry_starts)])
    return Pattern(order, columns, rows, rounds, targets, multipliers, sources + size)
