"""Predictive draws of the outcomes, from the likelihood's own terms."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from jigo.inference.outputs import require_room
from jigo.lowering.simulation.counting import Counted
from jigo.lowering.simulation.outcomes import Outcomes, reads
from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.replicate import Replicate
from jigo.lowering.simulation.variates import needs_total
from jigo.lowering.slots import slots
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.model.batches import Batch
from jigo.model.data_checks import as_size
from jigo.model.density import Density
from jigo.posterior import GENERATED, Posterior, Variable
from jigo.workflow.observed import source_notes
from jigo.workflow.running import refusing, survey

MOST_VALUES = 50_000_000  # predictions that are made unless more are asked for: 400 MB
_MOST_STEPS = 100_000


@dataclass(frozen=True)
class Replicates:
    """`values` has the shape (..., *shape) for each outcome, and `drawn` marks the cells that have a distribution."""

    values: dict[str, np.ndarray]
    drawn: dict[str, np.ndarray]
    failures: int
    cause: str | None


def replicate(density: Density, outcomes: Outcomes, points: np.ndarray, generator: np.random.Generator) -> Replicates:
    """One set of outcomes for each point. It refuses, in a clause, a likelihood that is not provably normalised."""
    given = {source.name: density.values[source.name] for source in outcomes.sources}
    rows = points.reshape(math.prod(points.shape[:-1]), density.dim)
    try:
        with refusing():
            _require_one_source_each(outcomes)
            prepared = density.prepare(Replicate, outcomes)
            batch = density.run(prepared, rows, sum(one.size for one in given.values()), generator=generator)
    except NoAnswerError as refusal:
        try:
            with refusing():
                batch = count_upwards(density, outcomes, rows, generator)
        except NoAnswerError:
            raise refusal from None
    if batch.rejected.all():
        raise NoAnswerError(say.ALL_FAIL(cause=batch.error))
    values, drawn, start = {}, {}, 0
    for name, observed in given.items():
        block, start = batch.out[:, start : start + observed.size], start + observed.size
        is_missing = np.isnan(block)
        np.copyto(block, observed.ravel(), where=is_missing & ~batch.rejected[:, None])
        values[name] = block.reshape(*points.shape[:-1], *observed.shape)
        drawn[name] = ~is_missing.all(axis=0).reshape(observed.shape)
    return Replicates(values, drawn, int(batch.rejected.sum()), str(batch.error) if batch.error else None)


def _require_one_source_each(outcomes: Outcomes) -> None:
    """Transformed data is computed once, so it cannot follow new values of an outcome."""
    used = reads(*outcomes.statements)
    for source in outcomes.sources:
        if source in used and source.origin != "data" and outcomes.rivals(source):
            raise NoAnswerError(outcomes.derived_source(source))


def predict(
    density: Density,
    outcomes: Outcomes,
    points: np.ndarray,
    generator: np.random.Generator,
    *,
    method: str,
    draws: int | None = None,
    absent: Collection[str] = (),
) -> Posterior:
    """The outcomes at `draws` points of each chain. The data's variables named in `absent` hold only stand-ins."""
    outcomes.require_likelihood()
    (chains, length, _), notes = points.shape, source_notes(outcomes)
    width = sum(density.values[source.name].size for source in outcomes.sources)
    affordable = min(length, max(MOST_VALUES // max(chains * width, 1), 1))
    is_thinned, draws = draws is None and affordable < length, draws or affordable
    if is_thinned:
        notes.append(say.THINNED(kept=chains * draws, draws=chains * length))
    require_room(chains, draws, width)
    with refusing(say.NO_SIMULATION):
        found = replicate(density, outcomes, points[:, np.arange(draws) * length // draws], generator)
        if not found.values:
            raise NoAnswerError(say.CONSTANT_OUTCOMES)
    variables = []
    for source in outcomes.sources:
        drawn = found.drawn[source.name]
        if source.origin != "data" and outcomes.rivals(source):
            continue  # a summary that only the prior reads
        if unknown := [one.name for one in outcomes.origins[source] if one.name in absent]:
            if not drawn.all() or any(needs_total(use.family) for term in outcomes.likelihood for use in term.uses):
                raise NoAnswerError(say.GIVEN_IN_PART(name=unknown[0]))
        elif not drawn.all():
            notes.append(say.KEPT_AS_OBSERVED(count=int((~drawn).sum()), name=source.name))
        labels = density.data.axis_labels([as_size(axis) for axis in slots(source)[0].axes])
        variables.append(Variable(source.name, GENERATED, drawn.shape, source.type.base == "int", labels=labels))
    failed = say.PREDICTION_FAILED(failures=found.failures, draws=chains * draws, cause=found.cause)
    details = {"notes": notes, "drawn": found.drawn}
    return Posterior(method, variables, found.values, warnings=[failed] if found.failures else [], details=details)


def count_upwards(density: Density, outcomes: Outcomes, points: np.ndarray, generator: np.random.Generator) -> Batch:
    """For a likelihood whose every unit is one integer. Its probabilities must sum to 1 at the first and last point."""
    partition = Partition(outcomes)
    if partition.rows or [(one.origin, one.type.base) for one in partition.watched] != [("data", "int")]:
        raise NoAnswerError("The outcome is not one array of integers.")
    owners, is_scored = survey(density, partition, points[0])
    owners = np.where(np.append(is_scored, False)[owners], owners, -1)
    if not np.array_equal(np.sort(owners[owners >= 0]), np.flatnonzero(is_scored)):
        raise NoAnswerError("A unit is not one integer.")
    name = partition.watched[0].name
    lower = next(one.lower for one in density.model.declared if one.name == name)
    least = max(int(density.values[lower]) if isinstance(lower, str) else lower or 0, 0)
    observed = density.values[name].ravel()[owners >= 0]
    if observed.min(initial=least) < least:
        raise NoAnswerError("The outcome has no least value.")
    prepared, steps = density.prepare(Counted, partition), min(1000 + 100 * observed.max(initial=0), _MOST_STEPS)
    trial = density.run(
        prepared, points[[0, -1]], len(owners), np.r_[len(is_scored), least, steps, 1, owners], generator
    )
    if trial.rejected.all():
        raise NoAnswerError(say.BAD_PROBABILITIES)
    return density.run(prepared, points, len(owners), np.r_[len(is_scored), least, steps, 0, owners], generator)
