"""The penalised smooth s(x): a thin plate regression spline, written as random effects.

Wood (2003), *Thin plate regression splines*. With knots x_i, a curve is a + b x + Σ δ_i |x - x_i|³ / 12 where
Σ δ_i = Σ δ_i x_i = 0, and its roughness ∫ f''² is δᵀ E δ with E_ij = |x_i - x_j|³ / 12. δ is confined to the k leading
eigenvectors of E, and is then scaled so that the roughness is wᵀw. A prior w ~ normal(0, sds) is then the penalty.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

import numpy as np

from jigo.formula.functions import Evaluation, call_with, constant
from jigo.formula.rows import Numbers, Rows
from jigo.formula.syntax import Variable
from jigo.messages import formula as say
from jigo.messages.errors import DataError

DEFAULT_DIMENSION = 10  # mgcv's, and so brms's
MOST_DIMENSIONS = 100
_MOST_KNOTS = 300  # more would cost time, and leave the leading eigenvectors as they are
_BLOCK = 2_000  # rows whose distances to the knots are held at once


class Smooth(NamedTuple):
    """The straight line in `predictor` is not penalised, and joins the other coefficients. `basis` has the rest."""

    predictor: Variable
    basis: Numbers


def smooth(variable: Variable, rows: Rows) -> Smooth:
    def arguments(x: ast.expr, k: ast.expr | None = None) -> tuple[Variable, int | None]:
        return variable.part(x), None if k is None else constant(k, int, variable)

    predictor, dimension = call_with(arguments, variable.node, variable)
    values = Evaluation(predictor, rows).numbers()
    lowest, width, knots, weights = rows.remember(
        f"spline: {variable.text}", lambda: _learn(values, dimension, variable)
    )
    return Smooth(predictor, _basis((values - lowest) / width, knots, weights))


def _basis(x: Numbers, knots: Numbers, weights: Numbers) -> Numbers:
    """The first two rows of `weights` belong to 1 and x, and the others to the knots."""
    blocks = np.array_split(x, len(x) // _BLOCK + 1)
    radial = np.concatenate([_radial(block, knots) @ weights[2:] for block in blocks])
    return weights[0] + np.outer(x, weights[1]) + radial


def _radial(x: Numbers, knots: Numbers) -> Numbers:
    distance = abs(x[:, None] - knots)
    return distance * distance * distance / 12


def _learn(values: Numbers, dimension: int | None, variable: Variable) -> tuple[float, float, Numbers, Numbers]:
    distinct = np.unique(values)
    dimension = min(DEFAULT_DIMENSION, len(distinct)) if dimension is None else dimension
    if not 3 <= dimension <= min(len(distinct), MOST_DIMENSIONS):
        raise DataError(say.BAD_DIMENSION(term=variable.text, distinct=len(distinct), most=MOST_DIMENSIONS))
    lowest, width = float(distinct[0]), float(distinct[-1] - distinct[0])
    x, knots = (values - lowest) / width, (distinct - lowest) / width
    if len(x) > _BLOCK:
        x = np.quantile(x, np.linspace(0, 1, _BLOCK))  # enough for the averages below
    if len(knots) > _MOST_KNOTS:
        knots = np.quantile(knots, np.linspace(0, 1, _MOST_KNOTS))
    eigenvalues, eigenvectors = np.linalg.eigh(energy := _radial(knots, knots))
    leading = eigenvectors[:, np.argsort(-abs(eigenvalues))[:dimension]]
    constraints = leading.T @ np.stack([np.ones_like(knots), knots], 1)
    allowed = leading @ np.linalg.qr(constraints, mode="complete")[0][:, 2:]
    roughness, directions = np.linalg.eigh(allowed.T @ energy @ allowed)
    if roughness[0] <= 1e-14 * roughness[-1]:
        raise DataError(say.BAD_DIMENSION(term=variable.text, distinct=len(distinct), most=MOST_DIMENSIONS))
    weights = np.concatenate([np.zeros((2, dimension - 2)), allowed @ directions / np.sqrt(roughness)])
    # Taking the straight line out of each column leaves the roughness alone, and makes b the average trend.
    weights[:2] = -np.linalg.lstsq(np.stack([np.ones_like(x), x], 1), _basis(x, knots, weights))[0]
    # With a mean square of 1 a row, sds is the typical distance of the curve from that line.
    weights /= np.sqrt(np.square(_basis(x, knots, weights)).sum(1).mean())
    return lowest, width, knots, weights
