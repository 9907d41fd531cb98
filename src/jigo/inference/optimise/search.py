"""The highest of the maxima that several climbs reach, or the reason that there is none."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jigo.graph import Roles
from jigo.inference.chains import stream
from jigo.inference.optimise import spikes
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.edges import Edges
from jigo.inference.optimise.openings import Openings
from jigo.inference.optimise.peaks import MOST_DIMENSIONS, SAME_HEIGHT
from jigo.inference.optimise.summits import Summit, confirm, settle
from jigo.inference.optimise.surface import Budget, Surface
from jigo.inference.starts import initial_points
from jigo.messages import estimates as say
from jigo.messages.errors import LimitError

_MANY_DIMENSIONS = 200
_PATIENCE = 10.0  # CPU seconds for further starts, once there is an answer
_SCANNED, _MOST_SCANNED = 160, 3  # points, and the dimensions in which so few can find a far mode


class Maximum(NamedTuple):
    summit: Summit
    is_tied: bool  # with a separate maximum


@np.errstate(all="ignore")
def maximise(surface: Surface, roles: Roles, hints: np.ndarray | None, is_unimodal: bool) -> Maximum:
    """`hints` are points, such as draws, among which to choose the first starts."""
    generator, openings = stream(0), Openings(surface, roles)
    chosen = [] if hints is None else list(_highest(surface, hints))
    if surface.dim <= _MOST_SCANNED and not is_unimodal:
        chosen += [next(_random_starts(surface, generator)), *_hilltops(surface, generator)]
    starts, edges = map(openings.open, itertools.chain(chosen, _random_starts(surface, generator))), openings.edges
    first = next(starts)
    humps = spikes.probe(openings, first, openings.hierarchy)
    if surface.dim > MOST_DIMENSIONS:
        raise LimitError(say.TOO_MANY_DIMENSIONS(count=surface.dim, limit=MOST_DIMENSIONS))
    fewest, most = (1, 1) if is_unimodal else (2, 3) if surface.dim > _MANY_DIMENSIONS else (max(5, len(chosen)), 20)
    summits, unprobed, given = list[Summit](), True, surface.budget
    for count, start in enumerate(itertools.chain([first], humps, starts), 1 - len(humps)):
        try:
            _add(surface, edges, summits, start)
        except LimitError:
            if surface.budget is given:
                raise
            break
        is_last = count >= most or (count >= fewest and summits[0].peak.value - summits[-1].peak.value < SAME_HEIGHT)
        if unprobed and (is_last or summits[0].peak.regular):
            base, unprobed = next((one for one in summits if one.peak.regular), summits[0]), False
            for hump in spikes.probe(openings, base.peak.point, openings.mixture):
                _add(surface, edges, summits, hump)
        if is_last:
            break
        if surface.budget is None and summits[0].peak.regular:
            # From a far start a stiff equation can take thousands of times as long to solve.
            surface.budget = Budget(math.inf, max(_PATIENCE, 5 * surface.seconds))
    surface.budget = given
    best, *others = summits
    if not best.peak.regular:
        best = confirm(surface, edges, best, generator)
    tied = (one.peak for one in others if one.peak.regular and best.peak.value - one.peak.value < SAME_HEIGHT)
    return Maximum(best, any(not best.peak.includes(surface, peak.point, peak.value) for peak in tied))


def _add(surface: Surface, edges: Edges, summits: list[Summit], start: np.ndarray) -> None:
    """Climb, and keep the summits in order of height; among equals the first found stays first."""
    point, value, _ = ascend(surface, start, steps=300 + 2 * surface.dim, tolerance=1e-9)
    if not any(one.peak.includes(surface, point, value) for one in summits):
        new = settle(surface, edges, point)
        summits.insert(sum(one.peak.value > new.peak.value - SAME_HEIGHT for one in summits), new)


def _random_starts(surface: Surface, generator: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from initial_points(surface.density, None, [generator])


def _highest(surface: Surface, hints: np.ndarray) -> np.ndarray:
    points = hints[:: -(-len(hints) // 60)]
    values = surface.many(points)[0]
    order = np.argsort(-values)[:2]
    return points[order[values[order] > -np.inf]]


def _hilltops(surface: Surface, generator: np.random.Generator) -> np.ndarray:
    """Of points spread evenly over the orders of magnitude up to 1,000, the best that are above their neighbours."""
    count, dim = _SCANNED, surface.dim
    strata = generator.permuted(np.tile(np.arange(count), (dim, 1)), axis=1).T
    places = (strata + 0.5) / count * 15.2 - 7.6
    values = surface.many(np.sinh(places))[0]
    nearest = np.square(places[:, None] - places).sum(axis=2).argsort(axis=1)[:, 1 : 4 * dim - 1]
    tops = np.flatnonzero(values > values[nearest].max(axis=1))
    return np.sinh(places[tops[np.argsort(-values[tops])[: 12 // dim]]])
