"""The one abstract interpreter. It runs a program on facts about values, in place of the values.

It knows Stan's control flow: branches, loops, early exits and user functions. A subclass supplies the lattice of
facts, by saying what a leaf, an operation and a choice between two facts give. See Cousot and Cousot (1977).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, FunctionDefinition, Statement

Fact = TypeVar("Fact")
Loop = tree.For | tree.ForEach | tree.While
Step = Callable[[], None]
Site = tuple[tuple[Call, ...], tree.Node]  # a node, and the calls of user functions that lead to it


class Hidden(Enum):
    """Variables that the interpreter adds. The first three are true once the rest of something is to be skipped."""

    CONTINUED = "continued"
    BROKEN = "broken"
    RETURNED = "returned"
    RESULT = "result"


EXITS = (Hidden.CONTINUED, Hidden.BROKEN, Hidden.RETURNED)
Name = Declaration | Hidden


class Condition(NamedTuple, Generic[Fact]):
    """The running statement is reached only if the truth of `test` is `holds`."""

    test: Fact
    holds: bool
    node: tree.Node


class Range(NamedTuple, Generic[Fact]):
    """`low:high` as an index."""

    low: Fact | None
    high: Fact | None

    @staticmethod
    def ends(indices: Sequence[Fact | Range[Fact]]) -> list[Fact]:
        """The facts of all that is written in a list of indices."""
        parts = (part for index in indices for part in (index if isinstance(index, Range) else (index,)))
        return [part for part in parts if part is not None]


class Interpreter(ABC, Generic[Fact]):
    def __init__(self) -> None:
        self.variables: ChainMap[Name, Fact | None] = ChainMap()  # a layer for each open branch; None if unassigned
        self.conditions: list[Condition[Fact]] = []
        self.loops: tuple[Loop, ...] = ()
        self.calls: tuple[Call, ...] = ()
        self.running: list[FunctionDefinition] = []
        self._fixed_points: dict[Site, dict[Name, Fact | None]] = {}

    # The lattice.

    @abstractmethod
    def number(self, value: float) -> Fact: ...

    @abstractmethod
    def given(self, variable: Declaration) -> Fact:
        """A variable that has not been assigned: data, a parameter, or one with no value yet."""

    @abstractmethod
    def apply(self, node: Expression, operands: list[Fact]) -> Fact:
        """A built-in, a literal container, a tuple's member, a function as an argument, or `target()`."""

    @abstractmethod
    def index(self, node: tree.Index, container: Fact, indices: list[Fact | Range[Fact]]) -> Fact: ...

    @abstractmethod
    def update(
        self, target: tree.Index | tree.TupleIndex, old: Fact | None, indices: list[Fact | Range[Fact]], part: Fact
    ) -> Fact:
        """The container or tuple `target.base`, once `part` is written to `target`."""

    @abstractmethod
    def choose(self, test: Fact, then: Fact, otherwise: Fact) -> Fact:
        """The join of two facts, of which `test` selects one."""

    @abstractmethod
    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        """Run a statement that adds to the target."""

    # What a lattice may refine.

    def declare(self, variable: Declaration) -> Fact | None:
        return self.value(variable.value) if variable.value else None

    def store(self, name: Name, fact: Fact | None) -> None:
        self.variables[name] = fact

    def member(self, record: Fact, position: int) -> Fact:
        return record

    def item(self, loop: Loop, limits: list[Fact]) -> tuple[Fact, Fact]:
        """The loop variable, and what decides how often the loop runs."""
        joined = self.choose(limits[0], limits[0], limits[-1]) if limits else self.number(1)
        return joined, joined

    def message(self, statement: tree.Message) -> None:
        for part in statement.arguments:
            if not isinstance(part, tree.StringLiteral):
                self.value(part)

    def widened(self, loop: Loop, passes: int) -> None:
        """Called when the facts still change after this many passes. A lattice of infinite height must stop it."""
        return

    def recursive_call(self, node: Call, function: FunctionDefinition, arguments: list[Fact]) -> Fact:
        """Its body runs once, on the join of all its arguments, since it may pass any of them on as any other."""
        joined = self.apply(node, arguments)
        if any(outer.recursive for outer in self.running):
            return joined
        return self.choose(joined, joined, self.inline(node, function, [joined] * len(arguments)))

    # Statements.

    def run(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            self._unless_skipped(statement, partial(self.execute, statement))

    def _unless_skipped(self, node: tree.Node, action: Step) -> None:
        for exit in EXITS:
            if (flag := self.variables.get(exit)) is not None:

                def proceed(exit: Hidden = exit) -> None:
                    self.variables[exit] = None
                    self._unless_skipped(node, action)
                    if self.variables[exit] is None:
                        del self.variables[exit]

                self.branch(flag, node, None, proceed)
                return
        action()

    def execute(self, node: Statement) -> None:
        match node:
            case Declaration():
                self.store(node, self.declare(node))
            case tree.Assign():
                self.assign(node.target, self.value(node.value))
            case tree.Tilde() | tree.Increment():
                self.add(node)
            case tree.CallStatement():
                self.value(node.call)
            case tree.Message():
                self.message(node)
            case tree.Block():
                self.run(node.statements)
                for statement in node.statements:
                    if isinstance(statement, Declaration):
                        self.variables.pop(statement, None)
            case tree.If():
                otherwise = partial(self.execute, node.otherwise) if node.otherwise else None
                self.branch(self.value(node.condition), node.condition, partial(self.execute, node.then), otherwise)
            case tree.For() | tree.ForEach() | tree.While():
                self.loop(node)
            case tree.Return():
                if node.value:
                    self.store(Hidden.RESULT, self.value(node.value))
                self.variables[Hidden.RETURNED] = self.number(1)
            case tree.Break() | tree.Continue():
                self.variables[Hidden.BROKEN if isinstance(node, tree.Break) else Hidden.CONTINUED] = self.number(1)

    def assign(self, target: Expression, value: Fact) -> None:
        match target:
            case tree.Variable():
                self.store(target.declaration, value)
            case tree.TupleLiteral():
                for position, element in enumerate(target.elements, 1):
                    self.assign(element, self.member(value, position))
            case tree.Index() | tree.TupleIndex():
                root = tree.root_variable(target)
                assert root is not None
                old = None if self.variables.get(root.declaration) is None else self.value(target.base)
                indices = self._indices(target) if isinstance(target, tree.Index) else []
                self.assign(target.base, self.update(target, old, indices, value))

    def branch(self, test: Fact, node: tree.Node, then: Step | None, otherwise: Step | None) -> None:
        """Run both branches, and join what they assign."""
        first, second = (
            self.isolated(action, Condition(test, holds, node)) if action else {}
            for action, holds in ((then, True), (otherwise, False))
        )
        for name in {**first, **second}:
            before = self.variables.get(name)
            self.store(name, self._joined(name, test, first.get(name, before), second.get(name, before)))

    def _joined(self, name: Name, test: Fact, then: Fact | None, otherwise: Fact | None) -> Fact | None:
        if name in EXITS and (then is None) != (otherwise is None):
            then, otherwise = (self.number(0) if flag is None else flag for flag in (then, otherwise))
        if then is None or otherwise is None:
            return otherwise if then is None else then
        return self.choose(test, then, otherwise)

    def isolated(self, action: Step, condition: Condition[Fact] | None = None) -> dict[Name, Fact | None]:
        """What the action assigns, which is not kept."""
        outer, depth = self.variables, len(self.conditions)
        self.variables = outer.new_child()
        if condition:
            self.conditions.append(condition)
        action()
        assigned, self.variables = dict(self.variables.maps[0]), outer
        del self.conditions[depth:]
        return assigned

    def loop(self, node: Loop) -> None:
        ends = () if isinstance(node, tree.While) else tree.children(node)[1:-1]
        limits = [self.value(end) for end in ends if isinstance(end, Expression)]
        self.loops = (*self.loops, node)
        self.repeat(node, limits)
        self.loops = self.loops[:-1]
        self.variables.pop(Hidden.BROKEN, None)

    def one_pass(self, node: Loop, item: Fact) -> None:
        def body() -> None:
            if isinstance(node, tree.While):
                self.branch(self.value(node.condition), node.condition, partial(self.execute, node.body), None)
            else:
                self.store(node.variable, item)
                self.execute(node.body)
                del self.variables[node.variable]

        self._unless_skipped(node, body)
        self.variables.pop(Hidden.CONTINUED, None)

    def repeat(self, node: Loop, limits: list[Fact]) -> None:
        """Run passes until the facts stop changing."""
        item, count = self.item(node, limits)
        # An inner loop starts from its last fixed point, so that nesting does not multiply the passes.
        assigned = self._fixed_points.get((self.calls, node), {})
        passes = 0
        while True:
            joined = {name: self._joined(name, count, new, self.variables.get(name)) for name, new in assigned.items()}
            before = {name: self.variables.get(name) for name in joined}
            for name, fact in joined.items():
                self.store(name, fact)
            if passes and all(self.variables[name] == fact for name, fact in before.items()):
                self._fixed_points[self.calls, node] = joined
                return
            if passes:
                self.widened(node, passes)
            assigned = self.isolated(partial(self.one_pass, node, item), Condition(count, True, node))
            passes += 1

    # Expressions.

    def value(self, node: Expression) -> Fact:
        match node:
            case tree.Variable():
                found = self.variables.get(node.declaration)
                return self.given(node.declaration) if found is None else found
            case tree.IntLiteral() | tree.RealLiteral():
                return self.number(node.value)
            case tree.Promote():
                return self.value(node.value)
            case tree.Index():
                return self.index(node, self.value(node.base), self._indices(node))
            case tree.TupleIndex():
                return self.member(self.value(node.base), node.position)
            case tree.Conditional():
                test = self.value(node.condition)
                then = self.value_if(node.then, Condition(test, True, node.condition))
                return self.choose(test, then, self.value_if(node.otherwise, Condition(test, False, node.condition)))
            case tree.Logical():
                left = self.value(node.left)
                right = self.value_if(node.right, Condition(left, node.operator == "&&", node.left))
                return self.apply(node, [left, right])
            case Call():
                return self.call(node, [self.value(argument) for argument in node.arguments])
        return self.apply(node, [self.value(part) for part in tree.children(node) if isinstance(part, Expression)])

    def value_if(self, node: Expression, condition: Condition[Fact]) -> Fact:
        self.conditions.append(condition)
        value = self.value(node)
        self.conditions.pop()
        return value

    def _indices(self, node: tree.Index) -> list[Fact | Range[Fact]]:
        return [
            Range(*(self.value(end) if end else None for end in (index.low, index.high)))
            if isinstance(index, tree.Slice)
            else self.value(index)
            for index in node.indices
        ]

    def call(self, node: Call, arguments: list[Fact]) -> Fact:
        function = node.resolved
        if not isinstance(function, FunctionDefinition) and node.name.startswith("reduce_sum"):
            reference = node.arguments[0]
            assert isinstance(reference, tree.FunctionReference)
            function = reference.resolved
            arguments = [arguments[1], self.number(1), self.length(arguments[1]), *arguments[3:]]
        if not isinstance(function, FunctionDefinition):
            return self.apply(node, arguments)
        if function.recursive:
            return self.recursive_call(node, function, arguments)
        return self.inline(node, function, arguments)

    def length(self, container: Fact) -> Fact:
        """The size of an array, for a lattice that follows sizes."""
        return self.number(1)

    def inline(self, node: Call, function: FunctionDefinition, arguments: list[Fact]) -> Fact:
        assert function.body is not None
        outer = self.variables, self.calls
        self.variables = ChainMap()
        for variable, argument in zip(function.arguments, arguments, strict=True):
            self.store(variable, argument)
        self.calls = (*self.calls, node)
        self.running.append(function)
        self.execute(function.body)
        result = self.variables.get(Hidden.RESULT)
        self.running.pop()
        self.variables, self.calls = outer
        return self.no_result(node) if result is None else result

    def no_result(self, node: Call) -> Fact:
        """The value of a function that is void, or that rejects on every path."""
        return self.number(0)
