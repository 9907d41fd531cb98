"""Which values need memory of their own, from the variables that later statements read and write."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum

from jigo.graph.usage import usage
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Statement

# Each link of a chain of lazy values adds to Python's stack when an element is finally built.
_LONGEST_CHAIN = 16


class Keep(Enum):
    """How a variable holds a value."""

    LAZY = "as it is, since it is read at most once"
    DENSE = "computed once, in memory that it may share"
    OWN = "in a cell or a copy, since it or something that it reads is overwritten later"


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
