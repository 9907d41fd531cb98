"""How a fit's program takes other rows: what it keeps from the fit, and whether its rows depend on one another.

The rewriting in `summaries` decides from the program. This module then checks by behaviour: the fit's own rows, given
as new data, must have the distribution that they had.
"""

from __future__ import annotations

import weakref
from collections.abc import Collection, Mapping
from enum import Enum
from functools import cached_property

import numpy as np

from jigo.data import Data
from jigo.inference.chains import stream
from jigo.lowering.simulation.descriptions import Fingerprints
from jigo.lowering.simulation.outcomes import FITTED, Outcomes
from jigo.messages import prediction as say
from jigo.messages.errors import DataError, EvaluationError, NoAnswerError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.workflow.rows.axes import row_axes
from jigo.workflow.rows.scenario import Scenario, complete, leading_block, padded
from jigo.workflow.rows.summaries import keep_summaries, twin_names
from jigo.workflow.running import refusing

Size = int | str
_TOLERANCE = 1e-7  # relative: row compression and the order of sums move a total by far less
_REWRITTEN: weakref.WeakKeyDictionary[CompiledModel, dict[object, CompiledModel | None]] = weakref.WeakKeyDictionary()


class Dependence(Enum):
    """Among the rows, given the parameters that they share."""

    NONE = "each row has its distribution wherever it stands"
    KERNEL = "a matrix ties every row to every other, as in a Gaussian process"
    ORDER = "a row's distribution depends on its position, or on earlier rows"


