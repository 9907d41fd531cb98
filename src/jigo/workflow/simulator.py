"""Choosing how a likelihood is simulated, and running that on many points."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from jigo.inference.chains import stream
from jigo.lowering.entry import Entry
from jigo.lowering.simulation.counting import DRAW, MEAN, Counted
from jigo.lowering.simulation.descriptions import Means
from jigo.lowering.simulation.hurdles import Hurdle, point_masses
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.recursive import Recursive
from jigo.lowering.simulation.replicate import Replicate
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.model.batches import Batch
from jigo.model.density import Density
from jigo.workflow.running import refusing, survey

# From points, whether means are wanted and not draws, and random numbers, to a row of all the cells for each point.
Run = Callable[[np.ndarray, bool, np.random.Generator], Batch]
_MOST_STEPS = 100_000
_CHECKED_UNITS = 1000  # whose probabilities are summed to the end before any is drawn
_COSTLY = 1_000_000  # cells times passes, past which a method is tried at one point only
_MOST_PATTERNS = 4096  # of a unit that is several small integers


class Simulator:
    """The first method that succeeds at the `probes`. That it does shows the likelihood to be normalised.

    `given` flags the cells, in Stan's order, that keep their values. `passes` estimates how often a draw runs the
    model. If no method succeeds, the refusal is that of the plainest one that applies, as a clause.
    """

    def __init__(self, density: Density, outcomes: Outcomes, probes: np.ndarray, given: np.ndarray | None = None):
        self.density, self.outcomes, self.probe = density, outcomes, probes[0]
        self.arrays = {source.name: density.values[source.name] for source in outcomes.simulated}
        self.width = sum(array.size for array in self.arrays.values())
        self.given = np.zeros(self.width) if given is None else given
        refusals, failures = [], []
        for method in (self._in_order, self._recursively, self._with_point_masses, self._by_counting):
            try:
                with refusing():
                    self.passes, self.run = method()
                    trial = self.run(probes[: 1 if self.passes * self.width > _COSTLY else None], False, stream(0))
                if not trial.rejected.all():
                    self.is_by_terms = method in (self._in_order, self._recursively)
                    return
                failures.append(NoAnswerError(say.ALL_FAIL(cause=getattr(trial.error, "message", ""))))
            except NoAnswerError as refusal:
                refusals.append(refusal)
        raise (failures or refusals)[0]

    def _by_terms(self, kind: type[Entry]) -> Run:
        def run(points: np.ndarray, is_mean: bool, generator: np.random.Generator) -> Batch:
            prepared = self.density.prepare(Means if is_mean else kind, self.outcomes)
            return self.density.run(prepared, points, self.width, self.given, generator)

        return run

    def _in_order(self) -> tuple[int, Run]:
        for source in self.outcomes.simulated:
            if source.origin != "data" and set(self.outcomes.rivals(source)) & set(self.outcomes.simulated):
                raise NoAnswerError(self.outcomes.derived_source(source))
        if self.outcomes.has_residuals:
            return self._recursively()
        return 1, self._by_terms(Replicate)

    def _recursively(self) -> tuple[int, Run]:
        outcomes = self.outcomes
        is_chosen = any(term.control.data_values & outcomes.data for term in outcomes.likelihood)
        derived = [source for source in outcomes.simulated if source.origin != "data"]
        if is_chosen or not outcomes.conditioned_on or any(map(outcomes.rivals, derived)):
            raise NoAnswerError(say.OTHER_METHOD)
        longest = max(max(array.shape, default=1) for array in self.arrays.values())
        return min(longest, int((self.given == 0).sum())), self._by_terms(Recursive)

    def _units(self) -> tuple[Partition, np.ndarray, int]:
        """The partition, the unit of each cell or -1, and the number of units."""
        partition = Partition(self.outcomes)
        if len(partition.watched) != 1 or partition.watched != self.outcomes.simulated:
            raise NoAnswerError(say.OTHER_METHOD)
        owners, is_scored = survey(self.density, partition, self.probe)
        owners = np.where(np.append(is_scored, False)[owners], owners, -1)
        if not np.array_equal(np.unique(owners[owners >= 0]), np.flatnonzero(is_scored)):
            raise NoAnswerError(say.OTHER_METHOD)
        return partition, np.where(self.given == 0, owners, -1), len(is_scored)

    def _with_point_masses(self) -> tuple[int, Run]:
        (partition, owners, count), points = self._units(), point_masses(self.outcomes)
        if partition.rows or self.outcomes.conditioned_on or np.bincount(owners + 1)[1:].max(initial=0) > 1:
            raise NoAnswerError(say.OTHER_METHOD)
        (observed,) = self.arrays.values()
        others = observed.ravel("K")[(owners >= 0) & ~np.isin(observed.ravel("K"), points)]
        tried = others.min() if len(others) else 1 if observed.dtype.kind == "i" else 0.5
        prepared = self.density.prepare(Hurdle, partition, points)

        def run(at: np.ndarray, is_mean: bool, generator: np.random.Generator) -> Batch:
            inputs = np.r_[count, MEAN if is_mean else DRAW, tried, owners]
            return self.density.run(prepared, at, self.width, inputs, generator)

        return len(points) + 2, run

    def _by_counting(self) -> tuple[int, Run]:
        partition, owners, count = self._units()
        ((name, array),) = self.arrays.items()
        observed, (lower, upper) = array.ravel("K")[owners >= 0], declared_range(self.density, name)
        if array.dtype.kind != "i" or observed.min(initial=0) < 0:
            raise NoAnswerError(say.OTHER_METHOD)
        digits, prepared = _places_in_units(owners), self.density.prepare(Counted, partition)

        def run_from(least: int, chosen: np.ndarray) -> tuple[int, Run]:
            base = min(1000 + 100 * int(observed.max(initial=0)), _MOST_STEPS) if upper is None else upper - least + 1
            steps = base ** (int(digits.max(initial=0)) + 1)
            if steps > (_MOST_PATTERNS if digits.any() else _MOST_STEPS):
                raise NoAnswerError(say.OTHER_METHOD)
            # Within bounds, the commonest values come first, so that most units stop early.
            counts = np.bincount((observed - least).clip(0, base - 1), minlength=base)
            order = np.arange(base) if upper is None else np.argsort(-counts, kind="stable")

            def run(at: np.ndarray, is_mean: bool, generator: np.random.Generator) -> Batch:
                inputs = np.r_[count, MEAN if is_mean else DRAW, least, base, steps, chosen, base**digits, order]
                return self.density.run(prepared, at, self.width, inputs, generator)

            return steps if upper is not None else int(observed.max(initial=0)) + 1, run

        some = np.where(owners % (count // _CHECKED_UNITS + 1) == 0, owners, -1)
        for least in (1, 0) if lower is None and observed.min(initial=1) > 0 else (max(lower or 0, 0),):
            if not _fails(run_from(least, some)[1], self.probe):
                return run_from(least, owners)
        raise NoAnswerError(say.BAD_PROBABILITIES)

    def split(self, batch: Batch) -> dict[str, np.ndarray]:
        """Each outcome's cells, (points, *shape)."""
        ends = np.cumsum([array.size for array in self.arrays.values()])
        parts = zip(self.arrays.items(), np.split(batch.out, ends[:-1], axis=1), strict=False)
        return {name: part.reshape(len(part), *array.shape) for (name, array), part in parts}


