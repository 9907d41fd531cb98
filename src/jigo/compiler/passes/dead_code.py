"""Dead-code elimination, by marking all that a check, a call or the result depends on, and sweeping away the rest."""

from __future__ import annotations

from collections import defaultdict

from jigo.compiler.ir.layout import Layout
from jigo.compiler.ir.nodes import WRITES, Function, Op, Region, read, root

_KEPT = frozenset({"check", "poll", "call", "objective"})


def eliminate_dead_code(function: Function) -> Function:
    """Drop dead operations, in place."""
    layout = Layout(function)
    writers: dict[Op, list[Op]] = defaultdict(list)  # those not yet known to be live, the last first
    pending = [function.result] if function.result else []
    for op in reversed(layout.ops):
        kind = op.kind
        if kind in WRITES:
            target = root(op.args[0])
            private = target.kind == "cell" or (target.kind == "alloc" and target not in layout.escapes)
            (writers[target] if private else pending).append(op)
        elif kind in _KEPT or (kind == "foreign" and (op.attr.writes or not op.attr.repeatable)):
            pending.append(op)
    live = set()
    while pending:
        op = pending.pop()
        if op not in live:
            live.add(op)
            pending += op.args
            if op in layout.home and (owner := layout.around(op).owner):
                pending.append(owner)
            for source in read(op):
                if earlier := writers.get(source):
                    reach = layout.reach(op, source)
                    while earlier and layout.position[earlier[-1]] < reach:
                        pending.append(earlier.pop())
    _sweep(function.body, live)
    return function


def _sweep(region: Region, live: set[Op]) -> None:
    region[:] = [op for op in region if op in live]
    for op in region:
        for inner in op.regions:
            _sweep(inner, live)
