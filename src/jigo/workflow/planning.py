"""How `fit` would answer for a model and its data, found without sampling."""

from __future__ import annotations

from typing import NamedTuple

from jigo.inference import exact, hierarchy, quadrature
from jigo.messages import roles as say
from jigo.messages.errors import ImproperError, NoAnswerError
from jigo.messages.integers import FINITE_SUM
from jigo.model.density import Density
from jigo.model.improper import refuse_unused_parameters


class Plan(NamedTuple):
    """`method` is None where there is no posterior. Each note is one sentence."""

    method: str | None
    notes: list[str]


def plan(density: Density) -> Plan:
    """The methods are tried in the order of `auto`."""
    if not density.model.integers:
        return _for_reals(density)
    from jigo.inference import enumeration

    integers = density.model.integers
    notes: list[str] = [*integers.describe()]
    if integers.summation and not density.model.summed:
        notes = [integers.describe_limit(density.parameters, density.values)]
    if enumeration.has_only_integers(density) and enumeration.can_list(density):
        return Plan("exact", [*(notes if not density.has_integers else ()), FINITE_SUM])
    method, more = Plan("nuts", []) if density.has_integers else _for_reals(density)
    return Plan(method, notes + more)


def _for_reals(density: Density) -> Plan:
    if not density.dim:
        return Plan("nuts", [say.ONLY_SIMULATED])
    try:
        refuse_unused_parameters(density)
        factors = exact.solve(density).factors
    except ImproperError as error:
        return Plan(None, [error.message])
    except NoAnswerError as error:
        obstacle = say.NO_CLOSED_FORM(line=error.line, reason=error.problem) if error.line else error.message
    else:
        notes = [say.SOLVED_EXACTLY(names=", ".join(factor.names), family=factor.family) for factor in factors]
        return Plan("exact", list(notes))
    if quadrature.is_affordable(density):
        return Plan("quadrature", [obstacle, say.BY_QUADRATURE])
    return Plan("nuts", [obstacle, say.BY_NUTS, *hierarchy.describe(density)])
