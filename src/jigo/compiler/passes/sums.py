"""Rewrites of sums, so that loops add straight to the objectives."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.layout import Layout
from jigo.compiler.ir.nodes import REAL, Function, Op, Region, const

Summand = tuple[float, Op]


def summands(value: Op, opens: Callable[[Op], bool]) -> list[Summand]:
    """A real as a sum of constant multiples, looking into the operations that `opens` accepts."""
    found: list[Summand] = []
    pending = [(1.0, value)]
    while pending:
        factor, op = pending.pop()
        parts = list(_linear_parts(op)) if len(found) + len(pending) < 256 and opens(op) else []
        pending += [(factor * inner, arg) for inner, arg in reversed(parts)]
        if not parts:
            found.append((factor, op))
    return found


def _linear_parts(op: Op) -> Iterator[Summand]:
    if op.kind in ("add", "sub"):
        yield from zip((1.0, 1.0 if op.kind == "add" else -1.0), op.args, strict=True)
    elif op.kind == "neg":
        yield -1.0, op.args[0]
    elif op.kind == "mul" and op.args[1].kind == "const" and 0 < abs(op.args[1].attr) < math.inf:
        yield op.args[1].attr, op.args[0]


def add_up(builder: Builder, parts: list[Summand]) -> Op:
    result = const(0, REAL)
    for factor, op in parts:
        result = builder.pure("add", REAL, result, builder.pure("mul", REAL, op, const(factor, REAL)))
    return result


def distribute_sums(function: Function) -> bool:
    """Where a cell only gathers a sum for an objective, add its parts there. The result needs simplifying."""
    layout = Layout(function)
    users: dict[Op, list[Op]] = defaultdict(list)
    for op in layout.ops:
        for arg in op.args:
            users[arg].append(op)
    if function.result:
        users[function.result].append(function.result)
    pending = [op for op in layout.ops if op.kind == "add_to" and op.args[0].kind == "objective"]
    factors: dict[Op, float] = {}
    moved = set()
    while pending:
        addition = pending.pop()
        objective, scope = addition.args[0], layout.home[addition]
        for factor, value in summands(addition.args[1], lambda op: len(users[op]) == 1):
            if value.kind != "get" or len(users[value]) != 1 or value in moved:
                continue
            cell = value.args[0]
            if not (cell.kind == "cell" and layout.home[value] is scope and layout.home[cell] is scope):
                continue
            accesses = users[cell]
            earlier = accesses[: accesses.index(value)]
            starts = earlier[:1] if earlier and earlier[0].kind == "set" and layout.home[earlier[0]] is scope else []
            if (
                any(op.kind != "add_to" for op in earlier[len(starts) :])
                or sum(op.kind == "get" for op in accesses) > 1
            ):
                continue
            if layout.position[objective] > layout.position[cell]:
                continue
            moved.add(value)  # with nothing added, it reads zero
            for op in earlier:
                op.kind, op.args = "add_to", (objective, op.args[1])
                factors[op] = factor * factors.get(addition, 1.0)
                pending.append(op)
    for scope in layout.scopes if moved else ():
        _apply_factors(scope.region, factors)
    return bool(moved)


def _apply_factors(region: Region, factors: dict[Op, float]) -> None:
    builder = Builder([])
    for op in region:
        if op in factors:
            op.args = (op.args[0], add_up(builder, [(factors[op], op.args[1])]))
        builder.region.append(op)
    region[:] = builder.region
