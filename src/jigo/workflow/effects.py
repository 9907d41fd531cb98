"""What the expected outcome does as one column of the data changes, on average over the fit's rows.

These are the average predictive comparisons of Gelman and Pardoe (2007), also called average marginal effects.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jigo.data.declared import Origin
from jigo.data.levels import label_of, positions_in
from jigo.data.spelling import PLAIN_NUMBER, fold, listing, natural_order, suggestion
from jigo.inference.chains import stream
from jigo.messages import prediction as say
from jigo.messages import simulation
from jigo.messages.errors import DataError, NoAnswerError, UsageError
from jigo.posterior import GENERATED, Posterior, Variable
from jigo.workflow.observed import source_notes
from jigo.workflow.prediction import Predictor, probes_of
from jigo.workflow.rows.new_rows import Fitted, new_rows
from jigo.workflow.rows.reading import Reading
from jigo.workflow.rows.scenario import Scenario
from jigo.workflow.running import Progress, refusing

Table = Mapping[str, np.ndarray]  # numbers, or labels as objects
_KEY = (0, 5)
_STEP = 1e-4  # of a column's standard deviation: a central difference then errs by about 1e-8, and so does rounding
_CHUNK_VALUES = 2**20
_MOST_WORK = 1e9  # rows times draws, beyond which the draws are thinned
_MOST_GROUPS = 1000


@dataclass(frozen=True)
class Columns:
    """The fit's rows under the user's own names, and how other values of them become the program's data."""

    table: Table
    encode: Callable[[Table], tuple[object, Reading]]
    aliases: Mapping[str, str]  # from a variable to the column that it was read from
    outcomes: Sequence[str]

    def find(self, name: object) -> str:
        names = {fold(key): column for key, column in (*self.aliases.items(), *((x, x) for x in self.table))}
        if isinstance(name, str) and (found := name if name in self.table else names.get(fold(name))):
            return found
        hint = suggestion(str(name), self.table) or say.COLUMNS_ARE(names=listing(self.table))
        raise UsageError(say.NO_COLUMN(name=repr(name)[:60]) + hint)

    def scenario(self, fitted: Fitted, table: Table) -> Scenario:
        return new_rows(fitted, *self.encode(table))


def program_columns(fitted: Fitted) -> Columns:
    """Each data variable that has a value for each of the outcome's rows, and each column of such a matrix."""
    data, rows = fitted.density.data, next((axes[0] for axes in fitted.outcome_axes if axes), None)
    variables = [x for x in fitted.density.model.declared if x.sizes[:1] == (rows,) and x.rank <= 2]
    table, headings = dict[str, np.ndarray](), dict[str, Sequence[str]]()
    for variable in variables:
        name, values = variable.name, data[variable.name]
        own = data.origins.get(name, Origin()).columns
        if variable.rank == 1:
            labels = data.labels.get(name)
            headings[name] = own[:1] or (name,)
            table[headings[name][0]] = np.array(labels, object)[values - 1] if labels else values
            continue
        own = own or data.axis_labels(variable.sizes)[1] or ()
        headings[name] = own if len(own) == values.shape[1] else [f"{name}[,{k + 1}]" for k in range(values.shape[1])]
        table |= {x: column for x, column in zip(headings[name], values.T, strict=True) if x not in table}

    def encode(changed: Table) -> tuple[object, Reading]:
        count, arrays = len(next(iter(changed.values()))), {}
        for variable in variables:
            own = headings[variable.name]
            columns = [changed[x] if x in changed else np.full(count, table[x][0]) for x in own]
            arrays[variable.name] = columns[0] if variable.rank == 1 else np.reshape(columns, (len(own), count)).T
        return arrays, {}

    shown = {name: values for name, values in table.items() if not re.fullmatch(PLAIN_NUMBER, name)}
    aliases = {variable.name: headings[variable.name][0] for variable in variables if variable.rank == 1}
    return Columns(shown, encode, aliases, [x for name in fitted.optional for x in headings.get(name, ())])


