"""Linear algebra on stacks of small matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from jigo.families.conjugate import parameter
from jigo.messages.errors import UsageError


def times(matrix: Any, vector: Any) -> Any:
    return (matrix @ vector[..., None])[..., 0]


def solve(matrix: Any, vector: Any) -> Any:
    return np.linalg.solve(matrix, vector[..., None])[..., 0]


def outer(vector: Any) -> Any:
    return vector[..., :, None] * vector[..., None, :]


def diagonal(matrix: Any) -> Any:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def per_matrix(scalar: Any) -> Any:
    return np.asarray(scalar)[..., None, None]


def log_determinant(matrix: Any) -> Any:
    return np.linalg.slogdet(matrix)[1]


def inverse(matrix: Any) -> Any:
    """The inverse of a symmetric matrix, exactly symmetric."""
    result = np.linalg.inv(matrix)
    return (result + result.mT) / 2


def or_identity(usable: Any, matrix: Any) -> Any:
    """`matrix`, with the identity standing in where it cannot be inverted."""
    return np.where(per_matrix(usable), matrix, np.eye(matrix.shape[-1]))


def _correlation(matrix: Any) -> tuple[Any, Any]:
    """Scaled to a unit diagonal, so that rank does not depend on the units; and the scales."""
    scales = np.sqrt(np.abs(diagonal(matrix)))
    scales = np.where(scales > 0, scales, 1)
    return matrix / outer(scales), scales


def is_definite(matrix: Any) -> Any:
    return np.linalg.eigvalsh(_correlation(matrix)[0])[..., 0] > 1e-14 * matrix.shape[-1]


def has_full_rank(root: Any) -> Any:
    """For a triangular root: no column lies, to rounding, in the span of those before it."""
    return (np.abs(diagonal(root)) > 1e-13 * np.linalg.norm(root, axis=-2)).all(axis=-1)


def upper_root(matrix: Any) -> Any:
    """A triangular R with RᵀR = matrix, which may be singular."""
    if np.all(is_definite(matrix)):
        return np.linalg.cholesky(matrix).mT
    correlation, scales = _correlation(matrix)
    values, vectors = np.linalg.eigh(correlation)
    values = np.where(values > 1e-14 * matrix.shape[-1], values, 0)
    return np.linalg.qr(np.sqrt(values)[..., None] * vectors.mT * scales[..., None, :], mode="r")


def symmetric(value: Any, what: str, size: int | None = None, *, singular: bool = False) -> np.ndarray:
    """A positive definite matrix, or with `singular` a semidefinite one. Given `size`, a number is a multiple of I."""
    matrix = parameter(value, what)
    if size is not None and (matrix.ndim == 0 or matrix.shape == (size,)):
        matrix = matrix * np.eye(size)
    if matrix.ndim < 2 or matrix.shape[-2:] != (size or matrix.shape[-1],) * 2 or not matrix.shape[-1]:
        raise UsageError(
            f"{what} must be a {f'{size} × {size}' if size else 'square'} matrix, not of shape {matrix.shape}."
        )
    correlation = _correlation(matrix)[0]
    if np.abs(correlation - correlation.mT).max(initial=0) > 1e-8:
        raise UsageError(f"{what} must be symmetric.")
    if not np.all(np.linalg.eigvalsh(correlation)[..., 0] > -1e-8 if singular else is_definite(matrix)):
        raise UsageError(f"{what} must be positive {'semi' * singular}definite.")
    return (matrix + matrix.mT) / 2


def vector(value: Any, what: str) -> np.ndarray:
    array = parameter(value, what)
    if not array.ndim or not array.shape[-1]:
        raise UsageError(f"{what} must be a vector, not {value!r:.60}.")
    return array
