"""Metropolis-Hastings with a proposal written in Python, on the declared scale."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from jigo.inference.metropolis.walk import Draws
from jigo.messages import sampler as say
from jigo.messages.errors import UsageError
from jigo.model.density import Density
from jigo.model.given import InvalidValuesError, unconstrain

Values = dict[str, float | np.ndarray]
Proposal = Callable[[Values, np.random.Generator], Mapping[str, ArrayLike]]
ProposalDensity = Callable[[Values, Values], float]


class Hastings:
    """`proposal(current, generator)` gives new values for some or all parameters.

    `log_density(to, start)` is the logarithm of its density; None says that the proposal is symmetric.
    """

    def __init__(self, density: Density, proposal: Proposal, log_density: ProposalDensity | None) -> None:
        if not callable(proposal) or not (log_density is None or callable(log_density)):
            raise UsageError(say.PROPOSAL_FUNCTIONS)
        self.density, self.proposal, self.log_density = density, proposal, log_density
        self.names = [output.name for output in density.parameters]

    def run(self, point: np.ndarray, generator: np.random.Generator, warmup: int, count: int, thin: int) -> Draws:
        constrained = self.density.constrain(point, transformed=False)
        values = {name: _frozen(constrained[name]) for name in self.names}
        lp, height = self._heights(point)
        out = Draws(np.empty((count, len(point))), np.empty(count), np.zeros(count))
        for step in range(-warmup, count * thin):
            proposed, chance = self._propose(values, generator), 0.0
            if (there := self._locate(proposed)) is not None:
                new_lp, new_height = self._heights(there)
                if math.isfinite(new_height):
                    chance = math.exp(min(new_height - height + self._correction(proposed, values), 0.0))
                if generator.random() < chance:
                    point, values, lp, height = there, proposed, new_lp, new_height
            if step >= 0:
                out.points[step // thin], out.lp[step // thin] = point, lp
                out.acceptance[step // thin] += chance / thin
        return out

    def _propose(self, values: Values, generator: np.random.Generator) -> Values:
        changes = self.proposal(dict(values), generator)
        if not isinstance(changes, Mapping) or not changes.keys() <= values.keys():
            names = ", ".join(self.names)
            raise UsageError(say.PROPOSAL_MAPPING(names=names, value=f"{changes!r:.60}"))
        try:
            return values | {name: _frozen(value) for name, value in changes.items()}
        except (TypeError, ValueError):
            raise UsageError(say.PROPOSAL_NUMBERS(value=f"{changes!r:.60}")) from None

    def _locate(self, values: Values) -> np.ndarray | None:
        """The unconstrained point, or None outside the declared constraints."""
        try:
            point = unconstrain(self.density, values)
        except InvalidValuesError:
            return None
        return point if np.isfinite(point).all() else None

    def _heights(self, point: np.ndarray) -> tuple[float, float]:
        """The log density with the constraints' Jacobian, and without."""
        parts = (
            self.density.term_totals(point)[self.density.weights != 0] * self.density.weights[self.density.weights != 0]
        )
        return float(parts.sum()), float(parts[:-1].sum())

    def _correction(self, proposed: Values, current: Values) -> float:
        if self.log_density is None:
            return 0.0
        back, forth = (
            np.sum(self.log_density(dict(a), dict(b))) for a, b in ((current, proposed), (proposed, current))
        )
        if not (isinstance(forth, np.number) and math.isfinite(forth) and back < math.inf):
            raise UsageError(say.PROPOSAL_DENSITY(forth=forth, back=back))
        return float(back - forth)


def _frozen(value: ArrayLike) -> float | np.ndarray:
    """A float, or a read-only array: a proposal that changed the current values in place would corrupt the chain."""
    array = np.array(value, float)
    array.flags.writeable = False
    return array if array.ndim else float(array)
