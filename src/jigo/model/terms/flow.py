"""Finds the terms, by running the program on what reaches each value in place of the value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from jigo.model.terms.reach import NOTHING, Reach, blend, join, source, through
from jigo.model.terms.sums import density_groups, is_cdf, is_density
from jigo.model.terms.term import DensityUse, Term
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
        self.uses: dict[_Key, DensityUse] = {}
        self.added: dict[_Key, tuple[Reach, Reach, tuple[Statement, ...]]] = {}

    def term(self, index: int, key: _Key) -> Term:
        (calls, statement), (reach, control, loops) = key, self.added[key]
        density, corrections = statement.density if isinstance(statement, tree.Tilde) else None, ()
        if isinstance(statement, tree.Increment) and len(groups := density_groups(statement.value)) == 1:
            (density, _), *corrections = groups[0]  # type: ignore[assignment]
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

    def perhaps(self, condition: Reach, branches: Sequence[Callable[[], None]]) -> bool:
        """Run code that may be skipped or left midway, and say whether that added to what any variable may hold."""
        before, assigned, control = self.variables, self.assigned, self.control
        self.assigned, self.control = {}, join(control, condition)
        for branch in branches:
            self.variables = before.copy()
            branch()
        inner, self.variables, self.assigned, self.control = self.assigned, before, assigned, control
        has_grown = False
        for variable in inner.keys() & before.keys():
            reach = join(before[variable], inner[variable])
            has_grown = has_grown or reach != before[variable]
            self.store(variable, reach)
        return has_grown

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
        self.loops, seen = (*self.loops, node), left_early
        while self.perhaps(count, [body]) or self.left_early != seen:
            seen = self.left_early
        self.loops = self.loops[:-1]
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
                is_named = isinstance(base, tree.Variable) and isinstance(first, tree.IntLiteral)
                if is_named and base.declaration.origin == "parameters":  # type: ignore[attr-defined]
                    # One named number is a coefficient, not a vector of noise.
                    reach = source(base.declaration, first.value, is_linear=not node.type.is_scalar)  # type: ignore
                return reach.selected_by(*map(self.value, node.indices))
            case tree.Conditional() | tree.Logical():
                first, *rest = tree.children(node)
                condition, control = self.value(first), self.control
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
        if function in self.running:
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
