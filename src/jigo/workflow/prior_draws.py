"""Draws from the prior, and the mass that its terms have over the declared support."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import stream
from jigo.inference.outputs import posterior_from, require_room
from jigo.lowering.simulation.ancestral import PriorDraw
from jigo.lowering.simulation.outcomes import Outcomes, quoted
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.model.batches import Batch
from jigo.model.density import Density
from jigo.model.improper import RunawayError
from jigo.model.outputs import Output
from jigo.posterior import Posterior
from jigo.posterior.psis import psis
from jigo.syntax.tree import Declaration
from jigo.workflow.running import refusing

_KEY = (0, 2)
_BATCH_VALUES = 2**22
_MOST_VALUES = 2**26  # drawn in search of a mass, or of draws that pass their bounds: a second or two
_MOST_DRAWS = 2**19
_ERROR_PER_DRAW = 2e-7  # in the log mass, at which to stop: the dearer an error is to halve, the larger it may stay
_USELESS = 0.1
_NEGLIGIBLE = 0.002  # share of draws at which arithmetic may fail, as it does far out in a vague prior
_BOUNDED = (
    "simplex",
    "unit_vector",
    "corr_matrix",
    "cholesky_factor_corr",
    "row_stochastic_matrix",
    "column_stochastic_matrix",
)
_RUNAWAY = 150.0  # the log of a scale that no proper prior reaches in a short run


class Mass(NamedTuple):
    """The log of an integral, with its Monte Carlo standard error."""

    value: float
    mcse: float


def _unbounded(density: Density, variables: tuple[Declaration, ...]) -> list[Declaration]:
    def is_bounded(output: Output) -> bool:
        declared = output.declaration.declared
        assert declared is not None
        fixed = np.isfinite(output.lower).all() and np.isfinite(output.upper).all()
        return (
            not output.size or bool(fixed) or output.constraint in _BOUNDED or bool(declared.lower and declared.upper)
        )

    return [
        output.declaration
        for output in density.parameters
        if output.declaration in variables and not is_bounded(output)
    ]


def _named(variables: list[Declaration]) -> str:
    lines = ", ".join(dict.fromkeys(str(variable.span.line) for variable in variables))
    return say.DECLARED_AT(names=", ".join(variable.name for variable in variables), lines=lines)


def require_stated(density: Density, outcomes: Outcomes) -> None:
    if flat := _unbounded(density, outcomes.roles.flat):
        raise NoAnswerError(say.FLAT(names=_named(flat)))
    if term := outcomes.censored():
        raise NoAnswerError(say.CENSORED(where=quoted(term)))


def _batches(density: Density, outcomes: Outcomes, first: int, generator: np.random.Generator) -> Iterator[Batch]:
    """Ever larger batches of weighted draws, until the allowance is spent."""
    width, spent = density.dim + 1, 0
    size, stand_in = max(min(first, _BATCH_VALUES // width), 1), np.full(density.dim, 0.5)
    for output in density.parameters:
        if output.integer:
            stand_in[output.free] = np.ravel(output.lower)
    while spent < max(min(_MOST_VALUES // width, _MOST_DRAWS), 2 * first):
        with refusing():
            prepared = density.prepare(PriorDraw, outcomes)
            yield density.run(prepared, np.tile(stand_in, (size, 1)), width, generator=generator)
        spent += size
        size = max(min(4 * size, _BATCH_VALUES // width), 1)


def _log_weights(batch: Batch) -> np.ndarray:
    return np.where(np.isnan(batch.out[:, 0]), -np.inf, batch.out[:, 0])


def _is_constant(logs: np.ndarray) -> bool:
    return bool(np.isfinite(logs).all() and np.ptp(logs) <= 1e-9 * max(1, abs(logs[0])))


def _has_light_tail(logs: np.ndarray) -> bool:
    """Whether the weights have a variance. Those of an improper prior have not even a mean."""
    kept = logs[logs > -np.inf]
    return len(kept) >= 100 and bool(
        np.ptp(kept) < 1e-6 or (kept >= kept.max() - 1).mean() > 0.05 or psis(kept).k < 0.5
    )


def prior_mass(density: Density, outcomes: Outcomes, seed: int) -> Mass:
    """Refuses a prior that cannot be shown proper."""
    require_stated(density, outcomes)
    parts, failures, cause = [], 0, None
    try:
        for batch in _batches(density, outcomes, 4096, stream(seed, *_KEY)):
            parts.append(_log_weights(batch)[~batch.rejected])
            failures, cause, logs = (
                failures + int(batch.rejected.sum()),
                cause or (batch.error and batch.error.message),
                np.concatenate(parts),
            )
            if failures > _NEGLIGIBLE * (len(logs) + failures):
                share = failures / (len(logs) + failures)
                raise NoAnswerError(say.OFTEN_FAILS(share=share, cause=cause))
            if _is_constant(logs):
                return Mass(float(logs[0]), 0.0)
            top = logs.max()
            weights = np.exp(logs - top) if np.isfinite(top) else np.full(len(logs), np.nan)
            error = weights.std() / weights.mean() / math.sqrt(len(logs))
            if error < min(_ERROR_PER_DRAW * len(logs), _USELESS / 4):
                break
            if len(logs) > 50_000 and not error < _USELESS * math.sqrt(_MOST_DRAWS / len(logs)):
                break
    except NoAnswerError as refusal:
        _require_covered(density, outcomes)
        raise NoAnswerError(say.NOT_SHOWN_PROPER(reason=refusal.message)) from None
    if not (error < _USELESS and _has_light_tail(logs)):
        _require_covered(density, outcomes)
        lines = ", ".join(dict.fromkeys(str(term.span.line) for term in outcomes.others))
        raise NoAnswerError(say.NOT_SHOWN_PROPER(reason=say.UNSETTLED(lines=lines)))
    return Mass(float(top + np.log(weights.mean())), float(error))


def _require_covered(density: Density, outcomes: Outcomes) -> None:
    if partly := _unbounded(density, outcomes.roles.partly_flat):
        raise NoAnswerError(say.PARTLY_FLAT(names=_named(partly)))


def draw_prior(
    density: Density, outcomes: Outcomes, *, chains: int, draws: int, seed: int, may_sample: bool = True
) -> Posterior:
    """Independent draws where the terms allow them, and otherwise draws by NUTS."""
    require_room(chains, draws, density.dim)
    require_stated(density, outcomes)
    warnings = []
    if outcomes.prior_on_outcome():
        warnings.append(say.PRIOR_ON_OUTCOME(names=", ".join(sorted(variable.name for variable in outcomes.data))))
    try:
        points, more = _independent(density, outcomes, chains * draws, stream(seed, *_KEY))
        points, is_independent = points.reshape(chains, draws, density.dim), True
    except NoAnswerError:
        if not may_sample:
            raise
        _require_covered(density, outcomes)
        points, more = _sampled(density, outcomes, chains=chains, draws=draws, seed=seed)
        is_independent = False
    details = {"independent": is_independent}
    return posterior_from(density, "prior", points, seed=seed, warnings=[*warnings, *more], details=details)


def _independent(
    density: Density, outcomes: Outcomes, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """Rejection sampling: a draw stays if its weight over a uniform number exceeds the largest weight."""
    points, scores, seen = np.empty((0, density.dim)), np.empty(0), list[np.ndarray]()
    top, failures, cause = -np.inf, 0, None
    for batch in _batches(density, outcomes, max(count, 1024), generator):
        seen.append(logs := _log_weights(batch))
        top, failures, cause = (
            max(top, logs.max()),
            failures + int(batch.rejected.sum()),
            cause or (batch.error and batch.error.message),
        )
        own = logs + generator.exponential(size=len(logs)) + 1e-9 * np.maximum(abs(top), 1.0) * np.isfinite(top)
        points, scores = (
            np.vstack([points[scores > top], batch.out[own > top, 1:]]),
            np.r_[scores[scores > top], own[own > top]],
        )
        if len(points) >= count and _has_light_tail(logs := np.concatenate(seen)):
            share = failures / len(logs)
            return points[:count], [say.PRIOR_FAILED(share=share, cause=cause)] if share > _NEGLIGIBLE else []
        if (len(points) + 3) * _MOST_DRAWS < count * sum(map(len, seen)):
            break
    raise NoAnswerError(say.FEW_ACCEPTED)


def _sampled(density: Density, outcomes: Outcomes, **settings: int) -> tuple[np.ndarray, list[str]]:
    from jigo.inference.sampling import sample

    alone = density.weighted([float(term in outcomes.others) for term in outcomes.terms])
    try:
        posterior = sample(alone, **settings)
    except RunawayError as error:
        raise _drifting(next(output for output in density.parameters if error.escaping[output.free].any())) from None
    points = posterior.unconstrained
    assert points is not None
    for output in density.parameters:
        is_transformed = np.isfinite([np.max(output.lower), np.min(output.upper)]).any() and not output.integer
        is_far = output.size and abs(points[..., output.free]).max() > (_RUNAWAY if is_transformed else 1e30)
        if is_far or (points.shape[1] >= 100 and np.any(posterior.convergence(output.name).rhat > 1.2)):
            raise _drifting(output)
    return points, list(posterior.warnings)


def _drifting(output: Output) -> NoAnswerError:
    return NoAnswerError(say.DRIFTS(name=output.name, line=output.declaration.span.line))
