"""A warm-up for each mode that was seen, until it proves to be negligible, a known one, or a separate one."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Draws, Geometry
from jigo.inference.nuts.constants import NEGLIGIBLE
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric, estimate_metric
from jigo.inference.nuts.search import Start, basins_of
from jigo.inference.nuts.stationarity import chain_scales, separation
from jigo.inference.nuts.transform import Transform, converted
from jigo.inference.nuts.warmup import Adaptation, begin, warm_up
from jigo.model.improper import RunawayError

_LEAST_WINDOWS = 3  # before a mode is judged; the metric that bounds its volume needs about that many
_SEPARATION = 3.0  # sds between two modes' means, below which they overlap


class Mode(NamedTuple):
    """A warm-up, and a Gaussian fitted to its draws. The log masses omit a constant that all modes share."""

    state: Adaptation
    draws: Draws
    centre: np.ndarray
    metric: Metric
    least_log_mass: float
    most_log_mass: float

    @property
    def transform(self) -> Transform:
        return self.state.geometry.transform

    @property
    def points(self) -> np.ndarray:
        return self.draws.points.reshape(-1, len(self.centre))

    @property
    def heights(self) -> np.ndarray:
        return self.draws.statistics[..., Statistic.LP].ravel()


class Exploration(NamedTuple):
    states: list[Adaptation]  # one for each separate mode, heaviest first, and all under one transform
    unexamined: int  # places that were seen but got no warm-up
    restarted: frozenset[int]
    runaway: RunawayError | None  # if the chains from one start drifted without end


def describe(state: Adaptation, draws: Draws) -> Mode:
    """The log mass is the mean log density plus the entropy, which lies between two Gaussians' in any coordinates.

    Above is that of independent Gaussians with the draws' variances. Below is that of Gaussians whose gradients have
    the gradients' variances (Stam 1959). So correlations that the metric lacks widen the bounds, and never bias them.
    """
    dim = draws.points.shape[-1]
    x, g = draws.points.reshape(-1, dim), draws.gradients.reshape(-1, dim)
    mean, mean_gradient = x.mean(0), g.mean(0)
    x, g = x - mean, g - mean_gradient
    metric = estimate_metric(x, g, min(dim, max(state.most_rank, constants.FULL_RANK)), 1e30)
    base = float(draws.statistics[..., Statistic.LP].mean()) + metric.log_volume
    least = base - np.log(np.maximum(metric.whiten_gradient(g).std(0), 1)).sum()
    most = base + np.log(np.maximum(metric.whiten(x).std(0), 1)).sum()
    # For a Gaussian, the mean gradient says exactly how far the draws' mean is from the centre.
    return Mode(state, draws, mean + metric.colour(metric.whiten_gradient(mean_gradient)), metric, least, most)


def _described(state: Adaptation) -> Mode:
    draws = state.pooled or state.trial
    assert draws
    return describe(state, draws)


def explore(ensemble: Ensemble, starts: list[Start]) -> Exploration:
    """Warm up at each start, and at each place where a chain was stuck or chains stayed apart."""
    waiting, found, restarted = list(starts), list[Mode](), frozenset[int]()
    runaway, warm_ups, splits = None, 0, 0
    while waiting and not (found and _is_spent(ensemble, found, warm_ups)):
        warm_ups += 1
        try:
            first = _begun(ensemble, waiting.pop(0), found)
            state = warm_up(ensemble, first, lambda state: _is_needless(ensemble, state, found))
        except RunawayError as error:  # as where a mixture with flat priors has an empty component
            runaway = error
            continue
        if state is None:
            continue
        waiting, restarted = waiting + list(state.left_behind), restarted | state.restarted
        if splits < len(starts) and len(parts := _parts(ensemble, state)) > 1:
            waiting, splits = parts + waiting, splits + 1
        elif not (found or waiting):
            return Exploration([state], 0, restarted, runaway)
        elif not _is_needless(ensemble, state, found, is_finished=True):
            found.append(_described(state))
    if not found:
        assert runaway
        raise runaway
    least = max(mode.least_log_mass for mode in found) - NEGLIGIBLE
    heaviest, *others = sorted(
        (mode for mode in found if mode.most_log_mass >= least), key=lambda mode: -mode.least_log_mass
    )
    states = [heaviest.state, *(_under(ensemble, mode, heaviest.transform) for mode in others)]
    return Exploration(states, len(waiting), restarted, runaway)


def _begun(ensemble: Ensemble, start: Start, found: list[Mode]) -> Adaptation:
    """Later modes keep to the first one's kind of transform, since only then are their densities on one scale."""
    if not found:
        return begin(ensemble, start)
    transform = found[0].transform
    if not np.array_equal(start.transform.source, transform.source):
        points = converted(start.points, start.transform, transform, ensemble.generator)
        start = Start(transform, points, np.tile(found[0].metric.scale, (len(points), 1)))
    return begin(ensemble, start)._replace(is_compared=True)


