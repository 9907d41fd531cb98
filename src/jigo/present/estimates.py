"""Point estimates in a table, with standard errors and confidence intervals for the MLE."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from jigo.data.spelling import listing
from jigo.inference.optimise.estimates import Optimum
from jigo.inference.optimise.intervals import interval, method_named
from jigo.messages import estimates as say
from jigo.messages import tables
from jigo.messages.errors import NoAnswerError
from jigo.messages.text import Text
from jigo.posterior.variables import Index, Variable
from jigo.present.columns import Column
from jigo.present.table import Table


def estimates_table(
    optima: Sequence[Optimum], names: Sequence[str], prob: float, method: str, notes: Iterable[str], lang: str
) -> Table:
    parts = [optima[0].resolve(name) for name in names or optima[0].names]
    for optimum in optima[1:]:
        for name in names:
            optimum.resolve(name)
    method, notes, facts = method_named(method), list(notes), dict[str, float | str]()

    derived: dict[Text, list[str]] = {}

    def gathered(read: Callable[[Variable, Index], np.ndarray], rows: int = 1) -> np.ndarray:
        return np.hstack([np.reshape(read(*part), (rows, -1)) for part in parts])

    def ends(optimum: Optimum, variable: Variable, index: Index) -> np.ndarray:
        try:
            found = interval(optimum, variable, index, prob, method)
        except NoAnswerError as error:
            notes.append(error.message)
            return np.full((2, *variable.shape[len(index) :]), np.nan)
        for text, chosen in ((say.TRANSFORMED, found.transformed), (say.PROFILED, found.profiled)):
            if chosen.any() and method == "wald":
                derived.setdefault(text, []).append(variable.element_name(index))
        return found.limits

    labels = (name for variable, index in parts for name in variable.element_names(index, labelled=True))
    columns = [Column.text("variable", tables.VARIABLE, labels)]
    for optimum in optima:
        (values,) = gathered(lambda variable, index: optimum.value(variable.name)[index])
        columns.append(Column.numbers(optimum.kind, tables.POINT_ESTIMATES[optimum.kind], values))
        notes.append(say.HEIGHTS[optimum.kind](value=round(optimum.mode.value, 10) + 0.0))
        facts["log_likelihood" if optimum.kind == "mle" else "log_density"] = optimum.mode.value
        if optimum.kind == "mle":
            (errors,) = gathered(lambda variable, index: optimum.standard_error(variable.name)[index])
            limits = gathered(lambda variable, index: ends(optimum, variable, index), rows=2)
            heading = say.INTERVALS[method](percent=100 * prob)
            columns.append(Column.numbers("se", say.STANDARD_ERROR, errors, errors / 500))
            columns.append(Column.intervals("ci", heading, [list(limits)], (limits[1] - limits[0]) / 2000))
            facts |= {"probability": prob, "interval": method}
            notes += [text(names=listing(names)) for text, names in derived.items()]
            if (np.isnan(errors) & ~np.isnan(values)).any():
                notes.append(say.NO_ERROR)
    title = say.TITLES[tuple(optimum.kind for optimum in optima)]
    warnings = [warning for optimum in optima for warning in optimum.warnings]
    return Table(columns, title=title, notes=notes, warnings=warnings, facts=facts, lang=lang)
