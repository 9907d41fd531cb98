"""Densities that give a state zero probability where Stan would reject.

`y ~ binomial(n, p)` rejects when y > n. If n is an integer parameter, that rules out one state and not the others, so
inside a sum the density is written `y <= n ? binomial_lpmf(y | n, p) : negative_infinity()`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from jigo.integers import algebra
from jigo.integers.algebra import N, integer, operation
from jigo.integers.factors import Unknowns
from jigo.library.distributions.domains import Domain
from jigo.library.distributions.table import FAMILIES
from jigo.library.types import INT, REAL
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Node

_TOTAL = ("add", "subtract", "multiply", "minus", "plus", "dot_product", "square", "abs", "transpose")


def within_support(value: N, unknowns: Unknowns) -> N:
    def rule(node: Node) -> Node | None:
        if not isinstance(node, tree.Call) or not node.name.endswith(("_lpdf", "_lpmf")) or tree.is_user_call(node):
            return None
        conditions = [c for c in _conditions(node, unknowns) if not algebra.decide(c, _ranges(unknowns, c))]
        density = _log_probability(node) or node
        return algebra.choice(algebra.conjunction(conditions), density, algebra.impossible()) if conditions else density

    return algebra.replace(value, rule)


def _ranges(unknowns: Unknowns, condition: Expression) -> algebra.Ranges:
    roots = ((node, tree.root_variable(node)) for node in tree.walk(condition) if isinstance(node, Expression))
    return {
        algebra.key(algebra.normal(node)): (unknowns[root.name].low, unknowns[root.name].high)
        for node, root in roots
        if root and root.name in unknowns and node.type == INT
    }


def _log_probability(density: tree.Call) -> Expression | None:
    """For a declared simplex, `categorical` need not check the whole vector again for each state."""
    if density.name != "categorical_lpmf" or density.arguments[0].type != INT:
        return None
    outcome, probabilities = density.arguments
    if _simplex_size(probabilities) is None:
        return None
    return algebra.call("log", algebra.element(probabilities, [outcome]))


def _simplex_size(node: Expression) -> Expression | None:
    declared, part = _declared(node), node
    while isinstance(part, tree.Index) and all(getattr(index, "type", None) == INT for index in part.indices):
        part = part.base
    return declared.sizes[0] if declared and declared.name == "simplex" and isinstance(part, tree.Variable) else None


def _declared(node: Expression) -> tree.DeclaredType | None:
    root = tree.root_variable(node)
    return root.declaration.declared if root and root.declaration else None


def _conditions(density: tree.Call, unknowns: Unknowns) -> Iterator[Expression]:
    """Those of the density's checks that read an unknown."""
    name, arguments = density.name.rpartition("_")[0], density.arguments
    varies = [not algebra.names(argument).isdisjoint(unknowns) for argument in arguments]
    if name in ("categorical", "categorical_logit") and varies[0] and arguments[0].type == INT:
        size = _simplex_size(arguments[1]) or algebra.call("size", arguments[1], type=INT)
        yield from (operation(arguments[0], ">=", integer(1)), operation(arguments[0], "<=", size))
    if name not in FAMILIES or not all(argument.type.is_scalar for argument in arguments):
        return
    family = FAMILIES[name]
    for argument, described, is_varying in zip(arguments, (family.variate, *family.parameters), varies, strict=True):
        if is_varying:
            yield from _in_domain(argument, described.domain)
    for rule in family.rules:
        if rule.fatal:
            condition = rule.holds(*map(_Symbol, arguments)).expression
            if not algebra.names(condition).isdisjoint(unknowns):
                yield condition


