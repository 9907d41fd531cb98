"""Whether a loop's iterations can run in any order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from jigo.compiler.ir.layout import contents
from jigo.compiler.ir.nodes import CALLS, CELLS, WRITES, Function, Op, Region, read, root, walk, written
from jigo.compiler.ir.polynomials import UNIT, Polynomial, divide, expand, plus, split_stride, times

# The `attr` of a `for` that was shown independent while its index checks were still there to help.
INDEPENDENT = "independent"
Fact = tuple[Op, Op]  # 0 <= the first < the second


class Partition(NamedTuple):
    """Each access's index is base + stride * (loop + count * high) + low, with 0 <= low < stride."""

    base: Polynomial
    stride: Polynomial
    parts: list[tuple[Polynomial, Polynomial]]  # low and high


def mark_independent(function: Function) -> Function:
    for op in walk(function.body):
        if op.kind == "for" and independent(op):
            op.attr = INDEPENDENT
    return function


def independent(loop: Op) -> bool:
    """Whether the iterations of a `for` share nothing but what they only read or only add to."""
    if loop.attr == INDEPENDENT:
        return True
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
    if any(target.kind != "alloc" and target.kind not in CELLS for target in changed & inside):
        return False
    return all(
        all(op.kind in ("add_to", "add_at") for op in uses[target]) or partition(uses[target], loop, inside)
        for target in changed - inside
    )


def partition(accesses: list[Op], loop: Op, inside: set[Op]) -> Partition | None:
    """A proof that no slot of one buffer is touched in two iterations."""
    pointer = accesses[0].args[0] if accesses[0].args else loop
    if root(pointer).kind in CELLS or pointer in inside:
        return None
    if not all((op.kind == "load" or op.kind in WRITES) and op.args[0] is pointer for op in accesses):
        return None
    strides, rests = zip(*(split_stride(op.args[1], loop) for op in accesses), strict=True)
    stride = strides[0]
    if len(stride) != 1 or any(other != stride for other in strides) or inside.intersection(*stride):
        return None
    width = {term: abs(coefficient) for term, coefficient in stride.items()}
    facts = dict(_facts(loop.regions[0], [], set(accesses)))
    for base in _bases(rests, inside):
        parts = [divide(plus(rest, base, -1), times(stride, expand(loop.args[0])))[::-1] for rest in rests]
        lows = [low for low, _ in parts]
        if all(_fits(low, plus(width, UNIT, -1), facts[op]) for low, op in zip(lows, accesses, strict=True)):
            return Partition(base, stride, parts)
        # A stride that divides the buffer's size is not zero, or there would be nothing to access.
        if not any(lows) and pointer.kind == "alloc" and not divide(expand(pointer.args[0]), stride)[1]:
            return Partition(base, stride, parts)
    return None


def _bases(rests: tuple[Polynomial, ...], inside: set[Op]) -> Iterator[Polynomial]:
    yield {}
    least: Polynomial = {(): min(rest.get((), 0) for rest in rests)}
    fixed = {term: c for term, c in rests[0].items() if term and inside.isdisjoint(term)}
    yield plus({term: c for term, c in fixed.items() if not any(op.kind == "for" for op in term)}, least)
    yield plus(fixed, least)


def _facts(region: Region, known: list[Fact], accesses: set[Op]) -> Iterator[tuple[Op, list[Fact]]]:
    """For each access, the range checks that have passed before it."""
    for op in region:
        if op.kind == "check" and op.args[0].kind == "below":
            known = [*known, (op.args[0].args[0], op.args[0].args[1])]
        elif op in accesses:
            yield op, known
        for inner in op.regions:
            yield from _facts(inner, known, accesses)


def _fits(offset: Polynomial, room: Polynomial, facts: list[Fact], depth: int = 4) -> bool:
    """Whether 0 <= offset <= room, by taking off one index at a time, each at its largest."""
    if set(offset) <= {()}:
        return set(room) <= {()} and 0 <= offset.get((), 0) <= room.get((), 0)
    atoms = dict.fromkeys(op for term in offset for op in term)
    for index, size in [(op, op.args[0]) for op in atoms if op.kind == "for"] + facts[-24:] if depth else ():
        value = expand(index)
        leading = next((term for term in value if term), None)
        multiple = divide(offset, {leading: value[leading]})[0] if leading else {}
        # A product of sizes is not negative.
        if len(multiple) == 1 and min(multiple.values()) > 0 and _are_sizes(next(iter(multiple)), atoms, facts):
            largest = times(multiple, plus(expand(size), UNIT, -1))
            if _fits(plus(offset, times(multiple, value), -1), plus(room, largest, -1), facts, depth - 1):
                return True
    return False


def _are_sizes(factors: tuple[Op, ...], atoms: dict[Op, None], facts: list[Fact]) -> bool:
    sizes = {size for _, size in facts} | {op.args[0] for op in atoms if op.kind == "for"}
    return sizes.issuperset(factors)
