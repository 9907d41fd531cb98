"""Array contraction: shrinking a buffer that only one loop uses to the part that one iteration needs."""

from __future__ import annotations

from collections import defaultdict

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.dependence import partition
from jigo.compiler.ir.layout import Layout, contents
from jigo.compiler.ir.nodes import Function, Op
from jigo.compiler.ir.polynomials import build, divide, expand, plus, times


def contract_arrays(function: Function) -> bool:
    """Move such buffers into their loops, in place, and tell whether any moved."""
    layout = Layout(function)
    users: dict[Op, list[Op]] = defaultdict(list)
    for op in layout.ops:
        for arg in op.args:
            if arg.kind == "alloc" and arg not in layout.escapes:
                users[arg].append(op)
    changed = False
    for buffer, accesses in users.items():
        while _sink(buffer, accesses, layout):
            changed = True
    return changed


def _sink(buffer: Op, accesses: list[Op], layout: Layout) -> bool:
    home = layout.home[buffer]
    bodies = {next((s for s in layout.home[op].outward() if s.parent is home), None) for op in accesses}
    body = bodies.pop()
    if bodies or body is None or body.owner is None or body.owner.kind != "for":
        return False
    loop = body.owner
    found = partition(accesses, loop, {loop, *contents(loop)})
    if found is None or min(found.stride.values()) < 0:
        return False
    size = found.stride
    if any(high for _, high in found.parts):
        size, rest = divide(expand(buffer.args[0]), expand(loop.args[0]))
        if rest or found.base or divide(size, found.stride)[1]:
            return False
    for op, (low, high) in zip(accesses, found.parts, strict=True):
        region, builder = layout.home[op].region, Builder([])
        op.args = (buffer, build(builder, plus(low, times(high, found.stride))), *op.args[2:])
        at = region.index(op)
        region[at:at] = builder.region
    builder = Builder([])
    buffer.args = (build(builder, size),)
    home.region.remove(buffer)
    body.region[:0] = [*builder.region, buffer]
    layout.home[buffer] = body
    return True
