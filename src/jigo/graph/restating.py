"""A program in which densities that reach the target indirectly are plain statements.

`target += sum(log_lik)`, `reduce_sum` and a user's function add the same factors as a loop over a built-in density
would. The graph knows those factors, so it can write that loop.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Collection

from jigo.graph.expression import Inexpressible
from jigo.graph.model_graph import ModelGraph
from jigo.graph.term import Term
from jigo.graph.usage import usage
from jigo.syntax import tree
from jigo.typecheck import check


def restated(graph: ModelGraph) -> tree.Program | None:
    """None if there is nothing to restate. The target is the same, and each new statement cites the old one's line."""
    program, replaced, added = graph.program, set[tree.Node](), list[tree.Statement]()
    if any(isinstance(node, tree.TargetValue) for node in tree.walk(*program.functions, *program.model)):
        return None
    for statement in tree.walk(*program.model):
        if terms := _indirect_terms(graph, statement):
            with contextlib.suppress(Inexpressible):
                added += [graph.to_statement(factor) for term in terms for factor in graph.factors_of(term)]
                replaced.add(statement)
    if not replaced:
        return None
    twin = tree.clone(program)
    originals = dict(zip(tree.walk(twin), tree.walk(program), strict=True))
    tree.transform(twin, lambda node: [] if originals.get(node) in replaced else None)
    model = [*_without_unread(twin.model, originals), *added]
    kept, moved = _needed_and_not(twin.transformed_parameters, model, usage(*program.model).reads, originals)
    for statement in moved:
        if isinstance(statement, tree.Declaration):
            statement.origin = "generated quantities"
    generated = [*moved, *twin.generated_quantities]
    return check(dataclasses.replace(twin, transformed_parameters=kept, model=model, generated_quantities=generated))


def _indirect_terms(graph: ModelGraph, statement: tree.Node) -> list[Term]:
    """The terms that the statement adds, if it is no built-in density itself and they are all made of such."""
    if isinstance(statement, tree.CallStatement):
        terms = [term for term in graph.terms if term.calls[:1] == (statement.call,)]
    elif isinstance(statement, tree.Tilde | tree.Increment) and not tree.calls_suffix("_lp", statement):
        terms = [term for term in graph.terms if term.key == ((), statement) and term.family is None]
    else:
        return []
    return terms if all(_is_made_of_densities(graph, term) for term in terms) else []


def _is_made_of_densities(graph: ModelGraph, term: Term) -> bool:
    """Each must stand alone. A hurdle's `bernoulli_lpmf(0 | p)`, or one branch of several, is part of another."""
    factors = graph.factors_of(term)
    if term.is_jacobian or term.truncation or not factors:
        return False
    return all(
        factor.family and factor.weight.number == 1 and factor.variate and factor.variate.variable for factor in factors
    ) and (len(factors) == 1 or not any(factor.conditions for factor in factors))


def _without_unread(statements: list[tree.Statement], originals: dict[tree.Node, tree.Node]) -> list[tree.Statement]:
    """Drop the local variables that served only the statements which are gone."""
    block = tree.Block(statements[0].span, statements) if statements else None
    while block:
        writers: dict[tree.Node, list[tree.Node]] = {}
        for node in tree.walk(block):
            if isinstance(node, tree.Declaration) and node.origin != "loop":
                writers.setdefault(originals[node], []).append(node)
            elif isinstance(node, tree.Assign) and (root := tree.root_variable(node.target)):
                writers.setdefault(root.declaration, []).append(node)
        named = [node.declaration for node in tree.walk(block) if isinstance(node, tree.Variable)]
        unread = {
            node
            for variable, own in writers.items()
            if named.count(variable) == sum(getattr(part, "declaration", None) is variable for part in tree.walk(*own))
            and not any(map(tree.holds_terms, own))
            for node in own
        }
        if not unread:
            return block.statements
        tree.transform(block, lambda node: [] if node in unread else None)
    return []


def _needed_and_not(
    block: list[tree.Statement],
    model: list[tree.Statement],
    read_before: Collection[tree.Declaration],
    originals: dict[tree.Node, tree.Node],
) -> tuple[list[tree.Statement], list[tree.Statement]]:
    """The transformed parameters' statements, without and with those for a `log_lik` that is now only an output."""
    unread = {name for name in read_before if name.origin == "transformed parameters"} - usage(*model).reads.keys()
    kept, moved = list[tree.Statement](), list[tree.Statement]()
    for statement in reversed(block):
        own, later = usage(statement), usage(*kept)
        written = {originals[statement]} if isinstance(statement, tree.Declaration) else own.writes
        is_free = written.isdisjoint([*later.reads, *later.writes]) and later.writes.isdisjoint(own.reads)
        is_output = bool(written) and written <= unread and is_free and not tree.holds_terms(statement)
        (moved if is_output else kept).insert(0, statement)
    declared = {originals[statement] for statement in moved if isinstance(statement, tree.Declaration)}
    return (kept, moved) if usage(*moved).writes <= declared else (block, [])
