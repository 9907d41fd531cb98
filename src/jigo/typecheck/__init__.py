"""The type checker: it gives a parsed program its types and links, or says what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterable

from jigo.syntax.parser import parse_expression
from jigo.syntax.tree import BLOCKS, Declaration, Expression, FunctionDefinition, Program
from jigo.typecheck.callgraph import check_calls
from jigo.typecheck.expressions import check_value
from jigo.typecheck.functions import check_functions
from jigo.typecheck.scope import Scope
from jigo.typecheck.statements import check_statements


def check(program: Program) -> Program:
    """Check a program in place, and return it. A checked tree may be rewritten and checked again."""
    scope = Scope("functions")
    scope.everywhere = {variable.name: variable for variable in reversed(program.declarations(*BLOCKS))}
    program.functions = check_functions(program.functions, scope)
    for name in BLOCKS[1:]:
        scope.block = name
        check_statements(program.block(name), scope.inner() if name == "model" else scope)
    check_calls(program)
    return program


def check_expression(
    text: str, declarations: Iterable[Declaration], functions: Iterable[FunctionDefinition] = ()
) -> Expression:
    """Parse and check one expression, such as `a > b`, over variables and functions of a checked program."""
    scope = Scope("expression")
    scope.variables.update({declaration.name: declaration for declaration in declarations})
    for function in functions:
        scope.functions.setdefault(function.name, []).append(function)
    return check_value(parse_expression(text), scope)
