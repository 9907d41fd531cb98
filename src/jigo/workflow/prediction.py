"""Predictive draws of the outcomes, and their means, from the likelihood's own terms."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jigo.data import Data
from jigo.inference.chains import stream
from jigo.inference.outputs import require_room
from jigo.lowering.simulation.descriptions import Chances
from jigo.lowering.simulation.elements import base_family
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.variates import needs_total
from jigo.lowering.slots import slots
from jigo.messages import prediction as words
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.model.batches import Batch
from jigo.model.compiled import CompiledModel
from jigo.model.data_checks import as_size
from jigo.model.density import Density
from jigo.posterior import GENERATED, Posterior, Variable
from jigo.workflow.observed import source_notes
from jigo.workflow.rows.scenario import Scenario
from jigo.workflow.running import Progress, refusing
from jigo.workflow.simulator import Simulator, declared_range

MOST_VALUES = 50_000_000  # predictions that are made unless more are asked for: 400 MB
_MOST_WORK = 400_000_000  # cells times passes over the model, in all the draws: some seconds
_FEWEST_DRAWS = 20  # that are kept however much work they take
_OPERATIONS_PER_CELL = 200  # of a gradient, that take about as long as drawing one cell
_CHUNK_WORK = 2**22  # between reports of progress


@dataclass(frozen=True)
class Replicates:
    """`values` has the shape (points, *shape) for each outcome, and `drawn` marks the cells with a distribution."""

    values: dict[str, np.ndarray]
    drawn: dict[str, np.ndarray]
    failures: int
    cause: str | None


class Predictor:
    """Draws, or with `is_mean` the means, of a scenario's outcomes. It refuses in a clause.

    The mean of a categorical outcome is its vector of probabilities, along a last axis.
    """

    def __init__(self, scenario: Scenario, probes: np.ndarray, is_mean: bool = False) -> None:
        self.scenario, self.is_mean, outcomes = scenario, is_mean, scenario.outcomes
        self.simulator = Simulator(scenario.density, outcomes, scenario.points(probes, stream(0)), scenario.given())
        families = {base_family(term.density) if term.family else None for term in outcomes.likelihood if term.density}
        is_nominal = is_mean and bool(families) and families <= {"categorical", "categorical_logit"}
        self.categories = self._count_categories() if is_nominal else 0
        passes = 1 if is_mean and self.simulator.is_by_terms else self.simulator.passes
        operations = scenario.density.model.graph.cost(scenario.density.values)  # far more, for a Gaussian process
        self.work = int(max(self.simulator.width * passes, operations / _OPERATIONS_PER_CELL))

    def _count_categories(self) -> int:
        density, arrays = self.scenario.density, self.simulator.arrays
        if len(arrays) != 1:
            raise NoAnswerError(say.SEVERAL_CATEGORICAL)
        (name,) = arrays
        return declared_range(density, name)[1] or int(self.scenario.fitted.values[name].max())

    def chunks(self, points: np.ndarray, generator: np.random.Generator, step: int = 0) -> Iterator[Replicates]:
        """For some of the fit's points at a time."""
        step = step or max(_CHUNK_WORK // max(self.work, self.scenario.density.dim, 1), 1)
        for start in range(0, len(points), step):
            carried = self.scenario.points(points[start : start + step], generator)
            with refusing():
                runs = [self._chances(carried, k + 1) for k in range(self.categories)]
                batch = runs[0] if runs else self.simulator.run(carried, self.is_mean, generator)
            values = {name: x[:, *self.scenario.window(name)] for name, x in self.simulator.split(batch).items()}
            drawn = {name: ~np.isnan(x).all(axis=0) for name, x in values.items()}
            for name in values if runs else ():
                parts = [self.simulator.split(run)[name][:, *self.scenario.window(name)] for run in runs]
                values[name] = np.stack(parts, axis=-1)
            yield Replicates(values, drawn, int(batch.rejected.sum()), getattr(batch.error, "message", None))

    def _chances(self, points: np.ndarray, category: int) -> Batch:
        density, inputs = self.scenario.density, np.r_[self.simulator.given, category]
        return density.run(density.prepare(Chances, self.scenario.outcomes), points, self.simulator.width, inputs)

    def at(self, points: np.ndarray, generator: np.random.Generator, progress: Progress | None = None) -> Replicates:
        values: dict[str, np.ndarray] = {}
        drawn: dict[str, np.ndarray] = {}
        done, failures, cause = 0, 0, None
        for chunk in self.chunks(points, generator):
            count = min(map(len, chunk.values.values()), default=len(points))
            for name, part in chunk.values.items():
                if name not in values:
                    values[name] = part if count == len(points) else np.empty((len(points), *part.shape[1:]))
                values[name][done : done + count] = part
                drawn[name] = chunk.drawn[name] | drawn.get(name, False)
            done, failures, cause = done + count, failures + chunk.failures, cause or chunk.cause
            if progress:
                progress(done, len(points), words.PREDICTING)
        return Replicates(values, drawn, failures, cause)


def replicate(density: Density, outcomes: Outcomes, points: np.ndarray, generator: np.random.Generator) -> Replicates:
    """One set of outcomes for each point. It refuses, in a clause, a likelihood that is not provably normalised."""
    rows = points.reshape(math.prod(points.shape[:-1]), density.dim)
    return Predictor(Scenario(density, density, outcomes), rows).at(rows, generator)


def probes_of(points: np.ndarray) -> np.ndarray:
    """A few of the draws, at which a method is tried."""
    rows = points.reshape(math.prod(points.shape[:2]), points.shape[2])
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), 4)).astype(int)]


