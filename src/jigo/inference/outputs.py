"""From unconstrained draws to a Posterior, whose variables are computed when first asked for."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jigo.compiler.runtime.machine import most_bytes
from jigo.inference.chains import stream
from jigo.marginals import Marginal
from jigo.messages.errors import LimitError
from jigo.messages.results import NO_ROOM
from jigo.messages.sampler import GENERATED_FAILED
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.posterior import BLOCKS, GENERATED, TRANSFORMED, Posterior, Variable
from jigo.posterior.posterior import MOST_DIAGNOSED, PREVIEWED, Draws, Preview, is_large
from jigo.syntax import tree

_GENERATED_KEY, _INDEPENDENT_KEY = (0, 1), (0, 2)  # no chain's key has two parts
_BATCH_VALUES = 2**20  # of a pass that keeps only previews: 8 MB, which the next batch uses again


def require_room(chains: int, draws: int, width: int) -> None:
    """Refuse at once a run whose draws could not be kept."""
    if (count := chains * draws * width) > (most := most_bytes() // 8):
        raise LimitError(NO_ROOM(chains=chains, draws=draws, count=count, most=most))


def variables(density: Density) -> list[Variable]:
    """The program's outputs, with their bounds and the data's labels."""
    return [
        Variable(
            output.name,
            output.block,
            output.shape,
            output.integer,
            output.lower,
            output.upper,
            density.data.axis_labels(output.sizes),
        )
        for output in density.outputs
    ]


def posterior_from(
    density: Density, method: str, unconstrained: np.ndarray | Callable[[], np.ndarray], *, seed: int, **record: Any
) -> Posterior:
    """The Posterior for draws of shape (chains, draws, dim), or their maker; `record` holds its other keywords."""
    points = unconstrained if callable(unconstrained) else lambda: unconstrained

    outputs = variables(density)

    def run(block: str, batches: Iterable[np.ndarray]) -> Iterator[dict[str, np.ndarray]]:
        """The values up to this block for each batch of points. Random numbers do not depend on the batching."""
        if block != GENERATED:
            yield from (density.constrain(batch, transformed=block == TRANSFORMED) for batch in batches)
            return
        generator, failures, cause = stream(seed, *_GENERATED_KEY), 0, None
        for batch in batches:
            generated = density.generate(batch, generator)
            failures, cause = failures + generated.failures, cause or generated.first_failure
            yield generated.values
        if failures and (posterior := owner()):
            warning = GENERATED_FAILED(failures=failures, draws=math.prod(points().shape[:2]), cause=cause)
            posterior.method_warnings = tuple(dict.fromkeys((*posterior.method_warnings, warning)))

    def whole(block: str) -> dict[str, np.ndarray]:
        (values,) = run(block, [points()])
        return values

    @functools.cache
    def skimmed(block: str) -> tuple[dict[str, np.ndarray], dict[str, Preview]]:
        rows = points().reshape(math.prod(points().shape[:2]), density.dim)
        own = [output for output in in_block[block] if output.name not in unchanged]
        step = max(_BATCH_VALUES // sum(output.size for output in outputs), 1)
        return _skim(own, run(block, (rows[at : at + step] for at in range(0, len(rows), step))), points().shape[:2])

    def coordinates(output: Output) -> np.ndarray:
        return points()[..., output.free].reshape(*points().shape[:2], *output.shape)

    in_block = {block: [output for output in outputs if output.block == block] for block in BLOCKS}
    # A long parameter without constraints needs no copy of its draws.
    unchanged = {output.name: output for output in density.parameters if _is_long_and_free(output)}
    sources: dict[str, Draws] = {name: functools.partial(coordinates, output) for name, output in unchanged.items()}
    for output in (output for output in outputs if output.name not in unchanged):
        others = [other for other in outputs if BLOCKS.index(other.block) <= BLOCKS.index(output.block)]
        is_beside_large = not is_large(output) and any(is_large(other) or other.name in unchanged for other in others)
        make = (lambda block: skimmed(block)[0]) if is_beside_large else whole
        sources[output.name] = functools.partial(make, output.block)
    result = Posterior(method, outputs, sources, unconstrained=unconstrained, seed=seed, **record)
    result.find_density = lambda: density
    result.previews = {
        output.name: functools.partial(lambda large: skimmed(large.block)[1][large.name], output)
        for output in filter(is_large, outputs)
    }

    @functools.cache
    def marginal(name: str) -> Marginal:
        from jigo.inference.integer_probabilities import marginal

        return marginal(density, name, points().reshape(math.prod(points().shape[:2]), density.dim))

    result.summed = {name: functools.partial(marginal, name) for name in density.model.summed}
    owner = weakref.ref(result)  # a cycle would keep the draws in memory until the collector runs
    return result


def _is_long_and_free(output: Output) -> bool:
    declared = output.declaration.declared
    is_plain = declared is not None and declared.name in ("real", "vector", "row_vector")
    return is_plain and output.size > MOST_DIAGNOSED and not any(getattr(declared, name) for name in tree.LIMITS)


def _skim(
    outputs: Sequence[Variable], batches: Iterable[Mapping[str, np.ndarray]], shape: tuple[int, ...]
) -> tuple[dict[str, np.ndarray], dict[str, Preview]]:
    """The draws of the small variables, and previews of the large ones, which are never held whole."""
    kept: dict[str, list[np.ndarray]] = {output.name: [] for output in outputs}
    undefined = {output.name: np.zeros(output.size, int) for output in filter(is_large, outputs)}
    for batch in batches:
        for output in outputs:
            rows = batch[output.name].reshape(len(batch[output.name]), output.size)
            kept[output.name].append(rows[:, : PREVIEWED if is_large(output) else None].copy())
            if is_large(output) and np.isnan(rows.min()):
                undefined[output.name] += np.isnan(rows).sum(axis=0)
    small = [output for output in outputs if not is_large(output)]
    draws = {output.name: np.concatenate(kept[output.name]).reshape(*shape, *output.shape) for output in small}
    return draws, {name: Preview(np.concatenate(kept[name]).reshape(*shape, -1), undefined[name]) for name in undefined}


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
