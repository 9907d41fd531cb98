"""Other priors to try, and the forms in which a user names them."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

import jigo.marginals as marginals
from jigo.data.spelling import suggestion
from jigo.graph import Roles
from jigo.messages import swaps as say
from jigo.messages.errors import LimitError, UsageError
from jigo.model.swap import Choice, Swap, find_place, read_choice
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.workflow.priors.inventory import Prior

MOST_SCENARIOS = 1000


@dataclass(eq=False)
class Scenario:
    label: str
    swaps: tuple[Swap, ...] = ()
    settings: Mapping[str, float] = field(default_factory=dict)  # a swept name that the swaps' expressions read
    data: Mapping[str, float] = field(default_factory=dict)  # a swept variable of the data
    value: float | None = None  # along a sweep
    series: str = ""  # the prior that is swept, as written
    swept: str = ""  # the name that takes the values
    # The rest is for the alternatives that are made here.
    kind: str = ""
    prior: Prior | None = None  # the one that it replaces
    log_ratios: np.ndarray | None = None
    power: float | None = None  # if it is that prior raised to one
    keeps_support: bool = False
    needs_refit: bool = False


def read_swaps(program: tree.Program, roles: Roles, priors: object) -> tuple[Swap, ...]:
    """From a mapping with one prior for each name."""
    if not isinstance(priors, Mapping):
        raise UsageError(say.PRIORS_ARE_A_MAPPING(given=f"{priors!r:.60}"))
    return tuple(Swap(find_place(program, roles, key), _choice(prior, str(key))) for key, prior in priors.items())


def _choice(prior: object, variate: str) -> Choice:
    if isinstance(prior, Mapping) and set(prior) == {"points", "heights"}:
        prior = marginals.Drawn(prior["points"], prior["heights"])
    elif isinstance(prior, list | tuple) and _is_drawing(prior):
        prior = marginals.Drawn(*prior)
    return read_choice(prior, variate)


def _is_drawing(prior: object) -> bool:
    """A pair of points and heights."""
    if not isinstance(prior, list | tuple) or len(prior) != 2:
        return False
    return all(
        isinstance(part, list | tuple | np.ndarray) and all(isinstance(number, numbers.Real) for number in part)
        for part in prior
    )


def read_scenarios(program: tree.Program, roles: Roles, priors: object, sweep: object) -> list[Scenario]:
    """A mapping's priors are tried one at a time. In a list of mappings, each one's priors are tried together."""
    if isinstance(priors, Mapping):
        listed = {
            key: given if isinstance(given, list | tuple) and not _is_drawing(given) else [given]
            for key, given in priors.items()
        }
        priors = [{key: prior} for key, some in listed.items() for prior in some]
    together = [
        read_swaps(program, roles, mapping)
        for mapping in (priors if isinstance(priors, list | tuple) else [priors] * (priors is not None))
    ]
    if not all(together) or not (together or sweep is not None):
        raise UsageError(say.NO_PRIOR_NAMED)
    if sweep is None:
        found = [Scenario(_label(swaps), swaps) for swaps in together]
    else:
        found = _swept(program, together, *_read_sweep(sweep))
    if len(found) > MOST_SCENARIOS:
        raise LimitError(say.TOO_MANY_PRIORS(count=len(found), limit=MOST_SCENARIOS))
    return found


def _label(swaps: Iterable[Swap | str]) -> str:
    return "; ".join(map(str, swaps))


def _read_sweep(sweep: object) -> tuple[str, list[float]]:
    advice = say.HOW_TO_SWEEP(given=f"{sweep!r:.60}")
    if not isinstance(sweep, Mapping) or len(sweep) != 1:
        raise UsageError(advice)
    ((name, values),) = sweep.items()
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or not hasattr(values, "__len__"):
        raise UsageError(advice)
    if len(values) > MOST_SCENARIOS:
        raise LimitError(say.SWEEP_TOO_LONG(count=len(values), limit=MOST_SCENARIOS))
    if not len(values) or not all(isinstance(value, numbers.Real) and math.isfinite(value) for value in values):
        raise UsageError(advice)
    return name, [float(value) for value in values]


def _reads(choice: Choice, name: str) -> bool:
    return any(
        isinstance(setting, str) and name in re.findall(r"\w+", setting)
        for setting in (*choice.arguments, *choice.truncation)
    )


def _swept(program: tree.Program, together: list[tuple[Swap, ...]], name: str, values: list[float]) -> list[Scenario]:
    """The name is a blank in the given priors, or else a number in the data."""
    taken = {
        node.name: node
        for node in tree.walk(*(statement for block in tree.BLOCKS[1:] for statement in program.block(block)))
        if isinstance(node, tree.Declaration)
    }
    if name in taken:
        variable = taken[name]
        if variable.origin != "data" or not variable.type.is_scalar:
            raise UsageError(say.NAME_IS_TAKEN(name=name))
        if variable.type.base == "int" and any(value != int(value) for value in values):
            raise UsageError(say.WHOLE_NUMBERS(name=name))
        return [
            Scenario(
                _label([*swaps, f"{name} = {value:g}"]),
                swaps,
                data={name: value},
                value=value,
                series=_label(swaps) or name,
                swept=name,
            )
            for swaps in together or [()]
            for value in values
        ]
    if not any(_reads(swap.choice, name) for swaps in together for swap in swaps):
        hint = suggestion(name, [variable.name for variable in program.data])
        raise UsageError(say.NOTHING_TO_SWEEP(name=name, hint=hint))
    found = []
    for swaps in together:
        if not any(_reads(swap.choice, name) for swap in swaps):
            found.append(Scenario(_label(swaps), swaps))
            continue
        for value in values:
            shown = [swap._replace(choice=swap.choice.given(name, float(f"{value:.6g}"))) for swap in swaps]
            filled = tuple(swap._replace(choice=swap.choice.given(name, value)) for swap in swaps)
            settings = {name: value} if any(_reads(swap.choice, name) for swap in filled) else {}
            label = _label(shown) + f"; {name} = {value:g}" * bool(settings)
            found.append(Scenario(label, filled, settings, value=value, series=_label(swaps), swept=name))
    return found
