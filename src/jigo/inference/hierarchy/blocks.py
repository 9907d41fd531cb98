"""Dividing large crossed effects into blocks, each of which can be integrated out while the others are held fixed.

Students crossed with lecturers fill the factor of A in. But given the lecturers' effects, the students' are independent
except through the coefficients, and the other way round. Every block holds the coefficients, which is what makes
updating the blocks in turn mix well (Papaspiliopoulos, Roberts and Zanella 2020, Scalable inference for crossed random
effects models).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigo.inference.hierarchy.candidates import Candidate
from jigo.inference.hierarchy.collapsing import Block
from jigo.inference.hierarchy.elimination import Pattern, eliminate
from jigo.inference.hierarchy.expansion import Entries
from jigo.inference.hierarchy.factor import scheduled
from jigo.inference.hierarchy.native import Flags, Ints
from jigo.inference.hierarchy.sparse import Triples
from jigo.inference.hierarchy.structure import PER_NODE, PER_TRIPLE
from jigo.inference.hierarchy.tape import Operation, Tape, ancestors

_GROWTH = 2.0  # two sets of variables share a block if it costs at most this many times their own two blocks
_PER_ENTRY = 0.5  # nanoseconds to multiply an entry by the value of a coordinate that is held fixed
_MOST_BLOCKS = 6  # each of them reads all the entries
# What one factor for all the variables may cost, in passes over the entries, before blocks are the quicker way.
_WHOLE_FACTOR = 10.0


class Blocks(NamedTuple):
    names: list[list[str]]  # the latents of each block
    blocks: list[Block]


class _Factored(NamedTuple):
    """The entries of one block, each as a place in its matrix and a coefficient, and the work of factorising them."""

    members: Ints  # in the order of elimination
    pattern: Pattern
    triples: Triples
    nanoseconds: float
    touching: Ints  # the entries of A with a coordinate in the block
    slots: Ints  # for each of those, the entry of the block to which it adds


class _Form:
    """The whole log density as -(x, 1)' A (x, 1) / 2. The constant is the last coordinate, and is in no block."""

    def __init__(self, variables: Sequence[Candidate], entries: Entries, coefficients: Tape, dim: int) -> None:
        self.entries, self.coefficients = entries, coefficients
        self.positions = np.concatenate([*(variable.positions for variable in variables), [dim]])
        self.owners = np.repeat(np.arange(len(variables) + 1), [*(len(variable.nodes) for variable in variables), 1])

    def factored(self, variables: Sequence[int], most_nanoseconds: float) -> _Factored | None:
        """None if it would take longer than that."""
        entries, members = self.entries, np.flatnonzero(np.isin(self.owners, variables))
        size, local = len(members), np.full(len(self.owners), len(members))
        local[members] = np.arange(size)
        first, second = local[entries.columns], local[entries.rows]
        touching = np.flatnonzero(np.minimum(first, second) < size)
        first, second = np.minimum(first, second)[touching], np.maximum(first, second)[touching]
        pattern = eliminate(size, first, second, np.zeros(size, bool), int(most_nanoseconds / PER_TRIPLE))
        if pattern is None:
            return None
        places, count = pattern.places(pattern.numbers[first], pattern.numbers[second]), size + len(pattern.rows)
        keys, slots = np.unique(self.coefficients.outputs[touching] * count + places, return_inverse=True)
        triples, nanoseconds = scheduled(pattern, keys % count, keys // count)
        if nanoseconds > most_nanoseconds:
            return None
        return _Factored(members[pattern.order], pattern, triples, nanoseconds, touching, slots)

    def own_hypers(self, factored: _Factored) -> Ints:
        """The positions of those that the block's distribution would depend on if the other blocks were zero."""
        is_inside = np.zeros(len(self.positions), bool)
        is_inside[factored.members] = is_inside[-1] = True
        entries = factored.touching
        entries = entries[is_inside[self.entries.columns[entries]] & is_inside[self.entries.rows[entries]]]
        nodes = self.coefficients.nodes
        return nodes[ancestors(nodes, self.coefficients.outputs[entries]) & (nodes[:, 0] == Operation.INPUT), 1]

    def block(self, factored: _Factored, hypers: Ints, is_moved: Flags) -> Block:
        entries, positions, pattern = self.entries, self.positions, factored.pattern
        is_member = np.zeros(len(positions), bool)
        is_member[factored.members] = True
        columns, rows = entries.columns[factored.touching], entries.rows[factored.touching]
        others, numbers = np.where(is_member[columns], rows, columns), entries.numbers[factored.touching]
        varies = ~is_member[others] & (others < len(positions) - 1)
        bases = np.bincount(factored.slots, np.where(varies, 0.0, numbers)).astype(float)
        order, slots, slot_starts = _grouped(factored.slots, varies)
        is_outside = ~(is_member[entries.columns] | is_member[entries.rows])
        outside, outside_nodes, outside_starts = _grouped(self.coefficients.outputs, is_outside)
        # The log density has half of each diagonal entry, and the whole of the others.
        shares = np.where(entries.columns == entries.rows, -0.5, -1.0)
        nodes = self.coefficients.nodes.copy()
        is_input = nodes[:, 0] == Operation.INPUT
        nodes[is_input, 1] = np.searchsorted(hypers, nodes[is_input, 1])
        return Block(
            hyper_count=len(hypers),
            hypers=hypers,
            moved_count=int(is_moved.sum()),
            moved=np.flatnonzero(is_moved),
            function_address=int(self.coefficients.functions.address),
            function_state=int(self.coefficients.functions.state),
            node_count=len(nodes),
            nodes=nodes,
            positions=positions[factored.members],
            last_row=pattern.places(np.arange(pattern.size), np.full(pattern.size, pattern.size)) - pattern.size,
            slot_count=len(slots),
            slots=slots,
            slot_starts=slot_starts,
            bases=bases[slots],
            sources=positions[others[order]],
            multipliers=numbers[order],
            outside_count=len(outside_nodes),
            outside_nodes=outside_nodes,
            outside_starts=outside_starts,
            firsts=positions[entries.columns[outside]],
            seconds=positions[entries.rows[outside]],
            outside_numbers=(shares * entries.numbers)[outside],
            numbers=bases,
            constants=np.zeros(len(nodes)),
            held=np.zeros(len(hypers)),
            size=pattern.size,
            auxiliary=pattern.auxiliary,
            entry_count=len(pattern.rows),
            round_count=len(pattern.starts) - 1,
            starts=pattern.starts,
            **factored.triples._asdict(),
        )


def _grouped(keys: Ints, chosen: Flags) -> tuple[Ints, Ints, Ints]:
    """The chosen positions in the order of their keys; the distinct keys; and where each begins, then the end."""
    order = np.flatnonzero(chosen)[np.argsort(keys[chosen], kind="stable")]
    distinct, starts = np.unique(keys[order], return_index=True)
    return order, distinct, np.append(starts, len(order))


def divide(
    variables: Sequence[Candidate], entries: Entries, coefficients: Tape, dim: int, most_nanoseconds: float
) -> Blocks | None:
    """None if one block would do, or if a block's gradient would take over `most_nanoseconds`.

    The latents come first among the `variables`, the largest first. `coefficients` has an output for each entry.
    """
    form, fixing = _Form(variables, entries, coefficients, dim), _PER_ENTRY * len(entries.rows)
    most_nanoseconds -= PER_NODE * len(coefficients.nodes)
    if most_nanoseconds <= 0 or form.factored(range(len(variables)), _WHOLE_FACTOR * fixing):
        return None
    locations = [k for k, variable in enumerate(variables) if not variable.is_latent]
    groups: list[tuple[list[int], _Factored]] = []
    for latent in range(len(variables) - len(locations)):
        if not (alone := form.factored([latent, *locations], most_nanoseconds)):
            return None
        is_placed = False
        for k, (members, factored) in enumerate(groups):
            most = min(_GROWTH * (factored.nanoseconds + alone.nanoseconds), most_nanoseconds)
            if joined := form.factored([*members, latent, *locations], most):
                groups[k], is_placed = ([*members, latent], joined), True
        if not is_placed:
            groups.append(([latent], alone))
    if not 1 < len(groups) <= _MOST_BLOCKS:
        return None
    hypers = np.setdiff1d(np.arange(dim), form.positions)
    # Given its effects, another block's scales could hardly move, and would form a funnel.
    is_own = np.array([np.isin(hypers, form.own_hypers(factored)) for _, factored in groups])
    is_moved = is_own | ~is_own.any(0)
    if not is_moved.any(1).all():
        return None
    return Blocks(
        [[variables[k].name for k in members] for members, _ in groups],
        [form.block(factored, hypers, own) for (_, factored), own in zip(groups, is_moved, strict=True)],
    )
