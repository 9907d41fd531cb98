"""A tape: a list of scalar operations, each reading constants and earlier nodes (a Wengert list).

A node is four integers: its operation and three operands. An operand is the bits of a constant, or a reference to a
node. References have the bits of a NaN that no arithmetic produces, so they can travel through a program's variables.

A function of a matrix takes three kinds of node: a linked list of ARGUMENT nodes for the lower triangle, by columns;
one MATRIX node; and an ELEMENT node for each number of the result. An element's value and adjoint pass through the
ARGUMENT node at the same place in the triangle.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from jigo.compiler.dsl import (
    INT,
    INTS,
    NAN,
    REALS,
    Buffer,
    Integer,
    Scalar,
    allocate,
    call_address,
    context,
    exp,
    from_bits,
    is_finite,
    log,
    loop,
    poll,
    routine,
    select,
    to_int,
)
from jigo.inference.hierarchy.native import KEY_WIDTH, Flags, Ints, Reals, compiled, gather

WIDTH = KEY_WIDTH  # so that a hash table's keys are a tape
OPERANDS = (1, 2, 3)
_RESULT = 2  # the place, among an ARGUMENT's partial derivatives, that holds its element of the result
_TAG_SHIFT = 48
_TAG = 0x7FFC
_NODE_MASK = 2**_TAG_SHIFT - 1


class Operation(IntEnum):
    """Numbers from `FUNCTION` on are the other functions that one program uses; see `Functions`."""

    INPUT = 0  # the first operand is its position
    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    CHOOSE = 5  # the second operand if the first is positive, else the third
    EXP = 6
    LOG = 7
    ARGUMENT = 8  # an element of a matrix, and the ARGUMENT before it
    MATRIX = 9  # the last ARGUMENT, the number of rows, and which function of `matrices.py` to apply
    ELEMENT = 10  # the MATRIX, and the ARGUMENT at its place
    FUNCTION = 11


class Request(IntEnum):
    """What a MATRIX node passes to the program's `Functions`."""

    OPERATION = 0
    FUNCTION = 1
    SIZE = 2
    IS_ADJOINT = 3
    MATRICES = 4  # the argument; or the result, and then its adjoint


class Functions(NamedTuple):
    """The compiled entry point that gives the value and the partial derivatives of a program's functions."""

    address: Integer
    state: Integer


_Operand = TypeVar("_Operand", Integer, Ints)  # one in a kernel, or an array of them on the host


def reference(node: _Operand) -> _Operand:
    return node | (_TAG << _TAG_SHIFT)


def is_reference(operand: Integer) -> Integer:
    return (operand >> _TAG_SHIFT) == _TAG


def are_references(operands: Ints) -> Flags:
    return np.equal(operands >> _TAG_SHIFT, _TAG)


def node_of(operand: _Operand) -> _Operand:
    return operand & _NODE_MASK


def value_of(operand: Integer, values: Buffer) -> Scalar:
    is_node = is_reference(operand)
    return select(is_node, values[select(is_node, node_of(operand), 0)], from_bits(operand))


def clear(buffer: Buffer, size: Integer) -> None:
    loop(size, lambda index: buffer.__setitem__(index, 0.0))


@routine
def _call_matrix(
    nodes: Buffer, n: Integer, functions: Functions, given: Buffer, partials: Buffer, is_adjoint: Integer
) -> None:
    """Run the MATRIX node n forwards, on the values in `given`; or backwards, on the adjoints there."""
    node = nodes.view(WIDTH * n)
    size = to_int(from_bits(node[2]))
    request, answer = allocate(int(Request.MATRICES) + 2 * size * size), allocate(size * size)
    arguments, matrices = allocate(size * size, INT), request.view(int(Request.MATRICES))
    clear(matrices, 2 * size * size)
    request[Request.OPERATION], request[Request.FUNCTION] = float(Operation.MATRIX), from_bits(node[3])
    request[Request.SIZE], request[Request.IS_ADJOINT] = float(size), float(is_adjoint)
    argument = node_of(node[1])
    for j in range(size - 1, -1, -1):
        for place in range((j + 1) * size - 1, j * size + j - 1, -1):
            arguments[place], matrices[size * size + place] = argument, given[argument]
            matrices[place] = select(is_adjoint != 0, partials[len(OPERANDS) * argument + _RESULT], given[argument])
            argument = node_of(nodes[WIDTH * argument + 2])
    status = call_address(
        functions.address, context(), functions.state, request, 0, 0, answer, returns=INT, writes=(5,)
    )
    for j in range(size):
        for place in range(j * size + j, (j + 1) * size):
            if is_adjoint != 0:
                given[arguments[place]] = answer[place]
            else:
                partials[len(OPERANDS) * arguments[place] + _RESULT] = select(status == 0, answer[place], NAN)


