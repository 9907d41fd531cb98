"""What the warm-up has settled, and the draws that follow from it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.chain import Draws
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.jumps import Mixture, sample_with_jumps
from jigo.inference.nuts.resampling import Resampler, sample_with_resampling
from jigo.inference.nuts.transform import Transform
from jigo.inference.nuts.warmup import Adaptation, final_tunings


class Plan(NamedTuple):
    """Without a mixture, the chains are dealt out to the modes and stay there."""

    states: list[Adaptation]  # one for each mode, heaviest first
    mixture: Mixture | None
    repeats: int = 1  # transitions for each that was asked for, because they are cheap
    lengthening: int = 1  # a further factor, because the diagnostics need it
    resampler: Resampler | None = None  # only with one mode

    @property
    def transform(self) -> Transform:
        return self.states[0].geometry.transform

    def first_points(self, chains: int) -> np.ndarray:
        return np.array([self.states[k % len(self.states)].points[k] for k in range(chains)])


def draw(ensemble: Ensemble, plan: Plan, points: np.ndarray, count: int) -> Draws:
    """`count` draws from each of the chains that are at `points`."""
    thin, tunings = ensemble.options.thin * plan.lengthening, [final_tunings(ensemble, state) for state in plan.states]
    ensemble.expect(count * thin * plan.repeats)
    if plan.mixture:
        # Radial moves would make a transition irreversible, which the jumps' correction does not allow.
        kernels = [
            (replace(state.geometry, tails=None), own[0]._replace(radial_moves=0))
            for state, own in zip(plan.states, tunings, strict=True)
        ]
        return sample_with_jumps(ensemble, plan.mixture, kernels, points, count, thin, plan.repeats)
    modes = [k % len(plan.states) for k in range(len(points))]
    geometries = [plan.states[mode].geometries[k] for k, mode in enumerate(modes)]
    own = [tunings[mode][k] for k, mode in enumerate(modes)]
    if plan.resampler:
        return sample_with_resampling(ensemble, plan.resampler, (geometries, own), points, count, thin * plan.repeats)
    return ensemble.sample(geometries, points, own, count, thin * plan.repeats, gradients=False)
