"""Initial values: a point for each chain at which the density and its gradient are finite."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jigo.compiler.runtime.context import RejectedError
from jigo.data.files import read_json
from jigo.data.spelling import listing
from jigo.messages.errors import EvaluationError, UsageError
from jigo.model.density import Density

RADIUS = 2.0  # Stan's
_ATTEMPTS = 100


def initial_points(density: Density, inits: Any, generators: Sequence[np.random.Generator]) -> list[np.ndarray]:
    """A valid unconstrained point for each generator.

    `inits` is None, a radius (0 starts at zero), parameter values as a mapping or a JSON file, or a list with those
    for each chain. Parameters without a value are drawn uniformly within the radius, on the unconstrained scale.
    """
    each = inits if isinstance(inits, (list, tuple)) else [inits] * len(generators)
    if len(each) != len(generators):
        raise UsageError(f"inits has {len(each)} entries, but there are {len(generators)} chains: give one for each.")
    return [_start(density, one, generator) for one, generator in zip(each, generators, strict=True)]


def _start(density: Density, init: Any, generator: np.random.Generator) -> np.ndarray:
    values, radius = _read(init)
    previous = np.full(density.dim, np.nan)
    for attempt in range(_ATTEMPTS):
        # Where the usual spread keeps failing, a narrower one often avoids overflow.
        spread = radius * 0.9 ** max(attempt - _ATTEMPTS // 2, 0)
        point = generator.uniform(-spread, spread, density.dim)
        try:
            point = density.unconstrain(values, point) if values else point
        except UsageError:
            # A bound may depend on a parameter that was drawn.
            if attempt == _ATTEMPTS - 1:
                raise
            continue
        if _is_valid(density, point):
            return point
        if np.array_equal(point, previous):
            raise EvaluationError(f"A chain cannot start at the given initial values. {_cause(density, point)}")
        previous = point
    raise EvaluationError(
        f"None of {_ATTEMPTS} initial values could start a chain. Check that the data and the parameters' bounds "
        f"suit the model, or give values with inits. At the last one: {_cause(density, point)}"
    )


def _read(init: Any) -> tuple[Mapping[str, Any], float]:
    if init is None:
        return {}, RADIUS
    if isinstance(init, Mapping):
        return init, RADIUS
    if isinstance(init, (str, os.PathLike)):
        return read_json(Path(init), None), RADIUS
    if isinstance(init, numbers.Real) and not isinstance(init, bool) and 0 <= float(init) < 1e300:
        return {}, float(init)
    raise UsageError(
        f"inits must be a radius of 0 or more, a mapping of values, a file or a list of them: not {init!r}."
    )


def _is_valid(density: Density, point: np.ndarray) -> bool:
    try:
        value, gradient = density.log_density_gradient(point)
    except RejectedError:
        return False
    return math.isfinite(value) and bool(np.isfinite(gradient).all())


def _cause(density: Density, point: np.ndarray) -> str:
    value, gradient = density.log_densities(point, gradients=True)
    if not np.isfinite(value):
        return density.explain(point) or f"The log density is {value}."
    names = [output.name for output in density.parameters if not np.isfinite(gradient[output.free]).all()]
    return f"The gradient for {listing(names)} is not finite."
