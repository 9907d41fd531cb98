"""From the roles of terms to the levels of parameters: latent or top-level, and with a stated or a flat prior."""

from __future__ import annotations

from jigo.graph.term import Term
from jigo.graph.verdicts import Role, Roles, Verdict
from jigo.syntax import tree
from jigo.syntax.tree import Declaration


def levels(program: tree.Program, verdicts: tuple[Verdict, ...]) -> Roles:
    stated: dict[Declaration, list[Verdict]] = {}
    for verdict in verdicts:
        for variable in {part.variable for part in verdict.subjects}:
            stated.setdefault(variable, []).append(verdict)
    latent = {variable for variable, own in stated.items() if any(verdict.role is not Role.PRIOR for verdict in own)}
    parameters = program.parameters
    return Roles(
        verdicts,
        latents=tuple(one for one in parameters if one in latent),
        top_level=tuple(one for one in parameters if one not in latent),
        flat=tuple(one for one in parameters if one not in stated),
        partly_flat=tuple(one for one in parameters if one in stated and not _is_covered(one, stated[one])),
    )


def _is_covered(variable: Declaration, verdicts: list[Verdict]) -> bool:
    """Whether the terms reach from the first element to the last, along the first dimension."""
    sizes = [*variable.declared.dimensions, *variable.declared.sizes] if variable.declared else []
    if not sizes:
        return True
    last = sizes[0].value if isinstance(sizes[0], tree.IntLiteral) else None
    ranges = []
    for verdict in verdicts:
        for part in verdict.subjects:
            if part.variable is variable:
                named = part.position
                ranges.append((named, named) if named else _written_range(verdict.term, variable, sizes[0]))
    reached = 0
    for low, high in sorted(ranges, key=lambda ends: ends[0]):
        if low > reached + 1:
            return False
        if high is None:
            return True
        reached = max(reached, high)
    return last is not None and reached >= last


def _written_range(term: Term, variable: Declaration, size: tree.Expression) -> tuple[int, int | None]:
    """The first and last element in `x[2:N] ~ ...` or its loop. None is the end; what is not written out is trusted."""
    low = high = None
    for node in tree.walk(term.variate) if term.variate else ():
        match node:
            case tree.Index(base=tree.Variable() as base, indices=[index, *_]) if base.declaration is variable:
                counter = getattr(index, "declaration", None)
                loops = [loop for loop in term.loops if isinstance(loop, tree.For) and loop.variable is counter]
                if ends := index if isinstance(index, tree.Slice) else next(iter(loops), None):
                    low, high = ends.low, ends.high
    first = low.value if isinstance(low, tree.IntLiteral) else 1
    if isinstance(high, tree.IntLiteral):
        return first, high.value
    is_short = isinstance(high, tree.Call) and high.operator == "-" and high.arguments[0].span.text == size.span.text
    return first, first if is_short else None