@routine
def evaluate(
    nodes: Buffer, count: Integer, functions: Functions, inputs: Buffer, values: Buffer, partials: Buffer
) -> None:
    """Write each node's value, and its partial derivatives for `backpropagate`."""
    request, answer = allocate(WIDTH), allocate(WIDTH)
    for n in range(count):
        node, slopes = nodes.view(WIDTH * n), partials.view(len(OPERANDS) * n)
        operation, a, b = node[0], value_of(node[1], values), value_of(node[2], values)
        if operation == int(Operation.MULTIPLY):
            values[n], slopes[0], slopes[1] = a * b, b, a
        elif operation == int(Operation.ADD):
            values[n], slopes[0], slopes[1] = a + b, 1.0, 1.0
        elif operation == int(Operation.INPUT):
            values[n] = inputs[node[1]]
        elif operation == int(Operation.SUBTRACT):
            values[n], slopes[0], slopes[1] = a - b, 1.0, -1.0
        elif operation == int(Operation.DIVIDE):
            inverse = 1 / b
            values[n], slopes[0], slopes[1] = a * inverse, inverse, -a * inverse * inverse
        elif operation == int(Operation.CHOOSE):
            values[n] = select(a > 0, b, value_of(node[3], values))
            slopes[0], slopes[1], slopes[2] = 0.0, select(a > 0, 1.0, 0.0), select(a > 0, 0.0, 1.0)
        elif operation == int(Operation.EXP):
            values[n] = slopes[0] = exp(a)
        elif operation == int(Operation.LOG):
            values[n], slopes[0] = log(a), 1 / a
        elif operation == int(Operation.ARGUMENT):
            values[n], slopes[0], slopes[1] = a, 1.0, 0.0
        elif operation == int(Operation.ELEMENT):
            values[n], slopes[0], slopes[1] = partials[len(OPERANDS) * node_of(node[2]) + _RESULT], 0.0, 1.0
        elif operation == int(Operation.MATRIX):
            values[n] = 0.0
            _call_matrix(nodes, n, functions, values, partials, 0)
        else:
            request[0], request[1], request[2], request[3] = float(operation), a, b, value_of(node[3], values)
            call_address(functions.address, context(), functions.state, request, 0, 0, answer, returns=INT, writes=(5,))
            values[n] = answer[0]
            for k in OPERANDS:  # the root of something that has underflowed is flat, not infinitely steep
                slopes[k - 1] = select(is_finite(answer[k]), answer[k], 0.0)


@routine
def backpropagate(
    nodes: Buffer, count: Integer, functions: Functions, partials: Buffer, adjoints: Buffer, gradient: Buffer
) -> None:
    """Reverse mode: from the `adjoints` of some nodes, add to the `gradient` of the inputs."""
    for n in range(count - 1, -1, -1):
        node, adjoint = nodes.view(WIDTH * n), adjoints[n]
        if node[0] == int(Operation.INPUT):
            gradient[node[1]] += adjoint
        elif node[0] == int(Operation.MATRIX):
            _call_matrix(nodes, n, functions, adjoints, partials, 1)
        elif adjoint != 0:  # which must stay zero even against an infinite derivative
            for k in OPERANDS:
                if is_reference(node[k]):
                    adjoints[node_of(node[k])] += adjoint * partials[len(OPERANDS) * n + k - 1]


