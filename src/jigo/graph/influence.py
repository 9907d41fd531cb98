"""Which named variables some given ones may reach. It is also the smallest example of a lattice: sets, with union."""

from __future__ import annotations

from collections.abc import Collection

from jigo.graph.interpreter import Interpreter, Name, Range
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression

Origins = frozenset[Declaration]


def influenced(
    program: tree.Program, starts: Collection[Declaration], blocked: Collection[Declaration] = ()
) -> dict[Declaration, Origins]:
    """For each variable that some of `starts` may reach, by value or through a condition, those that do."""
    run = _Influence(starts, blocked)
    run.run([*program.transformed_data, *program.transformed_parameters, *program.model])
    return run.reached


class _Influence(Interpreter[Origins]):
    def __init__(self, starts: Collection[Declaration], blocked: Collection[Declaration]) -> None:
        super().__init__()
        self.starts, self.blocked = starts, blocked
        self.reached = {variable: self.given(variable) for variable in starts}

    def number(self, value: float) -> Origins:
        return frozenset()

    def given(self, variable: Declaration) -> Origins:
        return frozenset([variable] if variable in self.starts else [])

    def apply(self, node: Expression, operands: list[Origins]) -> Origins:
        is_size = isinstance(node, tree.Call) and node.name in tree.SIZE_QUERIES
        return frozenset() if is_size else frozenset().union(*operands)

    def index(self, node: Expression, container: Origins, indices: list[Origins | Range[Origins]]) -> Origins:
        return container.union(*Range.ends(indices))

    def update(
        self, target: Expression, old: Origins | None, indices: list[Origins | Range[Origins]], part: Origins
    ) -> Origins:
        return self.index(target, part.union(old or ()), indices)

    def choose(self, test: Origins, then: Origins, otherwise: Origins) -> Origins:
        return test | then | otherwise

    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        self.value(statement.density if isinstance(statement, tree.Tilde) else statement.value)

    def declare(self, variable: Declaration) -> Origins:
        return super().declare(variable) or frozenset()

    def store(self, name: Name, fact: Origins | None) -> None:
        if fact is not None and isinstance(name, Declaration):
            fact = self.given(name).union(() if name in self.blocked else fact)
            if fact:
                self.reached[name] = fact.union(self.reached.get(name, ()))
        super().store(name, fact)
