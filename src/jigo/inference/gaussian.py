"""A Gaussian on the unconstrained scale as a fit: its draws, and what its checks need."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import stream
from jigo.inference.optimise.modes import Modes
from jigo.inference.optimise.objective import Objective
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.quality import FEWEST_CHECKED, assess
from jigo.inference.starts import Inits, initial_points
from jigo.messages import approximations as say
from jigo.messages.errors import NoAnswerError
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.posterior import Posterior

_PAIRS = 2
_BATCH_VALUES = 2**20


class Gaussian(NamedTuple):
    """mean + factor @ noise. A factor that is a vector stands for a diagonal matrix."""

    mean: np.ndarray
    factor: np.ndarray

    def at(self, noise: np.ndarray) -> np.ndarray:
        return self.mean + (noise * self.factor if self.factor.ndim == 1 else noise @ self.factor.T)

    def noise_gradient(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients with respect to the noise."""
        return gradients * self.factor if self.factor.ndim == 1 else gradients @ self.factor

    @property
    def sd(self) -> np.ndarray:
        return self.factor if self.factor.ndim == 1 else np.linalg.norm(self.factor, axis=1)

    @property
    def entropy(self) -> float:
        volume = np.log(self.factor).sum() if self.factor.ndim == 1 else np.linalg.slogdet(self.factor)[1]
        return float(volume + len(self.mean) / 2 * math.log(2 * math.pi * math.e))


def prepare(density: Density, method: str, chains: int, draws: int) -> None:
    """Refuse before the work what would fail after it."""
    density.require_reals()
    if not density.dim:
        raise NoAnswerError(say.NO_PARAMETERS(method=method))
    require_room(chains, draws, density.dim)
    density.prepare_outputs()


def find_modes(density: Density, inits: Inits, seed: int, search: bool = True) -> Modes:
    """Random starts come in mirrored pairs, which find both modes of a posterior that is blind to a sign."""
    count = len(inits) if isinstance(inits, list | tuple) and inits else _PAIRS if inits is None and search else 1
    starts = initial_points(density, inits, [stream(seed, k) for k in range(count)])
    return Modes(density, starts + [-start for start in starts if inits is None], search)


@np.errstate(all="ignore")
def approximate_posterior(
    method: str,
    gaussian: Gaussian,
    modes: Modes,
    shape: tuple[int, int],
    seed: int,
    details: Mapping[str, object],
    warnings: Sequence[Text] = (),
) -> Posterior:
    """Draws from the Gaussian itself, with no reweighting. One that the program rejects gives way to another."""
    objective, generator, wanted = modes.objective, stream(seed, 0, 4), math.prod(shape)
    points, ratios, misfit = _examine(objective, gaussian, max(wanted, FEWEST_CHECKED), generator)
    valid = ratios > -np.inf
    if valid.mean() < 0.1:
        raise NoAnswerError(say.MOSTLY_INVALID)
    points[~valid] = points[generator.choice(np.flatnonzero(valid), np.count_nonzero(~valid))]
    remedy = say.USE_FULL_RANK if gaussian.factor.ndim == 1 else say.USE_NUTS
    figures, found = assess(objective, ratios, misfit, remedy, generator)
    found = [*warnings, *found]
    if len(modes.regular) > 1:
        found.append(say.SEVERAL_MODES(count=len(modes.regular)))
    details = {**details, **figures}
    unconstrained = points[:wanted].reshape(*shape, objective.dim)
    return posterior_from(objective.density, method, unconstrained, seed=seed, details=details, warnings=found)


def _examine(
    objective: Objective, gaussian: Gaussian, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draws, their log ratios of posterior to Gaussian, and each coordinate's misfit.

    The misfit is the mean square of (Σ ∇log p + x - mean) / sd, which is 0 if p is the Gaussian.
    """
    dim, sd = objective.dim, gaussian.sd
    points, ratios, squares = np.empty((count, dim)), np.empty(count), np.zeros(dim)
    standardised = Gaussian(np.zeros(dim), (gaussian.factor.T / sd).T)
    step = max(_BATCH_VALUES // dim, 1)
    for start in range(0, count, step):
        noise = generator.standard_normal((min(step, count - start), dim))
        points[start : start + step] = gaussian.at(noise)
        values, gradients = objective.many(points[start : start + step])
        ratios[start : start + step] = values + (np.einsum("ij,ij->i", noise, noise) - dim) / 2
        residuals = standardised.at(gaussian.noise_gradient(gradients) + noise)[values > -np.inf]
        squares += np.einsum("ij,ij->j", residuals, residuals)
    return points, ratios + gaussian.entropy, squares / np.count_nonzero(ratios > -np.inf)
