"""Telling, from a window's draws, whether the chains have stopped drifting, and which are stuck far below the rest."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.chain import Draws
from jigo.inference.nuts.constants import NEGLIGIBLE
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import fisher_scale

_FROZEN = 1e-4  # of the others' step size: the chain is where rounding errors make the density rough


class Review(NamedTuple):
    sound: list[int]  # the chains whose draws may be pooled
    stuck: list[int]  # those far below them, or with far smaller steps, that are not catching up
    is_stationary: bool  # whether all are sound and have stopped drifting


def review(draws: Draws) -> Review:
    """This only sorts the chains. Whether the place of a stuck one is negligible is for `modes.py` to show."""
    chains, length, dim = draws.points.shape
    half, heights = length // 2, draws.statistics[..., Statistic.LOG_DENSITY]
    early, late = heights[:, :half].sum(1) / half, heights[:, half:].sum(1) / (length - half)
    # At equilibrium the log density has an sd near sqrt(dim / 2).
    is_level = bool((late - early).max() < 3 + 2 * math.sqrt(dim))
    margin = NEGLIGIBLE + 3 + dim / 2
    steps = draws.statistics[:, -1, Statistic.STEP_SIZE]
    is_frozen = steps < _FROZEN * np.sort(steps)[chains // 2]
    if late.max() - late.min() < margin and not is_frozen.any():
        return Review(list(range(chains)), [], is_level)
    # A narrow mode or a funnel's neck is high without being heavy, so compare height times volume as well.
    mass = draws.statistics[:, half:, Statistic.LP].mean(1) + np.log(chain_scales(draws)).sum(1)
    # A chain that never moved has no volume to speak of.
    best = int(np.where((np.ptp(heights, axis=1) > 0) & ~is_frozen, mass, -np.inf).argmax())
    behind = ((mass < mass[best] - margin) & (late < late[best] - margin)) | is_frozen
    rising = (late - early > 0.1 * abs(late[best] - late)) & (late < late[best])
    sound, stuck = np.flatnonzero(~behind).tolist(), np.flatnonzero(behind & ~rising).tolist()
    return Review(sound, stuck, is_level and not behind.any())


def chain_scales(draws: Draws) -> np.ndarray:
    """A diagonal metric's scale for each chain, from its own draws."""
    pairs = zip(draws.points, draws.gradients, strict=True)
    return np.array([fisher_scale(x - x.mean(0), g - g.mean(0)) for x, g in pairs])


def separation(points: np.ndarray) -> float:
    """The largest distance between two chains' means in any coordinate, in the sds of the widest chain."""
    return float(np.nan_to_num(np.ptp(points.mean(1), axis=0) / points.std(1).max(0)).max())