def groups_of(columns: Columns, by: object, count: int) -> tuple[np.ndarray, list[str]]:
    """Each row's group, from 0, and the groups' labels. `by` names a column or several, or has a value for each row."""
    names = [by] if isinstance(by, str) else by
    is_named = isinstance(names, list | tuple) and len(names) != count and all(isinstance(x, str) for x in names)
    keys = [columns.table[columns.find(x)] for x in names] if is_named or isinstance(by, str) else [np.asarray(by)]  # type: ignore[attr-defined]
    if not keys or any(key.shape != (count,) for key in keys):
        raise UsageError(say.BAD_GROUPS(count=count))
    codes, levels = zip(*map(levels_of, keys), strict=True)
    present, groups = np.unique(np.transpose(codes), axis=0, return_inverse=True)
    if len(present) > _MOST_GROUPS:
        raise UsageError(say.TOO_MANY_GROUPS(count=len(present), most=_MOST_GROUPS))
    labels = [":".join(own[code] for own, code in zip(levels, row, strict=True)) for row in present]
    return groups.ravel(), labels


def levels_of(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Codes from 0, and the distinct values as labels: numbers in their order, and text in natural order."""
    distinct, codes = np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)
    labels = [label_of(value) for value in distinct.tolist()]
    if distinct.dtype.kind != "U":
        return codes, labels
    order = sorted(range(len(labels)), key=lambda k: natural_order(labels[k]))
    return np.argsort(order)[codes], [labels[k] for k in order]


def chosen_outcome(fitted: Fitted, columns: Columns, outcome: str | None) -> str:
    names = [source.name for source in fitted.outcomes.simulated]
    names = [name for name in names if outcome in (None, name, columns.aliases.get(name))]
    if len(names) != 1:
        raise UsageError(say.NAME_OUTCOME(names=listing(source.name for source in fitted.outcomes.simulated)))
    return names[0]


def average_effect(
    fitted: Fitted,
    columns: Columns,
    column: str,
    between: Sequence[object] | None,
    by: object,
    outcome: str | None,
    seed: int,
    progress: Progress | None,
) -> Posterior:
    """The mean over the rows, or over those of each group, of the slope or of the difference `between` two values."""
    fitted.outcomes.require_likelihood()
    column, name = columns.find(column), chosen_outcome(fitted, columns, outcome)
    values, (chains, length, dim) = columns.table[column], fitted.points.shape
    if column in columns.outcomes:
        raise UsageError(say.EFFECT_OF_OUTCOME(name=column))
    groups, labels = (np.zeros(len(values), int), []) if by is None else groups_of(columns, by, len(values))
    if between is None and values.dtype.kind != "f":
        if len(levels := levels_of(values)[1]) != 2:
            raise UsageError(say.NEEDS_BETWEEN(name=column, levels=listing(levels)))
        between = levels
    comparison = _Comparison(fitted, columns, column, name, groups, seed)
    if between is None:
        comparison.choose_slope()
        title = say.SLOPE(outcome=columns.aliases.get(name, name), name=column)
    else:
        low, high = _two_values(values, column, between)
        comparison.choose(np.full(len(values), low, values.dtype), np.full(len(values), high, values.dtype), 1.0)
        title = say.CONTRAST(
            outcome=columns.aliases.get(name, name), name=column, low=label_of(low), high=label_of(high)
        )
    draws = min(length, max(int(_MOST_WORK / len(values) / chains), 100))
    effects = comparison.at(fitted.points[:, np.arange(draws) * length // draws].reshape(chains * draws, dim), progress)
    effects = effects.reshape(chains, draws, *effects.shape[1 if labels else 2 :])
    categories = (fitted.density.data.labels.get(name),) if comparison.predictors[0].categories else ()
    variable = Variable(column, GENERATED, effects.shape[2:], labels=(*[tuple(labels)] * bool(labels), *categories))
    notes = [title, *source_notes(fitted.outcomes)]
    notes += [simulation.THINNED(kept=chains * draws, draws=chains * length)] if draws < length else []
    if (failures := int(np.isnan(effects).reshape(chains * draws, -1).any(axis=1).sum())) == chains * draws:
        raise NoAnswerError(simulation.NO_MEANS(reason=simulation.MEAN_UNDEFINED(name=name)))
    warnings = [say.EFFECT_FAILED(failures=failures, draws=chains * draws)] if failures else []
    return Posterior("effect", [variable], {column: effects}, seed=seed, warnings=warnings, details={"notes": notes})


def _two_values(values: np.ndarray, column: str, between: Sequence[object]) -> list[object]:
    if isinstance(between, str) or not np.iterable(between) or len(between := list(between)) != 2:
        raise UsageError(say.BAD_BETWEEN)
    if values.dtype == object:
        levels, asked = tuple(levels_of(values)[1]), [label_of(value) for value in between]
        if ((places := positions_in(levels, asked)) < 0).any():
            raise UsageError(say.NO_LEVEL(name=column, label=asked[places.argmin()], levels=listing(levels)))
        return [levels[place] for place in places]
    try:
        numbers = np.array(between, float)
    except (TypeError, ValueError):
        raise UsageError(say.BETWEEN_NUMBERS(name=column)) from None
    if not np.isfinite(numbers).all() or (numbers.astype(values.dtype) != numbers).any():
        raise UsageError(say.BETWEEN_NUMBERS(name=column))
    return numbers.tolist()


class _Comparison:
    """The difference of the expected outcome between two versions of a column, over `width`, by group."""

    def __init__(self, fitted: Fitted, columns: Columns, column: str, name: str, groups: np.ndarray, seed: int) -> None:
        self.fitted, self.columns, self.column, self.name, self.seed = fitted, columns, column, name, seed
        self.order, self.counts = np.argsort(groups, kind="stable"), np.bincount(groups)
        self.probes = probes_of(fitted.points)

    def choose(self, low: np.ndarray, high: np.ndarray, width: float) -> None:
        scenarios = [self.columns.scenario(self.fitted, {**self.columns.table, self.column: x}) for x in (low, high)]
        with refusing(simulation.NO_MEANS):
            self.predictors, self.width = [Predictor(x, self.probes, is_mean=True) for x in scenarios], width

    def choose_slope(self) -> None:
        """A central difference, or a one-sided one where the column touches a bound. Halving it must change nothing."""
        values = self.columns.table[self.column]
        step, failures = _STEP * (values.std() or abs(values[0]) or 1.0), []
        for down, up in ((1.0, 1.0), (-0.01, 0.02), (0.02, -0.01)):
            try:
                slopes = []
                for size in (2 * step, step):
                    self.choose(values - down * size, values + up * size, (down + up) * size)
                    slopes.append(self.at(self.probes, None))
            except DataError as error:
                failures.append(error)
                continue
            if np.allclose(
                slopes[0], slopes[1], rtol=0.01, atol=0.01 * np.nanmax(abs(slopes[1]), initial=1e-9), equal_nan=True
            ):
                return
            raise NoAnswerError(say.NO_SLOPE(name=self.column))
        raise failures[0]

    def at(self, points: np.ndarray, progress: Progress | None) -> np.ndarray:
        """(points, groups, ...). Both versions take the same random numbers for any latents that they draw."""
        step, parts = max(_CHUNK_VALUES // max(self.predictors[0].work, 1), 1), []
        runs = [predictor.chunks(points, stream(self.seed, *_KEY), step) for predictor in self.predictors]
        with refusing(simulation.NO_MEANS):
            for low, high in zip(*runs, strict=True):
                rows = high.values[self.name] - low.values[self.name]
                if rows.shape[1:2] != self.order.shape:
                    raise NoAnswerError(say.NOT_BY_ROW(name=self.name))
                drawn = low.drawn[self.name].reshape(len(self.order), -1).any(axis=1)
                rows[:, ~drawn] = 0.0
                parts.append(self._sums(rows) / self._sums(drawn.reshape(1, -1, *[1] * (rows.ndim - 2)) * self.width))
                if progress:
                    progress(sum(map(len, parts)), len(points), say.PREDICTING)
        return np.concatenate(parts)

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        if len(self.counts) == 1:
            return rows.sum(axis=1, keepdims=True)
        return np.add.reduceat(rows[:, self.order], np.cumsum(self.counts) - self.counts, axis=1)
