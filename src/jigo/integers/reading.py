"""The factors that read the integer parameters, from the model graph, each as one Stan expression."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence

from jigo.graph.expression import Expr, Inexpressible, walk
from jigo.graph.model_graph import ModelGraph
from jigo.graph.term import Term
from jigo.graph.trees import TreeWriter
from jigo.integers import algebra
from jigo.integers.algebra import Affine, Names, affine, integer, operation, variable
from jigo.integers.factors import Factor, Loop, NotSummable, Unknowns, as_read, by_cases
from jigo.integers.partition import Partition, mentioned
from jigo.integers.scattered import gathered
from jigo.integers.support import within_support
from jigo.library.types import INT, REAL, Type
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Node, Span
from jigo.typecheck.scope import promoted

_UNASSIGNED_INT = 1 - 2**31  # which is valid as no index and no count


class Reader:
    """`factors` together are all that the moved statements add to the target. They may call `functions`."""

    def __init__(
        self, program: tree.Program, terms: Sequence[Term], parts: Partition, unknowns: Unknowns, names: Names
    ) -> None:
        self.unknowns, self.names = unknowns, names
        self.functions: list[tree.FunctionDefinition] = []
        # To the graph, the variables of the kept statements are given, like parameters. So they keep their names.
        given = [node for node in (*parts.kept_transformed, *parts.kept_model) if isinstance(node, Declaration)]
        moved = dataclasses.replace(program, transformed_parameters=parts.moved_transformed, model=parts.moved_model)
        self.graph = ModelGraph(dataclasses.replace(moved, parameters=program.parameters + given), terms)
        found = [*self._densities(), *self._rejections(), *self._bounds(parts.moved_transformed)]
        self.factors = [case for factor in found for case in by_cases(factor, unknowns)]

    def _densities(self) -> Iterator[Factor]:
        for factor in self.graph.factors:
            value = self.graph.algebra.multiply(factor.weight, factor.value)
            found = self.factor(factor.counters, factor.conditions, value, factor.term.span)
            yield dataclasses.replace(found, term=factor.term)

    def _rejections(self) -> Iterator[Factor]:
        for statement, (counters, conditions) in self.graph.rejections:
            if statement.kind != "reject":
                raise NotSummable(self._read_by(*counters, *conditions), statement.span)
            yield self.factor(counters, conditions, self.graph.algebra.number(-float("inf")), statement.span)

    def _bounds(self, transformed: Sequence[tree.Statement]) -> Iterator[Factor]:
        """A state in which a transformed parameter breaks its bounds is impossible."""
        graph, rules = self.graph, self.graph.algebra
        for declaration in transformed:
            if not isinstance(declaration, Declaration) or declaration.declared is None:
                continue
            definition = graph.definition(declaration)
            counters = [rules.counter(size) for size in rules.shape(definition)]
            for limit, order in ((declaration.declared.lower, -1), (declaration.declared.upper, 1)):
                if limit is None:
                    continue
                value, end = rules.element(definition, *counters), graph.expression(limit)
                pair = (value, rules.element(end, *counters) if end.type.ndim else end)[::order]
                if not self._is_nonnegative(rules.subtract(pair[1], pair[0])):
                    broken = rules.negation(rules.at_most(*pair))
                    yield self.factor(counters, [broken], rules.number(-float("inf")), declaration.span)

    def _is_nonnegative(self, node: Expr) -> bool:
        rules = self.graph.algebra
        if node.op in ("total", "choice"):
            return all(map(self._is_nonnegative, node.args[1:]))
        return (
            all(map(self._is_nonnegative, node.args)) if node.op in ("sum", "product") else rules.is_nonnegative(node)
        )

    def _read_by(self, *nodes: Expr) -> set[str]:
        """The unknowns that they read; or all of them, if they read none and still cannot be rewritten."""
        return {declaration.name for declaration in self.graph.variables(*nodes)} & self.unknowns.keys() or {
            *self.unknowns
        }

    def factor(
        self,
        counters: Sequence[Expr],
        conditions: Sequence[Expr],
        value: Expr,
        span: Span,
        cell: Expr | None = None,
        wrap: Callable[[Expression, Expression], Expression] | None = None,
    ) -> Factor:
        """Conditions stand as early among the loops as they can. Those on unknowns become part of the value.

        With `wrap`, the value is what that makes of it and of `cell`.
        """
        looped = {counter: variable(self.names.fresh("i")) for counter in counters}
        writer, waiting = _Inliner(self, span, looped), list(conditions)
        nest, inner, shifts = list[Loop | Expression](), list[Expression](), dict[str, Expression]()

        def written(node: Expr, kind: Type | None = None) -> Expression:
            try:
                return algebra.substitute(writer.value(gathered(self.graph.algebra, node), kind), shifts)
            except Inexpressible:
                raise NotSummable(self._read_by(node), span) from None

        for depth in range(len(counters) + 1):
            while waiting and waiting[0].counters <= set(counters[:depth]):
                condition = written(waiting.pop(0))
                (inner if inner or self._reads_unknown(condition) else nest).append(condition)
            if depth < len(counters):
                name = algebra.key(looped[counters[depth]])
                nest.append(self._loop(name, written(counters[depth].args[1]), inner, shifts, span))
        body = within_support(written(value, REAL), self.unknowns)
        return Factor(tuple(nest), wrap(body, written(cell)) if wrap and cell else body, span).only_if(inner)

    def _loop(
        self, name: str, count: Expression, inner: list[Expression], shifts: dict[str, Expression], span: Span
    ) -> Loop:
        """A loop whose length is unknown becomes one over its widest range, with conditions.

        For `y[(s + 1):T]`, that is from `y[i + s]` with i in 1:(T - s) to `y[i]` with i in 2:T and i > s.
        """
        if not self._reads_unknown(count):
            return Loop(name, integer(1), count)
        start, ranges = Affine(0, {}), dict[str, tuple[Expression, Expression]]()
        for key, (coefficient, atom) in affine(count).atoms.items():
            if read := as_read(atom, self.unknowns):
                ranges[key] = read.unknown.low, read.unknown.high
                start -= affine(atom) * min(coefficient, 0)
            elif self._reads_unknown(atom):
                raise NotSummable(algebra.names(atom) & self.unknowns.keys(), span)
        end, own = affine(count) + start, variable(name)
        shifts[name] = (affine(own) - start).expression
        if start.atoms:
            inner.append(operation(own, ">", start.expression))
        if self._reads_unknown(end.expression):
            inner.append(operation(own, "<=", end.expression))
        return Loop(
            name, (algebra.least(start, ranges) + 1).expression, (algebra.least(end * -1, ranges) * -1).expression
        )

    def _reads_unknown(self, node: Node) -> bool:
        return not algebra.names(node).isdisjoint(self.unknowns)

    def as_function(self, node: Expr, span: Span, looped: Mapping[Expr, Expression]) -> Expression:
        """A call of a new function that computes the node. Elements of unknowns are passed to it one by one."""
        fresh = iter(lambda: self.names.fresh("j"), None)
        statements, (value,) = TreeWriter(self.graph.algebra, span, fresh, looped).write(node)
        body = within_support(tree.Block(span, [*statements, tree.Return(span, value)]), self.unknowns)
        own = {part.name for part in tree.walk(body) if isinstance(part, Declaration)}
        passed: dict[str, tuple[str, Expression]] = {}

        def pass_in(part: Node) -> Node | None:
            if (read := as_read(part, self.unknowns)) and own.isdisjoint(algebra.names(*read.indices)):
                if read.key not in passed:
                    passed[read.key] = self.names.fresh("state"), read.unknown.at(read.indices)
                return variable(passed[read.key][0])
            if isinstance(part, tree.Variable) and part.name not in own:
                passed.setdefault(part.name, (part.name, part))
            return None

        body = algebra.replace(body, pass_in)
        fixed = {
            declaration.name
            for declaration in mentioned(body)
            if declaration and declaration.origin in tree.DATA_BLOCKS
        }
        arguments = [
            Declaration(span, name, _unsized(given.type, span), origin="argument", data_only=name in fixed)
            for name, given in passed.values()
        ]
        function = tree.FunctionDefinition(span, self.names.fresh("term"), _unsized(node.type, span), arguments, body)
        self.functions.append(function)
        return tree.Call(
            span, function.name, [given for _, given in passed.values()], resolved=function, type=node.type
        )


def _unsized(kind: Type, span: Span) -> tree.DeclaredType:
    return tree.DeclaredType(span, kind.base, kind.rank, elements=[_unsized(member, span) for member in kind.elements])


class _Inliner(TreeWriter):
    """Writes a value as one expression, with no statements before it. What needs a loop becomes a function."""

    def __init__(self, reader: Reader, span: Span, looped: Mapping[Expr, Expression]) -> None:
        super().__init__(reader.graph.algebra, span, iter(()), {})
        self.reader, self.looped, self.known = reader, looped, dict(looped)

    def value(self, node: Expr, kind: Type | None = None) -> Expression:
        if node.op == "undefined" and node.type.is_scalar:
            node = self.algebra.number(_UNASSIGNED_INT if node.type == INT else float("nan"))
        if node.op in ("total", "array", "updated", "undefined") and node not in self.known:
            if any(part.stored for part in walk(node)):
                raise Inexpressible(node.op)
            self.known[node] = self.reader.as_function(node, self.span, self.looped)
        found = tree.clone(self.known[node]) if node in self.known else self._written(node, kind or node.type)
        return promoted(found, kind or node.type)
