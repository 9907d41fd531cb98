"""L-BFGS from a chain's start up to the typical set, which costs far fewer gradients than sampling the way there."""

from __future__ import annotations

from jigo.compiler.dsl import INF, Buffer, Scalar, allocate, kernel, real, routine, select, sqrt
from jigo.inference.nuts.integrator import leapfrog
from jigo.inference.nuts.layout import HISTORY, Header, State, Value, Workspace
from jigo.inference.nuts.vectors import add_multiple, clear, copy, dot

_TRIALS = 30
_PATIENCE = 8
MANY_DIMENSIONS = 30  # beyond these, a mode is seldom near the typical set


@routine
def _difference(out: Buffer, a: Buffer, b: Buffer) -> None:
    for i in range(out.size):
        out[i] = a[i] - b[i]


@routine
def _resistance(
    gradient: Buffer, position: Buffer, origin: Buffer, limits: tuple[Buffer, Buffer], stiffness: Scalar
) -> Scalar:
    squares = 0.0
    for i in range(gradient.size):
        x = origin[i] + position[i]
        depth = min(max(x, limits[0][i]), limits[1][i]) - x
        gradient[i] += stiffness * depth
        squares += depth * depth
    return stiffness * squares / 2


def _resist(space: Workspace, state: State) -> None:
    """A hierarchy's density may grow without bound as a scale falls, but at a slope below `dim`: so resist that."""
    state.values[Value.LOG_DENSITY] -= _resistance(
        state.gradient, state.position, space.origin, (space.floor, space.ceiling), real(space.dim)
    )


@kernel
def _pair(space: Workspace, index: Scalar) -> State:
    """A remembered move and the fall in the gradient along it. Its values are their product, and a coefficient."""
    return space.state(2 + index % HISTORY)


@kernel
def _direct(space: Workspace, here: State, pairs: Scalar, unit: Scalar) -> None:
    """Put the quasi-Newton direction in the state's momentum, by the two-loop recursion (Nocedal 1980)."""
    oldest, rest = max(pairs - HISTORY, 0), space.state(2 + HISTORY).gradient
    copy(rest, here.gradient)
    for k in range(pairs - 1, oldest - 1, -1):
        pair = _pair(space, k)
        pair.values[1] = dot(pair.position, rest) / pair.values[0]
        add_multiple(rest, -pair.values[1], pair.gradient)
    clear(here.momentum)
    add_multiple(here.momentum, unit, rest)
    for k in range(oldest, pairs):
        pair = _pair(space, k)
        add_multiple(here.momentum, pair.values[1] - dot(pair.gradient, here.momentum) / pair.values[0], pair.position)


@kernel
def _search(space: Workspace, table: Buffer, totals: Buffer, current: Scalar) -> Scalar:
    """Whether the other state now holds a higher point, found by bisection on the weak Wolfe conditions."""
    here, there = space.state(current), space.state(1 - current)
    slope = dot(here.gradient, here.momentum)
    # Long leaps land where densities overflow, or in far modes.
    longest = 2 * sqrt(
        (space.header[Header.CLIMBING] + dot(here.position, here.position)) / dot(here.momentum, here.momentum)
    )
    length, low, high = min(1.0, longest), 0.0, INF
    trial, risen, going = 0, False, slope > 0
    while going:
        leapfrog(space.memory, table, totals, current, 1 - current, 0.0, length)
        _resist(space, there)
        rise = there.values[Value.LOG_DENSITY] - here.values[Value.LOG_DENSITY]
        new_slope = dot(there.gradient, here.momentum)
        risen = rise > 1e-4 * length * slope and abs(new_slope) < INF
        trial += 1
        going = trial < _TRIALS and space.header[Header.FAILURE] == 0
        going = going and not (risen and (new_slope < 0.9 * slope or length >= longest or high < INF))
        low, high = select(risen, length, low), select(risen, high, length)
        length = select(high < INF, low + 0.3 * (high - low), min(4 * length, longest))
    return risen


@kernel
def climb(space: Workspace, table: Buffer, totals: Buffer, moves: Buffer, falls: Buffer, count: Scalar) -> Scalar:
    """Climb from state 0 for at most `count` moves, and give the index of the last state.

    The metric must be the identity. The climb ends as soon as its gains are small, which leaves weakly identified
    parameters dispersed; in many dimensions, where the mode is far from typical, it ends much sooner.
    The last moves, and the gradient's falls, are written out.
    """
    moving = space.header[Header.CLIMBING]
    heights, patience = allocate(_PATIENCE), select(moving > MANY_DIMENSIONS, _PATIENCE // 2, _PATIENCE)
    _resist(space, space.state(0))
    current, pairs, move, going = 0, 0, 0, True
    unit = 1 / sqrt(1 + dot(space.state(0).gradient, space.state(0).gradient))
    while going and move < count:
        here, there = space.state(current), space.state(1 - current)
        heights[move % patience] = here.values[Value.LOG_DENSITY]
        _direct(space, here, pairs, unit)
        going = _search(space, table, totals, current)
        if going:
            pair = _pair(space, pairs)
            curvature = dot(here.gradient, here.momentum) - dot(there.gradient, here.momentum)
            if curvature > 0:
                _difference(pair.position, there.position, here.position)
                _difference(pair.gradient, here.gradient, there.gradient)
                pair.values[0] = dot(pair.position, pair.gradient)
                unit = pair.values[0] / dot(pair.gradient, pair.gradient)
                copy(moves.view(pairs % HISTORY * space.dim, space.dim), pair.position)
                copy(falls.view(pairs % HISTORY * space.dim, space.dim), pair.gradient)
                pairs += 1
            current = 1 - current
            move += 1
            gain = there.values[Value.LOG_DENSITY] - heights[move % patience]
            going = move < patience or gain > moving * min(0.002 + (moving / 200) ** 2, 0.3)
    return current
