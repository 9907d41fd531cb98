"""Binding-time analysis: which operations are dynamic, and must wait for the run; see stage.py."""

from __future__ import annotations

from jigo.compiler.ir.layout import Layout, Scope, contents
from jigo.compiler.ir.nodes import CALLS, CONTEXT, POINTER, Function, Op, read, root, written


def dynamic_operations(function: Function, layout: Layout) -> set[Op]:
    """All that cannot run beforehand. A `for` or `if` outside this set may still hold operations that are in it."""
    dynamic = {CONTEXT, *function.params[1:]}
    loops = {op: contents(op) for op in layout.ops if op.kind == "while"}

    def visit(scope: Scope, waits: bool) -> None:
        for op in scope.region:
            if op not in dynamic and (
                waits
                or not dynamic.isdisjoint(op.args)
                or op.kind == "objective"
                or (op.kind in CALLS and not op.attr.repeatable)
                or (op in loops and not dynamic.isdisjoint(loops[op]))
            ):
                dynamic.add(op)
                dynamic.update(written(op))
                # Memory that is filled beforehand shows the run only its last state.
                seen = read(op) + [root(arg) for arg in op.args[1:] if arg.type == POINTER]
                dynamic.update(place for place in seen if place.kind == "cell" or not layout.is_final(place, op))
                if op.kind == "set" and op.args[1].type == POINTER:
                    dynamic.add(root(op.args[1]))  # every buffer that a cell may name needs an adjoint
            for inner in layout.inner.get(op, ()):
                visit(inner, op in dynamic)

    size = 0
    while size != len(dynamic):
        size = len(dynamic)
        visit(layout.top, False)
    return dynamic


def holders(layout: Layout, dynamic: set[Op]) -> set[Op]:
    """The loops and branches that hold dynamic operations."""
    found: set[Op] = set()
    for op in dynamic:
        for scope in layout.scope_of(op).outward():
            if scope.owner is None or scope.owner in found:
                break
            found.add(scope.owner)
    return found
