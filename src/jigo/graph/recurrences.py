"""Closed forms for the variables that a loop changes: sums, and containers that it fills one index at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from jigo.graph import containers
from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, Label, walk

# The value after a given number of passes.
Solution = Callable[[Expr], Expr]


class Carried(NamedTuple):
    """One pass of the loop takes a variable from `placeholder` to `updated`."""

    placeholder: Expr
    initial: Expr
    updated: Expr


def solve(algebra: Algebra, counter: Expr, carried: Sequence[Carried], is_solvable: bool) -> list[Expr]:
    """Each variable's value after the loop. A placeholder's record gets its closed form, if it has one."""
    count, results = counter.args[1], {}
    for variable in carried:
        assert variable.placeholder.stored
        variable.placeholder.stored.sources += variable.initial, variable.updated
    unsolved = list(carried) if is_solvable else []
    while unsolved:
        records = {variable.placeholder.label for variable in unsolved}
        found: dict[Expr, Expr] = {}
        for variable in unsolved:
            placeholder = variable.placeholder
            if _reads(variable.updated, records - {placeholder.label}):
                continue
            if solution := _solution(algebra, counter, variable):
                if _reads(closed := solution(algebra.subtract(counter, algebra.one)), records):
                    continue  # through its own sizes
                assert placeholder.stored
                found[placeholder] = placeholder.stored.closed = closed
                results[placeholder] = solution(count)
        if not found:
            break
        unsolved = [
            variable._replace(updated=algebra.substitute(variable.updated, found))
            for variable in unsolved
            if variable.placeholder not in found
        ]
    return [results.get(variable.placeholder) or _after(algebra, count, variable.placeholder) for variable in carried]


def _after(algebra: Algebra, count: Expr, placeholder: Expr) -> Expr:
    record = placeholder.stored
    assert record is not None
    last = replace(record, counters=record.counters[:-1], sources=[placeholder], controls=[count])
    return algebra.stored(last, placeholder.type)


def _reads(value: Expr, records: Collection[Label]) -> bool:
    return bool(records) and any(node.stored and node.label in records for node in walk(value))


def _solution(algebra: Algebra, counter: Expr, variable: Carried) -> Solution | None:
    placeholder, initial, updated = variable
    if updated is placeholder:
        return lambda passes: initial
    if not placeholder.type.is_numeric:
        return None
    if updated.op == "updated" and updated.args[0] is placeholder:
        indices = updated.args[2:]
        if all(index.type.is_scalar and counter not in index.counters for index in indices):
            # Only one part changes, as in `for (k in 1:K) mu[n] += x[n, k] * b[k]`.
            own = _summed(algebra, counter, variable, indices)
            return own and (lambda passes: containers.update(algebra, initial, indices, own(passes), placeholder.type))
    return _filled(algebra, counter, variable) or _summed(algebra, counter, variable, ())


def _summed(algebra: Algebra, counter: Expr, variable: Carried, indices: Sequence[Expr]) -> Solution | None:
    """The part at these indices, if each pass only adds to it."""
    placeholder, initial, updated = variable
    inner = [algebra.counter(size) for size in algebra.shape(placeholder)[len(indices) :]]
    old, new, first = (algebra.element(value, *indices, *inner) for value in (placeholder, updated, initial))
    step = _difference(algebra, new, old)
    if any(_reads(value, {placeholder.label}) for value in (step, *indices)):
        return None
    kind = algebra.element(placeholder, *indices).type

    def after(passes: Expr) -> Expr:
        earlier = algebra.counter(passes)
        total = algebra.total(earlier, algebra.substitute(step, {counter: earlier}))
        return algebra.array(inner, algebra.add(first, total), kind)

    return after


def _difference(algebra: Algebra, new: Expr, old: Expr) -> Expr:
    """new - old, taken inside the choices that hold `old`."""
    parts = new.args if new.op == "sum" else (new,)
    for part in parts:
        if part.op == "choice" and any(node is old for node in walk(*part.args[1:])):
            inside = algebra.choice(part.args[0], *(_difference(algebra, branch, old) for branch in part.args[1:]))
            return algebra.add(inside, *(other for other in parts if other is not part))
    return algebra.subtract(new, old)


def _filled(algebra: Algebra, counter: Expr, variable: Carried) -> Solution | None:
    """The container, if pass i writes only at i + c along one dimension, and reads it nowhere else."""
    placeholder, initial, updated = variable
    indices = [algebra.counter(size) for size in algebra.shape(placeholder)]
    if not indices:
        return None
    old, new = (algebra.element(value, *indices) for value in (placeholder, updated))
    for test in [node for node in walk(new) if node.name == "logical_eq" and counter in node.counters]:
        for axis, index in enumerate(indices):
            # The test is index == counter + offset.
            offset = algebra.subtract(test.args[test.args[0] is index], counter)
            if index not in test.args or not offset.counters.isdisjoint((counter, *indices)):
                continue
            if algebra.substitute(new, {test: algebra.zero}) is not old or _reads(offset, {placeholder.label}):
                continue
            own_pass = algebra.subtract(index, offset)
            written = algebra.substitute(algebra.substitute(new, {test: algebra.one}), {counter: own_pass})
            if _reads_only_at(written, placeholder, axis, index):
                written = algebra.substitute(written, {placeholder: initial})
                kept = algebra.element(initial, *indices)
                return lambda passes: algebra.array(
                    indices,
                    algebra.choice(containers.within(algebra, own_pass, passes), written, kept),
                    placeholder.type,
                )
    return None


def _reads_only_at(value: Expr, placeholder: Expr, axis: int, index: Expr) -> bool:
    readers = (node for node in walk(value) if any(part.label is placeholder.label for part in node.args))
    return all(node.op == "element" and node.args[1 + axis : 2 + axis] == (index,) for node in readers)
