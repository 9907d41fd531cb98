"""The program bound to the rows that a prediction is for, and the fit's draws carried over to it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.recursive import DrawLatents, drawn_variable
from jigo.lowering.slots import slots
from jigo.lowering.table import in_stan_order
from jigo.messages import prediction as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.workflow.running import refusing


@dataclass
class Scenario:
    """`density` has the data to predict for, and `fitted` that of the fit.

    `drawn` marks, for some parameters, the cells that have no draws yet. `past` gives, for some outcomes, the shape of
    the leading block that was observed, and that the prediction is conditional on. `absent` data holds stand-ins.
    """

    fitted: Density
    density: Density
    outcomes: Outcomes
    drawn: dict[str, np.ndarray] = field(default_factory=dict)
    past: dict[str, tuple[int, ...]] = field(default_factory=dict)
    absent: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def points(self, fitted_points: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Each of the fit's points, (count, dim), as one of `density`."""
        if not self.drawn:
            return fitted_points
        values = self.fitted.constrain(fitted_points, transformed=False)
        resized = {output.name: padded(values[output.name], output.shape) for output in self.density.parameters}
        with refusing(say.NO_NEW_LATENTS(names=", ".join(self.drawn), reason="{reason}")):
            return complete(self.density, self.outcomes, resized, self.drawn, generator)

    def given(self) -> np.ndarray:
        """The inputs of Replicate: 1 for each cell of the outcomes that is not to be drawn."""
        masks = [np.empty(0)]
        for source in self.outcomes.simulated:
            shape = self.density.values[source.name].shape
            mask = leading_block(self.past[source.name], shape) if source.name in self.past else np.zeros(shape, bool)
            masks.append(_flags(mask, source))
        return np.concatenate(masks)

    def window(self, name: str) -> tuple[slice, ...]:
        """The part of an outcome that is predicted."""
        shape = self.density.values[name].shape
        past = self.past.get(name, shape)
        return tuple(slice(before if before < now else 0, None) for before, now in zip(past, shape, strict=True))


def leading_block(inner: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    mask[tuple(map(slice, inner))] = True
    return mask


def padded(draws: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each draw cut or lengthened to this shape. The last values are repeated, since they are valid ones."""
    for axis, size in enumerate(shape, 1):
        if not draws.shape[axis]:
            return np.full((len(draws), *shape), 0.5)
        if draws.shape[axis] != size:
            draws = draws.take(np.arange(size).clip(max=draws.shape[axis] - 1), axis)
    return draws


def _flags(mask: np.ndarray, variable: tree.Declaration) -> np.ndarray:
    return in_stan_order(mask, slots(variable)[0]).ravel("K").astype(float)


def complete(
    density: Density,
    outcomes: Outcomes,
    values: Mapping[str, np.ndarray],
    drawn: Mapping[str, np.ndarray],
    generator: np.random.Generator,
) -> np.ndarray:
    """The points with these values of the parameters, but for the `drawn` cells, which come from their own terms."""
    chosen = [output for output in density.parameters if output.name in drawn]
    rows = np.hstack([values[x.name].reshape(len(values[x.name]), math.prod(x.shape)) for x in density.parameters])
    given = np.concatenate([np.empty(0), *(_flags(~drawn[output.name], output.declaration) for output in chosen)])
    prepared = density.prepare(DrawLatents, outcomes, *(output.name for output in chosen))
    batch = density.run(prepared, rows, density.dim, given, generator)
    if batch.error and batch.rejected.all():
        raise batch.error
    return batch.out


def has_own_distribution(outcomes: Outcomes, parameter: Output) -> bool:
    """Whether built-in distributions of its cells are all that the program says of it, above the likelihood."""
    variable = parameter.declaration
    own = [verdict.term for verdict in outcomes.roles.verdicts if any(x.variable is variable for x in verdict.subjects)]
    is_whole = parameter.constraint in tree.PLAIN_TYPES or variable.type.rank > 0
    return is_whole and bool(own) and all(term in outcomes.others and drawn_variable(term) is variable for term in own)


def require_own_distribution(outcomes: Outcomes, parameter: Output) -> None:
    if not has_own_distribution(outcomes, parameter):
        raise NoAnswerError(say.NO_POPULATION(name=parameter.name))
