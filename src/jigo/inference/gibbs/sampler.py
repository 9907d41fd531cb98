"""A whole fit by Gibbs sampling: the starts, the warm-up, the draws and their record."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from jigo.compiler.dsl import INTS, REALS, trace
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.inference.chains import Chains, Progress
from jigo.inference.gibbs import updates
from jigo.inference.gibbs.schedule import SLICE, Step, schedule
from jigo.inference.gibbs.updates import Field, Update
from jigo.inference.nuts.options import Options
from jigo.inference.outputs import posterior_from, require_room
from jigo.inference.starts import initial_points
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.model.improper import refuse_runaway
from jigo.posterior import Posterior

_WARMUP = 500
# Shares of the warm-up. After the second and the third, slice steps turn to the axes of the draws so far.
_WINDOWS = (0.0, 0.2, 0.45, 0.85, 1.0)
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
    inits: Any = None,
) -> Posterior:
    """`draws` draws from each chain, after thinning. `details["blocks"]` says which block got which update."""
    Options(iter_warmup=iter_warmup, thin=thin)  # the same rules hold as for NUTS
    if not density.dim:
        raise NoAnswerError(say.NO_PARAMETERS)
    warmup = _WARMUP if iter_warmup is None else int(iter_warmup)
    require_room(chains, max(draws, warmup), density.dim)
    density.prepare_outputs()
    team, points = Chains(chains, seed, cores), np.empty((chains, draws, density.dim))
    starts = initial_points(density, inits, team.generators)
    steps, blocks = schedule(density, starts[0])
    members = [_Chain(density, steps, *own) for own in zip(starts, team.contexts, strict=True)]

    def run(chain: int) -> None:
        members[chain].warm_up(warmup)
        members[chain].run(points[chain], int(thin))

    def done() -> tuple[int, int]:
        return sum(int(member.plan[3]) for member in members), chains * (warmup + draws * thin)

    team.supervise(lambda: team.each(run), progress, done)
    refuse_runaway(density, points[:, -1])
    failures = np.mean([member.records[:, Field.FAILURES] for member in members], axis=0) / (draws * thin)
    stalled = [
        place for step, share in zip(steps, failures, strict=True) if share > _TOLERATED for place in step.places
    ]
    names = density.names(np.isin(np.arange(density.dim), stalled))
    warnings = [say.STALLED(names=names, share=100 * failures.max())] if names else []
    record = {"settings": {"iter_warmup": warmup, "thin": int(thin)}, "details": {"blocks": blocks}}
    return posterior_from(density, "gibbs", points, seed=seed, warnings=warnings, **record)


@once
def _compiled(name: str) -> Any:
    """Each kernel compiles when a model first needs it."""
    kernel = getattr(updates, name)
    if kernel is updates.sweeps:
        return compile_cached("gibbs sweeps", lambda: trace(name, kernel, [INTS, INTS, *[REALS] * 4]))
    return compile_cached(f"gibbs {name}", lambda: trace(name, lambda *own: kernel(Update(*own)), [INTS, REALS, REALS]))


class _Chain:
    def __init__(self, density: Density, steps: Sequence[Step], start: np.ndarray, context: Context) -> None:
        self.density, self.context, self.q, self.trial = density, context, start.copy(), start.copy()
        self.steps = [step._replace(numbers=np.array(step.numbers, float, order="C")) for step in steps]
        self.records, self.plan = np.zeros((len(steps), Field.SIZE), np.int64), np.zeros(5, np.int64)
        self.sweeps, self.limits = _compiled("sweeps"), np.empty((density.dim, 2))
        for record, (update, places, numbers, order, limits) in zip(self.records, self.steps, strict=True):
            self.limits[places] = limits
            native = density.native_without_gradient if update == SLICE else density.native
            fields = {
                Field.UPDATE: _compiled(update).address,
                Field.DENSITY: native.address,
                Field.STATE: native.state,
                Field.WEIGHTS: native.weights.ctypes.data,
                Field.TERMS: len(native.weights) + 1,
                Field.DIM: density.dim,
                Field.PLACES: places.ctypes.data,
                Field.COUNT: len(places),
                Field.ORDER: order,
                Field.NUMBERS: numbers.ctypes.data,
            }
            record[list(fields)] = list(fields.values())

    def run(self, out: np.ndarray, thin: int = 1) -> None:
        self.plan[:3] = len(self.records), len(out), thin
        self.sweeps(self.context, self.records, self.plan, self.limits, self.q, self.trial, out)
        if self.plan[4]:
            self.density.log_density(self.trial)  # raises the program's own error
            raise self.context.failure(int(self.plan[4]))

    def warm_up(self, iterations: int) -> None:
        self.records[:, Field.ADAPTING] = 1
        for window, length in enumerate(np.diff(np.multiply(_WINDOWS, iterations).astype(int))):
            self.run(points := np.empty((length, len(self.q))))
            for step in self.steps:
                if window in (1, 2) and step.update == SLICE and length > 10:
                    _turn(step.numbers, points[:, step.places])
        self.records[:, [Field.ADAPTING, Field.FAILURES]] = 0


@np.errstate(all="ignore")
def _turn(axes: np.ndarray, points: np.ndarray) -> None:
    """Set the rows to three times the symmetric root of the covariance, shrunk toward the rows that are there."""
    count, size = points.shape
    scores = np.linalg.solve(axes.T / 3, (points - points.mean(axis=0)).T).T
    if np.all(np.isfinite(sds := scores.std(axis=0)) & (sds > 0)):
        weight = count / (count + size**2 / 8)
        values, vectors = np.linalg.eigh(
            weight * (scores / sds).T @ (scores / sds) / count + (1 - weight) * np.eye(size)
        )
        axes[:] = (vectors * np.sqrt(values)) @ vectors.T * sds @ axes
