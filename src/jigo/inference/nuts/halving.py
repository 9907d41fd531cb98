"""A step's coefficients, and smaller steps in its place where it fails to conserve the energy.

The halving is that of Bou-Rabee, Carpenter, Kleppe and Marsden (2025), The within-orbit adaptive leapfrog
no-U-turn sampler, with a tolerance so loose that ordinary steps never pay for it.
"""

from __future__ import annotations

from jigo.compiler.dsl import INF, Buffer, Integer, Scalar, kernel, routine, select, sqrt
from jigo.inference.nuts.constants import HALVINGS_AT_A_WALL, STEP_TOLERANCE
from jigo.inference.nuts.integrator import leapfrog
from jigo.inference.nuts.layout import Header, Table, Value, Workspace

SCRATCH = (1, 2)  # the states that the smaller steps pass through


def coefficients(space: Workspace, step: Scalar) -> tuple[Scalar, Scalar]:
    """The kick and the drift.

    Any pair is reversible and preserves volume. For a Gaussian of curvature w, the energy error of this one is in
    proportion to w - CURVATURE, where the leapfrog's is in proportion to w.
    """
    correction = sqrt(1 - space.header[Header.CURVATURE] * step * step / 4)
    return step / (2 * correction), step * correction


def energy_of(space: Workspace, index: Scalar) -> Scalar:
    values = space.state(index).values
    return values[Value.KINETIC] - values[Value.LOG_DENSITY]


@kernel
def _settles(
    space: Workspace, table: Buffer, totals: Buffer, source: Scalar, target: Scalar, step: Scalar, halvings: Integer
) -> Scalar:
    """Cross one step in 2^halvings parts, and say whether no finer ones are wanted."""
    left = 1 << halvings
    kick, drift = coefficients(space, step / left)
    here = source
    valid: Integer = True
    while left > 0 and valid:
        left -= 1
        there = select(left == 0, target, SCRATCH[0] + (left & 1))
        leapfrog(space.memory, table, totals, here, there, kick, drift)
        here, valid = there, energy_of(space, there) < INF
    if not valid:
        space.state(target).values[Value.LOG_DENSITY] = -INF
    close = abs(energy_of(space, target) - energy_of(space, source)) < STEP_TOLERANCE
    return close or (not valid and halvings >= HALVINGS_AT_A_WALL) or space.header[Header.FAILURE] != 0


@routine
def _halve(memory: Buffer, table: Buffer, totals: Buffer, source: Scalar, target: Scalar, step: Scalar) -> Scalar:
    """Redo a failed step more finely. Gives 0 if the way back would stop at fewer halvings, so that it is not valid."""
    space = Workspace(memory, table[Table.DIM])
    halvings = 0
    settled: Scalar = False
    while not settled and halvings < space.header[Header.HALVINGS]:
        halvings += 1
        settled = _settles(space, table, totals, source, target, step, halvings)
    reversible, coarser = energy_of(space, target) < INF, 0
    while reversible and coarser < halvings:
        reversible = not _settles(space, table, totals, target, SCRATCH[0], -step, coarser)
        coarser += 1
    return select(reversible, 1, 0)


@kernel
def take_step(
    space: Workspace,
    table: Buffer,
    totals: Buffer,
    source: Scalar,
    target: Scalar,
    step: Scalar,
    whole: tuple[Scalar, Scalar],
) -> tuple[Scalar, Scalar]:
    """Write the state `target`. Gives whether the step was halved, and whether the way back leads to `source`.

    `whole` holds the step's `coefficients`.
    """
    leapfrog(space.memory, table, totals, source, target, *whole)
    is_accurate = abs(energy_of(space, target) - energy_of(space, source)) < STEP_TOLERANCE
    halved, reversible = False, True
    if not is_accurate and space.header[Header.HALVINGS] > 0:
        halved, reversible = True, _halve(space.memory, table, totals, source, target, step) != 0
    return halved, reversible
