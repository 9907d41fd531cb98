"""Building, copying and comparing the expressions of a syntax tree, and affine forms of integer expressions."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar, cast

from jigo.library.types import INT, REAL, Type
from jigo.syntax import tree
from jigo.syntax.operators import BINARY
from jigo.syntax.tree import Expression, Node
from jigo.syntax.unparse import unparse

N = TypeVar("N", bound=Node)
# The span of a node that the user did not write. It takes that of its statement when the program is assembled.
UNWRITTEN = tree.Span(tree.Source("", ""), 0, 0)


def integer(value: int) -> Expression:
    return tree.IntLiteral(UNWRITTEN, value, type=INT)


def variable(name: str, type: Type = INT) -> Expression:
    return tree.Variable(UNWRITTEN, name, type=type)


def call(name: str, *arguments: Expression, type: Type = REAL) -> Expression:
    return tree.Call(UNWRITTEN, name, list(arguments), type=type)


def operation(left: Expression, symbol: str, right: Expression, type: Type = INT) -> Expression:
    if symbol in ("&&", "||"):
        return tree.Logical(UNWRITTEN, symbol, left, right, type=INT)
    return tree.Call(UNWRITTEN, BINARY[symbol][0], [left, right], symbol, type=type)


def negation(condition: Expression) -> Expression:
    return tree.Call(UNWRITTEN, "logical_negation", [condition], "!", type=INT)


def conjunction(conditions: Iterable[Expression]) -> Expression:
    first, *rest = conditions
    return operation(first, "&&", conjunction(rest)) if rest else first


def choice(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    type = then.type if then.type == otherwise.type else then.type.as_real
    return tree.Conditional(UNWRITTEN, condition, then, otherwise, type=type)


def element(base: Expression, indices: Iterable[Expression], type: Type = REAL) -> Expression:
    listed: list[Expression | tree.Slice] = list(indices)
    return tree.Index(UNWRITTEN, base, listed, type=type) if listed else base


def impossible() -> Expression:
    return call("negative_infinity")


def key(node: Node) -> str:
    """Equal for two trees of the same structure."""
    return unparse(node)


def names(*nodes: Node) -> set[str]:
    return {node.name for node in tree.walk(*nodes) if isinstance(node, tree.Variable)}


def replace(node: N, rule: Callable[[Node], Node | None]) -> N:
    """A copy in which `rule` has replaced the outermost nodes for which it gives one."""
    if (new := rule(node)) is not None:
        return cast("N", new)
    twin, children = copy.copy(node), set(tree.children(node))
    for field in dataclasses.fields(node) if children else ():
        value = getattr(node, field.name)
        if isinstance(value, list):
            setattr(twin, field.name, [replace(item, rule) for item in value])
        elif isinstance(value, Node) and value in children:
            setattr(twin, field.name, replace(value, rule))
    return twin


def substitute(node: N, values: Mapping[str, Expression]) -> N:
    """A copy with these values for variables, and with the sums of integers that hold them in normal form."""

    def put(part: Node) -> Node | None:
        return values.get(part.name) if isinstance(part, tree.Variable) else None

    def rule(part: Node) -> Node | None:
        is_sum = isinstance(part, tree.Call) and part.type == INT and part.operator in ("+", "-")
        if is_sum and not names(part).isdisjoint(values):
            return normal(replace(cast("Expression", part), put))
        return put(part)

    return replace(node, rule)


@dataclass(frozen=True)
class Affine:
    """constant + Σ coefficient · atom, for an integer expression. `atoms` maps each atom's key to both."""

    constant: int
    atoms: Mapping[str, tuple[int, Expression]]

    def __add__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return Affine(self.constant + other, self.atoms)
        atoms = dict(self.atoms)
        for name, (coefficient, atom) in other.atoms.items():
            atoms[name] = self.coefficient(name) + coefficient, atom
        return Affine(self.constant + other.constant, {name: pair for name, pair in atoms.items() if pair[0]})

    def __mul__(self, factor: int) -> Affine:
        atoms = {name: (factor * coefficient, atom) for name, (coefficient, atom) in self.atoms.items() if factor}
        return Affine(factor * self.constant, atoms)

    def __sub__(self, other: Affine | int) -> Affine:
        return self + other * -1

    def coefficient(self, name: str) -> int:
        return self.atoms[name][0] if name in self.atoms else 0

    def without(self, name: str) -> Affine:
        return Affine(self.constant, {other: pair for other, pair in self.atoms.items() if other != name})

    @property
    def number(self) -> int | None:
        return None if self.atoms else self.constant

    @property
    def expression(self) -> Expression:
        """In a normal form: equal affine forms give equal keys."""
        parts = [self.atoms[name] for name in sorted(self.atoms, key=lambda name: (self.coefficient(name) < 0, name))]
        total = integer(self.constant) if not parts or parts[0][0] < 0 else None
        rest = self.constant if total is None else 0
        for coefficient, atom in parts:
            term = atom if abs(coefficient) == 1 else operation(integer(abs(coefficient)), "*", atom)
            total = term if total is None else operation(total, "+" if coefficient > 0 else "-", term)
        assert total is not None
        return operation(total, "+" if rest > 0 else "-", integer(abs(rest))) if rest else total


