"""The kernel that turns a standardised series into the program's own states, and carries the gradient back.

Given all else the states are near normal, with a banded precision P = L D L' and the mean P^-1 b. The sampler moves w,
where L' x = D^-1 L^-1 b + D^(-1/2) w. For a linear Gaussian model w is standard normal whatever the scales, which the
sampler so sees with the states integrated out. The time is linear in the length of the series.
States are taken from a centre, since a small scale magnifies the rounding in them.
"""

from __future__ import annotations

from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

from jigo.compiler.dsl import (
    INT,
    INTS,
    REAL,
    REALS,
    Buffer,
    Scalar,
    call_address,
    context,
    kernel,
    log,
    power,
    routine,
    sqrt,
    trace,
)
from jigo.compiler.pipeline import compile_cached, once
from jigo.inference.nuts.layout import LANES, Band, Table, Workspace, padded
from jigo.inference.nuts.vectors import combine, copy, link_features, project
from jigo.model.series import MOST_TERMS

FACTORS = 4  # of a term; a constant fills the places that it does not need
_MOST_FEATURES = FACTORS * MOST_TERMS + LANES


class Way(IntEnum):
    OUT = 0  # from w to x
    IN = 1  # from x to w
    BACK = 2  # after either of those: from the gradient for x to that for w


class Scratch(NamedTuple):
    """Each array over the states has room for `width` more, which stay zero, so that the ends need no tests."""

    log_jacobian: Any
    values: Any
    slopes: Any
    weights: Any
    adjoints: Any
    band: Any  # P; then 1 / D and L
    band_adjoint: Any
    pull: Any  # b; then L^-1 b
    pull_adjoint: Any
    states: Any
    noise: Any  # D^(-1/2) w
    carried: Any  # L^-1 times the gradient

    @staticmethod
    def sizes(count: Any, width: int) -> list[Any]:
        vector, band = padded(count + width), padded((count + width) * (width + 1))
        return [LANES, _MOST_FEATURES, _MOST_FEATURES, MOST_TERMS, MOST_TERMS, band, band, *[vector] * 5]

    @classmethod
    def within(cls, memory: Buffer, count: Scalar, width: int) -> Scratch:
        sizes = cls.sizes(count, width)
        return cls._make(memory.view(sum(sizes[:k]), size) for k, size in enumerate(sizes))


def _pairs(width: int) -> list[tuple[int, int]]:
    return [(i, r) for i in range(1, width + 1) for r in range(i, width + 1)]


def _offsets(width: int) -> list[int]:
    """A list, since a kernel unrolls the loops over one."""
    return list(range(1, width + 1))


@kernel
def _factor(band: Buffer, pull: Buffer, count: Scalar, width: int) -> None:
    for j in range(count):
        column = band.view(j * (width + 1))
        # Any positive pivot gives a valid change of variables, so one that rounding has spoilt costs only speed.
        inverse, known = 1 / (abs(column[0]) + 1e-300), pull[j]
        entries = [column[i] for i in [0, *_offsets(width)]]
        lower = [entry * inverse for entry in entries]
        for i, r in _pairs(width):
            column[i * width + r] -= lower[i] * entries[r]
        for i in _offsets(width):
            pull[j + i] -= lower[i] * known
            column[i] = lower[i]
        column[0] = inverse


@routine
def _spread(w: Buffer, noise: Buffer, band: Buffer, stride: Scalar) -> Scalar:
    logs = 0.0
    for j in range(w.size):
        noise[j] = sqrt(band[j * stride]) * w[j]
        logs += log(band[j * stride])
    return logs / 2


def _coupling(scratch: Scratch, j: Scalar, width: int) -> Scalar:
    """x[j] less its noise, given the later states."""
    column = scratch.band.view(j * (width + 1))
    return column[0] * scratch.pull[j] - sum(column[i] * scratch.states[j + i] for i in _offsets(width)[::-1])


