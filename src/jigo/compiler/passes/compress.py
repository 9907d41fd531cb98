"""Which loops can run over fewer, weighted rows, and what each of their inputs allows.

A loop that only adds up a function of its row's data gives the same sum over any weighted rows with the same
distribution. If that function is a polynomial of degree two in some columns, as a Gaussian's logarithm is, those
columns need only keep their mean and covariance among rows that agree in the others. See rows.py.
"""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from jigo.compiler.ir.layout import Layout, contents
from jigo.compiler.ir.nodes import CALLS, INT, POINTER, PURE, REAL, WRITES, ZERO, Op, root, written
from jigo.compiler.passes.rows import Role

_LINEAR = frozenset({"add", "sub", "neg", "get", "load", "offset", *WRITES})
_MOST_OPS = 3_000


class Columns(NamedTuple):
    nest: list[Op]  # the loops whose iterations, together, are the rows
    roles: dict[Op, Role]  # the static values that differ from row to row
    spread: dict[Op, Op]  # for those in an inner loop, that loop: they take one column for each of its iterations
    sums: set[Op]  # the cells that the loop adds to


def find_columns(loop: Op, layout: Layout, dynamic: set[Op], holders: set[Op]) -> Columns | None:
    ops = contents(loop)
    inside = set(ops)
    running = [op for op in ops if op in dynamic or op in holders]
    if loop in dynamic or len(running) > _MOST_OPS:
        return None
    changed = {target for op in running for target in written(op)} - inside
    if not changed or any(target.attr != REAL for target in changed):
        return None
    for op in running:
        if op.kind in CALLS or op.kind in ("while", "poll") or (op.kind == "alloc" and op.args[0] in inside):
            return None
        if op.kind != "add_to" and op.args and root(op.args[0]) in changed:
            return None
        if op.kind == "for" and op.args[0] in inside:
            return None
    nest = [loop]
    while inner := _only_loop([op for op in nest[-1].regions[0] if op in dynamic or op in holders]):
        nest.append(inner)
    options = (_columns(nest[:depth], ops, running, layout, dynamic, changed) for depth in range(len(nest), 0, -1))
    return next(filter(None, options), None)


def _only_loop(body: list[Op]) -> Op | None:
    """The loop that ends a body, if all before it may as well run once for each of its iterations."""
    if not body or body[-1].kind != "for":
        return None
    for op in body[:-1]:
        hoisted = op.kind == "check" and _is_void_without(op.args[0], body[-1].args[0])
        if not (hoisted or op.kind == "load" or (op.kind in PURE and op.kind != "apply")):
            return None
    return body[-1]


def _is_void_without(condition: Op, count: Op) -> bool:
    """Whether a condition has the form `... or not 0 < count`."""
    negated = [arg.args[0] for arg in condition.args if arg.kind == "not"] if condition.kind == "or" else []
    return any(test.kind == "lt" and test.args == (ZERO, count) for test in negated)


def _columns(
    nest: list[Op], ops: list[Op], running: list[Op], layout: Layout, dynamic: set[Op], changed: set[Op]
) -> Columns | None:
    """What stays the same from row to row is computed again; every other static input is a column."""
    if not dynamic.isdisjoint(nest):
        return None
    by_row = set(nest)
    for op in ops:
        same = op.kind in PURE or op.kind == "for" or (op.kind == "load" and layout.is_final(op.args[0], op))
        if op not in dynamic and not (same and by_row.isdisjoint(op.args)):
            by_row.add(op)
    leaves = list(dict.fromkeys(arg for op in running for arg in op.args if arg in by_row))
    spread = {}
    for leaf in leaves:
        around = [s.owner for s in layout.scope_of(leaf).outward() if s.is_loop and s.owner and s.owner not in nest]
        if len(around) > 1 or leaf.type == POINTER:
            return None
        if around:
            spread[leaf] = around[0]
    roles = _roles(running, leaves)
    if not roles or any(role == Role.KEY and _counts_rows(leaf, by_row) for leaf, role in roles.items()):
        return None
    return Columns(nest, roles, spread, changed)


def _counts_rows(op: Op, by_row: set[Op]) -> bool:
    """Whether an integer is plain arithmetic on the rows' numbers. It then names a parameter for each, in order."""
    if op.kind == "for" or op not in by_row:
        return True
    return op.type == INT and op.kind in ("add", "sub", "mul") and all(_counts_rows(arg, by_row) for arg in op.args)


def _roles(running: list[Op], leaves: list[Op]) -> dict[Op, Role]:
    used = {arg for op in running for arg in (op.args[:1] if op.kind == "check" else op.args)}
    moments = {leaf for leaf in leaves if leaf in used and leaf.type == REAL}
    while True:
        keys, quadratic = _degrees(running, moments)
        if not keys:
            break
        moments -= keys
    return {
        leaf: Role.QUADRATIC
        if leaf in quadratic
        else Role.LINEAR
        if leaf in moments
        else Role.KEY
        if leaf in used
        else Role.LABEL
        for leaf in leaves
    }


def _degrees(running: list[Op], moments: set[Op]) -> tuple[set[Op], set[Op]]:
    """Among `moments`, those that cannot be treated so, and those that are multiplied together."""
    degree: dict[Op, int] = defaultdict(int, dict.fromkeys(moments, 1))
    sources: dict[Op, set[Op]] = defaultdict(set, {leaf: {leaf} for leaf in moments})
    curved, steep, quadratic = set[Op](), set[Op](), set[Op]()
    harmless = _finiteness_tests(running)
    changing = True
    while changing:
        changing = False
        for op in running:
            if op in harmless:
                continue
            if op.kind in ("mul", "scale") and op.type == REAL:
                polynomial, power = op.args, sum(degree[arg] for arg in op.args)
            else:
                linear = op.args if op.kind in _LINEAR else op.args[1:] if op.kind == "select" else ()
                polynomial = op.args[:1] if op.kind == "div" else linear
                power = max((degree[arg] for arg in polynomial), default=0)
                others = op.args[1:] if op.kind == "div" else op.args[:1] if op.kind in ("check", "select") else op.args
                curved.update(*(sources[arg] for arg in (() if op.kind in _LINEAR else others)))
            target = root(op.args[0]) if op.kind in WRITES else op
            reached = sources[target].union(*(sources[arg] for arg in polynomial))
            if power > 2:
                steep |= reached
            elif op.kind in ("mul", "scale") and all(degree[arg] for arg in op.args):
                quadratic |= reached
            if reached != sources[target] or min(power, 3) > degree[target]:
                sources[target], degree[target], changing = reached, max(min(power, 3), degree[target]), True
    return curved or steep, quadratic


def _finiteness_tests(running: list[Op]) -> set[Op]:
    """Tests for infinity or NaN that only checks use. On finite data, a polynomial passes them in all rows or none."""
    users: dict[Op, list[Op]] = defaultdict(list)
    for op in running:
        for arg in op.args:
            users[arg].append(op)
    found: set[Op] = set()
    for op in reversed(running):
        tests = op.kind in ("eq", "ne") and op.args[0] is op.args[1]
        tests |= op.kind in ("lt", "le") and any(arg.kind == "const" and math.isinf(arg.attr) for arg in op.args)
        if (tests and all(_only_checked(user, users) for user in users[op])) or (
            op.kind == "abs" and found.issuperset(users[op])
        ):
            found.add(op)
    return found


def _only_checked(op: Op, users: dict[Op, list[Op]]) -> bool:
    return op.kind == "check" or (op.kind in ("and", "or", "not") and all(_only_checked(u, users) for u in users[op]))
