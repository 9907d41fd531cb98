"""One contribution to the target."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from jigo.graph.reach import NOTHING, Reach, join
from jigo.graph.sums import Summand, family_of, is_cdf
from jigo.syntax import tree
from jigo.syntax.tree import Call, Expression, Span, Statement


class DensityUse(NamedTuple):
    """A call of a density or a CDF, with what reaches its variate and each of its other arguments."""

    call: Call
    variate: Reach
    arguments: tuple[Reach, ...]
    calls: tuple[Call, ...]  # of the user functions that lead to it

    @property
    def is_cdf(self) -> bool:
        return is_cdf(self.call)

    @property
    def family(self) -> str:
        return family_of(self.call)


@dataclass(frozen=True, eq=False)
class Term:
    """A statement that adds to the target, as reached through one chain of calls. It may run any number of times."""

    index: int
    statement: Statement | Call  # a Tilde, an Increment, or the call of a built-in *_jacobian function
    calls: tuple[Call, ...]  # of user functions, outermost first
    reach: Reach  # of all that it adds
    control: Reach  # of whether it runs: conditions are its values, and the bounds of loops its selectors
    loops: tuple[Statement, ...]  # around it, outermost first
    uses: tuple[DensityUse, ...]  # the densities and CDFs whose results it adds, however deeply; `density` is first
    density: Call | None = None  # if it is one density, built-in or the user's, apart from corrections
    corrections: tuple[Summand, ...] = ()  # constants and log masses written beside the density

    @property
    def key(self) -> tuple[tuple[Call, ...], Statement | Call]:
        return self.calls, self.statement

    @property
    def span(self) -> Span:
        return self.statement.span

    @property
    def family(self) -> str | None:
        """The name of its built-in distribution, such as "normal". See `is_plain` too."""
        if self.density is None or tree.is_user_call(self.density):
            return None
        return family_of(self.density)

    @property
    def truncation(self) -> tree.Truncation | None:
        return self.statement.truncation if isinstance(self.statement, tree.Tilde) else None

    @property
    def is_plain(self) -> bool:
        """Whether it adds its density and nothing else."""
        return self.density is not None and not self.corrections and self.truncation is None

    @property
    def is_jacobian(self) -> bool:
        """Whether the program itself calls it a Jacobian."""
        return isinstance(self.statement, Call) or getattr(self.statement, "jacobian", False)

    @property
    def variate(self) -> Expression | None:
        """The first argument of `density`."""
        if self.density is None:
            return None
        first = self.density.arguments[0]
        return tree.unpromoted(first)

    @property
    def variate_reach(self) -> Reach:
        return self.uses[0].variate if self.density else NOTHING

    @property
    def argument_reach(self) -> Reach:
        """Of the density's other arguments together, or of the whole term if it is no single density."""
        return join(*self.uses[0].arguments) if self.density else self.reach

    def __repr__(self) -> str:
        return f"<term {self.index}, line {self.span.line}: {self.span.text}>"
