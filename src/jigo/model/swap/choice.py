"""A prior as the user names it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jigo.library.distributions.table import FAMILIES
from jigo.messages import swaps as say
from jigo.messages.errors import ProgramError, UsageError
from jigo.syntax import tree
from jigo.syntax.parser import parse
from jigo.syntax.unparse import unparse

Setting = float | str  # a number, or any other Stan expression
DRAWN = "drawn"


def number_text(value: float) -> str:
    """The shortest Stan literal for a number."""
    if math.isinf(value):
        return "positive_infinity()" if value > 0 else "negative_infinity()"
    return str(int(value)) if value == int(value) and abs(value) < 1e9 else repr(float(value))


def setting_of(node: tree.Expression) -> Setting:
    return unparse(node) if (value := tree.written_number(node)) is None else value


def ends_of(cut: tree.Truncation | None) -> tuple[Setting | None, Setting | None]:
    low, high = (setting_of(end) if end else None for end in ((cut.lower, cut.upper) if cut else (None, None)))
    return low, high


@dataclass(frozen=True)
class Choice:
    """A distribution. With no family it is flat; `drawn` is a marginals.Drawn."""

    family: str | None = None
    arguments: tuple[Setting, ...] = ()
    truncation: tuple[Setting | None, Setting | None] = (None, None)
    drawn: Any = None

    def __post_init__(self) -> None:
        if not self.is_univariate:
            return
        for parameter, value in zip(FAMILIES[self.family or ""].parameters, self.arguments, strict=True):
            if not isinstance(value, str) and not parameter.domain.holds(value):
                raise UsageError(say.BAD_SETTING(prior=self, role=parameter.role, domain=parameter.domain.wording))
        if not self.support[0] < self.support[1]:
            raise UsageError(say.NOTHING_POSSIBLE(prior=self))

    @property
    def is_univariate(self) -> bool:
        """Whether it is a built-in density of one real number."""
        family = FAMILIES.get(self.family or "")
        return family is not None and not family.discrete and len(family.parameters) == len(self.arguments)

    @property
    def is_numeric(self) -> bool:
        """Whether its density at a value can be computed with no help from the program."""
        plain = not any(isinstance(setting, str) for setting in (*self.arguments, *self.truncation))
        return self.family in (None, DRAWN) or (self.is_univariate and plain)

    @property
    def has_gap(self) -> bool:
        """Whether it is drawn with a height of 0 between two parts, which no chain can cross."""
        return self.drawn is not None and not self.drawn.heights[1:-1].all()

    @property
    def support(self) -> tuple[float, float]:
        """As far as it is given in numbers."""
        if self.drawn is not None:
            return float(self.drawn.points[0]), float(self.drawn.points[-1])
        own = FAMILIES[self.family or ""].bounds(*self.arguments) if self.is_univariate else (None, None)
        lows, highs = (
            [end for end in ends if isinstance(end, int | float)] for ends in zip(own, self.truncation, strict=True)
        )
        return max(lows, default=-math.inf), min(highs, default=math.inf)

    def given(self, name: str, value: float) -> Choice:
        """With a number in place of each argument that is just this name."""
        arguments, (low, high) = (
            [value if setting == name else setting for setting in some] for some in (self.arguments, self.truncation)
        )
        return replace(self, arguments=tuple(arguments), truncation=(low, high))  # type: ignore[arg-type]

    def parts(self, write: Callable[[float], str] = number_text) -> tuple[str, str]:
        """The text of its arguments, and of its truncation."""

        def listed(settings: tuple[Setting | None, ...]) -> str:
            return ", ".join(
                "" if setting is None else setting if isinstance(setting, str) else write(setting)
                for setting in settings
            )

        return listed(self.arguments), "" if self.truncation == (None, None) else f" T[{listed(self.truncation)}]"

    def __str__(self) -> str:
        if self.drawn is not None:
            return f"drawn({len(self.drawn.points)} points)"
        return "flat" if self.family is None else "{}({}){}".format(self.family, *self.parts())


def read_choice(prior: Any, variate: str = "") -> Choice:
    """From Stan text, "flat", a drawn density, or a named distribution that can write itself as Stan."""
    if hasattr(prior, "heights"):
        # Stretches of height 0 at the ends become bounds, which a sampler handles better than walls.
        above = prior.heights.nonzero()[0]
        kept = slice(max(above[0] - 1, 0), above[-1] + 2)
        return Choice(DRAWN, drawn=type(prior)(prior.points[kept], prior.heights[kept]))
    text = prior.stan() if hasattr(prior, "stan") and not isinstance(prior, Mapping) else prior
    advice = say.HOW_TO_WRITE(given=f"{text!r:.80}")
    if not isinstance(text, str):
        raise UsageError(advice)
    named, tilde, text = text.strip().removesuffix(";").rpartition("~")
    if tilde and "".join(named.split()) != "".join(variate.split()) and not variate.isdigit():
        raise UsageError(say.WRITTEN_FOR_ANOTHER(name=variate, other=named.strip()))
    if text.strip() in ("flat", "flat()"):
        return Choice()
    try:
        program = parse(f"model {{ x ~ {text}; }}", "prior")
    except ProgramError:
        raise UsageError(advice) from None
    match [*program.model, *program.generated_quantities]:
        case [tree.Tilde(family=family, density=density, truncation=cut)] if family != DRAWN:
            return Choice(family, tuple(map(setting_of, density.arguments[1:])), ends_of(cut))
    raise UsageError(advice)
