"""The posterior of one or two parameters by numerical integration."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jigo.inference.outputs import independent_posterior
from jigo.lowering.points import Gradient
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.inference.quadrature.integral import Integral
    from jigo.model.density import Density
    from jigo.posterior import Posterior

# Two dimensions take ten times as many evaluations as NUTS, which is felt once each costs some microseconds.
_MOST_OPERATIONS = 200_000


def solve(density: Density) -> Integral:
    """The integral and the marginals of any density, weighted or not. NoAnswerError says why there are none."""
    if not 1 <= density.dim <= 2:
        raise NoAnswerError(say.TOO_MANY_DIMENSIONS(dim=density.dim) if density.dim else say.NO_PARAMETERS)

    from jigo.inference.quadrature.integral import integrate

    return integrate(density)


def fit(density: Density, *, chains: int = 4, draws: int = 1000, seed: int) -> Posterior:
    """Grid marginals for the parameters, and independent draws for all else."""
    integral = solve(density)
    record = {"details": {"log_normaliser": integral.log_normaliser}, "landmarks": integral.landmarks()}
    return independent_posterior(
        density, "quadrature", integral.draw, (chains, draws), seed=seed, exact=integral.marginals, **record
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
    return density.dim < 2 or density.prepare(Gradient, *density.skipped).divisible < _MOST_OPERATIONS
