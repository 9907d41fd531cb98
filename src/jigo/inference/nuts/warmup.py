"""The warm-up in one mode: growing windows whose draws the chains pool, for as long as the posterior needs.

Each step takes an `Adaptation` and gives a new one. All choices depend on draws alone, never on the clock.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Draws, Geometry, Tuning
from jigo.inference.nuts.constants import FIRST_WINDOW, FULL_RANK, SLOW_CORRELATION, TRIAL
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric, estimate_metric
from jigo.inference.nuts.search import Start
from jigo.inference.nuts.skew import fit_skews, misfit, with_scales
from jigo.inference.nuts.stationarity import Review, chain_scales, review, separation
from jigo.inference.nuts.trajectories import (
    depth_for,
    draw_nanoseconds,
    expected_step,
    repeats_for,
    shaped,
    slowest_correlation,
)
from jigo.inference.nuts.transform import Identity, Transform, bounded_coordinates, converted
from jigo.model.cost import gradient_nanoseconds
from jigo.model.improper import refuse_runaway

_FAR = 1e3  # coordinates below this have not run away, which spares converting them


class Adaptation(NamedTuple):
    """The chains' places, and all that they have learnt. The first three fields have an entry for each chain."""

    geometries: list[Geometry]  # one and the same after the first window
    points: np.ndarray
    step_sizes: np.ndarray
    target: float  # the acceptance rate of the draws
    most_depth: int
    halvings: int
    refits: bool = True  # whether the transform may change
    restarts: bool = True  # whether a stuck chain may be restarted
    is_compared: bool = False  # whether it has been compared with Stan's own coordinates
    is_plain: bool = False  # whether this is Stan's own adaptation
    iterations: int = 0
    windows: int = 0
    stationary_windows: int = 0  # the last so many, in a row
    length: float = FIRST_WINDOW  # of the next window
    is_skewed: bool = False
    most_rank: int = constants.FIRST_RANK
    stretch: float = 1.0  # how much longer trajectories must be than the metric suggests
    pooled: Draws | None = None  # the draws behind the metric
    is_reusable: bool = False  # whether those may be pooled with the next window's too
    trial: Draws | None = None  # the draws that last tuned the step size
    restarted: frozenset[int] = frozenset()  # the chains that were stuck
    left_behind: tuple[Start, ...] = ()  # where they were stuck
    disagreed: bool = False  # whether the chains were apart when those that give no draws left
    history: tuple[tuple[Transform, Draws], ...] = ()  # every window, if the user wants them

    @property
    def geometry(self) -> Geometry:
        return self.geometries[0]

    @property
    def step_size(self) -> float:
        return math.exp(sum(map(math.log, self.step_sizes)) / len(self.step_sizes))

    @property
    def depth(self) -> int:
        """That of a tree that should give an independent draw."""
        return min(depth_for(self.step_size, self.geometry.metric.slowest * self.stretch), self.most_depth)

    def with_geometry(self, geometry: Geometry) -> Adaptation:
        return self._replace(geometries=[geometry] * len(self.points))

    def at(self, points: np.ndarray) -> Adaptation:
        """With only as many chains as `points` has rows, and at those."""
        count = len(points)
        return self._replace(geometries=self.geometries[:count], points=points, step_sizes=self.step_sizes[:count])


Abandon = Callable[[Adaptation], bool]


def begin(ensemble: Ensemble, start: Start, refits: bool = True) -> Adaptation:
    options, (transform, points, scales) = ensemble.options, start.for_chains(ensemble.team.count)
    if refits:
        old, transform = transform, transform.refitted(points)
        points = converted(points, old, transform, ensemble.generator)
    steps = np.resize(options.step_sizes(ensemble.kept, 0.5), len(points))
    return Adaptation(
        [Geometry(transform, Metric(scale)) for scale in scales],
        points,
        np.minimum(steps, constants.LONGEST_STEP),
        target=options.adapt_delta or constants.TARGET_ACCEPTANCE,
        most_depth=options.depth,
        halvings=constants.HALVINGS if ensemble.devices.halving else 0,
        refits=refits,
        is_skewed=bool(transform.names),
    )


