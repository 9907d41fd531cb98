"""The expected and the predicted outcome along one column, on average over the rows' other columns.

At each value of the column, the expected outcome is averaged over the fit's rows (a partial dependence curve, Friedman
2001), and the predictions for those rows are pooled. A series is shown at its own rows instead.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jigo.inference.chains import stream
from jigo.messages import prediction as say
from jigo.messages import simulation
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.workflow.effects import Columns, chosen_outcome, groups_of, levels_of
from jigo.workflow.prediction import Predictor, probes_of
from jigo.workflow.rows.new_rows import Fitted
from jigo.workflow.rows.plan import Dependence
from jigo.workflow.rows.scenario import Scenario
from jigo.workflow.running import Progress, refusing

MOST_GROUPS = 24
_KEY = (0, 6)
_GRID = 40
_SMOOTHING = 5  # points of the grid
_DRAWS, _POOLED = 1000, 4000  # for the expected band; and predictions pooled at each value, for the wider one
_MOST_ROWS = 8000  # of all the curves together
_MOST_KERNEL_ROWS = 120  # since a Gaussian process takes their cube


class Curve(NamedTuple):
    """One group's rows, and its bands: `expected` and `predicted` have the rows lower, middle and upper.

    For a categorical outcome, `expected` has a further axis of categories.
    """

    label: str
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    expected: np.ndarray | None
    predicted: np.ndarray | None


class Curves(NamedTuple):
    """With `levels`, the x of each curve holds codes into them."""

    curves: list[Curve]
    x_title: str
    y_title: str
    by_title: str
    levels: list[str]
    categories: list[str]
    is_binary: bool
    notes: list[str]


def curves_along(
    fitted: Fitted,
    columns: Columns,
    column: str,
    by: object,
    outcome: str | None,
    prob: float,
    seed: int,
    progress: Progress | None = None,
) -> Curves:
    fitted.outcomes.require_likelihood()
    column, name = columns.find(column), chosen_outcome(fitted, columns, outcome)
    values, observed = columns.table[column], fitted.density.values[name]
    if observed.shape != values.shape:
        raise NoAnswerError(say.NOT_BY_ROW(name=name))
    if column in columns.outcomes:
        raise UsageError(say.EFFECT_OF_OUTCOME(name=column))
    groups, labels = (np.zeros(len(values), int), [""]) if by is None else groups_of(columns, by, len(values))
    notes: list[str] = [say.SOME_GROUPS(shown=MOST_GROUPS, total=len(labels))] if len(labels) > MOST_GROUPS else []
    x, levels = levels_of(values) if values.dtype == object else (values, [])
    members = [np.flatnonzero(groups == k) for k in range(min(len(labels), MOST_GROUPS))]
    dependence = fitted.plan([fitted.outcome_axes[0][0]]).dependence
    if dependence is Dependence.ORDER:
        members = [rows[np.argsort(x[rows], kind="stable")] for rows in members]
        grids, scenario = [x[rows] for rows in members], fitted.own_rows()
        cells = [(rows[:, None], np.ones(1)) for rows in members]
    else:
        grids = [_grid(x[rows], bool(levels)) for rows in members]
        most = _MOST_KERNEL_ROWS if dependence is Dependence.KERNEL else _MOST_ROWS
        table, cells = _crossed(columns, column, members, grids, max(most // sum(map(len, grids)), 1))
        table[column] = np.array(levels, object)[table[column]] if levels else table[column]
        scenario = columns.scenario(fitted, table)
        notes += [say.AVERAGED] if any(len(weights) > 1 for _, weights in cells) else []
    means, draws = _simulate(fitted, scenario, name, seed, progress)
    ends, curves = [(1 - prob) / 2, 0.5, (1 + prob) / 2], []
    is_nominal = means is not None and means.ndim > 2
    is_binary = observed.dtype.kind == "i" and np.nanmin(draws) >= 0 and np.nanmax(draws) <= 1
    for label, rows, grid, (places, weights) in zip(labels, members, grids, cells, strict=False):
        averages = None if means is None else np.einsum("sgr...,r->sg...", means[:, places], weights)
        expected = None if averages is None else np.quantile(averages, ends, axis=0)
        picks = stream(seed, *_KEY).choice(len(weights), _POOLED, p=weights)
        pooled = draws[np.arange(_POOLED)[:, None] % len(draws), places.T[picks]]
        predicted = None if is_binary or is_nominal else np.quantile(pooled, ends, axis=0)
        if (
            predicted is not None
            and dependence is not Dependence.ORDER
            and len(grid) == _GRID
            and observed.dtype.kind == "f"
        ):
            centre = predicted[1] if expected is None else expected[1]
            predicted = centre + _smoothed(predicted - centre)
        curves.append(Curve(label, x[rows], observed[rows], grid, expected, predicted))
    count = means.shape[-1] if means is not None and is_nominal else 0
    categories = list(fitted.density.data.labels.get(name) or map(str, range(1, count + 1)))[:count]
    y_title = columns.aliases.get(name, name)
    return Curves(curves, column, y_title, by if isinstance(by, str) else "", levels, categories, is_binary, notes)


def _smoothed(distances: np.ndarray) -> np.ndarray:
    """A running mean along each row, which takes the Monte Carlo error out of a band's edges."""
    reach = _SMOOTHING // 2
    extended = np.pad(distances, ((0, 0), (reach, reach)), mode="reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(extended, _SMOOTHING, axis=1).mean(axis=-1)


def _grid(x: np.ndarray, is_labelled: bool) -> np.ndarray:
    distinct = np.unique(x)
    if is_labelled or x.dtype.kind == "i" or len(distinct) <= 2:
        return distinct if is_labelled else distinct[:: len(distinct) // _GRID + 1]
    return np.linspace(distinct[0], distinct[-1], _GRID)


def _crossed(
    columns: Columns, column: str, members: list[np.ndarray], grids: list[np.ndarray], most: int
) -> tuple[dict[str, np.ndarray], list[tuple[np.ndarray, np.ndarray]]]:
    """Up to `most` kinds of row from each group, at each value of its grid.

    For each group it gives the places of those rows in the table, (grid, kinds), and the kinds' weights.
    """
    others = [values for name, values in columns.table.items() if name != column and name not in columns.outcomes]
    codes = np.transpose([np.zeros(len(columns.table[column])), *(levels_of(values)[0] for values in others)])
    taken, values, cells, start = [], [], [], 0
    for rows, grid in zip(members, grids, strict=True):
        _, first, kinds, counts = np.unique(codes[rows], True, True, True, axis=0)
        if len(first) > most:  # an even sample of the rows in sorted order, which is close to a stratified one
            middles = ((np.arange(most) + 0.5) * len(rows) / most).astype(int)
            first, counts = np.argsort(kinds.ravel(), kind="stable")[middles], np.ones(most, int)
        taken.append(np.tile(rows[first], len(grid)))
        values.append(np.repeat(grid, len(first)))
        cells.append((start + np.arange(len(taken[-1])).reshape(len(grid), -1), counts / counts.sum()))
        start += len(taken[-1])
    table = {name: own[np.concatenate(taken)] for name, own in columns.table.items()}
    return table | {column: np.concatenate(values)}, cells


def _simulate(
    fitted: Fitted, scenario: Scenario, name: str, seed: int, progress: Progress | None
) -> tuple[np.ndarray | None, np.ndarray]:
    """The means, where the family has one, and the draws, each (points, rows)."""
    rows, probes = fitted.points.reshape(np.prod(fitted.points.shape[:2]), -1), probes_of(fitted.points)
    rows, means = rows[np.linspace(0, len(rows) - 1, min(len(rows), _DRAWS)).astype(int)], None
    with refusing(simulation.NO_SIMULATION):
        draws = Predictor(scenario, probes).at(rows, stream(seed, *_KEY), progress).values[name]
    with suppress(NoAnswerError):
        means = _without_failures(
            Predictor(scenario, probes, is_mean=True).at(rows, stream(seed, *_KEY), progress).values[name]
        )
    return means, _without_failures(draws)


def _without_failures(values: np.ndarray) -> np.ndarray:
    has_failed = np.isnan(values).reshape(len(values), -1).all(axis=1)
    if has_failed.all():
        raise NoAnswerError(simulation.ALL_FAIL(cause=""))
    return values[~has_failed]
