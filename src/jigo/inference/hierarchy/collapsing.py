"""One block of crossed effects, with the others held fixed: the density with it integrated out, and a draw of it.

With the other blocks fixed, the log density is c(θ) + b(θ)' x - x' A(θ) x / 2 in this block's x. Up to a constant, its
integral over x has the logarithm c + b' A⁻¹ b / 2 - log |A| / 2.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import INTS, REALS, Buffer, Scalar, allocate, check, is_finite, kernel, routine
from jigo.inference.hierarchy.factor import (
    Factor,
    Sparsity,
    completed_square,
    factorise,
    pull_back_marginal,
    substitute,
)
from jigo.inference.hierarchy.native import Fields, Ints, Reals, compiled, copy, gather, scatter
from jigo.inference.hierarchy.tape import OPERANDS, Functions, backpropagate, clear, evaluate
from jigo.messages import hierarchy as say


class Block(NamedTuple):
    """Integers and arrays, which machine code reads from a table. Positions are those in the program's point.

    That point has a 1 after its last coordinate.
    """

    # The tape of the coefficients, whose inputs are θ.
    hyper_count: int
    hypers: Ints  # the positions of θ
    moved_count: int
    moved: Ints  # which of θ this block's update moves; the others belong to other blocks
    function_address: int
    function_state: int
    node_count: int
    nodes: Ints
    positions: Ints  # of x
    last_row: Ints  # the entries between x and the constant
    # Each of the `slots` of `numbers` is its base, plus a run of multipliers times the coordinates at `sources`.
    slot_count: int
    slots: Ints
    slot_starts: Ints
    bases: Reals
    sources: Ints
    multipliers: Reals
    # Each of the `outside_nodes` of `constants` is a run of numbers, each times two coordinates that are held fixed.
    outside_count: int
    outside_nodes: Ints
    outside_starts: Ints
    firsts: Ints
    seconds: Ints
    outside_numbers: Reals
    # These three change with the other blocks, so every chain needs its own.
    numbers: Reals  # which multiply the coefficients in A and b
    constants: Reals  # which multiply them in c
    held: Reals  # θ
    # A Sparsity.
    size: int
    auxiliary: int
    entry_count: int
    round_count: int
    starts: Ints
    runs: Ints
    singles: Ints
    stages: Ints

    def for_a_chain(self) -> Block:
        return self._replace(numbers=self.numbers.copy(), constants=self.constants.copy(), held=self.held.copy())


@routine
def hold_others(table: Buffer, point: Buffer) -> None:
    """Take the other blocks' values from the program's point."""
    block = Fields(table, Block._fields)
    gather(block.reals("held"), point, block.integers("hypers"), block.number("hyper_count"))
    numbers, bases = block.reals("numbers"), block.reals("bases")
    slots, starts = block.integers("slots"), block.integers("slot_starts")
    sources, multipliers = block.integers("sources"), block.reals("multipliers")
    slot = 0
    while slot < block.number("slot_count"):  # so that the SIMD lanes run along one slot's sum
        total: Scalar = bases[slot]
        for k in range(starts[slot], starts[slot + 1]):
            total += multipliers[k] * point[sources[k]]
        numbers[slots[slot]] = total
        slot += 1
    constants, factors = block.reals("constants"), block.reals("outside_numbers")
    nodes, starts, firsts, seconds = map(block.integers, ("outside_nodes", "outside_starts", "firsts", "seconds"))
    slot = 0
    while slot < block.number("outside_count"):
        total = 0.0
        for k in range(starts[slot], starts[slot + 1]):
            total += factors[k] * point[firsts[k]] * point[seconds[k]]
        constants[nodes[slot]] = total
        slot += 1


def _functions(block: Fields) -> Functions:
    return Functions(block.number("function_address"), block.number("function_state"))


@routine
def _condition(table: Buffer, moved: Buffer, partials: Buffer, factor: Factor, log_determinant: Buffer) -> Scalar:
    """Factorise A at θ, and give the log density at the mean of x. `log_determinant` gets log |A|."""
    block = Fields(table, Block._fields)
    count, constants, sparsity = block.number("node_count"), block.reals("constants"), Sparsity.read(block)
    values = allocate(count)
    hypers = allocate(block.number("hyper_count"))
    copy(hypers, block.reals("held"), block.number("hyper_count"))
    scatter(hypers, block.integers("moved"), moved, block.number("moved_count"))
    evaluate(block.integers("nodes"), count, _functions(block), hypers, values, partials)
    log_determinant[0] = -2 * factorise(sparsity, block.reals("numbers"), values, factor)
    height = completed_square(sparsity, factor, block.integers("last_row"))
    nodes = block.integers("outside_nodes")
    for k in range(block.number("outside_count")):
        height += constants[nodes[k]] * values[nodes[k]]
    return height


@compiled(INTS, REALS, REALS, REALS, REALS)
def marginal_density(table: Buffer, weights: Buffer, moved: Buffer, gradient: Buffer, out: Buffer) -> None:
    """It has the signature of the program's own entry point."""
    block = Fields(table, Block._fields)
    count, sparsity = block.number("node_count"), Sparsity.read(block)
    partials, factor, by_value = allocate(len(OPERANDS) * count), Factor.empty(sparsity), allocate(count)
    height = _condition(table, moved, partials, factor, out)
    out[0] = height - out[0] / 2
    check(is_finite(out[0]), say.NO_CONDITIONAL)
    copy(by_value, block.reals("constants"), count)
    pull_back_marginal(sparsity, block.reals("numbers"), factor, block.integers("last_row"), by_value)
    by_hyper = allocate(block.number("hyper_count"))
    clear(by_hyper, block.number("hyper_count"))
    backpropagate(block.integers("nodes"), count, _functions(block), partials, by_value, by_hyper)
    gather(gradient, by_hyper, block.integers("moved"), block.number("moved_count"))


@kernel
def draw_block(table: Buffer, moved: Buffer, noise: Buffer, point: Buffer) -> Scalar:
    """Write x into the program's point, from standard normal `noise`, and give the whole log density there."""
    block = Fields(table, Block._fields)
    sparsity = Sparsity.read(block)
    partials, factor = allocate(len(OPERANDS) * block.number("node_count")), Factor.empty(sparsity)
    height, x = _condition(table, moved, partials, factor, allocate(1)), allocate(sparsity.size + 1)
    substitute(sparsity, factor, noise, x)
    scatter(point, block.integers("positions"), x, sparsity.size)
    for j in range(sparsity.size):
        height -= noise[j] ** 2 / 2
    return height
