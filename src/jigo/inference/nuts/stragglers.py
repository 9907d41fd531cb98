"""Telling, from a window's draws, whether the chains have arrived, and which are stuck where there is no mass."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.chain import Draws
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import fisher_scale


class Review(NamedTuple):
    sound: list[int]  # the chains whose draws may be pooled
    stalled: list[int]  # those far below them that are not catching up
    steady: bool  # whether all are sound and have stopped drifting


def margin_for(dim: int) -> float:
    """A gap in log mass that makes a mode negligible, allowing for how roughly its volume is known."""
    return 15 + dim / 2


def review(draws: Draws) -> Review:
    """Modes of comparable mass are all sound, so that R-hat can report them."""
    chains, length, dim = draws.points.shape
    half, heights = length // 2, draws.statistics[..., Statistic.LOG_DENSITY]
    early, late = heights[:, :half].sum(1) / half, heights[:, half:].sum(1) / (length - half)
    # At equilibrium the log density has an sd near sqrt(dim / 2).
    level = bool((late - early).max() < 3 + 2 * math.sqrt(dim))
    margin = margin_for(dim)
    if late.max() - late.min() < margin:
        return Review(list(range(chains)), [], level)
    # A narrow mode or a funnel's neck is high without being heavy, so compare height times volume as well.
    scales = [fisher_scale(*(rows - rows.mean(0) for rows in draws.of(k)[:2])) for k in range(chains)]
    mass = draws.statistics[:, half:, Statistic.LP].mean(1) + np.log(scales).sum(1)
    # A chain that never moved has no volume to speak of.
    best = int(np.where(np.ptp(heights, axis=1) > 0, mass, -np.inf).argmax())
    behind = (mass < mass[best] - margin) & (late < late[best] - margin)
    rising = late - early > 0.1 * (late[best] - late)
    sound, stalled = np.flatnonzero(~behind).tolist(), np.flatnonzero(behind & ~rising).tolist()
    return Review(sound, stalled, level and not behind.any())
