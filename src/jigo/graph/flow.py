"""Finds the terms, by running the program on what reaches each value in place of the value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from jigo.graph.reach import NOTHING, Reach, blend, join, source, through
from jigo.graph.sums import Summand, density_groups, is_cdf, is_density
from jigo.graph.term import DensityUse, Term
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, FunctionDefinition, Statement

_Key = tuple[tuple[Call, ...], Statement | Call]


def find_terms(program: tree.Program) -> list[Term]:
    """The terms of a checked program, in the order in which they run. Declared constraints' Jacobians are not terms."""
    flow = _Flow()
    flow.variables = {variable: source(variable) for variable in program.declarations("data", "parameters")}
    flow.run(program.transformed_data)
    for variable in program.declarations("transformed data"):
        if variable.type.ndim and not flow.variables[variable].values:  # data that is typed in, counted or simulated
            flow.variables[variable] = join(flow.variables[variable], source(variable))
    flow.run(program.transformed_parameters)
    flow.run(program.model)
    return [flow.term(index, key) for index, key in enumerate(flow.added)]


def _written_positions(index: tree.Node) -> list[int]:
    """The numbers in an index such as `2` or `{1, 3}`; nothing for any other."""
    nodes = index.elements if isinstance(index, tree.ArrayLiteral) else [index]
    numbers = [node.value for node in nodes if isinstance(node, tree.IntLiteral)]
    return numbers if len(numbers) == len(nodes) else []


