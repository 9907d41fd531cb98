"""One factorisation for statements that each take a part, as `eigenvectors_sym(A)` and `eigenvalues_sym(A)` do."""

from __future__ import annotations

from jigo.graph.usage import usage
from jigo.library.registry import Factorise, PartOf
from jigo.library.tensor import Tensor
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, Statement


class Factorisations:
    """Those that one list of statements has made of variables that it has not changed since."""

    def __init__(self) -> None:
        self._made: dict[tuple[Declaration, Factorise], tuple[Tensor, ...]] = {}
        self._assigned: Expression | None = None  # the whole value of the present statement, which is sure to run

    def before(self, statement: Statement) -> None:
        self._assigned = statement.value if isinstance(statement, tree.Assign | Declaration) else None

    def after(self, statement: Statement) -> None:
        """A simulation may draw a variable at any term, so only plain assignments keep what was made."""
        if self._made:
            is_plain = isinstance(statement, tree.Assign | Declaration) and not tree.holds_terms(statement)
            changed = usage(statement).writes
            self._made = {key: parts for key, parts in self._made.items() if is_plain and key[0] not in changed}

    def part(self, call: Call, wanted: PartOf, matrix: Tensor) -> Tensor:
        (argument,) = call.arguments
        if call is not self._assigned or not isinstance(argument, tree.Variable):
            return wanted(matrix)
        if (key := (argument.declaration, wanted.factorise)) not in self._made:
            self._made[key] = wanted.factorise(matrix)
        return self._made[key][wanted.position]
