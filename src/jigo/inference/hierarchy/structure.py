"""All that stays fixed about a transform: the coordinates that it moves, their matrix A, and its sparsity."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from jigo.inference.hierarchy.candidates import Candidate
from jigo.inference.hierarchy.elimination import Pattern, eliminate
from jigo.inference.hierarchy.expansion import Entries, Expansion, Products, Separation
from jigo.inference.hierarchy.factor import scheduled
from jigo.inference.hierarchy.native import Flags, Ints, Reals
from jigo.inference.hierarchy.recording import Recording
from jigo.inference.hierarchy.sites import Sites
from jigo.inference.hierarchy.sparse import Triples
from jigo.inference.hierarchy.tape import Tape, are_references
from jigo.messages.errors import LimitError

PER_NODE = 6.0  # nanoseconds for a coefficient and its derivative, on one core of a 2024 server
PER_TRIPLE = 0.7  # and for one of the triples of `sparse.py`, if most of them are in runs
_STEPS_PER_NODE, _FEWEST_STEPS = 40, 50_000_000  # the work that expanding may take, against the length of the tape
_LEAST_CAPACITY, _GROWTH, _MOST_CAPACITY = 2**9, 4, 2**25
_BASE_UPDATES, _UPDATES_EACH = 3_000_000, 100  # in all and for each coordinate: listing one takes about 100 bytes
_KERNEL_UPDATES = 10_000_000  # about 300 points; without its transform, such a process hardly mixes
_MOST_POSTPONED = 32  # coordinates that are not normal, and are eliminated last so that the others integrate out

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Structure:
    """Arrays over x follow the order of elimination."""

    variables: Sequence[Candidate]
    order: Ints  # each x's number in the expansion
    positions: Ints  # of x in the program's point
    bounds: Reals  # a row for each x, which is infinite if x is the unconstrained coordinate itself
    expansion: Expansion
    exact: Products
    sites: Sites
    separation: Separation | None
    is_fitted: bool  # whether A depends on warm-up draws
    coefficients: Tape
    pattern: Pattern
    is_normal: Flags  # whether z is exactly standard normal, and independent of all else
    coupling: float  # see `Analysis._coupling`
    triples: Triples
    entry_order: Ints  # in which the triples read the numbers of the expansion's entries
    unfitted: Reals  # those numbers before there are draws
    nanoseconds: float  # for one gradient, beside the program's own

    @property
    def is_bounded(self) -> bool:
        return any(variable.is_bounded for variable in self.variables)

    @property
    def has_widths(self) -> bool:
        """Whether every coordinate with a bound has two."""
        return bool(np.equal(*np.isfinite(self.bounds).T).all())

    def values(self, points: Reals) -> Reals:
        """The x at rows of the program's unconstrained coordinates."""
        x, (lower, upper) = points[:, self.positions], self.bounds.T
        if (both := np.isfinite(lower) & np.isfinite(upper)).any():
            x[:, both] = lower[both] + (upper - lower)[both] / (1 + np.exp(-x[:, both]))
        for bound, sign in ((lower, 1), (upper, -1)):
            if (one_sided := np.isfinite(bound) & ~both).any():
                x[:, one_sided] = bound[one_sided] + sign * np.exp(x[:, one_sided])
        return x

    def numbers(self, points: Reals, residuals: Flags, fits_residuals: bool = True) -> Reals:
        """The numbers of the entries, fitted to rows of the program's unconstrained coordinates."""
        products = (
            self.sites.fitted(self.exact, points, residuals, fits_residuals) if len(self.sites.nodes) else self.exact
        )
        means = None
        if self.separation is not None:
            x, everything = np.empty(len(self.order)), self.expansion.coefficients
            x[self.order] = self.values(points).mean(0)
            tape = Tape(everything, np.arange(len(everything)), self.coefficients.functions)
            means = x, tape.values(points.mean(0, keepdims=True))[0]
        entries = self.expansion.entries(products, self.separation, _budget(self.expansion), means)
        return entries.numbers[self.entry_order]


def _budget(expansion: Expansion) -> int:
    return max(_STEPS_PER_NODE * len(expansion.tape), _FEWEST_STEPS)


def _with_auxiliaries_first(entries: Entries, size: int) -> tuple[Ints, Ints, int]:
    """Each entry's column and row, numbered with the auxiliary coordinates before x; and the count of those."""
    columns, rows = entries.columns, entries.rows
    auxiliaries = size + 1 + np.flatnonzero(np.bincount(rows[rows > size] - size - 1))
    if not len(auxiliaries):
        return columns, rows, 0
    first, second = (np.where(k > size, auxiliaries.searchsorted(k), k + len(auxiliaries)) for k in (columns, rows))
    return np.minimum(first, second), np.maximum(first, second), len(auxiliaries)


