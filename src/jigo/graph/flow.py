"""Finds the terms, by running the program on what reaches each value in place of the value."""

from __future__ import annotations

from typing import NamedTuple, cast

from jigo.graph.interpreter import EXITS, Interpreter, Loop, Name, Range
from jigo.graph.reach import NOTHING, Reach, blend, join, source, through
from jigo.graph.sums import Summand, density_groups, is_cdf, is_density
from jigo.graph.term import DensityUse, Term
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, FunctionDefinition, Statement

_Key = tuple[tuple[Call, ...], Statement | Call]


class _Added(NamedTuple):
    reach: Reach = NOTHING
    control: Reach = NOTHING
    loops: tuple[Statement, ...] = ()


def find_terms(program: tree.Program) -> list[Term]:
    """The terms of a checked program, in the order in which they run. Declared constraints' Jacobians are not terms."""
    flow = _Flow()
    flow.run(program.transformed_data)
    for variable in program.declarations("transformed data"):
        reach = flow.variables[variable] or NOTHING
        if variable.type.ndim and not reach.values:  # data that is typed in, counted or simulated
            flow.store(variable, join(reach, source(variable)))
    flow.run(program.transformed_parameters)
    flow.run(program.model)
    return [flow.term(index, key) for index, key in enumerate(flow.added)]


def _written_positions(index: tree.Node) -> list[int]:
    """The numbers in an index such as `2` or `{1, 3}`; nothing for any other."""
    nodes = index.elements if isinstance(index, tree.ArrayLiteral) else [index]
    numbers = [node.value for node in nodes if isinstance(node, tree.IntLiteral)]
    return numbers if len(numbers) == len(nodes) else []


class _Flow(Interpreter[Reach]):
    def __init__(self) -> None:
        super().__init__()
        self.uses: dict[_Key, DensityUse] = {}
        self.added: dict[_Key, _Added] = {}

    def term(self, index: int, key: _Key) -> Term:
        (calls, statement), (reach, control, loops) = key, self.added[key]
        density = statement.density if isinstance(statement, tree.Tilde) else None
        corrections: list[Summand] = []
        if isinstance(statement, tree.Increment) and len(groups := density_groups(statement.value)) == 1:
            first, *corrections = groups[0]
            density = cast(Call, first.value)

        def order(use: DensityUse) -> tuple[bool, list[int]]:
            return (use.calls, use.call) != (calls, density), [call.span.start for call in (*use.calls, use.call)]

        uses = sorted((self.uses[site] for site in reach.densities), key=order)
        return Term(index, statement, calls, reach, control, loops, tuple(uses), density, tuple(corrections))

    @property
    def control(self) -> Reach:
        return join(*(condition.test for condition in self.conditions))

    def number(self, value: float) -> Reach:
        return NOTHING

    def given(self, variable: Declaration) -> Reach:
        return source(variable)

    def declare(self, variable: Declaration) -> Reach:
        return super().declare(variable) or NOTHING

    def store(self, name: Name, fact: Reach | None) -> None:
        """The conditions of an early exit are conditions of all that it may skip."""
        super().store(name, join(fact, self.control) if fact and name in EXITS else fact)

    def choose(self, test: Reach, then: Reach, otherwise: Reach) -> Reach:
        return join(then, otherwise).selected_by(test)

    def item(self, loop: Loop, limits: list[Reach]) -> tuple[Reach, Reach]:
        if isinstance(loop, tree.ForEach):
            return limits[0], Reach(selectors=limits[0].selectors)
        count = NOTHING.selected_by(*limits)
        return count, count

    def index(self, node: tree.Index, container: Reach, indices: list[Reach | Range[Reach]]) -> Reach:
        if isinstance(node.base, tree.Variable) and node.base.declaration.origin == "parameters":
            # A number that is picked out by name is a coefficient, and not a vector of noise.
            variable, is_linear = node.base.declaration, not node.type.is_scalar
            if positions := _written_positions(node.indices[0]):
                container = join(*(source(variable, position, is_linear=is_linear) for position in positions))
        return container.selected_by(*Range.ends(indices))

    def update(self, target: Expression, old: Reach | None, indices: list[Reach | Range[Reach]], part: Reach) -> Reach:
        return join(old or NOTHING, part).selected_by(*Range.ends(indices))

    def apply(self, node: Expression, operands: list[Reach]) -> Reach:
        match node:
            case Call():
                result = through(node.name, operands)
                if node.name.endswith("_jacobian"):
                    self._record(node, result)
                return result
            case tree.Logical():
                return blend(*operands)
            case tree.TargetValue():
                return blend(*(added.reach for added in self.added.values()))
        return join(*operands)

    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        if isinstance(statement, tree.Increment):
            self._record(statement, self.value(statement.value))
            return
        cut = statement.truncation
        ends = [self.value(end) for end in (cut.lower, cut.upper) if end] if cut else []
        self._record(statement, join(self.value(statement.density), *ends))

    def _record(self, statement: Statement | Call, reach: Reach) -> None:
        earlier = self.added.get((self.calls, statement), _Added())
        control = join(earlier.control, self.control)
        self.added[self.calls, statement] = _Added(join(earlier.reach, reach), control, self.loops)

    def call(self, node: Call, arguments: list[Reach]) -> Reach:
        if not (is_density(node) or is_cdf(node)):
            return super().call(node, arguments)
        key = (self.calls, node)
        # A density that only serves to compute another's argument adds nothing to the target.
        arguments = [argument._replace(densities=frozenset()) for argument in arguments]
        if earlier := self.uses.get(key):
            arguments = list(map(join, arguments, (earlier.variate, *earlier.arguments)))
        self.uses[key] = DensityUse(node, arguments[0], tuple(arguments[1:]), self.calls)
        result = super().call(node, arguments)
        return result._replace(densities=result.densities | {key})

    def recursive_call(self, node: Call, function: FunctionDefinition, arguments: list[Reach]) -> Reach:
        if any(outer.recursive for outer in self.running):
            return blend(*arguments)
        return blend(self.inline(node, function, arguments), *arguments)
