"""A program with integer parameters: as it is written, and with those summed out that can be."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from jigo.integers import algebra, writing
from jigo.integers.elimination import Step
from jigo.integers.factors import Factor
from jigo.integers.rewriting import Summation, sum_out
from jigo.messages import integers as say
from jigo.messages.errors import DataError, NoAnswerError
from jigo.messages.text import Text
from jigo.syntax.tree import Program
from jigo.syntax.unparse import unparse

if TYPE_CHECKING:
    from jigo.model.compiled import CompiledModel
    from jigo.model.density import Density

# Terms in one evaluation of the density. At this many, a fit takes an hour and its tables a gigabyte.
MOST_TERMS = 100_000_000


class Integers:
    """`joint` is the program as written, in whose points an integer's coordinate is its value.

    `program` has the integers of `summation` summed out. Those in `sampled` remain its parameters.
    """

    def __init__(self, joint: CompiledModel) -> None:
        self.joint = joint
        self.summation, self.sampled = sum_out(joint.program, joint.terms)
        self.program = self.summation.plain if self.summation else joint.program
        self._variants: dict[object, CompiledModel] = {}

    def variant(self, key: object, build: Callable[[Summation], Program]) -> CompiledModel:
        """Another program from the same summation, compiled once."""
        assert self.summation is not None
        if key not in self._variants:
            self._variants[key] = type(self.joint)(build(self.summation))
        return self._variants[key]

    def drawing(self, summed: Density) -> Density:
        """The summed-out density, with the integers as its only generated quantities."""
        return self.variant("drawing", lambda summation: summation.program(generated=False)).bind(
            summed.data, summed.seed
        )

    def plain_code(self) -> str:
        for name, span in self.sampled.items():
            raise NoAnswerError(say.NO_PLAIN_CODE(reason=say.SAMPLED(name=name, line=span.line)))
        return unparse(self.program)

    def require_values(self, joint: Density) -> None:
        for output in joint.parameters:
            if output.integer and output.size and np.any(np.greater(output.lower, output.upper)):
                raise output.declaration.span.error(say.NO_VALUES(name=output.name), DataError)

    def can_sum(self, joint: Density) -> bool:
        """Whether the sums are within the limit for this data."""
        return self.terms(joint) <= MOST_TERMS

    def terms(self, joint: Density) -> float:
        """About how many terms the sums have with this data."""
        cells, states = {}, {}
        for output in joint.parameters:
            cells[output.name] = output.size
            states[output.name] = float(np.max(output.upper) - np.min(output.lower) + 1) if output.size else 0.0

        def count(step: Step) -> float:
            own = states[step.unknown.name]
            given = math.prod(states[parent.read.unknown.name] for parent in step.parents)
            each = own if step.axis is None else own * own
            for factor in step.single + step.pairs:
                repeats = 2 if writing.split(step, factor) else own * own if factor in step.pairs else own
                each += repeats * _passes(factor, joint.values) if factor.loops else 0
            tabled = (
                _passes(t.factor, joint.values) * math.prod(states[u.name] for _, u in t.states) for t in step.tables
            )
            return cells[step.unknown.name] * given * each + sum(tabled)

        return sum(map(count, self.summation.steps)) if self.summation else 0.0

    def describe(self, density: Density | None = None) -> list[Text]:
        """A sentence for each integer parameter, on what is done with it."""
        if self.summation and density is not None and density.model is self.joint:
            names = ", ".join(output.name for output in density.parameters if output.integer)
            return [say.PAST_LIMIT(names=names, count=self.terms(density), limit=MOST_TERMS)]
        lines = []
        for step in self.summation.steps if self.summation else ():
            if step.axis is not None:
                how = say.AS_CHAIN
            elif any(writing.split(step, factor) for factor in step.single):
                how = say.BY_RUNNING_SUMS
            else:
                how = say.BY_ELEMENT if step.cell else say.BY_VALUE
            parents = ", ".join(dict.fromkeys(parent.read.unknown.name for parent in step.parents))
            lines.append(how(name=step.unknown.name, given=say.GIVEN(names=parents) if parents else ""))
        return lines + [say.SAMPLED(name=name, line=span.line) for name, span in self.sampled.items()]


def _passes(factor: Factor, values: Mapping[str, ArrayLike]) -> float:
    """A loop whose length is more than a sum of data variables counts as one pass."""
    total = 1.0
    for loop in factor.loops:
        length = algebra.affine(algebra.position(loop.high, loop.low))
        if length.atoms.keys() <= values.keys():
            parts = (coefficient * int(np.asarray(values[name])) for name, (coefficient, _) in length.atoms.items())
            total *= max(length.constant + sum(parts), 0)
    return total
