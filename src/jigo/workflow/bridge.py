"""The integral of a density from its own draws, by warp-III bridge sampling (Meng and Schilling 2002)."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from jigo.model.cost import gradient_nanoseconds
from jigo.model.density import Density
from jigo.posterior.convergence import mean_error
from jigo.workflow.prior_draws import Mass

_BATCH_VALUES = 2**21
_PROPOSAL_NANOSECONDS = 4e8  # what further proposals may take, since they are cheap beside a longer fit
_MOST_PROPOSALS = 50_000  # by then the error comes from the posterior's own draws
_MOST_DENSE = 1500  # dimensions for which a full covariance is tried
_SHRINKAGES = (1e-9, 0.003, 0.03, 0.1, 0.3, 0.6, 1.0)

Region = Callable[[np.ndarray], np.ndarray]  # says of each point along the last axis whether it is inside


class _Normal:
    """x = mean + root z, where the correlations are shrunk by as much as held-out draws prefer."""

    def __init__(self, draws: np.ndarray) -> None:
        self.mean, scale = draws.mean(axis=0), draws.std(axis=0)
        self.scale, self.axes, self.spread = np.where(scale > 0, scale, 1.0), None, np.ones(draws.shape[1])
        if draws.shape[1] <= _MOST_DENSE:
            standard = (draws - self.mean) / self.scale
            values, axes = _principal(standard[: 2 * len(draws) // 3])
            held = np.square(standard[2 * len(draws) // 3 :] @ axes).mean(axis=0)
            losses = [np.sum(np.log(v := (1 - s) * values + s) + held / v) for s in _SHRINKAGES]
            share = _SHRINKAGES[int(np.argmin(losses))]
            values, self.axes = _principal(standard)
            self.spread = np.sqrt((1 - share) * values + share)
        self.log_volume = (
            np.log(self.scale).sum() + np.log(self.spread).sum() + 0.5 * len(scale) * math.log(2 * math.pi)
        )

    def offsets(self, z: np.ndarray) -> np.ndarray:
        return self.scale * (z if self.axes is None else (z * self.spread) @ self.axes.T)

    def standard(self, x: np.ndarray) -> np.ndarray:
        z = (x - self.mean) / self.scale
        return z if self.axes is None else z @ self.axes / self.spread


def _principal(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    return values.clip(min=0), axes


def _log_ratios(density: Density, normal: _Normal, z: np.ndarray, region: Region | None) -> np.ndarray:
    """The log of the density, made symmetric about the mean, over the proposal's."""
    offsets = normal.offsets(z)
    points = np.stack([normal.mean + offsets, normal.mean - offsets])
    logs = density.log_densities(points)
    logs = np.where(np.isfinite(logs) & (region(points) if region else True), logs, -np.inf)
    return np.logaddexp(*logs) - math.log(2) + normal.log_volume + 0.5 * np.einsum("sd,sd->s", z, z)


def _mean_error(values: np.ndarray, is_markov: bool) -> float:
    """The standard error of the mean of (chains, draws)."""
    return float(mean_error(values) if is_markov else values.std() / math.sqrt(values.size))


@np.errstate(all="ignore")
def bridge(
    density: Density, points: np.ndarray, is_markov: bool, generator: np.random.Generator, region: Region | None = None
) -> Mass:
    """The first half of each chain fits the proposal, and only the second enters the estimate, to avoid bias.

    With a `region`, such as one of several modes, the bridge is to the density inside it. A draw outside then adds
    nothing to the posterior's mean, which divides that integral by the region's probability, and so gives the whole.
    """
    (chains, length, dim), half = points.shape, points.shape[1] // 2
    early, kept = points[:, :half].reshape(-1, dim), points[:, half:].reshape(-1, dim)
    normal = _Normal(early[region(early)] if region else early)
    inside = region(kept) if region else np.ones(len(kept), bool)
    step = max(_BATCH_VALUES // dim, 1)
    parts = np.split(kept[inside], range(step, int(inside.sum()), step))
    own = np.full(len(kept), np.inf)
    own[inside] = np.concatenate([_log_ratios(density, normal, normal.standard(part), region) for part in parts])
    # The two densities of a proposal take about as long as one gradient.
    cost = gradient_nanoseconds(density) + 30 * dim + (dim * dim / 8 if normal.axes is not None else 0)
    count = int(np.clip(_PROPOSAL_NANOSECONDS / cost, len(kept) // 2, max(_MOST_PROPOSALS, len(kept))))
    sizes = np.diff([*range(0, count, step), count])
    proposed = np.concatenate(
        [_log_ratios(density, normal, generator.standard_normal((size, dim)), region) for size in sizes]
    )

    # The optimal bridge weighs the two samples by their effective sizes.
    middle = float(np.median(own[inside]))
    filled = np.where(inside, own, middle)
    worth = (filled.std() / max(_mean_error(filled.reshape(chains, -1), is_markov), 1e-300)) ** 2
    odds = math.log(np.clip(np.nan_to_num(worth, nan=len(own)), 1, len(own)) / count)

    def shares(log_z: float) -> tuple[np.ndarray, np.ndarray]:
        return 1 / (1 + np.exp(log_z - proposed - odds)), 1 / (1 + np.exp(own - log_z + odds))

    # Meng and Wong's (1996) fixed point is where the two shares balance, and their ratio falls as log Z rises.
    low, high = middle - 512.0, middle + 512.0
    for _ in range(45):
        of_proposal, of_own = shares(middle := 0.5 * (low + high))
        low, high = (middle, high) if of_proposal.mean() > math.exp(odds) * of_own.mean() else (low, middle)
    # Frühwirth-Schnatter (2004): the squared relative errors of the two means add up.
    first = of_proposal.std() / math.sqrt(count) / of_proposal.mean()
    second = _mean_error(of_own.reshape(chains, length - half), is_markov) / of_own.mean()
    return Mass(middle, math.hypot(first, second))
