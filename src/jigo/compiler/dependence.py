"""Whether a loop's iterations can run in any order."""

from __future__ import annotations

from collections import defaultdict

from jigo.compiler.ir import CALLS, CELLS, WRITES, Op, read, root, written
from jigo.compiler.layout import contents

# An integer polynomial: each product of operations, with its coefficient.
Polynomial = dict[tuple[Op, ...], int]
_MOST_TERMS = 64


def expand(op: Op) -> Polynomial:
    if op.kind == "const":
        return {(): op.attr} if op.attr else {}
    if op.kind in ("add", "sub", "mul"):
        a, b = map(expand, op.args)
        if len(a) * len(b) <= _MOST_TERMS:
            return _product(a, b) if op.kind == "mul" else _sum(a, b, 1 if op.kind == "add" else -1)
    return {(op,): 1}


def _sum(a: Polynomial, b: Polynomial, sign: int = 1) -> Polynomial:
    result = dict(a)
    for term, coefficient in b.items():
        result[term] = result.get(term, 0) + sign * coefficient
    return {term: coefficient for term, coefficient in result.items() if coefficient}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for term, coefficient in a.items():
        result = _sum(result, {tuple(sorted(term + other, key=id)): coefficient * c for other, c in b.items()})
    return result


def split_stride(index: Op, loop: Op) -> tuple[Polynomial, Polynomial]:
    """An index as stride * loop + rest."""
    stride, rest = {}, {}
    for term, coefficient in expand(index).items():
        if loop in term:
            at = term.index(loop)
            stride[term[:at] + term[at + 1 :]] = coefficient
        else:
            rest[term] = coefficient
    return stride, rest


def independent(loop: Op) -> bool:
    """Whether the iterations of a `for` share nothing but what they only read or only add to."""
    ops = contents(loop)
    inside = {loop, *ops}
    uses: dict[Op, list[Op]] = defaultdict(list)
    changed = set()
    for op in ops:
        if op.kind in CALLS and not op.attr.repeatable:
            return False
        targets = written(op)
        changed.update(targets)
        for target in targets + read(op):
            uses[target].append(op)
    for target in changed:
        if target in inside:
            if target.kind != "alloc" and target.kind not in CELLS:
                return False
        elif not all(op.kind in ("add_to", "add_at") for op in uses[target]) and not _disjoint(
            uses[target], loop, inside
        ):
            return False
    return True


def _disjoint(accesses: list[Op], loop: Op, inside: set[Op]) -> bool:
    """Whether no slot of one buffer is touched in two iterations."""
    pointer = accesses[0].args[0]
    if root(pointer).kind in CELLS or pointer in inside:
        return False
    if not all((op.kind == "load" or op.kind in WRITES) and op.args[0] is pointer for op in accesses):
        return False
    strides, rests = zip(*(split_stride(op.args[1], loop) for op in accesses), strict=True)
    stride = strides[0]
    if not stride or any(other != stride for other in strides) or any(inside.intersection(term) for term in stride):
        return False
    base = {term: c for term, c in rests[0].items() if not inside.intersection(term)}
    offsets = [_sum(rest, base, -1) for rest in rests]
    if set(stride) == {()} and all(set(offset) <= {()} for offset in offsets):
        constants = [offset.get((), 0) for offset in offsets]
        if max(constants) - min(constants) < abs(stride[()]):
            return True
    if stride == {(): 1}:
        return all(_is_multiple(offset, loop.args[0]) for offset in offsets)
    return all(_extent(offset, inside) == stride for offset in offsets)


def _is_multiple(offset: Polynomial, count: Op) -> bool:
    if count.kind == "const":
        return count.attr > 0 and all(coefficient % count.attr == 0 for coefficient in offset.values())
    return all(count in term for term in offset)


def _extent(offset: Polynomial, inside: set[Op]) -> Polynomial | None:
    """One more than the largest value of a sum of inner loop indices that starts at zero."""
    result: Polynomial = {(): 1}
    for term, coefficient in offset.items():
        varying = [op for op in term if op in inside]
        if coefficient < 0 or len(varying) != 1 or varying[0].kind != "for":
            return None
        last = _sum(expand(varying[0].args[0]), {(): -1})
        result = _sum(result, _product(last, {tuple(op for op in term if op not in inside): coefficient}))
    return result
