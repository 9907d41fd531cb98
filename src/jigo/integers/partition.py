"""Which statements stay as they are written, and which must give way to sums."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from jigo.graph.usage import usage
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node, Statement


class Partition(NamedTuple):
    """The top-level statements of the transformed parameters and of the model, in two parts each.

    No kept statement names an unknown, or a variable that a moved one writes. A variable of the kept statements has its
    last value wherever a moved one reads it.
    """

    kept_transformed: list[Statement]
    moved_transformed: list[Statement]
    kept_model: list[Statement]
    moved_model: list[Statement]


def partition(program: tree.Program, unknowns: Collection[Declaration]) -> Partition:
    statements = [*program.transformed_parameters, *program.model]
    named = [mentioned(statement) for statement in statements]
    written = [usage(statement).writes for statement in statements]
    variables, count = set(unknowns), 0
    while count < len(variables):
        count, read = len(variables), set[Declaration]()
        for statement, own, writes in zip(statements, named, written, strict=True):
            variables |= writes & read
            if not variables.isdisjoint(own):
                variables |= writes | (own & {statement})
                read |= own
    moved = {statement for statement, own in zip(statements, named, strict=True) if not variables.isdisjoint(own)}
    blocks = program.transformed_parameters, program.model
    return Partition(
        *([s for s in block if (s in moved) == is_moved] for block in blocks for is_moved in (False, True))
    )


def mentioned(*nodes: Node) -> set[Declaration]:
    parts = list(tree.walk(*nodes))
    declared = {part for part in parts if isinstance(part, Declaration)}
    return declared | {part.declaration for part in parts if isinstance(part, tree.Variable)}
