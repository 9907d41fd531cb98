"""The posterior probability of a Stan condition."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from jigo.messages.errors import NoAnswerError, UsageError
from jigo.posterior.posterior import Posterior
from jigo.posterior.variables import BLOCKS
from jigo.syntax import tree
from jigo.syntax.unparse import unparse
from jigo.typecheck import check_expression

if TYPE_CHECKING:
    from jigo.model.density import Density

ORDERS = ("<", "<=", ">", ">=")


def probability(posterior: Posterior, density: Density, condition: str) -> float:
    """The share of the draws in which the condition holds. Elements are named as in the summary, labels included."""
    return float(holds(posterior, density, condition).mean())


def read_condition(posterior: Posterior, density: Density, condition: str) -> tuple[str, tree.Expression]:
    """The condition with numbers for its labels, as text and as a checked tree."""
    if not isinstance(condition, str):
        raise UsageError(f"The condition must be a string of Stan, such as 'a > b', not {condition!r:.60}.")
    text, program = _without_labels(posterior, condition), density.model.program
    expression = check_expression(text, program.declarations("data", "transformed data", *BLOCKS), program.functions)
    calls = [node for node in tree.walk(expression) if isinstance(node, tree.Call)]
    for call in (call for call in calls if call.operator in ORDERS):
        left = tree.unpromoted(call.arguments[0])
        if isinstance(left, tree.Call) and left.operator in ORDERS:
            middle, last = unparse(left.arguments[1]), unparse(call.arguments[1])
            advice = f"{unparse(left)} && {middle} {call.operator} {last}"
            raise call.span.error(f"Stan does not chain comparisons. Write {advice}.", UsageError)
    if str(expression.type) != "int":
        raise _not_a_condition(condition)
    return text, expression


def _not_a_condition(text: str) -> UsageError:
    return UsageError(f"{text} is a value, not a condition. Compare it, as in '{text} > 0'.")


def holds(posterior: Posterior, density: Density, condition: str) -> np.ndarray:
    """1 for each draw in which the condition holds, and 0 for the others."""
    text, expression = read_condition(posterior, density, condition)
    calls = [node for node in tree.walk(expression) if isinstance(node, tree.Call)]
    count, undefined = math.prod(posterior.shape), []

    def draws(name: str) -> np.ndarray:
        values = posterior.draws(name)
        undefined.append(missing := int(np.isnan(values).reshape(count, -1).any(axis=1).sum()))
        if missing and posterior.variables[name].integer:
            raise NoAnswerError(f"{name} is NaN in {missing:,} of {count:,} draws, where its block failed.")
        return values.reshape(count, *values.shape[2:])

    truth = density.evaluate(text, draws, count)
    if not np.isin(truth, (0, 1)).all():
        raise _not_a_condition(condition)
    # A comparison with NaN is false either way round, which would pass for a probability.
    if any(undefined) and not any(call.name == "is_nan" for call in calls):
        for side in (side for call in calls if call.operator in (*ORDERS, "==", "!=") for side in call.arguments):
            if missing := np.isnan(density.evaluate(unparse(side), draws, count)).sum():
                raise NoAnswerError(f"{unparse(side)} is NaN in {missing:,} of {count:,} draws. Test it with is_nan.")
    return truth


def _without_labels(posterior: Posterior, text: str) -> str:
    """`a[Osaka]` as `a[2]`. Any other index is Stan's to judge."""

    def numbered(match: re.Match[str]) -> str:
        try:
            variable, index = posterior.resolve(match[0])
        except UsageError:
            return match[0]
        return variable.element_name(index)

    return re.sub(r"(?<![\w.])[A-Za-z][\w.]*\s*\[[^\[\]]*\]", numbered, text)
