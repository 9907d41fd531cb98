"""The exact distribution of one element of the parameters given another."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jigo import families, marginals
from jigo.data.declared import element_name
from jigo.families.scaled import VectorScaled
from jigo.inference import exact, quadrature
from jigo.marginals import Marginal
from jigo.marginals.base import logistic

if TYPE_CHECKING:
    from jigo.inference.quadrature.sweep import Sweep
    from jigo.model.density import Density
    from jigo.posterior import Posterior

Element = tuple[str, tuple[int, ...]]
Lines = tuple[np.ndarray, Callable[[np.ndarray, np.ndarray], np.ndarray]]
_LEVELS = logistic(np.r_[-27, -18, -12, -8, -6, np.linspace(-4.5, 4.5, 61), 6, 8, 12, 18, 27])


class Given(NamedTuple):
    """For values of the first element, `lines` gives a row of the second's values for each, and its cdf(row, value).

    `exceeded(True)` is the probability that the first is the greater, or None if that has no short formula.
    """

    lines: Callable[[np.ndarray], Lines]
    exceeded: Callable[[bool], float | None] = lambda _: None


def dependence(posterior: Posterior, density: Density, pair: list[Element]) -> tuple[Given | None, list[Element]]:
    """The distribution, or None where it has no form that is written here; and the pair in the order that it takes."""
    names = {element_name(*element): element for element in pair}
    if posterior.method == "exact":
        return _in_closed_form(
            density, pair, [posterior.marginal_at(posterior.variables[name], at) for name, at in pair]
        ), pair
    for sweep in quadrature.solve(density).sweeps if posterior.method == "quadrature" else ():
        if {sweep.own.element, sweep.other.element} == names.keys():
            return Given(partial(_on_grid, sweep)), [names[str(axis.element)] for axis in (sweep.own, sweep.other)]
    return None, pair


def _in_closed_form(density: Density, pair: list[Element], alone: list[Marginal]) -> Given | None:
    (first, second), (a, b) = pair, alone
    factor = next(found for found in exact.solve(density).factors if first[0] in found.names)
    law, copy = factor.distribution, slice(len(factor.distribution.shape))
    if second[0] not in factor.names or first[1][copy] != second[1][copy]:
        return Given(
            _shifted(lambda x: (b, 0 * x, 1 + 0 * x)),
            lambda greater: marginals.probability_greater(*((a, b) if greater else (b, a))),
        )
    if isinstance(law, families.Dirichlet):
        alpha = law.alpha[first[1][copy]]
        own, other = alpha[first[1][-1]], alpha[second[1][-1]]
        rest, ratio = np.delete(alpha, [first[1][-1], second[1][-1]]).sum(), marginals.Beta(own, other)
        lines = _shifted(lambda x: (marginals.Beta(other, max(rest, 1e-300)), 0 * x, 1 - x))
        return Given(lines, _tail_of(ratio, 0.5))
    if not isinstance(law, families.MultiNormal | VectorScaled):
        return None
    location: Any = getattr(factor.block, "location", factor.block)
    places = {output.name: index for output, index in location.indices().items()}
    if first[0] not in places or second[0] not in places:
        return None
    return _elliptical(law, [int(places[name][index]) for name, index in (first, second)])


def _tail_of(marginal: Marginal, limit: float) -> Callable[[bool], float]:
    return lambda greater: float(marginal.sf(limit) if greater else marginal.cdf(limit))


def _shifted(parts: Callable[[np.ndarray], tuple[Marginal, np.ndarray, np.ndarray]]) -> Callable[[np.ndarray], Lines]:
    """Where the second element is one distribution, shifted and scaled by functions of the first."""

    def lines(x: np.ndarray) -> Lines:
        base, shift, scale = parts(x)
        grid = shift[:, None] + scale[:, None] * base.quantile(_LEVELS)
        return grid, lambda line, value: base.cdf((value - shift[line]) / scale[line].clip(1e-300))

    return lines


def _elliptical(law: Any, places: list[int]) -> Given:
    """Two jointly normal coefficients, or two jointly Student ones where their scale is unknown."""
    is_normal = isinstance(law, families.MultiNormal)
    rows = np.linalg.inv(law.root if is_normal else law.conditional.root * np.sqrt(law.alpha / law.beta))[places]
    (sd, shared), (_, own) = np.linalg.qr(rows.T, mode="r")
    mu, nu = law.mu[places], np.inf if is_normal else 2 * law.alpha

    def standard(degrees: float) -> Marginal:
        return marginals.Normal(0, 1) if is_normal else marginals.StudentT(degrees)

    def parts(x: np.ndarray) -> tuple[Marginal, np.ndarray, np.ndarray]:
        z = (x - mu[0]) / sd
        return standard(nu + 1), mu[1] + shared * z, abs(own) * np.sqrt(1 + (z**2 - 1) / (nu + 1))

    return Given(_shifted(parts), _tail_of(standard(nu), (mu[1] - mu[0]) / np.linalg.norm(rows[0] - rows[1])))


@np.errstate(all="ignore")
def _on_grid(sweep: Sweep, x: np.ndarray) -> Lines:
    rows, other = sweep.rows(sweep.own.inside(x)), sweep.other
    u = rows.peak[:, None] + rows.width[:, None] * np.sinh(np.r_[-30:-4:2, -4:4:0.1, 4:31:2])
    grid = np.sort(other.value(u.clip(*sweep.limits)), axis=1)
    return grid, lambda line, value: np.abs(other.is_reversed - rows.cdf(line, other.inside(value)))
