"""Which update each parameter gets."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from jigo.inference import exact
from jigo.inference.conjugacy.blocks import Coefficients, Normals, Proportions, Scales, Simplexes
from jigo.inference.conjugacy.conditionals import conditional_matches
from jigo.inference.conjugacy.joint import Matrices
from jigo.inference.conjugacy.product import Factor
from jigo.inference.conjugacy.solution import Solution
from jigo.messages.errors import ImproperError, NoAnswerError
from jigo.model.density import Density

SLICE = "slices"
# A joint update costs a gradient for each element, and its algebra grows as the cube.
_MOST_JOINED = 32
_MOST_AT_ONCE = 64


class Step(NamedTuple):
    """`update` names a kernel, which is given the next three fields.

    A draw beyond `limits` would round onto a bound and stop the other updates, so they see it at the limit.
    """

    update: str
    places: np.ndarray
    numbers: Any = ()
    order: int = 0
    limits: tuple[float, float] = (-np.inf, np.inf)


def schedule(density: Density, q: np.ndarray) -> tuple[list[Step], list[dict[str, Any]]]:
    """A sweep's steps, and a record of each block's update. Conditionals are checked against the density given q."""
    _require_proper(density)
    factors: list[Factor] = []
    for match in conditional_matches(density, _MOST_JOINED):
        try:
            factors += Solution(density, [match], q).factors
        except NoAnswerError:
            continue
    steps = [step for factor in factors for step in _steps(factor)]
    blocks = [factor.describe() for factor in factors]
    drawn = {name for factor in factors for name in factor.names}
    if rest := [output for output in density.parameters if output.free_size and output.name not in drawn]:
        places = np.concatenate([np.arange(density.dim)[output.free] for output in rest])
        steps += [Step(SLICE, part, np.eye(len(part))) for part in _parts(places)]
        blocks.append({"parameters": [output.name for output in rest], "family": None})
    return steps, blocks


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
                Step("coefficients", places[part], np.linalg.inv(root).T)
                for part, root in zip(parts, roots, strict=True)
            ]
        case Normals():
            return [Step("normals", places)]
        case Proportions():
            return [Step("proportions", places, limits=(-700, 36))]
        case Scales():
            limit = 700 / max(1, abs(block.exponent))
            return [Step("scales", places, [block.exponent], limits=(-limit, limit))]
        case Simplexes():
            return [Step("simplexes", places, order=block.outputs[0].shape[-1])]
    assert isinstance(block, Matrices)
    return [Step("matrices", places, [block.exponent, *block.on_diagonal], block.size)]
