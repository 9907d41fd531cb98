"""Native updates of one block of q. They know no program: each reads its conditional off the compiled gradient.

The formulas are those of the blocks in conjugacy/. An update that fails leaves q as it was.
"""

from __future__ import annotations

from enum import IntEnum

from jigo.compiler.dsl import (
    INF,
    INT,
    REAL,
    Buffer,
    Scalar,
    Status,
    allocate,
    call_address,
    check,
    context,
    exp,
    floor,
    is_finite,
    kernel,
    log,
    maximum,
    minimum,
    poll,
    real,
    routine,
    select,
    sqrt,
    to_int,
)
from jigo.inference.conjugacy.blocks import FAR, LOGIT, STRIDE, beta_shapes
from jigo.library.linear_algebra import cholesky, invert_lower, multiply, solve_lower, solve_lower_transposed, transpose
from jigo.library.special import draw_exponential, draw_log_gamma, draw_normal, draw_uniform
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, dense, empty, filled
from jigo.library.transforms.vectors import constrain_sum_to_zero, unconstrain_sum_to_zero
from jigo.messages.exact import PROGRAM_FAILED, UPDATE_FAILED

_MOST_STEPS = 50  # of a slice's interval outward, in all
_MOST_SHRINKS = 200


class Field(IntEnum):
    """An update's record. UPDATE, DENSITY and STATE are addresses, as are the four that lead to arrays."""

    UPDATE, DENSITY, STATE, WEIGHTS, TERMS, DIM, PLACES, COUNT, ORDER, NUMBERS, EXTRA = range(11)
    ADAPTING, FAILURES, SIZE = range(11, 14)


class Update:
    """`places` are the block's `count` coordinates, and `order` is the size of each simplex or matrix in it."""

    def __init__(self, record: Buffer, q: Buffer, trial: Buffer) -> None:
        self.record, self.q, self.trial = record, q, trial
        self.count, self.order = record[Field.COUNT], record[Field.ORDER]
        self.places, self.numbers = record.follow(Field.PLACES, INT), record.follow(Field.NUMBERS, REAL)

    def axes(self) -> Packed:
        """Columns along which the block is roughly white."""
        return Packed(MATRIX, (self.count, self.count), self.numbers)


@routine
def evaluate(record: Buffer, trial: Buffer, gradient: Buffer) -> Scalar:
    """The log density, or -∞ where it is rejected or undefined."""
    totals, weights = allocate(record[Field.TERMS]), record.follow(Field.WEIGHTS, REAL)
    arguments = context(), record[Field.STATE], weights, trial, gradient, totals
    status = call_address(record[Field.DENSITY], *arguments, returns=INT, writes=(4, 5))
    check(status == 0 or status == Status.REJECTED, PROGRAM_FAILED, status=Status.FAULT)
    return select(status == 0 and abs(totals[0]) < INF, totals[0], -INF)


@kernel
def _slopes(update: Update, coordinate: object) -> Buffer:
    """The block's gradient where its k-th coordinate is `coordinate(k)`."""
    result, gradient = allocate(update.count), allocate(update.record[Field.DIM])
    for k in range(update.count):
        update.trial[update.places[k]] = coordinate(k)  # type: ignore[operator]
    check(evaluate(update.record, update.trial, gradient) > -INF, UPDATE_FAILED)
    for k in range(update.count):
        result[k] = gradient[update.places[k]]
    return result


@kernel
def _keep(update: Update, values: Buffer) -> None:
    for k in range(update.count):
        check(is_finite(values[k]), UPDATE_FAILED)
    for k in range(update.count):
        update.q[update.places[k]] = values[k]


@routine
def _log_gamma(shape: Scalar) -> Scalar:
    check(shape > 0 and shape < INF, UPDATE_FAILED)
    return draw_log_gamma(shape)


@kernel
def proportions(update: Update) -> None:
    low, high = _slopes(update, lambda k: -LOGIT), _slopes(update, lambda k: LOGIT)
    for k in range(update.count):
        a, b = beta_shapes(low[k], high[k])
        low[k] = _log_gamma(a) - _log_gamma(b)
    _keep(update, low)


