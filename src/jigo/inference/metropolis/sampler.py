"""A whole fit by Metropolis sampling."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jigo.inference.chains import Chains, Progress, stream
from jigo.inference.gaussian import prepare
from jigo.inference.metropolis import adaptation
from jigo.inference.metropolis.hastings import Hastings, Proposal, ProposalDensity
from jigo.inference.metropolis.walk import Draws, Slot, Walker, compiled_walk
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.survey import survey
from jigo.inference.outputs import posterior_from
from jigo.inference.starts import Inits, initial_points, radius_of
from jigo.messages import approximations as say
from jigo.messages.errors import UsageError
from jigo.messages.sampler import PROPOSAL_OPTIONS, SEVERAL_MODES
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.model.improper import refuse_runaway
from jigo.posterior import Posterior, SamplerStats

_USERS_WARMUP = 1000
_TAIL, _LEAST_TAIL_ACCEPTANCE = 0.03, 0.2  # of the draws, and of the whole run's acceptance


def sample(
    density: Density,
    *,
    chains: int = 4,
    draws: int = 1000,
    seed: int,
    cores: int | None = None,
    progress: Progress | None = None,
    iter_warmup: int | None = None,
    thin: int | None = None,
    inits: Inits = None,
    step_size: float | None = None,
    proposal: Proposal | None = None,
    proposal_log_density: ProposalDensity | None = None,
) -> Posterior:
    """`draws` draws from each chain, after thinning; docs/methods.md explains the options."""
    Options(iter_warmup=iter_warmup, thin=1 if thin is None else thin, step_size=step_size)
    if (proposal is None and proposal_log_density is not None) or (proposal is not None and step_size is not None):
        raise UsageError(PROPOSAL_OPTIONS)
    prepare(density, "metropolis", chains, draws)
    doubts: list[Text] = []
    warnings: list[Text] = []
    if proposal is None:
        iter_warmup = adaptation.usual_length(density.dim) if iter_warmup is None else iter_warmup
        team = Chains(chains, seed, cores)
        if step_size is None and (radius := radius_of(inits)):
            starts, modes, doubts = survey(density, chains, radius, int(team.generators[0].integers(2**63)))
            doubts += [SEVERAL_MODES(count=modes)] if modes > 1 else []
        else:
            starts = np.array(initial_points(density, inits, team.generators))
        out, thin = _random_walk(density, team, progress, starts, step_size, iter_warmup, draws, thin)
        warnings += _narrow_parts(density, out)
    else:
        iter_warmup, thin = _USERS_WARMUP if iter_warmup is None else iter_warmup, thin or 1
        hastings, generators = (
            Hastings(density, proposal, proposal_log_density),
            [stream(seed, k) for k in range(chains)],
        )
        pairs = zip(initial_points(density, inits, generators), generators, strict=True)
        out = Draws(
            *map(np.array, zip(*(hastings.run(*pair, iter_warmup, draws, thin) for pair in pairs), strict=True))
        )
    refuse_runaway(density, out.points[:, -1])
    return posterior_from(
        density,
        "metropolis",
        out.points,
        seed=seed,
        stats=SamplerStats(lp=out.lp, acceptance=out.acceptance),
        settings={"iter_warmup": int(iter_warmup), "thin": int(thin)},
        details={"acceptance": float(out.acceptance.mean()), "doubts": len(doubts)},
        warnings=doubts + warnings,
    )


def _random_walk(
    density: Density,
    team: Chains,
    progress: Progress | None,
    starts: np.ndarray,
    step_size: float | None,
    warmup: int,
    draws: int,
    thin: int | None,
) -> tuple[Draws, int]:
    """A step size fixes the proposal."""
    dim, target = density.dim, density.native_without_gradient
    compiled_walk()
    factor, scale = np.ones(dim), step_size or adaptation.best_scale(dim)
    if step_size is None:
        factor = adaptation.first_proposal(density, starts[0])
    pairs = zip(team.contexts, starts, strict=True)
    walkers = [Walker(target, context, start, density.log_density(start), scale) for context, start in pairs]
    spacing = thin or min(2 * dim, adaptation.MOST_THIN)

    def work() -> Draws:
        nonlocal spacing
        adapted, suggested = adaptation.warm_up(team, walkers, factor, warmup, adapts=step_size is None)
        spacing = thin or suggested
        return adaptation.walk_all(team, walkers, adapted, draws, spacing, 0.0)

    def done() -> tuple[int, int]:
        return int(sum(walker.slots[Slot.DONE] for walker in walkers)), team.count * (warmup + draws * spacing)

    return team.supervise(work, progress, done), spacing


def _narrow_parts(density: Density, out: Draws) -> Iterator[Text]:
    """A walk that can hardly move in a tail is slow to enter it too, and R-hat cannot see what no chain has visited."""
    acceptance, points = out.acceptance.ravel(), out.points.reshape(-1, density.dim)
    if (count := int(_TAIL * len(points))) < 50:
        return
    order = np.argpartition(points, (count, -count), axis=0)
    lowest = np.minimum(acceptance[order[:count]].mean(axis=0), acceptance[order[-count:]].mean(axis=0))
    if (narrow := lowest < _LEAST_TAIL_ACCEPTANCE * acceptance.mean()).any():
        names = density.names(narrow)
        yield say.NARROW_TAIL(names=names, value=100 * lowest.min(), usual=100 * acceptance.mean())
