"""The posterior in closed form, for programs made of conjugate pairs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jigo.inference.conjugacy.analysis import require_plain_declarations
from jigo.inference.conjugacy.matching import find_matches
from jigo.inference.outputs import independent_posterior
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError

if TYPE_CHECKING:
    from jigo.inference.conjugacy.solution import Solution
    from jigo.model.density import Density
    from jigo.posterior import Posterior


def solve(density: Density) -> Solution:
    """The closed form of any density, weighted or not. It compiles nothing. NoAnswerError names what prevents it."""
    density.require_reals()
    require_plain_declarations(density)
    matches = find_matches(density, {output.name for output in density.parameters})

    from jigo.inference.conjugacy.solution import Solution  # most programs are declined without its imports

    return Solution(density, matches)


def fit(density: Density, *, chains: int = 4, draws: int = 1000, seed: int) -> Posterior:
    """Exact marginals for the parameters, and independent draws for all else."""
    if density.model.integers:
        from jigo.inference import enumeration

        if enumeration.has_only_integers(density):
            return enumeration.fit(density, chains=chains, draws=draws, seed=seed)
    if not density.dim:
        raise NoAnswerError(say.NO_PARAMETERS)
    solution = solve(density)
    details = {"log_normaliser": solution.log_normaliser, "blocks": [factor.describe() for factor in solution.factors]}
    return independent_posterior(
        density, "exact", solution.draw, (chains, draws), seed=seed, exact=solution.marginals, details=details
    )
