"""Summed-out programs in which any observation can be left out, for cross-validation.

The cells of the outcomes are numbered side by side in row-major order. New data says which of them are kept.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Sequence

from jigo.graph import factors as graph_factors
from jigo.graph.expression import Expr
from jigo.graph.term import Term
from jigo.integers import algebra
from jigo.integers.algebra import integer, operation, variable
from jigo.integers.factors import NotSummable, by_cases
from jigo.integers.rewriting import Summation
from jigo.library.types import INT, REAL
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Program

COUNT, KEPT, TILT = "jigo_cell_count", "jigo_cell_is_kept", "jigo_cell_tilt"


class Observations:
    """`likelihood` are terms of the checked `program`, and `sources` the variables that they are distributions of."""

    def __init__(
        self,
        program: Program,
        terms: Sequence[Term],
        summed: Sequence[Declaration],
        likelihood: Collection[Term],
        sources: Sequence[Declaration],
    ) -> None:
        self.summation, self.sources = Summation(program, terms, summed, also_moved=sources), sources
        self.likelihood, self.reader = likelihood, self.summation.reader

    def program(self, is_tilted: bool) -> Program:
        """With a tilt t for each cell, the density f of a kept one becomes f + eᵗ, and that of any other 1 + f eᵗ.

        For a very negative t nothing changes, but the derivative is eᵗ times the ratio of two sums: the one in which
        this cell has changed sides, and the one as it stands.
        """
        reader, span = self.reader, self.summation.source.span
        factors, wrap = self.summation.factors_without(self.likelihood), _tilted if is_tilted else _if_kept
        for term in self.likelihood:
            for observation, cell in self._observations(term):
                counters, conditions, value = observation.counters, observation.conditions, observation.value
                factor = reader.factor(counters, conditions, value, term.span, cell, wrap)
                factors += by_cases(factor, self.summation.unknowns)
        count = variable(COUNT)
        data = [
            Declaration(span, COUNT, tree.DeclaredType(span, "int"), origin="data"),
            Declaration(span, KEPT, tree.DeclaredType(span, "int", 1, [count]), origin="data"),
        ]
        return self.summation.program(factors, [(TILT, [count])] if is_tilted else [], data=data)

    def _observations(self, term: Term) -> Iterator[tuple[graph_factors.Factor, Expr]]:
        """The term's factors as one for each observation, a truncation's included; and the observation's first cell."""
        graph, own = self.reader.graph, self.reader.graph.factors_of(term)
        if not own:
            return
        variates = [factor.variate for factor in own if factor.family and factor.variate]
        if term.variate is not None and not variates:
            variates = [graph.expression(term.variate, term.calls)]
        if not variates or variates[0].variable not in self.sources or len(set(variates)) > 1:
            raise NotSummable(set(), term.span)
        variate, first = variates[0], own[0]
        depth = max(
            (k + 1 for f in own for k, counter in enumerate(f.counters) if counter in variate.counters), default=0
        )
        counters = next(factor.counters[:depth] for factor in own if len(factor.counters) >= depth)
        if any(factor.counters[:depth] != counters for factor in own):
            raise NotSummable(set(), term.span)
        shared = [c for c in first.conditions if all(c in f.conditions for f in own) and c.counters <= set(counters)]
        parts = [
            graph.summed(
                dataclasses.replace(
                    f, counters=f.counters[depth:], conditions=tuple(c for c in f.conditions if c not in shared)
                )
            )
            for f in own
        ]
        merged = dataclasses.replace(
            first, counters=counters, conditions=tuple(shared), value=graph.algebra.add(*parts)
        )
        yield merged, self._cell(variate)

    def _cell(self, variate: Expr) -> Expr:
        rules, start = self.reader.graph.algebra, self.reader.graph.algebra.one
        for source in self.sources:
            shape = rules.shape(rules.variable(source))
            if source is variate.variable:
                break
            start = rules.add(start, rules.multiply(*shape))
        steps = (rules.multiply(rules.subtract(i, rules.one), *shape[k + 1 :]) for k, i in enumerate(variate.args[1:]))
        return rules.add(start, *steps)


def _if_kept(density: Expression, cell: Expression) -> Expression:
    return algebra.choice(algebra.element(variable(KEPT), [cell], INT), density, integer(0))


def _tilted(density: Expression, cell: Expression) -> Expression:
    tilt = algebra.element(variable(TILT), [cell])
    added = algebra.call("log1p_exp", operation(density, "+", tilt, REAL))
    return algebra.choice(
        algebra.element(variable(KEPT), [cell], INT), algebra.call("log_sum_exp", density, tilt), added
    )
