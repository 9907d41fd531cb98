"""A prediction's simulated and observed values, arranged for plotting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.figure import Figure

from jigo.messages.errors import NoAnswerError
from jigo.messages.plots import NOTHING
from jigo.posterior import Posterior
from jigo.posterior.variables import Selection, part
from jigo.present.plots import predictive
from jigo.present.plots.canvas import choose, render
from jigo.present.plots.estimates import MOST_PANELS, estimates
from jigo.present.plots.quantities import Group, groups


class Predicted(Protocol):
    """What these plots use of a Prediction."""

    posterior: Posterior
    observed: dict[str, np.ndarray]
    titles: dict[str, str]


def plot_prediction(prediction: Predicted, names: Sequence[str], kind: str | None, **options: Any) -> Figure:
    choose(kind, (*predictive.KINDS, "halfeye", "forest"))
    posterior = prediction.posterior
    if kind in ("halfeye", "forest"):
        return render(estimates, groups(posterior, names), kind, MOST_PANELS, False, **options)
    return render(predictive.predictive, outcomes_of(prediction, names), kind, "prior" in posterior.method, **options)


def outcomes_of(prediction: Predicted, names: Sequence[str] = ()) -> list[predictive.Outcome]:
    outcomes = (_outcome(prediction, group) for group in groups(prediction.posterior, names))
    if not (found := [outcome for outcome in outcomes if outcome.simulated.shape[1]]):
        raise NoAnswerError(NOTHING)
    return found


def _outcome(prediction: Predicted, group: Group) -> predictive.Outcome:
    """Without the cells that the model gives no distribution, and the draws that failed."""
    posterior, variable, index = prediction.posterior, group.variable, group.index
    name, positions = variable.name, variable.positions(index)
    if isinstance(variable, Selection):
        name, positions = variable.source.name, variable.chosen.ravel()[positions]
    drawn = np.ravel(posterior.details["drawn"][name])[positions]
    cells = slice(None) if drawn.all() else drawn
    simulated = part(posterior.draws(variable.name), index).reshape(-1, group.size)[:, cells]
    if (failed := np.isnan(simulated[:, :1]).any(axis=1)).any():
        simulated = simulated[~failed]
    observed = np.ravel(prediction.observed[name])[positions][cells] if name in prediction.observed else None
    labels = variable.axis_labels(0) if len(variable.shape) == 1 and drawn.all() and not index else None
    title = prediction.titles.get(group.title, group.title)
    return predictive.Outcome(title, simulated, observed, variable.integer, labels or ())
