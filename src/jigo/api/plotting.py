"""The kinds of plot that a fit has, and the further answers that some of them need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from jigo.messages.errors import NoAnswerError
from jigo.messages.plots import NOTHING, OWN_REPLICATES
from jigo.posterior import GENERATED, Posterior
from jigo.posterior.variables import part
from jigo.present.pictures import KINDS
from jigo.present.plots import chains, predictive
from jigo.present.plots.abscissa import find_abscissa
from jigo.present.plots.canvas import choose, render
from jigo.present.plots.estimates import MOST_NAMED_PANELS, MOST_PANELS, estimates
from jigo.present.plots.quantities import groups
from jigo.present.plots.series import series
from jigo.workflow.prediction import MOST_VALUES

if TYPE_CHECKING:
    from jigo.api.fit import Fit
    from jigo.api.prediction import Prediction

_PLOTTED_SETS, _SMALL_DATA = 400, 2000


def plot(fit: Fit, names: Sequence[str], kind: str | None, **options: Any) -> Figure:
    choose(kind, KINDS)
    if kind is None and names and isinstance(names[0], str) and names[0] in KINDS and names[0] not in list(fit):
        kind, names = names[0], names[1:]
    if kind in ("trace", "rank", "pairs"):
        return render(getattr(chains, kind), fit.posterior, names, **options)
    if kind in ("update", "steps"):
        from jigo.api import updating

        return render(getattr(updating, kind), fit, names, **options)
    if kind == "predictive":
        return replicated(fit, options.pop("roles", None), _draws_to_plot(fit)).plot(*names, **options)
    if kind == "sensitivity":
        asked = {key: options.pop(key) for key in ("priors", "sweep", "roles") if key in options}
        return fit.sensitivity(**asked).plot(*names, **options)
    if "x" in options and kind is None:
        x, declared = options.pop("x"), fit.model.compiled.declared
        chosen = [(group, find_abscissa(x, group, fit.data, declared)) for group in groups(fit.posterior, names)]
        return render(series, chosen, fit.method != "prior", **options)
    most = MOST_NAMED_PANELS if names else MOST_PANELS
    return render(estimates, groups(fit.posterior, names), kind, most, fit.method != "prior", **options)


def _draws_to_plot(fit: Fit) -> int | None:
    """Of each chain: a picture of large data gains nothing from more than a few hundred simulated sets."""
    (chains, length), cells = fit.posterior.shape, max((one.size for one in fit.data.values()), default=0)
    is_large = chains * length > _PLOTTED_SETS and _SMALL_DATA < cells <= MOST_VALUES // _PLOTTED_SETS
    return math.ceil(_PLOTTED_SETS / chains) if is_large else None


def replicated(fit: Fit, roles: Any, draws: int | None = None) -> Prediction:
    """The outcomes simulated from the likelihood; where that is not possible, the program's own `y_rep` for its `y`."""
    from jigo.api.prediction import Prediction

    try:
        return fit.predict(draws=draws, roles=roles)
    except NoAnswerError:
        posterior = fit.posterior
        data = {name: values for name, values in fit.data.items() if name not in fit.absent}
        generated = {one.name: one for one in posterior.affordable if one.block == GENERATED}
        twins = ((name, generated.get(name + suffix)) for name in data for suffix in ("rep", "_rep"))
        if not (own := {name: one for name, one in twins if one and one.size and one.shape == data[name].shape}):
            raise
    values = {name: posterior.draws(one.name) for name, one in own.items()}
    details = {
        "notes": [OWN_REPLICATES(names=", ".join(one.name for one in own.values()))],
        "drawn": {name: ~np.isnan(one).all(axis=(0, 1)) for name, one in values.items()},
    }
    method, variables = f"{'prior' if fit.method == 'prior' else 'posterior'} predictive", own.items()
    found = Posterior(method, [replace(one, name=name) for name, one in variables], values, details=details)
    return Prediction(found, {name: data[name] for name in own}, fit.lang)


def plot_prediction(prediction: Prediction, names: Sequence[str], kind: str | None, **options: Any) -> Figure:
    choose(kind, (*predictive.KINDS, "halfeye", "forest"))
    posterior = prediction.posterior
    if kind in ("halfeye", "forest"):
        return render(estimates, groups(posterior, names), kind, MOST_PANELS, False, **options)
    return render(predictive.predictive, outcomes_of(prediction, names), kind, "prior" in posterior.method, **options)


def outcomes_of(prediction: Prediction, names: Sequence[str] = ()) -> list[predictive.Outcome]:
    posterior, found = prediction.posterior, []
    for group in groups(posterior, names):
        name, index = group.variable.name, group.index
        drawn = np.ravel(posterior.details["drawn"][name][index])
        cells = slice(None) if drawn.all() else drawn
        simulated = part(posterior.draws(name), index).reshape(-1, group.size)[:, cells]
        failed = np.isnan(simulated[:, :1]).any(axis=1)
        observed = np.ravel(prediction.observed[name][index])[cells] if name in prediction.observed else None
        labels = (group.variable.axis_labels(0) or ()) if len(group.variable.shape) == 1 and drawn.all() else ()
        title = group.title if index else prediction.titles.get(name, name)
        if drawn.any():
            simulated = simulated[~failed] if failed.any() else simulated
            found.append(
                predictive.Outcome(title, simulated, observed, group.variable.integer, () if index else labels)
            )
    if not found:
        raise NoAnswerError(NOTHING)
    return found
