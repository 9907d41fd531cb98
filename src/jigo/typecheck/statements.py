"""The rules for statements."""

from __future__ import annotations

from itertools import pairwise

from jigo.library.types import INT, REAL, STRING, VOID
from jigo.messages import typecheck as say
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Statement
from jigo.typecheck.calls import resolve_call, resolve_density
from jigo.typecheck.declarations import assignable, check_declaration
from jigo.typecheck.expressions import check_arguments, check_int, check_scalar, check_value
from jigo.typecheck.scope import Scope, a, promoted
from jigo.typecheck.truncation import correction


def check_statements(statements: list[Statement], scope: Scope) -> None:
    statements[:] = [check_statement(statement, scope) for statement in statements]


def check_statement(node: Statement, scope: Scope) -> Statement:
    match node:
        case tree.Declaration():
            check_declaration(node, scope)
        case tree.Assign(target=tree.Variable(name="jacobian"), operator="+") if "jacobian" not in scope.variables:
            assert isinstance(node.value, tree.Call)
            return check_statement(tree.Increment(node.span, node.value.arguments[1], jacobian=True), scope)
        case tree.Assign():
            _check_assignment(node, scope)
        case tree.Tilde():
            scope.require("increment", say.TILDE_STATEMENT, node.span)
            node.density.name = node.family
            check_arguments(node.density, scope)
            resolve_density(node, scope)
            if cut := node.truncation:
                cut.lower = cut.lower and check_scalar(cut.lower, scope, say.TRUNCATION_BOUND)
                cut.upper = cut.upper and check_scalar(cut.upper, scope, say.TRUNCATION_BOUND)
                cut.correction = check_statement(correction(node, cut, scope), scope)
        case tree.Increment():
            what = "jacobian +=" if node.jacobian else "target +="
            scope.require("jacobian" if node.jacobian else "increment", f"'{what}'", node.span)
            value = check_value(node.value, scope)
            if not value.type.is_numeric:
                raise value.span.error(say.ADDS_NUMBERS(statement=what, type=a(value.type)))
            node.value = promoted(value, value.type.as_real)
        case tree.CallStatement(call=call):
            check_arguments(call, scope)
            if resolve_call(call, scope).type != VOID:
                advice = say.ADD_TO_TARGET if call.has_bar else say.ASSIGN_IT
                raise node.span.error(say.RESULT_UNUSED(name=call.name, type=a(call.type), advice=advice))
        case tree.Block():
            check_statements(node.statements, scope.inner())
        case tree.If():
            node.condition = check_scalar(node.condition, scope, say.A_CONDITION)
            node.then = check_statement(node.then, scope)
            node.otherwise = node.otherwise and check_statement(node.otherwise, scope)
        case tree.While():
            node.condition = check_scalar(node.condition, scope, say.A_CONDITION)
            node.body = check_statement(node.body, scope.inner(loop=True))
        case tree.For() | tree.ForEach():
            _check_loop(node, scope)
        case tree.Break() | tree.Continue() if not scope.in_loop:
            raise node.span.error(say.OUTSIDE_LOOP(word=node.span.text.rstrip("; ")))
        case tree.Return():
            _check_return(node, scope)
        case tree.Message():
            for place, argument in enumerate(node.arguments):
                if isinstance(argument, tree.StringLiteral):
                    argument.type = STRING
                else:
                    node.arguments[place] = check_value(argument, scope)
    return node


def _check_loop(node: tree.For | tree.ForEach, scope: Scope) -> None:
    if isinstance(node, tree.For):
        node.low = check_int(node.low, scope, say.LOOP_START)
        node.high = check_int(node.high, scope, say.LOOP_END)
        node.variable.type = INT
    else:
        node.container = check_value(node.container, scope)
        kind = node.container.type
        if not kind.ndim:
            advice = say.WRITE_RANGE(end=node.container.span.text) if kind == INT else ""
            raise node.container.span.error(say.BAD_LOOP(type=a(kind), advice=advice))
        node.variable.type = kind.element if kind.rank else REAL
    inner = scope.inner(loop=True)
    inner.declare(node.variable)
    node.body = check_statement(node.body, inner)


def _check_return(node: tree.Return, scope: Scope) -> None:
    if (function := scope.function) is None:
        raise node.span.error(say.RETURN_OUTSIDE_FUNCTION)
    returns = function.type.returns
    if node.value is None:
        if returns != VOID:
            raise node.span.error(say.MUST_RETURN(name=function.name, type=a(returns)))
    elif returns == VOID:
        raise node.value.span.error(say.VOID_RETURNS_VALUE(name=function.name))
    else:
        node.value = assignable(check_value(node.value, scope), returns, say.RESULT_OF(name=function.name))


def _check_assignment(node: tree.Assign, scope: Scope) -> None:
    node.target = check_value(node.target, scope)
    targets = _unpacked(node.target)
    for target in targets:
        _check_target(target, scope)
    if len(targets) > 1:
        _refuse_overlap(targets)
    value = check_value(node.value, scope)
    node.value = assignable(value, node.target.type, f"'{node.target.span.text}'")


def _unpacked(target: Expression) -> list[Expression]:
    if isinstance(target, tree.TupleLiteral):
        return [part for element in target.elements for part in _unpacked(element)]
    return [target]


def _check_target(target: Expression, scope: Scope) -> None:
    if (variable := tree.root_variable(target)) is None:
        raise target.span.error(say.NOT_ASSIGNABLE)
    name, origin = variable.name, variable.declaration.origin
    if origin in ("loop", "argument"):
        what = say.LOOP_VARIABLE if origin == "loop" else say.FUNCTION_ARGUMENT
        raise target.span.error(say.READ_ONLY(name=name, what=what))
    if origin not in ("local", scope.block):
        advice = say.COPY_IT
        if origin == "parameters":
            advice = say.GIVE_DISTRIBUTION
        raise target.span.error(say.OTHER_BLOCKS_VARIABLE(name=name, block=origin, advice=advice))
    while isinstance(target, tree.Index | tree.TupleIndex):
        target = target.base
        if isinstance(target, tree.Index) and any(getattr(index, "type", None) != INT for index in target.indices):
            raise target.span.error(say.RANGE_NOT_LAST)


def _refuse_overlap(targets: list[Expression]) -> None:
    """The order of the writes in `(a, b) = ...` must not matter."""
    roots = [tree.root_variable(target) for target in targets]
    written = {root.name for root in roots if root}
    texts = ["".join(target.span.text.split()) for target in targets]
    ordered = sorted(range(len(targets)), key=texts.__getitem__)
    for first, second in pairwise(ordered):
        if f"{texts[second]}.".startswith((f"{texts[first]}.", f"{texts[first]}[")):
            raise targets[second].span.error(say.ASSIGNED_TWICE(name=targets[first].span.text))
    for target, root in zip(targets, roots, strict=True):
        for part in tree.walk(target):
            if isinstance(part, tree.Variable) and part is not root and part.name in written:
                raise part.span.error(say.INDEX_IS_ASSIGNED(name=part.name))