@kernel
def _back(scratch: Scratch, gradient: Buffer, width: int) -> None:
    """Reverse mode through the two substitutions and the factorisation, with the log Jacobian."""
    carried, stride = scratch.carried, width + 1
    copy(carried.view(0, gradient.size), gradient)
    for j in range(gradient.size):
        known = carried[j]
        for i in _offsets(width):
            carried[j + i] -= scratch.band[j * stride + i] * known
    for j in range(gradient.size - 1, -1, -1):
        column, adjoint = scratch.band.view(j * stride), scratch.band_adjoint.view(j * stride)
        inverse, z, u = column[0], carried[j], scratch.pull[j]
        lower = {i: column[i] for i in _offsets(width)}
        by_pull, by_pivot = inverse * z, -inverse * (inverse * z * u + (z * scratch.noise[j] + 1) / 2)
        for r in _offsets(width):
            direct = -inverse * (z * scratch.states[j + r] + u * scratch.pull_adjoint[j + r])
            later = sum((1 + (i == r)) * lower[i] * adjoint[min(i, r) * width + max(i, r)] for i in _offsets(width))
            adjoint[r] = direct - later
            by_pivot += lower[r] * (later / 2 - direct)
            by_pull -= lower[r] * scratch.pull_adjoint[j + r]
        adjoint[0], scratch.pull_adjoint[j], gradient[j] = by_pivot, by_pull, sqrt(inverse) * z


@kernel
def _series(record: Buffer, x: Buffer, gradient: Buffer, memory: Buffer, way: Scalar, width: int) -> None:
    count, features, matrices, terms = (record[slot] for slot in (Band.COUNT, Band.FEATURES, Band.MATRICES, Band.TERMS))
    scratch = Scratch.within(memory, count, width)
    parents, bands = record.follow(Band.INDICES, INT), record.follow(Band.NUMBERS, REAL)
    vectors = bands.view(matrices * scratch.band.size)
    factors, centre = parents.view(2 * features), vectors.view(terms * scratch.pull.size)
    exponents = centre.view(count)
    own, values, slopes = x.view(record[Band.START], count), scratch.values, scratch.slopes
    if way == int(Way.BACK):
        _back(scratch, gradient.view(record[Band.START], count), width)
        project(scratch.weights, bands, scratch.band_adjoint, matrices)
        project(scratch.adjoints, vectors, scratch.pull_adjoint, terms)
        for t in range(terms):
            adjoint = scratch.adjoints[t] + (scratch.weights[t] if t < matrices else 0.0)
            chosen = [factors[FACTORS * t + k] for k in range(FACTORS)]
            for k, feature in enumerate(chosen):
                others = _product(values, chosen[:k] + chosen[k + 1 :])
                gradient[parents[feature]] += adjoint * slopes[feature] * others
        return
    link_features(values, slopes, x, parents, features)
    for k in range(features):
        if exponents[k] != 1:
            raised = power(values[k], exponents[k])
            values[k], slopes[k] = raised, exponents[k] * raised * (slopes[k] / values[k])
    for t in range(terms):
        scratch.weights[t] = _product(values, [factors[FACTORS * t + k] for k in range(FACTORS)])
    combine(scratch.band, bands, scratch.weights, matrices, False)
    combine(scratch.pull, vectors, scratch.weights, terms, False)
    _factor(scratch.band, scratch.pull, count, width)
    if way == int(Way.OUT):
        scratch.log_jacobian[0] = _spread(own, scratch.noise, scratch.band, width + 1)
        for j in range(count - 1, -1, -1):
            scratch.states[j] = state = scratch.noise[j] + _coupling(scratch, j, width)
            own[j] = centre[j] + state
    else:
        for j in range(count):
            scratch.states[j] = own[j] - centre[j]
        for j in range(count):
            scratch.noise[j] = scratch.states[j] - _coupling(scratch, j, width)
            own[j] = scratch.noise[j] / sqrt(scratch.band[j * (width + 1)])


def _product(values: Buffer, chosen: list[Scalar]) -> Scalar:
    return values[chosen[0]] * _product(values, chosen[1:]) if chosen else 1.0


@once
def compiled_series(width: int) -> Any:
    """One function for each width, with the loops across the band unrolled."""
    types = [INTS, REALS, REALS, REALS, INT]
    return compile_cached(f"series {width}", lambda: trace("series", partial(_series, width=width), types))


@kernel
def run_series(space: Workspace, table: Buffer, totals: Buffer, way: Way) -> Scalar:
    """Change the sampler's vector, or its gradient, in place if there is a series. Gives the log Jacobian."""
    if table[Table.SERIES] == 0:
        return 0.0
    record, scratch = table.follow(Table.SERIES, INT), totals.view(table[Table.SCRATCH])
    arguments = (record, space.inner, space.inner_gradient, scratch, int(way))
    call_address(record[Band.CODE], context(), *arguments, returns=INT, writes=(2, 3, 4))
    return scratch[0]
