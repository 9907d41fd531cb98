"""Sums and arrays over counters, and substitution."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from jigo.graph.expression import BINDERS, Expr, Stored
from jigo.graph.scalars import Scalars, leaf_bit, ordered
from jigo.library.types import INT, REAL, Type, array_of


class Binders(Scalars, ABC):
    """Before using the body of a total or an array in another expression, call `opened`.

    A factor that a total's counter does not reach moves out of it, and so is evaluated even if the range is empty.
    """

    def __init__(self) -> None:
        super().__init__()
        self.declared_shapes: dict[Expr, tuple[Expr, ...]] = {}

    @abstractmethod
    def call(self, name: str, *arguments: Expr) -> Expr: ...

    @abstractmethod
    def element(self, container: Expr, *indices: Expr) -> Expr: ...

    @abstractmethod
    def shape(self, container: Expr) -> tuple[Expr, ...]: ...

    def total(self, counter: Expr, summand: Expr) -> Expr:
        """The sum over the counter's range. It is split over a sum, and factors free of the counter move out."""
        if counter not in summand.counters or self.count(counter) is self.zero:
            return self.multiply(self.count(counter), summand)
        if summand.op == "sum":
            return self.add(*(self.total(counter, part) for part in summand.args))
        factors = summand.args if summand.op == "product" else (summand,)
        if outside := [factor for factor in factors if counter not in factor.counters]:
            inside = self.multiply(*(factor for factor in factors if counter in factor.counters))
            return self.multiply(*outside, self.total(counter, inside))
        return self._bound("total", (counter,), summand, summand.type)

    def sum_over(self, shape: Sequence[Expr], summand: Callable[..., Expr]) -> Expr:
        """The sum of `summand(*indices)` over all indices of a container with these sizes."""
        counters = [self.counter(size) for size in shape]
        result = summand(*counters)
        for counter in reversed(counters):
            result = self.total(counter, result)
        return result

    def array(self, counters: Sequence[Expr], element: Expr, kind: Type) -> Expr:
        """The container of type `kind` with one scalar for each value of the counters."""
        if not counters:
            return element
        if element.op == "element" and element.args[-len(counters) :] == tuple(counters):
            base, *leading = element.args[: -len(counters)]
            if all(part.counters.isdisjoint(counters) for part in (base, *leading)):
                whole = self.element(base, *leading)
                if whole.type.as_real == kind.as_real and self.shape(whole) == tuple(map(self.count, counters)):
                    return whole
        return self._bound("array", counters, element, kind)

    def _bound(self, op: str, counters: Sequence[Expr], body: Expr, kind: Type) -> Expr:
        """Bound counters are numbered by the nesting under them, so equal expressions are one node.

        See Axelsson and Claessen (2013), Using circular programs for higher-order syntax.
        """
        under = max(part.binders for part in (*counters, body))
        renamed = {
            counter: self.node("counter", counter.args, INT, -under - 1 - place)
            for place, counter in enumerate(counters)
        }
        return self.node(op, [self._renamed(part, renamed) for part in (*counters, body)], kind)

    def _renamed(self, root: Expr, counters: Mapping[Expr, Expr]) -> Expr:
        done = dict(counters)

        def visit(node: Expr) -> Expr:
            if node.counters.isdisjoint(counters):
                return node
            if node not in done:
                parts = [visit(argument) for argument in node.args]
                is_symmetric = node.op in ("sum", "product") or node.name == "logical_eq"
                done[node] = self.node(node.op, ordered(parts) if is_symmetric else parts, node.type, node.label)
            return done[node]

        return visit(root)

    def opened(self, binder: Expr, depth: int | None = None) -> tuple[tuple[Expr, ...], Expr]:
        """The counters and the body of a total or an array, with new counters, or with those from `depth` on."""
        *bound, body = binder.args
        counters = [self.counter(old.args[1], None if depth is None else depth + k) for k, old in enumerate(bound)]
        return tuple(counters), self._renamed(body, dict(zip(bound, counters, strict=True)))

    def substitute(self, root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
        """The expression with these nodes replaced, in normal form. It does not look inside stored values."""
        done = dict(replacements)
        counters = {old for old in replacements if old.op == "counter"}
        others = [old for old in replacements if old.op != "counter"]
        stored = {old.stored: old for old in others if old.stored}

        def may_hold(node: Expr, old: Expr) -> bool:
            if old.stored:  # whatever its counters have become
                return bool(node.leaves & leaf_bit(old.op, old.stored.name))
            return node.leaves & old.leaves == old.leaves and old.counters <= node.counters

        def visit(node: Expr) -> Expr:
            if node in done:
                return done[node]
            if node.counters.isdisjoint(counters) and not any(may_hold(node, old) for old in others):
                return node
            if node.op in BINDERS:
                fresh, body = self.opened(node)
                parts = [visit(part) for part in (*fresh, body)]
            else:
                parts = [visit(argument) for argument in node.args]
            if node.stored in stored:  # the same value in another pass of its loop
                old = stored[node.stored]
                done[node] = self.substitute(replacements[old], dict(zip(old.args, parts, strict=True)))
            else:
                done[node] = self.rebuilt(node, parts)
            return done[node]

        return visit(root)

    def rebuilt(self, node: Expr, parts: Sequence[Expr]) -> Expr:
        """The node's operation on other arguments."""
        match node.op, node.label:
            case "sum", _:
                return self.add(*parts)
            case "product", _:
                return self.multiply(*parts)
            case "power", _:
                return self.power(*parts)
            case "call", str(name):
                return self.call(name, *parts)
            case "element", _:
                return self.element(*parts)
            case "choice", _:
                return self.choice(*parts)
            case "total", _:
                return self.total(*parts)
            case "array", _:
                return self.array(parts[:-1], parts[-1], node.type)
            case "member", int(position):
                return self.member(parts[0], position)
        return self.node(node.op, parts, node.type, node.label)

    def member(self, record: Expr, position: int) -> Expr:
        if record.op == "literal":
            return record.args[position - 1]
        return self.node("member", (record,), record.type.elements[position - 1], position)

    def stored(self, record: Stored, kind: Type) -> Expr:
        return self.node("stored", record.counters, kind, record)

    def span(self, first: Expr, last: Expr) -> Expr:
        """The ints from `first` to `last`."""
        offset = self.subtract(first, self.one)
        counter = self.counter(self.subtract(last, offset))
        return self.array((counter,), self.add(counter, offset), array_of(INT))

    def elementwise(self, container: Expr) -> Expr:
        """A container as an array of its elements. Equal containers give one node, however they were written."""
        if not container.type.is_numeric:
            return container
        counters = [self.counter(size) for size in self.shape(container)]
        return self.array(counters, self.element(container, *counters), container.type)

    def same(self, left: Expr, right: Expr) -> bool:
        """Whether two scalars, or all the elements of two containers, are equal in normal form."""
        return left is right or self.elementwise(left) is self.elementwise(right)

    def undefined(self, kind: Type = REAL, shape: Sequence[Expr] = ()) -> Expr:
        return self.node("undefined", shape, kind)
