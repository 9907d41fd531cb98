"""The metric: the linear map that makes draws and their gradients look most like a standard Gaussian's.

For a Gaussian, Cov(gradient) = P Cov(draw) P wherever the draws lie, so the geometric mean of Cov(draw) and
Cov(gradient)^-1 is the exact covariance after a handful of them (Seyboldt, Carlson and Carpenter, on minimising
the Fisher divergence). Whatever is left of draw + gradient after whitening measures the departure from a Gaussian.
"""

from __future__ import annotations

import contextlib
import math
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts.layout import LANES, ROWS, padded

_DRAWS_PER_DIRECTION = 3  # with fewer, noise alone gives directions that seem to stand out
_RESCALINGS = 2  # a third changes the scales by less than their noise
_NANOSECONDS_PER_ENTRY = 0.15  # of a matrix, used once forward and once back


class Metric(NamedTuple):
    """x = scale * (y + D' ((stretch - 1) * D y)) for whitened y, where the rows of D, `directions`, are orthonormal."""

    scale: np.ndarray
    directions: np.ndarray = np.empty((0, 0))
    stretch: np.ndarray = np.empty(0)
    slowest: float = 1.0  # the largest sd of a whitened coordinate
    misfit: float = math.inf  # the mean of Var(y + gradient) / 2, which is 0 for a Gaussian

    @property
    def rank(self) -> int:
        return len(self.stretch)

    @property
    def is_dense(self) -> bool:
        """Whether a full matrix is as quick to apply as the low-rank update."""
        dim = len(self.scale)
        return self.rank > 0 and _rows(self.rank, dim) == padded(dim, ROWS)

    @property
    def log_volume(self) -> float:
        """log |dx / dy|."""
        return float(np.log(self.scale).sum() + np.log(self.stretch).sum())

    def colour(self, y: np.ndarray) -> np.ndarray:
        return self.scale * _stretched(y, self.directions, self.stretch)

    def whiten(self, x: np.ndarray) -> np.ndarray:
        return _stretched(x / self.scale, self.directions, 1 / self.stretch)

    def whiten_gradient(self, gradient: np.ndarray) -> np.ndarray:
        return _stretched(gradient * self.scale, self.directions, self.stretch)

    def packed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Padded s, inner and outer, with x = s * y + outer' (inner y); or, if dense, x = outer' y = inner y."""
        dim, rank = len(self.scale), self.rank
        scale = aligned(padded(dim))
        scale[:dim] = self.scale
        if not rank:
            return scale, scale, scale
        update = (self.stretch - 1)[:, None] * self.directions * self.scale
        inner, outer = aligned(2, padded(dim if self.is_dense else rank, ROWS), padded(dim))
        if self.is_dense:
            outer[:dim, :dim] = np.diag(self.scale) + self.directions.T @ update
            inner[:dim, :dim] = outer[:dim, :dim].T
            scale[:] = 0
        else:
            inner[:rank, :dim], outer[:rank, :dim] = self.directions, update
        return scale, inner, outer


def _stretched(rows: np.ndarray, directions: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    return rows + (rows @ directions.T * (stretch - 1)) @ directions if len(stretch) else rows


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES)
    start = -memory.ctypes.data // 8 % LANES
    return memory[start : start + size].reshape(shape)


def covariance_metric(covariance: np.ndarray) -> Metric:
    """The metric whose inverse mass matrix is this matrix, or has this diagonal."""
    if covariance.ndim == 1:
        return Metric(np.sqrt(covariance))
    scale = np.sqrt(covariance.diagonal())
    variances, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    return Metric(scale, vectors.T, np.sqrt(variances))


def fisher_scale(draws: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """Each coordinate's (Var x / Var g)^(1/4), from centred rows. For a Gaussian of sd s, Var g = Var x / s^4."""
    return scale_from_squares(_squares(draws), _squares(gradients))


def scale_from_squares(of_draws: np.ndarray, of_gradients: np.ndarray) -> np.ndarray:
    """As `fisher_scale`, from the sums of squares. A coordinate that tells nothing gets a typical value."""
    scale = np.sqrt(np.sqrt(of_draws / of_gradients))
    sound = (scale > 1e-60) & (scale < 1e60)
    return scale if sound.all() else np.where(sound, scale, np.exp(np.log(scale[sound]).mean()) if sound.any() else 1.0)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", rows, rows)


