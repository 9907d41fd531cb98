"""A distribution over all the parameters that is a product of conjugate ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from jigo.graph import Term
    from jigo.inference.conjugacy.blocks import Block
    from jigo.marginals import Marginal


class Factor(NamedTuple):
    """`distribution` is from jigo.families, and the `terms` are those that depend on the block."""

    block: Block
    distribution: Any  # its class follows from the block's
    terms: tuple[Term, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, with locations first."""
        return tuple(output.name for output in self.block.outputs)

    @property
    def power(self) -> float:
        """The distribution is of this power of the last parameter: -2 where that is an sd, and 1 as a rule."""
        return self.block.power

    @property
    def family(self) -> str:
        """The name under which `jigo.families` exports the distribution."""
        return type(self.distribution).__name__

    def describe(self) -> dict[str, object]:
        lines = sorted({term.span.line for term in self.terms})
        return {"parameters": list(self.names), "family": self.family, "power": self.power, "lines": lines}


class Product:
    """Independent factors. Points are on the unconstrained scale, and `centre` is one in or near the bulk."""

    def __init__(self, factors: Sequence[Factor], centre: np.ndarray) -> None:
        self.factors, self.centre = tuple(factors), centre

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        return {name: marginal for block, law, _ in self.factors for name, marginal in block.marginals(law).items()}

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        points = np.empty((count, len(self.centre)))
        for block, distribution, _ in self.factors:
            block.draw(distribution, rng, points)
        return points

    @np.errstate(all="ignore")
    def log_density(self, points: np.ndarray) -> np.ndarray:
        rows = points.reshape(int(np.prod(points.shape[:-1])), len(self.centre))
        logs = sum((block.log_density(law, rows) for block, law, _ in self.factors), np.zeros(len(rows)))
        return logs.reshape(points.shape[:-1])
