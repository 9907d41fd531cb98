"""Finishing a fit that would warn, by what a user would try next, within a budget of gradients.

No remedy moves a chain, so chains that disagree must come to agree by sampling. A run that is only too short is kept
and continued. A run under a poor tuning is replaced, but by a more careful one, and each retuning is tried only
once or twice, so that this is no way to try until a check passes by luck.
"""

from __future__ import annotations

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from jigo.inference.nuts import constants
from jigo.inference.nuts.assessment import MARGIN, WIDE_MARGIN, Assessment, assess, constrained_draws
from jigo.inference.nuts.chain import Draws
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.pilot import effort, is_worth_a_pilot, piloted
from jigo.inference.nuts.plain import plain_warm_up
from jigo.inference.nuts.plan import Plan, draw
from jigo.inference.nuts.tails import with_tails
from jigo.inference.nuts.warmup import Adaptation, adapt, try_step_size

_POORLY_TUNED = 3.0  # a shortfall from which more warm-up is likely to be cheaper than a longer run
_AT_A_WALL = 0.2  # a share of divergent draws that shows a wall or a cusp, which no step is small enough for
_MOST_ROUNDS = 8
_MOST_FACTOR_WITH_RESAMPLING = 3  # of lengthening, since a new proposal usually removes most of a shortfall
_TRIAL = 4 * constants.TRIAL  # a high acceptance rate takes longer to tune to


class Remedy(StrEnum):
    BOUNDS = "the bounds of the priors"
    WARMUP = "more warm-up"
    STEPS = "smaller steps"
    DEPTH = "deeper trees"
    PLAIN = "Stan's adaptation"
    RESAMPLING = "resampling"
    LENGTH = "more transitions"


class Outcome(NamedTuple):
    """A run, with what led to it."""

    plan: Plan
    last: np.ndarray  # each chain's last point, in the transform's coordinates
    points: np.ndarray  # in Stan's unconstrained coordinates
    statistics: np.ndarray  # whose LP is Stan's
    gradients: int  # that the draws took
    shares: np.ndarray  # of the modes, if the chains jumped
    remedies: tuple[Remedy, ...] = ()


def sampled(ensemble: Ensemble, plan: Plan, points: np.ndarray, count: int) -> Outcome:
    before = ensemble.gradients()
    return outcome_of(ensemble, plan, draw(ensemble, plan, points, count), ensemble.gradients() - before)


def outcome_of(ensemble: Ensemble, plan: Plan, draws: Draws, gradients: int) -> Outcome:
    shares = plan.mixture.shares(draws.points.reshape(-1, plan.transform.dim)) if plan.mixture else np.zeros(0)
    points, statistics = ensemble.in_stans_terms(plan.transform, draws)
    return Outcome(plan, draws.points[:, -1].copy(), points, statistics, gradients, shares)


