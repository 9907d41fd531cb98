"""The sampler's change of variables against finite differences."""

import numpy as np
import pytest

from jigo.compiler.runtime.context import Context
from jigo.inference.nuts import sample
from jigo.inference.nuts.centring import Centring
from jigo.inference.nuts.chain import Chain, Draws, Geometry, Tuning
from jigo.inference.nuts.layout import Offsets, Statistic, Workspace
from jigo.inference.nuts.metric import diagonal_metric


def check_change_of_variables(density, found):
    dim, points = density.dim, sample(density, seed=1, draws=100).unconstrained.reshape(-1, density.dim)
    gradients = density.log_densities(points, gradients=True)[1]
    centring = Centring(found, dim)
    inner, inner_gradients = centring.straighten(*centring.fit(points, gradients))
    geometry = Geometry(density.native, dim, diagonal_metric(np.ones(dim)), centring)
    chain, out = Chain(Context(np.random.PCG64(1)), points[0], geometry, 1), Draws.empty(1, 1, dim).of(0)

    def at(origin):
        chain.sample(origin, Tuning(1e-30, usual_depth=1), out, 1)
        return np.append(out.points[0], out.statistics[0, [Statistic.LP, Statistic.LOG_DENSITY]])

    slopes = np.array([at(inner[0] + shift) - at(inner[0] - shift) for shift in 1e-5 * np.eye(dim)]) / 2e-5
    *point, lp, log_density = at(inner[0])
    gradient = chain.memory[Workspace(Offsets(), dim).state(0).gradient][:dim]
    assert point == pytest.approx(points[0], abs=2e-3)
    assert log_density - lp == pytest.approx(np.linalg.slogdet(slopes[:, :dim])[1], abs=1e-6)
    assert gradient == pytest.approx(slopes[:, -1], abs=1e-5)
    assert gradient == pytest.approx(inner_gradients[0], abs=0.02)
    return centring
