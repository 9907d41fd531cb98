"""L-BFGS (Nocedal 1980) from many starts. It reaches a mode in far fewer gradients than sampling would take.

It is compiled because a small model's whole fit takes as long as SciPy's L-BFGS takes from two or three starts.
"""

from __future__ import annotations

from jigo.compiler.dsl import (
    INF,
    Buffer,
    Integer,
    Scalar,
    allocate,
    kernel,
    maximum,
    minimum,
    real,
    routine,
    select,
    sqrt,
)
from jigo.inference.nuts.constants import MOST_LBFGS_STEPS
from jigo.inference.nuts.integrator import leapfrog, start_at_origin
from jigo.inference.nuts.layout import HISTORY, Header, State, Value, Workspace
from jigo.inference.nuts.vectors import add_multiple, clear, copy, dot

_ROUNDING = 1e-20  # a gain so small ends the search at once, which spares a line search that must fail
_TRIALS = 30  # of a line search; 0.3 ** 30 is below rounding


@routine
def _difference(out: Buffer, a: Buffer, b: Buffer) -> None:
    for i in range(out.size):
        out[i] = a[i] - b[i]


@routine
def _penalty(
    gradient: Buffer, position: Buffer, origin: Buffer, limits: tuple[Buffer, Buffer], stiffness: Scalar
) -> Scalar:
    squares: Scalar = 0.0
    for i in range(gradient.size):
        x = origin[i] + position[i]
        depth = minimum(maximum(x, limits[0][i]), limits[1][i]) - x
        gradient[i] += stiffness * depth
        squares += depth * depth
    return stiffness * squares / 2


def _penalise(space: Workspace, state: State) -> None:
    """A hierarchy's density may grow without bound as a scale falls, but at a slope below `dim`, which this holds."""
    state.values[Value.LOG_DENSITY] -= _penalty(
        state.gradient, state.position, space.origin, (space.floor, space.ceiling), real(space.dim)
    )


@kernel
def _pair(space: Workspace, index: Scalar) -> State:
    """A remembered step and the decrease in the gradient along it. Its values are their product, and a coefficient."""
    return space.state(2 + index % HISTORY)


@kernel
def _direction(space: Workspace, here: State, pairs: Integer, unit: Scalar) -> None:
    """Put the quasi-Newton direction in the state's momentum, by the two-loop recursion (Nocedal 1980)."""
    oldest, rest = maximum(pairs - HISTORY, 0), space.state(2 + HISTORY).gradient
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
def _line_search(space: Workspace, table: Buffer, totals: Buffer, current: Scalar) -> Scalar:
    """Whether the other state now holds a higher point, found by bisection on the weak Wolfe conditions."""
    here, there = space.state(current), space.state(1 - current)
    slope = dot(here.gradient, here.momentum)
    # Long steps land where densities overflow, or in far modes.
    longest = 2 * sqrt(
        (space.header[Header.MOVING] + dot(here.position, here.position)) / dot(here.momentum, here.momentum)
    )
    length = minimum(1.0, longest)
    low: Scalar = 0.0
    high: Scalar = INF
    trial, risen, going = 0, False, slope > 0
    while going:
        leapfrog(space.memory, table, totals, current, 1 - current, 0.0, length)
        _penalise(space, there)
        rise = there.values[Value.LOG_DENSITY] - here.values[Value.LOG_DENSITY]
        new_slope = dot(there.gradient, here.momentum)
        risen = rise > 1e-4 * length * slope and abs(new_slope) < INF
        trial += 1
        going = trial < _TRIALS and space.header[Header.FAILURE] == 0
        going = going and not (risen and (new_slope < 0.9 * slope or length >= longest or high < INF))
        low, high = select(risen, length, low), select(risen, high, length)
        length = select(high < INF, low + 0.3 * (high - low), minimum(4 * length, longest))
    return risen


@kernel
def _maximise(space: Workspace, table: Buffer, totals: Buffer) -> tuple[Scalar, Integer]:
    """From state 0, until the last few steps have gained little. Gives the last state, and the pairs made."""
    patience = int(space.header[Header.PATIENCE])
    heights = allocate(patience)
    _penalise(space, space.state(0))
    current, pairs, step = 0, 0, 0
    going: Scalar = space.state(0).values[Value.LOG_DENSITY] > -INF
    unit = 1 / sqrt(1 + dot(space.state(0).gradient, space.state(0).gradient))
    while going and step < MOST_LBFGS_STEPS:
        here, there = space.state(current), space.state(1 - current)
        heights[step % patience] = here.values[Value.LOG_DENSITY]
        _direction(space, here, pairs, unit)
        going = _line_search(space, table, totals, current)
        if going:
            pair = _pair(space, pairs)
            curvature = dot(here.gradient, here.momentum) - dot(there.gradient, here.momentum)
            if curvature > 0:
                _difference(pair.position, there.position, here.position)
                _difference(pair.gradient, here.gradient, there.gradient)
                pair.values[0] = dot(pair.position, pair.gradient)
                unit = pair.values[0] / dot(pair.gradient, pair.gradient)
                pairs += 1
            current = 1 - current
            step += 1
            gain = there.values[Value.LOG_DENSITY] - heights[step % patience]
            # The quasi-Newton model predicts a further gain of about this much.
            is_at_optimum = unit * dot(there.gradient, there.gradient) < _ROUNDING
            going = not is_at_optimum and (step < patience or gain > space.header[Header.LEAST_GAIN])
    return current, pairs


@routine
def _add_squares(out: Buffer, x: Buffer) -> None:
    for i in range(out.size):
        out[i] += x[i] * x[i]


@kernel
def optimise(
    space: Workspace, table: Buffer, totals: Buffer, points: Buffer, squares: Buffer, heights: Buffer, count: Scalar
) -> None:
    """Replace each of `count` rows of `points` by the optimum that it leads to. The metric must be the identity.

    For each row, `squares` gains two: the sums of squares of the last steps, and of the gradient's changes.
    """
    row = 0
    while row < count and space.header[Header.FAILURE] == 0:
        point = points.view(row * space.dim, space.dim)
        copy(space.origin.view(0, space.dim), point)
        start_at_origin(space, table, totals)
        last, pairs = _maximise(space, table, totals)
        copy(point, space.state(last).point)
        heights[row] = space.state(last).values[Value.LOG_DENSITY]
        for k in range(minimum(pairs, HISTORY)):
            _add_squares(squares.view(2 * row * space.dim, space.dim), _pair(space, k).position)
            _add_squares(squares.view((2 * row + 1) * space.dim, space.dim), _pair(space, k).gradient)
        row += 1
