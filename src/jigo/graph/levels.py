"""From the roles of terms to the levels of parameters: latent or top-level, and with a stated or a flat prior."""

from __future__ import annotations

from collections.abc import Iterator

from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr
from jigo.graph.model_graph import ModelGraph
from jigo.graph.verdicts import Role, Roles, Verdict
from jigo.syntax.tree import Declaration


def levels(graph: ModelGraph, verdicts: tuple[Verdict, ...]) -> Roles:
    stated: dict[Declaration, list[Verdict]] = {}
    for verdict in verdicts:
        for variable in {part.variable for part in verdict.subjects}:
            stated.setdefault(variable, []).append(verdict)
    latent = {variable for variable, own in stated.items() if any(verdict.role is not Role.PRIOR for verdict in own)}
    parameters = graph.program.parameters
    return Roles(
        verdicts,
        latents=tuple(variable for variable in parameters if variable in latent),
        top_level=tuple(variable for variable in parameters if variable not in latent),
        flat=tuple(variable for variable in parameters if variable not in stated),
        partly_flat=tuple(
            variable
            for variable in parameters
            if variable in stated and not _is_covered(graph, variable, stated[variable])
        ),
    )


def _is_covered(graph: ModelGraph, variable: Declaration, verdicts: list[Verdict]) -> bool:
    """Whether the terms reach from the first element to the last, along the first dimension."""
    algebra = graph.algebra
    if not (shape := algebra.shape(algebra.variable(variable))):
        return True
    ranges = list(_ranges(graph, variable, verdicts, shape[0]))
    ranges.sort(key=lambda ends: ends[0].number or float("inf"))
    reached = algebra.zero
    for low, high in ranges * 2:  # the order of ends that are not numbers is unknown
        if not _is_below(algebra, algebra.add(reached, algebra.one), low) and not _is_below(algebra, high, reached):
            reached = high
    return not _is_below(algebra, reached, shape[0])


def _is_below(algebra: Algebra, left: Expr, right: Expr) -> bool:
    """Whether it is so for large sizes. Sizes with different names are taken to agree."""
    gap = algebra.subtract(right, left)
    if gap.number is not None:
        return gap.number > 0
    return all(
        algebra.coefficient(part)[0] > 0
        for part in (gap.args if gap.op == "sum" else (gap,))
        if part.args or part.variable
    )


def _ranges(
    graph: ModelGraph, variable: Declaration, verdicts: list[Verdict], size: Expr
) -> Iterator[tuple[Expr, Expr]]:
    """The first and last index of each run of elements with a distribution. Indices from data are trusted to be all."""
    algebra = graph.algebra
    for factor in (factor for verdict in verdicts for factor in graph.factors_of(verdict.term)):
        if factor.tail:
            continue
        for read in graph.reads(factor.variate or factor.value):
            if read.variable is not variable:
                continue
            index = read.indices[0] if read.indices else None
            counters = list(index.counters) if index else []
            if index and not counters and not any(inner.indices for inner in graph.reads(index)):
                yield index, index
            elif index and len(counters) == 1 and not (offset := algebra.subtract(index, counters[0])).counters:
                yield algebra.add(algebra.one, offset), algebra.add(counters[0].args[1], offset)
            elif index and index.op == "element" and index.args[0].op == "literal":
                yield from ((position, position) for position in index.args[0].args)
            else:
                yield algebra.one, size
