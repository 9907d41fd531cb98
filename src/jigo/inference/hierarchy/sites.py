"""A quadratic approximation to the terms that are not normal, fitted to warm-up draws.

Those terms read the moved coordinates through affine expressions η, such as a linear predictor or a standardised
residual. Each is a *site*, as in expectation propagation, and is given b η - w η² / 2, with w the mean curvature over
the draws and b such that the mean slope is right (Opper and Archambeau 2009, The variational Gaussian approximation
revisited). The approximation only shapes a change of variables, so a poor one costs speed and never accuracy.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from jigo.inference.hierarchy.expansion import Expansion, Products, Remainder, Treatment
from jigo.inference.hierarchy.linearity import ONE, UNIT, Kind
from jigo.inference.hierarchy.native import Flags, Ints, Reals
from jigo.inference.hierarchy.tape import (
    WIDTH,
    Functions,
    Operation,
    Tape,
    ancestors,
    are_references,
    node_of,
    reference,
    renumbered,
)

# A fit takes as many draws as keep it to about this many operations of the tape, within the two limits.
_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 100_000, 6, 96
_SECANT = 0.5  # half its width, in standard deviations of the site; a secant also finds the curvature of a kink
_NARROWEST, _WIDEST = 1e-3, 1.0
_SYMMETRY = 1e-6
_MINUS_ONE = np.float64(-1).view(np.int64)
_LEAST_CURVATURE = 1e-6  # keeps A positive definite where a term is locally convex


def _without_negations(tape: Ints, nodes: Ints) -> tuple[Ints, Ints]:
    """Each node as a sign times one that is no negation."""
    roots, signs = nodes.copy(), np.ones(len(nodes), np.int64)
    while (is_negation := (tape[roots, 0] == Operation.MULTIPLY) & (tape[roots, 2] == _MINUS_ONE)).any():
        roots[is_negation] = node_of(tape[roots[is_negation], 1])
        signs[is_negation] *= -1
    return roots, signs


class Sites:
    def __init__(self, expansion: Expansion, remainder: Remainder, dim: int, functions: Functions) -> None:
        self._expansion, self.remainder, self._dim, self._functions = expansion, remainder, dim, functions
        self.nodes, self._treatments = np.zeros((2, 0), np.int64)
        if not len(remainder.nodes):
            return
        self._needed = ancestors(expansion.tape, remainder.nodes)
        # The library's logistic functions have a piece in η and one in -η, whose kinks cancel: the two are one site.
        read = np.flatnonzero(self._read_by(self._needed, with_conditions=True))
        roots, signs = _without_negations(expansion.tape, read)
        self.nodes = np.unique(roots[self._read_by(self._needed)[read]])
        is_kept = np.isin(roots, self.nodes)
        self._read, self._site_of, self._sign_of = (
            read[is_kept],
            np.searchsorted(self.nodes, roots[is_kept]),
            signs[is_kept],
        )
        self._treatments = np.full(len(self.nodes), int(Treatment.APPROXIMATE | Treatment.OBSERVED))
        in_prior = self._read_by(ancestors(expansion.tape, remainder.nodes[~remainder.is_observed]))[self._read]
        self._treatments[self._site_of[in_prior]] = Treatment.APPROXIMATE

    def _read_by(self, readers: Flags, with_conditions: bool = False) -> Flags:
        """The affine operands of those of the readers that are not affine."""
        tape, kinds = self._expansion.tape, self._expansion.kinds
        operands, read = tape[readers & (kinds == Kind.OTHER)], np.zeros(len(tape), bool)
        if not with_conditions:
            operands[operands[:, 0] == Operation.CHOOSE, 1] = 0
        read[node_of(operands[are_references(operands)])] = True
        return read & (kinds == Kind.AFFINE)

    def unfitted(self, exact: Products) -> Products:
        """The exact products and the sites', before there are draws.

        Each site is taken to be standard normal, as a standardised residual roughly is. The likelihood's linear terms,
        such as y η in a Poisson density, are left out with the remainder that balances them.
        """
        if (self._treatments & Treatment.OBSERVED).any():
            is_linear = (exact.table[:, 1] == ONE) & (exact.treatments & Treatment.OBSERVED != 0)
            exact = Products(exact.table, np.where(is_linear, 0.0, exact.weights))
        return self._joined(exact, np.ones(len(self.nodes)), np.zeros(len(self.nodes)))

    def fitted(self, exact: Products, points: Reals, residuals: Flags, fits_residuals: bool = True) -> Products:
        """The exact products and the sites', from rows of the program's unconstrained coordinates."""
        sites = self._sites.values(points)
        # Every site moves at once. Random signs make the curvature between two sites of one term average out.
        steps = np.clip(_SECANT * sites.std(0), np.where(residuals, _SECANT, _NARROWEST), _WIDEST)
        steps = steps * self._signs(len(points))
        above, below = self._slopes(points, steps), self._slopes(points, -steps)
        curvatures = ((below - above) / (2 * steps)).mean(0)
        if residuals.any():
            # Heavy tails are convex. By Stein's identity this is the same mean, but each draw's part is positive.
            pulls = ((sites + steps) * above + (sites - steps) * below).mean(0) / 2
            curvatures = np.where(residuals, -pulls / (sites**2 + steps**2).mean(0), curvatures)
        curvatures = np.maximum(curvatures, _LEAST_CURVATURE)
        slopes = ((above + below) / 2).mean(0) + curvatures * sites.mean(0)
        if not fits_residuals:
            curvatures[residuals], slopes[residuals] = 1.0, 0.0
        return self._joined(exact, curvatures, slopes)

    def residuals(self, point: Reals) -> Flags:
        """The sites of which the remainder is an even function, such as (y - μ) / σ under Student's t."""
        points = np.array([point, point])
        signs = self._signs(1) * [[1.0], [-1.0]]
        above, below = self._slopes(points, signs - self._sites.values(points[:1]))
        return (abs(above + below) < _SYMMETRY * abs(above)) & (above * signs[0] < 0)

    def _signs(self, rows: int) -> Reals:
        return np.random.default_rng(0).integers(0, 2, (rows, len(self.nodes)), np.int8) * 2.0 - 1

    def _slopes(self, points: Reals, shifts: Reals) -> Reals:
        """The remainder's derivative for each site, with these shifts added to the sites."""
        multipliers = self._multipliers.values(points) * self.remainder.weights
        return self._shifted.gradients(np.hstack([points, shifts]), multipliers)[:, self._dim :]

    @property
    def draws_needed(self) -> int:
        if not len(self.nodes):
            return _MOST_DRAWS
        return int(np.clip(_WORK // (len(self._shifted.nodes) + 1), _FEWEST_DRAWS, _MOST_DRAWS))

    def _joined(self, exact: Products, curvatures: Reals, slopes: Reals) -> Products:
        table = np.empty((2, len(self.nodes), 4), np.int64)
        table[..., 0] = table[0, :, 1] = reference(self.nodes)
        table[1, :, 1], table[..., 2], table[..., 3] = ONE, UNIT, self._treatments
        weights = np.concatenate([exact.weights, -curvatures / 2, slopes])
        return Products(np.concatenate([exact.table, table.reshape(-1, 4)]), weights)

    @cached_property
    def _sites(self) -> Tape:
        return Tape(self._expansion.tape, self.nodes, self._functions).pruned()

    @cached_property
    def _multipliers(self) -> Tape:
        return Tape(self._expansion.coefficients, self.remainder.coefficients, self._functions).pruned()

    @cached_property
    def _shifted(self) -> Tape:
        """The remainder's tape with one more input for each site, which is added to it where the remainder reads it."""
        tape, needed = self._expansion.tape, self._needed
        added = np.zeros(len(tape), np.int64)
        added[self._read] = 2  # the input, and the sum
        ends = np.cumsum(needed + added) - 1
        numbers = ends - added
        nodes = np.zeros((int(ends[-1]) + 1, WIDTH), np.int64)
        is_reader = needed & (self._expansion.kinds == Kind.OTHER)
        for chosen, operands in ((is_reader, ends), (needed & ~is_reader, numbers)):
            nodes[numbers[chosen]] = renumbered(tape[chosen], operands)
        own = numbers[self._read]
        nodes[own + 1, 0], nodes[own + 1, 1] = Operation.INPUT, self._dim + self._site_of
        nodes[own + 2, 0] = np.where(self._sign_of > 0, Operation.ADD, Operation.SUBTRACT)
        nodes[own + 2, 1], nodes[own + 2, 2] = reference(own), reference(own + 1)
        return Tape(nodes, numbers[self.remainder.nodes], self._functions)
