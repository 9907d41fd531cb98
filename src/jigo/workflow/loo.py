"""Leave-one-out cross-validation and WAIC (Vehtari, Gelman and Gabry 2017), in bounded memory."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from jigo.messages import comparing as say
from jigo.messages.errors import EvaluationError, ImproperError, NoAnswerError
from jigo.posterior import Posterior
from jigo.posterior.convergence import convergence
from jigo.posterior.psis import FEWEST_IN_TAIL, Smoothed, k_limit, smooth_tails, tail_length
from jigo.workflow.observed import Observed
from jigo.workflow.own_latents import integrating_own_latents
from jigo.workflow.pointwise import Units
from jigo.workflow.refits import Refitter
from jigo.workflow.running import Progress, points_of

HELD_VALUES = 25_000_000  # log likelihoods in memory at once: 200 MB
_MOST_PASSES = 4  # over the draws, beyond which one pass first finds the units whose weights need smoothing
_MOST_VALUES = 10**9  # beyond which the draws are thinned
_LATENT_COST = 5  # drawing a latent takes about as long as this many log likelihoods
_TAILS, _ROWS = 192, 16  # units whose tails, and whose whole rows, stay in the cache together
_EVEN = 3.0  # weights below this multiple of their mean are bounded, and have no tail to smooth
_MOST_EXACT = 2_000  # distinct units, each of which takes a closed-form fit
_MOST_EXACT_WORK = 5e8
_HIGH_VARIANCE = 0.4  # of a unit's log likelihood, past which WAIC is unreliable
_FINITE_VARIANCE = 0.5  # Pareto k
_LEAST_SHARE = 0.2


class Scored(Protocol):
    """The units of a criterion, as `Units` has them."""

    count: int
    observed: Observed
    doubt: str | None
    notes: list[str]

    @property
    def description(self) -> str: ...
    @property
    def cells(self) -> np.ndarray | None: ...
    def names(self, units: np.ndarray | None = None) -> list[str]: ...


@dataclass
class Scores:
    """For each unit: its predictive `elpd`, its log density `fitted` to all the data, and Pareto `k` or NaN."""

    method: str
    units: Scored
    elpd: np.ndarray
    fitted: np.ndarray
    k: np.ndarray
    refitted: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    folds: np.ndarray | None = None  # each unit's, from 0


def on_data_scale(scores: Scores) -> Scores:
    """With the Jacobians added, which are the same in every draw and so have no part in any weight."""
    assert isinstance(scores.units, Units)
    offsets, warnings = scores.units.offsets, [*scores.units.warnings, *scores.warnings]
    return replace(scores, elpd=scores.elpd + offsets, fitted=scores.fitted + offsets, warnings=warnings)


def is_sound(weights: Smoothed) -> bool:
    """Whether weights may stand in for a new fit: they have a variance, and keep a fair share of the draws."""
    return bool(weights.k < _FINITE_VARIANCE and weights.ess >= _LEAST_SHARE * len(weights.log_weights))


def _log_mean_exp(rows: np.ndarray) -> np.ndarray:
    top = rows.max(axis=-1, keepdims=True)
    return np.log(np.exp(rows - top).mean(axis=-1)) + top[..., 0]


def _rows(posterior: Posterior, units: Units) -> tuple[np.ndarray, list[str]]:
    return some_draws(
        posterior, max(_MOST_VALUES // (units.count * units.repeats * (_LATENT_COST if units.integral else 1)), 400)
    )


def some_draws(posterior: Posterior, kept: int) -> tuple[np.ndarray, list[str]]:
    """Up to so many of the points, evenly spaced, with a note if they are not all."""
    points = points_of(posterior)
    rows = points.reshape(math.prod(points.shape[:2]), points.shape[2])
    if len(rows) < 2:
        raise NoAnswerError(say.ONE_DRAW)
    if kept >= len(rows):
        return rows, []
    return rows[np.arange(kept) * len(rows) // kept], [say.FEWER_DRAWS(kept=kept)]


@np.errstate(all="ignore")
def _moments(units: Units, rows: np.ndarray, progress: Progress | None) -> tuple[np.ndarray, ...]:
    """One pass: log mean p, the variance of log p, -log mean 1/p, and the largest weight over the mean one."""
    shift = units.at(rows[:1])[0]
    sums, least, step = np.zeros((4, units.count)), np.full(units.count, np.inf), units.chunk
    for start in range(0, len(rows), step):
        logs = units.at(rows[start : start + step], start) - shift
        require_finite(logs, np.arange(units.count))
        sums[0] += logs.sum(axis=0)
        sums[1] += np.einsum("sn,sn->n", logs, logs)
        np.minimum(least, logs.min(axis=0), out=least)
        sums[2] += np.exp(logs, out=logs).sum(axis=0)
        sums[3] += np.reciprocal(logs, out=logs).sum(axis=0)
        if progress:
            progress(start, len(rows), say.SCORING)
    mean, square, density, weight = sums / len(rows)
    variance = (square - mean**2) * len(rows) / (len(rows) - 1)
    return shift + np.log(density), variance, shift - np.log(weight), np.exp(-least) / weight


def require_finite(logs: np.ndarray, columns: np.ndarray) -> None:
    if not np.isfinite(logs).all():
        raise NoAnswerError(say.NOT_FINITE(unit=int(columns[np.isfinite(logs).all(axis=0).argmin()]) + 1))


def _names(units: Units, chosen: np.ndarray) -> str:
    return ", ".join(units.names(chosen[:6])) + (", ..." if len(chosen) > 6 else "")


def waic(posterior: Posterior, units: Units, progress: Progress | None = None) -> Scores:
    rows, notes = _rows(posterior, units)
    fitted, variance, *_ = _moments(units, rows, progress)
    for unit in np.flatnonzero(~np.isfinite(fitted)).tolist():  # the first draw was far below the others
        fitted[unit] = _log_mean_exp(units.matrix(rows, [unit])[:, 0])
    scores = Scores("waic", units, fitted - variance, fitted, np.full(units.count, np.nan), notes=notes)
    if len(high := np.flatnonzero(variance > _HIGH_VARIANCE)):
        scores.warnings.append(say.HIGH_VARIANCE(count=len(high), names=_names(units, high)))
    return scores


def efficiency(posterior: Posterior) -> float:
    """The draws' ESS over their number, from some of the coordinates."""
    points = points_of(posterior)
    if not posterior.is_markov or not points.shape[2]:
        return 1.0
    sizes = convergence(points[..., :: -(-points.shape[2] // 16)]).ess_bulk
    return float(np.mean(np.nan_to_num(sizes / math.prod(points.shape[:2]), nan=1.0)))


@np.errstate(all="ignore")
def _importance(logs: np.ndarray, columns: np.ndarray, length: int) -> tuple[np.ndarray, ...]:
    """The elpd, the fitted log density and k for each row. A weight is 1 / p, so only the tail has w p other than 1."""
    count, cut = logs.shape[1], logs.shape[1] - length
    (least, fitted, body), largest = np.empty((3, len(logs))), np.empty((len(logs), length + 1))
    for some in (slice(start, start + _ROWS) for start in range(0, len(logs), _ROWS)):
        least[some] = logs[some].min(axis=1)
        weights = np.subtract(least[some, None], logs[some])
        np.exp(weights, out=weights).partition(cut - 1, axis=1)
        body[some], largest[some] = weights[:, :cut].sum(axis=1), np.sort(weights[:, cut - 1 :], axis=1)
        fitted[some] = least[some] + np.log(np.reciprocal(weights, out=weights).mean(axis=1))
    if len(wide := np.flatnonzero(~np.isfinite(fitted))):  # a weight has underflowed
        require_finite(logs[wide].T, columns[wide])
        fitted[wide] = _log_mean_exp(logs[wide])
    tails, k = smooth_tails(largest) if length >= FEWEST_IN_TAIL else (largest[:, 1:], np.full(len(logs), np.inf))
    changes = np.where(largest[:, 1:] > 0, tails / largest[:, 1:], 1.0).sum(axis=1)
    return least + np.log((count - length + changes) / (body + tails.sum(axis=1))), fitted, k


def _smoothed(posterior: Posterior, units: Units, progress: Progress | None) -> Scores:
    units = integrating_own_latents(units, math.prod(posterior.shape))
    rows, notes = _rows(posterior, units)
    (elpd, fitted, k), columns = np.full((3, units.count), np.nan), np.arange(units.count)
    width = max(HELD_VALUES // len(rows), 1)
    if units.count > _MOST_PASSES * width:
        fitted, _, elpd, largest = _moments(units, rows, progress)
        columns = np.flatnonzero(~(largest < _EVEN))
        notes.append(say.SCREENED(count=units.count - len(columns)))
    length = tail_length(len(rows), efficiency(posterior))
    for held in (columns[start : start + width] for start in range(0, len(columns), width)):
        matrix = units.matrix(
            rows, slice(held[0], held[-1] + 1) if held[-1] - held[0] < len(held) else held, progress
        ).T
        for start in range(0, len(held), _TAILS):
            some = held[start : start + _TAILS]
            elpd[some], fitted[some], k[some] = _importance(matrix[start : start + _TAILS], some, length)
    return Scores("psis", units, elpd, fitted, k, notes=notes)


def _closed_form(posterior: Posterior, units: Units) -> Scores | None:
    """p(y_i | the others) is the ratio of two normalisers. Units with the same likelihood are solved once."""
    from jigo.inference.conjugacy.matching import find_matches
    from jigo.inference.conjugacy.solution import Solution

    rows, density = _rows(posterior, units)[0], units.density
    if units.slots is None:
        return None
    _, distinct, twins = np.unique(units.at(rows[:3]), axis=1, return_index=True, return_inverse=True)
    if len(distinct) > _MOST_EXACT or len(distinct) * units.count * (density.dim + 8) * density.dim > _MOST_EXACT_WORK:
        return None
    whole, matches = (
        posterior.details["log_normaliser"],
        find_matches(density, {output.name for output in density.parameters}),
    )
    elpd = np.array([whole - Solution(units.without(unit), matches).log_normaliser for unit in distinct])
    fitted = np.array([_log_mean_exp(column) for column in units.matrix(rows, distinct).T])
    return Scores("exact", units, elpd[twins.ravel()], fitted[twins.ravel()], np.full(units.count, np.nan))


def _refit(posterior: Posterior, units: Units, unit: int) -> float:
    from jigo.inference import integrals

    density = units.without(unit)
    if "log_normaliser" in posterior.details:
        return float(posterior.details["log_normaliser"] - integrals.solve(density).log_normaliser)
    points, has_converged = Refitter.like(posterior)(density, unit, cores=None)
    if not has_converged:
        raise NoAnswerError(say.FOLD_UNMIXED(fold=unit + 1))
    return float(_log_mean_exp(units.matrix(points, [unit])[:, 0]))


def loo(posterior: Posterior, units: Units, refits: int, progress: Progress | None = None) -> Scores:
    """If no more than `refits` units have too high a k, the model is fitted again without each."""
    if posterior.method == "exact":
        try:
            if scores := _closed_form(posterior, units):
                return scores
        except ImproperError as error:
            raise NoAnswerError(say.NEEDS_EVERY_UNIT(reason=error.message)) from None
        except NoAnswerError:
            pass  # the closed form failed its own check, and the draws still serve
    scores, points = _smoothed(posterior, units, progress), points_of(posterior)
    limit = k_limit(math.prod(points.shape[:2]))
    high = np.flatnonzero(scores.k > limit)
    if np.isfinite(scores.k).any() or len(high):
        scores.notes.append(say.PARETO_K(largest=np.nanmax(scores.k), high=len(high), count=units.count, limit=limit))
    can_refit = units.slots is not None and not units.slots.partition.trusted
    assert isinstance(scores.units, Units)
    for done, unit in enumerate(high.tolist() if can_refit and len(high) <= refits else ()):
        if progress:
            progress(done, len(high), say.REFITTING)
        try:
            scores.elpd[unit] = _refit(posterior, scores.units, unit)
            scores.refitted.append(unit)
        except (NoAnswerError, EvaluationError):
            can_refit = False
    if scores.refitted:
        scores.notes.append(say.REFITTED(names=_names(units, np.array(scores.refitted))))
    if len(left := high[[unit not in scores.refitted for unit in high.tolist()]]):
        advice = say.ASK_REFITS(count=len(high)) if can_refit else say.CANNOT_REFIT
        scores.warnings.append(say.HIGH_K(limit=limit, count=len(left), names=_names(units, left), advice=advice))
    return scores
