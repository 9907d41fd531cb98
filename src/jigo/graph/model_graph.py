"""The model graph: what a program means, whatever its spelling."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from jigo.graph import cost, dependence, numbers
from jigo.graph.algebra import Algebra
from jigo.graph.dependence import Coefficient, Dependence
from jigo.graph.expression import BINDERS, Expr, infer, inputs, walk
from jigo.graph.factors import Factor, split
from jigo.graph.influence import influenced
from jigo.graph.numbers import Grid, Numbers, Values
from jigo.graph.symbolic import MOST_DEPTH, Context, Symbolic
from jigo.graph.term import Term
from jigo.graph.trees import TreeWriter
from jigo.syntax import tree
from jigo.syntax.limits import MAX_INLINED_NESTING, allow_recursion
from jigo.syntax.tree import Call, Declaration, Expression, Statement

Block = Collection[Declaration]


class Read(NamedTuple):
    """`variable[indices]`; with fewer indices than dimensions, perhaps any element under them.

    The indices may hold, beside the expression's own counters, those of totals and arrays in it: `counters`.
    """

    variable: Declaration
    indices: tuple[Expr, ...]
    counters: tuple[Expr, ...] = ()


class ModelGraph:
    """A checked program's target as factors in normal form, and the questions that analyses ask about them."""

    def __init__(self, program: tree.Program, terms: Sequence[Term]) -> None:
        allow_recursion(MAX_INLINED_NESTING + MOST_DEPTH)
        self.program, self.terms = program, terms
        self.algebra = Algebra()
        self._run = run = Symbolic(self.algebra)
        self._definitions: dict[Declaration, Expr] = {}
        self._variables: dict[Expr, frozenset[Declaration]] = {}
        self._dependences: dict[frozenset[Declaration], dict[Expr, Dependence]] = {}
        taken = {node.name for node in tree.walk(program) if isinstance(node, Declaration)}
        self._names = (name for number in itertools.count(1) if (name := f"v{number}_") not in taken)
        self._declare(program.data)
        self._define("transformed data")
        for variable in program.declarations("transformed data"):
            del run.variables[variable]
        self._declare(program.declarations("transformed data", "parameters"))
        self._define("transformed parameters")
        run.execute(tree.Block(program.span, program.model))

    def _declare(self, variables: Iterable[Declaration]) -> None:
        for variable in variables:
            self.algebra.declared_shapes[self.algebra.variable(variable)] = self._run.shape_of(variable)
            self._evaluate_limits(variable)

    def _evaluate_limits(self, variable: Declaration) -> None:
        for limit in filter(None, (getattr(variable.declared, name) for name in tree.LIMITS)):
            self._run.value(limit)

    def _define(self, block: str) -> None:
        self._run.run(self.program.block(block))
        for variable in self.program.declarations(block):
            self._definitions[variable] = self._run.variables[variable] or self.algebra.variable(variable)
            self._evaluate_limits(variable)

    @cached_property
    def _generated(self) -> None:
        self._define("generated quantities")

    def _settled(self, node: Expr) -> Expr:
        """With closed forms in place of the placeholders that loops were run on."""
        while closed := {
            self.algebra.stored(record, part.type): record.closed
            for part in walk(node)
            if (record := part.stored) and record.closed
        }:
            node = self.algebra.substitute(node, closed)
        return node

    def _context(self, context: Context) -> Context:
        counters, conditions = (tuple(map(self._settled, parts)) for parts in context)
        return Context(counters, tuple(test for test in conditions if test is not self.algebra.one))

    @cached_property
    def _factors(self) -> dict[Term, list[Factor]]:
        terms = {term.key: term for term in self.terms}
        found: dict[Term, list[Factor]] = {term: [] for term in self.terms}
        for site, context, value in self._run.added:
            term = terms[site]  # type: ignore[index]
            whole = Factor(term, *self._context(context), self.algebra.one, self._settled(value))
            if (cut := term.truncation) and not found[term]:
                lower, upper = (self.expression(end, term.calls) if end else None for end in (cut.lower, cut.upper))
                whole = replace(whole, truncation=(lower, upper))
            found[term] += split(self.algebra, whole)
        return found

    @property
    def factors(self) -> list[Factor]:
        """Their sum is the target, without the Jacobian of the declared constraints."""
        return [factor for own in self._factors.values() for factor in own]

    def factors_of(self, term: Term) -> list[Factor]:
        return self._factors[term]

    @property
    def rejections(self) -> list[tuple[tree.Message, Context]]:
        """Each `reject` and `fatal_error` that may run, and where it does."""
        return [(statement, self._context(context)) for statement, context in self._run.rejections]

    def definition(self, variable: Declaration) -> Expr:
        """The last value of a block's variable. Data and parameters are their own definitions."""
        if variable.origin == "generated quantities":
            _ = self._generated
        return self._settled(self._definitions.get(variable) or self.algebra.variable(variable))

    def expression(self, node: Expression, calls: tuple[Call, ...] = ()) -> Expr:
        """The value of an expression of the program, reached through these calls of user functions."""
        if (calls, node) not in self._run.values:
            _ = self._generated
        return self._settled(self._run.values[calls, node])

    def expanded(self, node: Expr) -> Expr:
        """With transformed data replaced by their definitions."""
        while derived := {part: self.definition(variable) for part in walk(node) if (variable := _derived(part))}:
            node = self.algebra.substitute(node, derived)
        return node

    def _inputs(self, node: Expr) -> tuple[Expr, ...]:
        """What its numbers come from. A size asked of a container does not come from the container's elements."""
        if variable := _derived(node):
            return (self._definitions[variable],)
        return () if node.name in tree.SIZE_QUERIES else inputs(node)

    def variables(self, *nodes: Expr) -> frozenset[Declaration]:
        """The parameters, data and transformed data that they depend on, and those that such transformed data do."""

        def rule(part: Expr, fact: Callable[[Expr], frozenset[Declaration]]) -> frozenset[Declaration]:
            return frozenset(filter(None, [part.variable])).union(*map(fact, self._inputs(part)))

        nothing = frozenset[Declaration]()
        return nothing.union(*(infer(node, rule, nothing, self._inputs, self._variables) for node in nodes))

    def influenced(self, starts: Block, blocked: Block = ()) -> dict[Declaration, frozenset[Declaration]]:
        """For each variable up to the model's end, locals and arguments too, those of `starts` that it may depend on.

        Nothing passes through a variable in `blocked`.
        """
        return influenced(self.program, starts, blocked)

    def reads(self, *nodes: Expr) -> list[Read]:
        """The elements of variables that they read. What a stored value reads counts as read whole."""
        found: dict[Read, None] = {}
        seen: set[Expr] = set()
        pending: list[tuple[Expr, tuple[Expr, ...]]] = [(node, ()) for node in reversed(nodes)]
        while pending:
            node, bound = pending.pop()
            if node in seen or node.name in tree.SIZE_QUERIES:
                continue
            seen.add(node)
            parts = node.args
            if node.stored:
                found.update({Read(name, ()): None for name in sorted(self.variables(node), key=_position)})
            elif node.op in BINDERS:
                counters, body = self.algebra.opened(node)
                parts, bound = (*counters, body), bound + counters
            elif variable := node.variable:
                parts = node.args[1:]
                used = tuple(counter for counter in bound if counter in node.counters)
                found[Read(variable, parts, used)] = None
            pending += [(part, bound) for part in reversed(parts)]
        return list(found)

    def invariants(self, node: Expr, counters: Collection[Expr]) -> list[Expr]:
        """The largest parts of it that are the same for all values of the counters, numbers apart.

        In `(x[n] - mean(x)) * b[g[n]]` those for n are the parts of `mean(x)`. A container that is only indexed by
        something that varies, as `b` is here, is not one.
        """
        found: dict[Expr, None] = {}

        def varying_parts(part: Expr) -> tuple[Expr, ...]:
            if part.counters.isdisjoint(counters) and part.counters <= node.counters:
                found[part] = None
                return ()
            return part.args[1:] if part.op == "element" and part.variable else () if part in counters else part.args

        for _ in walk(node, under=varying_parts):
            pass
        return [part for part in found if part.op != "number"]

    def dependence(self, node: Expr, block: Block) -> Dependence:
        """How it depends on the block's variables together, whether they are parameters or data."""

        def rule(part: Expr, fact: dependence.Facts) -> Dependence:
            if part.op == "variable" and part.variable in block:
                return Dependence.AFFINE
            if variable := _derived(part):
                return fact(self._definitions[variable])
            return dependence.transfer(self.algebra, part, fact)

        return infer(node, rule, Dependence.NONE, self._inputs, self._dependences.setdefault(frozenset(block), {}))

    def linear(self, node: Expr, block: Block) -> tuple[Expr, list[Coefficient]] | None:
        """A scalar's offset, and its coefficients of the block's elements; None unless it is explicitly affine."""
        return dependence.linear(self.algebra, node, block, lambda part: not self.variables(part).isdisjoint(block))

    def derivative(self, node: Expr, symbol: Expr) -> Expr | None:
        """The derivative of a scalar in a scalar variable or element; None if it is not known."""
        hidden = [
            part for part in walk(node) if part.stored or (_derived(part) and part.variable is not symbol.variable)
        ]
        if symbol.variable in self.variables(*hidden):
            return None
        return dependence.derivative(self.algebra, node, symbol)

    def grid(self, factor: Factor, values: Values) -> Grid | None:
        """The counters' values in each pass in which the factor runs; None if it never does.

        Raises Inexpressible if that depends on more than `values`.
        """
        return numbers.grid_of(factor.counters, factor.conditions, values)

    def evaluate(self, node: Expr, values: Values, grid: Grid | None = None) -> Numbers:
        """A scalar in the data, in each pass of a grid. It is Inexpressible if it needs more than arithmetic."""
        return numbers.evaluate(node, values, grid or {})

    def to_tree(self, node: Expr, given: Mapping[Expr, Expression] | None = None) -> tuple[list[Statement], Expression]:
        """Checked statements to run, and then an expression for the value. `given` has a tree for each free counter.

        A transformed parameter with no closed form is read by its name. Any other stored value is Inexpressible.
        """
        statements, (value,) = self.to_trees([node], given)
        return statements, value

    def to_trees(
        self, nodes: Sequence[Expr], given: Mapping[Expr, Expression] | None = None
    ) -> tuple[list[Statement], list[Expression]]:
        """As `to_tree`, with the work that the nodes share done once."""
        return self._writer(self.program.span, given or {}).write(*nodes)

    def to_statement(self, factor: Factor) -> Statement:
        """A checked statement that adds the factor to the target, and cites its term's line."""
        value = self.algebra.multiply(factor.weight, factor.value)
        return self._writer(factor.term.span, {}).increment(factor.counters, factor.conditions, value)

    def _writer(self, span: tree.Span, given: Mapping[Expr, Expression]) -> TreeWriter:
        named: dict[Expr, Expression] = {
            value: tree.Variable(span, variable.name, variable, type=variable.type)
            for variable, value in self._definitions.items()
            if value.stored and variable.origin != "generated quantities"
        }
        return TreeWriter(self.algebra, span, self._names, named | dict(given))

    def summed(self, factor: Factor) -> Expr:
        """All that a factor adds to the target."""
        total = self.algebra.multiply(factor.weight, factor.value)
        waiting = list(factor.conditions)
        for counter in (*reversed(factor.counters), None):
            while waiting and (counter is None or any(counter in test.counters for test in waiting)):
                total = self.algebra.choice(waiting.pop(), total, self.algebra.zero)
            if counter:
                total = self.algebra.total(counter, total)
        return total

    def cost(self, values: Values) -> float:
        """About how many arithmetic operations a gradient takes with these data, before any rows are merged."""
        return cost.gradient_cost(self.algebra, self._parts, values)

    @cached_property
    def has_solver(self) -> bool:
        """Whether the target needs an ODE's solution, an integral or a root."""
        return any(map(cost.is_solver, walk(*self._parts, under=inputs)))

    @property
    def _parts(self) -> list[Expr]:
        return [part for factor in self.factors for part in factor.parts]

    def __str__(self) -> str:
        return "\n".join(f"line {factor.term.span.line}: {factor}" for factor in self.factors)


def _derived(node: Expr) -> Declaration | None:
    """The transformed data that the node is, if it is some."""
    variable = node.variable if node.op == "variable" else None
    return variable if variable and variable.origin == "transformed data" else None


def _position(variable: Declaration) -> int:
    return variable.span.start
