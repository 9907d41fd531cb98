"""How each node of a tape depends on the moved coordinates x, and the affine nodes written out term by term.

Whatever depends on the hyperparameters alone is a number times a *coefficient*. Equal coefficients are one node of a
second tape, however many rows of the data compute them.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import (
    INT,
    INTS,
    REALS,
    Buffer,
    Integer,
    Scalar,
    allocate,
    bits,
    check,
    from_bits,
    kernel,
    maximum,
    minimum,
    routine,
    select,
)
from jigo.inference.hierarchy.native import compiled, number_of
from jigo.inference.hierarchy.tape import WIDTH, Operation, is_reference, node_of, reference, value_of
from jigo.messages import hierarchy as say

UNIT = 0  # the coefficient that is always 1
ONE = int(np.float64(1).view(np.int64))  # the operand that is the constant 1
_SHARING = 4  # how often the average node may be visited as part of the total


class Kind(IntEnum):
    """How a node depends on x."""

    NONE = 0
    AFFINE = 1
    OTHER = 2


class Nodes(NamedTuple):
    """A tape with the kind of each node.

    A node of kind NONE equals factors[n] times the coefficient indices[n]. For a coordinate of x, indices[n] is its
    column; for any other affine node it is -1.
    """

    tape: Buffer
    kinds: Buffer
    indices: Buffer
    factors: Buffer
    coefficients: Buffer  # a hash table whose keys are a tape

    def kind(self, operand: Integer) -> Integer:
        return self._field(self.kinds, operand, int(Kind.NONE))

    def coefficient(self, operand: Integer) -> Integer:
        return self._field(self.indices, operand, UNIT)

    def factor(self, operand: Integer) -> Scalar:
        return value_of(operand, self.factors)

    def _field(self, field: Buffer, operand: Integer, of_constant: Integer) -> Integer:
        is_node = is_reference(operand)
        return select(is_node, field[select(is_node, node_of(operand), 0)], of_constant)


@routine(returns=INT)
def times(coefficients: Buffer, a: Integer, b: Integer) -> Integer:
    if (a == UNIT) | (b == UNIT):
        return a + b
    return number_of(coefficients, int(Operation.MULTIPLY), reference(minimum(a, b)), reference(maximum(a, b)), 0)


@routine(returns=INT)
def inverse(coefficients: Buffer, a: Integer) -> Integer:
    return UNIT if a == UNIT else number_of(coefficients, int(Operation.DIVIDE), ONE, reference(a), 0)


@kernel
def _among_coefficients(nodes: Nodes, operand: Integer) -> Integer:
    """The operand that has the same value on the tape of coefficients."""
    if not is_reference(operand):
        return operand
    coefficient, factor = reference(nodes.coefficient(operand)), nodes.factor(operand)
    if factor == 1:
        return coefficient
    return reference(number_of(nodes.coefficients, int(Operation.MULTIPLY), coefficient, bits(factor), 0))


@compiled(INTS, INTS, INTS, REALS, INTS, INT)
def classify(tape: Buffer, kinds: Buffer, indices: Buffer, factors: Buffer, table: Buffer, count: Integer) -> None:
    """On entry, only the coordinates of x have a kind and an index."""
    nodes = Nodes(tape, kinds, indices, factors, table)
    number_of(table, int(Operation.ADD), ONE, 0, 0)
    for n in range(count):
        operation, a, b, c = tape[WIDTH * n], tape[WIDTH * n + 1], tape[WIDTH * n + 2], tape[WIDTH * n + 3]
        first, second = nodes.kind(a), nodes.kind(b)
        is_product, is_quotient = operation == int(Operation.MULTIPLY), operation == int(Operation.DIVIDE)
        if kinds[n] != int(Kind.NONE):
            pass
        elif first + second + nodes.kind(c) != int(Kind.NONE):
            is_linear = (is_product & (minimum(first, second) == 0)) | (is_quotient & (second == 0))
            is_linear = is_linear | (operation <= int(Operation.SUBTRACT))
            kinds[n] = select(is_linear, maximum(first, second), int(Kind.OTHER))
        elif is_product:
            factors[n] = nodes.factor(a) * nodes.factor(b)
            indices[n] = times(table, nodes.coefficient(a), nodes.coefficient(b))
        elif is_quotient:
            factors[n] = nodes.factor(a) / nodes.factor(b)
            indices[n] = times(table, nodes.coefficient(a), inverse(table, nodes.coefficient(b)))
        else:
            operands = _among_coefficients(nodes, a), _among_coefficients(nodes, b), _among_coefficients(nodes, c)
            factors[n], indices[n] = 1.0, number_of(table, operation, *operands)


class Summands(NamedTuple):
    """Triples (operand or column, coefficient, weight), after their count and the room for them."""

    memory: Buffer

    @staticmethod
    def empty(room: Integer) -> Summands:
        memory = allocate(2 + 3 * room, INT)
        memory[0], memory[1] = 0, room
        return Summands(memory)

    @property
    def length(self) -> Integer:
        return self.memory[0]

    def at(self, k: Integer) -> tuple[Integer, Integer, Scalar]:
        return self.memory[2 + 3 * k], self.memory[3 + 3 * k], from_bits(self.memory[4 + 3 * k])

    def push(self, subject: Integer, coefficient: Integer, weight: Scalar) -> None:
        k = self.length
        check(k < self.memory[1], say.TOO_LARGE)
        self.memory[2 + 3 * k], self.memory[3 + 3 * k], self.memory[4 + 3 * k] = subject, coefficient, bits(weight)
        self.memory[0] = k + 1

    def pop(self) -> tuple[Integer, Integer, Scalar]:
        self.memory[0] = self.length - 1
        return self.at(self.length)

    def clear(self) -> None:
        self.memory[0] = 0


@routine(returns=INT)
def _distribute(nodes: Nodes, pending: Summands, operand: Integer, coefficient: Integer, weight: Scalar) -> Integer:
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
        product = times(nodes.coefficients, coefficient, nodes.coefficient(multiplier))
        pending.push(select(is_first_free, b, a), product, weight * nodes.factor(multiplier))
        return 1
    if (operation == int(Operation.DIVIDE)) & (nodes.kind(b) == int(Kind.NONE)):
        quotient = times(nodes.coefficients, coefficient, inverse(nodes.coefficients, nodes.coefficient(b)))
        pending.push(a, quotient, weight / nodes.factor(b))
        return 1
    return 0


@compiled(INTS, INTS, INTS, REALS, INTS, INT, INTS, REALS, INT, INTS, REALS, REALS)
def split_total(
    tape: Buffer,
    kinds: Buffer,
    indices: Buffer,
    factors: Buffer,
    table: Buffer,
    room: Integer,
    totals: Buffer,
    total_weights: Buffer,
    total_count: Integer,
    summands: Buffer,
    weights: Buffer,
    constants: Buffer,
) -> Integer:
    """Write each summand as (left, right, coefficient, term), and give their number. In the remainder, right is 0.

    A summand that does not depend on x is added to `constants`, which has a number for each coefficient.
    """
    nodes, pending = Nodes(tape, kinds, indices, factors, table), Summands.empty(room)
    count = 0
    visits: Integer = 0
    for term in range(total_count):
        pending.push(totals[term], UNIT, total_weights[term])
        while pending.length > 0:
            operand, coefficient, weight = pending.pop()
            kind = nodes.kind(operand)
            visits += kind != int(Kind.NONE)
            check((visits < _SHARING * room) & (count < room), say.TOO_LARGE)
            if kind == int(Kind.NONE):
                constants[times(table, coefficient, nodes.coefficient(operand))] += weight * nodes.factor(operand)
            elif kind == int(Kind.AFFINE) or _distribute(nodes, pending, operand, coefficient, weight) == 0:
                node, own = tape.view(WIDTH * node_of(operand)), summands.view(4 * count)
                is_quadratic = (nodes.kind(node[1]) == int(Kind.AFFINE)) & (nodes.kind(node[2]) == int(Kind.AFFINE))
                is_quadratic = is_quadratic & (node[0] == int(Operation.MULTIPLY))
                own[0] = select(is_quadratic, node[1], operand)
                own[1] = select(is_quadratic, node[2], select(kind == int(Kind.AFFINE), ONE, 0))
                own[2], own[3], weights[count] = coefficient, term, weight
                count += 1
    return count


class Affine(NamedTuple):
    """The sum of weight * coefficient * x[column] over `slopes`, and of weight * coefficient over `offsets`."""

    slopes: Summands
    offsets: Summands


@routine(returns=INT)
def expand(nodes: Nodes, pending: Summands, root: Integer, form: Affine, budget: Integer) -> Integer:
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
            product = times(nodes.coefficients, coefficient, nodes.coefficient(operand))
            form.offsets.push(0, product, weight * nodes.factor(operand))
    return budget


@routine
def take_multipliers(nodes: Nodes, pending: Summands) -> None:
    """Move what multiplies the whole of the one pending operand, as 1 / σ does a residual, to its coefficient."""
    while nodes.kind(pending.at(0)[0]) == int(Kind.AFFINE) and nodes.coefficient(pending.at(0)[0]) < 0:
        if nodes.tape[WIDTH * node_of(pending.at(0)[0])] < int(Operation.MULTIPLY):
            break
        _distribute(nodes, pending, *pending.pop())
