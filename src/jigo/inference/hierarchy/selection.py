"""Which variables the transform moves: the latents, and the locations that add to them.

The model graph says which parameters are latent. The tape shows how they meet the others: a variable that multiplies
a latent, as a scale or a lag's coefficient does, is a hyperparameter; one that is only added to latents is a location.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import INT, INTS, Buffer, Integer, allocate, kernel, select
from jigo.inference.hierarchy.candidates import Candidate
from jigo.inference.hierarchy.native import Ints, compiled, empty_table, keys_of, number_of
from jigo.inference.hierarchy.tape import WIDTH, Operation, ancestors, is_reference, node_of

MOST_VARIABLES = 62  # sets of variables are the bits of an integer
_MOST_MEETINGS = 2**12


class _Meeting(IntEnum):
    """How two sets of variables meet at a node. The node is linear in the first set."""

    PRODUCT = 0  # it is multiplied by a function of the second set
    SCALING = 1  # the same, in a prior or before anything is added to it
    ARGUMENT = 2  # it is not linear in the second set, and is squared or passed to a function


class _Dependence(NamedTuple):
    """Sets of variables: those in which a node is linear, taken one at a time, and the rest that it depends on."""

    linear: Integer
    nonlinear: Integer
    is_sum: Integer  # whether anything has been added to the linear ones

    @property
    def all(self) -> Integer:
        return self.linear | self.nonlinear


def _dependence(operand: Integer, found: Buffer) -> _Dependence:
    is_node = is_reference(operand)
    own = found.view(3 * select(is_node, node_of(operand), 0))
    return _Dependence(*(select(is_node, own[k], 0) for k in range(3)))


@kernel
def _multiplied(meetings: Buffer, factor: _Dependence, other: _Dependence, in_prior: Integer) -> None:
    if (factor.linear != 0) & (other.all != 0):
        kind = select(in_prior | (factor.is_sum == 0), int(_Meeting.SCALING), int(_Meeting.PRODUCT))
        number_of(meetings, kind, factor.linear, other.all, 0)


@compiled(INTS, INT, INTS, INTS, INTS)
def _find_meetings(nodes: Buffer, count: Integer, variables: Buffer, in_prior: Buffer, meetings: Buffer) -> None:
    found = allocate(3 * count, INT)
    for n in range(count):
        node, own = nodes.view(WIDTH * n), found.view(3 * n)
        operation, a, b = node[0], _dependence(node[1], found), _dependence(node[2], found)
        if variables[n] != 0 or operation == int(Operation.INPUT):
            own[0], own[1], own[2] = variables[n], 0, 0
        elif operation <= int(Operation.SUBTRACT):
            own[0], own[1], own[2] = a.linear | b.linear, a.nonlinear | b.nonlinear, 1
        elif operation == int(Operation.DIVIDE):
            _multiplied(meetings, a, b, in_prior[n] != 0)
            own[0], own[1], own[2] = a.linear, a.nonlinear | b.all, a.is_sum
        elif operation == int(Operation.MULTIPLY) and a.linear & b.linear == 0:
            _multiplied(meetings, a, b, in_prior[n] != 0)
            _multiplied(meetings, b, a, in_prior[n] != 0)
            is_sum = select(a.linear != 0, a.is_sum, 0) | select(b.linear != 0, b.is_sum, 0)
            own[0], own[1], own[2] = a.linear | b.linear, a.nonlinear | b.nonlinear, is_sum
        else:
            c = _dependence(node[3], found)
            for argument in (a, b, c):
                if argument.linear != 0:
                    number_of(meetings, int(_Meeting.ARGUMENT), argument.linear, argument.nonlinear, 0)
            own[0], own[1], own[2] = 0, a.all | b.all | c.all, 0


def choose(nodes: Ints, priors: Ints, candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """The latents and the locations. `priors` are the nodes that total the terms outside the likelihood."""
    candidates = sorted(candidates, key=lambda candidate: (not candidate.is_latent, -len(candidate.nodes)))
    by_bit = {1 << k: candidate for k, candidate in enumerate(candidates[:MOST_VARIABLES])}
    variables, table = np.zeros(len(nodes), np.int64), empty_table(_MOST_MEETINGS)
    for bit, candidate in by_bit.items():
        variables[candidate.nodes] = bit
    _find_meetings(nodes, len(nodes), variables, ancestors(nodes, priors).astype(np.int64), table)
    meetings = [(kind, first, second) for kind, first, second, _ in keys_of(table).tolist()]
    latents = _union(bit for bit in by_bit if by_bit[bit].is_latent)
    scalings = [(first, second) for kind, first, second in meetings if kind == _Meeting.SCALING]
    latents = _unscaling(latents, [(first, second) for first, second in scalings if not first & second & latents])

    products, arguments = [], []
    for kind, first, second in meetings:
        if kind == _Meeting.ARGUMENT:
            arguments.append((first, second))
        elif second & latents and first & latents:  # as in x * f(x), or a residual over a scale with latents of its own
            arguments.append((first, 0))
        else:
            products.append((first, second))
    beside = [(linear, nonlinear) for linear, nonlinear in arguments if linear & latents and not nonlinear & latents]
    excluded = _union(second for first, second in products if first & latents)
    excluded |= latents | _union(nonlinear for _, nonlinear in beside)
    locations = _unscaling(_union(linear for linear, _ in beside) & ~excluded, products)
    return [by_bit[bit] for bit in by_bit if bit & latents], [by_bit[bit] for bit in by_bit if bit & locations]


def _union(sets: Iterable[int]) -> int:
    result = 0
    for members in sets:
        result |= members
    return result


def _unscaling(variables: int, products: Sequence[tuple[int, int]]) -> int:
    """Of these variables, the ones that multiply none of the rest. Where two multiply each other, the larger stays."""
    for bit in (1 << k for k in range(variables.bit_length())):
        if variables & bit:
            variables &= ~_union(second & ~first for first, second in products if first & bit)
    return variables
