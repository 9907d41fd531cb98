"""Confidence intervals for a proportion, from the counts that its likelihood implies."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from jigo.compiler.helmert import helmert
from jigo.inference.chains import stream
from jigo.inference.optimise.boundary import Boundary
from jigo.inference.optimise.estimates import Optimum
from jigo.messages import estimates as say
from jigo.messages.errors import NoAnswerError
from jigo.posterior.variables import GENERATED, Index, Variable

_TRIALS = ("bernoulli", "binomial", "categorical", "multinomial")


def wilson(successes: int, trials: int, prob: float) -> tuple[float, float]:
    """The proportions that the score test does not reject."""
    z = NormalDist().inv_cdf((1 + prob) / 2)
    reach = z * z / 2 + z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    # The product of the two roots gives the lower one with no cancellation.
    low = successes**2 / (trials * (successes + reach))
    return low, 1.0 if successes == trials else (successes + reach) / (trials + z * z)


def clopper_pearson(successes: int, trials: int, prob: float) -> tuple[float, float]:
    """The proportions that neither one-sided binomial test rejects."""
    from scipy.special import betainccinv, betaincinv

    tail, failures = (1 - prob) / 2, trials - successes
    low = float(betaincinv(successes, failures + 1, tail)) if successes else 0.0
    return low, float(betainccinv(successes + 1, failures, tail)) if failures else 1.0


@np.errstate(all="ignore")
def counts(optimum: Optimum, variable: Variable, index: Index) -> tuple[int, int]:
    """Successes k and trials n. Along the element's log odds the likelihood's slope must be k - n p everywhere."""
    density, name = optimum.density, variable.element_name(index)
    refusal = NoAnswerError(say.NOT_A_PROPORTION(name=name))
    uses = [use for term in density.model.terms if density.weights[term.index] for use in term.uses]
    families = [use.family for use in uses if any(reach.parameters for reach in use.arguments)]
    if variable.block == GENERATED or not any(family.startswith(_TRIALS) for family in families):
        raise refusal

    def proportions(points: np.ndarray) -> np.ndarray:
        return np.moveaxis(density.constrain(points)[variable.name], 0, -1)[index]

    identity, points = np.eye(density.dim), stream(0).normal(size=(8, density.dim))
    simplexes = [helmert(len(places) + 1).T @ identity[places] for places in Boundary(density).simplexes]
    directions = np.concatenate([*simplexes, identity])
    moved = proportions(np.r_[points[:1], points[0] + directions])
    odds = np.log(moved / (1 - moved))
    shares, gradients = proportions(points), density.log_densities(points, gradients=True)[1]
    for direction in directions[abs(odds[1:] - odds[0] - 1) < 1e-9]:
        slopes = gradients @ direction
        if np.isfinite(slopes).all():
            successes, trials = np.linalg.lstsq(np.c_[np.ones(len(shares)), -shares], slopes)[0].round()
            if trials > 0 and np.allclose(slopes, successes - trials * shares, rtol=0, atol=1e-9 + 1e-12 * trials):
                return int(successes), int(trials)
    raise refusal
