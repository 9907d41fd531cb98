"""A whole fit by NUTS: the search, the warm-up in each mode, the draws, any remedies, and the record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import Chains, Progress, available_cores
from jigo.inference.nuts import constants
from jigo.inference.nuts.chain import Geometry, Tuning, compiled_sampler
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.jumps import weigh
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.modes import Exploration, explore
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.pilot import after_warm_up
from jigo.inference.nuts.plan import Plan
from jigo.inference.nuts.remedies import Outcome, Remedy, finish, outcome_of, sampled
from jigo.inference.nuts.search import Search, Start, search
from jigo.inference.nuts.stationarity import separation
from jigo.inference.nuts.swapping import label_swapping
from jigo.inference.nuts.tails import plateaus, with_tails
from jigo.inference.nuts.transform import Identity, Transform
from jigo.inference.nuts.warmup import Adaptation, begin, best_repeats, try_step_size
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.starts import Inits, for_each_chain, initial_points, radius_of
from jigo.messages import sampler as say
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.model.improper import RunawayError
from jigo.posterior import Posterior, SamplerStats

_ATTEMPTS = 4  # chains may run away from a minor mode only, where a mixture has an empty component


class Run(NamedTuple):
    """A posterior, and with `save_warmup` the warm-up's unconstrained points and statistics."""

    posterior: Posterior
    warmup_points: np.ndarray | None = None
    warmup_stats: SamplerStats | None = None


class _Result(NamedTuple):
    outcome: Outcome
    warm: Adaptation  # the heaviest mode's warm-up, before any remedy
    warnings: Sequence[Text] = ()
    restarted: frozenset[int] = frozenset()
    has_searched: bool = False  # for modes, from more starts than the chains' own
    blocks: Sequence[list[str]] = ()  # the latents of each, if they were updated in turn


def sample(
    density: Density,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    cores: int | None = None,
    progress: Progress | None = None,
    iter_warmup: int | None = None,
    adapt_delta: float | None = None,
    max_treedepth: int | None = None,
    thin: int = 1,
    inits: Inits = None,
    metric: str | None = None,
    step_size: float | None = None,
    extra_gradients: int | None = None,
) -> Posterior:
    """`draws` draws from each chain, after thinning; docs/sampler.md explains the options."""
    options = Options(iter_warmup, adapt_delta, max_treedepth, thin, metric, step_size, extra_gradients)
    return run(density, options, chains=chains, draws=draws, seed=seed, cores=cores, progress=progress, inits=inits)[0]


def run(
    density: Density,
    options: Options,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    cores: int | None = None,
    progress: Progress | None = None,
    inits: Inits = None,
) -> Run:
    """As `sample`, for a caller that needs all of `Options`."""
    require_room(chains, draws, density.dim + Statistic.SIZE)
    density.prepare_outputs()
    if not density.dim:
        return Run(posterior_from(density, "nuts", np.empty((chains, draws, 0)), seed=seed))
    compiled_sampler()
    cores, each = cores or available_cores(), for_each_chain(inits, chains)
    count = chains if options.iter_warmup == 0 else max(chains, constants.WARMUP_CHAINS)
    team, each = Chains(count, seed, min(cores, chains)), [each[k % chains] for k in range(count)]
    ensemble = Ensemble(density.shared(cores, chains), team, chains, options)

    @np.errstate(all="ignore")
    def work(attempts: int = _ATTEMPTS) -> _Result:
        initial = np.array(initial_points(density, each, team.generators))
        if options.iter_warmup == 0:
            return _without_warm_up(ensemble, initial, draws)
        if options.metric == "unit_e":
            return _with_unit_metric(ensemble, initial, draws)
        try:
            return _standardised_fit(ensemble, initial, radius_of(inits), draws)
        except RunawayError:
            if inits is not None or attempts == 1:
                raise
        return work(attempts - 1)

    result = team.supervise(work, progress, lambda: ensemble.progress(draws))
    posterior = _posterior(density, ensemble, result, seed)
    if not (options.save_warmup and result.warm.history):
        return Run(posterior)
    windows = [ensemble.in_stans_terms(kind, part.of(slice(chains)), check=False) for kind, part in result.warm.history]
    points, statistics = (np.concatenate(arrays, 1) for arrays in zip(*windows, strict=True))
    return Run(posterior, points, _stats(statistics, statistics[..., Statistic.STEP_SIZE]))


