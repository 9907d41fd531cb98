"""Densities that grow without bound away from every climb's path: in a hierarchy's neck, or on a mixture's points."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.edges import SIMPLEXES, Edges
from jigo.inference.optimise.surface import Surface
from jigo.messages import estimates as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.model.terms import Reach, Role, Roles

# The first steps are short, so that a narrowing component keeps hold of some of the data.
_DEPTHS = np.array([1, 2, 3, 4, 5, 6.5, 8, 10, 12, 14])
_MOST_EACH = 4  # elements of one variable that are tried


def hierarchy_scales(density: Density, edges: Edges, roles: Roles) -> np.ndarray:
    """The coordinates that may set the spread of latent variables."""
    return _coordinates(density, edges, (term.argument_reach for term in roles.terms(Role.LATENT)))


def mixture_scales(density: Density, edges: Edges) -> np.ndarray:
    """The coordinates that may set the spread of a continuous density which a term does more with than add."""
    reaches: list[Reach] = []
    for term in density.model.terms:
        if density.weights[term.index] and term.family is None:
            reaches += [one for use in term.uses if use.call.name.endswith("pdf") for one in use.arguments]
            reaches += [term.reach] if term.reach.data_values and not term.uses else []
    return _coordinates(density, edges, reaches)


def _coordinates(density: Density, edges: Edges, reaches: Iterable[Reach]) -> np.ndarray:
    reached = {declaration for reach in reaches for declaration in reach.parameters}
    chosen = np.zeros(density.dim, bool)
    for output in density.parameters:
        if output.declaration in reached and output.constraint not in (*SIMPLEXES, "ordered"):
            chosen[output.free] = edges.below[output.free]
    return chosen


def probe(surface: Surface, point: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """Drive each scale both ways while the rest climbs. Refuse if that gains steadily; else give the humps on the way."""
    mobile = np.ones(surface.dim)
    for output in surface.density.parameters:
        # A mixture's weights stay, or the narrowing component would lose its own.
        if output.constraint in SIMPLEXES or (output.size == 1 and (output.lower, output.upper) == (0, 1)):
            mobile[output.free] = 0
    mobile[scales] = 0
    owned = [np.arange(surface.dim)[one.free][scales[one.free]][:_MOST_EACH] for one in surface.density.parameters]
    humps = []
    for side in (-1, 1):
        for axis in np.concatenate(owned):
            points, heights = _profile(surface, point, axis, side, mobile)
            slopes = np.diff(heights) / np.diff(_DEPTHS[: len(heights)])
            if len(heights) == len(_DEPTHS) and slopes[-3:].min() > 0.05 and slopes[-1] > 0.7 * slopes[-2]:
                raise NoAnswerError(say.UNBOUNDED(names=surface.names(np.arange(surface.dim) == axis)))
            if (rising := np.flatnonzero(slopes > 1e-3)).size:
                humps.append(points[rising[-1] + 1])
    return humps


def _profile(
    surface: Surface, start: np.ndarray, axis: int, side: int, mobile: np.ndarray
) -> tuple[list[np.ndarray], list[float]]:
    point, points, heights = start, [], []
    for depth in _DEPTHS:
        point = point.copy()
        point[axis] = start[axis] + side * depth
        point, height, _ = ascend(surface, point, mobile, steps=60, tolerance=1e-4, limited=True)
        if height == -np.inf:
            break
        points.append(point)
        heights.append(height)
    return points, heights
