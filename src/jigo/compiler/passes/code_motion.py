"""Loop-invariant code motion for whole loops and calls, such as a Cholesky factorisation repeated for each row."""

from __future__ import annotations

from collections.abc import Hashable

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import Layout
from jigo.compiler.ir.nodes import BOOL, CALLS, POINTER, ZERO, Function, Op, Region, read, walk, written

_WORTH_MOVING = frozenset({"for", "while", "call"})


def hoist_invariant_loops(function: Function) -> bool:
    """Rewrite in place, and tell whether anything moved. Loops inside one that changed wait for another round."""
    return _visit(function.body, Layout(function))


def _visit(region: Region, layout: Layout) -> bool:
    changed, builder = False, Builder([])
    for op in region:
        nested = op.kind == "for" and any(inner.kind in _WORTH_MOVING for inner in walk(op.regions[0]))
        invariant = _invariant_statements(op, layout) if nested else []
        if any(inner.kind in _WORTH_MOVING for inner in walk(invariant)):
            moved, changed = set(invariant), True
            op.regions = ([inner for inner in op.regions[0] if inner not in moved],)
            builder.structure("if", builder.pure("lt", BOOL, ZERO, op.args[0]), [*invariant, op], [])
        else:
            for inner in op.regions:
                changed |= _visit(inner, layout)
            builder.region.append(op)
    region[:] = builder.region
    return changed


def _invariant_statements(loop: Op, layout: Layout) -> Region:
    """The statements of the body that do the same in every iteration, and write only what the body declares."""
    body = loop.regions[0]
    parts = {statement: list(walk([statement])) for statement in body}
    own = {op for ops in parts.values() for op in ops}
    writes = {s: {layout.place(target) for op in ops for target in written(op)} for s, ops in parts.items()}
    varying: set[Hashable] = {loop, *(place for places in writes.values() for place in places if place not in own)}
    size = 0
    while size != len(varying):
        size, guarded = len(varying), False
        for statement, ops in parts.items():
            stays = guarded or statement.kind == "poll"
            if statement not in varying and (stays or not all(_is_invariant(op, varying, layout) for op in ops)):
                varying.update((statement, *writes[statement]))
                reads = [(source, op) for op in ops for source in read(op) if source in own]
                varying.update(source for source, op in reads if not layout.is_final(source, op))
            # Later statements may rely on a check whose message alone keeps it in the loop.
            guarded |= statement.kind == "check" and statement in varying and statement.args[0] not in varying
    return [statement for statement in body if statement not in varying]


def _is_invariant(op: Op, varying: set[Hashable], layout: Layout) -> bool:
    if op.kind in CALLS and not op.attr.repeatable:
        return False
    buffers = [value for value in (op, *op.args) if value.type == POINTER]
    return varying.isdisjoint(op.args) and varying.isdisjoint(map(layout.place, buffers))