def _in_domain(argument: Expression, domain: Domain) -> Iterator[Expression]:
    span, is_checked = _interval(argument), False
    is_open_below, is_open_above = domain.ends[0] == "(", domain.ends[1] == ")"
    if domain.low > -math.inf and (span.low < domain.low or (span.low == domain.low and is_open_below and span.closed)):
        is_checked = True
        yield operation(argument, ">" if is_open_below else ">=", _number(domain.low))
    if domain.high < math.inf and (
        span.high > domain.high or (span.high == domain.high and is_open_above and span.closed)
    ):
        is_checked = True
        yield operation(argument, "<" if is_open_above else "<=", _number(domain.high))
    if argument.type != INT and not _is_finite(argument):
        infinity = algebra.call("positive_infinity")
        if is_open_above or not is_checked:
            yield operation(algebra.call("abs", argument), "<" if is_open_above else "<=", infinity)


def _number(value: float) -> Expression:
    return integer(int(value)) if value == int(value) else tree.RealLiteral(algebra.UNWRITTEN, value, type=REAL)


def _is_finite(node: Node) -> bool:
    """Whether it stays finite, short of overflow, when its variables are."""
    if isinstance(node, Expression) and node.type == INT:
        return True
    if isinstance(node, tree.Call) and node.name not in (*_TOTAL, "exp", "inv_logit", "Phi"):
        return False
    return all(map(_is_finite, tree.children(node)))


class _Interval(NamedTuple):
    """Unless it is `closed`, a value never lies on an end."""

    low: float = -math.inf
    high: float = math.inf
    closed: bool = True


def _interval(node: Expression) -> _Interval:
    """Bounds on a scalar, from the declarations."""
    node = tree.unpromoted(node)
    if (number := tree.written_number(node)) is not None:
        return _Interval(number, number)
    match node:
        case tree.Conditional():
            lows, highs, closures = zip(_interval(node.then), _interval(node.otherwise), strict=True)
            return _Interval(min(lows), max(highs), any(closures))
        case tree.Call(name="exp" | "inv_logit" | "Phi") if not tree.is_user_call(node):
            return _Interval(0, math.inf if node.name == "exp" else 1, False)
        case tree.Call(operator="+" | "-" | "*" as symbol, arguments=[left, right]) if left.type.is_scalar:
            a, b = _interval(left), _interval(right)
            if symbol == "+":
                return _Interval(a.low + b.low, a.high + b.high, a.closed and b.closed)
            if symbol == "-":
                return _Interval(a.low - b.high, a.high - b.low, a.closed and b.closed)
            if min(a.low, b.low) >= 0:
                return _Interval(a.low * b.low, a.high * b.high if a.high and b.high else 0, a.closed or b.closed)
    if (declared := _declared(node)) is None or (root := tree.root_variable(node)) is None:
        return _Interval()
    closed = root.declaration.origin != "parameters" or declared.name == "int"
    if declared.name in (*tree.SIMPLEX_TYPES, "positive_ordered"):
        return _Interval(0, 1 if declared.name in tree.SIMPLEX_TYPES else math.inf, closed)
    low, high = (tree.written_number(end) if end else None for end in (declared.lower, declared.upper))
    return _Interval(-math.inf if low is None else low, math.inf if high is None else high, closed)


class _Symbol:
    """An expression with Python's operators, on which a family's rule can be run to write it out."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression

    def _apply(self, symbol: str, other: _Symbol | float) -> _Symbol:
        right = other.expression if isinstance(other, _Symbol) else _number(other)
        is_real = symbol in "+-" and REAL in (self.expression.type, right.type)
        return _Symbol(operation(self.expression, symbol, right, REAL if is_real else INT))

    def __sub__(self, other: _Symbol | float) -> _Symbol:
        return self._apply("-", other)

    def __ge__(self, other: _Symbol | float) -> _Symbol:
        return self._apply(">=", other)

    def __gt__(self, other: _Symbol | float) -> _Symbol:
        return self._apply(">", other)

    def __le__(self, other: _Symbol | float) -> _Symbol:
        return self._apply("<=", other)

    def __and__(self, other: _Symbol) -> _Symbol:
        return self._apply("&&", other)
