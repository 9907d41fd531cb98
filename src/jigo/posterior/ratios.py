"""Which quantities are ratios, for which a half and a double are equally far from no effect."""

from __future__ import annotations

from collections.abc import Iterator

from jigo.posterior.expressions import Computed
from jigo.posterior.variables import BLOCKS, GENERATED, Selection, Variable
from jigo.syntax import tree
from jigo.syntax.unparse import unparse


def is_ratio(variable: Variable, program: tree.Program) -> bool:
    """Whether an expression or a generated quantity is an exponential, or one uncertain quantity over another."""
    if isinstance(variable, Selection):
        return is_ratio(variable.source, program)
    if isinstance(variable, Computed):
        return _is_ratio(variable.expression, program, ())
    return _is_always_ratio(variable.name, program, ())


def _is_always_ratio(name: str, program: tree.Program, enclosing: tuple[str, ...]) -> bool:
    values = [] if name in enclosing else list(_assigned(name, program))
    return bool(values) and all(_is_ratio(value, program, (*enclosing, name)) for value in values)


def _assigned(name: str, program: tree.Program) -> Iterator[tree.Expression]:
    for node in tree.walk(*program.block(GENERATED)):
        match node:
            case tree.Declaration(value=tree.Expression() as value) if node.name == name:
                yield value
            case tree.Assign() if (target := tree.root_variable(node.target)) and target.name == name:
                yield node.value


def _is_ratio(node: tree.Expression, program: tree.Program, enclosing: tuple[str, ...]) -> bool:
    if variable := tree.root_variable(node):
        return _is_always_ratio(variable.name, program, enclosing)
    match tree.unpromoted(node):
        case tree.Index(base=base):
            return _is_ratio(base, program, enclosing)
        case tree.Call(name="exp"):
            return True
        case tree.Call(operator="/" | "./", arguments=[above, below]):
            is_share = unparse(above) in map(unparse, _summands(below))  # a / (a + b), such as an R²
            return not is_share and _is_uncertain(above) and _is_uncertain(below)
    return False


def _summands(node: tree.Expression) -> list[tree.Expression]:
    if isinstance(node, tree.Call) and node.operator == "+":
        return [summand for side in node.arguments for summand in _summands(side)]
    return [node]


def _is_uncertain(node: tree.Expression) -> bool:
    return any(isinstance(inner, tree.Variable) and inner.declaration.origin in BLOCKS for inner in tree.walk(node))
