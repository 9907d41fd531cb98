"""The log likelihood of each unit at each draw: from the likelihood's terms, or from the program's own variable."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jigo.compiler.runtime.native import Prepared
from jigo.data.declared import element_name
from jigo.data.spelling import suggestion
from jigo.inference.chains import stream
from jigo.lowering.entry import Entry
from jigo.lowering.points import Gradient, LogDensity
from jigo.lowering.simulation.outcomes import Outcomes, Stated, quoted, reads
from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.units import LeftOut, Pointwise
from jigo.messages import comparing as say
from jigo.messages import simulation
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.workflow.observed import Observed, observed, on_scale, scale_notes
from jigo.workflow.running import Progress, refusing, survey
from jigo.workflow.scale import Scale, find_scale

Columns = slice | Sequence[int] | np.ndarray
_CHUNK_VALUES = 2**22
_CHUNK_DRAWS = 63  # few enough to stay in the cache, and to run with no thread of their own


class Slots(NamedTuple):
    """The compiled units: `members` gives, for each, the unit that it counts towards, or -1."""

    partition: Partition
    members: np.ndarray


class Units:
    """`description` says what one unit is. Where units are cells of outcomes, they come in the cells' order.

    `cells` gives each cell of the outcomes, side by side and row-major, its unit or -1; it is None if that is unknown.
    """

    are_independent = True  # given the parameters

    def __init__(
        self, density: Density, outcomes: Outcomes, point: np.ndarray, by: object = None, from_terms: bool = False
    ) -> None:
        """With `from_terms`, the program's own `log_lik` is passed over."""
        self.density, self.outcomes, self.point, self.by = density, outcomes, point, by
        self.offsets: np.ndarray | float = 0.0  # the log Jacobians that put each unit on the scale of the data
        self.doubt: str | None = None  # why the likelihood may not be a normalised density of the data
        self.warnings: list[str] = []
        self.integral: Callable[[np.ndarray, int], np.ndarray] | None = None  # stands in for `at`
        self.repeats = 1  # how many points `at` takes the likelihood at, for each that it is given
        self.slots: Slots | None = None
        self.cells: np.ndarray | None = None
        self.labels: list[str] | None = None
        self.notes: list[str] = []
        outputs = {output.name: output for output in density.outputs if output.free is None and output.size > 1}
        is_outcome, is_output = isinstance(by, str) and self._is_outcome(by), isinstance(by, str) and by in outputs
        self.variable: Output | None = (
            None if is_outcome or from_terms else outputs.get(str(by) if is_output else "log_lik")
        )
        self.groups: np.ndarray | None = None  # of the variable's elements
        if self.variable:
            self.count, self.description = self.variable.size, say.ONE_ELEMENT(name=self.variable.name)
            self.shape = self.variable.shape
        else:
            outcomes.roles.require_known()
            outcomes.require_likelihood()
            if term := outcomes.censored():
                raise NoAnswerError(simulation.CENSORED(where=quoted(term)))
            self._find(may_trust=by is not None)
        if by is not None and not (is_outcome or is_output):
            self._group(by)
        if self.count < 2:
            if by is None and self.count:
                raise NoAnswerError(say.ONE_UNIT(where=quoted(outcomes.likelihood[0])))
            raise NoAnswerError(say.TOO_FEW_UNITS(count=self.count))
        self.observed: Observed = observed(density, outcomes, None if self.cells is None else self.cells >= 0)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process surveys the units again."""
        outcomes, from_terms = self.outcomes, self.variable is None
        return _units_again, (self.density, outcomes.stated, outcomes.guess, self.point, self.by, from_terms)

    def __copy__(self) -> Units:
        twin = object.__new__(Units)
        vars(twin).update(vars(self))
        return twin

    def put_on_scale(self, scale: Scale) -> None:
        is_aligned = self.cells is not None and self.sources == [source.name for source in self.outcomes.simulated]
        if scale.log_jacobians is not None and scale.log_jacobians.any():
            if is_aligned and self.cells is not None:
                self.offsets = np.bincount(self.cells + 1, scale.log_jacobians, self.count + 1)[1:]
            else:
                scale = scale._replace(log_jacobians=None)
        self.observed, notes = on_scale(
            self.density, self.outcomes, scale, None if self.cells is None else self.cells >= 0
        )
        self.notes, self.doubt = self.notes + notes, scale.doubt

    def _is_outcome(self, name: str) -> bool:
        known = self.outcomes.origins or {variable for term in self.outcomes.likelihood for variable in term.reach.data}
        return any(variable.name == name and name in self.density.values for variable in known)

    def _find(self, may_trust: bool) -> None:
        try:
            with refusing(say.NO_UNITS):
                self._survey(Partition(self.outcomes))
        except NoAnswerError:
            if not may_trust:
                raise
            with refusing():
                self._survey(Partition(self.outcomes, trusted=True))
            self.notes.append(say.UNCHECKED)

    def _survey(self, partition: Partition) -> None:
        density = self.density
        arrays = [density.values[source.name] for source in partition.watched]
        owners, is_scored = survey(density, partition, self.point)
        parts, total = np.split(owners, np.cumsum([array.size for array in arrays])), len(is_scored)
        # The readers are in Stan's order, which is each array's own order in memory.
        readers = [
            np.ndarray(array.shape, np.int64, part, strides=array.strides).ravel()
            for array, part in zip(arrays, parts, strict=False)
        ]
        cells = np.concatenate([np.empty(0, np.int64), *readers])
        first = np.arange(total) + len(cells)
        np.minimum.at(first, cells[cells >= 0], np.flatnonzero(cells >= 0))
        order = np.flatnonzero(is_scored)[np.argsort(first[is_scored])]
        members = np.full(total + 1, -1)
        members[order] = np.arange(len(order))
        self.slots, self.count, self.shape = Slots(partition, members[:-1]), len(order), (len(order),)
        self.description = say.ONE_INCREMENT
        if arrays and (first[order] < len(cells)).any():
            self.cells, self.sources = members[cells], [source.name for source in partition.watched]
            is_single = (self.cells >= 0).sum() == self.count
            self.description = (say.ONE_VALUE if is_single else say.SOME_VALUES)(names=", ".join(self.sources))
            if len(arrays) == 1 and arrays[0].size == self.count and is_single:
                self.shape = arrays[0].shape

    def _group(self, by: object) -> None:
        values, data = self.density.values, self.density.data
        read_as = {origin.columns[0]: name for name, origin in data.origins.items() if len(origin.columns) == 1}
        title, by = by, read_as.get(by, by) if isinstance(by, str) and by not in values else by
        if isinstance(by, str) and by not in values:
            names = [*values, *(output.name for output in self.density.outputs if output.free is None)]
            raise UsageError(say.UNKNOWN_BY(name=by) + suggestion(by, names))
        keys = np.asarray(values[by] if isinstance(by, str) else by)
        if keys.size != self.count and self.cells is not None and len(self.sources) == 1:
            shape = values[self.sources[0]].shape
            if keys.ndim and keys.shape == shape[: keys.ndim]:  # one key for each row, or for each cell
                spread = np.repeat(keys.ravel(), math.prod(shape[keys.ndim :]))[self.cells >= 0]
                keys = np.empty(self.count, keys.dtype)
                keys[self.cells[self.cells >= 0]] = spread
                if np.any(keys[self.cells[self.cells >= 0]] != spread):
                    raise UsageError(say.BY_SPLITS_UNIT)
        if keys.size != self.count:
            raise UsageError(say.BY_SIZE(count=self.count, size=keys.size))
        distinct, groups = np.unique(
            keys.ravel().astype(str) if keys.dtype == object else keys.ravel(), return_inverse=True
        )
        named = data.labels.get(by) if isinstance(by, str) else None
        self.labels = [named[key - 1] if named else str(key) for key in distinct.tolist()]
        self.count, self.shape, regroup = len(distinct), distinct.shape, np.append(groups, -1)
        self.description = say.ONE_GROUP(name=title if isinstance(title, str) else "by")
        if self.slots:
            self.slots = self.slots._replace(members=regroup[self.slots.members])
        self.cells, self.groups = None if self.cells is None else regroup[self.cells], groups

    def names(self, units: np.ndarray | None = None) -> list[str]:
        """As in `y[3]`, after the unit's first cell; else its label, or its number from 1."""
        units = np.arange(self.count) if units is None else units
        if self.labels:
            return [self.labels[unit] for unit in units]
        if self.variable:
            return [element_name(self.variable.name, _index(int(unit), self.shape)) for unit in units]
        cells = np.full(1, -1) if self.cells is None else self.cells
        found = {
            unit: rest for unit, *rest in zip(*np.unique(cells, return_index=True, return_counts=True), strict=True)
        }
        return [self._cell_name(*found[unit]) if unit in found else str(unit + 1) for unit in units]

    def _cell_name(self, cell: int, count: int) -> str:
        for source in self.sources:
            if cell < (array := self.density.values[source]).size:
                break
            cell -= array.size
        return element_name(source, _index(cell, array.shape)[: 1 if count > 1 else None])

    @property
    def chunk(self) -> int:
        """How many points to pass to `at` at once."""
        width = sum(output.size for output in self.density.outputs) if self.variable else len(self.slots.members)  # type: ignore[union-attr]
        return max(min(_CHUNK_VALUES // (width * self.repeats), _CHUNK_DRAWS), 1)

    def at(self, points: np.ndarray, key: int = 0) -> np.ndarray:
        """The log likelihoods, (points, units). `key` chooses the random numbers of the generated quantities."""
        if self.integral:
            return self.integral(points, key)
        if self.variable:
            values = self.density.generate(points, stream(0, key)).values[self.variable.name].reshape(len(points), -1)
            return values if self.groups is None else _summed(values, self.groups, self.count)
        assert self.slots is not None
        partition, members = self.slots
        with refusing(say.NO_UNITS):
            out = self.density.run(self.density.prepare(Pointwise, partition), points, len(members), [len(members)]).out
        return (
            out
            if len(members) == self.count and (members[:-1] < members[1:]).all() and members[0] == 0
            else _summed(out, members, self.count)
        )

    def matrix(
        self, points: np.ndarray, columns: Columns = slice(None), progress: Progress | None = None
    ) -> np.ndarray:
        """As `at`, for some of the units, with memory for little more than the result."""
        result, step = np.empty((len(points), len(np.arange(self.count)[columns])), order="F"), self.chunk
        for start in range(0, len(points), step):
            result[start : start + step] = self.at(points[start : start + step], start)[:, columns]
            if progress:
                progress(start, len(points), say.SCORING)
        return result

    def held_out(self, points: np.ndarray, units: np.ndarray) -> np.ndarray:
        """The log density of each of these units, given the points and all the other units."""
        return self.matrix(points, units)

    def without(self, units: int | np.ndarray) -> Density:
        assert self.slots is not None
        return _Without(self.density, self.slots.partition, np.isin(self.slots.members, units))


def _units_again(
    density: Density, stated: Stated, guess: str | None, point: np.ndarray, by: object, from_terms: bool
) -> Units:
    return Units(density, Outcomes(density.model, stated, known=False, guess=guess), point, by, from_terms)


def checked_units(density: Density, outcomes: Outcomes, probes: np.ndarray, by: object) -> Units:
    """The units on the scale of the data. A program's `log_lik` is first held against its model block."""
    units = Units(density, outcomes, probes[0], by)
    is_named = units.variable is not None and isinstance(by, str) and by == units.variable.name
    if units.variable is None:
        units.put_on_scale(find_scale(density, outcomes, probes))
    else:
        units = _reconciled(units, probes, is_named)
    if outcomes.conditioned_on or _has_series(outcomes):
        units.notes.append(say.USES_FUTURE)
    return units


def _has_series(outcomes: Outcomes) -> bool:
    """Whether some latent follows its own other elements, or gathers them in a running sum."""
    latents, verdicts = set(outcomes.roles.latents), outcomes.roles.verdicts
    is_chained = any(
        part.variable in x.term.argument_reach.parameters
        for x in verdicts
        if x.term.density
        for part in x.subjects
        if part.variable in latents
    )
    calls = (node for node in tree.walk(*outcomes.needed_by(outcomes.likelihood)) if isinstance(node, tree.Call))
    return is_chained or any(call.name == "cumulative_sum" and reads(call) & latents for call in calls)


def _reconciled(given: Units, probes: np.ndarray, is_named: bool) -> Units:
    """The likelihood's own units where the variable holds just those, or contradicts them; else the variable's."""
    density, outcomes, variable = given.density, given.outcomes, given.variable
    assert variable is not None
    try:
        own = Units(density, outcomes, given.point, None if is_named else given.by, from_terms=True)
        own.put_on_scale(find_scale(density, outcomes, probes))
    except (NoAnswerError, UsageError):
        given.notes += scale_notes(outcomes)
        return given
    theirs, ours = given.at(probes), own.at(probes)
    for offsets in (own.offsets, 0.0):
        if theirs.shape == ours.shape and np.allclose(theirs, ours + offsets):
            own.description = given.description
            return own
        if np.allclose(theirs.sum(axis=1), (ours + offsets).sum(axis=1)):  # the same likelihood, in other units
            is_whole = np.array_equal(offsets, own.offsets) or not np.any(own.offsets)
            given.observed, given.doubt = own.observed if is_whole else given.observed, own.doubt
            given.notes += [] if is_whole else scale_notes(outcomes)
            return given
    gaps = theirs.sum(axis=1) - ours.sum(axis=1)
    may_be_integrated = outcomes.roles.latents and np.ptp(gaps) > 1e-6 * (1 + abs(gaps).max())
    if is_named or may_be_integrated:
        return given
    disagreement = say.LOG_LIK_DISAGREES(name=variable.name)
    if own.count == given.count or outcomes.tails:
        own.warnings.append(disagreement + say.MODEL_BLOCK_USED(name=variable.name))
        return own
    given.doubt = disagreement
    return given


def _index(position: int, shape: tuple[int, ...]) -> list[int]:
    return list(map(int, np.unravel_index(position, shape)))


def _summed(values: np.ndarray, members: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(members, kind="stable")[(members < 0).sum() :]
    chosen = values.take(order, axis=1)
    return (
        chosen
        if len(order) == count
        else np.add.reduceat(chosen, np.searchsorted(members[order], np.arange(count)), axis=1)
    )


class _Without(Density):
    """A density that omits some units. Their flags lie in memory after the weights, where compiled code finds them."""

    def __init__(self, whole: Density, partition: Partition, omitted: np.ndarray) -> None:
        vars(self).update(vars(whole))
        self.partition, self.omitted = partition, omitted
        self._weigh(whole.weights, whole.skipped)

    def _weigh(self, weights: np.ndarray, skipped: tuple[int, ...]) -> None:
        super()._weigh(np.concatenate([weights, [len(self.omitted)], self.omitted])[: len(weights)], skipped)

    def prepare(self, kind: type[Entry], *options: Hashable) -> Prepared:
        is_density = kind in (Gradient, LogDensity)
        return super().prepare(LeftOut, self.partition, *options) if is_density else super().prepare(kind, *options)

    def shared(self, cores: int, chains: int) -> Density:
        return self

    def __copy__(self) -> Density:
        return _Without(self, self.partition, self.omitted)
