"""From a tape to the matrix of a quadratic form in the moved coordinates x, given the hyperparameters θ.

    log p(θ, x) = f(θ) - (x, 1)' A(θ) (x, 1) / 2 + remainder(θ, x)

Normal terms go into A exactly. Each entry of A is a sum of numbers times *coefficients*, the few distinct functions of
θ that occur, such as 1 / σ² and τ / σ². The numbers are sums over the data's rows, so they are sufficient statistics.
The remainder reads x through affine expressions, the *sites*; `sites.py` approximates it by a quadratic in each.
"""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import (
    INT,
    INTS,
    REALS,
    Buffer,
    Scalar,
    allocate,
    bits,
    check,
    from_bits,
    kernel,
    poll,
    routine,
    select,
)
from jigo.inference.hierarchy.native import Flags, Ints, Reals, compiled, empty_table, keys_of, number_of
from jigo.inference.hierarchy.tape import WIDTH, Operation, is_reference, node_of, reference
from jigo.messages import hierarchy as say

UNIT = 0  # the coefficient that is always 1
ONE = int(np.float64(1).view(np.int64))  # the operand that is the constant 1
_MOST_DENSE = 1000  # coordinates in one square; the dense block that more would make is never worth factorising
_SHARING = 4  # how often the average node may be visited as part of the total


class Kind(IntEnum):
    """How a node depends on x."""

    NONE = 0
    AFFINE = 1
    OTHER = 2


class Treatment(IntFlag):
    OBSERVED = 1  # the product belongs to the likelihood
    APPROXIMATE = 2  # it stands for a term that is not normal
    SEPARATED = 4  # its entries between two groups of coordinates are left out of A, and their mean effect is kept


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


class Entries(NamedTuple):
    """A[row, column] gains number * coefficient, where column <= row. The last row is that of the constant 1."""

    columns: Ints
    rows: Ints
    coefficients: Ints
    numbers: Reals
    approximate: Flags  # for each coordinate, whether its row of A is not the whole truth


class _Nodes(NamedTuple):
    """A tape with the kind of each node.

    A node of kind NONE equals factors[n] times the coefficient indices[n]. For a coordinate of x, indices[n] is its
    column; for any other affine node it is -1.
    """

    tape: Buffer
    kinds: Buffer
    indices: Buffer
    factors: Buffer
    coefficients: Buffer  # a hash table whose keys are a tape

    def kind(self, operand: Scalar) -> Scalar:
        return self._field(self.kinds, operand, int(Kind.NONE))

    def coefficient(self, operand: Scalar) -> Scalar:
        return self._field(self.indices, operand, UNIT)

    def factor(self, operand: Scalar) -> Scalar:
        return self._field(self.factors, operand, from_bits(operand))

    def _field(self, field: Buffer, operand: Scalar, of_constant: Scalar) -> Scalar:
        is_node = is_reference(operand)
        return select(is_node, field[select(is_node, node_of(operand), 0)], of_constant)


@routine(returns=INT)
def _times(coefficients: Buffer, a: Scalar, b: Scalar) -> Scalar:
    if (a == UNIT) | (b == UNIT):
        return a + b
    return number_of(coefficients, int(Operation.MULTIPLY), reference(min(a, b)), reference(max(a, b)), 0)


@routine(returns=INT)
def _inverse(coefficients: Buffer, a: Scalar) -> Scalar:
    return UNIT if a == UNIT else number_of(coefficients, int(Operation.DIVIDE), ONE, reference(a), 0)


@kernel
def _among_coefficients(nodes: _Nodes, operand: Scalar) -> Scalar:
    """The operand that has the same value on the tape of coefficients."""
    if not is_reference(operand):
        return operand
    coefficient, factor = reference(nodes.coefficient(operand)), nodes.factor(operand)
    if factor == 1:
        return coefficient
    return reference(number_of(nodes.coefficients, int(Operation.MULTIPLY), coefficient, bits(factor), 0))


