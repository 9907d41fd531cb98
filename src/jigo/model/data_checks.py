"""Holding the data against its declared sizes and bounds."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from jigo.compiler.runtime.context import MOST_SLOTS
from jigo.data import Data, Declared
from jigo.data.declared import Size
from jigo.library.tensor import MATRIX
from jigo.lowering.expressions import Site
from jigo.lowering.slots import Slot, slots
from jigo.messages.errors import DataError, LimitError
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Program


def declared_data(program: Program) -> list[Declared]:
    """What the program asks of its data."""
    ordinal = {
        variable.name
        for node in tree.walk(program)
        if isinstance(node, tree.Call) and node.name.startswith("ordered_") and node.name.endswith("_lpmf")
        if (variable := tree.root_variable(node.arguments[0]))
    }
    return [
        Declared(
            slot.name,
            slot.integer,
            tuple(map(as_size, slot.axes)),
            as_size(slot.declared.lower),
            as_size(slot.declared.upper),
            slot.name in ordinal,
            slot.kind == MATRIX,
        )
        for slot in slots(*program.data)
    ]


def as_size(node: Expression | None) -> Size:
    """An integer literal's value, a scalar variable's name, or None."""
    node = node and tree.unpromoted(node)
    if isinstance(node, tree.IntLiteral):
        return node.value
    return node.name if isinstance(node, tree.Variable) and node.type.is_scalar else None


def check_sizes(slot: Slot, shape: Sequence[int]) -> None:
    for node, size in zip(slot.axes, shape, strict=True):
        if size < 0:
            raise _error(slot, f"{slot.name} is declared with size {_named(node, size)}, which is negative.")
    if (count := math.prod(filter(None, shape))) > MOST_SLOTS:
        limit = f"{slot.name} would hold {count:,} numbers; the limit is {MOST_SLOTS:,}."
        raise LimitError(f"{limit}\n{Site(slot.declaration.span)}")


def check_shape(data: Data, slot: Slot, shape: tuple[int, ...]) -> None:
    given = data[slot.name].shape
    # JSON's [] hides the sizes that follow an empty axis.
    seen = given.index(0) + 1 if 0 in given else len(given)
    if len(given) == len(shape) and given[:seen] == shape[:seen]:
        return
    wanted = ", ".join(_named(node, size) for node, size in zip(slot.axes, shape, strict=True))
    if len(given) == len(shape) == 1:
        fault = f"is declared with size {wanted}, but the data has {given[0]} value{'s' * (given[0] != 1)}."
    else:
        fault = f"is declared with shape [{wanted}], but the data has shape {list(given)}."
        fault += " It may be transposed." * (given[::-1] == shape)
    raise _error(slot, f"{data.describe(slot.name)} {fault}")


def check_bounds(data: Data, slot: Slot, values: np.ndarray, bounds: Mapping[str, np.ndarray]) -> None:
    for role, bound in bounds.items():
        if bound.ndim and bound.shape != values.shape[len(slot.outer) :]:
            shapes = f"has shape {list(values.shape)}, but its {role} bound has shape {list(bound.shape)}"
            raise _error(slot, f"{slot.name} {shapes}.")
        inside = values >= bound if role == "lower" else values <= bound
        if not inside.all():
            index = tuple(int(i) for i in np.unravel_index(np.argmin(inside), inside.shape))
            limit = _named(slot.bounds[role], np.broadcast_to(bound, values.shape)[index])
            rule = f"must be at {'least' if role == 'lower' else 'most'} {limit}"
            raise _error(slot, f"{data.describe(slot.name, index)} is {_number(values[index])}, but {rule}.")


def _number(value: float) -> str:
    return str(value).removesuffix(".0")


def _named(node: Expression, value: float) -> str:
    """As in `N = 3`, or just `3` for a literal."""
    has_names = any(isinstance(inner, tree.Variable) for inner in tree.walk(node))
    return f"{node.span.text} = {_number(value)}" if has_names else _number(value)


def _error(slot: Slot, message: str) -> DataError:
    return DataError(f"{message}\n{Site(slot.declaration.span)}")