@kernel
def scales(update: Update) -> None:
    exponent = update.numbers[0]
    far = FAR * minimum(1.0, abs(exponent))
    middles, shapes, log_rates = (filled(VECTOR, (update.count,)).buffer for _ in range(3))
    passes = 0
    farthest: Scalar = INF
    while passes < 2 and farthest > far / 2:
        low = _slopes(update, lambda k: (middles[k] - far) / exponent)
        high = _slopes(update, lambda k: (middles[k] + far) / exponent)
        passes, farthest = passes + 1, 0.0
        for k in range(update.count):
            fall = maximum((low[k] - high[k]) / exponent, 0.0)
            shapes[k], log_rates[k] = low[k] / exponent + fall * exp(-2 * far), log(fall) - middles[k] - far
            middles[k] = minimum(maximum(-log_rates[k], -2 * far), 2 * far)
            farthest = maximum(farthest, abs(middles[k]))
    for k in range(update.count):
        shapes[k] = (_log_gamma(shapes[k]) - log_rates[k]) / exponent
    _keep(update, shapes)


@kernel
def normals(update: Update) -> None:
    here = _slopes(update, lambda k: update.q[update.places[k]])
    there = _slopes(update, lambda k: update.q[update.places[k]] + STRIDE)
    for k in range(update.count):
        variance = STRIDE / (here[k] - there[k])
        here[k] = update.q[update.places[k]] + variance * here[k] + sqrt(variance) * draw_normal()
    _keep(update, here)


@kernel
def coefficients(update: Update) -> None:
    count, axes = update.count, update.axes()
    here, falls = _slopes(update, lambda k: update.q[update.places[k]]), empty(MATRIX, (count, count))
    for j in range(count):
        there = _slopes(update, lambda k: update.q[update.places[k]] + STRIDE * axes[k, j])
        for k in range(count):
            falls[k, j] = (here[k] - there[k]) / STRIDE
    factor = cholesky(dense(multiply(transpose(axes), falls)), "The precision")
    scores = solve_lower(factor, dense(multiply(transpose(axes), Packed(VECTOR, (count,), here))))
    for k in range(count):
        scores[k] = scores[k] + draw_normal()
    move = dense(multiply(axes, solve_lower_transposed(factor, scores)))
    for k in range(count):
        here[k] = update.q[update.places[k]] + move[k]
    _keep(update, here)


