"""Whether draws have missed the modes in which a mixture's or a chain's states have traded labels.

Let π exchange two states in every parameter that they index, and let A be the half of the space in which the first such
parameter is in the draws' usual order. π maps A onto the other half and keeps volumes, so that half has the probability
E[1(θ in A) p(πθ) / p(θ)]. Draws that spend much less time there have missed it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from jigo.integers import algebra
from jigo.messages.errors import UsageError
from jigo.model.density import Density
from jigo.model.given import unconstrain
from jigo.syntax import tree

_DRAWS = 400
_MISSED = 0.05  # of the mass, beyond three standard errors


def misses_relabelled_modes(density: Density, points: NDArray[np.float64]) -> bool:
    """`points` are rows of draws from the summed-out density."""
    points = points[:: max(len(points) // _DRAWS, 1)]
    values, logs = density.constrain(points, transformed=False), density.log_densities(points)
    for axes in _indexed_axes(density):
        name, (axis, *_) = next(iter(axes.items()))
        for pair in itertools.combinations(range(values[name].shape[axis + 1]), 2):
            swapped = {key: _swapped(values[key], own, pair) for key, own in axes.items()}
            gaps = (values[name] - swapped[name]).reshape(len(points), -1)
            is_usual = gaps[:, abs(gaps.mean(axis=0)).argmax()] > 0
            is_usual = is_usual if is_usual.mean() >= 0.5 else ~is_usual
            rows = ({key: array[row] for key, array in swapped.items()} for row in range(len(points)))
            others = np.array([_log_density(density, row, point) for row, point in zip(rows, points, strict=True)])
            excess = np.where(is_usual, np.exp(np.minimum(others - logs, 1.0)), -1.0)
            if excess.mean() > _MISSED + 3 * excess.std() / np.sqrt(len(points)):
                return True
    return False


def _indexed_axes(density: Density) -> Iterator[dict[str, list[int]]]:
    """For each summed integer, the parameters that it indexes, and along which axes."""
    summation = density.model.integers and density.model.integers.summation
    if not summation:
        return
    shapes = {output.name: output.shape for output in density.parameters}
    for unknown in summation.unknowns:
        found: dict[str, dict[int, None]] = {}
        for node in tree.walk(*(factor.value for factor in summation.factors)):
            indices: list[tree.Node] = []
            while isinstance(node, tree.Index):
                indices, node = [*node.indices, *indices], node.base
            for axis, index in enumerate(indices):
                if isinstance(node, tree.Variable) and node.name in shapes and unknown in algebra.names(index):
                    found.setdefault(node.name, {})[axis] = None
        if len({shapes[name][axis] for name, axes in found.items() for axis in axes}) == 1:
            yield {name: list(axes) for name, axes in found.items()}


def _swapped(draws: NDArray[np.float64], axes: list[int], pair: tuple[int, ...]) -> NDArray[np.float64]:
    for axis in axes:
        order = np.arange(draws.shape[axis + 1])
        order[list(pair)] = pair[::-1]
        draws = draws.take(order, axis + 1)
    return draws


def _log_density(density: Density, values: dict[str, NDArray[np.float64]], point: NDArray[np.float64]) -> float:
    try:
        return float(density.log_densities(unconstrain(density, values, point)))
    except UsageError:  # the order is declared
        return -np.inf
