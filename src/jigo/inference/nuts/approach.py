"""Reaching the typical set by a climb, without sliding down a funnel's neck."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import Chain
from jigo.inference.nuts.metric import fisher_scale
from jigo.model.centring import Latents
from jigo.model.density import Density

_MOST_MOVES = 400
_ATTEMPTS = 4
# Logarithms of a positive parameter: where a known scale is held, what shows a collapse, and where any is held.
_HIGH_FLOOR, _COLLAPSED, _LOW_FLOOR = -1.0, -7.0, -10.0


class Approach:
    """A hierarchy's density is highest where its scale vanishes, so a climb that collapses one is done again."""

    def __init__(self, density: Density, found: Sequence[Latents], centring: Centring | None) -> None:
        self.order = centring.order if centring else slice(None)
        self.floor = np.full(density.dim, -np.inf)
        for output in density.parameters:
            if np.all(output.lower == 0):
                self.floor[output.free] = _LOW_FLOOR
        for latents in found:
            self.floor[latents.positions] = -np.inf
        self.floor[[latents.scale.position for latents in found if latents.scale.power > 0]] = _HIGH_FLOOR

    def climb(self, chain: Chain) -> np.ndarray:
        """Move a chain whose metric is the identity, and give a first guess of each coordinate's sd."""
        start, floor = chain.point.copy(), self.floor.copy()
        for _ in range(_ATTEMPTS):
            chain.point[:] = start
            pairs = chain.climb(floor[self.order], _MOST_MOVES)
            collapsed = (chain.point < _COLLAPSED) & (floor == _LOW_FLOOR)
            if not collapsed.any():
                break
            floor[collapsed] = _HIGH_FLOOR
        return fisher_scale(*pairs)