@compiled(INTS, INTS, INTS, REALS, INTS, INT)
def _classify(tape: Buffer, kinds: Buffer, indices: Buffer, factors: Buffer, table: Buffer, count: Scalar) -> None:
    """On entry, only the coordinates of x have a kind and an index."""
    nodes = _Nodes(tape, kinds, indices, factors, table)
    number_of(table, int(Operation.ADD), ONE, 0, 0)
    for n in range(count):
        operation, a, b, c = tape[WIDTH * n], tape[WIDTH * n + 1], tape[WIDTH * n + 2], tape[WIDTH * n + 3]
        first, second = nodes.kind(a), nodes.kind(b)
        is_product, is_quotient = operation == int(Operation.MULTIPLY), operation == int(Operation.DIVIDE)
        if kinds[n] != int(Kind.NONE):
            pass
        elif first + second + nodes.kind(c) != int(Kind.NONE):
            is_linear = (is_product & (min(first, second) == 0)) | (is_quotient & (second == 0))
            is_linear = is_linear | (operation <= int(Operation.SUBTRACT))
            kinds[n] = select(is_linear, max(first, second), int(Kind.OTHER))
        elif is_product:
            factors[n] = nodes.factor(a) * nodes.factor(b)
            indices[n] = _times(table, nodes.coefficient(a), nodes.coefficient(b))
        elif is_quotient:
            factors[n] = nodes.factor(a) / nodes.factor(b)
            indices[n] = _times(table, nodes.coefficient(a), _inverse(table, nodes.coefficient(b)))
        else:
            operands = _among_coefficients(nodes, a), _among_coefficients(nodes, b), _among_coefficients(nodes, c)
            factors[n], indices[n] = 1.0, number_of(table, operation, *operands)


class _List(NamedTuple):
    """Triples (operand or column, coefficient, weight), after their count and the room for them."""

    memory: Buffer

    @staticmethod
    def empty(room: Scalar) -> _List:
        memory = allocate(2 + 3 * room, INT)
        memory[0], memory[1] = 0, room
        return _List(memory)

    @property
    def length(self) -> Scalar:
        return self.memory[0]

    def at(self, k: Scalar) -> tuple[Scalar, Scalar, Scalar]:
        return self.memory[2 + 3 * k], self.memory[3 + 3 * k], from_bits(self.memory[4 + 3 * k])

    def push(self, subject: Scalar, coefficient: Scalar, weight: Scalar) -> None:
        k = self.length
        check(k < self.memory[1], say.TOO_LARGE)
        self.memory[2 + 3 * k], self.memory[3 + 3 * k], self.memory[4 + 3 * k] = subject, coefficient, bits(weight)
        self.memory[0] = k + 1

    def pop(self) -> tuple[Scalar, Scalar, Scalar]:
        self.memory[0] = self.length - 1
        return self.at(self.length)

    def clear(self) -> None:
        self.memory[0] = 0


@routine(returns=INT)
def _distribute(nodes: _Nodes, pending: _List, operand: Scalar, coefficient: Scalar, weight: Scalar) -> Scalar:
    """If the node is a sum, or a multiple of something that depends on x, push its parts and give 1."""
    node = nodes.tape.view(WIDTH * node_of(operand))
    operation, a, b = node[0], node[1], node[2]
    if (operation == int(Operation.ADD)) | (operation == int(Operation.SUBTRACT)):
        pending.push(a, coefficient, weight)
        pending.push(b, coefficient, select(operation == int(Operation.ADD), weight, -weight))
        return 1
    if nodes.kind(operand) == int(Kind.NONE):
        return 0
    is_first_free = nodes.kind(a) == int(Kind.NONE)
    if (operation == int(Operation.MULTIPLY)) & (is_first_free | (nodes.kind(b) == int(Kind.NONE))):
        multiplier = select(is_first_free, a, b)
        product = _times(nodes.coefficients, coefficient, nodes.coefficient(multiplier))
        pending.push(select(is_first_free, b, a), product, weight * nodes.factor(multiplier))
        return 1
    if (operation == int(Operation.DIVIDE)) & (nodes.kind(b) == int(Kind.NONE)):
        quotient = _times(nodes.coefficients, coefficient, _inverse(nodes.coefficients, nodes.coefficient(b)))
        pending.push(a, quotient, weight / nodes.factor(b))
        return 1
    return 0


