"""An exact test that ranks are uniform, by the largest departure of their ECDF.

For N uniform ranks from 0 to M, the count at or below rank k is binomial(N, (k + 1) / (M + 1)). The statistic γ is the
least two-sided tail probability of these counts (Säilynoja, Bürkner and Vehtari 2022, "Graphical test for discrete
uniformity"). Its p-value is one less the probability that the counts stay inside the band where every tail exceeds γ.
"""

from __future__ import annotations

import bisect

import numpy as np
import scipy


def binomial_tails(counts: np.ndarray, total: int, share: np.ndarray) -> np.ndarray:
    """The two-sided binomial tail probability of each count."""
    below = scipy.special.bdtr(counts, total, share)
    return 2 * np.minimum(below, scipy.special.bdtr(total - counts, total, 1 - share))


class Uniformity:
    """For `total` independent ranks from 0 to `most`. The statistic is the least tail of the counts below each rank."""

    def __init__(self, total: int, most: int) -> None:
        self.total, self.most = total, most
        self._tails = binomial_tails(np.arange(total + 1), total, np.arange(1, most + 2)[:, None] / (most + 1))
        counts, rate = np.arange(total + 1), total / (most + 1)
        self._poisson = np.trim_zeros(np.exp(counts * np.log(rate) - rate - scipy.special.gammaln(counts + 1)), "b")

    def p_value(self, ranks: np.ndarray) -> float:
        counts = np.bincount(ranks, minlength=self.most + 1).cumsum()
        return self._p_value_of(self._tails[np.arange(self.most + 1), counts].min())

    def level(self, false_alarm: float) -> float:
        """The least statistic whose p-value is above `false_alarm`."""
        levels = np.unique(self._tails)
        return float(levels[bisect.bisect_right(levels, false_alarm, key=self._p_value_of, hi=len(levels) - 1)])

    def _p_value_of(self, statistic: float) -> float:
        """P(some tail <= statistic).

        Uniform counts are a Poisson process that is known to end at `total`. So `mass`, the probability of each count
        from `first` on with no earlier count outside the band, moves on by convolution with a Poisson distribution.
        """
        bound = self.most * statistic  # Bonferroni's, which serves where 1 - P(none) would be rounding error
        if bound < 1e-9:
            return float(bound)
        first, mass = 0, np.ones(1)
        for tails in self._tails:
            inside = np.flatnonzero(tails[first:] > statistic * (1 + 1e-9))
            if not len(inside):
                return 1.0
            mass = np.convolve(mass, self._poisson[: inside[-1] + 1])
            mass, first = np.pad(mass, (0, inside[-1] + 1))[inside[0] : inside[-1] + 1], first + inside[0]
        at_total = np.exp(self.total * (np.log(self.total) - 1) - scipy.special.gammaln(self.total + 1))
        return float(np.clip(1 - mass.sum() / at_total, statistic / 2, 1))