def _is_spent(ensemble: Ensemble, found: list[Mode], warm_ups: int) -> bool:
    """Warm-ups that were abandoned early are cheap, so more of those are allowed."""
    is_slow = ensemble.gradients() * found[0].transform.nanoseconds > constants.MODE_NANOSECONDS
    return len(found) >= constants.MOST_MODES or warm_ups >= 4 * constants.MOST_MODES or (len(found) > 1 and is_slow)


def _is_needless(ensemble: Ensemble, state: Adaptation, found: list[Mode], is_finished: bool = False) -> bool:
    """Whether these chains are in a negligible place, or in a mode that is known."""
    if not found or (state.windows < _LEAST_WINDOWS and not is_finished):
        return False
    mode = _described(state)
    allowance = 0.0
    if not is_finished:  # the chains may go on rising, and their metric may widen
        heights = mode.draws.statistics[..., Statistic.LP]
        half = heights.shape[1] // 2
        allowance = 10 * max(heights[:, half:].mean() - heights[:, :half].mean(), 0) + len(mode.centre)
    if mode.most_log_mass + allowance < max(known.least_log_mass for known in found) - NEGLIGIBLE:
        return True
    return any(_is_same(ensemble, known, mode) for known in found)


def _is_same(ensemble: Ensemble, known: Mode, other: Mode) -> bool:
    """Two modes differ if their draws are at different heights, or else lie apart with a dip between them."""
    geometry = Geometry(known.transform, Metric(np.ones(len(known.centre))))
    points, heights = other.points, other.heights
    if other.transform is not known.transform:
        points = converted(points, other.transform, known.transform, ensemble.generator)
        heights = ensemble.along(geometry, points[:, None])[:, 0]
    if not abs(np.median(heights) - np.median(known.heights)) < 1 + 2 * known.heights.std():
        return False
    # The direction comes from other draws than the distance, since in many dimensions noise alone parts two means.
    ours, theirs = (known.metric.whiten(rows - known.centre) for rows in (known.points, points))
    (first, ours), (second, theirs) = np.array_split(ours, 2), np.array_split(theirs, 2)
    direction = second.mean(0) - first.mean(0)
    ours, theirs = ours @ direction, theirs @ direction
    if abs(theirs.mean() - ours.mean()) <= _SEPARATION * max(ours.std(), theirs.std()):
        return True
    return len(_basins(ensemble, geometry, np.array([known.points.mean(0), points.mean(0)]))) == 1


def _basins(ensemble: Ensemble, geometry: Geometry, means: np.ndarray) -> list[np.ndarray]:
    heights = ensemble.along(geometry, means[:, None])[:, 0]
    return basins_of(ensemble, geometry, means, heights, constants.VALLEY + math.sqrt(means.shape[1]))


def _parts(ensemble: Ensemble, state: Adaptation) -> list[Start]:
    """A start for each group of chains that has stayed apart from the others, behind a dip."""
    draws, transform = state.trial, state.geometry.transform
    if not draws or draws.points.shape[1] < constants.TRIAL or separation(draws.points) < _SEPARATION:
        return []
    basins = _basins(ensemble, Geometry(transform, Metric(np.ones(transform.dim))), draws.points.mean(1))
    return [Start(transform, state.points[rows], chain_scales(draws)[rows]) for rows in basins]


def _under(ensemble: Ensemble, mode: Mode, transform: Transform) -> Adaptation:
    """The mode's warm-up in this transform's coordinates, so that chains can pass from one mode to another."""
    if mode.transform is transform:
        return mode.state
    points = converted(mode.state.points, mode.transform, transform, ensemble.generator)
    start = Start(transform, points, np.tile(mode.metric.scale, (len(points), 1)))
    state = warm_up(ensemble, begin(ensemble, start, refits=False))
    assert state
    return state
