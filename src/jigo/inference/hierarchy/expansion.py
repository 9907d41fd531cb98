"""From a tape to the matrix of a quadratic form in the moved coordinates x, given the hyperparameters θ.

    log p(θ, x) = f(θ) - (x, 1)' A(θ) (x, 1) / 2 + remainder(θ, x)

Normal terms go into A exactly. Each entry of A is a sum of numbers times *coefficients*, the few distinct functions of
θ that occur, such as 1 / σ² and τ / σ². The numbers are sums over the data's rows, so they are sufficient statistics.
The remainder reads x through affine expressions, the *sites*; `sites.py` approximates it by a quadratic in each.

Under a kernel, every element of the factor is a coefficient of its own, so the products of two would number n³. A
square w (m' x)² then gets an *auxiliary* coordinate instead, with the entries m and the diagonal entry -1 / w.
Eliminating it adds w m m' to the rest, as its Schur complement, in a few long loops.
"""

from __future__ import annotations

from enum import IntFlag
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import (
    INTS,
    REALS,
    Buffer,
    Integer,
    Scalar,
    check,
    poll,
    routine,
    select,
)
from jigo.inference.hierarchy.linearity import (
    UNIT,
    Affine,
    Kind,
    Nodes,
    Summands,
    classify,
    expand,
    inverse,
    split_total,
    take_multipliers,
    times,
)
from jigo.inference.hierarchy.native import Flags, Ints, Reals, compiled, empty_table, keys_of, number_of
from jigo.inference.hierarchy.tape import Operation, descendants, node_of
from jigo.messages import hierarchy as say

_MOST_DENSE = 1000  # coordinates in one square; the dense block that more would make is never worth factorising
_MOST_AUXILIARY = 8  # for each coordinate; with more rows, sufficient statistics are cheaper than the rows themselves


class Treatment(IntFlag):
    OBSERVED = 1  # the product belongs to the likelihood
    APPROXIMATE = 2  # it stands for a term that is not normal
    SEPARATED = 4  # its entries between two groups of coordinates are left out of A, and their mean effect is kept
    WHOLE = 8  # its part that does not depend on x is kept too, as the constant's diagonal entry
    AUXILIARY = 16  # it is a square with an auxiliary coordinate


class Products(NamedTuple):
    """The terms weight * coefficient * left * right, whose factors are affine operands."""

    table: Ints  # the columns are left, right, coefficient and treatment
    weights: Reals

    @property
    def treatments(self) -> Ints:
        return self.table[:, 3]


class Separation(NamedTuple):
    """Which entries are left out of A, so that its factor stays sparse."""

    treatment: Treatment  # those of the products with all of these flags...
    groups: Ints  # ...between coordinates of different groups
    longest: int  # and all but the diagonal of any square with more coordinates, such as a constraint on a sum


class Remainder(NamedTuple):
    """The terms weight * coefficient * node."""

    nodes: Ints
    coefficients: Ints
    weights: Reals
    is_observed: Flags
    constants: Reals  # the terms without x, as a number for each coefficient


class Entries(NamedTuple):
    """A[row, column] gains number * coefficient, where column <= row. The row after x's is that of the constant 1.

    Any later row is an auxiliary coordinate's.
    """

    columns: Ints
    rows: Ints
    coefficients: Ints
    numbers: Reals
    approximate: Flags  # for each coordinate, whether its row of A is not the whole truth


class _Matrix(NamedTuple):
    entries: Buffer  # a hash table of (column, row, coefficient)
    numbers: Buffer
    approximate: Buffer
    coefficients: Buffer
    size: Integer
    groups: Buffer
    means: Buffer  # of x
    coefficient_means: Buffer

    def subtract(self, j: Integer, k: Integer, coefficient: Integer, number: Scalar) -> None:
        """Account for a term number * coefficient * x[j] * x[k] of the log density."""
        entry = number_of(self.entries, select(j < k, j, k), select(j < k, k, j), coefficient, 0)
        self.numbers[entry] = self.numbers[entry] - select(j == k, 2.0, 1.0) * number


