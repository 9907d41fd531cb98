"""A fit in terms of the program as it is written, for questions that need the integers to have values."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from jigo.inference.outputs import posterior_from
from jigo.model.density import Density
from jigo.posterior import Posterior

Array = NDArray[np.float64]
_FEW = 200  # integers that a refit can update one at a time about as fast as it could sum them out


def joint_density(density: Density) -> Density:
    """The density with no integer summed out."""
    return Density.of(density.model.joint, density.data, density.seed) if density.model.summed else density


def drawing(summed: Density) -> Density:
    """The summed-out density, with the integers as its only generated quantities."""
    model = summed.model.variant("drawing", lambda summation: summation.program(generated=False))
    return Density.of(model, summed.data, summed.seed)


def joint_points(density: Density, joint: Density, points: Array, generator: np.random.Generator) -> Array:
    """Points of the summed-out density as points of the joint one, with the integers drawn given each."""
    if not density.model.summed:
        return points
    values = drawing(density).generate(points, generator).values
    return _assembled(density, joint, points, values)


def as_written(density: Density, posterior: Posterior) -> tuple[Density, Posterior]:
    """The joint density, and the same draws as its points. The integers are those that the fit itself shows."""
    if not density.model.summed or (points := posterior.unconstrained) is None:
        return density, posterior
    joint = joint_density(density)
    whole = _assembled(density, joint, points, {name: posterior.draws(name) for name in density.model.summed})
    return joint, posterior_from(joint, posterior.method, whole, seed=posterior.seed or 0, settings=posterior.settings)


def with_own_priors(density: Density, posterior: Posterior) -> tuple[Density, Posterior]:
    """As written if the summed integers are few, and one has a prior, as a change point does; else unchanged.

    In the summed-out density that prior is part of the likelihood. A mixture's labels are latents, and have none.
    """
    summed = [posterior.variables[name] for name in density.model.summed if name in posterior.variables]
    is_wanted = not are_all_latent(density) and sum(variable.size for variable in summed) <= _FEW
    return as_written(density, posterior) if is_wanted else (density, posterior)


def are_all_latent(density: Density) -> bool:
    """Whether every summed integer has a distribution that other parameters govern."""
    summed = set(density.model.summed)
    return not summed or summed <= {variable.name for variable in density.model.joint.roles().latents}


def _assembled(density: Density, joint: Density, points: Array, integers: dict[str, Array]) -> Array:
    kept = {output.name: output.free for output in density.parameters}
    whole = np.empty((*points.shape[:-1], joint.dim))
    for output in joint.parameters:
        part = points[..., kept[output.name]] if output.name in kept else integers[output.name]
        whole[..., output.free] = part.reshape(*points.shape[:-1], output.free_size)
    return whole
