"""Recognising a finite mixture in `log_mix` and `log_sum_exp`."""

from __future__ import annotations

from typing import NamedTuple

from jigo.graph import Term
from jigo.graph.sums import is_density, summands
from jigo.graph.usage import usage
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression, Statement, is_user_call
from jigo.syntax.unparse import unparse


class Mixture(NamedTuple):
    """`weights` is the first argument of log_mix. Each of `parts` is a log weight, perhaps 0, plus one density.

    Where the one part is a container, `feeders` are the statements that fill it, by the assignments in `filled`.
    """

    weights: Expression | None
    parts: list[Expression]
    components: list[Call]
    feeders: list[Statement]
    filled: dict[Statement, Call]


def _component(value: Expression) -> Call | None:
    """The one built-in density in a sum that adds it once."""
    found = [node for node in tree.walk(value) if is_density(node)]
    is_added = len(found) == 1 and (found[0], False) in summands(value) and not is_user_call(found[0])
    return found[0] if is_added else None


def as_mixture(outcomes: Outcomes, term: Term) -> Mixture | None:
    """The term as a mixture of built-in densities of one variate."""
    weights: Expression | None
    match term.statement:
        case tree.Increment(value=Call(name="log_mix", arguments=[weights, *parts])):
            pass
        case tree.Increment(value=Call(name="log_sum_exp", arguments=parts)):
            weights = None
        case _:
            return None
    feeders, filled = _feeders(outcomes.program, term.statement, parts[0]) if len(parts) == 1 else ([], {})
    found = list(filled.values()) if len(parts) == 1 else [_component(part) for part in parts if part.type.is_scalar]
    components = [call for call in found if call]
    if (
        len(parts) > 2
        or len(found) < len(parts)
        or components != found
        or set(found) != {use.call for use in term.uses}
    ):
        return None
    is_shared = all(outcomes.are_same(term, call.arguments[:1], components[0].arguments[:1]) for call in components)
    return Mixture(weights, list(parts), components, feeders, filled) if is_shared else None


def _feeders(program: tree.Program, last: Statement, holder: Expression) -> tuple[list[Statement], dict]:
    """The statements before `last`, in its block, that put densities into `holder` and change nothing else."""
    blocks = [program.model, *(node.statements for node in tree.walk(program) if isinstance(node, tree.Block))]
    block = next((statements for statements in blocks if last in statements), None)
    if block is None or not isinstance(holder, tree.Variable) or holder.type.ndim != 1:
        return [], {}
    feeders, filled = [], {}
    for statement in block[: block.index(last)]:
        nodes = list(tree.walk(statement))
        for node in nodes:
            match node:
                case tree.Assign(target=tree.Index(base=tree.Variable() as base, indices=[tree.Expression() as index])):
                    if base.declaration is holder.declaration and any(map(is_density, tree.walk(node))):
                        filled[node] = _component(node.value) if index.type.is_scalar else None
        written = usage(statement).writes
        if any(node in filled for node in nodes):
            feeders.append(statement)
            written -= {holder.declaration, *nodes}
        if feeders and written:
            return [], {}
    # In any other use, as in `ps[k] = 2 * ps[k]`, a density would not simply be added to its own weight.
    for node in tree.walk(*feeders):
        if isinstance(node, tree.Assign) and holder.declaration in usage(node).writes | set(usage(node.value).reads):
            uses = [part for part in summands(node.value) if holder.declaration in usage(part.value).reads]
            if node not in filled or any(
                part.is_negative or unparse(part.value) != unparse(node.target) for part in uses
            ):
                return [], {}
    return feeders, filled
