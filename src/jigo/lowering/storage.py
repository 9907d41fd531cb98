"""Reading, writing and copying staged values: scalars, Tensors and Records, and the Cells that hold scalars."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jigo.compiler.dsl import INT, NAN, REAL, Cell, Integer, Part, Scalar, Status, check, phrase, real, to_int, type_of
from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import PURE, Op, Region, read, root, walk
from jigo.library.tensor import SCALAR, Packed, Record, Stored, Tensor, copy, dense, empty
from jigo.library.types import Type
from jigo.lowering.slots import flatten
from jigo.messages import running as say

UNASSIGNED_INT = -(2**31)  # as in Stan
Parts = list[Part]


def map_slots(function: Callable[..., Any], value: Any, *others: Any) -> Any:
    """`function` of each slot of `value`, and of the same slot of the others."""
    if not isinstance(value, Record):
        return function(value, *others)
    members = zip(value.fields, *(other.fields for other in others), strict=True)
    return Record(tuple(map_slots(function, *fields) for fields in members), value.shape)


def load(place: Any) -> Any:
    """The value in a variable, or in a part of one."""
    if isinstance(place, Record):
        return map_slots(load, place)
    if isinstance(place, Cell):
        return place.get()
    return place.element() if isinstance(place, Tensor) and not place.shape else place


def computed(value: Any) -> Any:
    return map_slots(dense, value)


def owned(value: Any) -> Any:
    """A place that holds a copy of the value, and can be written."""
    return map_slots(lambda part: copy(part) if isinstance(part, Tensor) else Cell(part), value)


def unassigned(kind: str, shape: Sequence[Integer], type: str) -> Any:
    filler = UNASSIGNED_INT if type == INT else real(NAN)
    return Tensor(kind, shape, lambda *index: filler, type) if shape else filler


def promote(value: Any, type: Type) -> Any:
    """The value with exactly the scalar types that `type` has."""
    if isinstance(value, Record):
        return Record(tuple(map(promote, value.fields, type.elements)), value.shape)
    if isinstance(value, Tensor):
        return value.map(real) if value.type != REAL and type.base != "int" else value
    return value if value is None else to_int(value) if type.base == "int" else real(value)


def _shape_phrase(shape: Sequence[Integer]) -> Part:
    if len(shape) == 1:
        return phrase(say.SIZE, size=shape[0])
    return phrase(say.SHAPE, sizes=[part for size in shape for part in (", ", size)][1:])


def fitted(value: Any, like: Any, name: str, other: str = say.THE_ASSIGNED_VALUE) -> Any:
    """`value`, checked to have the shape of `like` and then described by those very sizes."""

    def fit(part: Any, model: Any) -> Any:
        if not isinstance(part, Tensor):
            return part
        same: Scalar = True
        for size, needed in zip(part.shape, model.shape, strict=True):
            same = same & (size == needed)
        if same is not True and len(part.shape) > 1:
            same = same | ((part.size == 0) & (model.size == 0))
        wanted, given = _shape_phrase(model.shape), _shape_phrase(part.shape)
        check(same, say.SHAPES_DIFFER, name=name, wanted=wanted, other=other, given=given, status=Status.FAULT)
        if isinstance(part, Packed):
            return Packed(part.kind, model.shape, part.buffer)
        return part.view(part.kind, model.shape, lambda *index: index)

    result = map_slots(fit, value, like)
    return Record(result.fields, like.shape) if isinstance(result, Record) else result


def store(place: Any, value: Any) -> None:
    """Overwrite a place with a fitted value that does not read it."""
    for target, source in zip(flatten(place), flatten(value), strict=True):
        if isinstance(target, Cell):
            target.set(source)
        else:
            target.assign(source)


def store_in_place(place: Stored, value: Tensor) -> bool:
    """Store `value`, if each of its elements reads only the one that it replaces; say whether it did."""
    builder, memory = current(), root(place.memory.pointer)
    trial: Region = []
    positions: list[Op] = []

    def write(*index: Integer) -> None:
        place[index] = value.element(*index)
        positions.append(builder.region[-1].args[1])

    with builder.inside(trial):
        place.each(write)
    readers = [op for op in walk(trial) if memory in read(op)]
    if not all(op.kind == "load" and _same(op.args[1], positions[0]) for op in readers):
        return False
    builder.region.extend(trial)
    return True


def _same(a: Op, b: Op) -> bool:
    return a is b or (a.kind == b.kind and a.kind in PURE and a.attr is b.attr and all(map(_same, a.args, b.args)))


def stack(values: Sequence[Any], kind: str | None = None) -> Any:
    """The container whose first axis runs over values of one shape; an array, unless it is given a `kind`."""
    first = values[0]
    if isinstance(first, Record):
        fields = zip(*(value.fields for value in values), strict=True)
        return Record(tuple(stack(members) for members in fields), (len(values), *first.shape))
    if isinstance(first, Tensor):
        result = empty(kind or first.kind, (len(values), *first.shape), first.type)
    else:
        result = empty(kind or SCALAR, (len(values),), type_of(first))
    for position, value in enumerate(values):
        result[position] = fitted(value, first, say.THE_FIRST_ELEMENT, say.ELEMENT(index=position + 1))
    return result
