"""Initial values: a point for each chain at which the density and its gradient are finite."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from jigo.compiler.runtime.context import RejectedError
from jigo.data.files import read_json
from jigo.data.spelling import listing
from jigo.messages import sampler as say
from jigo.messages.errors import EvaluationError, UsageError
from jigo.model.density import Density
from jigo.model.given import unconstrain
from jigo.model.impossible import explain

RADIUS = 2.0  # Stan's
_ATTEMPTS = 100  # Stan's

Init = float | Mapping[str, object] | str | os.PathLike[str] | None
Inits = Init | list[Init] | tuple[Init, ...]


def initial_points(density: Density, inits: Inits, generators: Sequence[np.random.Generator]) -> list[np.ndarray]:
    """A valid unconstrained point for each generator.

    `inits` is None, a radius (0 starts at zero), parameter values as a mapping or a JSON file, or a list with those
    for each chain. Parameters without a value are drawn uniformly within the radius, on the unconstrained scale.
    """
    each = for_each_chain(inits, len(generators))
    return [_start(density, init, generator) for init, generator in zip(each, generators, strict=True)]


def for_each_chain(inits: Inits, chains: int) -> list[Init]:
    each = list(inits) if isinstance(inits, (list, tuple)) else [inits] * chains
    if len(each) != chains:
        raise UsageError(say.INITS_COUNT(count=len(each), chains=chains))
    return each


def radius_of(inits: Inits) -> float:
    """How far from zero further starts may be drawn; 0 if the user has said where the chains start."""
    return _read(inits)[1] if inits is None or isinstance(inits, numbers.Real) else 0.0


def _start(density: Density, init: Init, generator: np.random.Generator) -> np.ndarray:
    values, radius = _read(init)
    previous = np.full(density.dim, np.nan)
    for attempt in range(_ATTEMPTS):
        # Where the usual spread keeps failing, a narrower one often avoids overflow.
        spread = radius * 0.9 ** max(attempt - _ATTEMPTS // 2, 0)
        point = generator.uniform(-spread, spread, density.dim)
        try:
            point = unconstrain(density, values, point) if values else point
        except UsageError:
            # A bound may depend on a parameter that was drawn.
            if attempt == _ATTEMPTS - 1:
                raise
            continue
        if _is_valid(density, point):
            return point
        if np.array_equal(point, previous):
            raise EvaluationError(say.BAD_INITS(cause=_cause(density, point)))
        previous = point
    raise EvaluationError(say.NO_START(attempts=_ATTEMPTS, cause=_cause(density, point)))


def _read(init: Init) -> tuple[Mapping[str, object], float]:
    if init is None:
        return {}, RADIUS
    if isinstance(init, Mapping):
        return init, RADIUS
    if isinstance(init, (str, os.PathLike)):
        return read_json(Path(init), None), RADIUS
    if isinstance(init, numbers.Real) and not isinstance(init, bool) and 0 <= float(init) < 1e300:
        return {}, float(init)
    raise UsageError(say.INITS_KIND(value=f"{init!r:.60}"))


def _is_valid(density: Density, point: np.ndarray) -> bool:
    try:
        value, gradient = density.log_density_gradient(point)
    except RejectedError:
        return False
    return math.isfinite(value) and bool(np.isfinite(gradient).all())


def _cause(density: Density, point: np.ndarray) -> str:
    value, gradient = density.log_densities(point, gradients=True)
    if not np.isfinite(value):
        return explain(density, point) or say.LOG_DENSITY_IS(value=value)
    names = [output.name for output in density.parameters if not np.isfinite(gradient[output.free]).all()]
    return say.GRADIENT_NOT_FINITE(names=listing(names))
