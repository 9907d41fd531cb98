"""Sweeps over the blocks of crossed effects, as machine code.

A block's update is a NUTS transition of its hyperparameters with the block integrated out, and then a draw of the
block. Each is reversible for the quadratic form that `hierarchy` extracted, which lacks any prior that is not normal.
So a sweep is a proposal, and Metropolis and Hastings's rule accepts it by the program's own density. The reverse of a
sweep takes the blocks in the opposite order, which is therefore the order after a rejection (Gustafson 1998, A guided
walk Metropolis algorithm).
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from jigo.compiler.dsl import (
    INF,
    INT,
    INTS,
    REAL,
    REALS,
    Buffer,
    Integer,
    Scalar,
    Status,
    allocate,
    call_address,
    check,
    context,
    kernel,
    log,
    maximum,
    random_uniform,
    select,
)
from jigo.inference.hierarchy.collapsing import Block, draw_block, hold_others
from jigo.inference.hierarchy.native import Fields, Ints, Reals, call_entry, compiled, copy, gather, scatter
from jigo.inference.nuts.chain import Tuning
from jigo.inference.nuts.layout import Header, Statistic, Task
from jigo.inference.nuts.skew import unwarp
from jigo.inference.nuts.vectors import draw_normals
from jigo.messages import hierarchy as say

_TUNING, _STATISTICS = len(Tuning._fields), int(Statistic.SIZE)


class Tally(IntEnum):
    """What a chain carries from one sweep to the next."""

    LP = 0  # the program's log density
    LOG_WEIGHT = 1  # the same, less that of the quadratic form
    BACKWARDS = 2  # 1 if the blocks are taken last to first
    REJECTIONS = 3
    SWEEPS = 4
    SIZE = 5


class Update(NamedTuple):
    """One chain's integers and arrays for one block, which machine code reads from a table."""

    block: Ints  # the table of its `Block`
    dim: int
    hypers: Ints  # the positions of those that it moves
    period: int  # it moves them in one sweep of so many
    # For NUTS.
    geometry: int  # the address of a table
    tuning: Reals
    memory: Reals
    origin: Reals
    transitions: int  # in each update
    # The `Draws` of the hyperparameters, for each row of the output.
    moves: Reals
    gradients: Reals
    statistics: Reals


class Sweep(NamedTuple):
    """The same for the chain as a whole."""

    density: int  # the address of the program's entry point
    state: int
    weights: Reals
    total_count: int
    sampler: int  # the address of NUTS
    dim: int
    point: Reals  # the program's, and then a 1
    tally: Reals
    is_corrected: int  # 0 early in the warm-up, when the quadratic form is near enough
    block_count: int
    updates: Ints  # the addresses of their tables


@kernel
def _move_hypers(sampler: Integer, update: Fields, point: Buffer, row: Integer, record: Buffer) -> None:
    """A NUTS transition, whose statistics go to the `record`."""
    dim, transitions, memory = update.number("dim"), update.number("transitions"), update.reals("memory")
    moves, gradients = (update.reals(name).view(row * transitions * dim) for name in ("moves", "gradients"))
    statistics = update.reals("statistics").view(row * transitions * _STATISTICS)
    gather(update.reals("origin"), point, update.integers("hypers"), dim)
    unwarp(update.integers("geometry"), update.reals("origin"))
    copy(memory, update.reals("tuning"), _TUNING)
    arguments = memory, update.number("geometry"), allocate(1), int(Task.SAMPLE), moves, gradients, statistics
    call_entry(sampler, *arguments, transitions, 1, 1, writes=(0, 2, 4, 5, 6))
    check(memory[Header.FAILURE] == 0, say.NO_CONDITIONAL, status=Status.FAULT)
    copy(update.reals("tuning"), memory, _TUNING)

    hypers, last = moves.view((transitions - 1) * dim), statistics.view((transitions - 1) * _STATISTICS)
    divergent = maximum(record[Statistic.DIVERGENT], last[Statistic.DIVERGENT])
    copy(record, last, _STATISTICS)
    record[Statistic.DIVERGENT] = divergent
    scatter(point, update.integers("hypers"), hypers, dim)


@kernel
def _update(sampler: Integer, update: Fields, point: Buffer, turn: Integer, row: Integer, record: Buffer) -> Scalar:
    """Move the point, and give the quadratic form's log density there."""
    table = update.integers("block")
    hold_others(table, point)
    if turn % update.number("period") == 0:
        _move_hypers(sampler, update, point, row, record)
    half = Fields(table, Block._fields).number("size") // 2 + 1
    hypers, noise = allocate(update.number("dim")), allocate(2 * half)
    gather(hypers, point, update.integers("hypers"), update.number("dim"))
    draw_normals(noise.view(0, half), noise.view(half, half))
    return draw_block(table, hypers, noise, point)


@kernel
def _accept_or_reject(sweep: Fields, before: Buffer, height: Scalar) -> None:
    point, tally, out = sweep.reals("point"), sweep.reals("tally"), allocate(sweep.number("total_count"))
    arguments = sweep.number("state"), sweep.reals("weights"), point, allocate(sweep.number("dim")), out
    status = call_address(sweep.number("density"), context(), *arguments, returns=INT, writes=(4, 5))
    lp = select((status == 0) & (out[0] < INF), out[0], -INF)
    if log(random_uniform()) < lp - height - tally[Tally.LOG_WEIGHT]:
        tally[Tally.LP], tally[Tally.LOG_WEIGHT] = lp, lp - height
    else:
        copy(point, before, sweep.number("dim"))
        tally[Tally.BACKWARDS] = 1 - tally[Tally.BACKWARDS]
        tally[Tally.REJECTIONS] += 1


@compiled(INTS, INT, INT, REALS, REALS)
def run_sweeps(table: Buffer, count: Integer, thin: Integer, points: Buffer, statistics: Buffer) -> None:
    """Make `count` draws, each after `thin` sweeps. The statistics are those of a sweep's last transition."""
    sweep = Fields(table, Sweep._fields)
    dim, blocks, tally = sweep.number("dim"), sweep.number("block_count"), sweep.reals("tally")
    before = allocate(dim, REAL)
    for row in range(count):
        record = statistics.view(row * _STATISTICS)
        record[Statistic.DIVERGENT] = 0.0
        for _ in range(thin):
            copy(before, sweep.reals("point"), dim)
            height: Scalar = 0.0
            for k in range(blocks):
                block = select(tally[Tally.BACKWARDS] != 0, blocks - 1 - k, k)
                update = Fields(sweep.integers("updates").follow(block, INT), Update._fields)
                turn = int(tally[Tally.SWEEPS]) + block
                height = _update(sweep.number("sampler"), update, sweep.reals("point"), turn, row, record)
            tally[Tally.SWEEPS] += 1
            if sweep.number("is_corrected") != 0:
                _accept_or_reject(sweep, before, height)
        kinetic = record[Statistic.ENERGY] + record[Statistic.LOG_DENSITY]
        record[Statistic.LP] = record[Statistic.LOG_DENSITY] = tally[Tally.LP]
        record[Statistic.ENERGY] = kinetic - tally[Tally.LP]
        copy(points.view(row * dim), sweep.reals("point"), dim)
