"""The roles that terms can have, and the whole answer for a program."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from jigo.graph.reach import Part
from jigo.graph.term import Term
from jigo.messages import roles as words
from jigo.messages.errors import NoAnswerError
from jigo.messages.text import Text
from jigo.syntax.tree import Declaration


class Role(StrEnum):
    LIKELIHOOD = "likelihood"
    LATENT = "latent"
    PRIOR = "prior"
    JACOBIAN = "jacobian"
    UNKNOWN = "unknown"

    @property
    def label(self) -> Text:
        return words.ROLE_NAMES[self]


class Verdict(NamedTuple):
    term: Term
    role: Role
    reason: Text
    subjects: frozenset[Part] = frozenset()  # the parameters whose distribution it states
    outcomes: frozenset[Declaration] = frozenset()  # the data whose distribution it states
    partner: Term | None = None  # the term that it normalises, or whose Jacobian it is


@dataclass(frozen=True)
class Roles:
    verdicts: tuple[Verdict, ...]  # one for each term, in order
    latents: tuple[Declaration, ...]  # parameters, in order of declaration
    top_level: tuple[Declaration, ...]  # the other parameters
    flat: tuple[Declaration, ...]  # those that no term is known to give a distribution: their prior is flat
    partly_flat: tuple[Declaration, ...]  # those with a distribution for some elements, and perhaps not for all

    def __getitem__(self, term: Term) -> Verdict:
        return self.verdicts[term.index]

    def terms(self, *roles: Role | str) -> list[Term]:
        return [verdict.term for verdict in self.verdicts if verdict.role in roles]

    @property
    def outcomes(self) -> frozenset[Declaration]:
        """The data that the likelihood is a distribution of."""
        return frozenset(outcome for verdict in self.verdicts for outcome in verdict.outcomes)

    def require_known(self) -> None:
        """Refuse, naming the line, if any term's role is unknown."""
        for term, role, reason, *_ in self.verdicts:
            if role is Role.UNKNOWN:
                raise NoAnswerError(words.UNPROVEN(line=term.span.line, text=term.span.text, reason=reason))


def listed(variables: Iterable[Declaration | Part]) -> str:
    """The names, sorted and without repeats."""
    return ", ".join(sorted({(item.variable if isinstance(item, Part) else item).name for item in variables}))
