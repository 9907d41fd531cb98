"""Ratios of gamma functions that keep their digits at large arguments."""

from __future__ import annotations

import numpy as np
import scipy

from jigo.marginals.types import Numbers


@np.errstate(all="ignore")
def log_rising(x: Numbers, step: Numbers) -> np.ndarray:
    """log Γ(x + step) - log Γ(x), without the cancellation of that difference at large x."""
    x, step = np.broadcast_arrays(np.asarray(x, dtype=float), step)
    end = x + step
    stirling = (x - 0.5) * np.log1p(step / x) + step * (np.log(end) - 1) - step / (12 * x * end)
    stirling -= (end**-3 - x**-3) / 360
    return np.where(np.minimum(x, end) > 300, stirling, scipy.special.gammaln(end) - scipy.special.gammaln(x))


def log_multichoose(size: Numbers, k: Numbers) -> np.ndarray:
    """log of Γ(size + k) / (Γ(size) k!)."""
    gammaln = scipy.special.gammaln
    return np.where(k > size, log_rising(k + 1, size - 1) - gammaln(size), log_rising(size, k) - gammaln(k + 1))
