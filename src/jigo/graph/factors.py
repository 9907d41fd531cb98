"""The target as a sum of factors, each the density or the formula of one element."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jigo.graph.algebra import Algebra
from jigo.graph.densities import LOG_SUFFIXES
from jigo.graph.expression import Expr, walk
from jigo.graph.term import Term


@dataclass(frozen=True, eq=False)
class Factor:
    """`weight * value`, added to the target for all values of the counters at which no condition is zero.

    Every counter starts at 1, so `for (t in 2:T) x[t] ~ ...` has the variate x[i + 1], as `x[2:T] ~ ...` has.
    """

    term: Term
    counters: tuple[Expr, ...]  # outermost first
    conditions: tuple[Expr, ...]
    weight: Expr
    value: Expr
    # The ends of `T[lower, upper]`. The term's other factors are what the truncation adds.
    truncation: tuple[Expr | None, Expr | None] | None = None

    @property
    def family(self) -> str | None:
        """The name of the built-in distribution whose density it is."""
        family, suffix = distribution_of(self.value)
        return family if suffix in ("lpdf", "lpmf") else None

    @property
    def tail(self) -> tuple[str, str] | None:
        """The family and "lcdf" or "lccdf", if it is a log tail probability."""
        family, suffix = distribution_of(self.value)
        return (family, suffix) if suffix in ("lcdf", "lccdf") else None

    @property
    def variate(self) -> Expr | None:
        """The first argument of a density or a tail."""
        return self.value.args[0] if self.family or self.tail else None

    @property
    def arguments(self) -> tuple[Expr, ...]:
        return self.value.args[1:] if self.family or self.tail else ()

    @property
    def parts(self) -> tuple[Expr, ...]:
        return *self.counters, *self.conditions, self.weight, self.value

    def __repr__(self) -> str:
        loops = "".join(f"for {counter} in 1:{counter.args[1]}: " for counter in self.counters)
        tests = "".join(f"if {condition}: " for condition in self.conditions)
        return loops + tests + ("" if self.weight.number == 1 else f"({self.weight}) * ") + str(self.value)


def distribution_of(node: Expr) -> tuple[str, str]:
    """The family and the suffix of a call of a built-in log density or log tail; two empty strings for any other."""
    family, _, suffix = (node.name or "").rpartition("_")
    return (family, suffix) if suffix in LOG_SUFFIXES else ("", "")


def split(algebra: Algebra, factor: Factor) -> Iterator[Factor]:
    """The factor's summands, with totals as counters, and choices between densities as conditions."""
    value = factor.value
    if value is algebra.zero or algebra.zero in factor.conditions:
        return
    if value.op == "sum":
        for summand in value.args:
            yield from split(algebra, replace(factor, value=summand))
    elif value.op == "total":
        counters, summand = algebra.opened(value, len(factor.counters))
        yield from split(algebra, replace(factor, counters=factor.counters + counters, value=summand))
    elif value.op == "choice" and (_holds_distribution(value) or algebra.zero in value.args):
        test, then, otherwise = value.args
        for condition, branch in ((algebra.truth(test), then), (algebra.negation(test), otherwise)):
            yield from split(algebra, replace(factor, conditions=(*factor.conditions, condition), value=branch))
    elif value.op == "product" and (main := _main_factor(value)):
        weight = algebra.multiply(factor.weight, *(part for part in value.args if part is not main))
        yield from split(algebra, replace(factor, weight=weight, value=main))
    else:
        yield factor


def _holds_distribution(node: Expr) -> bool:
    return any(distribution_of(part)[0] for part in walk(node))


def _main_factor(product: Expr) -> Expr | None:
    """The one part that holds a density, or else the one total; the other parts weigh it."""
    found = [part for part in product.args if _holds_distribution(part)]
    found = found or [part for part in product.args if part.op == "total"]
    return found[0] if len(found) == 1 else None
