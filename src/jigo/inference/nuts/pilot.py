"""Short runs that decide whether a slow fit should make the moves of `resampling.py`, and that improve its proposal."""

from __future__ import annotations

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.plan import Plan
from jigo.inference.nuts.resampling import fit_resampler, sample_with_resampling
from jigo.inference.nuts.trajectories import slowest_correlation
from jigo.inference.nuts.warmup import final_tunings

_PILOT_DRAWS = 400  # over all chains
_WHOLE_PILOTS = 3  # if all coordinates are resampled; each finds parts that the last proposal covered too thinly
_MOVE_NANOSECONDS = 6e4  # what NumPy spends on one chain's move
_MOST_COORDINATES = 400  # the regression needs several draws for each
_LEAST_GAIN = 1.3  # since short runs compare only roughly


def after_warm_up(ensemble: Ensemble, plan: Plan) -> Plan:
    """The plan with resampling, if its trajectories are long or slow and a pilot run does better."""
    state = plan.states[0]
    if not (state.pooled and state.trial) or (state.depth <= constants.DEEPEST_FIXED and state.stretch == 1):
        return plan
    steps = state.trial.statistics[..., Statistic.STEPS].mean()
    if not is_worth_a_pilot(ensemble, plan, steps):
        return plan
    return piloted(ensemble, plan, state.pooled.points, effort(plan, steps, state.trial.points)) or plan


def is_worth_a_pilot(ensemble: Ensemble, plan: Plan, steps: float) -> bool:
    """Whether a draw that takes so many leapfrog steps is slow beside a move."""
    is_slow = steps * plan.transform.nanoseconds > 2 * _MOVE_NANOSECONDS
    return is_slow and plan.transform.dim <= _MOST_COORDINATES and len(plan.states) == 1 and ensemble.devices.resampling


def effort(plan: Plan, steps: float, points: np.ndarray, overhead: float = 0.0) -> float:
    """The nanoseconds for an effective draw of the slowest coordinate, taken to be a first-order autoregression."""
    correlation = max(slowest_correlation(points), 0.0)
    return (steps * plan.transform.nanoseconds + overhead) * (1 + correlation) / (1 - correlation)


def piloted(ensemble: Ensemble, plan: Plan, known: np.ndarray, usual_effort: float) -> Plan | None:
    """The plan with resampling, and with the chains where the pilots end; None if those take no less effort.

    `known` are draws of the same chains, in the transform's coordinates.
    """
    state = plan.states[0]
    kernels, points = (state.geometries, final_tunings(ensemble, state)), state.points
    resampler = fit_resampler(ensemble, plan.transform, known)
    for pilot in range(_WHOLE_PILOTS if resampler and resampler.is_whole else 1):
        if not resampler:
            return None
        draws = sample_with_resampling(ensemble, resampler, kernels, points, -(-_PILOT_DRAWS // len(points)), 1)
        steps = draws.statistics[..., Statistic.STEPS].mean() + resampler.candidates
        if not pilot and _LEAST_GAIN * effort(plan, steps, draws.points, _MOVE_NANOSECONDS) > usual_effort:
            return None
        points, known = draws.points[:, -1].copy(), np.concatenate([known[: len(points)], draws.points], 1)
        resampler = fit_resampler(ensemble, plan.transform, known)
    return plan._replace(states=[state.at(points)], resampler=resampler) if resampler else None
