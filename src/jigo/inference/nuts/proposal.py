"""A distribution that is fitted to draws of a few coordinates, from which `resampling.py` proposes new values.

Each coordinate is mapped to its normal score by its quantiles, and the scores get a mixture of Student's t,
fitted by the EM algorithm. The proposal is confined to a box a little wider than the draws, so that the program is
never run at values far from any that it has seen, where a solver could take very long.
"""

from __future__ import annotations

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

_SCORES = np.linspace(-2.5, 2.5, 11)  # the knots; 1 draw in 160 lies beyond the last
_PROBABILITIES = [NormalDist().cdf(score) for score in _SCORES]
_LAST_SCORE = 5.0  # at the edge of the box
_DEGREES = 7  # tails that are heavier than the draws' keep the importance weights bounded
_MOST_COMPONENTS = 24
_DRAWS_PER_PARAMETER = 4  # of a component's mean and covariance; successive draws are far from independent
_EM_STEPS = 25
_PRIOR_DRAWS = 2.0  # each covariance is shrunk towards its own diagonal, with the weight of so many draws
_LEAST_VARIANCE = 1e-4  # of a score, within a component


class Components(NamedTuple):
    """A mixture of Student's t. Each field has an entry for each component."""

    weights: np.ndarray
    centres: np.ndarray
    roots: np.ndarray  # Cholesky factors of the scale matrices

    def distances(self, scores: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances, of shape (components, rows)."""
        whitened = (scores - self.centres[:, None]) @ np.linalg.inv(self.roots).mT
        return np.vecdot(whitened, whitened)

    def log_densities(self, distances: np.ndarray) -> np.ndarray:
        """Each component's, times its weight, up to a constant."""
        factors = np.log(self.weights) - np.log(self.roots.diagonal(0, 1, 2)).sum(1)
        return factors[:, None] - (_DEGREES + self.centres.shape[1]) / 2 * np.log1p(distances / _DEGREES)

    def draw(self, generator: np.random.Generator, count: int) -> np.ndarray:
        labels = generator.choice(len(self.weights), count, p=self.weights)
        noise = generator.standard_normal((count, self.centres.shape[1]))
        noise *= np.sqrt(_DEGREES / generator.chisquare(_DEGREES, (count, 1)))
        return self.centres[labels] + np.einsum("nij,nj->ni", self.roots[labels], noise)


class Proposal:
    """Fitted to rows of `draws`."""

    def __init__(self, draws: np.ndarray, generator: np.random.Generator) -> None:
        quantiles = np.quantile(draws, _PROBABILITIES, axis=0)
        lowest = draws.min(0) - (quantiles[2] - quantiles[0])
        highest = draws.max(0) + (quantiles[-1] - quantiles[-3])
        self._knots = np.vstack([lowest, quantiles, highest]).T
        self._scores = np.r_[-_LAST_SCORE, _SCORES, _LAST_SCORE]
        if not (np.diff(self._knots) > 0).all():
            raise TiedDrawsError
        self._components = _fitted(self._to_scores(draws), generator)

    def _to_scores(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [np.interp(x, knots, self._scores) for x, knots in zip(rows.T, self._knots, strict=True)]
        )

    def draw(self, generator: np.random.Generator, count: int) -> np.ndarray:
        scores = np.empty((0, len(self._knots)))
        while len(scores) < count:
            more = self._components.draw(generator, count)
            scores = np.vstack([scores, more[abs(more).max(1) < _LAST_SCORE]])
        columns = zip(scores[:count].T, self._knots, strict=True)
        return np.column_stack([np.interp(score, self._scores, knots) for score, knots in columns])

    def log_density(self, rows: np.ndarray) -> np.ndarray:
        """Up to a constant; -inf outside the box."""
        each = self._components.log_densities(self._components.distances(self._to_scores(rows)))
        total = each.max(0) + np.log(np.exp(each - each.max(0)).sum(0))
        for x, knots in zip(rows.T, self._knots, strict=True):
            log_slopes = np.r_[-np.inf, np.log(np.diff(self._scores) / np.diff(knots)), -np.inf]
            total += log_slopes[knots.searchsorted(x)]
        return total


class TiedDrawsError(Exception):
    """The chains have hardly moved, so their draws describe no density."""


def _fitted(scores: np.ndarray, generator: np.random.Generator) -> Components:
    """Peel and McLachlan (2000), Robust mixture modelling using the t distribution, with fixed degrees of freedom."""
    count, dim = scores.shape
    size = int(np.clip(count // (_DRAWS_PER_PARAMETER * dim * (dim + 3) // 2 + 20), 1, _MOST_COMPONENTS))
    components = Components(
        np.full(size, 1 / size),
        scores[generator.choice(count, size, replace=False)],
        np.tile(np.eye(dim), (size, 1, 1)),
    )
    for _ in range(_EM_STEPS):
        distances = components.distances(scores)
        logs = components.log_densities(distances)
        shares = np.exp(logs - logs.max(0))
        shares /= shares.sum(0)
        is_kept = shares.sum(1) > dim + 1
        shares, distances = shares[is_kept], distances[is_kept]
        counts, weights = shares.sum(1), shares * (_DEGREES + dim) / (_DEGREES + distances)
        centres = weights @ scores / weights.sum(1, keepdims=True)
        deviations = scores - centres[:, None]
        scatter = (weights[..., None] * deviations).mT @ deviations / counts[:, None, None]
        ridge = scatter.diagonal(0, 1, 2) * (_PRIOR_DRAWS / counts[:, None]) + _LEAST_VARIANCE
        components = Components(
            counts / counts.sum(), centres, np.linalg.cholesky(scatter + ridge[..., None] * np.eye(dim))
        )
    return components