class RowPlan:
    """For data in which `sizes` count other rows, and in which the arrays along `others` change too.

    `probes` are a few of the fit's points, at which behaviour is checked.
    """

    def __init__(
        self,
        fitted: Density,
        outcomes: Outcomes,
        probes: np.ndarray,
        sizes: Collection[Size],
        others: Collection[Size] = (),
        with_generated: bool = False,
    ) -> None:
        self.fitted, self.probes, self.sizes = fitted, probes, frozenset(sizes)
        self.declared, self.axes = fitted.model.declared, row_axes(fitted.model.program, self.sizes)
        self.model = _keeping_summaries(fitted.model, self.sizes | frozenset(others), with_generated)
        self.outcomes = Outcomes(self.model, outcomes.stated, known=False, guess=outcomes.guess)
        self.original = outcomes

    def bind(self, data: Data) -> Density:
        twins = {FITTED + name: self.fitted.data[name] for name in twin_names(self.model.program)}
        return Density.of(self.model, Data({**data, **twins}, data.labels, data.origins), self.fitted.seed)

    @property
    def parameters(self) -> list[Output]:
        """Those that have an element for each row."""
        return [output for output in self.fitted.parameters if any(self.axes.of_variable(output.declaration))]

    def count(self, size: Size) -> int:
        return size if isinstance(size, int) else int(self.fitted.data[size])

    def take(self, rows: Mapping[Size, np.ndarray]) -> Data:
        """The fit's data with just these rows, counted from 0."""
        old = self.fitted.data
        arrays = dict(old) | {size: np.array(len(rows[size])) for size in rows if isinstance(size, str)}
        for variable in self.declared:
            for axis, size in enumerate(variable.sizes):
                if size is not None and size in rows:
                    arrays[variable.name] = arrays[variable.name].take(rows[size], axis)
        return Data(arrays, {key: labels for key, labels in old.labels.items() if key not in rows})

    @cached_property
    def dependence(self) -> Dependence:
        try:
            if self._is_additive():
                return Dependence.NONE
        except (DataError, EvaluationError):  # the data has no valid subsets, as when one array indexes another's rows
            if not (self.original.conditioned_on or self.parameters or self._has_kernel()):
                return Dependence.NONE
        return Dependence.KERNEL if self._has_kernel() else Dependence.ORDER

    def _has_kernel(self) -> bool:
        program = self.fitted.model.program
        return any(
            argument.type.base == "matrix" and all(self.axes.of(argument))
            for node in tree.walk(*program.transformed_data, *program.transformed_parameters, *program.model)
            if isinstance(node, tree.Call) and node.name.startswith(("multi_", "cholesky_decompose"))
            for argument in node.arguments
        )

    def _is_additive(self) -> bool:
        """Whether each term's totals over two parts of the shuffled rows add up to its total over all."""
        orders = {size: stream(0).permutation(self.count(size)) for size in self.sizes}
        if any(isinstance(size, int) for size in orders):  # rows that are counted in the program can only be shuffled
            parts = [{size: np.roll(np.arange(len(order)), 1) for size, order in orders.items()}]
        elif min(map(len, orders.values()), default=0) > 1:
            parts = [{size: np.array_split(order, 2)[k] for size, order in orders.items()} for k in (0, 1)]
        else:
            return True
        totals = []
        for rows in parts:
            density = self.bind(self.take(rows))
            if (points := self._probes_for(density, rows)) is None:
                return False
            totals.append(density.term_totals(points))
        whole, own = self.fitted.term_totals(self.probes), {output.declaration for output in self.parameters}
        checked = [x.index for x in self.original.terms if x in self.original.likelihood or own & x.reach.parameters]
        slack = _TOLERANCE * (1 + np.abs(totals).sum(axis=0))
        is_right = (abs(sum(totals) - whole) <= slack) | (abs(totals - whole) <= slack).all(axis=0)
        return bool(is_right[:, checked].all())

    def _probes_for(self, density: Density, rows: Mapping[Size, np.ndarray]) -> np.ndarray | None:
        """With each row's own parameters following it; None if some lie between rows, as T - 1 innovations do."""
        if not self.parameters:
            return self.probes if density.dim == self.fitted.dim else None
        values, by_count = self.fitted.constrain(self.probes, False), {self.count(x): rows[x] for x in rows}
        for output in self.parameters:
            for axis in np.flatnonzero(self.axes.of_variable(output.declaration)):
                if output.shape[axis] not in by_count:
                    return None
                values[output.name] = values[output.name].take(by_count[output.shape[axis]], axis + 1)
        if any(values[output.name].shape[1:] != output.shape for output in density.parameters):
            return None
        return complete(density, self.outcomes, values, {}, stream(0))

    def require_causal(self) -> None:
        """Refuse unless the first rows have, alone, the distributions that they have among all."""
        if any(isinstance(size, int) for size in self.sizes):
            return
        orders = {size: np.arange(self.count(size)) for size in self.sizes}
        with refusing(say.ROWS_TIED):
            _require_alike(self._of_fit(), self._of_rows({size: rows[:-1] for size, rows in orders.items()}))
        shuffled = {size: stream(0).permutation(rows) for size, rows in orders.items()}
        try:  # in the fit's own order, a rank among sorted values would pass
            whole, half = (
                self._of_rows({x: rows[: len(rows) // k + 1] for x, rows in shuffled.items()}) for k in (1, 2)
            )
        except (DataError, EvaluationError):
            return
        with refusing(say.ROWS_TIED):
            _require_alike(whole, half)

    def _of_fit(self) -> dict[str, np.ndarray]:
        return _fingerprints(self.fitted, self.original, self.probes)

    def _of_rows(self, rows: Mapping[Size, np.ndarray]) -> dict[str, np.ndarray]:
        density, points = self.bind(self.take(rows)), self.probes
        if self.parameters:
            values = self.fitted.constrain(points, False)
            first = {output.name: padded(values[output.name], output.shape) for output in density.parameters}
            points = complete(density, self.outcomes, first, {}, stream(0))
        return _fingerprints(density, self.outcomes, points)

    def continued(self, new: Data) -> Scenario:
        """The new rows after the fit's, to be predicted given those."""
        old, arrays = self.fitted.data, dict(new)
        for variable in self.declared:
            if variable.name in self.sizes:
                arrays[variable.name] = old[variable.name] + new[variable.name]
            elif axes := [axis for axis, size in enumerate(variable.sizes) if size in self.sizes]:
                if len(axes) > 1 or isinstance(variable.sizes[axes[0]], int):
                    raise NoAnswerError(say.CANNOT_LENGTHEN(name=variable.name))
                arrays[variable.name] = np.concatenate([old[variable.name], new[variable.name]], axes[0])
        labels = {key: names for key, names in new.labels.items() if key not in self.sizes}
        scenario = self.lengthened(self.fitted, self.bind(Data(arrays, labels)))
        if self.dependence is not Dependence.NONE:
            points = scenario.points(self.probes, stream(0))
            with refusing(say.ROWS_TIED):
                _require_alike(self._of_fit(), _fingerprints(scenario.density, self.outcomes, points))
        return scenario

    def lengthened(self, shorter: Density, longer: Density) -> Scenario:
        """From the points of a density to those of one with more rows."""
        drawn = {
            after.name: ~leading_block(before.shape, after.shape)
            for before, after in zip(shorter.parameters, longer.parameters, strict=True)
            if before.shape != after.shape
        }
        past = {source.name: shorter.values[source.name].shape for source in self.outcomes.simulated}
        return Scenario(shorter, longer, self.outcomes, drawn, past)


def _fingerprints(density: Density, outcomes: Outcomes, points: np.ndarray) -> dict[str, np.ndarray]:
    arrays = {source.name: density.values[source.name] for source in outcomes.simulated}
    ends = np.cumsum([0, *(array.size for array in arrays.values())])
    batch = density.run(density.prepare(Fingerprints, outcomes), points, ends[-1], np.zeros(ends[-1]))
    if batch.error:
        raise batch.error
    parts = np.split(batch.out, ends[1:-1], axis=1)
    return {name: part.reshape(len(points), *arrays[name].shape) for name, part in zip(arrays, parts, strict=False)}


def _require_alike(before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]) -> None:
    """Refuse unless the rows that both have are distributed alike."""
    for name, values in before.items():
        shared = tuple(map(slice, np.minimum(values.shape, after[name].shape)))
        slack = _TOLERANCE * np.nanmax(abs(values), initial=0.0)
        if not np.allclose(values[shared], after[name][shared], 0, slack, equal_nan=True):
            raise NoAnswerError(say.LATER_ROWS_MATTER(name=name))


def _keeping_summaries(model: CompiledModel, sizes: frozenset[Size], with_generated: bool) -> CompiledModel:
    known, key = _REWRITTEN.setdefault(model, {}), (sizes, with_generated)
    if key not in known:
        program = keep_summaries(model.program, row_axes(model.program, sizes), with_generated) if sizes else None
        known[key] = CompiledModel(program) if program else None
    return known[key] or model
