"""Adaptive Clenshaw-Curtis quadrature (Trefethen 2008, SIAM Review 50), for one integral or for many at once.

On each panel a function is interpolated at the Chebyshev points. The series' last terms measure its error, and a panel
that is not accurate enough is split. SciPy's integrators keep no series, from which quantiles and draws come here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

DEGREE = 16
NODES = -np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)  # with both ends, so that no jump hides between panels
TO_SERIES = np.linalg.inv(np.cos(np.arccos(NODES)[:, None] * np.arange(DEGREE + 1))).T
AREAS = np.array([0 if k % 2 else 2 / (1 - k * k) for k in range(DEGREE + 1)])  # of each term, over [-1, 1]


class Spans(NamedTuple):
    """Panels from `low` to `high`, each of the integral that `line` numbers."""

    line: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def half(self) -> np.ndarray:
        return (self.high - self.low) / 2

    @property
    def nodes(self) -> np.ndarray:
        return self.low[:, None] + self.half[:, None] * (1 + NODES)


def truncation_error(series: np.ndarray) -> np.ndarray:
    """The largest of the last three terms: a symmetric function lacks every second one."""
    return np.abs(series[:, -3:]).max(axis=1)


def subdivide(
    spans: Spans, fit: Callable[[Spans], tuple[np.ndarray, np.ndarray]], parts: int
) -> tuple[Spans, np.ndarray]:
    """The final panels and their series. `fit` gives each panel's series, and whether it is final.

    The others are cut into equal `parts`, and come back to `fit` with all their first parts first.
    """
    finished = [(*(column[:0] for column in spans), np.empty((0, DEGREE + 1)))]
    while len(spans.line):
        series, is_final = fit(spans)
        finished.append((*(column[is_final] for column in spans), series[is_final]))
        cuts = np.linspace(spans.low[~is_final], spans.high[~is_final], parts + 1)
        spans = Spans(np.tile(spans.line[~is_final], parts), cuts[:-1].ravel(), cuts[1:].ravel())
    line, low, high, series = map(np.concatenate, zip(*finished, strict=True))
    return Spans(line, low, high), series


def between_edges(edges: np.ndarray) -> Spans:
    """The panels of a single integral."""
    return Spans(np.zeros(len(edges) - 1, int), edges[:-1], edges[1:])
