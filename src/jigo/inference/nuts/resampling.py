"""Moves that give the slowest coordinates new values, which are independent of their present ones.

A trajectory crosses a curved ridge or a long tail by many small steps. Here, before each draw, several candidates for
those coordinates come from a `Proposal` q. The chain goes to one of them, or stays, with probabilities in proportion to
p / q. That is iterated sampling-importance resampling, in turn with a local kernel (Samsonov and others 2022,
Local-global MCMC kernels: the best of both worlds).

The other coordinates keep their residuals from a regression on the resampled ones, a map whose Jacobian is 1. Proposal
and regression are fixed while the chains run, so a poor fit costs speed and never accuracy.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.chain import Draws, Geometry, Tuning
from jigo.inference.nuts.constants import DEEPEST_FIXED
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.proposal import Proposal, TiedDrawsError
from jigo.inference.nuts.trajectories import lag_correlations, shaped
from jigo.inference.nuts.transform import Transform, bounded_sides

_MOST_RESAMPLED = 8  # coordinates; in more, a few thousand draws give a proposal that is seldom accepted
_MOST_WHOLE = 12  # up to this many, all are resampled, so that no ridge is cut
_MOST_CANDIDATES = 256  # in one move
_STEP_FACTOR = 0.7  # the moves lead to sharper curves than the warm-up saw, where halving a step costs four or more
_MOST_FITTED = 2000  # draws
_DRAWS_PER_REGRESSOR = 4
_BATCH = 2**13  # candidates that are drawn at once


class Resampler(NamedTuple):
    positions: np.ndarray  # of the resampled coordinates
    sides: np.ndarray  # the number of bounds of each
    proposal: Proposal
    slopes: np.ndarray  # of every coordinate, on the `_regressors`

    @property
    def is_whole(self) -> bool:
        return len(self.positions) == self.slopes.shape[1]

    @property
    def candidates(self) -> int:
        """For each transition. Where they alone can give an independent draw, more of them repay their cost."""
        return 24 if self.is_whole else 12


def _regressors(rows: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Each coordinate, and then its square; or, if it has bounds, the constrained value that the program reads."""
    curved = np.select([sides == 0, sides == 1], [rows**2, np.exp(rows)], 1 / (1 + np.exp(-rows)))
    return np.concatenate([rows, curved], -1)


def fit_resampler(ensemble: Ensemble, transform: Transform, points: np.ndarray) -> Resampler | None:
    """From draws of shape (chains, draws, dim) in the transform's coordinates.

    None if they are too few for the regression, or have hardly moved.
    """
    rows = points[:, :: -(-points[..., 0].size // _MOST_FITTED)].reshape(-1, transform.dim)
    if len(rows) < _DRAWS_PER_REGRESSOR * (transform.dim + _MOST_RESAMPLED):
        return None
    positions = _slowest(points)
    try:
        proposal = Proposal(rows[:, positions], ensemble.generator)
    except TiedDrawsError:
        return None
    sides = bounded_sides(ensemble.density, transform)[positions]
    slopes = _regression(ensemble, transform, rows, positions, _regressors(rows[:, positions], sides))
    return Resampler(positions, sides, proposal, slopes)


def _slowest(points: np.ndarray) -> np.ndarray:
    """The coordinates that move least, or whose marginals are so skewed that they cannot move far in one tail."""
    dim = points.shape[2]
    if dim <= _MOST_WHOLE:
        return np.arange(dim)
    deviations = points - points.mean((0, 1))
    skewness = np.mean(deviations**3, (0, 1)) / deviations.std((0, 1)) ** 3
    return np.sort(np.argsort(-lag_correlations(deviations) - np.minimum(abs(skewness), 1) / 2)[:_MOST_RESAMPLED])


def _regression(
    ensemble: Ensemble, transform: Transform, rows: np.ndarray, positions: np.ndarray, regressors: np.ndarray
) -> np.ndarray:
    """The other coordinates' gradients have mean 0 given the resampled ones, so they serve as control variates.

    Where those coordinates are normal given the resampled ones, that leaves no noise at all.
    """
    count, others = regressors.shape[1], np.setdiff1d(np.arange(transform.dim), positions)
    slopes = np.zeros((count, transform.dim))
    slopes[np.arange(len(positions)), positions] = 1
    if not len(others):
        return slopes
    gradients = ensemble.evaluate(Geometry(transform, Metric(np.ones(transform.dim))), rows)[1]
    design = np.hstack([regressors, gradients[:, others]])
    design = (design - design.mean(0)) / (scales := design.std(0))
    if np.isfinite(design).all():
        slopes[:, others] = (np.linalg.lstsq(design, rows[:, others])[0] / scales[:, None])[:count]
    return slopes


def sample_with_resampling(
    ensemble: Ensemble,
    resampler: Resampler,
    kernels: tuple[Sequence[Geometry], Sequence[Tuning]],
    points: np.ndarray,
    count: int,
    thin: int,
) -> Draws:
    """`count` draws from each row of `points`. Between two lie one move and `thin` transitions."""
    (geometries, tunings), (chains, dim) = kernels, points.shape
    tunings = [_shortened(tuning) for tuning in tunings]
    plain, size = (
        Geometry(geometries[0].transform, Metric(np.ones(dim))),
        min(resampler.candidates * thin, _MOST_CANDIDATES),
    )
    out, batch = Draws.empty(chains, count, dim, gradients=False), max(_BATCH // (chains * size), 1)
    for start in range(0, count, batch):
        rows = resampler.proposal.draw(ensemble.generator, min(batch, count - start) * chains * size)
        regressors = _regressors(rows, resampler.sides).reshape(-1, chains, size, 2 * rows.shape[1])
        log_proposals = resampler.proposal.log_density(rows).reshape(-1, chains, size)
        for draw, candidates in enumerate(zip(regressors, log_proposals, strict=True), start):
            moved = _resampled(ensemble, resampler, plain, points, *candidates)
            later = ensemble.sample(geometries, moved, tunings, 1, thin, gradients=False)
            points = out.points[:, draw] = later.points[:, 0]
            out.statistics[:, draw] = later.statistics[:, 0]
    return out


def _shortened(tuning: Tuning) -> Tuning:
    """Most trees need only cross the other coordinates. Some still grow until they turn, and so explore."""
    depth = min(tuning.usual_depth, DEEPEST_FIXED)
    return shaped(tuning, depth)._replace(step_size=_STEP_FACTOR * tuning.step_size)


def _resampled(
    ensemble: Ensemble,
    resampler: Resampler,
    plain: Geometry,
    points: np.ndarray,
    regressors: np.ndarray,
    log_proposals: np.ndarray,
) -> np.ndarray:
    """One move of each chain. One that is outside the proposal's box stays, since no move could lead back to it."""
    present = points[:, resampler.positions]
    own = resampler.proposal.log_density(present)
    shifts = (regressors - _regressors(present, resampler.sides)[:, None]) @ resampler.slopes
    shifts[own == -np.inf] = 0
    candidates = np.concatenate([points[:, None], points[:, None] + shifts], 1)
    log_weights = ensemble.along_each(plain, candidates) - np.column_stack([own, log_proposals])
    # The largest of log weights plus Gumbel noise is a draw in proportion to the weights.
    chosen = (log_weights + ensemble.generator.gumbel(size=log_weights.shape)).argmax(1)
    return candidates[np.arange(len(points)), chosen]
