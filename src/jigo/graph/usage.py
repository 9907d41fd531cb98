"""Which variables a piece of a program names, before any substitution."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node, is_user_call


class Usage(NamedTuple):
    """`reads` counts a read in a loop as two, and a question about size as none."""

    reads: Counter[Declaration]
    writes: set[Declaration]


def usage(*nodes: Node) -> Usage:
    found = Usage(Counter(), set())
    pending = [(node, 1) for node in nodes]
    while pending:
        node, times = pending.pop()
        inner = tree.children(node)
        match node:
            case tree.Variable():
                found.reads[node.declaration] += times
            case tree.Call(arguments=[tree.Variable()]) if node.name in tree.SIZE_QUERIES and not is_user_call(node):
                times = 0
            case tree.Assign():
                found.writes.update(_assigned(node.target))
                inner = [node.value] if isinstance(node.target, tree.Variable) else inner
            case tree.Truncation() if node.correction:
                inner = [node.correction]
            case tree.For() | tree.ForEach() | tree.While():
                times = 2
        pending += [(child, times) for child in inner]
    return found


def is_data(*nodes: Node) -> bool:
    """Whether they read only data and integers, which follow the parameters only through branches, and call
    no user function.
    """
    return not any(is_user_call(node) for node in tree.walk(*nodes)) and all(
        variable.origin in tree.DATA_BLOCKS or variable.data_only or variable.type.base == "int"
        for variable in usage(*nodes).reads
    )


def _assigned(target: tree.Expression) -> list[Declaration]:
    if isinstance(target, tree.TupleLiteral):
        return [declaration for element in target.elements for declaration in _assigned(element)]
    variable = tree.root_variable(target)
    assert variable is not None
    return [variable.declaration]
