"""A quick forecast of the warnings that a run would get, and of how much longer it must be to lose them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.layout import Statistic
from jigo.inference.outputs import posterior_from
from jigo.model.density import Density
from jigo.posterior.convergence import CLEAR, FEWEST_BATCHED, convergence, energy_fraction, rough_shortfalls
from jigo.posterior.diagnosis import ESS_PER_CHAIN, LEAST_ENERGY_FRACTION, MOST_SATURATED_PERCENT, rhat_limit

_MOST_EXAMINED = 40  # coordinates that get the full diagnostics, which cost 50 times as much as batch means
_ROUNDING = 1e-12  # the relative range of a constant, such as a correlation matrix's diagonal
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


def assess(
    points: np.ndarray,
    statistics: np.ndarray,
    most_depth: int,
    margin: float = MARGIN,
    values: np.ndarray | None = None,
) -> Assessment:
    """`points` are (chains, draws, dim), in Stan's unconstrained coordinates. `margin` multiplies the ESS needed.

    `values` are the draws of further quantities, which get the full diagnostics whatever their batch means.
    """
    saturated = np.count_nonzero(statistics[..., Statistic.DEPTH] >= most_depth) / statistics[..., 0].size
    shortfall = 0.0
    if points.shape[1] >= FEWEST_BATCHED:  # a user who asks for fewer draws wants a quick look
        energy = LEAST_ENERGY_FRACTION / energy_fraction(statistics[..., Statistic.ENERGY]).min()
        shortfall = max(_mixing_shortfall(points, margin, values), energy)
    divergences = int(np.count_nonzero(statistics[..., Statistic.DIVERGENT]))
    return Assessment(divergences, bool(100 * saturated > MOST_SATURATED_PERCENT), shortfall)


def constrained_draws(density: Density, points: np.ndarray) -> np.ndarray | None:
    """Those of the small parameters with constraints, such as scales and correlations.

    Batch means of a logarithm can miss a slow tail, and a correlation is a function of several coordinates.
    """
    small = [output for output in density.parameters if 0 < output.size <= _MOST_EXAMINED]
    names = [output.name for output in small if np.isfinite(output.lower).any() or np.isfinite(output.upper).any()]
    if not names:
        return None
    posterior = posterior_from(density, "nuts", points, seed=0)
    values = np.concatenate([posterior.draws(name).reshape(*points.shape[:2], -1) for name in names], 2)
    return values[..., np.ptp(values, axis=(0, 1)) > _ROUNDING * abs(values[0, 0])][..., : 2 * _MOST_EXAMINED]


def _mixing_shortfall(points: np.ndarray, margin: float, values: np.ndarray | None) -> float:
    """R-hat - 1 falls, and ESS grows, in proportion to a run's length."""
    chains, _, dim = points.shape
    excess, size = 0.75 * (rhat_limit(dim) - 1), margin * ESS_PER_CHAIN * chains
    rough = rough_shortfalls(points, excess, size)
    examined = points[..., np.argsort(-rough)[: min(np.count_nonzero(rough > CLEAR), _MOST_EXAMINED)]]
    if values is not None:
        examined = np.concatenate([examined, values], 2)
    if not examined.size:
        return float(rough.max())
    found = convergence(examined)
    worst = np.maximum((found.rhat - 1) / excess, size / np.minimum(found.ess_bulk, found.ess_tail))
    return float(np.nan_to_num(worst, nan=np.inf, posinf=np.inf).max())
