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
    from jigo.posterior.probability import read_condition

    empty = Posterior("", variables(density), {})
    for name in names:
        # Under --by, each group has its own elements.
        empty.resolve(name.partition("[")[0] if getattr(arguments, "by", None) else name)
    for condition in conditions:
        read_condition(empty, density, condition)
