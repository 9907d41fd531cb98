"""A program with its data: the log density, and all else that is computed from a point q."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jigo.data import Data
from jigo.model.outputs import Generated, Output


class Native(NamedTuple):
    """status = f(context, state, weights, q, gradient, out), for the C function f at `address`.

    It overwrites `gradient`, and writes out[0] = the weighted log density and out[1 + k] = the total of term k. The
    constraints' Jacobian is the last term, so `out` has len(weights) + 1 slots. Keep this object while you call f.
    """

    address: int
    state: int
    weights: np.ndarray
    owner: object


class Density:
    """The log density on Stan's unconstrained scale, with the Jacobian and all constants. Safe to share by threads.

    A batch `Q` has shape (..., dim), and its results have the same leading dimensions.
    """

    model: Any
    data: Data
    dim: int
    outputs: tuple[Output, ...]
    transformed_data: Mapping[str, np.ndarray]
    weights: np.ndarray
    native: Native

    def log_density(self, q: np.ndarray) -> float:
        """Raises RejectedError where the program rejects q."""
        raise NotImplementedError

    def log_density_gradient(self, q: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError

    def log_densities(self, points: np.ndarray, gradients: bool = False) -> Any:
        """The values, or (values, gradients). A rejected point gives -inf and a NaN gradient."""
        raise NotImplementedError

    def term_totals(self, points: np.ndarray) -> np.ndarray:
        """Each term's total with no weight, then the constraints' Jacobian. A rejected point gives NaN."""
        raise NotImplementedError

    def constrain(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Parameters and transformed parameters, each of shape (..., *shape)."""
        raise NotImplementedError

    def generate(self, points: np.ndarray, generator: np.random.Generator) -> Generated:
        """All outputs, as float64."""
        raise NotImplementedError

    def unconstrain(self, values: Mapping[str, Any], q: np.ndarray | None = None) -> np.ndarray:
        """The point with these parameter values; the other parameters keep their place in `q` (default 0)."""
        raise NotImplementedError

    def weighted(self, weights: Sequence[float], jacobian: float = 1.0, skip: Collection[int] = ()) -> Density:
        """The density with a weight for each term; the terms with the indices `skip` are not run at all."""
        raise NotImplementedError
