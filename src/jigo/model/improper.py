"""Refusing a posterior that the program's text, or the flight of its chains, shows to be improper."""

from __future__ import annotations

import contextlib

import numpy as np

from jigo.graph.usage import usage
from jigo.lowering.slots import slots
from jigo.messages.errors import EvaluationError, ImproperError
from jigo.messages.sampler import RUNAWAY, UNUSED_PARAMETER
from jigo.model.density import Density
from jigo.syntax import tree

_FAR = 1e3  # in Stan's unconstrained coordinates
_STRIDE, _STRIDES = 16.0, 40  # a ray is followed for 48 powers of ten, past the width of any proper prior
_ROUNDING = 1e-13
_LEVEL = 1.0  # a fall in the log density that is less than this is none


class RunawayError(ImproperError):
    """`escaping` marks the coordinates along which the chains fled."""

    escaping: np.ndarray


def refuse_unused_parameters(density: Density) -> None:
    """A parameter that the density never reads is flat, which has no finite mass on an unbounded range."""
    program = density.model.program
    reads = usage(*program.parameters, *program.transformed_parameters, *program.model).reads
    for slot, output in zip(slots(*program.parameters), density.parameters, strict=True):
        is_bounded = len(slot.bounds) == 2 or output.constraint in tree.COMPACT_TYPES
        if output.free_size and not is_bounded and not reads[slot.declaration]:
            raise slot.declaration.span.error(UNUSED_PARAMETER(name=slot.name), ImproperError)


def refuse_runaway(density: Density, points: np.ndarray) -> None:
    """Refuse if every chain has reached a point beyond which the density never falls. `points` has a row for each."""
    if not (abs(points).max(axis=1, initial=0) > _FAR).all():
        return
    escaping = np.zeros(density.dim, bool)
    for point in points:
        # Other coordinates may be large only because of their units, or may have to keep pace with the largest.
        rays = (abs(point) == abs(point).max(), abs(point) > _FAR, abs(point) > abs(point).max() / _FAR)
        if (found := next((ray for ray in rays if _never_falls(density, point, ray)), None)) is None:
            return
        escaping |= found
    error = RunawayError(RUNAWAY(names=density.names(escaping)))
    error.escaping = escaping
    raise error


def _never_falls(density: Density, point: np.ndarray, ray: np.ndarray) -> bool:
    # On a log scale the Jacobian is as large as the coordinate, and leaves its rounding in the sum.
    rounding = np.zeros(density.dim)
    for output in density.parameters:
        rounding[output.free] = _ROUNDING * np.isfinite(output.lower).all()
    with contextlib.suppress(EvaluationError):
        least = density.log_density_gradient(point)[0] - _LEVEL
        further = (np.where(ray, point * _STRIDE**k, point) for k in range(1, _STRIDES + 1))
        return all(density.log_density_gradient(far)[0] > least - rounding @ abs(far) for far in further)
    return False
