"""The numerical factorisation A = U D U', the map x = U'⁻¹ D^(-1/2) z, and their derivatives in reverse mode.

The last row of A belongs to a constant coordinate, x = 1, so the same substitution adds the conditional mean.
Auxiliary coordinates (see `expansion.py`) take part in the factorisation alone, where their pivots are negative.
The reverse pass through the factorisation follows Smith (1995), Differentiation of the Cholesky algorithm.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import Buffer, Integer, Scalar, allocate, kernel, log, sqrt
from jigo.inference.hierarchy.elimination import Pattern
from jigo.inference.hierarchy.native import Fields, Ints
from jigo.inference.hierarchy.sparse import StagedTriples, Triples, encoded, multiply_add, multiply_add_adjoint
from jigo.inference.hierarchy.tape import clear

# Nanoseconds for the work of one gradient that is not in the triples, on one core of a 2024 server.
_PER_COORDINATE, _PER_ROUND = 5.0, 15.0


class _Stage(IntEnum):
    """The kinds of stage. Assembly comes once, and then each of the others for every round in turn."""

    SCALING = 0  # U[i, j] = A[i, j] / D[j]
    UPDATE = 1  # A[k, i] -= U[i, j] A[k, j]
    SUBSTITUTION = 2  # x[j] -= U[i, j] x[i]


_ASSEMBLY = 0  # A[i, j] += number * coefficient


def scheduled(pattern: Pattern, places: Ints, coefficients: Ints) -> tuple[Triples, float]:
    """All the work, for a matrix whose k-th number times `coefficients[k]` is added at `places[k]`; and its time."""
    size, columns, rows = pattern.size, pattern.columns, pattern.rows
    entries = np.arange(len(columns))
    multipliers, sources, update_starts = pattern.updates()
    auxiliary = pattern.auxiliary
    first = pattern.entry_starts[1] if auxiliary else 0  # of the entries in the columns of x
    kinds = [
        ((places, np.arange(len(places)), coefficients), np.zeros(1, np.int64)),
        ((entries, size + entries, columns), pattern.entry_starts[:-1]),
        ((pattern.places(rows[multipliers], rows[sources]), multipliers, size + sources), update_starts[:-1]),
        (
            (columns[first:] - auxiliary, entries[first:], rows[first:] - auxiliary),
            np.maximum(pattern.entry_starts[:-1] - first, 0),
        ),
    ]
    offsets = np.cumsum([0, *(len(indices[0]) for indices, _ in kinds)])
    triples = np.empty((offsets[-1], 3), np.int64)
    for start, (indices, _) in zip(offsets, kinds, strict=False):
        for part, index in enumerate(indices):
            triples[start : start + len(index), part] = index
    starts = np.concatenate([*(start + own for start, (_, own) in zip(offsets, kinds, strict=False)), offsets[-1:]])
    work, nanoseconds = encoded(triples, starts)
    return work, nanoseconds + _PER_COORDINATE * size + _PER_ROUND * len(pattern.starts)


class Sparsity(NamedTuple):
    """A `Pattern` and its schedule, as kernels see them."""

    size: Integer  # of x
    auxiliary: Integer  # the coordinates before x
    entry_count: Integer
    round_count: Integer
    starts: Buffer  # of each round among the coordinates
    triples: StagedTriples

    @staticmethod
    def read(fields: Fields) -> Sparsity:
        """From a table that has the fields of `Triples` too."""
        triples = StagedTriples(*map(fields.integers, Triples._fields))
        size, auxiliary, entries, rounds = map(fields.number, ("size", "auxiliary", "entry_count", "round_count"))
        return Sparsity(size, auxiliary, entries, rounds, fields.integers("starts"), triples)

    @property
    def pivot_count(self) -> Integer:
        return self.auxiliary + self.size

    def stage(self, kind: _Stage, round_: Integer) -> Integer:
        return 1 + int(kind) * self.round_count + round_


class Factor(NamedTuple):
    matrix: Buffer  # D, then U D below its diagonal
    unit: Buffer  # U, below its diagonal
    variances: Buffer  # 1 / D
    deviations: Buffer  # their roots, for x alone

    @staticmethod
    def empty(sparsity: Sparsity) -> Factor:
        size, entries = sparsity.pivot_count, sparsity.entry_count
        return Factor(allocate(size + entries), allocate(entries), allocate(size), allocate(size))


@kernel
def factorise(sparsity: Sparsity, numbers: Buffer, coefficients: Buffer, factor: Factor) -> Scalar:
    """Assemble A and factorise it. Gives log |dx / dz|, which is NaN unless A is positive definite."""
    (matrix, unit, variances, deviations), size, triples = factor, sparsity.size, sparsity.triples
    clear(matrix, sparsity.pivot_count + sparsity.entry_count)
    clear(unit, sparsity.entry_count)
    multiply_add(triples, _ASSEMBLY, 1.0, matrix, numbers, coefficients)
    for round_ in range(sparsity.round_count):
        for j in range(sparsity.starts[round_], sparsity.starts[round_ + 1]):
            variances[j] = 1 / matrix[j]
        multiply_add(triples, sparsity.stage(_Stage.SCALING, round_), 1.0, unit, matrix, variances)
        multiply_add(triples, sparsity.stage(_Stage.UPDATE, round_), -1.0, matrix, unit, matrix)
    total: Scalar = 0.0
    for j in range(size):
        deviations[j] = sqrt(variances[sparsity.auxiliary + j])
        total += log(variances[sparsity.auxiliary + j])
    return total / 2


@kernel
def substitute(sparsity: Sparsity, factor: Factor, z: Buffer, x: Buffer) -> None:
    """x has room for the constant."""
    for j in range(sparsity.size):
        x[j] = factor.deviations[j] * z[j]
    x[sparsity.size] = 1.0
    for round_ in range(sparsity.round_count - 1, -1, -1):
        multiply_add(sparsity.triples, sparsity.stage(_Stage.SUBSTITUTION, round_), -1.0, x, factor.unit, x)


@kernel
def standardise(sparsity: Sparsity, factor: Factor, x: Buffer, z: Buffer) -> None:
    """The inverse of `substitute`."""
    for j in range(sparsity.size):
        z[j] = x[j]
    for round_ in range(sparsity.round_count):
        multiply_add(sparsity.triples, sparsity.stage(_Stage.SUBSTITUTION, round_), 1.0, z, factor.unit, x)
    for j in range(sparsity.size):
        z[j] = z[j] / factor.deviations[j]


@kernel
def pull_back(
    sparsity: Sparsity, numbers: Buffer, factor: Factor, z: Buffer, x: Buffer, gradient: Buffer, by_coefficient: Buffer
) -> None:
    """Turn the gradient for x into that for z, and add to that for the coefficients. Both include log |dx / dz|."""
    by = _cleared(sparsity)
    for round_ in range(sparsity.round_count):
        stage = sparsity.stage(_Stage.SUBSTITUTION, round_)
        multiply_add_adjoint(sparsity.triples, stage, -1.0, gradient, factor.unit, x, by.unit, gradient)
    by_variances, pivots = by.variances.view(sparsity.auxiliary), factor.matrix.view(sparsity.auxiliary)
    for j in range(sparsity.size):
        gradient[j] = gradient[j] * factor.deviations[j]
        by_variances[j] = (gradient[j] * z[j] + 1) * pivots[j] / 2
    _reverse_factorisation(sparsity, numbers, factor, by, by_coefficient)


@kernel
def completed_square(sparsity: Sparsity, factor: Factor, last_row: Buffer) -> Scalar:
    """b' A⁻¹ b / 2, by which the log density at the mean exceeds that at 0. `last_row` has the constant's entries.

    This and `pull_back_marginal` serve the blocks, which have no auxiliary coordinates.
    """
    total: Scalar = 0.0
    for j in range(sparsity.size):
        total += factor.unit[last_row[j]] ** 2 * factor.matrix[j]
    return total / 2


@kernel
def pull_back_marginal(
    sparsity: Sparsity, numbers: Buffer, factor: Factor, last_row: Buffer, by_coefficient: Buffer
) -> None:
    """Add the gradient of log |dx / dz| and of the completed square to that for the coefficients."""
    by = _cleared(sparsity)
    for j in range(sparsity.size):
        entry = factor.unit[last_row[j]]
        by.matrix[sparsity.size + last_row[j]] = entry
        by.variances[j] = ((entry * factor.matrix[j]) ** 2 + factor.matrix[j]) / 2
    _reverse_factorisation(sparsity, numbers, factor, by, by_coefficient)


def _cleared(sparsity: Sparsity) -> Factor:
    """Room for the adjoints of a factor."""
    by = Factor.empty(sparsity)
    clear(by.matrix, sparsity.pivot_count + sparsity.entry_count)
    clear(by.variances, sparsity.auxiliary)
    clear(by.unit, sparsity.entry_count)
    return by


@kernel
def _reverse_factorisation(
    sparsity: Sparsity, numbers: Buffer, factor: Factor, by: Factor, by_coefficient: Buffer
) -> None:
    (matrix, unit, variances, _), triples = factor, sparsity.triples
    for round_ in range(sparsity.round_count - 1, -1, -1):
        stage = sparsity.stage(_Stage.UPDATE, round_)
        multiply_add_adjoint(triples, stage, -1.0, by.matrix, unit, matrix, by.unit, by.matrix)
        stage = sparsity.stage(_Stage.SCALING, round_)
        multiply_add_adjoint(triples, stage, 1.0, by.unit, matrix, variances, by.matrix, by.variances)
        for j in range(sparsity.starts[round_], sparsity.starts[round_ + 1]):
            by.matrix[j] = -by.variances[j] * variances[j] * variances[j]
    multiply_add_adjoint(triples, _ASSEMBLY, 1.0, by.matrix, numbers, by_coefficient, None, by_coefficient)
