"""Helmert's contrasts on NumPy arrays: an orthonormal basis of the vectors that sum to zero.

Contrast k is (1, ..., 1, -k, 0, ..., 0) / √(k (k + 1)), with k ones. Stan's simplex and sum-to-zero transforms use this
basis, and `library/transforms/vectors.py` has it as compiled code.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]


def _counts_and_norms(contrasts: int) -> tuple[Reals, Reals]:
    counts = np.arange(1.0, contrasts + 1)
    return counts, np.sqrt(counts * (counts + 1))


def to_contrasts(vectors: Reals) -> Reals:
    """The n - 1 coordinates of each vector of n, along the last axis, in linear time."""
    counts, norms = _counts_and_norms(vectors.shape[-1] - 1)
    return (np.cumsum(vectors[..., :-1], axis=-1) - counts * vectors[..., 1:]) / norms


def from_contrasts(coordinates: Reals) -> Reals:
    """The vectors that sum to zero and have these coordinates."""
    counts, norms = _counts_and_norms(coordinates.shape[-1])
    vectors = np.zeros((*coordinates.shape[:-1], len(counts) + 1))
    vectors[..., :-1] = np.cumsum((coordinates / norms)[..., ::-1], axis=-1)[..., ::-1]
    vectors[..., 1:] -= counts * coordinates / norms
    return vectors


def helmert(size: int) -> Reals:
    """The size - 1 contrasts, as rows."""
    return from_contrasts(np.eye(size - 1))