def warm_up(ensemble: Ensemble, state: Adaptation, abandon: Abandon | None = None) -> Adaptation | None:
    """The finished warm-up; or None, as soon as `abandon` holds after a window."""
    budget = ensemble.options.iter_warmup
    while length := _next_length(state, budget):
        state = adapt(ensemble, state, length)
        if abandon and abandon(state):
            return None
        if not state.is_compared and (state.stationary_windows > 2 or _has_learnt_enough(state)):
            state = _plainer_if_quicker(ensemble, state._replace(is_compared=True))
        elif not state.is_compared and _is_laborious(ensemble, state):
            state = _plainer_if_quicker(ensemble, state)
        if budget is not None:
            state = _without_extra_chains(ensemble, state)
        elif _has_learnt_enough(state):
            state = _tune_step_size(ensemble, state)
            assert state.trial
            is_last = state.iterations > constants.MOST_ITERATIONS or state.stretch > 2
            if is_last or slowest_correlation(state.trial.points) < SLOW_CORRELATION:
                return state
            state = state._replace(stretch=2 * state.stretch)
    assert budget is not None
    return try_step_size(ensemble, state, budget - state.iterations)


def _next_length(state: Adaptation, budget: int | None) -> int:
    """0 if only the last eighth of a budget is left, which tunes the step size."""
    if budget is None:
        return round(state.length)
    left = budget - max(budget // 8, min(budget, TRIAL)) - state.iterations
    return 0 if left < FIRST_WINDOW else round(state.length) if left > 2.5 * state.length else left


def _has_learnt_enough(state: Adaptation) -> bool:
    """Each doubling of the trees says that the posterior is further from a Gaussian, and harder to learn."""
    needed = min(25 * 2 ** (state.depth - 1), 400)
    return state.iterations > constants.MOST_ITERATIONS or (state.stationary_windows > 1 and state.iterations >= needed)


def _is_laborious(ensemble: Ensemble, state: Adaptation) -> bool:
    """Whether a trajectory takes longer than the longest that Stan's own coordinates could need."""
    transform = state.geometry.transform
    if not transform.names or state.windows < 2:
        return False
    return 2**state.depth * transform.nanoseconds > 2**state.most_depth * gradient_nanoseconds(ensemble.density)


def _without_extra_chains(ensemble: Ensemble, state: Adaptation) -> Adaptation:
    """In a warm-up of fixed length, the chains that give no draws leave once they have had time to agree."""
    if len(state.points) == ensemble.kept or not _has_learnt_enough(state):
        return state
    assert state.pooled
    longer = state.length * len(state.points) / ensemble.kept
    state = state._replace(
        disagreed=separation(state.pooled.points) > constants.DISAGREEMENT, is_reusable=False, length=longer
    )
    return state.at(state.points[: ensemble.kept])


def _tune_step_size(ensemble: Ensemble, state: Adaptation) -> Adaptation:
    length = max(TRIAL, state.iterations // 8)
    state = try_step_size(ensemble, state, length)
    assert state.trial
    if state.trial.statistics[..., Statistic.DIVERGENT].any() and ensemble.options.adapt_delta is None:
        state = try_step_size(ensemble, state._replace(target=constants.CAREFUL_ACCEPTANCES[0]), length)
    return state


def try_step_size(ensemble: Ensemble, state: Adaptation, length: int) -> Adaptation:
    """Sample as the fit will, and tune the step size alone."""
    tuning = _usual_tuning(ensemble, state)._replace(target=state.target, gain=1.0, explore=0)
    state, draws = sample_window(ensemble, state, length, tuning)
    return state._replace(trial=draws)


def sample_window(ensemble: Ensemble, state: Adaptation, length: int, tuning: Tuning) -> tuple[Adaptation, Draws]:
    """Each chain goes on with its own step size, which becomes the geometric mean of its last two thirds."""
    numbers, is_saved = length * state.points.size, ensemble.options.save_warmup
    thin = 1 if is_saved else max(1, min(numbers // constants.MOST_WINDOW_NUMBERS, length // FIRST_WINDOW))
    tunings = [tuning._replace(step_size=step) for step in state.step_sizes]
    draws = ensemble.sample(state.geometries, state.points, tunings, length // thin, thin)
    steps = draws.statistics[:, length // thin // 3 :, Statistic.STEP_SIZE]
    state = state._replace(
        points=draws.points[:, -1].copy(),
        step_sizes=np.exp(np.log(steps + 1e-100).sum(1) / steps.shape[1]),
        iterations=state.iterations + length // thin * thin,
        history=(*state.history, (state.geometry.transform, draws)) if is_saved else (),
    )
    return state, draws


def adapt(ensemble: Ensemble, state: Adaptation, length: int) -> Adaptation:
    """One window, and a new geometry from it. Shallow trees make a poor geometry cheap to mend."""
    depth = min(max(state.depth, 1 if state.stationary_windows else 3), 3 + state.windows, state.most_depth)
    gain = 2.5 if state.stationary_windows < 2 else 1.0  # the first step sizes may be wrong by orders of magnitude
    tuning = Tuning(0, gain=gain, least_depth=min(depth, constants.DEEPEST_FIXED), usual_depth=depth)
    state, draws = sample_window(ensemble, state, length, tuning)
    verdict = review(draws)
    refuse_if_runaway(ensemble, state.geometry.transform, state.points[verdict.sound])
    if state.windows and state.restarts:
        state = _restart_stuck_chains(state, verdict, draws)
    if not verdict.is_stationary:
        draws = draws.of((verdict.sound, slice(draws.points.shape[1] // 3, None)))
    elif state.is_reusable and state.pooled:
        draws = state.pooled.of((slice(None), slice(-round(length / constants.WINDOW_GROWTH), None))).followed_by(draws)
    is_skewed = state.is_skewed or (state.windows > 0 and state.geometry.metric.slowest > 1.02)
    state, draws = _refit_transform(ensemble, state, draws)
    geometry = _fit_geometry(ensemble, state, draws, warps=verdict.is_stationary and is_skewed)

    # No chain keeps a step size far below the others', and none that was tuned to a far worse metric.
    least = min(math.exp(np.log(state.step_sizes[verdict.sound]).mean()), 0.5)
    if verdict.is_stationary and not state.stationary_windows:
        least = max(least, expected_step(geometry.transform.dim, geometry.metric.misfit, length * len(state.points)))
    return state.with_geometry(geometry)._replace(
        step_sizes=np.maximum(state.step_sizes, least),
        windows=state.windows + 1,
        stationary_windows=state.stationary_windows + 1 if verdict.is_stationary else 0,
        length=state.length * (constants.WINDOW_GROWTH if verdict.is_stationary else constants.TRANSIENT_GROWTH),
        is_skewed=is_skewed,
        most_rank=state.most_rank * (2 if geometry.metric.rank > 0.75 * state.most_rank else 1),
        pooled=draws,
        is_reusable=verdict.is_stationary and state.windows > 0 and geometry.metric.misfit < 0.4,
    )


def refuse_if_runaway(ensemble: Ensemble, transform: Transform, points: np.ndarray) -> None:
    if abs(points).max() > _FAR:
        refuse_runaway(ensemble.density, transform.to_unconstrained(points, ensemble.generator, check=False)[0])


def _restart_stuck_chains(state: Adaptation, verdict: Review, draws: Draws) -> Adaptation:
    """Each goes to a point of a sound chain's past. The place that it leaves stays on the record."""
    if not verdict.stuck:
        return state
    points, scales = state.points.copy(), chain_scales(draws)
    left = [Start(state.geometry.transform, state.points[[k]], scales[[k]]) for k in verdict.stuck]
    points[verdict.stuck] = draws.points[np.resize(verdict.sound, len(left)), draws.points.shape[1] // 2]
    return state._replace(
        points=points, restarted=state.restarted | set(verdict.stuck), left_behind=(*state.left_behind, *left)
    )


def _refit_transform(ensemble: Ensemble, state: Adaptation, draws: Draws) -> tuple[Adaptation, Draws]:
    """The state and the draws under a transform that has learnt from them, if that makes them more Gaussian."""
    old, shape, chains = state.geometry.transform, draws.points.shape, len(state.points)
    if not (state.refits and old.names):
        return state, draws
    rows = draws.points.reshape(-1, old.dim)
    if (new := old.refitted(rows)) is old:
        return state, draws
    places, points = np.split(converted(np.vstack([state.points, rows]), old, new, ensemble.generator), [chains])
    geometry = Geometry(new, Metric(np.ones(new.dim)))
    values, gradients = ensemble.evaluate(geometry, np.vstack([places, points]))
    if not (np.isfinite(values).all() and np.isfinite(gradients).all()):
        return state, draws
    if misfit(points.T, gradients[chains:].T).mean() > misfit(rows.T, draws.gradients.reshape(rows.shape).T).mean():
        return state, draws
    statistics = draws.statistics.copy()
    statistics[..., Statistic.LP] = values[chains:].reshape(shape[:2])
    moved = Draws(points.reshape(shape), gradients[chains:].reshape(shape), statistics)
    return state._replace(points=places).with_geometry(geometry), moved


def _plainer_if_quicker(ensemble: Ensemble, state: Adaptation) -> Adaptation:
    """Leave a transform that costs more than it gives, as judged by the same draws in Stan's own coordinates."""
    old, draws = state.geometry.transform, state.pooled
    if not (old.names and state.refits and draws):
        return state
    identity, present = Identity(ensemble.density), draw_nanoseconds(state.geometry)
    ideal = draw_nanoseconds(Geometry(identity, Metric(np.ones(identity.dim), misfit=0)))
    if present < max(constants.LEAST_PLAINER_GAIN * ideal, constants.QUICK_DRAW_NANOSECONDS):
        return state
    rows = converted(np.vstack([state.points, draws.points.reshape(-1, old.dim)]), old, identity, ensemble.generator)
    (places, points), shape = np.split(rows, [len(state.points)]), draws.points.shape[:2]
    plain = state._replace(points=places).with_geometry(Geometry(identity, Metric(np.ones(identity.dim))))
    values, gradients = ensemble.evaluate(plain.geometry, points)
    statistics = draws.statistics.copy()
    statistics[..., Statistic.LP] = values.reshape(shape)
    draws = Draws(points.reshape(*shape, -1), gradients.reshape(*shape, -1), statistics)
    geometry = _fit_geometry(ensemble, plain, draws, warps=True)
    # A wide coordinate is the sign of a funnel, and a few hundred draws understate its width.
    widest, least = geometry.metric.slowest, constants.LEAST_PLAINER_GAIN
    gain = least if widest < 1.1 else max(constants.PLAINER_GAIN, least * widest)
    if not gain * draw_nanoseconds(geometry) < present:
        return state
    stationary = min(state.stationary_windows, 1)
    return plain.with_geometry(geometry)._replace(pooled=draws, stationary_windows=stationary, is_reusable=False)


def _fit_geometry(ensemble: Ensemble, state: Adaptation, draws: Draws, warps: bool) -> Geometry:
    transform, shape = state.geometry.transform, draws.points.shape
    dim, asked = transform.dim, ensemble.options.metric
    if asked == "dense_e":
        most_rank, cost = dim, 1e30
    elif asked == "diag_e" or not ensemble.devices.lowrank:
        most_rank, cost = 0, 0.0
    else:
        most_rank, cost = dim if dim <= FULL_RANK else state.most_rank, transform.nanoseconds

    def metric_of(*arrays: np.ndarray) -> Metric:
        # Taking out each chain's own mean keeps the distance between two modes out of the metric.
        by_chain = (array.reshape(shape) for array in arrays)
        x, g = ((array - array.sum(1, keepdims=True) / shape[1]).reshape(-1, dim) for array in by_chain)
        return estimate_metric(x, g, most_rank, cost)

    rows, skews = (draws.points.reshape(-1, dim), draws.gradients.reshape(-1, dim)), None
    if warps and ensemble.devices.warp:
        own = np.flatnonzero(transform.source >= 0)
        if skews := fit_skews(rows[0][:, own], rows[1][:, own], marginal=len(own) == dim):
            skews = skews._replace(positions=own[skews.positions])
        if transform.names:
            skews = with_scales(skews, *rows, bounded_coordinates(ensemble.density, transform))
    if not skews:
        return Geometry(transform, metric_of(*rows))
    metric = metric_of(*skews.invert_draws(*rows))
    # Warping correlated coordinates one by one can curve the ridge that they share.
    if metric.rank and dim <= FULL_RANK and (plain := metric_of(*rows)).misfit < metric.misfit:
        return Geometry(transform, plain)
    return Geometry(transform, metric, skews)


def _usual_tuning(ensemble: Ensemble, state: Adaptation) -> Tuning:
    """Only a warm-up that has become stationary is trusted to fix the depth."""
    tuning = Tuning(0, usual_depth=state.most_depth, most_depth=state.most_depth, halvings=state.halvings)
    if tails := state.geometry.tails:
        # The moves may take as many gradients as a quarter of a trajectory.
        tuning = tuning._replace(radial_moves=min(len(tails.directions), max(2**state.depth // 4, 1)))
    if state.is_plain:
        return tuning._replace(curvature=0)
    if not ensemble.devices.depth:
        return tuning
    if state.stationary_windows > 1:
        return shaped(tuning, state.depth)
    # Many standardised latents make a U-turn together, long before a slow hyperparameter has gone far.
    has_latents = state.stretch > 1 and state.geometry.transform.standard.any()
    return tuning._replace(least_depth=min(state.depth, constants.DEEPEST_FIXED)) if has_latents else tuning


def final_tunings(ensemble: Ensemble, state: Adaptation) -> list[Tuning]:
    """One shared step size is better estimated, but a chain that needs a far smaller one is somewhere else."""
    step, tuning = state.step_size, _usual_tuning(ensemble, state)
    return [tuning._replace(step_size=own if own < step / 2 else min(step, 2 * own)) for own in state.step_sizes]


def best_repeats(ensemble: Ensemble, state: Adaptation, transitions: int) -> int:
    """How many transitions to make for each of the `transitions` that the user asked of a chain."""
    tuning, trial = _usual_tuning(ensemble, state), state.trial
    if tuning.usual_depth == tuning.most_depth or not trial or not ensemble.devices.repeats:
        return 1
    cost, least = state.geometry.transform.nanoseconds, 1
    once = transitions * ensemble.kept * (2**tuning.usual_depth - 1 + tuning.radial_moves) * cost
    if tuning.usual_depth > 1 and (state.geometry.tails or state.geometry.metric.slowest > 1.1):
        least = min(max(int(constants.TAIL_NANOSECONDS / once), 1), constants.MOST_REPEATS)
    if tuning.usual_depth == 1:
        # A rejection repeats the draw, more often in the tails; a step short of a quarter orbit leaves its cosine.
        rejection = 1 - trial.statistics[..., Statistic.ACCEPTANCE].mean()
        correlation = 0.05 + 1.5 * rejection + (1 - state.step_size**2 / 2)
    else:
        # So short a trial misses the slow excursions into the tails that a poorly whitened coordinate makes.
        correlation = max(slowest_correlation(trial.points), 1 - state.geometry.metric.slowest**-2)
        if correlation < SLOW_CORRELATION / 2:
            return least  # deeper trees tend to cross the mode, which a second one would undo
        correlation *= 0.6  # such excursions are rare, so thinning gains less than it would for an autoregression
    spent = ensemble.gradients() * cost
    if state.geometry.transform.integrated:  # finding the transform, and drawing and checking the latents
        spent += constants.FIT_NANOSECONDS + 2 * transitions * ensemble.kept * cost
    return max(least, repeats_for(min(correlation, 0.9), once, spent))
