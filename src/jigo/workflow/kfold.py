"""K-fold cross-validation (Vehtari, Gelman and Gabry 2017, section 2.3).

A fold is scored by reweighting the fit's own draws where the weights are sound, and by a new fit where they are not.
"""

from __future__ import annotations

import math
from concurrent.futures import Executor

import numpy as np
from scipy.special import logsumexp

from jigo.inference.chains import stream
from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.posterior import Posterior
from jigo.posterior.psis import psis
from jigo.workflow.loo import HELD_VALUES, Scores, efficiency, is_sound, require_finite, some_draws
from jigo.workflow.many import Cluster, run_each
from jigo.workflow.own_latents import integrating_own_latents
from jigo.workflow.pointwise import Units
from jigo.workflow.refits import Refitter
from jigo.workflow.running import APPROXIMATIONS, Progress, named

_KEY = (0, 9)


def kfold(
    posterior: Posterior,
    units: Units,
    folds: int,
    seed: int,
    executor: Executor | Cluster | None,
    progress: Progress | None,
) -> Scores:
    """`seed` deals the units into folds, so fits that are to be compared must share it."""
    if folds > units.count:
        raise UsageError(say.TOO_MANY_FOLDS(folds=folds, count=units.count))
    dealt = stream(seed, *_KEY).permutation(units.count) % folds
    rows, notes = some_draws(posterior, max(HELD_VALUES * folds // units.count, 400))
    integrated, share = integrating_own_latents(units, len(rows)), efficiency(posterior)
    whole = integrated.matrix(rows) if len(rows) * units.count <= HELD_VALUES else None
    (elpd, fitted, k), unsound = np.full((3, units.count), np.nan), []
    for fold in range(folds):
        columns = np.flatnonzero(dealt == fold)
        logs = integrated.matrix(rows, columns) if whole is None else whole[:, columns]
        require_finite(logs, columns)
        weights, fitted[columns] = psis(-logs.sum(axis=1), share), logsumexp(logs, axis=0) - math.log(len(rows))
        if units.are_independent and is_sound(weights) and posterior.method not in APPROXIMATIONS:
            elpd[columns], k[columns] = logsumexp(logs + weights.log_weights[:, None], axis=0), weights.k
        else:
            unsound.append((fold, columns))
        if progress:
            progress(fold + 1, folds, say.REWEIGHTING)
    scores = Scores("kfold", integrated, elpd, fitted, k, notes=notes, folds=dealt)
    if unsound and (units.slots is None or units.slots.partition.trusted):
        raise NoAnswerError(say.NO_REFITS)
    report = named(progress, say.REFITTING)
    results = run_each(
        _refit_fold, (units, Refitter.like(posterior), len(rows)), unsound, executor=executor, progress=report
    )
    for (fold, columns), result in zip(unsound, results, strict=True):
        if isinstance(result, Exception):
            raise result
        elpd[columns], has_converged = result
        scores.refitted += columns.tolist()
        scores.warnings += [] if has_converged else [say.FOLD_UNMIXED(fold=fold + 1)]
    scores.refitted.sort()
    scores.notes.append(say.FOLDS(folds=folds, refits=len(unsound)))
    return scores


def _refit_fold(shared: tuple[Units, Refitter, int], item: tuple[int, np.ndarray]) -> tuple[np.ndarray, bool]:
    (units, refit, most), (fold, columns) = shared, item
    points, has_converged = refit(units.without(columns), fold)
    points = points[:: math.ceil(len(points) / most)]
    logs = integrating_own_latents(units, len(points)).held_out(points, columns)
    return logsumexp(logs, axis=0) - math.log(len(points)), has_converged
