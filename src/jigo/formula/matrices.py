"""Design matrices, with treatment contrasts. formulaic decides which columns each term has."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

import formulaic
import numpy as np
import pandas as pd

from jigo.data.spelling import listing
from jigo.formula.functions import Basis, Evaluation, Value, with_levels
from jigo.formula.parsing import MOST_TERMS, Terms
from jigo.formula.rows import Factor, Numbers, Rows
from jigo.formula.syntax import Variable
from jigo.messages import formula as say
from jigo.messages.errors import DataError, LimitError

INTERCEPT = "Intercept"
MOST_CELLS = 500_000_000  # 4 GB
_COLLINEAR = 1e-7  # of a column's length, as in R's lm


class Matrix(NamedTuple):
    """The columns are labelled as brms labels coefficients: "age", "sexM", "age:sexM"."""

    labels: tuple[str, ...]
    values: Numbers

    def without_intercept(self) -> Matrix:
        return Matrix(self.labels[1:], self.values[:, 1:])


def design_matrix(terms: Terms, rows: Rows) -> Matrix:
    """The intercept, if there is one, is the first column."""
    variables = list(dict.fromkeys(variable for term in terms.products for variable in term))
    if not variables:
        return Matrix((INTERCEPT,) * terms.intercept, np.ones((rows.count, int(terms.intercept))))
    values = [_value(variable, rows) for variable in variables]
    widths = dict(zip(variables, map(_width, values), strict=True))
    columns = sum(math.prod(widths[variable] for variable in term) for term in terms.products)
    if columns > MOST_TERMS or columns * rows.count > MOST_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise LimitError(say.TOO_WIDE(columns=columns, most=MOST_TERMS, cells=MOST_CELLS, term=widest.text))
    products = [":".join(f"v{variables.index(variable)}" for variable in term) for term in terms.products]
    frame, bases = pd.DataFrame(index=range(rows.count)), {}
    for position, value in enumerate(values):
        if isinstance(value, Basis):
            bases[f"v{position}"] = dict(enumerate(value.columns))
        elif isinstance(value, Factor):
            frame[f"v{position}"] = pd.Categorical.from_codes(value.codes, range(len(value.levels)))
        else:
            frame[f"v{position}"] = value
    formula = formulaic.Formula(" + ".join([str(int(terms.intercept)), *products]))
    matrix = formula.get_model_matrix(frame, context=bases, output="numpy", na_action="ignore")

    def label(match: re.Match[str]) -> str:
        variable, value = variables[int(match[1])], values[int(match[1])]
        if isinstance(value, Factor):
            return value.name + value.levels[int(match[2])]
        return variable.text + (str(int(match[2]) + 1) if match[2] else "")

    labels = tuple(re.sub(r"v(\d+)(?:\[(?:T\.)?(\d+)\])?", label, name) for name in matrix.model_spec.column_names)
    if repeated := [name for name, count in Counter(labels).items() if count > 1]:
        raise DataError(say.SAME_LABEL(label=repeated[0]))
    return Matrix(labels, np.asarray(matrix, float))


def _value(variable: Variable, rows: Rows) -> Value:
    if not isinstance(value := Evaluation(variable, rows).value(), Factor):
        return value
    levels = rows.remember(f"levels: {variable.text}", lambda: used_levels(value, variable.text))
    return with_levels(value, levels, variable.text, rows)


def used_levels(factor: Factor, term: str) -> tuple[str, ...]:
    levels = tuple(factor.levels[code] for code in np.flatnonzero(np.bincount(factor.codes)))
    if len(levels) < 2:
        raise DataError(say.ONE_LEVEL(term=term, label=levels[0]))
    return levels


def _width(value: Value) -> int:
    return len(value.levels) if isinstance(value, Factor) else len(value.columns) if isinstance(value, Basis) else 1


def refuse_collinear(matrix: Matrix, has_intercept: bool) -> None:
    """The data could not tell such columns' coefficients apart, and their posterior would be the prior's."""
    labels, values = matrix.without_intercept() if has_intercept else matrix
    if len(matrix.labels) > len(values):
        raise DataError(say.MORE_COLUMNS_THAN_ROWS(columns=len(matrix.labels), rows=len(values)))
    for label, entries in zip(labels, values.T, strict=True):
        if np.ptp(entries) <= 1e-14 * abs(entries).max() and (has_intercept or not entries.any()):
            raise DataError(say.CONSTANT_COLUMN(label=label, value=entries[0]))
    centred = values - values.mean(0) if has_intercept else values
    triangle = np.asarray(np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r"))
    for position in np.flatnonzero(abs(triangle.diagonal()) < _COLLINEAR):
        weights = np.linalg.solve(triangle[:position, :position], triangle[:position, position])
        others = [labels[other] for other in np.flatnonzero(abs(weights) > 1e-5)]
        raise DataError(say.COLLINEAR(label=labels[position], others=listing(others)))
