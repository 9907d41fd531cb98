"""From unconstrained draws to a Posterior, whose variables are computed when first asked for."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from jigo.compiler.runtime.machine import most_bytes
from jigo.inference.chains import stream
from jigo.messages.errors import LimitError
from jigo.messages.sampler import GENERATED_FAILED
from jigo.model.density import Density
from jigo.posterior import GENERATED, PARAMETERS, TRANSFORMED, Posterior, Variable

_GENERATED_KEY, _INDEPENDENT_KEY = (0, 1), (0, 2)  # no chain's key has two parts


def require_room(chains: int, draws: int, width: int) -> None:
    """Refuse at once a run whose draws could not be kept."""
    if (count := chains * draws * width) > (most := most_bytes() // 8):
        raise LimitError(
            f"{chains:,} chains of {draws:,} draws come to {count:,} numbers; memory allows {most:,}. "
            "Ask for fewer draws, and use thin for a longer run."
        )


def variables(density: Density) -> list[Variable]:
    """The program's outputs, with their bounds and the data's labels."""
    return [
        Variable(one.name, one.block, one.shape, one.integer, one.lower, one.upper, density.data.axis_labels(one.sizes))
        for one in density.outputs
    ]


def posterior_from(
    density: Density, method: str, unconstrained: np.ndarray | Callable[[], np.ndarray], *, seed: int, **record: Any
) -> Posterior:
    """The Posterior for draws of shape (chains, draws, dim), or their maker; `record` holds its other keywords."""
    points = unconstrained if callable(unconstrained) else lambda: unconstrained

    def generate() -> dict[str, np.ndarray]:
        values, failures, cause = density.generate(points(), stream(seed, *_GENERATED_KEY))
        if failures and (posterior := owner()):
            count = math.prod(points().shape[:2])
            posterior.method_warnings += (GENERATED_FAILED(failures=failures, draws=count, cause=cause),)
        return values

    makers = {
        PARAMETERS: lambda: density.constrain(points(), transformed=False),
        TRANSFORMED: lambda: density.constrain(points()),
        GENERATED: generate,
    }
    sources = {one.name: makers[one.block] for one in density.outputs}
    result = Posterior(method, variables(density), sources, unconstrained=unconstrained, seed=seed, **record)
    owner = weakref.ref(result)  # a cycle would keep the draws in memory until the collector runs
    return result


def independent_posterior(
    density: Density,
    method: str,
    draw: Callable[[np.random.Generator, int], np.ndarray],
    shape: tuple[int, int],
    *,
    seed: int,
    **record: Any,
) -> Posterior:
    """The Posterior whose unconstrained draws, of `shape` (chains, draws), come from `draw` when first needed."""

    @functools.cache
    def points() -> np.ndarray:
        require_room(*shape, density.dim)
        return draw(stream(seed, *_INDEPENDENT_KEY), math.prod(shape)).reshape(*shape, density.dim)

    if density.model.program.generated_quantities:
        density.prepare_outputs()
    return posterior_from(density, method, points, seed=seed, shape=shape, **record)