@compiled(INTS, INT, INTS)
def _mark_ancestors(nodes: Buffer, count: Integer, marks: Buffer) -> None:
    for n in range(count - 1, -1, -1):
        if marks[n] != 0:
            for k in OPERANDS:
                if is_reference(nodes[WIDTH * n + k]):
                    marks[node_of(nodes[WIDTH * n + k])] = 1


def ancestors(nodes: Ints, outputs: Ints) -> Flags:
    """Which nodes the outputs depend on, themselves included."""
    marks = np.zeros(len(nodes), np.int64)
    marks[outputs] = 1
    _mark_ancestors(nodes, len(nodes), marks)
    return marks != 0


@compiled(INTS, INT, INTS)
def _mark_descendants(nodes: Buffer, count: Integer, marks: Buffer) -> None:
    for n in range(count):
        for k in OPERANDS:
            if is_reference(nodes[WIDTH * n + k]):
                marks[n] = marks[n] | marks[node_of(nodes[WIDTH * n + k])]


def descendants(nodes: Ints, sources: Flags) -> Flags:
    """Which nodes depend on the sources, themselves included."""
    if not sources.any():
        return sources
    marks = sources.astype(np.int64)
    _mark_descendants(nodes, len(nodes), marks)
    return marks != 0


def renumbered(nodes: Ints, numbers: Ints) -> Ints:
    """A copy of these nodes in which each reference to node n is one to numbers[n]."""
    nodes = nodes.copy()
    references = are_references(nodes)
    nodes[references] = reference(numbers[node_of(nodes[references])])
    return nodes


@compiled(INTS, INTS, INTS, INTS, REALS, REALS, REALS, REALS)
def _run_rows(
    sizes: Buffer,
    nodes: Buffer,
    outputs: Buffer,
    seeded: Buffer,
    points: Buffer,
    seeds: Buffer,
    results: Buffer,
    gradients: Buffer,
) -> None:
    rows, count, dim, output_count, seed_count = sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]
    functions = Functions(sizes[5], sizes[6])
    values, adjoints, partials = allocate(count + 1), allocate(count), allocate(len(OPERANDS) * count)
    for row in range(rows):
        poll()
        evaluate(nodes, count, functions, points.view(row * dim), values, partials)
        gather(results.view(row * output_count), values, outputs, output_count)
        if seed_count > 0:
            clear(adjoints, count)
            for k in range(seed_count):
                adjoints[seeded[k]] += seeds[row * seed_count + k]
            backpropagate(nodes, count, functions, partials, adjoints, gradients.view(row * dim))


class Tape(NamedTuple):
    nodes: Ints  # of shape (count, WIDTH)
    outputs: Ints
    functions: Functions

    def pruned(self) -> Tape:
        """Without the nodes that no output needs."""
        needed = ancestors(self.nodes, self.outputs)
        numbers = np.cumsum(needed) - 1
        return Tape(renumbered(self.nodes[needed], numbers), numbers[self.outputs], self.functions)

    def values(self, points: Reals) -> Reals:
        """The outputs at each row of inputs."""
        results = np.empty((len(points), len(self.outputs)))
        self._run(points, self.outputs, self.outputs[:0], np.empty(0), results, np.empty(0))
        return results

    def gradients(self, points: Reals, weights: Reals) -> Reals:
        """At each row of inputs, the gradient of the sum of the outputs times that row of weights."""
        gradients = np.zeros(points.shape)
        self._run(points, self.outputs[:0], self.outputs, np.ascontiguousarray(weights), np.empty(0), gradients)
        return gradients

    def _run(self, points: Reals, read: Ints, seeded: Ints, seeds: Reals, results: Reals, gradients: Reals) -> None:
        sizes = [len(points), len(self.nodes), points.shape[1], len(read), len(seeded), *self.functions]
        points = np.ascontiguousarray(points)
        _run_rows(np.array(sizes, np.int64), self.nodes, read, seeded, points, seeds, results, gradients)
