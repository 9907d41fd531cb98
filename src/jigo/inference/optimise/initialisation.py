"""Staged initialisation, which keeps a random start from collapsing a hierarchy or a mixture."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from jigo.graph import Reach, Role, Roles
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.boundary import Boundary
from jigo.inference.optimise.objective import Objective
from jigo.syntax import tree


class Initialiser:
    """Masks of coordinates: the possible scales of latents and of a mixture's components, and possible weights."""

    def __init__(self, objective: Objective, roles: Roles) -> None:
        density = objective.density
        self.objective, self.boundary = objective, Boundary(density)
        self.priors = [term.index for term in roles.terms(Role.PRIOR)]
        self.weights = np.zeros(density.dim, bool)
        for output in density.parameters:
            is_share = np.all(output.lower == 0) and np.all(output.upper == 1)
            self.weights[output.free] = output.constraint in tree.SIMPLEX_TYPES or (is_share and output.size == 1)
        self.hierarchy = self._scales(term.argument_reach for term in roles.terms(Role.LATENT))
        reaches: list[Reach] = []
        for term in density.model.terms:
            # A term that does more with a continuous density than add it, or that is written out by hand.
            if density.weights[term.index] and term.family is None:
                reaches += [reach for use in term.uses if use.call.name.endswith("pdf") for reach in use.arguments]
                reaches += [term.reach] if term.reach.data_values and not term.uses else []
        self.mixture = self._scales(reaches)

    def _scales(self, reaches: Iterable[Reach]) -> np.ndarray:
        reached = {declaration for reach in reaches for declaration in reach.parameters}
        chosen = np.zeros(self.objective.dim, bool)
        for output in self.objective.density.parameters:
            if output.declaration in reached and output.constraint not in (*tree.SIMPLEX_TYPES, "ordered"):
                chosen[output.free] = self.boundary.below[output.free]
        return chosen

    def improve(self, point: np.ndarray) -> np.ndarray:
        """Components widen to cover the data before they move, and they move before their weights do."""
        stages = [self.mixture & ~self.weights, ~self.weights] if self.mixture.any() else [np.ones(len(point), bool)]
        if self.mixture.any() or self.hierarchy.any():
            for mobile in stages:
                point = ascend(self.objective, point, 1.0 * (mobile & ~self.hierarchy), steps=200, tolerance=1e-3).point
        return point
