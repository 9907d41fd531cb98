"""The integer parameters, and the factors of the joint density that read them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from jigo.graph.term import Term
from jigo.integers import algebra
from jigo.integers.algebra import Ranges, key, normal
from jigo.library.types import INT
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Node, Span


class Unknown(NamedTuple):
    """An integer parameter. Each of its elements takes one of the states from `low` to `high`."""

    declaration: Declaration
    dimensions: tuple[Expression, ...]
    low: Expression
    high: Expression

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def state_count(self) -> Expression:
        return self.position(self.high)

    def position(self, state: Expression) -> Expression:
        return algebra.position(state, self.low)

    def at(self, indices: tuple[Expression, ...]) -> Expression:
        return algebra.element(algebra.variable(self.name, self.declaration.type), indices, INT)


Unknowns = Mapping[str, Unknown]


class NotSummable(Exception):
    """These integer parameters must be sampled, because of what stands at `span`."""

    def __init__(self, names: set[str], span: Span) -> None:
        super().__init__(names)
        self.names, self.span = names, span


class Loop(NamedTuple):
    name: str
    low: Expression
    high: Expression


Nest = tuple[Loop | Expression, ...]  # loops and conditions, outermost first; none of them reads an unknown


class Read(NamedTuple):
    """One element of an unknown."""

    unknown: Unknown
    indices: tuple[Expression, ...]

    @property
    def key(self) -> str:
        return key(self.unknown.at(self.indices))


@dataclass(frozen=True)
class Factor:
    """`value` is added to the log density once for each pass of the nest. `term` is the one that it comes from."""

    nest: Nest
    value: Expression
    span: Span
    term: Term | None = None

    def only_if(self, conditions: Sequence[Expression]) -> Factor:
        """The factor that adds nothing in states that fail these conditions."""
        value = self.value
        for condition in reversed(conditions):
            value = algebra.choice(condition, value, algebra.integer(0))
        return replace(self, value=value)

    @property
    def loops(self) -> list[Loop]:
        return [item for item in self.nest if isinstance(item, Loop)]

    @property
    def ranges(self) -> Ranges:
        return {loop.name: (loop.low, loop.high) for loop in self.loops}

    @property
    def names(self) -> set[str]:
        parts = [part for item in self.nest for part in (item[1:] if isinstance(item, Loop) else [item])]
        return algebra.names(self.value, *parts)

    def reads(self, unknowns: Unknowns) -> list[Read]:
        """The distinct elements that the value reads."""
        found: dict[str, Read] = {}

        def visit(node: Node) -> None:
            if read := as_read(node, unknowns):
                found.setdefault(read.key, read)
            elif isinstance(node, tree.Variable) and node.name in unknowns:
                raise NotSummable({node.name}, self.span)
            else:
                for child in tree.children(node):
                    visit(child)

        visit(self.value)
        return list(found.values())


def as_read(node: Node, unknowns: Unknowns) -> Read | None:
    """The element that this is, if its indices are single integers that read no unknown."""
    indices: list[Expression | tree.Slice] = []
    while isinstance(node, tree.Index):
        indices, node = [*node.indices, *indices], node.base
    if not isinstance(node, tree.Variable) or (unknown := unknowns.get(node.name)) is None:
        return None
    single = [index for index in indices if isinstance(index, Expression) and index.type == INT]
    if len(single) == len(indices) == len(unknown.dimensions) and algebra.names(*single).isdisjoint(unknowns):
        return Read(unknown, tuple(map(normal, single)))
    return None


def with_states(value: Expression, states: Mapping[str, Expression], unknowns: Unknowns) -> Expression:
    """The value with a state in place of each element whose key is listed."""
    return algebra.replace(value, lambda node: states.get(read.key) if (read := as_read(node, unknowns)) else None)


def by_cases(factor: Factor, unknowns: Unknowns) -> Iterator[Factor]:
    """One factor for each branch that protects an index, as in `t == 1 ? start : moves[z[t - 1]]`."""
    for node in tree.walk(factor.value):
        match node:
            case tree.Conditional(condition=condition, then=then, otherwise=otherwise):
                pass
            case tree.Logical(left=condition):
                truth = algebra.operation(node.right, "!=", algebra.integer(0))
                then, otherwise = (truth, algebra.integer(0)) if node.operator == "&&" else (algebra.integer(1), truth)
            case _:
                continue
        guarded = {read.key for branch in (then, otherwise) for read in replace(factor, value=branch).reads(unknowns)}
        if algebra.names(condition).isdisjoint(unknowns) and _are_needed_only_there(factor, node, guarded, unknowns):
            for guard, branch in ((condition, then), (algebra.negation(condition), otherwise)):
                value = algebra.replace(factor.value, dict.fromkeys(_copies(factor.value, node), branch).get)
                yield from by_cases(replace(factor, nest=(*factor.nest, guard), value=value), unknowns)
            return
    yield factor


def _copies(value: Expression, node: Node) -> list[Node]:
    return [part for part in tree.walk(value) if type(part) is type(node) and key(part) == key(node)]


def _are_needed_only_there(factor: Factor, node: Node, keys: set[str], unknowns: Unknowns) -> bool:
    rest = algebra.replace(factor.value, dict.fromkeys(_copies(factor.value, node), algebra.integer(0)).get)
    return not keys <= {read.key for read in replace(factor, value=rest).reads(unknowns)}
