"""The posterior probability of a Stan condition."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from jigo.messages import results as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.posterior.expressions import Reader, evaluate
from jigo.posterior.posterior import Posterior
from jigo.syntax import tree
from jigo.syntax.unparse import unparse

if TYPE_CHECKING:
    from jigo.model.density import Density

ORDERS = ("<", "<=", ">", ">=")


def probability(posterior: Posterior, density: Density, condition: str) -> float:
    """The share of the draws in which the condition holds. Elements are named as in the summary, labels included."""
    return float(holds(posterior, density, condition).mean())


def read_condition(posterior: Posterior, density: Density, condition: str) -> tuple[str, tree.Expression]:
    """The condition with numbers for its labels, as text and as a checked tree."""
    if not isinstance(condition, str):
        raise UsageError(say.CONDITION_NOT_TEXT(condition=condition))
    text, expression = Reader(posterior.variables, density).read(condition)
    calls = [node for node in tree.walk(expression) if isinstance(node, tree.Call)]
    for call in (call for call in calls if call.operator in ORDERS):
        left = tree.unpromoted(call.arguments[0])
        if isinstance(left, tree.Call) and left.operator in ORDERS:
            middle, last = unparse(left.arguments[1]), unparse(call.arguments[1])
            advice = f"{unparse(left)} && {middle} {call.operator} {last}"
            raise call.span.error(say.CHAINED(advice=advice), UsageError)
    if str(expression.type) != "int":
        raise UsageError(say.NOT_A_CONDITION(text=condition))
    return text, expression


def holds(posterior: Posterior, density: Density, condition: str) -> np.ndarray:
    """1 for each draw in which the condition holds, and 0 for the others."""
    text, expression = read_condition(posterior, density, condition)
    calls = [node for node in tree.walk(expression) if isinstance(node, tree.Call)]
    count, read = math.prod(posterior.shape), list[np.ndarray]()

    def draws(name: str) -> np.ndarray:
        read.append(posterior.draws(name))
        return read[-1]

    truth = evaluate(text, density, posterior.variables, draws, count)
    if not np.isin(truth, (0, 1)).all():
        raise UsageError(say.NOT_A_CONDITION(text=condition))
    # A comparison with NaN is false either way round, which would pass for a probability.
    if any(np.isnan(values).any() for values in read) and not any(call.name == "is_nan" for call in calls):
        for side in (side for call in calls if call.operator in (*ORDERS, "==", "!=") for side in call.arguments):
            values = evaluate(unparse(side), density, posterior.variables, posterior.draws, count)
            if missing := int(np.isnan(values).sum()):
                raise NoAnswerError(say.COMPARED_NAN(name=unparse(side), missing=missing, count=count))
    return truth
