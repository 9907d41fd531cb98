"""The closed-form posterior of a program whose parameters all match families, checked against its compiled density."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jigo import families
from jigo.compiler.runtime.context import RejectedError
from jigo.inference.conjugacy.analysis import obstacle
from jigo.inference.conjugacy.blocks import Block, Gradient
from jigo.inference.conjugacy.joint import block_for
from jigo.inference.conjugacy.matching import Match
from jigo.inference.conjugacy.product import Factor, Product
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density

_STRETCHES = (1.0, -1.0, 2.0, -4.0, 8.0)  # of draws about the centre, so that both tails are checked


def gradient_of(density: Density, block: Block) -> Gradient:
    """The gradient as a function that declines wherever a proved form should be finite but the program is not."""

    def gradient(q: np.ndarray) -> np.ndarray:
        try:
            slopes = density.log_density_gradient(q)[1]
        except RejectedError as error:
            raise NoAnswerError(say.REJECTS(cause=error.message)) from None
        if not np.isfinite(slopes[block.places]).all():
            raise obstacle(block.outputs[0].declaration, say.DISAGREES(names=block.outputs[0].name))
        return slopes

    return gradient


class Solution(Product):
    """`log_normaliser` is the log of the integral of the density as the program states it.

    With a point `given`, it is the distribution of the matches given the other parameters there.
    """

    @np.errstate(all="ignore")
    def __init__(self, density: Density, matches: Sequence[Match], given: np.ndarray | None = None) -> None:
        blocks = [block_for(match, density) for match in matches]
        centre = np.zeros(density.dim) if given is None else given.copy()
        laws = [block.probe(gradient_of(density, block), centre) for block in blocks]
        super().__init__([*map(Factor, blocks, laws, (match.terms for match in matches))], centre)
        rng = np.random.default_rng(0)
        height = self._evaluate(density, centre)[0]
        for factor in self.factors:
            self._check(density, factor, height, rng)
        # Density = normaliser × posterior, at any point.
        self.log_normaliser = float(height - self.log_density(centre))

    def _evaluate(self, density: Density, point: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return density.log_density_gradient(point)
        except RejectedError as error:
            raise NoAnswerError(say.REJECTS(cause=error.message)) from None

    def _check(self, density: Density, factor: Factor, height: float, rng: np.random.Generator) -> None:
        """Two analytic functions that agree at random points are the same."""
        block, law, terms = factor
        points = np.tile(self.centre, (1 + len(_STRETCHES), 1))
        block.draw(law, rng, points[1:])
        steps = np.array([0, *_STRETCHES])[:, None] * (points - self.centre)
        points = self.centre + np.nan_to_num(steps).clip(-block.reach, block.reach)
        ours = block.log_density(law, points)
        # Rounding grows with the size of the terms that cancel, and with the effect of rounding the point itself.
        bulk = abs(height) + 30 * sum(np.sum(getattr(law, name, 0)) for name in ("alpha", "nu"))
        bulk += 30 * float(np.sum(law.beta)) if isinstance(law, families.Beta) else 0
        for point, change in zip(points[1:], ours[1:] - ours[0], strict=True):
            value, slopes = self._evaluate(density, point)
            allowed = 1e-8 * (1 + abs(change)) + 1e-13 * bulk + 2e-15 * np.abs(slopes * point).sum()
            if not abs(value - height - change) <= allowed:
                blamed = terms[-1] if terms else block.outputs[0].declaration
                raise obstacle(blamed, say.DISAGREES(names=", ".join(factor.names)))
