"""The normal form of scalar arithmetic.

Its identities are those of the real numbers, wherever the program's own expression is finite: `x - x` is 0.
"""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Hashable, Iterable, Sequence

from jigo.graph.expression import BINDERS, Expr, Label, Stored
from jigo.library.types import INT, REAL, Type, common_type
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, FunctionDefinition

_BLOOM_BITS = 509
_LARGEST_INT = 2**31  # beyond Stan's own ints, a whole number is taken as real
_LARGEST_INT_POWER = 4  # `N * N` must remain a size
_FIRST_FRESH = 1000  # above the depth of any loop
_TESTS = ("logical_lt", "logical_lte", "logical_eq", "logical_negation")
_NO_COUNTERS: frozenset[Expr] = frozenset()


class Scalars:
    """Makes nodes, each only once."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Expr] = {}
        self._fresh = itertools.count(_FIRST_FRESH)
        self.sizes: set[Expr] = set()  # declared as sizes, and so not negative
        self.zero, self.one = self.number(0), self.number(1)

    def __len__(self) -> int:
        return len(self._nodes)

    def node(self, op: str, args: Sequence[Expr], kind: Type, label: Label = None) -> Expr:
        """A node as it is, with no simplification."""
        args = tuple(args)
        identity = (op, args, kind, repr(label) if isinstance(label, float) else label)
        if (found := self._nodes.get(identity)) is not None:
            return found
        own = label.name if isinstance(label, Declaration | FunctionDefinition | Stored) else label
        own_key = zlib.crc32(f"{op} {own}".encode())
        counters, leaves, binders, depth, size = _NO_COUNTERS, 0, 0, 0, 1
        for argument in args:
            if argument.counters:
                counters = counters | argument.counters if counters else argument.counters
            leaves |= argument.leaves
            binders, depth, size = max(binders, argument.binders), max(depth, argument.depth), size + argument.size
        if op in ("variable", "stored"):
            leaves |= leaf_bit(op, own)
        elif op in BINDERS:
            counters, binders = counters.difference(args[:-1]), binders + len(args) - 1
        key = hash((own_key, *(argument.key for argument in args)))
        node = self._nodes[identity] = Expr(op, args, kind, label, counters, key, leaves, binders, depth + 1, size)
        if op == "counter":
            node.counters = counters | {node}
        return node

    def number(self, value: float) -> Expr:
        if isinstance(value, int) or (abs(value) < _LARGEST_INT and value == int(value)):
            return self.node("number", (), INT, int(value))
        return self.node("number", (), REAL, float(value))

    def variable(self, declaration: Declaration) -> Expr:
        return self.node("variable", (), declaration.type, declaration)

    def counter(self, count: Expr, depth: int | None = None) -> Expr:
        """What runs from 1 to `count` in a loop inside `depth` others; with no depth, one that nothing uses yet."""
        if count.name == "max" and count.args[0] is self.zero:
            count = count.args[1]
        return self.node("counter", (self.one, count), INT, next(self._fresh) if depth is None else depth)

    def count(self, counter: Expr) -> Expr:
        """How many values it takes."""
        last = counter.args[1]
        if self.is_nonnegative(last):
            return last
        return self.zero if last.op == "number" else self.node("call", (self.zero, last), INT, "max")

    def coefficient(self, node: Expr) -> tuple[float, Expr]:
        """The node as a number times the rest."""
        if node.number is not None:
            return node.number, self.one
        if node.op == "product" and (first := node.args[0].number) is not None:
            return first, self._joined("product", node.args[1:])
        return 1, node

    def add(self, *summands: Expr) -> Expr:
        coefficients: dict[Expr, float] = {}
        for summand in summands:
            for part in summand.args if summand.op == "sum" else (summand,):
                coefficient, rest = self.coefficient(part)
                coefficients[rest] = coefficients.get(rest, 0) + coefficient
        parts = [self._scaled(coefficient, rest) for rest, coefficient in coefficients.items() if coefficient]
        return self._joined("sum", parts) if parts else self.zero

    def negative(self, node: Expr) -> Expr:
        return self.multiply(self.number(-1), node)

    def subtract(self, left: Expr, right: Expr) -> Expr:
        return self.add(left, self.negative(right))

    def multiply(self, *factors: Expr) -> Expr:
        """Like factors become powers. A number is distributed over a sum, and nothing else is."""
        coefficient: float = 1
        exponents: dict[Expr, float] = {}
        for factor in factors:
            for part in factor.args if factor.op == "product" else (factor,):
                if part.number is not None:
                    coefficient *= part.number
                elif part.op == "power" and (exponent := part.args[1].number) is not None:
                    exponents[part.args[0]] = exponents.get(part.args[0], 0) + exponent
                else:
                    exponents[part] = exponents.get(part, 0) + 1
        if not coefficient:
            return self.zero
        parts = [self.power(base, self.number(exponent)) for base, exponent in exponents.items() if exponent]
        if any(part.op in ("product", "number") for part in parts):  # as in sqrt(a * b)²
            return self.multiply(self.number(coefficient), *parts)
        if len(parts) == 1 and parts[0].op == "sum" and coefficient != 1:
            return self.add(*(self.multiply(self.number(coefficient), part) for part in parts[0].args))
        return self._scaled(coefficient, self._joined("product", parts) if parts else self.one)

    def divide(self, numerator: Expr, denominator: Expr) -> Expr:
        """The division of reals."""
        if numerator.number is not None and denominator.number:
            return self.number(numerator.number / denominator.number)
        return self.multiply(numerator, self.power(denominator, self.number(-1)))

    def power(self, base: Expr, exponent: Expr) -> Expr:
        degree = exponent.number
        if degree is None:
            return self.node("power", (base, exponent), REAL)
        if degree in (0, 1):
            return base if degree else self.one
        is_whole = isinstance(degree, int)
        if base.number is not None:
            try:
                return self.number(math.pow(base.number, degree))
            except (ValueError, OverflowError):
                pass
        elif base.op == "power" and (inner := base.args[1].number) is not None:
            if is_whole or inner % 2 or self.is_nonnegative(base.args[0]):  # but sqrt(x²) is |x|
                return self.power(base.args[0], self.number(inner * degree))
        elif base.op == "product" and (is_whole or all(map(self.is_nonnegative, base.args))):
            return self.multiply(*(self.power(factor, exponent) for factor in base.args))
        is_int = base.type == INT and is_whole and 0 < degree <= _LARGEST_INT_POWER
        return self.node("power", (base, exponent), INT if is_int else REAL)

    def _scaled(self, coefficient: float, rest: Expr) -> Expr:
        if coefficient == 1:
            return rest
        if rest is self.one:
            return self.number(coefficient)
        return self._joined("product", (self.number(coefficient), *(rest.args if rest.op == "product" else (rest,))))

    def _joined(self, op: str, parts: Sequence[Expr]) -> Expr:
        if len(parts) == 1:
            return parts[0]
        return self.node(op, ordered(parts), INT if all(part.type == INT for part in parts) else REAL)

    def is_nonnegative(self, node: Expr) -> bool:
        """Whether declarations and the ranges of counters prove it."""
        if node in self.sizes or node.op == "counter":
            return True
        if node.number is not None:
            return node.number >= 0
        if (variable := node.variable) and (declared := variable.declared):
            lower = tree.written_number(declared.lower) if declared.lower else None
            return declared.name in ("simplex", "positive_ordered") or (lower is not None and lower >= 0)
        if node.op == "sum" and (least := self._at_extreme(node)) is not None:
            return self.is_nonnegative(least)
        if node.op in ("sum", "product"):
            return all(map(self.is_nonnegative, node.args))
        if node.op == "power":
            return (node.args[1].number or 1) % 2 == 0 or self.is_nonnegative(node.args[0])
        if node.name == "max":
            return node.args[0] is self.zero
        return node.name in ("exp", "inv_logit", "abs", *tree.SIZE_QUERIES)

    def _at_extreme(self, total: Expr) -> Expr | None:
        """The sum with its innermost counter at the end of its range that makes that summand least."""
        parts = [(part, *self.coefficient(part)) for part in total.args]
        linear = [found for found in parts if found[2].op == "counter"]
        if not linear:
            return None
        chosen, coefficient, counter = max(linear, key=lambda found: len(found[2].counters))
        end = self.multiply(self.number(coefficient), counter.args[coefficient < 0])
        return self.add(end, *(part for part in total.args if part is not chosen))

    def less(self, left: Expr, right: Expr) -> Expr:
        if left.number is not None and right.number is not None:
            return self.number(int(left.number < right.number))
        if left.type == right.type == INT:
            if self.is_nonnegative(self.subtract(left, right)):
                return self.zero
            if self.is_nonnegative(self.subtract(right, self.add(left, self.one))):
                return self.one
        return self.node("call", (left, right), INT, "logical_lt")

    def at_most(self, left: Expr, right: Expr) -> Expr:
        if left.type == right.type == INT:  # no NaN
            return self.negation(self.less(right, left))
        return self.node("call", (left, right), INT, "logical_lte")

    def equal(self, left: Expr, right: Expr) -> Expr:
        if left.type == right.type == INT:
            if left is right:
                return self.one
            if self.less(left, right) is self.one or self.less(right, left) is self.one:
                return self.zero
        return self.node("call", ordered((left, right)), INT, "logical_eq")

    def negation(self, condition: Expr) -> Expr:
        if condition.number is not None:
            return self.number(int(condition.number == 0))
        if condition.name == "logical_negation" and _is_test(condition.args[0]):
            return condition.args[0]
        return self.node("call", (condition,), INT, "logical_negation")

    def truth(self, condition: Expr) -> Expr:
        """1 where it is not zero, and 0 where it is."""
        return condition if _is_test(condition) else self.negation(self.negation(condition))

    def all_of(self, conditions: Iterable[Expr]) -> Expr:
        result = self.one
        for condition in reversed(list(conditions)):
            result = self.choice(condition, result, self.zero)
        return result

    def choice(self, condition: Expr, then: Expr, otherwise: Expr) -> Expr:
        """`condition ? then : otherwise`, of any type."""
        if condition.number is not None:
            return then if condition.number else otherwise
        if condition.name == "logical_negation":
            return self.choice(condition.args[0], otherwise, then)
        if then.op == "choice" and then.args[0] is condition:
            then = then.args[1]
        if otherwise.op == "choice" and otherwise.args[0] is condition:
            otherwise = otherwise.args[2]
        if then is otherwise:
            return then
        if (then, otherwise) == (self.one, self.zero) and _is_test(condition):
            return condition
        return self.node("choice", (condition, then, otherwise), common_type(then.type, otherwise.type) or then.type)


def leaf_bit(op: str, name: object) -> int:
    """A leaf's bit in the Bloom filter."""
    return 1 << zlib.crc32(f"{op} {name}".encode()) % _BLOOM_BITS


def ordered(parts: Iterable[Expr]) -> list[Expr]:
    return sorted(parts, key=lambda part: (part.op != "number", part.key))


def _is_test(node: Expr) -> bool:
    """Whether it is 0 or 1."""
    if node.op == "choice":
        return all(map(_is_test, node.args[1:]))
    return node.name in _TESTS or node.number in (0, 1)
