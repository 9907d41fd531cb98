"""Coordinates in which an element of a parameter is the first, so that integrating out the other gives its marginal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from jigo.compiler.helmert import to_contrasts
from jigo.data.declared import element_name
from jigo.inference.quadrature.coordinates import Coordinate, coordinates
from jigo.model.density import Density
from jigo.model.outputs import Output

_VANISHING = 750.0  # exp(-u) is then 0


class Chart(NamedTuple):
    """`place(u, v)` gives the points q for these values of the two, and the log Jacobian of that map."""

    own: Coordinate
    other: Coordinate
    place: Callable[..., tuple[np.ndarray, np.ndarray | float]]


def plain_charts(density: Density) -> list[Chart]:
    """One for each coordinate of q."""
    found = coordinates(density)
    return [
        Chart(own, found[axis - 1], lambda *columns, step=1 - 2 * axis: (np.stack(columns[::step], axis=-1), 0.0))
        for axis, own in enumerate(found)
    ]


def further_charts(density: Density) -> Iterator[Chart]:
    """For the elements that depend on both coordinates."""
    first, second = coordinates(density)
    output = next(output for output in reversed(density.parameters) if output.free_size)
    if output.constraint == "simplex" and output.shape == (3,):
        for k in range(3):
            name = element_name(output.name, (k,))
            yield Chart(Coordinate(name, name, 0.0, 1.0), Coordinate(output.name, None), partial(_in_simplex, k))
    elif not second.element and (output.size == 1 or output.constraint.endswith("ordered")):
        name = element_name(output.name, tuple(size - 1 for size in output.shape))
        own = Coordinate(name, name, float(np.min(output.lower)), float(np.max(output.upper)))
        yield Chart(own, first, partial(_after_first, density, output, own))


def _in_simplex(k: int, logit: np.ndarray, ratio: np.ndarray) -> tuple[np.ndarray, float]:
    """From the logit of element k, and the log ratio of the other two."""
    logits = np.stack([logit + np.logaddexp(ratio, 0), ratio, 0 * ratio], axis=-1)
    return to_contrasts(np.roll(logits, k, axis=-1)), -np.log(3) / 2


def _after_first(
    density: Density, output: Output, own: Coordinate, u: np.ndarray, first: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For a last element whose bounds, or whose offset and multiplier, depend on the first coordinate."""

    def at(second: float) -> np.ndarray:
        values = density.constrain(np.stack([first, np.full(first.shape, second)], axis=-1), transformed=False)
        return values[output.name].reshape(*first.shape, output.size)[..., -1]

    declared, x = output.declaration.declared, own.value(u)
    assert declared is not None
    if declared.lower and declared.upper:
        below, above = np.log(x - at(-_VANISHING)), np.log(at(_VANISHING) - x)
        second, log_slope = below - above, -np.logaddexp(-below, -above)
    elif declared.lower or declared.upper or output.size > 1:
        second = log_slope = np.log((at(-_VANISHING) - x) * (1 if declared.upper else -1))
    else:
        scale = at(1) - (offset := at(0))
        second, log_slope = (x - offset) / scale, np.log(scale)
    inside = np.isfinite(second)
    points = np.stack([first, np.where(inside, second, 0)], axis=-1)
    return points, np.where(inside, own.log_slope(x) - log_slope, -np.inf)
