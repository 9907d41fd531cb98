"""The probability that one quantity exceeds another, independent one."""

from __future__ import annotations

from typing import Any

import numpy as np

from jigo.marginals.base import LADDER, Marginal, logistic
from jigo.marginals.draws import Draws
from jigo.marginals.intervals import plain
from jigo.messages import marginals as say
from jigo.messages.errors import LimitError, UsageError

_MOST_TERMS = 10**7
_BLOCK = 2000  # elements integrated at once, which bounds the memory


def gauss_panels(edges: np.ndarray, order: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre nodes and weights between consecutive edges, along the first axis."""
    nodes, weights = (rule.reshape(-1, *[1] * edges.ndim) for rule in np.polynomial.legendre.leggauss(order))
    half = np.diff(edges, axis=0) / 2
    shape = (order * len(half), *edges.shape[1:])
    return (edges[:-1] + half * (1 + nodes)).reshape(shape), (half * weights).reshape(shape)


@np.errstate(all="ignore")
def probability_greater(a: Marginal, b: Marginal, *, or_equal: bool = False) -> Any:
    """P(a > b) for independent a and b, by a sum or a one-dimensional integral. Shapes broadcast."""
    if not isinstance(a, Marginal) or not isinstance(b, Marginal):
        raise UsageError(say.NOT_MARGINALS)
    try:
        shape = np.broadcast_shapes(a.shape, b.shape)
    except ValueError:
        raise UsageError(say.SHAPES_DIFFER(first=a.shape, second=b.shape)) from None
    if not shape:
        return float(_sum(a, b, or_equal) if _has_atoms(a) or _has_atoms(b) else _integrate(a, b))
    result = np.empty(shape).ravel()
    one_by_one = _has_atoms(a) or _has_atoms(b) or not a.kind == b.kind == "closed"
    for start in range(0, len(result), 1 if one_by_one else _BLOCK):
        cells = start if one_by_one else np.arange(start, min(start + _BLOCK, len(result)))
        left, right = (_cells(side, shape, cells) for side in (a, b))
        result[cells] = probability_greater(left, right, or_equal=or_equal) if one_by_one else _integrate(left, right)
    return plain(result.reshape(shape))


def _cells(marginal: Marginal, shape: tuple[int, ...], cells: int | np.ndarray) -> Marginal:
    """The elements that broadcasting puts at these flat positions of `shape`."""
    index = np.unravel_index(cells, shape)[len(shape) - len(marginal.shape) :]
    return marginal[tuple(i % size for i, size in zip(index, marginal.shape, strict=True))] if index else marginal


def _has_atoms(marginal: Marginal) -> bool:
    return marginal.discrete or isinstance(marginal, Draws)


def _atom_count(marginal: Marginal) -> float:
    if isinstance(marginal, Draws):
        return len(marginal.values)
    return marginal.isf(1e-13) - marginal.quantile(1e-13) + 1 if marginal.discrete else np.inf


def _sum(a: Marginal, b: Marginal, or_equal: bool) -> np.ndarray:
    """Sum over the values of whichever has fewer."""
    counts = _atom_count(a), _atom_count(b)
    if min(counts) > _MOST_TERMS:
        raise LimitError(say.LONG_SUM(most=_MOST_TERMS))
    over = a if counts[0] <= counts[1] else b
    if isinstance(over, Draws):
        values, masses = over.values, over.weights
    else:
        values = over.quantile(1e-13) + np.arange(min(counts))
        masses = over.pdf(values)
    below = np.nextafter(values, -np.inf)
    shares = b.cdf(values if or_equal else below) if over is a else a.sf(below if or_equal else values)
    return np.average(shares, weights=masses)


def _integrate(a: Marginal, b: Marginal) -> np.ndarray:
    """∫ P(a > x) dP(b ≤ x) in z = logit P(b ≤ x), on panels that are narrow wherever either distribution changes."""
    shape = np.broadcast_shapes(a.shape, b.shape)
    first, last, corners = np.full(shape, LADDER[0]), np.full(shape, LADDER[-1]), np.zeros(shape)

    def logit(x: np.ndarray) -> np.ndarray:
        return np.log(b.cdf(x)) - np.log(b.sf(x))

    for inward, bound, other in zip((1, -1), b.support(), a.support(), strict=True):
        # Next to a shared bound, floats cannot tell the two apart. There each is a power law, so the race is decided
        # by the two exponents.
        near = bound + inward * np.maximum(np.abs(bound) * 2.0**-40, 1e-290) * np.ones(shape)
        mass_a, mass_b = ((side.cdf if inward > 0 else side.sf)(np.stack([near, 2 * near - bound])) for side in (a, b))
        crowded = (bound == other) & np.isfinite(bound) & (mass_a[0] * mass_b[0] > 1e-18)
        power_a, power_b = np.log(mass_a[1] / mass_a[0]), np.log(mass_b[1] / mass_b[0])
        nearer = mass_a[0] * power_b / (power_a + power_b)  # P(a is nearer the bound than b | b is next to it)
        corners += np.where(crowded, mass_b[0] * (1 - nearer if inward > 0 else nearer), 0)
        edge = first if inward > 0 else last
        edge[...] = np.where(crowded, logit(near), edge)
    marks = [logit(side._landmarks(len(shape))) for side in (a, b)]
    edges = np.concatenate([np.broadcast_to(mark, (len(mark), *shape)) for mark in marks] + [first[None], last[None]])
    z, weights = gauss_panels(np.sort(np.fmin(np.fmax(edges, first), last), axis=0))
    tail = logistic(-np.abs(z))
    x = np.where(z < 0, b.quantile(np.where(z < 0, tail, 0)), b.isf(np.where(z < 0, 0, tail)))
    return np.clip(corners + (weights * tail * (1 - tail) * a.sf(x)).sum(axis=0), 0, 1)
