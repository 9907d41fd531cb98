"""Reading a sum as densities and the corrections that go with them."""

from __future__ import annotations

from typing import NamedTuple, TypeGuard

from jigo.library.types import REAL
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression
from jigo.typecheck.names import CDF_ENDINGS, DENSITY_ENDINGS


class Summand(NamedTuple):
    value: Expression
    is_negative: bool = False


def summands(node: Expression, is_negative: bool = False) -> list[Summand]:
    """The parts of a scalar sum, in order."""
    match node:
        case Call(operator="+" | "-", arguments=[left, right]) if node.type.is_scalar:
            return summands(left, is_negative) + summands(right, is_negative != (node.operator == "-"))
        case Call(operator="-", arguments=[operand]) if node.type.is_scalar:
            return summands(operand, not is_negative)
        case Call(name="sum", arguments=[tree.ArrayLiteral() | tree.RowLiteral() as listed]) if _has_reals(listed):
            return [part for element in listed.elements for part in summands(element, is_negative)]
    return [Summand(node, is_negative)]


def _has_reals(listed: tree.ArrayLiteral | tree.RowLiteral) -> bool:
    return bool(listed.elements) and all(element.type == REAL for element in listed.elements)


def is_density(node: tree.Node) -> TypeGuard[Call]:
    if not isinstance(node, Call):
        return False
    is_old = node.name.endswith("_log") and tree.is_user_call(node) and bool(node.arguments)
    return node.name.endswith(DENSITY_ENDINGS) or (is_old and node.type.is_scalar and not is_cdf(node))


def is_cdf(node: tree.Node) -> bool:
    return isinstance(node, Call) and bool(node.arguments) and node.name.endswith((*CDF_ENDINGS, "cdf_log"))


def family_of(call: Call) -> str:
    return call.name.rpartition("_")[0]


def density_groups(value: Expression) -> list[list[Summand]]:
    """The sum as densities, each followed by its corrections; nothing if it holds anything else.

    A correction goes with the last density before it that it fits, or else with the first one after it.
    """
    parts = summands(value)
    groups = {k: [part] for k, part in enumerate(parts) if is_density(part.value) and not part.is_negative}
    for position, part in enumerate(parts):
        if position in groups:
            continue
        nearest = (*range(position - 1, -1, -1), *range(position + 1, len(parts)))
        fitting = (
            groups[k]
            for k in nearest
            if k in groups and (is_fixed(part.value) or (part.is_negative and _is_mass(part.value, parts[k].value)))
        )
        if (group := next(fitting, None)) is None:
            return []
        group.append(part)
    return list(groups.values())


def is_fixed(node: tree.Node) -> bool:
    """Whether it plainly depends on no parameter and changes nothing."""
    if isinstance(node, tree.Variable):
        return bool(node.declaration.origin in tree.DATA_BLOCKS or node.type.base == "int")
    if isinstance(node, Call) and node.name in tree.SIZE_QUERIES:
        return True
    return not (isinstance(node, tree.TargetValue) or is_density(node)) and all(map(is_fixed, tree.children(node)))


def _is_mass(node: Expression, density: Expression) -> bool:
    """Whether it is a multiple of the log probability of a range under the density's family."""
    match node:
        case Call(operator="*", arguments=[left, right]):
            return any(
                is_fixed(factor) and _is_mass(other, density) for factor, other in ((left, right), (right, left))
            )
        case Call(name="log_diff_exp"):
            return all(_is_mass(argument, density) for argument in node.arguments)
    return (
        isinstance(node, Call) and isinstance(density, Call) and is_cdf(node) and family_of(node) == family_of(density)
    )
