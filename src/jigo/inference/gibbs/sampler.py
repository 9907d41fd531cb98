"""A whole fit by Gibbs sampling: the starts, the warm-up, the draws and their record."""

from __future__ import annotations

import numpy as np

from jigo.inference.chains import Chains, Progress
from jigo.inference.gibbs.chain import Chain
from jigo.inference.gibbs.schedule import places_of, schedule
from jigo.inference.gibbs.updates import Field
from jigo.inference.integer_starts import initial_points_with_integers
from jigo.inference.joint import joint_density, joint_points
from jigo.inference.nuts.options import Options
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.starts import Inits
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.model.cost import gradient_nanoseconds
from jigo.model.density import Density
from jigo.model.improper import refuse_runaway
from jigo.posterior import Posterior
from jigo.posterior.convergence import convergence

_WARMUP = 500
# Integers that move one at a time can mix slowly. Further sweeps may take about ten seconds.
_MOST_REPEATS, _MOST_NANOSECONDS = 100, 1e10
_TOLERATED = 0.01  # of a block's updates may fail, as they do where a draw has underflowed


def sample(
    density: Density,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    cores: int | None = None,
    progress: Progress | None = None,
    iter_warmup: int | None = None,
    thin: int = 1,
    inits: Inits = None,
) -> Posterior:
    """`draws` draws from each chain, after thinning. `details["blocks"]` says which block got which update.

    Integers that the density has summed out are sampled again, as textbooks do for a mixture's labels. Only the other
    coordinates are kept: labels drawn given those, when they are asked for, have the same distribution as the chain's.
    """
    Options(iter_warmup=iter_warmup, thin=thin)  # the same rules hold as for NUTS
    has_labels = bool(density.model.summed) and (density.weights == 1).all()
    joint = joint_density(density) if has_labels else density
    if not joint.dim:
        raise NoAnswerError(say.NO_PARAMETERS)
    warmup = _WARMUP if iter_warmup is None else int(iter_warmup)
    require_room(chains, max(draws, warmup), density.dim)
    density.prepare_outputs()
    team, points = Chains(chains, seed, cores), np.empty((chains, draws, density.dim))
    kept = places_of(joint, [output.name for output in density.parameters])
    starts = initial_points_with_integers(density, inits, team.generators)
    if has_labels:
        starts = [joint_points(density, joint, *own) for own in zip(starts, team.generators, strict=True)]
    steps, blocks = schedule(joint, starts[0], density if has_labels else None)
    members = [Chain(joint, steps, kept, *own) for own in zip(starts, team.contexts, strict=True)]

    repeats = 1

    def run() -> None:
        nonlocal repeats
        last_windows = team.each(lambda chain: members[chain].warm_up(warmup))
        if density.has_integers:
            repeats = repeats_for(joint, np.array(last_windows), chains * draws * thin)
        team.each(lambda chain: members[chain].run(points[chain], int(thin) * repeats))

    def done() -> tuple[int, int]:
        return sum(member.sweeps_done for member in members), chains * (warmup + draws * thin * repeats)

    team.supervise(run, progress, done)
    refuse_runaway(density, points[:, -1])
    failures = np.mean([member.records[:, Field.FAILURES] for member in members], axis=0) / (draws * thin * repeats)
    stalled = [
        place for step, share in zip(steps, failures, strict=True) if share > _TOLERATED for place in step.places
    ]
    names = joint.names(np.isin(np.arange(joint.dim), stalled))
    warnings = [say.STALLED(names=names, share=100 * failures.max())] if names else []
    record = {"settings": {"iter_warmup": warmup, "thin": int(thin)}, "details": {"blocks": blocks, "repeats": repeats}}
    return posterior_from(density, "gibbs", points, seed=seed, warnings=warnings, **record)


def repeats_for(density: Density, window: np.ndarray, sweeps: int, gradients: float = 0.0) -> int:
    """Sweeps for each draw: about the slowest coordinate's autocorrelation time in this window, within a budget.

    A sweep evaluates the density about once for each coordinate, and takes `gradients` besides.
    """
    least = np.fmin.reduce(convergence(window).ess_bulk, initial=window.shape[0] * window.shape[1] + 1e-9)
    each = (density.dim + gradients) * gradient_nanoseconds(density)
    wanted = window.shape[0] * window.shape[1] / least
    return int(max(min(round(wanted), _MOST_REPEATS, _MOST_NANOSECONDS / (sweeps * each)), 1))
