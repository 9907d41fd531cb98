"""The posterior of one or two parameters by numerical integration."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from jigo.inference.outputs import independent_posterior
from jigo.lowering.points import Gradient
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.inference.quadrature.integral import Integral
    from jigo.model.density import Density
    from jigo.posterior import Posterior

_MOST_POINTS = 3_000_000  # in one sweep
# A smooth posterior in two dimensions takes two sweeps of about 100,000 points, which is ten times the work of NUTS.
# `auto` accepts that up to half a second or so, and gives up on a rough posterior after about as long.
_USUAL_POINTS, _MOST_OPERATIONS = 250_000, 100_000
_AUTOMATIC_OPERATIONS = 3e9  # in one sweep


def solve(density: Density, most_points: float = _MOST_POINTS) -> Integral:
    """The integral and the marginals of any density, weighted or not. NoAnswerError says why there are none."""
    density.require_reals()
    if not 1 <= density.dim <= 2:
        raise NoAnswerError(say.TOO_MANY_DIMENSIONS(dim=density.dim) if density.dim else say.NO_PARAMETERS)

    from jigo.inference.quadrature.integral import integrate

    return integrate(density, most_points)


def fit(density: Density, *, chains: int = 4, draws: int = 1000, seed: int) -> Posterior:
    """Grid marginals for the parameters, and independent draws for all else."""
    return _posterior(density, solve(density), (chains, draws), seed)


def fit_if_quick(density: Density, *, chains: int = 4, draws: int = 1000, seed: int) -> Posterior:
    """As `fit`, for `auto`: it declines, or gives up, where the user would wait much longer than for NUTS."""
    if not is_affordable(density):
        raise NoAnswerError(say.TOO_SLOW)
    points = np.clip(_AUTOMATIC_OPERATIONS / (_operations(density) + 1), _USUAL_POINTS, _MOST_POINTS)
    return _posterior(density, solve(density, float(points)), (chains, draws), seed)


def _posterior(density: Density, integral: Integral, shape: tuple[int, int], seed: int) -> Posterior:
    record = {"details": {"log_normaliser": integral.log_normaliser}, "landmarks": integral.landmarks()}
    return independent_posterior(
        density, "quadrature", integral.draw, shape, seed=seed, exact=integral.marginals, **record
    )


def is_affordable(density: Density) -> bool:
    """Whether `auto` should try it. At the far points of its scan, solvers and open loops may take any time."""
    if density.dim > 2:
        return False
    program = density.model.program
    nodes = tree.walk(*program.functions, *program.transformed_parameters, *program.model)
    if any(
        isinstance(node, tree.While | tree.FunctionReference) or getattr(node, "kind", "") == "print" for node in nodes
    ):
        return False
    return density.dim < 2 or _operations(density) < _MOST_OPERATIONS


def _operations(density: Density) -> int:
    return int(density.prepare(Gradient, *density.skipped).divisible)
