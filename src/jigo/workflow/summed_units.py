"""The units of cross-validation for a model whose integer parameters are summed out.

Given the reals θ, observations that share an integer are not independent. The importance ratio that leaves one out is
then 1 / p(y[i] | the other observations, θ), which takes the place of its likelihood (Bürkner, Gabry and Vehtari 2021).
"""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from jigo.inference.chains import stream
from jigo.inference.joint import joint_density, joint_points
from jigo.integers.factors import NotSummable
from jigo.integers.observations import COUNT, KEPT, Observations
from jigo.integers.rewriting import Summation
from jigo.lowering.simulation.outcomes import Outcomes, Stated
from jigo.messages import integers as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.syntax.tree import Program
from jigo.workflow.pointwise import Units
from jigo.workflow.scale import find_scale

Array = NDArray[np.float64]
_TILT = -500.0  # far below any log density that matters, and far above where floats underflow
_LARGEST_LOG = 400.0  # of a density for which that holds
_CHECKED = 3  # units


class SummedUnits(Units):
    """The units are those of the program as it is written; points are those of the summed-out `density`."""

    are_independent = False

    def __init__(self, density: Density, stated: Stated, probes: Array, by: object) -> None:
        joint = joint_density(density)
        outcomes = Outcomes(joint.model, stated, known=False)
        whole = joint_points(density, joint, probes, stream(0))
        super().__init__(joint, outcomes, whole[0], by, from_terms=True)
        self.put_on_scale(find_scale(joint, outcomes, whole))
        self.density, self.probes = density, probes
        if self.cells is None:
            raise NoAnswerError(say.NO_UNITS(line=outcomes.likelihood[0].span.line))
        self.integral = self._conditional
        self._left_out: dict[int, Density] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return SummedUnits, (self.density, self.outcomes.stated, self.probes, self.by)

    def without(self, units: int | np.ndarray) -> Density:
        return self._bound(units, is_tilted=False)

    def held_out(self, points: Array, units: np.ndarray) -> Array:
        if not self._are_single:
            rest = self.without(units).log_densities(points)
            return np.column_stack([self.without(units[units != u]).log_densities(points) - rest for u in units])
        return self._log_ratios(self._bound(units, is_tilted=True), points)[:, units]

    def _conditional(self, points: Array, key: int) -> Array:
        if self._are_single:
            logs = -self._log_ratios(self._tilted, points)
            for unit in np.flatnonzero(~(abs(logs) < _LARGEST_LOG).all(axis=0)).tolist():
                logs[:, unit] = self._by_difference(points, unit)
            return logs
        return np.column_stack([self._by_difference(points, unit) for unit in range(self.count)])

    def _by_difference(self, points: Array, unit: int) -> Array:
        if unit not in self._left_out:
            self._left_out[unit] = self.without(unit)
        return np.asarray(self.density.log_densities(points) - self._left_out[unit].log_densities(points))

    @cached_property
    def _tilted(self) -> Density:
        return self._bound(np.empty(0, int), is_tilted=True)

    @cached_property
    def _are_single(self) -> bool:
        """Whether each unit is one factor, so that one gradient serves them all. It is checked on a few."""
        assert self.cells is not None
        point = self.probes[:1]
        if np.bincount(self.cells + 1, self._slopes(self._tilted, point)[0] > 0).max() > 1:
            return False
        logs = -self._log_ratios(self._tilted, point)[0]
        chosen = np.linspace(0, self.count - 1, _CHECKED).astype(int)
        return bool(np.allclose(logs[chosen], [self._by_difference(point, unit)[0] for unit in chosen], atol=1e-6))

    @np.errstate(divide="ignore")
    def _log_ratios(self, tilted: Density, points: Array) -> Array:
        """For each unit, the log of the sum with it on the other side, less that of the sum as it stands."""
        assert self.cells is not None
        totals = [np.bincount(self.cells + 1, row, self.count + 1)[1:] for row in self._slopes(tilted, points)]
        return np.log(totals) - _TILT

    def _slopes(self, tilted: Density, points: Array) -> Array:
        extended = np.full((len(points), tilted.dim), _TILT)
        extended[:, : self.density.dim] = points
        return np.asarray(tilted.log_densities(extended, gradients=True)[1][:, self.density.dim :])

    def _bound(self, omitted: int | np.ndarray, is_tilted: bool) -> Density:
        data, outcomes = self.density.data, self.outcomes
        assert self.slots is not None and self.cells is not None
        sources = list(self.slots.partition.watched)

        def build(summation: Summation) -> Program:
            summed = [unknown.declaration for unknown in summation.unknowns.values()]
            return Observations(outcomes.program, outcomes.terms, summed, outcomes.likelihood, sources).program(
                is_tilted
            )

        try:
            model = self.density.model.variant((repr(outcomes), is_tilted), build)
        except NotSummable as obstacle:
            raise NoAnswerError(say.NO_UNITS(line=obstacle.span.line)) from None
        more = {COUNT: np.array(len(self.cells)), KEPT: np.isin(self.cells, omitted, invert=True).astype(np.int64)}
        return Density.of(model, dataclasses.replace(data, arrays={**data, **more}), self.density.seed)
