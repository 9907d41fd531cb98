"""Scalar replacement: what one iteration stores and the next loads also goes through a cell, so through a register.

In `x[t] = f(x[t - 1])`, the load of x[t - 1] becomes a read of the cell. See Callahan, Carr and Kennedy (1990),
"Improving register allocation for subscripted variables".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import Layout, Scope, contents
from jigo.compiler.ir.nodes import BOOL, INT, POINTER, VOID, ZERO, Function, Op, Status, written
from jigo.compiler.ir.polynomials import build, plus, split_stride


def replace_recurrences(function: Function) -> bool:
    """Rewrite in place, and tell whether anything changed."""
    layout = Layout(function)
    changed = False
    for scope in layout.scopes:
        if scope.owner and scope.owner.kind == "for":
            changed |= _replace_in_loop(scope.owner, scope, layout)
    return changed


def _replace_in_loop(loop: Op, scope: Scope, layout: Layout) -> bool:
    ops = contents(loop)
    if any(op.kind == "check" and op.attr.status == Status.FAULT for op in ops):
        return False  # the first load moves before the loop, where no index check of the loop guards it
    writers: dict[Hashable, list[Op]] = defaultdict(list)
    for op in ops:
        for target in written(op):
            writers[layout.place(target)].append(op)
    inside, before = {loop, *ops}, Builder([])
    for load in [op for op in scope.region if op.kind == "load" and op.type != POINTER and op.args[0] not in inside]:
        if store := _source(load, writers[layout.place(load.args[0])], loop, scope, inside):
            runs = before.pure("lt", BOOL, ZERO, loop.args[0])
            first = before.pure("select", INT, runs, build(before, split_stride(load.args[1], loop)[1]), ZERO)
            cell = before.emit("cell", VOID, attr=load.type)
            before.emit("set", VOID, cell, before.emit("load", load.type, load.args[0], first))
            load.kind, load.args = "get", (cell,)
            scope.region.append(Op("set", VOID, (cell, store.args[2])))
    assert scope.parent is not None
    at = scope.parent.region.index(loop)
    scope.parent.region[at:at] = before.region
    return bool(before.region)


def _source(load: Op, stores: list[Op], loop: Op, scope: Scope, inside: set[Op]) -> Op | None:
    """The store of the iteration before whose value the load reads."""
    stride, rest = split_stride(load.args[1], loop)
    if set(stride) != {()} or any(inside.intersection(term) for term in rest):
        return None
    offsets = {}
    for store in stores:
        if store.kind != "store" or store.args[0] is not load.args[0] or store not in scope.region:
            return None
        own_stride, own_rest = split_stride(store.args[1], loop)
        distance = plus(own_rest, rest, -1)
        if own_stride != stride or set(distance) - {()} or store.args[2].type != load.type:
            return None
        offsets[distance.get((), 0)] = store
    # Unless this iteration stores there too, the one before was the last to.
    return offsets.get(stride[()]) if 0 not in offsets else None