class Analysis:
    """The density expanded in some variables. Raises EvaluationError or LimitError if that is too much work."""

    def __init__(
        self, recording: Recording, weights: Reals, is_observed: Flags, variables: Sequence[Candidate]
    ) -> None:
        """The latents come first among the `variables`."""
        self._recording, self._variables = recording, variables
        used = are_references(recording.totals) & (weights != 0)
        self._terms = recording.totals[used], weights[used], is_observed[used]
        self._capacity = max(_LEAST_CAPACITY, 1 << (len(recording.nodes) // 8).bit_length())
        self._expanded: tuple[Expansion, Products, Sites] | None = None

    def structure(self, separation: Separation | None, budget: Callable[[float], float]) -> Structure | None:
        """None if it would take more nanoseconds than the `budget` for its coupling."""
        return self._with_room(lambda: self._structure(separation, budget))

    def whole_form(self) -> tuple[Entries, Tape] | None:
        """The log density as one quadratic form, but for a few priors; and the coefficient of each entry.

        None if the likelihood is not normal.
        """
        return self._with_room(self._whole_form)

    def _with_room(self, work: Callable[[], _Result]) -> _Result:
        while True:
            try:
                return work()
            except LimitError:
                if self._capacity >= _MOST_CAPACITY:
                    raise
                self._capacity, self._expanded = _GROWTH * self._capacity, None

    def _whole_form(self) -> tuple[Entries, Tape] | None:
        expansion, exact, sites = self._expanded = self._expanded or self._expand()
        if sites.remainder.is_observed.any() or len(sites.nodes) > _MOST_POSTPONED:
            return None
        entries = expansion.whole_entries(exact, sites.remainder, _budget(expansion))
        return entries, Tape(expansion.coefficients, entries.coefficients, self._recording.functions).pruned()

    def _expand(self) -> tuple[Expansion, Products, Sites]:
        recording, nodes = self._recording, np.concatenate([variable.nodes for variable in self._variables])
        expansion = Expansion(recording.nodes, nodes, self._capacity)
        exact, remainder = expansion.split(*self._terms)
        return expansion, exact, Sites(expansion, remainder, len(recording.constrained), recording.functions)

    def _coupling(self, entries: Entries) -> float:
        """The mean over latents of the sum of their squared partial correlations with the others.

        Every coefficient is taken as 1. It is near 0 for crossed effects with many rows each, 1/2 for a random walk,
        and larger under a kernel.
        """
        count = sum(len(variable.nodes) for variable in self._variables if variable.is_latent)
        columns, rows = entries.columns, entries.rows
        if not (is_cross := (columns != rows) & (rows < count)).any():
            return 0.0
        values, is_own = entries.numbers, columns == rows
        diagonal = np.bincount(columns[is_own], values[is_own], count)
        keys, pairs = np.unique(columns[is_cross] * count + rows[is_cross], return_inverse=True)
        squares = np.bincount(pairs, values[is_cross]) ** 2 / (diagonal[keys // count] * diagonal[keys % count])
        return float(2 * np.minimum(np.nan_to_num(squares), 1).sum() / count)

    def _structure(self, separation: Separation | None, budget: Callable[[float], float]) -> Structure | None:
        expansion, exact, sites = self._expanded = self._expanded or self._expand()
        entries = expansion.entries(sites.unfitted(exact), separation, _budget(expansion))
        if not len(entries.rows):
            return None
        first, second, auxiliary = _with_auxiliaries_first(entries, expansion.size)
        coupling = math.inf if auxiliary else self._coupling(entries)
        if PER_TRIPLE * len(entries.rows) > budget(coupling):
            return None
        is_approximate = np.append(np.zeros(auxiliary, bool), entries.approximate)
        postponed = is_approximate & (is_approximate.sum() <= min(_MOST_POSTPONED, expansion.size // 2))
        most = _KERNEL_UPDATES if auxiliary else _BASE_UPDATES + _UPDATES_EACH * expansion.size
        most_updates = int(min(budget(coupling) / PER_TRIPLE, most))
        pattern = eliminate(len(is_approximate), first, second, postponed, most_updates, auxiliary)
        if pattern is None:
            return None
        eliminated = pattern.order[auxiliary:] - auxiliary
        # A kernel is often singular but for rounding, and then its factor on the tape is only near the program's.
        is_normal = ~pattern.downstream(is_approximate[pattern.order])[auxiliary:] & (auxiliary == 0)
        coefficients = Tape(expansion.coefficients, entries.coefficients, self._recording.functions).pruned()
        places = pattern.places(pattern.numbers[first], pattern.numbers[second])
        order = np.argsort(coefficients.outputs * (places.max() + 1) + places)
        triples, nanoseconds = scheduled(pattern, places[order], coefficients.outputs[order])
        return Structure(
            self._variables,
            eliminated,
            np.concatenate([variable.positions for variable in self._variables])[eliminated],
            np.concatenate([variable.bounds for variable in self._variables])[eliminated],
            expansion,
            exact,
            sites,
            separation,
            bool(entries.approximate.any()),
            coefficients,
            pattern,
            is_normal,
            coupling,
            triples,
            order,
            entries.numbers[order],
            nanoseconds + PER_NODE * len(coefficients.nodes),
        )
