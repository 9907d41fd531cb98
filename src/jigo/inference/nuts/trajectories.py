"""How long trajectories should be, and how many should lie between two draws.

On a whitened Gaussian a quarter of an orbit gives an independent draw, while a U-turn comes only after half of one.
And among many coordinates, the U-turn follows the bulk and comes too early for the slowest. So where the warm-up has
made the posterior nearly Gaussian, it also fixes the depth of most trees.
"""

from __future__ import annotations

import math

import numpy as np

from jigo.inference.nuts.chain import Geometry, Tuning
from jigo.inference.nuts.constants import (
    DEEPEST_FIXED,
    FIT_NANOSECONDS,
    LONGEST_STEP,
    MOST_REPEATS,
    REPEAT_NANOSECONDS,
    SINGLE_STEP,
)

_STEP_NANOSECONDS = 3  # what the sampler itself spends on each coordinate in a step


def depth_for(step: float, reach: float) -> int:
    """The depth whose draws lie about a quarter of an orbit away, for a coordinate of whitened sd `reach`."""
    steps = reach * (math.pi / 2) / (2 * math.asin(min(step, LONGEST_STEP) / 2))
    if steps * math.asin(SINGLE_STEP / 2) <= math.pi / 4:
        return 1
    # A tree of depth D moves the draw by 2^(D - 1) steps on average; a little short of the mark is the better bargain.
    # But a long tail that the warm-up has only glimpsed takes more than three steps to leave.
    return max(math.ceil(math.log2(steps) + 0.7), 3 if reach > 1.07 and step < 1.05 else 2)


def expected_step(dim: int, misfit: float, draws: float) -> float:
    """The step size that a metric estimated from so many draws should allow.

    The integrator is exact for the metric's Gaussian, so the energy error grows with the total misfit: the part that
    was seen, and (dim / draws)^2 / 8 for each coordinate from the estimate's noise. The power -1/5 and the factor are
    empirical; the leapfrog's theory gives -1/4.
    """
    return min(0.9 * (dim * (misfit + (dim / draws) ** 2 / 8)) ** -0.2, 1.3)


def draw_nanoseconds(geometry: Geometry) -> float:
    """About the time of an independent draw. A coordinate of whitened sd s diffuses, and needs s^2 steps."""
    metric, transform = geometry.metric, geometry.transform
    if not metric.misfit < math.inf:
        return math.inf
    step = expected_step(transform.dim, metric.misfit + 1e-3, math.inf)
    return metric.slowest**2 / step * (transform.nanoseconds + _STEP_NANOSECONDS * transform.dim)


def shaped(tuning: Tuning, depth: int) -> Tuning:
    """`tuning` for trees of about that depth. A few trajectories always take finer steps as far as their U-turn."""
    depth = min(depth, tuning.most_depth)
    if depth == 1:
        return tuning._replace(usual_depth=1, jitter=0.03, explore=0.02)
    usual = depth if depth <= DEEPEST_FIXED else tuning.most_depth
    return tuning._replace(least_depth=min(depth, DEEPEST_FIXED), usual_depth=usual, explore=0.05)


def lag_correlations(deviations: np.ndarray) -> np.ndarray:
    """Each coordinate's lag-one autocorrelation, from (chains, draws, dim) deviations from a mean."""
    jumps = deviations[:, 1:] - deviations[:, :-1]
    return 1 - np.einsum("ijk,ijk->k", jumps, jumps) / (np.einsum("ijk,ijk->k", deviations, deviations) + 1e-300) / 2


def slowest_correlation(points: np.ndarray) -> float:
    """The largest lag-one autocorrelation of any coordinate, within chains, less what the largest gains by chance."""
    chains, length, dim = points.shape
    largest = float(lag_correlations(points - points.mean(1, keepdims=True)).max())
    return largest - 0.6 * math.sqrt(2 * math.log(dim) / (chains * length))


def repeats_for(correlation: float, once: float, spent: float) -> int:
    """The transitions for each draw that give most effective draws a second.

    `once` is the nanoseconds that all draws take with one each, and `spent` those of the warm-up.
    """

    def yield_of(repeats: int) -> float:
        left = correlation**repeats
        return (1 - left) / (1 + left) / (FIT_NANOSECONDS + spent + repeats * once)

    return max(range(1, max(1, min(MOST_REPEATS, int(REPEAT_NANOSECONDS / once))) + 1), key=yield_of)
