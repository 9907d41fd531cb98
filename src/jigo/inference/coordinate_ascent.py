"""Mean-field variational Bayes in closed form, for models whose every full conditional is conjugate.

Each factor is the family read off the expected gradient. The log density is linear in every bounded factor's
statistic, so that expectation is its value at the factor's centre; and it is quadratic in a normal factor, so two
points along each axis give that one exactly.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from jigo.inference.conjugacy.analysis import obstacle, require_plain_declarations, term_forms
from jigo.inference.conjugacy.conditionals import conditional_matches
from jigo.inference.conjugacy.forms import REAL, VALUE
from jigo.inference.conjugacy.matching import Match
from jigo.inference.conjugacy.product import Factor, Product
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError

if TYPE_CHECKING:
    from jigo.model.density import Density

Value = TypeVar("Value", float, np.ndarray)
_MOST_JOINED = 200
_MOST_SWEEPS = 2000
# The largest move in a sweep, in sds for a normal factor and in logs for any other.
_SETTLED, _CONVERGED = 1e-11, 1e-6


class Ascent(Product):
    """The fitted factors, with the ELBO after each sweep."""

    def __init__(self, factors: Sequence[Factor], centre: np.ndarray, elbo: list[float], converged: bool) -> None:
        super().__init__(factors, centre)
        self.elbo, self.converged = elbo, converged


@np.errstate(all="ignore")
def ascend(density: Density) -> Ascent:
    """Update each factor in turn until none moves. NoAnswerError names the line of a model that is not conjugate."""
    if not density.dim:
        raise NoAnswerError(say.NO_PARAMETERS)
    return converge(MeanField(density, *conjugate_structure(density)))


def conjugate_structure(density: Density) -> tuple[list[Match], list[set[int]]]:
    """The factors' families, and for each the normal factors whose variance bears on it. Integers are held fixed."""
    require_plain_declarations(density)
    matches = conditional_matches(density, _MOST_JOINED, strict=True)
    return matches, _squared_beside(density, matches)


def converge(state: MeanField) -> Ascent:
    elbo, move = list[float](), np.inf
    while move > _SETTLED and len(elbo) < _MOST_SWEEPS:
        move = state.sweep()
        elbo.append(state.elbo())
    state.check()
    return Ascent(state.factors, state.centre, elbo, bool(move < _CONVERGED))


def _squared_beside(density: Density, matches: list[Match]) -> list[set[int]]:
    """For each factor, the normal ones whose variance bears on it. Only one variance may enter a product."""
    owners = {subject: k for k, match in enumerate(matches) for subject in (*match.locations, match.bounded)}
    beside: list[set[int]] = [set() for _ in matches]
    for term, form in term_forms(density, {p.name for p in density.parameters if not p.integer}).items():
        for monomial in form.monomials:
            degrees = Counter[int]()
            for atom in monomial:
                degrees[owners[atom.subject]] += int(atom.power) if atom.subject.support == REAL else 0
            squared = {k for k, degree in degrees.items() if degree > 1}
            if len(squared) > 1 or (len(monomial) > 1 and any(atom.kind != VALUE for atom in monomial)):
                raise obstacle(term, say.NOT_CONJUGATE)
            for k in degrees:
                beside[k] |= squared - {k}
    return beside


class MeanField:
    """A product of conjugate factors, each of which is updated given the others."""

    def __init__(self, density: Density, matches: list[Match], beside: list[set[int]]) -> None:
        from jigo.inference.conjugacy.joint import block_for
        from jigo.inference.conjugacy.solution import gradient_of

        self.density, self.matches, self.beside = density, matches, beside
        self.factors = [Factor(block_for(match, density), None, match.terms) for match in matches]
        self.gradients = [gradient_of(density, factor.block) for factor in self.factors]
        self.centre = np.zeros(density.dim)
        self.steps: dict[int, np.ndarray] = {}  # for a normal factor, rows whose squares sum to its covariance

    def expectation(self, function: Callable[[np.ndarray], Value], q: np.ndarray, over: Iterable[int]) -> Value:
        """The mean of a function that is quadratic in each of these normal factors, which are centred at q."""
        middle = function(q)
        total = middle
        for point in self._sigma_points(q, over):
            total = total + (function(point) - middle) / 2
        return total

    def _sigma_points(self, q: np.ndarray, over: Iterable[int]) -> Iterator[np.ndarray]:
        for k in self.steps.keys() & over:
            point, places = q.copy(), self.factors[k].block.places
            for step in (*self.steps[k], *-self.steps[k]):
                point[places] = q[places] + step
                yield point

    def sweep(self) -> float:
        """Returns the largest move."""
        before, units = self.centre.copy(), np.ones(len(self.centre))
        for k, (block, _, terms) in enumerate(self.factors):
            law = block.probe(lambda q: self.expectation(self.gradients[k], q, self.beside[k]), self.centre)
            self.factors[k] = Factor(block, law, terms)
            if not self.matches[k].bounded:
                self.steps[k] = np.linalg.inv(law.root).T if self.matches[k].coupled else np.asarray(law.sigma)[None]
                units[block.places] = np.sqrt((self.steps[k] ** 2).sum(axis=0))
        # Rounding of a large location also shakes the scales that depend on it.
        grain = np.max(4 * np.spacing(np.abs(self.centre)) / units)
        return float(np.max(np.abs(self.centre - before) / units) - grain)

    def elbo(self) -> float:
        """E log p - E log q. A bounded factor's log statistic has the same coefficient in both, and so cancels."""
        expected = self.expectation(self.density.log_density, self.centre, self.steps)
        size = sum(self.factors[k].block.places.size for k in self.steps)
        return float(expected - Product(self.factors, self.centre).log_density(self.centre) + size / 2)

    def check(self) -> None:
        from jigo.inference.conjugacy.solution import Solution

        for match in self.matches:
            Solution(self.density, [match], self.centre)
