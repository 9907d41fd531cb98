"""A quick forecast of the warnings that a run would get, and of how much longer it must be to lose them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.layout import Statistic
from jigo.posterior.convergence import CLEAR, FEWEST_BATCHED, convergence, energy_fraction, rough_shortfalls
from jigo.posterior.diagnosis import ESS_PER_CHAIN, LEAST_ENERGY_FRACTION, MOST_SATURATED_PERCENT, rhat_limit

_MOST_EXAMINED = 40  # coordinates that get the full diagnostics, which cost 50 times as much as batch means
# Quantities that are computed from the coordinates may mix worse than any of them: a little, or if they are indicators
# of a tail, as a most probable state is, up to about three times.
MARGIN, WIDE_MARGIN = 1.25, 3.0


class Assessment(NamedTuple):
    divergences: int
    is_saturated: bool  # whether too many trees stopped at the limit on their depth
    shortfall: float  # the factor by which the run is too short for R-hat, ESS and E-BFMI; at most 1 if it is not

    @property
    def is_sound(self) -> bool:
        return not (self.divergences or self.is_saturated or self.shortfall > 1)


def assess(points: np.ndarray, statistics: np.ndarray, most_depth: int, margin: float = MARGIN) -> Assessment:
    """`points` are (chains, draws, dim), in Stan's unconstrained coordinates. `margin` multiplies the ESS needed."""
    saturated = np.count_nonzero(statistics[..., Statistic.DEPTH] >= most_depth) / statistics[..., 0].size
    shortfall = 0.0
    if points.shape[1] >= FEWEST_BATCHED:  # a user who asks for fewer draws wants a quick look
        energy = LEAST_ENERGY_FRACTION / energy_fraction(statistics[..., Statistic.ENERGY]).min()
        shortfall = max(_mixing_shortfall(points, margin), energy)
    divergences = int(np.count_nonzero(statistics[..., Statistic.DIVERGENT]))
    return Assessment(divergences, bool(100 * saturated > MOST_SATURATED_PERCENT), shortfall)


def _mixing_shortfall(points: np.ndarray, margin: float) -> float:
    """R-hat - 1 falls, and ESS grows, in proportion to a run's length."""
    chains, _, dim = points.shape
    excess, size = 0.75 * (rhat_limit(dim) - 1), margin * ESS_PER_CHAIN * chains
    rough = rough_shortfalls(points, excess, size)
    suspects = np.argsort(-rough)[: min(np.count_nonzero(rough > CLEAR), _MOST_EXAMINED)]
    if not len(suspects):
        return float(rough.max())
    found = convergence(points[..., suspects])
    worst = np.maximum((found.rhat - 1) / excess, size / np.minimum(found.ess_bulk, found.ess_tail))
    return float(np.nan_to_num(worst, nan=np.inf, posinf=np.inf).max())
