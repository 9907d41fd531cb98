"""The two points of equal density that leave a given mass outside them, for many betas or gammas at once.

In the logit or the log of the variable, the log density falls from its peak along a convex curve made of logs and
exponentials. So Newton's method finds the two points at a given drop cheaply, and only the three or so corrections of
the drop itself need the incomplete beta or gamma function.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy

_SIDES = np.array([[-1.0], [1.0]])
Curve = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _solve(drop: Curve, tails: Curve, curvature: np.ndarray, outside: float) -> np.ndarray:
    """Offsets from the peak, (2, count). `drop` gives the fall and its slope; `tails` the mass beyond, and density."""
    depth = np.full(len(curvature), scipy.special.ndtri(outside / 2) ** 2 / 2)
    least, most = np.zeros_like(depth), np.full_like(depth, np.inf)
    result = np.empty((2, len(depth)))
    active = np.arange(len(depth))
    offsets = _SIDES * np.minimum(np.sqrt(2 * depth / curvature), 3)
    for _ in range(100):
        for _ in range(100):
            fall, slope = drop(offsets, active)
            # From inside, a Newton step can overshoot by far; from outside it never does.
            step = np.minimum((depth - fall) / np.abs(slope), 2 * np.abs(offsets))
            offsets = offsets + _SIDES * step
            if not (np.abs(step) > 1e-6 * np.abs(offsets)).any():
                break
        beyond, density = tails(offsets, active)
        mass = beyond.sum(axis=0)
        change = np.log(mass / outside) * mass / (density / np.abs(slope)).sum(axis=0)
        least, most = np.where(mass > outside, depth, least), np.where(mass > outside, most, depth)
        done = (np.abs(change) <= 1e-6 * depth) | (most - least <= 1e-14 * depth)
        result[:, active] = offsets + np.where(np.abs(change) <= 1e-6 * depth, change / slope, 0)
        fallback = np.where(np.isinf(most), 4 * depth, np.where(least > 0, (least + most) / 2, depth / 8))
        depth = np.where((least < depth + change) & (depth + change < most), depth + change, fallback)
        active, depth, least, most, offsets = (state[..., ~done] for state in (active, depth, least, most, offsets))
        if not len(active):
            break
    return result


def beta_level(alpha: np.ndarray, beta: np.ndarray, left: np.ndarray, right: np.ndarray, outside: float) -> np.ndarray:
    """The logits where x^left (1 - x)^right is equal, with `outside` of a beta(alpha, beta) beyond them."""
    special = scipy.special
    swap = left > right  # a peak in the lower half keeps every digit
    alpha, beta = np.where(swap, beta, alpha), np.where(swap, alpha, beta)
    left, total = np.minimum(left, right), left + right
    peak, log_beta = left / total, special.betaln(alpha, beta)
    centre = special.logit(peak)

    def drop(v: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        m, near = peak[at], np.minimum(v, 200)
        grown = m * np.expm1(near)
        return total[at] * (np.log1p(grown) + (v - near) - m * v), total[at] * (1 - m) * grown / (1 + grown)

    def tails(v: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = centre[at] + v
        a, b = np.where(u > 0, beta[at], alpha[at]), np.where(u > 0, alpha[at], beta[at])
        log_rest = -np.log1p(np.exp(-np.abs(u)))
        density = np.exp(a * (log_rest - np.abs(u)) + b * log_rest - log_beta[at])
        near = np.where(np.abs(u) > 700, density / a, special.betainc(a, b, np.exp(log_rest - np.abs(u))))
        return np.where((u > 0) == (_SIDES > 0), near, 1 - near), density

    ends = centre + _solve(drop, tails, left * (1 - peak), outside)
    return np.where(swap, -ends[::-1], ends)


def gamma_level(alpha: np.ndarray, peak: np.ndarray, outside: float) -> np.ndarray:
    """The logs of the points where x^peak exp(-x) is equal, with `outside` of a gamma(alpha, 1) beyond them."""
    special = scipy.special
    log_gamma = special.gammaln(alpha)

    def drop(v: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        grown = np.expm1(v)
        return peak[at] * (grown - v), peak[at] * grown

    def tails(v: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, x, log_x = alpha[at], peak[at] * np.exp(v), np.log(peak[at]) + v
        density = np.exp(a * log_x - x - log_gamma[at])
        below = np.where(log_x[0] < -700, density[0] / a, special.gammainc(a, x[0]))
        return np.stack([below, special.gammaincc(a, x[1])]), density

    return np.log(peak) + _solve(drop, tails, peak, outside)
