"""The range to which a term truncates its distribution."""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import INF, Scalar, real
from jigo.graph import Term
from jigo.graph.sums import is_cdf
from jigo.lowering.entry import Entry
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.syntax.tree import Call, Expression


class Limits(NamedTuple):
    """The ends of a range. With `is_open`, the lower one is left out, which matters for a count."""

    lower: Expression | None = None
    upper: Expression | None = None
    is_open: bool = False


NO_LIMITS = Limits()


def limits(outcomes: Outcomes, term: Term) -> Limits | None:
    """The range over which a density is normalised, by `T[,]` or a subtracted log mass; None if it is not."""
    if not term.corrections:
        return written_limits(term)
    assert term.density is not None
    (mass, is_negative), *rest = term.corrections
    tails = mass.arguments if isinstance(mass, Call) and mass.name == "log_diff_exp" else [mass]
    variate_rank, *ranks = (argument.type.ndim for argument in term.density.arguments)
    calls = [tail for tail in tails if isinstance(tail, Call) and is_cdf(tail) and tail.arguments[0].type.is_scalar]
    if rest or not is_negative or calls != tails or bool(variate_rank) != any(ranks):
        return None
    if not all(outcomes.are_same(term, call.arguments[1:], term.density.arguments[1:]) for call in calls):
        return None
    match [(call.name.rpartition("_")[2], call.arguments[0]) for call in calls]:
        case [("lccdf", low)]:
            return Limits(low, None, is_open=True)
        case [("lcdf", high)]:
            return Limits(None, high)
        case [("lcdf", high), ("lcdf", low)] if not variate_rank:
            return Limits(low, high, is_open=True)
    return None


def written_limits(term: Term) -> Limits:
    """Those of `T[,]` alone."""
    return Limits(term.truncation.lower, term.truncation.upper) if term.truncation else NO_LIMITS


def evaluate_limits(entry: Entry, call: Call, ends: Limits) -> tuple[Scalar, Scalar]:
    """The least and the greatest value that the variate of `call` may take."""
    step = ends.is_open and call.name.endswith("_lpmf")
    low = real(entry.evaluate(ends.lower) + step) if ends.lower else -INF
    return low, real(entry.evaluate(ends.upper)) if ends.upper else INF
