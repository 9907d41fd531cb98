"""A NUTS transition of the real parameters, given the integers, as one step of a Gibbs sweep."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from jigo.compiler.dsl import (
    INT,
    INTS,
    REAL,
    REALS,
    Buffer,
    Status,
    address_of,
    allocate,
    check,
    kernel,
    maximum,
    trace,
)
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime import native
from jigo.compiler.runtime.context import Context
from jigo.inference.gibbs.schedule import Step
from jigo.inference.gibbs.updates import Field, Update
from jigo.inference.hierarchy.native import call_entry
from jigo.inference.nuts.chain import Chain, Draws, Geometry, Tuning, compiled_sampler
from jigo.inference.nuts.layout import Header, Statistic, Task
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.transform import Conditional
from jigo.messages.exact import PROGRAM_FAILED
from jigo.model.density import Density, Native


class Slot(IntEnum):
    """What the step needs beyond its record: addresses, but for the last three.

    POINT is the chain's whole point, and THIN the number of transitions for each row of the three outputs.
    """

    RECORD, POINT, SAMPLER, MEMORY, TABLE, OUT, ORIGIN, POINTS, GRADIENTS, STATISTICS, THIN, DONE, SIZE = range(13)


@kernel
def _conditional(slots: Buffer, weights: Buffer, reals: Buffer, gradient: Buffer, out: Buffer) -> None:
    """The density as a function of the reals alone."""
    record, point = slots.follow(Slot.RECORD, INT), slots.follow(Slot.POINT, REAL)
    places, whole = record.follow(Field.PLACES, INT), allocate(record[Field.DIM])
    for k in range(record[Field.COUNT]):
        point[places[k]] = reals[k]
    call_entry(record[Field.DENSITY], record[Field.STATE], weights, point, whole, out, writes=(3, 4))
    for k in range(record[Field.COUNT]):
        gradient[k] = whole[places[k]]


@kernel
def transition(update: Update) -> None:
    slots, count = update.record.follow(Field.EXTRA, INT), update.count
    slots[Slot.RECORD], slots[Slot.POINT] = address_of(update.record), address_of(update.trial)
    memory, origin, row = (
        slots.follow(Slot.MEMORY, REAL),
        slots.follow(Slot.ORIGIN, REAL),
        slots[Slot.DONE] // slots[Slot.THIN],
    )
    point, gradient = (slots.follow(slot, REAL).view(row * count) for slot in (Slot.POINTS, Slot.GRADIENTS))
    statistics = slots.follow(Slot.STATISTICS, REAL).view(row * int(Statistic.SIZE))
    diverged = statistics[Statistic.DIVERGENT]
    for k in range(count):
        origin[k] = update.q[update.places[k]]
    arguments = memory, slots[Slot.TABLE], slots[Slot.OUT], int(Task.SAMPLE), point, gradient, statistics, 1, 1, 1
    call_entry(slots[Slot.SAMPLER], *arguments, writes=(0, 4, 5, 6))
    check(memory[Header.FAILURE] == 0, PROGRAM_FAILED, status=Status.FAULT)
    statistics[Statistic.DIVERGENT] = maximum(statistics[Statistic.DIVERGENT], diverged)
    slots[Slot.DONE] += 1
    for k in range(count):
        update.q[update.places[k]] = point[k]


@once
def _compiled_conditional() -> native.Native:
    return compile_cached("conditional", lambda: trace("conditional", _conditional, [INTS, *[REALS] * 4]))


class Trajectories(Chain):
    """One chain's NUTS. Its `step` belongs in the sweep, and `prepare` comes before each run of sweeps."""

    def __init__(self, context: Context, density: Density, places: np.ndarray, most_depth: int) -> None:
        super().__init__(context, len(places), most_depth)
        self.slots = np.zeros(Slot.SIZE, np.int64)
        self.step = Step(transition, places, extra=self.slots)
        conditional = Native(_compiled_conditional().address, self.slots.ctypes.data, density.weights, self)
        self.transform = Conditional(density, conditional, places)
        self._out = np.zeros(self.transform.out_size)

    def prepare(self, metric: Metric, tuning: Tuning, out: Draws, thin: int) -> None:
        self.geometry, self.draws = Geometry(self.transform, metric), out  # which must outlive the run
        self.header[: len(tuning)], out.statistics[:] = tuning, 0
        self.slots[Slot.SAMPLER : Slot.OUT] = (
            compiled_sampler().address,
            self.memory.ctypes.data,
            self.geometry.table[0],
        )
        self.slots[Slot.OUT : Slot.THIN] = [array.ctypes.data for array in (self._out, self.origin, *out)]
        self.slots[Slot.THIN :] = thin, 0
