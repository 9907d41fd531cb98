"""Linear algebra on stacks of small matrices."""

from __future__ import annotations

import numpy as np

from jigo.families.conjugate import parameter
from jigo.families.types import Flags, Floats, Numbers
from jigo.messages import families as say
from jigo.messages.errors import UsageError


def times(matrix: Floats, vector: Floats) -> Floats:
    return (matrix @ vector[..., None])[..., 0]


def solve(matrix: Floats, vector: Floats) -> Floats:
    return np.linalg.solve(matrix, vector[..., None])[..., 0]


def outer(vector: Floats) -> Floats:
    return vector[..., :, None] * vector[..., None, :]


def diagonal(matrix: Floats) -> Floats:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def per_matrix(scalar: Numbers | Flags) -> Floats:
    return np.asarray(scalar)[..., None, None]


def log_determinant(matrix: Floats) -> Floats:
    return np.linalg.slogdet(matrix)[1]


def inverse(matrix: Floats) -> Floats:
    """The inverse of a symmetric matrix, exactly symmetric."""
    result = np.linalg.inv(matrix)
    return (result + result.mT) / 2


def or_identity(usable: Flags, matrix: Floats) -> Floats:
    """`matrix`, with the identity standing in where it cannot be inverted."""
    return np.where(per_matrix(usable), matrix, np.eye(matrix.shape[-1]))


def _correlation(matrix: Floats) -> tuple[Floats, Floats]:
    """Scaled to a unit diagonal, so that rank does not depend on the units; and the scales."""
    scales = np.sqrt(np.abs(diagonal(matrix)))
    scales = np.where(scales > 0, scales, 1)
    return matrix / outer(scales), scales


def is_definite(matrix: Floats) -> Flags:
    return np.linalg.eigvalsh(_correlation(matrix)[0])[..., 0] > 1e-14 * matrix.shape[-1]


def has_full_rank(root: Floats) -> Flags:
    """For a triangular root: no column lies, to rounding, in the span of those before it."""
    return (np.abs(diagonal(root)) > 1e-13 * np.linalg.norm(root, axis=-2)).all(axis=-1)


def upper_root(matrix: Floats) -> Floats:
    """A triangular R with RᵀR = matrix, which may be singular."""
    if np.all(is_definite(matrix)):
        return np.linalg.cholesky(matrix).mT
    correlation, scales = _correlation(matrix)
    values, vectors = np.linalg.eigh(correlation)
    values = np.where(values > 1e-14 * matrix.shape[-1], values, 0)
    return np.asarray(np.linalg.qr(np.sqrt(values)[..., None] * vectors.mT * scales[..., None, :], mode="r"))


def symmetric(value: object, what: str, size: int | None = None, *, singular: bool = False) -> Floats:
    """A positive definite matrix, or with `singular` a semidefinite one. Given `size`, a number is a multiple of I."""
    matrix = parameter(value, what)
    if size is not None and (matrix.ndim == 0 or matrix.shape == (size,)):
        matrix = matrix * np.eye(size)
    if matrix.ndim < 2 or matrix.shape[-2:] != (size or matrix.shape[-1],) * 2 or not matrix.shape[-1]:
        raise UsageError((say.NOT_OF_SIZE if size else say.NOT_SQUARE)(name=what, size=size, shape=matrix.shape))
    correlation = _correlation(matrix)[0]
    if np.abs(correlation - correlation.mT).max(initial=0) > 1e-8:
        raise UsageError(say.NOT_SYMMETRIC(name=what))
    if not np.all(np.linalg.eigvalsh(correlation)[..., 0] > -1e-8 if singular else is_definite(matrix)):
        raise UsageError((say.NOT_SEMIDEFINITE if singular else say.NOT_DEFINITE)(name=what))
    return (matrix + matrix.mT) / 2


def vector(value: object, what: str) -> Floats:
    array = parameter(value, what)
    if not array.ndim or not array.shape[-1]:
        raise UsageError(say.NOT_A_VECTOR(name=what, given=value))
    return array
