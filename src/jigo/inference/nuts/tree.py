"""The multinomial No-U-Turn transition (Hoffman and Gelman 2014; Betancourt 2017), built without recursion or copies.

Each step writes a fresh state, and the tree holds only indices. It departs from Stan in three ways:

- A U-turn is judged by the ends' positions, as in the original paper, and never for a tree of two states.
- A step is exact for a standard Gaussian, and is halved where the target is too curved for it (`halving.py`).
- The step size and the depth limit are drawn afresh for each trajectory, independently of the state.
"""

from __future__ import annotations

from jigo.compiler.dsl import (
    INT,
    Buffer,
    Integer,
    Scalar,
    allocate,
    bits,
    exp,
    kernel,
    minimum,
    random_bits,
    random_uniform,
    real,
    routine,
    select,
    to_int,
)
from jigo.inference.nuts.constants import DIVERGENCE, LONGEST_STEP
from jigo.inference.nuts.halving import SCRATCH, coefficients, energy_of, take_step
from jigo.inference.nuts.integrator import start_at_origin
from jigo.inference.nuts.layout import MOST_DEPTH, SPARE_NORMALS, Header, Statistic, Value, Workspace
from jigo.inference.nuts.radial import radial_move
from jigo.inference.nuts.vectors import copy, draw_normals

_MOST_LOG_WEIGHT = 600.0  # weights are summed as they are, so they must not overflow


@routine
def _has_turned(ends: tuple[tuple[Buffer, Buffer], ...], sign: Scalar) -> Scalar:
    """Whether the join of the trees a..b and c..d turns back: on the whole, or from a to c, or from b to d."""
    (ya, pa), (yb, pb), (yc, pc), (yd, pd) = ends
    ad: Scalar
    da: Scalar
    ac: Scalar
    ca: Scalar
    bd: Scalar
    db: Scalar
    ad = da = ac = ca = bd = db = 0.0
    for i in range(ya.size):
        whole, early, late = yd[i] - ya[i], yc[i] - ya[i], yd[i] - yb[i]
        ad += whole * pa[i]
        da += whole * pd[i]
        ac += early * pa[i]
        ca += early * pc[i]
        bd += late * pb[i]
        db += late * pd[i]
    least = minimum(
        minimum(minimum(sign * ad, sign * da), minimum(sign * ac, sign * ca)), minimum(sign * bd, sign * db)
    )
    return select(least > 0, 0, 1)


def _turned(space: Workspace, sign: Scalar, *indices: Scalar) -> Scalar:
    return _has_turned(tuple(space.state(index)[:2] for index in indices), sign) != 0


@routine
def _take_momentum(momentum: Buffer, normals: Buffer, dim: Scalar) -> Scalar:
    squares: Scalar = 0.0
    for i in range(momentum.size):
        p = select(i < dim, normals[i], 0.0)
        momentum[i] = p
        squares += p * p
    return squares / 2


@kernel
def _refresh(space: Workspace, index: Scalar) -> Scalar:
    """Draw a state's momentum, and give its energy."""
    state = space.state(index)
    left: Integer = int(space.header[Header.NORMALS_LEFT])
    if left < space.width:
        half = SPARE_NORMALS // 2 + space.width
        draw_normals(space.normals.view(0, half), space.normals.view(half, half))
        left = 2 * half
    space.header[Header.NORMALS_LEFT] = left - space.dim
    # The padding reads ahead, into numbers that are spent or beyond the batch, and ignores them.
    kinetic = _take_momentum(state.momentum, space.normals.view(left - space.dim), space.dim)
    state.values[Value.KINETIC] = kinetic
    return kinetic - state.values[Value.LOG_DENSITY]


def _free_state(used: Integer) -> Integer:
    """The position of the lowest zero bit."""
    return (bits(real((used + 1) & (used ^ -1))) >> 52) - 1023


