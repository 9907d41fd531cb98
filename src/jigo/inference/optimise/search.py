"""The highest of the local maxima that several starts reach, or the reason that there is none."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jigo.graph import Roles
from jigo.inference.chains import stream
from jigo.inference.optimise import scan, singularities
from jigo.inference.optimise.constrained import ConstrainedMode, confirm, settle
from jigo.inference.optimise.initialisation import Initialiser
from jigo.inference.optimise.multistart import MultiStart
from jigo.inference.optimise.newton import MOST_DIMENSIONS, SAME_VALUE, Mode
from jigo.inference.optimise.objective import Budget, Objective
from jigo.inference.starts import initial_points
from jigo.messages import estimates as say
from jigo.messages.errors import LimitError

_MANY_DIMENSIONS = 200
_FURTHER_SECONDS = 10.0  # of CPU time for further starts, once there is an answer
_DESIGN_POINTS, _DESIGN_DIMENSIONS = 160, 3  # in more dimensions, so few points cannot find a far mode
_SCANNED_DIMENSIONS, _SCANNED_POINTS, _STARTS_FROM_SCAN = 20, 2**20, 8
# After w distinct maxima from n starts, the basins not yet seen are expected to fill w (w + 1) / (n (n - 1)) of the
# space (Boender and Rinnooy Kan 1987). For 20 starts and 8 maxima that is a fifth.
_TOO_MANY_LEVELS = 8


class Maximum(NamedTuple):
    best: ConstrainedMode
    is_tied: bool  # with a separate maximum
    is_doubtful: bool  # there are so many local maxima that a higher one may have been missed


@np.errstate(all="ignore")
def maximise(objective: Objective, roles: Roles, hints: np.ndarray | None, is_unimodal: bool) -> Maximum:
    """`hints` are points, such as draws, among which to choose the first starts."""
    generator, initialiser = stream(0), Initialiser(objective, roles)
    chosen = [] if hints is None else list(_highest(objective, hints))
    if objective.dim <= _DESIGN_DIMENSIONS and not is_unimodal:
        chosen += [next(_random_starts(objective, generator)), *_from_design(objective, generator)]
    starts = map(initialiser.improve, itertools.chain(chosen, _random_starts(objective, generator)))
    first = next(starts)
    passed = singularities.probe(initialiser, first, initialiser.hierarchy)
    if objective.dim > MOST_DIMENSIONS:
        raise LimitError(say.TOO_MANY_DIMENSIONS(count=objective.dim, limit=MOST_DIMENSIONS))
    settled: dict[int, ConstrainedMode] = {}

    def finish(point: np.ndarray) -> Mode:
        maximum = settle(objective, initialiser.boundary, point)
        settled[id(maximum.mode)] = maximum
        return maximum.mode

    search = MultiStart(objective, finish, tolerance=1e-9)
    fewest, most = (1, 1) if is_unimodal else (2, 3) if objective.dim > _MANY_DIMENSIONS else (max(5, len(chosen)), 20)
    _run_starts(search, initialiser, itertools.chain([first], passed, starts), fewest + len(passed), most + len(passed))
    is_doubtful = search.levels > 2 and not _scan_axes(search, initialiser.boundary.below)
    best = settled[id(search.modes[0])]
    if not best.mode.regular:
        best = confirm(objective, initialiser.boundary, best, generator)
    tied = (mode for mode in search.modes[1:] if mode.regular and best.mode.value - mode.value < SAME_VALUE)
    return Maximum(best, any(not best.mode.includes(objective, mode.point, mode.value) for mode in tied), is_doubtful)


def _run_starts(
    search: MultiStart, initialiser: Initialiser, starts: Iterator[np.ndarray], fewest: int, most: int
) -> None:
    """Stop after `fewest` starts if all have reached the same value, and otherwise after `most`."""
    objective, modes = search.objective, search.modes
    given, is_probed = objective.budget, False
    for count, start in enumerate(starts, 1):
        try:
            search.add(start)
        except LimitError:
            if objective.budget is given:
                raise
            break
        is_last = count >= most or (count >= fewest and modes[0].value - modes[-1].value < SAME_VALUE)
        if not is_probed and (is_last or modes[0].regular):
            base, is_probed = next((mode for mode in modes if mode.regular), modes[0]), True
            for point in singularities.probe(initialiser, base.point, initialiser.mixture):
                search.add(point)
        if is_last:
            break
        if objective.budget is None and modes[0].regular:
            # From a far start a stiff equation can take thousands of times as long to solve.
            objective.budget = Budget(math.inf, max(_FURTHER_SECONDS, 5 * objective.seconds))
    objective.budget = given


def _scan_axes(search: MultiStart, is_bounded: np.ndarray) -> bool:
    """Start again from the highest maxima along each axis through the best point. Returns whether that settles it.

    In one dimension a resolved scan has seen everything. In more, the other coordinates were held where they are.
    """
    objective, is_settled = search.objective, search.levels < _TOO_MANY_LEVELS
    for axis in range(objective.dim) if objective.dim <= _SCANNED_DIMENSIONS else ():
        centre, is_moved = search.modes[0].point, np.arange(objective.dim) == axis

        def along(positions: np.ndarray, centre: np.ndarray = centre, is_moved: np.ndarray = is_moved) -> np.ndarray:
            return np.where(is_moved, positions[:, None], centre)

        found = scan.scan(
            lambda positions: objective.values(along(positions)), scan.first_grid(is_bounded[axis]), _SCANNED_POINTS
        )
        if len(found.maxima) >= scan.MANY:
            for start in along(found.maxima[:_STARTS_FROM_SCAN]):
                search.add(start)
        if objective.dim == 1:
            return found.is_resolved
        is_settled &= len(found.maxima) < _TOO_MANY_LEVELS
    return is_settled


def _random_starts(objective: Objective, generator: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from initial_points(objective.density, None, [generator])


def _highest(objective: Objective, hints: np.ndarray) -> np.ndarray:
    points = hints[:: -(-len(hints) // 60)]
    values = objective.many(points)[0]
    order = np.argsort(-values)[:2]
    return points[order[values[order] > -np.inf]]


def _from_design(objective: Objective, generator: np.random.Generator) -> np.ndarray:
    """Of a Latin hypercube over the orders of magnitude up to 1,000, the best points that top their neighbours.

    This is the topographical method of Törn and Viitanen (1992).
    """
    count, dim = _DESIGN_POINTS, objective.dim
    strata = generator.permuted(np.tile(np.arange(count), (dim, 1)), axis=1).T
    places = (2 * (strata + 0.5) / count - 1) * np.arcsinh(1000)
    values = objective.many(np.sinh(places))[0]
    nearest = np.square(places[:, None] - places).sum(axis=2).argsort(axis=1)[:, 1 : 4 * dim - 1]
    tops = np.flatnonzero(values > values[nearest].max(axis=1))
    return np.sinh(places[tops[np.argsort(-values[tops])[: 12 // dim]]])