def affine(node: Expression) -> Affine:
    match node:
        case tree.IntLiteral():
            return Affine(node.value, {})
        case tree.Call(operator="+" | "-" as sign, arguments=[left, right]):
            return affine(left) + affine(right) * (1 if sign == "+" else -1)
        case tree.Call(operator="+" | "-" as sign, arguments=[operand]):
            return affine(operand) * (1 if sign == "+" else -1)
        case tree.Call(operator="*", arguments=[left, right]):
            for first, second in ((affine(left), affine(right)), (affine(right), affine(left))):
                if first.number is not None:
                    return second * first.number
        case tree.Index():
            indices = [
                normal(index) if isinstance(index, Expression) and index.type == INT else index
                for index in node.indices
            ]
            node = dataclasses.replace(node, indices=indices)
    return Affine(0, {key(node): (1, node)})


def normal(node: Expression) -> Expression:
    return affine(node).expression


def shifted(node: Expression, by: int) -> Expression:
    return (affine(node) + by).expression


def position(value: Expression, low: Expression) -> Expression:
    """The place of a value among those from `low` on, counted from 1. For the highest value, it is their number."""
    return (affine(value) - affine(low) + 1).expression


Ranges = Mapping[str, tuple[Expression, Expression]]  # of loop variables, outermost first


def least(form: Affine, ranges: Ranges) -> Affine:
    """A lower bound over the ranges."""
    for name in reversed(list(ranges)):
        if coefficient := form.coefficient(name):
            form = form.without(name) + affine(ranges[name][coefficient < 0]) * coefficient
    return form


def decide(condition: Expression, ranges: Ranges) -> bool | None:
    """The truth of a condition on integers, if it is the same throughout the ranges."""

    def is_at_least(form: Affine, bound: int) -> bool:
        lowest = least(form, ranges).number
        return lowest is not None and lowest >= bound

    match condition:
        case tree.IntLiteral():
            return bool(condition.value)
        case tree.Call(operator="!", arguments=[inner]):
            return None if (truth := decide(inner, ranges)) is None else not truth
        case tree.Logical(operator=symbol):
            truths, decisive = {decide(condition.left, ranges), decide(condition.right, ranges)}, symbol == "||"
            return decisive if decisive in truths else None if None in truths else not decisive
        case tree.Call(operator="<" | "<=" | ">" | ">=" | "==" | "!=" as symbol, arguments=[left, right]):
            if left.type != INT or right.type != INT:
                return None
            gap = affine(left) - affine(right)
            # Whether the left side is below, equal to and above the right, for each of these that can happen.
            ruled_out = is_at_least(gap, 0), is_at_least(gap, 1) or is_at_least(gap * -1, 1), is_at_least(gap * -1, 0)
            holds = ("<" in symbol or symbol == "!="), symbol in ("<=", ">=", "=="), (">" in symbol or symbol == "!=")
            possible = {truth for truth, is_out in zip(holds, ruled_out, strict=True) if not is_out}
            return possible.pop() if len(possible) == 1 else None
    return None


class Names:
    """A supply of names that the program does not use."""

    def __init__(self, program: tree.Program) -> None:
        named = (tree.Declaration, tree.FunctionDefinition)
        self.taken = {node.name for node in tree.walk(program) if isinstance(node, named)}

    def fresh(self, stem: str) -> str:
        stem, count = stem.replace("__", "_"), 1
        while (name := f"{stem}{count if count > 1 else ''}") in self.taken:
            count += 1
        self.taken.add(name)
        return name