@kernel
def _transition(
    space: Workspace, table: Buffer, totals: Buffer, levels: Buffer, current: Integer, step: Scalar, limit: Scalar
) -> tuple[Scalar, ...]:
    """The next state, the mean acceptance rate, the depth, the number of steps, and whether they diverged."""
    # A finished subtree waits for its sibling on a stack, with its ends, its draw, and all states in use below it.
    firsts, lasts, picks, in_use = (levels.view(k * (MOST_DEPTH + 2)) for k in (0, 1, 2, 3))
    kick, drift = coefficients(space, step)
    untested = 1 << int(space.header[Header.LEAST_DEPTH])
    energy, directions = _refresh(space, current), random_bits()
    earliest = latest = current
    total: Scalar = 1.0
    accepted: Scalar = 0.0
    depth = 0
    steps = 0
    divergent = False
    going: Scalar = True
    while going:
        forward = ((directions >> depth) & 1) != 0
        sign = select(forward, 1.0, -1.0)
        far, near = select(forward, earliest, latest), select(forward, latest, earliest)
        in_use[0] = (1 << far) | (1 << near) | (1 << current) | (1 << SCRATCH[0]) | (1 << SCRATCH[1])
        tip, top, built = near, 0, 0
        while going and built < (1 << depth):
            new = _free_state(in_use[top])
            halved, reversible = take_step(space, table, totals, tip, new, sign * step, (sign * kick, sign * drift))
            error = energy_of(space, new) - energy
            divergent = not error < DIVERGENCE
            weight = select(divergent, 0.0, exp(minimum(-error, _MOST_LOG_WEIGHT)))
            accepted += select(halved, 0.0, minimum(weight, 1.0))
            going = reversible and not divergent
            tip = first = pick = new
            pending, size = built, 2
            while going and (pending & 1) != 0:
                top -= 1
                earlier = space.level_weights[top]
                weight += earlier
                pick = select(random_uniform() * weight < earlier, picks[top], pick)
                if size > untested:
                    going = not _turned(space, sign, firsts[top], lasts[top], first, tip)
                first = firsts[top]
                pending, size = pending >> 1, 2 * size
            firsts[top], lasts[top], picks[top], space.level_weights[top] = first, tip, pick, weight
            in_use[top + 1] = in_use[top] | (1 << first) | (1 << tip) | (1 << pick)
            top += 1
            built += 1
        steps += built
        if going:
            # Favouring the new half moves the draw further (Betancourt 2017, A.3.2).
            added = space.level_weights[0]
            current = select(random_uniform() * total < added, picks[0], current)
            total += added
            earliest, latest = select(forward, earliest, tip), select(forward, tip, latest)
            depth += 1
            going = depth < limit
            if going and (1 << depth) > untested:
                going = not _turned(space, sign, far, near, firsts[0], tip)
    return current, accepted / steps, depth, steps, divergent


@kernel
def _adapt(header: Buffer, acceptance: Scalar, last_miss: Scalar) -> Scalar:
    """A Robbins-Monro step on the log step size, whose gain falls when the miss changes sign (Kesten 1958)."""
    miss, gain = acceptance - header[Header.TARGET], header[Header.GAIN]
    header[Header.STEP_SIZE] = minimum(header[Header.STEP_SIZE] * exp(gain * miss), LONGEST_STEP)
    header[Header.GAIN] = select(miss * last_miss < 0, gain / (1 + 0.25 * gain), gain)
    return miss


@kernel
def run(
    space: Workspace, table: Buffer, totals: Buffer, records: tuple[Buffer, ...], counts: tuple[Scalar, ...]
) -> None:
    """Make `count` draws from the origin, each after `thin` transitions."""
    start_at_origin(space, table, totals)
    points, gradients, statistics = records
    count, thin, keep_gradients = counts
    header, levels = space.header, allocate(4 * (MOST_DEPTH + 2), INT)
    current: Scalar = 0
    draw = 0
    miss: Scalar = 0.0
    while draw < count and header[Header.FAILURE] == 0:
        record, repeat = statistics.view(draw * int(Statistic.SIZE)), 0
        any_divergent: Scalar = False
        while repeat < thin and header[Header.FAILURE] == 0:
            moves = 0
            while moves < header[Header.RADIAL_MOVES]:
                current = radial_move(space, table, totals, current)
                moves += 1
            explore = random_uniform() < header[Header.EXPLORE]
            limit = int(select(explore, header[Header.MOST_DEPTH], header[Header.USUAL_DEPTH]))
            record[Statistic.STEP_SIZE] = header[Header.STEP_SIZE]
            step = (
                header[Header.STEP_SIZE]
                * (1 + header[Header.JITTER] * (2 * random_uniform() - 1))
                * select(explore, 0.5, 1.0)
            )
            acceptance: Scalar
            depth: Scalar
            steps: Scalar
            divergent: Scalar
            current, acceptance, depth, steps, divergent = _transition(
                space, table, totals, levels, to_int(current), step, limit
            )
            if header[Header.GAIN] > 0:
                miss = _adapt(header, acceptance, miss)
            record[Statistic.ACCEPTANCE], record[Statistic.DEPTH], record[Statistic.STEPS] = acceptance, depth, steps
            any_divergent = any_divergent or divergent
            repeat += 1
            header[Header.DONE] += 1
        state = space.state(current)
        record[Statistic.LP], record[Statistic.LOG_DENSITY] = state.values[Value.LP], state.values[Value.LOG_DENSITY]
        record[Statistic.ENERGY] = energy_of(space, current)
        record[Statistic.DIVERGENT] = any_divergent
        copy(points.view(draw * space.dim, space.dim), state.point)
        if keep_gradients != 0:
            copy(gradients.view(draw * space.dim, space.dim), state.raw_gradient)
        draw += 1