@compiled(INTS, INTS, INTS, REALS, INTS, INT, INTS, REALS, INT, INTS, REALS)
def _split_total(
    tape: Buffer,
    kinds: Buffer,
    indices: Buffer,
    factors: Buffer,
    table: Buffer,
    room: Scalar,
    totals: Buffer,
    total_weights: Buffer,
    total_count: Scalar,
    summands: Buffer,
    weights: Buffer,
) -> Scalar:
    """Write each summand as (left, right, coefficient, term), and give their number. In the remainder, right is 0."""
    nodes, pending = _Nodes(tape, kinds, indices, factors, table), _List.empty(room)
    count, visits = 0, 0
    for term in range(total_count):
        pending.push(totals[term], UNIT, total_weights[term])
        while pending.length > 0:
            operand, coefficient, weight = pending.pop()
            kind = nodes.kind(operand)
            visits += kind != int(Kind.NONE)
            check((visits < _SHARING * room) & (count < room), say.TOO_LARGE)
            if kind == int(Kind.AFFINE) or (
                kind == int(Kind.OTHER) and _distribute(nodes, pending, operand, coefficient, weight) == 0
            ):
                node, own = tape.view(WIDTH * node_of(operand)), summands.view(4 * count)
                is_quadratic = (nodes.kind(node[1]) == int(Kind.AFFINE)) & (nodes.kind(node[2]) == int(Kind.AFFINE))
                is_quadratic = is_quadratic & (node[0] == int(Operation.MULTIPLY))
                own[0] = select(is_quadratic, node[1], operand)
                own[1] = select(is_quadratic, node[2], select(kind == int(Kind.AFFINE), ONE, 0))
                own[2], own[3], weights[count] = coefficient, term, weight
                count += 1
    return count


class _Affine(NamedTuple):
    """The sum of weight * coefficient * x[column] over `slopes`, and of weight * coefficient over `offsets`."""

    slopes: _List
    offsets: _List


@routine(returns=INT)
def _expand(nodes: _Nodes, pending: _List, root: Scalar, form: _Affine, budget: Scalar) -> Scalar:
    """Write an affine operand out as `form`, and give what is left of the budget of steps."""
    form.slopes.clear()
    form.offsets.clear()
    pending.push(root, UNIT, 1.0)
    while pending.length > 0:
        budget -= 1
        check(budget > 0, say.TOO_LARGE)
        operand, coefficient, weight = pending.pop()
        if nodes.kind(operand) == int(Kind.AFFINE) and nodes.coefficient(operand) >= 0:
            form.slopes.push(nodes.coefficient(operand), coefficient, weight)
        elif not is_reference(operand) or _distribute(nodes, pending, operand, coefficient, weight) == 0:
            product = _times(nodes.coefficients, coefficient, nodes.coefficient(operand))
            form.offsets.push(0, product, weight * nodes.factor(operand))
    return budget


class _Matrix(NamedTuple):
    entries: Buffer  # a hash table of (column, row, coefficient)
    numbers: Buffer
    approximate: Buffer
    coefficients: Buffer
    size: Scalar
    groups: Buffer
    means: Buffer  # of x
    coefficient_means: Buffer

    def subtract(self, j: Scalar, k: Scalar, coefficient: Scalar, number: Scalar) -> None:
        """Account for a term number * coefficient * x[j] * x[k] of the log density."""
        entry = number_of(self.entries, select(j < k, j, k), select(j < k, k, j), coefficient, 0)
        self.numbers[entry] = self.numbers[entry] - select(j == k, 2.0, 1.0) * number


@routine
def _add_half(matrix: _Matrix, left: _Affine, right: _Affine, outer: Scalar, weight: Scalar, treatment: Scalar) -> None:
    """Half of weight * outer * left * right: the same call with the two factors exchanged adds the other half."""
    is_separated = treatment & int(Treatment.SEPARATED) != 0
    for f in range(left.slopes.length):
        j, own, slope = left.slopes.at(f)
        coefficient, number, others = _times(matrix.coefficients, outer, own), weight * slope, 0.0
        if treatment & int(Treatment.APPROXIMATE) != 0:
            matrix.approximate[j] = 1
        for g in range(right.slopes.length):
            k, other, other_slope = right.slopes.at(g)
            if is_separated & (matrix.groups[j] != matrix.groups[k]):
                others += other_slope * matrix.coefficient_means[other] * matrix.means[k]
                matrix.approximate[j] = 1
            elif j <= k:
                share = select(j == k, 0.5, 1.0)
                matrix.subtract(j, k, _times(matrix.coefficients, coefficient, other), share * number * other_slope)
        if is_separated:
            matrix.subtract(j, matrix.size, coefficient, number * others)
        for g in range(right.offsets.length):
            _, other, offset = right.offsets.at(g)
            matrix.subtract(j, matrix.size, _times(matrix.coefficients, coefficient, other), number * offset)


