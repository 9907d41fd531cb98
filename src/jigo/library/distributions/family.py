"""What the table records about one univariate distribution."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from jigo.compiler.dsl import INF, Scalar, select
from jigo.library.distributions.domains import FINITE, POSITIVE_FINITE, Domain
from jigo.library.special.logistic import Tails
from jigo.messages import distributions as say


class Argument(NamedTuple):
    """`name` is that of Stan's manual, and `role` is what a message calls it."""

    name: str
    domain: Domain
    role: str = say.OUTCOME


class Rule(NamedTuple):
    """A condition on the outcome and the parameters, which blames the one at `position` (0 is the outcome).

    In `wording`, {k} stands for the one at position k. Breaking a `fatal` rule rejects; breaking another, which is
    always about the outcome, only makes the density zero.
    """

    position: int
    holds: Callable[..., Scalar]
    wording: str
    fatal: bool = True


class Family(NamedTuple):
    """One distribution. Its formulas take staged scalars, the outcome first, and check nothing.

    `variate.domain` is what Stan accepts as an outcome, which may be wider than `support`, whose ends are numbers or
    parameters' names. `log_density` includes every constant; it and `tails` hold inside the support. `draw` takes the
    parameters alone. `without` lists the suffixes that Stan does not offer although the formulas give them.

    `observed` rules keep data off an end of the support at which the density is zero or infinite. They are given NaN
    for whatever depends on the model's parameters, so that they are checked once, with the data.

    Where there is an `averaged`, `log_density` also takes `typical`, the mean of that function over outcomes that share
    their parameters, and is then linear in its sufficient statistics.
    """

    name: str
    variate: Argument
    parameters: tuple[Argument, ...]
    support: tuple[float | str, float | str]
    log_density: Callable[..., Scalar]
    tails: Callable[..., Tails] | None = None
    draw: Callable[..., Scalar] | None = None
    rules: tuple[Rule, ...] = ()
    without: tuple[str, ...] = ()
    observed: tuple[Rule, ...] = ()
    averaged: Callable[[Scalar], Scalar] | None = None

    @property
    def discrete(self) -> bool:
        return self.variate.domain.integer

    def bounds(self, *parameters: Scalar) -> tuple[Scalar, Scalar]:
        """The ends of the support for these parameters."""
        values = {parameter.name: value for parameter, value in zip(self.parameters, parameters, strict=True)}
        low, high = (values[end] if isinstance(end, str) else end for end in self.support)
        return low, high

    def log_density_anywhere(self, y: Scalar, *parameters: Scalar, **typical: Scalar) -> Scalar:
        value = self.log_density(y, *parameters, **typical)
        for rule in self.rules:
            if not rule.fatal:
                value = select(rule.holds(y, *parameters), value, -INF)
        return value

    def tails_anywhere(self, y: Scalar, *parameters: Scalar) -> Tails:
        assert self.tails is not None
        low, high = self.bounds(*parameters)
        below, above = y < low if self.discrete else y <= low, y >= high
        # A count outside the support would only make the formulas' sums long.
        lower, upper = self.tails(select(below | above, low, y) if self.discrete else y, *parameters)
        return Tails(select(below, -INF, select(above, 0.0, lower)), select(below, 0.0, select(above, -INF, upper)))


REAL_LINE = (-INF, INF)
HALF_LINE = (0, INF)
LOCATION = Argument("mu", FINITE, say.LOCATION)
SCALE = Argument("sigma", POSITIVE_FINITE, say.SCALE)
SHAPE = Argument("alpha", POSITIVE_FINITE, say.SHAPE)
RATE = Argument("beta", POSITIVE_FINITE, say.RATE)
FREEDOM = Argument("nu", POSITIVE_FINITE, say.DEGREES_OF_FREEDOM)
BETA_SHAPES = (Argument("alpha", POSITIVE_FINITE, say.FIRST_SHAPE), Argument("beta", POSITIVE_FINITE, say.SECOND_SHAPE))


def standardise(y: Scalar, location: Scalar, scale: Scalar) -> Scalar:
    """Written with a reciprocal, which leaves a loop whose scale is fixed."""
    return (y - location) * (1 / scale)
