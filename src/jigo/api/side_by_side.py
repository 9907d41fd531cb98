"""`Model.methods`: every method on the same data."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jigo.api import methods
from jigo.api.many import Settings
from jigo.inference.outputs import variables
from jigo.marginals.arguments import check_mass
from jigo.messages import many as say
from jigo.messages.errors import UsageError
from jigo.posterior.variables import resolve
from jigo.present.methods import methods_table
from jigo.present.progress import progress_bar
from jigo.workflow.methods import Comparison

if TYPE_CHECKING:
    from jigo.model.density import Density
    from jigo.present.methods import Methods


def side_by_side(
    density: Density,
    names: Sequence[str],
    only: Sequence[str] | None,
    prob: float,
    progress: bool | None,
    lang: str,
    settings: Settings,
) -> Methods:
    chosen = list(methods.METHODS) if only is None else [only] if isinstance(only, str) else list(only)
    if not chosen or "auto" in chosen:
        raise UsageError(say.ONLY_NAMES_METHODS(names=", ".join(methods.METHODS)))
    if not density.outputs:
        raise UsageError(say.NOTHING_TO_COMPARE)
    prob, known = check_mass(prob), {variable.name: variable for variable in variables(density)}
    for name in names:
        resolve(known, name)
    with progress_bar(progress, lang) as report:
        options = {**settings, "progress": report}
        runs = {
            method: functools.partial(methods.infer, methods.candidates(method, {}), density, options)
            for method in chosen
        }
        comparison = Comparison(runs)
    return methods_table(comparison, names, prob, settings["seed"], lang)