def _standardised_fit(ensemble: Ensemble, initial: np.ndarray, radius: float, draws: int) -> _Result:
    if not (ensemble.devices.standardise and ensemble.density.model.roles().latents):
        return _fit(ensemble, Identity(ensemble.density), initial, radius, draws)
    from jigo.inference.hierarchy import Latents, NotGaussianError  # these imports take as long as a small fit

    latents = Latents(ensemble.density, initial)
    if ensemble.devices.blocks and not ensemble.options.save_warmup and (blocks := latents.blocks()):
        from jigo.inference.nuts.alternation import alternate

        if outcome := alternate(ensemble, blocks, initial, radius, draws):
            return _Result(outcome, outcome.plan.states[0], has_searched=radius > 0, blocks=blocks.names)
    transform = latents.transform()
    while True:
        try:
            return _fit(ensemble, transform or Identity(ensemble.density), initial, radius, draws)
        except NotGaussianError as error:
            transform = error.fallback


def _fit(ensemble: Ensemble, transform: Transform, initial: np.ndarray, radius: float, draws: int) -> _Result:
    found = search(ensemble, transform, initial, radius)
    explored = explore(ensemble, found.starts)
    states, mixture = weigh(ensemble, explored.states)
    warm, improper = states[0], list(_plateau_warnings(ensemble, states[0]))
    if len(states) == 1 and ensemble.devices.tails and warm.pooled and not improper:
        rows = warm.pooled.points.reshape(-1, warm.points.shape[1])
        states = [warm.with_geometry(with_tails(ensemble, warm.geometry, rows))]
    plan = Plan(states, mixture, best_repeats(ensemble, states[0], draws * ensemble.options.thin))
    plan = after_warm_up(ensemble, plan)
    outcome = sampled(ensemble, plan, plan.first_points(ensemble.kept), draws)
    if walled := _walled(ensemble, outcome):
        result = _fit(ensemble, walled, initial, radius, draws)
        return result._replace(outcome=result.outcome._replace(remedies=(Remedy.BOUNDS, *result.outcome.remedies)))
    swapping = _swapping(ensemble, outcome)
    if not (improper or swapping) and (mixture or len(states) == 1):
        outcome = finish(ensemble, outcome)
    warnings = [*improper, *([swapping] if swapping else _doubts(ensemble, found, explored, outcome))]
    return _Result(outcome, warm, warnings, explored.restarted, found.tried > len(initial))


def _walled(ensemble: Ensemble, outcome: Outcome) -> Transform | None:
    """After divergences, a transform that keeps to any bounds that the priors imply."""
    if ensemble.options.extra_gradients == 0 or not outcome.statistics[..., Statistic.DIVERGENT].any():
        return None
    from jigo.inference.nuts.walls import within_walls

    return within_walls(ensemble.density, outcome.plan.transform, outcome.points.reshape(-1, ensemble.density.dim))


def _without_warm_up(ensemble: Ensemble, initial: np.ndarray, draws: int) -> _Result:
    """Plain NUTS in Stan's coordinates, with the metric and the step size that were given."""
    options, transform = ensemble.options, Identity(ensemble.density)
    geometries = [Geometry(transform, metric) for metric in options.metrics(*initial.shape)]
    steps, halvings = options.step_sizes(len(initial), 0.1), constants.HALVINGS * ensemble.devices.halving
    state = Adaptation(geometries, initial, steps, options.adapt_delta or Tuning(0).target, options.depth, halvings)
    tunings = [Tuning(step, curvature=0, usual_depth=options.depth, halvings=halvings) for step in steps]
    ensemble.expect(draws * options.thin)
    out = ensemble.sample(geometries, initial, tunings, draws, options.thin, gradients=False)
    return _Result(outcome_of(ensemble, Plan([state], None), out, 0), state)


def _with_unit_metric(ensemble: Ensemble, initial: np.ndarray, draws: int) -> _Result:
    """Only the step size is tuned."""
    state = begin(ensemble, Start(Identity(ensemble.density), initial, np.ones(initial.shape)))
    state = state._replace(is_plain=True).at(initial[: ensemble.kept])
    state = try_step_size(ensemble, state, ensemble.options.iter_warmup or sum(constants.STAN_WINDOWS))
    return _Result(sampled(ensemble, Plan([state], None), state.points, draws), state)


def _plateau_warnings(ensemble: Ensemble, state: Adaptation) -> Iterator[Text]:
    if state.pooled:
        masks = plateaus(ensemble, state.geometry, state.pooled.points.reshape(-1, state.points.shape[1]))
        for mask, message in zip(masks, (say.PLATEAU_BELOW, say.PLATEAU_ABOVE), strict=True):
            if mask.any():
                yield message(names=ensemble.density.names(mask))