@routine
def _add_half(matrix: _Matrix, left: Affine, right: Affine, outer: Integer, weight: Scalar, treatment: Integer) -> None:
    """Half of weight * outer * left * right: the same call with the two factors exchanged adds the other half."""
    is_separated = treatment & int(Treatment.SEPARATED) != 0
    for f in range(left.slopes.length):
        j, own, slope = left.slopes.at(f)
        coefficient, number = times(matrix.coefficients, outer, own), weight * slope
        others: Scalar = 0.0
        if treatment & int(Treatment.APPROXIMATE) != 0:
            matrix.approximate[j] = 1
        for g in range(right.slopes.length):
            k, other, other_slope = right.slopes.at(g)
            if is_separated & (matrix.groups[j] != matrix.groups[k]):
                others += other_slope * matrix.coefficient_means[other] * matrix.means[k]
                matrix.approximate[j] = 1
            elif j <= k:
                share = select(j == k, 0.5, 1.0)
                matrix.subtract(j, k, times(matrix.coefficients, coefficient, other), share * number * other_slope)
        if is_separated:
            matrix.subtract(j, matrix.size, coefficient, number * others)
        for g in range(right.offsets.length):
            _, other, offset = right.offsets.at(g)
            matrix.subtract(j, matrix.size, times(matrix.coefficients, coefficient, other), number * offset)
    for f in range(select(treatment & int(Treatment.WHOLE) != 0, left.offsets.length, 0)):
        _, own, first = left.offsets.at(f)
        for g in range(right.offsets.length):
            _, other, second = right.offsets.at(g)
            coefficient = times(matrix.coefficients, times(matrix.coefficients, outer, own), other)
            matrix.subtract(matrix.size, matrix.size, coefficient, weight * first * second / 2)


@routine
def _add_diagonal(matrix: _Matrix, form: Affine, outer: Integer, weight: Scalar) -> None:
    """weight * outer * form², with every coordinate a group of its own: its cost is in proportion to its length."""
    mean: Scalar = 0.0
    for f in range(form.slopes.length):
        j, own, slope = form.slopes.at(f)
        mean += slope * matrix.coefficient_means[own] * matrix.means[j]
    for f in range(form.slopes.length):
        j, own, slope = form.slopes.at(f)
        coefficient, others = (
            times(matrix.coefficients, outer, own),
            mean - slope * matrix.coefficient_means[own] * matrix.means[j],
        )
        matrix.approximate[j] = 1
        matrix.subtract(j, j, times(matrix.coefficients, coefficient, own), weight * slope * slope)
        matrix.subtract(j, matrix.size, coefficient, 2 * weight * slope * others)
        for g in range(form.offsets.length):
            _, other, offset = form.offsets.at(g)
            matrix.subtract(j, matrix.size, times(matrix.coefficients, coefficient, other), 2 * weight * slope * offset)


@routine
def _add_auxiliary(
    matrix: _Matrix, form: Affine, row: Integer, outer: Integer, weight: Scalar, treatment: Integer
) -> None:
    """weight * outer * form², as the entries of the auxiliary coordinate `row`."""
    matrix.subtract(row, row, inverse(matrix.coefficients, outer), -0.25 / weight)
    for f in range(form.slopes.length):
        j, own, slope = form.slopes.at(f)
        matrix.subtract(j, row, own, -slope)
        if treatment & int(Treatment.APPROXIMATE) != 0:
            matrix.approximate[j] = 1
    for f in range(form.offsets.length):
        _, own, offset = form.offsets.at(f)
        matrix.subtract(matrix.size, row, own, -offset)


@compiled(INTS, INTS, INTS, REALS, INTS, INTS, INTS, REALS, INTS, REALS, INTS, INTS, REALS, REALS)
def _accumulate(
    tape: Buffer,
    kinds: Buffer,
    indices: Buffer,
    factors: Buffer,
    table: Buffer,
    sizes: Buffer,
    products: Buffer,
    weights: Buffer,
    entries: Buffer,
    numbers: Buffer,
    approximate: Buffer,
    groups: Buffer,
    means: Buffer,
    coefficient_means: Buffer,
) -> None:
    count, size, room, budget, longest = sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]
    nodes, pending = Nodes(tape, kinds, indices, factors, table), Summands.empty(room)
    matrix = _Matrix(entries, numbers, approximate, table, size, groups, means, coefficient_means)
    left, right = Affine(Summands.empty(room), Summands.empty(room)), Affine(Summands.empty(room), Summands.empty(room))
    for p in range(count):
        poll()
        product = products.view(4 * p)
        pending.push(product[0], UNIT, 1.0)
        take_multipliers(nodes, pending)
        first, multiplier, factor = pending.pop()
        budget = expand(nodes, pending, first, left, budget)
        outer, weight = times(table, product[2], multiplier), weights[p] * factor
        if product[3] & int(Treatment.AUXILIARY) != 0:
            _add_auxiliary(matrix, left, size + 1 + p, times(table, outer, multiplier), weight * factor, product[3])
        elif (product[0] == product[1]) & (left.slopes.length > longest):
            _add_diagonal(matrix, left, times(table, outer, multiplier), weight * factor)
        elif product[0] == product[1]:
            budget -= left.slopes.length * (left.slopes.length + left.offsets.length)
            check((budget > 0) & (left.slopes.length <= _MOST_DENSE), say.TOO_LARGE)
            _add_half(matrix, left, left, times(table, outer, multiplier), 2 * weight * factor, product[3])
        else:
            budget = expand(nodes, pending, product[1], right, budget)
            budget -= (left.slopes.length + left.offsets.length) * (right.slopes.length + right.offsets.length)
            check(budget > 0, say.TOO_LARGE)
            _add_half(matrix, left, right, outer, weight, product[3])
            _add_half(matrix, right, left, outer, weight, product[3])


