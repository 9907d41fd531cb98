"""Dividing a sum among several calls, which can then run on several cores.

Call k of n runs its share of each loop that only adds to objectives, and call 0 alone adds everything else. The
objectives, and so their gradients, sum over the calls to those of the whole. The Context says which call it is.
"""

from __future__ import annotations

from collections.abc import Iterator

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import contents
from jigo.compiler.ir.nodes import (
    BOOL,
    CALLS,
    CONTEXT,
    INT,
    ONE,
    REAL,
    ZERO,
    Function,
    Op,
    Region,
    const,
    walk,
    written,
)
from jigo.compiler.runtime.context import Slot


def _divisible(function: Function) -> Iterator[Op]:
    """The outermost loops that only add to objectives, and whose counts the preparation knows."""
    for op in function.body:
        count = op.args[0] if op.kind == "for" else ZERO
        if count.kind == "load" and count.args[0] is function.params[0] and count.args[1].kind == "const":
            inside = contents(op)
            changed = {target for inner in inside for target in written(inner)}.difference(inside)
            silent = all(inner.attr.repeatable for inner in inside if inner.kind in CALLS)
            if silent and changed and all(target.kind == "objective" for target in changed):
                yield op


def workload(function: Function) -> list[tuple[int, int]]:
    """For each loop that can be divided, the slot of the state that holds its count, and a guess of one iteration."""
    return [(op.args[0].args[1].attr, _cost(op.regions[0])) for op in _divisible(function)]


def _cost(region: Region) -> int:
    return sum(
        30 if op.kind == "apply" else 1 + (8 if op.kind == "for" else 1) * sum(map(_cost, op.regions)) for op in region
    )


def shard(function: Function) -> Function:
    """Rewrite a staged run in place."""
    divided = set(_divisible(function))
    builder = Builder([])
    own, shards = (builder.emit("load", INT, CONTEXT, const(slot, INT)) for slot in (Slot.SHARD, Slot.SHARDS))
    is_first = builder.pure("eq", BOOL, own, ZERO)
    for op in function.body:
        if op in divided:
            start, end = (
                builder.pure("quotient", INT, builder.pure("mul", INT, op.args[0], k), shards)
                for k in (own, builder.pure("add", INT, own, ONE))
            )
            share = Op("for", INT, (builder.pure("sub", INT, end, start),), None, op.site)
            share.regions = ([op, *op.regions[0]],)
            op.kind, op.args, op.regions = "add", (share, start), ()
            builder.region.append(share)
        else:
            region = [op]
            for inner in [region, *(side for part in walk(region) for side in part.regions)]:
                _only_if(inner, is_first)
            builder.region += region
    function.body = builder.region
    return function


def _only_if(region: Region, condition: Op) -> None:
    builder = Builder([])
    for op in region:
        if op.kind == "add_to" and op.args[0].kind == "objective":
            op.args = op.args[0], builder.pure("select", REAL, condition, op.args[1], const(0, REAL))
        builder.region.append(op)
    region[:] = builder.region
