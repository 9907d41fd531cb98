"""Root finding on whole arrays at once.

scipy.optimize.elementwise has the same method, but takes 0.16 s to import, which every exact summary would wait for,
and five times as long for each of the small problems that an HDI nests (0.83 against 0.17 ms).
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jigo.marginals.types import Numbers

Function = Callable[[np.ndarray], np.ndarray]


@np.errstate(all="ignore")
def find_root(function: Function, start: Numbers, stop: Numbers, tolerance: float = 1e-14) -> np.ndarray:
    """Where `function` changes sign between `start` and `stop`, to `tolerance` of that distance.

    Chandrupatla's method: inverse quadratic steps where they are safe, else bisection. Where the sign does not
    change, the result is the end at which the function is nearer to zero.
    """
    a, b = np.broadcast_arrays(np.asarray(start, dtype=float), np.asarray(stop, dtype=float))
    fa, fb = function(a), function(b)
    least = tolerance * np.abs(b - a)
    best, active, step = np.where(np.abs(fa) <= np.abs(fb), a, b), np.sign(fa) * np.sign(fb) < 0, np.array(0.5)
    for _ in range(200):
        if not np.any(active):
            break
        x = np.where(active, a + step * (b - a), best)
        fx = function(x)
        same = np.sign(fx) == np.sign(fa)
        c, fc = np.where(same, a, b), np.where(same, fa, fb)
        a, fa, b, fb = x, fx, np.where(same, b, a), np.where(same, fb, fa)
        best = np.where(active, np.where(np.abs(fa) <= np.abs(fb), a, b), best)
        margin = (least + 4e-16 * np.abs(best)) / np.abs(b - a)
        active = active & (margin < 0.5) & (fa != 0)
        span, rise = (a - b) / (c - b), (fa - fb) / (fc - fb)
        quadratic = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        safe = (rise**2 < span) & ((1 - rise) ** 2 < 1 - span)
        step = np.clip(np.where(safe, quadratic, 0.5), margin, 1 - margin)
    return best


def first_true(holds: Function, low: Numbers, high: Numbers) -> np.ndarray:
    """The least integer from `low` at which `holds`, which never turns false again; `high` if none is below it."""
    low, high = (np.array(end, dtype=float) for end in np.broadcast_arrays(low, high))
    while True:
        # Far-apart ends are halved on the log scale, so that an infinite one costs few steps and none overshoots much.
        middle = np.floor(np.minimum(low + (high - low) / 2, np.maximum(4 * low + 16, (low / 1e4) ** 2)))
        active = (low < high) & (middle < high) & (low < 1e150) & (high - low > 1e-15 * low)
        if not active.any():
            return high
        found = holds(np.where(active, middle, low))
        high, low = np.where(active & found, middle, high), np.where(active & ~found, middle + 1, low)
