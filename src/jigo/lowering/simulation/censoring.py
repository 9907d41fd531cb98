"""Censored observations: terms that add the log probability of a tail, and the cells that they are about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jigo.graph import Term
from jigo.graph.sums import family_of, is_density
from jigo.graph.usage import usage
from jigo.library.distributions.table import FAMILIES
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression, Statement

LEFT, RIGHT = -1, 1
_SIDES = {"lcdf": LEFT, "lccdf": RIGHT}


class Tail(NamedTuple):
    """`call` is the log probability that `variate` lies beyond a limit, on the LEFT or the RIGHT."""

    call: Call
    side: int
    variate: Expression


class Tobit(NamedTuple):
    """An outcome that is recorded as a limit whenever its draw from `term` passes that limit (Tobin 1958)."""

    term: Term
    lower: Expression | None
    upper: Expression | None


def tail_side(node: Expression) -> int | None:
    """LEFT for a built-in `_lcdf` call, RIGHT for an `_lccdf`, and None for any other expression."""
    if not isinstance(node, Call) or tree.is_user_call(node) or family_of(node) not in FAMILIES:
        return None
    return _SIDES.get(node.name.rpartition("_")[2])


def returned_calls(call: Call) -> list[Call]:
    """The built-in densities and tails that a user's function returns, if it never returns anything else."""
    if not tree.is_user_call(call) or call.resolved.recursive or tree.holds_terms(call):
        return []
    found: list[Call] = []
    for value in (node.value for node in tree.walk(call.resolved.body) if isinstance(node, tree.Return)):
        is_built_in = value is not None and (is_density(value) or tail_side(value)) and not tree.is_user_call(value)
        if not (inner := [value] if is_built_in else returned_calls(value) if isinstance(value, Call) else []):
            return []
        found += [call for call in inner if isinstance(call, Call)]
    return found


def find_censoring(
    program: tree.Program, likelihood: Sequence[Term]
) -> tuple[dict[Term, Tail], dict[Expression, Tobit]]:
    """The tails, and the Tobit models by the condition that opens each one's `if`.

    A tail is about its own first argument, unless another branch of its `if` gives the density of an outcome.
    """
    tails: dict[Term, Tail] = {}
    for term in likelihood:
        added = term.statement.value if isinstance(term.statement, tree.Increment) else None
        if isinstance(added, Call) and (side := tail_side(added)):
            tails[term] = Tail(added, side, tree.unpromoted(added.arguments[0]))
    tobits, by_statement = {}, {term.statement: term for term in likelihood}
    choices = [node for node in tree.walk(*program.functions, *program.model) if isinstance(node, tree.If)]
    for choice in reversed(choices if tails else []):  # the outermost of a chain of `else if` comes last
        branches = [(condition, by_statement.get(statement)) for condition, statement in _branches(choice)]
        censored = [(condition, term) for condition, term in branches if term in tails]
        observed = [term for _, term in branches if term and term.is_plain]
        if len(observed) != 1 or not censored or len(censored) + 1 != len(branches):
            continue
        variate = observed[0].variate
        root = tree.root_variable(variate) if variate else None
        if variate is None or root is None or not variate.type.is_scalar:
            continue
        limits = {tails[term].side: _limit(condition, tails[term], root.declaration) for condition, term in censored}
        tails |= {term: tails[term]._replace(variate=variate) for _, term in censored}
        if len(limits) == len(censored) and all(limits.values()) and variate.type.base != "int":
            tobits[choice.condition] = Tobit(observed[0], limits.get(LEFT), limits.get(RIGHT))
    return tails, tobits


def _branches(statement: Statement, condition: Expression | None = None) -> Iterator[tuple[Expression, Statement]]:
    """The statement that each branch of nested `if`s comes to, with the last condition on the way."""
    if isinstance(statement, tree.Block) and len(statement.statements) == 1:
        yield from _branches(statement.statements[0], condition)
    elif isinstance(statement, tree.If):
        for branch in filter(None, (statement.then, statement.otherwise)):
            yield from _branches(branch, statement.condition)
    elif condition:
        yield condition, statement


def _limit(condition: Expression, tail: Tail, outcome: tree.Declaration) -> Expression | None:
    """The L of a condition such as `y[n] <= L`, or the tail's own first argument if that is no outcome."""
    if not isinstance(condition, Call) or condition.operator not in ("<", "<=", ">", ">=", "==", "!="):
        return None
    others = [side for side in condition.arguments if outcome not in usage(side).reads]
    if len(others) != 1:
        return None
    return others[0] if outcome in usage(tail.call.arguments[0]).reads else tail.call.arguments[0]
