"""Expressions of the graph back to checked syntax trees, which the compiler takes."""

from __future__ import annotations

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, Inexpressible, walk
from jigo.library import registry
from jigo.library.types import INT, REAL, Type
from jigo.syntax import tree
from jigo.syntax.operators import BINARY, PREFIX
from jigo.syntax.tree import Declaration, Expression, FunctionDefinition, Statement
from jigo.typecheck.names import CDF_ENDINGS, DENSITY_ENDINGS
from jigo.typecheck.scope import promoted

_SYMBOLS = {name: symbol for symbol, (name, _) in BINARY.items()} | {name: symbol for symbol, name in PREFIX.items()}
_SMALLEST_SHARED = 6  # nodes; the compiler finds smaller repeats by itself


@dataclass
class _Scope:
    """The body of a loop or of a branch."""

    counter: Expr | None = None
    statements: list[Statement] = field(default_factory=list)
    known: dict[Expr, Expression] = field(default_factory=dict)


class TreeWriter:
    """Writes totals and arrays as loops, and gives a local variable to what is used twice or would be repeated."""

    def __init__(
        self, algebra: Algebra, span: tree.Span, names: Iterator[str], given: Mapping[Expr, Expression]
    ) -> None:
        self.algebra, self.span, self.names = algebra, span, names
        self.scopes = [_Scope(known=dict(given))]
        self.uses: Counter[Expr] = Counter()
        self.unnamed: set[Expr] = set()  # being declared, so that their own sizes cannot name them

    def write(self, *roots: Expr) -> tuple[list[Statement], list[Expression]]:
        self._count_uses(*roots)
        values = [self.value(root) for root in roots]
        return self.scopes[0].statements, values

    def increment(self, counters: Sequence[Expr], conditions: Sequence[Expr], value: Expr) -> Statement:
        """A block that adds the value to the target, for all values of the counters at which no condition is zero."""
        self._count_uses(value, *conditions)

        def add(tests: Sequence[Expr]) -> None:
            if not tests:
                added = self.value(value, REAL)
                self.scopes[-1].statements.append(tree.Increment(self.span, added))
                return
            test = self.value(tests[0])
            self.scopes.append(_Scope())
            add(tests[1:])
            body = tree.Block(self.span, self.scopes.pop().statements)
            self.scopes[-1].statements.append(tree.If(self.span, test, body))

        self._loops(counters, lambda: add(conditions))
        return tree.Block(self.span, self.scopes[0].statements)

    def _count_uses(self, *roots: Expr) -> None:
        self.uses.update(part for node in walk(*roots) if node not in self.uses for part in set(node.args))

    def value(self, node: Expr, kind: Type | None = None) -> Expression:
        """A new tree for the node, promoted to `kind`."""
        known = ChainMap(*(scope.known for scope in self.scopes)).get(node)
        if known is not None:
            found = tree.clone(known)
        elif self._deserves_name(node):
            found = self._named(node)
        else:
            found = self._written(node, kind or node.type)
        return promoted(found, kind or node.type)

    def _deserves_name(self, node: Expr) -> bool:
        if node in self.unnamed or not node.type.is_numeric:
            return False
        if node.op in ("total", "array", "updated", "undefined"):
            return True
        is_computed = node.op in ("call", "user") and bool(node.type.ndim)
        if node.type == INT:  # which may be wanted as a real, without overflow
            return False
        return (is_computed and self._home(node) < len(self.scopes)) or (
            self.uses[node] > 1 and (is_computed or node.size >= _SMALLEST_SHARED)
        )

    def _home(self, node: Expr) -> int:
        """How many scopes to keep open: a value leaves the loops whose counters it lacks, but never a branch."""
        count = len(self.scopes)
        while (counter := self.scopes[count - 1].counter) is not None and counter not in node.counters:
            count -= 1
        return count

    def _named(self, node: Expr) -> Expression:
        home = self._home(node)
        inner, self.scopes = self.scopes[home:], self.scopes[:home]
        found = self.scopes[-1].known[node] = self._computed(node)
        self.scopes += inner
        return tree.clone(found)

    def _computed(self, node: Expr) -> Expression:
        if node.op == "total":
            total = self._local(node, self.value(self.algebra.zero, node.type))
            counters, summand = self.algebra.opened(node)
            self._count_uses(summand)

            def add() -> None:
                self._assign(total, self._call("add", tree.clone(total), self.value(summand, node.type)))

            self._loops(counters, add)
            return total
        if node.op == "array":
            array = self._local(node, None)
            counters, element = self.algebra.opened(node)
            self._count_uses(element)

            def fill() -> None:
                place = self._index(array, counters, node.type.scalar)
                self._assign(place, self.value(element, node.type.scalar))

            self._loops(counters[:: -1 if node.type.base == "matrix" else 1], fill)
            return array
        if node.op == "updated":
            old, part, *indices = node.args
            copy = self._local(node, self.value(old, node.type))
            kind = part.type if node.type.base == "int" else part.type.as_real
            self._assign(self._index(copy, indices, kind), self.value(part, kind))
            return copy
        return self._local(node, None if node.op == "undefined" else self._written(node, node.type))

    def _local(self, node: Expr, value: Expression | None) -> Expression:
        kind = node.type
        self.unnamed.add(node)
        sizes = [self.value(size) for size in self.algebra.shape(node)]
        self.unnamed.discard(node)
        declared = tree.DeclaredType(self.span, kind.base, kind.rank, sizes[: kind.rank], sizes[kind.rank :])
        variable = Declaration(self.span, next(self.names), declared, value, type=kind)
        self.scopes[-1].statements.append(variable)
        return self._variable(variable)

    def _variable(self, variable: Declaration) -> Expression:
        return tree.Variable(self.span, variable.name, variable, type=variable.type)

    def _assign(self, target: Expression, value: Expression) -> None:
        self.scopes[-1].statements.append(tree.Assign(self.span, tree.clone(target), value))

    def _index(self, container: Expression, indices: Sequence[Expr], kind: Type) -> Expression:
        return tree.Index(self.span, tree.clone(container), [self.value(index) for index in indices], type=kind)

    def _loops(self, counters: Sequence[Expr], body: Callable[[], None]) -> None:
        if not counters:
            body()
            return
        low, high = (self.value(end) for end in counters[0].args)
        variable = Declaration(self.span, next(self.names), None, origin="loop", type=INT)
        self.scopes.append(_Scope(counters[0], known={counters[0]: self._variable(variable)}))
        self._loops(counters[1:], body)
        block = tree.Block(self.span, self.scopes.pop().statements)
        self.scopes[-1].statements.append(tree.For(self.span, variable, low, high, block))

    def _written(self, node: Expr, kind: Type) -> Expression:
        span, label = self.span, node.label
        match node.op, label:
            case "number", int() if kind == INT:
                return tree.IntLiteral(span, label, type=INT)
            case "number", int() | float():
                is_nan = math.isnan(label)
                return self._call("not_a_number") if is_nan else tree.RealLiteral(span, float(label), type=REAL)
            case "variable", Declaration():
                return self._variable(label)
            case "function", FunctionDefinition():
                return tree.FunctionReference(span, label.name, label, type=node.type)
            case "user", FunctionDefinition():
                arguments = list(map(self.value, node.args, label.type.elements))
                return tree.Call(span, label.name, arguments, None, _has_bar(label.name), label, type=node.type)
            case "call", str():
                return self._call(label, *map(self.value, node.args))
            case "sum", _:
                return self._sum(node, kind)
            case "power", _ if kind != INT and (node.args[1].number or 0) >= 0:
                return self._call("pow", *(self.value(part, REAL) for part in node.args))
            case "product" | "power", _:
                return self._product(node, kind)
            case "element", _:
                return self._index(self.value(node.args[0]), node.args[1:], node.type)
            case "member", int():
                return tree.TupleIndex(span, self.value(node.args[0]), label, type=node.type)
            case "choice", _:
                return self._choice(node)
            case "literal", _ if node.type.base == "tuple" and not node.type.rank:
                return tree.TupleLiteral(span, list(map(self.value, node.args, node.type.elements)), type=node.type)
            case "literal", _:
                literal = tree.ArrayLiteral if node.type.rank else tree.RowLiteral
                return literal(span, [self.value(part, node.type.element) for part in node.args], type=node.type)
        raise Inexpressible(str(node.op))

    def _call(self, name: str, *arguments: Expression) -> Expression:
        resolved = registry.resolve(name, [argument.type for argument in arguments])
        assert resolved is not None
        given = list(map(promoted, arguments, resolved.arguments))
        return tree.Call(self.span, name, given, _SYMBOLS.get(name), _has_bar(name), resolved, type=resolved.result)

    def _chain(self, name: str, operands: Sequence[Expression]) -> Expression:
        """A balanced tree, since a long chain would nest too deeply."""
        if len(operands) == 1:
            return operands[0]
        half = (len(operands) + 1) // 2
        return self._call(name, self._chain(name, operands[:half]), self._chain(name, operands[half:]))

    def _sum(self, node: Expr, kind: Type) -> Expression:
        added = [self.value(part, kind) for part in node.args if not self.algebra.coefficient(part)[0] < 0]
        taken = [self.algebra.negative(part) for part in node.args if self.algebra.coefficient(part)[0] < 0]
        if not taken:
            return self._chain("add", added)
        less = self._chain("add", [self.value(part, kind) for part in taken])
        return self._call("subtract", self._chain("add", added), less) if added else self._call("minus", less)

    def _product(self, node: Expr, kind: Type) -> Expression:
        above, below = [], []
        for part in node.args if node.op == "product" else (node,):
            degree = part.args[1].number if part.op == "power" else None
            if degree is not None and degree < 0:
                below.append(self.value(self.algebra.power(part.args[0], self.algebra.number(-degree)), REAL))
            elif isinstance(degree, int) and kind == INT:
                above += [self.value(part.args[0]) for _ in range(degree)]
            else:
                above.append(self.value(part, kind))
        numerator = self._chain("multiply", above or [self.value(self.algebra.one, REAL)])
        return self._call("divide", numerator, self._chain("multiply", below)) if below else numerator

    def _choice(self, node: Expr) -> Expression:
        test = self.value(node.args[0] if node.args[0].type == INT else self.algebra.truth(node.args[0]))
        scopes, values = [], []
        for branch in node.args[1:]:
            self.scopes.append(_Scope())
            values.append(self.value(branch, node.type))
            scopes.append(self.scopes.pop())
        if not any(scope.statements for scope in scopes):
            return tree.Conditional(self.span, test, *values, type=node.type)
        if not node.type.is_numeric:
            raise Inexpressible("a choice between tuples")
        result = self._local(node, None)
        blocks = [
            tree.Block(self.span, [*scope.statements, tree.Assign(self.span, tree.clone(result), value)])
            for scope, value in zip(scopes, values, strict=True)
        ]
        self.scopes[-1].statements.append(tree.If(self.span, test, *blocks))
        return result


def _has_bar(name: str) -> bool:
    return name.endswith((*DENSITY_ENDINGS, *CDF_ENDINGS))
