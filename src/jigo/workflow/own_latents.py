"""Integrating out the latents that belong to one unit alone, so that leaving the unit out leaves them out too.

Given the other parameters θ, the unit's likelihood is p(y | θ) = ∫ p(y | z, θ) p(z | θ) dz (Vehtari, Mononen, Tolvanen,
Sivula and Winther 2016). It is estimated by the mean of p(y | z, θ) over the posterior's own draw of z and R draws from
p(z | θ). With that first draw among them, the reciprocal of the mean is an unbiased importance weight for any R, as in
pseudo-marginal sampling (Andrieu and Roberts 2009); so Pareto k still tells whether it can be trusted.
"""

from __future__ import annotations

import copy
import math

import numpy as np

from jigo.inference.chains import stream
from jigo.library.distributions.table import FAMILIES
from jigo.lowering.simulation.recursive import drawn_variable
from jigo.messages import comparing as say
from jigo.model.outputs import Output
from jigo.workflow.pointwise import Units
from jigo.workflow.rows.scenario import Scenario, has_own_distribution

_KEY = (0, 7)
_WORK = 3e7  # draws of a latent in all, about a second
_FEWEST, _MOST = 15, 127  # R
_NUDGE = 0.3  # on the unconstrained scale


def integrating_own_latents(units: Units, draws: int) -> Units:
    """The same units, with a likelihood in which no latent belongs to one of them alone."""
    if not units.are_independent:
        return units
    density = units.density
    own = [output for output in density.parameters if units.slots and output.size > 1 and _is_own(units, output)]
    if not own or units.slots is None:
        return units
    scenario = Scenario(density, density, units.outcomes, {output.name: np.ones(output.shape, bool) for output in own})
    repeats = int(np.clip(_WORK / draws / max(density.dim, len(units.slots.members)), _FEWEST, _MOST))
    integrated = copy.copy(units)
    integrated.notes = [*units.notes, say.INTEGRATED(names=", ".join(scenario.drawn))]
    integrated.repeats = repeats + 1

    def at(points: np.ndarray, key: int = 0) -> np.ndarray:
        fresh = scenario.points(np.tile(points, (repeats, 1)), stream(key, *_KEY))
        logs = units.at(np.vstack([points, fresh])).reshape(repeats + 1, len(points), -1)
        logs[1:][np.isnan(logs[1:])] = -np.inf
        from scipy.special import logsumexp  # its import takes longer than most LOOs, which do not come here

        return logsumexp(logs, axis=0) - math.log(repeats + 1)

    integrated.integral = at
    return integrated


def _is_own(units: Units, latent: Output) -> bool:
    """Whether its members are independent given the other parameters, and each moves one unit at most."""
    outcomes, variable = units.outcomes, latent.declaration
    terms = [term for term in outcomes.others if variable in term.reach.parameters | term.control.parameters]
    is_leaf = all(drawn_variable(x) is variable and variable not in x.argument_reach.parameters for x in terms)
    if not (is_leaf and has_own_distribution(outcomes, latent)):
        return False
    is_vector = any(term.family not in FAMILIES for term in terms)
    if is_vector and not variable.type.rank:
        return False
    members = np.r_[latent.free].reshape(latent.shape[0] if is_vector else latent.free_size, -1)
    before = units.at(units.point[None])
    for start in range(0, len(members), units.chunk):
        some = members[start : start + units.chunk]
        points = np.tile(units.point, (len(some), 1))
        points[np.arange(len(some))[:, None], some] += _NUDGE
        if (~np.isclose(units.at(points), before, rtol=1e-12, atol=0)).sum(axis=1).max() > 1:
            return False
    return True
