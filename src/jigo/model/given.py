"""Computing from values of the program's own variables, rather than from a point q."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jigo.data.binding import ABSENT, slot_value
from jigo.data.spelling import listing, suggestion
from jigo.graph.usage import usage
from jigo.lowering.points import Evaluate, Unconstrain
from jigo.lowering.table import OUTPUT_BLOCKS
from jigo.messages import results as say
from jigo.messages.errors import DataError, UsageError
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax.tree import Declaration, Expression
from jigo.typecheck import check_expression


class InvalidValuesError(UsageError):
    """Parameter values have the right shapes, but break their constraints."""


def unconstrain(density: Density, values: Mapping[str, Any], q: np.ndarray | None = None) -> np.ndarray:
    """The point with these parameter values; the other parameters keep their place in `q` (default 0)."""
    q = np.zeros(density.dim) if q is None else density.rows(q, single=True)[0]
    # Other outputs are let through, so that a whole draw can serve as a start.
    names = {name for output in density.outputs for name in (output.name, output.declaration.name)}
    if unknown := [name for name in values if name not in names]:
        known = [output.name for output in density.parameters]
        hint = suggestion(str(unknown[0]), known) or say.IT_HAS(names=listing(known) or say.NONE)
        raise UsageError(say.NO_PARAMETER(name=unknown[0], hint=hint))
    inputs = [np.empty(0)]
    for output in density.parameters:
        given = slot_value(values, output.name)
        inputs += [np.zeros(1 + output.size)] if given is ABSENT else [np.ones(1), _flat(given, output)]
    order = density.order if len(density.order) else slice(None)
    batch = density.run(density.prepare(Unconstrain), q[None, order], density.dim, np.concatenate(inputs))
    if batch.error:
        raise InvalidValuesError(say.INVALID_VALUES(reason=batch.error.args[0]))
    result = np.empty(density.dim)
    result[order] = batch.out[0]
    return result


def _flat(value: Any, output: Output) -> np.ndarray:
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError):
        raise UsageError(say.VALUE_NOT_NUMBERS(name=output.name, value=value)) from None
    if array.shape != output.shape and not (array.size == output.size <= 1):
        raise UsageError(say.VALUE_SHAPE(name=output.name, shape=list(output.shape), given=list(array.shape)))
    if not np.isfinite(array).all():
        raise UsageError(say.VALUE_NOT_FINITE(name=output.name))
    return array.ravel()


@dataclass(frozen=True)
class _Question:
    text: str
    expression: Expression = field(repr=False, compare=False)
    variables: list[Declaration] = field(repr=False, compare=False)


def evaluate(density: Density, text: str, draws: Callable[[str], np.ndarray], count: int = 1) -> np.ndarray:
    """A Stan expression on each draw, where `draws(name)` has shape (n, *shape). Data is visible too.

    An expression that reads no output is repeated `count` times.
    """
    program = density.model.program
    outputs = program.declarations(*OUTPUT_BLOCKS)
    expression = check_expression(text, program.declarations("data", "transformed data") + outputs, program.functions)
    if not expression.type.is_numeric:
        raise UsageError(say.A_TUPLE(name=text))
    reads = usage(expression).reads
    used = [output for output in density.outputs if output.declaration in reads]
    columns = [np.reshape(values := draws(output.name), (len(values), output.size)) for output in used]
    rows = np.hstack(columns) if columns else np.empty((count, 0))
    try:
        prepared = density.prepare(Evaluate, _Question(text, expression, [name for name in outputs if name in reads]))
    except DataError as error:  # the data has been accepted, so the fault is the expression's
        raise UsageError(error.message) from None
    rank = expression.type.ndim

    def run(rows: np.ndarray, size: int) -> np.ndarray:
        batch = density.run(prepared, rows, rank + size, [size])
        if batch.error:
            raise batch.error
        return batch.out

    shape = tuple(map(int, run(rows[:1], 0)[0])) if rank and len(rows) else (0,) * rank
    out = run(rows, int(np.prod(shape)))
    if (out[:, :rank] != shape).any():
        raise UsageError(say.SIZE_VARIES(name=text))
    return out[:, rank:].reshape(len(rows), *shape)
