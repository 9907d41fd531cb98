"""The multi-start search, which finds the modes, their scale, and dispersed points at which to start sampling.

An optimum is only a hint, because density is not mass. Each chain starts where the mass lies on the line between an
optimum and the random point that led to it. An optimum is set aside only once its mass is shown to be negligible.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Geometry, Stopping
from jigo.inference.nuts.constants import MANY_DIMENSIONS, NEGLIGIBLE
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.metric import Metric, scale_from_squares
from jigo.inference.nuts.shape import invites_modes
from jigo.inference.nuts.transform import Transform

# Logarithms of a positive parameter: where a scale is held, what shows a collapse, and where any is held.
_HIGH_FLOOR, _COLLAPSED, _LOW_FLOOR = -1.0, -7.0, -10.0
_CORRELATED = 1.0  # the inverse tanh at which a correlation is held
_RUNAWAY = 50.0  # no positive parameter has its mode so far out; the density must be improper that way
_STALLED = 5.0  # for each coordinate, a shortfall in the log density; a typical point's is 0.5
_WIDER = 3.0  # times the usual radius: e^6 is 400, and few programs overflow there
_STEP_NANOSECONDS = 150  # L-BFGS's own work for each gradient of a small model
_SEGMENT = np.array([0.5, 0.25, 0.1, 0.02, 0.75])[:, None]  # places on the way to a higher point, likeliest dip first
_RAY = 2.0 ** np.arange(-12, 21)  # multiples of the distance from an optimum to its start
_WIDEST = 64  # times a mode's width: how far out a wider component around it is looked for
_MOST_RAY_DIMENSIONS = 2000  # beyond these, L-BFGS stops far short of any optimum
_MOST_LAPLACE_DIMENSIONS = 100  # a Hessian costs a gradient for each


class Start(NamedTuple):
    """Where one warm-up begins: for each chain a row of `points`, and a row of `scales` for its diagonal metric."""

    transform: Transform
    points: np.ndarray
    scales: np.ndarray

    def for_chains(self, count: int) -> Start:
        rows = np.arange(count) % len(self.points)
        return Start(self.transform, self.points[rows], self.scales[rows])


class Search(NamedTuple):
    starts: list[Start]  # one for each mode that may matter, heaviest first
    tried: int = 0  # starts
    optima: int = 1  # that were told apart
    best_hits: int = 0  # the starts that reached one as high as the best

    @property
    def is_rugged(self) -> bool:
        """Whether a higher optimum may well be unseen."""
        return self.optima >= constants.RUGGED_OPTIMA and self.best_hits < constants.RUGGED_SHARE * self.tried


class Optima(NamedTuple):
    """A row for each run of L-BFGS. One that failed has its start as its point, and the height -inf."""

    starts: np.ndarray
    points: np.ndarray
    squares: np.ndarray
    heights: np.ndarray

    def followed_by(self, more: Optima) -> Optima:
        return Optima(*(np.concatenate(pair) for pair in zip(self, more, strict=True)))

    def scale(self, row: int) -> np.ndarray:
        return scale_from_squares(*self.squares[row])


class Optimiser:
    """L-BFGS that keeps out of funnels, whose density is highest where a scale vanishes or a correlation is 1."""

    def __init__(self, ensemble: Ensemble, transform: Transform) -> None:
        self.ensemble, self.transform = ensemble, transform
        self.geometry = Geometry(transform, Metric(np.ones(transform.dim)))
        dim = transform.dim
        # Stopping early leaves weakly identified parameters dispersed, and in many dimensions stops near typical.
        gain = dim * min(0.002 + (dim / 200) ** 2, 0.3)
        self.stopping = Stopping(gain, 4 if dim > MANY_DIMENSIONS else 8, dim - int(transform.standard.sum()))
        self.positive, self.limits = self._limits(dim > MANY_DIMENSIONS)

    def _limits(self, hold_scales: bool) -> tuple[np.ndarray, np.ndarray]:
        """Which coordinates are logarithms, and each one's floor and ceiling."""
        density, transform = self.ensemble.density, self.transform
        # The last place stands for the coordinates that are none of Stan's.
        positive, bound = np.zeros(density.dim + 1, bool), np.full(density.dim + 1, np.inf)
        for output in density.parameters:
            positive[output.free] = np.all(output.lower == 0)
            if not (hold_scales or transform.names):
                continue
            if output.constraint in ("corr_matrix", "cholesky_factor_corr"):
                bound[output.free] = _CORRELATED
            elif np.all(output.lower == -1) and np.all(output.upper == 1) and output.constraint != "unit_vector":
                bound[output.free] = 2 * _CORRELATED
        positive, bound = positive[transform.source], bound[transform.source]
        floor = np.where(positive, _HIGH_FLOOR if hold_scales else _LOW_FLOOR, -bound)
        return positive, np.array([floor, bound])

    def run(self, starts: np.ndarray) -> Optima:
        """Standard normal coordinates start at 0: the gain from bringing them in would pay for any leap in others."""
        starts, limits = np.where(self.transform.standard, 0.0, starts), self.limits.copy()
        found = Optima(starts, *self.ensemble.optimise(self.geometry, starts, limits, self.stopping))
        while (collapsed := (found.points < _COLLAPSED) & (limits[0] == _LOW_FLOOR)).any():
            limits[0, collapsed.any(0)], rows = _HIGH_FLOOR, collapsed.any(1)
            again = self.ensemble.optimise(self.geometry, starts[rows], limits, self.stopping)
            found.points[rows], found.squares[rows], found.heights[rows] = again
        if (failed := ~(found.heights > -np.inf) | (found.points[:, self.positive] > _RUNAWAY).any(1)).any():
            found.points[failed], found.squares[failed], found.heights[failed] = starts[failed], 0, -np.inf
        return found


