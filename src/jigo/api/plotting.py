"""The kinds of plot that a fit has, and the further answers that some of them need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jigo.api.fitted import Fitted, Roles
from jigo.api.prediction import Prediction
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages.errors import NoAnswerError
from jigo.messages.plots import OWN_REPLICATES
from jigo.posterior import GENERATED, Posterior
from jigo.present.pictures import KINDS
from jigo.present.plots import chains
from jigo.present.plots.abscissa import find_abscissa
from jigo.present.plots.canvas import choose, render
from jigo.present.plots.estimates import MOST_NAMED_PANELS, MOST_PANELS, estimates
from jigo.present.plots.quantities import groups
from jigo.present.plots.series import series
from jigo.workflow.prediction import MOST_VALUES

_PLOTTED_SETS, _SMALL_DATA = 400, 2000


def plot(fit: Fitted, names: Sequence[str], kind: str | None, **options: Any) -> Figure:
    choose(kind, KINDS)
    if (
        kind is None
        and names
        and isinstance(names[0], str)
        and names[0] in KINDS
        and names[0] not in fit.posterior.variables
    ):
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


def _draws_to_plot(fit: Fitted) -> int | None:
    """Of each chain: a picture of large data gains nothing from more than a few hundred simulated sets."""
    (chains, length), cells = fit.posterior.shape, max((values.size for values in fit.data.values()), default=0)
    is_large = chains * length > _PLOTTED_SETS and _SMALL_DATA < cells <= MOST_VALUES // _PLOTTED_SETS
    return math.ceil(_PLOTTED_SETS / chains) if is_large else None


def replicated(fit: Fitted, roles: Roles, draws: int | None = None) -> Prediction:
    """The outcomes simulated from the likelihood; where that is not possible, the program's own `y_rep` for its `y`."""
    try:
        return fit.predict(draws=draws, roles=roles)
    except NoAnswerError:
        if Outcomes(fit.density.model, roles, known=False).may_be_censored:
            raise  # replicates that are not censored would make a true model look wrong
        posterior = fit.posterior
        data = {name: values for name, values in fit.data.items() if name not in fit.absent}
        generated = {variable.name: variable for variable in posterior.affordable if variable.block == GENERATED}
        twins = ((name, generated.get(name + suffix)) for name in data for suffix in ("rep", "_rep"))
        if not (own := {name: twin for name, twin in twins if twin and twin.size and twin.shape == data[name].shape}):
            raise
    values = {name: posterior.draws(twin.name) for name, twin in own.items()}
    details = {
        "notes": [OWN_REPLICATES(names=", ".join(twin.name for twin in own.values()))],
        "drawn": {name: ~np.isnan(draws).all(axis=(0, 1)) for name, draws in values.items()},
    }
    method = f"{'prior' if fit.method == 'prior' else 'posterior'} predictive"
    found = Posterior(method, [replace(twin, name=name) for name, twin in own.items()], values, details=details)
    return Prediction(found, {name: data[name] for name in own}, fit.lang)
