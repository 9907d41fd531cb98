"""Jumps between separate modes, which give each its true share of the draws.

Each mode k has a Gaussian approximation, x = centre_k + L_k y, and a responsibility r_k(x); these sum to 1. The chain
targets p(x) r_k(x), whose marginal is p, by three moves in turn: k is drawn given x; NUTS moves x with the tuning of
mode k; and a jump proposes the same y in another mode. This is the deterministic jump of Pompe, Holmes and
Latuszynski (2020), A framework for adaptive MCMC targeting multimodal distributions, with nothing adapted on the way.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Draws, Geometry, Tuning
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.modes import Mode, describe
from jigo.inference.nuts.warmup import Adaptation, final_tunings

_DEGREES = 7  # responsibilities come from Student's t, so that a mode keeps its own tails; Pompe and others use 7
_PILOT_DRAWS = 400  # in each mode, for its Gaussian and its weight
_LEAST_WEIGHT = 1e-4  # a lighter mode would seldom get one draw
_LEAST_DOUBTFUL_WEIGHT = 1e-3  # for a mode that jumps cannot weigh: the bound on its weight that is worth a warning


class Mixture:
    """The modes' Gaussians, with rough weights. These decide only how often each mode is proposed."""

    def __init__(self, modes: Sequence[Mode], log_weights: np.ndarray) -> None:
        self.modes, self.log_weights = list(modes), log_weights - np.logaddexp.reduce(log_weights)
        self.log_volumes = np.array([mode.metric.log_volume for mode in modes])
        self.geometry = Geometry(modes[0].transform, Metric(np.ones(modes[0].transform.dim)))

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each mode's whitened coordinates of the rows, (modes, rows, dim), and log responsibilities, (modes, rows)."""
        y = np.array([mode.metric.whiten(points - mode.centre) for mode in self.modes])
        logs = np.log1p(np.vecdot(y, y) / _DEGREES) * (-(_DEGREES + y.shape[2]) / 2)
        logs += (self.log_weights - self.log_volumes)[:, None]
        return y, logs - np.logaddexp.reduce(logs, axis=0)

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Each mode's mean responsibility for these rows of draws."""
        parts = np.array_split(points, math.ceil(points.size / 2**20))
        return np.sum([np.exp(self.locate(part)[1]).sum(1) for part in parts], axis=0) / len(points)

    def log_ratios(self, ensemble: Ensemble, source: int, target: int) -> np.ndarray:
        """The log acceptance ratio of a jump from each draw of one mode to another."""
        mode, other = self.modes[source], self.modes[target]
        y, here = self.locate(mode.points)
        points = other.centre + other.metric.colour(y[source])
        there = ensemble.along(self.geometry, points[:, None])[:, 0] + self.locate(points)[1][target]
        return there - mode.heights - here[source] + self.log_volumes[target] - self.log_volumes[source]


class Weighing(NamedTuple):
    states: list[Adaptation]  # of the modes that matter
    mixture: Mixture | None  # None if there is one mode, or if jumps would not be accepted


def weigh(ensemble: Ensemble, states: list[Adaptation]) -> Weighing:
    """Try jumps between the first mode and each other, and drop the modes that prove negligible."""
    if len(states) == 1:
        return Weighing(states, None)
    modes = []
    for state in states:
        count = _PILOT_DRAWS // len(state.points)
        modes.append(
            describe(state, ensemble.sample(state.geometries, state.points, final_tunings(ensemble, state), count))
        )
    mixture = Mixture(modes, np.array([(mode.least_log_mass + mode.most_log_mass) / 2 for mode in modes]))
    log_weights, is_reached = np.zeros(len(modes)), np.ones(len(modes), bool)
    for k in range(1, len(modes)):
        log_weights[k], overlap = _balance(mixture.log_ratios(ensemble, 0, k), mixture.log_ratios(ensemble, k, 0))
        if not overlap > constants.LEAST_JUMP_ACCEPTANCE:
            is_reached[k], log_weights[k] = False, modes[k].most_log_mass - modes[0].least_log_mass
    least = log_weights[is_reached].max() + np.log(np.where(is_reached, _LEAST_WEIGHT, _LEAST_DOUBTFUL_WEIGHT))
    kept = [k for k in np.argsort(-log_weights, kind="stable") if not log_weights[k] < least[k]]
    can_jump = len(kept) > 1 and is_reached[kept].all() and ensemble.devices.jumps
    return Weighing(
        [states[k] for k in kept], Mixture([modes[k] for k in kept], log_weights[kept]) if can_jump else None
    )


