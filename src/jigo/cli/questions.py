"""Refusing a misspelt variable or condition before the fit, and not after it."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jigo.model.density import Density


def check_questions(arguments: Namespace, density: Density) -> None:
    """Read those of --variables, --prob and --conclusion that the command has, against a fit with no draws yet."""
    names = getattr(arguments, "variables", ())
    conditions = [*getattr(arguments, "prob", ()), *filter(None, [getattr(arguments, "conclusion", None)])]
    if not (names or conditions):
        return
    from jigo.inference.outputs import variables
    from jigo.posterior import Posterior
    from jigo.posterior.expressions import Reader, read_name
    from jigo.posterior.probability import read_condition
    from jigo.posterior.variables import look_up

    empty = Posterior("", variables(density), {})
    for name in names:
        if getattr(arguments, "by", None) and "[" in name:
            # Each group has its own elements, so only the variable's name can be judged by the first.
            name = name.partition("[")[0]
            if not name.isidentifier():
                continue
        if look_up(empty.variables, name, density.values) is None:
            read_name(name, Reader(empty.variables, density))
    for condition in conditions:
        read_condition(empty, density, condition)
