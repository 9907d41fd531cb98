"""What a program asks of its data, and what it was given, as a table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jigo.data import Data, Declared, Origin
from jigo.data.spelling import listing
from jigo.messages import tables as say
from jigo.present.columns import Column, rounded
from jigo.present.table import Table


def data_table(declared: Sequence[Declared], data: Data | None, title: str, lang: str) -> Table:
    """Without data, the shapes are as declared."""
    shapes = [variable.sizes if data is None else data[variable.name].shape for variable in declared]
    columns = [
        Column.text("variable", say.VARIABLE, (variable.name for variable in declared)),
        Column.text("type", say.TYPE, ("int" if variable.integer else "real" for variable in declared)),
        Column.text("shape", say.SHAPE, (" x ".join("?" if n is None else str(n) for n in shape) for shape in shapes)),
    ]
    if data is not None:
        origins = (data.origins.get(variable.name, Origin()) for variable in declared)
        columns.append(Column.text("values", say.VALUES, (_values(variable, data) for variable in declared)))
        columns.append(Column.text("source", say.SOURCE, map(_source, origins)))
    return Table(columns, title=title, notes=data.notes if data else (), lang=lang)


def _values(variable: Declared, data: Data) -> str:
    values = data[variable.name]
    if variable.rank and (labels := data.labels.get(variable.name)):
        return say.LEVELS(count=len(labels), labels=listing(labels, 5))
    if values.size <= 1:
        return "".join(rounded(value) for value in values.ravel().tolist())
    low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    error = (high - low) / 100 if values.dtype.kind == "f" and high - low < 1e-4 * abs(high) else np.nan
    return say.RANGE(low=rounded(low, error), high=rounded(high, error))


def _source(origin: Origin) -> str:
    if origin.inferred:
        return say.INFERRED
    columns = ", ".join(origin.columns)
    return (
        say.FROM_COLUMNS(source=origin.source, columns=columns)
        if origin.source and columns
        else origin.source or columns
    )
