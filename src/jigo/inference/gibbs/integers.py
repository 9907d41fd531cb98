"""Native updates of integer parameters, whose coordinates in q are their values."""

from __future__ import annotations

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
    kernel,
    log,
    maximum,
    poll,
    select,
    to_int,
)
from jigo.inference.gibbs.updates import Field, Update, evaluate
from jigo.library.special import draw_exponential, draw_uniform
from jigo.messages.exact import PROGRAM_FAILED, UPDATE_FAILED

_MOST_LISTED = 16  # values of one integer whose densities are all computed
_JUMPS = 8  # Metropolis proposals for an integer that has more


@kernel
def labels(update: Update) -> None:
    """All the summed integers at once, given the rest, by the generated quantities of the summed-out program.

    The places are theirs and then those of that program's coordinates. It writes `order` numbers, the integers last.
    """
    record, count = update.record, update.count
    drawn = to_int(update.numbers[0])
    given, out = allocate(count - drawn + 1), allocate(update.order)
    for k in range(count - drawn):
        given[k] = update.trial[update.places[drawn + k]]
    arguments = context(), record[Field.STATE], record.follow(Field.WEIGHTS, REAL), given, given, out
    status = call_address(record[Field.DENSITY], *arguments, returns=INT, writes=(5,))
    check(status == 0 or status == Status.REJECTED, PROGRAM_FAILED, status=Status.FAULT)
    check(status == 0, UPDATE_FAILED)
    for k in range(drawn):
        update.q[update.places[k]] = out[update.order - drawn + k]


@kernel
def _draw_listed(update: Update, place: Scalar, low: Scalar, high: Scalar, here: Scalar, gradient: Buffer) -> Scalar:
    """A draw from the full conditional, as the first to arrive in a race of exponentials. Gives its log density."""
    start = update.trial[place]
    best: Scalar = -INF
    chosen: Scalar = start
    height: Scalar = here
    for offset in range(to_int(high - low) + 1):
        value, found = low + offset, here
        if value != start:
            update.trial[place] = value
            found = evaluate(update.record, update.trial, gradient)
        score = found - log(draw_exponential())
        chosen, height = select(score > best, value, chosen), select(score > best, found, height)
        best = maximum(best, score)
    update.trial[place] = chosen
    return height


@kernel
def _jump(update: Update, place: Scalar, low: Scalar, high: Scalar, here: Scalar, gradient: Buffer) -> Scalar:
    """Metropolis steps whose lengths are uniform on the log scale, which suits a conditional of any width."""
    height = here
    for _ in range(_JUMPS):
        start, length = update.trial[place], floor(exp(draw_uniform() * log(high - low + 1)))
        value = start + select(draw_uniform() < 0.5, length, -length)
        if value >= low and value <= high:
            update.trial[place] = value
            found = evaluate(update.record, update.trial, gradient)
            is_accepted = found > height - draw_exponential()
            update.trial[place], height = select(is_accepted, value, start), select(is_accepted, found, height)
    return height


@kernel
def integers(update: Update) -> None:
    """Each element in turn, given all the others; then exchanges of two elements' values. The numbers are the bounds.

    An exchange passes between states that differ by which of two similar predictors is in, or that keep a total.
    """
    trial, places, count = update.trial, update.places, update.count
    gradient = allocate(update.record[Field.DIM])
    height = evaluate(update.record, trial, gradient)
    check(height > -INF, UPDATE_FAILED)
    for k in range(count):
        poll()
        low, high = update.numbers[2 * k], update.numbers[2 * k + 1]
        if high - low < _MOST_LISTED:
            height = _draw_listed(update, places[k], low, high, height, gradient)
        else:
            height = _jump(update, places[k], low, high, height, gradient)
    for _ in range(count // 2):
        first, second = places[to_int(count * draw_uniform())], places[to_int(count * draw_uniform())]
        one_value, other_value = trial[first], trial[second]
        if one_value != other_value:
            trial[first], trial[second] = other_value, one_value
            found = evaluate(update.record, trial, gradient)
            if found > height - draw_exponential():
                height = found
            else:
                trial[first], trial[second] = one_value, other_value
    for k in range(count):
        update.q[places[k]] = trial[places[k]]
