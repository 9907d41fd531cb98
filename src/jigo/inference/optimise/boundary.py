"""The boundary of the declared space, which lies at infinity in the unconstrained coordinates."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jigo.compiler.helmert import helmert
from jigo.graph.usage import usage
from jigo.lowering.slots import Slot, slots
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree


class Boundary:
    """For each axis, whether it reaches a boundary as it falls (`below`) and as it rises (`above`).

    An axis is a coordinate of q, except that a simplex's axes are the log ratios of its elements to the largest.
    """

    def __init__(self, density: Density) -> None:
        self.dim = density.dim
        self.below, self.above = np.zeros((2, self.dim), bool)
        self.simplexes: list[np.ndarray] = []
        parameters = density.model.program.parameters
        for slot, output in zip(slots(*parameters), density.parameters, strict=True):
            if not output.free_size:
                continue
            places, kind = np.arange(self.dim)[output.free], output.constraint
            if kind in tree.SIMPLEX_TYPES:
                self.below[places] = True
                self.simplexes += _each_simplex(places, output)
            elif kind in ("ordered", "positive_ordered"):
                self.below[places.reshape(-1, output.shape[-1])[:, kind == "ordered" :]] = True
            elif kind in ("corr_matrix", "cholesky_factor_corr"):
                self.below[places] = self.above[places] = True
            elif kind in ("cov_matrix", "cholesky_factor_cov"):
                rows, columns = np.tril_indices(output.shape[-2], m=output.shape[-1])
                self.below[places.reshape(-1, len(rows))[:, rows == columns]] = True
            elif slot.bounds:
                lower, upper = (_has_bound(slot, output, role, parameters) for role in ("lower", "upper"))
                self.below[places], self.above[places] = lower | upper, lower & upper

    def axes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The axes as the columns of a matrix, and its inverse."""
        axes, inverse = np.eye(self.dim), np.eye(self.dim)
        for places in self.simplexes:
            contrasts = helmert(len(places) + 1)
            largest = int(np.argmax(point[places] @ contrasts))
            others = np.delete(contrasts, largest, axis=1)
            axes[np.ix_(places, places)], inverse[np.ix_(places, places)] = others, others.T - contrasts[:, largest]
        return axes, inverse


def _each_simplex(places: np.ndarray, output: Output) -> Iterator[np.ndarray]:
    if output.constraint == "row_stochastic_matrix":
        rows, columns = output.shape[-2:]
        return iter(places.reshape(-1, columns - 1, rows).swapaxes(1, 2).reshape(-1, columns - 1))
    return iter(places.reshape(-1, output.shape[-1 if output.constraint == "simplex" else -2] - 1))


def _has_bound(slot: Slot, output: Output, role: str, parameters: list) -> np.ndarray:
    """For each free coordinate. A bound that depends on a parameter is infinite in `output`."""
    node = getattr(slot.declared, role)
    varies = node is not None and not usage(node).reads.keys().isdisjoint(parameters)
    finite = np.broadcast_to(np.isfinite(getattr(output, role)) | varies, output.shape)
    return (finite.swapaxes(-1, -2) if output.constraint == "matrix" else finite).ravel()
