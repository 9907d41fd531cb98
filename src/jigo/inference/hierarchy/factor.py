"""The numerical factorisation A = U D U', the map x = U'⁻¹ D^(-1/2) z, and their derivatives in reverse mode.

The last row of A belongs to a constant coordinate, x = 1, so the same substitution adds the conditional mean.
The reverse pass through the factorisation follows Smith (1995), Differentiation of the Cholesky algorithm.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import Buffer, Scalar, allocate, log, routine, sqrt
from jigo.inference.hierarchy.tape import clear


class _Start(NamedTuple):
    """How many of each come before a round."""

    coordinates: Scalar
    entries: Scalar
    updates: Scalar


class Sparsity(NamedTuple):
    """The fields of an `elimination.Pattern`, as kernels see them."""

    size: Scalar
    entry_count: Scalar
    round_count: Scalar
    columns: Buffer
    rows: Buffer
    rounds: Buffer
    targets: Buffer
    multipliers: Buffer
    sources: Buffer

    def start_of(self, round_: Scalar) -> _Start:
        return _Start(*(self.rounds[3 * round_ + part] for part in range(3)))


class Factor(NamedTuple):
    matrix: Buffer  # A on entry, then D and U D
    unit: Buffer  # U, below its diagonal
    variances: Buffer  # 1 / D

    @staticmethod
    def empty(sparsity: Sparsity) -> Factor:
        size, entries = sparsity.size, sparsity.entry_count
        return Factor(allocate(size + entries), allocate(entries), allocate(size))


@routine
def factorise(sparsity: Sparsity, factor: Factor) -> Scalar:
    """Gives log |dx / dz|, which is NaN unless A is positive definite."""
    (matrix, unit, variances), size = factor, sparsity.size
    for round_ in range(sparsity.round_count):
        start, end = sparsity.start_of(round_), sparsity.start_of(round_ + 1)
        for j in range(start.coordinates, end.coordinates):
            variances[j] = 1 / matrix[j]
        for e in range(start.entries, end.entries):
            unit[e] = matrix[size + e] * variances[sparsity.columns[e]]
        for t in range(start.updates, end.updates):
            target = sparsity.targets[t]
            matrix[target] = matrix[target] - unit[sparsity.multipliers[t]] * matrix[sparsity.sources[t]]
    total = 0.0
    for j in range(size):
        total += log(variances[j])
    return total / 2


@routine
def substitute(sparsity: Sparsity, factor: Factor, z: Buffer, x: Buffer) -> None:
    """x has room for the constant."""
    for j in range(sparsity.size):
        x[j] = sqrt(factor.variances[j]) * z[j]
    x[sparsity.size] = 1.0
    for e in range(sparsity.entry_count - 1, -1, -1):
        j = sparsity.columns[e]
        x[j] = x[j] - factor.unit[e] * x[sparsity.rows[e]]


@routine
def standardise(sparsity: Sparsity, factor: Factor, x: Buffer, z: Buffer) -> None:
    """The inverse of `substitute`."""
    for j in range(sparsity.size):
        z[j] = x[j]
    for e in range(sparsity.entry_count):
        j = sparsity.columns[e]
        z[j] = z[j] + factor.unit[e] * x[sparsity.rows[e]]
    for j in range(sparsity.size):
        z[j] = z[j] / sqrt(factor.variances[j])


@routine
def pull_back(sparsity: Sparsity, factor: Factor, z: Buffer, x: Buffer, gradient: Buffer, by_matrix: Buffer) -> None:
    """Turn the gradient of a function of x into that for z, and write that for A. Both include log |dx / dz|."""
    (matrix, unit, variances), size = factor, sparsity.size
    by_unit, by_variance = allocate(sparsity.entry_count), allocate(size)
    for e in range(sparsity.entry_count):
        i, own = sparsity.rows[e], gradient[sparsity.columns[e]]
        by_unit[e] = -own * x[i]
        gradient[i] = gradient[i] - unit[e] * own
    for j in range(size):
        gradient[j] = gradient[j] * sqrt(variances[j])
        by_variance[j] = (gradient[j] * z[j] + 1) * matrix[j] / 2
    clear(by_matrix, size + sparsity.entry_count)
    for round_ in range(sparsity.round_count - 1, -1, -1):
        start, end = sparsity.start_of(round_), sparsity.start_of(round_ + 1)
        for t in range(start.updates, end.updates):
            adjoint, multiplier, source = by_matrix[sparsity.targets[t]], sparsity.multipliers[t], sparsity.sources[t]
            by_unit[multiplier] = by_unit[multiplier] - adjoint * matrix[source]
            by_matrix[source] = by_matrix[source] - adjoint * unit[multiplier]
        for e in range(start.entries, end.entries):
            j = sparsity.columns[e]
            by_matrix[size + e] = by_matrix[size + e] + by_unit[e] * variances[j]
            by_variance[j] = by_variance[j] + by_unit[e] * matrix[size + e]
        for j in range(start.coordinates, end.coordinates):
            by_matrix[j] = -by_variance[j] * variances[j] * variances[j]
