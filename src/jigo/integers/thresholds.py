"""Change points: a factor that reads an integer only to compare it with a threshold.

Each pass of such a factor has one value for the states above its threshold and one for the rest. Running sums then give
the totals for all the states in one pass over the data, in place of one pass for each state.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.integers import algebra
from jigo.integers.algebra import Affine, affine, integer, key
from jigo.library.types import INT
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Node


class Split(NamedTuple):
    """The value is `above` where the state is greater than `threshold`, and otherwise `below`."""

    threshold: Expression
    above: Expression
    below: Expression


def split(value: Expression, state: str) -> Split | None:
    comparisons = {node: found for node in tree.walk(value) if (found := _comparison(node, state))}
    thresholds = {key(threshold): threshold for threshold, _ in comparisons.values()}
    if len(thresholds) != 1:
        return None

    def side(is_above: bool) -> Expression:
        truths: dict[Node, Expression] = {}
        for node, (_, holds_above) in comparisons.items():
            truth = int(holds_above == is_above)
            is_real = isinstance(node, Expression) and node.type != INT
            truths[node] = tree.RealLiteral(node.span, float(truth)) if is_real else integer(truth)
        return _folded(algebra.replace(value, truths.get))

    above, below = side(True), side(False)
    return None if state in algebra.names(above, below) else Split(thresholds.popitem()[1], above, below)


def _comparison(node: Node, state: str) -> tuple[Expression, bool] | None:
    """The threshold c of a comparison that is `state > c` or its negation, and which of the two it is."""
    gap = _nonnegative_when_true(node)
    if gap is None or abs(sign := gap.coefficient(state)) != 1:
        return None
    rest = gap.without(state)
    if state in algebra.names(rest.expression):
        return None
    return (rest * -1 - 1 if sign > 0 else rest).expression, sign > 0


def _nonnegative_when_true(node: Node) -> Affine | None:
    if not isinstance(node, tree.Call) or tree.is_user_call(node):
        return None
    arguments = [tree.unpromoted(argument) for argument in node.arguments]
    if any(argument.type != INT for argument in arguments):
        return None
    match node.operator or node.name, arguments:
        case ">" | ">=" as symbol, [left, right]:
            return affine(left) - affine(right) - (symbol == ">")
        case "<" | "<=" as symbol, [left, right]:
            return affine(right) - affine(left) - (symbol == "<")
        case "step" | "int_step" as name, [argument]:
            return affine(argument) - (name == "int_step")
    return None


def _folded(value: Expression) -> Expression:
    """Without the branches that can no longer be taken."""

    def rule(node: Node) -> Node | None:
        if isinstance(node, tree.Conditional) and (truth := algebra.decide(node.condition, {})) is not None:
            return _folded(node.then if truth else node.otherwise)
        return None

    return algebra.replace(value, rule)