def predict(
    scenario: Scenario,
    points: np.ndarray,
    generator: np.random.Generator,
    *,
    method: str,
    draws: int | None = None,
    is_mean: bool = False,
    progress: Progress | None = None,
) -> Posterior:
    """The outcomes, or their means, at `draws` of the fit's points in each chain."""
    outcomes, (chains, length, dim) = scenario.outcomes, points.shape
    outcomes.require_likelihood()
    if (
        is_mean
        and not scenario.past
        and (past := [x.name for x in outcomes.conditioned_on if x.name in scenario.absent])
    ):
        raise NoAnswerError(say.GIVEN_IN_PART(name=past[0]))
    notes, frame = [*source_notes(outcomes), *scenario.notes], say.NO_MEANS if is_mean else say.NO_SIMULATION
    with refusing(frame):
        predictor = Predictor(scenario, probes_of(points), is_mean)
        if not outcomes.simulated:
            raise NoAnswerError(say.CONSTANT_OUTCOMES)
        width = sum(scenario.density.values[x.name][scenario.window(x.name)].size for x in outcomes.simulated)
        most = min(MOST_VALUES // max(width, 1), max(_MOST_WORK // max(predictor.work, 1), _FEWEST_DRAWS))
        is_asked, draws = draws is not None, draws or min(length, max(most // chains, 1))
        if draws < length and not is_asked:
            notes.append(say.THINNED(kept=chains * draws, draws=chains * length))
        require_room(chains, draws, width)
        chosen = points[:, np.arange(draws) * length // draws].reshape(chains * draws, dim)
        found = predictor.at(chosen, generator, progress)
    variables, values, drawn = [], {}, {}
    for source in outcomes.simulated:
        name, window = source.name, scenario.window(source.name)
        cells, mask = found.values[name], found.drawn[name]
        if not mask.any() and any(other.any() for other in found.drawn.values()) and (scenario.past or outcomes.tails):
            continue
        if is_mean and not mask.any() and mask.size:
            raise NoAnswerError(frame(reason=say.MEAN_UNDEFINED(name=name)))
        if unknown := [origin.name for origin in outcomes.origins[source] if origin.name in scenario.absent]:
            if not mask.all() or any(needs_total(use.family) for term in outcomes.likelihood for use in term.uses):
                raise NoAnswerError(say.GIVEN_IN_PART(name=unknown[0]))
        elif not mask.all() and not predictor.categories:
            np.copyto(cells, scenario.density.values[name][window], where=~mask)
            notes.append(say.KEPT_AS_OBSERVED(count=int((~mask).sum()), name=name))
        labels = scenario.density.data.axis_labels([as_size(axis) for axis in slots(source)[0].axes])
        if predictor.categories:
            labels, mask = (*labels, scenario.fitted.data.labels.get(name)), np.ones(cells.shape[1:], bool)
        is_integer = source.type.base == "int" and not is_mean
        variables.append(Variable(name, GENERATED, mask.shape, is_integer, labels=labels))
        values[name], drawn[name] = cells.reshape(chains, draws, *mask.shape), mask
    if outcomes.has_latent_times:
        notes.append(words.UNCENSORED)
    failed = say.PREDICTION_FAILED(failures=found.failures, draws=chains * draws, cause=found.cause)
    details = {"notes": notes, "drawn": drawn}
    result = Posterior(method, variables, values, warnings=[failed] if found.failures else [], details=details)
    result.find_density = functools.cache(functools.partial(_declaring, variables))
    return result


def _declaring(variables: list[Variable]) -> Density:
    """A program that only declares the predicted outcomes, so that Stan expressions such as `sum(y)` can name them."""
    lines = []
    for variable in variables:
        shape = list(variable.shape)
        if not shape:
            kind = "int" if variable.integer else "real"
        elif variable.integer or len(shape) > 2:
            kind = f"array{shape} {'int' if variable.integer else 'real'}"
        else:
            kind = f"{'vector' if len(shape) == 1 else 'matrix'}{shape}"
        lines.append(f"{kind} {variable.name};")
    return Density.of(CompiledModel(f"generated quantities {{ {' '.join(lines)} }}"), Data())
