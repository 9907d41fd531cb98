"""Removal of operations that nothing observes."""

from __future__ import annotations

from collections import defaultdict

from jigo.compiler.ir import WRITES, Function, Op, Region, read, root, walk
from jigo.compiler.layout import escaped

_KEPT = frozenset({"check", "poll", "call", "objective"})


def prune(function: Function) -> Function:
    """Drop dead operations, in place."""
    ops = list(walk(function.body))
    escapes = escaped(ops, function.result)
    owner = {inner: op for op in ops for region in op.regions for inner in region}
    writers: dict[Op, list[Op]] = defaultdict(list)
    pending = [function.result] if function.result else []
    for op in ops:
        kind = op.kind
        if kind in WRITES:
            target = root(op.args[0])
            private = target.kind == "cell" or (target.kind == "alloc" and target not in escapes)
            (writers[target] if private else pending).append(op)
        elif kind in _KEPT or (kind == "foreign" and (op.attr.writes or not op.attr.repeatable)):
            pending.append(op)
    live = set()
    while pending:
        op = pending.pop()
        if op not in live:
            live.add(op)
            pending += op.args
            if op in owner:
                pending.append(owner[op])
            for source in read(op):
                pending += writers.pop(source, ())
    _sweep(function.body, live)
    return function


def _sweep(region: Region, live: set[Op]) -> None:
    region[:] = [op for op in region if op in live]
    for op in region:
        for inner in op.regions:
            _sweep(inner, live)
