"""Runs a program on expressions, which substitutes its locals, transformed parameters and functions."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from jigo.graph import containers
from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, Stored
from jigo.graph.interpreter import EXITS, Hidden, Interpreter, Loop, Name, Range, Site
from jigo.graph.recurrences import Carried, solve
from jigo.graph.usage import usage
from jigo.library.types import INT, REAL, Type
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, FunctionDefinition

# A variable whose expression grows past these is stored, so that the work stays linear in the program's length.
MOST_NODES, MOST_DEPTH = 1500, 100
_DEEPEST_SOLVED_LOOP = 8


class Context(NamedTuple):
    """Where a statement runs: for all values of the counters at which no condition is zero."""

    counters: tuple[Expr, ...]
    conditions: tuple[Expr, ...]


class Added(NamedTuple):
    site: Site
    context: Context
    value: Expr


class Symbolic(Interpreter[Expr]):
    def __init__(self, algebra: Algebra) -> None:
        super().__init__()
        self.algebra = algebra
        self.counters: tuple[Expr, ...] = ()
        self.added: list[Added] = []
        self.rejections: list[tuple[tree.Message, Context]] = []
        self.values: dict[Site, Expr] = {}
        self._declared_shapes: dict[Declaration, tuple[Expr, ...]] = {}
        self._truncated: tree.Tilde | None = None  # whose correction is running

    @property
    def context(self) -> Context:
        truth, negation = self.algebra.truth, self.algebra.negation
        tests = (truth(test) if holds else negation(test) for test, holds, _ in self.conditions)
        return Context(self.counters, tuple(test for test in tests if test is not self.algebra.one))

    def opaque(self, name: str, kind: Type, controls: list[Expr]) -> Expr:
        return self.algebra.stored(Stored(name, counters=self.counters, controls=controls), kind)

    def bounded(self, value: Expr, name: Name) -> Expr:
        """The value, or a stored one in its place if it is too large."""
        if value.size <= MOST_NODES and value.depth <= MOST_DEPTH:
            return value
        record = self._record(name, self.counters, value)
        record.sources.append(value)
        return self.algebra.stored(record, value.type)

    def _record(self, name: Name, counters: tuple[Expr, ...], like: Expr) -> Stored:
        if isinstance(name, Hidden):
            return Stored(name.value, None, counters)
        shape = self._declared_shapes.get(name) or self.algebra.shape(like)
        is_small = sum(size.size for size in shape) < MOST_DEPTH
        return Stored(name.name, name, counters, shape if is_small else None)

    def shape_of(self, variable: Declaration) -> tuple[Expr, ...]:
        """The sizes in its declaration."""
        assert variable.declared is not None
        sizes = [self.value(size) for size in (*variable.declared.dimensions, *variable.declared.sizes)]
        if not (self.conditions or self.loops):
            self.algebra.sizes.update(sizes)
        return (*sizes, *sizes[-1:] * (variable.type.ndim - len(sizes)))  # `cov_matrix[K]` is K by K

    def number(self, value: float) -> Expr:
        return self.algebra.number(value)

    def given(self, variable: Declaration) -> Expr:
        return self.algebra.variable(variable)

    def declare(self, variable: Declaration) -> Expr:
        shape = self._declared_shapes[variable] = self.shape_of(variable)
        if variable.value is None:
            return self.algebra.undefined(variable.type, shape)
        value = self.value(variable.value)
        if shape and not (self.conditions or self.loops):
            self.algebra.declared_shapes.setdefault(value, shape)
        return value

    def store(self, name: Name, fact: Expr | None) -> None:
        self.variables[name] = fact and self.bounded(fact, name)

    def value(self, node: Expression) -> Expr:
        found = self.values[self.calls, node] = super().value(node)
        return found

    def apply(self, node: Expression, operands: list[Expr]) -> Expr:
        algebra = self.algebra
        match node:
            case Call() if node.name.endswith("_rng"):
                return self.opaque(node.name, node.type, operands)
            case Call(name="divide" | "elt_divide") if node.type == INT:
                return algebra.call("int_divide", *operands)
            case Call() if node.name.endswith("_jacobian"):
                self._add(node, self.opaque(node.name, REAL, operands))
                return algebra.call(node.name.removesuffix("_jacobian") + "_constrain", *operands)
            case Call():
                return algebra.call(node.name, *operands)
            case tree.Logical(operator="&&"):
                return algebra.all_of(operands)
            case tree.Logical():
                return algebra.choice(operands[0], algebra.one, algebra.truth(operands[1]))
            case tree.FunctionReference():
                return algebra.node("function", (), node.type, node.resolved)
            case tree.TargetValue():
                return self.opaque("target", REAL, [added.value for added in self.added])
        return algebra.node("literal", operands, node.type)

    def member(self, record: Expr, position: int) -> Expr:
        return self.algebra.member(record, position)

    def length(self, container: Expr) -> Expr:
        return self.algebra.shape(container)[0]

    def _ranges(self, container: Expr, indices: list[Expr | Range[Expr]]) -> list[Expr]:
        return [
            self.algebra.span(index.low or self.algebra.one, index.high or self.algebra.shape(container)[axis])
            if isinstance(index, Range)
            else index
            for axis, index in enumerate(indices)
        ]

    def index(self, node: tree.Index, container: Expr, indices: list[Expr | Range[Expr]]) -> Expr:
        places = self._ranges(container, indices)
        if not node.type.is_numeric and not all(place.type.is_scalar for place in places):
            return self.opaque("tuples", node.type, [container, *places])
        return containers.select(self.algebra, container, places, node.type)

    def update(
        self, target: tree.Index | tree.TupleIndex, old: Expr | None, indices: list[Expr | Range[Expr]], part: Expr
    ) -> Expr:
        assert old is not None
        if isinstance(target, tree.Index):
            return containers.update(self.algebra, old, self._ranges(old, indices), part, target.base.type)
        members = [self.member(old, position + 1) for position in range(len(old.type.elements))]
        members[target.position - 1] = part
        return self.algebra.node("literal", members, target.base.type)

    def choose(self, test: Expr, then: Expr, otherwise: Expr) -> Expr:
        return self.algebra.choice(test, then, otherwise)

    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        if isinstance(statement, tree.Increment):
            self._add(self._truncated or statement, self.value(statement.value))
            return
        self._add(statement, self.value(statement.density))
        if cut := statement.truncation:
            for end in filter(None, (cut.lower, cut.upper)):
                self.value(end)
            self._truncated = statement
            self.execute(cut.correction)
            self._truncated = None

    def _add(self, statement: tree.Node, value: Expr) -> None:
        total = self.algebra.sum_over(self.algebra.shape(value), partial(self.algebra.element, value))
        self.added.append(Added((self.calls, statement), self.context, total))

    def message(self, statement: tree.Message) -> None:
        super().message(statement)
        if statement.kind != "print":
            self.rejections.append((statement, self.context))

    def no_result(self, node: Call) -> Expr:
        return self.opaque(node.name, node.type, [])

    def recursive_call(self, node: Call, function: FunctionDefinition, arguments: list[Expr]) -> Expr:
        if not node.name.endswith(("_lp", "_jacobian", "_rng")) and function is node.resolved:
            return self.algebra.node("user", arguments, node.type, function)
        if not any(outer.recursive for outer in self.running):  # its terms run an unknown number of times
            outer = self.counters
            self.counters = (*outer, self.algebra.counter(self.opaque("calls", INT, arguments), len(outer)))
            self.inline(node, function, [self.opaque(name.name, name.type, arguments) for name in function.arguments])
            self.counters = outer
        return self.opaque(node.name, node.type, arguments)

    def repeat(self, node: Loop, limits: list[Expr]) -> None:
        """Run one pass on placeholders for what the loop changes, and then solve for those."""
        algebra, outer = self.algebra, self.counters
        written = usage(node.body).writes
        is_counted = not isinstance(node, tree.While) and written.isdisjoint(usage(tree.children(node)[-2]).reads)
        count = self._count(node, limits) if is_counted else self.opaque("passes", INT, limits.copy())
        counter = algebra.counter(count, len(outer))
        self.counters = (*outer, counter)
        before = self._changed(node, written)
        placeholders = {
            name: algebra.stored(self._record(name, self.counters, value), _type(name, value))
            for name, value in before.items()
        }

        def one_pass() -> None:
            self.variables.update(placeholders)
            self.one_pass(node, self._item(node, limits, counter, is_counted))

        after = self.isolated(one_pass)
        self.counters = outer
        if count.stored and not is_counted:
            tested = self.values.get((self.calls, node.condition)) if isinstance(node, tree.While) else None
            count.stored.controls += [tested] if tested else placeholders.values()
        carried = [Carried(placeholders[name], before[name], after[name] or placeholders[name]) for name in before]
        is_solvable = is_counted and len(outer) < _DEEPEST_SOLVED_LOOP
        for name, value in zip(before, solve(algebra, counter, carried, is_solvable), strict=True):
            self.store(name, value)

    def _changed(self, node: Loop, written: set[Declaration]) -> dict[Name, Expr]:
        """The values before the loop of what it may change."""
        known = sorted((name for name in written if name in self.variables), key=lambda name: name.name)
        before: dict[Name, Expr] = {name: self.variables[name] or self.given(name) for name in known}
        if any(isinstance(part, tree.Break) for part in _own_statements(node.body)):
            before[Hidden.BROKEN] = self.algebra.zero
        if returns := [part for part in tree.walk(node.body) if isinstance(part, tree.Return)]:
            before[Hidden.RETURNED] = self.algebra.zero
            if value := returns[0].value:
                before[Hidden.RESULT] = self.opaque("result", value.type, [])
        return before

    def _count(self, node: Loop, limits: list[Expr]) -> Expr:
        if isinstance(node, tree.For):
            return self.algebra.add(self.algebra.subtract(limits[1], limits[0]), self.algebra.one)
        return self.algebra.call("size", limits[0])

    def _item(self, node: Loop, limits: list[Expr], counter: Expr, is_counted: bool) -> Expr:
        if isinstance(node, tree.ForEach):
            container = limits[0]
            if not is_counted:
                return self.opaque(node.variable.name, node.variable.type, [self.value(node.container)])
            is_matrix = container.type.ndim == 2 and not container.type.rank
            return self.algebra.element(self.algebra.call("to_vector", container) if is_matrix else container, counter)
        return self.algebra.add(counter, self.algebra.subtract(limits[0], self.algebra.one)) if limits else counter


def _type(name: Name, value: Expr) -> Type:
    if isinstance(name, Declaration):
        declared: Type = name.type
        return declared
    return INT if name in EXITS else value.type


def _own_statements(body: tree.Node) -> list[tree.Node]:
    """The statements of a loop's body, apart from those of inner loops."""
    if isinstance(body, Loop) or not isinstance(body, tree.Statement):
        return []
    return [body, *(inner for child in tree.children(body) for inner in _own_statements(child))]
