"""Variable elimination on whole arrays: the order of the sums, and the factors that enter each.

An array is summed in one step if each factor reads one element of it (a plate), or two neighbours along one axis (a
chain). The other unknowns that those factors read are the step's parents. Its result is a table over their states,
which is a factor for later steps. See Obermeyer and others (2019), "Tensor variable elimination for plated factor
graphs", and Gorinova and others (2022), "Conditional independence by typing".
"""

from __future__ import annotations

import copy
import itertools
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jigo.integers import algebra
from jigo.integers.algebra import Names, Ranges, affine, decide, integer, key, normal, operation, variable
from jigo.integers.factors import Factor, Loop, Nest, NotSummable, Read, Unknown, Unknowns, with_states
from jigo.syntax.tree import Expression, Span


class Parent(NamedTuple):
    """An element of another unknown, in terms of the step's cell. Where `exists` is false, nothing reads it."""

    read: Read
    state: str
    exists: Expression | None


class Table(NamedTuple):
    """A factor whose passes cannot be found from the cell, so that they are first added up by cell and by states."""

    name: str
    factor: Factor
    cell: tuple[Expression, ...]
    states: tuple[tuple[str, Unknown], ...]


@dataclass
class Step:
    """The sum over one unknown. Its factors are in terms of the variables `cell`, `state`, `previous` and `parents`.

    `single` factors read one element. `pairs` also read the one before it along `axis`.
    """

    unknown: Unknown
    cell: tuple[str, ...]
    state: str
    previous: str
    span: Span
    axis: int | None = None
    parents: list[Parent] = field(default_factory=list)
    single: list[Factor] = field(default_factory=list)
    pairs: list[Factor] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    result: str = ""  # the name of the table of sums, if there are parents

    def loops(self, with_axis: bool = False) -> list[Loop]:
        sizes = enumerate(zip(self.cell, self.unknown.dimensions, strict=True))
        return [Loop(name, integer(1), size) for axis, (name, size) in sizes if with_axis or axis != self.axis]

    def ranges(self, is_pair: bool = False) -> Ranges:
        loops = enumerate(self.loops(with_axis=True))
        return {name: (integer(2 if is_pair and axis == self.axis else 1), size) for axis, (name, _, size) in loops}


def eliminate(unknowns: Unknowns, factors: list[Factor], names: Names) -> tuple[list[Step], list[Factor]]:
    """The steps, chosen greedily by the fewest parents, and the factors that are left, which read no unknown.

    NotSummable names unknowns of which at least one must be sampled.
    """
    remaining, steps = dict(unknowns), list[Step]()
    while remaining:
        own = {name: [factor for factor in factors if name in factor.names] for name in remaining}
        counts, obstacles = dict[str, int](), list[NotSummable]()
        for name in reversed(remaining):
            try:
                counts[name] = len(_step(remaining[name], own[name], remaining, copy.deepcopy(names)).parents)
            except NotSummable as obstacle:
                obstacles.append(obstacle)
        if not counts:
            raise NotSummable({name for obstacle in obstacles for name in obstacle.names}, obstacles[0].span)
        name = min(counts, key=counts.__getitem__)
        steps.append(step := _step(remaining[name], own[name], remaining, names))
        factors = [factor for factor in factors if name not in factor.names] + _results(step)
        del remaining[name]
    return steps, factors


def _step(unknown: Unknown, factors: list[Factor], unknowns: Unknowns, names: Names) -> Step:
    cell = tuple(names.fresh(f"{unknown.name}_index") for _ in unknown.dimensions)
    about_data = [factor.span for factor in factors if factor.term and factor.term.variate_reach.data_values]
    span = next(iter(about_data + [factor.span for factor in factors]), unknown.declaration.span)
    step = Step(unknown, cell, names.fresh(f"{unknown.name}_value"), names.fresh(f"{unknown.name}_before"), span)
    for factor in factors:
        _add(step, factor, unknowns, names)
    for parent in step.parents:
        if step.axis is not None and cell[step.axis] in algebra.names(*parent.read.indices):
            raise NotSummable({unknown.name, parent.read.unknown.name}, span)
    if step.parents:
        step.result = names.fresh(f"{unknown.name}_summed")
    return step


def _add(step: Step, factor: Factor, unknowns: Unknowns, names: Names) -> None:
    reads = factor.reads(unknowns)
    current, previous = _own_reads(step, [read for read in reads if read.unknown is step.unknown], factor.span)
    states = {current.key: (step.state, step.unknown)}
    if previous:
        states[previous.key] = step.previous, step.unknown
    solved = _solve(factor, current.indices, step.cell)
    nest = None if solved is None else _at_cell(step, factor, current.indices, solved, previous is not None)
    for read in reads:
        if read.unknown is not step.unknown:
            indices = _in_terms_of_cell(step, factor, current, read, solved or {})
            states[read.key] = _parent(step, Read(read.unknown, indices), names).state, read.unknown
    value = with_states(factor.value, {read: variable(state) for read, (state, _) in states.items()}, unknowns)
    if solved is None or nest is None:
        name, own = names.fresh(f"{step.unknown.name}_terms"), tuple(dict(states.values()).items())
        step.tables.append(Table(name, replace(factor, value=value), current.indices, own))
        places = [*map(variable, step.cell), *(unknown.position(variable(state)) for state, unknown in own)]
        local = Factor((), algebra.element(variable(name), places), factor.span)
    else:
        local = Factor(nest, algebra.substitute(value, solved), factor.span)
    (step.pairs if previous else step.single).append(local)


