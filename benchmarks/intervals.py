"""The error of modes and 95% HDIs estimated from draws, in jigo and in ArviZ.

    python benchmarks/intervals.py [--seeds 100] [--draws 4000]

A mode's error is its root mean square distance from the truth, in interquartile ranges. An HDI's is the mean
probability of the set on which it and the true region disagree. ArviZ gets the best of its methods for each density.
"""

import argparse
import warnings

import arviz_stats
import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

from jigo.marginals import Draws, Grid


class Mixture:
    def __init__(self, share, first, second):
        self.share, self.first, self.second = share, first, second

    def rvs(self, size, random_state):
        first, second = self.first.rvs(size, random_state), self.second.rvs(size, random_state)
        return np.where(random_state.random(size) < self.share, first, second)

    def logpdf(self, x):
        return np.logaddexp(np.log(self.share) + self.first.logpdf(x), np.log1p(-self.share) + self.second.logpdf(x))

    def support(self):
        return -np.inf, np.inf


DENSITIES = {
    "normal": stats.norm(),
    "skewed: gamma(3)": stats.gamma(3),
    "skewed: lognormal(0, 1)": stats.lognorm(1),
    "skewed: skew_normal(0, 1, 6)": stats.skewnorm(6),
    "bounded: beta(2, 9)": stats.beta(2, 9),
    "bounded: beta(1, 21)": stats.beta(1, 21),
    "bounded: half-normal": stats.halfnorm(),
    "bounded: beta(1.3, 6)": stats.beta(1.3, 6),
    "bounded: normal(0.7, 1) above 0": stats.truncnorm(-0.7, np.inf, 0.7),
    "bounded: beta(0.4, 0.6)": stats.beta(0.4, 0.6),
    "heavy: student_t(3)": stats.t(3),
    "heavy: cauchy": stats.cauchy(),
    "heavy: inv_gamma(1.5)": stats.invgamma(1.5),
    "two peaks: apart": Mixture(0.35, stats.norm(-3, 1), stats.norm(3, 0.8)),
    "two peaks: touching": Mixture(0.65, stats.norm(0, 1), stats.norm(3.5, 1)),
    "two peaks: far": Mixture(0.7, stats.norm(0, 1), stats.norm(40, 2)),
}


def disagreement(truth, wanted, found):
    """The true probability of the values that are in one region and not the other."""
    found = np.reshape(found, (-1, 2))
    ends = np.sort(truth.cdf(np.r_[np.ravel(wanted), found[~np.isnan(found[:, 0])].ravel()]))
    return np.diff(ends)[::2].sum()


def kde_mode(draws):
    grid, density, _ = array_stats.kde(draws)
    return grid[density.argmax()]


def measure(density, seeds, count):
    lower, upper = density.support()
    truth = Grid.from_log_density(density.logpdf, lower, upper)
    mode, region, spread = truth.mode(), truth.hdi(0.95), truth.eti(0.5).width
    modes, errors = [], []
    for seed in range(seeds):
        draws = density.rvs(count, np.random.default_rng(seed))
        ours = Draws(draws, lower=lower, upper=upper)
        modes.append([ours.mode(), kde_mode(draws), array_stats.mode(draws)])
        theirs = [array_stats.hdi(draws, 0.95, method=one) for one in ("nearest", "multimodal", "multimodal_sample")]
        errors.append([disagreement(truth, region, found) for found in (ours.hdi(0.95), *theirs)])
    mode_errors = np.sqrt(np.mean(np.square(np.array(modes, dtype=float) - mode), axis=0)) / spread
    hdi_errors = np.mean(errors, axis=0)
    return mode_errors[0], mode_errors[1:].min(), hdi_errors[0], hdi_errors[1:].min()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--draws", type=int, default=4000)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="arviz")
    print(f"arviz-stats {arviz_stats.__version__}, {options.draws} draws, {options.seeds} seeds\n")
    print("| Density | Mode: jigo | ArviZ | HDI: jigo | ArviZ |\n|---|--:|--:|--:|--:|")
    for name, density in DENSITIES.items():
        cells = " | ".join(f"{error:.4f}" for error in measure(density, options.seeds, options.draws))
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
