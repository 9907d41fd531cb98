"""Probabilities about summed integers, as derivatives of the sum.

Add a term t[n, z[n]] to the log density. The derivative of the log of the sum with respect to t[n, k], at t = 0, is
P(z[n] = k | the reals, the data). So the gradient of one more program gives every conditional probability, whatever the
structure: for a chain it is the forward-backward algorithm (Eisner 2016). Their mean over the draws of the reals has
less Monte Carlo error than a count of drawn integers (Rao-Blackwellisation; Gelfand and Smith 1990).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from jigo.integers import algebra
from jigo.integers.factors import Factor
from jigo.integers.rewriting import Summation
from jigo.marginals.tabulated import Tabulated
from jigo.model.density import Density
from jigo.syntax.tree import Program

Array = NDArray[np.float64]
_BATCH_VALUES = 2**20


def input_gradients(
    density: Density, key: object, build: Callable[[Summation], Program], points: Array, value: float
) -> Iterator[Array]:
    """For batches of the points, the gradients with respect to a variant's inputs when those all equal `value`."""
    variant = Density.of(density.model.variant(key, build), density.data, density.seed)
    step = max(_BATCH_VALUES // max(variant.dim, 1), 1)
    extended = np.full((min(step, len(points)), variant.dim), value)
    for start in range(0, len(points), step):
        batch = points[start : start + step]
        extended[: len(batch), : density.dim] = batch
        yield variant.log_densities(extended[: len(batch)], gradients=True)[1][:, density.dim :]


def marginal(density: Density, name: str, points: Array, weights: Array | None = None) -> Tabulated:
    """The distribution of each element of a summed integer, averaged over these rows of unconstrained draws."""

    def tilted(summation: Summation) -> Program:
        unknown, tilt = summation.unknowns[name], summation.names.fresh("tilt")
        loops, cell = summation.loops_over(unknown.dimensions)
        term = algebra.element(algebra.variable(tilt), [*cell, unknown.position(unknown.at(cell))])
        factors = [*summation.factors, Factor(loops, term, unknown.declaration.span)]
        return summation.program(factors, [(tilt, [*unknown.dimensions, unknown.state_count])])

    output = next(output for output in density.outputs if output.name == name)
    if not output.size:
        return Tabulated(np.ones((*output.shape, 1)), 0)
    points = points if density.dim else points[:1]
    total, rest = np.zeros(1), np.ones(len(points)) if weights is None else weights
    for gradients in input_gradients(density, ("tilted", name), tilted, points, 0.0):
        # A draw of an approximation may be one that the program rejects.
        total, rest = total + rest[: len(gradients)] @ np.nan_to_num(gradients, copy=False), rest[len(gradients) :]
    return Tabulated(total.reshape(*output.shape, -1).clip(0), np.min(output.lower))
