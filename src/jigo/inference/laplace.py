"""Laplace's approximation: a Gaussian at the mode of the unconstrained density, with the curvature there."""

from __future__ import annotations

import numpy as np

from jigo.inference.gaussian import Gaussian, approximate_posterior, find_modes, prepare
from jigo.inference.optimise.modes import COLLAPSED, Modes, log_mass
from jigo.inference.optimise.newton import MOST_DIMENSIONS
from jigo.inference.starts import Inits
from jigo.messages import approximations as say
from jigo.messages.errors import LimitError, NoAnswerError
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.posterior import Posterior


def laplace(density: Density, *, chains: int = 4, draws: int = 1000, seed: int, inits: Inits = None) -> Posterior:
    prepare(density, "laplace", chains, draws)
    if density.dim > MOST_DIMENSIONS:
        raise LimitError(say.TOO_LARGE(method="laplace", count=density.dim, limit=MOST_DIMENSIONS))
    modes = find_modes(density, inits, seed)
    if not modes.regular:
        raise NoAnswerError(_why_none(modes))
    mode = modes.regular[0]
    details = {"laplace_log_mass": log_mass(mode)}
    return approximate_posterior("laplace", Gaussian(mode.point, mode.basis), modes, (chains, draws), seed, details)


@np.errstate(all="ignore")
def _why_none(modes: Modes) -> Text:
    best = max(modes.others, key=lambda mode: mode.value)
    if (collapsed := modes.boundary.below & (best.point < COLLAPSED)).any():
        return say.NO_MODE(names=modes.objective.density.names(collapsed))
    return say.NO_CURVATURE
