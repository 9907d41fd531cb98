"""A quick forecast of the warnings that a run would get, and of how much longer it must be to lose them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.layout import Statistic
from jigo.posterior.convergence import convergence, energy_fraction
from jigo.posterior.diagnosis import ESS_PER_CHAIN, LEAST_ENERGY_FRACTION, MOST_SATURATED_PERCENT, rhat_limit

_BATCHES = 20  # of each chain
_FEWEST_DRAWS = 200  # with fewer, even independent draws are near the limits, and the user wants a quick look
_MOST_EXAMINED = 40  # coordinates that get the full diagnostics, which cost 50 times as much as batch means


class Assessment(NamedTuple):
    divergences: int
    is_saturated: bool  # whether too many trees stopped at the limit on their depth
    shortfall: float  # the factor by which the run is too short for R-hat, ESS and E-BFMI; at most 1 if it is not

    @property
    def is_sound(self) -> bool:
        return not (self.divergences or self.is_saturated or self.shortfall > 1)


def assess(points: np.ndarray, statistics: np.ndarray, most_depth: int) -> Assessment:
    """`points` are (chains, draws, dim), in Stan's unconstrained coordinates."""
    saturated = np.count_nonzero(statistics[..., Statistic.DEPTH] >= most_depth) / statistics[..., 0].size
    shortfall = 0.0
    if points.shape[1] >= _FEWEST_DRAWS:
        energy = LEAST_ENERGY_FRACTION / energy_fraction(statistics[..., Statistic.ENERGY]).min()
        shortfall = max(_mixing_shortfall(points), energy)
    divergences = int(np.count_nonzero(statistics[..., Statistic.DIVERGENT]))
    return Assessment(divergences, bool(100 * saturated > MOST_SATURATED_PERCENT), shortfall)


def _mixing_shortfall(points: np.ndarray) -> float:
    """R-hat - 1 falls, and ESS grows, in proportion to a run's length.

    The margin of a quarter is for the quantities that are computed from these coordinates.
    """
    chains, _, dim = points.shape
    excess, size = 0.75 * (rhat_limit(dim) - 1), 1.25 * ESS_PER_CHAIN * chains
    rough = np.nan_to_num(_rough_shortfalls(points, excess, size), nan=np.inf)
    suspects = np.argsort(-rough)[: min(np.count_nonzero(rough > 0.6), _MOST_EXAMINED)]
    if not len(suspects):
        return float(rough.max())
    found = convergence(points[..., suspects])
    worst = np.maximum((found.rhat - 1) / excess, size / np.minimum(found.ess_bulk, found.ess_tail))
    return float(np.nan_to_num(worst, nan=np.inf, posinf=np.inf).max())


def _rough_shortfalls(points: np.ndarray, excess: float, size: float) -> np.ndarray:
    """The same from batch means of each coordinate and of its squared deviation, in two passes over the draws."""
    chains, length, dim = points.shape
    batches = points[:, : length - length % _BATCHES].reshape(chains * _BATCHES, -1, dim)
    count = batches.shape[1]
    means, squares = np.ones(count) @ batches / count, np.einsum("bij,bij->bj", batches, batches) / count
    mean = means.sum(0) / len(means)
    squares += mean * (mean - 2 * means)
    variance = squares.sum(0) / len(squares)
    # For a Gaussian, each of these has the variance 1 in a single draw. Heavy tails only make the second cautious.
    standard = np.array([(means - mean) / np.sqrt(variance), (squares / variance - 1) / np.sqrt(2)])
    halves = standard.reshape(2, 2 * chains, -1, dim).sum(2) / (_BATCHES // 2)
    rhat_excess = (np.square(halves).sum(1) / (2 * chains - 1) - 2 / length) / 2
    inverse_size = np.square(standard).sum(1) / len(means) ** 2
    return np.maximum(rhat_excess / excess, size * inverse_size).max(0)
