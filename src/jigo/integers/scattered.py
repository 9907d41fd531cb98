"""The elements of a container that was filled through an array of indices, as missing values usually are.

After `x[where] = part`, or a loop of `x[where[m]] = part[m]`, the element x[n] is part[m] for the last m with
where[m] = n, and otherwise what it was before. That m depends on the data alone, so it is found once.
"""

from __future__ import annotations

from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, walk
from jigo.library.types import INT, array_of


def gathered(algebra: Algebra, node: Expr) -> Expr:
    """The expression with every such element replaced."""
    while found := {
        part: value for part in walk(node) if part.op == "element" and (value := _element(algebra, part)) is not None
    }:
        if (replaced := algebra.substitute(node, found)) is node:
            break
        node = replaced
    return node


def _element(algebra: Algebra, node: Expr) -> Expr | None:
    container, *indices = node.args
    if (found := _assignments(algebra, container)) is None:
        return None
    before, counter, places, part = found
    if len(places) > len(indices):
        return None
    is_there = algebra.all_of(map(algebra.equal, places, indices))
    passes = algebra.array([counter], algebra.choice(is_there, counter, algebra.zero), array_of(INT))
    last = algebra.choice(algebra.count(counter), algebra.call("max", passes), algebra.zero)
    written = algebra.substitute(algebra.element(part, *indices[len(places) :]), {counter: last})
    return algebra.choice(last, written, algebra.element(before, *indices))


def _assignments(algebra: Algebra, container: Expr) -> tuple[Expr, Expr, list[Expr], Expr] | None:
    """The earlier value; a counter; and for each of its passes the indices that are written, and the part."""
    if container.op == "updated" and len(container.args) == 3 and container.args[2].type.ndim:
        before, parts, where = container.args
        counter = algebra.counter(algebra.shape(where)[0])
        return before, counter, [algebra.element(where, counter)], algebra.element(parts, counter)
    after = container.stored
    if after is None or container.args or len(after.sources) != 1 or (loop := after.sources[0].stored) is None:
        return None
    if len(loop.sources) != 2 or len(loop.counters) != 1:
        return None
    (before, updated), (own,) = loop.sources, loop.counters
    if updated.op != "updated" or updated.args[0] is not after.sources[0]:
        return None
    _, part, *places = updated.args
    if any(node.stored for node in walk(own, part, *places)) or not all(place.type.is_scalar for place in places):
        return None
    counter = algebra.counter(own.args[1])
    part, *places = (algebra.substitute(value, {own: counter}) for value in (part, *places))
    return before, counter, places, part
