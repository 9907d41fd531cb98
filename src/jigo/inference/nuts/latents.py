"""The kernels that turn standardised latents into the program's own, and carry the gradient back.

A latent's deviation e from its location has the prior precision c / tau^2. If the likelihood is near
exp(b e - a e^2 / 2), then given all else e is near normal(b v, sqrt(v)), with v = 1 / (a + c / tau^2).
The sampler moves w = (e - b v) / sqrt(v): non-centred where the prior rules, and centred where the data do.
Where the likelihood has a scale sigma of its own, a and b are both in proportion to 1 / sigma^2.
See Kleppe (2019), Dynamically rescaled Hamiltonian Monte Carlo for Bayesian hierarchical models.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import INT, REAL, Buffer, Scalar, exp, kernel, log, log1p, real, routine, select, sqrt
from jigo.inference.nuts.bands import Way, run_series
from jigo.inference.nuts.layout import ROWS, Block, Table, Workspace, padded
from jigo.inference.nuts.vectors import clear, combine, copy, link_features, project
from jigo.model.probes import Link


class _Block(NamedTuple):
    record: Buffer
    start: Scalar
    count: Scalar
    parents: Buffer
    powers: Buffer
    prior: Buffer
    likelihood: Buffer
    pull_rows: Buffer
    location_rows: Buffer

    def part(self, vector: Buffer) -> Buffer:
        return vector.view(self.start, self.count)


def _block(table: Buffer, index: Scalar) -> _Block:
    record = table.view(Table.SIZE + index * int(Block.SIZE))
    numbers, count = record.follow(Block.NUMBERS, REAL), record[Block.COUNT]
    parts = [numbers.view(2 + rows * count, count) for rows in (0, 1, 2, 2 + record[Block.FEATURES])]
    return _Block(record, record[Block.START], count, record.follow(Block.PARENTS, INT), numbers, *parts)


@kernel
def _scale(block: _Block, x: Buffer, which: int) -> tuple[Scalar, Scalar, Scalar]:
    """1 / tau, log tau, and the derivative of log tau; or with `which` = 1, those of sigma."""
    record, power = block.record.view(Block.SCALE + 2 * which), block.powers[which]
    if power == 0:
        return 1.0, 0.0, 0.0
    logarithm, slope = x[record[0]], 1.0
    if record[1] == int(Link.LOGISTIC):
        odds = exp(-logarithm)
        logarithm, slope = -log1p(odds), odds / (1 + odds)
    return exp(-power * logarithm), power * logarithm, power * slope


@routine
def _place(
    x: Buffer,
    saved: tuple[Buffer, ...],
    prior: Buffer,
    likelihood: Buffer,
    precisions: tuple[Scalar, Scalar],
    unit: Scalar,
) -> Scalar:
    """x = location + unit * e. It keeps b v, sqrt(v) and w sqrt(v), and gives the sum of log sqrt(v)."""
    pull, location, spread, noise = saved
    total = 0.0
    for i in range(x.size):
        v = 1 / (likelihood[i] * precisions[1] + prior[i] * precisions[0])
        s = sqrt(v)
        mean, offset = pull[i] * precisions[1] * v, x[i] * s
        x[i] = location[i] + unit * (mean + offset)
        pull[i], spread[i], noise[i] = mean, s, offset
        total += log(v)
    return total / 2


@routine
def _pull_back(
    gradient: Buffer,
    saved: tuple[Buffer, ...],
    by_scales: Buffer,
    prior: Buffer,
    precisions: tuple[Scalar, Scalar],
    unit: Scalar,
    divided: Scalar,
) -> None:
    """Turn the gradient for x into that for w, leave that for b in `pull`, and write those for the log scales."""
    pull, spread, noise = saved
    by_tau = by_sigma = 0.0
    for i in range(gradient.size):
        g, s, mean, offset = gradient[i] * unit, spread[i], pull[i], noise[i]
        share = prior[i] * precisions[0] * s * s  # the derivative of log sqrt(v)
        moved = share * (1 + g * (2 * mean + offset))
        by_tau += moved - divided * (1 + g * (mean + offset))
        by_sigma += 1 + g * offset - moved
        gradient[i], pull[i] = g * s, g * s * s * precisions[1]
    by_scales[0], by_scales[1] = by_tau, by_sigma


@kernel
def from_standard(space: Workspace, table: Buffer, totals: Buffer, point: Buffer) -> Scalar:
    """Transform `space.inner` in place, write it to `point` in Stan's order, and give the log Jacobian."""
    x, order = space.inner, table.follow(Table.ORDER, INT)
    log_jacobian = 0.0
    for index in range(table[Table.BLOCKS]):
        block = _block(table, index)
        features, centred = block.record[Block.FEATURES], block.record[Block.CENTRED] != 0
        saved = tuple(map(block.part, (space.pull, space.location, space.spread, space.noise)))
        link_features(space.features, space.slopes, x, block.parents, features)
        combine(saved[0], block.pull_rows, space.features, features, False)
        combine(saved[1], block.location_rows, space.features, block.record[Block.LOCATION_FEATURES], False)
        inverse, log_scale, _ = _scale(block, x, 0)
        precisions = inverse * inverse, real(_scale(block, x, 1)[0]) ** 2
        unit = select(centred, 1.0, inverse)
        log_jacobian += _place(block.part(x), saved, block.prior, block.likelihood, precisions, unit)
        log_jacobian -= select(centred, 0.0, block.count * log_scale)
        if block.record[Block.BASIS] != 0:
            clear(space.coefficients.view(block.count, ROWS))
            copy(space.coefficients.view(0, block.count), block.part(x))
            basis = block.record.follow(Block.BASIS, REAL)
            combine(block.part(x), basis, space.coefficients, padded(block.count, ROWS), False)
    log_jacobian += run_series(space, table, totals, Way.OUT)
    for i in range(space.dim):
        point[order[i]] = x[i]
    return log_jacobian