@kernel
def simplexes(update: Update) -> None:
    size, free = update.order, update.order - 1
    tilt = -log(real(size)) * sqrt(real(free) / real(size))  # makes the last element `size` times each other one
    even, tilted = _slopes(update, lambda k: 0.0), _slopes(update, lambda k: select(k % free == free - 1, tilt, 0.0))
    for copy in range(update.count // free):
        own, logits, last = (
            Packed(VECTOR, (free,), even.view(copy * free)),
            empty(VECTOR, (size,)),
            (copy + 1) * free - 1,
        )
        total = (tilted[last] - even[last]) * sqrt(real(free) / real(size)) / (size / (2.0 * size - 1) - 1.0 / size)
        constrain_sum_to_zero(own, logits, lambda _: None)
        mean = 0.0
        for k in range(size):
            logits[k] = _log_gamma(logits[k] + total / size)
            mean += logits[k] / size
        unconstrain_sum_to_zero(logits.map(lambda value: value - mean), own)
    _keep(update, even)


def _entry(row: Scalar, column: Scalar) -> Scalar:
    return row * (row + 1) // 2 + column


@kernel
def matrices(update: Update) -> None:
    size, sign, far = update.order, update.numbers[0], FAR / 2
    free, on_diagonal = _entry(size, 0), update.numbers.view(1)
    low = _slopes(update, lambda k: -sign * far * on_diagonal[k % free])
    high = _slopes(update, lambda k: sign * far * on_diagonal[k % free])
    for copy in range(update.count // free):
        scatter, bartlett = filled(MATRIX, (size, size)), filled(MATRIX, (size, size))
        nu = sign * low[copy * free]
        for i in range(size):
            for j in range(i + 1):
                k = copy * free + _entry(i, j)
                scatter[i, j] = sign * select(i == j, low[k] - high[k], -high[k] * exp(sign * far)) / exp(2 * far)
                bartlett[i, j] = draw_normal()
            check(abs(log(scatter[i, i])) < 1.5 * far, UPDATE_FAILED)
            bartlett[i, i] = sqrt(2.0) * exp(_log_gamma((nu - i) / 2) / 2)
        # With the scatter C Cᵀ and Bartlett's triangle A, C⁻ᵀ A is a factor of the precision and C A⁻ᵀ of its inverse.
        factor = cholesky(scatter, "The scatter")
        half = empty(MATRIX, (size, size))
        if sign > 0:
            half.assign(multiply(transpose(invert_lower(factor)), bartlett))
        else:
            half.assign(multiply(factor, transpose(invert_lower(bartlett))))
        drawn: Tensor = cholesky(dense(multiply(half, transpose(half))), "The draw")
        for i in range(size):
            for j in range(i + 1):
                high[copy * free + _entry(i, j)] = select(i == j, log(drawn[i, j]), drawn[i, j])
    _keep(update, high)


@routine
def _along(record: Buffer, q: Buffer, trial: Buffer, axis: Buffer, distance: Scalar) -> Scalar:
    poll()
    places = record.follow(Field.PLACES, INT)
    for k in range(record[Field.COUNT]):
        trial[places[k]] = q[places[k]] + distance * axis[k]
    return evaluate(record, trial, allocate(record[Field.DIM]))


@kernel
def slices(update: Update) -> None:
    """Stepping out and shrinking (Neal 2003) along each axis, whose length is the first width and adapts."""
    record, q, trial, count = update.record, update.q, update.trial, update.count
    height = _along(record, q, trial, update.numbers, 0.0)
    check(height > -INF, UPDATE_FAILED)
    for j in range(count):
        axis, level = update.numbers.view(j * count), height - draw_exponential()
        left, steps = -draw_uniform(), to_int(floor(_MOST_STEPS * draw_uniform()))
        right, rest = left + 1, _MOST_STEPS - 1 - steps
        while steps > 0 and _along(record, q, trial, axis, left) > level:
            left, steps = left - 1, steps - 1
        while rest > 0 and _along(record, q, trial, axis, right) > level:
            right, rest = right + 1, rest - 1
        distance: Scalar = 0.0
        found = -INF
        tries = 0
        while found < level and tries < _MOST_SHRINKS:
            distance = left + (right - left) * draw_uniform()
            found, tries = _along(record, q, trial, axis, distance), tries + 1
            left, right = select(distance < 0, distance, left), select(distance < 0, right, distance)
        check(found >= level, UPDATE_FAILED)
        height = found
        # The widths settle at about four times a typical move, which keeps both kinds of step few.
        factor = select(record[Field.ADAPTING] > 0, minimum(0.85 + 0.6 * abs(distance), 4.0), 1.0)
        for k in range(count):
            q[update.places[k]] = trial[update.places[k]]
            axis[k] = axis[k] * factor


@kernel
def sweeps(records: Buffer, plan: Buffer, limits: Buffer, q: Buffer, trial: Buffer, out: Buffer) -> None:
    """The plan counts the updates, the draws and the sweeps for each; then come the sweeps done and a fatal status.

    It ends with the number of coordinates that a draw keeps, and their places.
    """
    dim, draw = records[Field.DIM], 0
    while draw < plan[1] and plan[4] == 0:
        for _ in range(plan[2]):
            poll()
            for update in range(plan[0]):
                record = records.view(update * Field.SIZE)
                if plan[4] == 0:
                    for k in range(dim):
                        trial[k] = minimum(maximum(q[k], limits[2 * k]), limits[2 * k + 1])
                    status = call_address(record[Field.UPDATE], context(), record, q, trial, returns=INT, writes=(2, 3))
                    record[Field.FAILURES] += status == Status.REJECTED
                    plan[4] = select(status == Status.REJECTED, 0, status)
            plan[3] += 1
        for k in range(plan[5]):
            out[draw * plan[5] + k] = q[plan[6 + k]]
        draw += 1
