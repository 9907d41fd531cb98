"""A program with integer parameters: as it is written, and with those summed out that can be."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from jigo.graph import Term
from jigo.integers import algebra, writing
from jigo.integers.elimination import Step
from jigo.integers.factors import Factor
from jigo.integers.rewriting import sum_out
from jigo.messages import integers as say
from jigo.messages.errors import DataError, NoAnswerError
from jigo.messages.text import Text
from jigo.model.outputs import Output
from jigo.syntax.tree import Program
from jigo.syntax.unparse import unparse

# Terms in one evaluation of the density. At this many, a fit takes an hour and its tables a gigabyte.
MOST_TERMS = 100_000_000


class Integers:
    """`program` has the integers of `summation` summed out. Those in `sampled` remain its parameters.

    The methods take the parameters and the data of the program as it is written.
    """

    def __init__(self, written: Program, terms: Sequence[Term]) -> None:
        self.summation, self.sampled = sum_out(written, terms)
        self.program = self.summation.plain if self.summation else written

    def plain_code(self) -> str:
        for name, span in self.sampled.items():
            raise NoAnswerError(say.NO_PLAIN_CODE(reason=say.SAMPLED(name=name, line=span.line)))
        return unparse(self.program)

    def require_values(self, parameters: Sequence[Output]) -> None:
        for output in parameters:
            if output.integer and output.size and np.any(np.greater(output.lower, output.upper)):
                raise output.declaration.span.error(say.NO_VALUES(name=output.name), DataError)

    def terms(self, parameters: Sequence[Output], values: Mapping[str, ArrayLike]) -> float:
        """About how many terms the sums have with this data."""
        cells, states = {}, {}
        for output in parameters:
            cells[output.name] = output.size
            states[output.name] = float(np.max(output.upper) - np.min(output.lower) + 1) if output.size else 0.0

        def count(step: Step) -> float:
            own = states[step.unknown.name]
            given = math.prod(states[parent.read.unknown.name] for parent in step.parents)
            each = own if step.axis is None else own * own
            for factor in step.single + step.pairs:
                repeats = 2 if writing.split(step, factor) else own * own if factor in step.pairs else own
                each += repeats * _passes(factor, values) if factor.loops else 0
            tabled = (_passes(t.factor, values) * math.prod(states[u.name] for _, u in t.states) for t in step.tables)
            return cells[step.unknown.name] * given * each + sum(tabled)

        return sum(map(count, self.summation.steps)) if self.summation else 0.0

    def describe_limit(self, parameters: Sequence[Output], values: Mapping[str, ArrayLike]) -> Text:
        names = ", ".join(output.name for output in parameters if output.integer)
        return say.PAST_LIMIT(names=names, count=self.terms(parameters, values), limit=MOST_TERMS)

    def can_sum(self, parameters: Sequence[Output], values: Mapping[str, ArrayLike]) -> bool:
        return self.terms(parameters, values) <= MOST_TERMS

    def describe(self) -> list[Text]:
        """A sentence for each integer parameter, on what is done with it."""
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
