"""The default sampler for any density."""

from __future__ import annotations

import functools

from jigo.inference import nuts
from jigo.model.density import Density
from jigo.posterior import Posterior


@functools.wraps(nuts.sample, assigned=())
def sample(density: Density, **options: object) -> Posterior:
    """NUTS, with its options; between its transitions, Gibbs steps for any coordinates that are integers."""
    if not density.has_integers:
        return nuts.sample(density, **options)  # type: ignore[arg-type]
    from jigo.inference.integers import sampler

    return sampler.sample(density, **options)  # type: ignore[arg-type]
