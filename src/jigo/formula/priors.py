"""The default priors: proper, weakly informative, and scaled to the data.

As in Gelman, Hill and Vehtari (2020), *Regression and Other Stories*, section 9.5, a coefficient's prior sd is 2.5
times the spread of the linear predictor over that of its own column, and the intercept's prior is set where the
columns have their means. We depart from it by the root of each column's variance inflation factor, as the margins of
Zellner's g-prior do. Without that, `year * group` would have a prior that forbids the groups' slopes to differ, since
the column year:group varies by thousands.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jigo.formula.families import LINKS, Support
from jigo.formula.frame import Frame, GroupEffects, LinearPredictor
from jigo.formula.parsing import MEAN
from jigo.formula.rows import Numbers
from jigo.messages import formula as say
from jigo.messages.errors import DataError

WIDTH = 2.5
_SHAPE_WIDTH = 2  # on the log scale: 95% of the prior is within a factor of 50 of a rough estimate


class Scale(NamedTuple):
    """Where a linear predictor lies, and how much it may vary. On a logit or a log scale, 1 is a large effect."""

    centre: float
    spread: float = 1.0


def number(value: float, precision: float | None = None) -> str:
    """A Stan literal, rounded to two digits of `precision`, which is by default the value itself."""
    if not (precision := abs(value) if precision is None else precision):
        return "0"
    rounded = round(float(value), 1 - math.floor(math.log10(precision))) + 0.0
    # Stan's integer literals end at 2^31 - 1.
    return str(int(rounded)) if rounded.is_integer() and abs(rounded) < 1e9 else repr(rounded)


def normal(centre: float, width: float) -> str:
    return f"normal({number(centre, width)}, {number(width)})"


def scale_of(predictor: LinearPredictor, frame: Frame) -> Scale:
    offset = 0.0 if predictor.offset is None else predictor.offset
    if predictor.parameter == "zi":
        return Scale(-float(np.mean(offset)))
    if predictor.parameter != MEAN:
        return Scale(math.log(rough_estimate(predictor.parameter, frame)) - float(np.mean(offset)))
    family, values = frame.family, _observed(frame)
    if family.support in (Support.ORDINAL, Support.NOMINAL):
        return Scale(-float(np.mean(offset)))
    link, mean = LINKS[family.link].function, _mean(frame)
    if family.link == "identity":
        return Scale(float(np.mean(values - offset)), max(_spread(values, frame), float(np.std(values - offset))))
    if mean <= 0:
        raise DataError(say.LINK_NEEDS_POSITIVE_MEAN(term=frame.outcome_title, link=family.link))
    # By the delta method, the spread of link(y) is about |link'(mean)| sd(y).
    slopes = {"sqrt": 0.5 / math.sqrt(mean), "inverse": mean**-2}
    spread = slopes[family.link] * _spread(values, frame) if family.link in slopes else 1.0
    return Scale(link(mean) - float(np.mean(offset)), spread)


def _observed(frame: Frame) -> Numbers:
    assert frame.outcome.values is not None
    return np.log(frame.outcome.values) if frame.family.name == "lognormal" else frame.outcome.values


def _mean(frame: Frame) -> float:
    """Half an event is added to counts, so that a table with no events still has a finite centre."""
    values, trials = _observed(frame), frame.outcome.trials
    if not frame.family.is_discrete:
        return float(values.mean())
    return float((values.sum() + 0.5) / ((len(values) if trials is None else trials.sum()) + 1))


def _spread(values: Numbers, frame: Frame) -> float:
    if not np.ptp(values):
        raise DataError(say.CONSTANT_OUTCOME(term=frame.outcome_title))
    return float(values.std(ddof=1))


def rough_estimate(parameter: str, frame: Frame) -> float:
    """By the outcome's moments, as if no predictor explained any of it."""
    if frame.family.is_discrete:
        return math.e  # the shape of a negative binomial, whose counts have no unit
    values = _observed(frame)
    mean, spread = float(values.mean()), _spread(values, frame)
    if parameter == "sigma":
        return spread
    if parameter == "phi":
        return max(mean * (1 - mean) / spread**2 - 1, 1)
    return mean / spread if frame.family.name == "weibull" else (mean / spread) ** 2


def prior_of(parameter: str, frame: Frame) -> str:
    """For a parameter of the family that has no formula. That of nu is Juárez and Steel's (2010)."""
    if parameter in ("nu", "zi"):
        return "gamma(2, 0.1)" if parameter == "nu" else "beta(1, 1)"
    estimate = rough_estimate(parameter, frame)
    if parameter == "sigma":
        return normal(0, WIDTH * estimate)
    return f"lognormal({number(math.log(estimate), 1)}, {_SHAPE_WIDTH})"


def column_spreads(values: Numbers) -> Numbers:
    """Half the range for a column of two values, so that a rare level's prior is like the others'; or else the sd."""
    lowest, highest = values.min(0), values.max(0)
    is_binary = ((values == lowest) | (values == highest)).all(0)
    return np.where(is_binary, (highest - lowest) / 2, values.std(0))


def _inflation(values: Numbers) -> Numbers:
    """1 / sqrt(1 - R²) for the regression of each column on the others, through the origin."""
    triangle = np.asarray(np.linalg.qr(values / np.linalg.norm(values, axis=0), mode="r"))
    return np.linalg.norm(np.linalg.inv(triangle), axis=1)


def coefficient_widths(predictor: LinearPredictor, scale: Scale) -> Numbers:
    """With no intercept, the coefficients must also reach the outcome's mean."""
    values = predictor.population.values
    if predictor.has_intercept:
        return WIDTH * scale.spread * _inflation(values - values.mean(0)) / column_spreads(values)
    return WIDTH * math.hypot(scale.centre, scale.spread) * _inflation(values) / _sizes(values)


def effect_widths(effects: GroupEffects, scale: Scale) -> Numbers:
    """Of the half-normal priors of a group's scales. Its intercepts are at x = 0, however far that is from the data."""
    values = effects.matrix.values
    return WIDTH * scale.spread * _inflation(values) / _sizes(values)


def _sizes(values: Numbers) -> Numbers:
    """Each column's root mean square. Over its inflation, that is the size of what the others leave unexplained."""
    return np.sqrt(np.square(values).mean(0))
