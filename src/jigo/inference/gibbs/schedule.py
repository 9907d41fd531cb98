"""Which update each parameter gets."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from jigo.inference import exact
from jigo.inference.conjugacy.blocks import Coefficients, Normals, Proportions, Scales, Simplexes
from jigo.inference.conjugacy.conditionals import conditional_matches
from jigo.inference.conjugacy.joint import Matrices
from jigo.inference.conjugacy.product import Factor
from jigo.inference.conjugacy.solution import Solution
from jigo.inference.gibbs import integers, updates
from jigo.inference.gibbs.updates import Update
from jigo.inference.integer_starts import bounds_of
from jigo.inference.joint import drawing
from jigo.messages import integers as say
from jigo.messages.errors import ImproperError, LimitError, NoAnswerError
from jigo.model.density import Density, Native

# A joint update costs a gradient for each element, and its algebra grows as the cube.
_MOST_JOINED = 32
_MOST_AT_ONCE = 64
MOST_SAMPLED = 5000  # integers that are updated one at a time; a sweep then evaluates the density as many times
Block = dict[str, object]  # the record of which parameters get which update


class Step(NamedTuple):
    """`update` is a kernel, which is given the next three fields.

    A draw beyond `limits` would round onto a bound and stop the other updates, so they see it at the limit.
    """

    update: Callable[[Update], None]
    places: np.ndarray
    numbers: np.ndarray = np.empty(0)
    order: int = 0
    limits: tuple[float, float] = (-np.inf, np.inf)
    native: Native | None = None  # what it calls, if that is not the density with its gradient
    extra: np.ndarray | None = None  # integers of its own, which are not copied for each chain


def schedule(density: Density, q: np.ndarray, summed: Density | None = None) -> tuple[list[Step], list[Block]]:
    """A sweep's steps, and a record of each block's update. Conditionals are checked against the density given q.

    `summed` is the same model with some of the density's integers summed out, which are then drawn together.
    """
    _require_proper(density)
    factors: list[Factor] = []
    for match in conditional_matches(density, _MOST_JOINED):
        try:
            factors += Solution(density, [match], q).factors
        except NoAnswerError:
            continue
    steps, blocks = integer_steps(density, summed)
    steps += [step for factor in factors for step in _steps(factor)]
    blocks += [factor.describe() for factor in factors]
    drawn = {name for factor in factors for name in factor.names} | {p.name for p in density.parameters if p.integer}
    if rest := [output for output in density.parameters if output.free_size and output.name not in drawn]:
        places = np.concatenate([np.arange(density.dim)[output.free] for output in rest])
        steps += [
            Step(updates.slices, part, np.eye(len(part)), native=density.native_without_gradient)
            for part in _parts(places)
        ]
        blocks.append({"parameters": [output.name for output in rest], "family": None})
    return steps, blocks


def integer_steps(density: Density, summed: Density | None = None) -> tuple[list[Step], list[Block]]:
    steps, blocks, together = list[Step](), list[Block](), summed.model.summed if summed else ()
    if summed and summed.model.integers:
        bound = drawing(summed)
        prepared, own = bound.prepare_outputs(), places_of(density, together)
        native = Native(prepared.address, prepared.state, bound.weights, bound)
        places = np.r_[own, places_of(density, [output.name for output in summed.parameters])]
        steps.append(
            Step(integers.labels, places, np.r_[len(own)], sum(out.size for out in bound.outputs), native=native)
        )
        blocks.append({"parameters": list(together), "family": None, "update": "labels"})
    if sampled := [p for p in density.parameters if p.integer and p.size and p.name not in together]:
        names = [output.name for output in sampled]
        if len(places := places_of(density, names)) > MOST_SAMPLED:
            raise LimitError(say.TOO_MANY_SAMPLED(names=", ".join(names), count=len(places), limit=MOST_SAMPLED))
        steps.append(Step(integers.integers, places, bounds_of(sampled).T, native=density.native_without_gradient))
        blocks.append({"parameters": names, "family": None, "update": "integers"})
    return steps, blocks


def places_of(density: Density, names: Collection[str]) -> np.ndarray:
    """The coordinates of these parameters, in the order of a point."""
    is_named = np.zeros(density.dim, bool)
    for output in density.parameters:
        is_named[output.free] = output.name in names
    return np.flatnonzero(is_named)


def _require_proper(density: Density) -> None:
    """Conditionals can be proper where the whole is not, and the closed form shows it where there is one."""
    try:
        exact.solve(density)
    except NoAnswerError as error:
        if isinstance(error, ImproperError):
            raise


def _parts(places: np.ndarray) -> list[np.ndarray]:
    return np.array_split(places, -(-len(places) // _MOST_AT_ONCE))


def _steps(factor: Factor) -> list[Step]:
    block, places = factor.block, factor.block.places.ravel()
    match block:
        case Coefficients():
            parts = _parts(np.arange(len(places)))
            roots = [np.linalg.qr(factor.distribution.root[:, part], mode="r") for part in parts]
            return [
                Step(updates.coefficients, places[part], np.linalg.inv(root).T)
                for part, root in zip(parts, roots, strict=True)
            ]
        case Normals():
            return [Step(updates.normals, places)]
        case Proportions():
            return [Step(updates.proportions, places, limits=(-700, 36))]
        case Scales():
            limit = 700 / max(1, abs(block.exponent))
            return [Step(updates.scales, places, np.r_[block.exponent], limits=(-limit, limit))]
        case Simplexes():
            return [Step(updates.simplexes, places, order=block.outputs[0].shape[-1])]
    assert isinstance(block, Matrices)
    return [Step(updates.matrices, places, np.r_[block.exponent, block.on_diagonal], block.size)]
