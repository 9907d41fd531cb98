"""Finding the states of a time series, whose precision matrix is banded, from the compiled gradient.

Normal terms add b - P x to the gradient for the states x. Both b and P are sums of fixed arrays, each times a product
of other parameters: 1 / tau^2 for a random walk, and that times phi and phi^2 for an autoregression.
A band is held by columns: entry [j, i] is P[j + i, j].
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jigo.model.outputs import Output
from jigo.model.probes import MOST_PARENTS, Link, Probe, Scale, linked
from jigo.syntax import tree

MOST_WIDTH = 24  # of the band, beside its diagonal: a trend with a monthly season has 22
MOST_TERMS, MOST_REST_TERMS = 72, 24  # in all, and of those the ones that stand for the rest of the gradient
_MOST_SHAPES = 4  # parameters of P beside the scales
_MOST_STATES = 100_000
_WIDENING = 6.0  # of a scale's logarithm, which all but removes its terms

Gradients = Callable[[np.ndarray], np.ndarray]


class Feature(NamedTuple):
    """link(q[position]) ** exponent."""

    position: int
    link: int
    exponent: float = 1.0


class Term(NamedTuple):
    """What is added to b, and to P if anything is, for each unit of the product of `factors`."""

    factors: tuple[Feature, ...]
    vector: np.ndarray
    band: np.ndarray | None = None


def products(factors: Sequence[tuple[Feature, ...]], points: np.ndarray) -> np.ndarray:
    """A column for each tuple of factors."""
    values = {
        one: linked(points[:, one.position], np.array(one.link)) ** one.exponent for own in factors for one in own
    }
    return np.column_stack([math.prod(map(values.__getitem__, own), start=np.ones(len(points))) for own in factors])


def times(band: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The symmetric matrix times each row of x."""
    result = x * band[:, 0]
    for i in np.flatnonzero(band[:, 1:].any(0)) + 1:
        result[:, :-i] += x[:, i:] * band[:-i, i]
        result[:, i:] += x[:, :-i] * band[:-i, i]
    return result


