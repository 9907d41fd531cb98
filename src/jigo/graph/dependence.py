"""How an expression depends on a block of variables."""

from __future__ import annotations

from collections.abc import Callable, Collection
from enum import IntEnum
from typing import NamedTuple

from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, walk
from jigo.library import registry
from jigo.library.effects import Action
from jigo.syntax.tree import Declaration


class Dependence(IntEnum):
    """A lattice: each of the first three includes those before it, and MONOTONE includes NONE and AFFINE."""

    NONE = 0
    AFFINE = 1
    QUADRATIC = 2
    MONOTONE = 3  # each element is a known monotone function of an affine one, perhaps scaled and shifted
    OTHER = 4


NONE, AFFINE, QUADRATIC, MONOTONE, OTHER = Dependence
Facts = Callable[[Expr], Dependence]


def _either(*facts: Dependence) -> Dependence:
    return OTHER if QUADRATIC in facts and MONOTONE in facts else max(facts, default=NONE)


def _sum(*facts: Dependence) -> Dependence:
    return OTHER if MONOTONE in facts and sum(map(bool, facts)) > 1 else max(facts, default=NONE)


def _product(*facts: Dependence) -> Dependence:
    moving = [fact for fact in facts if fact]
    return QUADRATIC if moving == [AFFINE, AFFINE] else OTHER if len(moving) > 1 else _sum(*moving)


def _mapped(fact: Dependence) -> Dependence:
    """After a monotone function."""
    return MONOTONE if fact in (AFFINE, MONOTONE) else OTHER if fact else NONE


def transfer(algebra: Algebra, node: Expr, fact: Facts) -> Dependence:
    """The dependence of any node but a variable, from that of its inputs."""
    if stored := node.stored:
        return OTHER if any(map(fact, (*node.args, *stored.controls))) else _either(*map(fact, stored.sources))
    facts = [fact(argument) for argument in node.args]
    if not any(facts):
        return NONE
    match node.op:
        case "sum":
            return _sum(*facts)
        case "product":
            return _product(*facts)
        case "power" if not facts[1] and (degree := node.args[1].number) is not None:
            if degree == 2 and facts[0] is AFFINE:
                return QUADRATIC
            is_monotone = degree % 1 or (degree % 2 and degree > 0) or algebra.is_nonnegative(node.args[0])
            return _mapped(facts[0]) if is_monotone else OTHER
        case "power":
            return OTHER if facts[0] else _mapped(facts[1])
        case "total" if not facts[0]:
            return _sum(facts[1], facts[1])
        case "element" | "member" if not any(facts[1:]):
            return facts[0]
        case "array" if not any(facts[:-1]):
            return facts[-1]
        case "choice" if not facts[0]:
            return _either(*facts[1:])
        case "updated" if not any(facts[2:]):
            return _either(*facts[:2])
        case "literal":
            return _either(*facts)
        case "call":
            return _through(node, facts)
    return OTHER


def _through(call: Expr, facts: list[Dependence]) -> Dependence:
    effect = registry.effect_of(call.name or "")
    if effect.action is Action.MEASURES:
        return NONE
    if effect.is_monotone:
        return _mapped(facts[0])
    if call.name == "square":
        return _product(facts[0], facts[0])
    operands = [facts[position] for position in effect.operands]
    if any(fact for position, fact in enumerate(facts) if position not in effect.operands + effect.added):
        return OTHER
    is_scaling = any(argument.type.is_scalar for argument in call.args)
    match effect.action:
        case Action.REARRANGES:
            return _either(*operands)
        case Action.ADDS:
            return _sum(*operands)
        case Action.DIVIDES if operands[1]:
            return OTHER
        case Action.MULTIPLIES | Action.CONTRACTS | Action.DIVIDES if effect.action is Action.MULTIPLIES or is_scaling:
            return _sum(_product(*operands), *(facts[position] for position in effect.added))
    mixed = _product(*operands)
    return _sum(mixed, mixed)


class Coefficient(NamedTuple):
    """The sum over `counters` of `value * element`, where `element` is one scalar of the block."""

    counters: tuple[Expr, ...]
    value: Expr
    element: Expr


