"""The type checker: it gives a parsed program its types and links, or says what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterable

from jigo.model.check.callgraph import check_calls
from jigo.model.check.expressions import check_value
from jigo.model.check.functions import check_functions
from jigo.model.check.scope import Scope
from jigo.model.check.statements import check_statements
from jigo.syntax.parser import parse_expression
from jigo.syntax.tree import BLOCKS, Declaration, Expression, FunctionDefinition, Program


def check(program: Program) -> Program:
    """Check a program in place, and return it. A checked tree may be rewritten and checked again."""
    scope = Scope("functions")
    scope.everywhere = {one.name: one for one in reversed(program.declarations(*BLOCKS))}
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
