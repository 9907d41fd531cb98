"""Variational inference: coordinate ascent where the model is conjugate, else a Gaussian with no learning rate.

With the noise held fixed the ELBO is an ordinary smooth function, which a quasi-Newton method maximises (Giordano,
Ingram and Broderick 2024; Burroni, Domke and Sheldon 2024). The fit has converged when fresh noise, four times as
much of it, no longer moves the answer.
"""

from __future__ import annotations

import math

import numpy as np

from jigo.data.options import optional_choice
from jigo.inference import coordinate_ascent
from jigo.inference.chains import stream
from jigo.inference.factorised import factorised_posterior
from jigo.inference.gaussian import Gaussian, approximate_posterior, find_modes, prepare
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.modes import Modes
from jigo.inference.optimise.objective import Objective
from jigo.inference.starts import Inits
from jigo.messages import approximations as say
from jigo.messages.errors import ImproperError, LimitError, NoAnswerError
from jigo.model.density import Density
from jigo.posterior import Posterior

ALGORITHMS = ("coordinate", "meanfield", "fullrank")
USUAL_FULL_RANK, MOST_FULL_RANK = 100, 1000  # dimensions
# The change that counts as none, in standard deviations. The error that is left is about half of it.
TOLERANCE = 0.1
_MOST_SAMPLES, _MOST_VALUES = 2**14, 2**23
# Each round starts in the coordinates of the last one's answer. At full rank those hold more than BFGS can learn.
_STEPS, _FULL_RANK_STEPS, _MOST_STEPS = 25, 8, 2000
_WIDEST = 1e30


def variational(
    density: Density,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    algorithm: str | None = None,
    inits: Inits = None,
) -> Posterior:
    """`algorithm` is by default "coordinate" if it applies, else "fullrank" in few dimensions, else "meanfield"."""
    optional_choice("algorithm", algorithm, ALGORITHMS)
    prepare(density, "variational", chains, draws)
    if algorithm in (None, "coordinate"):
        try:
            return factorised_posterior(density, _by_coordinates(density, inits, seed), (chains, draws), seed)
        except NoAnswerError as error:
            if algorithm or isinstance(error, ImproperError):
                raise
    algorithm = algorithm or ("fullrank" if density.dim <= USUAL_FULL_RANK else "meanfield")
    return fit_gaussian(density, algorithm, inits, (chains, draws), seed)[1]


def _by_coordinates(density: Density, inits: Inits, seed: int) -> coordinate_ascent.Ascent:
    if not density.model.summed:
        return coordinate_ascent.ascend(density)
    from jigo.inference.integers import responsibilities

    return responsibilities.ascend(density, inits, seed)


def fit_gaussian(
    density: Density, algorithm: str, inits: Inits, shape: tuple[int, int], seed: int, most_steps: int = _MOST_STEPS
) -> tuple[Gaussian, Posterior]:
    """The "meanfield" or "fullrank" Gaussian, and the fit that its draws of this shape make."""
    if algorithm == "fullrank" and density.dim > MOST_FULL_RANK:
        raise LimitError(say.TOO_LARGE(method="fullrank", count=density.dim, limit=MOST_FULL_RANK))
    modes = find_modes(density, inits, seed, search=density.dim <= USUAL_FULL_RANK)
    gaussian, samples, change = _fit(modes, algorithm == "fullrank", stream(seed, 0, 3), min(most_steps, _MOST_STEPS))
    details = {"algorithm": algorithm, "converged": change <= TOLERANCE, "samples": samples}
    warnings = [] if change <= TOLERANCE else [say.NOT_CONVERGED(value=min(change, 99), limit=TOLERANCE)]
    return gaussian, approximate_posterior("variational", gaussian, modes, shape, seed, details, warnings)


