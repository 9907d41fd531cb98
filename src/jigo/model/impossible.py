"""Saying why a point has no density."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jigo.compiler.dsl import Buffer, Integer, Scalar, check, is_scalar, loop
from jigo.graph.term import Term
from jigo.library.arguments import argument, calling
from jigo.library.tensor import Tensor
from jigo.lowering.entry import Entry
from jigo.messages import running as say
from jigo.messages.errors import DataError
from jigo.messages.text import joined
from jigo.model.density import Density
from jigo.syntax import tree


class _FirstImpossible(Entry):
    """Rejects at the first addition to the target that is -∞ or NaN, naming the observation where there is one."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *skipped: int) -> None:
        self.skipped = skipped
        self.constrain(q)
        self.run_blocks("transformed parameters", "model")

    def call(self, node: tree.Call, arguments: list[Any]) -> Any:
        total = super().call(node, arguments)  # which checks the sizes
        if self.is_added_density(node):
            with calling(node.name, [self.written(value) for value in node.arguments]):
                _check_elements(node, arguments)
        return total

    def increment(self, term: Term | None, value: Scalar) -> None:
        super().increment(term, value)
        check(value > -math.inf, say.IMPOSSIBLE_TERM, value=value)


def _check_elements(node: tree.Call, arguments: list[Any]) -> None:
    def element(index: Integer) -> None:
        y, *given = (value if is_scalar(value) else value[index] for value in arguments)
        name = argument(0) if is_scalar(arguments[0]) else argument(0, index)
        parameters = [part for value in given for part in (", ", value)][1:]
        is_possible = node.resolved.implementation(y, *given) > -math.inf
        check(is_possible, say.IMPOSSIBLE_OUTCOME, name=name, value=y, family=node.name[:-5], parameters=parameters)

    loop(next((value.shape[0] for value in arguments if isinstance(value, Tensor)), 1), element)


def explain(density: Density, q: np.ndarray) -> str:
    """Why q has no density: the first rejection or impossible observation, and any NaN in the data."""
    reasons = []
    try:
        error = density.run(density.prepare(_FirstImpossible, *density.skipped), density.rows(q, single=True), 0).error
    except DataError as found:
        error = found
    if error:
        reasons.append(error.message)
    for name, values in density.data.items():
        if values.dtype.kind == "f" and np.isnan(values).any():
            index = tuple(map(int, np.unravel_index(np.argmax(np.isnan(values)), values.shape)))
            reasons.append(say.NAN_IN_DATA(name=density.data.describe(name, index)))
    return joined(reasons, "\n")