def linear(
    algebra: Algebra, node: Expr, block: Collection[Declaration], depends: Callable[[Expr], bool]
) -> tuple[Expr, list[Coefficient]] | None:
    """A scalar as an offset plus multiples of the block's elements, with offset and multiples free of the block."""
    if not depends(node):
        return node, []
    if node.variable in block and node.type.is_scalar and not any(map(depends, node.args[1:])):
        return algebra.zero, [Coefficient((), algebra.one, node)]

    def mapped(inner: Expr, function: Callable[[Expr], Expr]) -> tuple[Expr, list[Coefficient]] | None:
        if (form := linear(algebra, inner, block, depends)) is None:
            return None
        return function(form[0]), [part._replace(value=function(part.value)) for part in form[1]]

    moving = [argument for argument in node.args if depends(argument)]
    if node.op == "product" and len(moving) == 1:
        fixed = [argument for argument in node.args if argument is not moving[0]]
        return mapped(moving[0], lambda value: algebra.multiply(value, *fixed))
    if node.op == "total" and node.args[0] not in moving:
        counters, summand = algebra.opened(node)
        if (form := linear(algebra, summand, block, depends)) is None:
            return None
        parts = [part._replace(counters=counters + part.counters) for part in form[1]]
        return algebra.total(counters[0], form[0]), parts
    if node.op == "sum":
        forms = [linear(algebra, summand, block, depends) for summand in node.args]
    elif node.op == "choice" and node.args[0] not in moving:
        test, then, otherwise = node.args
        forms = [
            mapped(then, lambda value: algebra.choice(test, value, algebra.zero)),
            mapped(otherwise, lambda value: algebra.choice(test, algebra.zero, value)),
        ]
    else:
        return None
    if not all(forms):
        return None
    return algebra.add(*(form[0] for form in forms if form)), [part for form in forms if form for part in form[1]]


def derivative(algebra: Algebra, node: Expr, symbol: Expr) -> Expr | None:
    """d node / d symbol, for scalars; None if a function has no rule here, or reads the symbol's variable otherwise."""
    if node is symbol:
        return algebra.one
    if not any(part is symbol or (part.variable and part.variable is symbol.variable) for part in walk(node)):
        return algebra.zero
    if node.op == "choice":
        branches = [derivative(algebra, branch, symbol) for branch in node.args[1:]]
        return algebra.choice(node.args[0], *filter(None, branches)) if all(branches) else None
    summands = []
    for position, argument in enumerate(node.args):
        if (inner := derivative(algebra, argument, symbol)) is algebra.zero:
            continue
        if inner is None or (outer := _partial(algebra, node, position)) is None:
            return None
        summands.append(algebra.multiply(outer, inner))
    return algebra.add(*summands) if node.args else None


def _partial(algebra: Algebra, node: Expr, position: int) -> Expr | None:
    one, x = algebra.one, node.args[0]
    match node.name or node.op:
        case "sum" if node.op == "sum":
            return one
        case "product":
            return algebra.multiply(*node.args[:position], *node.args[position + 1 :])
        case "power" if position == 0:
            return algebra.multiply(node.args[1], algebra.power(x, algebra.subtract(node.args[1], one)))
        case "power":
            return algebra.multiply(node, algebra.call("log", x))
        case "exp" | "expm1":
            return algebra.call("exp", x)
        case "log":
            return algebra.divide(one, x)
        case "log2" | "log10":
            base = algebra.number(2 if node.name == "log2" else 10)
            return algebra.divide(one, algebra.multiply(x, algebra.call("log", base)))
        case "log1p":
            return algebra.divide(one, algebra.add(one, x))
        case "log1m":
            return algebra.divide(one, algebra.subtract(x, one))
        case "logit":
            return algebra.divide(one, algebra.multiply(x, algebra.subtract(one, x)))
        case "inv_logit":
            return algebra.multiply(node, algebra.subtract(one, node))
        case "log1p_exp":
            return algebra.call("inv_logit", x)
        case "cbrt":
            return algebra.divide(node, algebra.multiply(algebra.number(3), x))
    return None