def pull_of(terms: Sequence[Term], points: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """b - P x at each point."""
    weights, x = products([term.factors for term in terms], points), points[:, positions]
    result = weights @ np.array([term.vector for term in terms])
    for weight, term in zip(weights.T, terms, strict=True):
        if term.band is not None:
            result -= weight[:, None] * times(term.band, x)
    return result


def band_of(pull: Gradients, point: np.ndarray, positions: np.ndarray, width: int, steps: np.ndarray) -> np.ndarray:
    """Minus the slopes of `pull`, by central differences. States further apart than the band are moved together."""
    count, index = len(positions), np.arange(len(positions))
    colour = index % (2 * width + 1)
    points = np.tile(point, (2, colour.max() + 1, 1))
    points[0, colour, positions] -= steps
    points[1, colour, positions] += steps
    falls = np.subtract(*pull(points.reshape(-1, len(point))).reshape(2, -1, count))
    return np.pad(falls, [(0, 0), (0, width)])[colour[:, None], index[:, None] + np.arange(width + 1)] / (
        2 * steps[:, None]
    )


@dataclass(frozen=True, eq=False)
class Series:
    """States in an order that makes P banded. The rest of their gradient is what no term explains, as from counts."""

    names: tuple[str, ...]
    positions: np.ndarray
    width: int
    scales: tuple[Scale, ...]
    terms: tuple[Term, ...]
    probe: Probe

    def rest(self, points: np.ndarray) -> np.ndarray:
        """The gradient less the terms' part. The scales are widened first, lest rounding in that part drown it."""
        points = points.copy()
        for scale in self.scales:
            points[:, scale.position] += _WIDENING / scale.power
        return self.probe.gradients(points)[:, self.positions] - pull_of(self.terms, points, self.positions)


def find_series(
    probe: Probe, name: str, scale: Scale, scales: Sequence[tuple[Scale, np.ndarray]], free: np.ndarray
) -> Series | None:
    """The variable `name`, whose prior has this scale; if possible, with the other long normal variables."""
    normal = np.any([members for _, members in scales], axis=0) & free
    plain = [one for one in probe.density.parameters if one.constraint in tree.PLAIN_TYPES and one.size > 1]
    own = next(one for one in plain if one.name == name)
    long = [one for one in plain if 2 * max(one.shape) > max(own.shape) and normal[one.free].mean() > 0.5]
    # With every scale at 1, no term's couplings hide behind another's.
    level = probe.point.copy()
    level[[one.position for one, _ in scales]] = 0
    for group in (long, [own]) if own in long and len(long) > 1 else ([own],):
        orders = [order for order in _orders(group) if free[order].all() and len(order) <= _MOST_STATES]
        widths = [_width(probe, level, order) for order in orders]
        # In a wider band a step would cost more than one along the prior's eigenvectors.
        if orders and (width := min(widths)) <= min(MOST_WIDTH, math.sqrt(max(own.shape))):
            positions, found = orders[widths.index(width)], dict[Scale, list[Term]]()
            for other in (scale, *(one for one, members in scales if one != scale and members[positions].any())):
                known = [one.position for one in found]
                terms = other.position not in (*known, *positions) and _terms(probe, positions, width, other)
                if terms and len(terms) + sum(map(len, found.values())) < MOST_TERMS - MOST_REST_TERMS:
                    found[other] = terms
            if scale in found:
                names = tuple(one.name for one in group)
                return Series(names, positions, width, tuple(found), tuple(itertools.chain(*found.values())), probe)
    return None


def _orders(group: Sequence[Output]) -> list[np.ndarray]:
    """All states of one time together, and one series after another. Time is a variable's longest axis."""
    rows = [np.moveaxis(one.places, np.argmax(one.shape), -1).reshape(-1, max(one.shape)) for one in group]
    apart = np.concatenate([one.ravel() for one in rows])
    moments = np.concatenate([np.indices(one.shape)[1].ravel() for one in rows])
    return [apart] if len(apart) == max(group[0].shape) else [apart[np.argsort(moments, kind="stable")], apart]


def _width(probe: Probe, point: np.ndarray, positions: np.ndarray) -> int:
    """That of the whole Hessian's band, or more than any limit if it has none."""

    def pull(points: np.ndarray) -> np.ndarray:
        return probe.gradients(points)[:, positions]

    step, shifts = 1e-3, probe.shifts(4)[positions] - 0.15
    band = band_of(pull, point, positions, MOST_WIDTH, np.full(len(positions), step))
    points = np.array([point, point])
    points[:, positions] += np.outer([-step, step], shifts)
    error = np.subtract(*pull(points)) / (2 * step) - times(band, shifts[None])[0]
    used = np.flatnonzero(abs(band).max(0) > 1e-7 * abs(band).max())
    return int(used.max()) if len(used) and (abs(error) < 1e-5 * abs(band).max()).all() else MOST_WIDTH + 1


def _terms(probe: Probe, positions: np.ndarray, width: int, scale: Scale) -> list[Term] | None:
    """Those that go with 1 / tau^2, if they are quadratic in a few parameters and linear in some more."""
    origin = probe.point.copy()
    origin[positions] = 0
    moved = origin.copy()
    moved[positions] = 5 * probe.shifts(5)[positions] - 0.7

    def pull(points: np.ndarray) -> np.ndarray:
        return probe.prior_pull(points, scale)[:, positions]

    before, after = probe.prior_pull(np.array([origin, moved]), scale)
    least = 1e-7 * abs(after - before)[positions].max()
    coupled = abs(after - before) > least
    coupled[positions] = coupled[scale.position] = False
    if len(parents := np.flatnonzero(coupled)) > MOST_PARENTS:
        return None
    points = np.repeat([origin, moved], len(parents), axis=0)
    points[np.arange(len(points)), np.tile(parents, 2)] += 0.2
    change = np.subtract(*pull(points).reshape(2, len(parents), len(positions))) + (after - before)[positions]
    is_shape = abs(change).max(1) > least
    if is_shape.sum() > _MOST_SHAPES:
        return None

    unit = Feature(scale.position, scale.link, -2 * scale.power)
    for links in (probe.links[parents], np.full(len(parents), int(Link.IDENTITY))):
        features = [Feature(int(position), int(link)) for position, link in zip(parents, links, strict=True)]
        shapes, linear = (list(itertools.compress(features, chosen)) for chosen in (is_shape, ~is_shape))
        powers = [one for degree in range(3) for one in itertools.combinations_with_replacement(shapes, degree)]
        factors = [*powers, *((*power, one) for one in linear for power in powers)]
        # Twice as many points as unknowns keep the solution well conditioned, and the last one tests it.
        points = np.tile(origin, (2 * len(factors), 1))
        points[:, parents] += np.random.default_rng(0).uniform(-1, 1, (len(points), len(parents)))
        points[-1, positions] = moved[positions]
        design, pulls, steps = products(factors, points), pull(points), np.ones(len(positions))
        some = slice(2 * len(powers) - 1)
        bands = np.array([band_of(pull, point, positions, width, steps) for point in points[some]])
        if not (np.isfinite(pulls).all() and np.isfinite(bands).all()):
            return None
        vectors = _solved(design[:-1], pulls[:-1])
        bands = _solved(design[some, : len(powers)], bands)
        terms = [Term(*parts) for parts in itertools.zip_longest(factors, vectors, bands)]
        if (abs(pull_of(terms, points[-1:], positions) - pulls[-1]) < 1e-6 * abs(pulls[-1]).max()).all():
            return [_scaled(term, unit) for term in terms if term.vector.any() or _has_band(term)]
    return None


def _has_band(term: Term) -> bool:
    return term.band is not None and bool(term.band.any())


def _scaled(term: Term, unit: Feature) -> Term:
    return Term((unit, *term.factors), term.vector, term.band if _has_band(term) else None)


def _solved(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares along the first axis. Rounding is taken off zeros and other short numbers."""
    result = np.tensordot(np.linalg.pinv(design), values, 1)
    short = np.rint(result * 16) / 16
    return np.where(abs(result - short) > 1e-9 * max(abs(result).max(), 1e-3), result, short)
