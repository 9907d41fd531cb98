"""One chain of random-walk Metropolis, in machine code."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import (
    INF,
    INT,
    INTS,
    REALS,
    Buffer,
    Scalar,
    Status,
    allocate,
    call_address,
    context,
    exp,
    kernel,
    minimum,
    poll,
    random_uniform,
    routine,
    select,
    trace,
)
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.native import Native as Compiled
from jigo.inference.nuts.vectors import copy, draw_normals
from jigo.model.density import Native

_BLOCK = 32  # proposals whose noise is drawn together


class Slot(IntEnum):
    """A chain's whole numbers."""

    DENSITY = 0
    STATE = 1
    WEIGHTS = 2
    DIM = 3
    TOTALS = 4
    DENSE = 5
    COUNT = 6
    THIN = 7
    DONE = 8
    FAILURE = 9


class Level(IntEnum):
    """A chain's real numbers."""

    LP = 0
    SCALE = 1
    RATE = 2
    TARGET = 3


@routine
def _propose(out: Buffer, here: Buffer, factor: Buffer, noise: Buffer, scale: Scalar, dense: Scalar) -> None:
    """A dense factor comes transposed."""
    size = out.size
    if dense != 0:
        for i in range(size):
            total: Scalar = 0.0
            for j in range(size):
                total += factor[j * size + i] * noise[j]
            out[i] = here[i] + scale * total
    else:
        for i in range(size):
            out[i] = here[i] + scale * factor[i] * noise[i]


@kernel
def _walk(slots: Buffer, levels: Buffer, factor: Buffer, point: Buffer, points: Buffer, record: Buffer) -> None:
    dim, thin, half = slots[Slot.DIM], slots[Slot.THIN], _BLOCK // 2 * slots[Slot.DIM]
    here, there, unused, totals = point.view(0, dim), allocate(dim), allocate(dim), allocate(slots[Slot.TOTALS])
    noise = allocate(2 * half)
    lp: Scalar = levels[Level.LP]
    scale = levels[Level.SCALE]
    used = _BLOCK
    for draw in range(slots[Slot.COUNT]):
        accepted: Scalar = 0.0
        for _ in range(thin):
            poll()
            if used == _BLOCK:
                draw_normals(noise.view(0, half), noise.view(half, half))
                used = 0
            _propose(there, here, factor, noise.view(used * dim, dim), scale, slots[Slot.DENSE])
            used += 1
            arguments = (slots[Slot.STATE], slots[Slot.WEIGHTS], there, unused, totals)
            status = call_address(slots[Slot.DENSITY], context(), *arguments, returns=INT, writes=(4, 5))
            if status > int(Status.REJECTED):
                slots[Slot.FAILURE] = status
                return
            proposed = select((status == 0) & (totals[0] < INF), totals[0], -INF)
            chance = exp(minimum(proposed - lp, 0.0))
            if random_uniform() < chance:
                copy(here, there)
                lp = proposed
            accepted += chance
            scale *= 1 + levels[Level.RATE] * (chance - levels[Level.TARGET])
        copy(points.view(draw * dim, dim), here)
        record[2 * draw], record[2 * draw + 1] = lp, accepted / thin
        slots[Slot.DONE] += thin
    levels[Level.LP], levels[Level.SCALE] = lp, scale


@once
def compiled_walk() -> Compiled:
    return compile_cached("metropolis", lambda: trace("metropolis", _walk, [INTS, *[REALS] * 5]))


class Draws(NamedTuple):
    points: np.ndarray
    lp: np.ndarray
    acceptance: np.ndarray


class Walker:
    """A chain at a point of finite density. Its proposal is point + scale * factor @ noise."""

    def __init__(self, target: Native, running: Context, point: np.ndarray, lp: float, scale: float) -> None:
        self.target, self.running, self.point = target, running, np.array(point, float)
        self.slots, self.levels = np.zeros(len(Slot), np.int64), np.zeros(len(Level))
        addresses = target.address, target.state, target.weights.ctypes.data
        self.slots[: Slot.DENSE] = *addresses, len(point), len(target.weights) + 1
        # The best acceptance falls from 0.44 in one dimension towards 0.234 (Gelman, Roberts and Gilks 1996).
        self.levels[:] = lp, scale, 0.0, 0.234 + 0.206 / len(point)

    def walk(self, factor: np.ndarray, count: int, thin: int, rate: float = 0.0) -> Draws:
        """With a `rate`, each step moves the scale by about that share towards the best acceptance."""
        self.slots[Slot.DENSE : Slot.DONE], self.levels[Level.RATE] = (factor.ndim == 2, count, thin), rate
        points, record = np.empty((count, len(self.point))), np.empty((count, 2))
        transposed = np.ascontiguousarray(factor.T, float)
        compiled_walk()(self.running, self.slots, self.levels, transposed, self.point, points, record)
        if status := int(self.slots[Slot.FAILURE]):
            raise self.running.failure(status)
        return Draws(points, *record.T)
