"""Fits whose draws are chosen, so that what follows from them has a closed form."""

import numpy as np
from scipy import stats

import jigo
from jigo.api.fit import Fit
from jigo.inference.outputs import posterior_from
from jigo.model.given import unconstrain


def at(code, data, draws=2000, **values):
    """A fit whose every draw has these values."""
    model = jigo.Model(code=code)
    density = model.bind(data, seed=1)
    points = np.tile(unconstrain(density, values), (1, draws, 1))
    return Fit(model, density.data, posterior_from(density, "laplace", points, seed=1), density=density)


def is_normal(draws, mean, sd):
    """A false alarm has a chance of 1e-4."""
    return stats.kstest((np.ravel(draws) - mean) / sd, "norm").pvalue > 1e-4
