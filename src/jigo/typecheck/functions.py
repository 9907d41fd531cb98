"""The rules for the functions block."""

from __future__ import annotations

from dataclasses import replace

from jigo.library.types import REAL, STRING, VOID, function_of
from jigo.messages import typecheck as say
from jigo.messages.errors import LimitError
from jigo.syntax import tree
from jigo.syntax.limits import MAX_FUNCTIONS
from jigo.syntax.tree import FunctionDefinition, Statement
from jigo.typecheck.declarations import type_of
from jigo.typecheck.names import DENSITY_ENDINGS
from jigo.typecheck.scope import Scope, a, check_name, holds_only_ints
from jigo.typecheck.statements import check_statement


def check_functions(written: list[FunctionDefinition], scope: Scope) -> list[FunctionDefinition]:
    """Check the functions, which may call one another in any order, and return those that have bodies."""
    if len(written) > MAX_FUNCTIONS:
        raise written[MAX_FUNCTIONS].span.error(say.TOO_MANY_FUNCTIONS(limit=MAX_FUNCTIONS), LimitError)
    for function in written:
        _check_signature(function)
    defined = [function for function in written if function.body]
    for function in defined:
        if earlier := _same_signature(function, scope):
            raise function.span.error(say.ALREADY_DEFINED(name=function.name, line=earlier.span.line))
        scope.functions.setdefault(function.name, []).append(function)
    for function in written:
        if function.body is None:
            if (definition := _same_signature(function, scope)) is None or definition.type != function.type:
                raise function.span.error(say.NEVER_DEFINED(name=function.name))
            continue
        inner = replace(scope.inner(), function=function)
        for argument in function.arguments:
            inner.declare(argument)
        function.body = check_statement(function.body, inner)
        if function.returns and _can_finish(function.body, trusts_loops=False):
            function.body = _closed(function, function.body)
    return defined


def _same_signature(function: FunctionDefinition, scope: Scope) -> FunctionDefinition | None:
    others = scope.functions.get(function.name, ())
    return next((other for other in others if other.type.elements == function.type.elements), None)


def _check_signature(function: FunctionDefinition) -> None:
    name, span = function.name, function.span
    check_name(name, span)
    for argument in function.arguments:
        argument.type = argument.declared and type_of(argument.declared)
    taken = [argument.type for argument in function.arguments]
    function.type = function_of(taken, type_of(function.returns) if function.returns else VOID)
    if name.endswith((*DENSITY_ENDINGS, "_lcdf", "_lccdf")):
        if function.type.returns != REAL:
            raise span.error(say.MUST_RETURN(name=name, type=a(REAL)))
        if not taken:
            raise span.error(say.NEEDS_VARIATE(name=name))
        if name.endswith(DENSITY_ENDINGS) and holds_only_ints(taken[0]) != name.endswith("_lpmf"):
            twin = name[:-5] + ("_lpmf" if holds_only_ints(taken[0]) else "_lpdf")
            raise span.error(say.WRONG_DENSITY_ENDING(name=name, type=a(taken[0]), twin=twin))


def _closed(function: FunctionDefinition, body: Statement) -> Statement:
    """Stan takes a loop that always returns to run at least once. If it does not, that is an error at run time."""
    span, result = function.span, a(function.type.returns)
    if _can_finish(body, trusts_loops=True):
        raise span.error(say.MAY_NOT_RETURN(name=function.name, type=result))
    text = tree.StringLiteral(span, say.DID_NOT_RETURN(name=function.name, type=result), type=STRING)
    return tree.Block(body.span, [body, tree.Message(span, "fatal_error", [text])])


def _can_finish(node: Statement, trusts_loops: bool) -> bool:
    """Whether the statement after this one can be reached from it."""
    match node:
        case tree.Return() | tree.Message(kind="reject" | "fatal_error"):
            return False
        case tree.Block():
            return all(_can_finish(statement, trusts_loops) for statement in node.statements)
        case tree.If(otherwise=tree.Statement() as otherwise):
            return _can_finish(node.then, trusts_loops) or _can_finish(otherwise, trusts_loops)
        case tree.While(condition=tree.IntLiteral(value=value)) if value:
            return _breaks(node.body)
        case tree.For() | tree.ForEach() | tree.While() if trusts_loops:
            return _can_finish(node.body, trusts_loops) or _breaks(node.body)
    return True


def _breaks(node: tree.Node) -> bool:
    """Whether a `break` in here ends the enclosing loop."""
    if isinstance(node, tree.Block | tree.If):
        return any(map(_breaks, tree.children(node)))
    return isinstance(node, tree.Break)
