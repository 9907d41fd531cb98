"""Holding the data against its declared sizes and bounds."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from jigo.compiler.runtime.context import MOST_SLOTS
from jigo.data import Data, Declared
from jigo.data.declared import Size
from jigo.library.tensor import MATRIX
from jigo.library.transforms.declarations import LIMIT_NAMES
from jigo.lowering.expressions import Site
from jigo.lowering.slots import Slot, slots
from jigo.messages import running as say
from jigo.messages.errors import DataError, JigoError, LimitError
from jigo.messages.library import ABOVE_BOUND, BELOW_BOUND
from jigo.model.ordering import Uses
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Program


def declared_data(program: Program) -> list[Declared]:
    """What the program asks of its data."""
    uses = Uses(program)
    return [
        Declared(
            slot.name,
            slot.integer,
            tuple(map(as_size, slot.axes)),
            as_size(slot.declared.lower),
            as_size(slot.declared.upper),
            uses,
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
            raise _error(slot, say.NEGATIVE_SIZE(name=slot.name, size=_named(node, size)))
    if (count := math.prod(filter(None, shape))) > MOST_SLOTS:
        problem = say.VARIABLE_TOO_LARGE(name=slot.name, count=count, limit=MOST_SLOTS)
        raise Site(slot.declaration.span).error(problem, LimitError)


def check_shape(data: Data, slot: Slot, shape: tuple[int, ...]) -> None:
    given = data[slot.name].shape
    # JSON's [] hides the sizes that follow an empty axis.
    seen = given.index(0) + 1 if 0 in given else len(given)
    if len(given) == len(shape) and (given[:seen] == shape[:seen] or (0 in shape and not any(given))):
        return
    wanted = ", ".join(_named(node, size) for node, size in zip(slot.axes, shape, strict=True))
    name = data.describe(slot.name)
    if len(given) == len(shape) == 1:
        raise _error(
            slot, say.DATA_SIZE_DIFFERS(name=name, wanted=wanted, given=given[0], s="" if given[0] == 1 else "s")
        )
    problem = say.DATA_SHAPE_DIFFERS(name=name, wanted=wanted, given=list(given))
    raise _error(slot, problem + say.MAY_BE_TRANSPOSED if given[::-1] == shape else problem)


def check_bounds(data: Data, slot: Slot, values: np.ndarray, bounds: Mapping[str, np.ndarray]) -> None:
    for role, bound in bounds.items():
        if bound.ndim and bound.shape != values.shape[len(slot.outer) :]:
            shape, given = list(values.shape), list(bound.shape)
            raise _error(
                slot, say.BOUND_SHAPE_DIFFERS(name=slot.name, shape=shape, bound=LIMIT_NAMES[role], given=given)
            )
        inside = values >= bound if role == "lower" else values <= bound
        if not inside.all():
            index = tuple(int(i) for i in np.unravel_index(np.argmin(inside), inside.shape))
            limit = _named(slot.bounds[role], np.broadcast_to(bound, values.shape)[index])
            wording = BELOW_BOUND if role == "lower" else ABOVE_BOUND
            raise _error(slot, wording(name=data.describe(slot.name, index), value=_number(values[index]), bound=limit))


def _number(value: float) -> str:
    return str(value).removesuffix(".0")


def _named(node: Expression, value: float) -> str:
    """As in `N = 3`, or just `3` for a literal."""
    has_names = any(isinstance(inner, tree.Variable) for inner in tree.walk(node))
    return f"{node.span.text} = {_number(value)}" if has_names else _number(value)


def _error(slot: Slot, problem: str) -> JigoError:
    return Site(slot.declaration.span).error(problem, DataError)