def search(ensemble: Ensemble, transform: Transform, initial: np.ndarray, radius: float) -> Search:
    """`initial` has a row of Stan's coordinates for each chain. Further starts are drawn if `radius` is not 0."""
    if not ensemble.devices.lbfgs:
        points = transform.from_unconstrained(initial)
        return Search([Start(transform, points, np.ones(points.shape))])
    optimiser, radius = Optimiser(ensemble, transform), radius if ensemble.devices.multistart else 0.0
    before = ensemble.gradients()
    optima, basins = _multistart(optimiser, initial, radius)
    if not basins:
        points = transform.from_unconstrained(initial)
        return Search([Start(transform, points, np.ones(points.shape))])
    counts = len(optima.heights), len(basins), _best_hits(optimiser, optima, basins)
    if radius and (more := _sweep(optimiser, optima, ensemble.gradients() - before, radius)):
        optima = optima.followed_by(more)
        basins = basins_of(ensemble, optimiser.geometry, optima.points, optima.heights, _valley(optimiser))
    starts = [start for basin in _heavy(optimiser, optima, basins) for start in _typical(optimiser, optima, basin)]
    return Search(starts, *counts)


def _drawn(ensemble: Ensemble, count: int, radius: float) -> np.ndarray:
    """Rows of Stan's coordinates in opposite pairs, so that two modes on either side of zero are both found."""
    half = ensemble.generator.uniform(-radius, radius, (max(-(-count // 2), 0), ensemble.density.dim))
    return np.vstack([half, -half])


def _sweep(optimiser: Optimiser, known: Optima, gradients: int, radius: float) -> Optima | None:
    """Where gradients are cheap, hundreds of further starts, a third of them wider. Gives those that end elsewhere.

    A narrow mode may hold most of the mass, and yet draw only one start in a hundred. `gradients` are those
    that the `known` optima took.
    """
    ensemble, transform, density = optimiser.ensemble, optimiser.transform, optimiser.ensemble.density
    each = gradients / len(known.heights) * (transform.nanoseconds + _STEP_NANOSECONDS)
    count = int(constants.SWEEP_NANOSECONDS / each)
    if transform.nanoseconds < 2 * _STEP_NANOSECONDS:  # a density written by hand, with next to no data
        count *= 3
    if transform.dim > MANY_DIMENSIONS or count < len(known.heights):
        return None
    parameters = tuple(dict.fromkeys(output.declaration for output in density.parameters))
    if not invites_modes(density.model.graph, parameters, bool(transform.names)):
        return None
    starts = np.vstack([_drawn(ensemble, 2 * count // 3, radius), _drawn(ensemble, count // 3, _WIDER * radius)])
    found, best = optimiser.run(transform.from_unconstrained(starts)), int(known.heights.argmax())
    is_new = abs((found.points - known.points[best]) / known.scale(best)).max(1) > 1
    is_new |= abs(found.heights - known.heights[best]) > 1
    is_new &= found.heights > known.heights[best] - _STALLED * (10 + transform.dim)
    return Optima(*(array[is_new] for array in found)) if is_new.any() else None


def _multistart(optimiser: Optimiser, initial: np.ndarray, radius: float) -> tuple[Optima, list[np.ndarray]]:
    """Double the starts for as long as they keep finding new optima, and the search is worth its cost."""
    ensemble, transform = optimiser.ensemble, optimiser.transform
    is_small = optimiser.transform.dim <= MANY_DIMENSIONS

    wanted = (constants.STARTS if is_small else constants.STARTS_IN_MANY_DIMENSIONS) if radius else 0
    before = ensemble.gradients()
    optima = optimiser.run(
        transform.from_unconstrained(np.vstack([initial, _drawn(ensemble, wanted - len(initial), radius)]))
    )
    basins = basins_of(ensemble, optimiser.geometry, optima.points, optima.heights, _valley(optimiser))
    while radius and is_small and len(basins) > 1 and (count := len(optima.heights)) < constants.MOST_STARTS:
        is_clear = _best_hits(optimiser, optima, basins) >= count / 4
        if count >= constants.STARTS_IF_MULTIMODAL:
            # Good and Turing: the share of starts that are alone in their basin estimates that of unseen basins.
            alone = np.isfinite(optima.heights).sum() - sum(len(basin) for basin in basins if len(basin) > 1)
            allowed = constants.FIT_NANOSECONDS / 4 if is_clear else constants.SEARCH_NANOSECONDS
            spent = (ensemble.gradients() - before) * transform.nanoseconds
            if alone <= constants.UNSEEN_SHARE * count or spent > allowed:
                break
        # Where optima abound, the best may lie beyond the usual starts.
        wider = count // 2 if len(basins) >= constants.RUGGED_OPTIMA and not is_clear else 0
        more = np.vstack([_drawn(ensemble, count - wider, radius), _drawn(ensemble, wider, _WIDER * radius)])
        found = optimiser.run(transform.from_unconstrained(more))
        optima = optima.followed_by(found)
        basins = basins_of(ensemble, optimiser.geometry, optima.points, optima.heights, _valley(optimiser))
    return optima, basins


def _valley(optimiser: Optimiser) -> float:
    """L-BFGS that stops early leaves points on the sides of curved ridges, so the dip must be deeper."""
    return constants.VALLEY + 4 * optimiser.stopping.least_gain


def _best_hits(optimiser: Optimiser, optima: Optima, basins: list[np.ndarray]) -> int:
    """Optima of equal height count as one, since they are usually images under a symmetry."""
    is_high = optima.heights > optima.heights.max() - 2 * optimiser.stopping.least_gain
    return sum(len(basin) for basin in basins if is_high[basin].any())


def basins_of(
    ensemble: Ensemble, geometry: Geometry, points: np.ndarray, heights: np.ndarray, valley: float
) -> list[np.ndarray]:
    """The rows in groups, highest first, such that no dip deeper than `valley` parts a row from its group's highest.

    A log-concave density has no dip between any two points, so they need not be optima.
    """
    left, basins = np.flatnonzero(heights > -np.inf), list[np.ndarray]()
    while len(left) and len(basins) < constants.MOST_OPTIMA:
        top, least = points[left[heights[left].argmax()]], heights[left] - valley
        paths = points[left, None] + _SEGMENT * (top - points[left, None])
        is_joined = ensemble.along(geometry, paths, least).min(1) >= least
        is_joined[heights[left].argmax()] = True
        basins.append(left[is_joined])
        left = left[~is_joined]
    return basins


def _heavy(optimiser: Optimiser, optima: Optima, basins: list[np.ndarray]) -> list[np.ndarray]:
    """The basins whose mass may matter, heaviest first."""
    if len(basins) == 1:
        return basins
    tops, dim = [int(basin[optima.heights[basin].argmax()]) for basin in basins], optimiser.transform.dim
    if dim <= _MOST_LAPLACE_DIMENSIONS:
        masses = np.array([optima.heights[top] + _log_volume(optimiser, optima, top) for top in tops])
        margin = NEGLIGIBLE + optimiser.transform.dim  # the approximation may err by about 1 in each coordinate
    else:
        masses, margin = optima.heights[tops], NEGLIGIBLE + dim * math.log(100)  # 100 times as wide in every direction
    return [basins[k] for k in np.argsort(-masses, kind="stable") if masses[k] > masses.max() - margin]


def _log_volume(optimiser: Optimiser, optima: Optima, row: int) -> float:
    """Laplace's -log det(-H) / 2. A flat direction counts as 100 times the scale that L-BFGS saw, or as 100."""
    scale = np.minimum(optima.scale(row), 1.0)
    steps = np.vstack([0 * scale, np.diag(1e-3 * scale)])
    gradients = optimiser.ensemble.evaluate(optimiser.geometry, optima.points[row] + steps)[1]
    hessian = np.nan_to_num((gradients[1:] - gradients[0]) / steps.sum(0)[:, None], posinf=0, neginf=0)
    curvatures = abs(np.linalg.eigvalsh(hessian / 2 + hessian.T / 2))
    return -0.5 * float(np.log(np.maximum(curvatures, 1e-4 / max(optima.scale(row).max(), 1.0) ** 2)).sum())


def _typical(optimiser: Optimiser, optima: Optima, basin: np.ndarray) -> list[Start]:
    """Points of typical density in a basin. There are two sets if its optimum is a spike on a wider component."""
    ensemble, transform = optimiser.ensemble, optimiser.transform
    # A run that stalled far down a slope tells nothing: the density only rises from there to the basin's optimum.
    is_near = optima.heights[basin] > optima.heights[basin].max() - _STALLED * (10 + transform.dim)
    rows = np.resize(basin[is_near], ensemble.team.count)
    if optima.heights[rows].max() < optima.heights[basin].max() - 1:
        rows[-1] = basin[optima.heights[basin].argmax()]
    centres, rays = optima.points[rows], optima.starts[rows] - optima.points[rows]
    # The standard coordinates began at their mode, so a ray would spend all its length on the few others.
    rays[:, transform.standard] = ensemble.generator.standard_normal((len(rows), transform.standard.sum()))
    wide, narrow = [], []
    for row, centre, ray, radii in zip(rows, centres, rays, _radii(optimiser, centres, rays), strict=True):
        scale = optima.scale(row)
        if radii.is_nested:  # then L-BFGS may have measured either component's scale
            unit = scale * math.sqrt(np.square(ray / scale).sum() / optimiser.transform.dim)
            narrow += [(centre + radii.inner * ray, radii.inner * unit)] if radii.inner < radii.outer else []
            scale = radii.outer * unit
        wide.append((centre + radii.outer * ray, scale))
    return [Start(transform, *map(np.array, zip(*pairs, strict=True))) for pairs in (wide, narrow) if pairs]


class _Radii(NamedTuple):
    """The first and the last multiple of a ray at which the mass peaks and is not negligible."""

    inner: float = 0.0
    outer: float = 0.0
    is_nested: bool = False  # whether it has several peaks, negligible ones included


def _radii(optimiser: Optimiser, centres: np.ndarray, rays: np.ndarray) -> list[_Radii]:
    """In d dimensions, the mass for each unit of log radius t is in proportion to t^d p(centre + t ray)."""
    ensemble, geometry, dim = optimiser.ensemble, optimiser.geometry, optimiser.transform.dim
    if centres.shape[1] > _MOST_RAY_DIMENSIONS:
        return [_Radii()] * len(centres)
    at_centre, at_start = ensemble.along(geometry, np.stack([centres, centres + rays], 1)).T
    least = np.minimum(at_centre - dim * math.log(_WIDEST), at_start) - NEGLIGIBLE - dim
    masses = ensemble.along(geometry, centres[:, None] + _RAY[:, None] * rays[:, None], least) + dim * np.log(_RAY)
    rises = np.diff(masses, axis=1, prepend=-np.inf) > 0
    found = []
    for mass, is_peak in zip(masses, rises[:, :-1] & ~rises[:, 1:], strict=True):
        peaks = np.flatnonzero(is_peak)
        heavy = peaks[mass[peaks] >= mass[peaks].max(initial=-np.inf) - NEGLIGIBLE - dim]
        if not len(heavy):
            found.append(_Radii())
            continue
        first, last = heavy[0], heavy[-1]
        if mass[first : last + 1].min() > min(mass[first], mass[last]) - constants.VALLEY:
            first = last  # chains pass freely between the two
        found.append(_Radii(_RAY[first], _RAY[last], len(peaks) > 1))
    return found