def _places_in_units(owners: np.ndarray) -> np.ndarray:
    """For each cell, how many earlier ones belong to its unit."""
    order, places = np.argsort(owners, kind="stable"), np.empty(len(owners), int)
    places[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return np.where(owners >= 0, places, 0)


def _fails(run: Run, point: np.ndarray) -> bool:
    """Whether some unit's probabilities do not sum to 1."""
    try:
        with refusing():
            return bool(run(point[None], True, stream(0)).rejected.all())
    except NoAnswerError:
        return True


def declared_range(density: Density, name: str) -> tuple[int | None, int | None]:
    """The bounds that the data block gives a variable, where they are whole numbers or plain variables."""
    ends = next(((x.lower, x.upper) for x in density.model.declared if x.name == name), (None, None))
    lower, upper = (density.values[end].item() if isinstance(end, str) else end for end in ends)
    return (None if lower is None else math.ceil(lower), None if upper is None else math.floor(upper))


def with_guessed_outcome(density: Density, outcomes: Outcomes, probes: np.ndarray) -> Outcomes:
    """A formula such as `log(p[w[n]])` names no outcome. If it sums to 1 over just one of its integers, that is it."""
    if outcomes.data or not all(term.loops for term in outcomes.likelihood):
        return outcomes
    read = {variable for term in outcomes.likelihood for variable in term.reach.data | term.control.data}
    found = []
    for variable in outcomes.program.data:
        if variable in read and variable.type.base == "int" and variable.type.ndim:
            with suppress(NoAnswerError):
                guess = Outcomes(outcomes.model, outcomes.stated, known=False, guess=variable.name)
                found.append(Simulator(density, guess, probes[:2]).outcomes)
    return found[0] if len(found) == 1 else outcomes