@kernel
def _to_parents(space: Workspace, block: _Block, rows: Buffer, gradient: Buffer, count: Scalar) -> None:
    project(space.coefficients, rows, gradient, count)
    for j in range(count):
        space.inner_gradient[block.parents[j]] += space.coefficients[j] * space.slopes[j]


@kernel
def to_standard_gradient(space: Workspace, table: Buffer, totals: Buffer, raw_gradient: Buffer) -> None:
    """Write `space.inner_gradient`, which includes the Jacobian's part, after `from_standard`."""
    x, gradient, order = space.inner, space.inner_gradient, table.follow(Table.ORDER, INT)
    for i in range(space.dim):
        gradient[i] = raw_gradient[order[i]]
    run_series(space, table, totals, Way.BACK)
    for index in range(table[Table.BLOCKS] - 1, -1, -1):
        block = _block(table, index)
        features, centred = block.record[Block.FEATURES], block.record[Block.CENTRED] != 0
        saved = tuple(map(block.part, (space.pull, space.spread, space.noise)))
        link_features(space.features, space.slopes, x, block.parents, features)
        if block.record[Block.BASIS] != 0:
            basis = block.record.follow(Block.BASIS, REAL)
            project(space.coefficients, basis, block.part(gradient), padded(block.count, ROWS))
            copy(block.part(gradient), space.coefficients)
        _to_parents(space, block, block.location_rows, block.part(gradient), block.record[Block.LOCATION_FEATURES])
        (inverse, _, slope), (noise_inverse, _, noise_slope) = _scale(block, x, 0), _scale(block, x, 1)
        unit, divided = select(centred, 1.0, inverse), select(centred, 0.0, 1.0)
        precisions = inverse * inverse, noise_inverse * noise_inverse
        _pull_back(block.part(gradient), saved, space.coefficients, block.prior, precisions, unit, divided)
        gradient[block.record[Block.SCALE]] += slope * space.coefficients[0]
        gradient[block.record[Block.NOISE]] += noise_slope * space.coefficients[1]
        _to_parents(space, block, block.pull_rows, saved[0], features)
