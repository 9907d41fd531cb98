"""The part of a program that some of its statements need."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Sequence

from jigo.graph.term import Term
from jigo.graph.usage import usage
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node, Statement

_JUMPS = (tree.Break, tree.Continue)


def site_of(term: Term) -> Node:
    """The node by which a block reaches the term."""
    return term.calls[0] if term.calls else term.statement


def needed_for(
    statements: Sequence[Statement], nodes: Collection[Node], variables: Iterable[Declaration] = ()
) -> list[Statement]:
    """The statements that hold these nodes or compute these variables, with all that they read, in order."""
    needed = set(variables)
    while True:
        kept = _pruned(statements, set(nodes), needed)
        used = usage(*kept)
        if needed >= (found := set(used.reads) | used.writes):
            return kept
        needed |= found


def _pruned(statements: Iterable[Statement], nodes: set[Node], needed: set[Declaration]) -> list[Statement]:
    kept: list[Statement] = []
    for statement in statements:
        if isinstance(statement, tree.Block | tree.If | tree.For | tree.ForEach | tree.While):
            twin = copy.copy(statement)
            if isinstance(twin, tree.Block):
                twin.statements = _pruned(twin.statements, nodes, needed)
            for name in ("body", "then", "otherwise"):
                if inner := getattr(twin, name, None):
                    setattr(twin, name, tree.Block(inner.span, _pruned([inner], nodes, needed)))
            if _does_something(twin, nodes, needed):
                kept.append(twin)
        elif _does_something(statement, nodes, needed):
            kept.append(statement)
    return kept


def _does_something(statement: Statement, nodes: set[Node], needed: set[Declaration]) -> bool:
    """A jump matters only inside a loop that is kept for another reason."""
    is_loop = isinstance(statement, tree.For | tree.ForEach | tree.While)
    return not needed.isdisjoint(usage(statement).writes) or any(
        node in nodes or (node is statement and node in needed) or (isinstance(node, _JUMPS) and not is_loop)
        for node in tree.walk(statement)
    )