@np.errstate(all="ignore")
def _fit(modes: Modes, is_full: bool, generator: np.random.Generator, most_steps: int) -> tuple[Gaussian, int, float]:
    """The Gaussian, the size of the last sample, and the change that this sample made."""
    objective, dim, preconditioner = modes.objective, modes.objective.dim, None
    if modes.regular:
        point, _, preconditioner, _ = modes.regular[0]
        gaussian = Gaussian(
            point, preconditioner if is_full else 1 / np.linalg.norm(np.linalg.inv(preconditioner), axis=0)
        )
    else:
        gaussian = Gaussian(modes.initial, np.full(dim, 0.1))
        if is_full:
            gaussian = _improve(objective, gaussian, None, _noise(32, dim, generator))[0]
            gaussian = Gaussian(gaussian.mean, np.diag(gaussian.factor))
    samples = 32 + 4 * dim if is_full or dim <= USUAL_FULL_RANK else 16
    most, change = max(min(_MOST_SAMPLES, _MOST_VALUES // dim), 4 * samples), math.inf
    noise = _noise(samples, dim, generator)
    earlier = None  # the answer for the last sample
    steps = _FULL_RANK_STEPS if is_full else _STEPS
    for _ in range(most_steps // steps):
        gaussian, is_converged = _improve(objective, gaussian, None if is_full else preconditioner, noise, steps)
        if (lost := ~(gaussian.sd < _WIDEST)).any():
            raise ImproperError(say.IMPROPER(names=objective.density.names(lost)))
        if is_converged:
            change = _change(earlier, gaussian) if earlier else math.inf
            if change <= TOLERANCE or len(noise) >= most:
                break
            earlier, noise = gaussian, _noise(min(4 * len(noise), most), dim, generator)
    return gaussian, len(noise), change


def _change(old: Gaussian, new: Gaussian) -> float:
    """The root mean square change of the means and log sds, or a third of the largest if that is more."""
    changes = np.array([(new.mean - old.mean) / new.sd, np.log(new.sd / old.sd)])
    return float(max(np.sqrt(np.square(changes).mean(axis=1)).max(), abs(changes).max() / 3))


def _noise(count: int, dim: int, generator: np.random.Generator) -> np.ndarray:
    """Mirrored pairs with exactly the moments of a standard normal, so that a Gaussian posterior is fitted exactly."""
    half = generator.standard_normal((count // 2, dim))
    if len(half) >= 2 * dim and dim <= MOST_FULL_RANK:
        half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    else:
        half /= np.sqrt(np.square(half).mean(axis=0))
    return np.concatenate([half, -half])


def _improve(
    objective: Objective, start: Gaussian, preconditioner: np.ndarray | None, noise: np.ndarray, steps: int = _STEPS
) -> tuple[Gaussian, bool]:
    """Some steps up the ELBO for this noise, and whether they reached the top."""
    elbo = _Elbo(objective, start, preconditioner, noise)
    for _ in range(30):
        end = ascend(elbo, np.zeros(elbo.size), steps=steps, tolerance=0.03 * objective.dim / len(noise))
        if end.value > -math.inf:
            return elbo.gaussian(end.point), end.converged
        # Some of the sample falls where the program fails.
        elbo.start = Gaussian(start.mean, elbo.start.factor / 3)
    raise NoAnswerError(say.MOSTLY_INVALID)


class _Elbo:
    """The ELBO, but for a constant, in coordinates in which its curvature is near the identity.

    They are the mean's shift along `preconditioner`, by default the start's factor; the logarithms of the diagonal of a
    triangle that multiplies that factor, times sqrt(2); and, at full rank, the rest of the triangle.
    """

    def __init__(
        self, objective: Objective, start: Gaussian, preconditioner: np.ndarray | None, noise: np.ndarray
    ) -> None:
        self.objective, self.start, self.noise, self.dim = objective, start, noise, objective.dim
        self.preconditioner = start if preconditioner is None else Gaussian(start.mean, preconditioner)
        self.below = np.tri(self.dim, k=-1, dtype=bool) if start.factor.ndim == 2 else None
        self.size = 2 * self.dim + (0 if self.below is None else self.dim * (self.dim - 1) // 2)

    def _diagonal(self, coordinates: np.ndarray) -> np.ndarray:
        return np.exp(coordinates[self.dim : 2 * self.dim] / math.sqrt(2))

    def gaussian(self, coordinates: np.ndarray) -> Gaussian:
        mean, diagonal = self.preconditioner.at(coordinates[: self.dim]), self._diagonal(coordinates)
        if self.below is None:
            return Gaussian(mean, self.start.factor * diagonal)
        triangle = np.diag(diagonal)
        triangle[self.below] = coordinates[2 * self.dim :]
        return Gaussian(mean, self.start.factor @ triangle)

    def __call__(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        values, gradients = self.objective.many(self.gaussian(coordinates).at(self.noise))
        count, diagonal = len(values), self._diagonal(coordinates)
        if self.below is None:
            own, rest = self.start.noise_gradient(np.einsum("ij,ij->j", gradients, self.noise) / count), np.empty(0)
        else:
            products = self.start.noise_gradient(self.noise.T @ gradients / count).T
            own, rest = np.diag(products), products[self.below]
        shift = self.preconditioner.noise_gradient(gradients.sum(axis=0) / count)
        gradient = np.concatenate([shift, (own * diagonal + 1) / math.sqrt(2), rest])
        value = values.sum() / count + np.log(diagonal).sum()
        return value if math.isfinite(value + gradient.dot(gradient)) else -math.inf, gradient
