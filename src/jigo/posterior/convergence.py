"""Rank-normalised R-hat, effective sample sizes and Monte Carlo error (Vehtari et al. 2021), for many quantities."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

FEWEST_DRAWS = 4  # in a chain; each half needs a variance
FEWEST_BATCHED = 200  # draws in a chain, for `rough_shortfalls`; with fewer, independent ones are near the limits
CLEAR = 0.6  # a rough shortfall this small leaves room for its own error
_BATCHES = 20  # of each chain
_BLOCK_VALUES = 2**17  # quantities are taken in blocks that stay in the processor's cache
_DIRECT_LAGS = 8, 24  # most autocorrelations of a good sampler end this early, where sums beat the FFT
_ROUNDING = 1e-14  # a smaller relative range is rounding error, as on a correlation matrix's diagonal


class Convergence(NamedTuple):
    """One value for each quantity; NaN for a constant, for one with a NaN draw, and for too few draws."""

    rhat: np.ndarray
    ess_bulk: np.ndarray
    ess_tail: np.ndarray
    mcse: np.ndarray  # of the mean


@np.errstate(all="ignore")
def convergence(draws: np.ndarray) -> Convergence:
    """The diagnostics of draws of shape (chains, draws, *shape), each of that shape."""
    chains, length, *shape = draws.shape
    columns = draws.reshape(chains * length, math.prod(shape))
    result = np.full((len(Convergence._fields), columns.shape[1]), np.nan)
    step = max(_BLOCK_VALUES // max(len(columns), 1), 1)
    for start in range(0, columns.shape[1] if length >= FEWEST_DRAWS else 0, step):
        rows = np.array(columns[:, start : start + step].T, dtype=float, order="C")
        low, high = rows.min(axis=1), rows.max(axis=1)
        varying = np.flatnonzero(high - low > _ROUNDING * np.minimum(np.minimum(abs(low), abs(high)), 1e300))
        if len(varying):
            result[:, start + varying] = _diagnose(rows if len(varying) == len(rows) else rows[varying], chains)
    return Convergence(*result.reshape(len(result), *shape))


@np.errstate(all="ignore")
def mean_error(draws: np.ndarray) -> np.ndarray:
    """The Monte Carlo error of the mean of (chains, draws, *shape): the sd over the root of the ESS. 0 for a constant.

    This is the `mcse` of `convergence`, without the cost of ranks. Chains too short for an ESS count as independent.
    """
    chains, length, *shape = draws.shape
    columns = draws.reshape(chains, length, math.prod(shape))
    if length < FEWEST_DRAWS:
        return np.asarray(draws.std(axis=(0, 1)) / math.sqrt(chains * length))
    if length % 2:
        columns = np.delete(columns, length // 2, axis=1)
    errors, step = np.empty(columns.shape[2]), max(_BLOCK_VALUES // (chains * length), 1)
    for start in range(0, len(errors), step):
        rows = np.moveaxis(columns[..., start : start + step], 2, 0).astype(float, order="C")
        errors[start : start + step] = _mean_error(rows.reshape(len(rows), 2 * chains, -1))
    return errors.reshape(shape)


def _mean_error(halves: np.ndarray) -> np.ndarray:
    """Scaling keeps the squares of very large and very small quantities in range."""
    spread = np.ptp(halves, axis=(1, 2))
    scaled = (halves - halves[:, :1, :1]) / np.where(spread > 0, spread, 1)[:, None, None]
    return spread * scaled.std(axis=(1, 2), ddof=1) / np.sqrt(_effective_size(scaled))


@np.errstate(all="ignore")
def rough_shortfalls(draws: np.ndarray, excess: float, size: float) -> np.ndarray:
    """For (chains, draws, quantities), by what factor each one's R-hat - 1 is over `excess` or its ESS under `size`.

    It uses batch means of the quantity and of its squared deviation, which take two passes over the draws.
    """
    chains, length, count = draws.shape
    batches = draws[:, : length - length % _BATCHES].reshape(chains, _BATCHES, -1, count)
    each = batches.shape[2]
    means = (np.ones(each) @ batches).reshape(-1, count) / each
    squares = np.einsum("cbij,cbij->cbj", batches, batches).reshape(-1, count) / each
    mean = means.sum(0) / len(means)
    squares += mean * (mean - 2 * means)
    variance = squares.sum(0) / len(squares)
    # For a Gaussian, each of these has the variance 1 in a single draw. Heavy tails only make the second cautious.
    standard = np.array([(means - mean) / np.sqrt(variance), (squares / variance - 1) / np.sqrt(2)])
    halves = standard.reshape(2, 2 * chains, -1, count).sum(2) / (_BATCHES // 2)
    rhat_excess = (np.square(halves).sum(1) / (2 * chains - 1) - 2 / length) / 2
    inverse_size = np.square(standard).sum(1) / len(means) ** 2
    return np.nan_to_num(np.maximum(rhat_excess / excess, size * inverse_size).max(0), nan=np.inf)


def energy_fraction(energy: np.ndarray) -> np.ndarray:
    """Each chain's E-BFMI: the share of the energy's variance that one momentum draw explores."""
    with np.errstate(all="ignore"):
        deviations = energy - energy.mean(axis=1, keepdims=True)
        return np.square(np.diff(energy, axis=1)).sum(axis=1) / np.square(deviations).sum(axis=1)


def _diagnose(rows: np.ndarray, chains: int) -> tuple[np.ndarray, ...]:
    """`rows` is (quantities, all draws). Chains are split in halves, without the middle draw of an odd length."""
    count, length = len(rows), rows.shape[1] // chains
    if length % 2:
        rows = np.delete(rows.reshape(count, chains, length), length // 2, axis=2).reshape(count, -1)
    halves, total = (count, 2 * chains, length // 2), rows.shape[1]
    offsets = np.arange(count)[:, None] * total
    order = rows.argsort(axis=1) + offsets
    ordered = rows.take(order)
    scores = _normal_scores(ordered, order).reshape(halves)
    # The distances from the median fall and then rise, and a stable sort merges two such runs in linear time.
    distances = abs(ordered - (ordered[:, [total // 2 - 1]] + ordered[:, [total // 2]]) / 2)
    distances[np.isnan(distances)] = 0  # an infinite draw from an infinite median
    refolded = distances.argsort(axis=1, kind="stable") + offsets
    folded = _normal_scores(distances.take(refolded), order.take(refolded)).reshape(halves)
    rhat = np.fmax(_rhat(scores), _rhat(folded))
    cuts = (ordered[:, [int(p * (total - 1))]] for p in (0.05, 0.95))
    tails = [_effective_size((rows <= cut).astype(float).reshape(halves)) for cut in cuts]
    return rhat, _effective_size(scores), np.minimum(*tails), _mean_error(rows.reshape(halves))


@lru_cache(maxsize=4)
def _score_table(total: int) -> np.ndarray:
    """Blom's normal score, the quantile at (rank - 3/8) / (total + 1/4), at the ranks 1, 1.5, 2, ... total."""
    from statistics import NormalDist

    shares = (np.arange(total - 1) / 2 + 5 / 8) / (total + 1 / 4)
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    return np.concatenate([lower, [0.0], -lower[::-1]])


