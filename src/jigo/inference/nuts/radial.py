"""A Metropolis move that multiplies the distance from the centre along one direction by a random factor.

A trajectory takes a time in proportion to its distance to enter or leave a heavy tail; this move takes one step. It
is the radial update of Ostmeyer (2025), Exponential speed up in Monte Carlo sampling through radial updates, made
along one direction at a time. `tails.py` finds the directions.
"""

from __future__ import annotations

from jigo.compiler.dsl import REAL, Buffer, Scalar, exp, kernel, log, random_uniform, select
from jigo.inference.nuts.integrator import leapfrog
from jigo.inference.nuts.layout import Table, Value, Workspace
from jigo.inference.nuts.vectors import copy, dot


@kernel
def radial_move(space: Workspace, table: Buffer, totals: Buffer, current: Scalar) -> Scalar:
    """Propose t' = t e^u with u uniform and symmetric, whose Jacobian is e^u. Gives the state that results.

    A move must start and end within the tail's reach on that side.
    """
    tail = int(random_uniform() * table[Table.TAILS])
    direction = table.follow(Table.TAIL_DIRECTIONS, REAL).view(tail * space.width, space.width)
    here, proposal = space.state(current), select(current == 0, 3, 0)  # states 1 and 2 are the halving's
    distance = dot(direction, here.position) + dot(direction, space.offset)
    limits = table.follow(Table.TAIL_REACHES, REAL).view(3 * tail)
    reach, log_factor = select(distance > 0, limits[0], limits[1]), log(limits[2]) * (2 * random_uniform() - 1)
    factor, result = exp(log_factor), current
    if abs(distance) < reach and abs(distance) * factor < reach:
        copy(here.momentum, direction)
        leapfrog(space.memory, table, totals, current, proposal, 0.0, distance * (factor - 1))
        log_ratio = space.state(proposal).values[Value.LOG_DENSITY] - here.values[Value.LOG_DENSITY] + log_factor
        result = select(log(random_uniform()) < log_ratio, proposal, current)
    return result