class Expansion:
    """The density in terms of the coordinates x, which are these nodes of the tape.

    Its methods raise LimitError if a table needs more than `capacity` keys, and RejectedError if the work is too much.
    """

    def __init__(self, tape: Ints, coordinates: Ints, capacity: int) -> None:
        self.tape, self.size, self.capacity = tape, len(coordinates), capacity
        self.kinds, indices = np.zeros(len(tape), np.int64), np.full(len(tape), -1)
        self.kinds[coordinates], indices[coordinates] = Kind.AFFINE, np.arange(self.size)
        self._coefficients = empty_table(capacity)
        self._nodes = (tape, self.kinds, indices, np.empty(len(tape)), self._coefficients)
        self._room = len(tape) + 16  # an operand may be a constant rather than a node
        classify(*self._nodes, len(tape))

    @property
    def coefficients(self) -> Ints:
        """Their tape, whose inputs are positions in the unconstrained point."""
        return keys_of(self._coefficients)

    def split(self, totals: Ints, weights: Reals, is_observed: Flags) -> tuple[Products, Remainder]:
        """The weighted sum of `totals`, as its products and all the rest."""
        summands, numbers = np.empty((self._room, 4), np.int64), np.empty(self._room)
        constants = np.zeros(self.capacity)
        count = split_total(*self._nodes, self._room, totals, weights, len(totals), summands, numbers, constants)
        summands, numbers = summands[:count], numbers[:count]
        summands[:, 3] = is_observed[summands[:, 3]] * int(Treatment.OBSERVED)
        is_product = summands[:, 1] != 0
        rest = summands[~is_product]
        remainder = Remainder(node_of(rest[:, 0]), rest[:, 2], numbers[~is_product], rest[:, 3] != 0, constants)
        return Products(summands[is_product], numbers[is_product]), remainder

    def _with_auxiliaries(self, products: Products) -> Products:
        """With the squares marked that read a function of a whole matrix, unless they are very many."""
        table, reads_matrix = products.table, descendants(self.tape, self.tape[:, 0] == Operation.MATRIX)
        squares = np.flatnonzero((table[:, 0] == table[:, 1]) & (products.weights < 0))
        squares = squares[reads_matrix[node_of(table[squares, 0])]]
        if not 0 < len(squares) <= _MOST_AUXILIARY * self.size:
            return products
        marked = table.copy()
        marked[squares, 3] |= Treatment.AUXILIARY
        return Products(marked, products.weights)

    def entries(
        self, products: Products, separation: Separation | None, budget: int, means: tuple[Reals, Reals] | None = None
    ) -> Entries:
        """The entries of A, in an order that depends on no weight. `means` are those of x and of the coefficients."""
        table, numbers = empty_table(self.capacity), np.zeros(self.capacity)
        approximate, groups, longest = np.zeros(self.size, np.int64), np.zeros(self.size, np.int64), self._room
        if separation:
            (flags, groups, longest), marked = separation, products.table.copy()
            marked[products.treatments & flags == flags, 3] |= Treatment.SEPARATED
            products = Products(marked, products.weights)
        elif not (products.treatments & Treatment.WHOLE).any():
            products = self._with_auxiliaries(products)
        sizes = np.array([len(products.weights), self.size, self._room, budget, longest], np.int64)
        means = means or (np.zeros(self.size), np.zeros(self.capacity))
        _accumulate(*self._nodes, sizes, *products, table, numbers, approximate, groups, *means)
        columns, rows, coefficients, _ = keys_of(table).T.copy()
        return Entries(columns, rows, coefficients, numbers[: len(rows)].copy(), approximate != 0)

    def whole_entries(self, products: Products, remainder: Remainder, budget: int) -> Entries:
        """With f(θ) as the constant's diagonal entry, so that only the remainder's nodes are left out."""
        marked = products.table.copy()
        marked[:, 3] |= Treatment.WHOLE
        entries, used = self.entries(Products(marked, products.weights), None, budget), remainder.constants.nonzero()[0]
        last = np.full(len(used), self.size)
        return entries._replace(
            columns=np.append(entries.columns, last),
            rows=np.append(entries.rows, last),
            coefficients=np.append(entries.coefficients, used),
            numbers=np.append(entries.numbers, -2 * remainder.constants[used]),
        )
