"""The parameters that a transform could move, and the coordinates in which each may be normal."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.graph import Roles
from jigo.inference.hierarchy.native import Ints, Reals
from jigo.inference.hierarchy.recording import Recording
from jigo.inference.hierarchy.surrogates import ON_HALF_LINE, ON_UNIT_INTERVAL
from jigo.inference.hierarchy.tape import node_of
from jigo.model.outputs import Output
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.model.density import Density

_LINEAR_TYPES = (*tree.PLAIN_TYPES, "sum_to_zero_vector")
_HARMLESS = 0.01  # a bound this near the end of a family's support hardly changes the unconstrained coordinate


class Candidate(NamedTuple):
    name: str
    positions: Ints  # in the unconstrained point
    nodes: Ints  # on the tape
    bounds: Reals  # a row for each node, which is infinite where the node is the unconstrained coordinate itself
    is_latent: bool

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.bounds[0]).any())


def candidates(density: Density, roles: Roles, recording: Recording) -> list[Candidate]:
    found = (_candidate(output, roles, recording) for output in density.parameters if output.free_size)
    return [candidate for candidate in found if candidate]


def _candidate(output: Output, roles: Roles, recording: Recording) -> Candidate | None:
    declared, is_latent = output.declaration.declared, output.declaration in roles.latents
    if declared is None or output.constraint not in _LINEAR_TYPES:
        return None
    positions = np.r_[output.free]
    unconstrained = Candidate(
        output.name, positions, positions, np.full((len(positions), 2), [-np.inf, np.inf]), is_latent
    )
    if declared.lower is None and declared.upper is None:
        return unconstrained
    if not is_latent or np.ndim(output.lower) or np.ndim(output.upper):
        return None
    lower, upper, families = float(output.lower), float(output.upper), _families(output, roles)
    if not families.isdisjoint(ON_UNIT_INTERVAL):
        return unconstrained if 0 <= lower <= _HARMLESS and 1 - _HARMLESS <= upper <= 1 else None
    if not families.isdisjoint([*ON_HALF_LINE, "lognormal"]):
        return unconstrained if 0 <= lower <= _HARMLESS and upper == np.inf else None
    # A bound that depends on a parameter is infinite in `output`.
    if (declared.lower is not None, declared.upper is not None) != (lower > -np.inf, upper < np.inf):
        return None
    bounds = np.full((len(positions), 2), [lower, upper])
    return Candidate(output.name, positions, node_of(recording.constrained[positions]), bounds, is_latent)


def _families(output: Output, roles: Roles) -> set[str | None]:
    """Those of the terms that state this parameter's distribution."""
    return {
        verdict.term.family
        for verdict in roles.verdicts
        if any(part.variable is output.declaration for part in verdict.subjects)
    }
