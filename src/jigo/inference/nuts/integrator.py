"""One leapfrog step, from whitened coordinates through the metric and the warps to the density."""

from __future__ import annotations

from jigo.compiler.dsl import (
    INF,
    INT,
    REAL,
    Buffer,
    Scalar,
    Status,
    call_address,
    context,
    kernel,
    poll,
    routine,
    select,
)
from jigo.inference.nuts.layout import Header, Table, Value, Workspace
from jigo.inference.nuts.skew import restore_gradient, warp, warp_gradient
from jigo.inference.nuts.vectors import clear, combine, project


@routine
def _drift(
    position: Buffer,
    momentum: Buffer,
    point: Buffer,
    start: tuple[Buffer, Buffer, Buffer],
    origin: Buffer,
    scale: Buffer,
    kick: Scalar,
    drift: Scalar,
) -> None:
    old_position, old_momentum, old_gradient = start
    for i in range(position.size):
        p = old_momentum[i] + kick * old_gradient[i]
        y = old_position[i] + drift * p
        momentum[i], position[i], point[i] = p, y, origin[i] + scale[i] * y


@routine
def _kick(momentum: Buffer, gradient: Buffer, raw: Buffer, extra: Buffer, scale: Buffer, kick: Scalar) -> Scalar:
    squares: Scalar = 0.0
    for i in range(momentum.size):
        g = scale[i] * raw[i] + extra[i]
        p = momentum[i] + kick * g
        gradient[i], momentum[i] = g, p
        squares += p * p
    return squares / 2


@kernel
def _part(space: Workspace, condition: Scalar, a: Buffer, b: Buffer) -> Buffer:
    """One of two parts of the chain's memory."""
    return space.memory.view(select(condition, a.start, b.start), space.width)


@routine
def leapfrog(
    memory: Buffer, table: Buffer, totals: Buffer, source: Scalar, target: Scalar, kick: Scalar, drift: Scalar
) -> None:
    """Write the state `target`: p += kick * g, y += drift * p, p += kick * g.

    An invalid point gets density zero. So does one whose gradient is NaN, since no trajectory could leave it.
    """
    poll()
    space = Workspace(memory, table[Table.DIM])
    old, new = space.state(source), space.state(target)
    scale, inner_rows, outer_rows = (table.follow(slot, REAL) for slot in (Table.SCALE, Table.INNER, Table.OUTER))
    rank, dense = table[Table.RANK], table[Table.DENSE] != 0

    # point = origin + scale * y + OUTER' (INNER y); for a dense factor, origin + OUTER' y
    _drift(new.position, new.momentum, new.point, old[:3], space.origin, scale, kick, drift)
    if rank != 0:
        if not dense:
            project(space.coefficients, inner_rows, new.position, rank)
        combine(new.point, outer_rows, _part(space, dense, new.position, space.coefficients), rank, True)
    log_jacobian = warp(space, table, new.point)

    arguments = (table[Table.STATE], table[Table.WEIGHTS], new.point, new.raw_gradient, totals)
    status = call_address(table[Table.DENSITY], context(), *arguments, returns=INT, writes=(4, 5))
    space.header[Header.GRADIENTS] += 1
    if status > int(Status.REJECTED):
        space.header[Header.FAILURE] = status

    warp_gradient(space, table, new.raw_gradient)
    if rank != 0:
        if not dense:
            project(space.coefficients, outer_rows, new.raw_gradient, rank)
        combine(space.extra, inner_rows, _part(space, dense, new.raw_gradient, space.coefficients), rank, False)
    kinetic = _kick(new.momentum, new.gradient, new.raw_gradient, space.extra, scale, kick)
    restore_gradient(space, table, new.raw_gradient)
    lp = select((status == 0) & (totals[0] < INF) & (kinetic == kinetic), totals[0], -INF)
    new.values[Value.KINETIC] = kinetic
    new.values[Value.LP] = lp
    new.values[Value.LOG_DENSITY] = lp + log_jacobian


@kernel
def start_at_origin(space: Workspace, table: Buffer, totals: Buffer) -> None:
    """Make state 0 the one whose whitened position is 0."""
    clear(space.memory.view(space.state(1).position.start, 3 * space.width))
    leapfrog(space.memory, table, totals, 1, 0, 0.0, 0.0)
