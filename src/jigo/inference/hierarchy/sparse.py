"""The one sparse kernel, out[i] ± a[j] * b[k] over a list of triples (i, j, k), and its derivative in reverse mode.

The list is divided into stages, within which the order does not matter. Where successive triples step through memory,
as they do across groups of equal shape or down a dense column, they are stored as one run and computed in SIMD lanes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import Buffer, Integer, Scalar, kernel, routine
from jigo.inference.hierarchy.native import Ints

_SHORTEST_RUN = 12  # below this, starting a run costs more than looking its triples up
_RUN, _SINGLE, _STAGE = 5, 3, 2  # the widths of the three tables
_NO_INDEX = 3
# Which index stays fixed, by the steps (i, j, k) read as binary digits. With two fixed there is no run.
_FIXED = np.array([-1, -1, -1, 0, -1, 1, 2, _NO_INDEX])
# Nanoseconds for a triple's value and derivatives, on one core of a 2024 server.
_PER_SINGLE, _PER_RUN, _PER_LANE = 2.0, 14.0, 0.35


class Triples(NamedTuple):
    runs: Ints  # (i, j, k, length, which of the three indices stays fixed)
    singles: Ints  # (i, j, k)
    stages: Ints  # how many runs and singles come before each stage


class StagedTriples(NamedTuple):
    """`Triples`, as kernels see them."""

    runs: Buffer
    singles: Buffer
    stages: Buffer


def encoded(triples: Ints, starts: Ints) -> tuple[Triples, float]:
    """The rows (i, j, k), and the nanoseconds that they take. `starts` has each stage's, then their number."""
    steps = triples[1:] - triples[:-1]
    is_regular = (steps[:, 0] | steps[:, 1] | steps[:, 2]) >> 1 == 0
    # links[t] joins triple t - 1 to triple t.
    links = np.full(len(triples) + 1, -1)
    links[1:-1][is_regular] = _FIXED[steps[is_regular] @ [4, 2, 1]]
    links[starts] = -1
    changes = np.flatnonzero(links[1:] != links[:-1])
    first, last = changes[:-1], changes[1:]
    is_run = (last - first >= _SHORTEST_RUN) & (links[last] >= 0)
    first, last = first[is_run], last[is_run]
    first[1:] += first[1:] == last[:-1]
    edges = np.zeros(len(triples) + 1, np.int8)
    edges[first] += 1
    edges[last + 1] -= 1
    singles = np.flatnonzero(np.cumsum(edges[:-1]) == 0)
    runs = np.column_stack([triples[first], last - first + 1, links[last]])
    stages = np.column_stack([np.searchsorted(first, starts), np.searchsorted(singles, starts)])
    nanoseconds = _PER_SINGLE * len(singles) + _PER_RUN * len(runs) + _PER_LANE * (len(triples) - len(singles))
    return Triples(runs, triples[singles], stages), nanoseconds


@routine
def _run(out: Buffer, a: Buffer, b: Buffer, length: Integer, fixed: Integer, sign: Scalar) -> None:
    if fixed == 0:
        total: Scalar = 0.0
        for t in range(length):
            total += a[t] * b[t]
        out[0] = out[0] + sign * total
    elif fixed == 1:
        factor = sign * a[0]
        for t in range(length):
            out[t] = out[t] + factor * b[t]
    elif fixed == 2:
        factor = sign * b[0]
        for t in range(length):
            out[t] = out[t] + factor * a[t]
    else:
        for t in range(length):
            out[t] = out[t] + sign * a[t] * b[t]


@kernel
def multiply_add(triples: StagedTriples, stage: Integer, sign: float, out: Buffer, a: Buffer, b: Buffer) -> None:
    """`out` may be the same buffer as `b`, if no stage reads a number that it writes."""
    bounds = triples.stages.view(_STAGE * stage)
    for r in range(bounds[0], bounds[_STAGE]):
        run = triples.runs.view(_RUN * r)
        _run(out.view(run[0]), a.view(run[1]), b.view(run[2]), run[3], run[4], sign)
    for s in range(bounds[1], bounds[_STAGE + 1]):
        single = triples.singles.view(_SINGLE * s)
        out[single[0]] = out[single[0]] + sign * a[single[1]] * b[single[2]]


@kernel
def multiply_add_adjoint(
    triples: StagedTriples,
    stage: Integer,
    sign: float,
    by_out: Buffer,
    a: Buffer,
    b: Buffer,
    by_a: Buffer | None,
    by_b: Buffer,
) -> None:
    """Add to the adjoints of `a`, unless it is constant, and of `b`. Each swaps its role with that of `out`."""
    bounds = triples.stages.view(_STAGE * stage)
    for r in range(bounds[0], bounds[_STAGE]):
        run = triples.runs.view(_RUN * r)
        adjoint, length, fixed = by_out.view(run[0]), run[3], run[4]
        if by_a is not None:
            _run(by_a.view(run[1]), adjoint, b.view(run[2]), length, 1 - fixed if fixed < 2 else fixed, sign)
        _run(by_b.view(run[2]), a.view(run[1]), adjoint, length, 2 - fixed if fixed < _NO_INDEX else fixed, sign)
    for s in range(bounds[1], bounds[_STAGE + 1]):
        single = triples.singles.view(_SINGLE * s)
        j, k, scaled = single[1], single[2], sign * by_out[single[0]]
        if by_a is not None:
            by_a[j] = by_a[j] + scaled * b[k]
        by_b[k] = by_b[k] + scaled * a[j]
