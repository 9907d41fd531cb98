"""Which Cholesky factors serve only as roots of a covariance, as L does in f = L z.

Such a product has the covariance L L' even where that is singular, so the factorisation need not reject a matrix that
rounding has made singular. A factor that is inverted, or whose logarithm is taken, has no such limit.
"""

from __future__ import annotations

from jigo.graph.interpreter import Interpreter, Range
from jigo.library.effects import Action
from jigo.library.registry import effect_of
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression

Factors = frozenset[Call]  # the calls of cholesky_decompose of whose results a value is a polynomial
_POLYNOMIAL = (Action.REARRANGES, Action.ADDS, Action.SUMS, Action.MULTIPLIES, Action.CONTRACTS)


def covariance_roots(program: tree.Program) -> Factors:
    """The calls of cholesky_decompose whose results end only in products of a matrix and a vector."""
    run = _Uses()
    run.run([*program.transformed_data, *program.transformed_parameters, *program.model, *program.generated_quantities])
    return frozenset(run.multiplied - run.otherwise_used)


class _Uses(Interpreter[Factors]):
    def __init__(self) -> None:
        super().__init__()
        self.multiplied: set[Call] = set()
        self.otherwise_used: set[Call] = set()

    def number(self, value: float) -> Factors:
        return frozenset()

    def given(self, variable: Declaration) -> Factors:
        return frozenset()

    def apply(self, node: Expression, operands: list[Factors]) -> Factors:
        factors = frozenset[Call]().union(*operands)
        if not isinstance(node, Call):
            return factors
        action = effect_of(node.name).action
        if action is Action.CONTRACTS and _is_matrix_times_vector(node):
            self.multiplied |= factors
        elif action in _POLYNOMIAL:
            return factors
        elif action is not Action.MEASURES:
            self.otherwise_used |= factors
        return frozenset([node] if node.name == "cholesky_decompose" else [])

    def index(self, node: Expression, container: Factors, indices: list[Factors | Range[Factors]]) -> Factors:
        return container

    def update(
        self, target: Expression, old: Factors | None, indices: list[Factors | Range[Factors]], part: Factors
    ) -> Factors:
        return part.union(old or ())

    def choose(self, test: Factors, then: Factors, otherwise: Factors) -> Factors:
        self.otherwise_used |= test
        return then | otherwise

    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        self.otherwise_used |= self.value(statement.density if isinstance(statement, tree.Tilde) else statement.value)


def _is_matrix_times_vector(node: Call) -> bool:
    return sorted(argument.type.ndim for argument in node.arguments) == [1, 2] and node.type.ndim == 1
