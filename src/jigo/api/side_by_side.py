"""`Model.methods`: every method on the same data."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from jigo.api import methods
from jigo.inference.outputs import variables
from jigo.marginals.arguments import check_mass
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
    settings: Mapping[str, Any],
) -> Methods:
    chosen = list(methods.METHODS) if only is None else [only] if isinstance(only, str) else list(only)
    if not chosen or "auto" in chosen:
        raise UsageError(f"only must name some of the methods {', '.join(methods.METHODS)}.")
    if not density.outputs:
        raise UsageError("The program has no variables to compare.")
    prob, known = check_mass(prob), {one.name: one for one in variables(density)}
    for name in names:
        resolve(known, name)
    with progress_bar(progress, lang) as report:
        options = {**settings, "progress": report}
        runs = {one: functools.partial(methods.infer, methods.candidates(one, {}), density, options) for one in chosen}
        comparison = Comparison(runs)
    return methods_table(comparison, names, prob, settings["seed"], lang)