def _swapping(ensemble: Ensemble, outcome: Outcome) -> Text | None:
    """Compare the modes, or the chains if there seemed to be one."""
    plan = outcome.plan
    if len(plan.states) > 1:
        windows = [state.trial for state in plan.states if state.trial and state.trial.points.shape[1] > 1]
        groups = [ensemble.in_stans_terms(plan.transform, window, check=False)[0] for window in windows]
        return label_swapping(ensemble.density, [group.reshape(-1, ensemble.density.dim) for group in groups])
    if ensemble.kept > 1 and outcome.points.shape[1] >= 200 and separation(outcome.points[:, ::50]) > 3:
        return label_swapping(ensemble.density, list(outcome.points))
    return None


def _doubts(ensemble: Ensemble, found: Search, explored: Exploration, outcome: Outcome) -> Iterator[Text]:
    """What was seen of other modes, and has been neither weighed nor shown to be negligible."""
    plan, state = outcome.plan, outcome.plan.states[0]
    if explored.runaway:
        yield say.RUNAWAY(names=ensemble.density.names(explored.runaway.escaping))
    if found.is_rugged:
        yield say.RUGGED(optima=found.optima, tried=found.tried, hits=found.best_hits)
    elif explored.unexamined:
        yield say.UNEXAMINED_MODES(count=len(explored.states) + explored.unexamined, sampled=len(plan.states))
    if plan.mixture:
        expected = np.exp(plan.mixture.log_weights)
        is_missed = (outcome.shares < expected / 4) & (expected * outcome.points[..., 0].size > 40)
    if len(plan.states) > 1 and (not plan.mixture or is_missed.any()):
        yield say.UNWEIGHED_MODES(count=len(plan.states))
    # R-hat sees only the chains that give draws.
    if ensemble.kept < ensemble.team.count and len(plan.states) == 1:
        first = explored.states[0].trial
        is_apart = (
            first and first.points.shape[1] >= constants.TRIAL and separation(first.points) > constants.DISAGREEMENT
        )
        if state.disagreed or is_apart:
            yield say.WARMUP_DISAGREED(count=ensemble.team.count)


def _posterior(density: Density, ensemble: Ensemble, result: _Result, seed: int) -> Posterior:
    outcome, plan = result.outcome, result.outcome.plan
    state = plan.states[0]
    settings = {
        "iter_warmup": int(result.warm.iterations),
        "adapt_delta": float(state.target),
        "max_treedepth": int(state.most_depth),
        "thin": int(ensemble.options.thin),
    }
    alternated = [one.name for one in density.parameters if any(one.name in block for block in result.blocks)]
    details = {
        "gradients": ensemble.gradients(),
        "metric": _kind(state.geometry.metric),
        "repeats": plan.repeats * plan.lengthening,
        "standardised": list(plan.transform.names or alternated),
        "integrated": list(plan.transform.integrated or alternated),
        "alternated": list(result.blocks),
        "resampled": len(plan.resampler.positions) if plan.resampler else 0,
        "moved_chains": [chain + 1 for chain in sorted(result.restarted) if chain < ensemble.kept],
        "remedies": [str(remedy) for remedy in dict.fromkeys(outcome.remedies)],
        "modes": _modes(ensemble, outcome),
        "searched": result.has_searched,
        "doubts": len(result.warnings),
    }
    stats = _stats(outcome.statistics, outcome.statistics[:, -1, Statistic.STEP_SIZE])
    record = {"stats": stats, "settings": settings, "details": details, "warnings": result.warnings}
    return posterior_from(density, "nuts", outcome.points, seed=seed, **record)


def _modes(ensemble: Ensemble, outcome: Outcome) -> list[dict[str, object]]:
    """If the chains jumped: each mode's probability, and its mean and sd in Stan's unconstrained coordinates."""
    mixture, found = outcome.plan.mixture, []
    for mode, share in zip(mixture.modes if mixture else (), outcome.shares.tolist(), strict=True):
        rows = mode.transform.to_unconstrained(mode.points, ensemble.generator, check=False)[0]
        found.append({"probability": share, "mean": rows.mean(0).tolist(), "sd": rows.std(0).tolist()})
    return found


def _kind(metric: Metric) -> str:
    return "dense" if metric.is_dense else "low-rank" if metric.rank else "diagonal"


def _stats(statistics: np.ndarray, step_size: np.ndarray) -> SamplerStats:
    return SamplerStats(
        lp=statistics[..., Statistic.LP],
        divergent=statistics[..., Statistic.DIVERGENT] != 0,
        energy=statistics[..., Statistic.ENERGY],
        tree_depth=statistics[..., Statistic.DEPTH].astype(np.int64),
        steps=statistics[..., Statistic.STEPS].astype(np.int64),
        step_size=step_size,
        acceptance=statistics[..., Statistic.ACCEPTANCE],
    )