def finish(ensemble: Ensemble, outcome: Outcome) -> Outcome:
    """The first run that would not warn, or the last that the budget allows."""
    budget = ensemble.options.extra_gradients
    if budget is None:
        budget = int(constants.EXTRA_NANOSECONDS / outcome.plan.transform.nanoseconds)
    limit, tried, divergences = ensemble.gradients() + budget, set[Remedy](), math.inf
    for _ in range(_MOST_ROUNDS):
        affordable = (limit - ensemble.gradients()) / max(outcome.gradients, 1)  # in runs as costly as the last
        if affordable < 1 or (found := _assessed(ensemble, outcome)).is_sound:
            break
        if Remedy.RESAMPLING not in tried and _may_resample(ensemble, outcome, found):
            if longer := _with_resampling(ensemble, outcome, found, affordable):
                outcome = longer
                continue
            tried.add(Remedy.RESAMPLING)
        # Where smaller steps have not halved the divergences, these come from a wall or a cusp.
        wanted = _retunings(ensemble, outcome.plan, found, tried, found.divergences < divergences / 2)
        factor = lengthening_for(outcome.plan, found, affordable)
        if wanted and affordable >= 4:
            tried, divergences = tried | wanted, found.divergences or math.inf
            outcome = _retuned(ensemble, outcome, wanted, limit)
        elif Remedy.PLAIN not in tried and _needs_fallback(ensemble, outcome.plan, found, affordable):
            tried.add(Remedy.PLAIN)
            outcome = _with_fallback(ensemble, outcome, found, (ensemble.gradients() + limit) // 2)
        elif factor > 1:
            outcome = _lengthened(ensemble, outcome, factor)
        else:
            break
    return outcome


def _assessed(ensemble: Ensemble, outcome: Outcome) -> Assessment:
    """A quick run of a program with generated quantities is held to a wider margin, for their sake."""
    density, nanoseconds = ensemble.density, outcome.gradients * outcome.plan.transform.nanoseconds
    is_quick = nanoseconds < constants.QUICK_RUN_NANOSECONDS
    margin = WIDE_MARGIN if is_quick and density.model.program.generated_quantities else MARGIN
    values = constrained_draws(density, outcome.points) if nanoseconds > constants.EXAMINED_NANOSECONDS else None
    found = assess(outcome.points, outcome.statistics, outcome.plan.states[0].most_depth, margin, values)
    return found._replace(divergences=0) if found.divergences > _AT_A_WALL * outcome.points[..., 0].size else found


def _may_resample(ensemble: Ensemble, outcome: Outcome, found: Assessment) -> bool:
    """Whether the only fault is slow mixing, and a run that is long enough without resampling would take long."""
    steps = outcome.gradients / outcome.points[..., 0].size * min(found.shortfall, constants.MOST_LENGTHENING)
    has_room = 2 * outcome.plan.lengthening <= constants.MOST_LENGTHENING
    return (
        has_room and not (found.divergences or found.is_saturated) and is_worth_a_pilot(ensemble, outcome.plan, steps)
    )


def _with_resampling(ensemble: Ensemble, outcome: Outcome, found: Assessment, affordable: float) -> Outcome | None:
    """The run continued with a proposal that is fitted to its draws; None if a pilot run shows no gain."""
    plan, (chains, count, dim) = outcome.plan, outcome.points.shape
    known = plan.transform.from_unconstrained(outcome.points.reshape(-1, dim)).reshape(chains, count, -1)
    usual = math.inf if plan.resampler else effort(plan, outcome.gradients / (chains * count), known)
    if not (new := piloted(ensemble, plan._replace(states=[plan.states[0].at(outcome.last)]), known, usual)):
        return None
    most = min(constants.MOST_LENGTHENING // plan.lengthening, int(affordable) + 1, _MOST_FACTOR_WITH_RESAMPLING)
    outcome = outcome._replace(plan=new, last=new.states[0].points, remedies=(*outcome.remedies, Remedy.RESAMPLING))
    return _lengthened(ensemble, outcome, min(math.ceil(1.5 * found.shortfall), most))


def _retunings(ensemble: Ensemble, plan: Plan, found: Assessment, tried: set[Remedy], steps_help: bool) -> set[Remedy]:
    """An option that the user has set is left as it is."""
    state, options, wanted = plan.states[0], ensemble.options, set[Remedy]()
    can_shrink = options.adapt_delta is None and state.target < constants.CAREFUL_ACCEPTANCES[-1]
    if found.divergences and (Remedy.STEPS not in tried or (steps_help and can_shrink)):
        wanted.add(Remedy.STEPS)
    if found.is_saturated and state.most_depth < options.deepest:
        wanted.add(Remedy.DEPTH)
    could_learn = state.iterations <= constants.MOST_ITERATIONS
    is_poor = wanted or found.is_saturated or (found.shortfall > _POORLY_TUNED and could_learn)
    if is_poor and Remedy.WARMUP not in tried and not state.is_plain:
        wanted.add(Remedy.WARMUP)
    return wanted


def _retuned(ensemble: Ensemble, outcome: Outcome, wanted: set[Remedy], limit: int) -> Outcome:
    """A new run; or the old one, if the new tuning turns out to cost more than `limit` allows."""
    plan, states, cost = outcome.plan, list[Adaptation](), 0.0
    for state in plan.states:
        state = state._replace(refits=False) if plan.mixture else state.at(outcome.last)
        if Remedy.STEPS in wanted:
            higher = next((rate for rate in constants.CAREFUL_ACCEPTANCES if rate > state.target), state.target)
            halvings = constants.MORE_HALVINGS if state.halvings else 0
            state = state._replace(target=ensemble.options.adapt_delta or higher, halvings=halvings)
        if Remedy.DEPTH in wanted:
            state = state._replace(most_depth=ensemble.options.deepest)
        if Remedy.WARMUP in wanted:
            state = _warmed_further(ensemble, state)
        before = ensemble.gradients()
        states.append(try_step_size(ensemble, state, _TRIAL))
        cost = max(cost, (ensemble.gradients() - before) / (_TRIAL * len(state.points)))
    # A resampler is left behind, since the further warm-up may have changed the coordinates.
    plan = Plan(states, plan.mixture, lengthening=max(plan.repeats * plan.lengthening, 2))
    if ensemble.gradients() + cost * outcome.points[..., 0].size * ensemble.options.thin * plan.lengthening > limit:
        return outcome
    again = sampled(ensemble, plan, outcome.last if plan.mixture else states[0].points, outcome.points.shape[1])
    return again._replace(remedies=(*outcome.remedies, *sorted(wanted), Remedy.LENGTH))


def _warmed_further(ensemble: Ensemble, state: Adaptation) -> Adaptation:
    """Two long windows with trees that may grow freely, since short ones have learnt too little."""
    had_tails = state.geometry.tails is not None
    for draws in constants.FURTHER_WINDOWS:
        deep = state._replace(stretch=max(state.stretch, 2), is_reusable=False, is_skewed=True, restarts=False)
        state = adapt(ensemble, deep, -(-draws // len(state.points)))
    if had_tails and state.pooled:
        rows = state.pooled.points.reshape(-1, state.points.shape[1])
        state = state.with_geometry(with_tails(ensemble, state.geometry, rows))
    return state._replace(stationary_windows=0)


def _needs_fallback(ensemble: Ensemble, plan: Plan, found: Assessment, affordable: float) -> bool:
    """Not if the budget allows a run that is long enough, and would no longer do so afterwards."""
    most = min(affordable, constants.MOST_LENGTHENING / plan.lengthening)
    is_tight = found.shortfall < most and affordable < 3 * found.shortfall
    is_poor = affordable >= 2 and ((found.shortfall > _POORLY_TUNED and not is_tight) or found.divergences > 0)
    return is_poor and len(plan.states) == 1 and ensemble.options.metric in (None, "diag_e")


def _with_fallback(ensemble: Ensemble, outcome: Outcome, found: Assessment, limit: int) -> Outcome:
    """The run under Stan's adaptation, if that fits the budget and does better."""
    state = outcome.plan.states[0].at(outcome.last)
    plain = plain_warm_up(ensemble, state, abandon=lambda _: ensemble.gradients() > limit)
    if not (plain and plain.trial):
        return outcome
    plan, count = Plan([plain], None, lengthening=2), outcome.points.shape[1]
    steps = plain.trial.statistics[..., Statistic.STEPS].mean()
    if ensemble.gradients() + steps * len(plain.points) * count * ensemble.options.thin > limit:
        return outcome
    again = sampled(ensemble, plan, plain.points, count)
    other = _assessed(ensemble, again)
    is_quicker = other.shortfall * again.gradients < found.shortfall * outcome.gradients
    ours, theirs = (np.count_nonzero(run.statistics[..., Statistic.DIVERGENT]) for run in (outcome, again))
    is_better = theirs <= ours and (other.is_sound or is_quicker)
    return again._replace(remedies=(*outcome.remedies, Remedy.PLAIN, Remedy.LENGTH)) if is_better else outcome


def lengthening_for(plan: Plan, found: Assessment, affordable: float) -> int:
    """A factor with room to spare, so that the next check is not passed narrowly; 1 if none would be enough."""
    most = min(constants.MOST_LENGTHENING // plan.lengthening, int(affordable) + 1)
    if not 1 < found.shortfall <= 2 * most:
        return 1
    return min(math.ceil(1.5 * found.shortfall), most, 8)


def _lengthened(ensemble: Ensemble, outcome: Outcome, factor: int) -> Outcome:
    plan, count = outcome.plan._replace(lengthening=outcome.plan.lengthening * factor), outcome.points.shape[1]
    return continued(outcome, sampled(ensemble, plan, outcome.last, count - count // factor), factor)


def continued(outcome: Outcome, later: Outcome, factor: int) -> Outcome:
    """The run so far, thinned by `factor`, followed by as many draws at that spacing as make up the number."""
    chains, count, _ = outcome.points.shape
    first, kept = count % factor, count // factor
    statistics = outcome.statistics[:, first + factor - 1 :: factor].copy()
    divergent = outcome.statistics[..., Statistic.DIVERGENT]
    statistics[..., Statistic.DIVERGENT] = divergent[:, first:].reshape(chains, kept, factor).any(2)
    statistics[:, 0, Statistic.DIVERGENT] += divergent[:, :first].any(1)
    return later._replace(
        points=np.concatenate([outcome.points[:, first + factor - 1 :: factor], later.points], 1),
        statistics=np.concatenate([statistics, later.statistics], 1),
        gradients=outcome.gradients + later.gradients,
        shares=(outcome.shares + (factor - 1) * later.shares) / factor,
        remedies=(*outcome.remedies, Remedy.LENGTH),
    )
