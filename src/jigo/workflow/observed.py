"""What a likelihood is a density of, so that fits to different outcomes are never compared."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages import comparing as say
from jigo.messages import simulation
from jigo.model.density import Density
from jigo.syntax.tree import Declaration
from jigo.syntax.unparse import unparse

if TYPE_CHECKING:
    from jigo.workflow.scale import Scale


class Observed(NamedTuple):
    """The outcomes' values side by side, each row-major. `scale` has the variates that the model computes from them."""

    names: tuple[str, ...]
    values: np.ndarray
    scale: tuple[str, ...]

    def is_same(self, other: Observed) -> bool:
        is_alike = self.scale == other.scale and self.values.shape == other.values.shape
        return is_alike and np.allclose(self.values, other.values, rtol=1e-12, atol=0, equal_nan=True)

    def describe(self) -> str:
        return say.VALUES_OF(count=self.values.size, names=", ".join(self.scale or self.names))


def _modelled(outcomes: Outcomes) -> list[Declaration]:
    """The sources, without those that only sum up another. A formula names none, so then all its data count."""
    found = [
        source for source in outcomes.sources if source.origin == "data" or not outcomes.rivals(source)
    ] or outcomes.sources
    used = {variable for term in outcomes.likelihood or outcomes.terms for variable in term.reach.data}
    return found or [variable for variable in outcomes.program.data if variable in used and variable.type.is_numeric]


def _computed_variates(outcomes: Outcomes) -> tuple[str, ...]:
    """Such as `log(y)`. A residual is only shifted, so its density is that of the outcome."""
    direct, found = {source for source in outcomes.sources if source.origin == "data"}, []
    for use in (use for term in outcomes.likelihood for use in term.uses):
        changed = use.variate.computed - use.variate.linear if use.variate.parameters else use.variate.computed
        is_summary = outcomes.touched(use.call.arguments[0]) & (set(outcomes.sources) - direct)
        if any(part.variable in direct for part in changed) and not is_summary:
            found.append(unparse(use.call.arguments[0]))
    return tuple(dict.fromkeys(found))


def observed(density: Density, outcomes: Outcomes, is_modelled: np.ndarray | None = None) -> Observed:
    sources = _modelled(outcomes)
    values = np.concatenate([np.empty(0), *(density.values[source.name].ravel() for source in sources)])
    kept = values if is_modelled is None or len(is_modelled) != len(values) else values[is_modelled]
    return Observed(tuple(source.name for source in sources), kept, _computed_variates(outcomes))


def source_notes(outcomes: Outcomes) -> list[str]:
    """Say so where an outcome is transformed data."""
    derived = [source for source in _modelled(outcomes) if outcomes.origins.get(source, {source}) != {source}]
    return [
        simulation.TRANSFORMED_OUTCOME(name=source.name, origins=outcomes.origin_names(source)) for source in derived
    ]


def scale_notes(outcomes: Outcomes) -> list[str]:
    """Say so where the density is not of the data as it was given."""
    return [*source_notes(outcomes), *(say.VARIATE_SCALE(text=text) for text in _computed_variates(outcomes))]


def on_scale(
    density: Density, outcomes: Outcomes, scale: Scale, is_modelled: np.ndarray | None = None
) -> tuple[Observed, list[str]]:
    """What the likelihood is a density of once its Jacobians are added, with the notes that say so."""
    if scale.log_jacobians is None or not scale.given:
        return observed(density, outcomes, is_modelled), scale_notes(outcomes)
    names = tuple(variable.name for variable in scale.given.values())
    values = np.concatenate([density.values[name].ravel() for name in names])
    kept = values if is_modelled is None or len(is_modelled) != len(values) else values[is_modelled]
    return Observed(names, kept, ()), [say.WITH_JACOBIAN(names=", ".join(names))] if scale.log_jacobians.any() else []