class _Flow:
    def __init__(self) -> None:
        self.variables: dict[Declaration, Reach] = {}
        self.assigned: dict[Declaration, Reach] = {}  # every value given within the innermost branch or loop
        self.control = NOTHING
        self.left_early = NOTHING  # what decides whether a `break`, `continue` or `return` has skipped this
        self.returned = NOTHING
        self.calls: tuple[Call, ...] = ()
        self.running: list[FunctionDefinition] = []
        self.loops: tuple[Statement, ...] = ()
        self.settled: dict[_Key, tuple[dict[Declaration, Reach], Reach]] = {}  # where each loop last came to rest
        self.uses: dict[_Key, DensityUse] = {}
        self.added: dict[_Key, tuple[Reach, Reach, tuple[Statement, ...]]] = {}

    def term(self, index: int, key: _Key) -> Term:
        (calls, statement), (reach, control, loops) = key, self.added[key]
        density = statement.density if isinstance(statement, tree.Tilde) else None
        corrections: list[Summand] = []
        if isinstance(statement, tree.Increment) and len(groups := density_groups(statement.value)) == 1:
            first, *corrections = groups[0]
            density = cast(Call, first.value)
        keys = sorted(
            reach.densities, key=lambda one: (one != (calls, density), [c.span.start for c in (*one[0], one[1])])
        )
        uses = tuple(self.uses[one] for one in keys)
        return Term(index, statement, calls, reach, control, loops, uses, density, tuple(corrections))

    def add(self, statement: Statement | Call, reach: Reach) -> None:
        key = (self.calls, statement)
        earlier, control, _ = self.added.get(key, (NOTHING, NOTHING, ()))
        self.added[key] = (join(earlier, reach), join(control, self.control, self.left_early), self.loops)

    def run(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            self.execute(statement)

    def execute(self, node: Statement) -> None:
        match node:
            case Declaration():
                self.variables[node] = self.value(node.value) if node.value else NOTHING
            case tree.Assign():
                self.assign(node.target, self.value(node.value))
            case tree.Tilde(truncation=cut):
                ends = [self.value(end) for end in (cut.lower, cut.upper) if end] if cut else []
                self.add(node, join(self.value(node.density), *ends))
            case tree.Increment():
                self.add(node, self.value(node.value))
            case tree.CallStatement() | tree.Message():
                for child in tree.children(node):
                    self.value(child)
            case tree.Block():
                self.run(node.statements)
            case tree.If():
                branches = [partial(self.execute, branch) for branch in (node.then, node.otherwise) if branch]
                self.perhaps(self.value(node.condition), branches)
            case tree.For() | tree.ForEach() | tree.While():
                self.loop(node)
            case tree.Return() | tree.Break() | tree.Continue():
                if value := getattr(node, "value", None):
                    self.returned = join(self.returned, self.value(value).selected_by(self.control, self.left_early))
                self.left_early = join(self.left_early, self.control)

    def perhaps(self, condition: Reach, branches: Sequence[Callable[[], None]]) -> dict[Declaration, Reach]:
        """Run code that may be skipped or left midway, and give what each variable that it writes may then hold."""
        before, assigned, control = self.variables, self.assigned, self.control
        self.assigned, self.control = {}, join(control, condition)
        for branch in branches:
            self.variables = before.copy()
            branch()
        inner, self.variables, self.assigned, self.control = self.assigned, before, assigned, control
        written = {variable: join(before[variable], reach) for variable, reach in inner.items() if variable in before}
        for variable, reach in written.items():
            self.store(variable, reach)
        return written

    def loop(self, node: tree.For | tree.ForEach | tree.While) -> None:
        def body() -> None:
            if isinstance(node, tree.While):
                self.control = join(self.control, self.value(node.condition))
            self.execute(node.body)

        count, left_early = NOTHING, self.left_early
        if isinstance(node, tree.For):
            self.variables[node.variable] = count = NOTHING.selected_by(self.value(node.low), self.value(node.high))
        elif isinstance(node, tree.ForEach):
            self.variables[node.variable] = self.value(node.container)
            count = Reach(selectors=self.variables[node.variable].selectors)
        # Starting from its last rest, an inner loop takes one pass, so that nesting does not multiply the work.
        written, left = self.settled.get((self.calls, node), ({}, NOTHING))
        for variable, reach in written.items():
            self.store(variable, join(self.variables[variable], reach))
        self.loops, self.left_early = (*self.loops, node), join(left_early, left)
        while True:
            before, left = self.variables.copy(), self.left_early
            written = self.perhaps(count, [body])
            if left == self.left_early and all(before[variable] == reach for variable, reach in written.items()):
                break
        self.loops, self.settled[self.calls, node] = self.loops[:-1], (written, left)
        if not self.running or not any(isinstance(part, tree.Return) for part in tree.walk(node.body)):
            self.left_early = left_early

    def store(self, variable: Declaration, reach: Reach) -> None:
        self.variables[variable] = reach
        self.assigned[variable] = join(self.assigned.get(variable, NOTHING), reach)

    def assign(self, target: Expression, reach: Reach) -> None:
        if isinstance(target, tree.TupleLiteral):
            for element in target.elements:
                self.assign(element, reach)
        elif variable := tree.root_variable(target):
            kept = NOTHING if target is variable else self.value(target)
            self.store(variable.declaration, join(kept, reach).selected_by(self.control, self.left_early))

    def value(self, node: tree.Node) -> Reach:
        match node:
            case tree.Variable():
                return self.variables[node.declaration]
            case Call():
                return self.call(node)
            case tree.Index(base=base, indices=[first, *_]):
                reach = self.value(base)
                if isinstance(base, tree.Variable) and base.declaration.origin == "parameters":
                    # A number that is picked out by name is a coefficient, and not a vector of noise.
                    is_linear = not node.type.is_scalar
                    named = [
                        source(base.declaration, place, is_linear=is_linear) for place in _written_positions(first)
                    ]
                    reach = join(*named) if named else reach
                return reach.selected_by(*map(self.value, node.indices))
            case tree.Conditional() | tree.Logical():
                test, *rest = tree.children(node)
                condition, control = self.value(test), self.control
                self.control = join(control, condition)
                reach, self.control = join(*map(self.value, rest)), control
                return reach.selected_by(condition) if isinstance(node, tree.Conditional) else blend(condition, reach)
            case tree.TargetValue():
                return blend(*(reach for reach, _, _ in self.added.values()))
        return join(*map(self.value, tree.children(node)))

    def call(self, node: Call) -> Reach:
        arguments = [self.value(argument) for argument in node.arguments]
        key, is_use = (self.calls, node), is_density(node) or is_cdf(node)
        if is_use:
            # A density that only serves to compute another's argument adds nothing to the target.
            arguments = [argument._replace(densities=frozenset()) for argument in arguments]
            if earlier := self.uses.get(key):
                arguments = [join(*pair) for pair in zip(arguments, (earlier.variate, *earlier.arguments), strict=True)]
            self.uses[key] = DensityUse(node, arguments[0], tuple(arguments[1:]))
        if isinstance(node.resolved, FunctionDefinition):
            result = self.inline(node, node.resolved, arguments)
        elif node.name.startswith("reduce_sum"):
            function = node.arguments[0].resolved  # type: ignore[attr-defined]
            result = self.inline(node, function, [arguments[1], NOTHING, NOTHING, *arguments[3:]])
        else:
            result = through(node.name, arguments)
            if node.name.endswith("_jacobian"):
                self.add(node, result)
        return result._replace(densities=result.densities | {key}) if is_use else result

    def inline(self, call: Call, function: FunctionDefinition, arguments: list[Reach]) -> Reach:
        assert function.body is not None
        if function.recursive and any(outer.recursive for outer in self.running):
            return blend(*arguments)
        outer = (self.variables, self.assigned, self.control, self.left_early, self.returned, self.calls)
        self.variables, self.assigned = dict(zip(function.arguments, arguments, strict=True)), {}
        self.control, self.left_early, self.returned = join(self.control, self.left_early), NOTHING, NOTHING
        self.calls = (*self.calls, call)
        self.running.append(function)
        self.execute(function.body)
        self.running.pop()
        result = blend(self.returned, *arguments) if function.recursive else self.returned
        self.variables, self.assigned, self.control, self.left_early, self.returned, self.calls = outer
        return result
