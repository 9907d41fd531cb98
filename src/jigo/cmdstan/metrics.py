"""Metrics as CmdStan's users hand them in and out: on Stan's unconstrained scale.

jigo's sampler may move in other coordinates, where its own metric and step size would mean nothing to a later run.
So a chain reports the metric that Stan's adaptation estimates, and a step size that suits that metric.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from jigo.cmdstan.reading import read_values
from jigo.messages import cmdstan as say
from jigo.messages.errors import DataError
from jigo.model.density import Density
from jigo.posterior.stan_csv import Floats

_PRIOR_DRAWS = 5  # the weight of the diagonal in a dense metric, which keeps it positive definite; Stan's number
_GRADIENTS = 100  # the step size goes with a fourth root, so few suffice
_STEP = 1.1  # ε (Σ λ²)^¼, for a mean acceptance of 0.92: about what Stan's adaptation ends with


def read_metric(file: Path, kind: str, dim: int) -> Floats:
    """The inverse metric in a file: a positive vector for diag_e, a positive definite matrix for dense_e."""
    shape = (dim, dim) if kind == "dense_e" else (dim,)
    error = DataError(say.BAD_METRIC(file=file, kind=kind, shape=list(shape)))
    try:
        metric = np.array(read_values(file).get("inv_metric"), float, ndmin=len(shape))
    except (TypeError, ValueError):
        raise error from None
    if metric.shape != shape or not np.isfinite(metric).all() or (kind == "unit_e" and (metric != 1).any()):
        raise error
    if not np.allclose(metric, metric.T) or (np.linalg.eigvalsh(metric) if kind == "dense_e" else metric).min() <= 0:
        raise error
    return metric


def reported_metric(points: Floats, kind: str) -> Floats:
    """The variances of the unconstrained draws, or for dense_e their covariance matrix; 1 where they never moved."""
    count, dim = points.shape
    if kind == "unit_e":
        return np.ones(dim)
    deviations = points - points.mean(axis=0)
    variances = np.square(deviations).mean(axis=0)
    variances[np.ptp(points, axis=0) == 0] = 1
    if kind == "diag_e":
        return variances
    return (deviations.T @ deviations + _PRIOR_DRAWS * np.diag(variances)) / (count + _PRIOR_DRAWS)


def step_size_for(density: Density, points: Floats, inverse_metric: Floats) -> float:
    """A leapfrog step for plain NUTS with this metric, from the gradients at some draws.

    For a Gaussian whose precision has the eigenvalues λ in the metric's units, the mean energy error is
    μ = ε⁴ Σ λ² / 64, and the mean acceptance 2 Φ(-√(μ / 2)) (Beskos and others 2013, "Optimal tuning of the hybrid
    Monte Carlo algorithm"). For the gradients g and h at two independent draws, E[(gᵀ M⁻¹ h)²] = Σ λ².
    """
    gradients = density.log_densities(points[:: max(len(points) // _GRADIENTS, 1)], gradients=True)[1]
    velocities = gradients * inverse_metric if inverse_metric.ndim == 1 else gradients @ inverse_metric
    products = (velocities @ gradients.T)[np.triu_indices(len(gradients), 1)]
    squares = float(np.square(products).mean()) if len(products) else 0.0
    return min(_STEP * squares**-0.25, 1.0) if 0 < squares < np.inf else 1.0
