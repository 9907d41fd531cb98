"""A model frame as a table of its own, with the bindings that feed the program's data block from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jigo.data.declared import Labels
from jigo.data.spelling import tidy
from jigo.data.table import DataTable
from jigo.formula.frame import Frame
from jigo.formula.rows import Factor, Numbers
from jigo.messages import formula as say
from jigo.messages.errors import DataError


class Binding(NamedTuple):
    """`columns` and `levels` are the options of `Model.read`."""

    table: DataTable
    columns: dict[str, str | Sequence[str]]
    levels: dict[str, Labels]


def bind_frame(frame: Frame, source: DataTable, complete: NDArray[np.intp]) -> Binding:
    """The frame holds the `complete` rows of the source. In its other rows, the new columns are left empty.

    The source's own columns stay too, for `by=` and for any data that a user adds to the program.
    """
    made: dict[str, pl.Series] = {}
    columns: dict[str, str | Sequence[str]] = {}
    levels: dict[str, Labels] = {}

    def add(label: str, values: pl.Series) -> str:
        if not made.setdefault(label := tidy(label), values).equals(values):
            raise DataError(say.SAME_LABEL(label=label))
        return label

    def add_matrix(name: str, labels: Sequence[str], values: Numbers) -> None:
        if labels:
            columns[name] = [add(label, pl.Series(column)) for label, column in zip(labels, values.T, strict=True)]

    for predictor in frame.predictors:
        add_matrix(f"X{predictor.suffix}", *predictor.population)
        for smooth in predictor.smooths:
            add_matrix(f"Z_{smooth.name}", *smooth.basis)
        for term in predictor.effects:
            if not term.is_intercept_only:
                add_matrix(f"Z_{term.name}", term.scale_labels, term.matrix.values)
            elif term.scale_labels:
                levels[f"K_{term.name}"] = term.scale_labels
        if predictor.offset is not None:
            columns[f"offsets{predictor.suffix}"] = add(f"offset({predictor.parameter})", pl.Series(predictor.offset))
    for grouping in frame.groupings:
        title = grouping.factor.name
        columns[grouping.name] = add(f"factor({title})" if title in made else title, _as_labels(grouping.factor))
    outcome = frame.outcome
    for name, label, values in (("trials", "trials()", outcome.trials), ("censored", "cens()", outcome.censoring)):
        if values is not None:
            columns[name] = add(label, pl.Series(values))
    if outcome.categories:
        names = outcome.categories
        thresholds = tuple(str(number) for number in range(1, len(names)))
        levels["C_free"] = thresholds if frame.family.name == "cumulative" else names[1:]
    if outcome.values is not None:
        series = pl.Series(outcome.values)
        if outcome.categories:
            series = _as_labels(Factor("", outcome.values.astype(np.int64) - 1, outcome.categories, ordered=True))
        columns[frame.outcome_name] = add(frame.outcome_title, series)
    if len(complete) < len(source.rows):
        places = pl.repeat(None, len(source.rows), dtype=pl.Int64, eager=True).scatter(complete, range(len(complete)))
        made = {label: values.gather(places) for label, values in made.items()}
    kept = [(name, values) for name, values in zip(source.names, source.columns, strict=True) if tidy(name) not in made]
    names, contents = zip(*made.items(), *kept, strict=True)
    return Binding(replace(source, names=names, columns=contents), columns, levels)


def _as_labels(factor: Factor) -> pl.Series:
    """An Enum keeps its levels' order, and also the levels that no row has."""
    labels = pl.Series(factor.levels, dtype=pl.Enum(factor.levels) if factor.ordered else pl.Categorical)
    return labels.gather(factor.codes)
