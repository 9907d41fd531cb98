"""Fitting again, to part of the data, as the fit itself was made."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import stream
from jigo.messages import comparing as say
from jigo.messages.errors import ImproperError, NoAnswerError
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.posterior.convergence import convergence
from jigo.workflow.running import points_of, refit_options

_KEY = (0, 8)
_DISAGREEING = 1.1  # R-hat, as when the data that is left out alone kept the posterior proper


class Refit(NamedTuple):
    """The draws, (count, dim), and whether their chains agree."""

    points: np.ndarray
    has_converged: bool


class Refitter(NamedTuple):
    """What a refit takes over from a fit. It is small, so that it can be sent to another process."""

    chains: int
    draws: int
    seed: int
    is_solved: bool  # in closed form
    options: dict[str, object]

    @classmethod
    def like(cls, posterior: Posterior) -> Refitter:
        chains, draws = points_of(posterior).shape[:2]
        return cls(chains, draws, posterior.seed or 0, posterior.method == "exact", refit_options(posterior))

    def __call__(self, density: Density, number: int, cores: int | None = 1) -> Refit:
        """`number` sets this refit's random numbers apart from the others'."""
        from jigo.inference.sampling import sample

        count, seed = self.chains * self.draws, int(stream(self.seed, *_KEY, number).integers(2**62))
        try:
            if self.is_solved and (points := self._solved(density, seed)) is not None:
                return Refit(points.reshape(count, density.dim), True)
            again = sample(density, chains=self.chains, draws=self.draws, seed=seed, cores=cores, **self.options)
        except ImproperError as error:
            raise NoAnswerError(say.NEEDS_EVERY_UNIT(reason=error.message)) from None
        points = points_of(again)
        has_converged = not np.any(convergence(points).rhat > _DISAGREEING)
        return Refit(points.reshape(math.prod(points.shape[:2]), density.dim), has_converged)

    def _solved(self, density: Density, seed: int) -> np.ndarray | None:
        from jigo.inference import exact

        try:
            return points_of(exact.fit(density, chains=self.chains, draws=self.draws, seed=seed))
        except ImproperError:
            raise
        except NoAnswerError:
            return None
