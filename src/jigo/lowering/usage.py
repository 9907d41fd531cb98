"""Which variables each statement reads and writes, and so which values need memory of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum
from typing import NamedTuple

from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node, Statement, is_user_call

# Each link of a chain of lazy values adds to Python's stack when an element is finally built.
_LONGEST_CHAIN = 16


class Keep(Enum):
    """How a variable holds a value."""

    LAZY = "as it is, since it is read at most once"
    DENSE = "computed once, in memory that it may share"
    OWN = "in a cell or a copy, since it or something that it reads is overwritten later"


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


def plan(statements: Sequence[Statement], read_after: Collection[Declaration] = ()) -> dict[Statement, Keep]:
    """The statements that give a variable of this list a whole new value, and how it is to be kept.

    Such a statement rebinds the name and overwrites nothing, so `mu = a; mu += b;` is one expression to the optimiser.
    """
    own = {statement for statement in statements if isinstance(statement, Declaration)}
    reads: Counter[Declaration] = Counter(read_after)
    overwritten: set[Declaration] = set()
    chain: Counter[Declaration] = Counter()
    result = {}
    for statement in reversed(statements):
        used = usage(statement)
        variable = _defined(statement)
        if variable is None or variable not in own:
            overwritten |= used.writes
        else:
            links, inputs_change = chain.pop(variable, 0) + 1, not overwritten.isdisjoint(used.reads)
            if variable in overwritten or (inputs_change and not variable.type.is_scalar):
                result[statement] = Keep.OWN
            elif reads[variable] > 1 or links > _LONGEST_CHAIN:
                result[statement] = Keep.DENSE
            else:
                result[statement] = Keep.LAZY
                chain.update({source: links - chain[source] for source in used.reads if chain[source] < links})
            overwritten.discard(variable)
            del reads[variable]
        reads.update(used.reads)
    return result


def _defined(statement: Statement) -> Declaration | None:
    if isinstance(statement, tree.Assign) and isinstance(statement.target, tree.Variable):
        declaration: Declaration = statement.target.declaration
        return declaration
    return statement if isinstance(statement, Declaration) else None


def leaves_loop(body: Statement, kinds: tuple[type, ...] = (tree.Break, tree.Return)) -> bool:
    """Whether the body of a loop can end the loop early."""
    if isinstance(body, tree.For | tree.ForEach | tree.While):
        return leaves_loop(body.body, (tree.Return,))
    inner = (child for child in tree.children(body) if isinstance(child, Statement))
    return isinstance(body, kinds) or any(leaves_loop(child, kinds) for child in inner)
