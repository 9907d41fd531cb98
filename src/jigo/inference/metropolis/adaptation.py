"""The warm-up of a random walk: its starts, its proposal's covariance and scale, and how far to thin."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.metropolis.walk import Draws, Level, Walker
from jigo.inference.optimise.modes import Modes
from jigo.model.density import Density
from jigo.posterior.convergence import convergence

MOST_DENSE, MOST_THIN = 100, 200
_WINDOWS = np.array([1, 1, 1, 1, 2, 2, 4, 8, 16, 12]) / 48  # the last keeps its covariance
_KEPT, _MOST_VALUES = 500, 2**20  # of a chain's points in a window


def usual_length(dim: int) -> int:
    """A walk takes about 3 d steps to forget, and a covariance needs several times d independent points."""
    return min(2000 + 500 * dim + 5 * dim**2, 50_000)


def best_scale(dim: int) -> float:
    return 2.38 / math.sqrt(dim)


def first_proposal(density: Density, start: np.ndarray) -> np.ndarray:
    """A factor from the curvature at the mode that `start` leads to, if there is one."""
    modes = Modes(density, [start], search=density.dim <= MOST_DENSE)
    if modes.regular:
        return modes.regular[0].basis
    factor = np.full(density.dim, 0.1)
    return np.diag(factor) if density.dim <= MOST_DENSE else factor


def walk_all(team: Chains, walkers: Sequence[Walker], factor: np.ndarray, count: int, thin: int, rate: float) -> Draws:
    return Draws(*map(np.array, zip(*team.each(lambda k: walkers[k].walk(factor, count, thin, rate)), strict=True)))


@np.errstate(all="ignore")
def warm_up(
    team: Chains, walkers: Sequence[Walker], factor: np.ndarray, length: int, adapts: bool
) -> tuple[np.ndarray, int]:
    """The proposal's factor, which the chains share, and the thinning that leaves draws about half independent."""
    dim, thin = len(factor), 1
    sizes = np.diff(np.round(np.r_[0, _WINDOWS.cumsum()] * length)).astype(int)
    for window, size in enumerate(sizes.tolist(), 1):
        if not size:
            continue
        spacing = -(-size // min(_KEPT, max(_MOST_VALUES // dim, 20)))
        draws = walk_all(team, walkers, factor, size // spacing, spacing, adapts * min(0.3, 40 / size))
        scales = np.array([walker.levels[Level.SCALE] for walker in walkers])
        if window == len(sizes):
            sizes_found = np.nan_to_num(convergence(draws.points).ess_bulk, nan=1.0)
            thin = min(math.ceil(0.6 * size * len(walkers) / sizes_found.min()), MOST_THIN)
        elif adapts:
            # An accepted step is worth about 3 / d independent points; the old covariance counts for 2 d of them.
            worth = min(3 * draws.acceptance.sum() * spacing / dim, draws.lp.size)
            implied = factor * np.median(scales) / best_scale(dim)
            factor, scales[:] = _blend(implied, draws.points, worth / (worth + 2 * dim)), best_scale(dim)
        for walker in walkers:
            walker.levels[Level.SCALE] = np.median(scales)
    return factor, thin


def _blend(factor: np.ndarray, points: np.ndarray, share: float) -> np.ndarray:
    """Move a factor's covariance towards that of the points within their chains."""
    centred = (points - points.mean(axis=1, keepdims=True)).reshape(-1, len(factor))
    if factor.ndim == 1:
        return factor * np.square(centred / factor).mean(axis=0).clip(0.01, 1e6) ** 0.25
    white = np.linalg.solve(factor, centred.T)
    if not np.isfinite(covariance := white @ white.T / len(centred)).all():
        return factor
    variances, directions = np.linalg.eigh(covariance)
    return factor @ (directions * np.sqrt(1 - share + share * variances.clip(0, 1e6)))
