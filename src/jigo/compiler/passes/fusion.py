"""Fusion of a loop that fills a buffer with the loop that reads it, so that the buffer can vanish."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from jigo.compiler.ir.dependence import independent
from jigo.compiler.ir.layout import escaped, place_of
from jigo.compiler.ir.nodes import CALLS, INT, ZERO, Function, Op, Region, read, walk, written

_FURTHEST = 2_000  # statements between the two loops


class _Effects(NamedTuple):
    reads: set[Hashable]
    overwrites: set[Hashable]
    sums: set[Hashable]

    @property
    def writes(self) -> set[Hashable]:
        return self.overwrites | self.sums


def fuse_loops(function: Function) -> bool:
    """Fuse in place, and tell whether anything changed. The result needs simplifying."""
    return _Fuser(function).region(function.body)


class _Fuser:
    def __init__(self, function: Function) -> None:
        self.escapes = escaped(walk(function.body), function.result)
        self.known: dict[Op, _Effects] = {}

    def effects(self, statement: Op) -> _Effects:
        if statement not in self.known:
            effects = self.known[statement] = _Effects(set(), set(), set())
            for op in walk([statement]):
                changes = effects.sums if op.kind in ("add_to", "add_at") else effects.overwrites
                changes.update(place_of(target, self.escapes) for target in written(op))
                effects.reads.update(place_of(source, self.escapes) for source in read(op))
        return self.known[statement]

    def region(self, region: Region) -> bool:
        changed = False
        for op in list(region):
            if op.kind == "for" and (consumer := self.consumer(op, region)) and self.merge(op, consumer):
                region.remove(op)
                changed = True
        for op in region:
            for inner in op.regions:
                changed |= self.region(inner)
        return changed

    def consumer(self, loop: Op, region: Region) -> Op | None:
        """The later loop down to which this one can sink, if only loops of its length use what it fills."""
        own = self.effects(loop)
        writes = own.writes
        if not all(isinstance(place, Op) and place.kind in ("alloc", "cell", "objective") for place in writes):
            return None
        filled = {place for place in writes if isinstance(place, Op) and place.kind == "alloc"}
        found = None
        for op in region[region.index(loop) + 1 :][:_FURTHEST] if filled else ():
            if not (op.regions or op.kind in CALLS or read(op) or written(op)):
                continue
            other = self.effects(op)
            if filled & other.reads or filled & other.writes:
                if op.kind != "for" or op.args[0] is not loop.args[0]:
                    return None
                found = found or op
            elif not found and (
                writes & (other.reads | other.overwrites) or other.writes & (own.reads | own.overwrites)
            ):
                return None
        return found

    def merge(self, first: Op, second: Op) -> bool:
        """Make `first`'s index another name for `second`'s, and keep the joint body if it is still independent."""
        before = first.args, first.regions, second.regions
        second.regions = ([first, *first.regions[0], *second.regions[0]],)
        first.kind, first.type, first.args, first.regions = "add", INT, (second, ZERO), ()
        second.attr = None
        if independent(second):
            del self.known[first], self.known[second]
            return True
        first.kind = "for"
        first.args, first.regions, second.regions = before
        return False
