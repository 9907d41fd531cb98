"""Initial points for a density some of whose coordinates are integers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from jigo.inference.starts import Inits, initial_points
from jigo.messages.errors import EvaluationError
from jigo.model.density import Density
from jigo.model.outputs import Output

Array = NDArray[np.float64]
_ATTEMPTS = 10  # at random values, before and after the ends of the ranges are tried


def bounds_of(integers: Sequence[Output]) -> Array:
    """The lower and the upper bounds of their elements, as two rows."""
    ends = [[np.broadcast_to(end, output.shape).ravel() for end in (output.lower, output.upper)] for output in integers]
    return np.hstack([np.empty((2, 0)), *ends])


def initial_points_with_integers(
    density: Density, inits: Inits, generators: Sequence[np.random.Generator]
) -> list[Array]:
    """As `initial_points`. Integers with no given value are uniform over their ranges, or failing that at an end."""
    if not density.has_integers or (isinstance(inits, list | tuple) and len(inits) != len(generators)):
        return initial_points(density, inits, generators)
    each = inits if isinstance(inits, list | tuple) else [inits] * len(generators)
    return [_start(density, given, generator) for given, generator in zip(each, generators, strict=True)]


def _start(density: Density, given: Inits, generator: np.random.Generator) -> Array:
    failures = []
    for values in _candidates([output for output in density.parameters if output.integer], generator):
        try:
            return initial_points(density, values | dict(given if isinstance(given, Mapping) else {}), [generator])[0]
        except EvaluationError as failure:
            failures.append(failure)
    raise failures[0]


def _candidates(integers: Sequence[Output], generator: np.random.Generator) -> Iterator[dict[str, Array]]:
    ends = {output.name: bounds_of([output]).reshape(2, *output.shape) for output in integers}
    for side in [None] * _ATTEMPTS + [1, 0] + [None] * _ATTEMPTS:
        yield {
            name: np.floor(generator.uniform(end[0], end[1] + 1, end.shape[1:])) if side is None else end[side]
            for name, end in ends.items()
        }
