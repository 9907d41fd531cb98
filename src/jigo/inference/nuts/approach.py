"""Taking the chains from their starts to the typical set, without sliding down a funnel's neck."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import Chain, Geometry
from jigo.inference.nuts.climb import MANY_DIMENSIONS
from jigo.inference.nuts.metric import diagonal_metric, fisher_scale
from jigo.inference.nuts.stragglers import margin_for
from jigo.inference.starts import RADIUS
from jigo.model.centring import Hierarchy, find_hierarchy
from jigo.model.density import Density

_MOST_MOVES = 400
_ATTEMPTS = 4
_CLIMBS, _MOST_CLIMBS = 8, 32  # if they agree, and if not
# Logarithms of a positive parameter: where a scale is held, what shows a collapse, and where any is held.
_HIGH_FLOOR, _COLLAPSED, _LOW_FLOOR = -1.0, -7.0, -10.0
_CORRELATED = 1.0  # the inverse tanh at which a correlation is held
_RUNAWAY = 50.0  # no constrained parameter has its mode so far out; the density must be improper that way
_STEEP = 1e6  # beside such a gradient, a prior's part may be lost in rounding


class _Summit(NamedTuple):
    height: float
    point: np.ndarray
    pairs: tuple[np.ndarray, np.ndarray]


class Approach:
    """The climbs of chains whose metric is still the identity."""

    def __init__(self, density: Density, chains: Chains, members: list[Chain]) -> None:
        self.density, self.chains, self.members = density, chains, members
        self.constrained = np.zeros(density.dim, bool)
        for output in density.parameters:
            self.constrained[output.free] = np.all(output.lower == 0)
        self.hierarchy = self._find_hierarchy()
        self.centring = Centring(self.hierarchy, density.dim)
        series = self.centring.series
        self.standard = len(series.series.positions) if series and series.guess() else 0
        # A hierarchy's density is highest where its scale vanishes, so a climb must not follow it there.
        least = _HIGH_FLOOR if density.dim - self.standard > MANY_DIMENSIONS else _LOW_FLOOR
        self.floor = np.where(self.constrained, least, -np.inf)
        self.floor[self.centring.order[self.centring.others :]] = -np.inf
        scales = [scale for latents in self.hierarchy.latents for scale in (latents.scale, latents.noise)]
        scales += series.series.scales if series and not self.standard else ()
        self.floor[[scale.position for scale in scales if scale and scale.power > 0]] = _HIGH_FLOOR
        # Nor to where a correlation is 1.
        ceiling = np.full(density.dim, np.inf)
        for output in density.parameters if self.hierarchy.latents or least == _HIGH_FLOOR else ():
            if output.constraint in ("corr_matrix", "cholesky_factor_corr"):
                self.floor[output.free], ceiling[output.free] = -_CORRELATED, _CORRELATED
            elif np.all(output.lower == -1) and np.all(output.upper == 1) and output.constraint != "unit_vector":
                self.floor[output.free], ceiling[output.free] = -2 * _CORRELATED, 2 * _CORRELATED
        for chain in members:
            chain.ceiling[:] = ceiling[self.centring.order]

    def _find_hierarchy(self) -> Hierarchy:
        chain = self.members[0]
        start = probe = chain.point.copy()
        if abs(self.density.log_density_gradient(start)[1]).max() > _STEEP:
            chain.climb(np.where(self.constrained, _HIGH_FLOOR, -np.inf), _MOST_MOVES)
            probe, chain.point[:] = chain.point.copy(), start
        return find_hierarchy(self.density, probe)

    def run(self, scout: bool) -> None:
        """Leave each chain near a mode, with a diagonal metric of its own."""
        density, dim = self.density, self.density.dim
        identity = Geometry(density.native, dim, self.members[0].geometry.metric, self.centring)
        for chain in self.members:
            chain.geometry = identity
        summits = self.chains.each(self._climb)
        if scout and dim - self.standard <= MANY_DIMENSIONS:
            self._scout(summits)
        for chain, summit in zip(self.members, summits, strict=True):
            chain.point[:] = summit.point
            scale = fisher_scale(*summit.pairs)
            scale[dim - self.standard :] = 1
            chain.geometry = Geometry(density.native, dim, diagonal_metric(scale), self.centring)

    def _climb(self, index: int) -> _Summit:
        chain, floor = self.members[index], self.floor.copy()
        start = chain.point.copy()
        for _ in range(_ATTEMPTS):
            chain.point[:] = start
            pairs = chain.climb(floor[self.centring.order], _MOST_MOVES, self.standard)
            collapsed = (chain.point < _COLLAPSED) & (floor == _LOW_FLOOR)
            if not collapsed.any():
                break
            floor[collapsed] = _HIGH_FLOOR
        if not chain.height > -np.inf or (chain.point[self.constrained] > _RUNAWAY).any():
            return _Summit(-np.inf, start, (0 * pairs[0], 0 * pairs[1]))
        return _Summit(chain.height, chain.point.copy(), pairs)

    def _scout(self, summits: list[_Summit]) -> None:
        """Climb from further starts, lest all chains agree on a minor mode. A far higher one takes the lowest chain."""
        margin, heights = margin_for(self.density.dim - self.standard), [summit.height for summit in summits]

        def explore(index: int) -> _Summit:
            self.members[index].point[:] = self.chains.generators[index].uniform(-RADIUS, RADIUS, self.density.dim)
            return self._climb(index)

        while len(heights) < (_CLIMBS if max(heights) - min(heights) < margin else _MOST_CLIMBS):
            for found in self.chains.each(explore):
                heights.append(found.height)
                if found.height > max(summit.height for summit in summits) + margin:
                    summits[min(range(len(summits)), key=lambda k: summits[k].height)] = found