@routine
def _add_diagonal(matrix: _Matrix, form: _Affine, outer: Scalar, weight: Scalar) -> None:
    """weight * outer * form², with every coordinate a group of its own: its cost is in proportion to its length."""
    mean = 0.0
    for f in range(form.slopes.length):
        j, own, slope = form.slopes.at(f)
        mean += slope * matrix.coefficient_means[own] * matrix.means[j]
    for f in range(form.slopes.length):
        j, own, slope = form.slopes.at(f)
        coefficient, others = (
            _times(matrix.coefficients, outer, own),
            mean - slope * matrix.coefficient_means[own] * matrix.means[j],
        )
        matrix.approximate[j] = 1
        matrix.subtract(j, j, _times(matrix.coefficients, coefficient, own), weight * slope * slope)
        matrix.subtract(j, matrix.size, coefficient, 2 * weight * slope * others)
        for g in range(form.offsets.length):
            _, other, offset = form.offsets.at(g)
            matrix.subtract(
                j, matrix.size, _times(matrix.coefficients, coefficient, other), 2 * weight * slope * offset
            )


@routine
def _take_multipliers(nodes: _Nodes, pending: _List) -> None:
    """Move what multiplies the whole of the one pending operand, as 1 / σ does a residual, to its coefficient."""
    while nodes.kind(pending.at(0)[0]) == int(Kind.AFFINE) and nodes.coefficient(pending.at(0)[0]) < 0:
        if nodes.tape[WIDTH * node_of(pending.at(0)[0])] < int(Operation.MULTIPLY):
            break
        _distribute(nodes, pending, *pending.pop())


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
    nodes, pending = _Nodes(tape, kinds, indices, factors, table), _List.empty(room)
    matrix = _Matrix(entries, numbers, approximate, table, size, groups, means, coefficient_means)
    left, right = _Affine(_List.empty(room), _List.empty(room)), _Affine(_List.empty(room), _List.empty(room))
    for p in range(count):
        poll()
        product = products.view(4 * p)
        pending.push(product[0], UNIT, 1.0)
        _take_multipliers(nodes, pending)
        first, multiplier, factor = pending.pop()
        budget = _expand(nodes, pending, first, left, budget)
        outer, weight = _times(table, product[2], multiplier), weights[p] * factor
        if (product[0] == product[1]) & (left.slopes.length > longest):
            _add_diagonal(matrix, left, _times(table, outer, multiplier), weight * factor)
        elif product[0] == product[1]:
            budget -= left.slopes.length * (left.slopes.length + left.offsets.length)
            check((budget > 0) & (left.slopes.length <= _MOST_DENSE), say.TOO_LARGE)
            _add_half(matrix, left, left, _times(table, outer, multiplier), 2 * weight * factor, product[3])
        else:
            budget = _expand(nodes, pending, product[1], right, budget)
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
        _classify(*self._nodes, len(tape))

    @property
    def coefficients(self) -> Ints:
        """Their tape, whose inputs are positions in the unconstrained point."""
        return keys_of(self._coefficients)

    def split(self, totals: Ints, weights: Reals, is_observed: Flags) -> tuple[Products, Remainder]:
        """The parts of the weighted sum of `totals` that depend on x."""
        summands, numbers = np.empty((self._room, 4), np.int64), np.empty(self._room)
        count = _split_total(*self._nodes, self._room, totals, weights, len(totals), summands, numbers)
        summands, numbers = summands[:count], numbers[:count]
        summands[:, 3] = is_observed[summands[:, 3]] * int(Treatment.OBSERVED)
        is_product = summands[:, 1] != 0
        rest = summands[~is_product]
        remainder = Remainder(node_of(rest[:, 0]), rest[:, 2], numbers[~is_product], rest[:, 3] != 0)
        return Products(summands[is_product], numbers[is_product]), remainder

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
        sizes = np.array([len(products.weights), self.size, self._room, budget, longest], np.int64)
        means = means or (np.zeros(self.size), np.zeros(self.capacity))
        _accumulate(*self._nodes, sizes, *products, table, numbers, approximate, groups, *means)
        columns, rows, coefficients, _ = keys_of(table).T.copy()
        return Entries(columns, rows, coefficients, numbers[: len(rows)].copy(), approximate != 0)
