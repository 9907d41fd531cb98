"""The probability of a condition on one or two parameters with exact marginals, free of Monte Carlo error."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from jigo.marginals.base import logistic
from jigo.marginals.subdivision import AREAS, TO_SERIES, Spans, between_edges, subdivide, truncation_error
from jigo.model.given import evaluate
from jigo.posterior.probability import ORDERS, read_condition
from jigo.posterior.probability import probability as share_of_draws
from jigo.posterior.variables import BLOCKS
from jigo.syntax import tree
from jigo.syntax.unparse import unparse

if TYPE_CHECKING:
    from jigo.inference.pairs import Element, Given
    from jigo.marginals import Marginal
    from jigo.model.density import Density
    from jigo.posterior import Posterior

_MOST_NUMBERS = 300  # in the variables that a compound condition reads, since each evaluation copies them
_FINE = logistic(np.r_[-30:-6, np.linspace(-6, 6, 4001), 7:31])
_TOLERANCE, _MOST_PANELS = 1e-10, 200
_EDGES = np.array([-27, -18, -11, -6, -3, -1, 1, 3, 6, 11, 18, 27.0])  # logits; beyond them lies 4e-12 of the mass

Test = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of lines' indices and values on them


def probability(posterior: Posterior, density: Density, condition: str) -> float:
    """Exact where that is possible, and otherwise the share of the draws."""
    if posterior.method == "exact" and density.model.integers:
        from jigo.inference import enumeration

        found = enumeration.probability(density, read_condition(posterior, density, condition)[0])
        return share_of_draws(posterior, density, condition) if found is None else found
    expression = read_condition(posterior, density, condition)[1] if posterior.exact else None
    elements = list(dict.fromkeys(_elements(posterior, expression))) if expression else []
    known = [(name, at) for name, at in filter(None, elements) if posterior.is_exact(posterior.variables[name])[at]]
    if expression is None or known != elements or len(known) not in (1, 2):
        return share_of_draws(posterior, density, condition)
    given = None
    if len(known) == 2:
        from jigo.inference.pairs import dependence

        given, known = dependence(posterior, density, known)
        if given is None:
            return share_of_draws(posterior, density, condition)
    if (plain := _plain_comparison(posterior, expression, given)) is not None:
        return plain
    estimate = share_of_draws(posterior, density, condition)  # which also refuses what is no condition
    if sum(posterior.variables[name].size for name in {name for name, _ in known}) > _MOST_NUMBERS:
        return estimate
    question, first = _Question(posterior, density, expression, known), _marginal(posterior, known[0])
    if given is None:
        return float(question.masses(np.zeros(1), first.quantile(_FINE)[None], lambda _, x: first.cdf(x))[0])
    return _expectation(lambda p: question.masses(x := first.quantile(p), *given.lines(x)))


def _marginal(posterior: Posterior, element: Element) -> Marginal:
    return posterior.marginal_at(posterior.variables[element[0]], element[1])


def _element(posterior: Posterior, node: tree.Node) -> Element | None:
    """The scalar that `a`, `a[2]` or `a[1][2]` names, if it is an output with those indices."""
    positions: list[float | None] = []
    while isinstance(node, tree.Index):
        positions[:0] = [index.value if isinstance(index, tree.IntLiteral) else None for index in node.indices]
        node = node.base
    if not isinstance(node, tree.Variable) or (variable := posterior.variables.get(node.name)) is None:
        return None
    index = tuple(int(position or 0) - 1 for position in positions)
    fits = len(index) == len(variable.shape) and all(0 <= i < n for i, n in zip(index, variable.shape, strict=False))
    return (node.name, index) if fits else None


def _elements(posterior: Posterior, node: tree.Node) -> Iterator[Element | None]:
    """The elements that an expression reads, and None for any other use of an output or of random numbers."""
    if element := _element(posterior, node):
        yield element
    elif (isinstance(node, tree.Variable) and node.declaration.origin in BLOCKS) or (
        isinstance(node, tree.Call) and node.name.endswith("_rng")
    ):
        yield None
    else:
        for child in tree.children(node):
            yield from _elements(posterior, child)


def _plain_comparison(posterior: Posterior, expression: tree.Expression, given: Given | None) -> float | None:
    """An element against a number or against another element, which needs no compiled code."""
    if not (isinstance(expression, tree.Call) and expression.operator in ORDERS):
        return None
    sides = expression.arguments
    left, right = (_element(posterior, side) for side in sides)
    greater = expression.operator[0] == ">"
    if left and right and given:
        return given.exceeded(greater)
    if (element := left or right) and (limit := tree.written_number(sides[bool(left)])) is not None:
        marginal = _marginal(posterior, element)
        return float(marginal.sf(limit) if greater == bool(left) else marginal.cdf(limit))
    return None


class _Question:
    """A condition along lines, on each of which the first element is fixed and the last one varies."""

    def __init__(self, posterior: Posterior, density: Density, condition: tree.Expression, read: list[Element]) -> None:
        self.posterior, self.density, self.condition, self.read = posterior, density, condition, read
        calls = (node for node in tree.walk(condition) if isinstance(node, tree.Call) and node.operator in ORDERS)
        # Each comparison is followed on its own, so that a narrow range between two of them is not missed.
        self.parts = f"{{{', '.join(unparse(node) for node in dict.fromkeys([condition, *calls]))}}}"

    def holds(self, fixed: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The condition and then its comparisons, along a last axis, for a row of values on each line."""
        variables = self.posterior.variables
        arrays = {name: np.zeros((*values.shape, *variables[name].shape)) for name, _ in self.read}
        for (name, index), column in zip(self.read[::-1], (values, fixed[:, None]), strict=False):
            np.moveaxis(arrays[name], (0, 1), (-2, -1))[index] = column
        flat = evaluate(self.density, self.parts, lambda name: arrays[name].reshape(values.size, -1))
        return flat.reshape(*values.shape, -1)

    def masses(self, fixed: np.ndarray, grid: np.ndarray, cdf: Test) -> np.ndarray:
        """The condition's probability on each line, from the places between its row of `grid` where it changes."""
        line, cell, part = np.nonzero(np.diff(self.holds(fixed, grid), axis=1))
        ends, each = np.c_[grid[line, cell], grid[line, cell + 1]], np.arange(len(line))
        for _ in range(11 if len(line) else 0):
            trial = np.linspace(ends[:, 0], ends[:, 1], 17, axis=1)
            first = (np.diff(self.holds(fixed[line], trial)[each, :, part]) != 0).argmax(axis=1)
            ends = np.c_[trial[each, first], trial[each, first + 1]]
        lines = np.arange(len(fixed))
        line, cuts = np.r_[lines, line, lines], np.r_[grid[:, 0], ends.mean(axis=1), grid[:, -1]]
        order = np.lexsort((cuts, line))
        line, cuts = line[order], cuts[order]
        below, inner = cdf(line, cuts), np.diff(line) == 0
        below = np.where(np.r_[False, inner], np.where(np.r_[inner, False], below, 1), 0)
        true = self.holds(fixed[line[1:]], (cuts[1:] / 2 + cuts[:-1] / 2)[:, None])[:, 0, 0]
        return np.bincount(line[1:], np.diff(below) * true * inner).clip(0, 1)


def _expectation(function: Callable[[np.ndarray], np.ndarray]) -> float:
    """The integral over (0, 1), on the logit scale, by panels that are split at kinks and jumps."""

    def fit(spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        p = logistic(spans.nodes)
        areas = (function(p.ravel()).reshape(p.shape) * p * (1 - p)) @ TO_SERIES * spans.half[:, None]
        return areas, (truncation_error(areas) < _TOLERANCE) | (len(p) > _MOST_PANELS)

    return float((subdivide(between_edges(_EDGES), fit, parts=6)[1] @ AREAS).sum().clip(0, 1))