def _own_reads(step: Step, reads: list[Read], span: Span) -> tuple[Read, Read | None]:
    """The element that a factor belongs to and, in a chain, the one before it."""
    if len(reads) == 1:
        return reads[0], None
    for current, previous in itertools.permutations(reads) if len(reads) == 2 else ():
        gaps = [(affine(a) - affine(b)).number for a, b in zip(current.indices, previous.indices, strict=True)]
        if gaps.count(0) == len(gaps) - 1 and 1 in gaps and step.axis in (None, gaps.index(1)):
            step.axis = gaps.index(1)
            return current, previous
    raise NotSummable({step.unknown.name}, span)


def _solve(factor: Factor, indices: tuple[Expression, ...], cell: tuple[str, ...]) -> dict[str, Expression] | None:
    """The loop variables in terms of the cell, from indices such as `t + 1`. None if some index cannot be inverted."""
    looped, solved = set(factor.ranges), dict[str, Expression]()
    for index, name in zip(indices, cell, strict=True):
        form = affine(index)
        for loop in sorted(looped - solved.keys()):
            rest, sign = form.without(loop), form.coefficient(loop)
            if abs(sign) == 1 and looped.isdisjoint(algebra.names(rest.expression)):
                solved[loop] = ((affine(variable(name)) - rest) * sign).expression
    return solved if algebra.names(*indices) & looped <= solved.keys() else None


def _at_cell(
    step: Step, factor: Factor, indices: tuple[Expression, ...], solved: dict[str, Expression], is_pair: bool
) -> Nest | None:
    """The passes of a nest that belong to one cell. None if finding them would mean searching an outer loop."""
    nest, free = list[Loop | Expression](), set[str]()
    for item in factor.nest:
        if not isinstance(item, Loop):
            nest.append(algebra.substitute(item, solved))
            continue
        low, high = (normal(algebra.substitute(end, solved)) for end in item[1:])
        if item.name not in solved:
            nest.append(Loop(item.name, low, high))
            free.add(item.name)
        elif free.isdisjoint(algebra.names(low, high)):
            nest += [operation(solved[item.name], ">=", low), operation(solved[item.name], "<=", high)]
        else:
            return None
    for index, name in zip(indices, step.cell, strict=True):
        nest.append(operation(variable(name), "==", normal(algebra.substitute(index, solved))))
    return tuple(item for item in nest if isinstance(item, Loop) or not decide(item, step.ranges(is_pair)))


def _in_terms_of_cell(
    step: Step, factor: Factor, current: Read, read: Read, solved: dict[str, Expression]
) -> tuple[Expression, ...]:
    """A parent must be the same element for all the passes that belong to a cell."""
    looped = set(factor.ranges)
    known = {
        key(index): variable(name)
        for index, name in zip(current.indices, step.cell, strict=True)
        if looped & algebra.names(index)
    }
    indices = tuple(
        normal(algebra.substitute(algebra.replace(index, lambda node: known.get(key(node))), solved))
        for index in read.indices
    )
    if looped & algebra.names(*indices):
        raise NotSummable({step.unknown.name, read.unknown.name}, factor.span)
    return indices


def _parent(step: Step, read: Read, names: Names) -> Parent:
    for parent in step.parents:
        if parent.read.key == read.key:
            return parent
    conditions = [
        condition
        for index, size in zip(read.indices, read.unknown.dimensions, strict=True)
        for condition in (operation(index, ">=", integer(1)), operation(index, "<=", size))
        if not decide(condition, step.ranges())
    ]
    exists = algebra.conjunction(conditions) if conditions else None
    step.parents.append(Parent(read, names.fresh(f"{read.unknown.name}_given"), exists))
    return step.parents[-1]


def _results(step: Step) -> list[Factor]:
    """The table of sums as factors: one for each way in which the parents can exist or not."""
    cases: list[list[tuple[Nest, Expression]]] = []
    for (unknown, indices), _, exists in step.parents:
        place = unknown.position(unknown.at(indices))
        cases.append(
            [((), place)] if exists is None else [((exists,), place), ((algebra.negation(exists),), integer(1))]
        )
    loops, factors = step.loops(), []
    for case in itertools.product(*cases) if cases else ():
        places = [*(variable(loop.name) for loop in loops), *(place for _, place in case)]
        nest = (*loops, *(guard for guards, _ in case for guard in guards))
        factors.append(Factor(nest, algebra.element(variable(step.result), places), step.span))
    return factors
