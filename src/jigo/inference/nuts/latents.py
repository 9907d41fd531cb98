"""The kernels that turn standardised latents into the program's own, and carry the gradient back.

A latent's deviation e from its location has the prior precision c / tau^2. If the likelihood is near
exp(b e - a e^2 / 2), then given all else e is near normal(b v, sqrt(v)), with v = 1 / (a + c / tau^2).
The sampler moves w = (e - b v) / sqrt(v): non-centred where the prior rules, and centred where the data do.
See Kleppe (2019), Dynamically rescaled Hamiltonian Monte Carlo for Bayesian hierarchical models.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import INT, REAL, Buffer, Scalar, exp, kernel, log, log1p, routine, select, sqrt
from jigo.inference.nuts.layout import Block, Table, Workspace
from jigo.inference.nuts.vectors import combine, project
from jigo.model.centring import Link


class _Block(NamedTuple):
    record: Buffer
    start: Scalar
    count: Scalar
    parents: Buffer
    power: Scalar
    prior: Buffer
    likelihood: Buffer
    pull_rows: Buffer
    location_rows: Buffer

    def part(self, vector: Buffer) -> Buffer:
        return vector.view(self.start, self.count)


def _block(table: Buffer, index: Scalar) -> _Block:
    record = table.view(Table.SIZE + index * int(Block.SIZE))
    numbers, count = record.follow(Block.NUMBERS, REAL), record[Block.COUNT]
    parts = [numbers.view(1 + rows * count, count) for rows in (0, 1, 2, 2 + record[Block.FEATURES])]
    return _Block(record, record[Block.START], count, record.follow(Block.PARENTS, INT), numbers[0], *parts)


@kernel
def _scale(block: _Block, x: Buffer) -> tuple[Scalar, Scalar, Scalar]:
    """1 / tau, log tau, and the derivative of log tau."""
    u = x[block.record[Block.SCALE]]
    logarithm, slope = u, 1.0
    if block.record[Block.SCALE_LINK] == int(Link.LOGISTIC):
        odds = exp(-u)
        logarithm, slope = -log1p(odds), odds / (1 + odds)
    return exp(-block.power * logarithm), block.power * logarithm, block.power * slope


@routine
def _features(values: Buffer, slopes: Buffer, x: Buffer, parents: Buffer, count: Scalar) -> None:
    for j in range(count):
        link, value, slope = parents[count + j], x[parents[j]], 1.0
        if link == int(Link.CONSTANT):
            value, slope = 1.0, 0.0
        elif link == int(Link.EXP):
            value = slope = exp(value)
        elif link == int(Link.LOGISTIC):
            value = 1 / (1 + exp(-value))
            slope = value * (1 - value)
        values[j], slopes[j] = value, slope


@routine
def _place(
    x: Buffer, saved: tuple[Buffer, ...], prior: Buffer, likelihood: Buffer, precision: Scalar, unit: Scalar
) -> Scalar:
    """x = location + unit * e. It keeps b v, sqrt(v) and w sqrt(v), and gives the sum of log sqrt(v)."""
    pull, location, spread, noise = saved
    total = 0.0
    for i in range(x.size):
        v = 1 / (likelihood[i] + prior[i] * precision)
        s = sqrt(v)
        mean, offset = pull[i] * v, x[i] * s
        x[i] = location[i] + unit * (mean + offset)
        pull[i], spread[i], noise[i] = mean, s, offset
        total += log(v)
    return total / 2


@routine
def _pull_back(
    gradient: Buffer, saved: tuple[Buffer, ...], prior: Buffer, precision: Scalar, unit: Scalar, divided: Scalar
) -> Scalar:
    """Turn the gradient for x into that for w, leave that for b in `pull`, and give that for log tau."""
    pull, spread, noise = saved
    total = 0.0
    for i in range(gradient.size):
        g, s, mean, offset = gradient[i] * unit, spread[i], pull[i], noise[i]
        share = prior[i] * precision * s * s  # the derivative of log sqrt(v)
        total += share * (1 + g * (2 * mean + offset)) - divided * (1 + g * (mean + offset))
        gradient[i], pull[i] = g * s, g * s * s
    return total


@kernel
def from_standard(space: Workspace, table: Buffer, point: Buffer) -> Scalar:
    """Transform `space.inner` in place, write it to `point` in Stan's order, and give the log Jacobian."""
    x, order = space.inner, table.follow(Table.ORDER, INT)
    log_jacobian = 0.0
    for index in range(table[Table.BLOCKS]):
        block = _block(table, index)
        features, centred = block.record[Block.FEATURES], block.record[Block.CENTRED] != 0
        saved = tuple(map(block.part, (space.pull, space.location, space.spread, space.noise)))
        _features(space.features, space.slopes, x, block.parents, features)
        combine(saved[0], block.pull_rows, space.features, features, False)
        combine(saved[1], block.location_rows, space.features, block.record[Block.LOCATION_FEATURES], False)
        inverse, log_scale, _ = _scale(block, x)
        unit = select(centred, 1.0, inverse)
        log_jacobian += _place(block.part(x), saved, block.prior, block.likelihood, inverse * inverse, unit)
        log_jacobian -= select(centred, 0.0, block.count * log_scale)
    for i in range(space.dim):
        point[order[i]] = x[i]
    return log_jacobian


@kernel
def _to_parents(space: Workspace, block: _Block, rows: Buffer, gradient: Buffer, count: Scalar) -> None:
    project(space.coefficients, rows, gradient, count)
    for j in range(count):
        space.inner_gradient[block.parents[j]] += space.coefficients[j] * space.slopes[j]


@kernel
def to_standard_gradient(space: Workspace, table: Buffer, raw_gradient: Buffer) -> None:
    """Write `space.inner_gradient`, which includes the Jacobian's part, after `from_standard`."""
    x, gradient, order = space.inner, space.inner_gradient, table.follow(Table.ORDER, INT)
    for i in range(space.dim):
        gradient[i] = raw_gradient[order[i]]
    for index in range(table[Table.BLOCKS] - 1, -1, -1):
        block = _block(table, index)
        features, centred = block.record[Block.FEATURES], block.record[Block.CENTRED] != 0
        saved = tuple(map(block.part, (space.pull, space.spread, space.noise)))
        _features(space.features, space.slopes, x, block.parents, features)
        _to_parents(space, block, block.location_rows, block.part(gradient), block.record[Block.LOCATION_FEATURES])
        inverse, _, slope = _scale(block, x)
        unit, divided = select(centred, 1.0, inverse), select(centred, 0.0, 1.0)
        total = _pull_back(block.part(gradient), saved, block.prior, inverse * inverse, unit, divided)
        gradient[block.record[Block.SCALE]] += slope * total
        _to_parents(space, block, block.pull_rows, saved[0], features)
