"""Recursive user functions, as routines. A routine gives a scalar or a run of reals, so other results are packed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from jigo.compiler.dsl import INT, POINTER, REAL, Buffer, Routine, allocate, poll, to_int
from jigo.compiler.ir.nodes import VOID
from jigo.library.tensor import Packed, Tensor
from jigo.library.types import Type
from jigo.lowering.slots import KINDS, assemble, flatten
from jigo.lowering.storage import computed, load, promote, unassigned


def as_routine(name: str, type: Type, inlined: Callable[..., Any]) -> Callable[..., Any]:
    """`inlined`, which gives a value of this type, as a function that may call itself."""
    plain = {"void": VOID, "int": INT, "real": REAL}.get(type.base) if not type.rank else None

    def body(*arguments: Any) -> Any:
        poll()
        result = inlined(*arguments)
        return result if plain else _pack(result)

    body.__name__ = name
    routine = Routine(body, returns=plain or POINTER)
    return routine if plain else lambda *arguments: _unpack(routine(*arguments), type)


def blank(type: Type) -> Any:
    """A value of this type with no elements."""
    parts = [
        unassigned(KINDS[member.base], [0] * member.ndim, INT if member.base == "int" else REAL)
        for member in _slots(type)
    ]
    return assemble(type, parts)


def _slots(type: Type) -> Iterator[Type]:
    if type.base != "tuple":
        yield type
    for member in type.elements:
        yield from _slots(member.with_rank(member.rank + type.rank))


def _pack(value: Any) -> Buffer:
    """Each slot's sizes, then its elements."""
    parts = [(part, part.shape if isinstance(part, Tensor) else ()) for part in flatten(value)]
    block = allocate(sum(len(shape) + math.prod(shape) for _, shape in parts))
    rest = block
    for part, shape in parts:
        for axis, size in enumerate(shape):
            rest[axis] = size
        Packed(getattr(part, "kind", "scalar"), shape, rest.view(len(shape))).assign(part)
        rest = rest.view(len(shape) + math.prod(shape))
    return block


def _unpack(block: Buffer, type: Type) -> Any:
    parts = []
    for member in _slots(type):
        part = Packed(KINDS[member.base], [to_int(block[axis]) for axis in range(member.ndim)], block.view(member.ndim))
        block = block.view(member.ndim + part.size)
        parts.append(
            computed(part.map(to_int, INT)) if member.base == "int" and member.ndim else promote(load(part), member)
        )
    return assemble(type, parts)
