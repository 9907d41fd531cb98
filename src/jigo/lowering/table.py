"""The table of sizes, scalars and addresses through which compiled code reads data and transformed data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from jigo.compiler.dsl import Buffer, Integer, Scalar, from_bits
from jigo.graph.usage import usage
from jigo.library.tensor import MATRIX, Packed
from jigo.lowering.slots import Slot, slots
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Program

OUTPUT_BLOCKS = ("parameters", "transformed parameters", "generated quantities")
# Loops this short are worth unrolling, and a program has few such sizes, so new data seldom needs new code.
LARGEST_CONSTANT = 6
Constants = tuple[tuple[int, int], ...]


class Table:
    """The layout: an entry for each slot of the data and the transformed data, then one for each of `sizes`.

    A size that is plain arithmetic has no entry. It is computed again, so that the optimiser sees which are equal.
    """

    def __init__(self, program: Program) -> None:
        self.slots = slots(*program.declarations("data", "transformed data"))
        self.sizes: dict[Expression, int] = {}
        changing = _assigned_later(program)
        for slot in self.slots + slots(*program.declarations(*OUTPUT_BLOCKS)):
            for size in slot.axes:
                if not _is_arithmetic(size, changing.get(slot.declaration, set())):
                    self.sizes.setdefault(size, len(self.slots) + len(self.sizes))
        steering = _steering(program)
        scalars = [k for k, slot in enumerate(self.slots) if slot.integer and not slot.axes]
        self.candidates = [k for k in scalars if self.slots[k].declaration in steering] + list(self.sizes.values())

    def fill(self, values: Mapping[str, np.ndarray], sizes: Mapping[Expression, int]) -> np.ndarray:
        """The table for arrays that are in Stan's order, and that the caller keeps alive."""
        return np.array([*(entry(values[slot.name]) for slot in self.slots), *map(sizes.get, self.sizes)], np.int64)

    def constants(self, table: np.ndarray) -> Constants:
        """The entries that become part of the code: tiny sizes, and flags."""
        return tuple((k, int(table[k])) for k in self.candidates if 0 <= table[k] <= LARGEST_CONSTANT)


def entry(array: np.ndarray) -> int:
    """An array's address, or a scalar's bits."""
    return int(array.ctypes.data if array.ndim else array.view(np.int64))


def read_entry(table: Buffer, position: int, slot: Slot, shape: list[Integer]) -> Scalar | Packed:
    if shape:
        return Packed(slot.kind, shape, table.follow(position, slot.type))
    return table[position] if slot.integer else from_bits(table[position])


def in_stan_order(array: np.ndarray, slot: Slot) -> np.ndarray:
    """The same array with each matrix column-major in memory; a copy only where it is not so already."""
    dtype = np.int64 if slot.integer else np.float64
    if slot.kind != MATRIX or array.ndim < 2:
        return np.asarray(array, dtype, order="C")
    return np.asarray(array.swapaxes(-1, -2), dtype, order="C").swapaxes(-1, -2)


def _assigned_later(program: Program) -> dict[Declaration, set[Declaration]]:
    """For each variable of the transformed data, those that are assigned after its declaration."""
    later: set[Declaration] = set()
    found = {}
    for statement in reversed(program.transformed_data):
        if isinstance(statement, Declaration):
            found[statement] = later
        later = later | usage(statement).writes
    return found


def _is_arithmetic(size: Expression, changing: set[Declaration]) -> bool:
    return all(
        isinstance(node, tree.IntLiteral)
        or (isinstance(node, tree.Variable) and node.declaration not in changing)
        or (isinstance(node, tree.Call) and node.operator is not None)
        for node in tree.walk(size)
    )


def _steering(program: Program) -> set[Declaration]:
    """The variables that give a size, end a loop or choose a branch."""
    found: list[Expression] = []
    for node in tree.walk(program):
        match node:
            case tree.DeclaredType():
                found += [*node.dimensions, *node.sizes]
            case tree.For():
                found += [node.low, node.high]
            case tree.If() | tree.Conditional():
                found.append(node.condition)
            case tree.Call(resolved=tree.FunctionDefinition()):
                found += _plain(node.arguments)
    return set(usage(*found).reads)


def _plain(arguments: Iterable[Expression]) -> list[Expression]:
    return [argument for argument in arguments if isinstance(argument, tree.Variable)]