def _balance(forward: np.ndarray, backward: np.ndarray) -> tuple[float, float]:
    """The log ratio of masses at which jumps each way are equally often accepted, and that rate (Bennett 1976)."""
    forward, backward = (np.nan_to_num(logs, nan=-np.inf) for logs in (forward, backward))
    low, high = -1e4, 1e4
    for _ in range(24):
        middle = (low + high) / 2
        there, back = np.exp(np.minimum(forward - middle, 0)).mean(), np.exp(np.minimum(backward + middle, 0)).mean()
        low, high = (middle, high) if there > back else (low, middle)
    return middle, float(min(there, back))


def sample_with_jumps(
    ensemble: Ensemble,
    mixture: Mixture,
    kernels: Sequence[tuple[Geometry, Tuning]],
    points: np.ndarray,
    count: int,
    thin: int,
    repeats: int,
) -> Draws:
    """`count` draws from each row of `points`. Between two lie `thin` jumps, each after `repeats` transitions."""
    generator, (chains, dim), each = ensemble.generator, points.shape, np.arange(len(points))
    out = Draws.empty(chains, count, dim, gradients=False)
    # Proposing by weight makes the modes of successive draws nearly independent; the even part covers an error in it.
    proposal = 0.8 * np.exp(mixture.log_weights) + 0.2 / len(kernels)
    offsets = mixture.log_volumes - np.log(proposal)
    bounds = proposal.cumsum()[:-1]
    heights = ensemble.along(mixture.geometry, points[:, None])[:, 0]
    y, shares = mixture.locate(points)

    def accept(log_ratios: np.ndarray, new: tuple[np.ndarray, ...]) -> None:
        taken = log_ratios > -generator.standard_exponential(chains)
        np.copyto(points, new[0], where=taken[:, None])
        np.copyto(heights, new[1], where=taken)
        np.copyto(y, new[2], where=taken[:, None])
        np.copyto(shares, new[3], where=taken)

    points = points.copy()
    for draw in range(count):
        divergent = np.zeros(chains)
        for _ in range(thin):
            labels = (shares + generator.gumbel(size=shares.shape)).argmax(0)
            geometries, tunings = zip(*(kernels[label] for label in labels.tolist()), strict=True)
            moved = ensemble.sample(geometries, points, tunings, 1, repeats, gradients=False)
            there, record = moved.points[:, 0], moved.statistics[:, 0]
            # NUTS is reversible for p, so this corrects it to p r_k.
            new_y, new_shares = mixture.locate(there)
            accept((new_shares - shares)[labels, each], (there, record[:, Statistic.LP], new_y, new_shares))
            divergent += record[:, Statistic.DIVERGENT]

            own, target = y[labels, each], bounds.searchsorted(generator.random(chains))
            there = np.array([mode.centre + mode.metric.colour(own) for mode in mixture.modes])[target, each]
            new_heights = ensemble.along(mixture.geometry, there[:, None])[:, 0]
            new_y, new_shares = mixture.locate(there)
            gain = new_heights + new_shares[target, each] + offsets[target]
            accept(gain - heights - shares[labels, each] - offsets[labels], (there, new_heights, new_y, new_shares))
        record[:, Statistic.LP], record[:, Statistic.DIVERGENT] = heights, divergent > 0
        out.points[:, draw], out.statistics[:, draw] = points, record
    return out
