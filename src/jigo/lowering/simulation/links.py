"""Variates such as `log(y)` or `y - mu`, from whose draws the outcome y can be recovered."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from jigo.compiler.dsl import Scalar, exp, log, real
from jigo.graph.usage import is_data
from jigo.library.special import inv_logit
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression


class Link(NamedTuple):
    """The inverse of a link function is v ↦ inverse(rate × v) + offset."""

    inverse: Callable[[Scalar], Scalar]
    rate: float = 1.0
    offset: float = 0.0


# Each maps the outcome's range onto the whole real line, so every draw has an inverse.
LINKS = {
    "log": Link(exp),
    "log2": Link(exp, math.log(2)),
    "log10": Link(exp, math.log(10)),
    "log1p": Link(exp, offset=-1.0),
    "logit": Link(inv_logit),
}


class Step(NamedTuple):
    """One operation on the way from the outcome to the variate: a link, or arithmetic with `operand`."""

    name: str
    operand: Expression | None = None


class Recovery(NamedTuple):
    """y = offset + factor × inverse(shift + scale × v) for a variate v; with no link, y = shift + scale × v."""

    shift: Scalar = 0.0
    scale: Scalar = 1.0
    inverse: Callable[[Scalar], Scalar] | None = None
    offset: Scalar = 0.0
    factor: Scalar = 1.0

    def __call__(self, variate: Scalar) -> Scalar:
        inner = self.shift + self.scale * variate
        return self.offset + self.factor * self.inverse(inner) if self.inverse else inner

    def log_slope(self, outcome: Scalar) -> Scalar:
        """log |dv / dy| at y = outcome."""
        inner = (outcome - self.offset) / self.factor
        slope = 1.0 if self.inverse is None else inner if self.inverse is exp else inner * (1 - inner)
        return -log(abs(real(self.scale * self.factor * slope)))

    def undoing(self, name: str, operand: Scalar) -> Recovery:
        """The recovery of what the step `name` was applied to."""
        if link := LINKS.get(name):
            return Recovery(link.rate * self.shift, link.rate * self.scale, link.inverse, link.offset)
        if name in ("add", "subtract"):
            added: Scalar = -operand if name == "add" else operand
            times: Scalar = 1.0
        else:
            added, times = 0.0, 1 / operand if name == "multiply" else operand
        if self.inverse:
            return self._replace(offset=times * self.offset + added, factor=times * self.factor)
        return self._replace(shift=times * self.shift + added, scale=times * self.scale)


def peel(variate: Expression) -> tuple[Expression, list[Step]]:
    """What is left of a variate without its outer shifts, fixed scales and one link; and those steps, outermost first.

    A scale that depends on parameters is not peeled, since only a Jacobian elsewhere could make that a density of y.
    """
    steps: list[Step] = []
    while isinstance(variate, Call) and not tree.is_user_call(variate):
        name = variate.name.removeprefix("elt_")
        match variate.arguments:
            case [inner] if name in LINKS and not any(step.name in LINKS for step in steps):
                steps.append(Step(name))
            case [inner, other] if name in ("add", "subtract") and inner.type.ndim == variate.type.ndim:
                steps.append(Step(name, other))
            case [inner, other] if name in ("multiply", "divide") and other.type.is_scalar and is_data(other):
                steps.append(Step(name, other))
            case _:
                break
        variate = inner
    return variate, steps
