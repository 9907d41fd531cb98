"""The rules for the functions block."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from jigo.library.types import REAL, VOID, function_of
from jigo.model.check.declarations import type_of
from jigo.model.check.names import DENSITY_ENDINGS
from jigo.model.check.scope import Scope, a, check_name
from jigo.model.check.statements import check_statement
from jigo.syntax import tree
from jigo.syntax.tree import FunctionDefinition, Statement


def check_functions(written: list[FunctionDefinition], scope: Scope) -> list[FunctionDefinition]:
    """Check the functions, which may call one another in any order, and return those that have bodies."""
    for function in written:
        _check_signature(function)
    defined = [function for function in written if function.body]
    for function in defined:
        if earlier := _same_signature(function, scope):
            raise function.span.error(
                f"{function.name} is already defined with these argument types, on line {earlier.span.line}."
            )
        scope.functions.setdefault(function.name, []).append(function)
    for function in written:
        if function.body is None:
            if (definition := _same_signature(function, scope)) is None or definition.type != function.type:
                raise function.span.error(f"{function.name} is declared with these types but never defined.")
            continue
        inner = replace(scope.inner(), function=function)
        for argument in function.arguments:
            inner.declare(argument)
        function.body = check_statement(function.body, inner)
        if function.returns and _can_finish(function.body):
            raise function.span.error(
                f"{function.name} can reach its end without returning {a(function.type.returns)}. Add a return there."
            )
    _mark_recursion(defined)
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
            raise span.error(f"{name} must return a real.")
        if not taken:
            raise span.error(f"{name} needs the variate as its first argument.")
        if name.endswith(DENSITY_ENDINGS) and (taken[0].base == "int") != name.endswith("_lpmf"):
            twin = name[:-5] + ("_lpmf" if taken[0].base == "int" else "_lpdf")
            raise span.error(f"The variate of {name} is {a(taken[0])}, so call the function {twin}.")


def _can_finish(node: Statement) -> bool:
    """Whether the statement after this one can be reached from it."""
    match node:
        case tree.Return() | tree.Message(kind="reject" | "fatal_error"):
            return False
        case tree.Block():
            return all(map(_can_finish, node.statements))
        case tree.If(otherwise=tree.Statement() as otherwise):
            return _can_finish(node.then) or _can_finish(otherwise)
        case tree.While(condition=tree.IntLiteral(value=value)) if value:
            return _breaks(node.body)
    return True


def _breaks(node: tree.Node) -> bool:
    """Whether a `break` in here ends the enclosing loop."""
    if isinstance(node, tree.Block | tree.If):
        return any(map(_breaks, tree.children(node)))
    return isinstance(node, tree.Break)


def callees(node: tree.Node) -> Iterator[FunctionDefinition]:
    """The user functions that checked code calls or passes on, directly."""
    for part in tree.walk(node):
        if isinstance(part, tree.Call | tree.FunctionReference) and isinstance(part.resolved, FunctionDefinition):
            yield part.resolved
        elif isinstance(part, tree.Truncation):
            yield from callees(part.correction)


def _mark_recursion(functions: list[FunctionDefinition]) -> None:
    called = {function: set(callees(function)) for function in functions}
    for function in functions:
        reached, waiting = set(called[function]), list(called[function])
        while waiting and function not in reached:
            new = called[waiting.pop()] - reached
            reached |= new
            waiting += new
        function.recursive = function in reached
