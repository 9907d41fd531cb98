"""What `T[lower, upper]` adds to the target, written out as statements."""

from __future__ import annotations

import math

from jigo.library.types import INT
from jigo.messages import typecheck as say
from jigo.syntax import tree
from jigo.syntax.operators import BINARY
from jigo.syntax.tree import Expression, Statement, clone
from jigo.typecheck.calls import exists
from jigo.typecheck.scope import Scope, a

# Above this log-CDF at the lower end, the mass between the ends is taken from the upper tail, where 1 - F keeps digits.
_UPPER_TAIL = -1e-3


def correction(tilde: tree.Tilde, cut: tree.Truncation, scope: Scope) -> tree.Block:
    """Unchecked statements that add -inf outside the bounds, and -log P(lower <= y <= upper) for each element."""
    span = cut.span
    variate, *arguments = map(tree.unpromoted, tilde.density.arguments)
    is_builtin = not tree.is_user_call(tilde.density)
    is_discrete = tilde.density.arguments[0].type.base == "int"
    if variate.type.ndim > 1 or not variate.type.is_numeric:
        raise span.error(say.TRUNCATED_CONTAINER(type=a(variate.type)))
    for end in (cut.lower, cut.upper):
        if end and is_discrete and end.type != INT:
            raise end.span.error(say.DISCRETE_BOUND(family=tilde.family))

    def operation(left: Expression, symbol: str, right: Expression) -> Expression:
        return tree.Call(span, BINARY[symbol][0], [left, right], symbol)

    def tail(ending: str, end: Expression, given: list[Expression]) -> Expression:
        old_name = tilde.family + {"_lcdf": "_cdf_log", "_lccdf": "_ccdf_log"}[ending]
        name = old_name if old_name in scope.functions else tilde.family + ending
        if not exists(name, scope):
            advice = say.BOUND_THE_VARIABLE if is_builtin else say.DEFINE_IT
            raise span.error(say.TAIL_MISSING(name=name, advice=advice))
        point = clone(end)
        if is_discrete and end is cut.lower:  # P(y >= lower) = P(y > lower - 1)
            point = operation(point, "-", tree.IntLiteral(span, 1))
        return tree.Call(span, name, [point, *map(clone, given)], has_bar=True)

    def log_mass(given: list[Expression]) -> Expression:
        if not (cut.lower and cut.upper):
            return tail("_lccdf", cut.lower, given) if cut.lower else tail("_lcdf", cut.upper or variate, given)
        below = tree.Call(span, "log_diff_exp", [tail("_lcdf", cut.upper, given), tail("_lcdf", cut.lower, given)])
        if not (is_builtin and exists(f"{tilde.family}_lccdf", scope)):
            return below
        above = tree.Call(span, "log_diff_exp", [tail("_lccdf", cut.lower, given), tail("_lccdf", cut.upper, given)])
        is_far = operation(tail("_lcdf", cut.lower, given), ">", tree.RealLiteral(span, _UPPER_TAIL))
        return tree.Conditional(span, is_far, above, below)

    def subtract(value: Expression) -> Statement:
        return tree.Increment(span, tree.Call(span, "minus", [value], "-"))

    def outside(value: Expression, otherwise: Statement | None) -> Statement:
        ends = ((cut.lower, "<"), (cut.upper, ">"))
        tests = [operation(clone(value), symbol, clone(end)) for end, symbol in ends if end]
        test = tests[0] if len(tests) == 1 else tree.Logical(span, "||", *tests)
        return tree.If(span, test, tree.Increment(span, tree.RealLiteral(span, -math.inf)), otherwise)

    def size(container: Expression) -> Expression:
        return tree.Call(span, "num_elements", [clone(container)])

    name = "element"
    while name in scope.variables:
        name += "_1"
    counter, each = tree.Declaration(span, name, None, origin="loop"), tree.Variable(span, name)
    # A built-in takes a container as one argument for each element, and its tails sum over them.
    containers = [argument for argument in arguments if argument.type.ndim]
    if containers and is_builtin and cut.lower and cut.upper:
        elements = [tree.Index(span, argument, [each]) if argument.type.ndim else argument for argument in arguments]
        adjust: Statement = tree.For(
            span, counter, tree.IntLiteral(span, 1), size(containers[0]), subtract(log_mass(elements))
        )
    elif variate.type.is_scalar or (containers and is_builtin):
        adjust = subtract(log_mass(arguments))
    elif containers:
        raise span.error(say.UNCLEAR_PAIRING(family=tilde.family))
    else:
        is_filled = operation(size(variate), ">", tree.IntLiteral(span, 0))
        adjust = tree.If(span, is_filled, subtract(operation(size(variate), "*", log_mass(arguments))))
    if variate.type.is_scalar:
        return tree.Block(span, [outside(variate, adjust)])
    return tree.Block(span, [tree.ForEach(span, clone(counter), clone(variate), outside(each, None)), adjust])