def _normal_scores(ordered: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each value's score, at the flat position that `order` gives it. Equal values share their mean rank."""
    total = ordered.shape[1]
    table, scores = _score_table(total), np.empty(ordered.size)
    scores[order] = table[::2]
    repeats = np.zeros(ordered.shape, dtype=bool)
    np.equal(ordered[:, 1:], ordered[:, :-1], out=repeats[:, 1:])
    if len(tied := np.flatnonzero(repeats)):
        starts = np.flatnonzero(np.diff(tied, prepend=-1) != 1)
        firsts, lengths = tied[starts] - 1, np.diff(starts, append=len(tied))
        shared = table[2 * (firsts % total) + lengths]
        scores[order.take(firsts)] = shared
        scores[order.take(tied)] = np.repeat(shared, lengths)
    return scores


def _rhat(halves: np.ndarray) -> np.ndarray:
    _, chains, length = halves.shape
    means = halves.mean(axis=2)
    centred = (halves - means[..., None]).reshape(len(halves), -1)
    within = np.vecdot(centred, centred) / (chains * (length - 1))
    return np.sqrt((length - 1) / length + means.var(axis=1, ddof=1) / within)


def _effective_size(halves: np.ndarray) -> np.ndarray:
    """The ESS of (quantities, chains, draws), by Geyer's initial monotone sequence. A constant counts in full."""
    count, chains, length = halves.shape
    total, means = chains * length, halves.mean(axis=2)
    centred, between = halves - means[..., None], means.var(axis=1, ddof=1)
    most_lags = 2 * max((length - 3) // 2 + 1, 1)
    times, pending, sums = np.empty(count), np.arange(count), np.empty((count, 0))
    for lags in (*(lags for lags in _DIRECT_LAGS if lags < most_lags), most_lags):
        sums = _lagged_sums(centred, sums, lags)
        covariance = sums / total
        variance = covariance[:, :1]
        correlation = 1 - (variance * length / (length - 1) - covariance) / (variance + between[pending, None])
        correlation[:, 0] = 1
        pairs = correlation[:, ::2] + correlation[:, 1::2]
        ended = ~(pairs > 0)
        ended[:, -1] |= lags == most_lags
        end, each = ended.argmax(axis=1), np.arange(len(pairs))
        kept = np.minimum.accumulate(pairs, axis=1).sum(axis=1, where=np.arange(lags // 2) < end[:, None])
        # The last even lag halves the truncation's bias for antithetic chains.
        last = correlation[each, 2 * end]
        last = np.where(pairs[each, end] >= 0, last, last.clip(min=0))
        times[pending] = np.where(variance[:, 0] + between[pending] == 0, 1, 2 * kept - 1 + last)
        longer = ~ended.any(axis=1)
        if not longer.any():
            break
        pending, centred, sums = pending[longer], centred[longer], sums[longer]
    return total / np.maximum(times, 1 / math.log10(total))


def _lagged_sums(centred: np.ndarray, known: np.ndarray, lags: int) -> np.ndarray:
    """Extend `known`, the sums of x[t] * x[t + lag] over draws and chains, to `lags` columns."""
    length = centred.shape[2]
    if lags <= _DIRECT_LAGS[-1]:
        new = [np.vecdot(centred[..., : length - lag], centred[..., lag:]) for lag in range(known.shape[1], lags)]
        return np.hstack([known, np.sum(new, axis=2).T])
    size = 2 ** (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(centred, size)
    return np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1), size)[:, :lags]
