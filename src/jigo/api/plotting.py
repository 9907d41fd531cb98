"""The kinds of plot that a fit has, and the further answers that some of them need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from jigo.present.pictures import KINDS
from jigo.present.plots import chains
from jigo.present.plots.canvas import choose, render
from jigo.present.plots.estimates import MOST_NAMED_PANELS, MOST_PANELS, estimates
from jigo.present.plots.quantities import groups

if TYPE_CHECKING:
    from jigo.api.fit import Fit


def plot(fit: Fit, names: Sequence[str], kind: str | None, **options: Any) -> Figure:
    choose(kind, KINDS)
    if kind is None and names and isinstance(names[0], str) and names[0] in KINDS and names[0] not in list(fit):
        kind, names = names[0], names[1:]
    if kind in ("trace", "rank", "pairs"):
        return render(getattr(chains, kind), fit.posterior, names, **options)
    return render(estimates, groups(fit.posterior, names), kind, MOST_NAMED_PANELS if names else MOST_PANELS, **options)