def estimate_metric(draws: np.ndarray, gradients: np.ndarray, most_rank: int, cost: float) -> Metric:
    """The best metric for centred rows, with as many directions as repay their time beside `cost` nanoseconds."""
    count, dim = draws.shape
    scale = fisher_scale(draws, gradients)
    size = min(dim, most_rank, count // _DRAWS_PER_DIRECTION) if dim > 1 else 0
    x, g, directions, stretch = _whiten(draws / scale, gradients * scale, size, cost)
    # A few wide directions inflate some coordinates' variances more than others; with those gone, scale them again.
    for _ in range(_RESCALINGS if len(stretch) > 0 and size < dim else 0):
        correction = fisher_scale(x, g)
        if np.log(correction).std() < 0.08:
            break
        scale = scale * correction
        x, g, directions, stretch = _whiten(draws / scale, gradients * scale, size, cost)
    # Cov(x, g) = -1 at equilibrium, so 1 / |correlation| is a coordinate's variance and its mean curvature, and it
    # hardly depends on how far the draws happened to spread. The integrator expects a mean curvature of 1.
    spreads, products = (_squares(x) + _squares(g)) / 2, -np.einsum("ij,ij->j", x, g)
    variances = np.fmin(spreads / np.maximum(products, 0), np.maximum(spreads / count, 1) * 2)
    curvature = min(float(variances.mean()), 10.0)
    misfit = max(1 - 1 / curvature, 0.0)
    slowest = math.sqrt(variances.max() * curvature)
    if not 0 < slowest < math.inf:  # far from the typical set, gradients may overflow
        return Metric(fisher_scale(draws, gradients))
    return Metric(scale / math.sqrt(curvature), directions, stretch, slowest, misfit)


def _whiten(x: np.ndarray, g: np.ndarray, size: int, cost: float) -> tuple[np.ndarray, ...]:
    """Scaled draws and gradients after a low-rank correction, then its directions and their sds."""
    directions, stretch = np.empty((0, x.shape[1])), np.empty(0)
    if size:
        with contextlib.suppress(np.linalg.LinAlgError):  # no chain moved
            directions, stretch = _directions(x, g, size, cost)
    return _stretched(x, directions, 1 / stretch), _stretched(g, directions, stretch), directions, stretch


def _rows(rank: int, dim: int) -> int:
    """The rows that a step reads in each direction."""
    return min(2 * padded(rank, ROWS), padded(dim, ROWS))


def _directions(x: np.ndarray, g: np.ndarray, size: int, cost: float) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal rows, and the sd along each."""
    count, dim = x.shape
    basis = None if size == dim else _residual_basis(x + g, size)
    if basis is not None:
        x, g = x @ basis, g @ basis
    # With Cov x = L L' and L' (Cov g) L = V D V', the geometric mean is L V D^(-1/2) V' L'.
    of_x, of_g = x.T @ x, g.T @ g
    ridge = 1e-12 * of_x.trace() * np.eye(size)
    lower = np.linalg.cholesky(of_x + ridge)
    values, vectors = np.linalg.eigh(lower.T @ (of_g + ridge) @ lower)
    whitened = np.sqrt(np.maximum(values, 1e-16 * values[-1]))
    factor = lower @ vectors / np.sqrt(whitened)
    variances, vectors = np.linalg.eigh(factor @ factor.T)
    logs = np.log(np.maximum(variances, 1e-14))
    misfit = max(1 + float(np.vdot(x, g)) / whitened.sum(), 0.0)
    order = np.argsort(-abs(logs))
    sizes = abs(logs[order])
    # Sampling noise alone spreads the log variances about this far.
    most = int((sizes > 2 * math.sqrt(misfit * dim / count)).sum())

    def time(rank: int) -> float:
        """The worst direction left sets a trajectory's length, and all of them its step size."""
        rest = sizes[rank:most]
        steps = (
            math.exp(rest[0] / 4) * (1 + misfit * size + rest @ rest) ** 0.25
            if len(rest)
            else (1 + misfit * size) ** 0.25
        )
        return steps * (cost + _NANOSECONDS_PER_ENTRY * padded(dim) * _rows(rank, dim))

    kept = order[: min([*range(0, most, ROWS), most], key=time)]
    rows = vectors[:, kept].T
    return rows if basis is None else rows @ basis.T, np.exp(logs[kept] / 2)


def _residual_basis(residuals: np.ndarray, size: int) -> np.ndarray:
    """The leading directions of x + g, by subspace iteration.

    They are the wide and the narrow directions at once, and well-scaled Gaussian coordinates add no noise to them.
    """
    basis = residuals[:: len(residuals) // size][:size].T
    for _ in range(2):
        basis = np.linalg.qr(residuals.T @ (residuals @ basis))[0]
    return basis
