"""Coordinate ascent for conjugate mixtures, with a categorical factor for each label (Bishop 2006, section 10.2).

The probabilities r[n, k] of those factors are the responsibilities. The log density averaged over the labels,
Σ r[n, k] log p(y[n], z[n] = k | θ), is conjugate in θ, so the other factors are updated as in any conjugate model. Its
derivative with respect to r[n, k], averaged over θ, is the next log r[n, k] but for a constant.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from jigo.compiler.helmert import to_contrasts
from jigo.inference import integer_probabilities
from jigo.inference.conjugacy.blocks import Proportions, Scales, Simplexes
from jigo.inference.conjugacy.joint import Matrices
from jigo.inference.conjugacy.matching import Match
from jigo.inference.conjugacy.product import Factor
from jigo.inference.coordinate_ascent import Ascent, MeanField, conjugate_structure, converge
from jigo.inference.gaussian import find_modes
from jigo.inference.joint import joint_density
from jigo.inference.starts import Inits
from jigo.integers import algebra, factors
from jigo.integers.rewriting import Summation
from jigo.library.types import REAL
from jigo.marginals.tabulated import Tabulated
from jigo.messages import integers as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.syntax.tree import Program

Array = NDArray[np.float64]


@np.errstate(all="ignore")
def ascend(density: Density, inits: Inits, seed: int) -> Ascent:
    """For a density with its labels summed out. The first responsibilities are those at its highest mode."""
    integers = density.model.integers
    assert integers is not None and integers.summation is not None
    if any(step.parents or step.pairs for step in integers.summation.steps):
        raise NoAnswerError(say.LABELS_DEPEND)
    structure = conjugate_structure(joint_density(density))
    modes = find_modes(density, inits, seed)
    start = modes.regular[0].point if modes.regular else modes.initial
    labels = {name: integer_probabilities.marginal(density, name, start[None]) for name in density.model.summed}
    averaged = Density.of(density.model.variant("averaged", _averaged), density.data, density.seed)
    state = _Mixture(averaged, *structure, np.r_[start, np.zeros(averaged.dim - density.dim)], labels)
    found = converge(state)
    result = Ascent(found.factors, found.centre[: density.dim], found.elbo, found.converged)
    result.marginals.update(state.labels)
    return result


def _averaged(summation: Summation) -> Program:
    """The log density averaged over the labels, whose responsibilities follow the parameters."""
    unknowns, names = summation.unknowns, summation.names
    inputs = {name: names.fresh(f"{name}_responsibility") for name in unknowns}
    averaged = []
    for factor in summation.factors:
        for read in (reads := factor.reads(unknowns)):  # there is at most one
            state = algebra.variable(name := names.fresh("k"))
            weight = algebra.element(
                algebra.variable(inputs[read.unknown.name]), [*read.indices, read.unknown.position(state)]
            )
            value = algebra.operation(weight, "*", factors.with_states(factor.value, {read.key: state}, unknowns), REAL)
            loop = factors.Loop(name, read.unknown.low, read.unknown.high)
            averaged.append(factors.Factor((*factor.nest, loop), value, factor.span))
        if not reads:
            averaged.append(factor)
    sizes = [(inputs[name], [*unknown.dimensions, unknown.state_count]) for name, unknown in unknowns.items()]
    return summation.program(averaged, sizes, summed=False)


class _Mixture(MeanField):
    """The responsibilities are the last coordinates of `centre`."""

    def __init__(
        self, density: Density, matches: list[Match], beside: list[set[int]], start: Array, labels: dict[str, Tabulated]
    ) -> None:
        super().__init__(density, matches, beside)
        self.centre[:], self.labels = start, labels
        self.inputs = dict(zip(labels, density.parameters[-len(labels) :], strict=True))

    def sweep(self) -> float:
        if self.factors[0].distribution is not None:
            logs = self._expected_slopes()
            for name, output in self.inputs.items():
                own = logs[output.free].reshape(output.shape)
                self.labels[name] = Tabulated(np.exp(own - own.max(axis=-1, keepdims=True)), self.labels[name].lowest)
        before = self.centre.copy()
        for name, output in self.inputs.items():
            self.centre[output.free] = self.labels[name].probabilities.ravel()
        return max(float(abs(self.centre - before).max()), super().sweep())

    def _expected_slopes(self) -> Array:
        def slopes(point: Array) -> Array:
            return self.density.log_density_gradient(point)[1]

        total, middle = self.expectation(slopes, self.centre, self.steps), slopes(self.centre)
        for factor in self.factors:
            for coordinates in _two_points(factor, self.centre):
                point = self.centre.copy()
                point[factor.block.places] = coordinates
                total = total + (slopes(point) - middle) / 2
        if not all(np.isfinite(total[output.free]).all() for output in self.inputs.values()):
            raise NoAnswerError(say.LABELS_IMPOSSIBLE)
        return total

    def elbo(self) -> float:
        weights = np.concatenate([label.probabilities for label in self.labels.values()], axis=None)
        return super().elbo() - float(weights @ np.log(np.where(weights > 0, weights, 1)))


def _two_points(factor: Factor, centre: Array) -> list[Array]:
    """For a bounded factor, two values of its coordinates over which each sufficient statistic has its expectation.

    At the centre only the statistics that are not logarithms have theirs.
    """
    from scipy.special import digamma

    block, law, _ = factor
    here = centre[block.places]
    match block:
        case Scales():
            return [here + shift / block.exponent for shift in _log_multipliers(digamma(law.alpha) - np.log(law.alpha))]
        case Matrices():
            halves = law.nu[..., None] / 2
            gaps = (digamma(halves - np.arange(block.size) / 2) - np.log(halves)).mean(axis=-1, keepdims=True)
            shifts = (shift / (2 * block.exponent) for shift in _log_multipliers(gaps))
            return [np.where(block.on_diagonal, here + shift, here * np.exp(shift)) for shift in shifts]
        case Proportions() | Simplexes():
            alpha = np.stack([law.alpha, law.beta], axis=-1) if isinstance(block, Proportions) else law.alpha
            logs = digamma(alpha) - digamma(alpha.sum(axis=-1, keepdims=True))
            # Move the largest logit by ±t, where t makes the mean of the two log normalisers zero.
            is_moved = np.arange(alpha.shape[-1]) == logs.argmax(axis=-1)[..., None]
            moved, rest = (
                np.where(mask, np.exp(logs), 0).sum(axis=-1, keepdims=True) for mask in (is_moved, ~is_moved)
            )
            reach = is_moved * np.arccosh(np.maximum((1 - moved**2 - rest**2) / (2 * moved * rest), 1))
            pair = logs - reach, logs + reach
            return [x[..., 0] - x[..., 1] if isinstance(block, Proportions) else to_contrasts(x) for x in pair]
    return []


def _log_multipliers(gap: Array) -> list[Array]:
    """The logarithms of 1 - d and 1 + d, whose mean is `gap`."""
    upper = np.log1p(np.sqrt(-np.expm1(2 * gap)))
    return [2 * gap - upper, upper]
